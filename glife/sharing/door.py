"""Where a host listens, and whether with TLS."""

import ipaddress
import os
import socket
from dataclasses import dataclass

from glife.core.limits import whole_number
from glife.sharing.certificates import ServerTLS, load_certificate, make_certificate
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
