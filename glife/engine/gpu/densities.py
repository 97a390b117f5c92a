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
from glife.engine.densities import MOST_BOXED, Weights, cells_of, gathered
from glife.engine.gpu.compute_store import ComputeStore
from glife.engine.gpu.pool import tile_vertices
from glife.engine.gpu.store import TileStore
from glife.engine.gpu.table import TILE_SHIFT, TileTable, tiles_over
from glife.gl import Device, Surface
from glife.gl.storage import Storage

# Adding up the colours of the cells in view, for a rule with more than two states.
#
# Squares smaller than a tile come from the cells. A tile's own sums are kept until it changes.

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


# The densities for the compute kernel, in which Python touches no tile that has changed.


class ComputeDensities(TileDensities):
    _store: ComputeStore

    def __init__(self, device: Device, store: ComputeStore) -> None:
        super().__init__(device, store)
        self._sums = Surface(device, 1, "u4")
        self._stamps: Storage | None = None  # The revision at which each tile was last counted.

    def release(self) -> None:
        super().release()
        self._sums.release()
        if self._stamps:
            self._stamps.release()

    def _forget_counts(self) -> None:
        self._stamps = self._stamps or Storage(self._device, 7)
        self._stamps.resize(4 * self._store.table.capacity)

    def _count_changed(self, most: int | None) -> bool:
        """All of them, since that takes a small part of the pass that changed them."""
        assert self._paged is not None
        assert self._stamps is not None
        store, pages = self._store, self._paged[1]
        with store.ledger():
            self._stamps.use()
            self._counts.texture.bind_to_image(0, read=False)
            self._device.compute_shader("counts").run_for_each(
                pages.width * pages.height,
                pool=store.pool.front.texture,
                pages=self._pages.texture,
                pagesSize=(pages.width, pages.height),
            )
        return True

    def _count_from_afar(self, target: Surface, level: int, squares: Rect) -> None:
        store, shift, size = self._store, level - TILE_SHIFT, (squares.width, squares.height)
        if min(4**level, store.totals().population) >= 2**32:  # A sum might overflow.
            super()._count_from_afar(target, level, squares)
            return
        self._sums.reserve(*size)
        self._sums.clear()
        first_tile = np.array([squares.x << shift, squares.y << shift], np.int64)
        with store.ledger():
            self._sums.texture.bind_to_image(0)
            self._device.compute_shader("sums").run_for_each(
                len(store.table.slots),
                tileCount=len(store.table.slots),
                firstTile=tuple(first_tile.view(np.int32).tolist()),
                squares=size,
                shift=shift,
            )
        target.reserve(*size)
        self._device.shader("fill.vert", "sums.frag").fill(target, size, sums=self._sums.texture)
