"""Long work, done a little each frame so that the window stays live and it can be cancelled."""

import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from glife.editor.messages import Messages
from glife.system import Work
from glife.system.tasks import OnProgress, Progress, on_a_thread

_T = TypeVar("_T")

_INSTANT = 0.05  # Seconds. Work that fits in this is done before the action returns.


@dataclass(eq=False)
class Job:
    name: str
    work: Work[None]
    writes: bool = False  # A file, so closing waits for it.
    destination: int | None = None  # The generation, if it goes to one.
    fraction_done: float | None = None  # That is done.
    started: float = field(default_factory=time.monotonic)


class Jobs:
    """One at a time. A failure ends it, and becomes a message."""

    def __init__(self, messages: Messages) -> None:
        self._messages = messages
        self.current: Job | None = None
        self._afterwards: Callable[[], None] | None = None

    @property
    def destination(self) -> int | None:
        return self.current.destination if self.current else None

    def start(self, job: Job) -> None:
        self.cancel()
        self.current, self._afterwards = job, None
        self.work_for(_INSTANT)

    def on_success(self, afterwards: Callable[[], None]) -> None:
        self._afterwards = afterwards

    def cancel(self) -> None:
        job, self.current = self.current, None
        if job:
            job.work.close()

    def work_for(self, seconds: float) -> None:
        job, afterwards, deadline = self.current, self._afterwards, time.perf_counter() + seconds
        assert job is not None
        self.current = None  # Its last piece may start another.
        with self._messages.report_errors():
            for share in job.work:
                job.fraction_done = share
                if time.perf_counter() >= deadline:
                    self.current = job
                    return
            if afterwards:
                afterwards()


class _CancelledError(Exception):
    pass


class BackgroundTask(Generic[_T]):
    """A task on a thread. Once cancelled, it is stopped the next time that it reports progress."""

    def __init__(self, task: Callable[[OnProgress], _T]) -> None:
        # How much is done, from 0 to 1, if the task can tell.
        self.fraction_done: float | None = None
        self._cancelled = threading.Event()
        context = contextvars.copy_context()  # It says which editor gets the task's notices.
        self.future = on_a_thread(lambda: context.run(task, self._on_progress), "job")

    def cancel(self) -> None:
        """Ask the task to stop, without waiting for it."""
        self._cancelled.set()

    def _on_progress(self, progress: Progress) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
        self.fraction_done = progress.fraction


def in_background(task: Callable[[OnProgress], _T]) -> Work[_T]:
    """Run a task on a thread, as work that waits for its result. Closing the work cancels it."""
    running = BackgroundTask(task)
    try:
        while not running.future.done():
            wait([running.future], 0.005)
            yield running.fraction_done
        return running.future.result()
    finally:
        running.cancel()
