"""What the user asked of a recording, checked before any work is done."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from glife.core import Rect
from glife.core.limits import MAX_FRAME_SIDE
from glife.core.rect import as_size
from glife.recording.destination import Medium
from glife.render import Look, Size
from glife.render.camera import MIN_ZOOM
from glife.system import InputError

FPS_RANGE = 0.01, 240.0
CELL_RANGE = MIN_ZOOM, float(MAX_FRAME_SIDE)


@dataclass(frozen=True)
class Request:
    """None leaves the choice to glife."""

    medium: Medium
    start: int
    generations: int | None
    step: int | None
    fps: float | None
    region: Rect | None
    frame: Size | None
    cell: float | None
    zoom_to: Rect | None
    follow: bool
    loop: bool
    look: Look
    trails: bool

    def __post_init__(self) -> None:
        asked = {
            "--zoom-to": self.zoom_to is not None,
            "--follow": self.follow,
            "--loop": self.loop,
        }
        moves = [name for name, given in asked.items() if given]
        if len(moves) > 1:
            raise InputError(f"{moves[0]} and {moves[1]} each steer the camera; choose one")
        if moves and self.medium == "still":
            raise InputError(f"{moves[0]} needs a film; record to .gif, .mp4 or frame-%04d.png")
        if self.follow and self.region:
            raise InputError("--follow chooses what is in view; drop --region")
        if self.loop and self.generations is not None:
            raise InputError("--loop records exactly one period; drop --generations")
        if self.generations == 0 and self.medium != "still":
            raise InputError("a film needs at least 1 generation")


def number_between(value: Any, what: str, limits: tuple[float, float]) -> float:
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not real or not limits[0] <= value <= limits[1]:
        raise InputError(
            f"{what} must be a number from {limits[0]:g} to {limits[1]:g}, not {value!r:.60}"
        )
    return float(value)


def as_frame(value: Sequence[int] | str) -> Size:
    width, height = as_size(value, "a frame's size")
    if max(width, height) > MAX_FRAME_SIDE:
        raise InputError(
            f"a frame of {width:,} x {height:,} is over the limit of {MAX_FRAME_SIDE} x "
            f"{MAX_FRAME_SIDE}; use a smaller --frame, --cell or --region"
        )
    return width, height
