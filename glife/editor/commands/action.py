"""An action, which is one command as keys, menus and buttons see it, and its common kinds."""

from collections.abc import Callable
from dataclasses import dataclass

from glife.editor.dialogs import Dialog
from glife.editor.editor import Editor
from glife.editor.settings import Settings


@dataclass(frozen=True)
class Action:
    """A command with its label and the conditions for running it.

    An action is made once and outlives any tab, so its functions look up `editor.tab` when called.
    """

    label: str
    run: Callable[[], object]
    # Returns something false if the action would do nothing.
    is_applicable: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None  # Whether its menu item has a tick.
    current_label: Callable[[], str | None] = lambda: None  # Replaces `label` unless it is None.
    works_during_job: bool = False  # It leaves the document alone, so a job or a drag goes on.
    keeps_drag: bool = False  # It does not end the drag that is in progress.
    accumulates: bool = False  # Repeating it during its job moves the job's target generation.
    host_only: bool = False  # A shared board's guests may not do it.
    works_in_duel: bool = False  # It also works on the duel's screen.


def dialog_action(editor: Editor, label: str, dialog: Dialog, *, host_only: bool = False) -> Action:
    """Return an action that opens a dialog."""
    return Action(label, lambda: editor.dialogs.ask(dialog), host_only=host_only)


def setting_toggle(label: str, settings: Settings, name: str) -> Action:
    """Return an action that turns the setting of that name on and off."""
    return Action(
        label,
        lambda: setattr(settings, name, not getattr(settings, name)),
        checked=lambda: bool(getattr(settings, name)),
        works_during_job=True,
    )
