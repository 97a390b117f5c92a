"""Finding a trend in a population curve, and testing it by running the pattern on.

Sampled once a period, a settled population is constant, a gun's is a straight line and a
breeder's is a parabola: a polynomial of degree 0, 1 or 2, here called a *trend*. A *look-ahead*
tests a trend by running the pattern on. A *jump* is one long HashLife step, and a *strip* is a
board that is infinite along one axis only.

Each function that steps an engine leaves it on a later generation.
"""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glife.analysis.stepping import SHORT_STEP_GENERATIONS, advance_by, advance_in_short_steps
from glife.core import Rect, Snapshot
from glife.core.grid import Ints
from glife.engine import STEP_SLICE_SECONDS, Engine, EngineInfo, engine_for, memoising_engine_name
from glife.engine.protocol import OutOfRangeError
from glife.system import CapacityError
from glife.system.tasks import OnProgress, Progress

PopulationCurve = Callable[[int], int]  # It gives the population expected at a generation.

POPULATION_MODULUS = 2**59  # Populations are kept modulo this, so their differences fit in 64 bits.
MIN_TREND_GENERATIONS = 128  # The shortest time for which the population must follow a trend.
_EXTRA_PERIODS = 2  # The periods that a trend must last, beyond those needed to fit its polynomial.
_PREFILTER_GENERATIONS = 32  # How many of the latest generations each period is first tried on.

_MIN_LOOK_AHEAD_GENERATIONS = 1024
_SETTLED_LOOK_AHEAD_PERIODS = 8  # The shortest look-ahead for a constant trend, in its periods.
_MAX_JUMPING_SAMPLES = 256  # The most checks of the population on a look-ahead that jumps.
# The generations in which a glider (c/4) and a Cordership (c/12) travel one cell.
_GLIDER_GENERATIONS_PER_CELL = 4
_CORDERSHIP_GENERATIONS_PER_CELL = 12
# The generations allowed, for each cell of the pattern's length, for one part to catch up with
# another: where HashLife cannot run, as on a strip or under a long-range rule, and where it can.
_STEPPED_CHASE_GENERATIONS_PER_CELL = 64
_JUMPED_CHASE_GENERATIONS_PER_CELL = 1024

_MAX_GUN_PERIOD_MULTIPLE = 4  # The longest period sought in a gun, in periods of its growth.
_MIN_JUMP_GENERATIONS = 256  # The shortest jump with which a slow one is tried again.
_MIN_JUMP_TIMEOUT_SECONDS = 1.0
_JUMP_TIMEOUT_FACTOR = 4  # A jump's time limit, as a multiple of the earlier jumps' total time.


@dataclass(frozen=True)
class Trend:
    """A polynomial of this `degree` that the population, sampled once a `period`, has followed.

    `start` is the index of the first population that fits the polynomial.
    """

    start: int
    period: int
    degree: int


def find_trend(populations: Ints) -> Trend | None:
    """Return the longest trend that reaches the end of `populations`, or None if there is none."""
    candidates = (_longest_trend(populations, degree) for degree in (0, 1, 2))
    trend = min(filter(None, candidates), key=lambda candidate: candidate.start, default=None)
    if trend is None or not trend.degree:
        return trend
    # What shrinks must stop. What grows often does so for a while only, so ask more of it.
    gains = _differences(populations[trend.start :], trend.period, trend.degree)
    covers_last_quarter = 4 * trend.start <= 3 * len(populations)
    return trend if gains.min() > 0 and covers_last_quarter else None


def predict_population(populations: Ints, trend: Trend, generation: int) -> int:
    """Return the population at a later generation if the trend holds.

    `generation` counts from the start of `populations`. This is Newton's backward formula.
    """
    periods_ahead = -((len(populations) - 1 - generation) // trend.period)
    last_known = generation - periods_ahead * trend.period
    known = populations[last_known - trend.degree * trend.period : last_known + 1 : trend.period]
    return sum(
        math.comb(periods_ahead + order - 1, order) * int(np.diff(known, order)[-1])
        for order in range(trend.degree + 1)
    )


def first_periodic_generation(populations: Ints, period: int) -> int:
    """Return the index from which the population curve has this period."""
    return _index_after_last_nonzero(_differences(populations, period, 1))


def _longest_trend(populations: Ints, degree: int) -> Trend | None:
    """Return the trend of this degree that starts earliest, of those that last long enough."""
    best = None
    order = degree + 1  # Differences of this order vanish.
    for period in _candidate_periods(populations, order).tolist():
        # Two periods that both fit in one stretch share it (Fine and Wilf), so this is no longer.
        if best and order * (period + best.period) <= len(populations) - best.start:
            continue
        start = _index_after_last_nonzero(_differences(populations, period, order))
        min_length = max(MIN_TREND_GENERATIONS, (order + _EXTRA_PERIODS) * period)
        if len(populations) - start >= min_length and (best is None or start < best.start):
            best = Trend(start, period, degree)
    return best


def _candidate_periods(populations: Ints, order: int) -> Ints:
    """Return each lag at which the last few finite differences of this order are all 0."""
    count = len(populations)
    if count < MIN_TREND_GENERATIONS:
        return np.empty(0, np.int64)
    periods = np.arange(1, count // (order + _EXTRA_PERIODS) + 1)
    for last in range(count - _PREFILTER_GENERATIONS, count):
        samples = populations[last - np.arange(order + 1)[:, None] * periods]
        periods = periods[np.diff(samples, order, axis=0)[0] == 0]
    return periods


def _differences(values: Ints, lag: int, order: int) -> Ints:
    """Return the finite differences of this order, between values that lie `lag` apart."""
    for _ in range(order):
        values = values[lag:] - values[:-lag]
    return values


def _index_after_last_nonzero(values: Ints) -> int:
    indices = np.flatnonzero(values)
    return int(indices[-1]) + 1 if len(indices) else 0


def can_jump(engine: Engine) -> bool:
    """Return whether HashLife can run this engine's rule and board, whichever engine it is."""
    return memoising_engine_name(engine.rule, engine.topology) is not None


def look_ahead_generations(engine: Engine, trend: Trend, elapsed: int, start_bounds: Rect) -> int:
    """Return the generations to run on, so that whatever is flying reaches what it might hit.

    The pattern began within `start_bounds`, and has been run for `elapsed` generations.
    """
    board = engine.topology
    longest_side = max(start_bounds.width, start_bounds.height, board.width, board.height)
    length = longest_side
    if board.bounded:
        length = start_bounds.height if board.width else start_bounds.width
    # If HashLife can run the pattern, its test for a chase comes next.
    chase = 0 if can_jump(engine) else _STEPPED_CHASE_GENERATIONS_PER_CELL * length
    if trend.degree == 2:
        # A breeder is costly to run. Under a long-range rule it may spread by many cells in each
        # generation, and then it reaches any obstacle that much sooner.
        cells_per_generation = (math.isqrt(engine.population) - longest_side) // (2 * elapsed)
        generations = max(_MIN_LOOK_AHEAD_GENERATIONS, chase) // max(cells_per_generation, 1)
        return max(generations, trend.period)
    minimums = [_MIN_LOOK_AHEAD_GENERATIONS, _CORDERSHIP_GENERATIONS_PER_CELL * longest_side]
    if trend.degree:
        minimums += [elapsed, chase]
    else:
        bounds = engine.bounds or start_bounds
        minimums.append(_SETTLED_LOOK_AHEAD_PERIODS * trend.period)
        minimums.append(_GLIDER_GENERATIONS_PER_CELL * max(bounds.width, bounds.height))
    return max(minimums)


def run_along_curve(
    engine: Engine,
    curve: PopulationCurve,
    generations: int,
    on_progress: OnProgress,
    *,
    use_jumps: bool,
) -> list[int] | None:
    """Run on for at least `generations`, and return samples of the pattern's size on the way.

    A size is the bounding box's width plus its height. Return None as soon as the population leaves
    `curve`. With `use_jumps` the samples are far apart.
    """
    step = 2 ** (generations // _MAX_JUMPING_SAMPLES).bit_length() + 1
    if not use_jumps:
        step = SHORT_STEP_GENERATIONS
    sizes = []
    for _ in range(0, generations, step):
        advance_by(engine, step, on_progress)
        if not _is_on_curve(engine, curve):
            return None
        bounds = engine.bounds
        sizes.append(bounds.width + bounds.height if bounds else 0)
    return sizes


def is_spreading(sizes: list[int]) -> bool:
    """Return whether the sizes from `run_along_curve` show a pattern that keeps getting wider.

    A pattern that does not spread will repeat exactly, perhaps after several population periods.
    """
    quarter = len(sizes) // 4
    return min(sizes[-quarter:]) > max(sizes[:quarter])


def find_gun_period(
    engine: Engine, growth_period: int, start_bounds: Rect, on_progress: OnProgress
) -> int:
    """Return the period of the gun that stands in `start_bounds`, or else `growth_period`.

    A gun that fires from two barrels in turn grows twice in each of its own periods.
    """
    cells = engine.save(start_bounds).cells
    period = 0
    while not period or engine.save(start_bounds).cells != cells:
        if period == _MAX_GUN_PERIOD_MULTIPLE * growth_period:
            return growth_period
        advance_in_short_steps(engine, growth_period, on_progress)
        period += growth_period
    if period > growth_period:
        # A puffer leaves ash there, which is back sooner: its period is no part of the growth.
        for elapsed in range(1, period // 2 + 1):
            advance_in_short_steps(engine, 1, on_progress)
            if period % elapsed == 0 and engine.save(start_bounds).cells == cells:
                return growth_period
    return period


def find_distant_break(
    start: Snapshot, curve: PopulationCurve, limits: EngineInfo, on_progress: OnProgress
) -> int | None:
    """Return a generation by which the population has left `curve`, or None if it keeps to it.

    A growing pattern may be heading for a distant object, or gaining slowly on a spaceship. Steady
    growth is regular, so a new HashLife engine with the budget and threads in `limits` reaches any
    such collision in a few dozen jumps. If that engine runs out of memory, the trend is
    unconfirmed, and the result is the generation at which the engine stopped.
    """
    bounds = start.bounds
    longest_side = max(bounds.width, bounds.height) if bounds else 0
    end_generation = start.generation + _JUMPED_CHASE_GENERATIONS_PER_CELL * longest_side
    name = memoising_engine_name(start.rule, start.topology)
    engine = engine_for(start, name=name, memory=limits.budget, threads=limits.threads)
    with contextlib.closing(engine):
        try:
            engine.restore(start)
            stays_on_curve = _jump_along_curve(engine, curve, end_generation, on_progress)
            return None if stays_on_curve else engine.generation
        except OutOfRangeError:
            return None  # It kept to the curve for as far as there are coordinates.
        except CapacityError:
            return max(engine.generation, start.generation)


def _is_on_curve(engine: Engine, curve: PopulationCurve) -> bool:
    return (engine.population - curve(engine.generation)) % POPULATION_MODULUS == 0


def _jump_along_curve(
    engine: Engine, curve: PopulationCurve, end_generation: int, on_progress: OnProgress
) -> bool:
    """Jump on to generation `end_generation`, and return whether the population kept to `curve`.

    Jumps double in length, but one that is suddenly slow is undone and tried again shorter. A slow
    jump means a collision, whose debris could take hours to follow, and a short jump into it is
    enough to show the population leaving the curve.
    """
    # The first jump waits for the compiler, so it is not timed.
    advance_by(engine, _MIN_JUMP_GENERATIONS, on_progress)
    length = _MIN_JUMP_GENERATIONS
    seconds_spent = 0.0
    may_double = True
    while _is_on_curve(engine, curve):
        if engine.generation >= end_generation:
            return True
        before = engine.save()
        began = time.monotonic()
        deadline = began + max(_MIN_JUMP_TIMEOUT_SECONDS, _JUMP_TIMEOUT_FACTOR * seconds_spent)
        if _try_jump(engine, length, deadline, on_progress):
            seconds_spent += time.monotonic() - began
            if may_double:
                length *= 2
            may_double = True
        else:
            engine.restore(before)
            length = max(length // 4, _MIN_JUMP_GENERATIONS)
            may_double = False
    return False


def _try_jump(engine: Engine, generations: int, deadline: float, on_progress: OnProgress) -> bool:
    """Advance by `generations`, and return whether that finished by the monotonic time `deadline`.

    A jump of only _MIN_JUMP_GENERATIONS ignores the deadline.
    """
    goal = engine.generation + generations
    while engine.generation < goal:
        if generations > _MIN_JUMP_GENERATIONS and time.monotonic() > deadline:
            return False
        engine.advance(goal - engine.generation, STEP_SLICE_SECONDS)
        on_progress(Progress())
    return True
