"""What both ends of a connection share: a thread of their own, the limits, and the company."""

import asyncio
import contextlib
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

from websockets.asyncio.connection import Connection

from glife.sharing.protocol import MOST_EDIT_BYTES, Ask, Look, Message, Person, Stroke
from glife.system.tasks import on_a_thread

NAME_HEADER, PROTOCOL_HEADER, VERSION_HEADER = "Glife-Name", "Glife-Protocol", "Glife-Version"
FAREWELL = 4000  # The close code after which a guest does not come back. Its reason says why.

COME_BACK_WITHIN = 30.0  # Seconds.
STALLED_AFTER = 30.0  # Seconds in which the other end took in nothing.
LOOKS_EVERY = 0.05

# A guest's messages are charged their unpacked bytes, and each this much more: 512 a second.
RATE, BURST, _CHARGE = 16 * 2**20, 2 * MOST_EDIT_BYTES + 2**22, 32 * 2**10

QUIET = logging.Logger("glife wire", logging.CRITICAL + 1)  # The library's own would show secrets.

_PIECE = 2**16


class Allowance:
    """A token bucket."""

    def __init__(self, share: float = 1.0) -> None:
        self._rate, self._most = share * RATE, share * BURST
        self._left, self._at = self._most, time.monotonic()

    def spend(self, message: Message) -> float:
        """Returns the seconds by which it comes too early."""
        wish = message.wish if isinstance(message, Ask) else None
        cost, now = _CHARGE + (wish.size if isinstance(wish, Stroke) else 0), time.monotonic()
        self._left, self._at = min(self._left + (now - self._at) * self._rate, self._most), now
        self._left -= cost
        return max(0.0, -self._left / self._rate)


async def send(connection: Connection, data: bytes) -> None:
    """In pieces, so that pings get through and a slow reader can be told from a stalled one."""

    def pieces() -> Iterator[memoryview]:
        for start in range(0, len(data), _PIECE):
            limit.reschedule(asyncio.get_running_loop().time() + STALLED_AFTER)
            yield memoryview(data)[start : start + _PIECE]

    async with asyncio.timeout(STALLED_AFTER) as limit:
        await connection.send(data if len(data) <= _PIECE else pieces())


async def receive(connection: Connection) -> bytearray:
    """Read one message of any number of pieces, up to the connection's `max_size`.

    The library's own `recv` refuses more than 4,096 pieces, which is a board of 256 MiB.
    """
    message = bytearray()
    async for piece in connection.recv_streaming(decode=False):
        message += piece
    return message


class Wire(ABC):
    """The network has a thread to itself, so no peer ever waits for it, nor it for a peer.

    `wake` is called there, whenever there is something new.
    """

    duel: bool
    me: int

    def __init__(self) -> None:
        self.wake: Callable[[], object] = lambda: None
        self.people: list[Person] = []
        self.looks: dict[int, Look] = {}
        self._ready: Future[None] = Future()
        self._stop, self._looked = asyncio.Event(), asyncio.Event()
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._ended = on_a_thread(self._run, "wire", daemon=True)
        try:
            wait([self._ready, self._ended], return_when=FIRST_COMPLETED)
        except BaseException:
            self._soon(self._stop.set)
            raise
        if not self._ready.done():
            self._ended.result()

    @property
    def watching(self) -> bool:
        return any(person.watcher for person in self.people if person.number == self.me)

    def name_of(self, number: int | None) -> str:
        return next((person.name for person in self.people if person.number == number), "")

    @abstractmethod
    def look(self, look: Look) -> None:
        """Show the others where this peer points, and what it sees."""

    def close(self) -> None:
        self.wake = lambda: None
        self._soon(self._stop.set)
        wait([self._ended], 5)

    @abstractmethod
    async def _main(self) -> None:
        """It sets `_ready`, and runs until `_stop`."""

    def _soon(self, call: Callable[..., object], *arguments: object) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has ended.
            self._loop.call_soon_threadsafe(call, *arguments)

    def _run(self) -> None:
        with self._runner:
            self._runner.run(self._main())


class Roll:
    """Puts comings and goings into words."""

    def __init__(self, wire: Wire) -> None:
        self._wire, self._known = wire, {person.number: person for person in wire.people}

    def news(self) -> Iterator[str]:
        before, self._known = self._known, {person.number: person for person in self._wire.people}
        for number, person in self._known.items():
            if number not in before:
                if number != self._wire.me:
                    yield f"{person.name} has joined"
            elif person.watcher != before[number].watcher:
                who = "you are" if number == self._wire.me else f"{person.name} is"
                yield f"{who} {'now' if person.watcher else 'no longer'} a watcher"
        yield from (f"{before[n].name} has left" for n in before if n not in self._known)
