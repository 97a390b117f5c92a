"""Results go to standard output. Progress, notices and errors go to standard error."""

import contextlib
import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PATIENCE = 0.3  # Seconds of work before a bar is worth showing.


def harmless(text: str) -> str:
    """A file's own text must not steer the terminal."""
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value))


@contextlib.contextmanager
def progress_bar(shown: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function of the stage, the work done and the total. It draws only on a terminal."""
    if not (shown and sys.stderr.isatty()):
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task, due = bar.add_task(""), time.monotonic() + _PATIENCE

    def report(stage: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 0.05
            bar.update(task, description=stage, completed=done, total=total or None)
            bar.start()

    try:
        yield report
    finally:
        bar.stop()
