"""The host's end: who gets in, who is there, and keeping each guest within the limits."""

import asyncio
import collections
import contextlib
import hmac
import ipaddress
import itertools
import os
import socket
import time
import urllib.parse
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from http import HTTPStatus
from importlib.metadata import version
from socket import IPPROTO_TCP, TCP_NODELAY

import msgspec
from websockets.asyncio.connection import Connection
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from glife.core.limits import whole_number
from glife.sharing import connection as wire
from glife.sharing import protocol
from glife.sharing.certificates import ServerTLS, load_certificate, make_certificate
from glife.sharing.invitations import (
    LOOPBACK,
    Invitation,
    checked_name,
    distinct_name,
    fresh_secret,
    is_loopback,
    parse_invitation,
    place_for,
)
from glife.sharing.protocol import (
    HOST,
    MOST_EDIT_BYTES,
    Ask,
    Look,
    Looks,
    Message,
    People,
    Person,
    Stroke,
    Welcome,
    encode,
)
from glife.system import GlifeError, InputError, ResourceError, quoted, user_path

# What the host keeps of each guest: who they are, and the connection that they are on.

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


# Where a host listens, and whether with TLS.

File = str | os.PathLike[str]


@dataclass(frozen=True)
class Door:
    """`address` is the one to put in the invitation, where that is not the one listened on."""

    listen: str = LOOPBACK
    port: int = 0
    address: str | None = None
    cert: File | None = None
    key: File | None = None

    def __post_init__(self) -> None:
        if whole_number(self.port, "a port", least=0) > 65535:
            raise InputError(f"a port is at most 65535, not {self.port}")
        for address in (self.listen, self.address or self.listen):
            try:
                place = place_for(_bare(address), 0)
                if parse_invitation(f"wss://{place}/0").place != place:
                    raise ValueError(place)
                if ":" in _bare(address):
                    ipaddress.IPv6Address(_bare(address))
            except ValueError:
                raise InputError(
                    f"{quoted(str(address))} is no address; give a name or a number, with no port"
                ) from None
        if self.key and not self.cert:
            raise InputError("a key needs its certificate too (--cert)")

    @property
    def on_a_network(self) -> bool:
        """Whether guests may come from other computers, directly or through a forwarded port."""
        addresses = self.listen, self.address or self.listen
        return not all(is_loopback(_bare(address)) for address in addresses)

    def tls(self) -> ServerTLS | None:
        """Load or make the host's certificate. Only a host on the loopback address needs none."""
        if self.cert:
            return load_certificate(user_path(self.cert), user_path(self.key) if self.key else None)
        return make_certificate() if self.on_a_network else None

    def invitation(self, port: int, tls: ServerTLS | None) -> Invitation:
        """An invitation with a fresh secret, to a host that listens on `port`."""
        place = place_for(_bare(self.address or self.listen), port)
        if tls:
            return Invitation("wss", place, fresh_secret(), fingerprint=tls.fingerprint)
        return Invitation("ws", place, fresh_secret())

    def open(self) -> socket.socket:
        address = _bare(self.listen)
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        try:
            return socket.create_server(
                (address, self.port), family=family, dualstack_ipv6=address == "::"
            )
        except (OSError, ValueError) as error:
            why = str(getattr(error, "strerror", error)).partition(" (while")[0]
            raise ResourceError(
                f"cannot listen on {address}, port {self.port} ({why}); choose another port, or "
                "an address of this computer"
            ) from error


def _bare(address: str) -> str:
    return str(address).strip().strip("[]")


_FAREWELL_SECONDS = 2.0


class Server(wire.Wire):
    """A host that is not `present` only serves, and is not among the people."""

    me = HOST

    def __init__(
        self, door: Door, name: str | None = None, *, duel: bool = False, present: bool = True
    ) -> None:
        self.door, self.duel, self._tls = door, duel, door.tls()
        self._host = [Person(HOST, checked_name(name, "Host"))] * present
        self._members: dict[int, Member] = {}
        self._numbers = itertools.count(HOST + 1)
        self._moved: set[int] = set()
        self._socket = door.open()
        self.invitation = door.invitation(self._socket.getsockname()[1], self._tls)
        super().__init__()

    @property
    def members(self) -> list[Member]:
        """With those who have gone, until their last wishes are taken."""
        return list(self._members.values())

    def wishes(self, is_ready: Callable[[Member], bool]) -> Iterator[tuple[Member, Ask]]:
        """The guests take turns, so that a busy one cannot crowd out the others."""
        while waiting := [member for member in self.members if member.inbox and is_ready(member)]:
            for member in sorted(waiting, key=lambda member: member.served_at):
                if ask := member.take():
                    yield member, ask

    def send(self, lines: Iterable[Line | None], message: Message) -> None:
        if open_lines := [line for line in lines if line]:
            self._soon(self._put, open_lines, encode(message))

    def send_board(self, line: Line, packed: Future[bytes]) -> None:
        line.wants_board, line.board_on_its_way = False, True
        self._soon(lambda: line.put(asyncio.wrap_future(packed)))

    def look(self, look: Look) -> None:
        self._soon(self._note_look, HOST, look)

    def set_watcher(self, number: int, watcher: bool) -> None:
        if member := self._members.get(number):
            member.watcher = watcher
            self._soon(self._call_the_roll)

    def remove(self, number: int) -> None:
        """The invitation changes, or they could come straight back."""
        if member := self._members.get(number):
            self.invitation = self.invitation._replace(secret=fresh_secret())
            self.drop(member, "the host has removed you")

    def drop(self, member: Member, reason: str) -> None:
        member.gone = True
        member.inbox.clear()
        self._soon(self._let_go, member, reason)

    async def _main(self) -> None:
        server = await serve(
            self._attend,
            sock=self._socket,
            ssl=self._tls.context if self._tls else None,
            process_request=self._admit,
            compression=None,
            max_size=MOST_EDIT_BYTES + 2**20,
            max_queue=2,
            close_timeout=_FAREWELL_SECONDS,
            server_header=None,
            logger=wire.QUIET,
        )
        self._call_the_roll()
        self._ready.set_result(None)
        showing = asyncio.create_task(self._show_looks())
        await self._stop.wait()
        showing.cancel()
        server.close(close_connections=False)
        lines = self._lines()
        for line in lines:
            line.end("the host has stopped sharing")
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), _FAREWELL_SECONDS)
        for line in lines:
            line.cut()

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        if not (self._is(request, self.invitation.secret) or self._returning(request)):
            return connection.respond(HTTPStatus.NOT_FOUND, "")
        if request.headers.get_all(wire.PROTOCOL_HEADER) != [protocol.PROTOCOL]:
            refusal = connection.respond(
                HTTPStatus.UPGRADE_REQUIRED, "Open this with glife join.\n"
            )
            refusal.headers[wire.VERSION_HEADER] = version("glife")
            refusal.headers[wire.PROTOCOL_HEADER] = protocol.PROTOCOL
            return refusal
        return None

    def _is(self, request: Request, secret: str) -> bool:
        given = request.path.rpartition("/")[2].encode(errors="replace")
        return hmac.compare_digest(given, secret.encode())

    def _returning(self, request: Request) -> Member | None:
        return next((m for m in self._present() if self._is(request, m.token)), None)

    def _newcomer(self, request: Request) -> Member | None:
        present = self._present()
        if len(present) >= protocol.MOST_GUESTS or not self._is(request, self.invitation.secret):
            return None
        name = urllib.parse.unquote("".join(request.headers.get_all(wire.NAME_HEADER)))
        taken = {person.name for person in self.people}
        member = Member(next(self._numbers), distinct_name(name, taken))
        kept = {m.number: m for m in self.members if m.inbox or not m.gone}
        self._members = kept | {member.number: member}
        return member

    async def _attend(self, connection: ServerConnection) -> None:
        assert connection.request is not None
        if not (
            member := self._returning(connection.request) or self._newcomer(connection.request)
        ):
            await connection.close(
                wire.FAREWELL, f"the host has {protocol.MOST_GUESTS} guests already"
            )
            return
        if member.line:
            member.line.cut()
        if member.expiry:
            member.expiry.cancel()
        line = Line(connection)
        line.put(encode(Welcome(member.number, member.token, self.duel)))
        member.line = line
        self._call_the_roll()
        line.put(encode(Looks(self.looks)))
        delivering = asyncio.create_task(line.deliver())
        try:
            while True:
                data = await connection.recv(decode=False)
                if not member.gone and (fault := self._hear(member, line, data)):
                    self.drop(member, f"the host has dropped you: {fault}")
                await asyncio.sleep(0)  # Or a flood would keep the loop to itself.
        except ConnectionClosed as end:
            too_big = end.sent and end.sent.code == CloseCode.MESSAGE_TOO_BIG
            if too_big or isinstance(end, ConnectionClosedOK):
                self._let_go(member, "")
        finally:
            delivering.cancel()
            if member.line is line:
                member.line = None
                away = wire.COME_BACK_WITHIN + 5
                member.expiry = self._loop.call_later(away, self._let_go, member, "")
                self._call_the_roll()

    def _hear(self, member: Member, line: Line, data: bytes) -> str | None:
        """Returns what is wrong with it."""
        try:
            message = protocol.FROM_A_GUEST.decode(data)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return "a message was malformed"
        stroke = message.wish if isinstance(message, Ask) else None
        size = stroke.size if isinstance(stroke, Stroke) else 0
        if size > MOST_EDIT_BYTES or len(data) > size * 1.01 + 1024:
            return "a message was too large"
        if member.allowance.spend(message) or member.given - member.taken > MOST_BACKLOG:
            return "too many messages came too fast"
        if isinstance(message, Look):
            self._note_look(member.number, message)
            return None
        if not isinstance(message, Ask):
            line.wants_board = True
        elif message.number > member.heard:
            member.heard, member.given = message.number, member.given + len(data) + OVERHEAD
            member.inbox.append((message, len(data) + OVERHEAD))
        self.wake()
        return None

    def _let_go(self, member: Member, reason: str) -> None:
        line, member.line, member.gone = member.line, None, True
        if line:
            line.end(reason)
            self._loop.call_later(_FAREWELL_SECONDS, line.cut)
        self.looks = {
            number: look for number, look in self.looks.items() if number != member.number
        }
        self._call_the_roll()

    def _present(self) -> list[Member]:
        return [member for member in self.members if not member.gone]

    def _lines(self) -> list[Line]:
        return [member.line for member in self._present() if member.line]

    def _put(self, lines: list[Line], data: bytes) -> None:
        for line in lines:
            line.put(data)

    def _call_the_roll(self) -> None:
        self.people = self._host + [member.person for member in self._present()]
        self._put(self._lines(), encode(People(self.people)))
        self.wake()

    def _note_look(self, number: int, look: Look) -> None:
        self.looks = self.looks | {number: look}
        self._moved.add(number)
        self._looked.set()

    async def _show_looks(self) -> None:
        while await self._looked.wait():
            self._looked.clear()
            moved, self._moved = self._moved, set()
            changes = {number: look for number, look in self.looks.items() if number in moved}
            self._put(self._lines(), encode(Looks(changes)))
            self.wake()
            await asyncio.sleep(wire.LOOKS_EVERY)
