"""What the host's and the guests' ends of a connection have in common.

That is the handshake's headers, the time and rate limits, sending large messages in fragments, and
the `Endpoint` base class, which runs the network on a thread of its own.

A *host* shares a board, or a *duel* (a two-player game), and *guests* join it. A *peer* is any one
of them. The *roster* lists who is connected, and a *presence* is one person's mouse pointer and
camera.
"""

import asyncio
import logging
from abc import abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from importlib.metadata import version

from websockets.asyncio.connection import Connection
from websockets.datastructures import Headers

from glife.sharing.chat import ChatLog, ChatRateLimiter, validate_line
from glife.sharing.invitations import sanitise_text
from glife.sharing.network_thread import NetworkThread
from glife.sharing.protocol import (
    MAX_EDIT_BYTES,
    PROTOCOL_VERSION,
    PeerMessage,
    Person,
    Presence,
    edit_bytes_in,
)
from glife.system.token_bucket import TokenBucket

# The HTTP headers of the handshake. These headers and HTTP status 426 are how peers detect that
# their protocols differ, so both must stay the same in every version.
NAME_HEADER = "Glife-Name"  # The name of the guest's user.
PROTOCOL_HEADER = "Glife-Protocol"  # The version of the protocol.
VERSION_HEADER = "Glife-Version"  # The release of glife.
_MAX_QUOTED_HEADER_LENGTH = 20  # The most characters of a peer's header that an error quotes.

# The WebSocket close code after which a guest does not reconnect. The close reason says why.
FINAL_CLOSE_CODE = 4000

RECONNECT_SECONDS = 30.0  # How long a guest keeps trying after its connection is lost.
PRESENCE_INTERVAL_SECONDS = 0.05  # The least time between reports of pointers and cameras.
_STALL_SECONDS = 30.0  # Sending fails if the other end takes in nothing for this long.

# A guest's rate limit, as a token bucket's refill rate and capacity. A message costs the
# decompressed size of any cells in it, plus a fixed cost that allows 512 messages a second.
_RATE_BYTES_PER_SECOND = 16 * 2**20
_BURST_BYTES = 2 * MAX_EDIT_BYTES + 2**22
_MESSAGE_COST_BYTES = 32 * 2**10

_FRAGMENT_BYTES = 2**16  # The size of the WebSocket frames that a large message is split into.

# A logger that drops everything, for the websockets library, whose own log would show secrets.
SILENT_LOGGER = logging.Logger("glife network", logging.CRITICAL + 1)


def version_headers() -> dict[str, str]:
    """Return the handshake headers that give this glife's release and its protocol version."""
    return {VERSION_HEADER: version("glife"), PROTOCOL_HEADER: PROTOCOL_VERSION}


def describe_protocol_mismatch(peer: str, headers: Headers) -> str:
    """Return a sentence that gives both ends' versions, and says which end must upgrade.

    `peer` is what to call the other end, such as "the host", and `headers` are those that it sent.
    """

    def read_header(name: str) -> str:
        return sanitise_text("".join(headers.get_all(name)))[:_MAX_QUOTED_HEADER_LENGTH]

    peer_release = read_header(VERSION_HEADER)  # A guest of protocol 1 does not send this.
    peer_protocol = read_header(PROTOCOL_HEADER)
    peer_glife = f"glife {peer_release}" if peer_release else "another version of glife"
    if not peer_protocol.isdecimal():
        remedy = "upgrade the older one"
    elif int(peer_protocol) < int(PROTOCOL_VERSION):
        remedy = f"{peer} must upgrade glife"
    else:
        remedy = "upgrade glife on this computer"
    return (
        f"{peer} has {peer_glife} (protocol {peer_protocol or 'unknown'}), and this is glife "
        f"{version('glife')} (protocol {PROTOCOL_VERSION}); {remedy}"
    )


class MessageRateLimiter:
    """The limit on one guest's messages. `fraction` scales its rate and its burst."""

    def __init__(self, fraction: float = 1.0) -> None:
        self._bucket = TokenBucket(fraction * _RATE_BYTES_PER_SECOND, fraction * _BURST_BYTES)

    def charge(self, message: PeerMessage) -> float:
        """Count a message, and return by how many seconds it is too early, or 0 if it is not."""
        return self._bucket.charge(_MESSAGE_COST_BYTES + edit_bytes_in(message))


async def send_fragmented(websocket: Connection, data: bytes) -> None:
    """Send one message, and raise TimeoutError if the other end stops reading.

    A large message goes in fragments, so that pings get through, and so that a slow reader can be
    told from a stalled one.
    """

    def iter_fragments() -> Iterator[memoryview]:
        for start in range(0, len(data), _FRAGMENT_BYTES):
            timeout.reschedule(asyncio.get_running_loop().time() + _STALL_SECONDS)
            yield memoryview(data)[start : start + _FRAGMENT_BYTES]

    async with asyncio.timeout(_STALL_SECONDS) as timeout:
        await websocket.send(data if len(data) <= _FRAGMENT_BYTES else iter_fragments())


async def receive_fragmented(websocket: Connection) -> bytearray:
    """Read one message of any number of fragments, up to the connection's `max_size`.

    The library's own `recv` refuses more than 4,096 fragments, which is a board of 256 MiB.
    """
    message = bytearray()
    async for fragment in websocket.recv_streaming(decode=False):
        message += fragment
    return message


class Endpoint(NetworkThread):
    """One peer's end of the network: the host's server, or a guest's client."""

    is_duel: bool  # Whether a duel is shared, and not a board.
    own_id: int  # This peer's id in the roster.

    def __init__(self) -> None:
        # The network thread calls this whenever there is something new to handle.
        self.wake: Callable[[], object] = lambda: None
        # These two are replaced, and never changed in place, so any thread may read them.
        self.people: list[Person] = []
        self.presences: dict[int, Presence] = {}  # By `Person.id`.
        self.chat = ChatLog()
        self._own_chat_limiter = ChatRateLimiter()
        self._presence_changed = asyncio.Event()
        super().__init__()

    @property
    def is_watcher(self) -> bool:
        """Whether this peer is a watcher, who cannot change or run the board."""
        return any(person.is_watcher for person in self.people if person.id == self.own_id)

    def name_of(self, person_id: int | None) -> str:
        """Return the name of the person with this id, or "" if there is no such person."""
        return next((person.name for person in self.people if person.id == person_id), "")

    @abstractmethod
    def send_presence(self, presence: Presence) -> None:
        """Show the others where this peer points, and which part of the board it views."""

    def say(self, text: str) -> Future[None]:
        """Send a line of chat, or raise a GlifeError at once if it is past a limit.

        The future is resolved once the line is in `chat`, or with an error if it cannot get there.
        """
        line = validate_line(text)
        self._own_chat_limiter.charge()
        return self._send_line(line)

    def close(self) -> None:
        """Disconnect, and wait a few seconds at most for the network thread to end."""
        self.wake = lambda: None
        super().close()

    @abstractmethod
    def _send_line(self, text: str) -> Future[None]:
        """Start to send a valid line of chat, and return the future that `say` returns."""


class RosterTracker:
    """A tracker of an endpoint's roster, which describes each change to it for the user."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._known_people = self._people_by_id()

    def iter_changes(self) -> Iterator[str]:
        """Yield a sentence for each person who has joined, left or changed role since last time.

        A change of role is becoming a watcher, or ceasing to be one.
        """
        before = self._known_people
        now = self._people_by_id()
        self._known_people = now
        for person_id, person in now.items():
            is_me = person_id == self._endpoint.own_id
            if person_id not in before:
                if not is_me:
                    yield f"{person.name} has joined"
            elif person.is_watcher != before[person_id].is_watcher:
                subject = "you are" if is_me else f"{person.name} is"
                yield f"{subject} {'now' if person.is_watcher else 'no longer'} a watcher"
        for person_id, person in before.items():
            if person_id not in now:
                yield f"{person.name} has left"

    def _people_by_id(self) -> dict[int, Person]:
        return {person.id: person for person in self._endpoint.people}
