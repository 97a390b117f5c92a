"""Running long tasks in short steps or on a thread, so that the window stays responsive."""

import contextlib
import sys
import threading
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
    """Return the number of processor cores that this process may use.

    This loads numba, so call it only when compiled code is about to run.
    """
    from numba.core import config

    return int(config.NUMBA_DEFAULT_NUM_THREADS)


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
    """Make Python switch between threads more often during the `with` block.

    A background thread uses this while it would hog the GIL, so that the window stays responsive.
    """
    _saved_switch_intervals.append(sys.getswitchinterval())
    sys.setswitchinterval(_SHORT_SWITCH_INTERVAL_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(_saved_switch_intervals.pop())
