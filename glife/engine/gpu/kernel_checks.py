"""Check a kernel against the reference engine on one device, and time it.

A *kernel* is one variant of the shader that steps cells. *Autotuning* checks and times a kernel
under Life. A *self-check* only checks it, under one rule and one kind of board. Both run soups of
several sizes. The engine stores cells in *blocks* of 64 x 64, and in *tiles* of 2 x 2 blocks.

The reference would take minutes on a large soup. So a large soup is one random square, the *motif*,
repeated. The reference runs only a *model* soup of 2 x 2 motifs, and the large soup's expected
result is assembled from the blocks of the model's result.
"""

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
    ExpandedCells,
    Rect,
    Rule,
    Snapshot,
    Topology,
    centred_rect,
    family_of,
    from_planes,
    parse_rule,
)
from glife.core.blocks import BLOCK, keys_covering
from glife.core.combining import odd_state_population
from glife.core.grid import Ints
from glife.core.planes import States, from_states
from glife.core.rule import has_history
from glife.engine.gpu.kernel_cache import KernelResult
from glife.engine.gpu.kernels import FRAGMENT, KernelConfig
from glife.engine.gpu.mask_search import rule_for_self_check
from glife.engine.gpu.table import TILE_SHIFT
from glife.engine.protocol import Engine, OutOfRangeError, WrongCellsError
from glife.engine.reference import ReferenceEngine
from glife.gl import Device, Surface
from glife.gl.shader import CompileError
from glife.system import CapacityError

# A function that makes an engine which always runs the given kernel.
EngineFactory = Callable[[KernelConfig], Engine]

# The sides of the large soups, in cells. Each is a multiple of the model's side. The last soup
# needs so many work groups that its compute dispatch has more than one row of them.
SOUP_SIDES = (1152, 6144, 16896)
# The side of a soup that is run however slow the device is, so that every shader is tested with
# many work groups. Larger soups are optional.
_REQUIRED_SOUP_SIDE = SOUP_SIDES[1]
# The limit on an optional soup's cells times the bits in each cell's state.
_MAX_SOUP_BITS = 2 * SOUP_SIDES[-1] ** 2
# The most time that a self-check may spend stepping an optional soup, estimated from Life's rate.
_MAX_SELF_CHECK_SECONDS = 0.5
# The small soup's rectangle on the infinite plane. On a bounded board only its size is used.
_SMALL_SOUP = Rect(-30, -120, 150, 140)

# The motif's side, in blocks. It is odd so that neighbouring tiles hold different cells.
_MOTIF_BLOCKS = 3
_MODEL_BLOCKS = 2 * _MOTIF_BLOCKS  # The model's side, in blocks.

# The steps that a check makes, as (generations, seconds allowed). They test three code paths: a
# long run, a step that is split up to meet a deadline, and an odd number of generations. They total
# under 64 generations, so a soup's edge affects only the outermost blocks.
_CHECKED_STEPS = ((32, 1e6), (16, 0.0), (7, 1e6))
_CHECKED_GENERATIONS = sum(generations for generations, _ in _CHECKED_STEPS)

# The steps of a long-range rule's check: a generation in slices, and then a batch. They are few,
# because under most such rules a soup soon dies or fills up, and the reference is slow.
_LONG_RANGE_STEPS = ((1, 0.0), (2, 1e6))
# The side of that check's board is this many cells, plus twice the rule's reach. It is odd, so the
# edges cut through words, and large enough that the prefix sums take several levels.
_LONG_RANGE_BASE_SIDE = 333

_TIMED_GENERATIONS = 128  # The generations in one timing.
# The shortest timing that is trusted. Once a soup takes this long, larger optional ones are
# skipped.
_RELIABLE_TIMING_SECONDS = 0.015


def check_and_time_kernel(
    device: Device, make_engine: EngineFactory, kernel: KernelConfig
) -> KernelResult:
    """Check and time a kernel under Life, on larger and larger soups until a timing is reliable.

    If the kernel does not compile or gives wrong cells, the result says so, and nothing is raised.
    """
    return _catch_faults(lambda: _check_and_time(device, make_engine, kernel))


def check_kernel_for_rule(
    device: Device, make_engine: EngineFactory, kernel: KernelConfig, rule: Rule, topology: Topology
) -> KernelResult:
    """Run a self-check of a kernel, on the small soup and on the largest soup that is quick.

    If the kernel does not compile or gives wrong cells, the result says so, and nothing is raised.
    """
    return _catch_faults(lambda: _check_rule(device, make_engine, kernel, rule, topology))


def check_long_range_kernel(
    make_engine: EngineFactory, rule: Rule, topology: Topology
) -> KernelResult:
    """Run a self-check of the long-range kernel, under one rule and one kind of board.

    If the kernel does not compile or gives wrong cells, the result says so, and nothing is raised.
    """
    return _catch_faults(lambda: _check_long_range_rule(make_engine, rule, topology))


def run_self_check(engine: Engine) -> None:
    """Raise WrongCellsError if an engine's cells differ from the reference's on three small soups.

    The soups run on the infinite plane, within dead edges, and on a torus. This is the test of
    `glife doctor`, for an engine of any kind. It is separate from a kernel's self-check.
    """
    for rule_string in ("B3/S23", "B3/S23:P150,140", "B36/S23:T150,140"):
        rule, topology = parse_rule(rule_string)
        _check_small_soup(engine, rule, topology)


def _catch_faults(check: Callable[[], KernelResult]) -> KernelResult:
    """Run a check, and turn the errors that a faulty kernel causes into its result."""
    try:
        return check()
    except CompileError:
        return KernelResult("did not compile")
    # A faulty shader's report may also name slots or counts that cannot be.
    except (WrongCellsError, OutOfRangeError, IndexError, ValueError):
        return KernelResult("gave wrong cells")


def _check_and_time(
    device: Device, make_engine: EngineFactory, kernel: KernelConfig
) -> KernelResult:
    """Do the work of `check_and_time_kernel`, but raise an error if the kernel is faulty."""
    is_compute = kernel.name == "compute"
    # A torus has no idle margin to blur the rates, but the fragment kernel would compile twice.
    board = Topology("torus", 1, 1) if is_compute else Topology()
    rate_by_side: dict[int, int] = {}
    always_dense = replace(kernel, dense_fraction=0)
    with contextlib.closing(make_engine(always_dense)) as engine:
        _check_small_soup(engine, LIFE, Topology())
        if is_compute:
            _check_small_soup(engine, LIFE, board)
        for side in SOUP_SIDES:
            with _skipped_if_too_large(side):
                _check_large_soup(engine, LIFE, board, side)
                _check_densities(device, engine, side)
                rate_by_side[side] = _measure_rate(engine, side)
                seconds = side**2 * _TIMED_GENERATIONS / rate_by_side[side]
                if seconds >= _RELIABLE_TIMING_SECONDS and side >= _REQUIRED_SOUP_SIDE:
                    break
    best_side = max(rate_by_side, key=lambda side: rate_by_side[side])
    scheduled_rate = rate_by_side[best_side]
    if is_compute:
        never_dense = replace(kernel, dense_fraction=math.inf)
        with contextlib.closing(make_engine(never_dense)) as engine:
            _check_large_soup(engine, LIFE, board, best_side)
            scheduled_rate = _measure_rate(engine, best_side)
    return KernelResult(
        small_soup_rate=rate_by_side[SOUP_SIDES[0]],
        rate=rate_by_side[best_side],
        scheduled_rate=scheduled_rate,
    )


def _check_rule(
    device: Device, make_engine: EngineFactory, kernel: KernelConfig, rule: Rule, topology: Topology
) -> KernelResult:
    """Do the work of `check_kernel_for_rule`, but raise an error if the kernel is faulty."""
    rule = rule_for_self_check(rule)
    planes = family_of(rule).plane_count
    affordable_cells = kernel.rate * _MAX_SELF_CHECK_SECONDS / _CHECKED_GENERATIONS
    max_cells = min(_MAX_SOUP_BITS / planes, affordable_cells)
    sides = [side for side in SOUP_SIDES if side <= _REQUIRED_SOUP_SIDE or side**2 <= max_cells]
    always_dense = replace(kernel, dense_fraction=0)
    with contextlib.closing(make_engine(always_dense)) as engine:
        _check_small_soup(engine, rule, topology)
        for side in reversed(sides):
            with _skipped_if_too_large(side):
                _check_large_soup(engine, rule, topology, side)
                if planes == 1:
                    _check_densities(device, engine, side)
                break
    return KernelResult()


def _check_long_range_rule(
    make_engine: EngineFactory, rule: Rule, topology: Topology
) -> KernelResult:
    """Do the work of `check_long_range_kernel`, but raise an error if the kernel is faulty."""
    side = _LONG_RANGE_BASE_SIDE + 2 * family_of(rule).reach
    # The infinite plane has the same shaders as a board with dead edges.
    board = Topology(topology.kind, side, side)
    # In an even soup, nearly all the counts are close to their mean, which the rule may ignore. So
    # this one goes from empty to full of state 1, diagonally so that each edge has every density.
    random = np.random.default_rng(1)
    fullness = np.linspace(-0.1, 1.1, side)[np.indices((side, side)).sum(axis=0) % side]
    states = _random_states(rule, side, side)
    states[random.random(states.shape) > 2 * fullness] = 0
    states[random.random(states.shape) < 2 * fullness - 1] = 1
    start = Snapshot(from_states(states, board.rect.x, board.rect.y), rule, board)
    with contextlib.closing(make_engine(FRAGMENT)) as engine:
        _load_in_two_parts(engine, start)
        reference = ReferenceEngine()
        reference.restore(start)
        for generations, seconds in _LONG_RANGE_STEPS:
            _advance_by(engine, generations, seconds)
            reference.step(generations)
            _require_holds(engine, reference.read())
    return KernelResult()


@contextlib.contextmanager
def _skipped_if_too_large(side: int) -> Iterator[None]:
    """Suppress running out of memory in the `with` body, if the soup of this side is optional."""
    try:
        yield
    except CapacityError as error:
        if side <= _REQUIRED_SOUP_SIDE or isinstance(error, OutOfRangeError):
            raise


def _check_small_soup(engine: Engine, rule: Rule, topology: Topology) -> None:
    """Raise WrongCellsError unless the engine steps the small soup correctly.

    That soup tests a board's edges that cut through tiles, and growth into new tiles.
    """
    width = _SMALL_SOUP.width
    height = width if topology.kind == "sphere" else _SMALL_SOUP.height
    if family_of(rule).alignment > 1:
        # A Margolus rule's shaders depend on whether the board's corner is at even coordinates,
        # which it is if the sides are multiples of 4.
        width += (topology.width - width) % 4
        height += (topology.height - height) % 4
    board = _resize_board(topology, width, height)
    rect = board.rect if board.bounded else _SMALL_SOUP
    cells = from_states(_random_states(rule, rect.width, rect.height), rect.x, rect.y)
    start = Snapshot(cells, rule, board)
    _require_evolves_into(engine, start, _reference_result(start))


def _check_large_soup(engine: Engine, rule: Rule, topology: Topology, side: int) -> None:
    """Raise WrongCellsError unless the engine steps the large soup of this side correctly.

    The evolved soup stays in the engine, ready to be timed.
    """
    model, model_result = _model_and_result(rule, topology)
    # Each row and column of blocks copies one of the model's. There is a ring round the soup, for
    # growth on the plane. That and the soup's outermost blocks come from the model's own edges.
    positions = np.arange(-1, side // BLOCK + 1)
    model_indices = 1 + (positions - 1) % _MOTIF_BLOCKS
    model_indices[:2] = -1, 0
    model_indices[-2:] = _MODEL_BLOCKS - 1, _MODEL_BLOCKS
    soup = _repeat_model(model, model_indices)
    start = Snapshot(soup, rule, _resize_board(topology, side, side))
    _require_evolves_into(engine, start, _repeat_model(model_result, model_indices))


def _check_densities(device: Device, engine: Engine, side: int) -> None:
    """Check the shaders that count cells for zoomed-out views, in squares of 64 and 128 cells.

    The engine must hold the large soup of this side.
    """
    with device, contextlib.ExitStack() as stack:
        densities = engine.densities()
        stack.callback(densities.release)
        counts = Surface(device, 1, "f4")
        stack.callback(counts.release)
        for level in (TILE_SHIFT - 1, TILE_SHIFT):
            across = (side >> level) + 4
            densities.count(counts, level, centred_rect(across, across), None, None)
            if counts.read(across, across).sum(dtype=np.float64) != engine.population:
                raise WrongCellsError(device.name)


def _require_evolves_into(engine: Engine, start: Snapshot, expected: ExpandedCells) -> None:
    """Load `start`, run `_CHECKED_STEPS`, and raise WrongCellsError unless `expected` results."""
    _load_in_two_parts(engine, start)
    _require_totals_match(engine, start.cells)
    for generations, seconds in _CHECKED_STEPS:
        _advance_by(engine, generations, seconds)
    _require_holds(engine, expected)


def _advance_by(engine: Engine, generations: int, seconds: float) -> None:
    """Step the engine by `generations`, allowing `seconds` for each call of `advance`."""
    while generations:
        generations -= engine.advance(generations, seconds)


def _require_holds(engine: Engine, expected: ExpandedCells) -> None:
    """Raise WrongCellsError unless the engine has these cells, and reports their totals."""
    _require_totals_match(engine, expected)
    if engine.read() != expected:
        raise WrongCellsError(engine.info.device_name)


def _load_in_two_parts(engine: Engine, start: Snapshot) -> None:
    """Load some of the cells and add the rest as an edit, so that the textures must grow."""
    rect = start.bounds
    assert rect is not None
    first_rows = 2 * rect.height // 5
    engine.restore(replace(start, cells=Blocks.empty()))  # This shrinks the pool.
    engine.restore(start.clipped(rect._replace(height=first_rows)))
    engine.flip(start.cells.clipped(rect.moved(0, first_rows)))


def _require_totals_match(engine: Engine, cells: Cells) -> None:
    """Raise WrongCellsError unless the engine reports the populations and bounds of these cells."""
    live = odd_state_population(cells) if has_history(engine.rule) else cells.population
    totals = engine.population, engine.nonempty_cell_count, engine.bounds
    if totals != (live, cells.population, cells.bounds):
        raise WrongCellsError(engine.info.device_name)


@functools.lru_cache(maxsize=4)
def _model_and_result(rule: Rule, topology: Topology) -> tuple[ExpandedCells, ExpandedCells]:
    """Return the model soup, and the reference's result after `_CHECKED_STEPS`."""
    side = _MODEL_BLOCKS * BLOCK
    motif = _random_states(rule, side // 2, side // 2)
    soup = from_states(np.tile(motif, (2, 2)), -side // 2, -side // 2)
    return soup, _reference_result(Snapshot(soup, rule, _resize_board(topology, side, side)))


def _repeat_model(model: ExpandedCells, model_indices: Ints) -> ExpandedCells:
    """Build a large square, centred on the origin, from the blocks of the model or its result.

    Block (i, j) of the square is a copy of block (model_indices[i], model_indices[j]) of `model`.
    """
    model_side = _MODEL_BLOCKS + 2  # With the ring round it, whose first index is -1.
    model_keys = keys_covering(centred_rect(BLOCK * model_side, BLOCK * model_side))
    side = BLOCK * len(model_indices)
    keys = keys_covering(centred_rect(side, side))
    sources = (model_side * (model_indices[:, None] + 1) + model_indices + 1).ravel()
    planes = []
    for plane in model.planes():
        rows = plane.rows_at(model_keys)
        occupied = np.bitwise_or.reduce(rows, axis=1)[sources] != 0
        planes.append(Blocks(keys[occupied], rows[sources[occupied]]))
    return from_planes(planes)


def _random_states(rule: Rule, width: int, height: int) -> States:
    """Return a fixed soup of all the rule's states, with extra 0s and 1s to keep it active."""
    random = np.random.default_rng(1)
    shape = height, width
    any_state = random.integers(0, rule.states, shape)
    states = np.choose(random.choice(3, shape, p=[0.5, 0.3, 0.2]), [0, 1, any_state])
    return states.astype(np.uint8)


def _reference_result(start: Snapshot) -> ExpandedCells:
    """Return the reference engine's cells after running `start` for `_CHECKED_GENERATIONS`."""
    reference = ReferenceEngine()
    reference.restore(start)
    reference.step(_CHECKED_GENERATIONS)
    return reference.read()


def _resize_board(topology: Topology, width: int, height: int) -> Topology:
    """Return a board of the same kind with this size and no shift. The plane stays infinite."""
    return replace(topology, width=width, height=height, shift=0) if topology.bounded else topology


def _measure_rate(engine: Engine, side: int) -> int:
    """Return the cell updates a second on the engine's soup, which is `side` cells square."""
    generations = _TIMED_GENERATIONS
    engine.step(generations)  # The first full passes wake every tile, and may add more.
    seconds = _seconds_to_step(engine, generations)
    if seconds < _RELIABLE_TIMING_SECONDS / 4:  # Then the wait for the result would be much of it.
        generations *= 4
        seconds = min(_seconds_to_step(engine, generations) for _ in range(3))
    return max(1, round(side**2 * generations / seconds))


def _seconds_to_step(engine: Engine, generations: int) -> float:
    """Step the engine by `generations`, and return how long that took."""
    started = time.perf_counter()
    engine.step(generations)
    return time.perf_counter() - started
