"""The base class of the dialogs' forms: labelled fields, validation as you type, and buttons.

A `Dialog` is the editor's request for input, with no drawing code. A `Form` draws one in imgui.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Generic, TypeVar

from imgui_bundle import imgui

from glife.editor import Dialog
from glife.editor.dialogs import Callback, do_nothing
from glife.editor.messages import capitalise_first
from glife.system import GlifeError
from glife.ui import widgets
from glife.ui.context import UiContext, clamp
from glife.ui.style import ITEM_GAP

# The flags of a row in a list, which can be double-clicked and does not close the dialog.
LIST_ROW_FLAGS = (
    imgui.SelectableFlags_.allow_double_click | imgui.SelectableFlags_.no_auto_close_popups
)

# Sizes are in logical pixels, which are scaled for the display.
LABEL_COLUMN_WIDTH = 112
_LABEL_GAP = 3  # Under a label that is above its field.
_MIN_BUTTON_WIDTH = 88
_BUTTON_HEIGHT = 30
_BUTTON_PADDING = 14  # On each side of a button's label.
_MAX_LIST_HEIGHT = 260
_HEIGHT_WITHOUT_LIST = 290  # The height to leave in the window for all of a form but its list.
_TRANSFER_CHOICE_HEIGHT = 70  # What a file dialog adds in a browser, to upload or download.
_COMPACT_BUTTON_HEIGHT = 38
_MIN_LIST_HEIGHT = 112
_BOX_MARGINS = 16  # Above and below the box, together.

_T = TypeVar("_T")
_D = TypeVar("_D", bound=Dialog)


# While the scrolling fields of a small box are being drawn, the calls that will draw its buttons.
# A form may draw another within itself, so this does not belong to either.
_postponed_button_rows: ContextVar[list[Callable[[], None]] | None] = ContextVar(
    "postponed_button_rows", default=None
)


class Form(Generic[_D]):
    """The contents of a dialog box. An instance holds the fields' values while the box is open."""

    width = 420  # Logical pixels.
    keeps_canvas_visible = False  # If true, the box is at the right, and nothing is dimmed.

    def __init__(self, ui: UiContext, dialog: _D) -> None:
        self.ui = ui
        self.editor = ui.editor
        self.dialog = dialog
        self.wants_focus = True  # The next text field to be drawn takes the keyboard focus.
        self._had_popup_open = False  # A drop-down list or a colour picker, in the last frame.
        self._buttons_height = 0.0  # Of the buttons under the scrolling fields of a small box.
        self.set_up()

    def set_up(self) -> None:
        """Give the fields their initial values."""

    def close(self) -> None:
        """Undo any preview that the form has made. This is called however the box closes."""

    def draw(self) -> None:
        """Draw the fields and the buttons, and act on this frame's input."""
        raise NotImplementedError

    def draw_in_box(self) -> None:
        """Draw the form under the dialog's title.

        In a small frame the fields scroll if they must, and the buttons stay in view.
        """
        ui = self.ui
        if not ui.dialogs_may_scroll:
            self.draw()
            return
        padding = imgui.internal.get_current_window().window_padding.y
        other_height = imgui.get_cursor_pos_y() + self._buttons_height + padding
        work_height = imgui.get_main_viewport().work_size.y  # imgui leaves the menu bar clear.
        max_height = max(work_height - other_height - ui.px(_BOX_MARGINS), 1)
        imgui.set_next_window_size_constraints((0, 0), (imgui.FLT_MAX, max_height))
        flags = imgui.ChildFlags_.auto_resize_y | imgui.ChildFlags_.nav_flattened
        imgui.begin_child("fields", (0, 0), flags | imgui.ChildFlags_.always_auto_resize)
        button_rows: list[Callable[[], None]] = []
        token = _postponed_button_rows.set(button_rows)
        self.draw()
        _postponed_button_rows.reset(token)
        imgui.end_child()
        top = imgui.get_cursor_pos_y()
        for draw_row in button_rows:
            draw_row()
        self._buttons_height = imgui.get_cursor_pos_y() - top

    def draw_label(self, text: str) -> None:
        """Draw a label in the left column, and make the next widget fill the rest of the line.

        In a narrow frame, the label goes above the widget.
        """
        if not self.ui.is_narrow:
            imgui.align_text_to_frame_padding()
            imgui.text(text)
            imgui.same_line(self.ui.px(LABEL_COLUMN_WIDTH))
        elif text:
            with widgets.item_spacing(self.ui, ITEM_GAP, _LABEL_GAP):
                imgui.text(text)
        imgui.set_next_item_width(-imgui.FLT_MIN)

    def text_field(self, label: str, text: str, hint: str = "") -> str:
        """Draw a labelled text field, and return its new text. The first one takes the focus.

        `hint` is the dim text that is shown while the field is empty. With an empty label, the
        field fills the whole line.
        """
        if label:
            self.draw_label(label)
        else:
            imgui.set_next_item_width(-imgui.FLT_MIN)
        if self.wants_focus:
            imgui.set_keyboard_focus_here()
            self.wants_focus = False
        flags = imgui.InputTextFlags_.auto_select_all
        _, text = imgui.input_text_with_hint(f"##{label}", hint, text, flags)
        widgets.keep_field_in_view(self.ui)
        return text

    def refocus(self) -> None:
        """Give the keyboard back to the first text field, after Enter or a click has taken it."""
        self.wants_focus = True
        self.ui.scheduler.hold_input(widgets.FRAMES_TO_FOCUS)

    @contextlib.contextmanager
    def scrolling_list(self, widget_id: str) -> Iterator[None]:
        """Put the block's rows, of a line each, in a scrolling list that fits in the window."""
        ui = self.ui
        available_height = imgui.get_io().display_size.y - ui.px(_HEIGHT_WITHOUT_LIST)
        if self.editor.browser:
            available_height -= ui.px(_TRANSFER_CHOICE_HEIGHT)
        height = clamp(available_height, ui.px(_MIN_LIST_HEIGHT), ui.px(_MAX_LIST_HEIGHT))
        imgui.begin_child(widget_id, (0, height), imgui.ChildFlags_.borders)
        with widgets.text_row_spacing(ui):
            yield
        imgui.end_child()

    def validate(
        self, parse: Callable[[], _T], describe: Callable[[_T], str] = lambda _: ""
    ) -> _T | None:
        """Return `parse()` and draw `describe(value)`, or draw its error and return None."""
        try:
            value = parse()
        except GlifeError as error:
            widgets.paragraph(self.ui, capitalise_first(str(error)), self.ui.colours.error)
            return None
        widgets.paragraph(self.ui, describe(value))
        return value

    def draw_buttons(
        self,
        buttons: Mapping[str, Callback | None],
        *,
        closes_dialog: bool = True,
        accepts_enter: bool = True,
    ) -> None:
        """Draw a right-aligned row of buttons, given as the callback for each label.

        Esc presses the last button, and Enter the first if `accepts_enter`. A button with no
        callback is disabled. If `closes_dialog`, any press also closes the dialog.
        """
        ui = self.ui
        label_pressed_by_key = self._find_button_pressed_by_key(list(buttons), accepts_enter)

        def draw_row() -> None:
            clicked_label = self._draw_button_row(buttons)
            callback = buttons.get(clicked_label or label_pressed_by_key or "")
            if callback and closes_dialog:
                self.close_and_call_later(callback)
            elif callback:
                ui.scheduler.defer(callback)

        postponed_rows = _postponed_button_rows.get()
        if postponed_rows is None:
            draw_row()
        else:
            postponed_rows.append(draw_row)

    def _draw_button_row(self, buttons: Mapping[str, Callback | None]) -> str | None:
        """Draw the buttons, one under another if a row is too wide. Return the one clicked."""
        ui = self.ui
        padding = ui.px(2 * _BUTTON_PADDING)
        widths = [
            max(ui.px(_MIN_BUTTON_WIDTH), imgui.calc_text_size(label).x + padding)
            for label in buttons
        ]
        height = ui.px(_COMPACT_BUTTON_HEIGHT if ui.is_compact else _BUTTON_HEIGHT)
        imgui.spacing()
        available_width = imgui.get_content_region_avail().x
        indent = available_width - sum(widths) - ui.px(ITEM_GAP) * (len(widths) - 1)
        is_stacked = ui.is_narrow and indent < 0
        if not is_stacked:
            imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + indent)
        clicked_label = None
        for index, (label, callback) in enumerate(buttons.items()):
            if index and not is_stacked:
                imgui.same_line()
            imgui.begin_disabled(callback is None)
            size = available_width if is_stacked else widths[index], height
            if widgets.button(ui, label, size, highlighted=index == 0):
                clicked_label = label
            imgui.end_disabled()
        return clicked_label

    def draw_submit_and_cancel(
        self, label: str, value: _T | None, submit: Callable[[_T], object]
    ) -> None:
        """Draw a button that calls `submit(value)`, disabled if `value` is None, and Cancel."""
        callback = None if value is None else lambda: submit(value)
        self.draw_buttons({label: callback, "Cancel": do_nothing})

    def _find_button_pressed_by_key(self, labels: list[str], accepts_enter: bool) -> str | None:
        """Return the first label if Enter was pressed in this frame, or the last if Esc was.

        Enter counts only if `accepts_enter`. Return None if no key has pressed a button.
        """
        had_popup_open = self._had_popup_open
        self._had_popup_open = imgui.is_popup_open("", imgui.PopupFlags_.any_popup_id)
        if had_popup_open:
            return None  # The key was meant for the popup.
        io = imgui.get_io()
        # After Tab has moved the focus to a button, Enter presses that button.
        has_tabbed_to_button = io.nav_visible and not io.want_text_input
        if accepts_enter and not has_tabbed_to_button and imgui.is_key_pressed(imgui.Key.enter):
            return labels[0]
        return labels[-1] if imgui.is_key_pressed(imgui.Key.escape) else None

    def close_and_call_later(self, callback: Callback) -> None:
        """Close the dialog and call `callback`, once this imgui frame has been built."""
        self.ui.scheduler.defer(lambda: self.editor.dialogs.answer(callback))
