"""The commands that add, close and switch tabs, each of which holds one document."""

from glife.editor.commands.action import Action
from glife.editor.editor import Editor


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for tabs, by name."""
    return {}
