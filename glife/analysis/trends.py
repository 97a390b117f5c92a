"""Finding a rhythm in a population curve. Pure arithmetic: no cells here.

Sampled once a period, a settled population is constant, a gun's is a straight line and a
breeder's is a parabola: a polynomial of degree 0, 1 or 2.
"""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glife.analysis.stepping import PIECE, Tick, leap, step_in_pieces
from glife.core import Rect, Snapshot
from glife.core.grid import Ints
from glife.engine import ANSWER_WITHIN, Engine, engine_for, leaping_engine_name
from glife.engine.protocol import OutOfRangeError
from glife.system import CapacityError

SHORTEST_SPELL = 128  # Generations.
MODULUS = 2**59  # Populations are kept below this, so that their differences fit in 64 bits.
_SPARE_PERIODS = 2  # Beyond those that it takes to fit the polynomial at all.
_QUICK_CHECKS = 32


@dataclass(frozen=True)
class Trend:
    """From generation `start` on, the population has followed a polynomial of this degree."""

    start: int
    period: int
    degree: int


def find_trend(populations: Ints) -> Trend | None:
    """The trend that the end of the curve has kept for longest, if it has lasted."""
    spells = (_longest_spell(populations, degree) for degree in (0, 1, 2))
    trend = min(filter(None, spells), key=lambda spell: spell.start, default=None)
    if trend is None or not trend.degree:
        return trend
    # What shrinks must stop. What grows often does so for a while only, so ask more of it.
    gains = _differences(populations[trend.start :], trend.period, trend.degree)
    return trend if gains.min() > 0 and 4 * trend.start <= 3 * len(populations) else None


def predicted(populations: Ints, trend: Trend, generation: int) -> int:
    """The population at a later generation if the trend holds, by Newton's backward formula."""
    periods = -((len(populations) - 1 - generation) // trend.period)
    last = generation - periods * trend.period
    known = populations[last - trend.degree * trend.period : last + 1 : trend.period]
    return sum(
        math.comb(periods + order - 1, order) * int(np.diff(known, order)[-1])
        for order in range(trend.degree + 1)
    )


def settled_from(populations: Ints, period: int) -> int:
    """The first generation from which the population has this period."""
    return _after_last_nonzero(_differences(populations, period, 1))


def _longest_spell(populations: Ints, degree: int) -> Trend | None:
    best, order = None, degree + 1  # Differences of this order vanish.
    for period in _likely_periods(populations, order).tolist():
        # Two periods that both fit in one spell share it (Fine and Wilf), so this is no longer.
        if best and order * (period + best.period) <= len(populations) - best.start:
            continue
        start = _after_last_nonzero(_differences(populations, period, order))
        needed = max(SHORTEST_SPELL, (order + _SPARE_PERIODS) * period)
        if len(populations) - start >= needed and (best is None or start < best.start):
            best = Trend(start, period, degree)
    return best


def _likely_periods(populations: Ints, order: int) -> Ints:
    """The periods that fit the last few generations, all tried at once."""
    count = len(populations)
    if count < SHORTEST_SPELL:
        return np.empty(0, np.int64)
    periods = np.arange(1, count // (order + _SPARE_PERIODS) + 1)
    for last in range(count - _QUICK_CHECKS, count):
        samples = populations[last - np.arange(order + 1)[:, None] * periods]
        periods = periods[np.diff(samples, order, axis=0)[0] == 0]
    return periods


def _differences(values: Ints, lag: int, times: int) -> Ints:
    for _ in range(times):
        values = values[lag:] - values[:-lag]
    return values


def _after_last_nonzero(values: Ints) -> int:
    places = np.flatnonzero(values)
    return int(places[-1]) + 1 if len(places) else 0


# Testing a population trend by running on, and finding the period of the cells behind it.
#
# Each function here leaves the engine on a later generation.

Curve = Callable[[int], int]  # The population expected at a generation.

_SHORTEST_LOOK = 1024
_GLIDER_PACE, _CORDERSHIP_PACE = 4, 12  # Generations to cross a cell.
_STRIP_PACE = 64  # Generations for one thing to gain a cell on another, where HashLife cannot run.
_MOST_BARRELS = 4
_STOPS = 256  # On a look that leaps.


def look_ahead_distance(engine: Engine, trend: Trend, watched: int, origin: Rect) -> int:
    """Generations enough for whatever is flying to reach whatever it might hit."""
    if trend.degree == 2:  # A breeder is dear to run, except on HashLife, which comes next.
        return max(_SHORTEST_LOOK, trend.period)
    board, now = engine.topology, engine.bounds or origin
    length = origin.height if board.width else origin.width  # Along a strip.
    return max(
        _SHORTEST_LOOK,
        _STRIP_PACE * length if trend.degree and board.bounded else 0,
        watched if trend.degree else 8 * trend.period,
        _CORDERSHIP_PACE * max(origin.width, origin.height, board.width, board.height),
        0 if trend.degree else _GLIDER_PACE * max(now.width, now.height),
    )


def is_on_curve(engine: Engine, curve: Curve) -> bool:
    return (engine.population - curve(engine.generation)) % MODULUS == 0


def follows(
    engine: Engine, curve: Curve, distance: int, tick: Tick, *, leaping: bool
) -> list[int] | None:
    """The pattern's size now and then for `distance` generations, or None once it strays."""
    sizes, piece = [], 2 ** (distance // _STOPS).bit_length() + 1 if leaping else PIECE
    for _ in range(0, distance, piece):
        leap(engine, piece, tick)
        if not is_on_curve(engine, curve):
            return None
        bounds = engine.bounds
        sizes.append(bounds.width + bounds.height if bounds else 0)
    return sizes


def spreads(sizes: list[int]) -> bool:
    """What does not spread will come back exactly, perhaps after several population periods."""
    quarter = len(sizes) // 4
    return min(sizes[-quarter:]) > max(sizes[:quarter])


def gun_period(engine: Engine, growth_period: int, origin: Rect, tick: Tick) -> int:
    """The period of what stands where the pattern began, if that is a multiple of the growth's.

    A gun that fires from two barrels in turn grows twice in each of its own periods.
    """
    cells, period = engine.save(origin).cells, 0
    while not period or engine.save(origin).cells != cells:
        if period == _MOST_BARRELS * growth_period:
            return growth_period
        step_in_pieces(engine, growth_period, tick)
        period += growth_period
    # A puffer leaves ash there, which is back sooner: its period is no part of the growth.
    for elapsed in range(1, period // 2 + 1) if period > growth_period else ():
        step_in_pieces(engine, 1, tick)
        if period % elapsed == 0 and engine.save(origin).cells == cells:
            return growth_period
    return period


# Testing a population trend far ahead, on a HashLife engine of its own.
#
# Whatever grows may be heading for a distant object, or gaining slowly on a spaceship. Steady
# growth
# is regular, so HashLife reaches the end of any such chase in a few dozen leaps.

_SLOWEST_PACE = 1024  # Generations in which two things come one cell nearer.
_SHORTEST_LEAP = 256
_LEAST_PATIENCE = 1.0  # Seconds for one leap.


def leaves_curve_by(start: Snapshot, curve: Curve, memory: int, tick: Tick) -> int | None:
    """A generation by which the population has left the curve, or None if it keeps to it.

    If HashLife runs out of memory nothing has been shown, and the answer is where it stopped.
    """
    bounds = start.bounds
    horizon = start.generation + _SLOWEST_PACE * (max(bounds[2:]) if bounds else 0)
    name = leaping_engine_name(start.rule, start.topology)
    with contextlib.closing(engine_for(start, name=name, memory=memory)) as engine:
        try:
            engine.restore(start)
            return None if _follows_until(engine, curve, horizon, tick) else engine.generation
        except OutOfRangeError:
            return None  # It kept to the curve for as far as there are coordinates.
        except CapacityError:
            return max(engine.generation, start.generation)


def _follows_until(engine: Engine, curve: Curve, horizon: int, tick: Tick) -> bool:
    """Leaps double in length, but one that is suddenly slow is taken back and halved.

    That is a crash. Following its debris could take hours, and its first moments show as much.
    """
    leap(engine, _SHORTEST_LEAP, tick)  # The first one waits for the compiler, so it is not timed.
    length, spent = _SHORTEST_LEAP, 0.0
    may_double = True
    while is_on_curve(engine, curve):
        if engine.generation >= horizon:
            return True
        before, began = engine.save(), time.monotonic()
        deadline = began + max(_LEAST_PATIENCE, 4 * spent)
        if _leaps_in_time(engine, length, deadline, tick):
            spent += time.monotonic() - began
            length *= 2 if may_double else 1
            may_double = True
        else:
            engine.restore(before)
            length, may_double = max(length // 4, _SHORTEST_LEAP), False
    return False


def _leaps_in_time(engine: Engine, generations: int, deadline: float, tick: Tick) -> bool:
    """The shortest leap is always finished."""
    goal = engine.generation + generations
    while engine.generation < goal:
        if generations > _SHORTEST_LEAP and time.monotonic() > deadline:
            return False
        engine.advance(goal - engine.generation, ANSWER_WITHIN)
        tick()
    return True
