"""Compiled code that adds up the tiles' cells in the renderer's squares.

A *square* of *level* n is 2^n x 2^n cells. `out` has an item for each square in view, as [row,
column], and (`left`, `top`) is the position of its first. `slots` are those of the tiles in view.
`statistics` explains patches, and `densities.Weights` the *channels* of a colour sum.
"""

from typing import Any

from glife.engine.cpu.layout import HALO, SIDE
from glife.engine.cpu.statistics import (
    PATCH,
    PATCH_BITS,
    PATCH_LEVEL,
    PATCHES,
    PATCHES_ACROSS,
    Stats,
    occupied_cells,
)
from glife.engine.cpu.table import FRONT, REVISION, TileTable
from glife.system.compiling import jit_cached, jit_inline
from glife.system.intrinsics import count_bits, lowest_bit

CHANNELS = 4


@jit_inline
def _is_in_view(out: Any, column: int, row: int) -> bool:
    """Return whether `out` has this column and row."""
    return bool(0 <= row < out.shape[0] and 0 <= column < out.shape[1])


@jit_inline
def _square_of_patch(tile: Any, patch: int, level: int) -> tuple[int, int]:
    """Return the column and the row of the square that holds one of a tile's patches."""
    x = tile.x * SIDE + patch % PATCHES_ACROSS * PATCH
    y = tile.y * SIDE + patch // PATCHES_ACROSS * PATCH
    return x >> level, y >> level


@jit_inline
def _state_at(planes: Any, row: int, bit: int) -> Any:
    """Return the state of one cell of a tile."""
    state = 0
    for plane in range(len(planes)):
        state |= (planes[plane, row] >> bit & 1) << plane
    return state


@jit_cached
def count_small_squares(
    table: TileTable, slots: Any, level: int, left: int, top: int, out: Any
) -> None:
    """Add up the occupied cells in squares that are smaller than a patch."""
    cells = table.cells[table.counters[FRONT]]
    side = 1 << level
    for slot in slots:
        planes = cells[slot]
        first_column = (table.tiles[slot].x * SIDE >> level) - left
        first_row = (table.tiles[slot].y * SIDE >> level) - top
        for band in range(max(-first_row, 0), min(SIDE >> level, out.shape[0] - first_row)):
            remaining = 0
            for row in range(band * side, (band + 1) * side):
                remaining |= occupied_cells(planes, row)
            while remaining:
                place = lowest_bit(remaining) - HALO >> level
                mask = (1 << side) - 1 << HALO + place * side
                remaining &= ~mask
                count = 0
                for row in range(band * side, (band + 1) * side):
                    count += count_bits(occupied_cells(planes, row) & mask)
                if 0 <= first_column + place < out.shape[1]:
                    out[first_row + band, first_column + place] = count


@jit_cached
def count_large_squares(
    table: TileTable, stats: Stats, slots: Any, level: int, left: int, top: int, out: Any
) -> None:
    """Add up the occupied cells in squares that are made of patches."""
    for slot in slots:
        for patch in range(PATCHES):
            column, row = _square_of_patch(table.tiles[slot], patch, level)
            if _is_in_view(out, column - left, row - top):
                out[row - top, column - left] += stats[slot, patch]


@jit_cached
def colour_small_squares(
    table: TileTable, slots: Any, weights: Any, level: int, left: int, top: int, out: Any
) -> None:
    """Add up the cells' `weights` in squares that are smaller than a patch."""
    cells = table.cells[table.counters[FRONT]]
    for slot in slots:
        planes = cells[slot]
        tile = table.tiles[slot]
        for y in range(SIDE):
            row = (tile.y * SIDE + y >> level) - top
            remaining = occupied_cells(planes, y)
            while remaining:
                bit = lowest_bit(remaining)
                remaining &= remaining - 1
                column = (tile.x * SIDE + bit - HALO >> level) - left
                if _is_in_view(out, column, row):
                    state = _state_at(planes, y, bit)
                    for channel in range(CHANNELS):
                        out[row, column, channel] += weights[state, channel]


@jit_inline
def _colour_patches(planes: Any, weights: Any, sums: Any) -> None:
    """Work out the colour sum of each patch of a tile, taking a row's equal states together."""
    for patch in range(PATCHES):
        for channel in range(CHANNELS):
            sums[patch, channel] = 0
    for y in range(SIDE):
        remaining = occupied_cells(planes, y)
        while remaining:
            state = _state_at(planes, y, lowest_bit(remaining))
            alike = remaining
            for plane in range(len(planes)):
                alike &= planes[plane, y] ^ (state >> plane & 1) - 1
            remaining ^= alike
            for across in range(PATCHES_ACROSS):
                patch = (y >> PATCH_LEVEL) * PATCHES_ACROSS + across
                count = count_bits(alike & PATCH_BITS << across * PATCH)
                for channel in range(CHANNELS):
                    sums[patch, channel] += count * weights[state, channel]


@jit_cached
def refresh_patch_colours(
    table: TileTable, slots: Any, weights: Any, sums: Any, summed_at: Any
) -> None:
    """Bring the colour `sums` of these tiles' patches up to date.

    `sums` is [slot, patch, channel], and `summed_at` has the revision of each slot's.
    """
    cells = table.cells[table.counters[FRONT]]
    for slot in slots:
        if table.tiles[slot].changed_at > summed_at[slot]:
            _colour_patches(cells[slot], weights, sums[slot])
            summed_at[slot] = table.counters[REVISION]


@jit_cached
def colour_large_squares(
    table: TileTable, sums: Any, slots: Any, level: int, left: int, top: int, out: Any
) -> None:
    """Add up the patches' colour `sums` in squares that are made of patches."""
    for slot in slots:
        for patch in range(PATCHES):
            column, row = _square_of_patch(table.tiles[slot], patch, level)
            if _is_in_view(out, column - left, row - top):
                for channel in range(CHANNELS):
                    out[row - top, column - left, channel] += sums[slot, patch, channel]
