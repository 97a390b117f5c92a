"""Measuring how settled cells move, under any rule, without splitting them into objects.

Whatever takes an engine leaves it on a later generation.
"""

import itertools
import math
from fractions import Fraction

import numpy as np

from glife.analysis.encounters import Fleet, fleet_of_cells, time_to_meet
from glife.analysis.patience import Tick, step_in_pieces
from glife.core import Snapshot, Topology, family_of, grid, spelled_out
from glife.core.bits import Words
from glife.core.grid import Ints, Keys
from glife.core.planes import places_of
from glife.engine import Engine

LARGEST_ASH = 2**20  # Cells.

_MOST_MULTIPLES = 60
_CELL_RADIUS = 8  # Only one phase is seen, so each cell stands for the others near it.
_BASELINE = 128  # Generations, at least, over which a velocity is measured.
_MOST_FLEETS = 64


def ash_period(engine: Engine, population_period: int, tick: Tick) -> int | None:
    """After how long every object looks the same again: 4 for a blinker and a glider."""
    if engine.population > LARGEST_ASH:
        return None
    stride = math.lcm(population_period, family_of(engine.rule).period)
    moments = [_moments(engine.save())]
    for multiple in range(1, _MOST_MULTIPLES + 1):
        for _ in range(2):
            step_in_pieces(engine, stride, tick)
            moments.append(_moments(engine.save()))
        first, second, third = moments[::multiple]
        if first[0] == second[0] and (second - first == third - second).all():
            return multiple * stride
    return None


class SteadyMotion:
    """The motion of objects that have this period, carried backwards and forwards in time.

    It shows a collision that the population does not, such as a glider's with a reflector.
    """

    def __init__(self, engine: Engine, period: int, tick: Tick) -> None:
        self.generation, self._period = engine.generation, period
        self._moments = _moments(engine.save())
        step_in_pieces(engine, period, tick)
        self._change = _moments(engine.save()) - self._moments

    def explains(self, other: Snapshot) -> bool:
        """Whether the objects are just so in `other`, which is a whole number of periods away."""
        periods = np.uint64((other.generation - self.generation) // self._period % 2**64)
        return np.array_equal(self._moments + periods * self._change, _moments(other))


def last_encounter(engine: Engine, period: int, tick: Tick) -> int | None:
    """Generations from now until whatever is converging has met or passed.

    Every object must be back in its shape after `period`. None if some velocity is not found.
    """
    many, board = math.ceil(_BASELINE / period) + 1, engine.topology
    scenes, done = {}, 0
    for periods in (0, 1, many, 2 * many + 1):
        step_in_pieces(engine, (periods - done) * period, tick)
        done = periods
        scenes[periods] = np.sort(_wrapped_keys(grid.make_keys(*engine.read().cells()), board))
    fleets = _fleets(scenes, period, board)
    return None if fleets is None else max(0, time_to_meet(fleets, board) - done * period)


def _fleets(scenes: dict[int, Keys], period: int, board: Topology) -> list[Fleet] | None:
    """The first scene's cells, by how far they move in a period. Cells are complex numbers here."""

    def explained(cells: Keys, moves: Keys) -> grid.Mask:
        found = [
            grid.find(scene, _wrapped_keys(cells + periods * moves, board))[1]
            for periods, scene in scenes.items()
        ]
        return np.all(found, axis=0)

    fleets, left, moves = [], scenes[0], np.zeros(1, np.complex128)
    for _ in range(_MOST_FLEETS):
        if not len(moves):
            break
        fits, move = explained(left, moves[0]), complex(moves[0])
        if fits.any():
            velocity = Fraction(int(move.imag), period), Fraction(int(move.real), period)
            xs, ys = grid.split_keys(left[fits])
            fleets.append(fleet_of_cells(velocity, period, xs, ys, _CELL_RADIUS))
        left = left[~fits]
        if not len(left):
            return fleets
        moves = _wrapped_keys(scenes[1] - left[0], board)
        moves = moves[np.maximum(abs(moves.real), abs(moves.imag)) <= period]
        moves = moves[explained(left[0], moves)]
    return None


def _moments(snapshot: Snapshot) -> Words:
    """Mass and moments, modulo 2^64, where each cell weighs a hash of its state and neighbours.

    When every object is back in its shape the mass is back too, and the moments have moved on by
    the same amount as last time. An axis that wraps has no moment.
    """
    xs, ys, states = places_of(spelled_out(snapshot.cells))
    width, height = _wrapping_sides(snapshot.topology)
    row = np.uint64(0x9E3779B97F4A7C15)  # Any large odd number keeps places apart.

    def places(dx: int, dy: int) -> Words:
        across, down = _wrapped(xs + dx, width), _wrapped(ys + dy, height)
        return across.astype(np.uint64) + down.astype(np.uint64) * row

    order = np.argsort(places(0, 0))
    xs, ys, weights = xs[order], ys[order], states[order].astype(np.uint64)
    occupied = places(0, 0)
    for dx, dy in itertools.product((-1, 0, 1), repeat=2):
        beside = places(dx, dy)
        alive = occupied.take(np.searchsorted(occupied, beside), mode="clip") == beside
        weights = (weights + alive) * row
        weights ^= weights >> np.uint64(29)
    axes = [along.astype(np.uint64) for along, side in ((xs, width), (ys, height)) if not side]
    return np.array([weights.sum(), *((weights * along).sum() for along in axes)], np.uint64)


def _wrapping_sides(board: Topology) -> tuple[int, int]:
    return (board.width, board.height) if board.kind == "torus" else (0, 0)


def _wrapped(values: Ints, side: int) -> Ints:
    return (values + side // 2) % side - side // 2 if side else values


def _wrapped_keys(keys: Keys, board: Topology) -> Keys:
    width, height = _wrapping_sides(board)
    if not (width or height):
        return keys
    xs, ys = grid.split_keys(keys)
    return grid.make_keys(_wrapped(xs, width), _wrapped(ys, height))
