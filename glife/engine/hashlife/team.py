"""The workers that share HashLife's jumps, and the threads that they run on.

A *worker* is one thread's share of a jump. The *lead* is worker 0. It starts at the root, and runs
on the thread that runs the jump. The others are *helpers*, which take the nodes that workers offer.
A *slice* is one call of the compiled recursion. Once the helpers have been stopped the team is at a
*safe point*: the stacks hold all its state, and the store may grow or collect garbage.
"""

import collections
import concurrent.futures
import functools
import threading
import time
from collections.abc import Callable

import numpy as np

from glife.core.trees.nodes import SquareIds
from glife.engine.hashlife.codegen import BaseCase
from glife.engine.hashlife.offers import ACTIVE_WORKERS, STOP, Offers
from glife.engine.hashlife.recursion import IDLE, Stack, Worker, continue_jump
from glife.engine.hashlife.store import Store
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

# The threads are worth having while they get this fraction of a core each. What they get above or
# below it adds up to a *credit*, in seconds for each thread.
_MIN_CORE_FRACTION = 0.65
_CREDIT_TO_HALVE = -0.004
_CREDIT_TO_DOUBLE = 0.002
_MAX_CREDIT = 0.016  # This outlasts a tick of Windows's clock of processor time.
# After a cut their number stays down for a time, which doubles with each cut, within these limits.
_MIN_HOLD_SECONDS = 0.005
_MAX_HOLD_SECONDS = 0.5


class _ThreadCounter:
    """The choice of how many threads to run, up to `limit`.

    Threads use little of their cores when a pattern has too little to share, or when other work
    competes for the cores. Then they mostly wait for each other, and fewer are faster.
    """

    def __init__(self, limit: int) -> None:
        self.threads = min(2, limit)
        # The processor time of each slice since the last review. Any thread may append to it.
        self.processor_seconds: collections.deque[float] = collections.deque()
        self._limit = limit
        self._credit = 0.0
        self._hold_seconds = _MIN_HOLD_SECONDS
        self._hold_end = 0.0

    def review(self, seconds: float) -> None:
        """Halve or double the number of threads if that is due, after they have run this long."""
        used = sum(self.processor_seconds.popleft() for _ in range(len(self.processor_seconds)))
        credit = self._credit + used / self.threads - _MIN_CORE_FRACTION * seconds
        self._credit = min(max(credit, _CREDIT_TO_HALVE), _MAX_CREDIT)
        now = time.perf_counter()
        if credit >= _MAX_CREDIT and self.threads > 1:
            self._hold_seconds = _MIN_HOLD_SECONDS
        if credit < _CREDIT_TO_HALVE and self.threads > 1:
            self.threads //= 2
            self._credit = 0.0
            self._hold_end = now + self._hold_seconds
            self._hold_seconds = min(2 * self._hold_seconds, _MAX_HOLD_SECONDS)
        elif credit > _CREDIT_TO_DOUBLE and self.threads < self._limit and now >= self._hold_end:
            self.threads = min(2 * self.threads, self._limit)
            self._credit = 0.0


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
        self._helpers: dict[int, concurrent.futures.Future[None]] = {}  # Those running, by number.
        self._thread_counter = _ThreadCounter(self._size)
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

        It stops once `max_rows` rows are in use.
        """
        self._offers.signals[STOP] = 0
        self._offers.signals[ACTIVE_WORKERS] = 1
        outcome = continue_jump(
            self.store.table,
            self._offers,
            self._workers[0],
            self._parameters,
            _NODES_PER_LONE_SLICE,
            max_rows,
        )
        return outcome if outcome >= 0 else None

    def run(self, max_rows: int, must_pause: Callable[[], bool]) -> int | None:
        """Run all the workers, and return the root's result, or None if it is unfinished.

        They stop at a safe point once `max_rows` rows are in use, or `must_pause` returns True.
        """
        self._offers.signals[STOP] = 0
        self._stopping.clear()
        try:
            while True:
                started = time.perf_counter()
                self._start_helpers(max_rows)
                outcome = self._run_slice(self._workers[0], max_rows)
                self._thread_counter.review(time.perf_counter() - started)
                if outcome >= 0:
                    return outcome
                if self._must_stop or must_pause():
                    return None
        finally:
            self._stop_helpers()

    @property
    def _must_stop(self) -> bool:
        """Whether a worker has asked for a safe point."""
        return bool(self._offers.signals[STOP])

    def _is_needed(self, worker: Worker) -> bool:
        """Return whether a helper is one of those chosen to run, or has a batch to finish."""
        return worker.number < self._thread_counter.threads or worker.stack.has_batch

    def _start_helpers(self, max_rows: int) -> None:
        """Give a thread to each helper that is needed and has none."""
        threads = self._thread_counter.threads
        self._offers.signals[ACTIVE_WORKERS] = threads
        self._workers += map(self._new_worker, range(len(self._workers), threads))
        for number in [number for number, helper in self._helpers.items() if helper.done()]:
            self._helpers.pop(number).result()
        for worker in self._workers[1:]:
            if worker.number not in self._helpers and self._is_needed(worker):
                task = functools.partial(self._run_helper, worker, max_rows)
                self._helpers[worker.number] = self.threads[worker.number].run(task)

    def _stop_helpers(self) -> None:
        """Bring the team to a safe point, and raise any error that a helper met."""
        helpers = list(self._helpers.values())
        self._helpers.clear()
        self._offers.signals[STOP] = 1
        self._stopping.set()
        concurrent.futures.wait(helpers)
        for helper in helpers:
            helper.result()

    def _new_worker(self, number: int) -> Worker:
        """Return the worker with this number for the present jump, with no batch."""
        root_level, _, _ = self._parameters
        assert self._base_cases is not None
        base_case = self._base_cases(number)
        lookups = self.store.lookups_for(number)
        stack = Stack.allocate(root_level)
        return Worker(number, stack, lookups, base_case.address, base_case.argument)

    def _run_helper(self, worker: Worker, max_rows: int) -> None:
        """Run a helper's slices, until the team must stop or the helper is not needed."""
        while not self._must_stop and self._is_needed(worker):
            self._run_slice(worker, max_rows)

    def _run_slice(self, worker: Worker, max_rows: int) -> int:
        """Return what `continue_jump` does for this worker, after a sleep if that is IDLE."""
        started = time.thread_time()
        outcome = continue_jump(
            self.store.table, self._offers, worker, self._parameters, _NODES_PER_SLICE, max_rows
        )
        self._thread_counter.processor_seconds.append(time.thread_time() - started)
        seconds = self._sleep_seconds[worker.number]
        if outcome != IDLE or self._must_stop:
            self._sleep_seconds[worker.number] = _MIN_SLEEP_SECONDS
            return outcome
        self._sleep_seconds[worker.number] = min(2 * seconds, _MAX_SLEEP_SECONDS)
        if worker.stack.has_batch:
            # Others may soon wait for this worker, and on Windows an Event waits 15 ms at least.
            time.sleep(seconds)
        else:
            self._stopping.wait(seconds)
        return outcome
