"""Measuring how settled cells move under any rule, and when moving objects will meet.

Each function or class that takes an engine leaves it on a later generation. A board is *twisted* if
an object that crosses an edge comes back turned, flipped or shifted. The *collision horizon* is the
number of generations by which every possible collision has begun.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.analysis.stepping import advance_in_short_steps, restore_after
from glife.core import Snapshot, Topology, expand, family_of, grid
from glife.core.alignment import aligned_corner, has_alignment, has_blocks
from glife.core.blocks import Words
from glife.core.grid import Ints, Keys, Mask
from glife.core.planes import to_coordinates
from glife.core.rules.family import MAX_STATES
from glife.core.topology import board_images
from glife.engine import Engine
from glife.system.tasks import OnProgress

# Predicting collisions by geometry.
#
# Each object is modelled as a disc that covers all its phases. Two discs can meet only if they
# share a *lane*: a narrow strip parallel to their relative velocity. On a torus a lane wraps round,
# so lanes are numbered modulo the distance between its successive windings.

Velocity = tuple[Fraction, Fraction]  # Cells a generation, in x and in y.

_LANE_WIDTH_CELLS = 2  # On a torus lanes are a little narrower, so that a whole number fit.
# This is added to each radius, since cells two apart on a diagonal share a neighbour.
_RADIUS_MARGIN_CELLS = 1.5


class VelocityGroup(NamedTuple):
    """The discs of objects that have one velocity, and all repeat after `period` generations."""

    velocity: Velocity
    period: int
    centres: NDArray[np.float64]  # [object, x or y]
    radii: NDArray[np.float64]  # In cells, as the centres are.

    @staticmethod
    def from_cells(
        velocity: Velocity, period: int, xs: Ints, ys: Ints, radius: float
    ) -> "VelocityGroup":
        """Return a group in which every cell is a disc of its own."""
        centres = np.column_stack([xs, ys]).astype(np.float64)
        return VelocityGroup(velocity, period, centres, np.full(len(xs), radius, np.float64))


def is_twisted(topology: Topology) -> bool:
    """Return whether an object that crosses an edge comes back turned, flipped or shifted."""
    return topology.kind not in ("plane", "torus") or bool(topology.shift)


def collision_horizon(groups: Sequence[VelocityGroup], topology: Topology) -> int:
    """Return the generations by which every possible collision has begun, or 0 if there is none.

    On a twisted board, the result is a time after which every object is back where it started.
    """
    if not any(any(group.velocity) for group in groups):
        return 0
    if topology.kind in ("plane", "torus"):
        times = [
            _generations_to_pass(*pair, topology) for pair in itertools.combinations(groups, 2)
        ]
        if topology.kind == "plane":
            times += [_generations_to_cross_board(group, topology) for group in groups]
        horizon = math.ceil(max(times, default=0))
        if not (horizon and topology.shift):
            return horizon
    elif topology.kind == "klein" and sum(len(group.radii) for group in groups) == 1:
        return 0  # A cross-surface and a sphere have corners, where a ship can hit itself.
    return math.lcm(
        *(_generations_to_return(group.velocity, group.period, topology) for group in groups)
    )


def _generations_to_cross_board(group: VelocityGroup, board: Topology) -> float:
    """Return the generations in which the group crosses a board with dead edges, or 0 if never."""
    axes = zip((board.width, board.height), group.velocity, strict=True)
    times = [side / abs(speed) + group.period for side, speed in axes if side and speed]
    return float(min(times, default=0))


def _generations_to_pass(one: VelocityGroup, other: VelocityGroup, topology: Topology) -> float:
    """Return the generations by which two groups have met or passed, or 0 if they cannot meet."""
    chasers, targets = sorted((one, other), key=lambda group: len(group.radii))
    vx = chasers.velocity[0] - targets.velocity[0]
    vy = chasers.velocity[1] - targets.velocity[1]
    if not (vx or vy):
        return 0
    scale = math.lcm(vx.denominator, vy.denominator)
    lead = _longest_lead(chasers, targets, int(vx * scale), int(vy * scale), topology)
    if lead is None:
        return 0
    if topology.kind == "plane":
        return max(lead, 0) / math.hypot(vx, vy)
    for axis, (side, speed) in enumerate([(topology.width, vx), (topology.height, vy)]):
        if speed and not side:  # On a cylinder they are done once they have passed along it.
            sign = 1 if speed > 0 else -1
            foremost = (sign * targets.centres[:, axis] + targets.radii).max()
            rearmost = (sign * chasers.centres[:, axis] - chasers.radii).min()
            distance = float(foremost - rearmost) + 2 * _RADIUS_MARGIN_CELLS
            return max(distance, 0) / float(abs(speed))
    return _generations_to_return((vx, vy), math.lcm(one.period, other.period), topology)


def _longest_lead(
    chasers: VelocityGroup, targets: VelocityGroup, dx: int, dy: int, topology: Topology
) -> float | None:
    """Return the most cells by which a target is ahead of a chaser that shares a lane with it.

    `chasers` and `targets` are any two groups, and (dx, dy) is the direction in which the chasers
    move relative to the targets. Return None if the groups share no lane.
    """
    length = math.hypot(dx, dy)
    forwards, sideways = np.array([[dx, dy], [dy, -dx]]) / length
    turn_spacing = (
        math.gcd(*(dy * image.dx - dx * image.dy for image in board_images(topology))) / length
    )
    lane_count = math.ceil(turn_spacing / _LANE_WIDTH_CELLS)  # 0 if the lanes do not come round.
    lane_width = turn_spacing / lane_count if lane_count else _LANE_WIDTH_CELLS

    def lane_ranges(group: VelocityGroup) -> tuple[Ints, Ints]:
        """Return each object's first lane, and how many lanes it covers."""
        offsets = group.centres @ sideways
        radii = group.radii + _RADIUS_MARGIN_CELLS
        first = np.floor((offsets - radii) / lane_width).astype(np.int64)
        covered = np.floor((offsets + radii) / lane_width).astype(np.int64) - first + 1
        if lane_count:
            return first % lane_count, np.minimum(covered, lane_count)
        return first, covered

    # Find the rearmost chaser in each lane that has any.
    first, covered = lane_ranges(chasers)
    owners, ranks = grid.enumerate_groups(covered)
    occupied = first[owners] + ranks
    if lane_count:
        occupied %= lane_count
    lanes, lane_indices = np.unique(occupied, return_inverse=True)
    rearmost = np.full(len(lanes), np.inf)
    np.minimum.at(rearmost, lane_indices, (chasers.centres @ forwards - chasers.radii)[owners])
    if lane_count:  # Add a second turn, for objects that lie across the last lane and the first.
        lanes = np.append(lanes, lanes + lane_count)
        rearmost = np.tile(rearmost, 2)

    # Compare each target's front with the rearmost chaser in each of its lanes.
    first, covered = lane_ranges(targets)
    starts = np.searchsorted(lanes, first)
    owners, ranks = grid.enumerate_groups(np.searchsorted(lanes, first + covered) - starts)
    if not len(owners):
        return None
    fronts = targets.centres[owners] @ forwards + targets.radii[owners]
    return float((fronts - rearmost[starts[owners] + ranks]).max()) + 2 * _RADIUS_MARGIN_CELLS


def _generations_to_return(velocity: Velocity, period: int, topology: Topology) -> int:
    """Return a multiple of `period` after which anything with this velocity is back in place."""
    width = topology.width
    height = topology.height
    if topology.kind != "torus":  # Every second copy of the board is the right way round.
        width *= 2
        height *= 2
    elif topology.shift and topology.axis == "x":
        height *= width // math.gcd(width, topology.shift)
    elif topology.shift:
        width *= height // math.gcd(height, topology.shift)
    axes = zip(velocity, (width, height), strict=True)
    return math.lcm(period, *((speed / side).denominator for speed, side in axes if side))


# Measuring motion from the cells alone, without splitting them into objects.

MAX_ASH_CELLS = 2**20  # The largest population whose motion is measured.

_MAX_PERIOD_MULTIPLE = 60  # The longest period sought in ash, as a multiple of its population's.
# The radius of the disc round each live cell, in multiples of the rule's reach. It is wide since
# only one phase is seen.
_CELL_DISC_RADIUS = 8
_MIN_BASELINE_GENERATIONS = 128  # The shortest time over which a velocity is measured.
_MAX_VELOCITIES = 64  # The most different velocities that are sought in one pattern.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # A large odd number, for multiplicative hashing.


def find_ash_period(engine: Engine, population_period: int, on_progress: OnProgress) -> int | None:
    """Return the generations until every object looks the same again: 4 for a blinker and a glider.

    Return None if the ash is too large, or no such period is found.
    """
    if engine.population > MAX_ASH_CELLS:
        return None
    family = family_of(engine.rule)
    base_period = population_period
    if not family.is_invariant_under(1, 1, base_period):  # A Margolus spaceship's may be odd.
        base_period = math.lcm(base_period, family.period)
    samples = [_mass_and_moments(engine.save())]
    for multiple in range(1, _MAX_PERIOD_MULTIPLE + 1):
        for _ in range(2):
            advance_in_short_steps(engine, base_period, on_progress)
            samples.append(_mass_and_moments(engine.save()))
        first, second, third = samples[::multiple]
        has_same_mass = first[0] == second[0]
        if has_same_mass and (second - first == third - second).all():
            return multiple * base_period
    return None


class SteadyMotion:
    """The motion of an engine's cells over one `period`, extrapolated backwards and forwards.

    It reveals a collision that leaves the population the same, such as a glider's with a reflector.
    """

    def __init__(self, engine: Engine, period: int, on_progress: OnProgress) -> None:
        self.generation = engine.generation  # Where the measurement began.
        self._period = period
        self._moments = _mass_and_moments(engine.save())
        advance_in_short_steps(engine, period, on_progress)
        self._change_per_period = _mass_and_moments(engine.save()) - self._moments

    def predicts(self, other: Snapshot) -> bool:
        """Return whether the objects in `other` are where this motion would put them.

        `other` must be a whole number of periods before or after `self.generation`, the generation
        at which the measurement began.
        """
        periods = np.uint64((other.generation - self.generation) // self._period % 2**64)
        expected = self._moments + periods * self._change_per_period
        return np.array_equal(expected, _mass_and_moments(other))


class FreeFlight(NamedTuple):
    """The velocity of every cell, from which follows where each would be if nothing collided."""

    generation: int  # The generation at which the cells are in `cells_by_move`.
    period: int
    # For each displacement in one period, the cells that have it. Both are complex: y + xj.
    cells_by_move: dict[complex, Keys]

    @staticmethod
    def measure(engine: Engine, period: int, on_progress: OnProgress) -> "FreeFlight | None":
        """Run the engine on to measure each cell's velocity, or return None if one is not found.

        Every object must repeat after `period`.
        """
        reach = family_of(engine.rule).reach
        # A long-range rule's objects are solid, and a few times as wide as its reach. So a cell
        # with the wrong velocity takes that many periods to leave its object.
        baseline_periods = max(math.ceil(_MIN_BASELINE_GENERATIONS / period) + 1, 2 * reach)
        first_generation = engine.generation
        samples = {}
        for periods in (0, 1, baseline_periods, 2 * baseline_periods + 1):
            generations = first_generation + periods * period - engine.generation
            advance_in_short_steps(engine, generations, on_progress)
            samples[periods] = _sorted_positions(engine)
        cells_by_move = _group_by_move(samples, reach * period, engine.topology)
        return FreeFlight(first_generation, period, cells_by_move) if cells_by_move else None

    def collision_horizon(self, engine: Engine) -> int:
        """Return the collision horizon, counted from the engine's generation."""
        reach = family_of(engine.rule).reach
        groups = []
        for move, cells in self.cells_by_move.items():
            velocity = Fraction(int(move.imag), self.period), Fraction(int(move.real), self.period)
            # The discs are far wider than the reach, so one serves for each square of that side.
            columns, rows = grid.split_keys(cells)
            columns, rows = grid.split_keys(grid.group(columns // reach, rows // reach)[0])
            xs = columns * reach + reach // 2
            ys = rows * reach + reach // 2
            radius = _CELL_DISC_RADIUS * reach
            groups.append(VelocityGroup.from_cells(velocity, self.period, xs, ys, radius))
        elapsed = engine.generation - self.generation
        return max(0, collision_horizon(groups, engine.topology) - elapsed)

    def predicts(self, engine: Engine) -> bool:
        """Return whether the engine's cells are just where these velocities would put them.

        The engine must be a whole number of periods before or after `self.generation`.
        """
        periods = (engine.generation - self.generation) // self.period
        moved = [cells + periods * move for move, cells in self.cells_by_move.items()]
        expected = np.sort(_wrap_positions(np.concatenate(moved), engine.topology))
        return np.array_equal(expected, _sorted_positions(engine))


def free_flight_test(engine: Engine, period: int, on_progress: OnProgress) -> Callable[[], bool]:
    """Return a test of whether the engine is past its last collision, for a Margolus rule.

    Billiard balls keep their number and their momentum, so neither the population nor
    `SteadyMotion` shows their collisions. The engine must be past all of them now, and every object
    must repeat after `period`.
    """
    settled = engine.save()

    @functools.cache
    def measure_flight(phase: int) -> FreeFlight | None:
        with restore_after(engine):
            engine.restore(settled)
            advance_in_short_steps(engine, phase, on_progress)
            return FreeFlight.measure(engine, period, on_progress)

    def is_in_free_flight() -> bool:
        flight = measure_flight((engine.generation - settled.generation) % period)
        return flight is not None and flight.predicts(engine)

    return is_in_free_flight


def _sorted_positions(engine: Engine) -> Keys:
    """Return the positions of the engine's cells, as complex numbers y + xj."""
    return np.sort(_wrap_positions(grid.make_keys(*engine.read().cells()), engine.topology))


def _group_by_move(
    samples: dict[int, Keys], max_distance: int, board: Topology
) -> dict[complex, Keys] | None:
    """Group the first sample's cells by how far they move in a period, or return None on failure.

    `samples` maps a number of elapsed periods to the sorted positions of the live cells then. Each
    position is a complex number, y + xj. No cell moves more than `max_distance` along either axis.
    """

    def fits_all_samples(cells: Keys, moves: Keys) -> Mask:
        is_alive = [
            grid.find(sample, _wrap_positions(cells + periods * moves, board))[1]
            for periods, sample in samples.items()
        ]
        return np.all(is_alive, axis=0)

    cells_by_move = {}
    ungrouped = samples[0]
    moves = np.zeros(1, np.complex128)  # Standing still is tried first.
    for _ in range(_MAX_VELOCITIES):
        if not len(moves):
            break
        fits = fits_all_samples(ungrouped, moves[0])
        if fits.any():
            cells_by_move[complex(moves[0])] = ungrouped[fits]
        ungrouped = ungrouped[~fits]
        if not len(ungrouped):
            return cells_by_move
        # Try each move that takes the next cell to a live one.
        moves = _wrap_positions(samples[1] - ungrouped[0], board)
        moves = moves[np.maximum(abs(moves.real), abs(moves.imag)) <= max_distance]
        moves = moves[fits_all_samples(ungrouped[0], moves)]
    return None


def _mass_and_moments(snapshot: Snapshot) -> Words:
    """Return the total mass, and then the first moment along each axis that does not wrap.

    A cell's mass is a hash of its state, its neighbours and its alignment, and all sums are modulo
    2^64. So for objects that fly steadily, each period leaves the mass the same and adds a constant
    to each moment.
    """
    xs, ys, states = to_coordinates(expand(snapshot.cells))
    width, height = _wrapping_sides(snapshot.topology)

    def position_codes(dx: int, dy: int) -> Words:
        """Return one number for the position at this offset from each cell."""
        columns = _wrap(xs + dx, width).astype(np.uint64)
        rows = _wrap(ys + dy, height).astype(np.uint64)
        return columns + rows * _HASH_MULTIPLIER

    order = np.argsort(position_codes(0, 0))
    xs = xs[order]
    ys = ys[order]
    masses = states[order].astype(np.uint64)
    if has_alignment(snapshot.rule):
        masses += MAX_STATES * _alignment_codes(xs, ys, snapshot).astype(np.uint64)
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


def _alignment_codes(xs: Ints, ys: Ints, snapshot: Snapshot) -> Ints:
    """Return a number for each cell's place in its Margolus block, or the way that it points."""
    origin_x, origin_y = aligned_corner(0, 0, snapshot)
    columns = (xs - origin_x) % 2
    rows = (ys - origin_y) % 2
    return columns + 2 * rows if has_blocks(snapshot.rule) else columns ^ rows


def _wrapping_sides(board: Topology) -> tuple[int, int]:
    """Return the board's width and height if it is a torus, and else (0, 0)."""
    return (board.width, board.height) if board.kind == "torus" else (0, 0)


def _wrap(coordinates: Ints, side: int) -> Ints:
    """Bring coordinates onto an axis of length `side` that is centred on 0, unless `side` is 0."""
    return (coordinates + side // 2) % side - side // 2 if side else coordinates


def _wrap_positions(positions: Keys, board: Topology) -> Keys:
    """Wrap positions, given as complex numbers y + xj, onto the board if it is a torus."""
    width, height = _wrapping_sides(board)
    if not (width or height):
        return positions
    xs, ys = grid.split_keys(positions)
    return grid.make_keys(_wrap(xs, width), _wrap(ys, height))
