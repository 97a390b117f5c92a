"""The camera, which converts between cell coordinates and pixels by pure arithmetic.

Pixels count from the top-left corner of the frame. Throughout, `size` is the frame's width and
height in pixels.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from glife.core import Rect, rect_from_corners
from glife.core.hexagons import drawn_size, nearest_cell, shear, unshear
from glife.core.limits import MAX_COORDINATE

Size = tuple[int, int]  # A width and a height.
# A coordinate in cells. At 2^50 a float has steps of a quarter of a cell, so a coordinate that is
# far from the origin is kept as an exact Fraction.
Coordinate = float | Fraction

# The least zoom, in pixels per cell. It fits the whole range of coordinates in 128 pixels.
MIN_ZOOM = 2.0**-44
MAX_ZOOM = 64.0  # In pixels per cell.
MIN_EVEN_ZOOM = 6  # From this zoom up, one that is better even is rounded down to an even number.
_MAX_FLOAT_COORDINATE = 2**32  # Further from the origin, arithmetic is done in Fractions.
# What is added before `floor` to round to a whole pixel. It is just under 0.5 so that a position of
# exactly half a pixel always rounds down, whatever its floating-point error.
_ROUNDING_OFFSET = 0.499


@dataclass(frozen=True)
class Camera:
    """A view that is centred on the point (x, y), with `zoom` pixels to a cell.

    Cell (0, 0) spans from 0 to 1 on each axis. A view is *zoomed out* when its zoom is below 1.

    A `hexagonal` view is sheared, so that the cells' centres are those of hexagons `zoom` pixels
    wide. Each cell is then the hexagon round its centre.
    """

    x: Coordinate = 0.0
    y: Coordinate = 0.0
    zoom: float = 8.0
    hexagonal: bool = False

    @staticmethod
    def fit_to(
        rect: Rect,
        size: Size,
        margin: float = 0.0,
        max_zoom: float = math.inf,
        *,
        hexagonal: bool = False,
    ) -> "Camera":
        """Return the camera with the highest zoom, up to `max_zoom`, that shows all of `rect`.

        `margin` is the fraction of the frame to leave empty on each side.
        """
        width, height = drawn_size(rect.width, rect.height, hexagonal=hexagonal)
        zoom = min(size[0] / width, size[1] / height) * (1 - 2 * margin)
        return Camera(*rect.centre, min(zoom, max_zoom), hexagonal)

    def offset_in_pixels(self, dx: Any, dy: Any) -> tuple[Any, Any]:
        """Convert an offset in cells to one in pixels. `dx` and `dy` may be arrays."""
        if self.hexagonal:
            dx, dy = shear(dx, dy)
        return dx * self.zoom, dy * self.zoom

    def offset_in_cells(self, dx: float, dy: float) -> tuple[float, float]:
        """Convert an offset in pixels to one in cells."""
        if self.hexagonal:
            dx, dy = unshear(dx, dy)
        return dx / self.zoom, dy / self.zoom

    def point_at(self, pixel_x: float, pixel_y: float, size: Size) -> tuple[Coordinate, Coordinate]:
        """Convert a position in pixels to a point in cell coordinates."""
        dx, dy = self.offset_in_cells(pixel_x - size[0] / 2, pixel_y - size[1] / 2)
        return _add_offset(self.x, dx), _add_offset(self.y, dy)

    def cell_at(self, pixel_x: float, pixel_y: float, size: Size) -> tuple[int, int]:
        """Return the cell that is under the middle of a pixel."""
        x, y = self.point_at(math.floor(pixel_x) + 0.5, math.floor(pixel_y) + 0.5, size)
        column = math.floor(x)
        row = math.floor(y)
        if self.hexagonal:
            dx, dy = nearest_cell(float(x - column) - 0.5, float(y - row) - 0.5)
            column += int(dx)
            row += int(dy)
        return int(_clamp_to_universe(column)), int(_clamp_to_universe(row))

    def pixel_at(self, x: Coordinate, y: Coordinate, size: Size) -> tuple[float, float]:
        """Convert a point in cell coordinates to a position in pixels."""
        dx, dy = self.offset_in_pixels(_offset_between(self.x, x), _offset_between(self.y, y))
        return dx + size[0] / 2, dy + size[1] / 2

    def visible_cells(self, size: Size) -> Rect:
        """Return a rectangle round the cells that are wholly or partly in view."""
        left, top = self.point_at(0, 0, size)
        right, bottom = self.point_at(*size, size)
        margin = int(self.hexagonal)  # A hexagon's corners stick out of its cell's square.
        firsts = math.floor(left) - margin, math.floor(top) - margin
        lasts = math.ceil(right) - 1 + margin, math.ceil(bottom) - 1 + margin
        return rect_from_corners(*(int(_clamp_to_universe(edge)) for edge in (*firsts, *lasts)))

    def shows_all_of(self, rect: Rect, size: Size) -> bool:
        """Return whether every cell of `rect` is at least partly in view."""
        if not self.hexagonal:
            return self.visible_cells(size).contains(rect)
        # These two corners are the furthest out, both across and down.
        left, bottom = self.pixel_at(rect.x + 1, rect.bottom - 1, size)
        right, top = self.pixel_at(rect.right - 1, rect.y + 1, size)
        return left >= 0 and top >= 0 and right <= size[0] and bottom <= size[1]

    def moved(self, dx: float, dy: float) -> "Camera":
        """Return the camera moved by (dx, dy) cells."""
        x = _clamp_to_universe(_add_offset(self.x, dx))
        y = _clamp_to_universe(_add_offset(self.y, dy))
        return Camera(x, y, self.zoom, self.hexagonal)

    def pan_by(self, dx: float, dy: float) -> "Camera":
        """Return the camera after the image has been dragged by (dx, dy) pixels."""
        return self.moved(*self.offset_in_cells(-dx, -dy))

    def zoom_about(self, zoom: float, pixel_x: float, pixel_y: float, size: Size) -> "Camera":
        """Return the camera at another zoom, with the same point under the given pixel."""
        x, y = self.point_at(pixel_x, pixel_y, size)
        centred = replace(self, x=x, y=y, zoom=zoom)
        return centred.pan_by(pixel_x - size[0] / 2, pixel_y - size[1] / 2)

    def snap_to_pixels(self, size: Size) -> "Camera":
        """Return the camera shifted so that cells start on whole pixels, if the zoom is whole.

        Of hexagons, only the upright edges can: those in even rows, and at an even zoom in all.
        """
        if self.zoom < 1 or self.zoom % 1:
            return self
        if self.hexagonal:
            pixel_x, _ = self.pixel_at(math.floor(self.x), self.y // 2 * 2 + Fraction(1, 2), size)
            return self.pan_by(math.floor(pixel_x + _ROUNDING_OFFSET) - pixel_x, 0)
        pixel_x, pixel_y = self.pixel_at(math.floor(self.x), math.floor(self.y), size)
        dx = math.floor(pixel_x + _ROUNDING_OFFSET) - pixel_x
        dy = math.floor(pixel_y + _ROUNDING_OFFSET) - pixel_y
        return self.pan_by(dx, dy)

    def interpolate(self, other: "Camera", fraction: float) -> "Camera":
        """Return the camera `fraction` of the way to `other`, zooming evenly in log scale.

        The centre moves in step with the view's width, which makes the move a plain zoom about
        one fixed point: whatever is in view at both ends is in view throughout.
        """
        if fraction >= 1:
            return other
        log_growth = math.log(self.zoom / other.zoom)
        if abs(log_growth) > 1e-9:
            travelled = math.expm1(log_growth * fraction) / math.expm1(log_growth)
        else:
            travelled = fraction
        x = _add_offset(self.x, _offset_between(self.x, other.x) * travelled)
        y = _add_offset(self.y, _offset_between(self.y, other.y) * travelled)
        return Camera(x, y, self.zoom * math.exp(-log_growth * fraction), other.hexagonal)


def _add_offset(coordinate: Coordinate, offset: float) -> Coordinate:
    """Return `coordinate + offset`, without losing precision far from the origin."""
    if -_MAX_FLOAT_COORDINATE < coordinate < _MAX_FLOAT_COORDINATE:
        return coordinate + offset
    return Fraction(coordinate) + Fraction(offset)


def _offset_between(start: Coordinate, end: Coordinate) -> float:
    """Return `end - start`, without losing precision far from the origin."""
    if -_MAX_FLOAT_COORDINATE < start < _MAX_FLOAT_COORDINATE:
        return float(end - start)
    return float(Fraction(end) - Fraction(start))


def _clamp_to_universe(coordinate: Coordinate) -> Coordinate:
    """Clamp a coordinate to the range from -MAX_COORDINATE to MAX_COORDINATE."""
    return max(-MAX_COORDINATE, min(coordinate, MAX_COORDINATE))
