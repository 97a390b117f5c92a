"""Long work, done a little each frame so that the window stays live and it can be cancelled."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from glife.editor.messages import Messages
from glife.system import Work
from glife.system.tasks import on_a_thread

_T = TypeVar("_T")

Report = Callable[[float | None], None]

_INSTANT = 0.05  # Seconds. Work that fits in this is done before the action returns.


@dataclass(eq=False)
class Job:
    name: str
    work: Work[None]
    writes: bool = False  # A file, so closing waits for it.
    destination: int | None = None  # The generation, if it goes to one.
    share: float | None = None  # That is done.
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
        with self._messages.guarded():
            for share in job.work:
                job.share = share
                if time.perf_counter() >= deadline:
                    self.current = job
                    return
            if afterwards:
                afterwards()


class _CancelledError(Exception):
    pass


class Errand(Generic[_T]):
    """A task on a thread. Once cancelled, it is stopped the next time that it reports."""

    def __init__(self, task: Callable[[Report], _T]) -> None:
        self.share: float | None = None
        self._cancelled = threading.Event()
        self.outcome = on_a_thread(lambda: task(self._report), "job")

    def cancel(self) -> None:
        self._cancelled.set()

    def _report(self, share: float | None) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
        self.share = share


def in_background(task: Callable[[Report], _T]) -> Work[_T]:
    """An errand, as work that waits for it."""
    errand = Errand(task)
    try:
        while not errand.outcome.done():
            wait([errand.outcome], 0.005)
            yield errand.share
        return errand.outcome.result()
    finally:
        errand.cancel()
