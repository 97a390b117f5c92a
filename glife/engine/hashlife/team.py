"""The workers that share HashLife's jumps, and the threads that they run on.

A *worker* is one thread's share of a jump. The *lead* is worker 0. It starts at the root, and runs
on the thread that runs the jump. The others are *helpers*, which take the nodes that workers offer.
When the number of threads falls, the helpers that lose theirs are *retired*, and finish what they
have by turns on the lead's thread. A *slice* is one call of the compiled recursion. Once the
helpers have stopped the team is at a *safe point*: the stacks hold all its state, and the store may
grow or collect garbage.
"""

import concurrent.futures
import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np

from glife.core.trees.nodes import SquareIds
from glife.engine.hashlife.codegen import BaseCase
from glife.engine.hashlife.offers import ACTIVE_WORKERS, STOP, Offers
from glife.engine.hashlife.recursion import IDLE, Stack, Worker, continue_jump
from glife.engine.hashlife.store import Store
from glife.engine.hashlife.thread_count import ThreadCount
from glife.system.tasks import ReusableThread

# A function that returns a rule's base case for the worker with a given number. It keeps them, and
# so their code and working memory.
BaseCases = Callable[[int], BaseCase]

_NODES_PER_LONE_SLICE = 4000  # The nodes that the lead visits alone, in a millisecond or so.
_NODES_PER_SLICE = 16_000  # The nodes that a slice visits when the whole team runs.
# The least capacity for each worker, in rows. With less, the free rows and the nodes that the
# workers hold would be a large part of the store.
_MIN_ROWS_PER_WORKER = 2**13
# A worker that finds nothing to do sleeps, for twice as long each time, between these limits.
_MIN_SLEEP_SECONDS = 2e-5
_MAX_SLEEP_SECONDS = 1e-3


class Team:
    """The workers that make one jump at a time in `store`, on as many threads as it allows."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.last_jump_seconds = 0.0  # How long the latest jump has worked for.
        self._size = max(min(store.threads, store.capacity // _MIN_ROWS_PER_WORKER), 1)
        self._offers = Offers.allocate(self._size)
        # The thread for each worker, by number. The lead's runs whole jumps.
        self.threads = [ReusableThread(f"worker {number}") for number in range(self._size)]
        self._parameters = 0, 0, 0  # Those of the present jump.
        self._base_cases: BaseCases | None = None
        self._workers: list[Worker] = []  # Those that have joined the present jump.
        self._thread_count = ThreadCount(self._size)
        self._sleep_seconds = [_MIN_SLEEP_SECONDS] * self._size  # Each worker's next sleep.
        self._stopping = threading.Event()  # This wakes the helpers that have no batch.

    def begin(self, root: int, parameters: tuple[int, int, int], base_cases: BaseCases) -> None:
        """Drop any unfinished jump, and give the lead this root.

        `parameters` are the root's level, the jump's exponent, and the rule's base cache key.
        """
        if self._workers and self._workers[0].stack.has_batch:
            self.store.release_claims(self.nodes_in_use())
            self._offers.withdraw_all()
            self._workers = []
        if parameters != self._parameters or base_cases is not self._base_cases:
            self._workers = []
        self._parameters = parameters
        self._base_cases = base_cases
        self._workers = self._workers[:1] or [self._new_worker(0)]
        self._workers[0].stack.begin(root)

    def nodes_in_use(self) -> SquareIds:
        """Return every node that an unfinished jump still needs. This needs a safe point."""
        stacks = (worker.stack for worker in self._workers)
        return np.concatenate([nodes for stack in stacks for nodes in stack.iter_nodes_in_use()])

    def run_alone(self, max_rows: int) -> int | None:
        """Run a slice of the lead, and return the root's result, or None if it is unfinished.

        It stops once `max_rows` rows are in use. No helper may have joined the jump.
        """
        self._offers.signals[STOP] = 0
        self._offers.signals[ACTIVE_WORKERS] = 1
        outcome = self._run_slice(self._workers[0], _NODES_PER_LONE_SLICE, max_rows, may_spin=False)
        return outcome if outcome >= 0 else None

    def run(self, max_rows: int, must_pause: Callable[[], bool]) -> int | None:
        """Run all the workers to a safe point, and return the root's result, or None if unfinished.

        They stop once `max_rows` rows are in use, `must_pause` returns True, or the number of
        threads is to change.
        """
        threads = self._thread_count.threads
        self._workers += map(self._new_worker, range(len(self._workers), threads))
        lead = self._workers[0]
        with self._running_helpers(threads, max_rows):
            while True:
                started = time.perf_counter()
                nodes_before = self._nodes_finished
                retired = [worker for worker in self._workers[threads:] if worker.stack.has_batch]
                outcome = self._take_turns([lead, *retired], max_rows)
                nodes = self._nodes_finished - nodes_before
                self._thread_count.review(nodes, time.perf_counter() - started)
                if outcome >= 0:
                    return outcome
                if self._must_stop or must_pause() or self._thread_count.threads != threads:
                    return None

    @property
    def _must_stop(self) -> bool:
        """Whether a worker has asked for a safe point."""
        return bool(self._offers.signals[STOP])

    @property
    def _nodes_finished(self) -> int:
        """The number of nodes whose results the present workers had cached, a moment ago."""
        return sum(int(worker.stack.finished[0]) for worker in self._workers)

    def _new_worker(self, number: int) -> Worker:
        """Return the worker with this number for the present jump, with no batch."""
        root_level, _, _ = self._parameters
        assert self._base_cases is not None
        base_case = self._base_cases(number)
        lookups = self.store.lookups_for(number)
        stack = Stack.allocate(root_level)
        return Worker(number, stack, lookups, base_case.address, base_case.argument)

    @contextlib.contextmanager
    def _running_helpers(self, threads: int, max_rows: int) -> Iterator[None]:
        """Run helpers during the block, to make so many threads, and raise any error they meet."""
        self._offers.signals[STOP] = 0
        self._offers.signals[ACTIVE_WORKERS] = threads
        self._stopping.clear()
        helpers = []
        try:
            for worker in self._workers[1:threads]:
                task = functools.partial(self._run_helper, worker, max_rows)
                helpers.append(self.threads[worker.number].run(task))
            yield
        finally:
            self._offers.signals[STOP] = 1
            self._stopping.set()
            concurrent.futures.wait(helpers)
        for helper in helpers:
            helper.result()

    def _run_helper(self, worker: Worker, max_rows: int) -> None:
        """Run a helper's slices until the team must stop."""
        try:
            while not self._must_stop:
                self._take_turns([worker], max_rows)
        finally:
            self._offers.signals[STOP] = 1  # After an error, the others would wait for ever.

    def _take_turns(self, workers: list[Worker], max_rows: int) -> int:
        """Run a slice of each worker, sleep if all were idle, and return the first's outcome."""
        outcomes = [
            self._run_slice(worker, _NODES_PER_SLICE, max_rows, may_spin=len(workers) == 1)
            for worker in workers
        ]
        number = workers[0].number
        if self._must_stop or any(outcome != IDLE for outcome in outcomes):
            self._sleep_seconds[number] = _MIN_SLEEP_SECONDS
            return outcomes[0]
        seconds = self._sleep_seconds[number]
        self._sleep_seconds[number] = min(2 * seconds, _MAX_SLEEP_SECONDS)
        if workers[0].stack.has_batch:
            # Others may soon wait for this worker, and on Windows an Event waits 15 ms at least.
            time.sleep(seconds)
        else:
            self._stopping.wait(seconds)
        return IDLE

    def _run_slice(self, worker: Worker, max_nodes: int, max_rows: int, *, may_spin: bool) -> int:
        """Return the outcome of `continue_jump` for this worker."""
        return continue_jump(
            self.store.table, self._offers, worker, self._parameters, max_nodes, max_rows, may_spin
        )
