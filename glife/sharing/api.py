"""Hosting and joining from Python: the public `Host` and `Guest`, and the thread behind each.

A *host* shares a *board* (a universe) over the network, and *guests* join it. A *peer* is the host
or a guest. Each peer has a *replica*, its own copy of the board, and an *endpoint*, its server or
client. A *request* asks the host to edit or run the board. A *tick* is one short turn of a peer's
work: handling messages, and advancing its replica.
"""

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
from glife.core.limits import as_thread_count, as_whole_number, parse_memory
from glife.core.placement import Edges
from glife.engine import EngineName
from glife.engine.speed import SPEEDS, SpeedController
from glife.sharing.client import Client
from glife.sharing.guest_board import BoardGuest
from glife.sharing.host_board import BoardHost
from glife.sharing.invitations import LOOPBACK
from glife.sharing.listening import ListenConfig
from glife.sharing.protocol import HOST_ID, Request, SetRunning, SetSpeed, StepBy, Sync, Undo
from glife.sharing.replica import HeadlessReplica, Replica
from glife.sharing.server import Server
from glife.system import GlifeError, InputError, ResourceError, log_warning, quote
from glife.system.files import FileName
from glife.system.tasks import run_in_thread

_T = TypeVar("_T")

# The host's or a guest's side of the protocol, which keeps the replica in step through an endpoint.
Peer = BoardHost | BoardGuest

_TICK_BUDGET_SECONDS = 0.01  # The length of a tick. Calls from other threads wait until it ends.
# The least time between ticks, unless a call or a network message wakes the thread.
_MIN_TICK_INTERVAL_SECONDS = 1 / 120
# The longest single wait for the thread, since Windows does not notice Ctrl+C during a wait.
_INTERRUPT_POLL_SECONDS = 0.1
_MAX_STEP_GENERATIONS = 10**200  # The most that one call of `step` may ask for.


def make_peer(
    replica: Replica,
    endpoint: Server | Client,
    speed_controller: SpeedController,
    on_error: Callable[[str], None],
) -> Peer:
    """Make a `BoardHost` if the endpoint is a server, or a `BoardGuest` if it is a client.

    `speed_controller` holds the playback speed, and works out how many generations are due.
    `on_error` is called with the reason when the host refuses a guest's request, or when an error
    stops the run.
    """
    if isinstance(endpoint, Server):
        return BoardHost(replica, endpoint, speed_controller, on_error)
    return BoardGuest(replica, endpoint, speed_controller, on_error)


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

        Raise InputError if the host refuses a request, and ResourceError if the sharing is over.
        """
        waiter: Future[None] = Future()

        def start() -> Future[None]:
            task()
            self._waiters.append(waiter)
            return waiter

        self.start_and_wait(start)

    def start_and_wait(self, start: Callable[[], Future[None]]) -> None:
        """Run a task on the board's thread, and wait for the future that it returns.

        Raise ResourceError, and run nothing, if the sharing is over.
        """

        def start_if_shared() -> Future[None]:
            error = self._error_if_not_shared()
            if error:
                raise error
            return start()

        self._wait_for(self.call(start_if_shared))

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
        """Save a refusal for `call_and_wait_for_host` to raise, or log it if no caller waits."""
        if self._waiters:
            self._refusal_for_waiters = reason
        else:
            log_warning(reason)

    def _release_waiters(self) -> None:
        """Unblock `call_and_wait_for_host`, once the requests are done or the sharing is over."""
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
    """What a `Host` and a `Guest` have in common: reading, editing and running the board.

    `start` is the initial pattern, `engine` names the algorithm, `memory` is its budget in bytes,
    and `threads` is the most threads that it steps with.
    """

    def __init__(
        self,
        endpoint: Server | Client,
        start: Snapshot,
        engine: EngineName | None,
        memory: int | None,
        threads: int | None = None,
    ) -> None:
        # The pattern is popped when it is used, so that the thread does not keep a huge one alive.
        start_holder = [pattern_of(start)]
        self._endpoint = endpoint
        self._thread = BoardThread(
            lambda: Universe(start_holder.pop(), engine=engine, memory=memory, threads=threads),
            endpoint,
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
        """The names of the host and the guests, in the order in which they joined."""
        return [person.name for person in self._endpoint.people]

    @property
    def chat(self) -> list[tuple[str, str]]:
        """The name and the text of each line of chat so far, oldest first."""
        return [(line.name, line.text) for line in self._endpoint.chat.lines]

    def say(self, text: str) -> None:
        """Send everyone a line of chat, and wait until the host has it."""
        self._thread.start_and_wait(lambda: self._endpoint.say(text))

    def read(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """Return a region's cells as a [y, x] array, with 1 for alive and 0 for dead.

        The default region is the board, or on an infinite board the bounds.
        """
        return self._read(lambda universe: universe.read(region))

    def read_states(self, region: Rect | None = None) -> NDArray[np.uint8]:
        """Return the states of a region's cells as a [y, x] array."""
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
        """Write cells on everyone's board, and wait until the host has applied the edit.

        An array's top left goes to (x, y), and a Pattern is moved by (x, y). Cells that would lie
        off the board are refused, unless `force` lets them be dropped.
        """
        thread = self._thread

        def paint() -> None:
            edit = edit_for_write(thread.replica.engine, cells, x, y, force=force)
            thread.peer.submit_edit(edit, "Write")

        thread.call_and_wait_for_host(paint)

    def step(self, generations: int = 1) -> None:
        """Pause everyone's board, and advance it. Ctrl+C stops it short."""
        count = as_whole_number(generations, "the number of generations", minimum=0)
        if count > _MAX_STEP_GENERATIONS:
            raise InputError("a shared board steps at most 10^200 generations at once")
        try:
            self._submit(StepBy(str(int(generations))))
        except KeyboardInterrupt:
            with contextlib.suppress(GlifeError):
                self._thread.call(lambda: self._thread.peer.submit_request(SetRunning(False)))
            raise

    def run(self, speed: float | None = None) -> None:
        """Set the board running, at the power of two nearest to `speed` generations a second.

        If `speed` is None, the speed stays as it is.
        """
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
    """A board that others can join. Make one with `glife.host`.

    `overrides` holds any rule and topology that replace those of each pattern given to `reset`.
    """

    _endpoint: Server

    def __init__(
        self,
        server: Server,
        start: Snapshot,
        engine: EngineName | None,
        memory: int | None,
        overrides: Overrides | None = None,
        threads: int | None = None,
    ) -> None:
        super().__init__(server, start, engine, memory, threads)
        self._memory = memory
        self._overrides = overrides or Overrides()  # The rule and board that outlast a reset.

    @property
    def invitation(self) -> str:
        """The URL with which a guest joins. It holds a secret, and changes after `remove`."""
        return str(self._endpoint.invitation)

    def reset(self, pattern: Source | Universe, *, force: bool = False) -> None:
        """Give everyone another pattern, and pause.

        A rule or a board size that was given to `glife.host` still applies. `force` accepts a
        truncated file, or cells that fall off the board.
        """
        thread = self._thread
        check_capacity = thread.call(lambda: thread.replica.engine.info.check_capacity)
        start = self._overrides.load(pattern, check_capacity, self._memory, force=force)
        self.pause()
        thread.call(lambda: thread.replica.load_snapshot(start, thread.replica.epoch + 1))

    def stop_sharing(self) -> None:
        """Disconnect all guests, who keep their copies. The board pauses, and can still be read."""
        self._thread.call(lambda: self._thread.peer.close())

    def set_watcher(self, name: str, watcher: bool = True) -> None:
        """Make a guest a watcher, who sees the board but cannot change or run it.

        With `watcher=False`, let the guest take part again.
        """
        self._endpoint.set_read_only(self._find_guest_id(name), bool(watcher))

    def remove(self, name: str) -> None:
        """Disconnect a guest, and change the invitation. The other guests stay."""
        self._endpoint.remove_and_rotate_invitation(self._find_guest_id(name))

    def _find_guest_id(self, name: str) -> int:
        """Return the id of the guest with this name, or raise InputError."""
        for person in self._endpoint.people:
            if person.name == name and person.id != HOST_ID:
                return person.id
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
    cert: FileName | None = None,
    key: FileName | None = None,
    name: str | None = None,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    size: Sequence[int] | str | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    force: bool = False,
    **source_options: Unpack[SoupAndPictureOptions],
) -> Host:
    """Share a copy of `source`, paused and with no window, until the host is closed.

    `listen` is the local address to bind to, and port 0 is any free one. `address` is the host name
    or IP address that guests connect to, if that differs, as behind a router. On a network the host
    speaks TLS, with the PEM files `cert` and `key`, or else with a certificate that it makes.
    `name` is the user's name, which is shown to the guests.

    The rest is as for a Universe: `size` and `edges` make a finite board, `force` accepts a
    truncated file or cells that fall off the board, and `source_options` control a random soup or
    the conversion of an image.
    """
    config = ListenConfig(listen, port, address, cert, key)
    budget = parse_memory(memory)
    options = LoadOptions(
        rule=rule,
        edges=edges,
        size=size,
        engine=engine,
        memory=budget,
        threads=threads,
        force=force,
        **source_options,
    )
    start = load_source(Pattern() if source is None else source, options).pattern
    overrides = Overrides.from_options(start, options)
    return Host(Server(config, name), start, engine, budget, overrides, threads)


def thread_of(host: Host) -> BoardThread:
    """Return the thread behind a host, for the rest of glife. This is not public."""
    return host._thread


def join(
    invitation: str,
    *,
    name: str | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
) -> Guest:
    """Join a shared board by its invitation URL, and return once its cells have arrived.

    `name` is shown to the others. The guest's `engine` need not be the same as the host's.
    """
    budget = parse_memory(memory)
    threads = as_thread_count(threads)
    client = Client(invitation, name, budget)
    if client.is_duel:
        client.close()
        raise InputError("that invitation is to a duel; play it in the window, with `glife join`")
    return Guest(client, Snapshot(), engine, budget, threads)
