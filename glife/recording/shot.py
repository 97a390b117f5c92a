"""A shot: what every frame of a recording shows, as a pure function of the frame's number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from glife.core import Rect, Topology
from glife.render import Camera, RenderStyle, Size
from glife.system import InputError

MAX_FRAMES = 1_000_000  # The most frames in one recording.
# Where a caption goes, as fractions of the way across the frame and down it.
CAPTION_PLACES = {
    "bottom": (0.5, 1.0),
    "top": (0.5, 0.0),
    "middle": (0.5, 0.5),
    "bottom-left": (0.0, 1.0),
    "bottom-right": (1.0, 1.0),
    "top-left": (0.0, 0.0),
    "top-right": (1.0, 0.0),
}
# The largest ratio of a board's side to its pattern's at which the whole board is shown.
_MAX_BOARD_TO_PATTERN_RATIO = 8


class Caption(NamedTuple):
    """A piece of text at a fixed place in the frame."""

    text: str = ""
    size: float | None = None  # The font size in pixels, or None to suit the frame.
    place: str = "bottom"  # A key of CAPTION_PLACES.

    def font_size(self, frame_size: Size) -> int:
        """Return the font size in pixels at which it is drawn in a frame of this size."""
        width, height = frame_size
        return round(self.size or max(11, min(height // 22, width // 30)))


class FramePlan(NamedTuple):
    """What one frame shows."""

    generation: int
    camera: Camera
    caption: Caption = Caption()


@dataclass(frozen=True)
class Shot:
    """The plan of a whole recording: the size and number of its frames, and what each shows."""

    size: Size  # The frames' width and height, in pixels.
    frame_count: int  # The number of frames that are written.
    # A function from a frame's number to its plan. Later frames never show earlier generations.
    plan_frame: Callable[[int], FramePlan]
    # The length of the *lead-in*: the frames with negative numbers, which are rendered but not
    # written. They let the first frame show what depends on earlier ones, such as the fading trails
    # of dead cells.
    lead_in_frames: int = 0

    def with_lead_in(
        self, earliest_generation: int, style: RenderStyle, step: int | None = None
    ) -> "Shot":
        """Return the shot with the lead-in that `style` needs, from `earliest_generation` on.

        The lead-in's frames are at most `step` generations apart. By default, `step` is the number
        of generations between frames 0 and 1.
        """
        first = self.plan_frame(0)
        wanted_frames = style.lead_in_frames(first.camera.zoom)
        available_generations = first.generation - earliest_generation
        if self.lead_in_frames or not (wanted_frames and available_generations):
            return self
        step = step or self.plan_frame(min(1, self.frame_count - 1)).generation - first.generation
        step = max(min(step, available_generations // wanted_frames), 1)

        def plan_frame(number: int) -> FramePlan:
            if number >= 0:
                return self.plan_frame(number)
            return FramePlan(first.generation + number * step, first.camera)

        lead_in_frames = min(wanted_frames, available_generations // step)
        return Shot(self.size, self.frame_count, plan_frame, lead_in_frames)


def check_frame_count(frame_count: int) -> None:
    """Raise an InputError if a recording would have too many frames."""
    if frame_count > MAX_FRAMES:
        raise InputError(
            f"that is {frame_count:,} frames, over the limit of {MAX_FRAMES:,}; "
            "record a shorter run, or use a larger --step"
        )


def scene_rect(bounds: Rect | None, topology: Topology) -> Rect | None:
    """Return the cells worth showing, given the pattern's bounding box `bounds`.

    That is the whole of a finite board, unless the pattern is tiny on it, and otherwise `bounds`.
    """
    if not (topology.width and topology.height):
        return bounds
    board = topology.rect
    if bounds is None:
        return board
    pattern_side = max(bounds.width, bounds.height)
    is_tiny = _MAX_BOARD_TO_PATTERN_RATIO * pattern_side < max(board.width, board.height)
    return bounds if is_tiny else board
