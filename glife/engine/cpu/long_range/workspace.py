"""The arrays that stepping a long-range rule needs beside the table of tiles.

The package explains groups and windows, `counting` explains columns and values, and `waking`
explains anchors and masks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Topology
from glife.core.grid import Ints
from glife.core.topology import board_images
from glife.engine.cpu.layout import CACHE_LINE_BYTES, SIDE, WORD_BYTES, aligned_zeros
from glife.engine.cpu.long_range.counting import SQUARE_ROWS
from glife.engine.cpu.long_range.lanes import LANES
from glife.engine.cpu.long_range.plan import Plan
from glife.engine.cpu.long_range.stencils import MARGIN

_TILE_SCRATCH_PLANES = 3


class Groups(NamedTuple):
    """The record of which groups of one table are awake. The threads share it."""

    side: int  # That of a group, in tiles.
    reach: int
    shifts: Ints  # A row (dx, dy) for the board itself, and for each image across a joined edge.
    masks: Ints  # Each anchor's mask, as [buffer, slot].
    anchors: NDArray[np.uint32]  # The slots of those that the present pass steps.

    @staticmethod
    def allocate(plan: Plan, topology: Topology, slots: int) -> "Groups":
        """Return a record with no group awake, for a table of so many slots."""
        return Groups(
            plan.group_side,
            plan.reach,
            np.array([(image.dx, image.dy) for image in board_images(topology)], np.int64),
            np.zeros((2, slots), np.int64),
            np.zeros(slots + WORD_BYTES, np.uint32),
        )


class Scratch(NamedTuple):
    """One thread's room for stepping a group. Pages that it never uses take no memory."""

    planes: Ints  # The window's cells, as [plane, column, row].
    advances: Ints  # Those that advance, as [column, row].
    spare_plane: Ints
    # The values, in the same memory as 16 bits and as 32. Zeros lie before the start of each.
    narrow_values: NDArray[np.uint16]
    wide_values: NDArray[np.uint32]
    offsets: NDArray[np.int32]  # One for each term.
    tile_planes: Ints  # Room for a few planes of one tile.

    @staticmethod
    def allocate(plan: Plan, plane_count: int) -> "Scratch":
        """Return room for the largest window of a rule whose states take so many planes."""
        side = plan.group_side * SIDE + 2 * plan.reach
        columns = max(-(-side // LANES), plan.min_columns)
        words_per_line = CACHE_LINE_BYTES // WORD_BYTES
        # An odd number of cache lines keeps the columns from competing for one set of the cache.
        rows = (-(-side // words_per_line) | 1) * words_per_line
        margin = (MARGIN + 1) * columns * LANES
        size = (SQUARE_ROWS if plan.is_square else side) * columns * LANES
        values = aligned_zeros((margin + size + margin,), np.uint32)[margin:]
        return Scratch(
            # A tile that ends with a column still reads the next one, and ignores it.
            aligned_zeros((plane_count, columns + 1, rows), np.int64),
            aligned_zeros((columns + 1, rows), np.int64),
            aligned_zeros((columns, rows), np.int64),
            values.view(np.uint16),
            values,
            np.zeros(len(plan.terms), np.int32),
            aligned_zeros((_TILE_SCRATCH_PLANES, SIDE), np.int64),
        )

    @property
    def nbytes(self) -> int:
        """The most memory that it can take."""
        arrays = self.planes, self.advances, self.spare_plane, self.wide_values, self.offsets
        return sum(array.nbytes for array in arrays)
