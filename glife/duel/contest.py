"""Matches of the duel, a game of Life for two sides, and how one window takes part in them.

A *game* runs from an opening board to a win or a draw. Side 0 is Blue, and side 1 is Orange. There
are three layers, each of which holds the one before:

- A `Game` is an immutable position in one game, linked to the positions that led to it.
- A `Match` is the immutable state of a series of games: the score so far and the current `Game`.
- A `Contest` is the mutable controller of one match, for the window on this computer (*this
  screen*). It turns clicks into the local player's moves, takes in the opponent's moves, and
  replaces its `Match` after each.

A `seed` is always the match's random seed.
"""

import math
import time
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glife.duel.computer import Level, choose_move
from glife.duel.game import COLOURS, Game, Move, make_opening
from glife.system import InputError
from glife.system.tasks import run_in_thread

# The least time that the computer takes to reply, so that the player's own move is seen first.
_MIN_REPLY_SECONDS = 0.7
_SEARCH_POLL_SECONDS = 0.05  # The time between checks on whether the computer's search is done.


@dataclass(frozen=True)
class Match:
    """A series of games, each from a new random board. The sides take turns to move first."""

    seed: int  # The random seed of the opening boards.
    game_number: int  # Which game is being played, from 0.
    earlier_wins: tuple[int, int]  # Each side's wins before that game.
    game: Game  # The current position.

    @staticmethod
    def at_opening(
        seed: int, game_number: int = 0, earlier_wins: tuple[int, int] = (0, 0)
    ) -> "Match":
        """Return a match at the opening of the game with this number."""
        return Match(
            seed, game_number, earlier_wins, Game(make_opening(seed + game_number), game_number % 2)
        )

    @property
    def wins(self) -> tuple[int, int]:
        """Each side's wins, counting the current game if it is over."""
        blue, orange = self.earlier_wins
        if self.game.winner == 0:
            blue += 1
        elif self.game.winner == 1:
            orange += 1
        return blue, orange

    def after_move(self, move: Move) -> "Match":
        """Return the match after a move in its current game."""
        return replace(self, game=self.game.after_move(move))

    def rematch(self) -> "Match":
        """Return the match at the opening of its next game."""
        return Match.at_opening(self.seed, self.game_number + 1, self.wins)


def apply_click(game: Game, partial_move: Move, cell: int) -> Move:
    """Return the move, whole or partial, that a click on `cell` makes of `partial_move`.

    A kill is one click on a live cell. A birth is a click on an empty cell, and then on the two of
    the mover's own cells that are given up for it. A click on a cell that is already chosen takes
    back that choice and any later one. `cell` is a cell's index in reading order.
    """
    if cell in partial_move:
        return partial_move[: partial_move.index(cell)]
    state = game.states.flat[cell]
    if not state:
        can_afford_birth = game.populations[game.side] >= 2
        return (cell, *partial_move[1:]) if can_afford_birth else ()
    if not partial_move or state == game.side + 1:
        return *partial_move, cell
    return partial_move


def click_prompt(game: Game, partial_move: Move) -> str:
    """Return a sentence that tells the player what to click next."""
    if not partial_move:
        return "Click a live cell to kill it, or an empty square for a birth."
    how_many = "two" if len(partial_move) == 1 else "one more"
    return f"Click {how_many} of your own cells, to pay for the birth."


class Contest:
    """The base class of the controllers of a match that is played or watched at this screen."""

    match: Match  # The current state of the match.
    names: tuple[str, str] = COLOURS  # What each side's player is called.
    local_sides: tuple[int, ...] = (0, 1)  # The sides that are played at this screen.
    wants_rematch: tuple[bool, bool] = False, False  # Whether each side has asked for a rematch.
    blocked_reason = ""  # The reason that nobody can move just now, if there is one.
    abandoned = False  # Whether the match has been broken off for good.
    # The clicks so far, and the position that they were made in.
    _partial_move: Move = ()
    _partial_move_position: Game | None = None

    @property
    def partial_move(self) -> Move:
        """The cells that have been clicked so far, of a move that is not yet whole."""
        return self._partial_move if self._partial_move_position is self.match.game else ()

    @property
    def can_move(self) -> bool:
        """Whether a player at this screen may move now."""
        game = self.match.game
        return game.side in self.local_sides and not (game.is_over or self.blocked_reason)

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` should next be called, or infinity if there is no need."""
        return math.inf

    def click(self, cell: int) -> None:
        """Add a clicked cell to the move that is being made, and play the move once it is whole."""
        if not self.can_move:
            return
        game = self.match.game
        move = apply_click(game, self.partial_move, cell)
        if move and not game.why_illegal(move):
            self.clear_partial_move()
            self.play(move)
        else:
            self._partial_move = move
            self._partial_move_position = game

    def clear_partial_move(self) -> None:
        """Forget the clicks of the move that is being made."""
        self._partial_move = ()

    def play(self, move: Move) -> None:
        """Make a move for this screen's player. Raise InputError if it is not allowed."""
        if not self.can_move:
            raise InputError("it is not your turn")
        self.match = self.match.after_move(move)
        self.clear_partial_move()

    def rematch(self) -> None:
        """Begin the next game, or ask for it if another player must agree."""
        self.match = self.match.rematch()

    def tick(self) -> None:
        """Apply any move that the computer or a remote opponent has made since the last call."""

    def close(self) -> None:
        """Leave the match."""


class _Search(NamedTuple):
    """The computer's search for a move in one position, which runs on a thread."""

    position: Game
    best_move: Future[Move]


class LocalContest(Contest):
    """A contest with no remote player, so that a player may have hints and undo moves."""

    def __init__(self, seed: int) -> None:
        self.match = Match.at_opening(seed)
        self._last_search: _Search | None = None

    @property
    def is_searching(self) -> bool:
        """Whether the computer is searching for a move or a hint in the current position."""
        return self._current_search is not None and self._found_move is None

    @property
    def hint(self) -> Move | None:
        """The move that the computer suggests to the player, once it has found one."""
        return self._found_move if self.can_move else None

    @property
    def next_tick_in(self) -> float:
        return _SEARCH_POLL_SECONDS if self.is_searching else math.inf

    @property
    def undo_position(self) -> Game | None:
        """The latest position in which a player at this screen moved, which an undo returns to."""
        earlier = reversed(self.match.game.history()[:-1])
        return next((game for game in earlier if game.side in self.local_sides), None)

    def undo(self) -> None:
        """Undo the last move that was made at this screen, and any reply to it."""
        self.match = replace(self.match, game=self.undo_position or self.match.game)

    def start_search(self, level: Level = "hard") -> None:
        """Start a search for the best move in the current position, unless one was started."""
        if self._current_search:
            return
        match = self.match
        game = match.game
        rng = np.random.default_rng([match.seed, match.game_number, game.turn])
        best_move = run_in_thread(lambda: choose_move(game, level, rng), "duel", daemon=True)
        self._last_search = _Search(game, best_move)

    @property
    def _current_search(self) -> _Search | None:
        """The search, running or finished, that was started in the current position."""
        search = self._last_search
        return search if search and search.position is self.match.game else None

    @property
    def _found_move(self) -> Move | None:
        """The result of the search in the current position, if that has finished."""
        search = self._current_search
        return search.best_move.result() if search and search.best_move.done() else None


class ComputerContest(LocalContest):
    """A contest in which the player is Blue, and the computer plays Orange at this `level`."""

    local_sides = (0,)
    names = "You", "Computer"

    def __init__(self, seed: int, level: Level) -> None:
        super().__init__(seed)
        self.level = level
        self._search_started_at = time.monotonic()

    @property
    def next_tick_in(self) -> float:
        return _SEARCH_POLL_SECONDS if self._is_computers_turn else super().next_tick_in

    def tick(self) -> None:
        if not self._is_computers_turn:
            return
        if not self._current_search:
            self._search_started_at = time.monotonic()
            self.start_search(self.level)
            return
        move = self._found_move
        if move is not None and time.monotonic() > self._search_started_at + _MIN_REPLY_SECONDS:
            self.match = self.match.after_move(move)

    @property
    def _is_computers_turn(self) -> bool:
        return not (self.match.game.is_over or self.can_move)
