"""Testing a population trend by running on, and finding the period of the cells behind it.

Each function here leaves the engine on a later generation.
"""

from collections.abc import Callable

from glife.analysis.patience import PIECE, Tick, leap, step_in_pieces
from glife.analysis.trends import MODULUS, Trend
from glife.core import Rect
from glife.engine import Engine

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
