"""One game of the duel: Immigration on a small board, with a move before each generation.

The rules are those of the Riddles.io contest, which follow Cary Huang's Game of Life and Death,
cut to 30 rounds.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glife.core.planes import States
from glife.duel import boards
from glife.duel.boards import CELLS, HEIGHT, NO_CELL, WIDTH
from glife.system import InputError

ROUNDS = 30
TURNS = 2 * ROUNDS
COLOURS = "Blue", "Orange"  # Of sides 0 and 1, whose cells have the states 1 and 2.

_CELLS_EACH = 40

# Cell numbers. None is a pass, and one a kill. Three are a birth, and the two cells given for it.
Move = tuple[int, ...]


def opening(seed: int) -> States:
    """Blue's cells lie in the top half, and Orange's are the same turned about the centre."""
    # A bit generator's own stream is the only one that numpy keeps the same in every release.
    draws = np.random.PCG64(seed).random_raw(CELLS // 2)
    half = np.zeros(CELLS // 2, np.uint8)
    half[np.argsort(draws)[:_CELLS_EACH]] = 1
    return np.concatenate([half, 2 * half[::-1]]).reshape(HEIGHT, WIDTH)


def marked(states: States, side: int, move: Move) -> States:
    """With the move made, or as much of one as has been chosen."""
    cells = np.array([[[*move, NO_CELL]]])
    return boards.unpacked(boards.moved(boards.packed(states), side, cells))[0]


def stepped(states: States) -> States:
    return boards.unpacked(boards.stepped(boards.packed(states)))[0]


def counts(states: States) -> tuple[int, int]:
    return int((states == 1).sum()), int((states == 2).sum())


@dataclass(frozen=True, eq=False)
class Game:
    """A position, linked to the one before by the move that was made there."""

    states: States
    first: int = 0  # The side that began.
    turn: int = 0
    before: "Game | None" = None
    move: Move = ()

    @property
    def side(self) -> int:
        """The one to move."""
        return (self.first + self.turn) % 2

    @property
    def round(self) -> int:
        return (self.turn - self.over) // 2 + 1

    @cached_property
    def counts(self) -> tuple[int, int]:
        return counts(self.states)

    @property
    def over(self) -> bool:
        return self.turn == TURNS or not all(self.counts)

    @property
    def winner(self) -> int | None:
        """None for a draw, and until it is over."""
        blue, orange = self.counts
        return int(orange > blue) if self.over and blue != orange else None

    def line(self) -> list["Game"]:
        """Every position from the opening to this one."""
        return [*self.before.line(), self] if self.before else [self]

    def fault(self, move: Move) -> str:
        """Why the move is illegal, or nothing."""
        if self.over:
            return "the game is over"
        if len(move) not in (0, 1, 3) or not all(0 <= cell < CELLS for cell in move):
            return "a move is a pass, a kill or a birth, on the board"
        states = self.states.ravel()[list(move)].tolist()
        if states == [0]:
            return "only a live cell can be killed"
        if len(move) == 3 and states[0]:
            return "a birth needs an empty square"
        if len(move) == 3 and (states[1:] != [self.side + 1] * 2 or move[1] == move[2]):
            return "a birth costs two cells of your own"
        return ""

    def after(self, move: Move) -> "Game":
        if fault := self.fault(move):
            raise InputError(fault)
        states = stepped(marked(self.states, self.side, move))
        return Game(states, self.first, self.turn + 1, self, move)
