"""Copying cells between tiles and *blocks*, the squares of 64 x 64 in which glife keeps bitmaps.

`layout` explains tiles, words and planes, and `table` explains slots and waking. A block always
overlaps 2 x 2 tiles. `columns` and `rows` are the positions of some blocks, and `words` has their
cells as [block, row].
"""

import numpy as np

from glife.core.blocks import BLOCK
from glife.core.grid import Ints
from glife.engine.cpu.edges import wake_around
from glife.engine.cpu.layout import EAST_BITS, HALO, SIDE, TILE_BITS, WEST_BITS
from glife.engine.cpu.table import FRONT, REVISION, TileTable, find_tile, wake_position
from glife.system.compiling import jit_cached, jit_inline


@jit_inline
def shifted(word: int, bits: int) -> int:
    """Return a word moved towards its high bits, or for negative `bits` its low, filling with 0."""
    unsigned = np.uint64(word)
    moved = unsigned << np.uint64(max(bits, 0)) >> np.uint64(max(-bits, 0))
    return np.int64(moved)  # type: ignore[return-value]


@jit_inline
def _overlap(column: int, row: int, corner: int) -> tuple[int, int, int, int]:
    """Return the position of the tile under one of a block's four corners, and two offsets.

    They are added to the index of a bit in the block, and of a row, to give those in the tile.
    """
    x = column * BLOCK // SIDE + corner % 2
    y = row * BLOCK // SIDE + corner // 2
    return x, y, column * BLOCK - x * SIDE + HALO, row * BLOCK - y * SIDE


@jit_inline
def _column_flags(word: int) -> int:
    """Return the flags of the three directions in a row that changing these cells would wake."""
    return (word & WEST_BITS != 0) | (word != 0) << 1 | (word & EAST_BITS != 0) << 2


@jit_cached
def add_tiles_for_blocks(
    table: TileTable, columns: Ints, rows: Ints, words: Ints, with_halos: bool
) -> None:
    """Wake every tile that has any of these cells, and add those that are missing.

    If `with_halos`, so is every tile that has one in its halo.
    """
    front = table.counters[FRONT]
    for block in range(len(words)):
        for corner in range(4):
            x, y, shift, offset = _overlap(columns[block], rows[block], corner)
            top = 0
            bottom = 0
            anywhere = 0
            for row in range(max(offset, 0), min(offset + BLOCK, SIDE)):
                word = shifted(words[block, row - offset], shift) & TILE_BITS
                top |= word if row < HALO else 0
                bottom |= word if row >= SIDE - HALO else 0
                anywhere |= word
            slot = wake_position(table, front, x, y) if anywhere else 0
            if slot and with_halos:
                flags = _column_flags(top) | _column_flags(anywhere) << 3
                wake_around(table, front, slot, flags | _column_flags(bottom) << 6)


@jit_cached
def flip_blocks(table: TileTable, columns: Ints, rows: Ints, words: Ints, plane: int) -> None:
    """XOR some blocks into one plane. `add_tiles_for_blocks` must have made room for them."""
    table.counters[REVISION] += 1
    cells = table.cells[table.counters[FRONT]]
    for block in range(len(words)):
        for corner in range(4):
            x, y, shift, offset = _overlap(columns[block], rows[block], corner)
            slot = find_tile(table, x, y)
            if slot:
                table.tiles[slot].changed_at = table.counters[REVISION]
                for row in range(max(offset, 0), min(offset + BLOCK, SIDE)):
                    word = shifted(words[block, row - offset], shift)
                    cells[slot, plane, row] ^= word & TILE_BITS


@jit_cached
def read_blocks(table: TileTable, columns: Ints, rows: Ints, words: Ints, plane: int) -> None:
    """OR one plane of the cells into some blocks."""
    cells = table.cells[table.counters[FRONT]]
    for block in range(len(words)):
        for corner in range(4):
            x, y, shift, offset = _overlap(columns[block], rows[block], corner)
            slot = find_tile(table, x, y)
            if slot:
                for row in range(max(offset, 0), min(offset + BLOCK, SIDE)):
                    words[block, row - offset] |= shifted(cells[slot, plane, row], -shift)
