"""Store a universe's cells on the GPU, allocating and freeing memory as the pattern changes.

- A *block* is 64 x 64 cells, and a *tile* is 2 x 2 blocks. The *key* of either is its row + column
  * 1j.
- The *pool* is two textures: the front one has the current generation, and a step writes the next
  into the back one. A tile has the same *slot* in both, with a *plane* for each bit of a cell's
  state. Slot 0 is always empty, and stands for any tile that is not stored.
- A block's *address* is 4 * its tile's slot + its index in the tile.
- The *table* maps keys to slots, and has each tile's *stats*: its population, hash and bounds.
- An *idle* tile is empty and unchanging, so it can be freed.
"""

import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, ExpandedCells, Rect, from_planes, grid
from glife.core.blocks import BLOCK, clip_in_place
from glife.core.grid import Ints, Keys
from glife.core.limits import format_bytes, require_memory
from glife.engine.gpu.pool import COLUMNS, MAX_STAGED_BLOCKS, TilePool, max_pool_slots
from glife.engine.gpu.table import TILE, WHOLE_BOX, TileTable, tiles_of_blocks, tiles_over
from glife.gl import Device
from glife.system import CapacityError, Work

_TILE_PLANE_BYTES = 2 * TILE * TILE // 8  # One plane of one tile, in both textures.
# The bytes of the memory budget that a two-state tile uses. 256 of them cache its populations for
# zoomed-out views.
TILE_BYTES = _TILE_PLANE_BYTES + 256
# The subject of the error message when memory runs out in a step: "the growing pattern needs...".
GROWING_PATTERN = "the growing pattern"

# Below this many slots, a full pool grows by up to double. From here on it grows by an eighth,
# since doubling would waste too much memory.
_MAX_SLOTS_TO_DOUBLE = 2**16
# Garbage collection frees idle tiles once they exceed this number plus a quarter of all the tiles.
_MIN_IDLE_TILES_TO_FREE = 64


class CellTotals(NamedTuple):
    """The counts and the bounds of all the cells in a store."""

    population: int  # The cells whose state is not 0.
    odd_state_population: (
        int  # The cells in odd states (History's live cells), or 0 with one plane.
    )
    bounds: Rect | None


class TileCapacity:
    """The limit on the number of tiles, from the memory budget and from the device.

    `memory` is the budget in bytes, or None for the device's default. `kernel_limit` is the most
    tiles that the stepping shader can handle, or None if it sets no limit. `scratch_bytes` of the
    budget are kept for that shader's own textures.
    """

    def __init__(
        self,
        device: Device,
        memory: int | None,
        kernel_limit: int | None = None,
        planes: int = 1,
        scratch_bytes: int = 0,
    ) -> None:
        self.budget = memory or device.default_budget  # In bytes.
        self.device_name = device.name
        self._kernel_limit = kernel_limit
        self._scratch_bytes = scratch_bytes
        self.tile_bytes = max(TILE_BYTES, planes * _TILE_PLANE_BYTES)
        with device:
            # In tiles, whatever the budget.
            self._device_limit = min(max_pool_slots(device, planes), kernel_limit or sys.maxsize)
        self.max_tiles = min((self.budget - scratch_bytes) // self.tile_bytes, self._device_limit)

    def with_planes(self, device: Device, planes: int) -> "TileCapacity":
        """Return the capacity that the same budget gives to tiles of this many planes."""
        return TileCapacity(device, self.budget, self._kernel_limit, planes, self._scratch_bytes)

    def check(self, tiles: int, what: str) -> None:
        """Raise CapacityError if this many tiles do not fit. The message begins "`what` needs"."""
        needed_bytes = tiles * self.tile_bytes
        device_limit_bytes = self._device_limit * self.tile_bytes
        if device_limit_bytes < needed_bytes and device_limit_bytes <= self.budget:
            raise CapacityError(
                f"{what} needs {format_bytes(needed_bytes)}, but the largest textures that "
                f"{self.device_name} gives hold {format_bytes(device_limit_bytes)}; "
                "use a smaller pattern or board"
            )
        require_memory(needed_bytes + self._scratch_bytes, what, self.budget)


class TileStore:
    """A universe's cells on the GPU: a pool, and the table of which tile is in which slot.

    The slots in `table` are always current, but its stats may be stale, so use `table_with_stats`
    for those. With `tracks_neighbours`, the table also lists each tile's neighbours.
    """

    _pool_type = TilePool

    def __init__(
        self, device: Device, capacity: TileCapacity, *, tracks_neighbours: bool = True
    ) -> None:
        self._device = device
        self.capacity = capacity
        self.pool = self._pool_type(device)
        self.table = TileTable(self.pool.slot_count, tracks_neighbours=tracks_neighbours)
        self.revision = 0  # It goes up whenever the cells change.
        self._totals = CellTotals(0, 0, None)
        self._totals_revision = 0

    def table_with_stats(self) -> TileTable:
        """Return the table, with each tile's stats up to date."""
        return self.table

    def totals(self) -> CellTotals:
        """Return the counts and the bounds of all the cells."""
        if self._totals_revision != self.revision:
            table = self.table_with_stats()
            self._totals = CellTotals(
                int(table.population.sum()), int(table.odd_state_population.sum()), table.bounds()
            )
            self._totals_revision = self.revision
        return self._totals

    def capacity_for(self, planes: int) -> TileCapacity:
        """Return the capacity that the store would have with this many planes."""
        if planes == self.pool.planes:
            return self.capacity
        return self.capacity.with_planes(self._device, planes)

    def has_free_slots(self, count: int) -> bool:
        """Return whether this many more tiles fit both the present pool and the capacity."""
        return self.table.used_slots + count <= min(self.table.slot_count, self.capacity.max_tiles)

    def reserve_slots(self, count: int, what: str) -> bool:
        """Make this many slots free, by freeing idle tiles and growing the pool if need be.

        Return whether any tile may have been freed or moved. If the slots do not fit, raise a
        CapacityError which says that `what` needs them.
        """
        if self.has_free_slots(count):
            return False
        self.table.remove(self.table_with_stats().idle_slots())
        needed = self.table.used_slots + count
        self.capacity.check(needed, what)
        nearly_full = needed + needed // 8 > self.table.slot_count
        if nearly_full and self.table.slot_count < self.capacity.max_tiles:
            self._resize(needed)
        return True

    def collect_garbage(self) -> None:
        """Free the idle tiles once there are many, and shrink a pool that is mostly unused."""
        idle = self.table_with_stats().idle_slots()
        if len(idle) > _MIN_IDLE_TILES_TO_FREE + len(self.table.slots) // 4:
            self.table.remove(idle)
        self._shrink_if_mostly_unused()

    def reset_for(self, cells: ExpandedCells, planes: int = 1) -> None:
        """Drop every cell, and add the empty tiles that `fill` needs for `cells`."""
        keys, _, _ = tiles_of_blocks(cells.keys)
        needed = len(keys) + 1  # Slot 0 holds no tile.
        capacity = self.capacity_for(planes)
        capacity.check(needed, "the pattern")
        # The old cells stay until the new textures exist, so that a failure leaves them.
        if planes != self.pool.planes:
            pool = self._pool_type(self._device, planes, _with_spare_slots(needed, capacity))
            self.pool.release()
            self.pool = pool
            self.capacity = capacity
        else:
            if needed > self.table.slot_count:
                self._resize(needed)
            self.pool.clear()
        self.table = TileTable(self.pool.slot_count, tracks_neighbours=self.table.tracks_neighbours)
        self.table.add(keys)
        self.revision += 1
        self._shrink_if_mostly_unused()

    def fill(self, cells: ExpandedCells) -> None:
        """Upload all or part of the cells that `reset_for` was given."""
        self._write(cells, xor=False)

    def flip(self, cells: ExpandedCells) -> None:
        """XOR these cells into the store, adding any tiles needed and marking the tiles changed."""
        keys, _, _ = tiles_of_blocks(cells.keys)
        if self.reserve_slots(len(self.table_with_stats().missing(keys)), "this edit"):
            # Some of the empty tiles that the edit meant to use may have been freed.
            self.reserve_slots(len(self.table.missing(keys)), "this edit")
        self.table.add(self.table.missing(keys))
        slots = self._write(cells, xor=True)
        self.table.dirty_box[slots] = WHOLE_BOX

    def record_step(self, slots: Ints, stats: NDArray[np.void]) -> None:
        """Bring the table up to date with tiles that have just been stepped."""
        self.revision += 1
        self.table.record_stats(slots, stats, self.revision)
        self.table.dirty_box[slots] = stats["dirty_box"]
        self.table.unsynced[slots] = False

    def max_occupied_blocks(self) -> int:
        """Return an upper bound on the number of blocks that have cells in them."""
        table = self.table_with_stats()
        left, top, right, bottom = (table.live_box[table.population > 0] // BLOCK).T
        return int(((right - left + 1) * (bottom - top + 1)).sum())

    def iter_read(self, rect: Rect | None) -> Work[ExpandedCells]:
        """Read back the cells in `rect`, or all cells, in chunks. Yield the fraction done."""
        keys, addresses = self._occupied_blocks_in(rect)
        plane_count = self.pool.planes
        planes = []
        for plane in range(plane_count):
            words = np.empty((len(keys), BLOCK), np.uint64)
            for start in range(0, len(keys), MAX_STAGED_BLOCKS):
                part = slice(start, start + MAX_STAGED_BLOCKS)
                with self._device:
                    words[part] = self.pool.download(addresses[part], plane)
                yield (plane + start / len(keys)) / plane_count
            if rect is not None:
                clip_in_place(keys, words, rect)
            planes.append(Blocks.from_unsorted(keys, words))
        return from_planes(planes)

    def read_blocks(self, keys: Keys) -> ExpandedCells:
        """Read back the cells of the blocks with these keys."""
        addresses = self._addresses_of(keys)
        return from_planes(
            Blocks.from_unsorted(keys, self.pool.download(addresses, plane))
            for plane in range(self.pool.planes)
        )

    def release(self) -> None:
        """Free the store's GL objects."""
        self.pool.release()

    def _addresses_of(self, block_keys: Keys) -> Ints:
        """Return these blocks' addresses. A block that is not stored gets an address in slot 0."""
        tile_keys, tile_indices, places = tiles_of_blocks(block_keys)
        return 4 * self.table.find(tile_keys)[tile_indices] + places

    def _occupied_blocks_in(self, rect: Rect | None) -> tuple[Keys, Ints]:
        """Return the sorted keys and the addresses of the blocks that may have cells in `rect`."""
        table = self.table_with_stats()
        slots = table.slots if rect is None else table.slots_within(tiles_over(rect))
        slots = slots[table.population[slots] > 0]
        left, top, right, bottom = (table.live_box[slots] // BLOCK).T  # Each is 0 or 1.
        across, down = np.array([[0, 1, 0, 1], [0, 0, 1, 1]])[:, :, None]
        touched = (left <= across) & (across <= right) & (top <= down) & (down <= bottom)
        places, tile_indices = np.nonzero(touched)
        slots = slots[tile_indices]
        columns, rows = grid.split_keys(table.keys[slots])
        keys = grid.make_keys(2 * columns + (places & 1), 2 * rows + (places >> 1))
        order = np.argsort(keys, kind="stable")
        return keys[order], (4 * slots + places)[order]

    def _write(self, cells: ExpandedCells, *, xor: bool) -> Ints:
        """Replace blocks with `cells`, or XOR those in, and return the slots that were written."""
        pool = self.pool
        for plane, blocks in enumerate(cells.planes()):
            addresses = self._addresses_of(blocks.keys)
            rows = blocks.rows
            if xor:
                rows = pool.download(addresses, plane)
                rows ^= blocks.rows
            pool.upload(addresses, rows, plane)
        self.revision += 1
        tile_keys, _, _ = tiles_of_blocks(cells.keys)
        slots = self.table.find(tile_keys)
        table = self.table_with_stats()
        stats = pool.reduce_tile_stats(slots, pool.front, pool.back)
        table.record_stats(slots, stats, self.revision)
        return slots

    def _shrink_if_mostly_unused(self) -> None:
        """Repack the tiles into a smaller pool if under an eighth of the slots are used."""
        if self.table.slot_count > max(COLUMNS, 8 * self.table.used_slots):
            self._resize(self.table.used_slots)

    def _resize(self, needed_slots: int) -> None:
        """Repack the tiles into a pool of this many slots, with some to spare if those fit."""
        try:
            self.pool.repack(_with_spare_slots(needed_slots, self.capacity), self.table.slots)
        except CapacityError:
            if needed_slots <= self.table.slot_count:
                return  # The present textures will do.
            self.pool.repack(needed_slots, self.table.slots)
        self.table = self.table_with_stats().repack(self.pool.slot_count)


def _with_spare_slots(needed: int, capacity: TileCapacity) -> int:
    """Return how many slots to allocate when `needed` must fit, so that growth seldom repacks."""
    if needed < _MAX_SLOTS_TO_DOUBLE:
        return min(needed + min(needed, _MAX_SLOTS_TO_DOUBLE // 2), capacity.max_tiles)
    return min(needed + needed // 8, capacity.max_tiles)
