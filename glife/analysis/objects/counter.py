"""The object counter turns a snapshot into a `Census`.

Importing this module loads numba, and compiles the census's loops.
"""

from dataclasses import replace

import numpy as np

from glife.analysis.live_cells import WalledRule, base_rule, wall_cells, without_walls
from glife.analysis.objects import loops
from glife.analysis.objects.names import find_names
from glife.analysis.objects.patches import Walls
from glife.analysis.objects.results import Census, CensusObject, commonest_first
from glife.analysis.objects.separate import separate
from glife.analysis.objects.shapes import ShapeCache
from glife.analysis.objects.species import Separation
from glife.api import pattern_of
from glife.core import LIFE, Blocks, Rect, Rule, Snapshot, as_two_state, family_of, grid
from glife.core.blocks import BLOCK
from glife.system.tasks import OnProgress, ignore_progress

# The side, in cells, of the grid squares by which unsettled cells are clustered. Cells are in one
# cluster if their squares touch.
_CLUSTER_SQUARE_SIDE = 16
# The largest population that is clustered cell by cell. More are taken 64 x 64 cells at a time.
_MAX_CELLS_CLUSTERED_SINGLY = 2**20
# The offsets, as complex numbers dy + dx * 1j, to the four neighbours of a grid square that follow
# it in reading order. They reach each pair of touching squares once.
_FORWARD_NEIGHBOUR_OFFSETS = 1j, 1 - 1j, 1, 1 + 1j


class ObjectCounter:
    """A counter of the objects in snapshots under one rule, which caches the objects it has met.

    A snapshot under a History or Super rule must first be reduced, by `without_marks`, to its live
    cells and its state-6 cells.
    """

    def __init__(self, rule: Rule) -> None:
        self._rule = base_rule(rule)
        self._cache = ShapeCache(as_two_state(self._rule))

    def separate(
        self,
        snapshot: Snapshot,
        on_progress: OnProgress,
        target_pass_generations: int | None = None,
    ) -> Separation:
        """Split the snapshot's live cells into objects and leftover cells.

        The cells are run several times, each *pass* longer than the last, to see which interact.
        The passes stop after the first one of at least `target_pass_generations`. With None, they
        stop at the default length.
        """
        family = family_of(snapshot.rule)
        walls = Walls()
        if isinstance(family, WalledRule):
            walls = Walls(wall_cells(snapshot).blocks(), family.neighbour_mask)
        live = without_walls(snapshot).cells.blocks()
        topology = snapshot.topology
        return separate(live, walls, topology, self._cache, on_progress, target_pass_generations)

    def make_census(
        self, snapshot: Snapshot, separation: Separation, on_progress: OnProgress, *, settled: bool
    ) -> Census:
        """Name and sort the objects that were separated from `snapshot`, and return the census.

        `settled` says that the pattern was shown to have settled, and is only recorded.
        """
        empty = Snapshot(Blocks.empty(), self._rule, snapshot.topology, snapshot.generation)
        names = find_names(separation.objects, self._rule, on_progress)
        objects = []
        for species, (corners, shape_ids) in separation.objects.items():
            corners.flags.writeable = False
            found = CensusObject(
                apgcode=species.apgcode,
                name=names[species],
                kind=species.kind,
                period=species.period,
                count=len(corners),
                places=corners,
                _shape_numbers=shape_ids,
                _shapes=separation.shapes,
                _universe=empty,
            )
            objects.append(found)
        objects.sort(key=commonest_first)
        rest = pattern_of(replace(empty, cells=separation.leftover))
        active = _cluster_bounds(separation.active)
        return Census(snapshot.generation, rest.population, tuple(objects), active, rest, settled)


def _cluster_bounds(cells: Blocks) -> tuple[Rect, ...]:
    """Return a rectangle round each cluster of cells, the most populous first."""
    unit = 1 if cells.population <= _MAX_CELLS_CLUSTERED_SINGLY else BLOCK
    xs, ys, populations = cells.count_by_square(unit)
    square_side = max(unit, _CLUSTER_SQUARE_SIDE)
    squares, square_of_unit = grid.group(xs // square_side, ys // square_side)
    parents = np.arange(len(squares))
    for offset in _FORWARD_NEIGHBOUR_OFFSETS:
        neighbours, is_occupied = grid.find(squares, squares + offset)
        loops.union_pairs(parents, np.flatnonzero(is_occupied), neighbours[is_occupied])
    cluster_of_unit = parents[square_of_unit]
    order = np.argsort(cluster_of_unit, kind="stable")
    starts = np.flatnonzero(np.diff(cluster_of_unit[order], prepend=-1))
    positions = np.column_stack([xs, ys])[order]
    corners = np.minimum.reduceat(positions, starts)
    sizes = np.maximum.reduceat(positions, starts) - corners + unit
    ranking = np.argsort(-np.add.reduceat(populations[order], starts), kind="stable")
    return tuple(map(Rect._make, np.hstack([corners, sizes])[ranking].tolist()))


# Counting a small still life makes numba compile every loop now.
ObjectCounter(LIFE).separate(Snapshot(Blocks.filled(Rect(0, 0, 2, 2))), ignore_progress)
