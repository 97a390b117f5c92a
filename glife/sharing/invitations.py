"""Invitations, and the names that people go by."""

import ipaddress
import itertools
import re
import secrets
import socket
from collections.abc import Collection
from typing import NamedTuple

from glife.sharing.messages import LONGEST_NAME
from glife.system import InputError

LOOPBACK, EVERYWHERE = "127.0.0.1", "0.0.0.0"

_AROUND = "\"'`<>().,\u2018\u2019\u201c\u201d"
_FORM = re.compile(
    r"(?P<scheme>wss?)://(?P<place>(?:[\w.-]{1,253}|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?)"
    r"(?P<folder>(?:/[\w.~-]+)*)/(?P<secret>[\w-]{1,200})/?",
    re.IGNORECASE | re.ASCII,
)


class Invitation(NamedTuple):
    scheme: str
    place: str  # The address with its port, which is all that messages may show.
    secret: str
    folder: str = ""  # A proxy's.

    def __str__(self) -> str:
        return f"{self.scheme}://{self.place}{self.folder}/{self.secret}"


def fresh_secret() -> str:
    return secrets.token_hex(16)


def parse_invitation(text: str) -> Invitation:
    """As it comes out of a chat or a mail: wrapped, quoted, or at the end of a sentence."""
    word = "".join(text.split()).strip(_AROUND) if isinstance(text, str) else ""
    if not (found := _FORM.fullmatch(word)) or int(found["port"] or 0) > 65535:
        raise InputError("that is no invitation; one looks like ws://ADDRESS:PORT/SECRET")
    return Invitation(found["scheme"].lower(), found["place"], found["secret"], found["folder"])


def place_for(address: str, port: int) -> str:
    """Where guests find a host that listens there."""
    address = _own_address() if address in (EVERYWHERE, "::") else address
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"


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
