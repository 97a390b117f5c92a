"""Where a census's objects are going: whether they may collide, and whether they have."""

from fractions import Fraction

import numpy as np

from glife.analysis.motion import Fleet, Velocity, fleet_of_cells, is_twisted, time_to_meet
from glife.analysis.objects.species import Finds, Separation, Shape, Species, scrambled
from glife.core import Snapshot, Topology

_AT_REST: Velocity = Fraction(0), Fraction(0)
_IDLE_RADIUS = 8  # Of a cell that repeats but is in no object, so that its phases are not known.
_WALL_RADIUS = 1


def time_to_collide(found: Separation, topology: Topology) -> int:
    """Generations by which any spaceship will have hit what lies in its way. 0 if nothing does."""
    if all(species.kind != "spaceship" for species in found.objects):
        return 0
    fleets = _fleets(found)
    for cells, radius in ((found.rest, _IDLE_RADIUS), (found.walls, _WALL_RADIUS)):
        if cells:
            fleets.append(fleet_of_cells(_AT_REST, 1, *cells.cells(), radius))
    return time_to_meet(fleets, topology)


def is_settled(found: Separation, topology: Topology) -> bool:
    """Whether nothing is active, and nothing lies in any spaceship's way."""
    return not found.active and not time_to_collide(found, topology)


def courses_of(found: Separation, universe: Snapshot) -> dict[str, tuple[int, int]]:
    """For each apgcode, the count, and a hash of where its objects would have been at generation 0.

    It stays the same until something collides. On a twisted board it has only the counts.
    """
    twisted = is_twisted(universe.topology)
    return {
        species.apgcode: (
            len(finds.shapes),
            0 if twisted else _hash_of_origins(species, finds, found, universe),
        )
        for species, finds in found.objects.items()
    }


def _fleets(found: Separation) -> list[Fleet]:
    """One for each velocity and period."""
    shapes = found.shapes
    centres = np.array([np.divide(s.centre, 2 * s.species.period) for s in shapes])
    radii = np.array([shape.radius for shape in shapes])
    numbers: dict[tuple[Velocity, int], int] = {}
    fleet_of = np.array([numbers.setdefault(_motion(shape), len(numbers)) for shape in shapes])
    everything = Finds(*map(np.concatenate, zip(*found.objects.values(), strict=True)))
    of_object, fleets = fleet_of[everything.shapes], []
    for motion, number in numbers.items():
        places, ours = everything.where(of_object == number)
        if len(ours):
            fleets.append(Fleet(*motion, places + centres[ours], radii[ours]))
    return fleets


def _motion(shape: Shape) -> tuple[Velocity, int]:
    (dx, dy), period = shape.displacement, shape.species.period
    return (Fraction(dx, period), Fraction(dy, period)), period


def _hash_of_origins(species: Species, finds: Finds, found: Separation, universe: Snapshot) -> int:
    """Places are in the units of a shape's centre, modulo a side that wraps or else 2^64."""
    board, scale = universe.topology, 2 * species.period
    used, of_object = np.unique(finds.shapes, return_inverse=True)
    shapes = [found.shapes[number] for number in used]
    hashes = np.zeros(len(of_object), np.uint64)
    for axis, side in enumerate((board.width, board.height)):
        wraps = bool(side) and board.kind == "torus"
        modulus = scale * side if wraps else 2**64
        offsets = [
            (shape.centre[axis] - 2 * shape.displacement[axis] * universe.generation) % modulus
            for shape in shapes
        ]
        corners = finds.places[:, axis] % side if wraps else finds.places[:, axis]
        origins = corners.astype(np.uint64) * np.uint64(scale)
        origins += np.array(offsets, np.uint64)[of_object]
        if wraps:
            origins %= np.uint64(modulus)
        hashes = scrambled((hashes + origins).view(np.int64))
    return int(hashes.sum())
