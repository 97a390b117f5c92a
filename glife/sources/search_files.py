"""Telling the file of a soup search from a pattern file, without reading the whole of it."""

import re

from glife.system import user_path
from glife.system.files import FileName
from glife.system.text import decode_text

HAUL_FORMAT = "glife search"  # The value of the key "format" in a search's file.

_HEAD_BYTES = 4096  # How much of a file is looked at.
# The start of a search's file, or of what `glife search --json` prints.
_HAUL_START = re.compile(rf'(?s)\s*+\{{.*?"(?:format"\s*:\s*"{HAUL_FORMAT}"|symmetry"\s*:)')


def is_haul_file(path: FileName) -> bool:
    """Return whether a file starts as a search's file does. It may yet be damaged, or too new."""
    try:
        file = user_path(path)
        if not file.is_file():  # Looking at a pipe would use up its bytes.
            return False
        with file.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
    except (OSError, ValueError):
        return False
    return b"{" in head[:64] and bool(_HAUL_START.match(decode_text(head)))
