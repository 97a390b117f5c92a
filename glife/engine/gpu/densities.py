"""Count the live cells in view into a texture, from which the renderer shades its pixels.

- A *square* of level n is 2^n x 2^n cells, and its population is one texel of the result. The
  parameter `squares` is a rectangle measured in squares.
- A square's *density* is that population: a number of cells, not a fraction.
- The *counts* are a cache texture with the population of every 8 x 8 cells of each tile.
- A *tile* is 128 x 128 cells. A *store* keeps each tile in one *slot* of the GPU's textures.
- The *page table* is a texture with the slot of each tile in view. Those tiles are *paged*.
- `triangles`, given as vertices, cover the part of the result that has live cells in it.
  Only that part is drawn. None means all of the result.
- A *revision* is a number that goes up whenever the cells change.

Squares of levels 0 to 2 are counted from the cells. Levels 3 to 6 are summed from the counts, which
are refreshed (*recounted*) only for changed tiles in view. From level 7 a square is made of whole
tiles, whose populations are known. So the cost depends on the view's size, not the pattern's.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, grid
from glife.core.grid import Ints
from glife.engine.densities import MAX_BOXED_TILES, Weights, squares_to_cells, sum_by_square
from glife.engine.gpu.compute_store import ComputeStore
from glife.engine.gpu.pool import tile_vertices
from glife.engine.gpu.store import TileStore
from glife.engine.gpu.table import TILE_SHIFT, TileTable, tiles_over
from glife.gl import Device, Surface
from glife.gl.storage import StorageBuffer

_MIN_LEVEL_FROM_COUNTS = 3  # The lowest level that is summed from the cached counts.
# The width in texels of the texture that whole tiles' colour sums are drawn into. One long row
# would be wasteful, because fragments are shaded in 2-D groups.
_TILE_SUMS_PER_ROW = 64
_MAX_TILE_SUMS_PER_DRAW = 2**16  # The most tiles whose colour sums one draw call computes.
# The binding point, in counts.comp, of the storage buffer that holds, for each slot, the revision
# at which its tile was last recounted.
_RECOUNT_REVISIONS_BINDING = 7


class _SquarePopulations(NamedTuple):
    """The populations of all the occupied squares of one level, at one revision of the cells."""

    revision: int
    level: int
    columns: Ints
    rows: Ints
    populations: NDArray[Any]


class _ColourSummer:
    """Adds up the colours of the cells in each square, for a rule with more than two states.

    A square smaller than a tile is summed from its cells. A larger square is summed from its tiles'
    sums, each of which is cached until its tile changes.
    """

    def __init__(self, device: Device, store: TileStore) -> None:
        self._device = device
        self._store = store
        self._weights: Weights | None = None
        self._weights_list = Surface(device, 4, "i4")
        self._stale_slots = Surface(device, 1, "i4")
        self._fresh_sums = Surface(device, 4, "f4")
        self._table: TileTable | None = None  # The one by whose slots `_tile_sums` is indexed.

    def set_weights(self, weights: Weights) -> None:
        """Set the weight and colour that each state adds to a square. A change drops the cache."""
        if weights is not self._weights:
            self._weights_list.write_list(weights.astype(np.int32))
            self._weights = weights
            self._table = None

    def sum_cells(
        self,
        target: Surface,
        level: int,
        size: tuple[int, int],
        triangles: NDArray[np.int32] | None,
        page_table: Surface,
        first_square: tuple[int, int] = (0, 0),
    ) -> None:
        """Write the sums of `size` squares, each no larger than a tile, to `target` from (0, 0).

        `first_square` is the top-left square's offset, in squares, from the page table's first
        tile.
        """
        pool = self._store.pool
        target.reserve(*size)
        if triangles is not None:
            target.clear()
        shader = self._device.shader(
            "patch.vert", "colour_sums.frag", LEVEL=level, PLANES=pool.planes
        )
        shader.fill_patches(
            target,
            size,
            triangles,
            pool=pool.front.texture,
            weights=self._weights_list.texture,
            pages=page_table.texture,
            first=first_square,
        )

    def sum_whole_tiles(self, target: Surface, level: int, squares: Rect) -> None:
        """Write the sums of squares that are one tile or larger to `target`, from (0, 0)."""
        table = self._store.table_with_stats()
        if table is not self._table:
            self._table = table
            self._tile_sums = np.zeros((table.slot_count, 4), np.float32)
            self._summed_at = np.full(table.slot_count, -1, np.int64)  # A revision for each slot.
        slots = table.slots_within(tiles_over(squares_to_cells(squares, level)))
        slots = slots[table.population[slots] > 0]
        stale = slots[self._summed_at[slots] != table.changed_at[slots]]
        for start in range(0, len(stale), _MAX_TILE_SUMS_PER_DRAW):
            self._refresh_tile_sums(stale[start : start + _MAX_TILE_SUMS_PER_DRAW])
        self._summed_at[stale] = table.changed_at[stale]
        columns, rows = grid.split_keys(table.keys[slots])
        shift = level - TILE_SHIFT
        target.write(
            sum_by_square(columns >> shift, rows >> shift, self._tile_sums[slots], squares)
        )

    def release(self) -> None:
        """Free the summer's textures."""
        for surface in (self._weights_list, self._stale_slots, self._fresh_sums):
            surface.release()

    def _refresh_tile_sums(self, slots: Ints) -> None:
        """Recompute these tiles' cached sums, using the list of slots as a temporary page table."""
        padding = -len(slots) % _TILE_SUMS_PER_ROW
        pages = np.pad(slots, (0, padding)).reshape(-1, _TILE_SUMS_PER_ROW)
        size = _TILE_SUMS_PER_ROW, len(pages)
        self._stale_slots.write(pages)
        self.sum_cells(self._fresh_sums, TILE_SHIFT, size, None, self._stale_slots)
        self._tile_sums[slots] = self._fresh_sums.read(*size).reshape(-1, 4)[: len(slots)]


class TileDensities:
    """Counts a store's cells by square with fragment shaders. It implements `Densities`."""

    def __init__(self, device: Device, store: TileStore) -> None:
        self._device = device
        self._store = store
        self._counts = Surface(device, 4, "u4")  # Of each 8 x 8 cells, laid out as the pool is.
        self._page_table = Surface(device, 1, "i4")
        self._colour_summer = _ColourSummer(device, store)
        self._table: TileTable | None = None  # The one that the caches are for.
        self._paged_tiles: Rect | None = None  # The tiles that the page table covers.
        self._paged_layout_revision = -1
        self._square_populations: _SquarePopulations | None = None

    @property
    def revision(self) -> int:
        """A number that changes whenever the cells do."""
        return self._store.revision

    def live_boxes(self) -> Ints | None:
        """Return the bounding box of each occupied tile's cells, or None for too many tiles."""
        if len(self._store.table.slots) > MAX_BOXED_TILES:
            return None
        table = self._store.table_with_stats()
        return table.absolute_boxes(np.flatnonzero(table.population), table.live_box)

    def count(
        self,
        target: Surface,
        level: int,
        squares: Rect,
        triangles: NDArray[np.int32] | None,
        max_recounted_tiles: int | None,
    ) -> bool:
        """Fill `target` with the population of each of these squares, or 0 outside the `triangles`.

        The cached counts of at most `max_recounted_tiles` tiles are refreshed (None is no limit).
        Return whether every tile in view is now up to date.
        """
        self._drop_caches_if_repacked()
        if level >= TILE_SHIFT:
            self._count_whole_tiles(target, level, squares)
            return True
        paged_tiles = self._update_page_table(tiles_over(squares_to_cells(squares, level)))
        uses_counts = level >= _MIN_LEVEL_FROM_COUNTS
        up_to_date = self._recount_if_stale(max_recounted_tiles) if uses_counts else True
        size = squares.width, squares.height
        target.reserve(*size)
        if triangles is not None:
            target.clear()
        self._device.shader("patch.vert", "densities.frag", LEVEL=level).fill_patches(
            target,
            size,
            triangles,
            pages=self._page_table.texture,
            first=_offset_in_squares(paged_tiles, squares, level),
            pool=self._store.pool.front.texture,
            counts=self._counts.texture if uses_counts else None,
        )
        return up_to_date

    def sum_weights(
        self,
        target: Surface,
        level: int,
        squares: Rect,
        triangles: NDArray[np.int32] | None,
        weights: Weights,
    ) -> None:
        """Fill `target` with the sum over each square's cells of `weights[state]`.

        A row of `weights` is how much a state counts in a blend, and its RGB colour times that.
        """
        self._drop_caches_if_repacked()
        summer = self._colour_summer
        summer.set_weights(weights)
        if level >= TILE_SHIFT:
            summer.sum_whole_tiles(target, level, squares)
            return
        paged_tiles = self._update_page_table(tiles_over(squares_to_cells(squares, level)))
        first_square = _offset_in_squares(paged_tiles, squares, level)
        size = squares.width, squares.height
        summer.sum_cells(target, level, size, triangles, self._page_table, first_square)

    def release(self) -> None:
        """Free this object's textures, but not the store's."""
        self._colour_summer.release()
        self._counts.release()
        self._page_table.release()

    def _drop_caches_if_repacked(self) -> None:
        """Drop the caches if the store has moved its tiles to other slots since the last call."""
        if self._table is not self._store.table:
            self._table = self._store.table
            self._paged_tiles = None
            self._square_populations = None
            self._mark_all_counts_stale()
            self._counts.release()

    def _mark_all_counts_stale(self) -> None:
        """Mark every tile as needing to be recounted."""
        # For each slot, the revision at which it was last counted.
        self._counted_at = np.full(self._store.table.slot_count, -1, np.int64)

    def _update_page_table(self, tiles: Rect) -> Rect:
        """Make the page table cover `tiles` and a border for panning. Return what it covers.

        Both rectangles are measured in tiles.
        """
        table = self._store.table
        covered = self._paged_tiles
        if (
            covered is not None
            and self._paged_layout_revision == table.layout_revision
            and covered.contains(tiles)
            and covered.width <= 2 * tiles.width + 8
        ):
            return covered
        covered = tiles.grown(1 + tiles.width // 8)
        self._paged_slots = table.slots_within(covered)
        columns, rows = grid.split_keys(table.keys[self._paged_slots])
        pages = np.zeros((covered.height, covered.width), np.int32)
        pages[rows - covered.y, columns - covered.x] = self._paged_slots
        self._page_table.write(pages)
        self._paged_tiles = covered
        self._paged_layout_revision = table.layout_revision
        self._counts_revision = -1  # The revision at which all the paged tiles were counted.
        return covered

    def _recount_if_stale(self, max_tiles: int | None) -> bool:
        """Recount up to `max_tiles` of the paged tiles, and return whether all are up to date."""
        store = self._store
        if self._counts_revision != store.revision:
            if self._counts.size != store.pool.front.size:
                self._counts.reserve(*store.pool.front.size)
                self._counts.clear()
            if self._count_changed_tiles(max_tiles):
                self._counts_revision = store.revision
        return self._counts_revision == store.revision

    def _count_changed_tiles(self, max_tiles: int | None) -> bool:
        """Recount the paged tiles that changed, stalest first. Return whether all were done."""
        store = self._store
        slots = self._paged_slots
        stale = slots[self._counted_at[slots] < store.table.changed_at[slots]]
        complete = max_tiles is None or len(stale) <= max_tiles
        if not complete:
            stale = stale[np.argsort(self._counted_at[stale], kind="stable")[:max_tiles]]
        if len(stale):
            shader = self._device.shader("tile.vert", "counts.frag")
            shader.load_vertices(tile_vertices(stale, stale))
            shader.draw_points(self._counts, pool=store.pool.front.texture)
            self._counted_at[stale] = store.revision
        return complete

    def _count_whole_tiles(self, target: Surface, level: int, squares: Rect) -> None:
        """Fill `target` with the populations of squares that are one tile or larger."""
        occupied = self._populations_at(level)
        x = occupied.columns - squares.x
        y = occupied.rows - squares.y
        in_view = (x >= 0) & (x < squares.width) & (y >= 0) & (y < squares.height)
        pixels = np.zeros((squares.height, squares.width), np.float32)
        pixels[y[in_view], x[in_view]] = occupied.populations[in_view]
        target.write(pixels)

    def _populations_at(self, level: int) -> _SquarePopulations:
        """Return the populations of all occupied squares of a level, cached for cheap panning."""
        table = self._store.table_with_stats()
        kept = self._square_populations
        if kept and kept.revision == self._store.revision and kept.level == level:
            return kept
        slots = np.flatnonzero(table.population)
        columns, rows = grid.split_keys(table.keys[slots])
        shift = level - TILE_SHIFT
        keys, square_indices = grid.group(columns >> shift, rows >> shift)
        populations = np.bincount(square_indices, table.population[slots], len(keys))
        self._square_populations = _SquarePopulations(
            self._store.revision, level, *grid.split_keys(keys), populations
        )
        return self._square_populations


class ComputeDensities(TileDensities):
    """Counts cells by square with compute shaders, which find the changed tiles themselves."""

    _store: ComputeStore

    def __init__(self, device: Device, store: ComputeStore) -> None:
        super().__init__(device, store)
        self._integer_sums = Surface(device, 1, "u4")
        # For each slot, the revision at which it was last counted.
        self._gpu_counted_at: StorageBuffer | None = None

    def release(self) -> None:
        super().release()
        self._integer_sums.release()
        if self._gpu_counted_at:
            self._gpu_counted_at.release()

    def _mark_all_counts_stale(self) -> None:
        """Mark every tile as needing to be recounted."""
        if not self._gpu_counted_at:
            self._gpu_counted_at = StorageBuffer(self._device, _RECOUNT_REVISIONS_BINDING)
        self._gpu_counted_at.resize(4 * self._store.table.slot_count)

    def _count_changed_tiles(self, max_tiles: int | None) -> bool:
        """Recount every paged tile that changed. `max_tiles` is ignored, because this is fast."""
        tiles = self._paged_tiles
        assert tiles is not None
        assert self._gpu_counted_at is not None
        with self._store.bound_tables():
            self._gpu_counted_at.bind()
            self._counts.texture.bind_to_image(0, read=False)
            self._device.compute_shader("counts").run_for_each(
                tiles.width * tiles.height,
                pool=self._store.pool.front.texture,
                pages=self._page_table.texture,
                pagesSize=(tiles.width, tiles.height),
            )
        return True

    def _count_whole_tiles(self, target: Surface, level: int, squares: Rect) -> None:
        """Fill `target` with the populations of squares that are one tile or larger."""
        store = self._store
        may_overflow = min(4**level, store.totals().population) >= 2**32
        if may_overflow:
            super()._count_whole_tiles(target, level, squares)
            return
        shift = level - TILE_SHIFT
        size = squares.width, squares.height
        self._integer_sums.reserve(*size)
        self._integer_sums.clear()
        first_tile = np.array([squares.x << shift, squares.y << shift], np.int64)
        with store.bound_tables():
            self._integer_sums.texture.bind_to_image(0)
            self._device.compute_shader("sums").run_for_each(
                len(store.table.slots),
                tileCount=len(store.table.slots),
                firstTile=tuple(first_tile.view(np.int32).tolist()),
                squares=size,
                shift=shift,
            )
        target.reserve(*size)
        to_floats = self._device.shader("fill.vert", "sums.frag")
        to_floats.fill(target, size, sums=self._integer_sums.texture)


def _offset_in_squares(tiles: Rect, squares: Rect, level: int) -> tuple[int, int]:
    """Return the offset, in squares, from the top-left corner of `tiles` to that of `squares`."""
    shift = TILE_SHIFT - level
    return squares.x - (tiles.x << shift), squares.y - (tiles.y << shift)
