"""The commands that help a user find their way: the keys, the guide and Find an Action."""

from glife.editor import dialogs
from glife.editor.commands.action import Action, dialog_action
from glife.editor.editor import Editor


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for help, by name."""
    return {"help": dialog_action(editor, "Rules, Keys and Mouse...", dialogs.Help())}
