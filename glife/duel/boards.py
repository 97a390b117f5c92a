"""Many duel boards at once, a word for each row, so that the computer can try a million moves.

Boards are [side, row, board]. An empty row lies above and below each, for its dead edge.
A move is three cell numbers. Each named cell is emptied if it lives, and else given to the mover.
"""

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.core.planes import States

Boards = NDArray[np.uint32]

WIDTH, HEIGHT = 18, 16
NO_CELL = CELLS = WIDTH * HEIGHT  # Cell (x, y) has the number x + WIDTH * y.

_COLUMNS = np.arange(WIDTH, dtype=np.uint32)
_ROW = np.uint32(2**WIDTH - 1)
_AT_ONCE = 1024  # Boards, whose temporaries stay in the processor's cache.

_MASKS = np.zeros((HEIGHT + 2, CELLS + 1), np.uint32)
_MASKS[1 + np.arange(CELLS) // WIDTH, np.arange(CELLS)] = 1 << np.tile(_COLUMNS, HEIGHT)


def packed(states: States) -> Boards:
    """One board, from [y, x] with the states 1 and 2 for the sides."""
    rows = [((states == state) << _COLUMNS).sum(axis=1, dtype=np.uint32) for state in (1, 2)]
    return np.pad(np.array(rows), ((0, 0), (1, 1)))[..., None]


def unpacked(boards: Boards) -> States:
    """[board, y, x]"""
    first, second = boards[:, 1:-1].transpose(0, 2, 1)[..., None] >> _COLUMNS & 1
    return (first + 2 * second).astype(np.uint8)


def populations(boards: Boards) -> NDArray[np.int16]:
    """[side, board]"""
    return np.bitwise_count(boards).sum(axis=1, dtype=np.int16)


def moved(boards: Boards, side: int, moves: Ints) -> Boards:
    """Each board after each of its moves, which are [board, move, cell]."""
    named = np.bitwise_or.reduce([_MASKS[:, cells] for cells in moves.transpose(2, 0, 1)])
    after = boards[..., None] & ~named
    after[side] |= named & ~(boards[0] | boards[1])[..., None]
    return after.reshape(2, HEIGHT + 2, -1)


def stepped(boards: Boards) -> Boards:
    """One generation of Immigration."""
    after = np.zeros(boards.shape, np.uint32)
    for start in range(0, boards.shape[2], _AT_ONCE):
        part = np.s_[..., start : start + _AT_ONCE]
        after[:, 1:-1][part] = _next_rows(*np.ascontiguousarray(boards[part]))
    return after


def _next_rows(first: Boards, second: Boards) -> tuple[Boards, Boards]:
    alive = first | second
    ones, twos = _across(alive)
    # The nine cells hold `one` + 2 * (`carry` + `two`) + 4 * `four`.
    (one, carry), (two, four) = _down(ones), _down(twos)
    three = one & (carry ^ two) & ~four
    just_four = ~one & ~(carry ^ two) & (carry ^ four)
    born = three & ~alive[1:-1] & _ROW
    ones, twos = _across(first)
    mostly_first = twos[:-2] | twos[1:-1] | twos[2:] | _down(ones)[1]
    survives = three | just_four
    return (
        first[1:-1] & survives | born & mostly_first,
        second[1:-1] & survives | born & ~mostly_first,
    )


def _across(rows: Boards) -> tuple[Boards, Boards]:
    return _added(rows << np.uint32(1), rows, rows >> np.uint32(1))


def _down(rows: Boards) -> tuple[Boards, Boards]:
    return _added(rows[:-2], rows[1:-1], rows[2:])


def _added(a: Boards, b: Boards, c: Boards) -> tuple[Boards, Boards]:
    """The low and the high bit."""
    odd = a ^ b
    return odd ^ c, a & b | odd & c
