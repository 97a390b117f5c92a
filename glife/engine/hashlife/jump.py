"""A jump advances a tree by 2^n generations. It runs in slices, so it can be paused or dropped."""

import concurrent.futures
import time

from glife.core.trees import Root
from glife.engine.hashlife.codegen import BaseCase
from glife.engine.hashlife.recursion import (
    MAX_NEW_ROWS_PER_ITERATION,
    UNFINISHED,
    Stack,
    continue_jump,
)
from glife.engine.hashlife.store import Store
from glife.system import defer_interrupts
from glife.system.tasks import run_in_thread

_NODES_PER_SLICE = 4000  # The work between looks at the clock: a millisecond or two.
_MAX_COLLECTIONS = 24  # By then a jump is discarding results as fast as it computes them.
_SPARE_ROWS_PER_LEVEL = 16  # These are kept free for padding the root, and trimming the result.


class ThrashingError(Exception):
    """A jump cannot make progress within the memory budget, though a shorter one might."""


class Jump:
    """The task of advancing the tree `start` by 2^`exponent` generations, in `store`.

    After its first slice it runs on a thread, since a garbage collection can take seconds.
    `base_cache_key` identifies the rule and the phase, for the results that it caches.
    """

    def __init__(
        self, store: Store, start: Root, base_case: BaseCase, exponent: int, base_cache_key: int
    ) -> None:
        self.exponent = exponent
        self.seconds = 0.0  # The time spent in slices so far.
        self._store = store
        self._start = start
        self._base_case = base_case  # This keeps the kernel's code in memory.
        tree_exponent = exponent + base_case.cell_level
        self._parameters = base_case.address, base_case.argument, tree_exponent, base_cache_key
        # The root is padded to this level, so that no cell can reach the edge of its result.
        self._level = max(start.level + 2, tree_exponent + 3)
        # A slice stops this many rows short of the store's limit.
        self._spare_rows = MAX_NEW_ROWS_PER_ITERATION + _SPARE_ROWS_PER_LEVEL * self._level
        self._stack: Stack | None = None  # None until the first slice.
        self._collections_at_start = store.collections
        self._worker: concurrent.futures.Future[Root | None] | None = None
        self._worker_deadline = 0.0

    @property
    def collections(self) -> int:
        """The number of garbage collections that the budget has forced during this jump."""
        return self._store.collections - self._collections_at_start

    @property
    def is_running(self) -> bool:
        """Whether a thread has been started, and its outcome has not yet been taken."""
        return self._worker is not None

    def run(self, seconds: float, background_seconds: float) -> Root | None:
        """Work for up to `seconds`, and return the result, or None if it is not finished.

        The thread may go on for `background_seconds` after this returns.
        """
        deadline = time.perf_counter() + seconds
        self._worker_deadline = deadline + background_seconds
        if not self._stack and not self._worker and self._has_free_rows:
            result = self._run_slice()
            if result:
                return result
        while True:
            with defer_interrupts():
                if not self._worker:
                    self._worker = run_in_thread(self._run_worker, "jump", daemon=True)
            worker = self._worker
            if not concurrent.futures.wait([worker], deadline - time.perf_counter()).done:
                return None
            self._worker = None
            result = worker.result()
            if result or time.perf_counter() >= deadline:
                return result

    def stop(self, *, wait: bool = True) -> None:
        """Tell the thread to pause. With `wait`, the caller may then change the store."""
        self._worker_deadline = 0.0
        if self._worker and wait:
            concurrent.futures.wait([self._worker])

    @property
    def _has_free_rows(self) -> bool:
        """Whether a slice can run before the store grows or collects garbage."""
        return self._store.rows_in_use + 2 * self._spare_rows <= self._store.row_limit

    def _run_worker(self) -> Root | None:
        """Run slices, collecting garbage as needed, until the result or the worker's deadline."""
        while True:
            if not self._has_free_rows:
                live_nodes = self._stack.live_nodes() if self._stack else None
                freed_enough = self._store.collect_if_needed(2 * self._spare_rows, live_nodes)
                if not freed_enough or self.collections > _MAX_COLLECTIONS:
                    raise ThrashingError
                self._store.reserve(2 * self._spare_rows)
            result = self._run_slice()
            if result or time.perf_counter() >= self._worker_deadline:
                return result

    def _run_slice(self) -> Root | None:
        """Do a millisecond or two of the recursion, and return the result if that finishes it."""
        started = time.perf_counter()
        store = self._store
        if not self._stack:
            self._stack = Stack.allocate(self._level)
            padded_root, _ = store.resize_root(self._start.node, self._start.level, self._level)
            self._stack.begin(padded_root)
        node = continue_jump(
            store.table,
            store.lookups,
            self._stack,
            self._level,
            self._parameters,
            _NODES_PER_SLICE,
            store.row_limit - self._spare_rows,
        )
        result = None if node == UNFINISHED else store.to_root(node, self._level - 1)
        self.seconds += time.perf_counter() - started
        return result
