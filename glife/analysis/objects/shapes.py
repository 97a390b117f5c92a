"""The shapes that a census has met, so that each is worked out once."""

import math

import numpy as np

from glife.analysis.objects.loops import ROW
from glife.analysis.objects.patches import Physics
from glife.analysis.objects.species import ObjectKind, Shape, Species, look_of
from glife.core.grid import Ints
from glife.core.rules.family import oriented
from glife.core.rules.two_state import TwoState
from glife.formats.apgcode import apgcode_of

_MIDDLE = 2**29 * (ROW + 1)  # Where a shape is run, clear of the ends of the numbers.


class Shapes:
    def __init__(self, family: TwoState) -> None:
        self.physics, self._symmetries = Physics(family.table), family.symmetries
        self.all: list[Shape] = []
        self._numbers: dict[bytes, int] = {}
        self._species: dict[bytes, Species] = {}
        self._pasts: dict[tuple[bytes, int], tuple[int, int]] = {}

    def earlier(self, cells: Ints, period: int, generations: int) -> tuple[int, int]:
        """What an object was so long ago: its shape's number, and the way to that shape's corner.

        The way is from the first of `cells`.
        """
        cells = cells - cells[0] + _MIDDLE
        key = cells.tobytes(), generations
        if key not in self._pasts:
            phases = [cells]
            for _ in range(period):
                phases.append(self.physics.stepped(phases[-1]))
            move = int(phases.pop()[0]) - _MIDDLE
            periods, phase = divmod(-generations, period)
            ys, xs = np.divmod(phases[phase], ROW)
            corner = int(ys.min()) * ROW + int(xs.min()) - _MIDDLE + periods * move
            self._pasts[key] = self._number(phases, phase, move), corner
        return self._pasts[key]

    def table(self) -> tuple[Ints, Ints]:
        """All their cells in one list, and where each shape's begin."""
        cells = [shape.ys * ROW + shape.xs for shape in self.all]
        return np.concatenate([np.empty(0, np.int64), *cells]), np.cumsum([0, *map(len, cells)])

    def _number(self, phases: list[Ints], phase: int, move: int) -> int:
        ys, xs = np.divmod(phases[phase], ROW)
        if (look := look_of(xs, ys)) not in self._numbers:
            species = self._species.get(look) or self._new_species(phases, move)
            down, across = divmod(move + ROW // 2, ROW)
            displacement = across - ROW // 2, down
            corner = int(xs.min()), int(ys.min())
            disc = _covering_disc(phases, phase, corner, displacement)
            self._numbers[look] = len(self.all)
            self.all.append(Shape(species, xs - corner[0], ys - corner[1], displacement, *disc))
        return self._numbers[look]

    def _new_species(self, phases: list[Ints], move: int) -> Species:
        turns = [
            oriented(cells % ROW, cells // ROW, way) for cells in phases for way in self._symmetries
        ]
        distinct = {look_of(xs, ys): (xs, ys) for xs, ys in turns}
        period = len(phases)
        kind: ObjectKind = "spaceship" if move else "oscillator" if period > 1 else "still life"
        code = apgcode_of(distinct.values(), period, moves=bool(move))
        species = Species(code, kind, period, frozenset(distinct))
        self._species |= dict.fromkeys(distinct, species)
        return species


def _covering_disc(
    phases: list[Ints], phase: int, corner: tuple[int, int], displacement: tuple[int, int]
) -> tuple[tuple[int, int], float]:
    """The centre and radius of a `Shape`, for the one of these phases that has this corner."""
    period = len(phases)
    ages = np.repeat(np.arange(period) - phase, [len(cells) for cells in phases])
    ys, xs = np.divmod(np.concatenate(phases), ROW)
    # As seen by one who moves with the object, and multiplied by the period.
    across = period * (xs - corner[0]) - ages * displacement[0]
    down = period * (ys - corner[1]) - ages * displacement[1]
    centre = int(across.min() + across.max()), int(down.min() + down.max())
    return centre, math.hypot(np.ptp(across), np.ptp(down)) / (2 * period)
