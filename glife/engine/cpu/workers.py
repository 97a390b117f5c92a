"""The threads that help the caller's own thread with the CPU engine's passes."""

import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from glife.engine.cpu.passes import MUST_STOP, THREADS, Schedule

_REST_SECONDS = 0.0005  # How long a worker that has found nothing to do leaves its core free.


class Workers:
    """A pool of workers, which with the caller make up to `max_threads` threads.

    None is started until a pattern needs it, and they work only between `start` and `stop`.
    """

    def __init__(self, max_threads: int) -> None:
        self.max_threads = max_threads
        self._make_executor()
        self._running: list[Future[None]] = []
        self._must_stop = threading.Event()

    def start(self, work: Callable[[int], None], schedule: Schedule, threads: int) -> None:
        """Start more workers, until there are so many threads with the caller's.

        Each calls `work` again and again with its thread's number, to take part in passes.
        """
        if self._process_id != os.getpid():  # Threads do not survive a fork.
            self._make_executor()
        try:
            for thread in range(len(self._running) + 1, min(threads, self.max_threads)):
                job = functools.partial(_work, work, thread, self._must_stop)
                self._running.append(self._executor.submit(job))
        except RuntimeError:  # The system refuses more threads, or the program is ending.
            self.max_threads = len(self._running) + 1
        schedule.state[THREADS] = len(self._running) + 1

    def stop(self, schedule: Schedule) -> None:
        """Wait for each worker to finish its present chunk of tiles, and leave it idle."""
        if schedule.state[THREADS] == 1:
            return
        schedule.state[MUST_STOP] = 1
        self._must_stop.set()
        while self._running:
            worker = self._running.pop()
            if not worker.cancel():
                worker.result()
        self._must_stop = threading.Event()
        schedule.state[MUST_STOP] = 0
        schedule.state[THREADS] = 1

    def close(self) -> None:
        """End the threads."""
        self._executor.shutdown(wait=False)

    def _make_executor(self) -> None:
        """Make the pool of threads for this process."""
        self._executor = ThreadPoolExecutor(self.max_threads, "glife tiles")
        self._process_id = os.getpid()


def _work(work: Callable[[int], None], thread: int, must_stop: threading.Event) -> None:
    """Take part in passes as the thread of this number, until `must_stop` is set."""
    while not must_stop.is_set():
        work(thread)
        must_stop.wait(_REST_SECONDS)
