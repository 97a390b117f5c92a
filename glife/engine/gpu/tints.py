"""Adding up the colours of the cells in view, for a rule with more than two states.

Squares smaller than a tile come from the cells. A tile's own sums are kept until it changes.
"""

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, grid
from glife.engine.densities import Weights, cells_of, gathered
from glife.engine.gpu.store import TileStore
from glife.engine.gpu.table import TILE_SHIFT, TileTable, tiles_over
from glife.gl import Device, Surface

_ROW = 64  # Tiles side by side, since fragments are shaded in squares.
_AT_ONCE = 2**16


class Tints:
    def __init__(self, device: Device, store: TileStore) -> None:
        self._device, self._store = device, store
        self._weights, self._list = Surface(device, 4, "i4"), Surface(device, 1, "i4")
        self._drawn = Surface(device, 4, "f4")
        self._in_use: Weights | None = None
        self._table: TileTable | None = None  # The one whose slots `_sums` goes by.

    def use(self, weights: Weights) -> None:
        if weights is not self._in_use:
            self._weights.write_list(weights.astype(np.int32))
            self._in_use, self._table = weights, None

    def draw(
        self,
        target: Surface,
        level: int,
        size: tuple[int, int],
        patches: NDArray[np.int32] | None,
        pages: Surface,
        first: tuple[int, int] = (0, 0),
    ) -> None:
        pool = self._store.pool
        target.reserve(*size)
        if patches is not None:
            target.clear()
        shader = self._device.shader("patch.vert", "tints.frag", LEVEL=level, PLANES=pool.planes)
        shader.fill_patches(
            target,
            size,
            patches,
            pool=pool.front.texture,
            weights=self._weights.texture,
            pages=pages.texture,
            first=first,
        )

    def from_afar(self, target: Surface, level: int, squares: Rect) -> None:
        table = self._store.surveyed()
        if table is not self._table:
            self._table, self._sums = table, np.zeros((table.capacity, 4), np.float32)
            self._summed_at = np.full(table.capacity, -1, np.int64)
        slots = table.within(tiles_over(cells_of(squares, level)))
        slots = slots[table.population[slots] > 0]
        stale = slots[self._summed_at[slots] != table.changed_at[slots]]
        for start in range(0, len(stale), _AT_ONCE):
            part = stale[start : start + _AT_ONCE]
            listed = np.pad(part, (0, -len(part) % _ROW)).reshape(-1, _ROW)
            self._list.write(listed)
            self.draw(self._drawn, TILE_SHIFT, (_ROW, len(listed)), None, self._list)
            self._sums[part] = self._drawn.read(_ROW, len(listed)).reshape(-1, 4)[: len(part)]
        self._summed_at[stale] = table.changed_at[stale]
        columns, rows = (axis >> level - TILE_SHIFT for axis in grid.split_keys(table.keys[slots]))
        target.write(gathered(columns, rows, self._sums[slots], squares))

    def release(self) -> None:
        for surface in (self._weights, self._list, self._drawn):
            surface.release()
