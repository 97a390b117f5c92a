"""The threads that help the caller's own thread with the CPU engine's passes."""

import contextlib
import threading
from concurrent.futures import Future, ThreadPoolExecutor

from glife.engine.cpu import passes
from glife.engine.cpu.passes import MUST_STOP, THREADS, Schedule
from glife.engine.cpu.table import TileTable

_REST_SECONDS = 0.0005  # How long a worker that has found nothing to do leaves its core free.


class Workers:
    """A pool of workers, which with the caller make up to `max_threads` threads.

    None is started until a pattern needs it, and they work only between `start` and `stop`.
    """

    def __init__(self, max_threads: int) -> None:
        self.max_threads = max_threads
        self._executor = ThreadPoolExecutor(max_threads, "glife tiles")
        self._running: list[Future[None]] = []
        self._must_stop = threading.Event()

    def start(self, table: TileTable, schedule: Schedule, threads: int) -> None:
        """Start more workers, until there are so many threads with the caller's."""
        # If the system refuses a thread, as at exit, the others take its share.
        with contextlib.suppress(RuntimeError):
            for thread in range(len(self._running) + 1, min(threads, self.max_threads)):
                self._running.append(self._executor.submit(self._work, table, schedule, thread))
        schedule.state[THREADS] = len(self._running) + 1

    def stop(self, schedule: Schedule) -> None:
        """Wait for each worker to finish its present chunk of tiles, and leave it idle."""
        if not self._running:
            return
        schedule.state[MUST_STOP] = 1
        self._must_stop.set()
        while self._running:
            worker = self._running.pop()
            if not worker.cancel():
                worker.result()
        self._must_stop.clear()
        schedule.state[MUST_STOP] = 0
        schedule.state[THREADS] = 1

    def close(self) -> None:
        """End the threads."""
        self._executor.shutdown(wait=False)

    def _work(self, table: TileTable, schedule: Schedule, thread: int) -> None:
        """Take part in passes until `stop`."""
        passes.work_on_passes(table, schedule, thread)
        while not self._must_stop.wait(_REST_SECONDS):
            passes.work_on_passes(table, schedule, thread)
