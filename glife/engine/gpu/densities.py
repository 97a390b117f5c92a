"""Counting the live cells in view, square by square, into a texture for the renderer.

A square of level n has 2^n cells a side. Up to level 2 they are counted from the cells. Up to 6
they come from counts of 8 x 8 cells, refreshed only where tiles in view have changed. From 7 on a
square is whole tiles, whose populations are known. So the cost follows the view's size.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, grid
from glife.core.grid import Ints
from glife.engine.densities import MOST_BOXED, Weights, cells_of
from glife.engine.gpu.pool import tile_vertices
from glife.engine.gpu.store import TileStore
from glife.engine.gpu.table import TILE_SHIFT, TileTable, tiles_over
from glife.engine.gpu.tints import Tints
from glife.gl import Device, Surface

_FIRST_COUNTED_LEVEL = 3


class TileDensities:
    def __init__(self, device: Device, store: TileStore) -> None:
        self._device, self._store = device, store
        self._counts = Surface(device, 4, "u4")
        self._pages = Surface(device, 1, "i4")
        self._tints = Tints(device, store)
        self._table: TileTable | None = None
        self._paged: tuple[int, Rect] | None = None  # The table's layout, and the tiles covered.

    @property
    def revision(self) -> int:
        return self._store.revision

    def live_boxes(self) -> Ints | None:
        if len(self._store.table.slots) > MOST_BOXED:
            return None
        table = self._store.surveyed()
        return table.boxes(np.flatnonzero(table.population), table.live)

    def count(
        self,
        target: Surface,
        level: int,
        squares: Rect,
        patches: NDArray[np.int32] | None,
        most: int | None,
    ) -> bool:
        size = squares.width, squares.height
        tiles = tiles_over(cells_of(squares, level))
        self._follow_table()
        if level >= TILE_SHIFT:
            self._count_from_afar(target, level, squares)
            return True
        paged = self._page(tiles)
        complete = level < _FIRST_COUNTED_LEVEL or self._recount(most)
        target.reserve(*size)
        if patches is not None:
            target.clear()
        self._device.shader("patch.vert", "densities.frag", LEVEL=level).fill_patches(
            target,
            size,
            patches,
            pages=self._pages.texture,
            first=_first_among(paged, squares, level),
            pool=self._store.pool.front.texture,
            counts=self._counts.texture if level >= _FIRST_COUNTED_LEVEL else None,
        )
        return complete

    def tint(
        self,
        target: Surface,
        level: int,
        squares: Rect,
        patches: NDArray[np.int32] | None,
        weights: Weights,
    ) -> None:
        self._follow_table()
        self._tints.use(weights)
        if level >= TILE_SHIFT:
            self._tints.from_afar(target, level, squares)
            return
        first = _first_among(self._page(tiles_over(cells_of(squares, level))), squares, level)
        self._tints.draw(target, level, squares[2:], patches, self._pages, first)

    def release(self) -> None:
        self._tints.release()
        self._counts.release()
        self._pages.release()

    def _follow_table(self) -> None:
        """A new table means that every tile may have moved."""
        if self._table is not self._store.table:
            self._table, self._paged = self._store.table, None
            self._forget_counts()
            self._counts.release()
            self._summed: tuple[int, int, Ints, Ints, NDArray[Any]] | None = None

    def _forget_counts(self) -> None:
        self._counted_at = np.full(self._store.table.capacity, -1, np.int64)

    def _page(self, tiles: Rect) -> Rect:
        """See that the page texture has the slots of these tiles, and some to spare for a pan."""
        table = self._store.table
        if self._paged and self._paged[0] == table.layout:
            covered = self._paged[1]
            if covered.contains(tiles) and covered.width <= 2 * tiles.width + 8:
                return covered
        covered = tiles.grown(1 + tiles.width // 8)
        self._in_view = table.within(covered)
        columns, rows = grid.split_keys(table.keys[self._in_view])
        pages = np.zeros((covered.height, covered.width), np.int32)
        pages[rows - covered.y, columns - covered.x] = self._in_view
        self._pages.write(pages)
        self._paged, self._recounted_revision = (table.layout, covered), -1
        return covered

    def _recount(self, most: int | None) -> bool:
        store = self._store
        if self._recounted_revision != store.revision:
            if self._counts.size != store.pool.front.size:
                self._counts.reserve(*store.pool.front.size)
                self._counts.clear()
            if self._count_changed(most):
                self._recounted_revision = store.revision
        return self._recounted_revision == store.revision

    def _count_changed(self, most: int | None) -> bool:
        store, table, slots = self._store, self._store.table, self._in_view
        stale = slots[self._counted_at[slots] < table.changed_at[slots]]
        complete = most is None or len(stale) <= most
        if not complete:
            stale = stale[np.argsort(self._counted_at[stale], kind="stable")[:most]]
        if len(stale):
            shader = self._device.shader("tile.vert", "counts.frag")
            shader.load(tile_vertices(stale, stale))
            shader.draw_points(self._counts, pool=store.pool.front.texture)
            self._counted_at[stale] = store.revision
        return complete

    def _count_from_afar(self, target: Surface, level: int, squares: Rect) -> None:
        table, shift = self._store.surveyed(), level - TILE_SHIFT
        if not self._summed or self._summed[:2] != (self._store.revision, level):
            slots = np.flatnonzero(table.population)
            columns, rows = grid.split_keys(table.keys[slots])
            keys, places = grid.group(columns >> shift, rows >> shift)
            sums = np.bincount(places, table.population[slots], len(keys))
            self._summed = self._store.revision, level, *grid.split_keys(keys), sums
        _, _, columns, rows, sums = self._summed
        x, y = columns - squares.x, rows - squares.y
        seen = (x >= 0) & (x < squares.width) & (y >= 0) & (y < squares.height)
        populations = np.zeros((squares.height, squares.width), np.float32)
        populations[y[seen], x[seen]] = sums[seen]
        target.write(populations)


def _first_among(tiles: Rect, squares: Rect, level: int) -> tuple[int, int]:
    """The first of these squares, counted from the corner of the tiles."""
    per_tile = TILE_SHIFT - level
    return squares.x - (tiles.x << per_tile), squares.y - (tiles.y << per_tile)
