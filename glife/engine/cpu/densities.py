"""Counting the CPU engine's cells for the renderer, at a cost that follows the view.

`engine.densities` explains squares, levels and weights, and `statistics` explains patches. Squares
that are smaller than a patch are counted from the cells. Larger ones are added up from the patches'
counts and colours, which are kept until their tile changes.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect
from glife.core.grid import Ints
from glife.engine.cpu import squares as compiled
from glife.engine.cpu import statistics
from glife.engine.cpu.layout import SIDE
from glife.engine.cpu.statistics import PATCH_LEVEL, PATCHES
from glife.engine.cpu.store import TileStore
from glife.engine.densities import (
    BOX_LEVEL,
    MAX_BOXED_TILES,
    Weights,
    merge_boxes,
    squares_to_cells,
)

if TYPE_CHECKING:
    from glife.gl import Surface

_MAX_LEVEL = 62  # At this level every cell is in square 0 or -1, as at any higher one.
# A rough number of tiles for each of the larger squares that get a box.
_TILES_PER_BOX = (2**BOX_LEVEL / SIDE) ** 2


class TileDensities:
    """The `Densities` protocol for the tiles of `store`.

    It ignores the `triangles`, since empty space costs nothing to count, and `max_recounted_tiles`,
    since counting a tile is quicker than stepping it was.
    """

    def __init__(self, store: TileStore) -> None:
        self._store = store
        self._weights = np.zeros((0, compiled.CHANNELS), np.float32)
        # Each patch's sum of those weights, and the revision at which each slot's were worked out.
        self._patch_colours = np.zeros((0, PATCHES, compiled.CHANNELS), np.float32)
        self._coloured_at = np.zeros(0, np.int64)

    @property
    def revision(self) -> int:
        return self._store.revision

    def live_boxes(self) -> Ints | None:
        store = self._store
        if store.tile_count > _TILES_PER_BOX * MAX_BOXED_TILES:
            return None
        store.totals()
        parts = np.empty((4, 4 * store.tile_count + 1), np.int64)
        count = statistics.list_live_boxes(store.table, store.stats, 2**BOX_LEVEL, parts)
        boxes = merge_boxes(parts[:2, :count], parts[2:, :count])
        return boxes if boxes.shape[1] <= MAX_BOXED_TILES else None

    def count(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        triangles: NDArray[np.int32] | None,
        max_recounted_tiles: int | None,
    ) -> bool:
        target.write(self.populations(level, squares))
        return True

    def sum_weights(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        triangles: NDArray[np.int32] | None,
        weights: Weights,
    ) -> None:
        target.write(self.colour_sums(level, squares, weights))

    def release(self) -> None:
        """Do nothing, since this holds nothing on the GPU."""

    def populations(self, level: int, squares: Rect) -> NDArray[np.float32]:
        """Return the number of cells that are not empty in each square, as [row, column]."""
        store = self._store
        slots = store.slots_in(squares_to_cells(squares, level))
        out = np.zeros((squares.height, squares.width), np.float32)
        view = min(level, _MAX_LEVEL), squares.x, squares.y, out
        if level < PATCH_LEVEL:
            compiled.count_small_squares(store.table, slots, *view)
        else:
            store.refresh_stats(slots)
            compiled.count_large_squares(store.table, store.stats, slots, *view)
        return out

    def colour_sums(self, level: int, squares: Rect, weights: Weights) -> NDArray[np.float32]:
        """Return the sum of the `weights` of each square's cells, as [row, column, channel]."""
        table = self._store.table
        slots = self._store.slots_in(squares_to_cells(squares, level))
        weights = np.array(weights, np.float32, order="C")
        out = np.zeros((squares.height, squares.width, compiled.CHANNELS), np.float32)
        view = min(level, _MAX_LEVEL), squares.x, squares.y, out
        if level < PATCH_LEVEL:
            compiled.colour_small_squares(table, slots, weights, *view)
            return out
        slot_count = len(table.tiles)
        if len(self._coloured_at) != slot_count or not np.array_equal(weights, self._weights):
            self._weights = weights
            self._patch_colours = np.zeros((slot_count, PATCHES, compiled.CHANNELS), np.float32)
            self._coloured_at = np.zeros(slot_count, np.int64)
        colours = self._patch_colours
        compiled.refresh_patch_colours(table, slots, weights, colours, self._coloured_at)
        compiled.colour_large_squares(table, colours, slots, *view)
        return out
