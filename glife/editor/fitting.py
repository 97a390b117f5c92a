"""Choosing the camera that fits a rectangle of cells into a view that is partly covered.

A *cover* is a rectangle of the view, in pixels, that something hides, such as the minimap. A *zoom*
is in pixels per cell.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from glife.core import Rect
from glife.core.hexagons import drawn_size
from glife.render import Camera, Size
from glife.render.camera import MIN_EVEN_ZOOM, MIN_ZOOM

_EDGE_MARGIN = 0.06  # The margin at each edge of the view, as a fraction of the view.
_COVER_MARGIN = 0.02  # The margin round a cover, as a fraction of the view's shorter side.
_MAX_ZOOM = 24.0  # The greatest zoom that a fit chooses.
_MIN_ZOOM_ROUNDED_DOWN = 3  # From this zoom up, a fit rounds down to whole pixels per cell.
# Covers that would leave less than this fraction of the zoom are ignored, since a pattern that is
# partly hidden shows more than a speck does.
_MIN_ZOOM_FRACTION = 0.2


class _Box(NamedTuple):
    """A rectangle whose edges are in pixels from the view's centre."""

    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "_Box") -> bool:
        """Return whether the two boxes have some area in common."""
        overlaps_across = self.left < other.right and other.left < self.right
        return overlaps_across and self.top < other.bottom and other.top < self.bottom

    def parts_outside(self, other: "_Box") -> list["_Box"]:
        """Return the largest boxes within this one that miss `other`. They may overlap."""
        if not self.overlaps(other):
            return [self]
        parts = (
            self._replace(right=other.left),
            self._replace(bottom=other.top),
            self._replace(left=other.right),
            self._replace(top=other.bottom),
        )
        return [part for part in parts if part.left < part.right and part.top < part.bottom]

    def centred_part(self) -> "_Box":
        """Return the largest box within this one that is centred in the view. It may be empty."""
        half_width = max(min(-self.left, self.right), 0)
        half_height = max(min(-self.top, self.bottom), 0)
        return _Box(-half_width, -half_height, half_width, half_height)


class _Placement(NamedTuple):
    """A zoom, and the offset in pixels of the cells' centre from the view's."""

    zoom: float
    dx: float
    dy: float


class Fit(NamedTuple):
    """The result of fitting."""

    camera: Camera
    avoids_covers: bool  # False if the covers left too little room, and so were ignored.


@dataclass(frozen=True)
class CoveredView:
    """A view of `size` pixels with its `covers`, whose cells are `hexagonal` or square.

    With `has_both_shapes`, the same camera also shows cells of the other shape in another view.
    """

    size: Size
    covers: Sequence[Rect]
    hexagonal: bool
    has_both_shapes: bool = False

    def fit(self, rect: Rect, margin: int = 0) -> Fit:
        """Return the camera with the highest zoom that shows all of `rect` clear of the covers.

        At that zoom, the cells are as near to the view's centre as they can be. `margin` more cells
        are shown on every side, but covers that hide only those do not move the camera.
        """
        half_width, half_height = (side * (1 - 2 * _EDGE_MARGIN) / 2 for side in self.size)
        whole = _Box(-half_width, -half_height, half_width, half_height)
        shown = rect.grown(margin)
        centred = self._place(shown, whole)
        centred_camera = self._camera_for(shown, centred)
        if not self.hides_part_of(rect, centred_camera, self._clearance):
            return Fit(centred_camera, avoids_covers=True)
        best = max(
            (self._place(shown, box) for box in self._uncovered_parts(whole)),
            key=lambda placement: (placement.zoom, -math.hypot(placement.dx, placement.dy)),
            default=_Placement(0, 0, 0),
        )
        if best.zoom < _MIN_ZOOM_FRACTION * centred.zoom:
            return Fit(centred_camera, avoids_covers=False)
        return Fit(self._camera_for(shown, best), avoids_covers=True)

    def hides_part_of(self, rect: Rect, camera: Camera, clearance: int = 0) -> bool:
        """Return whether `camera` puts some of `rect` under a cover, or `clearance` pixels from it.

        Among hexagons, it is the upright box round `rect` that is tested.
        """
        x, y = camera.pixel_at(*rect.centre, (0, 0))
        half_width, half_height = (side * camera.zoom / 2 for side in self._drawn_size(rect))
        box = _Box(x - half_width, y - half_height, x + half_width, y + half_height)
        return any(box.overlaps(cover) for cover in self._cover_boxes(clearance))

    @property
    def _clearance(self) -> int:
        """The pixels that a fit leaves between the cells and a cover."""
        return round(_COVER_MARGIN * min(self.size))

    def _camera_for(self, rect: Rect, placement: _Placement) -> Camera:
        """Return the camera that puts `rect` where `placement` says."""
        camera = Camera(*rect.centre, placement.zoom, self.hexagonal)
        return camera.pan_by(placement.dx, placement.dy).snap_to_pixels(self.size)

    def _drawn_size(self, rect: Rect) -> tuple[float, float]:
        """Return the width and height of `rect` at a zoom of 1, in whichever shape needs more."""
        shapes = (False, True) if self.has_both_shapes else (self.hexagonal,)
        sizes = [drawn_size(rect.width, rect.height, hexagonal=shape) for shape in shapes]
        return max(width for width, _ in sizes), max(height for _, height in sizes)

    def _cover_boxes(self, margin: int) -> list[_Box]:
        """Return the covers as boxes, each with `margin` more pixels on every side."""
        x = self.size[0] / 2
        y = self.size[1] / 2
        grown = (cover.grown(margin) for cover in self.covers)
        return [_Box(rect.x - x, rect.y - y, rect.right - x, rect.bottom - y) for rect in grown]

    def _uncovered_parts(self, whole: _Box) -> Iterable[_Box]:
        """Return boxes within `whole` that miss the covers. Any other such box lies in one."""
        boxes = [whole]
        for cover in self._cover_boxes(self._clearance):
            parts = (part for box in boxes for part in box.parts_outside(cover))
            boxes = list(dict.fromkeys(parts))
        # Off the centre, hexagons and squares would be drawn in different places.
        return map(_Box.centred_part, boxes) if self.has_both_shapes else boxes

    def _place(self, rect: Rect, box: _Box) -> _Placement:
        """Return the highest zoom at which `rect` fits in `box`, and its most central position."""
        width, height = self._drawn_size(rect)
        zoom = min((box.right - box.left) / width, (box.bottom - box.top) / height, _MAX_ZOOM)
        if zoom >= _MIN_ZOOM_ROUNDED_DOWN:
            # Rows of hexagons are half a cell apart, so an even width keeps them all sharp.
            has_hexagons = self.hexagonal or self.has_both_shapes
            unit = 2 if has_hexagons and zoom >= MIN_EVEN_ZOOM else 1
            zoom = unit * math.floor(zoom / unit)
        half_width = width * zoom / 2
        half_height = height * zoom / 2
        dx = min(max(0, box.left + half_width), box.right - half_width)
        dy = min(max(0, box.top + half_height), box.bottom - half_height)
        return _Placement(max(zoom, MIN_ZOOM), dx, dy)
