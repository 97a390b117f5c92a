"""Going through a pattern's cells in reading order, a little at a time, for the writers."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from glife.core import ExpandedCells, Rect, Snapshot, grid
from glife.core import blocks as bits
from glife.core.blocks import BLOCK, Words
from glife.core.grid import Ints
from glife.core.limits import MAX_FILE_BYTES
from glife.system import InputError

_BLOCKS_PER_BATCH = 2**8
_WORDS_PER_BATCH = 2**12
_CELLS_PER_STRIP = 2**22


def iter_words(cells: ExpandedCells) -> Iterator[tuple[Ints, Ints, Words]]:
    """Yield the 64-cell words that hold any cell, in batches of whole rows.

    A batch is the x and the y of each word's first cell, and the words as [plane, word].
    """
    blocks = cells.blocks()
    for band in _iter_slices(blocks.keys.real, _BLOCKS_PER_BATCH):
        keys = blocks.keys[band]
        occupied = blocks.rows[band]
        block_columns, block_rows = grid.split_keys(keys)
        row, block = np.nonzero(occupied.T)
        order = np.argsort(block_rows[block], kind="stable")
        row = row[order]
        block = block[order]
        if cells is blocks:
            planes = [occupied]
        else:
            planes = [plane.rows_at(keys) for plane in cells.planes()]
        words = np.stack([plane[block, row] for plane in planes])
        xs = block_columns[block] * BLOCK
        ys = block_rows[block] * BLOCK + row
        for batch in _iter_slices(ys, _WORDS_PER_BATCH):
            yield xs[batch], ys[batch], words[:, batch]


def find_set_bits(words: Words) -> tuple[Ints, Ints]:
    """Return the index of the word, and the index in that word, of every set bit in order."""
    indices = np.flatnonzero(bits.unpack_bits(words).view(bool))
    return indices >> 6, indices & 63


def dense_frame(pattern: Snapshot) -> Rect:
    """Return the rectangle to write in a format that draws dead cells too, or refuse its size."""
    frame = pattern.frame
    if frame and frame.width * frame.height > MAX_FILE_BYTES:
        raise InputError(
            f"{frame.width:,} x {frame.height:,} cells at a byte each are over the limit of 1 GiB "
            "for a pattern file; write .rle or .mc, which leave out empty space"
        )
    return frame or Rect(0, 0, 1, 1)


def iter_strips(pattern: Snapshot, frame: Rect) -> Iterator[NDArray[np.uint8]]:
    """Yield the states in `frame` from the top down, as dense arrays of whole rows."""
    padded_width = frame.width + 2 * BLOCK  # Whole blocks are unpacked at both ends of a row.
    height = max(1, _CELLS_PER_STRIP // padded_width)
    for y in range(frame.y, frame.bottom, height):
        strip = Rect(frame.x, y, frame.width, min(height, frame.bottom - y))
        yield pattern.states(strip)


def _iter_slices(values: NDArray[np.int64 | np.float64], size: int) -> Iterator[slice]:
    """Yield slices of about `size` sorted values, which never separate equal ones."""
    starts = np.unique(np.searchsorted(values, values[::size]))
    for start, stop in pairwise([*starts, len(values)]):
        yield slice(start, stop)
