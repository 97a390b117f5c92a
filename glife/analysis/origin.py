"""Finding where and when a pattern makes one of the objects that it leaves.

An object *arises* in the first generation in which no other cell touches it, and after which none
of its cells is ever missing. A *packed* cell is the one integer y * ROW_STRIDE + x, and lists of
them are sorted. Importing this module loads numba.
"""

import math
from dataclasses import dataclass

import numpy as np

from glife.analysis.objects import Census, census
from glife.analysis.objects.components import SparseStepper
from glife.analysis.objects.loops import ROW_STRIDE
from glife.api import Pattern, pattern_of
from glife.core import Rect, Snapshot, as_two_state, family_of, rect_from_corners
from glife.core.grid import Ints
from glife.core.rules.family import CENTRE_LAST, NE, SW
from glife.system import InputError, quote
from glife.system.tasks import OnProgress, Progress

_COORDINATE_OFFSET = 2**29  # It is added to each coordinate, since packed ones must be positive.
_GENERATIONS_PER_REPORT = 64
# The percentage of the cells at each side that `Origin.surroundings` leaves out. They are mostly
# spaceships that have escaped, which would make it ever larger.
_OUTLYING_PERCENT = 10


@dataclass(frozen=True)
class Origin:
    """The generation and the place at which one object arises."""

    generation: int
    # The cells that it takes up in one period from then, moving along with it if it is a spaceship.
    extent: Rect
    period: int
    velocity: tuple[float, float]  # In cells a generation.
    surroundings: Rect  # The object, and most of the other cells of that generation.

    def centre_at(self, generation: int) -> tuple[float, float]:
        """Return the middle of the object, or before it has arisen, the place where it will."""
        elapsed = max(generation - self.generation, 0)
        x, y = self.extent.centre
        return x + self.velocity[0] * elapsed, y + self.velocity[1] * elapsed


def find_origin(
    start: Snapshot, apgcode: str, memory: int | None, threads: int | None, on_progress: OnProgress
) -> Origin:
    """Return where a pattern on the plane makes the object with this apgcode, and leaves it.

    If it leaves several, this is the one that ends nearest to the cell (0, 0). Raise an InputError
    if it leaves none. It is run on an engine of its own, with the budget `memory` and up to so many
    `threads`.
    """
    ash = census(
        pattern_of(start),
        memory=memory,
        threads=threads,
        progress=lambda *_: on_progress(Progress()),
    )
    stepper = SparseStepper(as_two_state(start.rule).table)
    course = _Course(ash, apgcode, stepper)
    is_hexagonal = family_of(start.rule).is_hexagonal
    offsets = [offset for offset in CENTRE_LAST if not (is_hexagonal and offset in (NE, SW))]
    neighbourhood = np.array([dy * ROW_STRIDE + dx for dx, dy in offsets])

    # An object may be destroyed and made again in one place, so no generation can be skipped.
    cells = _pack(pattern_of(start))
    arisen = None
    for generation in range(start.generation, ash.generation + 1):
        own_cells = course.cells_at(generation)
        if _count_common(cells, own_cells) < len(own_cells):
            arisen = None
        elif not arisen:
            touched = np.unique(own_cells[:, None] + neighbourhood)
            if _count_common(cells, touched) == len(own_cells) or generation == ash.generation:
                arisen = generation, cells
        cells = stepper.step(cells)
        if generation % _GENERATIONS_PER_REPORT == 0:
            on_progress(Progress(done=generation, total=ash.generation))
    assert arisen is not None
    generation, cells = arisen
    extent = course.extent_at(generation)
    surroundings = _bounds_of_most(cells).union(extent)
    return Origin(generation, extent, course.period, course.velocity, surroundings)


class _Course:
    """The cells that one object of a census would have in any generation, had it been alone."""

    def __init__(self, ash: Census, apgcode: str, stepper: SparseStepper) -> None:
        found = next((found for found in ash.objects if found.apgcode == apgcode), None)
        if found is None:
            raise InputError(f"this pattern does not leave {quote(apgcode)}")
        nearest = int(np.hypot(*found.places.T).argmin())
        self.period = found.period
        self._census_generation = ash.generation
        self._phases = [_pack(found.pattern(nearest))]
        for _ in range(self.period):
            self._phases.append(stepper.step(self._phases[-1]))
        first, after_period = self._phases[0], self._phases.pop()
        self._packed_displacement = int(after_period[0] - first[0])
        dx, dy = (_unpack(after_period)[0] - _unpack(first)[0]).tolist()
        self.velocity = dx / self.period, dy / self.period

    def cells_at(self, generation: int) -> Ints:
        """Return its packed cells in a generation."""
        periods, phase = divmod(generation - self._census_generation, self.period)
        return self._phases[phase] + periods * self._packed_displacement

    def extent_at(self, generation: int) -> Rect:
        """Return a rectangle that holds all its phases, if it moves along from this generation."""
        places = np.concatenate(
            [
                _unpack(self.cells_at(generation + elapsed)) - np.multiply(self.velocity, elapsed)
                for elapsed in range(self.period)
            ]
        )
        return rect_from_corners(
            *map(math.floor, places.min(axis=0)), *map(math.ceil, places.max(axis=0))
        )


def _pack(pattern: Pattern) -> Ints:
    """Return a pattern's packed live cells."""
    xs, ys = (pattern.cells() + _COORDINATE_OFFSET).T
    packed: Ints = ys * ROW_STRIDE + xs
    return packed


def _unpack(cells: Ints) -> Ints:
    """Return a row (x, y) for each packed cell."""
    ys, xs = np.divmod(cells, ROW_STRIDE)
    return np.column_stack([xs, ys]) - _COORDINATE_OFFSET


def _count_common(cells: Ints, few_cells: Ints) -> int:
    """Return the number of packed cells that are in both lists."""
    return int((cells.searchsorted(few_cells, "right") - cells.searchsorted(few_cells)).sum())


def _bounds_of_most(cells: Ints) -> Rect:
    """Return a rectangle round all of some packed cells but the outlying ones."""
    corners = np.percentile(_unpack(cells), [_OUTLYING_PERCENT, 100 - _OUTLYING_PERCENT], axis=0)
    return rect_from_corners(*map(round, corners.flat))
