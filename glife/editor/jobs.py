"""Long work, done a little each frame so that the window stays live and it can be cancelled."""

import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import TypeVar

_T = TypeVar("_T")

# Work yields the share that is done, or None if it cannot tell. Closing it cancels it.
Work = Generator[float | None, None, _T]
Report = Callable[[float | None], None]


class Job:
    """One that `writes` a file is waited for before closing. `afterwards` follows its success."""

    def __init__(self, name: str, work: Work[None], *, writes: bool) -> None:
        self.name, self._work, self.started = name, work, time.monotonic()
        self.writes = writes
        self.destination: int | None = None  # The generation, if it goes to one.
        self.afterwards: Callable[[], None] = lambda: None
        self.share: float | None = None

    def run_for(self, seconds: float) -> bool:
        """True once it has finished."""
        deadline = time.perf_counter() + seconds
        for share in self._work:
            self.share = share
            if time.perf_counter() >= deadline:
                return False
        return True

    def cancel(self) -> None:
        self._work.close()


class _CancelledError(Exception):
    pass


def in_background(task: Callable[[Report], _T]) -> Work[_T]:
    """Run `task` on a thread. Once cancelled, it is stopped the next time that it reports."""
    outcome: Future[_T] = Future()
    shares: list[float | None] = [None]
    cancelled = threading.Event()

    def report(share: float | None) -> None:
        if cancelled.is_set():
            raise _CancelledError
        shares[0] = share

    def run() -> None:
        try:
            outcome.set_result(task(report))
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, name="glife job")
    thread.start()
    try:
        while thread.is_alive():
            thread.join(0.005)
            yield shares[0]
        return outcome.result()
    finally:
        cancelled.set()
