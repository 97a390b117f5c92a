"""A guest's end: getting in, and coming back after a lost connection with nothing missed."""

import asyncio
import collections
import contextlib
import functools
import ssl
import time
import urllib.parse
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode

from glife.core.limits import DEFAULT_MEMORY
from glife.sharing import connection as wire
from glife.sharing import protocol as messages
from glife.sharing.certificates import context_for_pinning, fingerprint_of
from glife.sharing.invitations import Invitation, checked_name, is_loopback, parse_invitation, tidy
from glife.sharing.protocol import (
    PROTOCOL,
    Ask,
    Done,
    Look,
    Looks,
    Message,
    Order,
    People,
    Resend,
    Welcome,
    Wish,
    encode,
)
from glife.system import ResourceError

_OPEN_WITHIN, _LEAVE_WITHIN = 10.0, 2.0  # Seconds.
_MALFORMED = "the host sent a malformed message"


class _RefusedError(ResourceError):
    """Trying again would not help."""


class _Direct(connect):
    def process_redirect(self, exc: Exception) -> Exception | str:
        """A peer must not be able to send this computer anywhere else."""
        return exc


class _CheckedConnection(ClientConnection):
    """A connection that checks who is at the other end before it sends the secret."""

    def __init__(self, invitation: Invitation, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._invitation = invitation

    async def handshake(self, *arguments: Any, **options: Any) -> None:
        """Send the WebSocket request, which holds the secret. Any TLS is set up by now."""
        place, expected = self._invitation.place, self._invitation.fingerprint
        tls = self.transport.get_extra_info("ssl_object")
        if expected and fingerprint_of(tls.getpeercert(binary_form=True) or b"") != expected:
            raise _RefusedError(
                f"the certificate of {place} is not the one in the invitation, so the secret was "
                "not sent; the host has started again, or someone else is answering. Ask the "
                "host for a fresh invitation"
            )
        # The name localhost can be made to lead to another computer.
        if not tls and not is_loopback(self.remote_address[0]):
            raise _RefusedError(
                f"{place} leads to another computer, so the secret was not sent unencrypted; "
                "put 127.0.0.1 in the invitation"
            )
        await super().handshake(*arguments, **options)


class Client(wire.Wire):
    """It has been let in by the time that it is made. `orders` come with their time of arrival."""

    def __init__(self, invitation: str, name: str | None = None, memory: int | None = None) -> None:
        self._invitation, self._name = parse_invitation(invitation), checked_name(name, "Guest")
        self.memory, self.place = memory, self._invitation.place
        self.orders: collections.deque[tuple[Order, float]] = collections.deque()
        self.connected, self.ended = False, ""  # Why it is over for good.
        self._asked, self._unanswered = 0, collections.deque[Ask]()
        self._unsent: asyncio.Queue[Message] = asyncio.Queue()
        self._look: Look | None = None
        self._allowance = wire.Allowance(0.5)  # The rest is for what the network bunches up.
        super().__init__()

    def ask(self, wish: Wish) -> int:
        """Gives the number that `Done` will have."""
        self._asked += 1
        self._soon(self._post, Ask(self._asked, wish))
        return self._asked

    def ask_for_the_board(self) -> None:
        self._soon(self._post, Resend())

    def look(self, look: Look) -> None:
        self._look = look
        self._soon(self._looked.set)

    async def _main(self) -> None:
        connection, stopping = await self._dial(), asyncio.create_task(self._stop.wait())
        self._ready.set_result(None)
        visiting = asyncio.create_task(self._visit(connection))
        await asyncio.wait([stopping, visiting], return_when=asyncio.FIRST_COMPLETED)
        if self.connected:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._unsent.join(), _LEAVE_WITHIN)

    async def _visit(self, connection: ClientConnection) -> None:
        reason = "you have left"
        try:
            while True:
                await self._converse(connection)
                self.connected = False
                self.wake()
                connection = await self._dial_again()
        except ResourceError as error:
            reason = str(error)
        finally:
            self.connected, self.ended = False, reason
            self.wake()
            await connection.close()

    async def _dial_again(self) -> ClientConnection:
        deadline, pause = time.monotonic() + wire.COME_BACK_WITHIN, 0.02
        while time.monotonic() < deadline:
            await asyncio.sleep(pause := min(2 * pause, 1.0))
            try:
                return await self._dial()
            except _RefusedError:
                break
            except ResourceError:
                continue
        raise ResourceError("the connection to the host is lost")

    async def _dial(self) -> ClientConnection:
        headers = {
            wire.NAME_HEADER: urllib.parse.quote(self._name),
            wire.PROTOCOL_HEADER: PROTOCOL,
        }
        invitation = self._invitation
        options: dict[str, Any] = {
            "create_connection": functools.partial(_CheckedConnection, invitation)
        }
        if invitation.fingerprint:
            options["ssl"] = context_for_pinning()
        try:
            async with asyncio.timeout(_OPEN_WITHIN):
                connection = await _Direct(
                    invitation.url,
                    additional_headers=headers,
                    user_agent_header=None,
                    proxy=None,
                    compression=None,
                    max_size=self.memory or DEFAULT_MEMORY,
                    close_timeout=_LEAVE_WITHIN,
                    logger=wire.QUIET,
                    **options,
                )
                welcome, people = [await self._next(connection) for _ in range(2)]
        except InvalidStatus as error:
            raise _refusal(self.place, error) from None
        except ssl.SSLCertVerificationError as error:
            raise _RefusedError(
                f"cannot trust the certificate of {self.place} ({error.verify_message}); copy "
                "the whole invitation, with any # and what follows it. If the host gave a "
                "certificate of its own making, get a copy and name that file in SSL_CERT_FILE"
            ) from None
        except (OSError, WebSocketException, EOFError, ValueError) as error:
            why = tidy(str(error))[:200] or "no answer"
            raise ResourceError(
                f"cannot reach a host at {self.place} ({why}); is it still sharing, and listening "
                "on an address that this computer can reach?"
            ) from None
        if not (isinstance(welcome, Welcome) and isinstance(people, People)):
            raise _RefusedError(_MALFORMED)
        self._invitation = self._invitation._replace(secret=welcome.token)
        self.me, self.duel, self.connected = welcome.you, welcome.duel, True
        self._take(people)
        return connection

    async def _converse(self, connection: ClientConnection) -> None:
        """Until the connection is lost."""
        self._unsent = asyncio.Queue()
        for ask in self._unanswered:
            self._unsent.put_nowait(ask)
        self._looked.set()
        tasks = [
            asyncio.create_task(work) for work in (self._speak(connection), self._show_looks())
        ]
        try:
            with contextlib.suppress(ConnectionClosed):
                while True:
                    self._take(await self._next(connection))
        finally:
            for task in tasks:
                task.cancel()

    async def _next(self, connection: ClientConnection) -> Welcome | People | Looks | Order:
        try:
            return messages.FROM_THE_HOST.decode(await wire.receive(connection))
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise _RefusedError(_MALFORMED) from None
        except ConnectionClosed as end:
            if end.rcvd and end.rcvd.code == wire.FAREWELL:
                raise _RefusedError(tidy(end.rcvd.reason) or "the host has gone") from None
            if end.sent and end.sent.code == CloseCode.MESSAGE_TOO_BIG:
                raise _RefusedError("the board is over the memory budget; raise --memory") from None
            raise

    def _take(self, message: Welcome | People | Looks | Order) -> None:
        if isinstance(message, People):
            self.people = [msgspec.structs.replace(p, name=tidy(p.name)) for p in message.people]
        if isinstance(message, People | Looks):
            looks = self.looks | (message.looks if isinstance(message, Looks) else {})
            self.looks = {p.number: looks[p.number] for p in self.people if p.number in looks}
        elif not isinstance(message, Welcome):
            if isinstance(message, Done):
                while self._unanswered and self._unanswered[0].number <= message.number:
                    self._unanswered.popleft()
            self.orders.append((message, time.monotonic()))
        self.wake()

    def _post(self, message: Message) -> None:
        if isinstance(message, Ask):
            self._unanswered.append(message)
        self._unsent.put_nowait(message)

    async def _speak(self, connection: ClientConnection) -> None:
        try:
            while message := await self._unsent.get():
                await asyncio.sleep(self._allowance.spend(message))
                await wire.send(connection, encode(message))
                self._unsent.task_done()
        except (ConnectionClosed, TimeoutError):
            connection.transport.abort()

    async def _show_looks(self) -> None:
        while await self._looked.wait():
            await self._unsent.join()
            self._looked.clear()
            if self._look:
                self._post(self._look)
            await asyncio.sleep(wire.LOOKS_EVERY)


def _refusal(place: str, error: InvalidStatus) -> ResourceError:
    status, headers = error.response.status_code, error.response.headers
    if status == HTTPStatus.NOT_FOUND:
        return _RefusedError(f"{place} does not know this invitation; ask the host for a fresh one")
    if status == HTTPStatus.UPGRADE_REQUIRED:
        theirs, protocol = (
            tidy("".join(headers.get_all(name)))[:20]
            for name in (wire.VERSION_HEADER, wire.PROTOCOL_HEADER)
        )
        return _RefusedError(
            f"the host has glife {theirs} (protocol {protocol}), and this is glife "
            f"{version('glife')} (protocol {PROTOCOL}); upgrade the older one"
        )
    return ResourceError(f"{place} answered with status {status}, so no glife is sharing there")
