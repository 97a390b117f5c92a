"""The tile table: which tile is in which slot of the pool, and what the CPU knows about each.

Every array here is indexed by slot. Slot 0 holds no tile and stands for any missing one.

A tile's `restless` box holds the cells that changed in the last pass. The same pass again can
only change cells near those, so a tile that no box comes near may sleep. A tile that does not
exist is just an empty one asleep.
"""

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, Topology, grid, spanning
from glife.core.grid import Ints, Keys, Mask
from glife.core.limits import MAX_COORDINATE
from glife.core.topology import Image, images
from glife.engine.protocol import out_of_range

TILE = 128
TILE_SHIFT = 7
AROUND = np.array([complex(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1)])

# A box is left, top, right and bottom within the tile, inclusive.
NO_CELL = 255
NO_BOX = (NO_CELL, NO_CELL, 0, 0)
WHOLE_BOX = (0, 0, TILE - 1, TILE - 1)

# What summary.glsl says of a tile.
SUMMARY = np.dtype([("counts", "u2", 2), ("live", "u1", 4), ("changed", "u1", 4), ("hash", "u4")])


def tiles_over(rect: Rect) -> Rect:
    """The tiles that `rect` touches, in tile coordinates."""
    corners = rect.x, rect.y, rect.right - 1, rect.bottom - 1
    return spanning(*(value >> TILE_SHIFT for value in corners))


def require_in_range(keys: Keys) -> None:
    coordinates, limit = keys.view(np.float64), MAX_COORDINATE // TILE
    if len(keys) and (coordinates.min() < -limit or coordinates.max() >= limit):
        raise out_of_range()


def tiles_of_blocks(block_keys: Keys) -> tuple[Keys, Ints, Ints]:
    """The distinct tiles; then for each block its tile's index, and its place in that tile."""
    columns, rows = grid.split_keys(block_keys)
    return *grid.group(columns >> 1, rows >> 1), 2 * (rows & 1) + (columns & 1)


class TileTable:
    """Only a `linked` table keeps `neighbours`. The compute kernel finds its own."""

    def __init__(self, capacity: int, *, linked: bool) -> None:
        self.linked = linked
        self.keys = np.zeros(capacity, np.complex128)
        self.neighbours = np.zeros((capacity if linked else 0, 9), np.int32)
        self.counts = np.zeros((capacity, 2), np.uint16)
        # The cells whose state is not 0; and, with more than one plane, those in odd states.
        self.population, self.odd_population = self.counts.T
        self.hash = np.zeros(capacity, np.uint32)
        self.live = np.full((capacity, 4), NO_BOX, np.uint8)
        self.restless = np.full((capacity, 4), NO_BOX, np.uint8)
        self.unsynced = np.zeros(capacity, bool)  # The two textures may differ, so draw it.
        self.changed_at = np.zeros(capacity, np.int64)  # The revision that last altered its cells.
        self.taken = np.zeros(capacity, bool)
        self.taken[0] = True
        self.sorted_keys: Keys = np.empty(0, np.complex128)
        self.slots: Ints = np.empty(0, np.int64)  # In the order of sorted_keys.
        self.scratch: Ints = np.empty(0, np.int64)  # Slots that hold no tile, for ghosts.
        self.layout = 0  # Counts changes to which tile is where.

    @property
    def capacity(self) -> int:
        return len(self.keys)

    @property
    def used(self) -> int:
        return 1 + len(self.slots) + len(self.scratch)

    def find(self, keys: Keys) -> Ints:
        """The slot of each tile, or 0."""
        places, found = grid.find(self.sorted_keys, keys)
        return np.where(found, self.slots[places], 0) if len(self.slots) else places

    def missing(self, keys: Keys) -> Keys:
        return keys[~grid.find(self.sorted_keys, keys)[1]]

    def within(self, tiles: Rect) -> Ints:
        """The slots of the tiles in a rectangle of tile coordinates, in key order."""
        corners = tiles.x, tiles.y, tiles.right - 1, tiles.bottom - 1
        return self.slots[grid.within(self.sorted_keys, *corners)]

    def add(self, keys: Keys) -> None:
        """Give slots to new tiles, whose keys are sorted and distinct. A free slot is empty."""
        slots = self._take(len(keys))
        self.keys[slots] = keys
        places = np.searchsorted(self.sorted_keys, keys)
        self.sorted_keys = np.insert(self.sorted_keys, places, keys)
        self.slots = np.insert(self.slots, places, slots)
        if self.linked:
            self.neighbours[slots] = self.find(AROUND[:, None] + keys).T
            self._tell_neighbours(slots, slots[:, None])

    def add_scratch(self, count: int) -> None:
        self.scratch = np.concatenate([self.scratch, self._take(count)])

    def idle(self) -> Ints:
        """The tiles that are empty in both textures."""
        slots = self.slots[self.population[self.slots] == 0]
        return slots[(self.restless[slots, 0] == NO_CELL) & ~self.unsynced[slots]]

    def remove(self, slots: Ints) -> None:
        self.taken[slots] = False
        self.layout += 1
        if self.linked:
            self._tell_neighbours(slots, 0)
        kept = self.taken[self.slots]
        self.sorted_keys, self.slots = self.sorted_keys[kept], self.slots[kept]

    def repacked(self, capacity: int) -> "TileTable":
        """The same tiles in the first slots of a new table, in key order, without scratch."""
        table = TileTable(capacity, linked=self.linked)
        table.sorted_keys, table.slots = self.sorted_keys, table._take(len(self.slots))
        if self.linked:
            renumbered = np.zeros(self.capacity, np.int32)
            renumbered[self.slots] = table.slots
            table.neighbours[table.slots] = renumbered[self.neighbours[self.slots]]
        for name in ("keys", "counts", "hash", "live", "restless", "changed_at"):
            getattr(table, name)[table.slots] = getattr(self, name)[self.slots]
        return table

    def record(self, slots: Ints, summaries: NDArray[np.void], revision: int) -> None:
        self.counts[slots] = summaries["counts"]
        self.live[slots] = summaries["live"]
        self.hash[slots] = summaries["hash"]
        self.changed_at[slots] = revision

    def restless_slots(self) -> Ints:
        return np.flatnonzero(self.restless[:, 0] != NO_CELL)

    def wake_all(self) -> None:
        """Forget what was still: it may not be under a pass of another kind."""
        self.unsynced[self.restless_slots()] = True
        self.restless[:] = self.live

    def boxes(self, slots: Ints, boxes: NDArray[np.uint8]) -> Ints:
        """These slots' boxes in cell coordinates, as [left, top, right, bottom][slot]."""
        corners = np.stack(grid.split_keys(self.keys[slots]) * 2) * TILE
        return corners + boxes[slots].T

    def bounds(self) -> Rect | None:
        occupied = np.flatnonzero(self.population)
        if not len(occupied):
            return None
        left, top, right, bottom = self.boxes(occupied, self.live)
        return spanning(int(left.min()), int(top.min()), int(right.max()), int(bottom.max()))

    def digest(self) -> int:
        slots = self.slots[self.population[self.slots] > 0]
        return hash((self.keys[slots].tobytes(), self.hash[slots].tobytes()))

    def _take(self, count: int) -> Ints:
        slots = np.flatnonzero(~self.taken)[:count]
        self.taken[slots] = True
        self.layout += 1
        return slots

    def _tell_neighbours(self, slots: Ints, value: Ints | int) -> None:
        self.neighbours[self.neighbours[slots], np.arange(8, -1, -1)] = value
        self.neighbours[0] = 0


# Many rectangles at once: arrays of [left, top, right, bottom][box], all inclusive.


def squares(keys: Keys, side: int) -> Ints:
    """The cells of each square of a grid."""
    columns, rows = grid.split_keys(keys)
    return np.stack([columns, rows, columns + 1, rows + 1]) * side - [[0], [0], [1], [1]]


def clipped(boxes: Ints, rect: Rect) -> Ints:
    """A box that misses `rect` ends up with its right before its left, or the like."""
    lows = np.maximum(boxes[:2], [[rect.x], [rect.y]])
    return np.concatenate([lows, np.minimum(boxes[2:], [[rect.right - 1], [rect.bottom - 1]])])


def grown(boxes: Ints, margin: int) -> Ints:
    return boxes + margin * np.array([[-1], [-1], [1], [1]])


def has_cells(boxes: Ints) -> Mask:
    return (boxes[0] <= boxes[2]) & (boxes[1] <= boxes[3])


def near_edge(boxes: Ints, topology: Topology, margin: int) -> Mask:
    """Which boxes, grown by `margin`, stick out of the board."""
    inner = topology.rect.grown(-margin)
    sides = (boxes[0] < inner.x) | (boxes[2] >= inner.right)
    ends = (boxes[1] < inner.y) | (boxes[3] >= inner.bottom)
    return (sides & bool(topology.width)) | (ends & bool(topology.height))


def carried(boxes: Ints, image: Image) -> Ints:
    """The cells that these boxes show, where they lie in `image`."""
    us, vs = (boxes[1::2], boxes[::2]) if image.swap else (boxes[::2], boxes[1::2])
    left, right = (image.sign_x * us + image.dx)[:: image.sign_x]
    top, bottom = (image.sign_y * vs + image.dy)[:: image.sign_y]
    return np.stack([left, top, right, bottom])


def covering(boxes: Ints, shift: int) -> tuple[Ints, Ints, Ints]:
    """Each square of side 2^shift that a box touches: which box, the column and the row."""
    left, top, right, bottom = boxes >> shift
    widths = right - left + 1
    owners, ranks = grid.expand(widths * (bottom - top + 1) * has_cells(boxes))
    down, across = np.divmod(ranks, widths[owners])
    return owners, left[owners] + across, top[owners] + down


def across_joins(boxes: Ints, topology: Topology, reach: int) -> tuple[Ints, Keys]:
    """Each tile within `reach` of a box by way of a joined edge: which box, and the tile."""
    around = grown(boxes, reach)
    beyond = np.concatenate([carried(around, image) for image in images(topology)[1:]], axis=1)
    owners, columns, rows = covering(clipped(beyond, topology.rect), TILE_SHIFT)
    return owners % max(boxes.shape[1], 1), grid.make_keys(columns, rows)
