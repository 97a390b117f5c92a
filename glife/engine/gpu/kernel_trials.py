"""The trials of a kernel on a device. Each gives a Result, and lets no fault escape as an error."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from glife.core import (
    LIFE,
    Blocks,
    Cells,
    Packed,
    Rect,
    Rule,
    Snapshot,
    Topology,
    centred,
    family_of,
    layered,
    parse_rule,
)
from glife.core.blocks import BLOCK, keys_over
from glife.core.combining import odd_population
from glife.core.grid import Ints
from glife.core.planes import States, from_states
from glife.core.rule import has_history
from glife.engine.gpu.kernels import Kernel
from glife.engine.gpu.trial_record import Result
from glife.engine.protocol import Engine, OutOfRangeError, WrongCellsError
from glife.engine.reference import ReferenceEngine
from glife.gl import Device, Surface
from glife.gl.shader import CompileError
from glife.system import CapacityError

# Holding a kernel to the reference under one rule and one kind of board, at every size it runs.
#
# A large soup would take the reference minutes. So it is one small square repeated, and what
# it must
# become is put together from the reference's result on a board of just two squares a side.

# Multiples of two periods. The last has more jobs than a row of a dispatch holds.
SIDES = (1152, 6144, 16896)

_PERIOD = 3  # Blocks. Tiles and jobs have even sides, so each differs from the next.
_MODEL_BLOCKS = 2 * _PERIOD
# Generations, and the seconds allowed for them: a dense run, a pass in slices, and short passes.
# In all they are fewer than a block's side, so only the blocks at an edge feel that edge.
_STEPS = ((32, 1e6), (16, 0.0), (7, 1e6))
CHECKED_GENERATIONS = sum(generations for generations, _ in _STEPS)


def self_check(engine: Engine) -> None:
    """Raise WrongCellsError unless it is right on the plane, at dead edges and on a torus."""
    for text in ("B3/S23", "B3/S23:P150,140", "B36/S23:T150,140"):
        rule, topology = parse_rule(text)
        check_small_soup(engine, rule, topology)


def check_small_soup(engine: Engine, rule: Rule, topology: Topology) -> None:
    """Raise WrongCellsError unless it is right where edges cut tiles, or tiles must be added."""
    board = _resized(topology, 150, 150 if topology.kind == "sphere" else 140)
    rect = board.rect if board.bounded else Rect(-30, -120, 150, 140)
    start = Snapshot(from_states(_noise(rule, *rect[2:]), rect.x, rect.y), rule, board)
    _require_result(engine, start, _evolved(start))


def check_large_soup(engine: Engine, rule: Rule, topology: Topology, side: int) -> None:
    """As `check_small_soup`, for one of SIDES. The engine keeps the cells."""
    model, result = _model(rule, topology)
    blocks = side // BLOCK
    places = np.arange(-1, blocks + 1)  # With a ring round the soup, for growth on the plane.
    sources = 1 + (places - 1) % _PERIOD
    sources[:2] = -1, 0
    sources[-2:] = _MODEL_BLOCKS - 1, _MODEL_BLOCKS
    start = Snapshot(_gathered(model, sources), rule, _resized(topology, side, side))
    _require_result(engine, start, _gathered(result, sources))


def check_counts(device: Device, engine: Engine, side: int) -> None:
    """Check the shaders for drawing from afar: those for parts of tiles, and for whole ones."""
    with device, contextlib.ExitStack() as stack:
        densities, counts = engine.densities(), Surface(device, 1, "f4")
        stack.callback(densities.release)
        stack.callback(counts.release)
        for level in (6, 7):
            across = (side >> level) + 4
            densities.count(counts, level, centred(across, across), None, None)
            if counts.read(across, across).sum(dtype=np.float64) != engine.population:
                raise WrongCellsError(device.name)


def _require_result(engine: Engine, start: Snapshot, expected: Packed) -> None:
    _load_in_two_parts(engine, start)
    _require_totals(engine, start.cells)
    for generations, seconds in _STEPS:
        while generations:
            generations -= engine.advance(generations, seconds)
    _require_totals(engine, expected)
    if engine.read() != expected:
        raise WrongCellsError(engine.info.device_name)


def _load_in_two_parts(engine: Engine, start: Snapshot) -> None:
    """The second is an edit, and is the larger, so that the pool must grow with cells in it."""
    rect = start.bounds
    assert rect is not None
    first_rows = 2 * rect.height // 5
    engine.restore(replace(start, cells=Blocks.empty()))  # This shrinks the pool.
    engine.restore(start.clipped(rect._replace(height=first_rows)))
    engine.flip(start.cells.clipped(rect.moved(0, first_rows)))


def _require_totals(engine: Engine, cells: Cells) -> None:
    live = odd_population(cells) if has_history(engine.rule) else cells.population
    totals = engine.population, engine.cell_count, engine.bounds
    if totals != (live, cells.population, cells.bounds):
        raise WrongCellsError(engine.info.device_name)


@functools.lru_cache(maxsize=4)
def _model(rule: Rule, topology: Topology) -> tuple[Packed, Packed]:
    """A soup of two periods a side, and what the reference makes of it."""
    side = _MODEL_BLOCKS * BLOCK
    period = _noise(rule, side // 2, side // 2)
    soup = from_states(np.tile(period, (2, 2)), -side // 2, -side // 2)
    return soup, _evolved(Snapshot(soup, rule, _resized(topology, side, side)))


def _gathered(model: Packed, sources: Ints) -> Packed:
    """A centred square of blocks, whose nth row and column are those numbered `sources[n]`."""
    model_side = _MODEL_BLOCKS + 2
    model_keys = keys_over(centred(BLOCK * model_side, BLOCK * model_side))
    keys = keys_over(centred(BLOCK * len(sources), BLOCK * len(sources)))
    taken = (model_side * (sources[:, None] + 1) + sources + 1).ravel()
    planes = []
    for plane in model.planes():
        rows = plane.rows_at(model_keys)
        occupied = np.bitwise_or.reduce(rows, axis=1)[taken] != 0
        planes.append(Blocks(keys[occupied], rows[taken[occupied]]))
    return layered(planes)


def _noise(rule: Rule, width: int, height: int) -> States:
    """Every state, with enough of 0 and 1 to keep it lively."""
    random, shape = np.random.default_rng(1), (height, width)
    any_state = random.integers(0, rule.states, shape)
    states = np.choose(random.choice(3, shape, p=[0.5, 0.3, 0.2]), [0, 1, any_state])
    return states.astype(np.uint8)


def _evolved(start: Snapshot) -> Packed:
    reference = ReferenceEngine()
    reference.restore(start)
    reference.step(CHECKED_GENERATIONS)
    return reference.read()


def _resized(topology: Topology, width: int, height: int) -> Topology:
    return replace(topology, width=width, height=height, shift=0) if topology.bounded else topology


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
