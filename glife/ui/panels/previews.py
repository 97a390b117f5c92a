"""What is drawn over the cells: the selection, the brush's tip, and what a click would add."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife import formats
from glife.core import Rect, Snapshot
from glife.editor import shapes
from glife.editor.floating import Floating
from glife.editor.shapes import Cell
from glife.editor.tools import ShapeGesture
from glife.ui.context import UiContext
from glife.ui.style import faded

# The cells that a click would add, and those that the selection floats over.
_Layer = Literal["new", "beneath"]

_LARGEST_EXACT = 2**14  # Cells a side, of a shape that is previewed cell by cell.


class Previews:
    def __init__(self, ui: UiContext) -> None:
        self._ui, self._editor = ui, ui.editor
        self._masks: dict[_Layer, tuple[object, int]] = {}  # What each shows, and its texture.

    def draw(self) -> None:
        editor, canvas, accent = self._editor, self._ui.canvas, self._ui.colours.accent
        self._ink = imgui.get_background_draw_list()
        self._ink.push_clip_rect(canvas[:2], (canvas.right, canvas.bottom))
        self._zoom, self._view = (
            editor.tab.viewport.camera.zoom,
            editor.tab.viewport.camera.visible(canvas[2:]),
        )
        if overlap := editor.tab.selection.overlap:
            self._pattern("beneath", overlap, overlap.visible_beneath, (0, 0))
        if editor.tab.selection.rect:
            self._box(editor.tab.selection.rect, faded(accent, 0.14))
        if editor.tab.selection.floating:
            self._floating(editor.tab.selection.floating)
        elif isinstance(editor.tab.controller.gesture, ShapeGesture):
            self._shape(editor.tab.controller.gesture)
        elif (cell := editor.tab.controller.cell) and editor.tools.tool not in ("select", "pan"):
            size = editor.settings.brush_size if editor.tools.tool in ("brush", "eraser") else 1
            tip = Rect(cell[0] - size // 2, cell[1] - size // 2, size, size)
            if size > 3:
                self._ellipse(tip, filled=False)
            elif size * self._zoom >= 4:
                self._box(tip, 0)
        self._ink.pop_clip_rect()

    def _floating(self, floating: Floating) -> None:
        camera, colours = self._editor.tab.viewport.camera, self._ui.colours
        rect = floating.rect_at(self._editor.tab.controller.cell or (int(camera.x), int(camera.y)))
        replaces = self._editor.settings.paste_mode == "copy" and not floating.is_selection
        self._box(rect, faded(colours.canvas, 0.9) if replaces else faded(colours.accent, 0.08))
        self._pattern("new", floating, floating.pattern, (rect.x, rect.y))

    def _pattern(self, layer: _Layer, owner: object, pattern: Snapshot, offset: Cell) -> None:
        """Tint the cells of `pattern`, moved by `offset`. They stay the same while `owner` does."""
        if not (box := pattern.bounds):
            return
        dx, dy = offset
        if self._zoom < 1:
            shrink = 2 ** math.ceil(math.log2(max(1 / self._zoom, max(box[2:]) / 1024, 1)))
            size = [max(1, round(side / shrink)) for side in box[2:]]
            self._cells(
                layer, box.moved(dx, dy), (owner, shrink), lambda: formats.preview(pattern, *size)
            )
        elif seen := box.moved(dx, dy).intersection(self._view):
            part = seen.moved(-dx, -dy)
            self._cells(layer, seen, (owner, part), lambda: formats.shaded(pattern, part))

    def _shape(self, shaping: ShapeGesture) -> None:
        rect, colour = shaping.rect, self._ui.colours.accent
        if self._zoom >= 1 and max(rect[2:]) <= _LARGEST_EXACT:
            if seen := rect.intersection(self._view):
                what = shaping.shape, shaping.start, shaping.end, shaping.filled, seen
                self._cells("new", seen, what, lambda: _covered(shaping.runs(), seen))
        elif shaping.shape == "line":
            ends = (self._ui.pixel(x + 0.5, y + 0.5) for x, y in (shaping.start, shaping.end))
            self._ink.add_line(next(ends), next(ends), colour, self._ui.scale)
        elif shaping.shape == "ellipse":
            self._ellipse(rect, filled=shaping.filled)
        else:
            self._box(rect, faded(colour, 0.7) if shaping.filled else 0)

    def _box(self, rect: Rect, fill: int) -> None:
        low, high = self._ui.corners(rect)
        self._ink.add_rect_filled(low, high, fill)
        outside = round(high[0]) + 1, round(high[1]) + 1
        inside, colour = (round(low[0]), round(low[1])), self._ui.colours.accent
        self._ink.add_rect(inside, outside, colour, thickness=self._ui.px(1))

    def _ellipse(self, rect: Rect, *, filled: bool) -> None:
        (left, top), (right, bottom) = self._ui.corners(rect)
        centre, radii = (
            ((left + right) / 2, (top + bottom) / 2),
            ((right - left) / 2, (bottom - top) / 2),
        )
        colour = self._ui.colours.accent
        if filled:
            self._ink.add_ellipse_filled(centre, radii, faded(colour, 0.7))
        self._ink.add_ellipse(centre, radii, colour, thickness=self._ui.px(1))

    def _cells(
        self, layer: _Layer, rect: Rect, what: object, picture: Callable[[], NDArray[np.uint8]]
    ) -> None:
        """Draw a mask over `rect`. `picture` is called only when `what` it shows has changed."""
        imgui_renderer, colours = self._ui.imgui_renderer, self._ui.colours
        known = self._masks.get(layer)
        if not known or known[0] != what:
            if known:
                imgui_renderer.remove(known[1])
            known = self._masks[layer] = what, imgui_renderer.add_mask(picture())
        colour = faded(colours.accent, 0.85) if layer == "new" else faded(colours.canvas, 0.6)
        self._ink.add_image(imgui.ImTextureRef(known[1]), *self._ui.corners(rect), col=colour)


def _covered(runs: shapes.Runs, rect: Rect) -> NDArray[np.uint8]:
    xs, ys, lengths = (values[(runs.ys >= rect.y) & (runs.ys < rect.bottom)] for values in runs)
    steps = np.zeros((rect.height, rect.width + 1), np.int16)
    for ends, step in ((xs, 1), (xs + lengths, -1)):
        np.add.at(steps, (ys - rect.y, (ends - rect.x).clip(0, rect.width)), step)
    return np.where(steps.cumsum(1)[:, :-1] > 0, np.uint8(255), np.uint8(0))
