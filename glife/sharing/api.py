"""Hosting and joining from Python."""

import atexit
import collections
import contextlib
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any, Self, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glife.api import (
    LoadOptions,
    Pattern,
    SoupAndPictureOptions,
    Source,
    Universe,
    load_source,
    pattern_of,
    writing,
)
from glife.api.universe import Overrides
from glife.core import Rect, Rule, Snapshot, Topology
from glife.core.limits import parse_memory, whole_number
from glife.core.placement import Edges
from glife.engine import EngineName
from glife.engine.speed import SPEEDS, Pace
from glife.sharing.client import Client
from glife.sharing.guest_board import BoardGuest
from glife.sharing.host_board import BoardHost
from glife.sharing.invitations import LOOPBACK
from glife.sharing.protocol import HOST, Run, Speed, Step, Sync, Undo, Wish
from glife.sharing.replica import BareTable, Table
from glife.sharing.server import Door, File, Server
from glife.system import GlifeError, InputError, ResourceError, notice, quoted
from glife.system.tasks import on_a_thread

# A peer with no window. Its thread keeps the board going while the program does other things.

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


_MOST_GENERATIONS = 10**200  # In one step.


class _Peer:
    def __init__(
        self, wire: Server | Client, start: Snapshot, engine: EngineName | None, memory: int | None
    ) -> None:
        starts = [pattern_of(start)]  # Taken out when used, since it may be a giant.
        self._wire = wire
        self._worker = Worker(lambda: Universe(starts.pop(), engine=engine, memory=memory), wire)
        try:
            self._worker.settle(lambda: None)
        except BaseException:
            self.close()
            raise

    @property
    def generation(self) -> int:
        """The generation of this copy of the board."""
        return self._read(lambda universe: universe.generation)

    @property
    def population(self) -> int:
        """How many cells live."""
        return self._read(lambda universe: universe.population)

    @property
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the live cells, or None if there are none."""
        return self._read(lambda universe: universe.bounds)

    @property
    def rule(self) -> Rule:
        """The rule, without the board."""
        return self._read(lambda universe: universe.rule)

    @property
    def topology(self) -> Topology:
        """The board and its edges."""
        return self._read(lambda universe: universe.topology)

    @property
    def people(self) -> list[str]:
        """Everyone's name, in the order in which they came."""
        return [person.name for person in self._wire.people]

    def read(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """As `Universe.read`."""
        return self._read(lambda universe: universe.read(region))

    def read_states(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """As `Universe.read_states`."""
        return self._read(lambda universe: universe.read_states(region))

    def pattern(self, region: Rect | None = None) -> Pattern:
        """As `Universe.pattern`. It still works once the host has gone."""
        return self._read(lambda universe: universe.pattern(region))

    def write(
        self,
        cells: ArrayLike | Pattern,
        x: int | None = None,
        y: int | None = None,
        *,
        force: bool = False,
    ) -> None:
        """As `Universe.write`, for everyone. It returns once the host has made the edit."""
        worker = self._worker

        def paint() -> None:
            worker.peer.paint(writing(worker.table.engine, cells, x, y, force=force), "Write")

        worker.settle(paint)

    def step(self, generations: int = 1) -> None:
        """Pause everyone's board, and advance it. Ctrl+C stops it short."""
        if whole_number(generations, "the number of generations", least=0) > _MOST_GENERATIONS:
            raise InputError("a shared board steps at most 10^200 generations at once")
        try:
            self._ask(Step(str(int(generations))))
        except KeyboardInterrupt:
            with contextlib.suppress(GlifeError):
                self._worker.call(lambda: self._worker.peer.ask(Run(False)))
            raise

    def run(self, speed: float | None = None) -> None:
        """Set the board running, at the power of two nearest to `speed` generations a second."""
        if speed is not None:
            if not (isinstance(speed, int | float) and speed > 0):
                raise InputError(f"a speed is a number above 0, not {speed!r:.60}")
            self._ask(Speed(round(min(max(math.log2(speed), 0), len(SPEEDS) - 1))))
        self._ask(Run(True))

    def pause(self) -> None:
        """Stop the run, or a step that is on its way."""
        self._ask(Run(False))

    def undo(self) -> None:
        """Take back this peer's last edit, in those cells that have not changed since."""
        self._ask(Undo())

    def redo(self) -> None:
        """Make again what `undo` took back."""
        self._ask(Undo(redo=True))

    def close(self) -> None:
        """Leave, and free the engine's memory. Closing twice is harmless."""
        self._worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, read: Callable[[Universe], _T]) -> _T:
        return self._worker.call(lambda: read(self._worker.table.universe))

    def _ask(self, wish: Wish) -> None:
        self._worker.settle(lambda: self._worker.peer.ask(wish))


class Host(_Peer):
    """A board that others can join. Make one with `glife.host`."""

    _wire: Server

    def __init__(
        self,
        server: Server,
        start: Snapshot,
        engine: EngineName | None,
        memory: int | None,
        overrides: Overrides | None = None,
    ) -> None:
        super().__init__(server, start, engine, memory)
        self._memory, self._overrides = memory, overrides or Overrides()

    @property
    def invitation(self) -> str:
        """What a guest needs, and all that a guest needs. It changes when one is removed."""
        return str(self._wire.invitation)

    def reset(self, pattern: Source | Universe, *, force: bool = False) -> None:
        """Give everyone another pattern, and pause. A rule or board given to `host` still holds."""
        worker = self._worker
        room = worker.call(lambda: worker.table.engine.info.check_capacity)
        start = self._overrides.load(pattern, room, self._memory, force=force)
        self.pause()
        worker.call(lambda: worker.table.take_up(start, worker.table.edition + 1))

    def stop_sharing(self) -> None:
        """Send everyone away, each with a copy. The board keeps still, and can still be read."""
        self._worker.call(lambda: self._worker.peer.close())

    def set_watcher(self, name: str, watcher: bool = True) -> None:
        """A watcher sees the board, and cannot change or run it."""
        self._wire.set_watcher(self._number_of(name), bool(watcher))

    def remove(self, name: str) -> None:
        """Send a guest away. The others stay, and the invitation is a new one."""
        self._wire.remove(self._number_of(name))

    def _number_of(self, name: str) -> int:
        for person in self._wire.people:
            if person.name == name and person.number != HOST:
                return person.number
        raise InputError(f"there is no guest called {quoted(str(name))}")


class Guest(_Peer):
    """A copy of someone else's board, which keeps up by itself. Make one with `glife.join`."""

    def sync(self) -> None:
        """Return once this copy has all that the host has ordered."""
        self._ask(Sync())


def host(
    source: Source | Universe | None = None,
    *,
    port: int = 0,
    listen: str = LOOPBACK,
    address: str | None = None,
    cert: File | None = None,
    key: File | None = None,
    name: str | None = None,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    size: Sequence[int] | str | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    force: bool = False,
    **source_options: Unpack[SoupAndPictureOptions],
) -> Host:
    """Share a copy of `source`, paused and with no window, until the host is closed.

    It listens on the address `listen`, and port 0 is any free one. `address` is the one to put in
    the invitation, if that differs. On a network it speaks TLS, with the PEM files `cert` and
    `key`, or else with a certificate that it makes. `name` is shown to the guests, and the rest is
    as for a Universe.
    """
    door, budget = Door(listen, port, address, cert, key), parse_memory(memory)
    chosen = Pattern() if source is None else source
    options = LoadOptions(
        rule=rule,
        edges=edges,
        size=size,
        engine=engine,
        memory=budget,
        force=force,
        **source_options,
    )
    start = load_source(chosen, options).pattern
    return Host(Server(door, name), start, engine, budget, Overrides.from_options(start, options))


def worker_of(host: Host) -> Worker:
    """The thread behind a host, for the rest of glife. It is no part of the public API."""
    return host._worker


def join(
    invitation: str,
    *,
    name: str | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
) -> Guest:
    """Join a shared board, and return once its cells are here. The engine may be any."""
    budget = parse_memory(memory)
    client = Client(invitation, name, budget)
    if client.duel:
        client.close()
        raise InputError("that invitation is to a duel; play it in the window, with `glife join`")
    return Guest(client, Snapshot(), engine, budget)
