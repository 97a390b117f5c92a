"""Where the labels, the caption and the counter go in a frame. Films and the editor both use this.

A *caption* has a fixed place in the frame, and a *label* is pinned to a cell. A label's *leader* is
the line from its text to the object that it names. Lengths are in the frame's pixels, and `font`
names a font file, or is None for the default font.
"""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from glife.core import Rect
from glife.recording.labels import (
    MAX_LABEL_WIDTH_EMS,
    MAX_TEXT_WIDTH_FRACTION,
    Box,
    PlacedLabel,
    Point,
)
from glife.recording.shot import CAPTION_PLACES, Caption
from glife.recording.text_blocks import TextBlock, with_font_size, wrap_text
from glife.render import Size

# The opacity above which a label has a box or an outline behind it. A fainter one has none, so that
# the cells show.
_BACKDROP_OPACITY_THRESHOLD = 0.5
# These three are multiples of the font size.
_GAP_EMS = 0.25  # Between a leader and its object, and between a label and the frame's edge.
_MIN_LEADER_EMS = 1.0
_LEADER_THICKNESS_EMS = 1 / 14
# An offset is at least this fraction of the way to the middle of its text, to keep its direction.
_MIN_OFFSET_FRACTION = 0.05
_WRAPPING_FONT_SIZE = 18  # The size at which a label that scales with the cells is wrapped.


class Leader(NamedTuple):
    """A straight line from beside an object to the text that names it."""

    start: Point
    end: Point
    thickness: int


class LaidOutText(NamedTuple):
    """A label, a caption or the counter, at its place in a frame."""

    block: TextBlock
    rect: Rect
    # What is behind the letters, in the background's colour: a whole box, or a thin outline.
    backdrop: Literal["box", "outline"] | None = "box"
    opacity: float = 1.0  # Of the letters and the leader, from 0 to 1.
    leader: Leader | None = None


def lay_out_frame(
    frame_size: Size,
    labels: Iterable[PlacedLabel],
    font: str | None,
    caption: Caption | None = None,
    counter: tuple[int, int] | None = None,
) -> list[LaidOutText]:
    """Return all the text of a frame, from back to front, starting with one item for each label.

    `counter` is the generation and the population, if they are to be shown.
    """
    texts = [lay_out_label(frame_size, label, font) for label in labels]
    first_free_row = 0
    if counter:
        texts.append(_lay_out_counter(frame_size, *counter, font))
        first_free_row = texts[-1].rect.bottom
    if caption and caption.text:
        texts.append(_lay_out_caption(frame_size, caption, font, first_free_row))
    return texts


def lay_out_label(frame_size: Size, label: PlacedLabel, font: str | None) -> LaidOutText:
    """Put a label's text on its cell, or clear of its object with a leader."""
    if label.scales_with_cells:  # It keeps its line breaks at every zoom.
        max_width = MAX_LABEL_WIDTH_EMS * _WRAPPING_FONT_SIZE
        block = wrap_text(label.text, _WRAPPING_FONT_SIZE, max_width, font)
        block = with_font_size(block, label.size)
    else:
        block = wrap_text(label.text, label.size, label.max_width, font)
    width, height = block.size
    has_backdrop = label.opacity > _BACKDROP_OPACITY_THRESHOLD
    box = Box(label.x, label.y, width / 2, height / 2)
    if not any(label.direction):
        if not label.scales_with_cells:
            box = _moved_into_frame(box, label, frame_size)
        return LaidOutText(block, _to_rect(box), "outline" if has_backdrop else None, label.opacity)
    box = _place_beside_object(box, label, frame_size)
    backdrop: Literal["box"] | None = "box" if has_backdrop else None
    return LaidOutText(block, _to_rect(box), backdrop, label.opacity, _leader_to(box, label))


def offset_for_text_at(middle: Point, size: Size) -> Point:
    """Return the offset that puts the middle of a label's text at `middle`, counted from its cell.

    `size` is the text's width and height.
    """
    if not any(middle):
        return 0.0, 0.0
    inside_text = _distance_out_of(Box(0, 0, size[0] / 2, size[1] / 2), (0, 0), middle)
    fraction = max(1 - inside_text, _MIN_OFFSET_FRACTION)
    return middle[0] * fraction, middle[1] * fraction


def _lay_out_caption(frame_size: Size, caption: Caption, font: str | None, top: int) -> LaidOutText:
    """Put the caption in its place, but no higher than the pixel row `top`."""
    width, height = frame_size
    font_size = caption.font_size(frame_size)
    block = wrap_text(caption.text, font_size, int(width * MAX_TEXT_WIDTH_FRACTION), font)
    margin = height // 20
    across, down = CAPTION_PLACES[caption.place]
    x = margin + math.floor(across * (width - 2 * margin - block.size[0]))
    y = margin + math.floor(down * (height - 2 * margin - block.size[1]))
    x = min(x, width - block.size[0])  # A tall frame's margin may leave too little room.
    return LaidOutText(block, Rect(max(x, 0), max(y, top), *block.size))


def _lay_out_counter(
    frame_size: Size, generation: int, population: int, font: str | None
) -> LaidOutText:
    """Put the generation and the population at the top left."""
    width, height = frame_size
    font_size = max(10, min(height // 34, width // 40))
    text = f"generation {generation:,}\N{NO-BREAK SPACE} population {population:,}"
    block = wrap_text(text, font_size, width - font_size, font)
    margin = font_size // 2
    return LaidOutText(block, Rect(margin, margin, *block.size))


def _place_beside_object(box: Box, label: PlacedLabel, frame_size: Size) -> Box:
    """Return the text's box where the label asks, or elsewhere if the frame's edge is in the way.

    If the object leaves no room in the frame, the text stays off the object and not in the frame.
    """
    wanted = _moved_along(box, label, label.direction, label.offset)
    if label.scales_with_cells:
        return wanted
    in_frame = _moved_into_frame(wanted, label, frame_size)
    if _is_clear_of_object(in_frame, label):
        return in_frame
    dx, dy = label.direction
    for direction in (dx, -dy), (-dx, dy), (1, 0), (-1, 0), (0, -1), (0, 1):
        in_frame = _moved_into_frame(_moved_along(box, label, direction), label, frame_size)
        if _is_clear_of_object(in_frame, label):
            return in_frame
    return wanted


def _moved_along(box: Box, label: PlacedLabel, direction: Point, offset: Point = (0, 0)) -> Box:
    """Move a box from the label's cell in a direction, till it is past the object and `offset`."""
    cell = label.x, label.y
    margin = (_GAP_EMS + _MIN_LEADER_EMS) * label.size
    too_near = _grown(label.extent, box.half_width + margin, box.half_height + margin)
    past_object = _distance_out_of(too_near, cell, direction)
    past_offset = float(any(offset)) + _distance_out_of(box, cell, direction)
    distance = max(past_object, past_offset)
    return box._replace(x=box.x + distance * direction[0], y=box.y + distance * direction[1])


def _moved_into_frame(box: Box, label: PlacedLabel, frame_size: Size) -> Box:
    """Move a box into the frame. It may stay as far outside as the label's cell is.

    So the text leaves the frame together with its cell, with no jump.
    """

    def clamp(middle: float, half_length: float, cell: int, frame_length: int) -> float:
        inset = half_length + _GAP_EMS * label.size
        low = min(cell, 0) + inset
        high = max(cell, frame_length) - inset
        return max(min(middle, high), low)

    return box._replace(
        x=clamp(box.x, box.half_width, label.x, frame_size[0]),
        y=clamp(box.y, box.half_height, label.y, frame_size[1]),
    )


def _is_clear_of_object(box: Box, label: PlacedLabel) -> bool:
    """Return whether there is a gap between a box and the object that the label names."""
    extent = label.extent
    gap_across = abs(box.x - extent.x) - box.half_width - extent.half_width
    gap_down = abs(box.y - extent.y) - box.half_height - extent.half_height
    return max(gap_across, gap_down) >= _GAP_EMS * label.size


def _leader_to(box: Box, label: PlacedLabel) -> Leader | None:
    """Return the part of the line from a label's cell to its text that is outside both, if any."""
    # Aiming at the nearest part of a long text, and not at its middle, keeps the line short.
    slack = max(box.half_width - box.half_height, 0)
    aim = max(min(label.x, box.x + slack), box.x - slack), box.y
    dx = aim[0] - label.x
    dy = aim[1] - label.y
    gap = _GAP_EMS * label.size
    start = _distance_out_of(_grown(label.extent, gap, gap), (label.x, label.y), (dx, dy))
    end = 1 - _distance_out_of(box, aim, (-dx, -dy))
    start = max(start, 0)  # An extent need not hold the label's cell.
    if start >= end:
        return None
    thickness = max(1, round(label.size * _LEADER_THICKNESS_EMS))
    # An upright or level line then covers whole pixels.
    x = label.x + thickness % 2 / 2
    y = label.y + thickness % 2 / 2
    return Leader((x + start * dx, y + start * dy), (x + end * dx, y + end * dy), thickness)


def _distance_out_of(box: Box, point: Point, direction: Point) -> float:
    """Return how many times `direction` a point in a box must move to reach the box's edge."""
    dx, dy = direction
    across = (box.x + math.copysign(box.half_width, dx) - point[0]) / dx if dx else math.inf
    down = (box.y + math.copysign(box.half_height, dy) - point[1]) / dy if dy else math.inf
    return min(across, down)


def _grown(box: Box, across: float, down: float) -> Box:
    return Box(box.x, box.y, box.half_width + across, box.half_height + down)


def _to_rect(box: Box) -> Rect:
    """Return a box whose sides are whole, moved to the nearest whole pixel."""
    left = math.floor(box.x - box.half_width + 0.5)
    top = math.floor(box.y - box.half_height + 0.5)
    return Rect(left, top, round(2 * box.half_width), round(2 * box.half_height))
