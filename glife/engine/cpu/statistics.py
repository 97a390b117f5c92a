"""Compiled code that measures the tiles: their populations, bounds and hash.

`layout` explains tiles, words and planes, and `table` explains slots and revisions. A *box* is a
leftmost x, top y, rightmost x and bottom y. A *patch* is one of a tile's 3 x 3 squares of 16 x 16
cells. Patches line up with blocks and with the renderer's squares, as tiles do not. A cell is
*occupied* if its state is not 0.

`stats` has a row for each slot, which is counted again only when the tile has changed. It starts
with the number of occupied cells in each patch.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core.blocks import BLOCK
from glife.core.grid import Ints
from glife.engine.cpu.edges import Box, bit_range, intersect, tile_box
from glife.engine.cpu.layout import HALO, SIDE
from glife.engine.cpu.table import FRONT, SLOT_LIMIT, TileTable, find_tile, hash_position
from glife.system.compiling import jit_cached, jit_inline
from glife.system.intrinsics import count_bits, highest_bit, lowest_bit

Stats = NDArray[np.int16]

PATCH_LEVEL = 4
PATCH = 2**PATCH_LEVEL  # The side of a patch, in cells.
PATCHES_ACROSS = SIDE // PATCH
PATCHES = PATCHES_ACROSS**2
PATCH_BITS = (2**PATCH - 1) << HALO  # The bits of a word that are in the leftmost patch.
# The rest of a row of `stats`.
OCCUPIED = PATCHES  # The number of occupied cells.
_ODD = OCCUPIED + 1  # The number in odd states.
_BOX = _ODD + 1  # The box round the occupied cells, from the tile's corner.
STATS_SIZE = 16

FAR = 2**62  # Further than any cell.
_HASH_MULTIPLIER = 0x5851F42D4C957F2D  # An odd number with irregular bits.


@jit_inline
def occupied_cells(planes: Any, row: int) -> Any:
    """Return a word of the occupied cells in one row of a tile."""
    word = planes[0, row]
    for plane in range(1, len(planes)):
        word |= planes[plane, row]
    return word


@jit_inline
def _count_tile(planes: Any, stats: Any) -> None:
    """Fill in one tile's row of `stats`."""
    columns = 0
    rows = 0
    occupied = 0
    for band in range(PATCHES_ACROSS):
        west = 0
        middle = 0
        east = 0
        for row in range(band * PATCH, (band + 1) * PATCH):
            word = occupied_cells(planes, row)
            west += count_bits(word & PATCH_BITS)
            middle += count_bits(word & PATCH_BITS << PATCH)
            east += count_bits(word & PATCH_BITS << 2 * PATCH)
            columns |= word
            rows |= (word != 0) << row
        stats[PATCHES_ACROSS * band] = west
        stats[PATCHES_ACROSS * band + 1] = middle
        stats[PATCHES_ACROSS * band + 2] = east
        occupied += west + middle + east
    odd = 0
    for row in range(SIDE):
        odd += count_bits(planes[0, row])
    stats[OCCUPIED] = occupied
    stats[_ODD] = odd
    stats[_BOX] = lowest_bit(columns) - HALO
    stats[_BOX + 1] = lowest_bit(rows)
    stats[_BOX + 2] = highest_bit(columns) - HALO
    stats[_BOX + 3] = highest_bit(rows)


@jit_inline
def _live_box(table: TileTable, stats: Stats, slot: int) -> Box:
    """Return the box round a tile's occupied cells, of which it must have some."""
    x = table.tiles[slot].x * SIDE
    y = table.tiles[slot].y * SIDE
    box = stats[slot, _BOX:]
    return x + box[0], y + box[1], x + box[2], y + box[3]


@jit_cached
def count_tiles(table: TileTable, stats: Stats, counted_at: int) -> tuple[int, int, Box]:
    """Bring `stats` up to date from the revision `counted_at`, and return their totals.

    They are the occupied cells, the cells in odd states, and their box.
    """
    cells = table.cells[table.counters[FRONT]]
    occupied = odd = 0
    left = top = FAR
    right = bottom = -FAR
    for slot in range(1, table.counters[SLOT_LIMIT]):
        if table.tiles[slot].changed_at > counted_at:
            _count_tile(cells[slot], stats[slot])
        if stats[slot, OCCUPIED]:
            occupied += stats[slot, OCCUPIED]
            odd += stats[slot, _ODD]
            box = _live_box(table, stats, slot)
            left = min(left, box[0])
            top = min(top, box[1])
            right = max(right, box[2])
            bottom = max(bottom, box[3])
    return occupied, odd, (left, top, right, bottom)


@jit_cached
def digest_tiles(table: TileTable) -> int:
    """Return a hash of the cells and their positions. Empty tiles and planes add nothing to it."""
    cells = table.cells[table.counters[FRONT]]
    digest = 0
    for slot in range(1, table.counters[SLOT_LIMIT]):
        total = 0
        for plane in range(cells.shape[1]):
            for row in range(SIDE):
                word = cells[slot, plane, row]
                mixed = (word ^ word >> 29) * _HASH_MULTIPLIER * (2 * (plane * SIDE + row) + 1)
                total += mixed ^ mixed >> 32
        if total:
            digest += hash_position(total, hash_position(table.tiles[slot].x, table.tiles[slot].y))
    return digest


@jit_cached
def list_slots(table: TileTable, box: Box, out: NDArray[np.int32]) -> int:
    """List the slots of the tiles whose positions are in `box`, and return how many there are.

    The time follows the smaller of the box and the table.
    """
    left, top, right, bottom = box
    count = 0
    if float(right - left + 1) * (bottom - top + 1) < table.counters[SLOT_LIMIT] // 4:
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                out[count] = find_tile(table, x, y)
                count += out[count] != 0
        return count
    for slot in range(1, table.counters[SLOT_LIMIT]):
        tile = table.tiles[slot]
        if table.is_used[slot] and left <= tile.x <= right and top <= tile.y <= bottom:
            out[count] = slot
            count += 1
    return count


@jit_cached
def refresh_stats(table: TileTable, stats: Stats, slots: Any, counted_at: int) -> None:
    """Bring some tiles' `stats` up to date from the revision `counted_at`."""
    cells = table.cells[table.counters[FRONT]]
    for slot in slots:
        if table.tiles[slot].changed_at > counted_at:
            _count_tile(cells[slot], stats[slot])


@jit_cached
def list_blocks(table: TileTable, stats: Stats, slots: Any, out: Ints) -> int:
    """List the 64 x 64 blocks in which these tiles have cells, and return how many there are.

    `out` gets their columns and their rows, up to four for each tile.
    """
    count = 0
    for slot in slots:
        left, top, _, _ = tile_box(table.tiles[slot].x, table.tiles[slot].y)
        listed = 0  # A bit for each of the 2 x 2 blocks that the tile can overlap.
        for patch in range(PATCHES):
            column = (left + patch % PATCHES_ACROSS * PATCH) // BLOCK
            row = (top + patch // PATCHES_ACROSS * PATCH) // BLOCK
            bit = 1 << 2 * (row & 1) + (column & 1)
            if stats[slot, patch] and not listed & bit:
                listed |= bit
                out[0, count] = column
                out[1, count] = row
                count += 1
    return count


@jit_inline
def _box_within(table: TileTable, slot: int, part: Box) -> Box:
    """Return the box round a tile's occupied cells in a part of it. With none it is inside out."""
    planes = table.cells[table.counters[FRONT], slot]
    x = table.tiles[slot].x * SIDE - HALO
    y = table.tiles[slot].y * SIDE
    mask = bit_range(part[0] - x, part[2] - x)
    columns = 0
    rows = 0
    for row in range(part[1] - y, part[3] - y + 1):
        word = occupied_cells(planes, row) & mask
        columns |= word
        rows |= (word != 0) << row
    return (
        x + lowest_bit(columns),
        y + lowest_bit(rows),
        x + highest_bit(columns),
        y + highest_bit(rows),
    )


@jit_cached
def list_live_boxes(table: TileTable, stats: Stats, side: int, out: Ints) -> int:
    """List boxes round all the occupied cells, and return how many there are.

    No box crosses a line of the grid of squares of this `side`, which is larger than a tile's.
    `out` gets a column for each, up to four for each occupied tile.
    """
    count = 0
    for slot in range(1, table.counters[SLOT_LIMIT]):
        if not stats[slot, OCCUPIED]:
            continue
        whole = _live_box(table, stats, slot)
        for y in range(whole[1] // side * side, whole[3] + 1, side):
            for x in range(whole[0] // side * side, whole[2] + 1, side):
                box = intersect(whole, (x, y, x + side - 1, y + side - 1))
                if box != whole:
                    box = _box_within(table, slot, box)
                out[0, count], out[1, count], out[2, count], out[3, count] = box
                count += box[0] <= box[2]
    return count
