"""A shot: what every frame shows, as a function of the frame's number and of nothing else."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from glife.core import Rect, Topology, centred
from glife.recording.options import Request, as_frame
from glife.render import Camera, Look, Size
from glife.system import InputError

MAX_FRAMES = 1_000_000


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
        wanted, room = look.lead_in_frames(first.camera.zoom), first.generation - earliest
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


# Choosing a frame's size and a camera for some cells.

_WIDE = {"gif": (640, 360), "mp4": (1280, 720), "frames": (1280, 720), "still": (1280, 720)}
_LONGEST_SIDE = {"gif": 640, "frames": 1280, "still": 1280}
_LARGEST_CELL = 32
_SMOOTHING = 15  # Frames on each side.


def scene_of(area: Rect | None, topology: Topology) -> Rect | None:
    """The board, if cells in `area` would not be lost on it; else `area`."""
    if topology.width and topology.height:
        board = topology.rect
        if area is None or 8 * max(area.width, area.height) >= max(board.width, board.height):
            return board
    return area


def stage(bounds: Iterable[Rect | None], topology: Topology) -> Rect:
    """The scene that all these bounds make, with a margin unless it is the board."""
    found = [rect for rect in bounds if rect]
    area = scene_of(functools.reduce(Rect.union, found) if found else None, topology)
    if area == topology.rect:
        return topology.rect
    area = area or centred(8, 8)
    return area.grown(max(2, max(area.width, area.height) // 30))


def wide_frame(request: Request) -> Size:
    return request.frame or _WIDE[request.medium]


def fixed_view(area: Rect, request: Request) -> tuple[Size, Camera]:
    """A frame and a camera that show `area`, with whole pixels to a cell where glife may choose."""
    zoom, size = request.cell, request.frame
    if zoom is None and (size or request.medium == "mp4"):
        size = wide_frame(request)
        zoom = Camera.framing(area, size).zoom
        if request.region is None:
            zoom = _whole(zoom, request)
    elif zoom is None:
        zoom = _whole(_LONGEST_SIDE[request.medium] / max(area.width, area.height), request)
    size = size or as_frame([max(1, round(side * zoom)) for side in (area.width, area.height)])
    return size, Camera(*area.centre, zoom).snapped(size)


def following(bounds: Sequence[Rect | None], size: Size, cell: float | None) -> NDArray[np.float64]:
    """x, y and zoom for each frame: smooth, and with every frame's bounds in view."""
    last = next((rect for rect in bounds if rect), centred(8, 8))
    boxes = np.array([last := rect or last for rect in bounds], np.float64)
    middles, halves = boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:] / 2
    centres = middles[0] + _smoothed(middles - middles[0], mode="reflect", reflect_type="odd")
    reach = ((abs(middles - centres) + halves) * 1.12 + 3) / np.divide(size, 2)
    # An average of running maxima is never below the value itself, so nothing leaves the frame.
    needed = np.pad(np.log(reach.max(axis=1)), 2 * _SMOOTHING, mode="edge")
    held = sliding_window_view(needed, 4 * _SMOOTHING + 1).max(axis=1)
    zooms = np.minimum(np.exp(-_smoothed(held[:, None], mode="edge")), _LARGEST_CELL)
    return np.column_stack([centres, np.full(len(boxes), cell) if cell else zooms])


def _smoothed(values: NDArray[np.float64], **padding: Any) -> NDArray[np.float64]:
    bell = np.hanning(4 * _SMOOTHING + 1)
    padded = np.pad(values, [(2 * _SMOOTHING, 2 * _SMOOTHING), (0, 0)], **padding)
    return np.column_stack([np.convolve(column, bell / bell.sum(), "valid") for column in padded.T])


def _whole(zoom: float, request: Request) -> float:
    if zoom < 1:
        return zoom
    # An MP4 keeps colour for pairs of pixels, so even cells stay sharper.
    unit = 2 if request.medium == "mp4" and zoom >= 6 else 1
    return min(unit * math.floor(zoom / unit), _LARGEST_CELL)
