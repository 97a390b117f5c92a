"""Hashing and running a short list of cells alone, in compiled code.

A *packed* cell is the one integer y * ROW_STRIDE + x. The census's `loops` step a sorted list of
them that ends with the sentinel END. An object's *shift* is its packed displacement in one period.
"""

from typing import NamedTuple

import numpy as np

from glife.analysis.objects import loops
from glife.analysis.objects.components import SparseStepper
from glife.analysis.objects.loops import END, MAX_GROWTH_PER_STEP, NO_EDGES, Bytes
from glife.analysis.search.ash.arrays import lazy_zeros
from glife.core.grid import Ints
from glife.system.compiling import jit_inline, jit_shared

MAX_CELLS = 2**15  # The longest list.

# The rows of `Stepper.lists`.
CELLS = 0  # The list in hand, which stays as it is while it is run.
CURRENT = 1  # The generation that the run has reached.
COMPONENTS = 2  # The id of the component of each CURRENT cell, if they are being traced.
_NEXT = 3
_NEXT_COMPONENTS = 4

# A run is given up beyond this multiple of its first population, and this many more cells.
_MAX_GROWTH_FACTOR = 8
_MAX_GROWTH_CELLS = 256


class Stepper(NamedTuple):
    """A rule as the census's loops take it, and room to run one list."""

    lists: Ints
    parents: Ints  # The union-find forest of the components.
    outcomes: Bytes
    relevant_bits: int
    wall_sites: Ints  # There are none.
    cell_steps: Ints  # One number, to which each step adds its population.


def new_stepper(rule: SparseStepper) -> Stepper:
    """Return the arrays for running lists under a rule."""
    lists = lazy_zeros(_NEXT_COMPONENTS + 1, MAX_GROWTH_PER_STEP * MAX_CELLS + 1)
    parents = np.zeros(MAX_CELLS, np.int64)
    cell_steps = np.zeros(1, np.int64)
    return Stepper(lists, parents, rule.outcomes, rule.relevant_bits, np.array([END]), cell_steps)


@jit_shared
def hash_cells(cells: Ints) -> int:
    """Return a hash of packed cells that does not depend on where they lie or on their order."""
    first = END
    for cell in cells:
        first = min(first, cell)
    total = np.uint64(0)
    for cell in cells:  # This sums the SplitMix64 hashes, as the census does.
        word = np.uint64(cell - first) + np.uint64(0x9E3779B97F4A7C15)
        word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        total += word ^ word >> np.uint64(31)
    return int(np.int64(total))


@jit_shared
def sort(numbers: Ints) -> None:
    """Sort an array in place, by Shell's method. numba's own sort allocates memory."""
    gap = len(numbers)
    while gap > 1:
        gap = gap // 3 + 1
        for end in range(gap, len(numbers)):
            number = numbers[end]
            index = end
            while index >= gap and numbers[index - gap] > number:
                numbers[index] = numbers[index - gap]
                index -= gap
            numbers[index] = number


@jit_inline
def begin_run(stepper: Stepper, population: int) -> None:
    """Make the sorted CELLS the CURRENT generation, with each cell in a component of its own."""
    lists = stepper.lists
    for index in range(population):
        lists[CURRENT, index] = lists[CELLS, index]
        lists[COMPONENTS, index] = stepper.parents[index] = index
    lists[CURRENT, population] = END


@jit_shared
def step_list(stepper: Stepper, traces: bool, merge_ambiguous: bool) -> int:
    """Step the CURRENT cells, and return their new population.

    With `traces`, components that interact are merged. `merge_ambiguous` is as for `loops.step`.
    """
    lists = stepper.lists
    population = loops.step(
        lists[CURRENT],
        lists[COMPONENTS],
        lists[_NEXT],
        lists[_NEXT_COMPONENTS],
        stepper.outcomes,
        NO_EDGES,
        stepper.wall_sites,
        stepper.parents[: MAX_CELLS if traces else 0],
        stepper.relevant_bits,
        merge_ambiguous,
    )
    for index in range(population + 1):
        lists[CURRENT, index] = lists[_NEXT, index]
        lists[COMPONENTS, index] = lists[_NEXT_COMPONENTS, index]
    stepper.cell_steps[0] += population
    return population


@jit_shared
def find_period_and_shift(stepper: Stepper, population: int, max_period: int) -> tuple[int, int]:
    """Sort the CELLS, run them alone, and return their period and shift, or 0 and 0."""
    lists = stepper.lists
    sort(lists[CELLS, :population])
    begin_run(stepper, population)
    max_population = min(_MAX_GROWTH_FACTOR * population + _MAX_GROWTH_CELLS, MAX_CELLS)
    for period in range(1, max_period + 1):
        current_population = step_list(stepper, False, False)
        if not 0 < current_population <= max_population:
            break
        if current_population == population:
            shift = lists[CURRENT, 0] - lists[CELLS, 0]
            differences = 0
            for index in range(population):
                differences |= lists[CURRENT, index] - lists[CELLS, index] - shift
            if not differences:
                return period, shift
    return 0, 0
