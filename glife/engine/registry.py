"""The registry of engines: how each is made, what it supports, and what `auto` should know of it.

A user who chooses "auto" instead of one engine lets glife move the cells to whichever is fastest.
The *active* engine holds the cells, and in a *trial* `auto` times another on a copy of them, in
short *turns*. A *tile* is a square of 128 x 128 cells, and a *block* is one of 64 x 64.

This is the only module that names the engines' classes. `--engine`, the editor's menu and `auto`
all read `ENGINES`.
"""

import contextlib
import functools
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias, cast, final

from glife.core import (
    Blocks,
    CapacityCheck,
    ExpandedCells,
    Footprint,
    Rule,
    Snapshot,
    Topology,
    family_of,
)
from glife.core.rule import is_long_range, narrow_rule
from glife.core.trees import Tree
from glife.core.trees.nodes import distinct_rows
from glife.engine.background_compiler import CacheProbe
from glife.engine.cpu import CpuEngine
from glife.engine.cpu.engine import load_code
from glife.engine.hashlife import HashLifeEngine, loading
from glife.engine.protocol import Engine, EngineName
from glife.engine.reference import ReferenceEngine
from glife.system import InputError, Work, usable_cores

if TYPE_CHECKING:
    import moderngl

    from glife.engine.gpu import GpuEngine
    from glife.gl import Device

# The OpenGL for a GPU engine: a glife Device to share with the caller, another program's context,
# or None to open a new device.
GLContext: TypeAlias = "Device | moderngl.Context | None"

AUTO: EngineName = "auto"
CPU: EngineName = "cpu"
GPU: EngineName = "gpu"
REFERENCE: EngineName = "numpy"  # The slow, simple engine that the others are checked against.

# The most occupied tiles in a pattern that is assumed to fit, with no device opened to check.
SMALL_PATTERN_TILES = 2**16

_CELLS_PER_TILE = 128 * 128
# Upper bounds on the GPU engine's speed on a graphics card, as (cell updates a second, generations
# a second).
_CARD_SPEED_LIMITS = 2e13, 1e6
_SOFTWARE_SPEED_LIMITS = 4e10, 1e5  # The same bounds for a software renderer, such as llvmpipe.
_CORE_SPEED_LIMITS = 2e11, 1e8  # The same bounds for the CPU engine on one core.
# Under a long-range rule every bound is lower by this factor, since each cell has a count of its
# own, and does not share an instruction with the other bits of a word.
_LONG_RANGE_SLOWDOWN = 10
_MAX_KEPT_ON_CPU_BYTES = 2**24  # A larger pattern starts on the GPU, whichever engine is active.

# A large pattern starts on HashLife if a sample of its blocks shows it to be regular or sparse.
_SAMPLED_BLOCKS = 2**12  # The number of blocks in the sample, roughly.
# A pattern is regular if less than this fraction of the sampled blocks are distinct.
_MAX_REGULAR_DISTINCT_FRACTION = 0.6
_MIN_SPARSE_BLOCKS = 2**16  # A sparse pattern has more occupied blocks than this.
# A sparse pattern's blocks average fewer live cells than this. Ash has twice as many.
_MAX_SPARSE_CELLS_PER_BLOCK = 64


class EngineEntry(ABC):
    """The description of one kind of engine. A subclass needs only `name`, `title` and `make`."""

    name: EngineName
    title: str  # The name for menus and messages.
    automatic = True  # Whether `auto` may choose it.
    memoises = False  # Whether it memoises, as HashLife does, and so can skip many generations.
    has_limitations = False  # Whether there is any rule or board for which it has a `limitation`.
    compile_seconds = 0.0  # Roughly how long it takes to compile, if its code is not cached.

    @abstractmethod
    def make(self, context: GLContext, memory: int | None, threads: int | None) -> Engine:
        """Return an empty engine with a budget of `memory` bytes, or its default budget.

        `threads` is the most threads for it to step with, or None for one on each usable core.
        """

    def limitation(self, rule: Rule, topology: Topology) -> str:
        """Return why the engine cannot run this rule on this board, or "" if it can.

        The reason is worded to follow the engine's title.
        """
        return ""

    @final
    def supports(self, rule: Rule, topology: Topology) -> bool:
        """Return whether the engine can run this rule on this board."""
        return not self.limitation(rule, topology)

    def capacity(self, context: GLContext, memory: int | None) -> CapacityCheck:
        """Return a function that raises CapacityError for a pattern too large for the engine."""
        with contextlib.closing(self.make(context, memory, None)) as engine:
            return engine.info.check_capacity

    def prefers(self, pattern: Snapshot, *, is_active: bool) -> bool:
        """Return whether `auto` should start `pattern` here, before anything has been timed.

        `is_active` says whether this engine has been holding the cells until now.
        """
        return False

    def is_loaded(self) -> bool:
        """Return whether a slow import is already done, so that a short job may try the engine."""
        return False

    def is_cached(self, active: Engine, seconds: float) -> bool | None:
        """Return whether `warm_up` can skip compiling, or None if `seconds` is too soon to say."""
        return True

    def warm_up(self, active: Engine, seconds: float) -> bool:
        """Start any slow import or compilation, and return whether it is done within `seconds`.

        It is for the rule and the board of `active`.
        """
        return True

    def surely_beats(self, active: Engine) -> bool:
        """Return whether this engine is so sure to be faster than `active` that no trial is due."""
        return False

    def may_be_faster(self, active: Engine, speed: float, get_engine: Callable[[], Engine]) -> bool:
        """Return whether this engine might beat `active`, which does `speed` generations a second.

        `get_engine` returns this entry's engine, making it if need be.
        """
        return True

    def before_trial(self, engine: Engine, active: Engine) -> None:
        """Get `engine` ready to receive a copy of the active engine's cells."""
        return

    def pause_and_measure_cache(self, engine: Engine) -> int:
        """Pause `engine`'s background work after a turn, and return its cache's size in bytes."""
        return 0


class _GpuEntry(EngineEntry):
    """The GPU engine. Making one loads moderngl and may open a device."""

    name = GPU
    title = "GPU"

    def make(self, context: GLContext, memory: int | None, threads: int | None) -> Engine:
        from glife.engine.gpu import GpuEngine
        from glife.gl import Device

        if isinstance(context, Device):
            return GpuEngine(context, memory, shared=True)
        return GpuEngine(Device.open(context), memory)

    def capacity(self, context: GLContext, memory: int | None) -> CapacityCheck:
        device_check = functools.cache(functools.partial(super().capacity, context, memory))

        def check(footprint: Footprint) -> None:
            if footprint.tiles > SMALL_PATTERN_TILES:
                device_check()(footprint)

        return check

    def may_be_faster(self, active: Engine, speed: float, get_engine: Callable[[], Engine]) -> bool:
        # The cheap tests come first, so that a device is opened only if the best card might win.
        if speed > _top_speed(active.rule, active.nonempty_cell_count, _CARD_SPEED_LIMITS):
            return False
        if isinstance(active, CpuEngine) and _is_software_renderer(get_engine()):
            return False
        cells_in_tiles = active.save().cells.footprint.tiles * _CELLS_PER_TILE
        if speed > _top_speed(active.rule, cells_in_tiles, _CARD_SPEED_LIMITS):
            return False
        is_software = _is_software_renderer(get_engine())
        return not is_software or speed < _top_speed(
            active.rule, cells_in_tiles, _SOFTWARE_SPEED_LIMITS
        )


class _HashLifeEntry(EngineEntry):
    """HashLife. Its first step loads numba."""

    name = "hashlife"
    title = "HashLife"
    memoises = True
    has_limitations = True
    compile_seconds = 6.0
    _probe = CacheProbe(title, "glife.engine.hashlife.jump:continue_jump")

    def make(self, context: GLContext, memory: int | None, threads: int | None) -> Engine:
        return HashLifeEngine(memory, threads=threads)

    def limitation(self, rule: Rule, topology: Topology) -> str:
        if is_long_range(rule):
            return "cannot run Larger than Life, HROT or cyclic rules"
        return "runs only the infinite plane" if topology.bounded else ""

    def prefers(self, pattern: Snapshot, *, is_active: bool) -> bool:
        """Prefer a tree, and a large pattern whose blocks repeat or are nearly empty."""
        if not isinstance(pattern.cells, ExpandedCells):
            return isinstance(pattern.cells, Tree)
        blocks = max(pattern.cells.planes(), key=len)
        if len(blocks) <= _SAMPLED_BLOCKS:
            return is_active
        interval = len(blocks) // _SAMPLED_BLOCKS
        sample = Blocks(blocks.keys[::interval], blocks.rows[::interval])
        distinct_blocks = len(distinct_rows(sample.rows)[0])
        if distinct_blocks < _MAX_REGULAR_DISTINCT_FRACTION * len(sample):
            return True
        is_sparse = sample.population < _MAX_SPARSE_CELLS_PER_BLOCK * len(sample)
        return is_sparse and len(blocks) > _MIN_SPARSE_BLOCKS

    def is_cached(self, active: Engine, seconds: float) -> bool | None:
        return self._probe.is_cached(seconds)

    def warm_up(self, active: Engine, seconds: float) -> bool:
        return loading.load(seconds)

    def before_trial(self, engine: Engine, active: Engine) -> None:
        # This makes its hash table, so that the copy goes straight in.
        engine.configure(active.rule, active.topology)
        engine.precompile(1)

    def pause_and_measure_cache(self, engine: Engine) -> int:
        assert isinstance(engine, HashLifeEngine)
        engine.pause()
        return engine.nbytes


class _CpuEntry(EngineEntry):
    """The tile engine on the processor. Its first step loads numba."""

    name = CPU
    title = "CPU"
    compile_seconds = 15.0
    _probe = CacheProbe("the CPU engine", "glife.engine.cpu.passes:lead_passes")
    _long_range_probe = CacheProbe(
        "the CPU engine", "glife.engine.cpu.long_range.passes:run_passes"
    )

    def make(self, context: GLContext, memory: int | None, threads: int | None) -> Engine:
        return CpuEngine(memory, threads=threads)

    def prefers(self, pattern: Snapshot, *, is_active: bool) -> bool:
        """Keep a pattern that is not large, as when the editor goes back to a checkpoint."""
        is_expanded = isinstance(pattern.cells, ExpandedCells)
        return is_active and is_expanded and pattern.cells.nbytes <= _MAX_KEPT_ON_CPU_BYTES

    def is_loaded(self) -> bool:
        return "numba" in sys.modules  # That takes most of the time, as under a census.

    def is_cached(self, active: Engine, seconds: float) -> bool | None:
        is_cached = self._probe.is_cached(seconds)
        if is_cached and is_long_range(active.rule):
            return self._long_range_probe.is_cached(seconds)
        return is_cached

    def warm_up(self, active: Engine, seconds: float) -> bool:
        family = family_of(narrow_rule(active.rule, 0))  # Most patterns have only these states.
        return load_code(family, active.topology, seconds) is not None

    def surely_beats(self, active: Engine) -> bool:
        # A software renderer has only the same cores, and uses them far less well.
        return active.info.name == REFERENCE or _is_software_renderer(active)

    def may_be_faster(self, active: Engine, speed: float, get_engine: Callable[[], Engine]) -> bool:
        cell_updates, generations = _CORE_SPEED_LIMITS
        speed_limits = cell_updates * usable_cores(), generations
        return speed < _top_speed(active.rule, active.nonempty_cell_count, speed_limits)


class _ReferenceEntry(EngineEntry):
    """The numpy reference engine. `auto` uses it only for a small pattern, if there is no GL."""

    name = REFERENCE
    title = "numpy"
    automatic = False

    def make(self, context: GLContext, memory: int | None, threads: int | None) -> Engine:
        return ReferenceEngine(memory)


# The entries by name. A pattern starts on the first entry that `prefers` it, or else on the first
# `automatic` entry that supports it.
ENGINES: dict[EngineName, EngineEntry] = {
    entry.name: entry for entry in (_GpuEntry(), _HashLifeEntry(), _CpuEntry(), _ReferenceEntry())
}


def engine_names() -> list[EngineName]:
    """Return every value that `--engine` takes."""
    return [AUTO, *ENGINES]


def parse_engine_name(name: EngineName | None) -> EngineName:
    """Check a user's choice of engine, and return it. None means "auto"."""
    if name is None:
        return AUTO
    if name not in engine_names():
        *others, last = (f'"{known}"' for known in engine_names())
        raise InputError(f"the engine is {', '.join(others)} or {last}, not {name!r}")
    return name


def needs_only_one_engine(selection: EngineName) -> bool:
    """Return whether a user's choice names an engine that runs every rule on every board."""
    return selection != AUTO and not ENGINES[selection].has_limitations


def automatic_entries(rule: Rule, topology: Topology) -> list[EngineEntry]:
    """Return the entries that `auto` may choose for this rule and board, in order."""
    return [
        entry for entry in ENGINES.values() if entry.automatic and entry.supports(rule, topology)
    ]


def memoising_engine_name(rule: Rule, topology: Topology) -> EngineName | None:
    """Return the name of an engine that memoises, as HashLife does, for this rule and board.

    Return None if no such engine supports them.
    """
    return next((entry.name for entry in automatic_entries(rule, topology) if entry.memoises), None)


def iter_autotune_kernels(device: "Device") -> Work[None]:
    """Test and time the GPU engine's shaders on `device`, to choose the fastest correct ones.

    A new device's first engine would otherwise do this. The generator yields between short pieces
    of the work, and never yields on a device that has been used before.
    """
    from glife.engine.gpu import GpuEngine

    return GpuEngine.kernel_chooser(device).iter_autotune()


def _is_software_renderer(engine: Engine) -> bool:
    """Return whether an engine is the GPU engine, with its shaders running on the processor."""
    return engine.info.name == _GpuEntry.name and cast("GpuEngine", engine).device.is_software


def _top_speed(rule: Rule, cells: int, speed_limits: tuple[float, float]) -> float:
    """Return an upper bound on the generations a second for a pattern of this many cells.

    `speed_limits` has the most cell updates and the most generations in a second.
    """
    cell_updates, generations = speed_limits
    speed = min(generations, cell_updates / max(cells, 1))
    return speed / _LONG_RANGE_SLOWDOWN if is_long_range(rule) else speed
