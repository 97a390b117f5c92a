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
from glife.system.tasks import Progress

if TYPE_CHECKING:
    import rich.progress

INTERRUPTED = 130

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_BAR_DELAY_SECONDS = 0.3  # Work that ends sooner shows no bar.
_BAR_REDRAW_SECONDS = 0.05
_MAX_SECONDS_LEFT = 1e9  # A forecast can be more than a timedelta holds.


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


class ProgressBar:
    """An `OnProgress` that draws a bar, which pulses while the total is not known.

    With no `display` it draws nothing. `progress_bar` makes one.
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
        if progress.seconds_left is not None:
            self.set_time_left(progress.seconds_left)
        now = time.monotonic()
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
        """Draw the bar. This is the `progress` argument of the public functions."""
        self(Progress(stage, done, total))

    def set_time_left(self, seconds: float) -> None:
        """Count down from a forecast, in place of the estimate that assumes an even pace."""
        self._forecast_end_time = time.monotonic() + seconds


def _format_time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    clamped = min(max(seconds, 0), _MAX_SECONDS_LEFT)
    return str(datetime.timedelta(seconds=round(clamped)))


@contextlib.contextmanager
def progress_bar(shown: bool = True) -> Iterator[ProgressBar]:
    """Give a bar on standard error, and erase it afterwards. It is drawn only on a terminal."""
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
