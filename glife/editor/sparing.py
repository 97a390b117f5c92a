"""A figure for the screen that may be costly to work out, and so may lag a little."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

_T = TypeVar("_T")
_CHEAP, _REST = 0.004, 10  # Seconds; and how many times its cost a dearer one then waits.


class Sparing(Generic[_T]):
    def __init__(self) -> None:
        self._known: tuple[object, _T] | None = None
        self._next = 0.0
        self.wait: float | None = None  # Seconds, if the last answer was out of date.

    def of(self, subject: object, work_out: Callable[[], _T]) -> _T:
        self.wait, started = None, time.monotonic()
        if self._known and self._known[0] != subject and started < self._next:
            self.wait = self._next - started
        elif not self._known or self._known[0] != subject:
            self._known = subject, work_out()
            cost = time.monotonic() - started
            self._next = started + cost * _REST * (cost > _CHEAP)
        return self._known[1]
