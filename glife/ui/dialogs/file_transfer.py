"""The forms that upload and download a file. Neither lists a folder or takes a path."""

from imgui_bundle import imgui

from glife.editor.dialogs import OpenFile, SaveFile, find_extension
from glife.editor.transfers import safe_file_name
from glife.ui import widgets
from glife.ui.dialogs.base import Form
from glife.ui.text import sanitise

_ANIMATION_TYPES = {".gif": "Animated GIF", ".mp4": "MP4 video"}  # What each extension is called.


class UploadForm(Form[OpenFile]):
    """A button for the browser's file picker. The file closes the dialog when it arrives."""

    def draw(self) -> None:
        text = "Choose a file on your computer, or drop one on this page."
        widgets.paragraph(self.ui, text, self.ui.colours.text)
        dialogs = self.editor.dialogs
        buttons = {"Upload...": dialogs.ask_to_upload, "Cancel": dialogs.answer}
        self.draw_buttons(buttons, closes_dialog=False)


class DownloadForm(Form[SaveFile]):
    """The `name` and the type of a file to download."""

    def set_up(self) -> None:
        self.name = sanitise(self.dialog.name)

    def draw(self) -> None:
        self.name = self.text_field("Name", self.name)
        self.name = draw_type_choice(self, self.name, self.dialog.extensions)
        safe_name = safe_file_name(self.name)
        if self.name.strip() not in ("", safe_name):  # It may be a path.
            widgets.paragraph(self.ui, f"The download will be called {safe_name}.")
        dialogs = self.editor.dialogs
        download = (lambda: dialogs.choose_download(self.name)) if self.name.strip() else None
        self.draw_buttons({"Download": download, "Cancel": dialogs.answer}, closes_dialog=False)


def draw_type_choice(
    form: Form[SaveFile] | Form[OpenFile | SaveFile], name: str, extensions: tuple[str, ...]
) -> str:
    """Draw the choice of file types, if there are several. Return `name` with the chosen one."""
    if len(extensions) == 1:
        return name
    form.draw_label("Type")
    current = find_extension(name, extensions)
    current_index = extensions.index(current) if current else 0
    index = current_index
    if set(extensions) <= set(_ANIMATION_TYPES):  # Both are shown, so that neither is missed.
        for position, extension in enumerate(extensions):
            if imgui.radio_button(_ANIMATION_TYPES[extension], position == current_index):
                index = position
            imgui.same_line()
        imgui.new_line()
    else:
        _, index = imgui.combo("##type", current_index, list(extensions))
    if index == current_index:
        return name
    return name[: len(name) - len(current)] + extensions[index]
