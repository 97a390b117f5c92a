"""Running ahead of the camera, to learn where the pattern goes and when it repeats."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np

from glife.analysis import Identification, identify
from glife.core.errors import InputError
from glife.core.rect import Rect
from glife.core.rule import phases
from glife.engine.protocol import ANSWER_WITHIN, Engine
from glife.engine.universe import Universe, engine_of
from glife.recording.shot import Progress

_LONGEST_WATCH = 2**15


def run_to(engine: Engine, generation: int, progress: Progress, stage: str) -> None:
    """Step, with news now and then if it takes long."""
    first = engine.generation
    while engine.generation < generation:
        engine.advance(generation - engine.generation, ANSWER_WITHIN)
        if engine.generation < generation:
            progress(stage, engine.generation - first, generation - first)


class Scout:
    """Each look starts from the universe as it stood when the scout was made, and returns there."""

    def __init__(self, universe: Universe, progress: Progress) -> None:
        self._universe, self._engine, self._progress = universe, engine_of(universe), progress
        self.population, self.bounds = universe.population, universe.bounds
        self.topology = universe.topology

    def bounds_at(self, generations: Sequence[int]) -> list[Rect | None]:
        if list(generations) == [self._engine.generation]:
            return [self.bounds]
        with self._returning():
            found = []
            for generation in generations:
                run_to(self._engine, generation, self._progress, "Looking ahead")
                found.append(self._engine.bounds)
                self._progress("Looking ahead", len(found), len(generations))
            return found

    def identify(self, cap: int) -> Identification:
        return identify(
            self._universe,
            generations=cap,
            on_progress=lambda done: self._progress("Looking ahead", done, cap),
        )

    def cycle_in(self, rect: Rect) -> tuple[int, int]:
        """The generation from which the cells in `rect` repeat, and their period.

        It watches long enough for a glider to cross the scene, and then for four whole periods.
        """
        engine, scene = self._engine, rect.union(self.bounds)
        watch = min(256 + 8 * max(scene.width, scene.height), _LONGEST_WATCH // 4)
        first, parities = engine.generation, len(phases(engine.rule))
        seen: list[int] = []
        with self._returning():
            while watch <= _LONGEST_WATCH:
                while len(seen) < watch:
                    seen.append(hash(engine.read(rect)) ^ engine.generation % parities)
                    engine.step(1)
                    self._progress("Finding the loop", len(seen), watch)
                states = np.array(seen)
                for period in np.flatnonzero(states[-2 : -2 - watch // 8 : -1] == seen[-1]) + 1:
                    breaks = np.flatnonzero(states[period:] != states[:-period])
                    settled = int(breaks[-1]) + 1 if len(breaks) else 0
                    if settled <= watch // 2:
                        return first + settled, int(period)
                watch *= 2
        raise InputError(
            f"what is in view did not settle into a loop within {len(seen):,} generations; "
            "choose a region that repeats, or start later"
        )

    @contextlib.contextmanager
    def _returning(self) -> Iterator[None]:
        before = self._universe.pattern()
        yield
        self._universe.reset(before)
