"""The pool and its table, kept in step: growing, shrinking, and reading and writing cells."""

import sys
from typing import NamedTuple

import numpy as np

from glife.core import Blocks, Packed, Rect, grid, layered
from glife.core.blocks import BLOCK, clip_in_place
from glife.core.grid import Ints, Keys
from glife.core.limits import format_bytes, require_memory
from glife.engine.gpu.pool import COLUMNS, STAGED_BLOCKS, Pool, largest_pool
from glife.engine.gpu.table import TILE, WHOLE_BOX, TileTable, tiles_of_blocks, tiles_over
from glife.gl import Device
from glife.system import CapacityError, Work

_PLANE_BYTES = 2 * TILE * TILE // 8  # In both textures.
TILE_BYTES = _PLANE_BYTES + 256  # With two states, and the counts for drawing from afar.
GROWTH = "the growing pattern"

_DOUBLING_BELOW = 2**16  # Slots. Past this, doubling would take too much that is never used.


class Totals(NamedTuple):
    """The counts and the bounds of all the cells in a store."""

    population: int  # The cells whose state is not 0.
    odd_population: int  # Those in odd states, if there is more than one plane.
    bounds: Rect | None


class Room:
    """How many tiles the budget and the device allow. `most` is any limit of the kernel's own."""

    def __init__(
        self, device: Device, memory: int | None, most: int | None = None, planes: int = 1
    ) -> None:
        self.budget, self._most = memory or device.usual_budget, most
        self.device, self._tile_bytes = device.name, max(TILE_BYTES, planes * _PLANE_BYTES)
        with device:
            self._largest = min(largest_pool(device, planes), most or sys.maxsize)
        self.tiles = min(self.budget // self._tile_bytes, self._largest)

    def with_planes(self, device: Device, planes: int) -> "Room":
        return Room(device, self.budget, self._most, planes)

    def require(self, tiles: int, what: str) -> None:
        each = self._tile_bytes
        if self._largest < tiles and self._largest <= self.budget // each:
            raise CapacityError(
                f"{what} needs {format_bytes(tiles * each)}, but the largest textures that "
                f"{self.device} gives hold {format_bytes(self._largest * each)}; "
                "use a smaller pattern or board"
            )
        require_memory(tiles * each, what, self.budget)


class TileStore:
    """`table` always knows where each tile is. For what is in them, ask `surveyed`."""

    pool_type = Pool

    def __init__(self, device: Device, room: Room, *, linked: bool = True) -> None:
        self._device, self.room = device, room
        self.pool = self.pool_type(device)
        self.table = TileTable(self.pool.capacity, linked=linked)
        self.revision = 0  # Counts changes to the cells.
        self._totals = 0, Totals(0, 0, None)  # With the revision that they are for.

    def surveyed(self) -> TileTable:
        return self.table

    def totals(self) -> Totals:
        if self._totals[0] != self.revision:
            table = self.surveyed()
            population, odd = int(table.population.sum()), int(table.odd_population.sum())
            self._totals = self.revision, Totals(population, odd, table.bounds())
        return self._totals[1]

    def has_room(self, more: int) -> bool:
        return self.table.used + more <= min(self.table.capacity, self.room.tiles)

    def make_room(self, more: int, what: str) -> bool:
        """See that `more` slots are free. True if that freed or moved any tile."""
        if self.has_room(more):
            return False
        self.table.remove(self.surveyed().idle())
        needed = self.table.used + more
        self.room.require(needed, what)
        if needed + needed // 8 > self.table.capacity < self.room.tiles:
            self._resize(needed)
        return True

    def tidy(self) -> None:
        """Free the empty tiles once there are many, and shrink a pool that is mostly unused."""
        idle = self.surveyed().idle()
        if len(idle) > 64 + len(self.table.slots) // 4:
            self.table.remove(idle)
        self._shrink()

    def release(self) -> None:
        self.pool.release()

    def _shrink(self) -> None:
        if self.table.capacity > max(COLUMNS, 8 * self.table.used):
            self._resize(self.table.used)

    def room_for(self, planes: int) -> Room:
        return (
            self.room if planes == self.pool.planes else self.room.with_planes(self._device, planes)
        )

    def clear_for(self, cells: Packed, planes: int = 1) -> None:
        """Drop every cell, and add the empty tiles that `fill` needs for these."""
        keys, _, _ = tiles_of_blocks(cells.keys)
        needed, room = len(keys) + 1, self.room_for(planes)
        room.require(needed, "the pattern")
        # The old cells stay until there is room, so that a failure leaves them.
        if planes != self.pool.planes:
            pool = self.pool_type(self._device, planes, _with_spare(needed, room))
            self.pool.release()
            self.pool, self.room = pool, room
        else:
            if needed > self.table.capacity:
                self._resize(needed)
            self.pool.clear()
        self.table = TileTable(self.pool.capacity, linked=self.table.linked)
        self.table.add(keys)
        self.revision += 1
        self._shrink()

    def fill(self, cells: Packed) -> None:
        self._write(cells, toggling=False)

    def flip(self, cells: Packed) -> None:
        keys, _, _ = tiles_of_blocks(cells.keys)
        if self.make_room(len(self.surveyed().missing(keys)), "this edit"):
            # Some of the empty tiles that it meant to use may have gone.
            self.make_room(len(self.table.missing(keys)), "this edit")
        self.table.add(self.table.missing(keys))
        self.table.restless[self._write(cells, toggling=True)] = WHOLE_BOX

    def occupied_blocks(self) -> int:
        """At most this many have life in them."""
        table = self.surveyed()
        left, top, right, bottom = (table.live[table.population > 0] >> 6).T
        return int(((right - left + 1) * (bottom - top + 1)).sum())

    def reading(self, rect: Rect | None) -> Work[Packed]:
        (keys, addresses), count, planes = self._blocks_in(rect), self.pool.planes, []
        for plane in range(count):
            words = np.empty((len(keys), BLOCK), np.uint64)
            for start in range(0, len(keys), STAGED_BLOCKS):
                part = slice(start, start + STAGED_BLOCKS)
                with self._device:
                    words[part] = self.pool.download(addresses[part], plane)
                yield (plane + start / len(keys)) / count
            if rect is not None:
                clip_in_place(keys, words, rect)
            planes.append(Blocks.of(keys, words))
        return layered(planes)

    def read_blocks(self, keys: Keys) -> Packed:
        addresses, planes = self._addresses(keys), range(self.pool.planes)
        return layered(Blocks.of(keys, self.pool.download(addresses, plane)) for plane in planes)

    def _addresses(self, blocks: Keys) -> Ints:
        tiles, tile, place = tiles_of_blocks(blocks)
        return 4 * self.table.find(tiles)[tile] + place

    def _blocks_in(self, rect: Rect | None) -> tuple[Keys, Ints]:
        """The blocks that the tiles' live boxes touch, sorted, and their addresses in the pool."""
        table = self.surveyed()
        slots = table.slots if rect is None else table.within(tiles_over(rect))
        slots = slots[table.population[slots] > 0]
        left, top, right, bottom = (table.live[slots] >> 6).T  # In blocks: 0 or 1.
        across, down = np.array([[0, 1, 0, 1], [0, 0, 1, 1]])[:, :, None]
        place, tile = np.nonzero(
            (left <= across) & (across <= right) & (top <= down) & (down <= bottom)
        )
        columns, rows = grid.split_keys(table.keys[slots[tile]])
        keys = grid.make_keys(2 * columns + (place & 1), 2 * rows + (place >> 1))
        order = np.argsort(keys, kind="stable")
        return keys[order], (4 * slots[tile] + place)[order]

    def _write(self, cells: Packed, *, toggling: bool) -> Ints:
        """Gives the slots that it wrote in."""
        pool = self.pool
        for plane, blocks in enumerate(cells.planes()):
            addresses, rows = self._addresses(blocks.keys), blocks.rows
            if toggling:
                rows = pool.download(addresses, plane)
                rows ^= blocks.rows
            pool.upload(addresses, rows, plane)
        self.revision += 1
        slots = self.table.find(tiles_of_blocks(cells.keys)[0])
        self.surveyed().record(slots, pool.survey(slots, pool.front, pool.back), self.revision)
        return slots

    def _resize(self, needed: int) -> None:
        try:
            self.pool.repack(_with_spare(needed, self.room), self.table.slots)
        except CapacityError:
            if needed <= self.table.capacity:
                return  # The textures that it has will do.
            self.pool.repack(needed, self.table.slots)
        self.table = self.surveyed().repacked(self.pool.capacity)


def _with_spare(needed: int, room: Room) -> int:
    spare = min(needed, _DOUBLING_BELOW // 2) if needed < _DOUBLING_BELOW else needed // 8
    return min(needed + spare, room.tiles)
