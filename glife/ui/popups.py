"""The popup lists of the compact layout, which stay inside the frame and have rows for a finger.

The *compact* layout is for a frame as small as a phone's. Constants and `width` are in logical
pixels, and points are in framebuffer pixels.
"""

import contextlib
from collections.abc import Iterator

from imgui_bundle import imgui

from glife.ui import widgets
from glife.ui.context import Point, UiContext, clamp
from glife.ui.style import ICONS, with_opacity

_MARGIN = 4  # The least gap between a popup and the frame's edge.
_PADDING = 12, 14
_ROW_GAP = 21  # Between two lines of text. A row takes a tap in half of the gap on each side.
_ICON_COLUMN_WIDTH = 28
_DIVIDER_OVERLAP = 9  # How much of the gap on each side of a divider is taken back.
_DISABLED_OPACITY = 0.35


@contextlib.contextmanager
def compact_popup(ui: UiContext, popup_id: str, corner: Point, width: int) -> Iterator[bool]:
    """Put the block's rows in a popup, and yield whether that is open. If not, draw no rows.

    Its top left is at `corner`, or as near to it as the frame allows. One that would be taller than
    the frame scrolls.
    """
    if not imgui.is_popup_open(popup_id):
        yield False
        return
    frame_width, frame_height = imgui.get_io().display_size
    margin = ui.px(_MARGIN)
    popup_width = min(ui.px(width), frame_width - 2 * margin)
    max_size = popup_width, frame_height - 2 * margin
    imgui.set_next_window_size_constraints((popup_width, 0), max_size)
    storage = imgui.get_state_storage()  # It keeps the popup's height from the last frame.
    height_id = imgui.get_id(popup_id)
    height = min(storage.get_float(height_id), max_size[1])
    left = clamp(corner[0], margin, frame_width - margin - popup_width)
    imgui.set_next_window_pos((left, clamp(corner[1], margin, frame_height - margin - height)))
    imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(*map(ui.px, _PADDING)))
    is_open = imgui.begin_popup(popup_id, imgui.WindowFlags_.no_move)
    imgui.pop_style_var()
    with widgets.item_spacing(ui, _PADDING[0], _ROW_GAP):
        yield is_open
    if is_open:
        new_height = imgui.get_cursor_pos_y() + ui.px(_PADDING[1]) - ui.px(_ROW_GAP)
        if new_height != storage.get_float(height_id):
            storage.set_float(height_id, new_height)
            ui.scheduler.redraw_in(0)
        imgui.end_popup()


def popup_row(
    ui: UiContext,
    text: str,
    *,
    widget_id: str = "",
    icon: str = "",
    remark: str = "",
    checked: bool = False,
    enabled: bool = True,
    is_bold: bool = False,
    closes_popup: bool = True,
) -> bool:
    """Draw a row with an icon at its left and a remark at its right. Return whether it was tapped.

    `checked` draws the icon and the text in the accent colour. The default id is the text.
    """
    left, top = imgui.get_cursor_screen_pos()
    right = left + imgui.get_content_region_avail().x
    flags = 0 if closes_popup else imgui.SelectableFlags_.no_auto_close_popups
    if not enabled:
        flags |= imgui.SelectableFlags_.disabled
    clicked, _ = imgui.selectable(f"##{widget_id or text}", False, flags)
    colour = ui.colours.accent if checked else ui.colours.text
    if not enabled:
        colour = with_opacity(colour, _DISABLED_OPACITY)
    text_left = left + ui.px(_ICON_COLUMN_WIDTH)
    if text_left + imgui.calc_text_size(f"{text}  {remark}").x > right:
        remark = ""  # The text matters more.
    remark_left = right - imgui.calc_text_size(remark).x
    draw_list = imgui.get_window_draw_list()
    draw_list.add_text((left, top), colour, ICONS[icon] if icon else "")
    with widgets.bold_font(ui) if is_bold else contextlib.nullcontext():
        text = widgets.truncate_to_width(text, remark_left - text_left)
        draw_list.add_text((text_left, top), colour, text)
    draw_list.add_text((remark_left, top), ui.colours.dim_text, remark)
    return clicked


def popup_divider(ui: UiContext) -> None:
    """Draw a line between two groups of rows."""
    widgets.move_cursor_down(-ui.px(_DIVIDER_OVERLAP))
    imgui.separator()
    widgets.move_cursor_down(-ui.px(_DIVIDER_OVERLAP))


@contextlib.contextmanager
def indented_like_popup_rows(ui: UiContext) -> Iterator[None]:
    """Line the block's ordinary widgets up with the text of the rows."""
    imgui.indent(ui.px(_ICON_COLUMN_WIDTH))
    yield
    imgui.unindent(ui.px(_ICON_COLUMN_WIDTH))
