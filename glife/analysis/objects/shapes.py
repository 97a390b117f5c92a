"""The shape cache works out each shape's species, apgcode and motion only once.

A *species* is one kind of object, such as the glider, and a *shape* is one phase and orientation of
it. Cells are given as sorted arrays of *packed* positions, each the one integer y * ROW_STRIDE + x.
"""

import math

import numpy as np

from glife.analysis.objects.components import SparseStepper
from glife.analysis.objects.loops import ROW_STRIDE
from glife.analysis.objects.species import ObjectKind, Shape, Species, hash_shape
from glife.analysis.symmetries import lattice_symmetries
from glife.core.grid import Ints
from glife.core.rules.two_state import TwoState
from glife.formats.apgcode import apgcode_of

# The packed position to which a shape's first cell is moved to be run, far from any overflow.
_WORKING_POSITION = 2**29 * (ROW_STRIDE + 1)


class ShapeCache:
    """The shapes that have been met under one rule. A shape's id is its index in `shapes`."""

    def __init__(self, family: TwoState) -> None:
        self.stepper = SparseStepper(family.table)
        self.shapes: list[Shape] = []
        self._symmetries = lattice_symmetries(family)
        self._id_by_hash: dict[bytes, int] = {}
        self._species_by_hash: dict[bytes, Species] = {}
        self._earlier_shapes: dict[tuple[bytes, int], tuple[int, int]] = {}

    def earlier_shape_and_corner(
        self, cells: Ints, period: int, generations: int
    ) -> tuple[int, int]:
        """Return the shape id and top-left corner that the object `cells` had `generations` ago.

        The corner is a packed offset from `cells[0]`.
        """
        cells = cells - cells[0] + _WORKING_POSITION
        key = cells.tobytes(), generations
        if key not in self._earlier_shapes:
            *phases, after_period = self._run(cells, period)
            packed_displacement = int(after_period[0]) - _WORKING_POSITION
            periods, phase = divmod(-generations, period)
            ys, xs = np.divmod(phases[phase], ROW_STRIDE)
            corner = int(ys.min()) * ROW_STRIDE + int(xs.min()) - _WORKING_POSITION
            shape_id = self._find_or_add_shape(phases, phase, packed_displacement)
            self._earlier_shapes[key] = shape_id, corner + periods * packed_displacement
        return self._earlier_shapes[key]

    def species_of(self, cells: Ints, max_period: int) -> Species | None:
        """Return the species of one object, or None if the cells do not repeat in time alone."""
        shape_hash = hash_shape(cells % ROW_STRIDE, cells // ROW_STRIDE)
        if shape_hash in self._species_by_hash:
            return self._species_by_hash[shape_hash]
        cells = cells - cells[0] + _WORKING_POSITION
        period = self.stepper.find_period(cells, max_period)
        if not period:
            return None
        *phases, after_period = self._run(cells, period)
        return self._add_species(phases, moves=bool(after_period[0] != cells[0]))

    def packed_cells(self) -> tuple[Ints, Ints]:
        """Return all shapes' packed cells in one array, and the index where each shape begins."""
        cells = [shape.ys * ROW_STRIDE + shape.xs for shape in self.shapes]
        return np.concatenate([np.empty(0, np.int64), *cells]), np.cumsum([0, *map(len, cells)])

    def _run(self, cells: Ints, generations: int) -> list[Ints]:
        """Return the cells, and each of so many generations after them."""
        run = [cells]
        for _ in range(generations):
            run.append(self.stepper.step(run[-1]))
        return run

    def _find_or_add_shape(self, phases: list[Ints], phase: int, packed_displacement: int) -> int:
        """Return the shape id of `phases[phase]`, and add the shape if it is new.

        `packed_displacement` is the object's displacement in one period, as a packed offset.
        """
        ys, xs = np.divmod(phases[phase], ROW_STRIDE)
        shape_hash = hash_shape(xs, ys)
        if shape_hash not in self._id_by_hash:
            species = self._species_by_hash.get(shape_hash)
            if species is None:
                species = self._add_species(phases, moves=bool(packed_displacement))
            dy = (packed_displacement + ROW_STRIDE // 2) // ROW_STRIDE
            displacement = packed_displacement - dy * ROW_STRIDE, dy
            left = int(xs.min())
            top = int(ys.min())
            centre, radius = _moving_bounding_circle(phases, phase, (left, top), displacement)
            self._id_by_hash[shape_hash] = len(self.shapes)
            self.shapes.append(Shape(species, xs - left, ys - top, displacement, centre, radius))
        return self._id_by_hash[shape_hash]

    def _add_species(self, phases: list[Ints], *, moves: bool) -> Species:
        """Make the species that has these phases, and record it under each of its shapes.

        `moves` says that it is a spaceship.
        """
        variants = [
            symmetry(cells % ROW_STRIDE, cells // ROW_STRIDE)
            for cells in phases
            for symmetry in self._symmetries
        ]
        distinct = {hash_shape(xs, ys): (xs, ys) for xs, ys in variants}
        period = len(phases)
        kind: ObjectKind = "still life"
        if moves:
            kind = "spaceship"
        elif period > 1:
            kind = "oscillator"
        apgcode = apgcode_of(distinct.values(), period, moves=moves)
        species = Species(apgcode, kind, period, frozenset(distinct))
        self._species_by_hash |= dict.fromkeys(distinct, species)
        return species


def _moving_bounding_circle(
    phases: list[Ints], phase: int, corner: tuple[int, int], displacement: tuple[int, int]
) -> tuple[tuple[int, int], float]:
    """Return the centre and radius of a circle that moves with an object and holds all its phases.

    The centre is that in `phases[phase]`, relative to that phase's top-left `corner`. It is
    multiplied by twice the period, to make it whole numbers.
    """
    period = len(phases)
    elapsed = np.repeat(np.arange(period) - phase, [len(cells) for cells in phases])
    ys, xs = np.divmod(np.concatenate(phases), ROW_STRIDE)
    # These are in a frame that moves with the object, and are multiplied by the period.
    moving_xs = period * (xs - corner[0]) - elapsed * displacement[0]
    moving_ys = period * (ys - corner[1]) - elapsed * displacement[1]
    centre = int(moving_xs.min() + moving_xs.max()), int(moving_ys.min() + moving_ys.max())
    return centre, math.hypot(np.ptp(moving_xs), np.ptp(moving_ys)) / (2 * period)
