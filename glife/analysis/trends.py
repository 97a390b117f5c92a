"""Finding a rhythm in a population curve. Pure arithmetic: no cells here.

Sampled once a period, a settled population is constant, a gun's is a straight line and a
breeder's is a parabola: a polynomial of degree 0, 1 or 2.
"""

import math
from dataclasses import dataclass

import numpy as np

from glife.core.grid import Ints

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
