"""Work out which cells a frame has to count, and which of its pixels it has to draw.

A *square* is a group of cells, about a pixel wide. The *density texture* has one texel for each
square, which holds its population. A *patch* is 32 x 32 pixels of the frame. Most patterns leave
most of a frame empty, so only the patches that are near live cells are drawn.

A parameter `size` is a width and a height in pixels, and `zoom` is in pixels per cell.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect
from glife.core.grid import Ints
from glife.engine.densities import squares_to_cells
from glife.render.camera import Camera, Coordinate, Size

# The extra squares on each side of the view, which the outermost pixels' antialiasing filter reads.
_MARGIN_SQUARES = 3
_PATCH_SIDE_PIXELS = 32
# The pixels that are added on each side of a box of live cells, because antialiasing spreads a cell
# over nearby pixels.
_BOX_MARGIN_PIXELS = 4
_MAX_COVERED_FRACTION = 0.6  # If patches cover more of the frame, all of it is drawn.


class SquareGrid(NamedTuple):
    """A rectangle of squares, each of which is one texel of the density texture."""

    level: int  # Each square is 2^level cells wide.
    rect: Rect  # Measured in squares.

    @staticmethod
    def for_view(camera: Camera, size: Size, min_square_pixels: float) -> "SquareGrid":
        """Return the finest grid over the view with squares at least `min_square_pixels` wide."""
        level = max(0, math.ceil(math.log2(min_square_pixels / camera.zoom) - 1e-9))
        top_left = camera.point_at(0, 0, size)
        left, top = (math.floor(value / 2**level) - _MARGIN_SQUARES for value in top_left)
        square_pixels = camera.zoom * 2**level
        extent = (math.ceil(side / square_pixels) + 2 * _MARGIN_SQUARES + 2 for side in size)
        return SquareGrid(level, Rect(left, top, *extent))

    @property
    def size(self) -> Size:
        """The number of squares across and down."""
        return self.rect.width, self.rect.height

    @property
    def cells(self) -> Rect:
        """The rectangle of cells that the grid covers."""
        return squares_to_cells(self.rect, self.level)

    def patches(self, boxes: Ints | None) -> NDArray[np.int32] | None:
        """Return triangles that cover these boxes of cells, in texels of the density texture.

        None means that the whole texture is to be drawn.
        """
        return patches_covering(boxes, self.cells[:2], 2.0**-self.level, self.size)


def patches_covering(
    boxes: Ints | None, top_left: tuple[Coordinate, Coordinate], zoom: float, size: Size
) -> NDArray[np.int32] | None:
    """Return the vertices, in pixels, of triangles that cover the patches round some boxes.

    `boxes` is [left, top, right, bottom][box] in cells, and `top_left` is the frame's corner in
    cells. Return None if `boxes` is None, or if it is faster to draw the whole frame.
    """
    if boxes is None:
        return None
    patch_counts = -(-np.array(size)[:, None] // _PATCH_SIDE_PIXELS)
    origin = np.array(top_left, float)[:, None]
    # Far from cell 0, the float `origin` misses the true corner.
    margin = _BOX_MARGIN_PIXELS + zoom * np.spacing(abs(origin))
    starts = np.floor(((boxes[:2] - origin) * zoom - margin) / _PATCH_SIDE_PIXELS)
    ends = np.ceil(((boxes[2:] + 1 - origin) * zoom + margin) / _PATCH_SIDE_PIXELS)
    left, top = starts.clip(0, patch_counts).astype(np.int64)
    right, bottom = ends.clip(0, patch_counts).astype(np.int64)

    # Summing a box's four signed corners, down and then across, fills it in.
    signed_corners = np.zeros(patch_counts[::-1, 0] + 1, np.int32)
    for rows, row_sign in ((top, 1), (bottom, -1)):
        for columns, column_sign in ((left, 1), (right, -1)):
            np.add.at(signed_corners, (rows, columns), row_sign * column_sign)
    covered = signed_corners.cumsum(0).cumsum(1) > 0
    if covered[:-1, :-1].mean() > _MAX_COVERED_FRACTION:
        return None

    # Each run of covered patches in a row becomes two triangles.
    rows, run_edges = np.nonzero(np.diff(covered, prepend=False))
    x0 = run_edges[::2]
    x1 = run_edges[1::2]
    y0 = rows[::2]
    y1 = y0 + 1
    vertices = np.column_stack([x0, y0, x1, y0, x0, y1, x1, y0, x1, y1, x0, y1])
    return (vertices.reshape(-1, 2) * _PATCH_SIDE_PIXELS).astype(np.int32)
