"""Writing frames out as they come, so that memory does not grow with a film's length."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from glife.recording.destination import Destination, Medium
from glife.recording.pictures import Frame, Series, Still
from glife.recording.video import Video
from glife.render import Size
from glife.system import GlifeError, interrupts_held, notice

__all__ = ["Film", "Frame", "keeping_frames", "open_film", "playable_rate", "written_size"]


class Film(Protocol):
    """A recording that is being written.

    If it cannot be written, it keeps the frames so far, and its error says where they are.
    """

    def add(self, frame: Frame) -> None: ...

    def finish(self) -> Path:
        """Complete the file and say where it is."""

    def cut_short(self) -> None:
        """Keep the frames so far, and say where in a notice. After a failure it does nothing."""

    def abandon(self) -> None:
        """Leave no temporary file behind. After `finish` this does nothing."""


@contextlib.contextmanager
def keeping_frames(film: Film) -> Iterator[None]:
    """Keep the film's frames so far if Ctrl+C, the engine, the memory or a pipe ends the block."""
    try:
        yield
    except (KeyboardInterrupt, GlifeError, MemoryError, OSError):
        with interrupts_held():
            film.cut_short()
        raise


def playable_rate(fps: float, medium: Medium) -> float:
    """A GIF's frames last whole hundredths of a second, and browsers slow any under two."""
    rate = 100 / max(2, round(100 / fps)) if medium == "gif" else fps
    if abs(rate - fps) > 0.005 * fps:
        notice(f"a GIF cannot hold {fps:g} frames a second, so it has {rate:.4g}")
    return rate


def written_size(size: Size, medium: Medium) -> Size:
    return (size[0] + size[0] % 2, size[1] + size[1] % 2) if medium == "mp4" else size


def open_film(
    output: Destination | Path, size: Size, fps: float, palette: NDArray[np.uint8]
) -> Film:
    """Begin a recording. A plain path is one that the user has confirmed in the editor."""
    destination = output if isinstance(output, Destination) else Destination.confirmed(output)
    if destination.medium == "still":
        return Still(destination, palette)
    if destination.medium == "frames":
        return Series(destination, palette)
    width, height = written_size(size, destination.medium)
    if (width, height) != size:
        notice(f"an MP4's sides must be even, so the frame is padded to {width} x {height}")
    return Video(destination, size, fps, palette)
