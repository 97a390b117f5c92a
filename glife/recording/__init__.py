"""Filming a universe: a shot says what each frame shows, and a writer puts the frames out."""

from glife.recording.filming import Recording
from glife.recording.recorder import record

__all__ = ["Recording", "record"]
