"""Waking the tiles that a change can reach under a long-range rule, a group at a time.

The package explains groups, `table` explains slots, buffers and revisions, and `edges` explains
boxes and images. The grid of groups starts at the board's first tile. A group's *anchor* is its
top-left tile, which exists and has the table's `awake` flag while any of the group is awake. The
anchor's *mask* then has a bit for each awake column of tiles in its low half, and for each awake
row in its high half. Any other tile exists only where there are cells.

A pass writes over the generation before last, and a cell has *changed* if it differs from that. A
tile sleeps if no cell within its reach has changed: its own next cells are then the ones that the
back buffer has already. So oscillators of period 2 sleep, and a rule may alternate.
"""

from glife.engine.cpu.edges import Box, intersect, on_board, tile_box
from glife.engine.cpu.layout import SIDE
from glife.engine.cpu.long_range.workspace import Groups
from glife.engine.cpu.table import (
    FRONT,
    REVISION,
    SLOT_LIMIT,
    TileTable,
    free_vacant_tiles,
    wake_position,
)
from glife.system.atomics import fetch_or, load_acquire
from glife.system.compiling import jit_cached, jit_inline
from glife.system.intrinsics import highest_bit, lowest_bit

# The `changed_at` of a tile that may sleep with different cells in its two buffers. It is after
# every revision, so nothing that was worked out from the tile's cells is ever reused.
ALWAYS_CHANGING = 2**62

_HALF_WORD = 32
_LOW_HALF = 2**_HALF_WORD - 1


@jit_inline
def shift_box(box: Box, dx: int, dy: int) -> Box:
    """Return a box moved by an offset."""
    return box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy


@jit_inline
def grow_box(box: Box, distance: int) -> Box:
    """Return a box with each side moved outwards by a distance."""
    return box[0] - distance, box[1] - distance, box[2] + distance, box[3] + distance


@jit_inline
def is_tile_empty(table: TileTable, slot: int) -> bool:
    """Return whether a tile has no cell in either buffer."""
    cells = 0
    for plane in range(table.cells.shape[2]):
        for row in range(SIDE):
            cells |= table.cells[0, slot, plane, row] | table.cells[1, slot, plane, row]
    return cells == 0


@jit_inline
def awake_tiles(x: int, y: int, mask: int) -> Box:
    """Return the positions of the tiles to step, for the anchor at (x, y) with this mask."""
    columns = mask & _LOW_HALF
    rows = mask >> _HALF_WORD
    corners = lowest_bit(columns), lowest_bit(rows), highest_bit(columns), highest_bit(rows)
    return shift_box(corners, x, y)


@jit_inline
def _wake_box(table: TileTable, groups: Groups, buffer: int, box: Box) -> None:
    """Wake the tiles that a box on the board touches."""
    side = groups.side
    tiles = box[0] // SIDE, box[1] // SIDE, box[2] // SIDE, box[3] // SIDE
    first_x = tiles[0] - (tiles[0] - table.board[0] // SIDE) % side
    first_y = tiles[1] - (tiles[1] - table.board[1] // SIDE) % side
    masks = groups.masks[buffer]
    for y in range(first_y, tiles[3] + 1, side):
        for x in range(first_x, tiles[2] + 1, side):
            left, top, right, bottom = intersect(
                shift_box(tiles, -x, -y), (0, 0, side - 1, side - 1)
            )
            mask = 1 << left | 1 << right | (1 << top | 1 << bottom) << _HALF_WORD
            slot = wake_position(table, buffer, x, y)
            if slot and mask & ~load_acquire(masks, slot):
                fetch_or(masks, slot, mask)


@jit_cached
def wake_within_reach(table: TileTable, groups: Groups, buffer: int, changed: Box) -> None:
    """Wake the tiles that see any cell of a box, across joins too."""
    reached = grow_box(changed, groups.reach)
    for number in range(len(groups.shifts)):
        shifted = shift_box(reached, groups.shifts[number, 0], groups.shifts[number, 1])
        box = on_board(table, shifted)
        if box[0] <= box[2] and box[1] <= box[3]:
            _wake_box(table, groups, buffer, box)


@jit_cached
def mark_all_edited(table: TileTable, groups: Groups) -> None:
    """Forget the earlier passes: free the tiles with no cells, and count the rest as edited."""
    front = table.counters[FRONT]
    table.counters[REVISION] += 1
    for slot in range(1, table.counters[SLOT_LIMIT]):
        for buffer in range(2):
            table.awake[buffer, slot] = 0
            groups.masks[buffer, slot] = 0
        for plane in range(table.cells.shape[2]):
            for row in range(SIDE):
                table.cells[1 - front, slot, plane, row] = table.cells[front, slot, plane, row]
        table.tiles[slot].is_vacant = is_tile_empty(table, slot)
        table.tiles[slot].changed_at = table.counters[REVISION]
    free_vacant_tiles(table)


@jit_cached
def wake_after_edits(table: TileTable, groups: Groups, stepped_at: int) -> None:
    """Wake the tiles that see one which has been edited since the revision `stepped_at`."""
    for slot in range(1, table.counters[SLOT_LIMIT]):
        tile = table.tiles[slot]
        if table.is_used[slot] and stepped_at < tile.changed_at <= table.counters[REVISION]:
            box = on_board(table, tile_box(tile.x, tile.y))
            wake_within_reach(table, groups, table.counters[FRONT], box)
