"""The host's end: who gets in, who is there, and keeping each guest within the limits."""

import asyncio
import contextlib
import hmac
import itertools
import urllib.parse
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from http import HTTPStatus
from importlib.metadata import version

import msgspec
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from glife.sharing import messages, wire
from glife.sharing.door import Door
from glife.sharing.invitations import checked_name, distinct_name, fresh_secret
from glife.sharing.members import MOST_BACKLOG, OVERHEAD, Line, Member
from glife.sharing.messages import (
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
        if request.headers.get_all(wire.PROTOCOL_HEADER) != [messages.PROTOCOL]:
            refusal = connection.respond(
                HTTPStatus.UPGRADE_REQUIRED, "Open this with glife join.\n"
            )
            refusal.headers[wire.VERSION_HEADER] = version("glife")
            refusal.headers[wire.PROTOCOL_HEADER] = messages.PROTOCOL
            return refusal
        return None

    def _is(self, request: Request, secret: str) -> bool:
        given = request.path.rpartition("/")[2].encode(errors="replace")
        return hmac.compare_digest(given, secret.encode())

    def _returning(self, request: Request) -> Member | None:
        return next((m for m in self._present() if self._is(request, m.token)), None)

    def _newcomer(self, request: Request) -> Member | None:
        present = self._present()
        if len(present) >= messages.MOST_GUESTS or not self._is(request, self.invitation.secret):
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
                wire.FAREWELL, f"the host has {messages.MOST_GUESTS} guests already"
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
            message = messages.FROM_A_GUEST.decode(data)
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
