"""Making an engine, and `auto`: the engine that moves its cells to whichever other is fastest.

An engine's *entry* is its description in the registry. Its *capacity* is the cells that its memory
budget can hold. In a *trial*, a second engine is timed on a copy of the cells, in short turns. Each
`iter_` function works in short pieces, and yields its progress between them.

The *pool* makes and keeps one engine of each kind. The *board* is the topology: the infinite plane,
or a bounded grid.
"""

import contextlib
import functools
import time
from typing import NamedTuple

from glife.core import Cells, ExpandedCells, Footprint, Rect, Rule, Snapshot, Topology, family_of
from glife.core.grid import Keys
from glife.core.trees import Tree
from glife.engine.autotune import Autotuner
from glife.engine.densities import DelegatingDensities, Densities
from glife.engine.engine_pool import EnginePool
from glife.engine.population_log import PopulationLog
from glife.engine.protocol import (
    STEP_SLICE_SECONDS,
    Engine,
    EngineInfo,
    EngineName,
    OutOfRangeError,
    advance_engine,
)
from glife.engine.registry import (
    AUTO,
    CPU,
    ENGINES,
    EngineEntry,
    GLContext,
    memoising_engine_name,
    needs_only_one_engine,
    parse_engine_name,
)
from glife.system import (
    CapacityError,
    GlifeError,
    InputError,
    ResourceError,
    Work,
    defer_interrupts,
    log_warning,
    run_to_end,
)

# The time limit of an `advance` while the engine's speed is unknown, so that it is measured early.
_FIRST_STEP_SECONDS = 0.05


class _Suspended(NamedTuple):
    """All that a suspended engine keeps: its cells, and what can be asked without loading them."""

    snapshot: Snapshot
    info: EngineInfo
    population: int
    nonempty_cell_count: int
    bounds: Rect | None


class AutoEngine(Engine):
    """An engine that delegates to the *active* engine of a pool: the one that holds the cells.

    `selection` is the user's choice. With "auto", the cells move to an engine that proves faster,
    or that has the capacity which the active one lacks. With an engine's name the cells stay on
    that engine, except while it does not support the rule or the board.

    While it is *suspended* it keeps only a snapshot, and has no active engine. Any use that needs
    one resumes it.
    """

    def __init__(self, pool: EnginePool, selection: EngineName, pattern: Snapshot) -> None:
        self.selection = selection
        self._pool = pool
        self._autotuner = Autotuner(pool)
        self._full_at: dict[EngineName, int] = {}  # When each engine last ran out of capacity.
        self._suspended: _Suspended | None = None
        self._active = pool.initial_engine(pattern, selection, None)
        if self.active.info.memoises:
            self._autotuner.set_active(self.active)
        self._copy_attributes()

    @property
    def active(self) -> Engine:
        """The engine that holds the cells."""
        if self._suspended:
            self.resume()
        return self._active

    @property
    def is_suspended(self) -> bool:
        return self._suspended is not None

    @property
    def memory_limit(self) -> int | None:
        return self._pool.memory_limit

    @property
    def info(self) -> EngineInfo:
        if self._suspended:
            return self._suspended.info
        info = self.active.info
        can_move_to_memoising = self.selection == AUTO and memoising_engine_name(
            self.rule, self.topology
        )
        return info._replace(
            budget=self._pool.budget or info.budget,
            check_capacity=functools.partial(self._pool.check_capacity, self.selection),
            memoises=info.memoises or bool(can_move_to_memoising),
            threads=self._pool.threads,
        )

    @property
    def nbytes(self) -> int:
        return self._suspended.snapshot.cells.nbytes if self._suspended else self.active.nbytes

    @property
    def population(self) -> int:
        return (self._suspended or self.active).population

    @property
    def nonempty_cell_count(self) -> int:
        return (self._suspended or self.active).nonempty_cell_count

    @property
    def bounds(self) -> Rect | None:
        return (self._suspended or self.active).bounds

    def digest(self) -> int:
        return self.active.digest()

    def densities(self) -> Densities:
        return DelegatingDensities(lambda: self.active, lambda engine: engine.densities())

    def iter_save(self, region: Rect | None = None) -> Work[Snapshot]:
        if self._suspended and region is None:
            return self._suspended.snapshot
        return (yield from self.active.iter_save(region))

    def snapshot_fits(self, max_bytes: int) -> bool:
        if self._suspended:
            return self.nbytes <= max_bytes
        return self.active.snapshot_fits(max_bytes)

    def read(self, where: Rect | Keys | None = None) -> ExpandedCells:
        return self.active.read(where)

    def precompile(
        self, generations: int, *, wait: bool = True, log: PopulationLog | None = None
    ) -> None:
        self.active.precompile(generations, wait=wait, log=log)

    def suspend(self, now: Snapshot) -> None:
        """Close the engines, to free their memory, and keep only `now`: the present state.

        Its cells must share no memory with an engine, or that will not be freed.
        """
        self._autotuner.cancel_trial()
        snapshot = Snapshot(now.cells, self.rule, self.topology, self.generation)
        self._suspended = _Suspended(
            snapshot, self.info, self.population, self.nonempty_cell_count, self.bounds
        )
        self._pool.close()

    def limit_memory(self, limit: int | None) -> None:
        """Lower the budget to `limit` bytes, or with None restore it. This suspends the engine."""
        if not self._suspended:
            self.suspend(self.save())
        self._pool.memory_limit = limit

    def resume(self) -> None:
        """Load a suspended engine's cells into a new engine of the kind that held them.

        The cells must stay usable, so a `memory_limit` that is too low for them is raised, and the
        CPU engine takes them if a GPU no longer can.
        """
        suspended = self._suspended
        if not suspended:
            return
        try:
            self._active = self._load(suspended.snapshot, suspended.info.name)
        except ResourceError:
            self._active = self._load(suspended.snapshot, CPU)
        self._suspended = None

    def iter_select(self, name: EngineName) -> Work[None]:
        """Move the cells to the named engine and pin them there, or with "auto" unpin them."""
        self._autotuner.cancel_trial()
        needs_move = name not in (AUTO, self._active_name)
        if needs_move and ENGINES[name].supports(self.rule, self.topology):
            snapshot = yield from self.iter_save()
            yield from self._iter_move(snapshot, self._pool.get(name))
        self.selection = name
        self._warn_if_unsupported()

    def iter_restore(self, snapshot: Snapshot) -> Work[None]:
        self._autotuner.cancel_trial()
        was_supported = self._selection_supports(self.rule, self.topology)
        engine = self._pool.initial_engine(snapshot, self.selection, self._active_name)
        try:
            yield from self._iter_move(snapshot, engine)
        except CapacityError as refusal:
            # A tree that a memoising engine cannot hold would be far larger on any other.
            if self.selection != AUTO or engine.info.memoises:
                raise
            entries = self._pool.alternatives(engine.info.name, snapshot.rule, snapshot.topology)
            entries = self._entries_with_capacity(entries, snapshot.cells.population)
            yield from self._iter_move_to_any(snapshot, entries, refusal)
        if was_supported:
            self._warn_if_unsupported()

    def configure(self, rule: Rule, topology: Topology) -> None:
        family_of(rule).require_board(topology)
        self._autotuner.cancel_trial()
        must_leave = not ENGINES[self._active_name].supports(rule, topology)
        is_displaced = self.selection not in (AUTO, self._active_name)
        if must_leave or (is_displaced and self._selection_supports(rule, topology)):
            super().configure(rule, topology)  # Restoring chooses the engine afresh.
            return
        try:
            self.active.configure(rule, topology)
        except CapacityError:
            if self.selection != AUTO:
                raise
            super().configure(rule, topology)
        self._copy_attributes()

    def flip(self, cells: Cells) -> None:
        self._autotuner.cancel_trial()
        if isinstance(cells, Tree):
            self._move_to_engine_for(Snapshot(cells, self.rule, self.topology))
        try:
            self.active.flip(cells)
        except CapacityError as refusal:
            self._move_for_capacity(refusal)
            self.active.flip(cells)

    def advance(self, generations: int, seconds: float) -> int:
        return self._advance(generations, seconds, None)

    def advance_counting(self, generations: int, seconds: float, log: PopulationLog) -> int:
        return self._advance(generations, seconds, log)

    def close(self) -> None:
        self._suspended = None
        self._pool.close()

    @property
    def _active_name(self) -> EngineName:
        return self.active.info.name

    def _load(self, snapshot: Snapshot, name: EngineName) -> Engine:
        """Return a new engine that holds `snapshot`, doubling `memory_limit` until that fits."""
        pool = self._pool
        while True:
            try:
                pool.reopen_device()
                engine = pool.get(name)
                engine.restore(snapshot)
            except CapacityError:
                pool.close()
                if pool.memory_limit is None or pool.memory_limit >= pool.full_budget(name):
                    raise
                pool.memory_limit *= 2
            else:
                return engine

    def _alternatives(self) -> list[EngineEntry]:
        """Return the entries of the engines that the cells are free to move to."""
        if self.selection != AUTO:
            return []
        return self._pool.alternatives(self._active_name, self.rule, self.topology)

    def _selection_supports(self, rule: Rule, topology: Topology) -> bool:
        """Return whether the user's choice of engine can run this rule on this board."""
        return self.selection == AUTO or ENGINES[self.selection].supports(rule, topology)

    def _advance(self, generations: int, seconds: float, log: PopulationLog | None) -> int:
        """Advance the active engine and any trial. Both record their populations in any `log`."""
        start = self.generation
        goal = start + generations
        has_alternatives = bool(self._alternatives())
        self._autotuner.set_log(log, self.active)
        try:
            seconds_left = (
                self._run_trial(goal, seconds) if has_alternatives and generations else seconds
            )
            if seconds_left is not None and self.generation < goal:
                self._step_active(goal, seconds_left, log, has_alternatives=has_alternatives)
        except CapacityError as refusal:
            self._copy_attributes()
            self._move_for_capacity(refusal)
        finally:
            self._copy_attributes()
        return self.generation - start

    def _run_trial(self, goal: int, seconds: float) -> float | None:
        """Spend part of `seconds` on any trial, on the way to generation `goal`.

        Return the seconds for which the active engine should then step. Return None if it
        should not step now: its cells are being copied, or the trial took most of a long call.
        """
        started = time.perf_counter()
        winner = self._autotuner.run_turn(self.active, goal, seconds)
        if winner:
            self._activate(winner)
        seconds_left = seconds - (time.perf_counter() - started)
        is_batch_job = seconds >= STEP_SLICE_SECONDS
        if self._autotuner.is_copying or (is_batch_job and seconds_left < seconds / 2):
            return None
        return max(seconds_left, seconds / 2)

    def _step_active(
        self, goal: int, seconds: float, log: PopulationLog | None, *, has_alternatives: bool
    ) -> None:
        """Step the active engine towards generation `goal` for about `seconds`, and time it.

        `has_alternatives` says that the cells are free to move to another engine.
        """
        generations = goal - self.generation
        if (
            has_alternatives
            and self._autotuner.meter.speed is None
            and not self.active.info.memoises
        ):
            self.active.precompile(generations, wait=seconds >= STEP_SLICE_SECONDS, log=log)
            seconds = min(seconds, _FIRST_STEP_SECONDS)
        started = time.perf_counter()
        done = advance_engine(self.active, generations, seconds, log)
        self._autotuner.record_work(done, time.perf_counter() - started)

    def _move_to_engine_for(self, pattern: Snapshot) -> None:
        """Move the cells to an engine that suits `pattern` better, if one does and they fit.

        `pattern` serves only to choose the engine. The cells that move are the present ones.
        """
        for entry in self._alternatives():
            if entry.prefers(pattern, is_active=False):
                with contextlib.suppress(CapacityError):
                    run_to_end(self._iter_move(self.save(), self._pool.get(entry.name)))
                return

    def _move_for_capacity(self, refusal: CapacityError) -> None:
        """Move the cells out of the active engine, which is full, or raise its error `refusal`.

        Engines that have already been full at this generation are skipped.
        """
        self._full_at[self._active_name] = self.generation
        entries = [
            entry
            for entry in self._alternatives()
            if self._full_at.get(entry.name) != self.generation
        ]
        if isinstance(refusal, OutOfRangeError) or not entries:
            raise refusal
        self._autotuner.cancel_trial()
        entries = self._entries_with_capacity(entries, self.nonempty_cell_count)
        if not entries:
            raise refusal
        try:
            snapshot = self.save()
        except GlifeError:
            raise refusal from None
        run_to_end(self._iter_move_to_any(snapshot, entries, refusal))

    def _entries_with_capacity(
        self, entries: list[EngineEntry], nonempty_cell_count: int
    ) -> list[EngineEntry]:
        """Return those of `entries` whose engines are available and might hold so many cells."""
        capable = []
        for entry in entries:
            with contextlib.suppress(GlifeError):
                self._pool.get(entry.name).info.check_capacity(Footprint(0, nonempty_cell_count))
                capable.append(entry)
        return capable

    def _iter_move_to_any(
        self, snapshot: Snapshot, entries: list[EngineEntry], refusal: CapacityError
    ) -> Work[None]:
        """Move to the first of these engines that can restore `snapshot`, or raise `refusal`.

        `refusal` is the error with which an engine has already refused the cells.
        """
        for entry in entries:
            with contextlib.suppress(GlifeError):
                yield from self._iter_move(snapshot, self._pool.get(entry.name))
                return
        raise refusal from None

    def _iter_move(self, snapshot: Snapshot, engine: Engine) -> Work[None]:
        """Restore `snapshot` in `engine`, and make that the active one."""
        for fraction in engine.iter_restore(snapshot):
            self._copy_attributes()
            yield fraction
        if engine is not self.active:
            self._activate(engine)
        self._copy_attributes()

    def _activate(self, engine: Engine) -> None:
        """Make `engine`, which already has the cells, the active one, and empty the previous."""
        with defer_interrupts():
            previous = self.active
            self._active = engine
            self._autotuner.set_active(engine)
            self._copy_attributes()
            previous.restore(Snapshot())

    def _copy_attributes(self) -> None:
        """Copy `rule`, `topology` and `generation` from the active engine."""
        active = self.active
        self.rule = active.rule
        self.topology = active.topology
        self.generation = active.generation

    def _warn_if_unsupported(self) -> None:
        """Log a warning if the user's choice of engine cannot run the present rule and board."""
        if not self._selection_supports(self.rule, self.topology):
            entry = ENGINES[self.selection]
            limitation = entry.limitation(self.rule, self.topology)
            log_warning(f"{entry.title} {limitation}, so the {self._active_name} engine runs this")


def engine_for(
    pattern: Snapshot,
    context: GLContext = None,
    name: EngineName | None = None,
    memory: int | None = None,
    *,
    threads: int | None = None,
    switchable: bool = False,
) -> Engine:
    """Return an empty engine that suits `pattern`. This is the only way to get one.

    `name` is the user's choice of engine, by default "auto", and `memory` is its budget in bytes,
    or None for the default. `context` is the OpenGL for a GPU engine to use, or None to open a new
    device. `threads` is the most threads to step with, or None for one on each usable core.
    `switchable` lets `iter_select_engine` move the cells to any other engine later.
    """
    selection = parse_engine_name(name)
    # Only a pool remembers a limit on threads for `info`.
    if needs_only_one_engine(selection) and not switchable and threads is None:
        return ENGINES[selection].make(context, memory, None)
    pool = EnginePool(context, memory, threads)
    if switchable:
        # The first engine uses the window's device, which only this thread may open.
        pool.get(next(iter(ENGINES)))
    return AutoEngine(pool, selection, pattern)


def selection_of(engine: Engine) -> EngineName:
    """Return the user's choice of engine: "auto", or the name of the one that it is pinned to."""
    return engine.selection if isinstance(engine, AutoEngine) else engine.info.name


def iter_select_engine(engine: Engine, name: EngineName) -> Work[None]:
    """Pin the cells to the named engine, moving them if need be, or with "auto" unpin them."""
    if isinstance(engine, AutoEngine):
        yield from engine.iter_select(name)
    elif name != engine.info.name:
        raise InputError(f"these cells can run only on the {engine.info.name} engine")
