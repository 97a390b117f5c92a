"""This module measures how settled cells move, under any rule, without splitting them into objects.

Whatever takes an engine leaves it on a later generation.
"""

import itertools
import math
from fractions import Fraction

import numpy as np

from glife.analysis.collisions import VelocityGroup, collision_horizon
from glife.analysis.stepping import step_in_pieces
from glife.core import Snapshot, Topology, expand, family_of, grid
from glife.core.blocks import Words
from glife.core.grid import Ints, Keys, Mask
from glife.core.planes import to_coordinates
from glife.engine import Engine
from glife.system.tasks import OnProgress

MAX_ASH_CELLS = 2**20  # The motion of anything larger is not measured.

_MAX_PERIOD_MULTIPLE = 60  # The ash's period is sought up to this many times the population's.
_CELL_DISC_RADIUS = 8  # Only one phase is seen, so each cell stands for the others near it.
_MIN_BASELINE_GENERATIONS = 128  # A velocity is measured over at least this long.
_MAX_VELOCITIES = 64
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Any large odd number keeps positions apart.


def find_ash_period(engine: Engine, population_period: int, on_progress: OnProgress) -> int | None:
    """Return the generations until every object looks the same again: 4 for a blinker and a glider.

    Return None if the ash is too large, or no such period is found.
    """
    if engine.population > MAX_ASH_CELLS:
        return None
    base_period = math.lcm(population_period, family_of(engine.rule).period)
    samples = [_mass_and_moments(engine.save())]
    for multiple in range(1, _MAX_PERIOD_MULTIPLE + 1):
        for _ in range(2):
            step_in_pieces(engine, base_period, on_progress)
            samples.append(_mass_and_moments(engine.save()))
        first, second, third = samples[::multiple]
        has_same_mass = first[0] == second[0]
        if has_same_mass and (second - first == third - second).all():
            return multiple * base_period
    return None


class SteadyMotion:
    """The engine's motion over one `period`, which can be extrapolated backwards and forwards.

    It shows a collision that the population does not, such as a glider's with a reflector.
    """

    def __init__(self, engine: Engine, period: int, on_progress: OnProgress) -> None:
        self.generation = engine.generation  # Where the measurement began.
        self._period = period
        self._moments = _mass_and_moments(engine.save())
        step_in_pieces(engine, period, on_progress)
        self._change_per_period = _mass_and_moments(engine.save()) - self._moments

    def predicts(self, other: Snapshot) -> bool:
        """Return whether the objects in `other` are where this motion would put them.

        `other` must be a whole number of periods before or after `generation`.
        """
        periods = np.uint64((other.generation - self.generation) // self._period % 2**64)
        expected = self._moments + periods * self._change_per_period
        return np.array_equal(expected, _mass_and_moments(other))


def measure_collision_horizon(engine: Engine, period: int, on_progress: OnProgress) -> int | None:
    """Return the generations until whatever is converging has met or passed.

    They count from where this leaves the engine. Every object must be back in its shape after
    `period`. Return None if some cell's velocity is not found.
    """
    baseline_periods = math.ceil(_MIN_BASELINE_GENERATIONS / period) + 1
    board = engine.topology
    samples = {}
    periods_run = 0
    for periods in (0, 1, baseline_periods, 2 * baseline_periods + 1):
        step_in_pieces(engine, (periods - periods_run) * period, on_progress)
        periods_run = periods
        cells = grid.make_keys(*engine.read().cells())
        samples[periods] = np.sort(_wrap_keys(cells, board))
    groups = _group_by_velocity(samples, period, board)
    if groups is None:
        return None
    return max(0, collision_horizon(groups, board) - periods_run * period)


def _group_by_velocity(
    samples: dict[int, Keys], period: int, board: Topology
) -> list[VelocityGroup] | None:
    """Group the first sample's cells by how far they move in a period, or return None on failure.

    `samples` has the sorted live cells after each of several numbers of periods. Cells and moves
    are complex numbers here, as `grid.make_keys` makes them.
    """

    def fits_all_samples(cells: Keys, moves: Keys) -> Mask:
        is_alive = [
            grid.find(sample, _wrap_keys(cells + periods * moves, board))[1]
            for periods, sample in samples.items()
        ]
        return np.all(is_alive, axis=0)

    groups = []
    ungrouped = samples[0]
    moves = np.zeros(1, np.complex128)  # Standing still is tried first.
    for _ in range(_MAX_VELOCITIES):
        if not len(moves):
            break
        fits = fits_all_samples(ungrouped, moves[0])
        if fits.any():
            move = complex(moves[0])
            velocity = Fraction(int(move.imag), period), Fraction(int(move.real), period)
            xs, ys = grid.split_keys(ungrouped[fits])
            groups.append(VelocityGroup.from_cells(velocity, period, xs, ys, _CELL_DISC_RADIUS))
        ungrouped = ungrouped[~fits]
        if not len(ungrouped):
            return groups
        # Try each move, up to the speed of light, that takes the next cell to a live one.
        moves = _wrap_keys(samples[1] - ungrouped[0], board)
        moves = moves[np.maximum(abs(moves.real), abs(moves.imag)) <= period]
        moves = moves[fits_all_samples(ungrouped[0], moves)]
    return None


def _mass_and_moments(snapshot: Snapshot) -> Words:
    """Return the total mass, and then the first moment along each axis that does not wrap.

    Each cell weighs a hash of its state and neighbours, and all sums are modulo 2^64. When every
    object is back in its shape the mass is back too, and the moments have moved on by the same
    amount as last time.
    """
    xs, ys, states = to_coordinates(expand(snapshot.cells))
    width, height = _wrapping_sides(snapshot.topology)

    def position_codes(dx: int, dy: int) -> Words:
        """Return one number for the position at this offset from each cell."""
        columns = _wrap(xs + dx, width).astype(np.uint64)
        rows = _wrap(ys + dy, height).astype(np.uint64)
        return columns + rows * _HASH_MULTIPLIER

    order = np.argsort(position_codes(0, 0))
    xs, ys = xs[order], ys[order]
    masses = states[order].astype(np.uint64)
    occupied = position_codes(0, 0)
    for dx, dy in itertools.product((-1, 0, 1), repeat=2):
        neighbours = position_codes(dx, dy)
        is_alive = occupied.take(np.searchsorted(occupied, neighbours), mode="clip") == neighbours
        masses = (masses + is_alive) * _HASH_MULTIPLIER
        masses ^= masses >> np.uint64(29)
    sums = [masses.sum()]
    for coordinates, side in ((xs, width), (ys, height)):
        if not side:
            sums.append((masses * coordinates.astype(np.uint64)).sum())
    return np.array(sums, np.uint64)


def _wrapping_sides(board: Topology) -> tuple[int, int]:
    """Return a torus's width and height. An axis that does not wrap like a torus's has 0."""
    return (board.width, board.height) if board.kind == "torus" else (0, 0)


def _wrap(coordinates: Ints, side: int) -> Ints:
    """Bring coordinates onto an axis of length `side` that is centred on 0, unless `side` is 0."""
    return (coordinates + side // 2) % side - side // 2 if side else coordinates


def _wrap_keys(keys: Keys, board: Topology) -> Keys:
    """Bring positions onto the board, if it is a torus."""
    width, height = _wrapping_sides(board)
    if not (width or height):
        return keys
    xs, ys = grid.split_keys(keys)
    return grid.make_keys(_wrap(xs, width), _wrap(ys, height))
