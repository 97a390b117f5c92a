"""The engines that one universe may run on: making them, choosing the first, and their capacity.

A *selection* is the user's choice: an engine's name, or "auto" to let the cells move to whichever
engine is fastest. An engine's *entry* is its description in the registry. A *footprint* is a
pattern's size in tiles and cells, and a *capacity check* raises CapacityError if a footprint cannot
fit an engine's memory budget. `memory` is always that budget in bytes, or None for the default.
`context` is the OpenGL for a GPU engine to use, or None to open a new device. A *tile* is 128 x 128
cells, and the *board* is the topology: the infinite plane, or a bounded grid.
"""

import contextlib
from collections.abc import Sequence

from glife.core import CapacityCheck, Footprint, Rule, Snapshot, Topology
from glife.core.limits import DEFAULT_MEMORY
from glife.engine.protocol import Engine, EngineName
from glife.engine.registry import (
    AUTO,
    CPU,
    ENGINES,
    REFERENCE,
    SMALL_PATTERN_TILES,
    EngineEntry,
    GLContext,
    automatic_entries,
    needs_only_one_engine,
    parse_engine_name,
)
from glife.system import CapacityError, NoGLError, log_warning

# The largest pattern or board, in cells, that starts on the slow numpy *reference* engine when
# there is no OpenGL.
_MAX_REFERENCE_CELLS = 2**22
_DEVICE_ENGINE = next(iter(ENGINES))  # The name of the engine that uses OpenGL.


class EnginePool:
    """At most one engine of each kind, made when it is first wanted.

    `threads` is the most threads for an engine to step with, or None for one on each usable core.
    """

    def __init__(self, context: GLContext, memory: int | None, threads: int | None) -> None:
        self.threads = threads
        self._context = context
        self._memory = memory
        # A further limit on the budget of each engine that is made from now on, in bytes.
        self.memory_limit: int | None = None
        self._engines: dict[EngineName, Engine] = {}
        # The budget of each kind of engine that has been made with no `memory_limit`.
        self._full_budgets: dict[EngineName, int] = {}
        # The latest capacity check of the engine that uses OpenGL. It outlives `close`, since
        # another thread may want it, and may not make that engine.
        self._device_check: CapacityCheck | None = None
        self._unavailable: dict[EngineName, NoGLError] = {}

    @property
    def budget(self) -> int | None:
        """The memory budget in bytes of the first engine that has been made, in registry order.

        It is None until an engine has been made.
        """
        budgets = (self._engines[name].info.budget for name in ENGINES if name in self._engines)
        return next(budgets, None)

    def get(self, name: EngineName) -> Engine:
        """Return the engine of this name, making it if need be."""
        if name in self._unavailable:
            raise self._unavailable[name]
        if name not in self._engines:
            memory = self._memory_for(name)
            try:
                self._engines[name] = ENGINES[name].make(self._context, memory, self.threads)
            except NoGLError as error:
                self._unavailable[name] = error
                raise
            if name == _DEVICE_ENGINE:
                self._device_check = self._engines[name].info.check_capacity
            if self.memory_limit is None:
                self._full_budgets[name] = self._engines[name].info.budget
        return self._engines[name]

    def full_budget(self, name: EngineName) -> int:
        """Return the budget in bytes that the engine of this name gets with no `memory_limit`."""
        return self._memory or self._full_budgets.get(name, DEFAULT_MEMORY)

    def reopen_device(self) -> None:
        """Make the engine that uses OpenGL again after `close`, if the pool has had one."""
        if self._device_check:
            self.get(_DEVICE_ENGINE)

    def alternatives(self, name: EngineName, rule: Rule, topology: Topology) -> list[EngineEntry]:
        """Return the entries other than `name` that "auto" could use for this rule and board."""
        return [
            entry
            for entry in automatic_entries(rule, topology)
            if entry.name != name and entry.name not in self._unavailable
        ]

    def initial_engine(
        self, pattern: Snapshot, selection: EngineName, active_name: EngineName | None
    ) -> Engine:
        """Return the engine to start `pattern` on: the selected one, if that supports it.

        Otherwise the choice depends on the pattern: a quadtree goes to HashLife, for example.
        `active_name` names the engine that has held the cells until now, if any has.
        """
        if selection != AUTO and ENGINES[selection].supports(pattern.rule, pattern.topology):
            return self.get(selection)
        entries = automatic_entries(pattern.rule, pattern.topology)
        for entry in entries:
            if entry.prefers(pattern, is_active=entry.name == active_name):
                return self.get(entry.name)
        try:
            return self.get(entries[0].name)
        except NoGLError:
            if _is_small_enough_for_reference(pattern):
                return self._reference_engine()
            return self.get(CPU)

    def check_capacity(self, selection: EngineName, footprint: Footprint) -> None:
        """Raise CapacityError if no engine that the selection allows could hold the footprint."""
        checks = [self._capacity_check_of(entry) for entry in _possible_entries(selection)]
        _require_any_check_passes(checks, footprint)

    def discard(self, name: EngineName) -> None:
        """Close one engine. It is made again if it is wanted again."""
        self._engines.pop(name).close()

    def close(self) -> None:
        """Close every engine."""
        while self._engines:
            _, engine = self._engines.popitem()
            engine.close()

    def _capacity_check_of(self, entry: EngineEntry) -> CapacityCheck:
        """Return the capacity check of one kind of engine, whether or not it is open."""
        if entry.name == _DEVICE_ENGINE and self._device_check:
            return self._device_check
        engine = self._engines.get(entry.name)
        if engine:
            return engine.info.check_capacity
        return entry.capacity(self._context, self._memory_for(entry.name))

    def _memory_for(self, name: EngineName) -> int | None:
        """Return the budget in bytes for a new engine of this name, or None for its default."""
        if self.memory_limit is None:
            return self._memory
        return min(self.memory_limit, self.full_budget(name))

    def _reference_engine(self) -> Engine:
        """Return the reference engine in place of the GPU's, with a notice the first time."""
        if REFERENCE not in self._engines:
            log_warning(
                "no OpenGL here, so the slow numpy engine starts this; `glife doctor` says why"
            )
        return self.get(REFERENCE)


def capacity_check(
    selection: EngineName | None, memory: int | None, context: GLContext = None
) -> CapacityCheck:
    """Return the capacity check for `selection`, where None means "auto". No engine stays open."""
    entries = _possible_entries(parse_engine_name(selection))
    checks = [entry.capacity(context, memory) for entry in entries]
    return lambda footprint: _require_any_check_passes(checks, footprint)


def default_budget(
    selection: EngineName | None, footprint: Footprint, context: GLContext = None
) -> int:
    """Return the bytes that loading a pattern of this footprint may take, if no budget is set.

    That is the default budget, or more if `selection` allows a large graphics card. A `selection`
    of None means "auto".
    """
    budget = DEFAULT_MEMORY
    if footprint.tiles > SMALL_PATTERN_TILES:
        for entry in _possible_entries(parse_engine_name(selection)):
            with (
                contextlib.suppress(NoGLError),
                contextlib.closing(entry.make(context, None, None)) as engine,
            ):
                budget = max(budget, engine.info.budget)
    return budget


def _possible_entries(selection: EngineName) -> list[EngineEntry]:
    """Return the entries whose engines may come to hold the cells under this selection."""
    if needs_only_one_engine(selection):
        return [ENGINES[selection]]
    return [entry for entry in ENGINES.values() if entry.automatic or entry.name == selection]


def _require_any_check_passes(checks: Sequence[CapacityCheck], footprint: Footprint) -> None:
    """Return if any of the checks accepts the footprint, or else raise the first CapacityError."""
    refusals: list[CapacityError | NoGLError] = []
    for check in checks:
        try:
            return check(footprint)
        except (CapacityError, NoGLError) as refusal:
            refusals.append(refusal)
    raise next((error for error in refusals if isinstance(error, CapacityError)), refusals[0])


def _is_small_enough_for_reference(pattern: Snapshot) -> bool:
    """Return whether the reference engine can run `pattern` at a bearable speed."""
    board_cells = pattern.topology.width * pattern.topology.height
    stored_cells = 8 * pattern.cells.nbytes  # A cell takes a bit.
    return max(board_cells, stored_cells) <= _MAX_REFERENCE_CELLS
