"""What a user can ask of the editor, each as a named action."""

from glife.editor.commands.recording import Capture, Storyboard
from glife.editor.commands.registry import Actions

__all__ = ["Actions", "Capture", "Storyboard"]
