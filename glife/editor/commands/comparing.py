"""The command that shows two tabs side by side, with their cameras and generations tied."""

from glife.editor.commands.action import Action
from glife.editor.dialogs import Choice
from glife.editor.editor import Editor
from glife.editor.tab import Tab
from glife.editor.tab_names import name_tabs


def is_comparing(editor: Editor) -> bool:
    """Return whether two tabs are on screen."""
    return len(editor.shown_tabs) > 1


def toggle_comparison(editor: Editor) -> None:
    """End the comparison on screen, or else start one, asking which tab if there is a choice."""
    current = editor.tab
    names = name_tabs(editor.tabs)
    others = {str(names[tab]): tab for tab in editor.tabs if tab is not current}

    def compare_with(other: Tab) -> None:
        left, right = sorted((current, other), key=editor.tabs.index)
        editor.comparison.start(left, right)

    if is_comparing(editor):
        editor.comparison.stop()
    elif not others:
        editor.messages.show("open a second tab, to compare this one with it")
    elif len(others) == 1:
        compare_with(*others.values())
    else:
        text = f"Choose the tab to show beside {names[current]}."
        editor.dialogs.ask(
            Choice(
                "Compare", text, tuple(others), "Compare", lambda name: compare_with(others[name])
            )
        )


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for comparing tabs, by name."""
    return {
        "compare": Action(
            "Compare Side by Side",
            lambda: toggle_comparison(editor),
            checked=lambda: is_comparing(editor),
            works_during_job=True,
        )
    }
