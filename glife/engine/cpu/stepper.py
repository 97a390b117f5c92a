"""Advancing a store of tiles: the passes are run in short slices, on as many threads as will pay.

`layout` explains tiles and passes, `table` explains waking, `codegen` explains kernels, and
`passes` explains chunks and workers. A *slice* is one call of the compiled code. A rule's *phase*
is the generation's parity if its period is 2, and otherwise 0.
"""

from abc import ABC, abstractmethod

import numpy as np

from glife.engine.cpu import passes
from glife.engine.cpu.codegen import Kernels
from glife.engine.cpu.counting import COUNTS_ADDRESS
from glife.engine.cpu.layout import HALO, aligned_zeros
from glife.engine.cpu.passes import AWAKE_COUNT, IS_OPEN, LAST_LENGTH, LENGTH, Schedule
from glife.engine.cpu.store import TileStore
from glife.engine.cpu.table import IS_FULL
from glife.engine.cpu.workers import Workers
from glife.engine.population_log import PopulationLog

_SLICE_NANOSECONDS = 1_000_000
_MAX_CHUNK_NANOSECONDS = 100_000
# A thread joins a pass only for this much work, since it takes time to hear of it and to report.
_MIN_SHARE_NANOSECONDS = 4_000
_MIN_WORKER_NANOSECONDS = 200_000  # A worker is woken only for this much work.
_MAX_SLICE_PASSES = _SLICE_NANOSECONDS  # No slice has more passes than this.
_MAX_COUNTED_SLICE_PASSES = 4096  # The same for a slice whose populations are kept.


class Stepper(ABC):
    """The runner of passes over the tiles of `store`, under a rule of `period` phases.

    A pass of one tile takes roughly `nanoseconds`. The caller must call `pause` after `run_slice`,
    before it does anything else with the store. If it `is_counting`, each generation's population
    goes to `log`.
    """

    def __init__(
        self, store: TileStore, period: int, workers: Workers, nanoseconds: int, is_counting: bool
    ) -> None:
        self.is_counting = is_counting
        self.log: PopulationLog | None = None
        self._store = store
        self._period = period
        self._workers = workers
        self._nanoseconds = nanoseconds
        self._max_pass_length = store.max_pass_length
        self._max_threads = workers.max_threads
        self._max_slice_passes = _MAX_COUNTED_SLICE_PASSES if is_counting else _MAX_SLICE_PASSES
        counted_passes = self._max_slice_passes if is_counting else 0
        self._schedule = Schedule.allocate(workers.max_threads, store.plane_count, counted_passes)
        self._last_populations = np.zeros(HALO, np.int64)  # Those of the latest pass.
        self._tiles_per_slice = max(_SLICE_NANOSECONDS // nanoseconds, 1)
        self._tiles_per_thread = max(_MIN_SHARE_NANOSECONDS // nanoseconds, 1)
        state = self._schedule.state
        state[passes.PERIOD] = period
        state[passes.MIN_TILES_PER_THREAD] = self._tiles_per_thread
        state[passes.THREADS] = 1

    @property
    def awake_count(self) -> int:
        """How many tiles the last pass stepped."""
        return int(self._schedule.state[AWAKE_COUNT])

    def run_slice(self, generation: int, generations: int) -> int:
        """Work towards `generations` more from `generation`, and return how many were done."""
        state = self._schedule.state
        length = min(generations, self._max_pass_length)
        pass_count = generations // length
        if length != state[LAST_LENGTH]:
            self.drop_unfinished_pass()
        state[LENGTH] = length
        state[passes.PHASE] = generation % self._period
        self._wake_tiles()
        self._start_workers(pass_count, length)
        done = self._lead_passes(min(pass_count, self._max_slice_passes), self._tiles_per_slice)
        if done and self.log:
            populations = self._schedule.populations[:done]
            self.log.record_run(generation, populations[:, -length:].ravel())
            self._last_populations = populations[-1]
        if self._store.table.counters[IS_FULL]:
            if done:  # The caller must count these before it hears of any error.
                return done * length
            self._grow_table()
        if not done:
            return 0
        stepped = done * length
        return stepped + self.skip_idle(generation + stepped, generations - stepped)

    def skip_idle(self, generation: int, generations: int) -> int:
        """Return how many `generations` after `generation` need no step, as every tile sleeps.

        The last slice must have completed a pass.
        """
        state = self._schedule.state
        if state[AWAKE_COUNT] or state[IS_OPEN] or not state[LAST_LENGTH]:
            return 0
        period = self._sleeping_period()
        idle = generations - generations % period
        if self.log:
            self.log.record_cycle(generation, idle, self._last_populations[-period:])
        return idle

    def pause(self) -> None:
        """Stop the workers. An unfinished pass goes on at the next slice."""
        self._workers.stop(self._schedule)
        if self._store.table.counters[IS_FULL]:
            self._store.table.counters[IS_FULL] = 0
            self._schedule.wake_all()

    def drop_unfinished_pass(self) -> None:
        """Give up any pass that is under way. That must be done before the cells are edited."""
        if self._schedule.state[IS_OPEN]:
            self._workers.stop(self._schedule)
            self._schedule.wake_all()

    @abstractmethod
    def _lead_passes(self, pass_count: int, max_tiles: int) -> int:
        """Run passes as the leader, as `passes.lead_passes` does."""

    @abstractmethod
    def _work_on_passes(self, thread: int) -> None:
        """Take part in passes as a worker, as `passes.work_on_passes` does."""

    @abstractmethod
    def _sleeping_period(self) -> int:
        """Return the generations after which every sleeping tile is as it was."""

    def _wake_tiles(self) -> None:
        """Wake any tiles that the next pass must step, and would not wake by itself."""
        return

    def _grow_table(self) -> None:
        """Drop the pass for which the table had no room, and make it larger."""
        self._workers.stop(self._schedule)
        self._schedule.wake_all()
        self._store.grow_if_full("the growing pattern")

    def _start_workers(self, pass_count: int, length: int) -> None:
        """Start the workers that so many passes of this length can keep busy."""
        state = self._schedule.state
        tiles = self.awake_count if length == state[LAST_LENGTH] else self._store.tile_count
        nanoseconds = tiles * pass_count * self._nanoseconds
        threads = min(tiles // self._tiles_per_thread, nanoseconds // _MIN_WORKER_NANOSECONDS)
        threads = min(threads, self._max_threads)
        if threads > state[passes.THREADS]:
            self._workers.start(self._work_on_passes, self._schedule, threads)


class KernelStepper(Stepper):
    """The runner of a range-1 rule's `kernels`. `counting` explains their counts and tallies."""

    def __init__(self, store: TileStore, kernels: Kernels, period: int, workers: Workers) -> None:
        super().__init__(store, period, workers, kernels.nanoseconds, kernels.is_counting)
        self._kernels = kernels  # Their code is freed with them.
        self._max_pass_length = min(self._max_pass_length, kernels.max_pass_length)
        self._tile_counts = np.zeros((0, HALO), np.int16)  # By slot.
        state = self._schedule.state
        state[passes.INNER_KERNEL] = kernels.inner.address
        state[passes.EDGE_KERNEL] = kernels.edge.address
        state[passes.MAX_CHUNK_SLOTS] = _MAX_CHUNK_NANOSECONDS // kernels.nanoseconds

    def _lead_passes(self, pass_count: int, max_tiles: int) -> int:
        return passes.lead_passes(self._store.table, self._schedule, pass_count, max_tiles)

    def _work_on_passes(self, thread: int) -> None:
        passes.work_on_passes(self._store.table, self._schedule, thread)

    def _sleeping_period(self) -> int:
        return int(self._schedule.state[LAST_LENGTH])

    def _wake_tiles(self) -> None:
        """Start any counts again with every tile awake, if the table is new or has grown."""
        slots = len(self._store.table.tiles)
        if self.is_counting and len(self._tile_counts) != slots:
            self._workers.stop(self._schedule)
            self._schedule.wake_all()
            self._tile_counts = aligned_zeros((slots, HALO), np.int16)
            self._schedule.tallies[:] = 0
            self._schedule.tallies[:, COUNTS_ADDRESS] = self._tile_counts.ctypes.data
