"""A match as one screen takes part in it: whose moves it makes, and where the others come from."""

import math
import time
from concurrent.futures import Future
from dataclasses import dataclass, replace

import numpy as np

from glife.duel.computer import Level, choose
from glife.duel.game import COLOURS, Game, Move, opening
from glife.system import InputError
from glife.system.tasks import on_a_thread

# A series of games. Each has an opening of its own, and the sides take turns to begin.


@dataclass(frozen=True)
class Match:
    seed: int
    number: int  # Of the game, from 0.
    earlier_wins: tuple[int, int]
    game: Game

    @staticmethod
    def opened(seed: int, number: int = 0, earlier_wins: tuple[int, int] = (0, 0)) -> "Match":
        return Match(seed, number, earlier_wins, Game(opening(seed + number), number % 2))

    @property
    def wins(self) -> tuple[int, int]:
        (blue, orange), winner = self.earlier_wins, self.game.winner
        return blue + (winner == 0), orange + (winner == 1)

    def after(self, move: Move) -> "Match":
        return replace(self, game=self.game.after(move))

    def rematch(self) -> "Match":
        return Match.opened(self.seed, self.number + 1, self.wins)


# A move from clicks: one on a live cell, or one on an empty square and two on one's own.


def with_click(game: Game, chosen: Move, cell: int) -> Move:
    """What is chosen after it. A click on a chosen cell takes that back."""
    state = game.states.flat[cell]
    if cell in chosen:
        return chosen[: chosen.index(cell)]
    if not state:
        return (cell, *chosen[1:]) if game.counts[game.side] >= 2 else ()
    if not chosen or state == game.side + 1:
        return *chosen, cell
    return chosen


def is_whole(game: Game, chosen: Move) -> bool:
    return bool(chosen) and not game.fault(chosen)


def prompt(game: Game, chosen: Move) -> str:
    if not chosen:
        return "Click a live cell to kill it, or an empty square for a birth."
    return f"Click {'one more' if chosen[1:] else 'two'} of your own cells, to pay for the birth."


_SEEMS_TO_THINK = 0.7  # Seconds, so that one's own move is seen before the reply.
_POLL = 0.05


class Contest:
    match: Match
    names: tuple[str, str] = COLOURS
    sides: tuple[int, ...] = (0, 1)  # Those that are played here.
    eager: tuple[bool, bool] = False, False  # Who has asked for a rematch.
    hold_up = ""  # Why nobody can move just now.
    abandoned = False  # Whether that is for good.
    _begun: tuple[Game, Move] | None = None

    @property
    def chosen(self) -> Move:
        """The clicks so far of a move that is not whole."""
        return self._begun[1] if self._begun and self._begun[0] is self.match.game else ()

    @property
    def can_move(self) -> bool:
        game = self.match.game
        return game.side in self.sides and not (game.over or self.hold_up)

    @property
    def rest(self) -> float:
        """Seconds until `tick` has something to do."""
        return math.inf

    def click(self, cell: int) -> None:
        game = self.match.game
        if not self.can_move:
            return
        if is_whole(game, chosen := with_click(game, self.chosen, cell)):
            self.start_over()
            self.play(chosen)
        else:
            self._begun = game, chosen

    def start_over(self) -> None:
        self._begun = None

    def play(self, move: Move) -> None:
        if not self.can_move:
            raise InputError("it is not your turn")
        self.match, self._begun = self.match.after(move), None

    def rematch(self) -> None:
        self.match = self.match.rematch()

    def tick(self) -> None:
        """Take in the other side's moves."""

    def close(self) -> None:
        """Leave the match."""


class AtOneScreen(Contest):
    """Nobody elsewhere is waiting, so a player may have hints and take moves back."""

    def __init__(self, seed: int) -> None:
        self.match = Match.opened(seed)
        self._thought: tuple[Game, Future[Move]] | None = None

    @property
    def thinking(self) -> bool:
        return bool(self._thought and self._thought[0] is self.match.game and self._idea is None)

    @property
    def hint(self) -> Move | None:
        return self._idea if self.can_move else None

    @property
    def rest(self) -> float:
        return _POLL if self.thinking else math.inf

    @property
    def last_choice(self) -> Game | None:
        """The latest position in which a move was made here."""
        earlier = reversed(self.match.game.line()[:-1])
        return next((game for game in earlier if game.side in self.sides), None)

    def take_back(self) -> None:
        self.match = replace(self.match, game=self.last_choice or self.match.game)

    def think(self, level: Level = "hard") -> None:
        match, game = self.match, self.match.game
        if not (self._thought and self._thought[0] is game):
            random = np.random.default_rng([match.seed, match.number, game.turn])
            idea = on_a_thread(lambda: choose(game, level, random), "duel", daemon=True)
            self._thought = game, idea

    @property
    def _idea(self) -> Move | None:
        thought = self._thought
        is_ready = thought and thought[0] is self.match.game and thought[1].done()
        return thought[1].result() if thought and is_ready else None


class AgainstComputer(AtOneScreen):
    sides, names = (0,), ("You", "Computer")

    def __init__(self, seed: int, level: Level) -> None:
        super().__init__(seed)
        self.level, self._since = level, time.monotonic()

    @property
    def rest(self) -> float:
        return _POLL if self._computers_turn else super().rest

    def tick(self) -> None:
        if not self._computers_turn:
            return
        if not (self._thought and self._thought[0] is self.match.game):
            self._since = time.monotonic()
            self.think(self.level)
        elif self._idea is not None and time.monotonic() > self._since + _SEEMS_TO_THINK:
            self.match = self.match.after(self._idea)

    @property
    def _computers_turn(self) -> bool:
        return not (self.match.game.over or self.can_move)
