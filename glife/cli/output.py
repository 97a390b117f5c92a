"""Results go to standard output. Progress, notices and errors go to standard error."""

import contextlib
import datetime
import io
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from glife.system import ResourceError

if TYPE_CHECKING:
    from rich.progress import Progress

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


# A progress bar on standard error, if that is a terminal.

_PATIENCE = 0.3  # Seconds of work before a bar is worth showing.
_LONGEST = 1e9  # Seconds left.


class Bar:
    """Call it with the stage, the work done and the total."""

    def __init__(self, drawn: "Progress | None") -> None:
        self._drawn, self._due = drawn, time.monotonic() + _PATIENCE
        self._end: float | None = None
        self._task = drawn.add_task("", total=1.0, left="") if drawn else None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._drawn and self._task is not None and (now := time.monotonic()) >= self._due:
            self._due = now + 0.05
            left = self._end - now if self._end else self._drawn.tasks[0].time_remaining
            text = (
                ""
                if left is None
                else datetime.timedelta(seconds=round(min(max(left, 0), _LONGEST)))
            )
            self._drawn.update(
                self._task, description=stage, completed=done / max(total, 1), left=text
            )
            self._drawn.start()

    def pulse(self, stage: str) -> None:
        """Show that work is going on, whose total is not known."""
        if self._drawn and self._task is not None and (now := time.monotonic()) >= self._due:
            self._due = now + 0.05
            self._drawn.tasks[0].total = None
            self._drawn.update(self._task, description=stage)
            self._drawn.start()

    def foresee(self, seconds: float) -> None:
        """The time left, from someone who knows better than to assume an even pace."""
        self._end = time.monotonic() + seconds


@contextlib.contextmanager
def progress_bar(shown: bool = True) -> Iterator[Bar]:
    if not (shown and sys.stderr.isatty()):
        yield Bar(None)
        return
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    columns = (
        TextColumn("{task.description}", markup=False),  # It may hold a file's name.
        *Progress.get_default_columns()[1:-1],
        TextColumn("{task.fields[left]}", "progress.remaining"),
    )
    drawn = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    try:
        yield Bar(drawn)
    finally:
        with contextlib.suppress(OSError):
            drawn.stop()
