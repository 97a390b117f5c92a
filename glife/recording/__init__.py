"""Record a universe to a video, a still or numbered frames.

`recorder` checks the options and loads the pattern. `planning` or a `script` then makes a *shot*,
which says what each frame shows. `frame_loop` renders the frames, and `writers` stores them.
"""

from glife.recording.destination import Destination
from glife.recording.frame_loop import Recording
from glife.recording.recorder import ShotOptions, record, record_source

__all__ = ["Destination", "Recording", "ShotOptions", "record", "record_source"]
