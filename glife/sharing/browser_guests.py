"""The guests who join a shared board or a duel from a web browser.

Such a guest installs nothing, so its editor runs on the host's computer. It runs in a process of
its own, which joins the host as any other guest does. It therefore shares no tabs, settings or
clipboard with the host, and can neither hold the host up nor crash it. The host only relays bytes
between that process and the guest's page.
"""

import asyncio
import contextlib
import hmac
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

import msgspec
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from glife.sharing.guest_environment import guest_environment
from glife.sharing.guest_pipes import HEADER, STOPPED_REASON, GuestSetup, RecordKind, encode_record
from glife.sharing.invitations import generate_secret, sanitise_text
from glife.sharing.protocol import MAX_NAME_LENGTH
from glife.sharing.sessions import GuestConnection
from glife.system import GlifeError
from glife.system.private_folders import private_folder
from glife.web import messages
from glife.web.messages import MAX_MESSAGE_BYTES, ViolationError

MAX_BROWSER_GUESTS = 8
DEFAULT_GUEST_MEMORY = 2**30  # Each one's budget in bytes, unless the host has set its own.

_JOIN_TIMEOUT_SECONDS = 10.0  # How long a page has to say who it is.
_EXPIRY_SECONDS = 60.0  # How long an editor is kept for a page that has gone.
_EXIT_TIMEOUT_SECONDS = 2.0  # How long a process has to leave in good order, before it is killed.
_GUEST_COMMAND = sys.executable, "-m", "glife.ui.browser_backend.guest"


class BrowserGuests:
    """All of a host's guests in browsers. Only the network thread may use it.

    `get_invitation` returns the invitation with which a process on this computer joins the host.
    `memory` is each guest's budget in bytes, or None for the default.
    """

    def __init__(self, get_invitation: Callable[[], Awaitable[str]], memory: int | None) -> None:
        self._get_invitation = get_invitation
        self._memory = memory or DEFAULT_GUEST_MEMORY
        self._guests: dict[asyncio.Task[None], _BrowserGuest] = {}  # By the task that runs each.

    @property
    def tokens(self) -> list[str]:
        """The secrets with which the present guests can come back, even to a new invitation."""
        return [guest.token for guest in self._guests.values()]

    async def serve(self, websocket: ServerConnection, is_invited: Callable[[], bool]) -> None:
        """Serve one page until its connection closes.

        `is_invited` returns whether the page's address has the present invitation's secret.
        """
        async with GuestConnection(websocket).sending() as connection:
            try:
                async with asyncio.timeout(_JOIN_TIMEOUT_SECONDS):
                    join, _ = messages.decode(await websocket.recv(decode=False))
                guest = self._find_or_admit(join, is_invited=is_invited())
                await guest.serve(connection)
            except (ViolationError, TimeoutError) as error:
                connection.close_when_sent(str(error) or "the page gave no name")
            except ConnectionClosed:
                pass

    def note_new_invitation(self) -> None:
        """Give each page an address of its own, since the one that it joined by is now refused."""
        for guest in self._guests.values():
            guest.note_new_invitation()

    async def close(self, reason: str) -> None:
        """Tell each page why it is over, and end the guests' processes."""
        for guest in self._guests.values():
            guest.end(reason)
        await asyncio.gather(*self._guests)

    def _find_or_admit(self, join: messages.PageMessage, *, is_invited: bool) -> "_BrowserGuest":
        """Return the guest whose token a page has, or a new one. Raise ViolationError to refuse."""
        if not isinstance(join, messages.Join):
            raise ViolationError("the page gave no name")
        for guest in self._guests.values():
            if guest.accepts(join):
                return guest
        if not is_invited:
            raise ViolationError("the invitation has changed; ask the host for a fresh one")
        if len(self._guests) >= MAX_BROWSER_GUESTS:
            raise ViolationError(f"the host has {MAX_BROWSER_GUESTS} guests in browsers already")
        guest = _BrowserGuest()
        task = asyncio.create_task(self._run(guest, sanitise_text(join.name)[:MAX_NAME_LENGTH]))
        self._guests[task] = guest
        task.add_done_callback(self._guests.pop)
        return guest

    async def _run(self, guest: "_BrowserGuest", name: str) -> None:
        """Run a guest's process, in an empty folder, until either ends."""
        try:
            invitation = await self._get_invitation()
            with private_folder() as folder:
                await guest.run_process(GuestSetup(invitation, name, self._memory, str(folder)))
        except (OSError, GlifeError):  # Their text may have one of the host's paths.
            guest.end("the host's computer could not start an editor for you")
        finally:
            guest.end(STOPPED_REASON)


class _BrowserGuest:
    """One guest's process, and the connection from its page, which may come and go."""

    def __init__(self) -> None:
        self.token = generate_secret()
        self._connection: GuestConnection | None = None
        self._connection_number = 0
        self._has_old_invitation = False
        self._expiry_timer: asyncio.TimerHandle | None = None
        self._ended = asyncio.Event()
        # The records for the process. While it is full, the page is not read from.
        self._inbox: asyncio.Queue[bytes] = asyncio.Queue(maxsize=2)

    def accepts(self, join: messages.Join) -> bool:
        """Return whether a page is this guest coming back."""
        if self._ended.is_set() or (join.is_new_tab and self._connection):
            return False
        return hmac.compare_digest(join.token.encode(), self.token.encode())

    def note_new_invitation(self) -> None:
        """Have the page put the token in its address, now or when it comes back."""
        self._has_old_invitation = True
        self._send_token()

    def end(self, reason: str) -> None:
        """Have the process ended, and tell the page why."""
        self._close_connection(reason)
        self._ended.set()

    async def serve(self, connection: GuestConnection) -> None:
        """Pass a page's messages to the process, until its connection closes or is replaced."""
        self._close_connection("you have joined from another page")
        if self._expiry_timer:
            self._expiry_timer.cancel()
        self._connection = connection
        self._connection_number += 1
        number = self._connection_number
        self._send_token()
        try:
            await self._tell_process(RecordKind.OPENED, number)
            while self._connection is connection:
                data = await connection.websocket.recv(decode=False)
                if len(data) > MAX_MESSAGE_BYTES:
                    raise ViolationError("a message was too large")
                await self._tell_process(RecordKind.MESSAGE, number, data)
        finally:
            if number == self._connection_number:
                self._release_connection()
            await self._tell_process(RecordKind.CLOSED, number)

    async def run_process(self, setup: GuestSetup) -> None:
        """Start the process, and relay its records until it exits or `end` is called."""
        process = await asyncio.create_subprocess_exec(
            *_GUEST_COMMAND,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            cwd=setup.folder,
            env=guest_environment(Path(setup.folder)),
            limit=MAX_MESSAGE_BYTES,
            start_new_session=True,  # Ctrl+C at the host's terminal is for the host.
        )
        assert process.stdin
        assert process.stdout
        process.stdin.write(msgspec.json.encode(setup) + b"\n")
        writing = asyncio.create_task(self._write_records(process.stdin))
        reading = asyncio.create_task(self._read_records(process.stdout))
        try:
            await self._ended.wait()
            process.stdin.close()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _EXIT_TIMEOUT_SECONDS)
        finally:
            writing.cancel()
            if process.returncode is None:
                process.kill()
            await process.wait()
            await reading

    async def _tell_process(self, kind: RecordKind, number: int, data: bytes = b"") -> None:
        """Queue a record for the process, waiting for room, unless the guest ends first."""
        record = encode_record(kind, number, data)
        if not self._inbox.full():
            self._inbox.put_nowait(record)
            return
        waits = [
            asyncio.create_task(wait) for wait in (self._inbox.put(record), self._ended.wait())
        ]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()

    async def _write_records(self, pipe: asyncio.StreamWriter) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                pipe.write(await self._inbox.get())
                await pipe.drain()

    async def _read_records(self, pipe: asyncio.StreamReader) -> None:
        """Pass the process's records to the page that they are for, until the process exits."""
        with contextlib.suppress(asyncio.IncompleteReadError):
            while True:
                kind, number, length = HEADER.unpack(await pipe.readexactly(HEADER.size))
                data = await pipe.readexactly(length)
                if kind == RecordKind.ENDED:
                    self.end(data.decode())
                elif self._connection and number == self._connection_number:
                    if kind == RecordKind.MESSAGE:
                        self._connection.enqueue(data)
                    else:
                        self._close_connection(data.decode())
        self.end(STOPPED_REASON)

    def _send_token(self) -> None:
        """Send any page the secret with which it comes back."""
        if self._connection:
            admitted = messages.Admitted(self.token, replaces_address=self._has_old_invitation)
            self._connection.enqueue(messages.encode(admitted))

    def _close_connection(self, reason: str) -> None:
        """Close any connection from the page, and tell it why."""
        if self._connection:
            self._connection.close_when_sent(reason)
            self._release_connection()

    def _release_connection(self) -> None:
        """Forget any connection from the page, and end the guest unless another comes in time."""
        if self._connection:
            self._connection = None
            loop = asyncio.get_running_loop()
            self._expiry_timer = loop.call_later(_EXPIRY_SECONDS, self._ended.set)
