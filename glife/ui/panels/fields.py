"""The widgets that list keyframes and labels, and that edit their fields."""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from imgui_bundle import imgui

from glife.editor.commands import labels
from glife.recording.labels import FONT_SIZE_RANGE
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.style import ITEM_GAP, ROUNDING
from glife.ui.text import sanitise
from glife.ui.widgets import FILL_WIDTH

_TIME_LIMITS = 0, 3600.0  # The least and the greatest value of a field for a time, in seconds.
_SECONDS_DRAG_STEP = 0.05
_TEXT_SIZE_DRAG_STEP = 0.2
_MAX_ROW_CHARACTERS = 80  # More than a row has room for.
_ROW_GAP = 2  # The logical pixels between two rows.
_FIELD_GAP = 4  # The logical pixels between two lines of the fields under a row.
_ROW_TEXT_MARGIN = 7  # The logical pixels before each piece of a row's text.


class FieldEditor:
    """The widgets that edit the fields of one keyframe or label, each by the field's name.

    When the user changes a field, `set_fields(name=value)` is called after the frame is built.
    Each method's `value` is the field's present value, and its `width` is in framebuffer pixels.
    """

    def __init__(self, ui: UiContext, set_fields: Callable[..., None]) -> None:
        self._ui = ui
        self._set_fields = set_fields

    def text(self, name: str, value: str, hint: str, width: float = FILL_WIDTH) -> None:
        """Draw a text field. When editing ends, warn of any characters that the font lacks.

        `hint` is the dim text that is shown while the field is empty.
        """
        imgui.set_next_item_width(width)
        changed, typed = imgui.input_text_with_hint(f"##{name}", hint, sanitise(value, len(value)))
        if changed:
            self._defer_change(name, typed)
        if imgui.is_item_deactivated_after_edit():
            self._ui.scheduler.defer(lambda: labels.warn_of_missing_characters(self._ui.editor.tab))

    def number(
        self,
        name: str,
        value: float,
        printf_format: str,
        limits: tuple[float, float],
        drag_step: float,
        width: float = FILL_WIDTH,
    ) -> None:
        """Draw a number that is changed by dragging or typing.

        `drag_step` is the change in the number for each pixel that the pointer is dragged.
        """
        imgui.set_next_item_width(width)
        flags = imgui.SliderFlags_.always_clamp
        changed, value = imgui.drag_float(
            f"##{name}", value, drag_step, *limits, printf_format, flags
        )
        widgets.tooltip(self._ui, "Drag, or double-click to type")
        if changed:
            self._defer_change(name, round(min(value, limits[1]), 2))

    def seconds(self, name: str, value: float, printf_format: str, width: float) -> None:
        """Draw a number that is a time or a duration."""
        self.number(name, value, printf_format, _TIME_LIMITS, _SECONDS_DRAG_STEP, width)

    def text_size(self, name: str, value: float, width: float) -> None:
        """Draw a number that is the font size of a caption or a label."""
        self.number(name, value, "%.0f px", FONT_SIZE_RANGE, _TEXT_SIZE_DRAG_STEP, width)

    def choice(self, name: str, value: str, choices: Collection[str], tooltip: str) -> None:
        """Draw a drop-down list that fills the rest of the line."""
        imgui.set_next_item_width(FILL_WIDTH)
        listed = list(choices)
        changed, index = imgui.combo(f"##{name}", listed.index(value), listed)
        widgets.tooltip(self._ui, tooltip)
        if changed:
            self._defer_change(name, listed[index])

    def _defer_change(self, name: str, value: object) -> None:
        """Have a field set to `value` once this imgui frame has been built."""
        self._ui.scheduler.defer(functools.partial(self._set_fields, **{name: value}))


class RowButton(NamedTuple):
    """An icon button at the end of a row."""

    icon: str  # A key of `style.ICONS`.
    tooltip: str
    on_click: Callable[[], object]  # It is called after the frame is built.


def go_to_button(tooltip: str, go_to: Callable[[], object]) -> RowButton:
    """Return the button that moves the view to a row's keyframe or label."""
    return RowButton("auto-fit", tooltip, go_to)  # That icon is a pair of cross-hairs.


def remove_button(remove: Callable[[], object]) -> RowButton:
    """Return the button that removes a row's keyframe or label."""
    return RowButton("close", "Remove", remove)


def draw_row(
    ui: UiContext,
    title: str,
    detail: str,
    *,
    selected: bool,
    buttons: Sequence[RowButton] = (),
    colour: int | None = None,
) -> bool:
    """Draw one line of a list: a title, a dim detail and buttons. Return whether it was clicked.

    `colour` is the title's, in place of the theme's. Text that does not fit is cut short.
    """
    colours = ui.colours
    draw_list = imgui.get_window_draw_list()
    height = imgui.get_frame_height()
    x, y = imgui.get_cursor_screen_pos()
    width = imgui.get_content_region_avail().x
    text_width = max(width - height * len(buttons), 1)
    with widgets.item_spacing(ui, 0, _ROW_GAP):
        clicked = imgui.invisible_button(f"{title}##row", (text_width, height))
        background = colours.hover if imgui.is_item_hovered() else colours.popup
        background = colours.selected if selected else background
        draw_list.add_rect_filled((x, y), (x + width, y + height), background, ui.px(ROUNDING))
        for button in buttons:
            imgui.same_line()
            if widgets.icon_button(ui, button.tooltip, button.icon, button.tooltip, side=height):
                ui.scheduler.defer(button.on_click)

    left = x + ui.px(_ROW_TEXT_MARGIN)
    top = y + imgui.get_style().frame_padding.y
    for text, text_colour in (title, colour or colours.text), (detail, colours.dim_text):
        line = " ".join(sanitise(text, _MAX_ROW_CHARACTERS).splitlines())
        line = widgets.truncate_to_width(line, x + text_width - left)
        draw_list.add_text((left, top), text_colour, line)
        left += imgui.calc_text_size(line).x + ui.px(_ROW_TEXT_MARGIN)
    return clicked


@contextlib.contextmanager
def indented_fields(ui: UiContext) -> Iterator[None]:
    """Lay out the block's widgets as the fields of the row above them."""
    widgets.move_cursor_down(ui.px(_FIELD_GAP - _ROW_GAP))
    imgui.indent(ui.px(_ROW_TEXT_MARGIN))
    with widgets.item_spacing(ui, ITEM_GAP, _FIELD_GAP):
        yield
        imgui.unindent(ui.px(_ROW_TEXT_MARGIN))
        imgui.dummy((0, 0))
