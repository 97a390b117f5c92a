"""HashLife's jumps, each of which advances a tree by 2^*exponent* generations.

A jump is made by a *team* of workers, in short *slices* of work so that it can be paused or
dropped. The *store* is the hash table of squares, with a *row* for each. A node of *level* n is 2^n
cells wide, and its cached *result* is its middle half, some generations later.
"""

import concurrent.futures
import time
from collections.abc import Iterator

import numpy as np

from glife.core.trees import Root
from glife.core.trees.nodes import TILE_LEVEL
from glife.engine.hashlife.offers import Offers
from glife.engine.hashlife.recursion import (
    MAX_NEW_ROWS_PER_ITERATION,
    Stack,
    Worker,
    continue_jump,
)
from glife.engine.hashlife.store import Store
from glife.engine.hashlife.team import BaseCases, Team
from glife.system import defer_interrupts

# The most garbage collections in one jump. By then it is discarding results as fast as it computes
# them.
_MAX_COLLECTIONS = 24
# The rows that are kept free, for each level of the root, to pad it and to trim the result.
_SPARE_ROWS_PER_LEVEL = 16
_SMALL_JUMP_SECONDS = 0.003  # A jump that takes less than this gains nothing from threads.
_WARM_UP_BUDGET = 2**20  # The bytes for a store that exists only to make numba compile.


class ThrashingError(Exception):
    """A jump cannot make progress within the memory budget, though a shorter one might."""


class Jump:
    """The task of advancing the tree `start` by 2^`exponent` generations, in the store of `team`.

    While it may be a small one, it runs alone on the caller's thread. After that it runs on the
    team's threads, which also spares the caller the seconds that a garbage collection can take.
    `base_cases` gives the compiled code that steps the smallest nodes. Each cached result is tagged
    with a *cache key*: `base_cache_key` plus the exponent by which its node advanced. Each rule has
    its own base, and a rule of period 2 has two, for jumps from even and from odd generations.
    """

    def __init__(
        self, team: Team, start: Root, base_cases: BaseCases, exponent: int, base_cache_key: int
    ) -> None:
        self.exponent = exponent
        self.seconds = 0.0  # The time spent in slices so far.
        self._team = team
        self._store = team.store
        self._start = start
        self._base_cases = base_cases
        tree_exponent = exponent + base_cases(0).cell_level
        # The root is padded to this level, so that no cell can reach the edge of its result.
        self._level = max(start.level + 2, tree_exponent + 3)
        self._parameters = self._level, tree_exponent, base_cache_key
        # The workers stop this many rows short of the store's limit.
        self._spare_rows = MAX_NEW_ROWS_PER_ITERATION + _SPARE_ROWS_PER_LEVEL * self._level
        self._has_begun = False
        self._previous_jump_seconds = team.last_jump_seconds
        self._collections_at_start = self._store.collections
        self._thread: concurrent.futures.Future[Root | None] | None = None
        self._thread_deadline = 0.0

    @property
    def collections(self) -> int:
        """The number of garbage collections that the budget has forced during this jump."""
        return self._store.collections - self._collections_at_start

    @property
    def is_running(self) -> bool:
        """Whether a thread has been started, and its outcome has not yet been taken."""
        return self._thread is not None

    def run(self, seconds: float, background_seconds: float) -> Root | None:
        """Work for up to `seconds`, and return the advanced tree, or None if it is not finished.

        The threads may go on for `background_seconds` after this returns.
        """
        deadline = time.perf_counter() + seconds
        self._thread_deadline = deadline + background_seconds
        while self._may_be_small and not self._thread and self._has_free_rows:
            result = self._run_slices()
            if result:
                return result
            if time.perf_counter() >= deadline:
                break
        while True:
            with defer_interrupts():
                if not self._thread:
                    self._thread = self._team.threads[0].run(self._run_thread)
            thread = self._thread
            if not concurrent.futures.wait([thread], deadline - time.perf_counter()).done:
                return None
            self._thread = None
            result = thread.result()
            if result or time.perf_counter() >= deadline:
                return result

    def stop(self, *, wait: bool = True) -> None:
        """Tell the threads to pause. With `wait`, the caller may then change the store."""
        self._thread_deadline = 0.0
        if self._thread and wait:
            concurrent.futures.wait([self._thread])

    @property
    def _has_free_rows(self) -> bool:
        """Whether a slice can run before the store grows or collects garbage."""
        return self._store.rows_in_use + 2 * self._spare_rows <= self._store.rows_before_growth

    @property
    def _may_be_small(self) -> bool:
        """Whether the last jump was too quick to gain from threads, and so far this one is too."""
        return max(self._previous_jump_seconds, self.seconds) < _SMALL_JUMP_SECONDS

    @property
    def _is_past_deadline(self) -> bool:
        """Whether the jump's thread should pause."""
        return time.perf_counter() >= self._thread_deadline

    def _run_thread(self) -> Root | None:
        """Run slices, collecting garbage as needed, and return the advanced tree.

        Return None if the thread's deadline comes first.
        """
        while True:
            if not self._has_free_rows:
                protected_nodes = self._team.nodes_in_use() if self._has_begun else None
                freed_enough = self._store.collect_if_needed(2 * self._spare_rows, protected_nodes)
                if not freed_enough or self.collections > _MAX_COLLECTIONS:
                    raise ThrashingError
                self._store.reserve(2 * self._spare_rows)
            result = self._run_slices()
            if result or self._is_past_deadline:
                return result

    def _run_slices(self) -> Root | None:
        """Work until the deadline or the rows run out, or for one slice if the jump may be small.

        Return the advanced tree, or None if it is unfinished. No helper is left running.
        """
        started = time.perf_counter()
        store = self._store
        team = self._team
        if not self._has_begun:
            padded_root, _ = store.resize_root(self._start.node, self._start.level, self._level)
            team.begin(padded_root, self._parameters, self._base_cases)
            self._has_begun = True
        max_rows = store.rows_before_growth - self._spare_rows
        if self._may_be_small:
            node = team.run_alone(max_rows)
        else:
            node = team.run(max_rows, lambda: self._is_past_deadline)
        result = None if node is None else store.to_root(node, self._level - 1)
        self.seconds += time.perf_counter() - started
        team.last_jump_seconds = self.seconds
        return result


def iter_compile() -> Iterator[None]:
    """Compile HashLife's functions or load them from numba's cache, yielding between them."""
    store = Store(_WARM_UP_BUDGET)
    store.add_nodes(np.ones((1, 4), np.int32), TILE_LEVEL)
    yield
    store.to_root(0, TILE_LEVEL)
    yield
    store.collect_garbage(None, 0)
    yield
    worker = Worker(0, Stack.allocate(0), store.lookups_for(0), 0, 0)
    continue_jump(store.table, Offers.allocate(1), worker, (0, 0, 0), 0, 0, False)
