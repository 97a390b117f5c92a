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
from glife.core.hexagons import HEXAGON_HEIGHT, ROW_HEIGHT, shear, unshear
from glife.engine.densities import squares_to_cells
from glife.render.camera import Camera, Coordinate, Size

# The extra squares on each side of the view, which the outermost pixels' antialiasing filter reads.
_MARGIN_SQUARES = 3
_HEXAGONAL_MARGIN_SQUARES = 5  # The filter reaches further in the rows that are shifted.
_PATCH_SIDE_PIXELS = 32
# The pixels that are added on each side of a box of live cells, because antialiasing spreads a cell
# over nearby pixels.
_BOX_MARGIN_PIXELS = 4
_HEXAGON_OVERHANG = (HEXAGON_HEIGHT - ROW_HEIGHT) / 2  # How far a corner sticks out of its row.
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
        margin = _margin_squares(camera)
        left, top = (math.floor(value / 2**level) - margin for value in top_left)
        square_pixels = camera.zoom * 2**level
        sides = _unsheared_size(camera, size)
        extent = (math.ceil(side / square_pixels) + 2 * margin + 2 for side in sides)
        return SquareGrid(level, Rect(left, top, *extent))

    @staticmethod
    def finest_square_pixels(camera: Camera, size: Size, max_side: int) -> float:
        """Return the least width of the squares in a grid of at most `max_side` squares a side."""
        return max(_unsheared_size(camera, size)) / (max_side - 2 * _margin_squares(camera) - 2)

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


def _margin_squares(camera: Camera) -> int:
    """Return how many squares a grid has beyond each side of this camera's view."""
    return _HEXAGONAL_MARGIN_SQUARES if camera.hexagonal else _MARGIN_SQUARES


def _unsheared_size(camera: Camera, size: Size) -> tuple[float, float]:
    """Return the size of a frame that would hold all the cells in view, drawn as squares."""
    return unshear(*size) if camera.hexagonal else size


def patches_covering(
    boxes: Ints | None,
    top_left: tuple[Coordinate, Coordinate],
    zoom: float,
    size: Size,
    *,
    hexagonal: bool = False,
) -> NDArray[np.int32] | None:
    """Return the vertices, in pixels, of triangles that cover the patches round some boxes.

    `boxes` is [left, top, right, bottom][box] in cells, and `top_left` is the frame's corner in
    cells. `hexagonal` says that the view is sheared. Return None if `boxes` is None, or if it is
    faster to draw the whole frame.
    """
    if boxes is None:
        return None
    patch_counts = -(-np.array(size)[:, None] // _PATCH_SIDE_PIXELS)
    origin = np.array(top_left, float)[:, None]
    # Far from cell 0, the float `origin` misses the true corner.
    margin = _BOX_MARGIN_PIXELS + zoom * np.spacing(abs(origin))
    lows = boxes[:2] - origin
    highs = boxes[2:] + 1 - origin
    if hexagonal:
        leftmost, lowest = shear(lows[0], highs[1])
        rightmost, highest = shear(highs[0], lows[1])
        lows = np.stack([leftmost, highest])
        highs = np.stack([rightmost, lowest])
        margin = margin.sum() + zoom * _HEXAGON_OVERHANG
    starts = np.floor((lows * zoom - margin) / _PATCH_SIDE_PIXELS)
    ends = np.ceil((highs * zoom + margin) / _PATCH_SIDE_PIXELS)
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
