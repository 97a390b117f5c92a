"""Identifying the parts into which `clusters` splits ash, with the census's own code.

A *part* is a sorted array of *packed* cells, each the one integer y * ROW_STRIDE + x. It is one
object, unless it is *ambiguous*: then it is a cluster that the census may split in more than one
way. A *pass* runs cells for some generations, and claims those that repeat by themselves.
"""

import numpy as np

from glife.analysis.objects.loops import ROW_STRIDE
from glife.analysis.objects.patches import Walls
from glife.analysis.objects.separate import PassConfig, separate_pass
from glife.analysis.objects.shapes import ShapeCache
from glife.analysis.objects.species import DEFAULT_MAX_PASS_GENERATIONS, Species
from glife.analysis.search.ash.results import AshObject
from glife.core import Blocks, Topology, grid
from glife.core.grid import Ints, Mask
from glife.core.rules.two_state import TwoState
from glife.system.tasks import ignore_progress

# An ambiguous part is split in each of its phases. Beyond this period a census is the quicker.
_MAX_AMBIGUOUS_PERIOD = 32
# The lengths of the census's passes that may have the last word on a part of period 1 or 2.
_SHORT_PASS_GENERATIONS = 4, 36
_LONG_PASS_PERIODS = 12  # The length of a pass that stands for the census's longest, in periods.
_PASS_HALO = 32  # Any will do, as a part is small enough to be run whole.


def ash_object(species: Species) -> AshObject:
    """Return the description of a species that a `SoupCounter` gives."""
    return AshObject(species.apgcode, species.kind, species.period, species.shape_hashes)


class PartTable:
    """The objects of each part that has been identified. Parts are numbered as they are added."""

    def __init__(self, family: TwoState) -> None:
        self.shapes = ShapeCache(family)
        self.objects: list[AshObject] = []
        self._index_of_object: dict[AshObject, int] = {}
        self._members = np.empty(0, np.int64)  # Each part's indices into `objects`, end to end.
        self._starts = np.zeros(1, np.int64)  # Where each part's begin, and where the last's end.

    def __len__(self) -> int:
        return len(self._starts) - 1

    def add(self, parts: list[Ints], are_ambiguous: Mask) -> None:
        """Identify some more parts."""
        members: list[int] = []
        ends = []
        for cells, is_ambiguous in zip(parts, are_ambiguous, strict=True):
            members += map(self._index_of, self._identify(cells, is_ambiguous))
            ends.append(len(self._members) + len(members))
        self._members = np.append(self._members, np.array(members, np.int64))
        self._starts = np.append(self._starts, ends)

    def are_in_doubt(self, part_numbers: Ints) -> Mask:
        """Return, for each part, whether only a census of its whole soup can count it."""
        return np.equal(self._starts[part_numbers + 1], self._starts[part_numbers])

    def objects_of(self, part_numbers: Ints) -> tuple[Ints, Ints]:
        """Return each object in these parts, as indices into `part_numbers` and into `objects`."""
        starts = self._starts[part_numbers]
        owners, ranks = grid.enumerate_groups(self._starts[part_numbers + 1] - starts)
        return owners, self._members[starts[owners] + ranks]

    def _index_of(self, found: AshObject) -> int:
        if found not in self._index_of_object:
            self._index_of_object[found] = len(self.objects)
            self.objects.append(found)
        return self._index_of_object[found]

    def _identify(self, cells: Ints, is_ambiguous: bool) -> list[AshObject]:
        """Return the objects in a part, or none if they are in doubt."""
        if is_ambiguous:
            return self._split_ambiguous(cells)
        species = self.shapes.species_of(cells, DEFAULT_MAX_PASS_GENERATIONS)
        return [ash_object(species)] if species else []

    def _split_ambiguous(self, cells: Ints) -> list[AshObject]:
        """Return the objects that the census finds in a cluster, or none if they may vary."""
        stepper = self.shapes.stepper
        period = stepper.find_period(cells, _MAX_AMBIGUOUS_PERIOD)
        lengths = _SHORT_PASS_GENERATIONS if period <= 2 else [_LONG_PASS_PERIODS * period]
        results = set()
        for _ in range(period):
            *shorter, longest = (self._split(cells, generations) for generations in lengths)
            # What a shorter pass leaves over, a longer one goes over again.
            results |= {longest, *filter(None, shorter)}
            cells = stepper.step(cells)
        return list(results.pop()) if len(results) == 1 else []

    def _split(self, cells: Ints, generations: int) -> tuple[AshObject, ...]:
        """Return the sorted objects that one pass finds, or none if it leaves any cell over."""
        blocks = Blocks.from_cells(cells % ROW_STRIDE, cells // ROW_STRIDE)
        config = PassConfig(generations, _PASS_HALO)
        result = separate_pass(blocks, Walls(), Topology(), config, self.shapes, ignore_progress)
        if result.leftover:
            return ()
        shapes = (self.shapes.shapes[id_] for batch in result.batches for id_ in batch.shape_ids)
        return tuple(sorted(ash_object(shape.species) for shape in shapes))
