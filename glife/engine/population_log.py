"""The record of a run's population at evenly spaced generations, which the engines fill in."""

import numpy as np

from glife.core.grid import Ints
from glife.core.limits import DEFAULT_MEMORY, format_bytes
from glife.system import CapacityError

# With samples further apart than this many generations, it costs less to stop and count at each
# than to count every generation while stepping.
_MAX_DENSE_INTERVAL = 2048
_MAX_POPULATION = 2**63 - 1


class PopulationLog:
    """The populations at the generations `start`, `start + every` and so on: its *samples*.

    They go into `counts`, which has a zero for each at first. Two engines that run the same cells
    may both write to one log.
    """

    def __init__(self, start: int, every: int, counts: Ints) -> None:
        self.every = every
        self.counts = counts
        self.start = start

    @property
    def is_dense(self) -> bool:
        """Whether the samples are close enough for an engine to gain by counting as it steps."""
        return self.every <= _MAX_DENSE_INTERVAL

    @property
    def last_generation(self) -> int:
        """The generation of the last sample."""
        return self.start + (len(self.counts) - 1) * self.every

    def next_sample(self, generation: int) -> int:
        """Return the generation of the first sample after `generation`."""
        return self.start + self._next_index(generation) * self.every

    def record(self, generation: int, population: int) -> None:
        """Record the population at a generation that is sampled."""
        if population > _MAX_POPULATION:
            raise CapacityError(
                f"the population at generation {generation:,} is too large for an array of int64; "
                "step the universe and read its `population` instead"
            )
        self.counts[(generation - self.start) // self.every] = population

    def record_run(self, generation: int, populations: Ints) -> None:
        """Record the samples among the populations of the generations that follow `generation`."""
        first = self._next_index(generation)
        samples = populations[self.next_sample(generation) - generation - 1 :: self.every]
        self.counts[first : first + len(samples)] = samples

    def record_cycle(self, generation: int, generations: int, cycle: Ints) -> None:
        """Record so many `generations` after `generation`, whose populations repeat `cycle`."""
        first = self._next_index(generation)
        end = self._next_index(generation + generations)
        first_phase = self.next_sample(generation) - generation - 1
        for number in range(len(cycle)):
            phase = (first_phase + number * self.every) % len(cycle)
            self.counts[first + number : end : len(cycle)] = cycle[phase]

    def _next_index(self, generation: int) -> int:
        """Return the place in `counts` of the first sample after `generation`."""
        return (generation - self.start) // self.every + 1


def allocate_counts(runs: int, generations: int, every: int, memory: int | None = None) -> Ints:
    """Return zeros with a row for each run, and a column for each sample of its population.

    Raise CapacityError if they would take more than `memory` bytes, or the default budget.
    """
    samples = generations // every + 1
    budget = memory or DEFAULT_MEMORY
    if max(runs, 1) * samples * np.dtype(np.int64).itemsize > budget:
        raise CapacityError(
            f"so many populations would take over {format_bytes(budget)}; "
            "count fewer generations, or raise `every`"
        )
    return np.zeros((runs, samples), np.int64)
