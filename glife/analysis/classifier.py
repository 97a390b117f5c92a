"""Running a pattern until it shows what it is.

Cells that come back, in place or moved, are proof. Something that throws off spaceships or grows
never comes back, so there the population curve is the evidence, tested by running well ahead.
"""

import functools
from array import array
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glife.analysis.cycles import Displacement, Landmark, comes_back, lifespan_of
from glife.analysis.identification import Identification, speed_of
from glife.analysis.live_cells import base_rule
from glife.analysis.motion import LARGEST_ASH, SteadyMotion, ash_period, last_encounter
from glife.analysis.stepping import Tick, leap, put_back
from glife.analysis.trends import (
    MODULUS,
    SHORTEST_SPELL,
    Curve,
    Trend,
    find_trend,
    follows,
    gun_period,
    leaves_curve_by,
    look_ahead_distance,
    predicted,
    settled_from,
    spreads,
)
from glife.core import Rect, Snapshot
from glife.engine import Engine

_FURTHEST_LOOK = 8  # Times the cap. Looking ahead takes long strides, which are cheap.
_LONGEST_WALK = 400_000  # Generations. A longer look ahead leaps, if it can.


class Inquiry:
    """Watches an engine's cells, generation by generation, counted from where they stand now.

    On that engine it looks ahead only some way past `cap`. If it `looks_far`, HashLife tests each
    trend much further.
    """

    def __init__(self, engine: Engine, cap: int, tick: Tick, *, looks_far: bool = True) -> None:
        self._engine, self._cap, self._tick, self._looks_far = engine, cap, tick, looks_far
        # The recent landmark catches a short cycle soon. The old one, as in Brent's algorithm,
        # moves only when the count has doubled, so it catches a cycle of any length in the end.
        self.start = self._old = self._recent = Landmark(engine)
        self._next_review = self._next_doubling = 8
        self._populations = array("q", [engine.population % MODULUS])
        self._trusted_from = 0  # Looking ahead has shown that any trend before this breaks.

    @property
    def watched(self) -> int:
        return len(self._populations) - 1

    @property
    def trusted_from(self) -> int:
        """The engine's generation by which the last trend was seen to break."""
        return self.start.snapshot.generation + self._trusted_from

    def watch(self, until: int) -> Identification | None:
        """If it finds nothing, it can be asked to go on."""
        engine = self._engine
        if (origin := self.start.snapshot.bounds) is None:
            return Identification("empty")
        while self.watched < until:
            leap(engine, 1, self._tick)
            population = engine.population
            self._populations.append(population % MODULUS)
            if not population:
                return Identification("settles", lifespan=self.watched, dies_out=True)
            for landmark in dict.fromkeys((self.start, self._recent, self._old)):
                if moved := landmark.displacement(engine, population):
                    return self._cycle(landmark, moved)
            if self.watched >= self._next_review or self.watched == until:
                if found := self._review(origin):
                    return found
                self._recent = Landmark(engine)
                if self.watched >= self._next_doubling:
                    self._old, self._next_doubling = self._recent, 2 * self.watched
                self._next_review += max(self.watched // 8, min(self.watched, SHORTEST_SPELL // 2))
        return None

    def _cycle(self, landmark: Landmark, moved: Displacement) -> Identification:
        period = self._engine.generation - landmark.snapshot.generation
        if landmark is not self.start:
            lifespan = self._lifespan(landmark, period)
            kept = moved if any(moved) else None
            speed = kept and speed_of(kept, period)
            return Identification("settles", period, kept, speed, lifespan=lifespan)
        if any(moved):
            return Identification("spaceship", period, moved, speed_of(moved, period))
        return Identification("still life" if period == 1 else "oscillator", period)

    def _lifespan(self, settled: Landmark, period: int) -> int:
        engine, tick = self._engine, self._tick
        if base_rule(engine.rule).states == 2:
            return settled_from(np.array(self._populations), period)
        start, by = self.start.snapshot, settled.snapshot.generation
        return lifespan_of(engine, start, by, lambda: comes_back(engine, period, tick), tick)

    def _review(self, origin: Rect) -> Identification | None:
        """What the population says so far. Unless it says something, the engine is put back."""
        engine = self._engine
        if self.watched < self._trusted_from or (engine.topology.width and engine.topology.height):
            return None  # On a finite board nothing escapes or grows for ever.
        populations = np.array(self._populations)
        trend = find_trend(populations)
        if trend is None or (trend.degree == 2 and engine.topology.bounded):
            return None  # A strip has room only for linear growth.
        distance = look_ahead_distance(engine, trend, self.watched, origin)
        if distance > _FURTHEST_LOOK * self._cap:
            return None
        here, first = engine.save(), self.start.snapshot.generation
        found = self._confirmed(
            trend, lambda at: predicted(populations, trend, at - first), distance, origin, here
        )
        if not found:
            self._trusted_from = max(self._trusted_from, engine.generation - first)
            engine.restore(here)
        return found

    def _confirmed(
        self, trend: Trend, curve: Curve, distance: int, origin: Rect, here: Snapshot
    ) -> Identification | None:
        engine = self._engine
        sizes = self._follows(curve, distance)
        if sizes is None or not (trend.degree or spreads(sizes)):
            return None
        if not trend.degree:
            return self._settled(trend, curve, here)
        if not self._holds_far_ahead(curve):
            return None
        if trend.degree == 2:
            return Identification("grows", trend.period, by_population=True, growth="quadratic")
        firing = gun_period(engine, trend.period, origin, self._tick)
        return Identification("grows", firing, by_population=True, growth="linear")

    def _settled(self, trend: Trend, curve: Curve, here: Snapshot) -> Identification | None:
        """The verdict on a steady population, if nothing collides from `here` on."""
        engine, tick = self._engine, self._tick
        period = ash_period(engine, trend.period, tick)
        wait = last_encounter(engine, period, tick) if period else None
        if period and wait is not None:
            if wait > _FURTHEST_LOOK * self._cap or self._follows(curve, wait) is None:
                return None
            leap(engine, (here.generation - engine.generation) % period, tick)
            if not SteadyMotion(engine, period, tick).explains(here):
                return None
        elif engine.topology.bounded or not self._holds_far_ahead(curve):
            return None
        return Identification("settles", period, lifespan=trend.start, by_population=True)

    def _holds_far_ahead(self, curve: Curve) -> bool:
        engine = self._engine
        if not self._looks_far or engine.topology.bounded:
            return True
        broken = leaves_curve_by(engine.save(), curve, engine.info.budget, self._tick)
        if broken is not None:
            self._trusted_from = broken - self.start.snapshot.generation
        return broken is None

    def _follows(self, curve: Curve, distance: int) -> list[int] | None:
        leaping = distance > _LONGEST_WALK and self._engine.info.can_leap
        return follows(self._engine, curve, distance, self._tick, leaping=leaping)


# Seeing farther than can be watched: leap to twice the generation, look a little, and again.

_SPELL = 256  # Generations on the final curve, which are taken to mean that it has settled.


class Leaps:
    """`glance` watches briefly from the engine's present, and may leave it anywhere later."""

    def __init__(
        self,
        engine: Engine,
        start: Landmark,
        glance: Callable[[], Identification | None],
        tick: Tick,
    ) -> None:
        self._engine, self._start, self._glance, self._tick = engine, start, glance, tick
        self.reached = 0  # Generations from the start, like all the others here.

    def answer(self, watched: int, furthest: int) -> Identification | None:
        """The start has not come back within `watched` generations."""
        engine, first = self._engine, self._start.snapshot.generation
        for power in range(watched.bit_length(), furthest.bit_length()):
            if engine.generation > first + 2**power:  # A look ahead was cut short.
                engine.restore(self._start.snapshot)
            leap(engine, first + 2**power - engine.generation, self._tick)
            self.reached, landing = 2**power, engine.save()
            if moved := self._start.displacement(engine, engine.population):
                # Its period divides this power of two, and no smaller one.
                if any(moved):
                    return Identification("spaceship", 2**power, moved, speed_of(moved, 2**power))
                return Identification("oscillator", 2**power)
            if found := self._glance():
                return found if found.kind == "grows" else self._settling(found)
            engine.restore(landing)
        return None

    def _settling(self, found: Identification) -> Identification | None:
        """The engine stands where it has settled, and is left there."""
        engine, period = (
            self._engine,
            1 if found.dies_out or found.kind == "empty" else found.period,
        )
        if period is None:
            return None
        curve, settled = {}, engine.generation
        for _ in range(period):
            curve[engine.generation % period] = engine.population
            leap(engine, 1, self._tick)

        motion = (
            SteadyMotion(engine, period, self._tick) if max(curve.values()) <= LARGEST_ASH else None
        )

        def is_settled() -> bool:
            for _ in range(max(_SPELL, period)):
                if engine.population != curve[engine.generation % period]:
                    return False
                leap(engine, 1, self._tick)
            if motion is None:
                return True
            # The population may be the same before a collision and after it.
            leap(engine, (motion.generation - engine.generation) % period, self._tick)
            return motion.explains(engine.save())

        exactly = base_rule(engine.rule).states > 2 and not found.by_population
        test = functools.partial(comes_back, engine, period, self._tick) if exactly else is_settled
        with put_back(engine):
            lifespan = lifespan_of(engine, self._start.snapshot, settled, test, self._tick)
        if not any(curve.values()):
            return Identification("settles", lifespan=lifespan, dies_out=True)
        return replace(found, kind="settles", lifespan=lifespan)
