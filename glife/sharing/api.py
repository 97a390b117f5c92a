"""Hosting and joining from Python: the public `Host` and `Guest`, and the thread behind each."""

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
    edit_for_write,
    load_source,
    pattern_of,
)
from glife.api.universe import Overrides
from glife.core import Rect, Rule, Snapshot, Topology
from glife.core.limits import as_whole_number, parse_memory
from glife.core.placement import Edges
from glife.engine import EngineName
from glife.engine.speed import SPEEDS, SpeedController
from glife.sharing.client import Client
from glife.sharing.guest_board import BoardGuest
from glife.sharing.host_board import BoardHost
from glife.sharing.invitations import LOOPBACK
from glife.sharing.protocol import HOST_NUMBER, Request, SetRunning, SetSpeed, StepBy, Sync, Undo
from glife.sharing.replica import HeadlessReplica, Replica
from glife.sharing.server import FilePath, ListenConfig, Server
from glife.system import GlifeError, InputError, ResourceError, log_warning, quote
from glife.system.tasks import run_in_thread

_T = TypeVar("_T")

Peer = BoardHost | BoardGuest  # Either side of a shared board.

_TICK_BUDGET_SECONDS = 0.01  # How long the board may run before calls and requests are checked.
_MIN_TICK_INTERVAL_SECONDS = 1 / 120  # Between ticks, unless a call or a message comes.
_INTERRUPT_POLL_SECONDS = 0.1  # Windows does not notice Ctrl+C during one long wait.
_MAX_STEP_GENERATIONS = 10**200


def make_peer(
    replica: Replica,
    endpoint: Server | Client,
    pace: SpeedController,
    on_refusal: Callable[[str], None],
) -> Peer:
    """Make the host's peer for a server, or a guest's peer for a client."""
    if isinstance(endpoint, Server):
        return BoardHost(replica, endpoint, pace, on_refusal)
    return BoardGuest(replica, endpoint, pace, on_refusal)


class BoardThread:
    """The thread that keeps a windowless peer's board going while the program does other things.

    The universe is made, used and closed on this thread alone, as a GL context demands. So other
    threads may use `replica` and `peer` only within a task that they give to `call`.
    """

    replica: HeadlessReplica
    peer: Peer

    def __init__(self, make_universe: Callable[[], Universe], endpoint: Server | Client) -> None:
        self.failure: Exception | None = None  # What ended the sharing, if an error did.
        self._wake_event = threading.Event()
        self._is_closing = False
        # The tasks that wait to be run on the thread, each with the future for its result.
        self._tasks: collections.deque[tuple[Callable[[], Any], Future[Any]]] = collections.deque()
        # A future for each caller that waits for the host to carry out this peer's requests.
        self._waiters: list[Future[None]] = []
        self._refusal_for_waiters = ""
        endpoint.wake = self._wake_event.set
        self._thread_result = run_in_thread(
            lambda: self._main(make_universe, endpoint), "board", daemon=True
        )
        atexit.register(self.close)

    def call(self, task: Callable[[], _T]) -> _T:
        """Run a task on the board's thread, and return its result or raise its error."""
        result: Future[_T] = Future()
        self._tasks.append((task, result))
        self._wake_event.set()
        return self._wait_for(result)

    def call_and_wait_for_host(self, task: Callable[[], object]) -> None:
        """Run a task that makes requests, and wait until the host has carried out all of them.

        Raise InputError if the host refuses one, and ResourceError if the sharing is over.
        """
        waiter: Future[None] = Future()

        def start() -> None:
            error = self._error_if_not_shared()
            if error:
                raise error
            task()
            self._waiters.append(waiter)

        self.call(start)
        self._wait_for(waiter)

    def close(self) -> None:
        """End the sharing, close the universe, and wait for the thread to finish."""
        atexit.unregister(self.close)
        self._is_closing = True
        self._wake_event.set()
        wait([self._thread_result])

    def _wait_for(self, future: Future[_T]) -> _T:
        """Return a future's result, or raise an error if the thread ends without setting it."""
        while not wait([future], _INTERRUPT_POLL_SECONDS).done:
            if self._thread_result.done() and not future.done():
                self._thread_result.result()  # This raises any error that ended the thread.
                raise InputError("this shared board is closed")
        return future.result()

    def _main(self, make_universe: Callable[[], Universe], endpoint: Server | Client) -> None:
        """Make the universe and the peer, and then run tasks and ticks in turn until closed."""
        with contextlib.closing(endpoint), make_universe() as universe:
            self.replica = HeadlessReplica(universe)
            self.peer = make_peer(self.replica, endpoint, SpeedController(), self._report_refusal)
            while not self._is_closing:
                earliest_next_tick = time.monotonic() + _MIN_TICK_INTERVAL_SECONDS
                self._wake_event.clear()
                self._run_queued_tasks()
                idle_seconds = self._tick()
                self._release_waiters()
                idle_seconds = max(idle_seconds, earliest_next_tick - time.monotonic())
                self._wake_event.wait(None if idle_seconds == math.inf else idle_seconds)
            with contextlib.suppress(GlifeError):
                self.peer.close()

    def _run_queued_tasks(self) -> None:
        while self._tasks:
            task, result = self._tasks.popleft()
            try:
                result.set_result(task())
            except Exception as error:
                result.set_exception(error)

    def _tick(self) -> float:
        """Do the peer's work, and return the seconds until it has more.

        An error ends the sharing but not the thread, so that the board can still be read and saved.
        """
        if self.failure:
            return math.inf
        try:
            self.peer.tick(_TICK_BUDGET_SECONDS)
            return self.peer.next_tick_in
        except Exception as error:
            self.failure = error
        if not self._waiters:
            log_warning(f"the board is no longer shared, after an error: {self.failure!r}")
        with contextlib.suppress(Exception):  # The first error is the one to report.
            self.peer.close()
        self.peer.endpoint.close()
        return math.inf

    def _error_if_not_shared(self) -> Exception | None:
        """Return the error that says why the sharing is over, or None while it goes on."""
        if self.peer.end_reason and not self.failure:
            return ResourceError(f"the board is no longer shared: {self.peer.end_reason}")
        return self.failure

    def _report_refusal(self, reason: str) -> None:
        """Keep a refusal to be raised in the waiting callers. With none, show it as a notice."""
        if self._waiters:
            self._refusal_for_waiters = reason
        else:
            log_warning(reason)

    def _release_waiters(self) -> None:
        """Let the waiting callers go on, once their requests are done or the sharing is over."""
        if not self._waiters or not (self._error_if_not_shared() or self.peer.requests_done):
            return
        for waiter in self._waiters:
            error = self._error_if_not_shared()
            if error:
                waiter.set_exception(error)
            elif self._refusal_for_waiters:
                waiter.set_exception(InputError(self._refusal_for_waiters))
            else:
                waiter.set_result(None)
        self._waiters.clear()
        self._refusal_for_waiters = ""


class _SharedBoard:
    """What a `Host` and a `Guest` have in common: reading, editing and running the board."""

    def __init__(
        self,
        endpoint: Server | Client,
        start: Snapshot,
        engine: EngineName | None,
        memory: int | None,
    ) -> None:
        # The pattern is popped when it is used, so that the thread does not keep a huge one alive.
        start_holder = [pattern_of(start)]
        self._endpoint = endpoint
        self._thread = BoardThread(
            lambda: Universe(start_holder.pop(), engine=engine, memory=memory), endpoint
        )
        try:
            self._thread.call_and_wait_for_host(lambda: None)  # A guest waits here for the cells.
        except BaseException:
            self.close()
            raise

    @property
    def generation(self) -> int:
        """The generation of this copy of the board."""
        return self._read(lambda universe: universe.generation)

    @property
    def population(self) -> int:
        """The number of live cells."""
        return self._read(lambda universe: universe.population)

    @property
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the live cells, or None if there are none."""
        return self._read(lambda universe: universe.bounds)

    @property
    def rule(self) -> Rule:
        """The rule, without the topology."""
        return self._read(lambda universe: universe.rule)

    @property
    def topology(self) -> Topology:
        """The board's size, and how its edges are joined."""
        return self._read(lambda universe: universe.topology)

    @property
    def people(self) -> list[str]:
        """Everyone's name, in the order in which they came."""
        return [person.name for person in self._endpoint.people]

    def read(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """Return a region's live cells as an array of 0 and 1, as `Universe.read` does."""
        return self._read(lambda universe: universe.read(region))

    def read_states(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """Return a region's states as an array, as `Universe.read_states` does."""
        return self._read(lambda universe: universe.read_states(region))

    def pattern(self, region: Rect | None = None) -> Pattern:
        """Return a region's cells as a Pattern. This still works once the host has gone."""
        return self._read(lambda universe: universe.pattern(region))

    def write(
        self,
        cells: ArrayLike | Pattern,
        x: int | None = None,
        y: int | None = None,
        *,
        force: bool = False,
    ) -> None:
        """Write cells for everyone, as `Universe.write` does, and wait for the host to do so."""
        thread = self._thread

        def paint() -> None:
            edit = edit_for_write(thread.replica.engine, cells, x, y, force=force)
            thread.peer.submit_edit(edit, "Write")

        thread.call_and_wait_for_host(paint)

    def step(self, generations: int = 1) -> None:
        """Pause everyone's board, and advance it. Ctrl+C stops it short."""
        if (
            as_whole_number(generations, "the number of generations", minimum=0)
            > _MAX_STEP_GENERATIONS
        ):
            raise InputError("a shared board steps at most 10^200 generations at once")
        try:
            self._submit(StepBy(str(int(generations))))
        except KeyboardInterrupt:
            with contextlib.suppress(GlifeError):
                self._thread.call(lambda: self._thread.peer.submit_request(SetRunning(False)))
            raise

    def run(self, speed: float | None = None) -> None:
        """Set the board running, at the power of two nearest to `speed` generations a second."""
        if speed is not None:
            if not (isinstance(speed, int | float) and speed > 0):
                raise InputError(f"a speed is a number above 0, not {speed!r:.60}")
            speed_level = round(min(max(math.log2(speed), 0), len(SPEEDS) - 1))
            self._submit(SetSpeed(speed_level))
        self._submit(SetRunning(True))

    def pause(self) -> None:
        """Stop the run, or a step that is under way."""
        self._submit(SetRunning(False))

    def undo(self) -> None:
        """Undo this peer's last edit, in those cells that have not changed since."""
        self._submit(Undo())

    def redo(self) -> None:
        """Redo the edit that `undo` last undid."""
        self._submit(Undo(redo=True))

    def close(self) -> None:
        """Leave the board, and free the engine's memory. Closing twice is harmless."""
        self._thread.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, read: Callable[[Universe], _T]) -> _T:
        """Call a function with the universe on the board's thread, and return its result."""
        return self._thread.call(lambda: read(self._thread.replica.universe))

    def _submit(self, request: Request) -> None:
        """Make a request, and wait until the host has carried it out."""
        self._thread.call_and_wait_for_host(lambda: self._thread.peer.submit_request(request))


class Host(_SharedBoard):
    """A board that others can join. Make one with `glife.host`."""

    _endpoint: Server

    def __init__(
        self,
        server: Server,
        start: Snapshot,
        engine: EngineName | None,
        memory: int | None,
        overrides: Overrides | None = None,
    ) -> None:
        super().__init__(server, start, engine, memory)
        self._memory = memory
        self._overrides = overrides or Overrides()  # The rule and board that outlast a reset.

    @property
    def invitation(self) -> str:
        """The URL with which a guest joins. It holds a secret, and changes after `remove`."""
        return str(self._endpoint.invitation)

    def reset(self, pattern: Source | Universe, *, force: bool = False) -> None:
        """Give everyone another pattern, and pause. A rule or board given to `host` still holds."""
        thread = self._thread
        check_capacity = thread.call(lambda: thread.replica.engine.info.check_capacity)
        start = self._overrides.load(pattern, check_capacity, self._memory, force=force)
        self.pause()
        thread.call(lambda: thread.replica.load_snapshot(start, thread.replica.epoch + 1))

    def stop_sharing(self) -> None:
        """Disconnect all guests, who keep their copies. The board pauses, and can still be read."""
        self._thread.call(lambda: self._thread.peer.close())

    def set_watcher(self, name: str, watcher: bool = True) -> None:
        """Make a guest a watcher, who sees the board but cannot change or run it, or undo that."""
        self._endpoint.set_watcher(self._guest_number(name), bool(watcher))

    def remove(self, name: str) -> None:
        """Disconnect a guest, and change the invitation. The other guests stay."""
        self._endpoint.remove(self._guest_number(name))

    def _guest_number(self, name: str) -> int:
        """Return the person number of the guest with this name, or raise InputError."""
        for person in self._endpoint.people:
            if person.name == name and person.number != HOST_NUMBER:
                return person.number
        raise InputError(f"there is no guest called {quote(str(name))}")


class Guest(_SharedBoard):
    """A copy of someone else's board, which keeps up by itself. Make one with `glife.join`."""

    def sync(self) -> None:
        """Wait until this copy has every update that the host has sent so far."""
        self._submit(Sync())


def host(
    source: Source | Universe | None = None,
    *,
    port: int = 0,
    listen: str = LOOPBACK,
    address: str | None = None,
    cert: FilePath | None = None,
    key: FilePath | None = None,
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
    config = ListenConfig(listen, port, address, cert, key)
    budget = parse_memory(memory)
    options = LoadOptions(
        rule=rule,
        edges=edges,
        size=size,
        engine=engine,
        memory=budget,
        force=force,
        **source_options,
    )
    start = load_source(Pattern() if source is None else source, options).pattern
    return Host(Server(config, name), start, engine, budget, Overrides.from_options(start, options))


def thread_of(host: Host) -> BoardThread:
    """Return the thread behind a host, for the rest of glife. This is not public."""
    return host._thread


def join(
    invitation: str,
    *,
    name: str | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
) -> Guest:
    """Join a shared board, and return once its cells are here. Any engine suits any host."""
    budget = parse_memory(memory)
    client = Client(invitation, name, budget)
    if client.is_duel:
        client.close()
        raise InputError("that invitation is to a duel; play it in the window, with `glife join`")
    return Guest(client, Snapshot(), engine, budget)
