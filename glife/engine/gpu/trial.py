"""The trials of a kernel on a device. Each gives a Result, and lets no fault escape as an error."""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import replace

from glife.core import LIFE, Rule, Topology, family_of
from glife.engine.gpu.kernel_checks import SIDES, check_counts, check_large_soup, check_small_soup
from glife.engine.gpu.kernels import Kernel
from glife.engine.gpu.trial_record import Result
from glife.engine.protocol import Engine, OutOfRangeError, WrongCellsError
from glife.gl import Device
from glife.gl.shader import CompileError
from glife.system import CapacityError

EngineMaker = Callable[[Kernel], Engine]

_GENERATIONS = 128
_LONG_ENOUGH = 0.015  # Seconds.
_MOST_BITS = 2 * SIDES[-1] ** 2  # In a soup, over all its planes.


def timed_board(kernel: Kernel) -> Topology:
    """A torus has no idle margin to blur the rates. The fragment kernel would compile twice."""
    return Topology("torus", 1, 1) if kernel.name == "compute" else Topology()


def main_trial(device: Device, make: EngineMaker, kernel: Kernel) -> Result:
    """Check and time it under Life, on larger and larger soups until one takes long enough."""
    return _guarded(lambda: _checked_and_timed(device, make, kernel))


def rule_trial(
    make: EngineMaker, kernel: Kernel, rule: Rule, topology: Topology, side: int
) -> Result:
    """Check the shaders that it has for this rule and kind of board, on soups up to `side`."""

    def checked() -> Result:
        planes = family_of(rule).planes
        sizes = [size for size in SIDES[1:] if size <= side and planes * size**2 <= _MOST_BITS]
        with contextlib.closing(make(replace(kernel, dense_share=0))) as engine:
            check_small_soup(engine, rule, topology)
            for size in reversed([SIDES[0], *sizes]):
                with _unless_too_large(size):
                    check_large_soup(engine, rule, topology, size)
                    break
        return Result()

    return _guarded(checked)


def _guarded(trial: Callable[[], Result]) -> Result:
    try:
        return trial()
    except CompileError:
        return Result("did not compile")
    # A faulty shader's report may also name slots or counts that cannot be.
    except (WrongCellsError, OutOfRangeError, IndexError, ValueError):
        return Result("gave wrong cells")


def _unless_too_large(side: int) -> contextlib.AbstractContextManager[None]:
    """A device may lack the memory for any soup but the smallest."""
    return contextlib.suppress(CapacityError) if side > SIDES[0] else contextlib.nullcontext()


def _checked_and_timed(device: Device, make: EngineMaker, kernel: Kernel) -> Result:
    board, computes = timed_board(kernel), kernel.name == "compute"
    # The compute kernel's helpers have few work groups on the smallest soup, however slow it is.
    fewest_sides = 2 if computes else 1
    rates: dict[int, int] = {}
    with contextlib.closing(make(replace(kernel, dense_share=0))) as engine:
        for topology in dict.fromkeys([Topology(), board]):
            check_small_soup(engine, LIFE, topology)
        for side in SIDES:
            with _unless_too_large(side):
                check_large_soup(engine, LIFE, board, side)
                check_counts(device, engine, side)
                rates[side] = measured_rate(engine, side)
            if side not in rates:
                break
            if len(rates) >= fewest_sides and side**2 * _GENERATIONS >= _LONG_ENOUGH * rates[side]:
                break
    best_side = max(rates, key=lambda side: rates[side])
    scheduled_rate = rates[best_side]
    if computes:
        with contextlib.closing(make(replace(kernel, dense_share=math.inf))) as engine:
            check_large_soup(engine, LIFE, board, best_side)
            scheduled_rate = measured_rate(engine, best_side)
    return Result(None, rates[SIDES[0]], rates[best_side], scheduled_rate, max(rates))


def measured_rate(engine: Engine, side: int) -> int:
    """The cell updates a second on the soup that the engine holds."""
    generations = _GENERATIONS
    engine.step(generations)  # The first full passes wake every tile, and may add more.
    seconds = _timed(engine, generations)
    if seconds < _LONG_ENOUGH / 4:  # Then the wait for the result would be much of it.
        generations *= 4
        seconds = min(_timed(engine, generations) for _ in range(3))
    return max(1, round(side**2 * generations / seconds))


def _timed(engine: Engine, generations: int) -> float:
    started = time.perf_counter()
    engine.step(generations)
    return time.perf_counter() - started
