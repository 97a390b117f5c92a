"""The computer player of the duel, a game of Life for two sides, at three levels of skill.

A *turn* is one side's move followed by one generation. A move is a *pass*, a *kill* of any live
cell, or a *birth* on an empty cell, for which the side *sacrifices* two of its own cells. A side's
*lead* is its population minus its opponent's. A move is held as the indices of its cells.
`positions` is an array of boards, on each of which the game ends within `turns_left` turns.

Search effort is counted in positions and not in seconds, so a seed gives the same game everywhere.
"""

import itertools
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints, Mask
from glife.duel import boards
from glife.duel.boards import CELL_COUNT, NO_CELL, Boards
from glife.duel.game import BIRTH_MOVE_CELLS, TURNS, Game, Move

Level = Literal["easy", "medium", "hard"]
LEVELS: tuple[Level, ...] = get_args(Level)

Scores = NDArray[np.float32]  # Higher is better for the side that has just moved.

_EASY_RANDOM_MOVES = 6  # How many random moves the easy level compares.
_MEDIUM_RANDOM_BIRTHS = 150  # How many random births the medium level compares, besides every kill.

_BEAM_WIDTHS = 20, 8, 5, 1  # How many moves the hard level follows, at each depth.
# How many of the best cells to kill, to give birth at and to sacrifice the hard level considers.
_KILL_CANDIDATES = 12
_BIRTH_CANDIDATES = 8
_SACRIFICE_CANDIDATES = 4
# Every pair of indices into the candidates for sacrifice.
_SACRIFICE_PAIRS = np.array([*itertools.combinations(range(_SACRIFICE_CANDIDATES), 2)])
# How many boards the beam search passes to each recursive call. More are slower, since larger
# temporary arrays are allocated afresh from the operating system.
_BOARDS_PER_RECURSIVE_CALL = 2

_WIN_SCORE = 4.0  # The bonus for a won game. It is more than any relative lead.
_DISCOUNT_PER_TURN = 0.98  # The factor on a score for each turn ahead, so a sooner win is better.
_LEAD_SMOOTHING_CELLS = 4  # Added to the total population, which may be 0, before dividing by it.


def choose_move(game: Game, level: Level, rng: np.random.Generator) -> Move:
    """Return the computer's move.

    Easy compares a few random moves, and medium many moves, by the lead at the end of this turn.
    Hard searches four turns ahead.
    """
    board = boards.pack(game.states)
    if level == "hard":
        moves, scores = _beam_search(board, game.side, _BEAM_WIDTHS, TURNS - game.turn)
    else:
        moves = np.array([[_pad_move(move) for move in _sample_moves(game, level, rng)]])
        counts = boards.populations(boards.step(boards.apply_moves(board, game.side, moves)))
        scores = (counts[game.side] - counts[1 - game.side])[None].astype(np.float32)
    best = rng.choice(np.flatnonzero(scores[0] == scores.max()))
    return tuple(cell for cell in moves[0, best].tolist() if cell != NO_CELL)


def random_move(game: Game, rng: np.random.Generator) -> Move:
    """Return a random legal kill or birth, each equally often."""
    birth = _random_birth(game, rng) if rng.integers(2) else ()
    if birth:
        return birth
    return (int(rng.choice(np.flatnonzero(game.states))),)


def _random_birth(game: Game, rng: np.random.Generator) -> Move:
    """Return a random legal birth, or a pass if the side has fewer than two cells to sacrifice."""
    own = np.flatnonzero(game.states == game.side + 1)
    if len(own) < 2:
        return ()
    empty = np.flatnonzero(game.states == 0)
    return int(rng.choice(empty)), *rng.choice(own, 2, replace=False).tolist()


def _sample_moves(game: Game, level: Level, rng: np.random.Generator) -> list[Move]:
    """Return the moves among which the easy or the medium level chooses."""
    if level == "easy":
        return [random_move(game, rng) for _ in range(_EASY_RANDOM_MOVES)]
    kills = [(cell,) for cell in np.flatnonzero(game.states).tolist()]
    births = [_random_birth(game, rng) for _ in range(_MEDIUM_RANDOM_BIRTHS)]
    return [(), *kills, *births]


def _pad_move(move: Move) -> Move:
    """Return the move padded to a length of three with NO_CELL."""
    return move + (NO_CELL,) * (BIRTH_MOVE_CELLS - len(move))


def _beam_search(
    positions: Boards, side: int, widths: tuple[int, ...], turns_left: int
) -> tuple[Ints, Scores]:
    """Return each board's most promising moves, and their scores against the best replies.

    `side` is to move, and `widths` has how many moves to follow at each depth from here on.
    """
    moves = _candidate_moves(positions, side, turns_left)
    scores = _score_moves(positions, side, moves, turns_left)
    best = np.argsort(-scores, axis=1, kind="stable")[:, : widths[0]]
    moves = np.take_along_axis(moves, best[..., None], axis=1)
    scores = np.take_along_axis(scores, best, axis=1).ravel()
    if len(widths) > 1 and turns_left > 1:
        after = boards.step(boards.apply_moves(positions, side, moves))
        unfinished = np.flatnonzero(boards.populations(after).all(axis=0))
        for start in range(0, len(unfinished), _BOARDS_PER_RECURSIVE_CALL):
            chunk = unfinished[start : start + _BOARDS_PER_RECURSIVE_CALL]
            _, reply_scores = _beam_search(after[..., chunk], 1 - side, widths[1:], turns_left - 1)
            scores[chunk] = -_DISCOUNT_PER_TURN * reply_scores.max(axis=1)
    return moves, scores.reshape(best.shape)


def _candidate_moves(positions: Boards, side: int, turns_left: int) -> Ints:
    """Return the moves worth scoring on each board, as an array [board, move, cell].

    A board has some 100,000 moves. So each cell is tried alone, and the best are put together.
    """
    board_count = positions.shape[2]
    states = boards.unpack(positions).reshape(-1, CELL_COUNT)
    single_cells = np.tile(np.arange(CELL_COUNT)[:, None], (board_count, 1, 1))
    cell_scores = _score_moves(positions, side, single_cells, turns_left)

    def best_cells(allowed: Mask, count: int) -> Ints:
        """Return each board's best `count` allowed cells, padded with NO_CELL."""
        ranking = np.argsort(np.where(allowed, -cell_scores, np.inf), axis=1, kind="stable")
        cells = ranking[:, :count]
        return np.where(np.take_along_axis(allowed, cells, axis=1), cells, NO_CELL)

    kills = np.full((board_count, _KILL_CANDIDATES + 1, BIRTH_MOVE_CELLS), NO_CELL)
    kills[:, :-1, 0] = best_cells(states > 0, _KILL_CANDIDATES)  # The last stays a pass.
    births_shape = board_count, _BIRTH_CANDIDATES, len(_SACRIFICE_PAIRS), BIRTH_MOVE_CELLS
    births = np.empty(births_shape, np.int64)
    births[..., 0] = best_cells(states == 0, _BIRTH_CANDIDATES)[..., None]
    sacrifices = best_cells(states == side + 1, _SACRIFICE_CANDIDATES)
    births[..., 1:] = sacrifices[:, None, _SACRIFICE_PAIRS]
    births[(births == NO_CELL).any(axis=3)] = NO_CELL
    return np.concatenate([kills, births.reshape(board_count, -1, BIRTH_MOVE_CELLS)], axis=1)


def _score_moves(positions: Boards, side: int, moves: Ints, turns_left: int) -> Scores:
    """Return each move's score, as an array [board, move].

    The score is the mean of the relative lead after one generation and after two, with no reply
    between. The second generation shows which cells are doomed. A move that ends the game scores
    its relative lead, plus _WIN_SCORE for a win or minus it for a loss.
    """
    after = boards.step(boards.apply_moves(positions, side, moves))
    lead = _relative_lead(after, side)
    ends_game = ~boards.populations(after).all(axis=0) | (turns_left == 1)
    mean_lead = (lead + _relative_lead(boards.step(after), side)) / 2
    scores = np.where(ends_game, lead + _WIN_SCORE * np.sign(lead), mean_lead)
    return scores.reshape(moves.shape[:2])


def _relative_lead(positions: Boards, side: int) -> Scores:
    """Return the side's lead divided by the population, as a cell counts more on a sparse board."""
    counts = boards.populations(positions).astype(np.float32)
    return (counts[side] - counts[1 - side]) / (counts.sum(axis=0) + _LEAD_SMOOTHING_CELLS)
