"""Filming a universe: a shot says what each frame shows, and a writer puts the frames out."""

from glife.recording.destination import Destination
from glife.recording.filming import Recording
from glife.recording.recorder import ShotOptions, record, record_source

__all__ = ["Destination", "Recording", "ShotOptions", "record", "record_source"]
