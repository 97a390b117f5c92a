"""The sparse stepper runs lists of cells, to learn which of them affect each other or repeat.

A *packed* cell is the one integer y * 2^32 + x. A *component* is a set of cells that have affected
each other during a run. A *patch* is a rectangle of the universe with a margin of its surroundings,
and its *rim* is the outer edge of that margin, where an object may have been cut in two.
"""

from typing import NamedTuple

import numpy as np

from glife.analysis.objects import loops
from glife.analysis.objects.loops import (
    ALIVE_NEXT,
    BIRTH_SUPPRESSED,
    END,
    MAX_GROWTH_PER_STEP,
    NO_EDGES,
    RIM,
)
from glife.analysis.objects.patches import Patch
from glife.core.grid import Ints
from glife.core.rules.two_state import ALL_NEIGHBOURHOODS, CENTRE_BIT, NextStateTable
from glife.system.tasks import OnProgress, Progress

_EMPTY = np.empty(0, np.int64)
_NO_WALL_SITES = np.array([END])  # No site is on or beside a wall (History's state 6).
_MAX_GROWTH_FACTOR = 4  # A run is given up beyond this multiple of its initial population.
_ALWAYS_ALLOWED_POPULATION = 2**14  # No run is given up at or below this, however it grew.
_CELLS_PER_PROGRESS_REPORT = 2**20


class Components(NamedTuple):
    """A patch's components after a run. A component's id is the index of its first initial cell.

    Every field but `id_of_initial_cell` leaves out the components that have died out, and those
    that began with a cell in the patch's rim.
    """

    id_of_initial_cell: Ints  # The component id of each of the patch's cells.
    ids: Ints  # The id of each component.
    final_cells: Ints  # The packed cells at the end of the run, grouped by component.
    starts: Ints  # The index in `final_cells` at which each component's cells begin.
    sizes: Ints  # The number of final cells in each component.


class SparseStepper:
    """A stepper for sorted lists of packed cells, under a two-state rule without B0.

    `table` has the next state for each 3 x 3 neighbourhood.
    """

    def __init__(self, table: NextStateTable) -> None:
        bits = 1 << np.arange(9)
        can_change_outcome = (table[ALL_NEIGHBOURHOODS ^ bits[:, None]] != table).any(axis=1)
        self.relevant_bits = CENTRE_BIT | int(bits[can_change_outcome].sum())
        some_subset_lives = table.copy()
        for bit in bits:
            some_subset_lives |= some_subset_lives[ALL_NEIGHBOURHOODS & ~bit]
        is_suppressed = (some_subset_lives > table) & (ALL_NEIGHBOURHOODS & CENTRE_BIT == 0)
        outcomes = ALIVE_NEXT * table | np.where(is_suppressed, BIRTH_SUPPRESSED, 0)
        self.outcomes = outcomes.astype(np.uint8)

    def step(self, cells: Ints) -> Ints:
        """Return the next generation on the infinite plane. Neither list ends with a sentinel."""
        next_cells = np.empty(MAX_GROWTH_PER_STEP * len(cells) + 1, np.int64)
        population = loops.step(
            cells=np.append(cells, END),
            component_ids=_EMPTY,
            next_cells=next_cells,
            next_component_ids=_EMPTY,
            outcomes=self.outcomes,
            edges=NO_EDGES,
            wall_sites=_NO_WALL_SITES,
            parents=_EMPTY,
            relevant_bits=0,
            merge_ambiguous=False,
        )
        return next_cells[:population].copy()

    def trace_components(
        self, patch: Patch, generations: int, on_progress: OnProgress
    ) -> Components | None:
        """Run a patch for `generations` and return its components, or None if it grows too much."""
        initial_population = len(patch.cells) - 1
        max_population = _population_limit(initial_population)
        parents = np.arange(initial_population)
        # Row 0 has the cells, and row 1 their components. Pages that are never written cost
        # nothing, so there is space for the worst case.
        current = np.empty((2, MAX_GROWTH_PER_STEP * max_population + 1), np.int64)
        spare = np.empty_like(current)
        current[0, : initial_population + 1] = patch.cells
        current[1, :initial_population] = parents
        population = initial_population
        cells_since_report = 0
        for elapsed in range(generations):
            if population > max_population:
                return None
            population = loops.step(
                current[0],
                current[1],
                spare[0],
                spare[1],
                self.outcomes,
                patch.edges,
                patch.wall_sites,
                parents,
                self.relevant_bits,
                2 * elapsed >= generations,  # Ambiguous merges wait for the run's second half.
            )
            current, spare = spare, current
            cells_since_report += population
            if cells_since_report > _CELLS_PER_PROGRESS_REPORT:
                cells_since_report = 0
                on_progress(Progress())
        loops.union_pairs(parents, _EMPTY, _EMPTY)
        return _group_final_cells(patch, parents, current[0], parents[current[1, :population]])

    def find_periods(self, cells: Ints, starts: Ints, sizes: Ints, max_period: int) -> Ints:
        """Return the period of each component when it is run alone, or 0 if none is found.

        Component i is `cells[starts[i] : starts[i] + sizes[i]]`.
        """
        capacity = MAX_GROWTH_PER_STEP * _population_limit(int(sizes.max(initial=0))) + 1
        scratch = np.empty(2 * capacity + 1, np.int64)
        periods = np.zeros(len(starts), np.int64)
        loops.find_periods(cells, starts, sizes, self.outcomes, scratch, periods, max_period)
        return periods

    def find_period(self, cells: Ints, max_period: int) -> int:
        """Return the period of some cells when they are run alone, or 0 if none is found."""
        (period,) = self.find_periods(cells, np.array([0]), np.array([len(cells)]), max_period)
        return int(period)


def _population_limit(initial_population: int) -> int:
    """Return the population beyond which a run is given up."""
    return max(_MAX_GROWTH_FACTOR * initial_population, _ALWAYS_ALLOWED_POPULATION)


def _group_final_cells(
    patch: Patch, id_of_initial_cell: Ints, final_cells: Ints, id_of_final_cell: Ints
) -> Components:
    """Group the final cells by their component ids, leaving out components that reach the rim."""
    reaches_rim = np.zeros(len(id_of_initial_cell), bool)
    reaches_rim[id_of_initial_cell[patch.zones == RIM]] = True
    kept = np.flatnonzero(~reaches_rim[id_of_final_cell])
    # One number holds a cell's component and its index, since plain sorting is much the fastest.
    sort_keys = np.sort(id_of_final_cell[kept] << 32 | kept)
    ids = sort_keys >> 32
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    sizes = np.diff(starts, append=len(ids))
    return Components(
        id_of_initial_cell, ids[starts], final_cells[sort_keys & 2**32 - 1], starts, sizes
    )
