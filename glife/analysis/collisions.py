"""This module works out by geometry how long objects that fly straight need to meet, if ever.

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
from glife.core.topology import board_images

Velocity = tuple[Fraction, Fraction]  # Cells a generation, in x and in y.

_LANE_WIDTH_CELLS = 2  # On a torus it is a little less, so that a whole number of lanes fit.
# This is added to each radius, since cells two apart on a diagonal share a neighbour.
_RADIUS_MARGIN_CELLS = 1.5


class VelocityGroup(NamedTuple):
    """The discs of objects that have one velocity, and are all back in shape after `period`."""

    velocity: Velocity
    period: int
    centres: NDArray[np.float64]  # [object, x or y]
    radii: NDArray[np.float64]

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

    On a twisted board, every object is back in its place after just so many.
    """
    if not any(any(group.velocity) for group in groups):
        return 0
    if topology.kind in ("plane", "torus"):
        times = [_time_to_pass(*pair, topology) for pair in itertools.combinations(groups, 2)]
        if topology.kind == "plane":
            times += [_time_to_cross_board(group, topology) for group in groups]
        horizon = math.ceil(max(times, default=0))
        if not (horizon and topology.shift):
            return horizon
    elif topology.kind == "klein" and sum(len(group.radii) for group in groups) == 1:
        return 0  # A cross-surface and a sphere have corners, where a ship can hit itself.
    return math.lcm(*(_time_to_return(group.velocity, group.period, topology) for group in groups))


def _time_to_cross_board(group: VelocityGroup, board: Topology) -> float:
    """Return the generations in which the group crosses a board with dead edges, or 0 if never."""
    axes = zip((board.width, board.height), group.velocity, strict=True)
    times = [side / abs(speed) + group.period for side, speed in axes if side and speed]
    return float(min(times, default=0))


def _time_to_pass(one: VelocityGroup, other: VelocityGroup, topology: Topology) -> float:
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
    return _time_to_return((vx, vy), math.lcm(one.period, other.period), topology)


def _longest_lead(
    chasers: VelocityGroup, targets: VelocityGroup, dx: int, dy: int, topology: Topology
) -> float | None:
    """Return the most cells by which a target is ahead of a chaser that shares a lane with it.

    The chasers head in the direction (dx, dy), relative to the targets. Return None if the groups
    share no lane.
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


def _time_to_return(velocity: Velocity, period: int, topology: Topology) -> int:
    """Return a multiple of `period` after which anything with this velocity is back in place."""
    width, height = topology.width, topology.height
    if topology.kind != "torus":  # Every second copy of the board is the right way round.
        width, height = 2 * width, 2 * height
    elif topology.shift and topology.axis == "x":
        height *= width // math.gcd(width, topology.shift)
    elif topology.shift:
        width *= height // math.gcd(height, topology.shift)
    axes = zip(velocity, (width, height), strict=True)
    return math.lcm(period, *((speed / side).denominator for speed, side in axes if side))
