"""Testing a population trend by running on, and finding the period of the cells behind it.

Each function here leaves the engine on a later generation.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np

from glife.analysis.patience import PIECE, Tick, leap, step_in_pieces
from glife.analysis.trends import MODULUS, Trend
from glife.core import Packed, Rect, family_of
from glife.core.bits import Words
from glife.core.planes import places_of
from glife.engine import Engine

Curve = Callable[[int], int]  # The population expected at a generation.

_SHORTEST_LOOK = 1024
_GLIDER_PACE, _CORDERSHIP_PACE = 4, 12  # Generations to cross a cell.
_MOST_MULTIPLES = 60
_MOST_BARRELS = 4
_LARGEST_ASH = 2**20
_STOPS = 256  # On a look that leaps.


def look_ahead_distance(engine: Engine, trend: Trend, watched: int, origin: Rect) -> int:
    """Generations enough for whatever is flying to reach whatever it might hit."""
    if trend.degree == 2:  # A parabola is no accident, and a breeder is dear to run.
        return max(_SHORTEST_LOOK, trend.period)
    board, now = engine.topology, engine.bounds or origin
    return max(
        _SHORTEST_LOOK,
        watched if trend.degree else 8 * trend.period,
        _CORDERSHIP_PACE * max(origin.width, origin.height, board.width, board.height),
        0 if trend.degree else _GLIDER_PACE * max(now.width, now.height),
    )


def follows(
    engine: Engine, curve: Curve, distance: int, tick: Tick, *, leaping: bool
) -> list[int] | None:
    """The pattern's size now and then for `distance` generations, or None once it strays."""
    sizes, piece = [], 2 ** (distance // _STOPS).bit_length() + 1 if leaping else PIECE
    for _ in range(0, distance, piece):
        leap(engine, piece, tick)
        if (engine.population - curve(engine.generation)) % MODULUS:
            return None
        bounds = engine.bounds
        sizes.append(bounds.width + bounds.height if bounds else 0)
    return sizes


def spreads(sizes: list[int]) -> bool:
    """What does not spread will come back exactly, perhaps after several population periods."""
    quarter = len(sizes) // 4
    return min(sizes[-quarter:]) > max(sizes[:quarter])


def ash_period(engine: Engine, population_period: int, tick: Tick) -> int | None:
    """After how long every object looks the same again: 4 for a blinker and a glider."""
    if engine.population > _LARGEST_ASH:
        return None
    stride = math.lcm(population_period, family_of(engine.rule).period)
    moments = [_moments(engine.read())]
    for multiple in range(1, _MOST_MULTIPLES + 1):
        for _ in range(2):
            step_in_pieces(engine, stride, tick)
            moments.append(_moments(engine.read()))
        first, second, third = moments[::multiple]
        if first[0] == second[0] and (second - first == third - second).all():
            return multiple * stride
    return None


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


def _moments(cells: Packed) -> Words:
    """Mass and moments, modulo 2^64, where each cell weighs a hash of its state and neighbours.

    When every object is back in its shape the mass is back too, and the moments have moved on by
    the same amount as last time.
    """
    xs, ys, states = (values.astype(np.uint64) for values in places_of(cells))
    row = 0x9E3779B97F4A7C15  # Any large odd number keeps places apart.
    places = xs + ys * np.uint64(row)
    order = np.argsort(places)
    xs, ys, places = xs[order], ys[order], places[order]
    weights = states[order]
    for dx, dy in itertools.product((-1, 0, 1), repeat=2):
        beside = places + np.uint64((dx + dy * row) % 2**64)
        alive = places.take(np.searchsorted(places, beside), mode="clip") == beside
        weights = (weights + alive) * np.uint64(row)
        weights ^= weights >> np.uint64(29)
    return np.array([weights.sum(), (weights * xs).sum(), (weights * ys).sum()], np.uint64)
