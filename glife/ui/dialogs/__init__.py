"""The editor's questions, each put as a modal form."""

from imgui_bundle import imgui

from glife.editor.editor import Dialog
from glife.ui.dialogs import browser, help, questions, universe
from glife.ui.dialogs.form import Form
from glife.ui.widgets import Kit

FORMS: dict[str, type[Form]] = {
    "open": browser.Browser,
    "save": browser.Browser,
    "help": help.Help,
    "about": questions.About,
    "bookmark": questions.Bookmark,
    "cell": questions.GoToCell,
    "generation": questions.GoToGeneration,
    "identified": questions.Answer,
    "recover": questions.Recover,
    "unsaved": questions.Unsaved,
    "which generation": questions.WhichGeneration,
    "start or now": questions.WhichGeneration,
    "new": universe.New,
    "rule": universe.ChangeRule,
    "board": universe.ChangeBoard,
}
_POPUP = "dialog"
_FRAMES_TO_TAKE_KEYS = 4


class Dialogs:
    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        self._shown: tuple[Dialog, Form] | None = None

    def draw(self) -> None:
        kit, dialog = self._kit, self._kit.editor.dialog
        if self._shown and self._shown[0] is not dialog:
            self._shown, kit.settling = None, 2
            if imgui.begin_popup_modal(_POPUP, None, imgui.WindowFlags_.no_background)[0]:
                imgui.close_current_popup()
                imgui.end_popup()
            return
        if dialog is None:
            return
        if not self._shown:
            self._shown, kit.settling = (
                (dialog, FORMS[dialog.kind](kit, dialog)),
                _FRAMES_TO_TAKE_KEYS,
            )
            imgui.open_popup(_POPUP)
        form, (width, height) = self._shown[1], imgui.get_io().display_size
        wide, flags = min(kit.px(form.width), width - kit.px(16)), imgui.WindowFlags_
        imgui.set_next_window_pos((width / 2, height / 2), imgui.Cond_.always, (0.5, 0.5))
        imgui.set_next_window_size_constraints((wide, 0), (wide, height - kit.px(16)))
        imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(kit.px(20), kit.px(16)))
        shown, _ = imgui.begin_popup_modal(
            _POPUP, None, flags.no_title_bar | flags.no_move | flags.always_auto_resize
        )
        imgui.pop_style_var()
        imgui.get_current_context().dim_bg_ratio = 1.0  # A fade would stop halfway, at rest.
        if shown:
            with kit.bold(18):
                imgui.text(dialog.title)
            imgui.spacing()
            form.draw()
            imgui.end_popup()
