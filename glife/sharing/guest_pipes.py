"""The records on the pipes between a host and the process that runs a browser guest's editor.

The first line on the process's standard input is its `GuestSetup`, in JSON, which keeps the secret
off its command line. Records follow in both directions. Each has a header and then some bytes.
"""

import enum
import struct

import msgspec

# A record's kind, the number of the page's connection that it is about, and its length in bytes.
HEADER = struct.Struct("<BII")
# What a page is told if its process ends with no better reason to give.
STOPPED_REASON = "your editor on the host's computer has stopped"


class GuestSetup(msgspec.Struct):
    """What a guest's process needs in order to join the host."""

    invitation: str
    name: str
    memory: int  # Its budget, in bytes.
    folder: str  # The only one that it may write in. It removes this when it ends.


class RecordKind(enum.IntEnum):
    """What a record says of a page's connection."""

    OPENED = 0  # Only the host sends this.
    MESSAGE = 1  # The bytes are a message from the page, or for it.
    CLOSED = 2  # From the process, the bytes are the reason to give the page.
    ENDED = 3  # The process is about to exit, for the reason in the bytes.


def encode_record(kind: RecordKind, connection_number: int, data: bytes = b"") -> bytes:
    """Return a record as it is written to a pipe."""
    return HEADER.pack(kind, connection_number, len(data)) + data
