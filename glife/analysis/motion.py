"""Measuring how settled cells move, under any rule, without splitting them into objects.

Whatever takes an engine leaves it on a later generation.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.analysis.stepping import Tick, step_in_pieces
from glife.core import Snapshot, Topology, family_of, grid, spelled_out
from glife.core.blocks import Words
from glife.core.grid import Ints, Keys
from glife.core.planes import places_of
from glife.core.topology import images
from glife.engine import Engine

# How long objects that fly in straight lines need to meet, if they ever do. Pure geometry.
#
# Each object is a disc that covers all its phases. Two discs can meet only if they share a *lane*:
# a line along their relative velocity. On a torus such a line comes round again, so lanes are
# numbered modulo the distance between its turns.

Floats = NDArray[np.float64]
Velocity = tuple[Fraction, Fraction]  # Cells a generation, across and down.

_LANE = 2  # Cells wide, about.
_REACH = 1.5  # Added to each radius, since cells two apart on a diagonal share a neighbour.


class Fleet(NamedTuple):
    """Objects that have one velocity, and are all back in their shapes after `period`."""

    velocity: Velocity
    period: int
    centres: Floats  # [object, x or y]
    radii: Floats


def fleet_of_cells(velocity: Velocity, period: int, xs: Ints, ys: Ints, radius: float) -> Fleet:
    """A fleet in which every cell is a disc of its own."""
    centres = np.column_stack([xs, ys]).astype(np.float64)
    return Fleet(velocity, period, centres, np.full(len(xs), radius, np.float64))


def is_twisted(topology: Topology) -> bool:
    """Whether an object that crosses an edge comes back turned, flipped or shifted."""
    return topology.kind not in ("plane", "torus") or bool(topology.shift)


def time_to_meet(fleets: Sequence[Fleet], topology: Topology) -> int:
    """Generations by which every collision that can happen has begun, or 0 if none can.

    On a twisted board, every object is back in its place after just so many.
    """
    if not any(any(fleet.velocity) for fleet in fleets):
        return 0
    if topology.kind in ("plane", "torus"):
        waits = [_pair_time(*pair, topology) for pair in itertools.combinations(fleets, 2)]
        if topology.kind == "plane":
            waits += [_time_to_edge(fleet, topology) for fleet in fleets]
        wait = math.ceil(max(waits, default=0))
        if not (wait and topology.shift):
            return wait
    elif topology.kind == "klein" and sum(len(fleet.radii) for fleet in fleets) == 1:
        return 0  # A cross-surface and a sphere have corners, where a ship can hit itself.
    return math.lcm(*(_lap(fleet.velocity, fleet.period, topology) for fleet in fleets))


def _time_to_edge(fleet: Fleet, board: Topology) -> float:
    """Generations in which it crosses a board with dead edges."""
    axes = zip((board.width, board.height), fleet.velocity, strict=True)
    times = [side / abs(speed) + fleet.period for side, speed in axes if side and speed]
    return float(min(times, default=0))


def _pair_time(one: Fleet, other: Fleet, topology: Topology) -> float:
    chasers, chased = sorted((one, other), key=lambda fleet: len(fleet.radii))
    vx, vy = (ours - theirs for ours, theirs in zip(chasers.velocity, chased.velocity, strict=True))
    if not (vx or vy):
        return 0
    scale = math.lcm(vx.denominator, vy.denominator)
    lead = _longest_lead(chasers, chased, int(vx * scale), int(vy * scale), topology)
    if lead is None:
        return 0
    if topology.kind == "plane":
        return max(lead, 0) / math.hypot(vx, vy)
    for axis, (side, speed) in enumerate([(topology.width, vx), (topology.height, vy)]):
        if speed and not side:  # On a cylinder they are done once they have passed along it.
            sign = 1 if speed > 0 else -1
            foremost = (sign * chased.centres[:, axis] + chased.radii).max()
            rearmost = (sign * chasers.centres[:, axis] - chasers.radii).min()
            return max(float(foremost - rearmost) + 2 * _REACH, 0) / float(abs(speed))
    return _lap((vx, vy), math.lcm(one.period, other.period), topology)


def _longest_lead(
    chasers: Fleet, chased: Fleet, dx: int, dy: int, topology: Topology
) -> float | None:
    """The most that a chaser, heading (dx, dy), is behind anything in a lane of its own.

    None if they share no lane.
    """
    length = math.hypot(dx, dy)
    forwards, sideways = np.array([[dx, dy], [dy, -dx]]) / length
    spacing = math.gcd(*(dy * image.dx - dx * image.dy for image in images(topology))) / length
    count = math.ceil(spacing / _LANE)  # Of lanes, or 0 if they do not come round.
    width = spacing / count if count else _LANE

    def lanes_of(fleet: Fleet) -> tuple[Ints, Ints]:
        """Each object's first lane, and how many it covers."""
        offsets, radii = fleet.centres @ sideways, fleet.radii + _REACH
        first = np.floor((offsets - radii) / width).astype(np.int64)
        covered = np.floor((offsets + radii) / width).astype(np.int64) - first + 1
        return (first % count, np.minimum(covered, count)) if count else (first, covered)

    first, covered = lanes_of(chasers)
    owners, ranks = grid.expand(covered)
    taken = first[owners] + ranks
    lanes, places = np.unique(taken % count if count else taken, return_inverse=True)
    rearmost = np.full(len(lanes), np.inf)
    np.minimum.at(rearmost, places, (chasers.centres @ forwards - chasers.radii)[owners])
    if count:  # A second turn, for objects that lie across the last lane and the first.
        lanes, rearmost = np.append(lanes, lanes + count), np.tile(rearmost, 2)

    first, covered = lanes_of(chased)
    starts = np.searchsorted(lanes, first)
    owners, ranks = grid.expand(np.searchsorted(lanes, first + covered) - starts)
    if not len(owners):
        return None
    fronts = chased.centres[owners] @ forwards + chased.radii[owners]
    return float((fronts - rearmost[starts[owners] + ranks]).max()) + 2 * _REACH


def _lap(velocity: Velocity, period: int, topology: Topology) -> int:
    """A multiple of `period` after which anything with this velocity is back in its place."""
    width, height = topology.width, topology.height
    if topology.kind != "torus":  # Every second copy of the board is the right way round.
        width, height = 2 * width, 2 * height
    elif topology.shift and topology.axis == "x":
        height *= width // math.gcd(width, topology.shift)
    elif topology.shift:
        width *= height // math.gcd(height, topology.shift)
    axes = zip(velocity, (width, height), strict=True)
    return math.lcm(period, *((speed / side).denominator for speed, side in axes if side))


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
