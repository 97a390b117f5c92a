"""One leap of a power of two generations, from its start to its end or its abandonment."""

import concurrent.futures
import time

from glife.core.trees import Root
from glife.engine.hashlife import leaping
from glife.engine.hashlife.bases import Base
from glife.engine.hashlife.leaping import MOST_ROWS_A_TURN, UNFINISHED, Stack
from glife.engine.hashlife.store import Store
from glife.system import interrupts_held
from glife.system.threads import on_a_thread

_FUEL = 4000  # Nodes between looks at the clock: a millisecond or two.
_MOST_COLLECTIONS = 24  # By then it is forgetting as fast as it learns.


class ThrashingError(Exception):
    """A shorter leap might fit the budget."""


class Leap:
    """Past its first moment it runs on a thread, since a collection can take seconds."""

    def __init__(self, store: Store, start: Root, base: Base, power: int, stamp: int) -> None:
        self.power, self.seconds = power, 0.0
        self._store, self._start, self._base = store, start, base
        self._job = base.address, base.argument, power + base.shift, stamp
        # Light must not get from the cells to the edge of the result.
        self._level = max(start.level + 2, power + base.shift + 3)
        self._margin = MOST_ROWS_A_TURN + 16 * self._level
        self._stack: Stack | None = None
        self._collections_before = store.collections
        self._worker: concurrent.futures.Future[Root | None] | None = None
        self._until = 0.0

    @property
    def collections(self) -> int:
        return self._store.collections - self._collections_before

    @property
    def is_running(self) -> bool:
        return self._worker is not None

    def work(self, seconds: float, unwatched: float) -> Root | None:
        """Wait so long for the result. The thread may then go on `unwatched` for some more."""
        deadline = time.perf_counter() + seconds
        self._until = deadline + unwatched
        if not self._stack and not self._worker and self._has_room and (result := self._slice()):
            return result
        while True:
            with interrupts_held():
                self._worker = self._worker or on_a_thread(self._run, "leap", daemon=True)
            if not concurrent.futures.wait([self._worker], deadline - time.perf_counter()).done:
                return None
            finished, self._worker = self._worker, None
            if (result := finished.result()) or time.perf_counter() >= deadline:
                return result

    def stop(self, *, wait: bool = True) -> None:
        """Once it has waited, the store is the caller's again."""
        self._until = 0.0
        if self._worker and wait:
            concurrent.futures.wait([self._worker])

    @property
    def _has_room(self) -> bool:
        return self._store.used + 2 * self._margin <= self._store.limit

    def _run(self) -> Root | None:
        while True:
            if not self._has_room:
                needed = self._stack and self._stack.nodes()
                roomy = self._store.make_room(2 * self._margin, needed)
                if not roomy or self.collections > _MOST_COLLECTIONS:
                    raise ThrashingError
                self._store.grow_for(2 * self._margin)
            if (result := self._slice()) or time.perf_counter() >= self._until:
                return result

    def _slice(self) -> Root | None:
        store, started = self._store, time.perf_counter()
        if not self._stack:
            self._stack = Stack.of(self._level)
            self._stack.begin(store.framed(self._start.node, self._start.level, self._level)[0])
        most_rows = store.limit - self._margin
        node = leaping.leap(
            store.table, store.wanted, self._stack, self._level, self._job, _FUEL, most_rows
        )
        result = None if node == UNFINISHED else store.root(node, self._level - 1)
        self.seconds += time.perf_counter() - started
        return result
