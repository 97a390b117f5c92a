"""Running long tasks in short pieces or on a thread, so that a window stays live."""

import contextlib
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from typing import NamedTuple, TypeVar

_Result = TypeVar("_Result")

# Work is a generator that does a long task in short pieces, and returns its result. After each
# piece it yields the fraction that is done, or None if it cannot tell. Closing it cancels it.
Work = Generator[float | None, None, _Result]

# A frame gives up the interpreter hundreds of times, and waits this long to get it back.
_SHORT_SWITCH_INTERVAL_SECONDS = 1e-4

_saved_switch_intervals: list[float] = []  # One for each thread that has shortened the interval.


class Progress(NamedTuple):
    """How far a long task has come. `Progress()` says only that it is still working."""

    stage: str = ""
    done: float = 0
    total: float | None = None  # In the same unit as `done`, or None if it is not known.
    seconds_left: float | None = None  # From a task that can forecast better than by its pace.

    @property
    def fraction(self) -> float | None:
        """The part that is done, from 0 to 1, or None if the total is not known."""
        return None if self.total is None else self.done / (self.total or 1)


# Blocking work calls this after each small piece. It may raise, to cancel the work.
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


def run_in_thread(
    task: Callable[[], _Result], name: str, *, daemon: bool = False
) -> Future[_Result]:
    """Start `task` on a new thread with this name, and return a Future of its result."""
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(task())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=f"glife {name}", daemon=daemon).start()
    return outcome


@contextlib.contextmanager
def short_switch_interval() -> Iterator[None]:
    """Make Python switch between threads more often during the block.

    A thread that is about to run Python for long uses this, so that a window stays live.
    """
    _saved_switch_intervals.append(sys.getswitchinterval())
    sys.setswitchinterval(_SHORT_SWITCH_INTERVAL_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(_saved_switch_intervals.pop())
