"""The rules of the duel, a game for two sides under Immigration (two-colour Life).

A *turn* is one side's move followed by one generation, and in a *round* each side has one turn. The
rules are those of the Riddles.io contest, which follow Cary Huang's Game of Life and Death, cut to
30 rounds.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glife.core.planes import States
from glife.duel import boards
from glife.duel.boards import CELL_COUNT, HEIGHT, NO_CELL, WIDTH
from glife.system import InputError

ROUNDS = 30  # The length of a game.
TURNS = 2 * ROUNDS
COLOURS = "Blue", "Orange"  # The names of sides 0 and 1, whose cells have the states 1 and 2.

# A move is a tuple of cell indices, each x + WIDTH * y. An empty move is a pass, and a move of one
# cell kills that cell. A birth names an empty cell to bring to life, and then the two of the
# mover's own cells that are given up for it.
Move = tuple[int, ...]
BIRTH_MOVE_CELLS = 3  # The length of a move that is a birth.

_OPENING_CELLS_PER_SIDE = 40


def make_opening(seed: int) -> States:
    """Return a starting board: Blue at random in the top half, and Orange the same rotated."""
    # A bit generator's own stream is the only one that numpy keeps the same in every release.
    draws = np.random.PCG64(seed).random_raw(CELL_COUNT // 2)
    half = np.zeros(CELL_COUNT // 2, np.uint8)
    half[np.argsort(draws)[:_OPENING_CELLS_PER_SIDE]] = 1
    return np.concatenate([half, 2 * half[::-1]]).reshape(HEIGHT, WIDTH)


def apply_move(states: States, side: int, move: Move) -> States:
    """Return the board with a move, or a partial one, made by `side`, but not yet stepped."""
    moves = np.array([[[*move, NO_CELL]]])
    return boards.unpack(boards.apply_moves(boards.pack(states), side, moves))[0]


def step_board(states: States) -> States:
    """Return the board after one generation."""
    return boards.unpack(boards.step(boards.pack(states)))[0]


def count_populations(states: States) -> tuple[int, int]:
    """Return the populations of Blue and Orange."""
    return int((states == 1).sum()), int((states == 2).sum())


@dataclass(frozen=True, eq=False)
class Game:
    """A position in a game, linked to the previous one by the move that was made there."""

    states: States  # The board, indexed [y, x]: 0 is empty, 1 is Blue and 2 is Orange.
    first_side: int = 0  # The side that had the first turn.
    turn: int = 0  # How many turns have been played.
    previous: "Game | None" = None  # The previous position.
    move: Move = ()  # The move that led here.

    @property
    def side(self) -> int:
        """The side whose turn it is."""
        return (self.first_side + self.turn) % 2

    @property
    def round(self) -> int:
        """The round that is being played, from 1, or the one in which the game ended."""
        turn = self.turn - 1 if self.is_over else self.turn
        return turn // 2 + 1

    @cached_property
    def populations(self) -> tuple[int, int]:
        """The populations of Blue and Orange."""
        return count_populations(self.states)

    @property
    def is_over(self) -> bool:
        """Whether the last turn has been played, or a side has no cells."""
        return self.turn == TURNS or not all(self.populations)

    @property
    def winner(self) -> int | None:
        """The side that has won, or None for a draw or an unfinished game."""
        blue, orange = self.populations
        if not self.is_over or blue == orange:
            return None
        return 0 if blue > orange else 1

    def history(self) -> list["Game"]:
        """Return every position from the opening to this one."""
        return [*self.previous.history(), self] if self.previous else [self]

    def why_illegal(self, move: Move) -> str:
        """Return the reason that the move cannot be made here, or "" if it can."""
        if self.is_over:
            return "the game is over"
        is_on_board = all(0 <= cell < CELL_COUNT for cell in move)
        if len(move) not in (0, 1, BIRTH_MOVE_CELLS) or not is_on_board:
            return "a move must be a pass, a kill or a birth, on the board"
        states = self.states.ravel()[list(move)].tolist()
        if states == [0]:
            return "only a live cell can be killed"
        if len(move) == BIRTH_MOVE_CELLS:
            own_state = self.side + 1
            if states[0]:
                return "a birth needs an empty square"
            if states[1:] != [own_state, own_state] or move[1] == move[2]:
                return "a birth costs two cells of your own"
        return ""

    def after_move(self, move: Move) -> "Game":
        """Return the position after a move and one generation. An illegal move is an InputError."""
        if reason := self.why_illegal(move):
            raise InputError(reason)
        states = step_board(apply_move(self.states, self.side, move))
        return Game(states, self.first_side, self.turn + 1, self, move)
