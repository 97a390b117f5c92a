"""A shot: what every frame shows, as a function of the frame's number and of nothing else."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from glife.render import Camera, Look, Size
from glife.system import InputError

MAX_FRAMES = 1_000_000

# Told the stage of the work, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


# Shares of the way across the frame, and down it.
CAPTION_PLACES = {
    "bottom": (0.5, 1.0),
    "top": (0.5, 0.0),
    "middle": (0.5, 0.5),
    "bottom-left": (0.0, 1.0),
    "bottom-right": (1.0, 1.0),
    "top-left": (0.0, 0.0),
    "top-right": (1.0, 0.0),
}


class Caption(NamedTuple):
    text: str = ""
    size: float | None = None  # Pixels.
    place: str = "bottom"


class Moment(NamedTuple):
    generation: int
    camera: Camera
    caption: Caption = Caption()


@dataclass(frozen=True)
class Shot:
    size: Size
    frames: int
    moment: Callable[[int], Moment]  # Generations never go down.
    lead_in: int = 0  # Frames before the first, with negative numbers, that only give it a past.

    def led_in(self, earliest: int, look: Look, step: int | None = None) -> "Shot":
        """With as much of a past as the look shows, from the generations since `earliest`."""
        first = self.moment(0)
        wanted, room = look.lead_in(first.camera.zoom), first.generation - earliest
        if self.lead_in or not (wanted and room):
            return self
        step = step or self.moment(min(1, self.frames - 1)).generation - first.generation
        step = max(min(step, room // wanted), 1)

        def moment(number: int) -> Moment:
            if number >= 0:
                return self.moment(number)
            return Moment(first.generation + number * step, first.camera)

        return Shot(self.size, self.frames, moment, min(wanted, room // step))


def require_frames(frames: int) -> None:
    if frames > MAX_FRAMES:
        raise InputError(
            f"that is {frames:,} frames, over the limit of {MAX_FRAMES:,}; "
            "record a shorter run, or use a larger --step"
        )
