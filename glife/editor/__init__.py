"""The editor without its window: a document, the parts that work on it, and named actions."""

from glife.editor.commands import Actions, Capture, Storyboard
from glife.editor.dialogs import Dialog
from glife.editor.document import Document
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.tab import Session, Tab

__all__ = [
    "Actions",
    "Capture",
    "Dialog",
    "Document",
    "Editor",
    "Job",
    "Session",
    "Storyboard",
    "Tab",
]
