"""Cells drawn as rows of characters, which .cells files, plain boards and Life 1.05 share."""

from collections.abc import Iterator

import numpy as np

from glife.core import Snapshot
from glife.core.grid import Ints
from glife.formats.common import drawn_frame, strips

_BATCH = 2**19


def line_spans(data: bytes) -> tuple[Ints, Ints]:
    """Where each line starts, and its length."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    if not data.endswith(b"\n"):
        ends = np.append(ends, len(data))
    starts = np.append(0, ends[:-1] + 1)
    return starts, ends - starts


def live_cells(data: bytes, starts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The column and the line of every `*`, in batches, since one line may be very long."""
    for first in range(0, len(data), _BATCH):
        stars = first + np.flatnonzero(np.frombuffer(data, np.uint8)[first:][:_BATCH] == ord("*"))
        counts = np.diff(np.searchsorted(stars, starts), append=len(stars))
        lines = np.repeat(np.arange(len(starts)), counts)
        yield stars - starts[lines], lines


def write_rows(pattern: Snapshot, dead: bytes, alive: bytes) -> Iterator[bytes]:
    characters = bytes.maketrans(b"\0\1", dead + alive)
    for cells in strips(pattern, drawn_frame(pattern)):
        lines = np.pad(cells, ((0, 0), (0, 1)), constant_values=ord("\n"))
        yield lines.tobytes().translate(characters)


def state_rows(pattern: Snapshot) -> Iterator[bytes]:
    """For people to read: _ for state 0, and else its number, in columns of one width."""
    width = len(str(pattern.rule.states - 1))
    width += width > 1
    names = np.array([f"{state or '_':>{width}}" for state in range(256)], f"S{width}")
    for states in strips(pattern, drawn_frame(pattern)):
        yield np.pad(names[states].view(np.uint8), ((0, 0), (0, 1)), constant_values=10).tobytes()
