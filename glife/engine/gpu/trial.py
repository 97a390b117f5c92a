"""The trials of a kernel on a device. Each gives a Result, and lets no fault escape as an error."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from glife.core import LIFE, Rule, Topology, family_of
from glife.engine.gpu.kernel_checks import (
    CHECKED_GENERATIONS,
    SIDES,
    check_counts,
    check_large_soup,
    check_small_soup,
)
from glife.engine.gpu.kernels import Kernel
from glife.engine.gpu.trial_record import Result
from glife.engine.protocol import Engine, OutOfRangeError, WrongCellsError
from glife.gl import Device
from glife.gl.shader import CompileError
from glife.system import CapacityError

EngineMaker = Callable[[Kernel], Engine]

_GENERATIONS = 128
_LONG_ENOUGH = 0.015  # Seconds.
_REQUIRED_SIDE = SIDES[1]  # However slow the device, every shader is seen with many work groups.
_LONGEST_CHECK = 0.5  # Seconds of stepping, at the rate for Life.
_MOST_BITS = 2 * SIDES[-1] ** 2  # In a soup, over all its planes.


def main_trial(device: Device, make: EngineMaker, kernel: Kernel) -> Result:
    """Check and time it under Life, on larger and larger soups until one takes long enough."""
    return _guarded(lambda: _checked_and_timed(device, make, kernel))


def rule_trial(
    device: Device, make: EngineMaker, kernel: Kernel, rule: Rule, topology: Topology
) -> Result:
    """Check its shaders for this rule and kind of board, on the largest soup that is quick."""
    return _guarded(lambda: _checked(device, make, kernel, rule, topology))


def _guarded(trial: Callable[[], Result]) -> Result:
    try:
        return trial()
    except CompileError:
        return Result("did not compile")
    # A faulty shader's report may also name slots or counts that cannot be.
    except (WrongCellsError, OutOfRangeError, IndexError, ValueError):
        return Result("gave wrong cells")


@contextlib.contextmanager
def _unless_too_large(side: int) -> Iterator[None]:
    """Skip the block if its soup is an optional one, and the device lacks the memory for it."""
    try:
        yield
    except CapacityError as error:
        if side <= _REQUIRED_SIDE or isinstance(error, OutOfRangeError):
            raise


def _checked(
    device: Device, make: EngineMaker, kernel: Kernel, rule: Rule, topology: Topology
) -> Result:
    planes = family_of(rule).planes
    most_cells = min(_MOST_BITS / planes, kernel.rate * _LONGEST_CHECK / CHECKED_GENERATIONS)
    sides = [side for side in SIDES if side <= _REQUIRED_SIDE or side**2 <= most_cells]
    with contextlib.closing(make(replace(kernel, dense_share=0))) as engine:
        check_small_soup(engine, rule, topology)
        for side in reversed(sides):
            with _unless_too_large(side):
                check_large_soup(engine, rule, topology, side)
                if planes == 1:
                    check_counts(device, engine, side)
                break
    return Result()


def _checked_and_timed(device: Device, make: EngineMaker, kernel: Kernel) -> Result:
    computes = kernel.name == "compute"
    # A torus has no idle margin to blur the rates, but the fragment kernel would compile twice.
    board = Topology("torus", 1, 1) if computes else Topology()
    rates: dict[int, int] = {}
    with contextlib.closing(make(replace(kernel, dense_share=0))) as engine:
        for topology in dict.fromkeys([Topology(), board]):
            check_small_soup(engine, LIFE, topology)
        for side in SIDES:
            with _unless_too_large(side):
                check_large_soup(engine, LIFE, board, side)
                check_counts(device, engine, side)
                rates[side] = measured_rate(engine, side)
                seconds = side**2 * _GENERATIONS / rates[side]
                if seconds >= _LONG_ENOUGH and side >= _REQUIRED_SIDE:
                    break
    best_side = max(rates, key=lambda side: rates[side])
    scheduled_rate = rates[best_side]
    if computes:
        with contextlib.closing(make(replace(kernel, dense_share=math.inf))) as engine:
            check_large_soup(engine, LIFE, board, best_side)
            scheduled_rate = measured_rate(engine, best_side)
    return Result(None, rates[SIDES[0]], rates[best_side], scheduled_rate)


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
