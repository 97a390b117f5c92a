"""Telling from the paths of a census's objects whether they may collide, or have done so.

A `Separation` is one generation split into objects and *leftover* cells, which are in no object.
Each object is modelled as a disc that covers all its phases and moves at a constant velocity.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from glife.analysis.motion import Velocity, VelocityGroup, collision_horizon, is_twisted
from glife.analysis.objects.species import Instances, Separation, Shape, Species, splitmix64
from glife.core import Snapshot, Topology

_ZERO_VELOCITY: Velocity = Fraction(0), Fraction(0)
# The radius, in cells, of a leftover cell's disc. It is wide since its other phases are not known.
_LEFTOVER_CELL_RADIUS = 8
_WALL_RADIUS = 1  # The radius of the disc round a wall: a state-6 cell of a History or Super rule.


def generations_until_collisions(separation: Separation, topology: Topology) -> int:
    """Return a number of generations from now within which every possible collision will begin.

    It is an upper bound for the last collision, and not the time of the first. Return 0 if no
    spaceship is on course to hit anything.
    """
    if all(species.kind != "spaceship" for species in separation.objects):
        return 0
    groups = _group_by_velocity(separation)
    obstacles = (separation.leftover, _LEFTOVER_CELL_RADIUS), (separation.walls, _WALL_RADIUS)
    for cells, radius in obstacles:
        if cells:
            groups.append(VelocityGroup.from_cells(_ZERO_VELOCITY, 1, *cells.cells(), radius))
    return collision_horizon(groups, topology)


def is_settled(separation: Separation, topology: Topology) -> bool:
    """Return whether every leftover cell repeats, and nothing lies in any spaceship's way."""
    return not separation.active and not generations_until_collisions(separation, topology)


def hash_trajectories(separation: Separation, snapshot: Snapshot) -> dict[str, tuple[int, int]]:
    """Return each apgcode's count, and a hash of where its objects would have been at generation 0.

    The result stays the same until something collides. Every hash is 0 on a board whose edges
    turn, flip or shift what crosses them.
    """
    twisted = is_twisted(snapshot.topology)
    trajectories = {}
    for species, instances in separation.objects.items():
        origins = 0 if twisted else _hash_origins(species, instances, separation.shapes, snapshot)
        trajectories[species.apgcode] = len(instances.shape_ids), origins
    return trajectories


def _group_by_velocity(separation: Separation) -> list[VelocityGroup]:
    """Return the objects' discs, in one group for each velocity and period."""
    shapes = separation.shapes
    centres = np.array([np.divide(shape.centre, 2 * shape.species.period) for shape in shapes])
    radii = np.array([shape.radius for shape in shapes])
    group_ids: dict[tuple[Velocity, int], int] = {}
    group_of_shape = np.array(
        [group_ids.setdefault(_velocity_and_period(shape), len(group_ids)) for shape in shapes]
    )
    everything = Instances.concatenate(separation.objects.values())
    group_of_object = group_of_shape[everything.shape_ids]
    groups = []
    for (velocity, period), group_id in group_ids.items():
        corners, shape_ids = everything.select(group_of_object == group_id)
        if len(shape_ids):
            group = VelocityGroup(velocity, period, corners + centres[shape_ids], radii[shape_ids])
            groups.append(group)
    return groups


def _velocity_and_period(shape: Shape) -> tuple[Velocity, int]:
    dx, dy = shape.displacement
    period = shape.species.period
    return (Fraction(dx, period), Fraction(dy, period)), period


def _hash_origins(
    species: Species, instances: Instances, shapes: Sequence[Shape], snapshot: Snapshot
) -> int:
    """Return a hash of where the centres of these objects would have been at generation 0.

    Coordinates are multiplied by twice the period, to make them whole numbers. They are taken
    modulo the board's side on a torus, and otherwise modulo 2^64.
    """
    board = snapshot.topology
    scale = 2 * species.period
    used_ids, index_of_object = np.unique(instances.shape_ids, return_inverse=True)
    used_shapes = [shapes[shape_id] for shape_id in used_ids]
    hashes = np.zeros(len(index_of_object), np.uint64)
    for axis, side in enumerate((board.width, board.height)):
        wraps = bool(side) and board.kind == "torus"
        modulus = scale * side if wraps else 2**64
        offsets = [
            (shape.centre[axis] - 2 * shape.displacement[axis] * snapshot.generation) % modulus
            for shape in used_shapes
        ]
        corners = instances.corners[:, axis] % side if wraps else instances.corners[:, axis]
        origins = corners.astype(np.uint64) * np.uint64(scale)
        origins += np.array(offsets, np.uint64)[index_of_object]
        if wraps:
            origins %= np.uint64(modulus)
        hashes = splitmix64((hashes + origins).view(np.int64))
    return int(hashes.sum())
