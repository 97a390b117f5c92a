"""What the host keeps of each guest: who they are, and the connection that they are on."""

import asyncio
import collections
import contextlib
import time
from dataclasses import dataclass, field
from socket import IPPROTO_TCP, TCP_NODELAY

import msgspec
from websockets.asyncio.connection import Connection
from websockets.exceptions import ConnectionClosed

from glife.sharing import wire
from glife.sharing.invitations import fresh_secret
from glife.sharing.messages import MOST_EDIT_BYTES, Ask, Person
from glife.system import GlifeError

MOST_BACKLOG = 2 * MOST_EDIT_BYTES  # Bytes that wait, to a guest or from one.
OVERHEAD = 256  # The bytes that a waiting message costs beside its own.


class Line:
    """One connection. What is sent waits in an outbox, so a slow guest holds up nobody."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        with contextlib.suppress(OSError):  # Or the second of two small messages waits 40 ms.
            connection.transport.get_extra_info("socket").setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
        self.wants_board = self.board_on_its_way = False
        self._outbox: asyncio.Queue[tuple[bytes | asyncio.Future[bytes] | None, int]]
        self._outbox, self._backlog, self._farewell = asyncio.Queue(), 0, ""

    def put(self, data: bytes | asyncio.Future[bytes]) -> None:
        """A future is a board, which is still being packed. It may be of any size."""
        cost = OVERHEAD + (len(data) if isinstance(data, bytes) else 0)
        self._backlog += cost
        if self._backlog > MOST_BACKLOG:
            self.cut()
        else:
            self._outbox.put_nowait((data, cost))

    def end(self, reason: str) -> None:
        """After all that waits."""
        self._farewell = reason.encode()[:120].decode(errors="ignore")
        self._outbox.put_nowait((None, 0))

    def cut(self) -> None:
        self.connection.transport.abort()

    async def deliver(self) -> None:
        try:
            while (waiting := await self._outbox.get())[0] is not None:
                data, cost = waiting
                if isinstance(data, asyncio.Future):
                    await self._send_board(data)
                elif data:
                    await wire.send(self.connection, data)
                self._backlog -= cost
            await self.connection.close(wire.FAREWELL, self._farewell)
        except (ConnectionClosed, TimeoutError):
            pass
        finally:
            self.cut()

    async def _send_board(self, packing: asyncio.Future[bytes]) -> None:
        try:
            board = await asyncio.shield(packing)
        except (GlifeError, MemoryError, msgspec.EncodeError):
            # A guest that was merely cut off would come back for the same board, for ever.
            await self.connection.close(
                wire.FAREWELL, "the board is too large for the host to send"
            )
            return
        await wire.send(self.connection, board)
        self.board_on_its_way = False


@dataclass(eq=False)
class Member:
    """A guest outlasts a lost connection. The wire's thread fills the inbox, and another takes."""

    number: int
    name: str
    token: str = field(default_factory=fresh_secret)
    line: Line | None = None
    watcher: bool = False
    gone: bool = False
    heard: int = 0  # The number of the last wish that came.
    done: int = 0  # And of the last that was dealt with.
    inbox: collections.deque[tuple[Ask, int]] = field(default_factory=collections.deque)
    given: int = 0  # Bytes put in the inbox.
    taken: int = 0
    served_at: float = 0.0
    allowance: wire.Allowance = field(default_factory=wire.Allowance)
    expiry: asyncio.TimerHandle | None = None

    @property
    def person(self) -> Person:
        return Person(self.number, self.name, self.watcher, self.line is None)

    def take(self) -> Ask | None:
        try:
            ask, cost = self.inbox.popleft()
        except IndexError:
            return None
        self.taken += cost
        self.done, self.served_at = ask.number, time.monotonic()
        return ask
