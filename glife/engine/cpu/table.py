"""The table of tiles, and the compiled code that finds, adds and frees them.

`layout` explains tiles, frames, planes and directions. Each tile has a *slot*, which is its index
in the table's arrays. Slot 0 is always empty, and stands for any tile that is missing. A tile
exists wherever its frame has a cell, so a missing tile stays empty for a pass.
(Under a long-range rule, tiles exist and sleep as `long_range.waking` explains.)

The cells are kept twice. A pass reads the *front* buffer and writes the back one, and then they
swap. A tile is *awake* if a cell of its frame changed in the last pass. Any other *sleeps*: the
same pass again would leave it as it is, and it is the same in both buffers.

Any thread may add tiles during a pass. They are freed only between passes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Topology
from glife.core.grid import Ints
from glife.core.topology import board_images
from glife.engine.cpu.layout import CENTRE, DIRECTIONS, HALO, SIDE, WORD_BYTES, aligned_zeros
from glife.system.atomics import compare_and_swap, load_acquire, spin_pause, store_release
from glife.system.compiling import jit_cached, jit_inline

# A tile's record, which fills one cache line.
_TILE = np.dtype(
    [
        ("neighbours", np.int32, DIRECTIONS),  # The slot in each direction.
        ("is_edge", np.bool_),  # Whether its frame reaches off the board.
        ("is_vacant", np.bool_),  # Whether its frame was empty when it was last stepped.
        ("x", np.int64),
        ("y", np.int64),
        ("changed_at", np.int64),  # The revision that last changed its cells.
    ],
    align=True,
)

# The indices of the table's `counters`.
FRONT = 0  # Which buffer is the front one.
REVISION = 1  # This grows by one with each pass or edit.
REACH = 2  # The most generations in a pass on this board.
# The rest change as tiles are added, so they have a cache line of their own.
_LOCK = 8  # 1 while a thread is adding a tile.
TILE_COUNT = 9
SLOT_LIMIT = 10  # No slot from this one on has ever been used.
_FREE_COUNT = 11  # How many slots below that are free.
IS_FULL = 12  # 1 if a tile was wanted and there was no slot for it.
MAX_POSITION = 13  # The furthest that any tile has been from the origin, in tiles.
_COUNTER_COUNT = 16

_NO_EDGE = 2**60  # The coordinate of the edge of a board that has none.
# Odd numbers whose multiples have well mixed top bits.
_X_MULTIPLIER = 0x1E3779B97F4A7C15
_Y_MULTIPLIER = 0x42B2AE3D27D4EB4F


class TileTable(NamedTuple):
    """The arrays that hold the tiles."""

    cells: Ints  # The words, as [buffer, slot, plane, row].
    tiles: NDArray[Any]  # The record of each slot.
    is_used: NDArray[np.uint8]  # 1 for each slot that holds a tile.
    awake: NDArray[np.uint8]  # 1 for each tile that is awake, as [buffer, slot].
    hash_index: NDArray[np.int32]  # A hash table of slots by position, with linear probing.
    free_slots: NDArray[np.int32]  # A stack.
    counters: Ints
    board: Ints  # The board's leftmost x, top y, rightmost x and bottom y, in cells.
    images: Ints  # A row for each `BoardImage` across a joined edge.

    @staticmethod
    def allocate(slots: int, planes: int, topology: Topology, reach: int) -> "TileTable":
        """Return an empty table with so many slots, for passes of up to `reach` generations."""
        rect = topology.rect
        left, right = (rect.x, rect.right - 1) if topology.width else (-_NO_EDGE, _NO_EDGE)
        top, bottom = (rect.y, rect.bottom - 1) if topology.height else (-_NO_EDGE, _NO_EDGE)
        counters = aligned_zeros((_COUNTER_COUNT,), np.int64)
        counters[[REACH, SLOT_LIMIT]] = reach, 1
        board = np.array([left, top, right, bottom], np.int64)
        images = np.array(board_images(topology), np.int64)[1:]
        return TileTable(*_allocate_slots(slots, planes), counters, board, images)

    def grown(self, slots: int) -> "TileTable":
        """Return a table with more slots and the same tiles, to use in place of this one."""
        cells, tiles, is_used, awake, index, free_slots = _allocate_slots(
            slots, self.cells.shape[2]
        )
        limit = self.counters[SLOT_LIMIT]
        cells[:, :limit] = self.cells[:, :limit]
        tiles[:limit] = self.tiles[:limit]
        is_used[:limit] = self.is_used[:limit]
        awake[:, :limit] = self.awake[:, :limit]
        free_slots[:limit] = self.free_slots[:limit]
        table = TileTable(
            cells, tiles, is_used, awake, index, free_slots, self.counters, self.board, self.images
        )
        _rebuild_index(table)
        return table


def _allocate_slots(slots: int, planes: int) -> tuple[Any, Any, Any, Any, Any, Any]:
    """Return the arrays of a `TileTable` whose sizes depend on its slots."""
    flag_count = -(-slots // WORD_BYTES) * WORD_BYTES  # The flags are read a word at a time.
    return (
        aligned_zeros((2, slots, planes, SIDE), np.int64),
        aligned_zeros((slots,), _TILE),
        np.zeros(flag_count, np.uint8),
        aligned_zeros((2, flag_count), np.uint8),
        np.zeros(2 ** (2 * slots - 1).bit_length(), np.int32),
        np.zeros(slots, np.int32),
    )


@jit_inline
def hash_position(x: int, y: int) -> int:
    """Return a word whose bits all depend on a tile's position."""
    mixed = x * _X_MULTIPLIER + y * _Y_MULTIPLIER
    return (mixed ^ mixed >> 32) * _X_MULTIPLIER >> 32 ^ mixed << 32


@jit_inline
def _probe(table: TileTable, x: int, y: int) -> tuple[int, int]:
    """Return where in the index a tile is or would go, and its slot, or 0 if it is missing."""
    mask = len(table.hash_index) - 1
    place = hash_position(x, y) & mask
    while True:
        slot = np.int64(load_acquire(table.hash_index, place))
        if not slot or (table.tiles[slot].x == x and table.tiles[slot].y == y):
            return place, slot  # type: ignore[return-value]
        place = place + 1 & mask


@jit_inline
def find_tile(table: TileTable, x: int, y: int) -> int:
    """Return the slot of the tile at a position, or 0 if there is none."""
    return _probe(table, x, y)[1]


@jit_cached
def _rebuild_index(table: TileTable) -> None:
    """Enter every tile in an empty index."""
    for slot in range(table.counters[SLOT_LIMIT]):
        if table.is_used[slot]:
            place, _ = _probe(table, table.tiles[slot].x, table.tiles[slot].y)
            table.hash_index[place] = slot


@jit_inline
def _add_tile(table: TileTable, x: int, y: int) -> int:
    """Return the slot of a tile, adding it if need be, or 0 if the table is full. Hold the lock."""
    counters = table.counters
    place, slot = _probe(table, x, y)
    if slot:
        return slot
    if counters[_FREE_COUNT]:
        counters[_FREE_COUNT] -= 1
        slot = table.free_slots[counters[_FREE_COUNT]]
    elif counters[SLOT_LIMIT] < len(table.tiles):
        slot = counters[SLOT_LIMIT]
        counters[SLOT_LIMIT] += 1
    else:
        counters[IS_FULL] = 1
        return 0
    counters[TILE_COUNT] += 1
    counters[MAX_POSITION] = max(counters[MAX_POSITION], abs(x), abs(y))
    left, top, right, bottom = table.board[0], table.board[1], table.board[2], table.board[3]
    is_past_side = x * SIDE - HALO < left or (x + 1) * SIDE + HALO > right + 1
    is_past_end = y * SIDE - HALO < top or (y + 1) * SIDE + HALO > bottom + 1
    tile = table.tiles[slot]
    tile.x = x
    tile.y = y
    tile.is_edge = is_past_side or is_past_end
    tile.is_vacant = False
    tile.changed_at = counters[REVISION] + 1
    table.is_used[slot] = 1
    store_release(table.hash_index, place, slot)
    for direction in range(DIRECTIONS):
        other = find_tile(table, x + direction % 3 - 1, y + direction // 3 - 1)
        tile.neighbours[direction] = other
        if other:
            table.tiles[other].neighbours[DIRECTIONS - 1 - direction] = slot
    return slot


@jit_cached
def wake_position(table: TileTable, buffer: int, x: int, y: int) -> int:
    """Wake the tile at a position in one buffer, adding it if it is missing, and return its slot.

    Return 0 if the position is off the board, or the table is full.
    """
    left, top, right, bottom = table.board[0], table.board[1], table.board[2], table.board[3]
    if (x + 1) * SIDE <= left or x * SIDE > right or (y + 1) * SIDE <= top or y * SIDE > bottom:
        return 0
    slot = find_tile(table, x, y)
    if not slot:
        while load_acquire(table.counters, _LOCK) or not compare_and_swap(
            table.counters, _LOCK, 0, 1
        ):
            spin_pause()
        slot = _add_tile(table, x, y)
        store_release(table.counters, _LOCK, 0)
    table.awake[buffer, slot] = 1
    return slot


@jit_inline
def _free_tile(table: TileTable, slot: int) -> None:
    """Remove an empty tile from the table."""
    tile = table.tiles[slot]
    for direction in range(DIRECTIONS):
        if direction != CENTRE:
            table.tiles[tile.neighbours[direction]].neighbours[DIRECTIONS - 1 - direction] = 0
    # Later entries of the same run move back into the gap, if their own places allow it.
    mask = len(table.hash_index) - 1
    gap, _ = _probe(table, tile.x, tile.y)
    place = gap + 1 & mask
    while table.hash_index[place]:
        other = table.tiles[table.hash_index[place]]
        if place - hash_position(other.x, other.y) & mask >= place - gap & mask:
            table.hash_index[gap] = table.hash_index[place]
            gap = place
        place = place + 1 & mask
    table.hash_index[gap] = 0
    table.is_used[slot] = 0
    table.free_slots[table.counters[_FREE_COUNT]] = slot
    table.counters[_FREE_COUNT] += 1
    table.counters[TILE_COUNT] -= 1


@jit_cached
def free_vacant_tiles(table: TileTable) -> None:
    """Free each sleeping tile whose frame is empty. Call it only just after a whole pass."""
    awake = table.awake[table.counters[FRONT]]
    for slot in range(table.counters[SLOT_LIMIT] - 1, 0, -1):
        if table.is_used[slot] and table.tiles[slot].is_vacant and not awake[slot]:
            _free_tile(table, slot)
