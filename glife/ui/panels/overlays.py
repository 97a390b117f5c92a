"""Two overlays on the cells, with their legend: the ghost, and the step preview.

The *ghost* is a copy of one generation that the user keeps on screen, to compare with the present
one. The *step preview* marks the cells that are about to be born or to die, and shows each cell's
number of live neighbours. A *marker* is the shape drawn on one cell, and a *mask* is an array of
opacities.
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife import formats
from glife.core import Rect, Snapshot, family_of, xor_states
from glife.engine.preview import StepPreview, preview_step
from glife.ui import widgets
from glife.ui.context import ThrottledValue, UiContext, clamp
from glife.ui.style import pack_colour, with_opacity
from glife.ui.text import format_count, format_difference

_OverlayName = Literal["ghost", "step preview"]
# The markers of the ghost's cells and changes of state, of births and of deaths, in that order.
_MarkerShape = Literal["outline", "dot", "fill"]

_GHOST_COLOUR = pack_colour("#ff4fb8")
# Births and deaths differ in their markers' shapes too, not only in colour.
_BIRTH_COLOUR = pack_colour("#22c58b")
_DEATH_COLOUR = pack_colour("#f2552c")
_CHANGE_COLOUR = pack_colour("#a78bfa")  # For any other change of state.

# Zooms are in pixels per cell.
_MIN_STEP_PREVIEW_ZOOM = 1
_MIN_MARKER_SHAPE_ZOOM = 6  # Below this zoom, a marker just tints its whole cell.

# The font size of a neighbour count as a fraction of the cell's side, and the least that is legible
# in logical pixels. A count of more than two digits is written smaller, so that it fits.
_COUNT_FONT_FRACTION = 0.6
_MIN_COUNT_FONT_SIZE = 12
_MAX_FULL_SIZE_DIGITS = 2.7

_MARKER_OPACITY = 235  # Out of 255.
_MIN_MARKER_TEXELS = 8  # The limits on the side of one cell's marker in a texture.
_MAX_MARKER_TEXELS = 32
# The distance from a cell's centre to the inside of its outline marker, as a fraction of half the
# cell's side.
_OUTLINE_INNER_EDGE = 0.72
_DOT_RADIUS = 0.8  # The radius of a dot marker, as a fraction of half the cell's side.
# The size of the largest pattern for which the legend counts the cells that differ from the ghost.
_MAX_COMPARED_BYTES = 2**24
_LEGEND_SWATCH_SIDE = 12  # Logical pixels.


class _MaskLayer(NamedTuple):
    """A mask's texture, which is drawn in one colour over a rectangle of cells."""

    rect: Rect
    texture: int  # Its OpenGL name.
    colour: int


class Overlays:
    """The textures of the ghost and the step preview, which are remade as the view changes."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._editor = ui.editor
        self._layers: dict[_OverlayName, list[_MaskLayer]] = {"ghost": [], "step preview": []}
        self._ghost_throttle: ThrottledValue[None] = ThrottledValue()
        self._difference_count: ThrottledValue[int | None] = ThrottledValue()
        self._step_preview: StepPreview | None = None
        self._count_digits = 1  # The characters in its longest neighbour count.
        self._step_preview_key: object = None  # The cells and the view that it was computed for.

    def draw(self) -> None:
        """Draw whichever overlays are turned on, and their legend."""
        ui = self._ui
        camera = self._editor.tab.viewport.camera
        self._visible_cells = camera.visible_cells(ui.canvas[2:])
        self._zoom = camera.zoom
        self._update_ghost()
        self._update_step_preview()
        for draw_list in ui.iter_clipped_draw_lists():
            for rect, texture, colour in (*self._layers["ghost"], *self._layers["step preview"]):
                ui.draw_over_cells(draw_list, texture, rect, colour)
            if self._step_preview and self._shows_neighbour_counts:
                self._draw_neighbour_counts(draw_list, self._step_preview)
        tab = self._editor.tab
        is_tracing = tab.envelope.traced_generation is not None
        if tab.ghost or self._editor.appearance.step_preview_shown or is_tracing:
            self._draw_legend()

    @property
    def _shows_neighbour_counts(self) -> bool:
        """Whether the zoom is high enough to write each cell's number of live neighbours on it."""
        return self._count_font_size >= self._ui.px(_MIN_COUNT_FONT_SIZE)

    @property
    def _count_font_size(self) -> float:
        """The font size, in pixels, at which the longest neighbour count fits in its cell."""
        shrinking = min(_MAX_FULL_SIZE_DIGITS / self._count_digits, 1.0)
        return self._zoom * _COUNT_FONT_FRACTION * shrinking

    @property
    def _cells_version(self) -> object:
        """A value that changes whenever the cells do: the last edit, and the generation."""
        return self._editor.tab.document.timeline.applied_position

    def _set_layers(self, name: _OverlayName, layers: list[_MaskLayer]) -> None:
        """Replace an overlay's layers, and free the old ones' textures."""
        for layer in self._layers[name]:
            self._ui.imgui_renderer.remove_texture(layer.texture)
        self._layers[name] = layers

    def _make_marker_layer(
        self, rect: Rect, cells: NDArray[np.uint8], shape: _MarkerShape, colour: int
    ) -> _MaskLayer:
        """Return a layer with a marker on each cell of `rect` that is 1 in `cells`."""
        imgui_renderer = self._ui.imgui_renderer
        if not self._ui.shows_hexagons:
            texture = imgui_renderer.add_mask(self._make_marker_mask(cells, shape))
        elif self._zoom < _MIN_MARKER_SHAPE_ZOOM:
            texture = imgui_renderer.add_hexagon_mask(self._make_marker_mask(cells, shape), "fill")
        else:
            texture = imgui_renderer.add_hexagon_mask(cells * np.uint8(_MARKER_OPACITY), shape)
        return _MaskLayer(rect, texture, colour)

    def _make_marker_mask(self, cells: NDArray[np.uint8], shape: _MarkerShape) -> NDArray[np.uint8]:
        """Return a mask with a marker on each cell that is 1, at a resolution to suit the zoom."""
        if self._zoom < _MIN_MARKER_SHAPE_ZOOM:
            return cells * np.uint8(150 if shape == "outline" else 230)
        side = clamp(int(self._zoom), _MIN_MARKER_TEXELS, _MAX_MARKER_TEXELS)
        # Each texel's distance from the cell's centre along one axis, where the edge is at 1.
        offsets = abs(np.arange(side) + 0.5 - side / 2) / side * 2
        if shape == "outline":
            marker = np.where(np.maximum.outer(offsets, offsets) > _OUTLINE_INNER_EDGE, 255, 50)
        elif shape == "dot":
            texels_inside = (_DOT_RADIUS - np.hypot.outer(offsets, offsets)) * side / 2
            marker = np.clip(texels_inside + 0.5, 0, 1) * _MARKER_OPACITY
        else:
            marker = np.full((side, side), _MARKER_OPACITY)
        return np.kron(cells, marker.astype(np.uint8)).astype(np.uint8, copy=False)

    def _update_ghost(self) -> None:
        """Remake the ghost's texture if the ghost or the view has changed."""
        ghost = self._editor.tab.ghost
        if ghost:
            key = id(ghost), self._visible_cells
            self._ui.scheduler.get_throttled(
                self._ghost_throttle, key, lambda: self._make_ghost_layer(ghost)
            )
        else:
            self._ghost_throttle = ThrottledValue()
            self._set_layers("ghost", [])

    def _make_ghost_layer(self, ghost: Snapshot) -> None:
        """Remake the ghost's texture from the part of the ghost that is in view."""
        visible = ghost.clipped(self._visible_cells)
        bounds = visible.bounds
        if not bounds:
            self._set_layers("ghost", [])
        elif self._zoom >= 1:
            cells = visible.cells.blocks().to_array(bounds)
            layer = self._make_marker_layer(bounds, cells, "outline", _GHOST_COLOUR)
            self._set_layers("ghost", [layer])
        else:
            width, height = (max(1, math.floor(side * self._zoom)) for side in bounds[2:])
            mask = formats.draw_preview(visible, width, height, hexagons=False)
            texture = self._ui.imgui_renderer.add_mask(mask)
            colour = with_opacity(_GHOST_COLOUR, 0.6)
            self._set_layers("ghost", [_MaskLayer(bounds, texture, colour)])

    def _update_step_preview(self) -> None:
        """Remake the step preview and its textures if the cells or the view have changed."""
        is_shown = (
            self._editor.appearance.step_preview_shown
            and self._zoom >= _MIN_STEP_PREVIEW_ZOOM
            and not self._editor.tab.jobs.current
        )
        key = (self._cells_version, self._visible_cells) if is_shown else None
        if key == self._step_preview_key:
            return
        preview = self._compute_step_preview() if is_shown else None
        layers = []
        if preview:
            layers = [
                self._make_marker_layer(preview.rect, preview.born, "dot", _BIRTH_COLOUR),
                self._make_marker_layer(preview.rect, preview.dying, "fill", _DEATH_COLOUR),
            ]
        if preview and preview.changing.any():
            changing = preview.changing
            layers.append(
                self._make_marker_layer(preview.rect, changing, "outline", _CHANGE_COLOUR)
            )
        if preview and preview.neighbours is not None:
            extremes = preview.neighbours.min(), preview.neighbours.max()
            self._count_digits = max(len(str(count)) for count in extremes)
        self._set_layers("step preview", layers)
        self._step_preview = preview
        self._step_preview_key = key

    def _compute_step_preview(self) -> StepPreview | None:
        """Preview the next generation for the cells in view that can change, if there are any."""
        engine = self._editor.tab.engine
        if engine.topology.bounded:  # Cells can be born across an edge, far from the pattern.
            return preview_step(engine, self._visible_cells)
        bounds = engine.bounds
        if not bounds:
            return None
        area = bounds.grown(family_of(engine.rule).reach).intersection(self._visible_cells)
        return preview_step(engine, area) if area else None

    def _draw_neighbour_counts(self, draw_list: imgui.ImDrawList, preview: StepPreview) -> None:
        if preview.neighbours is None:
            return
        ui = self._ui
        camera = self._editor.tab.viewport.camera
        font = imgui.get_font()
        # An even size, so that the atlas needs fewer.
        font_size = float(round(self._count_font_size / 2) * 2)
        digit_width = widgets.text_width(ui, "0", font_size)
        left, top = ui.cell_to_window(preview.rect.x, preview.rect.y)
        is_multistate = self._editor.tab.engine.rule.states > 2
        for y, x in np.argwhere(np.logical_or(preview.neighbours, preview.alive)).tolist():
            text = str(preview.neighbours[y, x])
            text_width = digit_width * len(text)
            across, down = camera.offset_in_pixels(x + 0.5, y + 0.5)
            text_left = left + across - text_width / 2
            text_top = top + down - font_size / 2
            position = text_left, text_top
            if preview.alive[y, x] or preview.born[y, x]:
                colour = ui.canvas_colours.canvas
            elif is_multistate:  # The cell may be of any colour, so the count needs a background.
                colour = ui.canvas_colours.text
                bottom_right = text_left + text_width, text_top + font_size
                background = with_opacity(ui.canvas_colours.canvas, 0.6)
                draw_list.add_rect_filled(position, bottom_right, background, font_size / 4)
            else:
                colour = with_opacity(ui.canvas_colours.dim_text, 0.8)
            draw_list.add_text(font, font_size, position, colour, text)

    def _draw_legend(self) -> None:
        ui = self._ui
        ghost = self._editor.tab.ghost
        with widgets.card(ui, "legend", align_x=0.5, at_bottom=True):
            traced_generation = self._editor.tab.envelope.traced_generation
            if traced_generation is not None:
                imgui.align_text_to_frame_padding()
                imgui.text(f"Tracing the envelope: generation {format_count(traced_generation)}")
                imgui.same_line()
                _draw_legend_button(ui, "toggle-envelope", "Stop")
                imgui.same_line()
            if ghost:
                title = f"Ghost of generation {format_count(ghost.generation)}"
                _draw_legend_entry(ui, _GHOST_COLOUR, title)
                _draw_legend_remark(ui, self._describe_difference(ghost))
                imgui.same_line()
                _draw_legend_button(ui, "clear-ghost", "Clear")
            if self._editor.appearance.step_preview_shown:
                _draw_legend_entry(ui, _BIRTH_COLOUR, "About to be born", is_round=True)
                _draw_legend_entry(ui, _DEATH_COLOUR, "About to die")
                if self._step_preview and self._step_preview.changing.any():
                    _draw_legend_entry(ui, _CHANGE_COLOUR, "About to change")
                    imgui.new_line()  # One line would reach the minimap of a narrow window.
                if self._step_preview and self._step_preview.neighbours is None:
                    _draw_legend_remark(ui, "This rule counts no neighbours")
                elif self._shows_neighbour_counts:
                    _draw_legend_remark(ui, "Numbers: live neighbours")
                else:
                    _draw_legend_remark(ui, "Zoom in for neighbour counts")

    def _describe_difference(self, ghost: Snapshot) -> str:
        """Return a phrase for how many cells differ from the ghost, or "" if that is too costly."""
        tab = self._editor.tab

        def count_differences() -> int | None:
            if not tab.engine.snapshot_fits(_MAX_COMPARED_BYTES):
                return None
            return xor_states([tab.engine.save().cells, ghost.cells]).population

        if tab.session.running or tab.jobs.current:
            return ""
        key = id(ghost), self._cells_version
        count = self._ui.scheduler.get_throttled(self._difference_count, key, count_differences)
        return "" if count is None else format_difference(count)


def _draw_legend_remark(ui: UiContext, text: str) -> None:
    """Draw dim text in the legend, on a new line if it must."""
    widgets.wrap_card_line(ui, imgui.calc_text_size(text).x)
    imgui.text_disabled(text)


def _draw_legend_button(ui: UiContext, action: str, label: str) -> None:
    """Draw a button in the legend, on a new line if it must."""
    widgets.wrap_card_line(ui, widgets.text_button_width(label))
    widgets.action_text_button(ui, action, label)


def _draw_legend_entry(ui: UiContext, colour: int, text: str, *, is_round: bool = False) -> None:
    """Draw a colour swatch and its meaning, and keep the next widget on the same line."""
    side = ui.px(_LEGEND_SWATCH_SIDE)
    widgets.wrap_card_line(ui, side + ui.px(5) + imgui.calc_text_size(text).x)
    x, y = imgui.get_cursor_screen_pos()
    top = y + (imgui.get_frame_height() - side) // 2
    rounding = side / 2 if is_round else 0
    imgui.get_window_draw_list().add_rect_filled((x, top), (x + side, top + side), colour, rounding)
    imgui.dummy((side, side))
    imgui.same_line(0, ui.px(5))
    imgui.align_text_to_frame_padding()
    imgui.text(text)
    imgui.same_line()
