"""Results go to standard output. Progress, notices and errors go to standard error."""

import contextlib
import io
import json
import os
import re
import sys
from typing import Any

from glife.system import ResourceError

INTERRUPTED = 130

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _ClosedOutput(io.StringIO):
    def write(self, text: str) -> int:
        if text:
            raise ResourceError("standard output is closed, so the result has nowhere to go")
        return 0


def prepare_streams() -> None:
    # Where one is closed, the next file opened would get its number, and stray messages with it.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    if sys.stderr is None or sys.stderr.closed:
        sys.stderr = io.StringIO()
    if sys.stdout is None or sys.stdout.closed:
        sys.stdout = _ClosedOutput()
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names come in any script.


def harmless(text: str) -> str:
    """A file's own text must not steer the terminal."""
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)


def say(message: str) -> None:
    with contextlib.suppress(OSError):  # After a hang-up there is still work to keep.
        print(harmless(message), file=sys.stderr, flush=True)


def print_summary(text: str) -> None:
    """For a command whose real result is in a file, and so is no failure if it goes unheard."""
    if not isinstance(sys.stdout, _ClosedOutput):
        print(harmless(text))


def print_json(value: Any) -> None:
    print(json.dumps(value))
