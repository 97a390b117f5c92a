"""Gathering the cells that are still active into places."""

import numpy as np

from glife.analysis.objects import loops
from glife.core import Blocks, Rect, grid
from glife.core.blocks import BLOCK

_SQUARE = 16  # Cells. Those in squares that touch are one place.
_MOST_LISTED = 2**20  # Cells. More are gathered by whole blocks.


def places_of(cells: Blocks) -> tuple[Rect, ...]:
    """A rectangle round each, the most populous first."""
    side = 1 if cells.population <= _MOST_LISTED else BLOCK
    xs, ys, counts = cells.counts(side)
    squares, of_cell = grid.group(xs // max(side, _SQUARE), ys // max(side, _SQUARE))
    joined = np.arange(len(squares))
    for beside in (1j, 1 - 1j, 1, 1 + 1j):
        others, there = grid.find(squares, squares + beside)
        loops.join_pairs(joined, np.flatnonzero(there), others[there])
    order = np.argsort(joined[of_cell], kind="stable")
    starts = np.flatnonzero(np.diff(joined[of_cell][order], prepend=-1))
    corners = np.column_stack([xs, ys])[order]
    first, last = np.minimum.reduceat(corners, starts), np.maximum.reduceat(corners, starts)
    ranking = np.argsort(-np.add.reduceat(counts[order], starts), kind="stable")
    return tuple(map(Rect._make, np.hstack([first, last - first + side])[ranking].tolist()))
