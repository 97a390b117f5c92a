"""The camera, which converts between cell coordinates and pixels by pure arithmetic.

Pixels count from the top-left corner of the frame. Throughout, `size` is the frame's width and
height in pixels.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from glife.core import Rect, rect_from_corners
from glife.core.limits import MAX_COORDINATE

Size = tuple[int, int]  # A width and a height.
# A coordinate in cells. At 2^50 a float has steps of a quarter of a cell, so a coordinate that is
# far from the origin is kept as an exact Fraction.
Coordinate = float | Fraction

# The least zoom, in pixels per cell. It fits the whole range of coordinates in 128 pixels.
MIN_ZOOM = 2.0**-44
MAX_ZOOM = 64.0  # In pixels per cell.
_MAX_FLOAT_COORDINATE = 2**32  # Further from the origin, arithmetic is done in Fractions.
# What is added before `floor` to round to a whole pixel. It is just under 0.5 so that a position of
# exactly half a pixel always rounds down, whatever its floating-point error.
_ROUNDING_OFFSET = 0.499


@dataclass(frozen=True)
class Camera:
    """A view that is centred on the point (x, y), with `zoom` pixels to a cell.

    Cell (0, 0) spans from 0 to 1 on each axis. A view is *zoomed out* when its zoom is below 1.
    """

    x: Coordinate = 0.0
    y: Coordinate = 0.0
    zoom: float = 8.0

    @staticmethod
    def fit_to(rect: Rect, size: Size, margin: float = 0.0, max_zoom: float = math.inf) -> "Camera":
        """Return the camera with the highest zoom, up to `max_zoom`, that shows all of `rect`.

        `margin` is the fraction of the frame to leave empty on each side.
        """
        zoom = min(size[0] / rect.width, size[1] / rect.height) * (1 - 2 * margin)
        return Camera(*rect.centre, min(zoom, max_zoom))

    def point_at(self, pixel_x: float, pixel_y: float, size: Size) -> tuple[Coordinate, Coordinate]:
        """Convert a position in pixels to a point in cell coordinates."""
        dx = (pixel_x - size[0] / 2) / self.zoom
        dy = (pixel_y - size[1] / 2) / self.zoom
        return _add_offset(self.x, dx), _add_offset(self.y, dy)

    def cell_at(self, pixel_x: float, pixel_y: float, size: Size) -> tuple[int, int]:
        """Return the cell that is under the middle of a pixel."""
        x, y = self.point_at(math.floor(pixel_x) + 0.5, math.floor(pixel_y) + 0.5, size)
        return math.floor(_clamp_to_universe(x)), math.floor(_clamp_to_universe(y))

    def pixel_at(self, x: Coordinate, y: Coordinate, size: Size) -> tuple[float, float]:
        """Convert a point in cell coordinates to a position in pixels."""
        dx = _offset_between(self.x, x)
        dy = _offset_between(self.y, y)
        return dx * self.zoom + size[0] / 2, dy * self.zoom + size[1] / 2

    def visible_cells(self, size: Size) -> Rect:
        """Return the rectangle of the cells that are wholly or partly in view."""
        left, top = self.point_at(0, 0, size)
        right, bottom = self.point_at(*size, size)
        edges = math.floor(left), math.floor(top), math.ceil(right) - 1, math.ceil(bottom) - 1
        return rect_from_corners(*(int(_clamp_to_universe(edge)) for edge in edges))

    def pan_by(self, dx: float, dy: float) -> "Camera":
        """Return the camera after the image has been dragged by (dx, dy) pixels."""
        x = _add_offset(self.x, -dx / self.zoom)
        y = _add_offset(self.y, -dy / self.zoom)
        return Camera(_clamp_to_universe(x), _clamp_to_universe(y), self.zoom)

    def zoom_about(self, zoom: float, pixel_x: float, pixel_y: float, size: Size) -> "Camera":
        """Return the camera at another zoom, with the same point under the given pixel."""
        x, y = self.point_at(pixel_x, pixel_y, size)
        return Camera(x, y, zoom).pan_by(pixel_x - size[0] / 2, pixel_y - size[1] / 2)

    def snap_to_pixels(self, size: Size) -> "Camera":
        """Return the camera shifted so that cells start on whole pixels, if the zoom is whole."""
        if self.zoom < 1 or self.zoom % 1:
            return self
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
        return Camera(x, y, self.zoom * math.exp(-log_growth * fraction))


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
