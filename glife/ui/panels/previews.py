"""The tools' feedback over the cells: the selection, the brush, and what a click would add.

A *shape* is a line, rectangle or ellipse that is being dragged out. A paste or a moved selection
*floats* over the cells until it is put down. A *mask* is an array of opacities, which is drawn as a
tinted texture on the *canvas*, the area that shows the cells. A rectangle that straddles a joined
edge is drawn as its *pieces*, one at each side of the join.
"""

import functools
import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife import formats
from glife.core import Rect, Snapshot
from glife.core.topology import BoardImage
from glife.editor import hexagonal_shapes, shapes, wrapping
from glife.editor.floating import FloatingPattern
from glife.editor.shapes import Cell
from glife.editor.tools import ShapeGesture
from glife.system import InputError
from glife.ui.context import Point, UiContext
from glife.ui.imgui_renderer import HexagonMarker
from glife.ui.style import with_opacity

# What a mask shows: "new" has the cells that a click would add, and "beneath" has the cells that a
# moved selection covers. Among hexagons, the selection and the tool's box are masks too.
_LayerKind = Literal["new", "beneath", "selection", "tool"]
_MakeMask = Callable[[], NDArray[np.uint8]]

_MAX_EXACT_SHAPE_SIDE = 2**14  # Cells. A larger shape is previewed as an outline, not cell by cell.
_MAX_MASK_SIDE = 1024  # The longest side, in texels, of a pattern's mask when zoomed out.
_MAX_SQUARE_BRUSH_SIZE = 3  # Cells. A larger brush is outlined by a circle.
_MIN_BRUSH_OUTLINE_PIXELS = 4  # A square brush that is smaller on screen gets no outline.
_HEXAGON_BORDER_WIDTH = 1.3  # Logical pixels. It is antialiased, so it needs more than one.
_CLIPPED_EDGE_PIXELS = 8  # How far off the canvas a slanting box is cut off.

_TRANSPARENT = 0  # The packed RGBA colour for a box with no fill.
_SELECTION_OPACITY = 0.14
_PASTE_BOX_OPACITY = 0.08
# The opacity of the background colour that is drawn over the cells which a paste would erase.
_REPLACING_PASTE_OPACITY = 0.9
_FILLED_SHAPE_OPACITY = 0.7
_NEW_CELLS_OPACITY = 0.85
# The opacity of the background colour that is drawn over the cells under a moved selection.
_BENEATH_OPACITY = 0.6


class _Layer(NamedTuple):
    """The owner of one cached mask. Each piece needs its own, since all are drawn in one frame."""

    kind: _LayerKind
    piece: int = 0


_TOOL_LAYER = _Layer("tool")


class _CachedMask(NamedTuple):
    """A mask's OpenGL texture, with a cache key that changes when the mask must be remade."""

    key: object
    texture: int


class ToolPreviews:
    """The selection's box, the brush's outline, and the preview of a paste or a shape."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._editor = ui.editor
        self._masks: dict[tuple[_Layer, HexagonMarker], _CachedMask] = {}
        # The floating pattern as it appears across twisted edges, by the turn or the flip.
        self._reoriented: dict[BoardImage, Snapshot] = {}
        self._reoriented_from: Snapshot | None = None

    def draw(self) -> None:
        """Draw the previews that apply now over the canvas, but not over the minimap."""
        tab = self._editor.tab
        self._zoom = tab.viewport.camera.zoom
        self._visible_cells = tab.viewport.camera.visible_cells(self._ui.canvas[2:])
        floating = tab.selection.floating
        pattern = floating.pattern if floating else None
        if pattern is not self._reoriented_from:
            self._reoriented = {}
            self._reoriented_from = pattern
        for draw_list in self._ui.iter_clipped_draw_lists():
            self._draw_list = draw_list
            self._draw_previews()

    def _draw_previews(self) -> None:
        tab = self._editor.tab
        overlap = tab.selection.overlap
        if overlap:
            self._draw_pattern(_Layer("beneath"), overlap, overlap.visible_beneath, (0, 0))
        for index, piece in enumerate(tab.selection.pieces):
            fill = with_opacity(self._ui.canvas_colours.accent, _SELECTION_OPACITY)
            self._draw_box(piece, fill, _Layer("selection", index))
        if tab.selection.floating:
            self._draw_floating(tab.selection.floating)
        elif isinstance(tab.controller.gesture, ShapeGesture):
            self._draw_shape(tab.controller.gesture)
        elif tab.controller.pointer_cell and self._editor.tools.tool not in ("select", "pan"):
            self._draw_brush_outline(tab.controller.pointer_cell)

    def _draw_brush_outline(self, cell: Cell) -> None:
        """Outline the cells that the current tool would cover if it were centred on `cell`."""
        if imgui.is_mouse_pos_valid() and self._ui.is_on_handle(*imgui.get_mouse_pos()):
            return  # A click would drag a label.
        has_size = self._editor.tools.tool in ("brush", "eraser")
        size = self._editor.settings.brush_size if has_size else 1
        x, y = cell
        rect = Rect(x - size // 2, y - size // 2, size, size)
        if self._ui.shows_hexagons:
            tip = hexagonal_shapes.stroke((0, 0), (0, 0), size)
            self._draw_border(
                _TOOL_LAYER,
                tip.bounds.moved(x, y),
                ("tip", size),
                lambda: _runs_to_mask(tip, tip.bounds),
            )
        elif size > _MAX_SQUARE_BRUSH_SIZE:
            centre_x, centre_y = self._ui.cell_to_window(*rect.centre)
            radius = size * self._zoom / 2
            top_left = centre_x - radius, centre_y - radius
            self._draw_ellipse(top_left, (centre_x + radius, centre_y + radius), filled=False)
        elif size * self._zoom >= _MIN_BRUSH_OUTLINE_PIXELS:
            self._draw_box(rect, _TRANSPARENT)

    def _draw_floating(self, floating: FloatingPattern) -> None:
        """Draw a floating pattern where it would be put down, in pieces across a joined edge."""
        tab = self._editor.tab
        colours = self._ui.canvas_colours
        offset = tab.selection.floating_offset(tab.controller.floating_cell)
        assert floating.pattern.extent is not None
        rect = floating.pattern.extent.moved(*offset)
        if self._editor.settings.paste_mode == "copy" and not floating.is_selection:
            fill = with_opacity(colours.canvas, _REPLACING_PASTE_OPACITY)
        else:
            fill = with_opacity(colours.accent, _PASTE_BOX_OPACITY)
        pieces = self._wrapped_pieces(rect, floating.pattern, offset)
        if not pieces:
            self._draw_box(rect, fill)
            self._draw_pattern(_Layer("new"), floating.pattern, floating.pattern, offset)
            return
        self._draw_box(rect, _TRANSPARENT)  # So that the part past the edge is not lost from sight.
        for index, (image, on_board) in enumerate(pieces, 1):
            self._draw_box(on_board, fill, _Layer("tool", index))
            orientation = image._replace(dx=0, dy=0)
            if orientation not in self._reoriented:
                self._reoriented[orientation] = wrapping.map_pattern(orientation, floating.pattern)
            self._draw_pattern(
                _Layer("new", index),
                (floating.pattern, orientation),
                self._reoriented[orientation],
                wrapping.map_cell(image, offset),
                within=on_board,
            )

    def _wrapped_pieces(self, rect: Rect, pattern: Snapshot, offset: Cell) -> list[wrapping.Piece]:
        """Return the pieces of a pattern that is moved by `offset`, to the rectangle `rect`.

        There are none unless it lies past a joined edge, and can be put down there.
        """
        topology = self._editor.tab.engine.topology
        if not wrapping.straddles(rect, topology):
            return []
        bounds = pattern.bounds and pattern.bounds.moved(*offset)
        try:
            return wrapping.landing_of(rect, bounds, topology).pieces(topology)
        except InputError:
            return []

    def _draw_pattern(
        self,
        layer: _Layer,
        key: object,
        pattern: Snapshot,
        offset: Cell,
        within: Rect | None = None,
    ) -> None:
        """Draw `pattern`, moved by `offset`, in a layer's colour. `key` is its cache key.

        With `within`, draw only the part in that rectangle.
        """
        bounds = pattern.bounds
        if not bounds:
            return
        dx, dy = offset
        moved = bounds.moved(dx, dy)
        shown = self._visible_cells.intersection(within or moved)
        if not shown:
            return
        if self._zoom < 1:
            min_cells_per_texel = max(1 / self._zoom, max(bounds[2:]) / _MAX_MASK_SIDE, 1)
            # A power of two, so that the mask is not made again at each step of a zoom.
            cells_per_texel = 2 ** math.ceil(math.log2(min_cells_per_texel))
            size = [max(1, round(side / cells_per_texel)) for side in bounds[2:]]
            # Clipping the picture spares making the mask again at each move of the pointer.
            corners = self._ui.corners_in_window(shown)
            top_left = np.floor(np.min(corners, axis=0)).tolist()
            bottom_right = np.ceil(np.max(corners, axis=0)).tolist()
            self._draw_list.push_clip_rect(top_left, bottom_right, True)
            self._draw_cells(
                layer,
                moved,
                (key, cells_per_texel),
                lambda: formats.draw_preview(pattern, *size, hexagons=False),
            )
            self._draw_list.pop_clip_rect()
            return
        visible = moved.intersection(shown)
        if visible:
            part = visible.moved(-dx, -dy)
            self._draw_cells(
                layer, visible, (key, part), lambda: formats.shade_cells(pattern, part)
            )

    def _draw_shape(self, gesture: ShapeGesture) -> None:
        """Draw the line, rectangle or ellipse that is being dragged out."""
        ui = self._ui
        rect = gesture.rect
        if self._zoom >= 1 and max(rect[2:]) <= _MAX_EXACT_SHAPE_SIDE:
            # Among hexagons, an upright shape reaches past the columns of the drag's ends.
            reached = rect.grown(rect.height // 2 + 1) if gesture.hexagonal else rect
            visible = reached.intersection(self._visible_cells)
            if visible:
                key = gesture.shape, gesture.start, gesture.end, gesture.filled, visible
                self._draw_cells(
                    _Layer("new"), visible, key, lambda: _runs_to_mask(gesture.runs(), visible)
                )
        elif gesture.shape == "line":
            start, end = (
                ui.cell_to_window(x + 0.5, y + 0.5) for x, y in (gesture.start, gesture.end)
            )
            self._draw_list.add_line(start, end, ui.canvas_colours.accent, ui.scale)
        elif gesture.shape == "ellipse":
            self._draw_ellipse(*self._corners_of_drag(gesture), filled=gesture.filled)
        else:
            fill_colour = with_opacity(ui.canvas_colours.accent, _FILLED_SHAPE_OPACITY)
            self._draw_rectangle(
                *self._corners_of_drag(gesture), fill_colour if gesture.filled else _TRANSPARENT
            )

    def _corners_of_drag(self, gesture: ShapeGesture) -> tuple[Point, Point]:
        """Return the top-left and bottom-right pixels of the upright box round a drag's ends."""
        ends = [self._ui.cell_to_window(x + 0.5, y + 0.5) for x, y in (gesture.start, gesture.end)]
        left, top = np.min(ends, axis=0) - self._zoom / 2
        right, bottom = np.max(ends, axis=0) + self._zoom / 2
        return (left, top), (right, bottom)

    def _draw_box(self, rect: Rect, fill_colour: int, layer: _Layer = _TOOL_LAYER) -> None:
        """Fill a rectangle of cells, and outline it in the theme's highlight colour."""
        ui = self._ui
        if not self._editor.tab.viewport.hexagonal:
            top_left, _, bottom_right, _ = ui.corners_in_window(rect)
            self._draw_rectangle(top_left, bottom_right, fill_colour)
            return
        margin = math.ceil(_CLIPPED_EDGE_PIXELS / self._zoom)
        part = rect.intersection(self._visible_cells.grown(margin))
        if part and ui.shows_hexagons:
            shape = part.height, part.width
            make_mask = functools.partial(np.full, shape, 255, np.uint8)
            self._draw_mask(layer, "fill", part, shape, make_mask, fill_colour)
            self._draw_border(layer, part, shape, make_mask)
        elif part:
            corners = ui.corners_in_window(part)
            self._draw_list.add_quad_filled(*corners, fill_colour)
            self._draw_list.add_quad(*corners, ui.canvas_colours.accent, ui.px(1))

    def _draw_rectangle(self, top_left: Point, bottom_right: Point, fill_colour: int) -> None:
        """Fill a rectangle of pixels, and outline it in the theme's highlight colour."""
        ui = self._ui
        left, top = top_left
        right, bottom = bottom_right
        self._draw_list.add_rect_filled(top_left, bottom_right, fill_colour)
        outline = (round(left), round(top)), (round(right) + 1, round(bottom) + 1)
        self._draw_list.add_rect(*outline, ui.canvas_colours.accent, thickness=ui.px(1))

    def _draw_ellipse(self, top_left: Point, bottom_right: Point, *, filled: bool) -> None:
        """Draw the ellipse that fits a rectangle of pixels."""
        left, top = top_left
        right, bottom = bottom_right
        centre = (left + right) / 2, (top + bottom) / 2
        radii = (right - left) / 2, (bottom - top) / 2
        colour = self._ui.canvas_colours.accent
        if filled:
            fill_colour = with_opacity(colour, _FILLED_SHAPE_OPACITY)
            self._draw_list.add_ellipse_filled(centre, radii, fill_colour)
        self._draw_list.add_ellipse(centre, radii, colour, thickness=self._ui.px(1))

    def _draw_cells(self, layer: _Layer, rect: Rect, key: object, make_mask: _MakeMask) -> None:
        """Draw a mask of cells over `rect`, in the colour of its layer."""
        colours = self._ui.canvas_colours
        if layer.kind == "new":
            colour = with_opacity(colours.accent, _NEW_CELLS_OPACITY)
        else:
            colour = with_opacity(colours.canvas, _BENEATH_OPACITY)
        self._draw_mask(layer, "fill", rect, key, make_mask, colour)

    def _draw_border(self, layer: _Layer, rect: Rect, key: object, make_mask: _MakeMask) -> None:
        """Draw a line round the hexagons of a mask over `rect`, in the theme's highlight colour."""
        self._draw_mask(layer, "border", rect, key, make_mask, self._ui.canvas_colours.accent)

    def _draw_mask(
        self,
        layer: _Layer,
        marker: HexagonMarker,
        rect: Rect,
        key: object,
        make_mask: _MakeMask,
        colour: int,
    ) -> None:
        """Draw a layer's mask over `rect`. `make_mask` is called only when `key` has changed.

        `marker` says how it is drawn if the view shows hexagons.
        """
        ui = self._ui
        key = key, ui.shows_hexagons, ui.scale
        cached = self._masks.get((layer, marker))
        if not cached or cached.key != key:
            if cached:
                ui.imgui_renderer.remove_texture(cached.texture)
            if ui.shows_hexagons:
                border_width = _HEXAGON_BORDER_WIDTH * ui.scale
                texture = ui.imgui_renderer.add_hexagon_mask(make_mask(), marker, border_width)
            else:
                texture = ui.imgui_renderer.add_mask(make_mask())
            cached = _CachedMask(key, texture)
            self._masks[layer, marker] = cached
        ui.draw_over_cells(self._draw_list, cached.texture, rect, colour)


def _runs_to_mask(runs: shapes.Runs, rect: Rect) -> NDArray[np.uint8]:
    """Return a [y, x] mask of `rect` that is 255 where a horizontal run of cells covers it."""
    in_rows = (runs.ys >= rect.y) & (runs.ys < rect.bottom)
    xs, ys, lengths = (values[in_rows] for values in runs)
    # Each run adds 1 where it starts and -1 where it ends, so a row's running sum counts the runs.
    deltas = np.zeros((rect.height, rect.width + 1), np.int16)
    for edges, delta in ((xs, 1), (xs + lengths, -1)):
        np.add.at(deltas, (ys - rect.y, (edges - rect.x).clip(0, rect.width)), delta)
    return np.where(deltas.cumsum(1)[:, :-1] > 0, np.uint8(255), np.uint8(0))
