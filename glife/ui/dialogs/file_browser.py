"""Choosing a file to open or to save."""

import os
from pathlib import Path

from imgui_bundle import imgui

from glife.editor.dialogs import OpenFile, SaveFile
from glife.system import GlifeError, InputError, require_writable, user_path
from glife.ui.dialogs.base import Form
from glife.ui.lists import rows_in_view
from glife.ui.style import ICONS
from glife.ui.text import label_of, plain


class Browser(Form[OpenFile | SaveFile]):
    width = 600

    def set_up(self) -> None:
        self._saving = self.dialog if isinstance(self.dialog, SaveFile) else None
        self._name = self._suggested = plain(self._saving.name) if self._saving else ""
        self._extensions, self._every_file = self.dialog.extensions, False
        self._to_replace: Path | None = None
        path = self.editor.tab.document.path
        self._enter(self.editor.dialogs.folder or (path.parent if path else Path()))

    def draw(self) -> None:
        ui = self.ui
        if path := self._to_replace:
            ui.note(f"{path} exists already. Replace it?", ui.colours.text)
            choices = {"Replace": lambda: self._choose(path), "Back": self._keep_existing}
            self.buttons(choices, closing=False)
            return
        self._place()
        self._listing()
        typed = self.field("Name", self._name, "A file's name, or a whole path")
        if typed != self._name:
            self._name, self._problem = typed, ""
        if not self._saving:
            self.label("Show")
            changed, self._every_file = imgui.checkbox("Files of every type", self._every_file)
            if changed:
                self._enter(self._folder)
        elif len(self._extensions) > 1:
            self._types()
        ui.note(self._problem, ui.colours.error)
        accept = self._accept if self._name.strip() else None
        label = "Save" if self._saving else "Open"
        self.buttons({label: accept, "Cancel": self.editor.dialogs.answer}, closing=False)

    def _place(self) -> None:
        ui, side = self.ui, imgui.get_frame_height()
        for icon, tip, folder in (
            ("parent", "The folder above", self._folder.parent),
            ("home", "Your home folder", user_path("~")),
        ):
            if ui.icon_button(icon, icon, tip, side=side):
                self._enter(folder)
            imgui.same_line(0, ui.px(4))
        imgui.align_text_to_frame_padding()
        shown = plain(str(self._folder))
        imgui.text_disabled(shown if len(shown) <= 64 else "..." + shown[-61:])

    def _listing(self) -> None:
        height = min(self.ui.px(260), imgui.get_io().display_size.y - self.ui.px(290))
        imgui.begin_child("files", (0, height), imgui.ChildFlags_.borders)
        entries = self._entries
        if not entries:
            imgui.text_disabled("No folders or matching files here")
        for number in rows_in_view(len(entries)):
            self._entry(number, *entries[number])
        imgui.end_child()

    def _entry(self, number: int, is_file: bool, name: str) -> None:
        flags = (
            imgui.SelectableFlags_.allow_double_click | imgui.SelectableFlags_.no_auto_close_popups
        )
        imgui.text_disabled(ICONS["file" if is_file else "folder"])
        imgui.same_line(self.ui.px(36))
        chosen = is_file and plain(name) == self._name
        if imgui.selectable(label_of(name, number), chosen, flags)[0]:
            double = imgui.is_mouse_double_clicked(0)
            if is_file:
                self._name, self._problem = plain(name), ""
                if double:
                    self.ui.defer(self._accept)
            elif not double:  # A double click's second half would fall in the new folder.
                self._enter(self._folder / name)

    def _types(self) -> None:
        self.label("Type")
        current = self._extension_of(self._name)
        listed = list(self._extensions)
        changed, chosen = imgui.combo("##type", listed.index(current or listed[0]), listed)
        if changed:
            self._name = self._name[: len(self._name) - len(current)] + listed[chosen]

    def _extension_of(self, name: str) -> str:
        return next((end for end in self._extensions if name.strip().lower().endswith(end)), "")

    def _enter(self, folder: Path) -> None:
        self._folder, self._problem = Path(os.path.abspath(folder)), ""  # noqa: PTH100 - keeps links
        self._entries: list[tuple[bool, str]] = []
        try:
            for entry in os.scandir(self._folder):
                is_file = not os.path.isdir(entry)  # noqa: PTH112 - never raises
                wanted = self._extension_of(entry.name) or self._extension_of(
                    entry.name.removesuffix(".gz")
                )
                if entry.name[0] != "." and (wanted or self._every_file or not is_file):
                    self._entries.append((is_file, entry.name))
        except OSError as error:
            self._problem = f"Cannot list this folder: {error.strerror}"
        self._entries.sort(key=lambda entry: (entry[0], entry[1].casefold()))

    def _accept(self) -> None:
        typed = self._name.strip().strip('"')
        # The field shows a stand-in for a name that is not valid text.
        name = next((name for _, name in self._entries if plain(name) == self._name), typed)
        path = self._folder / user_path(name)
        self.wants_focus = True
        self.ui.hold_input(frames=4)  # Until the name field has the keyboard again.
        try:
            if os.path.isdir(path):  # noqa: PTH112 - never raises
                self._enter(path)
                self._name = self._suggested
            elif self._saving:
                self._check_to_save(path, self._saving.own_file)
            elif os.path.lexists(path):
                self._choose(path)
            else:
                raise InputError(f"There is no file {path}")
        except GlifeError as error:
            self._problem = str(error)

    def _check_to_save(self, path: Path, own_file: Path | None) -> None:
        if not self._extension_of(
            path.name.removesuffix(".gz") if ".rle" in self._extensions else path.name
        ):
            path = path.with_name(path.name + self._extensions[0])
        require_writable(path)
        if path.exists() and path != own_file:
            self._to_replace = path
        else:
            self._choose(path)

    def _keep_existing(self) -> None:
        self._to_replace = None

    def _choose(self, path: Path) -> None:
        with self.editor.messages.report_errors():
            self.editor.dialogs.choose_file(path)
