"""What a guest needs in order to join: an invitation, and a name that is safe to show.

A *host* shares a board over the network, and *guests* join it. An *invitation* is the URL that they
join with, such as wss://example.org:4000/SECRET#FINGERPRINT.
"""

import ipaddress
import itertools
import re
import secrets
import socket
from collections.abc import Collection
from typing import NamedTuple

from glife.sharing.protocol import MAX_NAME_LENGTH
from glife.system import InputError

LOOPBACK = "127.0.0.1"  # Only this computer can reach a host that listens here.
ALL_INTERFACES = "0.0.0.0"  # A host that listens here does so on all of its IPv4 interfaces.
MAX_PORT = 65535

_SECRET_BYTES = 16
_FINGERPRINT_DIGITS = 64  # The length of a certificate's SHA-256 hash, in hexadecimal.
# The characters that are stripped from both ends of a pasted invitation.
_SURROUNDING_PUNCTUATION = "\"'`<>().,\u2018\u2019\u201c\u201d"
# An invitation, such as "ws://127.0.0.1:4000/9f3a" or "wss://example.org/life/9f3a#07be". Its link
# for a browser, which has http in place of ws, will do as well.
_INVITATION_REGEX = re.compile(
    r"(?P<scheme>wss?|https?)://"
    r"(?P<address_and_port>(?P<address>[\w.-]{1,253}|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?)"
    r"(?P<path_prefix>(?:/[\w.~-]+)*)/(?P<secret>[\w-]{1,200})/?"
    r"(?:#(?P<fingerprint>[0-9a-f]*))?",
    re.IGNORECASE | re.ASCII,
)
_NAME_SUFFIX_LENGTH = 3  # The space and the two digits that may be added to make a name unique.
# The address and port that a UDP socket is connected to, sending nothing, to find this computer's
# own address. The address is reserved for documentation, so only the default route leads to it.
_DEFAULT_ROUTE_DESTINATION = "192.0.2.1", 9


class Invitation(NamedTuple):
    """All that a guest needs to find a host, to recognise it, and to be let in."""

    scheme: str  # "wss" with TLS, or else "ws".
    address_and_port: str  # The only part of an invitation that an error message may show.
    secret: str  # The random text that admits a guest.
    path_prefix: str = ""  # The path before the secret, for a host behind a reverse proxy.
    fingerprint: str = ""  # The hash of the host's certificate, if glife made that certificate.

    @property
    def url(self) -> str:
        """The URL that the guest connects to, which is the invitation without its fingerprint."""
        return f"{self.scheme}://{self.address_and_port}{self.path_prefix}/{self.secret}"

    @property
    def link(self) -> str:
        """The invitation as an address for a web browser."""
        return str(self).replace("ws", "http", 1)

    def __str__(self) -> str:
        return f"{self.url}#{self.fingerprint}" if self.fingerprint else self.url


def generate_secret() -> str:
    """Return 128 random bits in hexadecimal, as a secret for joining or for reconnecting."""
    return secrets.token_hex(_SECRET_BYTES)


def parse_invitation(text: str) -> Invitation:
    """Read an invitation, refusing one whose secret would cross a network unencrypted.

    The text may be pasted from a chat or a mail: wrapped, quoted, or at the end of a sentence.
    """
    unwrapped = "".join(text.split()) if isinstance(text, str) else ""
    parts = _INVITATION_REGEX.fullmatch(unwrapped.strip(_SURROUNDING_PUNCTUATION))
    if not parts or int(parts["port"] or 0) > MAX_PORT:
        raise InputError(
            "that is not an invitation; one looks like wss://ADDRESS:PORT/SECRET#FINGERPRINT"
        )
    scheme = parts["scheme"].lower().replace("http", "ws")
    address_and_port = parts["address_and_port"]
    fingerprint = parts["fingerprint"]
    if fingerprint is not None and (len(fingerprint) != _FINGERPRINT_DIGITS or scheme != "wss"):
        raise InputError("that invitation is cut short or altered; copy the whole of it again")
    if scheme == "ws" and not is_loopback(parts["address"].strip("[]")):
        raise InputError(
            f"that invitation would send its secret to {address_and_port} unencrypted; ask the "
            "host to upgrade glife, and for a new invitation, which starts with wss://"
        )
    return Invitation(
        scheme, address_and_port, parts["secret"], parts["path_prefix"], (fingerprint or "").lower()
    )


def format_address_and_port(address: str, port: int) -> str:
    """Return the ADDRESS:PORT at which guests find a host that listens on this address and port.

    An address that stands for all interfaces is replaced by this computer's own.
    """
    if address in (ALL_INTERFACES, "::"):
        address = _own_address()
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def is_loopback(address: str) -> bool:
    """Return whether this is a loopback IP address, or the name localhost."""
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address.lower() == "localhost"


def sanitise_text(text: str) -> str:
    """Return untrusted text as one line, with no terminal controls or bidirectional overrides."""
    printable = "".join(char for char in text if char.isprintable() or char.isspace())
    return " ".join(printable.split())


def validate_name(name: str | None, default: str) -> str:
    """Return a person's name sanitised, or `default` if it is None or blank.

    Raise InputError if it has more than MAX_NAME_LENGTH characters.
    """
    if not isinstance(name, str | None):
        raise InputError(f"a name is text, not {name!r:.60}")
    name = sanitise_text(name or "")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(
            f"a name has at most {MAX_NAME_LENGTH} characters, and this has {len(name)}"
        )
    return name or default


def unique_name(name: str, taken: Collection[str]) -> str:
    """Return a guest's name sanitised and cut to length, with a number added if it is taken."""
    name = sanitise_text(name)[:MAX_NAME_LENGTH] or "Guest"
    if name not in taken:
        return name
    stem = name[: MAX_NAME_LENGTH - _NAME_SUFFIX_LENGTH]
    candidates = (f"{stem} {number}" for number in itertools.count(2))
    return next(candidate for candidate in candidates if candidate not in taken)


def _own_address() -> str:
    """Return the address of this computer's interface that has the default route."""
    try:
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.connect(_DEFAULT_ROUTE_DESTINATION)  # Connecting a UDP socket sends nothing.
            return str(probe.getsockname()[0])
    except OSError:
        return socket.gethostname()
