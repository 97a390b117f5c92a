"""The commands that help a user find their way: the keys, the guide and Find an Action."""

from glife.editor import dialogs
from glife.editor.commands import guide
from glife.editor.commands.action import Action, dialog_action
from glife.editor.editor import Editor


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for help, by name."""
    return {
        "guide": Action(
            "Five-Minute Guide", lambda: guide.start(editor), lambda: not editor.participants
        ),
        "find-action": Action(
            "Find an Action...",
            lambda: editor.dialogs.ask(dialogs.FindAction()),
            works_during_job=True,
            works_in_duel=True,
        ),
        "help": dialog_action(editor, "Rules, Keys and Mouse...", dialogs.Help()),
    }
