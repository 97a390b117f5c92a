"""Labels, which are text that is pinned to cells, and where each shows in a frame.

A *zoom* is in pixels per cell, and a `frame_size` is a width and a height in pixels.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from glife.core import Rect
from glife.render import Camera, Size

# The direction (dx, dy) from a cell to its label, by the name of the side.
LABEL_SIDES = {"above": (0, -1), "below": (0, 1), "left": (-1, 0), "right": (1, 0), "on": (0, 0)}
FONT_SIZE_RANGE = 4.0, 400.0  # The smallest and largest font sizes, in pixels.
_LABEL_FADE_SECONDS = 0.3  # How long a label takes to fade in or out.
# A label that has a `zoom` starts to fade when the camera's zoom is this many *octaves*, or factors
# of two, away from it.
_LABEL_FADE_START_OCTAVES = 1.0
_LABEL_FADE_END_OCTAVES = 2.0  # The octaves away at which such a label has faded completely.
# The most generations for which a label moves, so that its position fits a float.
_MAX_LABEL_TRAVEL_GENERATIONS = 2**200


@dataclass(frozen=True)
class CellLabel:
    """A piece of text that is pinned to a cell, and may move with a spaceship."""

    text: str
    at: tuple[float, float]  # The cell that it is pinned to at generation `since`.
    side: str = "above"  # Which side of the cell it is on: "above", "below", "left", "right", "on".
    size: float | None = None  # The font size in pixels, or None to suit the frame.
    start: float | None = None  # When it appears, in seconds.
    end: float | None = None  # When it disappears, in seconds.
    generations: tuple[int, int] | None = None  # The first and last generations at which it shows.
    velocity: tuple[float, float] = (0.0, 0.0)  # In cells a generation.
    since: int = 0  # The generation at which it is on the cell `at`.
    # The zoom at which the text has its `size`, if it is to scale with the cells. With None its
    # size is fixed.
    zoom: float | None = None
    # From `at` to the text, in cells, in place of `side`. A line joins the two.
    offset: tuple[float, float] | None = None
    # The cells of the object that it names, counted from `at`. The text and the line keep off them.
    # None stands for the one cell `at`.
    extent: Rect | None = None


class PlacedLabel(NamedTuple):
    """A label as it is to be drawn in one frame."""

    text: str
    x: float  # The position of the middle of its cell, in pixels.
    y: float
    size: float  # The font size in pixels.
    side: tuple[int, int]  # The direction from the cell to the text.
    opacity: float  # The opacity, from 0 to 1.


def iter_placed_labels(
    labels: Iterable[CellLabel],
    camera: Camera,
    frame_size: Size,
    generation: int,
    seconds: float | None = None,
    scale: float = 1.0,
) -> Iterator[PlacedLabel]:
    """Yield the position, font size and opacity of each label that shows in one frame.

    `seconds` is the frame's time, or None to ignore the labels' times. `scale` is the size of this
    frame relative to the frame for which the labels' font sizes were given.
    """
    width, height = frame_size
    default_font_size = max(11, min(height // 28, width // 40))
    for label in labels:
        first, last = label.generations or (generation, generation)
        font_size = label.size * scale if label.size else default_font_size
        opacity = 1.0 if seconds is None else _opacity_at_time(label, seconds)
        if label.zoom:
            magnification = camera.zoom / scale / label.zoom
            font_size *= magnification
            opacity *= _opacity_at_magnification(magnification)
        if not first <= generation <= last or opacity <= 0 or font_size < FONT_SIZE_RANGE[0]:
            continue
        elapsed = min(generation - label.since, _MAX_LABEL_TRAVEL_GENERATIONS)
        cell_x = label.at[0] + 0.5 + label.velocity[0] * elapsed
        cell_y = label.at[1] + 0.5 + label.velocity[1] * elapsed
        x, y = camera.pixel_at(cell_x, cell_y, frame_size)
        if -width < x < 2 * width and -height < y < 2 * height:
            font_size = min(font_size, FONT_SIZE_RANGE[1])
            yield PlacedLabel(label.text, x, y, font_size, LABEL_SIDES[label.side], opacity)


def _opacity_at_time(label: CellLabel, seconds: float) -> float:
    """Return a label's opacity as it fades in and out. It is 0 or less outside its times."""
    since_start = seconds - label.start if label.start else math.inf
    until_end = math.inf if label.end is None else label.end - seconds
    return min(min(since_start, until_end) / _LABEL_FADE_SECONDS, 1.0)


def _opacity_at_magnification(magnification: float) -> float:
    """Return a label's opacity when the camera's zoom is `magnification` times the label's.

    It is 0 or less once the label has faded out.
    """
    octaves_left = _LABEL_FADE_END_OCTAVES - abs(math.log2(magnification))
    return min(octaves_left / (_LABEL_FADE_END_OCTAVES - _LABEL_FADE_START_OCTAVES), 1.0)
