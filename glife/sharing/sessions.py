"""What the host keeps for each guest: its session, and the connection that it is on now.

The *host* is the server of a shared board. Its *guests* send it *requests* to edit or run the
board. A *snapshot* is a message that holds the whole board.
"""

import asyncio
import collections
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from socket import IPPROTO_TCP, TCP_NODELAY
from typing import NamedTuple, Self

import msgspec
from websockets.asyncio.connection import Connection
from websockets.exceptions import ConnectionClosed

from glife.sharing.chat import HOST_ALLOWANCE, ChatRateLimiter
from glife.sharing.connection import FINAL_CLOSE_CODE, MessageRateLimiter, send_fragmented
from glife.sharing.invitations import generate_secret
from glife.sharing.protocol import MAX_EDIT_BYTES, Person, SequencedRequest
from glife.system import GlifeError

# How long a guest has to read its last messages before its connection is aborted.
CLOSE_TIMEOUT_SECONDS = 2.0

# The most bytes that may be queued for one guest to receive, and likewise of its requests.
_MAX_BACKLOG_BYTES = 2 * MAX_EDIT_BYTES
# The bytes that are added to each queued message's size, for that limit.
_QUEUE_OVERHEAD_BYTES = 256
_MAX_CLOSE_REASON_BYTES = 120  # The longest reason for closing. A WebSocket close frame holds 123.


class _OutboxEntry(NamedTuple):
    """A message that waits to be sent. A future is a snapshot that is still being encoded."""

    data: bytes | asyncio.Future[bytes]
    cost_bytes: int  # The bytes that the message counts towards `_MAX_BACKLOG_BYTES`.


class GuestConnection:
    """The host's end of one WebSocket connection. Only the network thread may call its methods.

    Messages wait in an outbox, so a slow guest holds up nobody else.
    """

    def __init__(self, websocket: Connection) -> None:
        self.websocket = websocket
        self.wants_snapshot = False  # Whether the guest has asked for the whole board again.
        self.snapshot_in_flight = False  # Whether a snapshot is queued, or is being sent.
        self._outbox: asyncio.Queue[_OutboxEntry | None] = asyncio.Queue()  # None means close.
        self._backlog_bytes = 0
        self._close_reason = ""
        # Without TCP_NODELAY, the second of two small messages waits for 40 ms.
        with contextlib.suppress(OSError):
            websocket.transport.get_extra_info("socket").setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)

    def enqueue(self, data: bytes | asyncio.Future[bytes]) -> None:
        """Queue an encoded message, or abort the connection if too much is waiting already.

        A future is a snapshot that is still being encoded. A snapshot's size is not limited.
        """
        cost_bytes = _QUEUE_OVERHEAD_BYTES
        if isinstance(data, bytes):
            cost_bytes += len(data)
        self._backlog_bytes += cost_bytes
        if self._backlog_bytes > _MAX_BACKLOG_BYTES:
            self.abort()
        else:
            self._outbox.put_nowait(_OutboxEntry(data, cost_bytes))

    def close_when_sent(self, reason: str) -> None:
        """Close the connection for good once the queued messages are sent, and give the reason."""
        self._close_reason = reason.encode()[:_MAX_CLOSE_REASON_BYTES].decode(errors="ignore")
        self._outbox.put_nowait(None)

    def abort(self) -> None:
        """Break the connection at once, and drop whatever is unsent. The guest may reconnect."""
        self.websocket.transport.abort()

    @contextlib.asynccontextmanager
    async def sending(self) -> AsyncIterator[Self]:
        """Send queued messages during the block, and afterwards any that precede a close."""
        task = asyncio.create_task(self.run_send_loop())
        try:
            yield self
            if self._close_reason:
                await asyncio.wait([task], timeout=CLOSE_TIMEOUT_SECONDS)
        finally:
            task.cancel()

    async def run_send_loop(self) -> None:
        """Send the queued messages in order, until the connection closes or stalls."""
        try:
            while (entry := await self._outbox.get()) is not None:
                if isinstance(entry.data, asyncio.Future):
                    await self._send_snapshot(entry.data)
                else:
                    await send_fragmented(self.websocket, entry.data)
                self._backlog_bytes -= entry.cost_bytes
            await self.websocket.close(FINAL_CLOSE_CODE, self._close_reason)
        except (ConnectionClosed, TimeoutError):
            pass
        finally:
            self.abort()

    async def _send_snapshot(self, encoded: asyncio.Future[bytes]) -> None:
        """Wait until a snapshot has been encoded, and send it."""
        try:
            data = await asyncio.shield(encoded)  # Other guests may be waiting for the same one.
        except (GlifeError, MemoryError, msgspec.EncodeError):
            # After a mere abort, the guest would reconnect for the same board, for ever.
            reason = "the board is too large for the host to send"
            await self.websocket.close(FINAL_CLOSE_CODE, reason)
            return
        await send_fragmented(self.websocket, data)
        self.snapshot_in_flight = False


@dataclass(eq=False)
class GuestSession:
    """The host's record of one guest, which outlasts a lost connection.

    The network thread adds requests to the inbox, and the thread that runs the board removes them.
    """

    id: int  # Guests' ids start at 1, and none is used twice.
    name: str
    joined_after_line: int = 0  # The number of the last line of chat before the guest joined.
    # The secret with which the guest resumes this session after losing its connection.
    reconnect_token: str = field(default_factory=generate_secret)
    connection: GuestConnection | None = None  # None while the guest is disconnected.
    is_watcher: bool = False  # Whether the guest may only look, and not edit or run the board.
    has_left: bool = False  # Whether the guest has gone for good, and cannot reconnect.
    # The requests that wait to be handled, each with the bytes that it counts towards the limit.
    inbox: collections.deque[tuple[SequencedRequest, int]] = field(
        default_factory=collections.deque
    )
    last_received_sequence: int = 0  # Of the last request that entered the inbox.
    last_handled_sequence: int = 0  # Of the last request that left the inbox.
    last_handled_at: float = 0.0  # When that request left the inbox, by `time.monotonic`.
    # Limits the bytes a second that the guest may send, with a fixed cost added for each message.
    rate_limiter: MessageRateLimiter = field(default_factory=MessageRateLimiter)
    chat_limiter: ChatRateLimiter = field(default_factory=lambda: ChatRateLimiter(HOST_ALLOWANCE))
    last_say_sequence: int = 0  # Of the guest's last line of chat that was accepted.
    expiry_timer: asyncio.TimerHandle | None = None  # Ends the session of a disconnected guest.
    # The total bytes that have entered the inbox, and that have left it. Its size is kept as their
    # difference, so that no field is written by both threads.
    _bytes_added: int = 0
    _bytes_removed: int = 0

    @property
    def person(self) -> Person:
        """This guest's entry in the list of people that everyone is sent."""
        return Person(self.id, self.name, self.is_watcher, is_disconnected=self.connection is None)

    @property
    def inbox_is_full(self) -> bool:
        """Whether the waiting requests are over the limit on their size."""
        return self._bytes_added - self._bytes_removed > _MAX_BACKLOG_BYTES

    def add_request(self, request: SequencedRequest, encoded_bytes: int) -> None:
        """Put a request in the inbox, unless it is a repeat of one that has already come.

        `encoded_bytes` is the size of the message as it arrived, with any cells still compressed.
        """
        if request.sequence_number <= self.last_received_sequence:
            return
        cost_bytes = encoded_bytes + _QUEUE_OVERHEAD_BYTES
        self.last_received_sequence = request.sequence_number
        self._bytes_added += cost_bytes
        self.inbox.append((request, cost_bytes))

    def pop_request(self) -> SequencedRequest | None:
        """Remove and return the oldest request in the inbox, or None if the inbox is empty."""
        try:
            request, cost_bytes = self.inbox.popleft()
        except IndexError:  # The network thread may empty the inbox at any moment.
            return None
        self._bytes_removed += cost_bytes
        self.last_handled_sequence = request.sequence_number
        self.last_handled_at = time.monotonic()
        return request
