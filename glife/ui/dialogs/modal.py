"""The box that a dialog appears in, and the form for each kind."""

from typing import Any

from imgui_bundle import imgui

from glife.editor import Dialog, dialogs
from glife.ui.context import UiContext
from glife.ui.dialogs import file_browser, forms, universe
from glife.ui.dialogs.base import Form

_FORMS: dict[type[Dialog], type[Form[Any]]] = {
    dialogs.OpenFile: file_browser.Browser,
    dialogs.SaveFile: file_browser.Browser,
    dialogs.Question: forms.QuestionForm,
    dialogs.AboutPattern: forms.AboutForm,
    dialogs.MixTheme: forms.ColoursForm,
    dialogs.NameLabel: forms.LabelForm,
    dialogs.NameBookmark: forms.BookmarkForm,
    dialogs.GoToCell: forms.CellForm,
    dialogs.GoToGeneration: forms.GenerationForm,
    dialogs.Help: forms.HelpForm,
    dialogs.NewUniverse: universe.NewForm,
    dialogs.ChangeRule: universe.RuleForm,
    dialogs.ChangeBoard: universe.BoardForm,
    dialogs.Share: forms.ShareForm,
    dialogs.Join: forms.JoinForm,
}
_POPUP = "dialog"
_FRAMES_TO_TAKE_KEYS = 4
_FRAMES_TO_CLOSE = 2


class DialogBox:
    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._shown: tuple[Dialog, Form[Any]] | None = None

    def draw(self) -> None:
        ui, dialog = self._ui, self._ui.editor.dialogs.current
        if self._shown and self._shown[0] is not dialog:
            self._shown[1].close()
            self._shown = None
            ui.hold_input(_FRAMES_TO_CLOSE)
            if imgui.begin_popup_modal(_POPUP, None, imgui.WindowFlags_.no_background)[0]:
                imgui.close_current_popup()
                imgui.end_popup()
            return
        if dialog is None:
            return
        if not self._shown:
            self._shown = dialog, _FORMS[type(dialog)](ui, dialog)
            ui.hold_input(_FRAMES_TO_TAKE_KEYS)
            imgui.open_popup(_POPUP)
        form, (width, height) = self._shown[1], imgui.get_io().display_size
        wide, flags = min(ui.px(form.width), width - ui.px(16)), imgui.WindowFlags_
        imgui.set_next_window_pos(
            (width - ui.px(8), height / 2) if form.aside else (width / 2, height / 2),
            imgui.Cond_.always,
            (1 if form.aside else 0.5, 0.5),
        )
        imgui.set_next_window_size_constraints((wide, 0), (wide, height - ui.px(16)))
        imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(ui.px(20), ui.px(16)))
        shown, _ = imgui.begin_popup_modal(
            _POPUP, None, flags.no_title_bar | flags.no_move | flags.always_auto_resize
        )
        imgui.pop_style_var()
        imgui.get_current_context().dim_bg_ratio = float(
            not form.aside
        )  # A fade would stop halfway.
        if shown:
            with ui.bold(18):
                imgui.text(dialog.title)
            imgui.spacing()
            form.draw()
            imgui.end_popup()
