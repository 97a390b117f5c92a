"""The dialog that adds a bookmark, which is a named view, perhaps with a generation."""

import functools

from imgui_bundle import imgui

from glife.editor.dialogs import NameBookmark
from glife.ui import widgets
from glife.ui.dialogs.base import Form
from glife.ui.text import format_count


class BookmarkForm(Form[NameBookmark]):
    """A prompt for the name of a bookmark of the present view, and whether it has a generation."""

    def set_up(self) -> None:
        self._tab = self.editor.tab
        self._name = f"View {len(self._tab.bookmarks.all) + 1}"
        self._generation = self._tab.engine.generation  # A shared board runs on behind the dialog.
        self._holds_generation = False

    def draw(self) -> None:
        self._name = self.text_field("Name", self._name)
        self.draw_label("")
        _, self._holds_generation = imgui.checkbox(
            f"Also go to generation {format_count(self._generation)}",
            self._holds_generation,
        )
        widgets.paragraph(self.ui, "The bookmark will be under View > Bookmarks.")
        add = functools.partial(
            self._tab.bookmarks.add,
            camera=self._tab.viewport.target,
            generation=self._generation if self._holds_generation else None,
        )
        self.draw_submit_and_cancel("Add", self._name.strip() or None, add)
