"""The commands that show two tabs side by side."""

from glife.editor.commands.action import Action
from glife.editor.editor import Editor


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for comparing tabs, by name."""
    return {}
