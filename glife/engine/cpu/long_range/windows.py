"""Stepping one group: gathering its window from the tiles, and advancing the tiles' cells.

The package explains groups and windows, `counting` explains columns, and `waking` explains anchors,
masks and what it is for a cell to change. `layout` explains a tile's words and planes, `table`
explains slots and buffers, and `edges` explains boxes.
"""

from typing import Any

from glife.core.grid import Ints
from glife.engine.cpu.edges import Box, bit_range, intersect, on_board, tile_box
from glife.engine.cpu.layout import HALO, SIDE
from glife.engine.cpu.long_range.counting import (
    Extent,
    find_cyclic_advances,
    find_larger_than_life_advances,
)
from glife.engine.cpu.long_range.lanes import LANES
from glife.engine.cpu.long_range.plan import Plan
from glife.engine.cpu.long_range.waking import (
    ALWAYS_CHANGING,
    awake_tiles,
    grow_box,
    is_tile_empty,
    shift_box,
    wake_within_reach,
)
from glife.engine.cpu.long_range.workspace import Groups, Scratch
from glife.engine.cpu.statistics import FAR
from glife.engine.cpu.table import FRONT, REVISION, TileTable, find_tile, wake_position
from glife.engine.cpu.transfer import shifted
from glife.system.compiling import jit_cached, jit_inline, jit_pasted
from glife.system.intrinsics import highest_bit, lowest_bit

_NO_CELLS = FAR, FAR, -FAR, -FAR  # A box that is inside out.


@jit_inline
def _merge_words(source: Ints, mask: int, bits: int, out: Ints) -> None:
    """OR into `out` the words of `source`, masked and then shifted by so many bits."""
    for row in range(len(source)):
        out[row] |= shifted(source[row] & mask, bits)


@jit_inline
def _copy_from_tile(cells: Ints, tile: Box, part: Box, window: Box, planes: Ints) -> None:
    """Copy one part of a tile's `cells` to the `planes` of a window."""
    first_bit = part[0] - tile[0] + HALO
    last_bit = part[2] - tile[0] + HALO
    mask = bit_range(first_bit, last_bit)
    x = part[0] - window[0]
    for plane in range(len(cells)):
        source = cells[plane, part[1] - tile[1] : part[3] - tile[1] + 1]
        for column in range(x // LANES, (part[2] - window[0]) // LANES + 1):
            out = planes[plane, column, part[1] - window[1] :]
            _merge_words(source, mask, x - column * LANES - first_bit, out)


@jit_cached
def _gather(table: TileTable, shifts: Ints, window: Box, extent: Extent, planes: Ints) -> None:
    """Fill `planes` with the cells of a window, which may reach across the board's joins."""
    for plane in range(len(planes)):
        for column in range(extent.columns):
            for row in range(extent.rows):
                planes[plane, column, row] = 0
    cells = table.cells[table.counters[FRONT]]
    for number in range(len(shifts)):
        image = shift_box(window, shifts[number, 0], shifts[number, 1])
        box = on_board(table, image)
        if box[0] > box[2] or box[1] > box[3]:
            continue
        for y in range(box[1] // SIDE, box[3] // SIDE + 1):
            for x in range(box[0] // SIDE, box[2] // SIDE + 1):
                slot = find_tile(table, x, y)
                if slot:
                    tile = tile_box(x, y)
                    _copy_from_tile(cells[slot], tile, intersect(tile, box), image, planes)


@jit_inline
def _cut_out_tile(advances: Ints, window: Box, tile: Box, part: Box, out: Ints) -> bool:
    """Copy the window's `advances` in one part of a tile to `out`. Return whether there are any."""
    mask = bit_range(part[0] - tile[0] + HALO, part[2] - tile[0] + HALO)
    column, bit = divmod(tile[0] - window[0], LANES)
    west = advances[column, tile[1] - window[1] :]
    east = advances[column + 1, tile[1] - window[1] :]
    first_row = part[1] - tile[1]
    last_row = part[3] - tile[1]
    found = 0
    for row in range(SIDE):
        word = shifted(west[row], -bit) | east[row] << 1 << LANES - 1 - bit
        word = word << HALO & (mask if first_row <= row <= last_row else 0)
        out[row] = word
        found |= word
    return found != 0


@jit_inline
def _advance_cells(front: Ints, back: Ints, states: int, scratch: Ints, is_edited: bool) -> bool:
    """Write a tile's next cells to `back`, and return whether it has a cell now or then.

    The first plane of `scratch` has the cells that advance, and the second gets those that change.
    After an edit the back buffer is no guide, so every cell that is or was occupied counts as one.
    """
    carries = scratch[0]
    changes = scratch[1]
    wraps = scratch[2]
    for row in range(SIDE):
        wraps[row] = carries[row]
        changes[row] = 0
    for plane in range(len(front)):
        inversion = (states - 1 >> plane & 1) - 1
        for row in range(SIDE):
            wraps[row] &= front[plane, row] ^ inversion
    occupied = 0
    edited = -1 if is_edited else 0
    for plane in range(len(front)):
        for row in range(SIDE):
            word = front[plane, row]
            following = (word ^ carries[row]) & ~wraps[row]
            carries[row] &= word
            changes[row] |= following ^ back[plane, row] | (following | word) & edited
            back[plane, row] = following
            occupied |= following | word
    return occupied != 0


@jit_inline
def _box_round(words: Ints, tile: Box) -> Box:
    """Return the box round the cells of one plane of a tile."""
    columns = 0
    rows = 0
    for row in range(SIDE):
        columns |= words[row]
        rows |= (words[row] != 0) << row
    if not columns:
        return _NO_CELLS
    corners = lowest_bit(columns), lowest_bit(rows), highest_bit(columns), highest_bit(rows)
    return shift_box(corners, tile[0] - HALO, tile[1])


@jit_cached
def _step_tiles(
    table: TileTable, scratch: Scratch, tiles: Box, window: Box, states: int, is_edited: bool
) -> Box:
    """Advance the tiles at a box of positions, and return the box round the cells that change."""
    front = table.counters[FRONT]
    words = scratch.tile_planes
    left, top, right, bottom = _NO_CELLS
    for y in range(tiles[1], tiles[3] + 1):
        for x in range(tiles[0], tiles[2] + 1):
            box = tile_box(x, y)
            advances = _cut_out_tile(scratch.advances, window, box, on_board(table, box), words[0])
            slot = find_tile(table, x, y)
            if advances and not slot:
                slot = wake_position(table, 1 - front, x, y)
            if not slot:
                continue
            tile = table.tiles[slot]
            cells = table.cells[front, slot]
            back = table.cells[1 - front, slot]
            tile.is_vacant = not _advance_cells(cells, back, states, words, is_edited)
            changed = _box_round(words[1], box)
            has_changed = changed[0] <= changed[2]
            if advances and not has_changed:
                tile.changed_at = ALWAYS_CHANGING
            elif has_changed or tile.changed_at == ALWAYS_CHANGING:
                tile.changed_at = table.counters[REVISION] + 1
            left = min(left, changed[0])
            top = min(top, changed[1])
            right = max(right, changed[2])
            bottom = max(bottom, changed[3])
    return left, top, right, bottom


@jit_pasted
def step_group(
    table: TileTable,
    groups: Groups,
    plan: Plan,
    scratch: Scratch,
    anchor: Any,
    phase: int,
    is_edited: bool,
) -> int:
    """Step a group's awake tiles and wake those that they reach. Return how many were stepped.

    `anchor` is the slot of its anchor, and `is_edited` says that this is the pass after an edit.
    """
    front = table.counters[FRONT]
    tiles = awake_tiles(table.tiles[anchor].x, table.tiles[anchor].y, groups.masks[front, anchor])
    groups.masks[front, anchor] = 0
    box = tile_box(tiles[0], tiles[1])[:2] + tile_box(tiles[2], tiles[3])[2:]
    window = grow_box(box, plan.reach)
    extent = Extent(
        max((window[2] - window[0]) // LANES + 1, plan.min_columns),
        window[3] - window[1] + 1,
        box[2] - box[0] + 1,
        window[0] - table.board[0] + window[1] - table.board[1] & 1,
        phase,
    )
    planes = scratch.planes
    _gather(table, groups.shifts, window, extent, planes)
    offsets = scratch.offsets
    spare = scratch.spare_plane
    out = scratch.advances
    narrow = scratch.narrow_values
    if plan.is_cyclic:
        find_cyclic_advances(plan, planes, extent, narrow, offsets, out)
    elif plan.has_wide_counts:
        wide = scratch.wide_values
        find_larger_than_life_advances(plan, planes, extent, wide, offsets, spare, out)
    else:
        find_larger_than_life_advances(plan, planes, extent, narrow, offsets, spare, out)
    changed = _step_tiles(table, scratch, tiles, window, plan.states, is_edited)
    if changed[0] <= changed[2]:
        wake_within_reach(table, groups, 1 - front, changed)
    table.tiles[anchor].is_vacant = is_tile_empty(table, anchor)
    return (tiles[2] - tiles[0] + 1) * (tiles[3] - tiles[1] + 1)
