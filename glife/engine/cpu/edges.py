"""What the tiles at a board's edges see beyond them, and how changes wake tiles.

`layout` explains tiles, frames, words and flags, and `table` explains slots, buffers and waking. An
*image* of the board is a shifted, mirrored or turned copy that lies beyond a joined edge, and its
cells in a tile's frame are *ghosts*. A *box* is a leftmost x, top y, rightmost x and bottom y.
"""

from typing import Any

from glife.engine.cpu.layout import DIRECTIONS, FRAME, HALO, SIDE
from glife.engine.cpu.table import FRONT, REACH, TileTable, find_tile, wake_position
from glife.system.compiling import jit_cached, jit_inline
from glife.system.intrinsics import lowest_bit

Box = tuple[int, int, int, int]


@jit_inline
def bit_range(first: int, last: int) -> int:
    """Return a word with the bits from `first` to `last` set. It needs 0 <= first, last < 64."""
    return -1 << first & ~(-2 << last)


@jit_inline
def intersect(one: Box, other: Box) -> Box:
    """Return the cells that are in both boxes. If there are none, the box is inside out."""
    left = max(one[0], other[0])
    top = max(one[1], other[1])
    return left, top, min(one[2], other[2]), min(one[3], other[3])


@jit_inline
def tile_box(x: int, y: int) -> Box:
    """Return the box of the tile at a position."""
    return x * SIDE, y * SIDE, (x + 1) * SIDE - 1, (y + 1) * SIDE - 1


@jit_inline
def on_board(table: TileTable, box: Box) -> Box:
    """Return the part of a box that is on the board."""
    return intersect(box, (table.board[0], table.board[1], table.board[2], table.board[3]))


@jit_inline
def _box_seen(table: TileTable, tile: Any, image: Any) -> Box:
    """Return the cells of the board that one image brings within a pass's reach of a tile."""
    swap, sign_x, sign_y, dx, dy = image[0], image[1], image[2], image[3], image[4]
    left, top, right, bottom = on_board(table, tile_box(tile.x, tile.y))
    if swap:
        left, top, right, bottom = top, left, bottom, right
    if sign_x < 0:
        left, right = -right, -left
    if sign_y < 0:
        top, bottom = -bottom, -top
    reach = table.counters[REACH]
    moved = left + dx - reach, top + dy - reach, right + dx + reach, bottom + dy + reach
    return on_board(table, moved)


@jit_inline
def _copy_ghosts(source: Any, x: int, y: int, box: Box, image: Any, tile: Any, out: Any) -> None:
    """OR the cells in `box` of one plane of the tile at (x, y) into a plane of `tile`'s frame."""
    swap, sign_x, sign_y, dx, dy = image[0], image[1], image[2], image[3], image[4]
    left, top, right, bottom = intersect(box, tile_box(x, y))
    source_left = x * SIDE - HALO  # The x of bit 0.
    frame_left = tile.x * SIDE - HALO
    frame_top = tile.y * SIDE - HALO
    columns = bit_range(left - source_left, right - source_left)
    if not swap and sign_x > 0:
        shift = source_left - dx - frame_left
        up = max(shift, 0)
        down = max(-shift, 0)
        for row in range(top, bottom + 1):
            word = source[row - y * SIDE] & columns
            out[(row - dy) * sign_y - frame_top & FRAME - 1] |= word << up >> down
        return
    for row in range(top, bottom + 1):
        word = source[row - y * SIDE] & columns
        v = (row - dy) * sign_y
        while word:
            u = (source_left + lowest_bit(word) - dx) * sign_x
            word &= word - 1
            ghost_x, ghost_y = (v, u) if swap else (u, v)
            out[ghost_y - frame_top] |= 1 << ghost_x - frame_left


@jit_cached
def fill_edge_frames(table: TileTable, slot: int, frames: Any) -> None:
    """Write what the kernel of an edge tile needs: a mask of the board, and the ghosts' planes."""
    tile = table.tiles[slot]
    frame_left = tile.x * SIDE - HALO
    frame_top = tile.y * SIDE - HALO
    frame = frame_left, frame_top, frame_left + FRAME - 1, frame_top + FRAME - 1
    left, top, right, bottom = on_board(table, frame)
    columns = bit_range(left - frame_left, right - frame_left)
    for row in range(FRAME):
        frames[0, row] = columns if top <= frame_top + row <= bottom else 0
    for plane in range(1, len(frames)):
        for row in range(FRAME):
            frames[plane, row] = 0
    cells = table.cells[table.counters[FRONT]]
    for number in range(len(table.images)):
        image = table.images[number]
        box = _box_seen(table, tile, image)
        if box[0] > box[2] or box[1] > box[3]:
            continue
        for y in range(box[1] // SIDE, box[3] // SIDE + 1):
            for x in range(box[0] // SIDE, box[2] // SIDE + 1):
                source = cells[find_tile(table, x, y)]
                for plane in range(len(source)):
                    _copy_ghosts(source[plane], x, y, box, image, tile, frames[1 + plane])


@jit_cached
def wake_around(table: TileTable, buffer: int, slot: int, flags: int) -> None:
    """Wake the tiles that a tile's changes reach, across joins too, and add any that are missing.

    `flags` has a bit for each direction that the changes reach.
    """
    tile = table.tiles[slot]
    for direction in range(DIRECTIONS):
        if flags >> direction & 1:
            if tile.neighbours[direction]:
                table.awake[buffer, tile.neighbours[direction]] = 1
            else:
                wake_position(
                    table, buffer, tile.x + direction % 3 - 1, tile.y + direction // 3 - 1
                )
    for number in range(len(table.images) if tile.is_edge else 0):
        left, top, right, bottom = _box_seen(table, tile, table.images[number])
        if left <= right and top <= bottom:
            for y in range(top // SIDE, bottom // SIDE + 1):
                for x in range(left // SIDE, right // SIDE + 1):
                    wake_position(table, buffer, x, y)
