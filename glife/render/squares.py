"""The squares in which a picture counts its cells, each about a pixel wide."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect
from glife.core.grid import Ints
from glife.engine.densities import cells_of
from glife.render.camera import Camera, Size
from glife.render.patches import patches

_MARGIN = 3  # Squares beyond the view, for the filter of its outermost pixels.


class Squares(NamedTuple):
    level: int  # Each is 2^level cells wide.
    rect: Rect

    @staticmethod
    def under(camera: Camera, size: Size, finest: float) -> "Squares":
        """Those in view, none narrower than `finest` pixels."""
        level = max(0, math.ceil(math.log2(finest / camera.zoom) - 1e-9))
        left, top = (
            math.floor(value / 2**level) - _MARGIN for value in camera.point_at(0, 0, size)
        )
        extent = (math.ceil(side / (camera.zoom * 2**level)) + 2 * _MARGIN + 2 for side in size)
        return Squares(level, Rect(left, top, *extent))

    @property
    def size(self) -> Size:
        return self.rect.width, self.rect.height

    @property
    def cells(self) -> Rect:
        return cells_of(self.rect, self.level)

    def patches(self, boxes: Ints | None) -> NDArray[np.int32] | None:
        return patches(boxes, self.cells[:2], 2.0**-self.level, self.size)
