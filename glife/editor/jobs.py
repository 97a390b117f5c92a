"""Long work, done a little each frame so that the window stays live and it can be cancelled.

A `Work` is a generator that does a task in short pieces and returns the result. After each piece it
yields the fraction that is done, or None if that is unknown.
"""

import atexit
import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from glife.editor.messages import Messages
from glife.system import Work
from glife.system.interrupts import exit_if_command_has_ended
from glife.system.tasks import OnProgress, Progress, run_in_thread

_T = TypeVar("_T")

# How long `Jobs.start` works on a new job, so that a short job is done before the call returns.
_FIRST_SLICE_SECONDS = 0.05
_THREAD_POLL_SECONDS = 0.005  # How long a job waits for its thread before it yields.


@dataclass(eq=False)
class Job:
    """A long operation, as a generator that is advanced a little in each frame."""

    name: str  # Shown beside its progress bar.
    work: Work[None]
    writes_file: bool = False  # Whether it writes a file, in which case quitting waits for it.
    opens_document: bool = False  # Whether it gives its tab a new document.
    target_generation: int | None = None  # The generation that it is going to, if any.
    fraction_done: float | None = None  # From 0 to 1, or None if it is unknown.
    started: float = field(default_factory=time.monotonic)  # When the job was created.


class Jobs:
    """A runner of one job at a time. A job that fails ends, and its error is shown to the user.

    A job works inside the context manager that `explain_errors` returns, which may add to an error.
    `on_file_written` is called after each job that writes a file has succeeded.
    """

    def __init__(
        self,
        messages: Messages,
        explain_errors: Callable[[], AbstractContextManager[object]] = nullcontext,
        on_file_written: Callable[[], object] = lambda: None,
    ) -> None:
        self._messages = messages
        self._explain_errors = explain_errors
        self._on_file_written = on_file_written
        self.current: Job | None = None
        self._on_success: Callable[[], None] | None = None
        self.is_working = False  # Whether a job's own code is executing now.

    @property
    def target_generation(self) -> int | None:
        """The generation that the current job is going to, if it is going to one."""
        return self.current.target_generation if self.current else None

    @property
    def is_writing_file(self) -> bool:
        """Whether the current job writes a file."""
        return bool(self.current and self.current.writes_file)

    @property
    def is_opening_document(self) -> bool:
        """Whether the current job gives the tab a new document."""
        return bool(self.current and self.current.opens_document)

    def start(self, job: Job) -> None:
        """Start a job, cancelling any other, and work on it briefly before returning."""
        self.cancel()
        self.current = job
        self._on_success = None
        self.work_for(_FIRST_SLICE_SECONDS)

    def call_on_success(self, callback: Callable[[], None]) -> None:
        """Call `callback` when the current job ends, unless it fails or is cancelled."""
        self._on_success = callback

    def cancel(self) -> None:
        """Cancel the current job, if there is one."""
        job = self.current
        self.current = None
        if job:
            job.work.close()

    def work_for(self, seconds: float) -> None:
        """Advance the current job until it ends or about `seconds` have passed."""
        job = self.current
        assert job is not None
        on_success = self._on_success
        deadline = time.perf_counter() + seconds
        self.current = None  # The job may start another as it ends.
        was_working = self.is_working
        self.is_working = True
        try:
            with self._messages.report_errors(), self._explain_errors():
                for fraction_done in job.work:
                    job.fraction_done = fraction_done
                    if time.perf_counter() >= deadline:
                        self.current = job
                        return
                if job.writes_file:
                    self._on_file_written()
                if on_success:
                    on_success()
        finally:
            self.is_working = was_working


class _CancelledError(Exception):
    """The exception that a cancelled task's progress callback raises to stop the task."""


class BackgroundTask(Generic[_T]):
    """A function that runs on a thread, and is stopped at its next progress report if cancelled.

    That function is `task`. Its one argument is a callback, to which it reports its progress. A
    task that `only_computes` leaves nothing behind, so the `glife` command does not wait for it at
    exit. Its next progress report may be many seconds away, while numba compiles.
    """

    def __init__(self, task: Callable[[OnProgress], _T], *, only_computes: bool = False) -> None:
        # How much is done, from 0 to 1, if the task can tell.
        self.fraction_done: float | None = None
        self._cancelled = threading.Event()
        context = contextvars.copy_context()  # It says which editor gets the task's notices.
        self.future = run_in_thread(
            lambda: context.run(task, self._on_progress), "job", daemon=only_computes
        )
        if only_computes:
            _computations.add(self)
            self.future.add_done_callback(lambda _: _computations.discard(self))

    def cancel(self) -> None:
        """Ask the task to stop, without waiting for it."""
        self._cancelled.set()

    def _on_progress(self, progress: Progress) -> None:
        """Store the task's progress, or stop the task if it has been cancelled."""
        if self._cancelled.is_set():
            raise _CancelledError
        self.fraction_done = progress.fraction


_computations: set[BackgroundTask[Any]] = set()  # The unfinished tasks that only compute.


@atexit.register
def _stop_computations() -> None:
    """End the `glife` command at once if any is unfinished. In another program, wait for them.

    Python must not shut down under a thread that is in numba or OpenGL.
    """
    for task in _computations.copy():
        exit_if_command_has_ended()
        task.cancel()
        wait([task.future])


def iter_in_background(
    task: Callable[[OnProgress], _T], *, only_computes: bool = False
) -> Work[_T]:
    """Run a task on a thread, as work that waits for its result. Closing the work cancels it.

    The arguments are those of `BackgroundTask`.
    """
    background_task = BackgroundTask(task, only_computes=only_computes)
    try:
        while not background_task.future.done():
            wait([background_task.future], _THREAD_POLL_SECONDS)
            yield background_task.fraction_done
        return background_task.future.result()
    finally:
        background_task.cancel()
