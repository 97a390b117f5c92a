"""The registry of engines: how each is made, what it supports, and what `auto` should know of it.

This is the only module that names the engines' classes. `--engine`, the editor's menu and `auto`
all read `ENGINES`.
"""

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias, cast

from glife.core import Blocks, CapacityCheck, ExpandedCells, Footprint, Rule, Snapshot, Topology
from glife.core.trees import Tree
from glife.core.trees.nodes import distinct_rows
from glife.engine.hashlife import HashLifeEngine, loading
from glife.engine.protocol import Engine, EngineName
from glife.engine.reference import ReferenceEngine
from glife.system import InputError, Work

if TYPE_CHECKING:
    import moderngl

    from glife.engine.gpu import GpuEngine
    from glife.gl import Device

# A device that the caller goes on using, a context of someone else's, or None for a new device.
GLContext: TypeAlias = "Device | moderngl.Context | None"

AUTO: EngineName = "auto"
REFERENCE: EngineName = "numpy"

# A pattern of up to this many tiles takes too little memory to be worth opening a device early.
SMALL_PATTERN_TILES = 2**16

_CELLS_PER_TILE = 2**14  # A tile is the GPU engine's square of 128 x 128.
# Generous estimates of the GPU engine's speed, as cell updates a second and as generations a
# second however few the cells.
_CARD_SPEED_LIMITS = 2e13, 1e6
_SOFTWARE_SPEED_LIMITS = 4e10, 1e5

# A large pattern starts on HashLife if a sample of its blocks shows it to be regular or sparse.
_SAMPLED_BLOCKS = 2**12
_MAX_REGULAR_DISTINCT_FRACTION = 0.6  # It is regular if fewer of the sampled blocks are distinct.
# It is sparse if it has more blocks than the first of these, with fewer cells each than the second.
_MIN_SPARSE_BLOCKS = 2**16
_MAX_SPARSE_CELLS_PER_BLOCK = 64  # Ash has twice as many.


class EngineEntry(ABC):
    """One kind of engine. A subclass needs only `name`, `title` and `make`."""

    name: EngineName
    title: str  # For menus and messages.
    automatic = True  # Whether `auto` may choose it.
    can_jump = False  # Whether it memoises, so that a long step may cost far less than its length.
    limitation = ""  # If `supports` can be false, the reason, worded to follow the title.

    @abstractmethod
    def make(self, context: GLContext, memory: int | None) -> Engine:
        """Return an empty engine with a budget of `memory` bytes, or its default budget."""

    def supports(self, rule: Rule, topology: Topology) -> bool:
        """Return whether the engine can run this rule on this board."""
        return True

    def capacity(self, context: GLContext, memory: int | None) -> CapacityCheck:
        """Return the capacity check of an engine that has not been made yet."""
        with contextlib.closing(self.make(context, memory)) as engine:
            return engine.info.check_capacity

    def prefers(self, pattern: Snapshot, *, is_active: bool) -> bool:
        """Return whether `auto` should start `pattern` here, before anything has been timed.

        `is_active` says whether this engine has been holding the cells until now.
        """
        return False

    def load(self, seconds: float) -> bool:
        """Start any slow import or compilation, wait up to `seconds`, and return if it is done."""
        return True

    def may_outrun(self, active: Engine, speed: float, get_engine: Callable[[], Engine]) -> bool:
        """Return whether this engine might beat `active`, at `speed` generations a second."""
        return True

    def before_trial(self, engine: Engine, active: Engine) -> None:
        """Get `engine` ready to receive a copy of the active engine's cells."""
        return

    def after_turn(self, engine: Engine) -> int:
        """Stop an engine's background work between turns of a trial, and return its cache bytes."""
        return 0


class _GpuEntry(EngineEntry):
    """The GPU engine. Making one loads moderngl and may open a device."""

    name = "gpu"
    title = "GPU"

    def make(self, context: GLContext, memory: int | None) -> Engine:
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

    def may_outrun(self, active: Engine, speed: float, get_engine: Callable[[], Engine]) -> bool:
        # The cheap tests come first, so that a device is opened only if the best card might win.
        if speed > _top_speed(active.cell_count, _CARD_SPEED_LIMITS):
            return False
        cells_in_tiles = active.save().cells.footprint.tiles * _CELLS_PER_TILE
        if speed > _top_speed(cells_in_tiles, _CARD_SPEED_LIMITS):
            return False
        device = cast("GpuEngine", get_engine()).device
        return not device.is_software or speed < _top_speed(cells_in_tiles, _SOFTWARE_SPEED_LIMITS)


class _HashLifeEntry(EngineEntry):
    """HashLife. Its first step loads numba."""

    name = "hashlife"
    title = "HashLife"
    can_jump = True
    limitation = "runs only the infinite plane"

    def make(self, context: GLContext, memory: int | None) -> Engine:
        return HashLifeEngine(memory)

    def supports(self, rule: Rule, topology: Topology) -> bool:
        return not topology.bounded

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

    def load(self, seconds: float) -> bool:
        return loading.load(seconds)

    def before_trial(self, engine: Engine, active: Engine) -> None:
        # This makes its hash table, so that the copy goes straight in.
        engine.configure(active.rule, active.topology)
        engine.prepare(1)

    def after_turn(self, engine: Engine) -> int:
        assert isinstance(engine, HashLifeEngine)
        engine.pause()
        return engine.nbytes


class _ReferenceEntry(EngineEntry):
    """The numpy reference engine. `auto` uses it only for a small job on a machine with no GL."""

    name = REFERENCE
    title = "numpy"
    automatic = False

    def make(self, context: GLContext, memory: int | None) -> Engine:
        return ReferenceEngine(memory)


# A job starts on the first automatic engine that supports it, unless another prefers it.
ENGINES: dict[EngineName, EngineEntry] = {
    entry.name: entry for entry in (_GpuEntry(), _HashLifeEntry(), _ReferenceEntry())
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


def automatic_entries(rule: Rule, topology: Topology) -> list[EngineEntry]:
    """Return the entries that `auto` may choose for this rule and board, in order."""
    return [
        entry for entry in ENGINES.values() if entry.automatic and entry.supports(rule, topology)
    ]


def jumping_engine_name(rule: Rule, topology: Topology) -> EngineName | None:
    """Return the name of an engine that memoises, as HashLife does, for this rule and board."""
    return next((entry.name for entry in automatic_entries(rule, topology) if entry.can_jump), None)


def iter_autotune_kernels(device: "Device") -> Work[None]:
    """Check and time the GPU kernels, as a new device's first engine would.

    It works in short pieces. On a device that has been used before, it never yields.
    """
    from glife.engine.gpu import GpuEngine

    return GpuEngine.kernel_chooser(device).iter_autotune()


def _top_speed(cells: int, speed_limits: tuple[float, float]) -> float:
    """Return the most generations a second that a device with these limits makes of `cells`."""
    cell_updates, generations = speed_limits
    return min(generations, cell_updates / max(cells, 1))
