"""A shot: what every frame shows, as a function of the frame's number and of nothing else."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from glife.render import Camera, Size
from glife.system import InputError

MAX_FRAMES = 1_000_000

# Told the stage of the work, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


class Moment(NamedTuple):
    generation: int
    camera: Camera
    caption: str = ""


@dataclass(frozen=True)
class Shot:
    size: Size
    frames: int
    moment: Callable[[int], Moment]  # Generations never go down.
    lead_in: int = 0  # Frames before the first, with negative numbers, that only warm the trails.


def require_frames(frames: int) -> None:
    if frames > MAX_FRAMES:
        raise InputError(
            f"that is {frames:,} frames, over the limit of {MAX_FRAMES:,}; "
            "record a shorter run, or use a larger --step"
        )
