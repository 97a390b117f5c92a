"""Invitations, and the names that people go by."""

import ipaddress
import itertools
import re
import secrets
import socket
from collections.abc import Collection
from typing import NamedTuple

from glife.sharing.protocol import LONGEST_NAME
from glife.system import InputError

LOOPBACK, EVERYWHERE = "127.0.0.1", "0.0.0.0"

_FINGERPRINT_DIGITS = 64
_AROUND = "\"'`<>().,\u2018\u2019\u201c\u201d"
_FORM = re.compile(
    r"(?P<scheme>wss?)://"
    r"(?P<place>(?P<address>[\w.-]{1,253}|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?)"
    r"(?P<folder>(?:/[\w.~-]+)*)/(?P<secret>[\w-]{1,200})/?"
    r"(?:#(?P<fingerprint>[0-9a-f]*))?",
    re.IGNORECASE | re.ASCII,
)


class Invitation(NamedTuple):
    """All that a guest needs to find a host, to recognise it, and to be let in."""

    scheme: str
    place: str  # The address with its port, which is all that messages may show.
    secret: str
    folder: str = ""  # A proxy's.
    fingerprint: str = ""  # Of the host's certificate, if glife made that.

    @property
    def url(self) -> str:
        """What the guest connects to."""
        return f"{self.scheme}://{self.place}{self.folder}/{self.secret}"

    def __str__(self) -> str:
        return f"{self.url}#{self.fingerprint}" if self.fingerprint else self.url


def fresh_secret() -> str:
    return secrets.token_hex(16)


def parse_invitation(text: str) -> Invitation:
    """Read an invitation, refusing one whose secret would cross a network unencrypted.

    It may be as it comes out of a chat or a mail: wrapped, quoted, or at the end of a sentence.
    """
    word = "".join(text.split()).strip(_AROUND) if isinstance(text, str) else ""
    found = _FORM.fullmatch(word)
    if not found or int(found["port"] or 0) > 65535:
        raise InputError(
            "that is no invitation; one looks like wss://ADDRESS:PORT/SECRET#FINGERPRINT"
        )
    scheme, place, fingerprint = found["scheme"].lower(), found["place"], found["fingerprint"]
    if fingerprint is not None and (len(fingerprint) != _FINGERPRINT_DIGITS or scheme != "wss"):
        raise InputError("that invitation is cut short or altered; copy the whole of it again")
    if scheme == "ws" and not is_loopback(found["address"].strip("[]")):
        raise InputError(
            f"that invitation would send its secret to {place} unencrypted; ask the host to "
            "upgrade glife, and for a new invitation, which starts with wss://"
        )
    return Invitation(scheme, place, found["secret"], found["folder"], (fingerprint or "").lower())


def place_for(address: str, port: int) -> str:
    """Where guests find a host that listens there."""
    address = _own_address() if address in (EVERYWHERE, "::") else address
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address.lower() == "localhost"


def tidy(text: str) -> str:
    """One line, with nothing in it that steers a terminal or turns other text round."""
    return " ".join("".join(c for c in text if c.isprintable() or c.isspace()).split())


def checked_name(name: str | None, usual: str) -> str:
    if not isinstance(name, str | None):
        raise InputError(f"a name is text, not {name!r:.60}")
    if len(name := tidy(name or "")) > LONGEST_NAME:
        raise InputError(f"a name has at most {LONGEST_NAME} letters, and this has {len(name)}")
    return name or usual


def distinct_name(name: str, taken: Collection[str]) -> str:
    name = tidy(name)[:LONGEST_NAME] or "Guest"
    numbered = (f"{name[: LONGEST_NAME - 3]} {number}" for number in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if free not in taken)


def _own_address() -> str:
    """That of the interface with the default route. Connecting a UDP socket sends nothing."""
    try:
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.connect(("192.0.2.1", 9))
            return str(probe.getsockname()[0])
    except OSError:
        return socket.gethostname()
