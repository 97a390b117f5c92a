"""The host's WebSocket server, which admits guests, tracks them and limits their messages.

A *guest* joins with an *invitation*, a URL that holds a secret, and sends *requests* to edit or run
the shared board. Its *session* outlasts a lost connection, and it resumes that with a private
*reconnect token*. The *roster* lists everyone, each with an id. A *presence* is one person's
mouse pointer and camera, and a *snapshot* is a message that holds the whole board.
"""

import asyncio
import contextlib
import itertools
import time
import urllib.parse
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from http import HTTPStatus

from websockets import http11
from websockets.asyncio.server import Server as WebSocketServer
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK
from websockets.frames import CloseCode

from glife.sharing.browser_guests import BrowserGuests
from glife.sharing.chat import HISTORY_LINES, validate_line
from glife.sharing.connection import (
    FINAL_CLOSE_CODE,
    NAME_HEADER,
    PRESENCE_INTERVAL_SECONDS,
    PROTOCOL_HEADER,
    RECONNECT_SECONDS,
    Endpoint,
    describe_protocol_mismatch,
    version_headers,
)
from glife.sharing.invitations import (
    generate_secret,
    unique_name,
    validate_name,
)
from glife.sharing.listening import ListenConfig, Listener
from glife.sharing.protocol import (
    DECODE_ERRORS,
    GUEST_MESSAGE_DECODER,
    HOST_ID,
    MAX_EDIT_BYTES,
    MAX_GUESTS,
    PROTOCOL_VERSION,
    ChatLine,
    PeerMessage,
    Person,
    Presence,
    PresenceUpdate,
    Roster,
    Say,
    SayAck,
    SequencedRequest,
    Welcome,
    edit_bytes_in,
    encode_message,
)
from glife.sharing.sessions import CLOSE_TIMEOUT_SECONDS, GuestConnection, GuestSession
from glife.system import InputError, log_warning
from glife.web.requests import answer_browser, has_secret, not_found

# A disconnected guest's session is kept a little longer than the guest tries to reconnect.
_SESSION_EXPIRY_SECONDS = RECONNECT_SECONDS + 5
# The least time between warnings that a guest has another protocol version, so that its retries
# cannot flood the host's user.
_MISMATCH_NOTICE_INTERVAL_SECONDS = 5.0

_MAX_MESSAGE_BYTES = MAX_EDIT_BYTES + 2**20  # A larger message is refused before it is read.
# A message's length is limited to its cells' decompressed size times this factor (compression can
# lengthen random data), plus this many bytes for its other fields.
_MAX_COMPRESSION_GROWTH = 1.01
_MAX_OTHER_FIELDS_BYTES = 1024


class Server(Endpoint):
    """The host's end of the network, which accepts guests and queues their requests.

    `name` is the host's own. `duel` shares a two-player game in place of a board. Unless
    `host_takes_part`, the host only serves, and is not in the roster. `guest_memory` is the
    budget in bytes of each guest in a browser, or None for the default.

    The private methods run on a network thread. The public ones are for the thread that owns the
    board.
    """

    own_id = HOST_ID

    def __init__(
        self,
        config: ListenConfig,
        name: str | None = None,
        *,
        duel: bool = False,
        host_takes_part: bool = True,
        guest_memory: int | None = None,
    ) -> None:
        self.is_duel = duel
        host_person = Person(HOST_ID, validate_name(name, "Host"))
        self._host_person = host_person if host_takes_part else None
        # By person id. It is replaced, and never changed in place, so any thread may read it.
        self._sessions: dict[int, GuestSession] = {}
        self._unused_person_ids = itertools.count(HOST_ID + 1)
        self._dirty_presences: set[int] = set()  # The people whose presence has yet to be sent.
        self._next_mismatch_notice_at = time.monotonic()
        self._browser_guests = BrowserGuests(self._local_invitation, guest_memory)
        self._listener = Listener(config)
        self._local_listener: Listener | None = None  # For those guests' processes.
        self._websocket_servers: list[WebSocketServer] = []
        self.invitation = self._listener.invitation
        super().__init__()

    @property
    def sessions(self) -> list[GuestSession]:
        """All the guests' sessions, including ended ones whose requests may still be queued."""
        return list(self._sessions.values())

    def iter_pending_requests(
        self, is_ready: Callable[[GuestSession], bool]
    ) -> Iterator[tuple[GuestSession, SequencedRequest]]:
        """Remove and yield the queued requests of the guests for which `is_ready` is true.

        The guests take turns, so that a busy one cannot crowd out the others.
        """
        while True:
            waiting = [guest for guest in self.sessions if guest.inbox and is_ready(guest)]
            if not waiting:
                return
            for guest in sorted(waiting, key=lambda guest: guest.last_handled_at):
                request = guest.pop_request()
                if request:
                    yield guest, request

    def send(self, connections: Iterable[GuestConnection | None], message: PeerMessage) -> None:
        """Queue a message on each of these connections, skipping any that is None."""
        recipients = [connection for connection in connections if connection]
        if recipients:
            self._call_on_network_thread(_enqueue_on_all, recipients, encode_message(message))

    def send_snapshot(self, connection: GuestConnection, encoded: Future[bytes]) -> None:
        """Queue a snapshot whose encoding may not have finished. Later messages wait behind it."""
        connection.wants_snapshot = False
        connection.snapshot_in_flight = True
        self._call_on_network_thread(lambda: connection.enqueue(asyncio.wrap_future(encoded)))

    def send_presence(self, presence: Presence) -> None:
        """Show the guests the host's own pointer and camera."""
        self._call_on_network_thread(self._record_presence, HOST_ID, presence)

    def set_read_only(self, person_id: int, read_only: bool) -> None:
        """Forbid the guest with this id to edit or run the board, or allow it again if False."""
        guest = self._sessions.get(person_id)
        if guest:
            guest.is_watcher = read_only
            self._call_on_network_thread(self._broadcast_roster)

    def remove_and_rotate_invitation(self, person_id: int) -> None:
        """Expel a guest, and change the invitation so that it cannot come straight back."""
        guest = self._sessions.get(person_id)
        if guest:
            self.invitation = self.invitation._replace(secret=generate_secret())
            self.expel(guest, "the host has removed you")
            self._call_on_network_thread(self._browser_guests.note_new_invitation)

    def expel(self, guest: GuestSession, reason: str) -> None:
        """End a guest's session, discard its queued requests, and tell it the reason."""
        guest.has_left = True
        guest.inbox.clear()
        self._call_on_network_thread(self._close_and_unlist, guest, reason)

    async def _main(self) -> None:
        """Serve guests until the server is closed, and then disconnect them."""
        await self._serve_on(self._listener)
        self._broadcast_roster()
        self._ready.set_result(None)
        presence_task = asyncio.create_task(self._run_presence_loop())
        await self._stop_requested.wait()
        presence_task.cancel()
        for server in self._websocket_servers:
            server.close(close_connections=False)
        reason = "the host has stopped sharing"
        connections = self._open_connections()
        for connection in connections:
            connection.close_when_sent(reason)
        await self._browser_guests.close(reason)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(CLOSE_TIMEOUT_SECONDS):
                for server in self._websocket_servers:
                    await server.wait_closed()
        for connection in connections:
            connection.abort()

    async def _serve_on(self, listener: Listener) -> None:
        """Start to accept guests on a listening socket."""
        server = await listener.serve(
            self._handle_connection, self._check_handshake, _MAX_MESSAGE_BYTES
        )
        self._websocket_servers.append(server)

    async def _local_invitation(self) -> str:
        """Return the invitation for a process on this computer, which goes to a loopback port.

        The public one may name a router or a proxy, or need a certificate not trusted here.
        """
        if not self._local_listener:
            self._local_listener = Listener(ListenConfig())
            await self._serve_on(self._local_listener)
        return str(self._local_listener.invitation._replace(secret=self.invitation.secret))

    # Admitting guests.

    def _check_handshake(
        self, websocket: ServerConnection, handshake: http11.Request
    ) -> http11.Response | None:
        """Return the HTTP response to a caller, or None to let its WebSocket open.

        The secret is checked first, so that a caller without it learns nothing.
        """
        is_invited = has_secret(handshake, self.invitation.secret)
        if _is_from_browser(handshake):
            has_token = any(has_secret(handshake, token) for token in self._browser_guests.tokens)
            if not (is_invited or has_token):
                return not_found()
            return answer_browser(handshake, self._listener.names, for_guest=True)
        if not (is_invited or self._find_session(handshake)):
            return not_found()
        if handshake.headers.get_all(PROTOCOL_HEADER) != [PROTOCOL_VERSION]:
            refusal = websocket.respond(HTTPStatus.UPGRADE_REQUIRED, "")
            refusal.headers.update(version_headers())
            self._report_protocol_mismatch(handshake)
            return refusal
        return None

    def _report_protocol_mismatch(self, handshake: http11.Request) -> None:
        """Tell the host's user that a guest was refused because its protocol version differs."""
        now = time.monotonic()
        if now >= self._next_mismatch_notice_at:
            self._next_mismatch_notice_at = now + _MISMATCH_NOTICE_INTERVAL_SECONDS
            mismatch = describe_protocol_mismatch("that guest", handshake.headers)
            log_warning(f"{self._name_for_guest(handshake)} could not join: {mismatch}")

    def _name_for_guest(self, handshake: http11.Request) -> str:
        """Return the name that a new guest asks for, sanitised and made unique."""
        wanted_name = urllib.parse.unquote("".join(handshake.headers.get_all(NAME_HEADER)))
        return unique_name(wanted_name, taken={person.name for person in self.people})

    def _find_session(self, handshake: http11.Request) -> GuestSession | None:
        """Return the session whose reconnect token is in the handshake, if there is one."""
        for guest in self._unended_sessions():
            if has_secret(handshake, guest.reconnect_token):
                return guest
        return None

    def _create_session(self, handshake: http11.Request) -> GuestSession | None:
        """Start a new guest's session, or return None if the host is full or the secret changed."""
        is_full = len(self._unended_sessions()) >= MAX_GUESTS
        if is_full or not has_secret(handshake, self.invitation.secret):
            return None
        name = self._name_for_guest(handshake)
        newcomer = GuestSession(next(self._unused_person_ids), name, self.chat.last_number)
        kept = {guest.id: guest for guest in self.sessions if guest.inbox or not guest.has_left}
        self._sessions = kept | {newcomer.id: newcomer}
        return newcomer

    # Serving one guest.

    async def _handle_connection(self, websocket: ServerConnection) -> None:
        """Serve one connection that has passed the handshake, until it closes."""
        handshake = websocket.request
        assert handshake is not None
        if _is_from_browser(handshake):
            await self._browser_guests.serve(
                websocket, lambda: has_secret(handshake, self.invitation.secret)
            )
            return
        guest = self._find_session(handshake) or self._create_session(handshake)
        if not guest:
            await websocket.close(FINAL_CLOSE_CODE, f"the host has {MAX_GUESTS} guests already")
            return
        connection = self._attach_connection(guest, websocket)
        send_task = asyncio.create_task(connection.run_send_loop())
        try:
            await self._run_receive_loop(guest, connection)
        except ConnectionClosed as closure:
            was_too_big = closure.sent and closure.sent.code == CloseCode.MESSAGE_TOO_BIG
            if was_too_big or isinstance(closure, ConnectionClosedOK):
                self._close_and_unlist(guest)
        finally:
            send_task.cancel()
            if guest.connection is connection:
                self._detach_connection(guest)

    def _attach_connection(
        self, guest: GuestSession, websocket: ServerConnection
    ) -> GuestConnection:
        """Give a guest a new connection in place of any earlier one, and queue its `Welcome`."""
        if guest.connection:
            guest.connection.abort()
        if guest.expiry_timer:
            guest.expiry_timer.cancel()
        connection = GuestConnection(websocket)
        lines = self.chat.lines_after(guest.joined_after_line - HISTORY_LINES)
        welcome = Welcome(guest.id, guest.reconnect_token, self.is_duel, list(lines))
        connection.enqueue(encode_message(welcome))
        guest.connection = connection
        self._broadcast_roster()
        connection.enqueue(encode_message(PresenceUpdate(self.presences)))
        return connection

    def _detach_connection(self, guest: GuestSession) -> None:
        """Mark a guest as disconnected, and end its session unless it reconnects in time."""
        guest.connection = None
        guest.expiry_timer = self._loop.call_later(
            _SESSION_EXPIRY_SECONDS, self._close_and_unlist, guest
        )
        self._broadcast_roster()

    async def _run_receive_loop(self, guest: GuestSession, connection: GuestConnection) -> None:
        """Handle a guest's messages as they come, until ConnectionClosed is raised."""
        while True:
            data = await connection.websocket.recv(decode=False)
            if not guest.has_left:
                violation = self._accept_message(guest, connection, data)
                if violation:
                    self.expel(guest, f"the host has dropped you: {violation}")
            await asyncio.sleep(0)  # Otherwise a flood would keep the event loop to itself.

    def _accept_message(
        self, guest: GuestSession, connection: GuestConnection, data: bytes
    ) -> str | None:
        """Check a guest's message and act on it. Return why it violates the protocol, or None."""
        try:
            message = GUEST_MESSAGE_DECODER.decode(data)
        except DECODE_ERRORS:
            return "a message was malformed"
        edit_bytes = edit_bytes_in(message)
        max_encoded_bytes = edit_bytes * _MAX_COMPRESSION_GROWTH + _MAX_OTHER_FIELDS_BYTES
        if edit_bytes > MAX_EDIT_BYTES or len(data) > max_encoded_bytes:
            return "a message was too large"
        seconds_too_early = guest.rate_limiter.charge(message)
        if seconds_too_early or guest.inbox_is_full:
            return "too many messages came too fast"
        if isinstance(message, Presence):
            self._record_presence(guest.id, message)
            return None
        if isinstance(message, Say):
            connection.enqueue(encode_message(self._accept_line(guest, message)))
            return None
        if isinstance(message, SequencedRequest):
            guest.add_request(message, len(data))
        else:
            connection.wants_snapshot = True
        self.wake()
        return None

    def _close_and_unlist(self, guest: GuestSession, reason: str = "") -> None:
        """Take a guest off the roster for good, and close its connection with this reason."""
        connection = guest.connection
        guest.connection = None
        guest.has_left = True
        if connection:
            connection.close_when_sent(reason)
            self._loop.call_later(CLOSE_TIMEOUT_SECONDS, connection.abort)
        self.presences = {
            person_id: presence
            for person_id, presence in self.presences.items()
            if person_id != guest.id
        }
        self._broadcast_roster()

    # Chat.

    def _send_line(self, text: str) -> Future[None]:
        """Have the network thread add a line of the host's own. Any thread may call this."""
        posted: Future[None] = Future()

        def post() -> None:
            self._post_line(HOST_ID, text)
            posted.set_result(None)

        self._call_on_network_thread(post)
        return posted

    def _accept_line(self, guest: GuestSession, message: Say) -> SayAck:
        """Add a guest's line to the chat, unless it is there already or is refused."""
        if message.sequence_number > guest.last_say_sequence:
            try:
                text = validate_line(message.text)
                guest.chat_limiter.charge()
            except InputError as error:
                return SayAck(message.sequence_number, str(error))
            guest.last_say_sequence = message.sequence_number
            self._post_line(guest.id, text)
        return SayAck(message.sequence_number)

    def _post_line(self, person_id: int, text: str) -> None:
        """Add a line to the chat under this person's name, and send it to everyone."""
        line = ChatLine(self.chat.last_number + 1, person_id, self.name_of(person_id), text)
        self.chat.extend([line])
        self._broadcast(line)

    # Telling everyone who is here, and where they point.

    def _unended_sessions(self) -> list[GuestSession]:
        """Return the sessions of the guests that are connected, or may yet reconnect."""
        return [guest for guest in self.sessions if not guest.has_left]

    def _open_connections(self) -> list[GuestConnection]:
        """Return the connections of the guests that are connected now."""
        return [guest.connection for guest in self._unended_sessions() if guest.connection]

    def _broadcast(self, message: PeerMessage) -> None:
        """Queue a message for every connected guest, and wake the thread that owns the board."""
        _enqueue_on_all(self._open_connections(), encode_message(message))
        self.wake()

    def _broadcast_roster(self) -> None:
        """Rebuild the roster from the sessions, and send it to every connected guest."""
        guests = [guest.person for guest in self._unended_sessions()]
        self.people = [self._host_person, *guests] if self._host_person else guests
        self._broadcast(Roster(self.people))

    def _record_presence(self, person_id: int, presence: Presence) -> None:
        """Store a person's pointer and camera, to be sent with the next presence update."""
        self.presences = self.presences | {person_id: presence}
        self._dirty_presences.add(person_id)
        self._presence_changed.set()

    async def _run_presence_loop(self) -> None:
        """Broadcast the pointers and cameras that change, at a limited rate, until cancelled."""
        while True:
            await self._presence_changed.wait()
            self._presence_changed.clear()
            changed = {
                person_id: presence
                for person_id, presence in self.presences.items()
                if person_id in self._dirty_presences
            }
            self._dirty_presences.clear()
            self._broadcast(PresenceUpdate(changed))
            await asyncio.sleep(PRESENCE_INTERVAL_SECONDS)


def _is_from_browser(handshake: http11.Request) -> bool:
    """Return whether a request is anything other than a glife's own attempt to join."""
    return "Origin" in handshake.headers or PROTOCOL_HEADER not in handshake.headers


def _enqueue_on_all(connections: list[GuestConnection], data: bytes) -> None:
    """Queue one encoded message on each of these connections."""
    for connection in connections:
        connection.enqueue(data)
