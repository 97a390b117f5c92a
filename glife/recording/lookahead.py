"""Run a pattern before it is recorded, to learn where it goes and when it repeats."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from glife.analysis import CycleCheckpoint, Identification, identify_quickly
from glife.analysis.live_cells import without_marks
from glife.core import Cells, Rect, family_of
from glife.core.grid import Ints
from glife.core.rule import has_history
from glife.core.trees import Tree
from glife.engine import STEP_SLICE_SECONDS, Engine
from glife.system import InputError
from glife.system.tasks import OnProgress, Progress

# The most generations that the search for a cycle runs. A *loop* is a recording of one cycle.
MAX_LOOP_GENERATIONS = 2**15
# The most cells in a pattern that is classified just to choose a recording's length or loop.
MAX_IDENTIFIED_CELLS = 5000
_MAX_IDENTIFIED_GENERATIONS = 12_000  # The most generations that `Lookahead.identify` runs.
# A multiple of the commonest oscillator periods, after which most periodic patterns have recurred.
_COMMON_PERIOD_MULTIPLE = 120


class Cycle(NamedTuple):
    """A repetition: from generation `start` on, the cells recur every `period` generations."""

    start: int  # A generation in the cycle, though not always the earliest.
    period: int


def run_to(engine: Engine, generation: int, on_progress: OnProgress, stage: str) -> None:
    """Advance the engine to a generation, reporting progress, labelled `stage`, if it is slow."""
    first = engine.generation
    while engine.generation < generation:
        engine.advance(generation - engine.generation, STEP_SLICE_SECONDS)
        if engine.generation < generation:
            on_progress(Progress(stage, engine.generation - first, generation - first))


class Lookahead:
    """A source of answers about a pattern's future, which runs the engine and then restores it.

    The attributes describe the pattern as it was when this object was made. `on_progress` is told
    how a long run is going.
    """

    def __init__(self, engine: Engine, on_progress: OnProgress) -> None:
        self._engine = engine
        self._on_progress = on_progress
        self.nonempty_cell_count = engine.nonempty_cell_count
        self.bounds = engine.bounds
        self.topology = engine.topology
        self.reach = family_of(engine.rule).reach  # The most cells that it can spread in a step.
        # A History rule marks dead cells. Identification ignores the marks, but frames show them.
        self.has_history_states = has_history(engine.rule)

    def bounds_at(self, generations: Sequence[int]) -> list[Rect | None]:
        """Return the pattern's bounding box, or None if empty, at some ascending generations."""
        if list(generations) == [self._engine.generation]:
            return [self.bounds]
        with self._restore_afterwards():
            boxes = []
            for generation in generations:
                run_to(self._engine, generation, self._on_progress, "Looking ahead")
                boxes.append(self._engine.bounds)
                self._on_progress(Progress("Looking ahead", len(boxes), len(generations)))
            return boxes

    def identify(self) -> Identification:
        """Classify what the live cells do, such as oscillate, grow or settle."""

        def report(watched: Progress) -> None:
            self._on_progress(Progress("Looking ahead", watched.done, _MAX_IDENTIFIED_GENERATIONS))

        if not self.has_history_states:
            return identify_quickly(self._engine, _MAX_IDENTIFIED_GENERATIONS, None, report)
        try:
            live_cells = without_marks(self._engine.save())
        except InputError:  # Walls under a rule with B0 cannot be analysed, but can be recorded.
            return Identification("unknown")
        with self._restore_afterwards():
            self._engine.restore(live_cells)
            return identify_quickly(self._engine, _MAX_IDENTIFIED_GENERATIONS, None, report)

    def find_cycle(self, region: Rect, whole_cycle: Cycle | None = None) -> Cycle:
        """Find when and how often the cells in `region` repeat, or raise an InputError.

        `whole_cycle` is the cycle of the whole pattern, if that is known. If it begins soon, the
        answer is exact. Otherwise the search runs long enough for a glider to cross the pattern and
        the region, and accepts a period once it has seen that period repeat four times.
        """
        scene = region.union(self.bounds)
        search_length = min(256 + 8 * max(scene.width, scene.height), MAX_LOOP_GENERATIONS // 4)
        first = self._engine.generation
        seen: list[int] = []
        with self._restore_afterwards() as first_cells:
            # A giant region is slow to hash, so see first whether the whole tree comes back soon.
            if not whole_cycle and isinstance(first_cells, Tree):
                checkpoint = CycleCheckpoint(self._engine)
                self._extend_hashes(region, seen, _COMMON_PERIOD_MULTIPLE)
                if checkpoint.displacement(self._engine, self._engine.population) == (0, 0):
                    whole_cycle = Cycle(first, _COMMON_PERIOD_MULTIPLE)

            if (
                whole_cycle
                and whole_cycle.period <= MAX_LOOP_GENERATIONS
                and whole_cycle.start - first <= 2 * search_length
            ):
                length = whole_cycle.start - first + whole_cycle.period
                if self.has_history_states:
                    # Marks take another period to settle, and one more generation shows they have.
                    length += whole_cycle.period + 1
                hashes = self._extend_hashes(region, seen, length)
                if not self.has_history_states or hashes[-1] == hashes[-1 - whole_cycle.period]:
                    period = _shortest_period(hashes[-whole_cycle.period :])
                    return Cycle(first + _index_of_cycle_start(hashes, period), period)

            while search_length <= MAX_LOOP_GENERATIONS:
                hashes = self._extend_hashes(region, seen, search_length)
                recent_newest_first = hashes[-2 : -2 - search_length // 8 : -1]
                candidate_periods = np.flatnonzero(recent_newest_first == seen[-1]) + 1
                for period in candidate_periods.tolist():
                    start = _index_of_cycle_start(hashes, period)
                    if start <= search_length // 2:
                        return Cycle(first + start, period)
                search_length *= 2
        raise InputError(
            f"what is in view did not settle into a loop within {len(seen):,} generations; "
            "choose a region that repeats, or start later"
        )

    def _extend_hashes(self, region: Rect, hashes: list[int], length: int) -> Ints:
        """Step, appending each generation's hash of `region` until `hashes` has `length` items.

        Return all the hashes as an array.
        """
        engine = self._engine
        rule_phases = family_of(engine.rule).period
        while len(hashes) < length:
            cells = engine.save(region).cells
            cells_hash = hash(cells.digest() if isinstance(cells, Tree) else cells)
            hashes.append(cells_hash ^ (engine.generation % rule_phases))
            engine.step(1)
            self._on_progress(Progress("Finding the loop", len(hashes), length))
        return np.array(hashes)

    @contextlib.contextmanager
    def _restore_afterwards(self) -> Iterator[Cells]:
        """Save the engine and yield its cells. Restore it if the block ends without an error."""
        saved = self._engine.save()
        yield saved.cells
        self._engine.restore(saved)


def _shortest_period(cycle_hashes: Ints) -> int:
    """Return the shortest period of a sequence that repeats these hashes for ever."""
    length = len(cycle_hashes)
    divisors = (n for n in range(1, length + 1) if length % n == 0)
    return next(n for n in divisors if np.array_equal(cycle_hashes, np.roll(cycle_hashes, n)))


def _index_of_cycle_start(hashes: Ints, period: int) -> int:
    """Return the first index from which the hashes repeat with this period."""
    mismatches = np.flatnonzero(hashes[period:] != hashes[:-period])
    return int(mismatches[-1]) + 1 if len(mismatches) else 0
