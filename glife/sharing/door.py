"""Where a host listens, and whether with TLS."""

import ipaddress
import os
import socket
import ssl
from dataclasses import dataclass

from glife.core.limits import whole_number
from glife.sharing.invitations import (
    LOOPBACK,
    Invitation,
    fresh_secret,
    is_loopback,
    parse_invitation,
    place_for,
)
from glife.system import InputError, ResourceError, quoted, user_path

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
                if parse_invitation(f"ws://{place}/0").place != place:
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
    def exposed(self) -> bool:
        """Whether what is said crosses a network unencrypted."""
        return not (self.cert or is_loopback(_bare(self.listen)))

    def invitation(self, port: int) -> Invitation:
        place = place_for(_bare(self.address or self.listen), port)
        return Invitation("wss" if self.cert else "ws", place, fresh_secret())

    def tls(self) -> ssl.SSLContext | None:
        if not self.cert:
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        files = [user_path(file) for file in (self.cert, self.key) if file]
        try:
            context.load_cert_chain(files[0], files[-1])
        except OSError as error:
            is_read = isinstance(error, ssl.SSLError)
            why = "they must be a PEM certificate and its own key" if is_read else error.strerror
            raise InputError(f"cannot use {' with '.join(map(str, files))}: {why}") from error
        return context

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
