"""An action, which is one command as keys, menus and buttons see it, and its common kinds.

The editor's current *tab* holds the open document. A *job* is a long operation that is done a
little in each frame, and can be cancelled. A *drag* is a use of a tool while the mouse button is
held.
"""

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
    # A function that returns a false value if the action would do nothing now.
    is_applicable: Callable[[], object] = lambda: True
    # A function that returns whether the menu item has a check mark, or None if it never has one.
    checked: Callable[[], bool] | None = None
    # A function that returns the label to show now, or None to show `label`.
    current_label: Callable[[], str | None] = lambda: None
    # Whether it leaves the document alone, and so can run without disturbing a job or a drag.
    works_during_job: bool = False
    keeps_drag: bool = False  # Whether a drag in progress continues, instead of being ended first.
    # Whether it can be repeated while a job is going to a generation, to move that job's target.
    extends_job: bool = False
    host_only: bool = False  # Whether it is forbidden to guests at a board shared over the network.
    works_in_duel: bool = False  # Whether it is available during a duel, the two-player game.
    browser_only: bool = False  # Whether it is hidden in a desktop window.
    reads_clipboard: bool = False  # Whether a browser must send its clipboard's text first.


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
