"""A series of games. Each has an opening of its own, and the sides take turns to begin."""

from dataclasses import dataclass, replace

from glife.duel.game import Game, Move, opening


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
