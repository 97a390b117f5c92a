"""Labels, which are text that is pinned to cells, and where each one's cell is in a frame.

A *zoom* is in pixels per cell, and a `frame_size` is a width and a height in pixels.
"""

import functools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from glife.core import Rect, Topology, rect_from_corners
from glife.core.hexagons import drawn_size
from glife.core.topology import BoardImage, board_images
from glife.render import Camera, Size
from glife.render.camera import Coordinate

Point = tuple[float, float]

# The direction (dx, dy) from a cell to its label, by the name of the side.
LABEL_SIDES = {"above": (0, -1), "below": (0, 1), "left": (-1, 0), "right": (1, 0), "on": (0, 0)}
FONT_SIZE_RANGE = 4.0, 400.0  # The smallest and largest font sizes, in pixels.
ONE_CELL = Rect(0, 0, 1, 1)  # The extent of a label that names only its own cell.
MAX_LABEL_WIDTH_EMS = 40  # The width at which a label wraps, as a multiple of its font size.
MAX_TEXT_WIDTH_FRACTION = 0.9  # Labels and captions wrap at this fraction of the frame's width.
_LABEL_FADE_SECONDS = 0.3  # How long a label takes to fade in or out.
# A label that has a `zoom` starts to fade when the camera's zoom is this many *octaves*, or factors
# of two, away from it.
_LABEL_FADE_START_OCTAVES = 1.0
_LABEL_FADE_END_OCTAVES = 2.0  # The octaves away at which such a label has faded completely.
# The most generations for which a label moves, so that its position fits a float.
_MAX_LABEL_TRAVEL_GENERATIONS = 2**200
_MAX_FLOAT_GENERATIONS = 2**24  # For longer times, a label's travel is worked out in Fractions.
_MAX_VELOCITY_DENOMINATOR = 10**8  # A velocity is read as the nearest fraction within this limit.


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
    # From `at` to the near edge of the text, in cells, in place of `side`. A line joins the two.
    offset: tuple[float, float] | None = None
    # The cells of the object that it names, counted from `at`. The text and the line keep off them.
    # None stands for the one cell `at`.
    extent: Rect | None = None

    @property
    def moves(self) -> bool:
        """Whether it has a velocity."""
        return any(self.velocity)

    def at_generation(self, generation: int, topology: Topology) -> "CellLabel":
        """Return the same label, with `at` where it has moved to by `generation`.

        It crosses a board's joined edges as a spaceship does, so a twist also changes its velocity.
        """
        if not self.moves:
            return self
        limit = _MAX_LABEL_TRAVEL_GENERATIONS
        elapsed = max(-limit, min(generation - self.since, limit))
        x = _travel(self.at[0], self.velocity[0], elapsed)
        y = _travel(self.at[1], self.velocity[1], elapsed)
        if topology.kind == "plane":
            return replace(self, at=(float(x), float(y)), since=generation)
        at, image = _wrap(x, y, topology)
        left, top, width, height = self.extent or ONE_CELL
        first = _turn(image, left, top)
        last = _turn(image, left + width - 1, top + height - 1)
        return replace(
            self,
            at=at,
            since=generation,
            velocity=_turn(image, *self.velocity),
            extent=self.extent and rect_from_corners(*map(int, (*first, *last))),
        )


class Box(NamedTuple):
    """An upright rectangle, in pixels that need not be whole."""

    x: float  # Its middle.
    y: float
    half_width: float
    half_height: float


class PlacedLabel(NamedTuple):
    """A label that shows in one frame, with all its lengths in that frame's pixels."""

    text: str
    x: int  # The pixel in the middle of its cell.
    y: int
    size: int  # The font size.
    max_width: int  # The width at which the text wraps, unless it scales with the cells.
    # The direction from the cell to the text, which is (0, 0) if the text is on the cell.
    direction: Point
    offset: Point  # From the cell to the near edge of the text, or (0, 0) for as near as it may be.
    extent: Box  # The object that it names.
    opacity: float  # The opacity, from 0 to 1.
    scales_with_cells: bool
    number: int  # Its index among the labels that were given.


def default_label_size(frame_size: Size) -> int:
    """Return the font size of a label that has none of its own."""
    width, height = frame_size
    return max(11, min(height // 28, width // 40))


def iter_placed_labels(
    labels: Iterable[CellLabel],
    camera: Camera,
    frame_size: Size,
    generation: int,
    topology: Topology,
    *,
    seconds: float | None = None,
    scale: float = 1.0,
    film_size: Size | None = None,
) -> Iterator[PlacedLabel]:
    """Yield the position, font size and opacity of each label that shows in one frame.

    `seconds` is the frame's time, or None to ignore the labels' times. `scale` is the size of this
    frame relative to the frame for which the labels' font sizes were given. If the frame shows more
    than a film will, `film_size` is the part that the text is to suit.
    """
    width, height = frame_size
    film_size = film_size or frame_size
    default_font_size = default_label_size(film_size)
    max_width = int(film_size[0] * MAX_TEXT_WIDTH_FRACTION)
    for number, given in enumerate(labels):
        first, last = given.generations or (generation, generation)
        exact_size = given.size * scale if given.size else default_font_size
        opacity = 1.0 if seconds is None else _opacity_at_time(given, seconds)
        if given.zoom:
            magnification = camera.zoom / scale / given.zoom
            exact_size *= magnification
            opacity *= _opacity_at_magnification(magnification)
        if not first <= generation <= last or opacity <= 0 or exact_size < FONT_SIZE_RANGE[0]:
            continue
        label = given.at_generation(generation, topology)
        exact_x, exact_y = camera.pixel_at(label.at[0] + 0.5, label.at[1] + 0.5, frame_size)
        x = math.floor(exact_x)
        y = math.floor(exact_y)
        offset = camera.offset_in_pixels(*label.offset) if label.offset else (0.0, 0.0)
        extent = _extent_in_pixels(label.extent or ONE_CELL, camera, x, y)
        reach = math.hypot(*offset) + 2 * (extent.half_width + extent.half_height)
        if not (
            -width - reach < x < 2 * width + reach and -height - reach < y < 2 * height + reach
        ):
            continue
        size = round(min(exact_size, FONT_SIZE_RANGE[1]))
        direction = offset if any(offset) else LABEL_SIDES[label.side]
        yield PlacedLabel(
            label.text,
            x,
            y,
            size,
            min(MAX_LABEL_WIDTH_EMS * size, max_width),
            direction,
            offset,
            extent,
            opacity,
            bool(label.zoom),
            number,
        )


def _extent_in_pixels(extent: Rect, camera: Camera, x: int, y: int) -> Box:
    """Return the box round the cells of `extent`, which count from the cell at the pixel (x, y)."""
    middle_x, middle_y = extent.centre
    dx, dy = camera.offset_in_pixels(middle_x - 0.5, middle_y - 0.5)
    width, height = drawn_size(extent.width, extent.height, hexagonal=camera.hexagonal)
    return Box(x + dx, y + dy, width * camera.zoom / 2, height * camera.zoom / 2)


def _travel(start: float, speed: float, generations: int) -> Coordinate:
    """Return a coordinate after some generations. After very many it is an exact Fraction."""
    if abs(generations) < _MAX_FLOAT_GENERATIONS:
        return start + speed * generations
    return Fraction(start) + _as_fraction(speed) * generations


@functools.lru_cache(maxsize=64)
def _as_fraction(speed: float) -> Fraction:
    """Return the simple fraction, such as 1/3, that a speed was rounded from."""
    simple = Fraction(speed).limit_denominator(_MAX_VELOCITY_DENOMINATOR)
    return simple if float(simple) == speed else Fraction(speed)


def _wrap(x: Coordinate, y: Coordinate, topology: Topology) -> tuple[Point, BoardImage]:
    """Return the place on a board with joined edges that shows at (x, y), however far off that is.

    Also return the transform of the copy of the board that (x, y) lies in.
    """
    board = topology.rect
    half_cell = Fraction(1, 2)
    # The copies repeat after two boards each way. A torus's shift slides each row or column.
    width = 2 * topology.width
    height = 2 * topology.height
    slide = 2 * topology.shift if topology.kind == "torus" else 0
    if height and topology.axis == "x":
        rows = int((y + half_cell + topology.height) // height)
        x += rows * slide
        y -= rows * height
    if width:
        columns = int((x + half_cell + topology.width) // width)
        x -= columns * width
        y += columns * slide if topology.axis == "y" else 0
    if height and topology.axis == "y":
        y -= int((y + half_cell + topology.height) // height) * height
    images = _board_images(topology)
    for image in images:
        turned_x, turned_y = _turn(image, float(x), float(y))
        at = turned_x + image.dx, turned_y + image.dy
        if board.x <= at[0] + 0.5 <= board.right and board.y <= at[1] + 0.5 <= board.bottom:
            return at, image
    return (float(x), float(y)), images[0]  # It is past the largest coordinate of an infinite side.


_board_images = functools.lru_cache(maxsize=8)(board_images)


def _turn(image: BoardImage, dx: float, dy: float) -> Point:
    """Return a vector in a copy of the board, as it is on the board itself."""
    if image.swap:
        dx, dy = dy, dx
    return image.sign_x * dx, image.sign_y * dy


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
