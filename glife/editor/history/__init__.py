"""The past of a document: what its edits did, and how to get back to any moment."""

from glife.editor.history.changes import Change, Position
from glife.editor.history.checkpoints import Checkpoint
from glife.editor.history.holdings import Holdings
from glife.editor.history.timeline import SLICE_SECONDS, Timeline

__all__ = ["SLICE_SECONDS", "Change", "Checkpoint", "Holdings", "Position", "Timeline"]
