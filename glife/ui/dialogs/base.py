"""What dialogs share: labelled fields, checking as you type, and the row of buttons."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from imgui_bundle import imgui

from glife.editor import Dialog
from glife.editor.dialogs import Callback, do_nothing
from glife.system import GlifeError
from glife.ui.context import UiContext

_T = TypeVar("_T")
_D = TypeVar("_D", bound=Dialog)


class Form(Generic[_D]):
    width = 420
    aside = False  # It leaves the canvas in plain view.

    def __init__(self, ui: UiContext, dialog: _D) -> None:
        self.ui, self.editor, self.dialog = ui, ui.editor, dialog
        self.wants_focus = True
        self._popup_was_open = False
        self.set_up()

    def set_up(self) -> None:
        """Give the fields their first values."""

    def close(self) -> None:
        """Undo whatever it was only trying out."""

    def draw(self) -> None:
        raise NotImplementedError

    def label(self, text: str) -> None:
        imgui.align_text_to_frame_padding()
        imgui.text(text)
        imgui.same_line(self.ui.px(112))
        imgui.set_next_item_width(-imgui.FLT_MIN)

    def field(self, label: str, text: str, hint: str = "") -> str:
        """The first one drawn takes the keyboard."""
        self.label(label)
        if self.wants_focus:
            imgui.set_keyboard_focus_here()
            self.wants_focus = False
        flags = imgui.InputTextFlags_.auto_select_all
        return imgui.input_text_with_hint(f"##{label}", hint, text, flags)[1]

    def checked(
        self, read: Callable[[], _T], remark: Callable[[_T], str] = lambda _: ""
    ) -> _T | None:
        """What the fields say, with a remark on it; or else None, with what is wrong."""
        try:
            value = read()
        except GlifeError as error:
            self.ui.note(str(error)[:1].upper() + str(error)[1:], self.ui.colours.error)
            return None
        self.ui.note(remark(value))
        return value

    def buttons(
        self, choices: Mapping[str, Callback | None], *, closing: bool = True, enter: bool = True
    ) -> None:
        """Enter presses the first, and Esc the last. One without a callback is disabled."""
        ui, io = self.ui, imgui.get_io()
        keys_ours = not self._popup_was_open
        self._popup_was_open = imgui.is_popup_open("", imgui.PopupFlags_.any_popup_id)
        # After Tab has moved to a button, Enter is that button's.
        entered = (
            enter
            and imgui.is_key_pressed(imgui.Key.enter)
            and (io.want_text_input or not io.nav_visible)
        )
        escaped = imgui.is_key_pressed(imgui.Key.escape)
        widths = [max(ui.px(88), imgui.calc_text_size(text).x + ui.px(28)) for text in choices]
        imgui.spacing()
        spare = imgui.get_content_region_avail().x - sum(widths) - ui.px(8) * (len(widths) - 1)
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + spare)
        for number, (text, callback) in enumerate(choices.items()):
            imgui.begin_disabled(callback is None)
            imgui.push_style_color(
                imgui.Col_.button, ui.colours.field if number else ui.colours.chosen
            )
            pressed = imgui.button(text, (widths[number], ui.px(30)))
            imgui.pop_style_color()
            imgui.end_disabled()
            imgui.same_line()
            keyed = (entered and number == 0) or (escaped and number == len(choices) - 1)
            if callback and (pressed or (keyed and keys_ours)):
                self.finish(callback) if closing else ui.defer(callback)
        imgui.new_line()

    def confirm(self, label: str, value: _T | None, use: Callable[[_T], object]) -> None:
        self.buttons({label: None if value is None else lambda: use(value), "Cancel": do_nothing})

    def finish(self, callback: Callback) -> None:
        self.ui.defer(lambda: self.editor.dialogs.answer(callback))
