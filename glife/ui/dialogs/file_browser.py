"""The dialog that chooses a file to open or to save."""

import os
import socket
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from imgui_bundle import imgui

from glife.editor.dialogs import Callback, OpenFile, SaveFile, find_extension
from glife.system import GlifeError, InputError, require_writable, user_path
from glife.system.zips import split_member_path
from glife.ui import widgets
from glife.ui.dialogs.base import LIST_ROW_FLAGS, Form
from glife.ui.dialogs.file_transfer import DownloadForm, draw_type_choice
from glife.ui.style import ICONS
from glife.ui.text import sanitise, widget_label
from glife.ui.widgets import iter_visible_rows

_MAX_SHOWN_PATH_LENGTH = 64  # Characters. A longer folder path is shown with its start cut off.
_MAX_COMPUTER_NAME_LENGTH = 24

_ICON_COLUMN_WIDTH = 36  # Logical pixels.


class _Entry(NamedTuple):
    """A file or a subfolder of the folder that is listed."""

    name: str
    is_file: bool


class FileBrowser(Form[OpenFile | SaveFile]):
    """A dialog's list of files and field for a name. It asks before overwriting a file.

    In a browser, it says which computer the files are on, and offers to upload or download instead.
    """

    width = 600  # Logical pixels.

    def set_up(self) -> None:
        self._save_dialog = self.dialog if isinstance(self.dialog, SaveFile) else None
        self._suggested_name = sanitise(self._save_dialog.name) if self._save_dialog else ""
        self._name = self._suggested_name
        self._extensions = self.dialog.extensions
        self._shows_all_files = False
        if self.ui.is_compact and not self._save_dialog:
            self.wants_focus = False  # The box would scroll down to the name, away from Upload.
        self._path_to_replace: Path | None = None  # Set while the user is asked to confirm.
        self._enter_folder(self._choose_first_folder())
        self._computer_name = sanitise(
            socket.gethostname().partition(".")[0], _MAX_COMPUTER_NAME_LENGTH
        )
        self._download_form: DownloadForm | None = None  # It is shown in place of the files.
        dialog = self._save_dialog
        if dialog and not dialog.document_path and self.editor.dialogs.prefers_download:
            self._download_form = DownloadForm(self.ui, dialog)

    def _choose_first_folder(self) -> Path:
        """Return the folder in which a file was last chosen, the document's, or the working one.

        An editor that is started from the desktop may be unable to write in its working folder, so
        the home folder is the last resort for saving.
        """
        document_path = self.editor.tab.document.path
        document_folder = document_path.parent if document_path else Path()
        folder = self.editor.dialogs.folder or document_folder
        return user_path("~") if self._save_dialog and not os.access(folder, os.W_OK) else folder

    def draw(self) -> None:
        if self._path_to_replace:
            self._draw_overwrite_question(self._path_to_replace)
            return
        if self.editor.browser and self._save_dialog:
            self._draw_destination_choice()
        elif self.editor.browser:
            self._draw_upload_button()
        if self._download_form:
            self._download_form.draw()
            return
        self._draw_folder_bar()
        self._draw_entries()
        typed = self.text_field("Name", self._name, "A file name or a full path")
        if typed != self._name:
            self._name = typed
            self._error = ""
        if not self._save_dialog:
            self.draw_label("Show")
            changed, self._shows_all_files = imgui.checkbox(
                "Files of every type", self._shows_all_files
            )
            if changed:
                self._enter_folder(self._folder)
        else:
            self._name = draw_type_choice(self, self._name, self._extensions)
        widgets.paragraph(self.ui, self._error, self.ui.colours.error)
        submit = self._submit_name if self._name.strip() else None
        label = "Save" if self._save_dialog else "Open"
        buttons: dict[str, Callback | None] = {label: submit}
        if isinstance(self.dialog, OpenFile) and self.dialog.accepts_folder:
            buttons["Use This Folder"] = lambda: self._choose_file(self._folder)
        buttons["Cancel"] = self.editor.dialogs.answer
        self.draw_buttons(buttons, closes_dialog=False)

    def _draw_upload_button(self) -> None:
        """Draw the button that uploads a file, and a heading for the files that are listed."""
        if imgui.button("Upload..."):
            self.ui.scheduler.defer(self.editor.dialogs.ask_to_upload)
        imgui.same_line()
        imgui.text_disabled("a file from your computer")
        imgui.separator()
        widgets.paragraph(self.ui, f"Or choose one on the server, {self._computer_name}:")

    def _draw_destination_choice(self) -> None:
        """Draw the choice between a download and a folder on the computer that runs the editor."""
        is_downloading = self._download_form is not None
        if imgui.radio_button("To your computer, as a download", is_downloading):
            self._set_downloading(is_on=True)
        server = widget_label(f"On the server, {self._computer_name}", "server")
        if imgui.radio_button(server, not is_downloading):
            self._set_downloading(is_on=False)
        imgui.separator()

    def _set_downloading(self, *, is_on: bool) -> None:
        """Show the form for a download, or else the files, keeping the name that was typed."""
        assert self._save_dialog is not None
        if self._download_form:
            self._name = self._download_form.name
        self._download_form = None
        if is_on:
            self._download_form = DownloadForm(self.ui, replace(self._save_dialog, name=self._name))
        self.refocus()

    def _draw_overwrite_question(self, path: Path) -> None:
        widgets.paragraph(self.ui, f"{path} already exists. Replace it?", self.ui.colours.text)
        buttons = {"Replace": lambda: self._choose_file(path), "Back": self._cancel_overwrite}
        self.draw_buttons(buttons, closes_dialog=False)

    def _draw_folder_bar(self) -> None:
        """Draw the buttons for the parent and home folders, and the end of this folder's path."""
        ui = self.ui
        for icon, tooltip, folder in (
            ("parent", "Parent folder", self._folder.parent),
            ("home", "Home folder", user_path("~")),
        ):
            if widgets.icon_button(ui, icon, icon, tooltip, side=imgui.get_frame_height()):
                self._enter_folder(folder)
            imgui.same_line(0, ui.px(4))
        imgui.align_text_to_frame_padding()
        # The text is reversed while it is shortened, so that its start is what is cut off.
        reversed_path = sanitise(str(self._folder)[::-1], _MAX_SHOWN_PATH_LENGTH)
        width = imgui.get_content_region_avail().x
        imgui.text_disabled(widgets.truncate_to_width(reversed_path, width)[::-1])

    def _draw_entries(self) -> None:
        entries = self._entries  # A click on a folder replaces that list during the loop.
        with self.scrolling_list("files"):
            if not entries:
                imgui.text_disabled("No folders or matching files here")
            for index in iter_visible_rows(len(entries)):
                self._draw_entry(index, entries[index])

    def _draw_entry(self, index: int, entry: _Entry) -> None:
        """Draw row `index` of the list of files, and act on a click on it."""
        imgui.text_disabled(ICONS["file" if entry.is_file else "folder"])
        imgui.same_line(self.ui.px(_ICON_COLUMN_WIDTH))
        selected = entry.is_file and sanitise(entry.name) == self._name
        clicked, _ = imgui.selectable(widget_label(entry.name, index), selected, LIST_ROW_FLAGS)
        if not clicked:
            return
        is_double_click = imgui.is_mouse_double_clicked(imgui.MouseButton_.left)
        if entry.is_file:
            self._name = sanitise(entry.name)
            self._error = ""
            if is_double_click:
                self.ui.scheduler.defer(self._submit_name)
        elif not is_double_click:  # A double click's second half would fall in the new folder.
            self._enter_folder(self._folder / entry.name)

    def _enter_folder(self, folder: Path) -> None:
        """Make `folder` the current one, and read its subfolders and matching files."""
        self._folder = Path(os.path.abspath(folder))  # noqa: PTH100 - keeps links
        self._error = ""
        self._entries: list[_Entry] = []
        try:
            for found in os.scandir(self._folder):
                entry = _Entry(found.name, not os.path.isdir(found))  # noqa: PTH112 - never raises
                if self._is_listed(entry):
                    self._entries.append(entry)
        except OSError as error:
            self._error = f"Cannot list this folder: {error.strerror}"
        self._entries.sort(key=lambda entry: (entry.is_file, entry.name.casefold()))

    def _is_listed(self, entry: _Entry) -> bool:
        """Return whether to show an entry, which must not be hidden or a file of another type."""
        if entry.name.startswith("."):
            return False
        if self._shows_all_files or not entry.is_file:
            return True
        names = entry.name, entry.name.removesuffix(".gz")
        return any(find_extension(name, self._extensions) for name in names)

    def _submit_name(self) -> None:
        """Act on the name field: enter a folder, choose a file, or show what is wrong."""
        typed = self._name.strip().strip('"')
        # The field shows a sanitised form of a listed name that is not valid text.
        listed = (entry.name for entry in self._entries if sanitise(entry.name) == self._name)
        path = self._folder / user_path(next(listed, typed))
        self.refocus()
        try:
            if os.path.isdir(path):  # noqa: PTH112 - never raises
                self._enter_folder(path)
                self._name = self._suggested_name
            elif self._save_dialog:
                self._submit_save_path(path, self._save_dialog)
            elif os.path.lexists(split_member_path(path)[0]):
                self._choose_file(path)
            else:
                raise InputError(f"There is no file {path}")
        except GlifeError as error:
            self._error = str(error)

    def _submit_save_path(self, path: Path, dialog: SaveFile) -> None:
        """Choose `path` for saving, with an extension added if it has none that is offered.

        Ask before overwriting any file but the open pattern's own.
        """
        path = path.with_name(dialog.with_extension(path.name))
        require_writable(path)
        if path.exists() and path != dialog.document_path:
            self._path_to_replace = path
        else:
            self._choose_file(path)

    def _cancel_overwrite(self) -> None:
        """Withdraw the question about overwriting, and go back to the list of files."""
        self._path_to_replace = None

    def _choose_file(self, path: Path) -> None:
        """Close the dialog, and give this path to the command that opened it."""
        with self.editor.messages.report_errors():
            self.editor.dialogs.choose_file(path)
