"""What a user can ask of the editor, each as a named action."""

from glife.editor.commands.recording import Capture
from glife.editor.commands.registry import Actions
from glife.editor.commands.storyboard import Storyboard

__all__ = ["Actions", "Capture", "Storyboard"]
