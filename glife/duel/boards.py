"""Stepping many duel boards at once, so that the computer can try a million moves.

The *duel* is a game for two *sides*, Blue (0) and Orange (1), under the two-colour rule
Immigration. A *batch* of boards is an array [side, row, board] of integers, with a bit for each
cell of a row. An empty row lies above and below each board, for its dead edge.

A move here is three cell indices, padded with NO_CELL. Each cell that it names is emptied if it is
alive, and otherwise is given to the side that moves.
"""

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.core.planes import States

Boards = NDArray[np.uint32]

WIDTH = 18
HEIGHT = 16
CELL_COUNT = WIDTH * HEIGHT  # Cell (x, y) has the index x + WIDTH * y.
NO_CELL = CELL_COUNT  # The padding of a move that names fewer than three cells.

_COLUMNS = np.arange(WIDTH, dtype=np.uint32)  # Each column's x, which is also its bit in a row.
_ROW_MASK = np.uint32(2**WIDTH - 1)  # The bits of a row that are on the board.
_BOARDS_PER_CHUNK = 1024  # How many boards are stepped at once, so that they fit in the CPU cache.

# [row, cell index]: the rows of a board on which only that cell is set.
_CELL_MASKS = np.zeros((HEIGHT + 2, CELL_COUNT + 1), np.uint32)
_CELL_INDICES = np.arange(CELL_COUNT)
_CELL_MASKS[1 + _CELL_INDICES // WIDTH, _CELL_INDICES] = 1 << np.tile(_COLUMNS, HEIGHT)


def pack(states: States) -> Boards:
    """Return a batch of one board, from an array [y, x] with the states 1 and 2 for the sides."""
    rows = [((states == state) << _COLUMNS).sum(axis=1, dtype=np.uint32) for state in (1, 2)]
    return np.pad(np.array(rows), ((0, 0), (1, 1)))[..., None]


def unpack(boards: Boards) -> States:
    """Return the cells' states as an array [board, y, x]."""
    blue, orange = boards[:, 1:-1].transpose(0, 2, 1)[..., None] >> _COLUMNS & 1
    return (blue + 2 * orange).astype(np.uint8)


def populations(boards: Boards) -> NDArray[np.int16]:
    """Return the numbers of live cells as an array [side, board]."""
    return np.bitwise_count(boards).sum(axis=1, dtype=np.int16)


def apply_moves(boards: Boards, side: int, moves: Ints) -> Boards:
    """Return the board after each of `side`'s `moves`, which is an array [board, move, cell].

    The results are one batch: all those of the first board in order of move, then those of the
    second, and so on.
    """
    named = np.bitwise_or.reduce([_CELL_MASKS[:, cells] for cells in moves.transpose(2, 0, 1)])
    after = boards[..., None] & ~named
    after[side] |= named & ~(boards[0] | boards[1])[..., None]
    return after.reshape(2, HEIGHT + 2, -1)


def step(boards: Boards) -> Boards:
    """Return the boards after one generation of Immigration."""
    after = np.zeros(boards.shape, np.uint32)
    for start in range(0, boards.shape[2], _BOARDS_PER_CHUNK):
        chunk = np.s_[..., start : start + _BOARDS_PER_CHUNK]
        after[:, 1:-1][chunk] = _next_rows(*np.ascontiguousarray(boards[chunk]))
    return after


def _next_rows(blue: Boards, orange: Boards) -> tuple[Boards, Boards]:
    """Return each side's next generation, without the empty rows above and below."""
    alive = blue | orange
    # The nine cells round each one hold `ones` + 2 * (`carries` + `twos`) + 4 * `fours`.
    row_ones, row_twos = _sum_horizontally(alive)
    ones, carries = _sum_vertically(row_ones)
    twos, fours = _sum_vertically(row_twos)
    total_is_three = ones & (carries ^ twos) & ~fours
    total_is_four = ~ones & ~(carries ^ twos) & (carries ^ fours)
    born = total_is_three & ~alive[1:-1] & _ROW_MASK
    survives = total_is_three | total_is_four

    blue_row_ones, blue_row_twos = _sum_horizontally(blue)
    _, blue_carries = _sum_vertically(blue_row_ones)
    mostly_blue = blue_row_twos[:-2] | blue_row_twos[1:-1] | blue_row_twos[2:] | blue_carries
    return blue[1:-1] & survives | born & mostly_blue, orange[1:-1] & survives | born & ~mostly_blue


def _sum_horizontally(rows: Boards) -> tuple[Boards, Boards]:
    """Return the low and high bits of the sum of each cell and its left and right neighbours."""
    return _full_adder(rows << np.uint32(1), rows, rows >> np.uint32(1))


def _sum_vertically(rows: Boards) -> tuple[Boards, Boards]:
    """Return the low and high bits of the sum of each cell and those above and below it.

    The result lacks the empty first and last rows.
    """
    return _full_adder(rows[:-2], rows[1:-1], rows[2:])


def _full_adder(a: Boards, b: Boards, c: Boards) -> tuple[Boards, Boards]:
    """Return the sum bits and the carry bits."""
    odd = a ^ b
    return odd ^ c, a & b | odd & c
