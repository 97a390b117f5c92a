"""The computer's moves. Its effort is counted in positions, so a seed gives one game everywhere."""

import itertools
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.duel import boards
from glife.duel.boards import CELLS, NO_CELL, Boards
from glife.duel.game import TURNS, Game, Move

Level = Literal["easy", "medium", "hard"]
LEVELS: tuple[Level, ...] = get_args(Level)

Worths = NDArray[np.float32]  # To the side that has just moved.

_GLANCES, _SAMPLED_BIRTHS = 6, 150
_BEAM = 20, 8, 5, 1  # The moves that are followed, at each depth.
_KILLS, _SQUARES, _SPARE_CELLS = 12, 8, 4  # The best of each alone, of which moves are made up.
_PAIRS = np.array([*itertools.combinations(range(_SPARE_CELLS), 2)])
_BOARDS_AT_ONCE = 2  # More are slower: each of their temporaries is fetched from the system afresh.
_WON = 4.0  # More than any lead.


def choose(game: Game, level: Level, random: np.random.Generator) -> Move:
    """Easy takes the best of a few moves, medium looks one step ahead, and hard four turns."""
    board = boards.packed(game.states)
    if level == "hard":
        moves, worths = _searched(board, game.side, _BEAM, TURNS - game.turn)
    else:
        if level == "easy":
            tried = [random_move(game, random) for _ in range(_GLANCES)]
        else:
            kills = [(cell,) for cell in np.flatnonzero(game.states).tolist()]
            tried = [(), *kills, *(_random_birth(game, random) for _ in range(_SAMPLED_BIRTHS))]
        moves = np.array([[(*move, *[NO_CELL] * (3 - len(move))) for move in tried]])
        counts = boards.populations(boards.stepped(boards.moved(board, game.side, moves)))
        worths = (counts[game.side] - counts[1 - game.side])[None].astype(np.float32)
    best = random.choice(np.flatnonzero(worths[0] == worths.max()))
    return tuple(cell for cell in moves[0, best].tolist() if cell != NO_CELL)


def random_move(game: Game, random: np.random.Generator) -> Move:
    """A kill or a birth, equally often."""
    birth = _random_birth(game, random) if random.integers(2) else ()
    return birth or (int(random.choice(np.flatnonzero(game.states))),)


def _random_birth(game: Game, random: np.random.Generator) -> Move:
    own, empty = (np.flatnonzero(game.states == state) for state in (game.side + 1, 0))
    if len(own) < 2:
        return ()
    return int(random.choice(empty)), *random.choice(own, 2, replace=False).tolist()


def _searched(now: Boards, side: int, beam: tuple[int, ...], turns: int) -> tuple[Ints, Worths]:
    """For each board its most promising moves, and their worths against the best replies."""
    moves = _candidates(now, side, turns)
    worths = _worths(now, side, moves, turns)
    best = np.argsort(-worths, axis=1, kind="stable")[:, : beam[0]]
    moves = np.take_along_axis(moves, best[..., None], axis=1)
    worths = np.take_along_axis(worths, best, axis=1).ravel()
    if len(beam) > 1 and turns > 1:
        after = boards.stepped(boards.moved(now, side, moves))
        going = np.flatnonzero(boards.populations(after).all(axis=0))
        for start in range(0, len(going), _BOARDS_AT_ONCE):
            part = going[start : start + _BOARDS_AT_ONCE]
            replies = _searched(after[..., part], 1 - side, beam[1:], turns - 1)[1]
            worths[part] = -0.98 * replies.max(axis=1)  # So that the sooner win is the better.
    return moves, worths.reshape(best.shape)


def _candidates(now: Boards, side: int, turns: int) -> Ints:
    """A board has some 100,000 moves. Each cell is tried alone, and the best are put together."""
    count, states = now.shape[2], boards.unpacked(now).reshape(-1, CELLS)
    alone = _worths(now, side, np.tile(np.arange(CELLS)[:, None], (count, 1, 1)), turns)

    def best(allowed: NDArray[np.bool_], most: int) -> Ints:
        cells = np.argsort(np.where(allowed, -alone, np.inf), axis=1, kind="stable")[:, :most]
        return np.where(np.take_along_axis(allowed, cells, axis=1), cells, NO_CELL)

    kills = np.full((count, _KILLS + 1, 3), NO_CELL)  # The last stays a pass.
    kills[:, :-1, 0] = best(states > 0, _KILLS)
    births = np.empty((count, _SQUARES, len(_PAIRS), 3), np.int64)
    births[..., 0] = best(states == 0, _SQUARES)[..., None]
    births[..., 1:] = best(states == side + 1, _SPARE_CELLS)[:, None, _PAIRS]
    births[(births == NO_CELL).any(axis=3)] = NO_CELL
    return np.concatenate([kills, births.reshape(count, -1, 3)], axis=1)


def _worths(now: Boards, side: int, moves: Ints, turns: int) -> Worths:
    """The lead after the step, and after one more, which shows the cells that are doomed."""
    after = boards.stepped(boards.moved(now, side, moves))
    lead, ended = _lead(after, side), ~boards.populations(after).all(axis=0) | (turns == 1)
    outlook = (lead + _lead(boards.stepped(after), side)) / 2
    return np.where(ended, lead + _WON * np.sign(lead), outlook).reshape(moves.shape[:2])


def _lead(now: Boards, side: int) -> Worths:
    """As a share, since the same few cells count for more as the board empties."""
    counts = boards.populations(now).astype(np.float32)
    return (counts[side] - counts[1 - side]) / (counts.sum(axis=0) + 4)
