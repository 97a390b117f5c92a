"""One command, as keys, menus and buttons see it."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    label: str
    run: Callable[[], object]
    possible: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None
    any_time: bool = False  # It leaves the document alone, so it works during a job or a stroke.
