"""Testing a population trend far ahead, on a HashLife engine of its own.

Whatever grows may be heading for a distant object, or gaining slowly on a spaceship. Steady growth
is regular, so HashLife reaches the end of any such chase in a few dozen leaps.
"""

import contextlib
import time

from glife.analysis.confirming import Curve, is_on_curve
from glife.analysis.patience import Tick, leap
from glife.core import Snapshot
from glife.engine import ANSWER_WITHIN, Engine, engine_for
from glife.engine.protocol import OutOfRangeError
from glife.system import CapacityError

_SLOWEST_PACE = 1024  # Generations in which two things come one cell nearer.
_SHORTEST_LEAP = 256
_LEAST_PATIENCE = 1.0  # Seconds for one leap.


def leaves_curve_by(start: Snapshot, curve: Curve, memory: int, tick: Tick) -> int | None:
    """A generation by which the population has left the curve, or None if it keeps to it.

    If HashLife runs out of memory nothing has been shown, and the answer is where it stopped.
    """
    bounds = start.bounds
    horizon = start.generation + _SLOWEST_PACE * (max(bounds[2:]) if bounds else 0)
    with contextlib.closing(engine_for(start, name="hashlife", memory=memory)) as engine:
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
