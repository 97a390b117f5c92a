"""The duel is Life as a game for two: its rules, a computer player, matches, and recordings."""

from glife.duel.computer import LEVELS, Level
from glife.duel.contest import ComputerContest, Contest, LocalContest, Match
from glife.duel.game import COLOURS, ROUNDS, Game, Move

__all__ = [
    "COLOURS",
    "LEVELS",
    "ROUNDS",
    "ComputerContest",
    "Contest",
    "Game",
    "Level",
    "LocalContest",
    "Match",
    "Move",
]
