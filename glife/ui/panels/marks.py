"""Rings round the census's objects, which keep their size however far away the view is."""

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife.editor.census.tour import Boxes
from glife.ui.widgets import Kit, faded

_MOST_RINGS = 500  # More become dots in one picture.
_DOT, _LEAST_RADIUS, _LARGEST_RADIUS = 3, 6, 1e4  # Pixels.


class Marks:
    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        self._shown: tuple[Boxes, object] | None = None  # The boxes, and how they are seen.
        self._rings: list[list[float]] = []
        self._dots: int | None = None  # A texture.

    def draw(self) -> None:
        kit, tour, canvas = self._kit, self._kit.editor.tab.tour, self._kit.canvas
        if not tour.count:
            return
        ink, colours = imgui.get_background_draw_list(), kit.colours
        ink.push_clip_rect(canvas[:2], (canvas.right, canvas.bottom))
        if tour.marking:
            self._place(tour.boxes)
            if self._dots is not None:
                dot = kit.px(_DOT)
                end = (
                    canvas.x + -(-canvas.width // dot) * dot,
                    canvas.y + -(-canvas.height // dot) * dot,
                )
                ink.add_image(imgui.ImTextureRef(self._dots), canvas[:2], end, col=colours.accent)
            for x, y, radius in self._rings:
                self._ring(x, y, radius, colours.accent)
        for x, y, radius in self._in_view(tour.boxes[tour.index : tour.index + 1]).tolist():
            self._ring(x, y, radius + kit.px(4), colours.text)
        ink.pop_clip_rect()

    def _ring(self, x: float, y: float, radius: float, colour: int) -> None:
        """Edged with the ground's colour, to show on any ash."""
        kit, ink = self._kit, imgui.get_background_draw_list()
        centre = kit.canvas.x + x, kit.canvas.y + y
        ink.add_circle(centre, radius, faded(kit.colours.canvas, 0.8), thickness=4 * kit.scale)
        ink.add_circle(centre, radius, colour, thickness=2 * kit.scale)

    def _place(self, boxes: Boxes) -> None:
        kit = self._kit
        view = kit.editor.tab.viewport.camera, kit.canvas, kit.scale
        if self._shown and self._shown[0] is boxes and self._shown[1] == view:
            return
        self._shown, rings = (boxes, view), self._in_view(boxes)
        if self._dots is not None:
            kit.painter.remove(self._dots)
        self._rings, self._dots = [], None
        if len(rings) <= _MOST_RINGS:
            self._rings = rings.tolist()
            return
        dot = kit.px(_DOT)
        picture = np.zeros((-(-kit.canvas.height // dot), -(-kit.canvas.width // dot)), np.uint8)
        columns, rows = (rings[:, :2] // dot).astype(np.int64).T
        seen = (columns >= 0) & (columns < picture.shape[1]) & (rows >= 0) & (rows < len(picture))
        picture[rows[seen], columns[seen]] = 255
        self._dots = kit.painter.add_mask(picture)

    def _in_view(self, boxes: Boxes) -> NDArray[np.float64]:
        """Rows of x, y and radius, in the canvas's pixels."""
        camera, size = self._kit.editor.tab.viewport.camera, self._kit.canvas[2:]
        anchor = round(camera.x), round(camera.y)
        left, top = camera.pixel_at(*anchor, size)
        xs = (boxes[:, 0] - anchor[0]) * camera.zoom + left
        ys = (boxes[:, 1] - anchor[1]) * camera.zoom + top
        radii = np.maximum((0.71 * boxes[:, 2] + 1) * camera.zoom, self._kit.px(_LEAST_RADIUS))
        seen = (abs(xs - size[0] / 2) < size[0] / 2 + radii) & (radii < _LARGEST_RADIUS)
        seen &= abs(ys - size[1] / 2) < size[1] / 2 + radii
        return np.column_stack([xs[seen], ys[seen], radii[seen]])
