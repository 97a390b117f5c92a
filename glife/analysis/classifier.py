"""The classifier, which runs a pattern until it shows what kind of thing it is.

Cells that come back, in place or moved, are proof, so each generation is compared with a few
*checkpoints*, which are saved earlier generations. A pattern that emits spaceships or grows never
comes back, so there the evidence is a *trend*: the degree (0, 1 or 2) and period of a polynomial
that the population has followed. A trend's *curve* is the function from a generation to the
population that the trend predicts. A *look-ahead* tests a trend by running the pattern well ahead.
To *jump* is to take one long HashLife step. `start_bounds` is the starting pattern's bounding box.
"""

import functools
from array import array
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glife.analysis.cycles import CycleCheckpoint, Displacement, bisect_lifespan, comes_back
from glife.analysis.identification import Identification, format_speed
from glife.analysis.live_cells import base_rule
from glife.analysis.motion import (
    MAX_ASH_CELLS,
    FreeFlight,
    SteadyMotion,
    find_ash_period,
    free_flight_test,
)
from glife.analysis.stepping import advance_by, restore_after
from glife.analysis.trends import (
    MIN_TREND_GENERATIONS,
    POPULATION_MODULUS,
    PopulationCurve,
    Trend,
    can_jump,
    find_distant_break,
    find_gun_period,
    find_trend,
    first_periodic_generation,
    is_spreading,
    look_ahead_generations,
    predict_population,
    run_along_curve,
)
from glife.core import Rect, Rule, Snapshot, family_of
from glife.core.alignment import has_blocks
from glife.engine import Engine
from glife.system.tasks import OnProgress

_FIRST_TREND_CHECK_GENERATION = 8  # The generations stepped before a trend is first looked for.
# The longest look-ahead, as a multiple of `Classifier`'s `max_generations`. Long steps are cheap.
_MAX_LOOK_AHEAD_FACTOR = 8
# The longest look-ahead that is run in short steps. A longer one jumps, if the engine can.
_MAX_STEPPED_LOOK_AHEAD_GENERATIONS = 400_000
# A population that keeps to its final cycle for this long is taken to have settled.
_MIN_SETTLED_GENERATIONS = 256


class Classifier:
    """A classifier that steps an engine one generation at a time, from its current generation.

    `max_generations` is the furthest that the caller means to examine the pattern. It does not stop
    `run`, and only limits each look-ahead on this engine to _MAX_LOOK_AHEAD_FACTOR times as long.
    With `checks_far_future`, a separate HashLife engine then follows each trend much further.
    """

    def __init__(
        self,
        engine: Engine,
        max_generations: int,
        on_progress: OnProgress,
        *,
        checks_far_future: bool = True,
    ) -> None:
        self._engine = engine
        self._max_generations = max_generations
        self._on_progress = on_progress
        self._checks_far_future = checks_far_future
        self.start = CycleCheckpoint(engine)
        # The recent checkpoint catches a short cycle soon. The old one, as in Brent's algorithm,
        # moves only when the count has doubled, so it catches a cycle of any length in the end.
        self._recent_checkpoint = self.start
        self._old_checkpoint = self.start
        self._populations = array("q", [engine.population % POPULATION_MODULUS])
        # These three count generations from the start.
        self._next_trend_check = _FIRST_TREND_CHECK_GENERATION
        self._next_doubling = _FIRST_TREND_CHECK_GENERATION
        self._trend_broken_by = 0  # Looking ahead has shown that any trend before this breaks.

    @property
    def generations_stepped(self) -> int:
        """The number of generations that have been stepped one by one, not counting look-aheads."""
        return len(self._populations) - 1

    @property
    def trend_break_generation(self) -> int:
        """The generation by which a look-ahead saw the population leave the latest trend.

        It is the starting generation if no look-ahead has seen that.
        """
        return self.start.snapshot.generation + self._trend_broken_by

    def run(self, total_generations: int) -> Identification | None:
        """Step until the kind is known, or return None once `total_generations` have been stepped.

        After None, a call with a higher total carries on from the same generation.
        """
        engine = self._engine
        start_bounds = self.start.snapshot.bounds
        if start_bounds is None:
            return Identification("empty")
        while self.generations_stepped < total_generations:
            advance_by(engine, 1, self._on_progress)
            population = engine.population
            self._populations.append(population % POPULATION_MODULUS)
            if not population:
                return Identification("settles", lifespan=self.generations_stepped, dies_out=True)
            checkpoints = self.start, self._recent_checkpoint, self._old_checkpoint
            for checkpoint in dict.fromkeys(checkpoints):  # Some of them may be the same one.
                moved = checkpoint.displacement(engine, population)
                if moved is not None:
                    return self._classify_cycle(checkpoint, moved)
            is_last = self.generations_stepped == total_generations
            if self.generations_stepped >= self._next_trend_check or is_last:
                if found := self._classify_by_population(start_bounds):
                    return found
                self._move_checkpoints()
        return None

    def _move_checkpoints(self) -> None:
        """Move checkpoints forward to the current generation, and schedule the next trend check."""
        self._recent_checkpoint = CycleCheckpoint(self._engine)
        if self.generations_stepped >= self._next_doubling:
            self._old_checkpoint = self._recent_checkpoint
            self._next_doubling = 2 * self.generations_stepped
        min_interval = min(self.generations_stepped, MIN_TREND_GENERATIONS // 2)
        self._next_trend_check += max(self.generations_stepped // 8, min_interval)

    def _classify_cycle(self, checkpoint: CycleCheckpoint, offset: Displacement) -> Identification:
        """Classify a pattern whose cells have just repeated those of `checkpoint`, at an offset."""
        period = self._engine.generation - checkpoint.snapshot.generation
        displacement = offset if any(offset) else None
        speed = format_speed(offset, period, family_of(self._engine.rule)) if displacement else None
        if checkpoint is not self.start:
            lifespan = self._find_lifespan(checkpoint, period)
            return Identification("settles", period, displacement, speed, lifespan=lifespan)
        if displacement:
            return Identification("spaceship", period, displacement, speed)
        return Identification("still life" if period == 1 else "oscillator", period)

    def _find_lifespan(self, settled: CycleCheckpoint, period: int) -> int:
        """Return the generations that the pattern took to enter the cycle that `settled` is in."""
        engine = self._engine
        if _population_shows_changes(engine.rule):
            return first_periodic_generation(np.array(self._populations), period)
        is_settled = functools.partial(comes_back, engine, period, self._on_progress)
        return self._bisect_lifespan(settled.snapshot.generation, is_settled)

    def _bisect_lifespan(self, settled_by: int, is_settled: Callable[[], bool]) -> int:
        """Return the result of `bisect_lifespan`, and leave the engine where it is."""
        with restore_after(self._engine):
            return bisect_lifespan(
                self._engine, self.start.snapshot, settled_by, is_settled, self._on_progress
            )

    def _classify_by_population(self, start_bounds: Rect) -> Identification | None:
        """Classify the pattern by its population's trend, or restore the engine and return None."""
        engine = self._engine
        if self.generations_stepped < self._trend_broken_by:
            return None
        if engine.topology.width and engine.topology.height:
            return None  # On a finite board nothing escapes or grows for ever.
        populations = np.array(self._populations)
        trend = find_trend(populations)
        if trend is None or (trend.degree == 2 and engine.topology.bounded):
            return None  # A strip has space only for linear growth.
        look_ahead = look_ahead_generations(engine, trend, self.generations_stepped, start_bounds)
        if look_ahead > _MAX_LOOK_AHEAD_FACTOR * self._max_generations:
            return None
        current = engine.save()
        first_generation = self.start.snapshot.generation

        def curve(generation: int) -> int:
            return predict_population(populations, trend, generation - first_generation)

        found = self._confirm_trend(trend, curve, look_ahead, start_bounds, current)
        if not found:
            self._trend_broken_by = max(self._trend_broken_by, engine.generation - first_generation)
            engine.restore(current)
        return found

    def _confirm_trend(
        self,
        trend: Trend,
        curve: PopulationCurve,
        look_ahead: int,
        start_bounds: Rect,
        current: Snapshot,
    ) -> Identification | None:
        """Run `look_ahead` generations past `current`, and classify the pattern if `trend` held."""
        sizes = self._run_along_curve(curve, look_ahead)
        if sizes is None:
            return None
        if not trend.degree:
            return self._confirm_settled(trend, curve, current) if is_spreading(sizes) else None
        if not self._holds_far_ahead(curve):
            return None
        if trend.degree == 2:
            return Identification("grows", trend.period, by_population=True, growth="quadratic")
        period = find_gun_period(self._engine, trend.period, start_bounds, self._on_progress)
        return Identification("grows", period, by_population=True, growth="linear")

    def _confirm_settled(
        self, trend: Trend, curve: PopulationCurve, current: Snapshot
    ) -> Identification | None:
        """Classify a steady population as settled, or return None if it may yet have a collision.

        `current` is the generation at which `trend` was found, before the look-ahead.
        """
        engine = self._engine
        on_progress = self._on_progress
        period = find_ash_period(engine, trend.period, on_progress)
        flight = FreeFlight.measure(engine, period, on_progress) if period else None
        if flight:
            horizon = flight.collision_horizon(engine)
            if horizon > _MAX_LOOK_AHEAD_FACTOR * self._max_generations:
                return None
            if self._run_along_curve(curve, horizon) is None:
                return None
            if has_blocks(engine.rule):
                return self._confirm_free_flight(flight)
            advance_by(
                engine, (current.generation - engine.generation) % flight.period, on_progress
            )
            if not SteadyMotion(engine, flight.period, on_progress).predicts(current):
                return None
        elif has_blocks(engine.rule) or not can_jump(engine) or not self._holds_far_ahead(curve):
            return None
        return Identification("settles", period, lifespan=trend.start, by_population=True)

    def _confirm_free_flight(self, flight: FreeFlight) -> Identification | None:
        """Classify a Margolus pattern as settled, if every cell has kept to `flight` until now.

        Such a rule often conserves the population, so the lifespan comes from the cells.
        """
        engine = self._engine
        period = flight.period
        advance_by(engine, (flight.generation - engine.generation) % period, self._on_progress)
        if not flight.predicts(engine):
            return None
        is_settled = free_flight_test(engine, period, self._on_progress)
        lifespan = self._bisect_lifespan(flight.generation, is_settled)
        return Identification("settles", period, lifespan=lifespan, by_population=True)

    def _holds_far_ahead(self, curve: PopulationCurve) -> bool:
        """Return whether the population keeps to `curve` in a far longer run on HashLife.

        If it does not, set `trend_break_generation`. If HashLife cannot run the rule or the board,
        or without `checks_far_future`, return True without a test.
        """
        engine = self._engine
        if not (self._checks_far_future and can_jump(engine)):
            return True
        broken_by = find_distant_break(engine.save(), curve, engine.info, self._on_progress)
        if broken_by is not None:
            self._trend_broken_by = broken_by - self.start.snapshot.generation
        return broken_by is None

    def _run_along_curve(self, curve: PopulationCurve, generations: int) -> list[int] | None:
        """Run on for at least `generations`, or return None once the population leaves `curve`.

        The result is the width plus the height of the pattern's bounding box, sampled on the way.
        """
        engine = self._engine
        use_jumps = generations > _MAX_STEPPED_LOOK_AHEAD_GENERATIONS and engine.info.memoises
        return run_along_curve(engine, curve, generations, self._on_progress, use_jumps=use_jumps)


class ExponentialSearch:
    """A search that jumps to each power of two generations, and classifies the pattern there.

    `classify_here` runs a short classification from the engine's current generation, and may leave
    the engine on any later one. All numbers of generations count from `start`.
    """

    def __init__(
        self,
        engine: Engine,
        start: CycleCheckpoint,
        classify_here: Callable[[], Identification | None],
        on_progress: OnProgress,
    ) -> None:
        self._engine = engine
        self._start = start
        self._classify_here = classify_here
        self._on_progress = on_progress
        self.reached = 0  # The generation at which the last jump landed.

    def run(self, stepped: int, limit: int) -> Identification | None:
        """Return the first classification found at a power of two generations, up to `limit`.

        The search begins above `stepped`, the generations within which the starting cells are
        already known not to come back.
        """
        engine = self._engine
        first_generation = self._start.snapshot.generation
        for power in range(stepped.bit_length(), limit.bit_length()):
            elapsed = 2**power
            if engine.generation > first_generation + elapsed:  # A look-ahead was cut short.
                engine.restore(self._start.snapshot)
            advance_by(engine, first_generation + elapsed - engine.generation, self._on_progress)
            landing = engine.save()
            self.reached = elapsed
            moved = self._start.displacement(engine, engine.population)
            if moved is not None:
                # Its period divides this power of two, and no smaller one.
                if any(moved):
                    speed = format_speed(moved, elapsed, family_of(engine.rule))
                    return Identification("spaceship", elapsed, moved, speed)
                return Identification("oscillator", elapsed)
            if found := self._classify_here():
                return found if found.kind == "grows" else self._classify_as_settled(found)
            engine.restore(landing)
        return None

    def _classify_as_settled(self, found: Identification) -> Identification | None:
        """Return a "settles" result with its lifespan, or None if the ash has no known period.

        `found` classifies the ash. The engine is on a settled generation, and is left on one.
        """
        engine = self._engine
        on_progress = self._on_progress
        period = 1 if found.dies_out or found.kind == "empty" else found.period
        if period is None:
            return None
        settled_by = engine.generation
        population_by_phase = {}
        for _ in range(period):
            population_by_phase[engine.generation % period] = engine.population
            advance_by(engine, 1, on_progress)
        is_measurable = max(population_by_phase.values()) <= MAX_ASH_CELLS
        motion = SteadyMotion(engine, period, on_progress) if is_measurable else None

        def has_final_population_and_motion() -> bool:
            for _ in range(max(_MIN_SETTLED_GENERATIONS, period)):
                if engine.population != population_by_phase[engine.generation % period]:
                    return False
                advance_by(engine, 1, on_progress)
            if motion is None:
                return True
            # The population may be the same before a collision and after it.
            advance_by(engine, (motion.generation - engine.generation) % period, on_progress)
            return motion.predicts(engine.save())

        is_settled: Callable[[], bool] = has_final_population_and_motion
        if not (found.by_population or _population_shows_changes(engine.rule)):
            is_settled = functools.partial(comes_back, engine, period, on_progress)
        elif has_blocks(engine.rule):
            is_settled = free_flight_test(engine, period, on_progress)
        with restore_after(engine):
            start = self._start.snapshot
            lifespan = bisect_lifespan(engine, start, settled_by, is_settled, on_progress)
        if not any(population_by_phase.values()):
            return Identification("settles", lifespan=lifespan, dies_out=True)
        return replace(found, kind="settles", lifespan=lifespan)


def _population_shows_changes(rule: Rule) -> bool:
    """Return whether a pattern can be taken to have settled once its population is periodic.

    Cells can change their states and keep their number, and many Margolus rules conserve it.
    """
    return base_rule(rule).states == 2 and not has_blocks(rule)
