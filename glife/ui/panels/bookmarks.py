"""The menu items of the bookmarks, which are named views, each perhaps with a generation."""

import functools

from imgui_bundle import imgui

from glife.editor.commands.work import go_to_bookmark
from glife.recording.saved_work import Bookmark
from glife.ui.context import UiContext
from glife.ui.text import format_count, sanitise, widget_label

_MAX_NAME_LENGTH = 26  # In characters. With more, the menus would overlap in a small window.


def draw_bookmarks(ui: UiContext) -> None:
    """Draw an item for each view that the user has bookmarked."""
    tab = ui.editor.tab
    bookmarks = tab.bookmarks.all
    for index, bookmark in enumerate(bookmarks):
        if _bookmark_item(bookmark, index):
            ui.scheduler.defer(functools.partial(go_to_bookmark, tab, bookmark))
    if bookmarks and imgui.begin_menu("Remove a Bookmark"):
        for index, bookmark in enumerate(bookmarks):
            if _bookmark_item(bookmark, index):
                ui.scheduler.defer(functools.partial(tab.bookmarks.remove, index))
        imgui.end_menu()


def _bookmark_item(bookmark: Bookmark, index: int) -> bool:
    """Draw a bookmark's name, with any generation at the right. Return whether it was clicked."""
    generation = bookmark.generation
    remark = "" if generation is None else f"gen {format_count(generation)}"
    label = widget_label(sanitise(bookmark.name, _MAX_NAME_LENGTH), index)
    clicked, _ = imgui.menu_item(label, remark, False)
    return clicked
