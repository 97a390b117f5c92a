"""Life as a contest for two: the rules, the computer's moves, a match, and its film."""

from glife.duel.computer import LEVELS, Level
from glife.duel.contest import AgainstComputer, AtOneScreen, Contest, Match
from glife.duel.game import COLOURS, ROUNDS, Game, Move

__all__ = [
    "COLOURS",
    "LEVELS",
    "ROUNDS",
    "AgainstComputer",
    "AtOneScreen",
    "Contest",
    "Game",
    "Level",
    "Match",
    "Move",
]
