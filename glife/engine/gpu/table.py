"""Record on the CPU where each tile of cells is stored on the GPU, and what the tile contains.

- A *tile* is 128 x 128 cells, or 2 x 2 *blocks*. The *key* of either is its row + column * 1j.
- A *slot* is the place for one tile in the GPU's two textures, which are called the *pool*. A tile
  with no slot is *missing*, and is empty.
- A *pass* is one run of the shader that steps the cells, by one or more generations.
- A tile's *stats* are its population, its hash, its *live box*, which bounds its cells, and its
  *dirty box*, which bounds the cells that changed in the last pass.
- A *halo tile* is a copy of a tile at a joined edge, plus the cells from across the join.

Repeating a pass can change only cells near a dirty box, so the shader skips every other tile.
"""

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, grid, rect_from_corners
from glife.core.grid import Ints, Keys
from glife.core.limits import MAX_COORDINATE
from glife.engine.protocol import out_of_range_error

TILE = 128  # The cells along a tile's side.
TILE_SHIFT = 7  # Shifting a cell's coordinate right by this gives its tile's.
# Adding these to a tile's key gives the keys of the 3 x 3 tiles centred on it, row by row.
NEIGHBOUR_OFFSETS = np.array([complex(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1)])

# A box within a tile is its left, top, right and bottom cells, inclusive.
EMPTY_BOX_LEFT = 255  # This left side marks a box that holds no cell.
_EMPTY_BOX = (EMPTY_BOX_LEFT, EMPTY_BOX_LEFT, 0, 0)
WHOLE_BOX = (0, 0, TILE - 1, TILE - 1)  # The box of every cell in a tile.

# One tile's stats, as tile_stats.glsl writes them. `counts` has the number of cells whose state is
# not 0, and then the number in odd states.
TILE_STATS = np.dtype(
    [("counts", "u2", 2), ("live_box", "u1", 4), ("dirty_box", "u1", 4), ("hash", "u4")]
)


def tiles_over(rect: Rect) -> Rect:
    """Return the tiles that a rectangle of cells touches, in tile coordinates."""
    corners = rect.x, rect.y, rect.right - 1, rect.bottom - 1
    return rect_from_corners(*(value >> TILE_SHIFT for value in corners))


def require_tiles_in_range(keys: Keys) -> None:
    """Raise OutOfRangeError if any of these tiles lies beyond the largest coordinate."""
    coordinates = keys.view(np.float64)
    limit = MAX_COORDINATE // TILE
    if len(keys) and (coordinates.min() < -limit or coordinates.max() >= limit):
        raise out_of_range_error()


def tiles_of_blocks(block_keys: Keys) -> tuple[Keys, Ints, Ints]:
    """Group blocks by the tile that contains them.

    Return the distinct tiles' keys, each block's index into those keys, and each block's position
    within its tile, from 0 to 3 in reading order.
    """
    columns, rows = grid.split_keys(block_keys)
    tile_keys, tile_indices = grid.group(columns >> 1, rows >> 1)
    return tile_keys, tile_indices, 2 * (rows & 1) + (columns & 1)


class TileTable:
    """The map from tiles' keys to the pool's slots, with each tile's stats.

    Slot 0 holds no tile, and stands for any missing one. With `tracks_neighbours`, the array
    `neighbours` lists the slots of the 3 x 3 tiles round each tile. The fragment shader needs that
    list, but the compute shaders find neighbours themselves.
    """

    def __init__(self, slot_count: int, *, tracks_neighbours: bool) -> None:
        self.tracks_neighbours = tracks_neighbours

        # These arrays are indexed by slot.
        self.keys = np.zeros(slot_count, np.complex128)
        # The slots of the tiles at NEIGHBOUR_OFFSETS.
        self.neighbours = np.zeros((slot_count if tracks_neighbours else 0, 9), np.int32)
        self.counts = np.zeros((slot_count, 2), np.uint16)
        # The cells whose state is not 0; and, with more than one plane, those in odd states.
        self.population, self.odd_state_population = self.counts.T
        self.hash = np.zeros(slot_count, np.uint32)
        self.live_box = np.full((slot_count, 4), _EMPTY_BOX, np.uint8)
        self.dirty_box = np.full((slot_count, 4), _EMPTY_BOX, np.uint8)
        self.unsynced = np.zeros(slot_count, bool)  # The two textures may differ, so draw it.
        self.changed_at = np.zeros(slot_count, np.int64)  # The revision that last altered it.
        self.is_used = np.zeros(slot_count, bool)
        self.is_used[0] = True

        self.sorted_keys: Keys = np.empty(0, np.complex128)
        self.slots: Ints = np.empty(0, np.int64)  # The tiles' slots, in the order of sorted_keys.
        self.halo_slots: Ints = np.empty(0, np.int64)  # The slots that are kept for halo tiles.
        self.layout_revision = 0  # It goes up whenever slots are taken or freed.

    @property
    def slot_count(self) -> int:
        return len(self.keys)

    @property
    def used_slots(self) -> int:
        """The number of slots that are not free, counting slot 0 and the halo tiles' slots."""
        return 1 + len(self.slots) + len(self.halo_slots)

    def find(self, keys: Keys) -> Ints:
        """Return the slot of each of these tiles, or 0 for one that is missing."""
        indices, found = grid.find(self.sorted_keys, keys)
        return np.where(found, self.slots[indices], 0) if len(self.slots) else indices

    def missing(self, keys: Keys) -> Keys:
        """Return the keys, among these, of the tiles that have no slot."""
        _, found = grid.find(self.sorted_keys, keys)
        return keys[~found]

    def slots_within(self, tiles: Rect) -> Ints:
        """Return the slots of the tiles in a rectangle of tile coordinates, in key order."""
        corners = tiles.x, tiles.y, tiles.right - 1, tiles.bottom - 1
        return self.slots[grid.find_within(self.sorted_keys, *corners)]

    def idle_slots(self) -> Ints:
        """Return the slots of the tiles that are empty in both textures, and so can be freed."""
        slots = self.slots[self.population[self.slots] == 0]
        return slots[(self.dirty_box[slots, 0] == EMPTY_BOX_LEFT) & ~self.unsynced[slots]]

    def dirty_slots(self) -> Ints:
        """Return the slots of the tiles that have a dirty box."""
        return np.flatnonzero(self.dirty_box[:, 0] != EMPTY_BOX_LEFT)

    def add(self, keys: Keys) -> None:
        """Give free slots, which are empty, to new tiles. `keys` must be sorted and distinct."""
        slots = self._take_free_slots(len(keys))
        self.keys[slots] = keys
        indices = np.searchsorted(self.sorted_keys, keys)
        self.sorted_keys = np.insert(self.sorted_keys, indices, keys)
        self.slots = np.insert(self.slots, indices, slots)
        if self.tracks_neighbours:
            self.neighbours[slots] = self.find(NEIGHBOUR_OFFSETS[:, None] + keys).T
            self._link_neighbours_to(slots, slots[:, None])

    def add_halo_slots(self, count: int) -> None:
        """Set aside this many more free slots for halo tiles."""
        self.halo_slots = np.concatenate([self.halo_slots, self._take_free_slots(count)])

    def remove(self, slots: Ints) -> None:
        """Free the slots of these tiles, which must be among the `idle_slots`."""
        self.is_used[slots] = False
        self.layout_revision += 1
        if self.tracks_neighbours:
            self._link_neighbours_to(slots, 0)
        kept = self.is_used[self.slots]
        self.sorted_keys = self.sorted_keys[kept]
        self.slots = self.slots[kept]

    def repack(self, slot_count: int) -> "TileTable":
        """Return a new table with the tiles in slots 1, 2, ... in key order, and no halo slots."""
        table = TileTable(slot_count, tracks_neighbours=self.tracks_neighbours)
        table.sorted_keys = self.sorted_keys
        table.slots = table._take_free_slots(len(self.slots))
        if self.tracks_neighbours:
            new_slot_of = np.zeros(self.slot_count, np.int32)
            new_slot_of[self.slots] = table.slots
            table.neighbours[table.slots] = new_slot_of[self.neighbours[self.slots]]
        for name in ("keys", "counts", "hash", "live_box", "dirty_box", "changed_at"):
            getattr(table, name)[table.slots] = getattr(self, name)[self.slots]
        return table

    def record_stats(self, slots: Ints, stats: NDArray[np.void], revision: int) -> None:
        """Store these tiles' stats, except their dirty boxes, and note when they changed.

        `revision` is the current value of a counter that goes up whenever any cells change.
        """
        self.counts[slots] = stats["counts"]
        self.live_box[slots] = stats["live_box"]
        self.hash[slots] = stats["hash"]
        self.changed_at[slots] = revision

    def mark_live_cells_dirty(self) -> None:
        """Set each dirty box to the live box, so that the next pass steps every occupied tile.

        This is needed when the rule or a pass's length changes, since an unchanged tile may then
        change.
        """
        self.unsynced[self.dirty_slots()] = True
        self.dirty_box[:] = self.live_box

    def absolute_boxes(self, slots: Ints, boxes_by_slot: NDArray[np.uint8]) -> Ints:
        """Convert these slots' boxes from tile-relative to absolute cell coordinates.

        `boxes_by_slot` is the table's live boxes or its dirty boxes. The result is an array of
        [left, top, right, bottom][tile].
        """
        columns, rows = grid.split_keys(self.keys[slots])
        return np.stack([columns, rows, columns, rows]) * TILE + boxes_by_slot[slots].T

    def bounds(self) -> Rect | None:
        """Return the bounding box of all the cells, or None if there are none."""
        occupied = np.flatnonzero(self.population)
        if not len(occupied):
            return None
        left, top, right, bottom = self.absolute_boxes(occupied, self.live_box)
        return rect_from_corners(
            int(left.min()), int(top.min()), int(right.max()), int(bottom.max())
        )

    def digest(self) -> int:
        """Return a hash of all the cells, which does not depend on the slots that they are in."""
        slots = self.slots[self.population[self.slots] > 0]
        return hash((self.keys[slots].tobytes(), self.hash[slots].tobytes()))

    def _take_free_slots(self, count: int) -> Ints:
        """Mark the lowest `count` free slots as used, and return them."""
        slots = np.flatnonzero(~self.is_used)[:count]
        self.is_used[slots] = True
        self.layout_revision += 1
        return slots

    def _link_neighbours_to(self, slots: Ints, new_slots: Ints | int) -> None:
        """Make the neighbours of the tiles in `slots` list them as `new_slots` (0 is missing)."""
        opposite_directions = np.arange(8, -1, -1)
        self.neighbours[self.neighbours[slots], opposite_directions] = new_slots
        self.neighbours[0] = 0
