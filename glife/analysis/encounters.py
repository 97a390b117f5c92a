"""How long objects that fly in straight lines need to meet, if they ever do. Pure geometry.

Each object is a disc that covers all its phases. Two discs can meet only if they share a *lane*:
a line along their relative velocity. On a torus such a line comes round again, so lanes are
numbered modulo the distance between its turns.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Topology, grid
from glife.core.grid import Ints
from glife.core.topology import images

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
