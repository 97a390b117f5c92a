"""The squares in which a picture counts its cells, each about a pixel wide."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect
from glife.core.grid import Ints
from glife.engine.densities import cells_of
from glife.render.camera import Camera, Place, Size

# The parts of a picture that have life in them. Most patterns leave most of it empty.

_PATCH = 32  # Pixels a side.
_MARGIN = 4  # Pixels. A cell shows in all that touch its square.
_MOST_COVERED = 0.6


def patches(
    boxes: Ints | None, corner: tuple[Place, Place], zoom: float, size: Size
) -> NDArray[np.int32] | None:
    """Triangles over the boxes, in a picture whose top-left is at the point `corner`.

    None means that it is better to draw the whole picture.
    """
    if boxes is None:
        return None
    counts = -(-np.array(size)[:, None] // _PATCH)
    origin = np.array(corner, float)[:, None]
    margin = _MARGIN + zoom * np.spacing(abs(origin))  # Far out, a float misses the corner.
    lows = np.floor(((boxes[:2] - origin) * zoom - margin) / _PATCH)
    highs = np.ceil(((boxes[2:] + 1 - origin) * zoom + margin) / _PATCH)
    (left, top), (right, bottom) = (ends.clip(0, counts).astype(np.int64) for ends in (lows, highs))

    # Summing a box's four signed corners, down and then across, fills it in.
    marks = np.zeros(counts[::-1, 0] + 1, np.int32)
    for rows, down in ((top, 1), (bottom, -1)):
        for columns, across in ((left, 1), (right, -1)):
            np.add.at(marks, (rows, columns), down * across)
    covered = marks.cumsum(0).cumsum(1) > 0
    if covered[:-1, :-1].mean() > _MOST_COVERED:
        return None
    rows, ends = np.nonzero(np.diff(covered, prepend=False))
    x0, x1, y0, y1 = ends[::2], ends[1::2], rows[::2], rows[::2] + 1
    corners = np.column_stack([x0, y0, x1, y0, x0, y1, x1, y0, x1, y1, x0, y1])
    return (corners.reshape(-1, 2) * _PATCH).astype(np.int32)


_MARGIN_SQUARES = 3  # Squares beyond the view, for the filter of its outermost pixels.


class Squares(NamedTuple):
    level: int  # Each is 2^level cells wide.
    rect: Rect

    @staticmethod
    def under(camera: Camera, size: Size, finest: float) -> "Squares":
        """Those in view, none narrower than `finest` pixels."""
        level = max(0, math.ceil(math.log2(finest / camera.zoom) - 1e-9))
        left, top = (
            math.floor(value / 2**level) - _MARGIN_SQUARES for value in camera.point_at(0, 0, size)
        )
        extent = (
            math.ceil(side / (camera.zoom * 2**level)) + 2 * _MARGIN_SQUARES + 2 for side in size
        )
        return Squares(level, Rect(left, top, *extent))

    @property
    def size(self) -> Size:
        return self.rect.width, self.rect.height

    @property
    def cells(self) -> Rect:
        return cells_of(self.rect, self.level)

    def patches(self, boxes: Ints | None) -> NDArray[np.int32] | None:
        return patches(boxes, self.cells[:2], 2.0**-self.level, self.size)
