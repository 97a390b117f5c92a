"""Iterating over a pattern's cells in reading order, in small batches, for the file writers.

A *word* is 64 cells of one row, as the bits of a uint64. A *block* is a square of 64 x 64 cells. A
*plane* holds one bit of every cell's state, so a two-state pattern has one plane.
"""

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

_BLOCKS_PER_BATCH = 2**8  # About how many blocks `iter_words` sorts into rows at a time.
_WORDS_PER_BATCH = 2**12  # About how many words `iter_words` yields at a time.
_CELLS_PER_STRIP = 2**22  # About how many cells are in each array that `iter_strips` yields.


def iter_words(cells: ExpandedCells) -> Iterator[tuple[Ints, Ints, Words]]:
    """Yield the words that are not empty, in batches of whole rows.

    A batch is three arrays: the x and the y of each word's first cell, and the words, indexed
    [plane, word].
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
    """Return the word index and the bit number of every set bit in order, as two arrays."""
    indices = np.flatnonzero(bits.unpack_bits(words).view(bool))
    return indices >> 6, indices & 63


def rect_to_write(pattern: Snapshot) -> Rect:
    """Return the rectangle to write in a format that stores every dead cell too.

    It covers the cells, and any empty rows and columns that the pattern was given round them. Raise
    InputError if the file would be too large.
    """
    frame = pattern.frame
    if frame and frame.width * frame.height > MAX_FILE_BYTES:
        raise InputError(
            f"{frame.width:,} x {frame.height:,} cells at a byte each are over the limit of 1 GiB "
            "for a pattern file; write .rle or .mc, which leave out empty space"
        )
    return frame or Rect(0, 0, 1, 1)


def iter_strips(pattern: Snapshot, rect: Rect) -> Iterator[NDArray[np.uint8]]:
    """Yield the states in `rect` from the top down, as arrays of whole rows."""
    padded_width = rect.width + 2 * BLOCK  # Whole blocks are unpacked at both ends of a row.
    height = max(1, _CELLS_PER_STRIP // padded_width)
    for y in range(rect.y, rect.bottom, height):
        strip = Rect(rect.x, y, rect.width, min(height, rect.bottom - y))
        yield pattern.states(strip)


def _iter_slices(values: NDArray[np.int64 | np.float64], size: int) -> Iterator[slice]:
    """Yield slices of about `size` items of the sorted `values`, keeping equal values together."""
    starts = np.unique(np.searchsorted(values, values[::size]))
    for start, stop in pairwise([*starts, len(values)]):
        yield slice(start, stop)
