"""A guest's WebSocket client, which joins a host and reconnects without losing any request.

A *host* shares a board, and a *guest* joins it with an *invitation*, a URL that holds a secret. The
guest sends *requests* to edit or run the board. The host sends *updates*, which are changes to
apply, and an `Ack` for each request. The *roster* lists who is connected, and a *presence* is one
person's mouse pointer and camera.
"""

import asyncio
import collections
import contextlib
import functools
import ssl
import time
import urllib.parse
from concurrent.futures import Future
from http import HTTPStatus
from typing import Any, NamedTuple

import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode

from glife.core.limits import DEFAULT_MEMORY
from glife.sharing.certificates import context_for_pinning, fingerprint_of
from glife.sharing.chat import ChatOutbox
from glife.sharing.connection import (
    FINAL_CLOSE_CODE,
    NAME_HEADER,
    PRESENCE_INTERVAL_SECONDS,
    RECONNECT_SECONDS,
    SILENT_LOGGER,
    Endpoint,
    MessageRateLimiter,
    describe_protocol_mismatch,
    receive_fragmented,
    send_fragmented,
    version_headers,
)
from glife.sharing.invitations import (
    Invitation,
    is_loopback,
    parse_invitation,
    sanitise_text,
    validate_name,
)
from glife.sharing.protocol import (
    DECODE_ERRORS,
    HOST_MESSAGE_DECODER,
    Ack,
    ChatLine,
    GuestMessage,
    HostMessage,
    Presence,
    PresenceUpdate,
    Request,
    ResendBoard,
    Roster,
    SayAck,
    SequencedRequest,
    Update,
    Welcome,
    encode_message,
)
from glife.system import ResourceError

_CONNECT_TIMEOUT_SECONDS = 10.0
# The time allowed for sending the last requests, and again for closing.
_CLOSE_TIMEOUT_SECONDS = 2.0
# The pause before each attempt to reconnect doubles, from the first of these to the second.
_MIN_RETRY_SECONDS = 0.04
_MAX_RETRY_SECONDS = 1.0
# The fraction of the host's rate limit that a guest uses, since the network may bunch messages up.
_RATE_LIMIT_FRACTION = 0.5

# The most characters of the other end's own text that an error message quotes.
_MAX_QUOTED_ERROR_LENGTH = 200
_MALFORMED_MESSAGE_ERROR = "the host sent a malformed message"


class ReceivedUpdate(NamedTuple):
    """An update from the host, with the time at which it arrived."""

    update: Update
    received_at: float  # By `time.monotonic`.


class _PermanentError(ResourceError):
    """A failure of the connection that reconnecting would not cure."""


class _ConnectWithoutRedirects(connect):
    """The websockets library's `connect`, changed so that it follows no HTTP redirect."""

    def process_redirect(self, exc: Exception) -> Exception | str:
        """Return the error as it is, which tells the library not to follow the redirect."""
        return exc


class _VerifiedConnection(ClientConnection):
    """A connection that checks the host's identity before it sends the invitation's secret."""

    def __init__(self, invitation: Invitation, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._invitation = invitation

    async def handshake(self, *arguments: Any, **options: Any) -> None:
        """Verify the host, and then send the WebSocket request, which holds the secret.

        Any TLS is set up before this is called.
        """
        address = self._invitation.address_and_port
        expected = self._invitation.fingerprint
        tls = self.transport.get_extra_info("ssl_object")
        if expected and fingerprint_of(tls.getpeercert(binary_form=True) or b"") != expected:
            raise _PermanentError(
                f"the certificate of {address} is not the one in the invitation, so the secret was "
                "not sent; the host has started again, or someone else is answering. Ask the "
                "host for a fresh invitation"
            )
        # The name localhost can be made to lead to another computer.
        if not tls and not is_loopback(self.remote_address[0]):
            raise _PermanentError(
                f"{address} leads to another computer, so the secret was not sent unencrypted; "
                "put 127.0.0.1 in the invitation"
            )
        await super().handshake(*arguments, **options)


class Client(Endpoint):
    """A guest's end of the connection, which sends its requests and queues the host's updates.

    The constructor returns once the host has admitted the guest. `name` is the guest's own, and
    `memory` is its budget in bytes, which limits the size of a message from the host. The private
    methods run on a network thread. The public ones are for the thread that owns the guest's copy
    of the board.
    """

    def __init__(self, invitation: str, name: str | None = None, memory: int | None = None) -> None:
        # Once the guest is admitted, the secret in this is replaced by its reconnect token.
        self._invitation = parse_invitation(invitation)
        self._name = validate_name(name, "Guest")
        self.memory = memory
        # The host's updates, oldest first. The board's thread removes them.
        self.updates: collections.deque[ReceivedUpdate] = collections.deque()
        self.connected = False
        self.end_reason = ""  # Why the connection is over for good, once it is.
        self._last_sequence_number = 0
        # These are sent again after a reconnection, and the host ignores those that it has had.
        self._unacknowledged: collections.deque[SequencedRequest] = collections.deque()
        self._outbox: asyncio.Queue[GuestMessage] = asyncio.Queue()
        self._chat_outbox = ChatOutbox()
        self._last_enqueued_line = 0  # The sequence number of the last on this connection.
        self._own_presence: Presence | None = None
        self._rate_limiter = MessageRateLimiter(_RATE_LIMIT_FRACTION)
        super().__init__()

    def send_request(self, request: Request) -> int:
        """Queue a request for the host, and return the sequence number that its `Ack` will have."""
        self._last_sequence_number += 1
        sequenced = SequencedRequest(self._last_sequence_number, request)
        self._call_on_network_thread(self._enqueue, sequenced)
        return sequenced.sequence_number

    def request_snapshot(self) -> None:
        """Ask the host to send the whole board again."""
        self._call_on_network_thread(self._enqueue, ResendBoard())

    def send_presence(self, presence: Presence) -> None:
        """Show the others this guest's pointer and camera."""
        self._own_presence = presence
        self._call_on_network_thread(self._presence_changed.set)

    def _send_line(self, text: str) -> Future[None]:
        """Keep a line of chat until the host has it, and send it. Any thread may call this."""
        answer = self._chat_outbox.add(text)
        self._call_on_network_thread(self._enqueue_new_lines)
        return answer

    async def _main(self) -> None:
        """Connect, and then exchange messages until the client is closed or the connection ends."""
        websocket = await self._connect()
        self.chat.joined_after = self.chat.last_number
        stop_task = asyncio.create_task(self._stop_requested.wait())
        self._ready.set_result(None)
        session_task = asyncio.create_task(self._run_session(websocket))
        await asyncio.wait([stop_task, session_task], return_when=asyncio.FIRST_COMPLETED)
        if self.connected:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._outbox.join(), _CLOSE_TIMEOUT_SECONDS)

    # Connecting.

    async def _run_session(self, websocket: ClientConnection) -> None:
        """Exchange messages and reconnect as needed, until cancelled or until that fails."""
        end_reason = "you have left"
        try:
            while True:
                await self._exchange_messages(websocket)
                self.connected = False
                self.wake()
                websocket = await self._reconnect()
        except ResourceError as error:
            end_reason = str(error)
        finally:
            self.connected = False
            self._chat_outbox.close(end_reason)
            self.end_reason = end_reason
            self.wake()
            await websocket.close()

    async def _reconnect(self) -> ClientConnection:
        """Try to connect again, with growing pauses. Raise ResourceError on giving up."""
        deadline = time.monotonic() + RECONNECT_SECONDS
        pause_seconds = _MIN_RETRY_SECONDS
        while time.monotonic() < deadline:
            await asyncio.sleep(pause_seconds)
            try:
                return await self._connect()
            except _PermanentError:
                break
            except ResourceError:
                pause_seconds = min(2 * pause_seconds, _MAX_RETRY_SECONDS)
        raise ResourceError("the connection to the host is lost")

    async def _connect(self) -> ClientConnection:
        """Connect to the host, and read its `Welcome` and `Roster`, or raise ResourceError."""
        address = self._invitation.address_and_port
        try:
            async with asyncio.timeout(_CONNECT_TIMEOUT_SECONDS):
                websocket = await self._open_websocket()
                welcome = await _receive_message(websocket)
                roster = await _receive_message(websocket)
        except InvalidStatus as error:
            raise _error_for_status(address, error) from None
        except ssl.SSLCertVerificationError as error:
            raise _PermanentError(
                f"cannot trust the certificate of {address} ({error.verify_message}); copy "
                "the whole invitation, with any # and what follows it. If the host signed its own "
                "certificate, get a copy and name that file in SSL_CERT_FILE"
            ) from None
        except (OSError, WebSocketException, EOFError, ValueError) as error:
            cause = sanitise_text(str(error))[:_MAX_QUOTED_ERROR_LENGTH] or "no answer"
            raise ResourceError(
                f"cannot reach a host at {address} ({cause}); is it still sharing, and listening "
                "on an address that this computer can reach?"
            ) from None
        if not (isinstance(welcome, Welcome) and isinstance(roster, Roster)):
            raise _PermanentError(_MALFORMED_MESSAGE_ERROR)
        self._invitation = self._invitation._replace(secret=welcome.reconnect_token)
        self.own_id = welcome.guest_id
        self.is_duel = welcome.is_duel
        self.chat.extend(welcome.chat)
        self.connected = True
        self._handle_message(roster)
        return websocket

    async def _open_websocket(self) -> ClientConnection:
        """Open a connection straight to the invitation's address, with no proxy or redirect."""
        invitation = self._invitation
        headers = {NAME_HEADER: urllib.parse.quote(self._name), **version_headers()}
        options: dict[str, Any] = {
            "create_connection": functools.partial(_VerifiedConnection, invitation)
        }
        if invitation.fingerprint:
            options["ssl"] = context_for_pinning()
        return await _ConnectWithoutRedirects(
            invitation.url,
            additional_headers=headers,
            user_agent_header=None,
            proxy=None,
            compression=None,
            max_size=self.memory or DEFAULT_MEMORY,
            close_timeout=_CLOSE_TIMEOUT_SECONDS,
            logger=SILENT_LOGGER,
            **options,
        )

    # Exchanging messages.

    async def _exchange_messages(self, websocket: ClientConnection) -> None:
        """Send and receive until this connection is lost, first resending unanswered requests."""
        self._outbox = asyncio.Queue()
        for request in self._unacknowledged:
            self._outbox.put_nowait(request)
        self._last_enqueued_line = 0
        self._enqueue_new_lines()
        self._presence_changed.set()
        send_task = asyncio.create_task(self._run_send_loop(websocket))
        presence_task = asyncio.create_task(self._run_presence_loop())
        try:
            with contextlib.suppress(ConnectionClosed):
                while True:
                    self._handle_message(await _receive_message(websocket))
        finally:
            send_task.cancel()
            presence_task.cancel()

    def _handle_message(self, message: HostMessage) -> None:
        """Store a roster, presences or chat, or queue an update, and wake the board's thread."""
        match message:
            case Welcome():
                pass  # Only the first one on a connection counts.
            case Roster(people):
                self.people = [
                    msgspec.structs.replace(person, name=sanitise_text(person.name))
                    for person in people
                ]
                self._store_presences(self.presences)
            case PresenceUpdate(changed):
                self._store_presences(self.presences | changed)
            case ChatLine():
                self.chat.extend([message])
            case SayAck():
                self._chat_outbox.acknowledge(message)
            case _:
                if isinstance(message, Ack):
                    self._discard_acknowledged(message)
                self.updates.append(ReceivedUpdate(message, time.monotonic()))
        self.wake()

    def _store_presences(self, presences: dict[int, Presence]) -> None:
        """Replace the presences, by person id, keeping only those of people in the roster."""
        person_ids = (person.id for person in self.people)
        self.presences = {
            person_id: presences[person_id] for person_id in person_ids if person_id in presences
        }

    def _discard_acknowledged(self, ack: Ack) -> None:
        """Stop keeping the requests that the host has answered, since none needs resending."""
        requests = self._unacknowledged
        while requests and requests[0].sequence_number <= ack.sequence_number:
            requests.popleft()

    def _enqueue(self, message: GuestMessage) -> None:
        """Queue a message for sending. A request is also kept until it is acknowledged."""
        if isinstance(message, SequencedRequest):
            self._unacknowledged.append(message)
        self._outbox.put_nowait(message)

    def _enqueue_new_lines(self) -> None:
        """Queue the waiting lines of chat that have not been sent on this connection."""
        for message in self._chat_outbox.messages_after(self._last_enqueued_line):
            self._last_enqueued_line = message.sequence_number
            self._enqueue(message)

    async def _run_send_loop(self, websocket: ClientConnection) -> None:
        """Send the queued messages within the rate limit, until the connection fails."""
        try:
            while True:
                message = await self._outbox.get()
                await asyncio.sleep(self._rate_limiter.charge(message))
                await send_fragmented(websocket, encode_message(message))
                self._outbox.task_done()
        except (ConnectionClosed, TimeoutError):
            websocket.transport.abort()

    async def _run_presence_loop(self) -> None:
        """Send this guest's presence whenever it has changed and no other message is queued."""
        while True:
            await self._presence_changed.wait()
            await self._outbox.join()
            self._presence_changed.clear()
            if self._own_presence:
                self._enqueue(self._own_presence)
            await asyncio.sleep(PRESENCE_INTERVAL_SECONDS)


async def _receive_message(websocket: ClientConnection) -> HostMessage:
    """Read and decode the host's next message.

    Raise ConnectionClosed if reconnecting may help, and _PermanentError if it will not.
    """
    try:
        return HOST_MESSAGE_DECODER.decode(await receive_fragmented(websocket))
    except DECODE_ERRORS:
        raise _PermanentError(_MALFORMED_MESSAGE_ERROR) from None
    except ConnectionClosed as closure:
        if closure.rcvd and closure.rcvd.code == FINAL_CLOSE_CODE:
            reason = sanitise_text(closure.rcvd.reason)
            raise _PermanentError(reason or "the host has gone") from None
        if closure.sent and closure.sent.code == CloseCode.MESSAGE_TOO_BIG:
            raise _PermanentError("the board is over the memory budget; raise --memory") from None
        raise


def _error_for_status(address: str, error: InvalidStatus) -> ResourceError:
    """Return the error to show the user when a host answers the handshake with an HTTP refusal.

    `address` is the host's ADDRESS:PORT, which the error names.
    """
    status = error.response.status_code
    if status == HTTPStatus.NOT_FOUND:
        return _PermanentError(
            f"{address} does not know this invitation; ask the host for a fresh one"
        )
    if status == HTTPStatus.UPGRADE_REQUIRED:
        return _PermanentError(describe_protocol_mismatch("the host", error.response.headers))
    return ResourceError(f"{address} answered with status {status}, so no glife is sharing there")
