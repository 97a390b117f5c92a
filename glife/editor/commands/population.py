"""The commands for the plot of population by generation."""

from glife.editor.commands.action import Action, setting_toggle
from glife.editor.editor import Editor


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for the plot, by name."""
    return {"log-scale": setting_toggle("Population on a Log Scale", editor.settings, "log_scale")}
