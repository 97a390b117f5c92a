"""Whether objects that each repeat are on their way to meet, as a glider overtakes a slow ship."""

import itertools
import math

import numpy as np

from glife.analysis.patience import Tick, step_in_pieces
from glife.core import grid
from glife.core.grid import Keys
from glife.engine import Engine

_LANE = 16  # Cells. Objects in one lane or in two that touch may pass near enough to meet.
_BASELINE = 128  # Generations, at least, over which a velocity is measured.
_MOST_TRIES = 64


def last_encounter(engine: Engine, period: int, tick: Tick) -> int:
    """Generations from now until whatever is converging has met or passed.

    Every object must be back in its shape after `period`. Cells are complex numbers here.
    """
    many = math.ceil(_BASELINE / period) + 1
    scenes, done = {}, 0
    for periods in (0, 1, many, 2 * many + 1):
        step_in_pieces(engine, (periods - done) * period, tick)
        scenes[done := periods] = np.sort(grid.make_keys(*engine.read().cells()))
    return max(0, math.ceil(periods_until_apart(_fleets(scenes, period)) - done) * period)


def periods_until_apart(fleets: dict[complex, Keys]) -> float:
    """`fleets` has cells by how far they move in a period."""
    waits = (
        _periods_to_pass(fleets[one], fleets[other], one - other)
        for one, other in itertools.combinations(fleets, 2)
    )
    return max(waits, default=0)


def _fleets(scenes: dict[int, Keys], period: int) -> dict[complex, Keys]:
    """The first scene's cells, by how far they move in a period."""
    fleets, left, moves = {}, scenes[0], np.zeros(1, np.complex128)
    for _ in range(_MOST_TRIES):
        if len(moves):
            fits = _explained(left, moves[0], scenes)
            fleets[complex(moves[0])], left = left[fits], left[~fits]
        else:
            left = left[1:]  # It crosses a joined edge.
        if not len(left):
            break
        moves = scenes[1] - left[0]
        moves = moves[np.maximum(abs(moves.real), abs(moves.imag)) <= period]
        moves = moves[_explained(left[0], moves, scenes)]
    return {move: cells for move, cells in fleets.items() if len(cells)}


def _explained(cells: Keys, moves: Keys, scenes: dict[int, Keys]) -> grid.Mask:
    found = [grid.find(scene, cells + periods * moves)[1] for periods, scene in scenes.items()]
    return np.all(found, axis=0)


def _periods_to_pass(chasers: Keys, chased: Keys, gain: complex) -> float:
    """Turned so that the chasers gain along the real axis, lanes lie along it too."""
    chasers, chased = (cells * abs(gain) / gain for cells in (chasers, chased))
    lanes, places = np.unique(chased.imag // _LANE + [[-1], [0], [1]], return_inverse=True)
    foremost = np.full(len(lanes), -np.inf)
    np.maximum.at(foremost, places.ravel(), np.tile(chased.real, 3))
    ours = chasers.imag // _LANE
    shared = np.isin(ours, lanes)
    leads = foremost[np.searchsorted(lanes, ours[shared])] - chasers.real[shared]
    return float(leads.max(initial=-_LANE) + _LANE) / abs(gain)
