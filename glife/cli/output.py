"""What a command prints: results on standard output, and progress and errors on standard error.

This module is imported before Ctrl+C is handled, so it must stay quick to import.
"""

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
from glife.system.tasks import Progress

if TYPE_CHECKING:
    import rich.progress

INTERRUPTED_STATUS = 130  # The exit status after Ctrl+C, as shells report it.

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # All but tab and newline.
# A word that is longer than any path, such as a weighted rule's name. The group is its start.
_OVERLONG_WORD = re.compile(r"(?<!\S)(\S{60})\S{5000,}")
_BAR_DELAY_SECONDS = 0.3  # Work that ends sooner shows no bar.
_BAR_REDRAW_SECONDS = 0.05  # The least time between two drawings of the bar.
_STDERR_DESCRIPTOR = 2  # The highest of the three standard file descriptors.
_MAX_SECONDS_LEFT = 1e9  # The cap on the time left that is shown, so that a timedelta can hold it.


class _ClosedOutput(io.StringIO):
    """A substitute for a closed standard output. Writing to it raises a clear error."""

    def write(self, text: str) -> int:
        if text:
            raise ResourceError("standard output is closed, so the result has nowhere to go")
        return 0


def prepare_streams() -> None:
    """Make the standard streams safe to use, even if the process started with some closed."""
    # The next file opened would get a closed stream's descriptor, and stray messages with it.
    descriptor = os.open(os.devnull, os.O_RDWR)
    while descriptor <= _STDERR_DESCRIPTOR:
        os.set_inheritable(descriptor, True)
        descriptor = os.open(os.devnull, os.O_RDWR)
    os.close(descriptor)
    if sys.stderr is None or sys.stderr.closed:
        sys.stderr = io.StringIO()
    if sys.stdout is None or sys.stdout.closed:
        sys.stdout = _ClosedOutput()
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may be in any alphabet.


def sanitise(text: str) -> str:
    """Replace control characters, so that text from a file cannot give the terminal commands."""
    return _CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)


def print_to_stderr(message: str) -> None:
    """Print a notice or an error on standard error, and ignore any failure to do so."""
    message = _OVERLONG_WORD.sub(r"\1...", message)
    with contextlib.suppress(OSError):  # After a hang-up there is still work to save.
        print(sanitise(message), file=sys.stderr, flush=True)


def print_summary(text: str) -> None:
    """Print a summary of a result that was saved to a file. Do nothing if stdout is closed."""
    if not isinstance(sys.stdout, _ClosedOutput):
        print(sanitise(text))


def print_json(value: Any) -> None:
    """Print a value on standard output, as one line of JSON."""
    print(json.dumps(value))


class ProgressBar:
    """A progress callback that draws a bar, which pulses while the total is not known.

    `display` is the rich display to draw on, or None to draw nothing. Make one with `progress_bar`.
    """

    def __init__(self, display: "rich.progress.Progress | None") -> None:
        self._display = display
        self._next_draw_time = time.monotonic() + _BAR_DELAY_SECONDS
        self._forecast_end_time: float | None = None
        if display is not None:
            display.add_task("", total=1.0, left="")

    def __call__(self, progress: Progress) -> None:
        if self._display is None:
            return
        now = time.monotonic()
        if progress.seconds_left is not None:
            # Count down from this, in place of rich's estimate, which assumes a steady speed.
            self._forecast_end_time = now + progress.seconds_left
        if now < self._next_draw_time:
            return
        self._next_draw_time = now + _BAR_REDRAW_SECONDS
        task = self._display.tasks[0]
        task.total = None if progress.total is None else 1.0  # rich's `update` cannot set None.
        end_time = self._forecast_end_time
        seconds_left = task.time_remaining if end_time is None else end_time - now
        self._display.update(
            task.id,
            description=progress.stage,
            completed=progress.fraction or 0,
            left=_format_time_left(seconds_left),
        )
        self._display.start()

    def show_stage(self, stage: str, done: int, total: int) -> None:
        """Draw the bar, labelled `stage`, with `done` out of `total` units of work finished.

        This suits the `progress` callback of the Python API.
        """
        self(Progress(stage, done, total))


def _format_time_left(seconds: float | None) -> str:
    """Return the time as H:MM:SS, or "" if it is unknown (None)."""
    if seconds is None:
        return ""
    clamped = min(max(seconds, 0), _MAX_SECONDS_LEFT)
    return str(datetime.timedelta(seconds=round(clamped)))


@contextlib.contextmanager
def progress_bar(shown: bool = True) -> Iterator[ProgressBar]:
    """Yield a progress bar that draws on standard error, and erase it when the block ends.

    It is drawn only if `shown` is true and standard error is a terminal.
    """
    if not (shown and sys.stderr.isatty()):
        yield ProgressBar(None)
        return
    import rich.console
    import rich.progress

    display = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),  # It may hold a file's name.
        *rich.progress.Progress.get_default_columns()[1:-1],
        rich.progress.TextColumn("{task.fields[left]}", "progress.remaining"),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    try:
        yield ProgressBar(display)
    finally:
        with contextlib.suppress(OSError):
            display.stop()
