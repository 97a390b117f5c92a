"""Running long tasks in short steps or on a thread, so that the window stays responsive."""

import contextlib
import functools
import os
import queue
import sys
import threading
import weakref
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from typing import NamedTuple, TypeVar

_Result = TypeVar("_Result")

# A generator that does a long task in short steps, and returns the task's result. After each step
# it yields the fraction done, or None if that is unknown. Closing the generator cancels the task.
Work = Generator[float | None, None, _Result]

# The value for `sys.setswitchinterval` while a background thread is busy. Drawing one frame
# releases the GIL hundreds of times, and may wait this long to get it back each time.
_SHORT_SWITCH_INTERVAL_SECONDS = 1e-4

# The switch intervals to restore, one for each active `short_switch_interval` block.
_saved_switch_intervals: list[float] = []


class Progress(NamedTuple):
    """How far a long task has come. `Progress()` says only that it is still working."""

    stage: str = ""  # What the task is doing now, for the user to read, such as "Running".
    done: float = 0  # How much is done, in any unit.
    total: float | None = None  # In the same unit as `done`, or None if it is not known.
    # The task's own estimate of the time left, or None to extrapolate from its rate so far.
    seconds_left: float | None = None

    @property
    def fraction(self) -> float | None:
        """The part that is done, from 0 to 1, or None if the total is not known."""
        return None if self.total is None else self.done / (self.total or 1)


# A callback that a blocking task calls after each short step. It may raise to cancel the task.
OnProgress = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """Do nothing. This is the `OnProgress` of a caller that shows no progress."""


def run_to_end(work: Work[_Result]) -> _Result:
    """Run `work` to its end now, and return its result."""
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value


def usable_cores() -> int:
    """Return the number of processor cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):  # macOS and Windows lack it.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_in_thread(
    task: Callable[[], _Result], name: str, *, daemon: bool = False
) -> Future[_Result]:
    """Start `task` on a new thread with this name, and return a Future of its result."""
    outcome: Future[_Result] = Future()
    threading.Thread(
        target=settle, args=(outcome, task), name=f"glife {name}", daemon=daemon
    ).start()
    return outcome


def settle(outcome: Future[_Result], task: Callable[[], _Result]) -> None:
    """Run `task`, and give `outcome` its result or its exception."""
    try:
        outcome.set_result(task())
    except BaseException as error:
        outcome.set_exception(error)


class ReusableThread:
    """A daemon thread that runs one task after another, for tasks too short to start one for each.

    It starts at the first task, and ends when this object is freed. Unlike a ThreadPoolExecutor, it
    still works after a fork, and after the main thread has ended.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._service: threading.Thread | None = None

    def run(self, task: Callable[[], _Result]) -> Future[_Result]:
        """Start `task` once the earlier ones have ended, and return a Future of its result."""
        if not (self._service and self._service.is_alive()):
            self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
            weakref.finalize(self, self._tasks.put, None)
            self._service = threading.Thread(
                target=self._serve, args=(self._tasks,), name=f"glife {self._name}", daemon=True
            )
            self._service.start()
        outcome: Future[_Result] = Future()
        self._tasks.put(functools.partial(settle, outcome, task))
        return outcome

    @staticmethod
    def _serve(tasks: queue.SimpleQueue[Callable[[], None] | None]) -> None:
        """Run tasks from the queue, until it gives None."""
        while task := tasks.get():
            task()
            del task  # It may be all that keeps the ReusableThread, or much memory, alive.


@contextlib.contextmanager
def short_switch_interval() -> Iterator[None]:
    """Make Python switch between threads more often during the `with` block.

    A background thread uses this while it would hog the GIL, so that the window stays responsive.
    """
    _saved_switch_intervals.append(sys.getswitchinterval())
    sys.setswitchinterval(_SHORT_SWITCH_INTERVAL_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(_saved_switch_intervals.pop())
