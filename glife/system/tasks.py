"""Long work in short pieces, which a window can do a few of in each frame."""

import contextlib
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from typing import NamedTuple, TypeVar

_T = TypeVar("_T")

# Work yields the share that is done, or None if it cannot tell. Closing it cancels it.
Work = Generator[float | None, None, _T]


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
    """The `OnProgress` of a caller that shows nothing."""


def finish(work: Work[_T]) -> _T:
    """Do all that is left of it now."""
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value


# Doing something on another thread.

# Seconds. A frame gives up the interpreter hundreds of times, and waits this long to get it back.
_BRIEF_TURN = 1e-4
_usual_turns: list[float] = []  # One for each thread that wants brief ones.


def on_a_thread(task: Callable[[], _T], name: str, *, daemon: bool = False) -> Future[_T]:
    outcome: Future[_T] = Future()

    def run() -> None:
        try:
            outcome.set_result(task())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=f"glife {name}", daemon=daemon).start()
    return outcome


@contextlib.contextmanager
def brief_turns() -> Iterator[None]:
    """For a thread that is about to run Python for long, so that a window stays live."""
    _usual_turns.append(sys.getswitchinterval())
    sys.setswitchinterval(_BRIEF_TURN)
    try:
        yield
    finally:
        sys.setswitchinterval(_usual_turns.pop())
