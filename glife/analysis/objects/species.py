"""The types for what the census finds: kinds of object, their shapes, and where each lies."""

import functools
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import or_
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.analysis.edges import is_inside, wrap_to_board
from glife.core import Blocks, Rect, Topology, grid
from glife.core.blocks import Words
from glife.core.grid import Ints, Mask

ObjectKind = Literal["still life", "oscillator", "spaceship"]

# A *pass* runs cells for some generations to see which of them interact, and finds the objects
# whose periods are at most that long. These are the longest pass of an ordinary census, and the
# longest of all, which is for a pattern that is known to repeat but has cells in no object.
DEFAULT_MAX_PASS_GENERATIONS = 1200
MAX_PASS_GENERATIONS = 2**15


@dataclass(frozen=True, eq=False)
class Species:
    """One kind of object, such as the glider, in all its phases and orientations."""

    apgcode: str
    kind: ObjectKind
    period: int
    shape_hashes: frozenset[bytes]  # The `hash_shape` of each phase and orientation.


@dataclass(frozen=True, eq=False)
class Shape:
    """One phase and orientation of a species, with its cells relative to its top-left corner.

    All its phases lie in a disc of this `radius` that moves at the object's mean velocity. The
    disc's `centre` is relative to the corner too, times twice the period to make it whole numbers.
    """

    species: Species
    xs: Ints
    ys: Ints
    displacement: tuple[int, int]  # In one period.
    centre: tuple[int, int]
    radius: float  # In cells.


class Instances(NamedTuple):
    """An array of objects on the board, each given by its top-left corner and its shape."""

    corners: Ints  # [object, x or y]
    shape_ids: NDArray[np.int32]  # Indices into the census's list of shapes.

    @staticmethod
    def concatenate(batches: Iterable["Instances"]) -> "Instances":
        """Return the objects of all the `batches` in one array."""
        corners, shape_ids = zip(*batches, strict=True)
        return Instances(np.concatenate(corners), np.concatenate(shape_ids))

    def select(self, chosen: Mask | Ints) -> "Instances":
        """Return the objects that a mask or an array of indices picks."""
        return Instances(self.corners[chosen], self.shape_ids[chosen])

    def cells(self, shapes: Sequence[Shape], topology: Topology) -> tuple[Ints, Ints, Ints]:
        """Return the x and y on the board of every cell, and the index of its object."""
        used_ids, index_of_object = np.unique(self.shape_ids, return_inverse=True)
        if not len(used_ids):
            return self.corners[:, 0], self.corners[:, 1], index_of_object
        used_shapes = [shapes[shape_id] for shape_id in used_ids]
        sizes = np.array([len(shape.xs) for shape in used_shapes])
        owners, cell_indices = grid.enumerate_groups(sizes[index_of_object])
        cell_indices += (np.cumsum(sizes) - sizes)[index_of_object][owners]
        xs = np.concatenate([shape.xs for shape in used_shapes])[cell_indices]
        ys = np.concatenate([shape.ys for shape in used_shapes])[cell_indices]
        xs, ys = wrap_to_board(topology, self.corners[owners, 0] + xs, self.corners[owners, 1] + ys)
        return xs, ys, owners


class Separation(NamedTuple):
    """A generation's live cells, split so that each is in just one object or is left over."""

    shapes: Sequence[Shape]  # Every shape, indexed by its shape id.
    objects: dict[Species, Instances]  # Each species' instances, in reading order.
    leftover: Blocks  # The live cells that are in no object.
    active: Blocks  # The part of `leftover` that was changing, and was not seen to repeat.
    walls: Blocks  # The cells in state 6 of a History or Super rule, which kill their neighbours.
    needed_pass_generations: int  # The length of the longest pass that changed this result.

    def within(self, regions: Sequence[Rect], topology: Topology) -> "Separation":
        """Return only the objects whose middles lie in `regions`, and the leftover cells there."""

        def clip(cells: Blocks) -> Blocks:
            return functools.reduce(or_, map(cells.clipped, regions))

        to_middle = np.array([(shape.xs.max() // 2, shape.ys.max() // 2) for shape in self.shapes])
        objects = {}
        for species, instances in self.objects.items():
            middles = instances.corners + to_middle[instances.shape_ids]
            xs, ys = wrap_to_board(topology, *middles.T)
            in_region = np.any([is_inside(region, xs, ys) for region in regions], axis=0)
            if in_region.any():
                objects[species] = instances.select(in_region)
        leftover = clip(self.leftover)
        return self._replace(objects=objects, leftover=leftover, active=clip(self.active))

    def with_only(self, apgcode: str) -> "Separation":
        """Return a copy that keeps only the objects with this apgcode."""
        objects = {
            species: instances
            for species, instances in self.objects.items()
            if species.apgcode == apgcode
        }
        return self._replace(objects=objects)


def hash_shape(xs: Ints, ys: Ints) -> bytes:
    """Return a hash of these cells that does not depend on where they lie or on their order."""
    cells = np.sort((ys - ys.min()) << 32 | xs - xs.min())
    return hashlib.blake2b(cells.tobytes(), digest_size=16).digest()


def splitmix64(numbers: Ints) -> Words:
    """Return the SplitMix64 hash of each number. A sum of these is a good hash of a set."""
    words = numbers.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    return words ^ words >> np.uint64(31)
