"""The modal box that shows the editor's current dialog, and the table of forms.

A `Dialog` is the editor's request for input, with no drawing code. A `Form` draws one in imgui.
"""

from typing import Any

from imgui_bundle import imgui

from glife.editor import Dialog, Editor, dialogs
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.dialogs import choice, file_browser, forms, universe
from glife.ui.dialogs.base import Form
from glife.ui.dialogs.bookmark import BookmarkForm
from glife.ui.dialogs.file_transfer import DownloadForm, UploadForm
from glife.ui.dialogs.find_action import FindActionForm
from glife.ui.dialogs.help import HelpForm
from glife.ui.dialogs.label import LabelForm
from glife.ui.dialogs.search import SearchForm

# The form that draws each kind of dialog.
_FORM_CLASSES: dict[type[Dialog], type[Form[Any]]] = {
    dialogs.OpenFile: file_browser.FileBrowser,
    dialogs.SaveFile: file_browser.FileBrowser,
    dialogs.Question: forms.QuestionForm,
    dialogs.Choice: choice.ChoiceForm,
    dialogs.AboutPattern: forms.AboutPatternForm,
    dialogs.EditTheme: forms.ThemeForm,
    dialogs.AddLabel: LabelForm,
    dialogs.NameBookmark: BookmarkForm,
    dialogs.GoToCell: forms.GoToCellForm,
    dialogs.GoToGeneration: forms.GoToGenerationForm,
    dialogs.Help: HelpForm,
    dialogs.FindAction: FindActionForm,
    dialogs.NewUniverse: universe.NewUniverseForm,
    dialogs.ChangeRule: universe.RuleForm,
    dialogs.ChangeBoard: universe.BoardForm,
    dialogs.Share: forms.ShareForm,
    dialogs.Join: forms.JoinForm,
    dialogs.StartSearch: SearchForm,
}
_POPUP_ID = "dialog"
# The number of frames that imgui needs to close a popup and free the keyboard.
_FRAMES_TO_CLOSE = 2

# Sizes are in logical pixels.
_MARGIN = 8  # The least gap between the box and the window's edge.
_PADDING = 20, 16  # The x and y padding inside the box.
_COMPACT_PADDING = 12, 12  # The same on a phone.
_TITLE_FONT_SIZE = 18


def _form_class(editor: Editor, dialog: Dialog) -> type[Form[Any]]:
    """Return the form that draws a dialog. A guest in a browser is never shown a folder."""
    if isinstance(dialog, dialogs.SaveFile) and (dialog.only_downloads or editor.is_browser_guest):
        return DownloadForm
    if isinstance(dialog, dialogs.OpenFile) and editor.is_browser_guest:
        return UploadForm
    return _FORM_CLASSES[type(dialog)]


class DialogBox:
    """The modal popup that is open whenever the editor has a dialog to show."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._form: Form[Any] | None = None

    def draw(self) -> None:
        """Draw the current dialog's form, or close the box if the editor no longer has a dialog."""
        ui = self._ui
        dialog = ui.editor.dialogs.current
        if self._form and self._form.dialog is not dialog:
            self._form.close()
            self._form = None
            self._close_popup()
            return
        if dialog is None:
            return
        if not self._form:
            self._form = _form_class(ui.editor, dialog)(ui, dialog)
            ui.scheduler.hold_input(widgets.FRAMES_TO_FOCUS)
            imgui.open_popup(_POPUP_ID)
        if self._begin_popup(self._form):
            with widgets.bold_font(ui, _TITLE_FONT_SIZE):
                imgui.text(dialog.title)
            imgui.spacing()
            self._form.draw_in_box()
            imgui.end_popup()

    def _begin_popup(self, form: Form[Any]) -> bool:
        """Position and size the popup for a form, and begin it. Return whether it is open."""
        ui = self._ui
        window_width, window_height = imgui.get_io().display_size
        if form.keeps_canvas_visible:
            right_middle = window_width - ui.px(_MARGIN), window_height / 2
            imgui.set_next_window_pos(right_middle, imgui.Cond_.always, (1, 0.5))
        else:
            centre = window_width / 2, window_height / 2
            imgui.set_next_window_pos(centre, imgui.Cond_.always, (0.5, 0.5))
        width = min(ui.px(form.width), window_width - ui.px(2 * _MARGIN))
        max_height = window_height - ui.px(2 * _MARGIN)
        imgui.set_next_window_size_constraints((width, 0), (width, max_height))
        padding = _COMPACT_PADDING if ui.is_compact else _PADDING
        imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(*map(ui.px, padding)))
        flags = imgui.WindowFlags_
        is_open, _ = imgui.begin_popup_modal(
            _POPUP_ID, None, flags.no_title_bar | flags.no_move | flags.always_auto_resize
        )
        imgui.pop_style_var()
        # imgui's own fade would stop halfway, because an idle editor draws no frames.
        imgui.get_current_context().dim_bg_ratio = 0.0 if form.keeps_canvas_visible else 1.0
        return is_open

    def _close_popup(self) -> None:
        self._ui.scheduler.hold_input(_FRAMES_TO_CLOSE)
        is_open, _ = imgui.begin_popup_modal(_POPUP_ID, None, imgui.WindowFlags_.no_background)
        if is_open:
            imgui.close_current_popup()
            imgui.end_popup()
