"""The camera: pure arithmetic between cells and pixels. Pixels count from top-left."""

import math
from dataclasses import dataclass
from fractions import Fraction

from glife.core import Rect, spanning
from glife.core.limits import MAX_COORDINATE

Size = tuple[int, int]
Place = float | Fraction  # A float counts in quarters of a cell at 2^50, so far places are exact.

MIN_ZOOM = 2.0**-44  # The whole universe in 128 pixels.
MAX_ZOOM = 64.0
_FAR = 2**32


@dataclass(frozen=True)
class Camera:
    """Looks at the point (x, y), with `zoom` pixels to a cell. Cell (0, 0) spans 0 to 1."""

    x: Place = 0.0
    y: Place = 0.0
    zoom: float = 8.0

    @staticmethod
    def framing(rect: Rect, size: Size, margin: float = 0.0, most: float = math.inf) -> "Camera":
        """Shows all of `rect`, with `margin` of the frame to spare on each side."""
        zoom = min(size[0] / rect.width, size[1] / rect.height) * (1 - 2 * margin)
        return Camera(*rect.centre, min(zoom, most))

    def point_at(self, px: float, py: float, size: Size) -> tuple[Place, Place]:
        dx, dy = (px - size[0] / 2) / self.zoom, (py - size[1] / 2) / self.zoom
        return _moved(self.x, dx), _moved(self.y, dy)

    def cell_at(self, px: float, py: float, size: Size) -> tuple[int, int]:
        """The cell under the middle of a pixel."""
        x, y = self.point_at(math.floor(px) + 0.5, math.floor(py) + 0.5, size)
        return math.floor(_in_range(x)), math.floor(_in_range(y))

    def pixel_at(self, x: Place, y: Place, size: Size) -> tuple[float, float]:
        dx, dy = _gap(self.x, x), _gap(self.y, y)
        return dx * self.zoom + size[0] / 2, dy * self.zoom + size[1] / 2

    def visible(self, size: Size) -> Rect:
        left, top = self.point_at(0, 0, size)
        right, bottom = self.point_at(*size, size)
        corners = math.floor(left), math.floor(top), math.ceil(right) - 1, math.ceil(bottom) - 1
        return spanning(*(int(_in_range(value)) for value in corners))

    def dragged(self, dx: float, dy: float) -> "Camera":
        """After the picture is pulled by this many pixels."""
        x, y = _moved(self.x, -dx / self.zoom), _moved(self.y, -dy / self.zoom)
        return Camera(_in_range(x), _in_range(y), self.zoom)

    def zoomed(self, zoom: float, px: float, py: float, size: Size) -> "Camera":
        """At another zoom, with the same point under the pixel (px, py)."""
        x, y = self.point_at(px, py, size)
        return Camera(x, y, zoom).dragged(px - size[0] / 2, py - size[1] / 2)

    def snapped(self, size: Size) -> "Camera":
        """Nudged so that cells start on whole pixels, where the zoom is whole."""
        if self.zoom < 1 or self.zoom % 1:
            return self
        px, py = self.pixel_at(math.floor(self.x), math.floor(self.y), size)
        # Just short of a half, so that float noise cannot round two equal cases apart.
        return self.dragged(math.floor(px + 0.499) - px, math.floor(py + 0.499) - py)

    def towards(self, other: "Camera", share: float) -> "Camera":
        """Part of the way to `other`, at an even pace in log scale.

        The centre moves in step with the view's width, which makes the move a plain zoom about
        one fixed point: whatever is in view at both ends is in view throughout.
        """
        if share >= 1:
            return other
        growth = math.log(self.zoom / other.zoom)
        moved = math.expm1(growth * share) / math.expm1(growth) if abs(growth) > 1e-9 else share
        x, y = (_moved(a, _gap(a, b) * moved) for a, b in ((self.x, other.x), (self.y, other.y)))
        return Camera(x, y, self.zoom * math.exp(-growth * share))


def _moved(place: Place, by: float) -> Place:
    return place + by if -_FAR < place < _FAR else Fraction(place) + Fraction(by)


def _gap(start: Place, end: Place) -> float:
    return float(end - start if -_FAR < start < _FAR else Fraction(end) - Fraction(start))


def _in_range(coordinate: Place) -> Place:
    return max(-MAX_COORDINATE, min(coordinate, MAX_COORDINATE))
