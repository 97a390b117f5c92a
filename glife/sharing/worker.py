"""A peer with no window. Its thread keeps the board going while the program does other things."""

import atexit
import collections
import contextlib
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from glife.api import Universe
from glife.engine.pace import Pace
from glife.sharing.client import Client
from glife.sharing.following import BoardGuest
from glife.sharing.hosting import BoardHost
from glife.sharing.server import Server
from glife.sharing.table import BareTable, Table
from glife.system import GlifeError, InputError, ResourceError, notice
from glife.system.threads import on_a_thread

_T = TypeVar("_T")

Peer = BoardHost | BoardGuest

_BUDGET = 0.01  # Seconds of stepping between looks at the wishes.
_FRAME = 1 / 120


def peer_for(
    table: Table, wire: Server | Client, pace: Pace, refused: Callable[[str], None]
) -> Peer:
    if isinstance(wire, Server):
        return BoardHost(table, wire, pace, refused)
    return BoardGuest(table, wire, pace, refused)


class Worker:
    """The universe is made, used and closed on that thread alone, as a GL context demands."""

    def __init__(self, new_universe: Callable[[], Universe], wire: Server | Client) -> None:
        self.pace, self._stirred, self._closing = Pace(), threading.Event(), False
        self._calls: collections.deque[tuple[Callable[[], Any], Future[Any]]] = collections.deque()
        self._waiting: list[Future[None]] = []
        self._refusal = ""
        self.failure: Exception | None = None  # What ended the sharing, if an error did.
        wire.wake = self._stirred.set
        self.ended = on_a_thread(lambda: self._work(new_universe, wire), "board", daemon=True)
        atexit.register(self.close)

    def call(self, task: Callable[[], _T]) -> _T:
        outcome: Future[_T] = Future()
        self._calls.append((task, outcome))
        self._stirred.set()
        return self._result(outcome)

    def settle(self, task: Callable[[], object]) -> None:
        """Do something to the shared board, and wait until the host has ordered all of it."""
        settled: Future[None] = Future()

        def begin() -> None:
            if error := self._why_not_shared():
                raise error
            task()
            self._waiting.append(settled)

        self.call(begin)
        self._result(settled)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._closing = True
        self._stirred.set()
        wait([self.ended])

    def _result(self, outcome: Future[_T]) -> _T:
        while not wait([outcome], 0.1).done:  # In parts, or Windows would not hear Ctrl+C.
            if self.ended.done() and not outcome.done():
                self.ended.result()
                raise InputError("this shared board is closed")
        return outcome.result()

    def _work(self, new_universe: Callable[[], Universe], wire: Server | Client) -> None:
        with contextlib.closing(wire), new_universe() as universe:
            self.table = BareTable(universe)
            self.peer = peer_for(self.table, wire, self.pace, self._refused)
            while not self._closing:
                started = time.monotonic()
                self._stirred.clear()
                while self._calls:
                    task, outcome = self._calls.popleft()
                    try:
                        outcome.set_result(task())
                    except Exception as error:
                        outcome.set_exception(error)
                rest = self._tick()
                self._release()
                rest = max(rest, started + _FRAME - time.monotonic())
                self._stirred.wait(None if rest == math.inf else rest)
            with contextlib.suppress(GlifeError):
                self.peer.close()

    def _tick(self) -> float:
        """Do the peer's work, and give the seconds until it has more.

        An error ends the sharing but not the thread, so that the board can still be read and saved.
        """
        if self.failure:
            return math.inf
        try:
            self.peer.tick(_BUDGET)
            return self.peer.rest
        except Exception as error:
            self.failure = error
        if not self._waiting:
            notice(f"the board is no longer shared, after an error: {self.failure!r}")
        with contextlib.suppress(Exception):  # The first error is the one to report.
            self.peer.close()
        self.peer.wire.close()
        return math.inf

    def _why_not_shared(self) -> Exception | None:
        if self.peer.ended and not self.failure:
            return ResourceError(f"the board is no longer shared: {self.peer.ended}")
        return self.failure

    def _refused(self, why: str) -> None:
        if self._waiting:
            self._refusal = why
        else:
            notice(why)

    def _release(self) -> None:
        if self._waiting and (self._why_not_shared() or self.peer.settled):
            waiting, refusal, self._waiting, self._refusal = self._waiting, self._refusal, [], ""
            for settled in waiting:
                if error := self._why_not_shared():
                    settled.set_exception(error)
                elif refusal:
                    settled.set_exception(InputError(refusal))
                else:
                    settled.set_result(None)
