"""Implement the Engine protocol on the processor's cores.

`layout` explains tiles, planes and passes. The *store* holds the cells: as tiles once the engine's
code has been compiled, and until then as plain bitmaps, so that a job which takes no step never
loads numba. The *narrowed rule* is the cheapest rule that acts the same on the states in use.
"""

import time
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from glife.core import (
    LIFE,
    Blocks,
    Cells,
    ExpandedCells,
    Footprint,
    Rect,
    Rule,
    Snapshot,
    Topology,
    expand,
    family_of,
    xor_states,
)
from glife.core.blocks import BLOCK_BYTES
from glife.core.grid import Keys
from glife.core.limits import DEFAULT_MEMORY, MAX_COORDINATE, require_memory
from glife.core.placement import require_runnable
from glife.core.rule import has_history, is_long_range, narrow_rule
from glife.core.rules.family import Family
from glife.core.rules.long_range import LongRangeFamily
from glife.engine.cpu.bitmaps import BitmapStore
from glife.engine.cpu.layout import SIDE, max_tiles, tile_bytes
from glife.engine.cpu.loading import STORE_COMPILER, load_kernels
from glife.engine.cpu.long_range.loading import load_plan
from glife.engine.cpu.long_range.plan import Plan
from glife.engine.densities import DelegatingDensities, Densities, NumpyDensities
from glife.engine.population_log import PopulationLog
from glife.engine.protocol import STEP_SLICE_SECONDS, Engine, EngineInfo, out_of_range_error
from glife.system import CapacityError, Work, defer_interrupts, run_to_end, usable_cores

if TYPE_CHECKING:
    from glife.engine.cpu.codegen import Kernels
    from glife.engine.cpu.stepper import Stepper
    from glife.engine.cpu.store import TileStore
    from glife.engine.cpu.workers import Workers

_Store: TypeAlias = "BitmapStore | TileStore"

# A block of 64 x 64 cells needs at most this many tiles, with those beside it or across a join.
_MAX_TILES_PER_BLOCK = 32
_MAX_BLOCKS_PER_TILE = 4  # A tile overlaps at most this many blocks.
_WAIT_SECONDS = 0.01  # How long a task that waits for the compiler goes between yields.
_MAX_DEFERRED_SECONDS = 0.05  # The longest that a run keeps Ctrl+C waiting.
_SAFE_DISTANCE = 2**32  # No slice of passes can carry a cell this far.


class CpuEngine(Engine):
    """The engine called "cpu", which steps small tiles in the processor's vector registers.

    `memory` is the budget in bytes, or None for the default. `threads` is the most threads to use,
    or None for one on each core that the process may use.
    """

    def __init__(self, memory: int | None = None, *, threads: int | None = None) -> None:
        self.rule = LIFE
        self.topology = Topology()
        self.generation = 0
        self._budget = memory or DEFAULT_MEMORY
        self._threads = threads
        self._narrowed_rule = LIFE
        self._store: _Store = BitmapStore(Blocks.empty())
        self._stepper: Stepper | None = None  # None until the store's first step.
        self._workers: Workers | None = None  # None until the engine's first step.
        self._tiling: Work[None] | None = None  # The move from bitmaps to tiles, while under way.

    @property
    def info(self) -> EngineInfo:
        return EngineInfo("cpu", "CPU tiles", self._budget, self._check_capacity)

    @property
    def nbytes(self) -> int:
        store = self._store
        if isinstance(store, BitmapStore):
            return store.read().nbytes
        return store.tile_count * tile_bytes(store.plane_count)

    @property
    def population(self) -> int:
        totals = self._store.totals()
        return totals.odd_state_population if has_history(self.rule) else totals.nonempty_cell_count

    @property
    def nonempty_cell_count(self) -> int:
        return self._store.totals().nonempty_cell_count

    @property
    def bounds(self) -> Rect | None:
        return self._store.totals().bounds

    @property
    def tile_count(self) -> int:
        """How many tiles the cells take, or 0 while they are still bitmaps."""
        return 0 if isinstance(self._store, BitmapStore) else self._store.tile_count

    @property
    def awake_count(self) -> int:
        """How many tiles the last pass stepped."""
        return self._stepper.awake_count if self._stepper else 0

    def digest(self) -> int:
        while isinstance(self._store, BitmapStore):  # Bitmaps would give a different hash.
            self._move_to_tiles(STEP_SLICE_SECONDS)
        return self._store.digest()

    def densities(self) -> Densities:
        return DelegatingDensities(lambda: self._store, _densities_of)

    def read(self, where: Rect | Keys | None = None) -> ExpandedCells:
        if where is None or isinstance(where, Rect):
            return run_to_end(self._store.iter_read(where))
        return run_to_end(self._store.iter_read_blocks(where))

    def iter_save(self, region: Rect | None = None) -> Work[Snapshot]:
        cells = yield from self._store.iter_read(region)
        return Snapshot(cells, self.rule, self.topology, self.generation)

    def snapshot_fits(self, max_bytes: int) -> bool:
        if isinstance(self._store, BitmapStore):
            return self._store.read().nbytes <= max_bytes
        block_bytes = BLOCK_BYTES * self._store.plane_count
        if _MAX_BLOCKS_PER_TILE * self.tile_count * block_bytes <= max_bytes:
            return True
        if self.nonempty_cell_count // 8 > max_bytes:
            return False
        return len(self._store.occupied_keys(None)) * block_bytes <= max_bytes

    def iter_restore(self, snapshot: Snapshot) -> Work[None]:
        require_runnable(snapshot)
        yield from self._iter_load(snapshot, narrow_rule(snapshot.rule, snapshot.cells.max_state))

    def flip(self, cells: Cells) -> None:
        if not cells:
            return
        flips = self._expand_within_budget(cells, self._narrowed_rule)
        states = self._narrowed_rule.states
        # Flipping a plane that the store lacks would write over another tile.
        has_more_planes = len(flips.planes()) > family_of(self._narrowed_rule).plane_count
        may_widen = states < self.rule.states or has_more_planes
        is_wider = may_widen and xor_states([self.read(flips.keys), flips]).max_state >= states
        if is_wider or (isinstance(self._store, BitmapStore) and self._may_not_fit(len(flips))):
            snapshot = self.save()
            self.restore(replace(snapshot, cells=xor_states([snapshot.cells, flips])))
            return
        self._tiling = None
        if self._stepper:
            self._stepper.drop_unfinished_pass()
        self._store.flip(flips)

    def precompile(
        self, generations: int, *, wait: bool = True, log: PopulationLog | None = None
    ) -> None:
        pass_log = log if log and log.is_dense else None
        if generations and not wait:
            family = family_of(self._narrowed_rule)
            load_code(family, self.topology, 0, is_counting=pass_log is not None)
        elif generations:
            while not self._prepare_stepper(STEP_SLICE_SECONDS, pass_log):
                pass

    def advance(self, generations: int, seconds: float) -> int:
        return self._advance(generations, seconds, None)

    def advance_counting(self, generations: int, seconds: float, log: PopulationLog) -> int:
        if log.is_dense:
            return self._advance(generations, seconds, log)
        return super().advance_counting(generations, seconds, log)

    def close(self) -> None:
        self._set_store(BitmapStore(Blocks.empty()))
        if self._workers:
            self._workers.close()
            self._workers = None

    def _advance(self, generations: int, seconds: float, log: PopulationLog | None) -> int:
        """Advance as `advance` does. Given a `log`, count within the passes, and fill it in."""
        start = self.generation
        goal = start + generations
        deadline = time.perf_counter() + seconds
        if isinstance(self._store, BitmapStore) and not self._store.read():
            self.generation = goal
        try:
            while self.generation < goal and self._prepare_stepper(seconds, log):
                with defer_interrupts():
                    self._run(goal, min(deadline, time.perf_counter() + _MAX_DEFERRED_SECONDS))
                self._release_free_tiles()
                if time.perf_counter() >= deadline:
                    break
        except CapacityError as error:
            raise type(error)(f"stopped at generation {self.generation:,}: {error}") from None
        return self.generation - start

    def _check_capacity(self, footprint: Footprint, plane_count: int = 1) -> None:
        """Raise CapacityError if a pattern of this size could not fit in the budget."""
        tiles = max(footprint.tiles, footprint.cells // SIDE**2)
        require_memory(tiles * tile_bytes(plane_count), footprint.what, self._budget)

    def _expand_within_budget(self, cells: Cells, narrowed_rule: Rule) -> ExpandedCells:
        """Convert cells in any form, such as a quadtree, to bitmaps, unless they cannot fit."""
        try:
            self._check_capacity(cells.footprint, family_of(narrowed_rule).plane_count)
        except CapacityError as error:
            if isinstance(cells, ExpandedCells) or is_long_range(narrowed_rule):
                raise
            raise CapacityError(f"{error}, or use --engine hashlife") from None
        return expand(cells)

    def _may_not_fit(self, blocks: int, narrowed_rule: Rule | None = None) -> bool:
        """Return whether only tiling so many blocks can tell if they fit in the budget."""
        planes = family_of(narrowed_rule or self._narrowed_rule).plane_count
        return _MAX_TILES_PER_BLOCK * blocks > max_tiles(self._budget, planes)

    def _iter_load(self, snapshot: Snapshot, narrowed_rule: Rule) -> Work[None]:
        """Replace everything with a snapshot, whose cells are to be stepped by `narrowed_rule`."""
        cells = self._expand_within_budget(snapshot.cells, narrowed_rule)
        store: _Store = BitmapStore(cells)
        if cells and (STORE_COMPILER.is_loaded() or self._may_not_fit(len(cells), narrowed_rule)):
            while not STORE_COMPILER.load(_WAIT_SECONDS):
                yield None
            store = yield from self._iter_tile(cells, narrowed_rule, snapshot.topology)
        with defer_interrupts():
            self._set_store(store)
            self.rule = snapshot.rule
            self._narrowed_rule = narrowed_rule
            self.topology = snapshot.topology
            self.generation = snapshot.generation

    def _set_store(self, store: _Store) -> None:
        """Make this store the one that holds the cells."""
        self._store = store
        self._stepper = None
        self._tiling = None

    def _move_to_tiles(self, seconds: float) -> None:
        """Work for about `seconds` at compiling the code, and moving the cells from bitmaps."""
        deadline = time.perf_counter() + seconds
        if not STORE_COMPILER.load(seconds):
            return
        tiling = self._tiling or self._iter_move_to_tiles()
        self._tiling = None  # After an error or Ctrl+C, the next call starts again.
        for _ in tiling:
            if time.perf_counter() >= deadline:
                self._tiling = tiling
                return

    def _iter_move_to_tiles(self) -> Work[None]:
        """Move the cells from bitmaps to tiles, in short pieces."""
        store = yield from self._iter_tile(self.read(), self._narrowed_rule, self.topology)
        self._set_store(store)

    def _iter_tile(self, cells: ExpandedCells, rule: Rule, topology: Topology) -> Work["TileStore"]:
        """Return a new store of tiles that holds `cells`, yielding the fraction done."""
        from glife.engine.cpu.store import TileStore

        store = TileStore(rule, topology, self._budget, len(cells))
        yield from store.iter_fill(cells)
        return store

    def _prepare_stepper(self, seconds: float, log: PopulationLog | None) -> bool:
        """Work for about `seconds` at all that a step needs, and return whether it is ready.

        The step is to count its populations into `log`, if there is one.
        """
        is_counting = log is not None
        if self._stepper and self._stepper.is_counting == is_counting:
            self._stepper.log = log
            return True
        self._stepper = None  # The next one's first pass steps every tile.
        family = family_of(self._narrowed_rule)
        code = load_code(family, self.topology, seconds, is_counting=is_counting)
        if code and isinstance(self._store, BitmapStore):
            self._move_to_tiles(seconds)
        if not code or isinstance(self._store, BitmapStore):
            return False
        from glife.engine.cpu.workers import Workers

        workers = self._workers = self._workers or Workers(self._threads or usable_cores())
        if isinstance(code, Plan):
            from glife.engine.cpu.long_range.stepper import LongRangeStepper

            self._stepper = LongRangeStepper(
                self._store, code, self.topology, family.period, workers, is_counting=is_counting
            )
        else:
            from glife.engine.cpu.stepper import KernelStepper

            self._stepper = KernelStepper(self._store, code, family.period, workers)
        self._stepper.log = log
        return True

    def _run(self, goal: int, deadline: float) -> None:
        """Run slices of passes until generation `goal`, or until the clock passes `deadline`."""
        store = self._store
        stepper = self._stepper
        assert stepper is not None
        assert not isinstance(store, BitmapStore)
        if store.distance_from_limit < _SAFE_DISTANCE:
            self._run_near_limit(stepper, goal)
            return
        try:
            self.generation += stepper.run_slice(self.generation, goal - self.generation)
            while self.generation < goal and time.perf_counter() < deadline:
                self.generation += stepper.run_slice(self.generation, goal - self.generation)
        finally:
            stepper.pause()

    def _release_free_tiles(self) -> None:
        """Move the cells to a new store, if the pattern has shrunk enough for that to save much."""
        if not isinstance(self._store, BitmapStore) and self._store.is_mostly_free:
            self.restore(self.save())

    def _run_near_limit(self, stepper: "Stepper", goal: int) -> None:
        """Run one slice towards `goal`, in which no cell passes the largest coordinate."""
        safe_generations = self._distance_from_limit() // family_of(self.rule).reach
        before = None if safe_generations else self.save()
        generations = min(goal - self.generation, safe_generations or 1)
        try:
            done = stepper.run_slice(self.generation, generations)
            self.generation += done
        finally:
            stepper.pause()
        if before and self._distance_from_limit() < 0:
            self.restore(before)
            raise out_of_range_error()
        if done:
            self.generation += stepper.skip_idle(self.generation, goal - self.generation)

    def _distance_from_limit(self) -> int:
        """Return how far the outermost cell is from the largest coordinate."""
        rect = self.bounds or Rect(0, 0, 1, 1)
        return MAX_COORDINATE - max(-rect.x, -rect.y, rect.right - 1, rect.bottom - 1)


def load_code(
    family: Family, topology: Topology, seconds: float | None, *, is_counting: bool = False
) -> "Kernels | Plan | None":
    """Start compiling all that a rule and a board need, and if that is done return what steps them.

    This waits for up to about `seconds`, or if that is None, for as long as it takes.
    `is_counting` asks for kernels that count each generation's population.
    """
    if isinstance(family, LongRangeFamily):
        return load_plan(family, seconds)
    return load_kernels(family, topology, seconds, is_counting=is_counting)


def _densities_of(store: _Store) -> Densities:
    """Return the object that counts a store's cells for the renderer."""
    if isinstance(store, BitmapStore):
        return NumpyDensities(store)
    from glife.engine.cpu.densities import TileDensities

    return TileDensities(store)
