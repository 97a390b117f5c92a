"""Running a pattern until it shows what it is.

Cells that come back, in place or moved, are proof. Something that throws off spaceships or grows
never comes back, so there the population curve is the evidence, tested by running well ahead.
"""

import time
from array import array
from collections.abc import Callable, Generator
from dataclasses import replace

import numpy as np

from glife.analysis.confirming import (
    Curve,
    Work,
    ash_period,
    follows,
    gun_period,
    look_ahead_distance,
    spreads,
)
from glife.analysis.encounters import last_encounter
from glife.analysis.identification import Identification, speed_of
from glife.analysis.landmarks import Displacement, Landmark
from glife.analysis.naming import canonical_apgcode, gallery_entry
from glife.analysis.snapshot import Snapshot
from glife.analysis.trends import SHORTEST_SPELL, Trend, find_trend, predicted, settled_from
from glife.core.limits import whole_number
from glife.core.rect import Rect
from glife.engine.choosing import EngineName
from glife.engine.protocol import Engine
from glife.engine.universe import Universe, engine_of
from glife.sources import Source
from glife.system import require_callable

DEFAULT_GENERATIONS = 50_000
PATIENCE_SECONDS = 45.0

_FURTHEST_LOOK = 8  # Times the cap. Looking ahead takes long strides, which are cheap.


def identify(
    source: Source | Universe,
    *,
    generations: int | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Identification:
    """Say whether a pattern is a still life, oscillator or spaceship, or settles, or grows.

    `source` is a Pattern, anything that `glife.load` takes, or a Universe, which is left as it
    was. The kind is "unknown" if `generations` are not enough to tell: by default 50,000, or as
    many as fit in 45 seconds. `on_progress` is told now and then how many have been watched.
    """
    require_callable(on_progress, "on_progress")
    seconds = PATIENCE_SECONDS if generations is None else None
    cap = _cap(DEFAULT_GENERATIONS if generations is None else generations)
    if isinstance(source, Universe) and engine is None and memory is None:
        # Its own engine has the right context and budget, and a second would double the memory.
        start = Snapshot.of(engine_of(source))
        try:
            return _finish(_Inquiry(engine_of(source), cap), seconds, on_progress)
        finally:
            start.restore(engine_of(source))
    with Universe(source, engine=engine, memory=memory) as universe:
        return _finish(_Inquiry(engine_of(universe), cap), seconds, on_progress)


def _cap(generations: int) -> int:
    return whole_number(generations, "the number of generations", least=0)


def _finish(
    inquiry: "_Inquiry", seconds: float | None, on_progress: Callable[[int], None] | None
) -> Identification:
    steps, began = inquiry.steps(), time.monotonic()
    while True:
        try:
            watched = next(steps)
        except StopIteration as stop:
            answer: Identification = stop.value
            return answer
        if on_progress:
            on_progress(watched)
        if seconds is not None and time.monotonic() - began > seconds:
            inquiry.out_of_time = True


class _Inquiry:
    """One identification in progress. Generations are counted from its own start."""

    def __init__(self, engine: Engine, cap: int) -> None:
        self.out_of_time = False
        self._engine, self._cap = engine, cap
        self._start = Landmark(engine)
        self._populations = array("q", [engine.population])
        self._trusted_from = 0  # Looking ahead has shown that any trend before this breaks.

    @property
    def _watched(self) -> int:
        return len(self._populations) - 1

    def steps(self) -> Generator[int, None, Identification]:
        origin = self._start.snapshot.cells.bounds
        if origin is None:
            return Identification("empty")
        found = yield from self._reporting(self._watch(origin), interruptible=True)
        found = replace(found or Identification("unknown"), generations=self._watched)
        return (yield from self._reporting(self._named(found), interruptible=False)) or found

    def _reporting(
        self, work: Work[Identification | None], interruptible: bool
    ) -> Generator[int, None, Identification | None]:
        while not (interruptible and self.out_of_time):
            try:
                next(work)
            except StopIteration as stop:
                answer: Identification | None = stop.value
                return answer
            yield self._watched
        return None

    def _watch(self, origin: Rect) -> Work[Identification | None]:
        # The recent landmark catches a short cycle soon. The old one, as in Brent's algorithm,
        # moves only when the count has doubled, so it catches a cycle of any length in the end.
        engine, start = self._engine, self._start
        old = recent = start
        next_review, next_doubling = 8, 8
        while self._watched < self._cap:
            engine.step(1)
            population = engine.population
            self._populations.append(population)
            if not population:
                return Identification("settles", lifespan=self._watched, dies_out=True)
            for landmark in dict.fromkeys((start, recent, old)):
                if moved := landmark.displacement(engine, population):
                    return self._cycle(landmark, moved)
            if self._watched in (next_review, self._cap):
                if found := (yield from self._review(origin)):
                    return found
                recent = Landmark(engine)
                if self._watched >= next_doubling:
                    old, next_doubling = recent, 2 * self._watched
                next_review += max(self._watched // 8, min(self._watched, SHORTEST_SPELL // 2))
            yield
        return None

    def _cycle(self, landmark: Landmark, moved: Displacement) -> Identification:
        period = self._engine.generation - landmark.snapshot.generation
        if landmark is not self._start:
            lifespan = settled_from(np.array(self._populations), period)
            kept = moved if any(moved) else None
            speed = kept and speed_of(kept, period)
            return Identification("settles", period, kept, speed, lifespan=lifespan)
        if any(moved):
            return Identification("spaceship", period, moved, speed_of(moved, period))
        return Identification("still life" if period == 1 else "oscillator", period)

    def _review(self, origin: Rect) -> Work[Identification | None]:
        """What the population says so far. Unless it says something, the engine is put back."""
        engine = self._engine
        if self._watched < self._trusted_from or (engine.topology.width and engine.topology.height):
            return None  # On a finite board nothing escapes or grows for ever.
        populations = np.array(self._populations)
        trend = find_trend(populations)
        if trend is None:
            return None
        distance = look_ahead_distance(engine, trend, self._watched, origin)
        if distance > _FURTHEST_LOOK * self._cap:
            return None
        here, first = Snapshot.of(engine), self._start.snapshot.generation
        found = yield from self._confirmed(
            trend, lambda at: predicted(populations, trend, at - first), distance, origin
        )
        if not found:
            self._trusted_from = engine.generation - first
            here.restore(engine)
        return found

    def _confirmed(
        self, trend: Trend, curve: Curve, distance: int, origin: Rect
    ) -> Work[Identification | None]:
        engine = self._engine
        sizes = yield from follows(engine, curve, distance)
        if sizes is None or not (trend.degree or spreads(sizes)):
            return None
        if trend.degree == 2:
            return Identification("grows", trend.period, by_population=True, growth="quadratic")
        if trend.degree == 1:
            firing = yield from gun_period(engine, trend.period, origin)
            return Identification("grows", firing, by_population=True, growth="linear")
        period = yield from ash_period(engine, trend.period)
        wait = (yield from last_encounter(engine, period)) if period else 0
        if wait > _FURTHEST_LOOK * self._cap or (yield from follows(engine, curve, wait)) is None:
            return None
        return Identification("settles", period, lifespan=trend.start, by_population=True)

    def _named(self, found: Identification) -> Work[Identification | None]:
        start, rule = replace(self._start.snapshot, cells=self._start.shape), self._engine.rule
        cyclic = found.kind in ("still life", "oscillator", "spaceship")
        if cyclic and found.period:
            moved = found.displacement or (0, 0)
            code = yield from canonical_apgcode(start, rule, found.period, moved)
            found = replace(found, apgcode=code)
        period = None if found.kind == "settles" else found.period
        entry = yield from gallery_entry(start, rule, period, cyclic)
        return replace(found, name=entry.name, title=entry.title) if entry else found
