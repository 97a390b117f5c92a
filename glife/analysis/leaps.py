"""Seeing farther than can be watched: leap to twice the generation, look a little, and again."""

import functools
from collections.abc import Callable
from dataclasses import replace

from glife.analysis.identification import Identification, speed_of
from glife.analysis.landmarks import Landmark
from glife.analysis.live_cells import base_rule
from glife.analysis.motion import LARGEST_ASH, SteadyMotion
from glife.analysis.patience import Tick, leap, put_back
from glife.analysis.settling import comes_back, lifespan_of
from glife.engine import Engine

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
