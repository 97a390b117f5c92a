"""Running a pattern until it shows what it is.

Cells that come back, in place or moved, are proof. Something that throws off spaceships or grows
never comes back, so there the population curve is the evidence, tested by running well ahead.
"""

import math
import time
from array import array
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glife.analysis.confirming import (
    Curve,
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
from glife.analysis.trends import SHORTEST_SPELL, Trend, find_trend, predicted, settled_from
from glife.api import Source, Universe, engine_of
from glife.core import Rect
from glife.core.limits import whole_number
from glife.engine import Engine, EngineName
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
    wanted = DEFAULT_GENERATIONS if generations is None else generations
    cap = whole_number(wanted, "the number of generations", least=0)
    if isinstance(source, Universe) and engine is None and memory is None:
        # Its own engine has the right context and budget, and a second would double the memory.
        return identify_in(engine_of(source), cap, seconds, on_progress)
    with Universe(source, engine=engine, memory=memory) as universe:
        return _Inquiry(engine_of(universe), cap, seconds, on_progress).answer()


def identify_in(
    engine: Engine, cap: int, seconds: float | None, on_progress: Callable[[int], None] | None
) -> Identification:
    """`identify`, in an engine that is put back afterwards."""
    start = engine.save()
    try:
        return _Inquiry(engine, cap, seconds, on_progress).answer()
    finally:
        engine.restore(start)


class _OutOfTimeError(Exception):
    pass


class _Inquiry:
    """One identification in progress. Generations are counted from its own start."""

    def __init__(
        self,
        engine: Engine,
        cap: int,
        seconds: float | None,
        on_progress: Callable[[int], None] | None,
    ) -> None:
        self._engine, self._cap, self._on_progress = engine, cap, on_progress
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._start = Landmark(engine)
        self._populations = array("q", [engine.population])
        self._trusted_from = 0  # Looking ahead has shown that any trend before this breaks.

    @property
    def _watched(self) -> int:
        return len(self._populations) - 1

    def answer(self) -> Identification:
        if (origin := self._start.snapshot.bounds) is None:
            return Identification("empty")
        try:
            found = self._watch(origin)
        except _OutOfTimeError:
            found = None
        return self._named(replace(found or Identification("unknown"), generations=self._watched))

    def _report(self) -> None:
        if self._on_progress:
            self._on_progress(self._watched)

    def _tick(self) -> None:
        self._report()
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError

    def _watch(self, origin: Rect) -> Identification | None:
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
                if found := self._review(origin):
                    return found
                recent = Landmark(engine)
                if self._watched >= next_doubling:
                    old, next_doubling = recent, 2 * self._watched
                next_review += max(self._watched // 8, min(self._watched, SHORTEST_SPELL // 2))
            self._tick()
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

    def _review(self, origin: Rect) -> Identification | None:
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
        here, first = engine.save(), self._start.snapshot.generation
        found = self._confirmed(
            trend, lambda at: predicted(populations, trend, at - first), distance, origin
        )
        if not found:
            self._trusted_from = engine.generation - first
            engine.restore(here)
        return found

    def _confirmed(
        self, trend: Trend, curve: Curve, distance: int, origin: Rect
    ) -> Identification | None:
        engine = self._engine
        sizes = follows(engine, curve, distance, self._tick)
        if sizes is None or not (trend.degree or spreads(sizes)):
            return None
        if trend.degree == 2:
            return Identification("grows", trend.period, by_population=True, growth="quadratic")
        if trend.degree == 1:
            firing = gun_period(engine, trend.period, origin, self._tick)
            return Identification("grows", firing, by_population=True, growth="linear")
        period = ash_period(engine, trend.period, self._tick)
        wait = last_encounter(engine, period, self._tick) if period else 0
        if wait > _FURTHEST_LOOK * self._cap or follows(engine, curve, wait, self._tick) is None:
            return None
        return Identification("settles", period, lifespan=trend.start, by_population=True)

    def _named(self, found: Identification) -> Identification:
        start = replace(self._start.snapshot, cells=self._start.shape)
        cyclic = found.kind in ("still life", "oscillator", "spaceship")
        if cyclic and found.period:
            moved = found.displacement or (0, 0)
            code = canonical_apgcode(start, found.period, moved, self._report)
            found = replace(found, apgcode=code)
        period = None if found.kind == "settles" else found.period
        entry = gallery_entry(start, period, cyclic, self._report)
        return replace(found, name=entry.name, title=entry.title) if entry else found
