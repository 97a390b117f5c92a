"""The labels and the caption of a script, drawn over the cells as a recording would show them.

A *label* is text that points at a cell, and a *caption* is text at a fixed place in the view. They
come from the keyframes that the user is editing, or from the pattern's LifeViewer script.
"""

from imgui_bundle import imgui

from glife.editor.commands.labels import place_labels
from glife.recording.shot import CAPTION_PLACES
from glife.ui import widgets
from glife.ui.context import Point, UiContext
from glife.ui.style import with_opacity
from glife.ui.text import sanitise

_MAX_TEXT_LENGTH = 600  # The most characters that are drawn of one label or caption.
_MAX_LINES = 20  # The most lines that are drawn of one label or caption.
_LINE_SPACING = 1.1  # The distance between lines, as a multiple of the font size.
# The factor from a script's font size, which is the em size, to imgui's, which is the line height.
_IMGUI_SIZE_PER_SCRIPT_SIZE = 1.17
_MAX_FONT_SIZE = 160  # Pixels. Each size that is used takes up space in imgui's font atlas.
_MIN_CAPTION_SIZE = 11  # The least font size, in pixels, of a caption that is sized automatically.
_BACKGROUND_OPACITY = 0.85  # The opacity of the box behind the text.
# The opacity of the box of a label that lies on top of its cell, which must show through.
_CENTRED_LABEL_BACKGROUND_OPACITY = 0.4


class TextOverlay:
    """The labels and the caption of the keyframes and of the LifeViewer script."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui

    def draw(self) -> None:
        """Draw them over the cells."""
        for draw_list in self._ui.iter_clipped_draw_lists():
            _draw_labels(self._ui, draw_list)
            _draw_caption(self._ui, draw_list)

    def close(self) -> None:
        """Free any textures."""


def _draw_labels(ui: UiContext, draw_list: imgui.ImDrawList) -> None:
    """Draw each label on its cell, or beside it with a leader line."""
    tab = ui.editor.tab
    labels = place_labels(tab, ui.canvas[2:], tab.shot_preview.seconds)
    for text, canvas_x, canvas_y, size, (dx, dy), opacity in labels:
        x = ui.canvas.x + canvas_x
        y = ui.canvas.y + canvas_y
        gap = size / 4
        leader_start = x + dx * gap, y + dy * gap
        leader_end = x + dx * (gap + size), y + dy * (gap + size)
        background_opacity = _CENTRED_LABEL_BACKGROUND_OPACITY
        if dx or dy:
            colour = with_opacity(ui.canvas_colours.live_cell, opacity)
            draw_list.add_line(leader_start, leader_end, colour, thickness=size / 14)
            background_opacity = _BACKGROUND_OPACITY
        pivot = (1 - dx) / 2, (1 - dy) / 2
        _draw_text_box(ui, draw_list, text, size, leader_end, pivot, opacity, background_opacity)


def _draw_caption(ui: UiContext, draw_list: imgui.ImDrawList) -> None:
    tab = ui.editor.tab
    canvas = ui.canvas
    text, size, place_name = tab.shot_preview.caption
    text = text or tab.script_player.script.caption
    if not text:
        return
    inner = canvas.grown(-min(canvas.width, canvas.height) // 20)
    align_x, align_y = CAPTION_PLACES[place_name]
    position = inner.x + align_x * inner.width, inner.y + align_y * inner.height
    size = size or max(_MIN_CAPTION_SIZE, min(canvas.height // 22, canvas.width // 30))
    _draw_text_box(ui, draw_list, text, size, position, (align_x, align_y))


def _draw_text_box(
    ui: UiContext,
    draw_list: imgui.ImDrawList,
    text: str,
    size: float,
    position: Point,
    pivot: Point,
    opacity: float = 1.0,
    background_opacity: float = _BACKGROUND_OPACITY,
) -> None:
    """Draw centred lines of text in a rounded box.

    `size` is the script's font size in pixels. `pivot` is the point of the box that goes at
    `position`, from (0, 0) at its top left to (1, 1) at its bottom right. `opacity` fades both the
    text and the box, whose own opacity is `background_opacity` before that.
    """
    font_size = float(round(min(size * _IMGUI_SIZE_PER_SCRIPT_SIZE, _MAX_FONT_SIZE)))
    lines = sanitise(text, _MAX_TEXT_LENGTH).splitlines()[:_MAX_LINES]
    line_widths = [widgets.text_width(ui, line, font_size) for line in lines]
    line_height = font_size * _LINE_SPACING
    padding_y = size / 4
    width = max(line_widths, default=0) + size
    height = line_height * len(lines) + 2 * padding_y
    left = round(position[0] - pivot[0] * width)
    top = round(position[1] - pivot[1] * height)
    background = with_opacity(ui.canvas_colours.canvas, background_opacity * opacity)
    draw_list.add_rect_filled((left, top), (left + width, top + height), background, padding_y)
    colour = with_opacity(ui.canvas_colours.live_cell, opacity)
    first_line_top = top + padding_y + (line_height - font_size) / 2
    for index, (line, line_width) in enumerate(zip(lines, line_widths, strict=True)):
        corner = round(left + (width - line_width) / 2), round(first_line_top + index * line_height)
        draw_list.add_text(imgui.get_font(), font_size, corner, colour, line)
