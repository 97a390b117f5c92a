"""What the census finds: species, the shapes that they take, and where each object lies."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.analysis.stepping import folded, inside
from glife.core import Blocks, Rect, Topology, grid
from glife.core.blocks import Words
from glife.core.grid import Ints, Mask

ObjectKind = Literal["still life", "oscillator", "spaceship"]

# A look is a run that finds the objects whose periods are at most its length. In generations:
USUAL_LOOK = 1200  # the longest that is made without a special reason,
LONGEST_LOOK = 2**15  # and the longest of all.


@dataclass(frozen=True, eq=False)
class Species:
    """An object, whatever its phase and turn. `looks` has the `look_of` each of those."""

    apgcode: str
    kind: ObjectKind
    period: int
    looks: frozenset[bytes]


@dataclass(frozen=True, eq=False)
class Shape:
    """One phase and turn of a species. Its cells are counted from its top-left corner.

    All its phases lie in a disc of this `radius` that moves at the object's mean velocity. The
    disc's `centre` is multiplied by twice the period, which makes it whole numbers.
    """

    species: Species
    xs: Ints
    ys: Ints
    displacement: tuple[int, int]  # In a period.
    centre: tuple[int, int]
    radius: float


class Finds(NamedTuple):
    """Objects: the top-left corner of each, and the number of its shape."""

    places: Ints  # [object, x or y]
    shapes: NDArray[np.int32]

    def where(self, chosen: Mask | Ints) -> "Finds":
        return Finds(self.places[chosen], self.shapes[chosen])

    def cells(self, shapes: Sequence[Shape], topology: Topology) -> tuple[Ints, Ints, Ints]:
        """Their cells' x and y on the board, and the object that each belongs to."""
        used, of_object = np.unique(self.shapes, return_inverse=True)
        if not len(used):
            return self.places[:, 0], self.places[:, 1], of_object
        xs, ys = zip(*((shapes[number].xs, shapes[number].ys) for number in used), strict=True)
        sizes = np.array([len(cells) for cells in xs])
        owners, ranks = grid.expand(sizes[of_object])
        ranks += (np.cumsum(sizes) - sizes)[of_object][owners]
        across, down = np.concatenate(xs)[ranks], np.concatenate(ys)[ranks]
        lying = self.places[owners, 0] + across, self.places[owners, 1] + down
        return *folded(topology, *lying), owners


class Separation(NamedTuple):
    """Between them, the objects and the `rest` have every live cell once."""

    shapes: Sequence[Shape]
    objects: dict[Species, Finds]  # In reading order.
    rest: Blocks
    active: Blocks  # The part of the rest that is changing.
    walls: Blocks  # Of a History or Super rule.
    longest_look: int  # The longest that changed what was found.

    def within(self, region: Rect, topology: Topology) -> "Separation":
        """The objects whose middles lie there, and the other cells there."""
        middles = np.array([(shape.xs.max() // 2, shape.ys.max() // 2) for shape in self.shapes])
        objects = {}
        for species, finds in self.objects.items():
            there = inside(region, *folded(topology, *(finds.places + middles[finds.shapes]).T))
            if there.any():
                objects[species] = finds.where(there)
        rest, active = self.rest.clipped(region), self.active.clipped(region)
        return self._replace(objects=objects, rest=rest, active=active)


def look_of(xs: Ints, ys: Ints) -> bytes:
    """The same for cells that differ only in where they lie."""
    cells = np.sort((ys - ys.min()) << 32 | xs - xs.min())
    return hashlib.blake2b(cells.tobytes(), digest_size=16).digest()


def scrambled(numbers: Ints) -> Words:
    """A hash of each, fit to be added up. It is SplitMix64's."""
    words = numbers.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    return words ^ words >> np.uint64(31)
