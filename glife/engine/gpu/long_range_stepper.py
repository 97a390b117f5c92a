"""Step cells under a long-range rule, choosing which tiles to step and for how long.

- A *tile* is 128 x 128 cells. A *store* keeps each tile in one *slot* of two textures, and has a
  *table* of each tile's *stats*, among them its *dirty box*, which bounds its latest changes.
- A *batch* is some generations of the same *awake* tiles, and then one read-back of their stats. A
  change spreads by the rule's reach in each generation, so the awake tiles are those within that
  many reaches of a change.
- A *portion* is as many of the awake tiles as the scratch textures hold.
- *Work* is the measure of a draw's cost that long_range_program.py defines.

A generation that takes longer than the caller can wait runs in *slices*, some draws in each call.
The front texture and the stats do not change until the last slice, so it can be abandoned.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from glife.core import Rule, Topology, family_of
from glife.core.grid import Ints
from glife.core.rules.long_range import LongRangeFamily
from glife.engine.gpu.edges import boxes_of_squares
from glife.engine.gpu.kernels import KernelConfig
from glife.engine.gpu.long_range_columns import (
    Columns,
    Portion,
    boxes_within,
    columns_covering,
    divide_columns,
    lay_out,
)
from glife.engine.gpu.long_range_dispatch import (
    LongRangeDispatcher,
    max_draw_work,
    max_portion_rows,
)
from glife.engine.gpu.long_range_program import compile_long_range
from glife.engine.gpu.store import GROWING_PATTERN, TileStore
from glife.engine.gpu.table import TILE, TileTable, require_tiles_in_range, tiles_over
from glife.gl import Device
from glife.system import CapacityError

# The cells by which a change may spread in one batch. A long batch wakes tiles needlessly, which is
# the main cost on a software renderer. A short one stalls for read-backs, the main cost on a GPU.
_SOFTWARE_BATCH_SPREAD = 48
_GPU_BATCH_SPREAD = 2 * TILE
_MIN_GPU_BATCH_GENERATIONS = 4  # However far that lets a change spread.
_MAX_BATCH_GENERATIONS = 128  # This is also the length when a whole board is awake.
_BATCHES_PER_GARBAGE_COLLECTION = 8  # Garbage collection frees the slots of empty tiles.
# The time assumed for a unit of work until it is measured. It is about a software renderer's.
_INITIAL_SECONDS_PER_WORK = 1e-8
_NO_BOXES = np.empty((4, 0), np.int64)


class LongRangeStepper:
    """Steps a store's cells with the long-range kernel. It has FragmentStepper's methods."""

    def __init__(self, device: Device, store: TileStore) -> None:
        self._device = device
        self._store = store
        self._dispatcher: LongRangeDispatcher | None = None
        self._batch_count = 0
        self._unflushed_work = 0
        self._sliced_generation: Iterator[int] | None = None

    @property
    def scratch_bytes(self) -> int:
        """The memory that the scratch textures take now."""
        return self._dispatcher.scratch_bytes if self._dispatcher else 0

    def configure(self, rule: Rule, topology: Topology, kernel: KernelConfig) -> None:
        """Set the rule and the board. Unlike the compute kernel, this `kernel` has no settings."""
        family = family_of(rule)
        assert isinstance(family, LongRangeFamily)
        self.release()
        self._family = family
        self._topology = topology
        self._program = compile_long_range(family)
        self._max_rows = max_portion_rows(self._device, self._program, self._store.capacity.budget)
        self._dispatcher = LongRangeDispatcher(self._device, self._program, topology)
        self._seconds_per_work = _INITIAL_SECONDS_PER_WORK
        self._has_stepped = False
        # Under a rule of period 2, a cell is settled only once both phases have left it alone. So
        # these boxes keep the changes of the generation before the one in the dirty boxes.
        self._earlier_changes = _NO_BOXES

    def after_load(self) -> None:
        """Do nothing, because this kernel needs no preparation after cells are loaded."""

    def drop_unfinished_pass(self) -> None:
        """Abandon any generation that is being run in slices."""
        self._sliced_generation = None

    def precompile(self, generation: int, generations: int) -> None:
        """Compile the shaders, by stepping an empty tile that stands in slot 0."""
        # Further groups of terms have the second one's shader, and there may be thousands.
        program = replace(self._program, term_groups=self._program.term_groups[:2])
        columns = columns_covering(np.zeros((4, 1), np.int64))
        no_tiles = TileTable(1, tracks_neighbours=False)
        portion = lay_out(columns, program, no_tiles, self._topology)
        # A generation that is being run in slices needs the usual dispatcher's scratch.
        dispatcher = LongRangeDispatcher(self._device, program, self._topology)
        try:
            for _ in dispatcher.iter_step(self._store.pool, portion, 0):
                pass
            self._device.context.finish()
        finally:
            dispatcher.release()

    def advance(self, generation: int, max_generations: int, seconds: float) -> int:
        """Run one batch or slice, of about `seconds` at most. Return the generations finished.

        The cells are now at `generation`, and advance by no more than `max_generations`.
        """
        affordable_work = seconds / self._seconds_per_work
        if self._sliced_generation:
            return self._run_slice(self._sliced_generation, affordable_work)
        self._batch_count += 1
        if self._batch_count % _BATCHES_PER_GARBAGE_COLLECTION == 0:
            self._store.collect_garbage()
        table = self._store.table
        if not self._has_stepped:
            table.mark_live_cells_dirty()
            self._has_stepped = True
        changes = np.concatenate([self._latest_changes(), self._earlier_changes], axis=1)
        if not changes.size and not table.unsynced.any():
            return max_generations  # Everything sleeps, for ever.

        columns, generations = self._plan_batch(changes, max_generations, affordable_work)
        pieces = divide_columns(columns, self._program.lead_in_rows, self._max_rows)
        if self._work_of(columns) > affordable_work:
            return self._run_slice(self._iter_generation(pieces, generation), affordable_work)
        self._run_batch(pieces, generation, generations)
        return generations

    def release(self) -> None:
        """Free the stepper's GL objects, but not the store's."""
        self.drop_unfinished_pass()
        if self._dispatcher:
            self._dispatcher.release()
        self._dispatcher = None

    def _latest_changes(self) -> Ints:
        """Return the table's dirty boxes, in absolute coordinates."""
        table = self._store.table
        return table.absolute_boxes(table.dirty_slots(), table.dirty_box)

    def _work_of(self, columns: Columns) -> int:
        """Return the work of stepping these columns by one generation."""
        program = self._program
        return int(columns.window_rows(program.lead_in_rows).sum()) * program.work_per_row

    def _plan_batch(
        self, changes: Ints, max_generations: int, affordable_work: float
    ) -> tuple[Columns, int]:
        """Return the awake tiles and the generations of a batch, and add any missing tiles.

        The batch is shortened, down to one generation, until it fits the time and the memory.
        """
        max_generations = min(max_generations, _MAX_BATCH_GENERATIONS)
        reach = self._family.reach
        if self._device.is_software:
            generations = _SOFTWARE_BATCH_SPREAD // reach
        else:
            generations = max(_GPU_BATCH_SPREAD // reach, _MIN_GPU_BATCH_GENERATIONS)
        changed_tiles = max(changes.shape[1] // self._family.period, 1)
        affordable = int(affordable_work // (changed_tiles * TILE * self._program.work_per_row))
        generations = max(min(generations, max_generations, affordable), 1)

        while True:
            columns = self._awake_columns(changes, generations * reach)
            affordable = int(affordable_work // self._work_of(columns))
            if generations > max(affordable, 1):
                generations = max(affordable, generations // 2)
                continue
            try:
                self._add_missing_tiles(columns)
                break
            except CapacityError:
                if generations == 1:
                    raise
                generations //= 2
        if self._covers_board(columns):
            generations = max(min(max_generations, affordable), 1)
        return columns, generations

    def _awake_columns(self, changes: Ints, distance: int) -> Columns:
        """Return the tiles within `distance` of a change, and those whose two textures differ."""
        table = self._store.table
        reached = boxes_within(changes, distance, self._topology)
        unsynced = boxes_of_squares(table.keys[table.unsynced], TILE)
        return columns_covering(np.concatenate([reached, unsynced], axis=1))

    def _covers_board(self, columns: Columns) -> bool:
        """Return whether every tile of the board is awake, so that a batch may have any length."""
        board = tiles_over(self._topology.rect)
        covering = (columns.xs >= board.x) & (columns.xs < board.right)
        covering &= (columns.tops <= board.y) & (columns.tops + columns.heights >= board.bottom)
        return int(np.count_nonzero(covering)) == board.width

    def _add_missing_tiles(self, columns: Columns) -> None:
        """Give a slot to each of these tiles that has none, or raise CapacityError."""
        store = self._store
        store.capacity.check(columns.tile_count, GROWING_PATTERN)
        keys = columns.keys()
        missing = store.table.missing(keys)
        require_tiles_in_range(missing)
        if store.reserve_slots(len(missing), GROWING_PATTERN):
            # Some of the empty tiles that the batch meant to use may have been freed.
            missing = store.table.missing(keys)
            store.reserve_slots(len(missing), GROWING_PATTERN)
        if len(missing):
            store.table.add(np.sort(missing))

    def _prepare(self, columns: Columns) -> Portion:
        """Lay out a portion, and note that its tiles are about to be drawn."""
        table = self._store.table
        portion = lay_out(columns, self._program, table, self._topology)
        table.unsynced[portion.slots] = True
        return portion

    def _run_batch(self, pieces: list[Columns], first_generation: int, generations: int) -> None:
        """Step these portions of the awake tiles by `generations`, and read back their stats."""
        pool = self._store.pool
        portions = [self._prepare(columns) for columns in pieces]
        slots = np.concatenate([portion.slots for portion in portions])
        started = time.perf_counter()
        work = 0
        end = first_generation + generations
        for generation in range(first_generation, end):
            for portion in portions:
                work += sum(self._iter_draws(portion, generation))
            pool.swap()
            if end - generation <= self._family.period:
                self._record_stats(slots, pool.reduce_tile_stats(slots, pool.front, pool.back))
        self._seconds_per_work = (time.perf_counter() - started) / work

    def _iter_generation(self, pieces: list[Columns], generation: int) -> Iterator[int]:
        """Step these portions of the awake tiles by one generation, yielding each draw's work."""
        pool = self._store.pool
        slots = []
        stats = []
        for columns in pieces:
            portion = self._prepare(columns)
            yield from self._iter_draws(portion, generation)
            slots.append(portion.slots)
            stats.append(pool.reduce_tile_stats(portion.slots, pool.back, pool.front))
        pool.swap()
        self._record_stats(np.concatenate(slots), np.concatenate(stats))

    def _run_slice(self, draws: Iterator[int], affordable_work: float) -> int:
        """Run some of a generation's draws. Return 1 if that finishes it, and otherwise 0."""
        self._sliced_generation = None  # If a draw raises an error, the generation stays dropped.
        started = time.perf_counter()
        work = 0
        for draw_work in draws:
            work += draw_work
            if work >= affordable_work:
                self._sliced_generation = draws
                break
        if work:
            self._device.context.finish()
            self._seconds_per_work = (time.perf_counter() - started) / work
        return 0 if self._sliced_generation else 1

    def _iter_draws(self, portion: Portion, generation: int) -> Iterator[int]:
        """Step a portion into the back texture, yielding each draw's work."""
        assert self._dispatcher is not None
        phase = generation % self._family.period
        for work in self._dispatcher.iter_step(self._store.pool, portion, phase):
            # A watchdog times all the draws that the driver submits together.
            self._unflushed_work += work
            if self._unflushed_work >= max_draw_work(self._device):
                self._device.calls.flush()
                self._unflushed_work = 0
            yield work

    def _record_stats(self, slots: Ints, stats: NDArray[np.void]) -> None:
        """Bring the table up to date with tiles that have just been stepped."""
        if self._family.period > 1:
            self._earlier_changes = self._latest_changes()
        self._store.record_step(slots, stats)
