"""Going through a pattern's cells in reading order, a little at a time, for the writers."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from glife.core import Packed, Rect, Snapshot, bits, grid
from glife.core.bits import Words
from glife.core.grid import Ints
from glife.core.limits import MAX_FILE_BYTES
from glife.system import InputError

_BATCH_BLOCKS = 2**8
_BATCH_WORDS = 2**12
_STRIP_CELLS = 2**22


def words_in_order(cells: Packed) -> Iterator[tuple[Ints, Ints, Words]]:
    """The x, the y and the [plane, word] of every word with a cell, in batches of whole rows."""
    blocks = cells.blocks()
    for band in _batches(blocks.keys.real, _BATCH_BLOCKS):
        keys, taken = blocks.keys[band], blocks.rows[band]
        columns, rows = grid.split_keys(keys)
        row, block = np.nonzero(taken.T)
        order = np.argsort(rows[block], kind="stable")
        row, block = row[order], block[order]
        planes = [taken] if cells is blocks else [plane.rows_at(keys) for plane in cells.planes()]
        words = np.stack([plane[block, row] for plane in planes])
        xs, ys = columns[block] * 64, rows[block] * 64 + row
        for batch in _batches(ys, _BATCH_WORDS):
            yield xs[batch], ys[batch], words[:, batch]


def set_bits(words: Words) -> tuple[Ints, Ints]:
    """For each set bit in turn, which word it is in and which bit it is."""
    places = np.flatnonzero(bits.unpacked(words).view(bool))
    return places >> 6, places & 63


def drawn_frame(pattern: Snapshot) -> Rect:
    """The rectangle for a format that spells out dead cells too, if it is within the limit."""
    frame = pattern.frame
    if frame and frame.width * frame.height > MAX_FILE_BYTES:
        raise InputError(
            f"{frame.width:,} x {frame.height:,} cells at a byte each are over the limit of 1 GiB "
            "for a pattern file; write .rle or .mc, which leave out empty space"
        )
    return frame or Rect(0, 0, 1, 1)


def strips(pattern: Snapshot, frame: Rect) -> Iterator[NDArray[np.uint8]]:
    """The frame's states as dense arrays of whole rows."""
    height = max(1, _STRIP_CELLS // (frame.width + 128))
    for y in range(frame.y, frame.bottom, height):
        strip = Rect(frame.x, y, frame.width, min(height, frame.bottom - y))
        yield pattern.states(strip)


def _batches(values: NDArray[np.int64 | np.float64], size: int) -> Iterator[slice]:
    """Slices of about `size` sorted values, which never part equal ones."""
    cuts = np.unique(np.searchsorted(values, values[::size]))
    return (slice(start, stop) for start, stop in pairwise([*cuts, len(values)]))
