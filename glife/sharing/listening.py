"""Where a server listens, and with what certificate. Anywhere but on loopback, it speaks TLS.

The server is the host of a shared board, or an editor that is shown in a browser. Its *invitation*
is a URL that holds a secret.
"""

import ipaddress
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.http11 import Request, Response

from glife.core.limits import as_whole_number
from glife.sharing.certificates import ServerTLS, load_certificate, make_certificate
from glife.sharing.connection import SILENT_LOGGER
from glife.sharing.invitations import (
    LOOPBACK,
    MAX_PORT,
    Invitation,
    format_address_and_port,
    generate_secret,
    is_loopback,
    parse_invitation,
)
from glife.sharing.sessions import CLOSE_TIMEOUT_SECONDS
from glife.system import InputError, ResourceError, quote, user_path
from glife.system.files import FileName
from glife.web.requests import QuietConnection

_MAX_QUEUED_FRAMES = 2  # The most unhandled WebSocket frames before reading from a client pauses.


@dataclass(frozen=True)
class ListenConfig:
    """The settings for a host's listening socket: its address, its port and its certificate."""

    bind_address: str = LOOPBACK  # The local address that the socket listens on.
    port: int = 0  # 0 is any free port.
    # The host name or IP address to put in the invitation, such as that of a router that forwards
    # the port. If it is None, the invitation uses `bind_address`.
    address: str | None = None
    cert: FileName | None = None  # The user's own PEM certificate.
    key: FileName | None = None  # The certificate's private key, if that is in another file.

    def __post_init__(self) -> None:
        if as_whole_number(self.port, "a port", minimum=0) > MAX_PORT:
            raise InputError(f"a port is at most {MAX_PORT}, not {self.port}")
        _require_valid_address(self.bind_address)
        _require_valid_address(self._invitation_address)
        if self.key and not self.cert:
            raise InputError("a key needs its certificate too (--cert)")

    @property
    def is_on_network(self) -> bool:
        """Whether guests may come from other computers, directly or through a forwarded port."""
        addresses = self.bind_address, self._invitation_address
        return not all(is_loopback(_strip_brackets(address)) for address in addresses)

    def prepare_tls(self) -> ServerTLS | None:
        """Load or make the host's certificate, or return None if a loopback host was given none."""
        if self.cert:
            return load_certificate(user_path(self.cert), user_path(self.key) if self.key else None)
        return make_certificate() if self.is_on_network else None

    def make_invitation(self, port: int, tls: ServerTLS | None) -> Invitation:
        """Return an invitation with a fresh secret, for a host that listens on `port`."""
        address_and_port = format_address_and_port(_strip_brackets(self._invitation_address), port)
        secret = generate_secret()
        if tls:
            return Invitation("wss", address_and_port, secret, fingerprint=tls.fingerprint)
        return Invitation("ws", address_and_port, secret)

    def open_socket(self) -> socket.socket:
        """Return a socket that is listening, or raise ResourceError."""
        address = _strip_brackets(self.bind_address)
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        try:
            return socket.create_server(
                (address, self.port), family=family, dualstack_ipv6=address == "::"
            )
        except (OSError, ValueError) as error:
            # Python's own text goes on to repeat the address, after " (while".
            cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
            raise ResourceError(
                f"cannot listen on {address}, port {self.port} ({cause}); choose another port, or "
                "an address of this computer"
            ) from error

    @property
    def _invitation_address(self) -> str:
        """The address by which guests are to reach the host."""
        return self.address or self.bind_address


def _strip_brackets(address: str) -> str:
    """Remove any spaces round an address, and the brackets that may enclose an IPv6 one."""
    return str(address).strip().strip("[]")


def _require_valid_address(address: str) -> None:
    """Raise InputError unless this is a host name or an IP address that an invitation can hold."""
    stripped = _strip_brackets(address)
    try:
        address_and_port = format_address_and_port(stripped, 0)
        if parse_invitation(f"wss://{address_and_port}/0").address_and_port != address_and_port:
            raise ValueError(address_and_port)
        if ":" in stripped:
            ipaddress.IPv6Address(stripped)
    except ValueError:
        raise InputError(
            f"{quote(str(address))} is not an address; give a host name or an IP address, with "
            "no port"
        ) from None


class Listener:
    """A socket that is listening as `config` says, with its certificate and its invitation."""

    def __init__(self, config: ListenConfig) -> None:
        self._tls = config.prepare_tls()
        self._socket = config.open_socket()
        self.invitation = config.make_invitation(self._socket.getsockname()[1], self._tls)
        # The host names by which a browser may ask for this server.
        self.names = {config.bind_address, config.address or "", socket.gethostname()} - {""}

    async def serve(
        self,
        handle_connection: Callable[[ServerConnection], Awaitable[None]],
        answer_request: Callable[[ServerConnection, Request], Response | None],
        max_message_bytes: int,
    ) -> Server:
        """Start a WebSocket server on the socket, which that server then owns.

        `answer_request` returns the answer to an HTTP request, or None to open its WebSocket.
        """
        return await serve(
            handle_connection,
            sock=self._socket,
            ssl=self._tls.context if self._tls else None,
            create_connection=QuietConnection,
            process_request=answer_request,
            compression=None,
            max_size=max_message_bytes,
            max_queue=_MAX_QUEUED_FRAMES,
            close_timeout=CLOSE_TIMEOUT_SECONDS,
            server_header=None,
            logger=SILENT_LOGGER,
        )

    def close(self) -> None:
        """Stop listening. Closing twice is harmless."""
        self._socket.close()
