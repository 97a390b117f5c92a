"""The widgets that edit the fields of a keyframe or a label."""

import functools
from collections.abc import Callable, Collection

from imgui_bundle import imgui

from glife.editor.commands import labels
from glife.recording.labels import FONT_SIZE_RANGE
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.style import ITEM_GAP
from glife.ui.widgets import FILL_WIDTH

_TIME_LIMITS = 0, 3600.0  # The least and the greatest value of a field for a time, in seconds.
_SECONDS_DRAG_STEP = 0.05
_TEXT_SIZE_DRAG_STEP = 0.2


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
        changed, typed = imgui.input_text_with_hint(f"##{name}", hint, value)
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


def width_beside_remove_button(ui: UiContext) -> float:
    """Return the negative imgui width that fills a line up to the remove button at its end."""
    return -imgui.get_frame_height() - ui.px(ITEM_GAP)


def draw_remove_button(ui: UiContext, remove: Callable[[], object]) -> None:
    """Draw a button at the end of the line, which calls `remove` when it is clicked."""
    imgui.same_line()
    if widgets.icon_button(ui, "remove", "close", "Remove", side=imgui.get_frame_height()):
        ui.scheduler.defer(remove)
