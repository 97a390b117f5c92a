"""Choosing where a new label's text goes: off its object, other cells and other labels."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from glife.analysis.nearby import NearbyObject, dilate
from glife.core import Rect
from glife.editor.text_view import TextView
from glife.recording.labels import ONE_CELL, CellLabel, Point
from glife.recording.text_layout import LaidOutText, lay_out_label

# The directions in which the text is tried, as they look on screen, the best first.
_DIRECTIONS = (0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)
_EXTRA_DISTANCES_EMS = 0, 2, 4, 7, 11  # How much further out it is tried, in font sizes.
_GAP_CELLS = 1.5  # Between the object and the text, where that is more than the shortest line.
_MAX_READ_CELLS = 2**20  # If the view has more cells, only those near the object are avoided.
_LEADER_SAMPLES = 32  # The points of a leader line at which it is checked for what it crosses.
# What it costs for the text to meet another label or the minimap, against hiding cells.
_LABEL_WEIGHT = 20


def with_free_place(
    view: TextView, label: CellLabel, found: NearbyObject, font: str | None
) -> CellLabel:
    """Return the label with the nearest offset at which it hides nothing, or else hides least.

    `view` must have the viewport's own pixels.
    """
    placed = view.place([label])
    if not placed:  # Its cell is far out of view.
        return label
    obstacles = _draw_obstacles(view, found, font)
    best = label
    least_hidden = np.inf
    for ems, direction in itertools.product(_EXTRA_DISTANCES_EMS, _DIRECTIONS):
        offset = _offset_beyond(view, label.extent or ONE_CELL, direction, ems * placed[0].size)
        candidate = replace(label, offset=offset)
        text = lay_out_label(view.size, view.place([candidate])[0], font)
        hidden = _count_hidden(text, obstacles)
        if hidden < least_hidden:
            best = candidate
            least_hidden = hidden
        if not hidden:
            break
    return best


def _offset_beyond(view: TextView, extent: Rect, direction: Point, extra_pixels: float) -> Point:
    """Return the offset, in cells, to a point that is past an extent in a direction on screen."""
    camera = view.camera
    corners = itertools.product((extent.x, extent.right), (extent.y, extent.bottom))
    across, down = np.transpose([camera.offset_in_pixels(x - 0.5, y - 0.5) for x, y in corners])
    gap = _GAP_CELLS * camera.zoom + extra_pixels
    dx = direction[0] * (max(direction[0] * across) + gap)
    dy = direction[1] * (max(direction[1] * down) + gap)
    x, y = camera.offset_in_cells(float(dx), float(dy))
    return round(x, 2) + 0.0, round(y, 2) + 0.0  # Adding 0 turns -0.0 into 0.0.


def _draw_obstacles(view: TextView, found: NearbyObject, font: str | None) -> NDArray[np.uint8]:
    """Return a [y, x] picture of the frame, which has the cost of hiding each pixel."""
    width, height = view.size
    xs, ys = found.busy_cells
    visible = view.camera.visible_cells(view.size)
    if visible.width * visible.height <= _MAX_READ_CELLS:
        visible_xs, visible_ys = view.tab.engine.read(visible).cells()
        xs = np.concatenate([xs, visible_xs])
        ys = np.concatenate([ys, visible_ys])
    # Counting from a cell in view keeps the floats small.
    left, top = view.camera.pixel_at(visible.x + 0.5, visible.y + 0.5, view.size)
    across, down = view.camera.offset_in_pixels(xs - visible.x, ys - visible.y)
    columns = np.floor(left + across)
    rows = np.floor(top + down)
    is_in_frame = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    middles = np.zeros((height, width), bool)
    middles[rows[is_in_frame].astype(int), columns[is_in_frame].astype(int)] = True
    obstacles = dilate(middles, round(view.camera.zoom / 2) + 1).astype(np.uint8)
    for cover in view.tab.viewport.covers:
        _part(obstacles, cover)[:] = _LABEL_WEIGHT
    for placed in (*view.place_script_labels(), *view.place(view.tab.document.shot.labels)):
        text = lay_out_label(view.size, placed, font)
        _part(obstacles, text.rect)[:] = _LABEL_WEIGHT
        obstacles[_leader_pixels(text, obstacles)] = _LABEL_WEIGHT
    return obstacles


def _count_hidden(text: LaidOutText, obstacles: NDArray[np.uint8]) -> int:
    """Return the cost of what a label hides. Each pixel of text outside the frame counts too."""
    under_text = _part(obstacles, text.rect)
    outside = text.rect.width * text.rect.height - under_text.size
    under_leader = obstacles[_leader_pixels(text, obstacles)]
    return int(under_text.sum()) + int(under_leader.sum()) + _LABEL_WEIGHT * outside


def _part(picture: NDArray[np.uint8], rect: Rect) -> NDArray[np.uint8]:
    """Return the part of a picture that is in a rectangle."""
    return picture[max(rect.y, 0) : max(rect.bottom, 0), max(rect.x, 0) : max(rect.right, 0)]


def _leader_pixels(text: LaidOutText, picture: NDArray[np.uint8]) -> tuple[NDArray[np.int64], ...]:
    """Return the rows and the columns of some pixels along a label's leader, within a picture."""
    if not text.leader:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    points = np.linspace(text.leader.start, text.leader.end, _LEADER_SAMPLES)[:, ::-1]
    is_inside = ((points >= 0) & (points < picture.shape)).all(axis=1)
    return tuple(points[is_inside].astype(np.int64).T)
