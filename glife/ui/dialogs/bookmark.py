"""The dialog that adds a bookmark, which is a named view."""

import functools

from glife.editor.dialogs import (
    NameBookmark,
)
from glife.ui import widgets
from glife.ui.dialogs.base import Form


class BookmarkForm(Form[NameBookmark]):
    """A prompt for the name of a bookmark of the present view."""

    def set_up(self) -> None:
        self._name = f"View {len(self.editor.tab.bookmarks.all) + 1}"

    def draw(self) -> None:
        tab = self.editor.tab
        self._name = self.text_field("Name", self._name)
        widgets.paragraph(self.ui, "The bookmark will be under View > Bookmarks.")
        add = functools.partial(tab.bookmarks.add, camera=tab.viewport.target)
        self.draw_submit_and_cancel("Add", self._name.strip() or None, add)
