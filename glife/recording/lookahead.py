"""Running ahead of the camera, to learn where the pattern goes and when it repeats."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from glife.analysis import Identification, Landmark, identify_in
from glife.analysis.live_cells import without_marks
from glife.core import Cells, Rect, family_of
from glife.core.grid import Ints
from glife.core.rule import has_history
from glife.core.trees import Tree
from glife.engine import ANSWER_WITHIN, Engine
from glife.system import InputError
from glife.system.tasks import OnProgress, Progress

LONGEST_WATCH = 2**15
_COMMON_PERIOD = 120  # A multiple of the commonest periods.


class Cycle(NamedTuple):
    start: int  # A generation by which it has begun.
    period: int


def run_to(engine: Engine, generation: int, progress: OnProgress, stage: str) -> None:
    """Step, with news now and then if it takes long."""
    first = engine.generation
    while engine.generation < generation:
        engine.advance(generation - engine.generation, ANSWER_WITHIN)
        if engine.generation < generation:
            progress(Progress(stage, engine.generation - first, generation - first))


class Scout:
    """Each look starts from the engine as it stood when the scout was made, and returns there."""

    def __init__(self, engine: Engine, progress: OnProgress) -> None:
        self._engine, self._progress = engine, progress
        self.cell_count, self.bounds = engine.cell_count, engine.bounds
        self.topology = engine.topology
        # Identification goes by the live cells, but a film shows the marks too.
        self.has_marks = has_history(engine.rule)

    def bounds_at(self, generations: Sequence[int]) -> list[Rect | None]:
        if list(generations) == [self._engine.generation]:
            return [self.bounds]
        with self._returning():
            found = []
            for generation in generations:
                run_to(self._engine, generation, self._progress, "Looking ahead")
                found.append(self._engine.bounds)
                self._progress(Progress("Looking ahead", len(found), len(generations)))
            return found

    def identify(self, cap: int) -> Identification:
        """What the live cells do within `cap` generations."""

        def identified() -> Identification:
            return identify_in(
                self._engine,
                cap,
                None,
                lambda done: self._progress(Progress("Looking ahead", done, cap)),
            )

        if not self.has_marks:
            return identified()
        try:
            live = without_marks(self._engine.save())
        except InputError:  # Walls under a rule with B0 cannot be analysed, but can be filmed.
            return Identification("unknown")
        with self._returning():
            self._engine.restore(live)
            return identified()

    def cycle_in(self, rect: Rect, whole: Cycle | None = None) -> Cycle:
        """When and how the cells in `rect` repeat.

        The `whole` pattern's cycle gives an exact answer. Without one that begins soon, it
        watches long enough for a glider to cross the scene, and then for four whole periods.
        """
        scene = rect.union(self.bounds)
        watch = min(256 + 8 * max(scene.width, scene.height), LONGEST_WATCH // 4)
        first = self._engine.generation
        seen: list[int] = []
        with self._returning() as before:
            if not whole and isinstance(before, Tree):  # A giant region is slow to watch.
                landmark = Landmark(self._engine)
                self._watch(rect, seen, _COMMON_PERIOD)
                if landmark.displacement(self._engine, self._engine.population) == (0, 0):
                    whole = Cycle(first, _COMMON_PERIOD)
            if whole and whole.period <= LONGEST_WATCH and whole.start - first <= 2 * watch:
                # Marks take another period to settle, and a last generation shows that they have.
                longer = whole.period + 1 if self.has_marks else 0
                states = self._watch(rect, seen, whole.start - first + whole.period + longer)
                if not self.has_marks or states[-1] == states[-1 - whole.period]:
                    period = _shortest_period(states[-whole.period :])
                    return Cycle(first + _settled(states, period), period)
            while watch <= LONGEST_WATCH:
                states = self._watch(rect, seen, watch)
                likely = np.flatnonzero(states[-2 : -2 - watch // 8 : -1] == seen[-1]) + 1
                for period in likely.tolist():
                    if (settled := _settled(states, period)) <= watch // 2:
                        return Cycle(first + settled, period)
                watch *= 2
        raise InputError(
            f"what is in view did not settle into a loop within {len(seen):,} generations; "
            "choose a region that repeats, or start later"
        )

    def _watch(self, rect: Rect, seen: list[int], length: int) -> Ints:
        """Step until `seen` has this many generations' hashes."""
        engine, parities = self._engine, family_of(self._engine.rule).period
        while len(seen) < length:
            cells = engine.save(rect).cells
            code = hash(cells.digest() if isinstance(cells, Tree) else cells)
            seen.append(code ^ engine.generation % parities)
            engine.step(1)
            self._progress(Progress("Finding the loop", len(seen), length))
        return np.array(seen)

    @contextlib.contextmanager
    def _returning(self) -> Iterator[Cells]:
        before = self._engine.save()
        yield before.cells
        self._engine.restore(before)


def _shortest_period(turn: Ints) -> int:
    divisors = (n for n in range(1, len(turn) + 1) if len(turn) % n == 0)
    return next(n for n in divisors if np.array_equal(turn, np.roll(turn, n)))


def _settled(states: Ints, period: int) -> int:
    breaks = np.flatnonzero(states[period:] != states[:-period])
    return int(breaks[-1]) + 1 if len(breaks) else 0
