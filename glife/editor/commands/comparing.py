"""The command that shows two tabs side by side, with their cameras and generations tied."""

from glife.editor.commands.action import Action
from glife.editor.commands.tabs import duplicate_at_last_edit
from glife.editor.comparison import require_comparable
from glife.editor.dialogs import ChangeRule, Choice
from glife.editor.editor import Editor
from glife.editor.tab import Tab
from glife.editor.tab_names import name_tabs

_COPY_ITEM = "A copy under another rule..."


def is_comparing(editor: Editor) -> bool:
    """Return whether two tabs are on screen."""
    return len(editor.shown_tabs) > 1


def toggle_comparison(editor: Editor) -> None:
    """End the comparison on screen, or else ask what to compare the current tab with."""
    if is_comparing(editor):
        editor.comparison.stop()
        return
    current = editor.tab
    require_comparable(current)
    names = name_tabs(editor.tabs)
    others = [tab for tab in editor.tabs if tab is not current and not tab.session.is_shared]
    choices = {_COPY_ITEM: None, **{str(names[tab]): tab for tab in others}}

    def on_chosen(item: str) -> None:
        if other := choices[item]:
            _start(editor, current, other)
        else:
            _compare_with_copy(editor, current)

    tabs = list(choices.values())
    selected_index = tabs.index(editor.previous_tab) if editor.previous_tab in tabs else 0
    text = f"Choose what to show beside {names[current]}."
    editor.dialogs.ask(
        Choice("Compare", text, tuple(choices), "Compare", on_chosen, selected_index)
    )


def _start(editor: Editor, first: Tab, second: Tab) -> None:
    """Compare two tabs, in their order in the tab bar, unless either has closed."""
    pair = [tab for tab in editor.tabs if tab in (first, second)]
    if len(pair) == 2:
        editor.comparison.start(*pair)


def _compare_with_copy(editor: Editor, original: Tab) -> None:
    """Compare a tab with a new copy of it, and ask for the copy's rule."""

    def compare(copy: Tab) -> None:
        editor.switch_tab(copy)
        if editor.tab is copy:
            _start(editor, original, copy)
            editor.dialogs.ask(ChangeRule())

    duplicate_at_last_edit(editor, original, lambda copy: editor.call_when_free(compare, copy))


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for comparing tabs, by name."""
    return {
        "compare": Action(
            "Compare Side by Side...",
            lambda: toggle_comparison(editor),
            checked=lambda: is_comparing(editor),
            current_label=lambda: "Compare Side by Side" if is_comparing(editor) else None,
            works_during_job=True,
        )
    }
