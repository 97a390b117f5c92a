"""A recording's options in their checked form, and the limits on their values."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from glife.core import Rect
from glife.core.limits import MAX_FRAME_SIDE
from glife.core.rect import as_size
from glife.recording.destination import OutputFormat
from glife.render import RenderStyle, Size
from glife.render.camera import MIN_ZOOM
from glife.system import InputError

DEFAULT_GIF_FPS = 20.0
DEFAULT_FPS = 30.0  # The default frame rate of every format but GIF.
FPS_RANGE = 0.01, 240.0  # The lowest and highest frame rates.
ZOOM_RANGE = MIN_ZOOM, float(MAX_FRAME_SIDE)  # The lowest and highest zooms, in pixels per cell.


@dataclass(frozen=True)
class CheckedOptions:
    """A recording's options, each valid and none in conflict. None leaves the choice to glife."""

    output_format: OutputFormat
    start: int  # The first generation.
    generations: int | None  # How many generations to record.
    step: int | None  # Generations from one frame to the next.
    fps: float | None
    region: Rect | None  # The cells in view.
    frame_size: Size | None  # The width and height in pixels.
    zoom: float | None  # Pixels per cell. The user gives it as the option `cell`.
    # The region on which the camera ends, after moving there from `region`. None is no such move.
    zoom_to: Rect | None
    follow: bool  # Whether the camera keeps the pattern in view.
    loop: bool  # Whether to record exactly one period.
    style: RenderStyle  # The colour theme, the grid lines and the brightness when zoomed out.
    has_trails: bool  # Whether cells that have died leave fading trails, with this theme and rule.
    hexagonal: bool  # Whether the cells are drawn as hexagons, with these options and this rule.

    def __post_init__(self) -> None:
        is_given = {
            "--zoom-to": self.zoom_to is not None,
            "--follow": self.follow,
            "--loop": self.loop,
        }
        moves = [name for name, given in is_given.items() if given]
        if len(moves) > 1:
            raise InputError(f"{moves[0]} and {moves[1]} each move the camera; choose one")
        if moves and self.output_format == "still":
            raise InputError(
                f"{moves[0]} needs an animation; record to .gif, .mp4 or frame-%04d.png"
            )
        if self.follow and self.region:
            raise InputError("--follow chooses what is in view; drop --region")
        if self.loop and self.generations is not None:
            raise InputError("--loop records exactly one period; drop --generations")
        if self.generations == 0 and self.output_format != "still":
            raise InputError("an animation needs at least 1 generation")


def as_number_in_range(value: Any, name: str, limits: tuple[float, float]) -> float:
    """Return `value` as a float, or raise an InputError about `name` if it is outside `limits`."""
    low, high = limits
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not is_number or not low <= value <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r:.60}")
    return float(value)


def as_frame_size(value: Sequence[int] | str) -> Size:
    """Check a frame's size in pixels, given as two numbers or as text such as "640x360"."""
    width, height = as_size(value, "a frame's size")
    if max(width, height) > MAX_FRAME_SIDE:
        raise InputError(
            f"a frame of {width:,} x {height:,} is over the limit of {MAX_FRAME_SIDE} x "
            f"{MAX_FRAME_SIDE}; use a smaller --frame, --cell or --region"
        )
    return width, height
