"""Advancing a store of tiles under a long-range rule.

The package explains groups, `waking` explains what sleeps, and `glife.engine.cpu.stepper` explains
slices.
"""

import sys

from glife.core import Topology
from glife.engine.cpu.long_range import passes
from glife.engine.cpu.long_range.plan import Plan
from glife.engine.cpu.long_range.waking import mark_all_edited, wake_after_edits
from glife.engine.cpu.long_range.workspace import Groups, Scratch
from glife.engine.cpu.passes import AWAKE_COUNT, EDITED_AT, LAST_LENGTH
from glife.engine.cpu.stepper import Stepper
from glife.engine.cpu.store import TileStore
from glife.engine.cpu.table import IS_FULL
from glife.engine.cpu.workers import Workers

# No more threads are used than have room for their windows in this fraction of the memory budget.
_SCRATCH_FRACTION = 1 / 4


class LongRangeStepper(Stepper):
    """The runner of a rule's `plan` over the tiles of `store`, on the board `topology`."""

    def __init__(
        self,
        store: TileStore,
        plan: Plan,
        topology: Topology,
        period: int,
        workers: Workers,
        *,
        is_counting: bool,
    ) -> None:
        super().__init__(store, period, workers, plan.nanoseconds, is_counting)
        self._plan = plan
        self._topology = topology
        self._groups = Groups.allocate(plan, topology, 0)
        self._scratches = {0: Scratch.allocate(plan, store.plane_count)}  # By thread.
        self._stepped_at = store.revision  # The revision when the last slice ended.
        self._max_pass_length = 1
        self._max_threads = int(_SCRATCH_FRACTION * store.budget) // self._scratches[0].nbytes

    def _sleeping_period(self) -> int:
        return 2

    def _lead_passes(self, pass_count: int, max_tiles: int) -> int:
        done = self._run_passes(0, pass_count, max_tiles)
        self._stepped_at = self._store.revision
        return done

    def _work_on_passes(self, thread: int) -> None:
        self._run_passes(thread, sys.maxsize, sys.maxsize)

    def _run_passes(self, thread: int, pass_count: int, max_tiles: int) -> int:
        """Call `passes.run_passes` as the thread of this number."""
        if thread not in self._scratches:
            self._scratches[thread] = Scratch.allocate(self._plan, self._store.plane_count)
        shared = self._store.table, self._schedule, self._groups, self._plan
        return passes.run_passes(*shared, self._scratches[thread], thread, pass_count, max_tiles)

    def _wake_tiles(self) -> None:
        """Wake the tiles that edits have reached, or all of them if a pass was dropped."""
        store = self._store
        state = self._schedule.state
        while not state[LAST_LENGTH] or store.revision != self._stepped_at:
            if self._groups.masks.shape[1] != len(store.table.tiles):
                self._groups = Groups.allocate(self._plan, self._topology, len(store.table.tiles))
                self._schedule.wake_all()
            wakes_all = not state[LAST_LENGTH]
            if wakes_all:
                mark_all_edited(store.table, self._groups)
            wake_after_edits(store.table, self._groups, self._stepped_at)
            if not store.table.counters[IS_FULL]:
                state[AWAKE_COUNT] = store.tile_count
                state[EDITED_AT] = self._stepped_at = store.revision
                state[LAST_LENGTH] = 1
            elif wakes_all:
                self._grow_table()
            else:  # Freeing the empty tiles may make room.
                store.table.counters[IS_FULL] = 0
                self._schedule.wake_all()
