"""The menu items of the bookmarks, which are named views."""

import functools

from imgui_bundle import imgui

from glife.render import Camera
from glife.ui import widgets
from glife.ui.context import UiContext


def draw_bookmarks(ui: UiContext) -> None:
    """Draw an item for each view that the user has bookmarked."""
    bookmarks = ui.editor.tab.bookmarks
    for index, bookmark in enumerate(bookmarks.all):
        if widgets.text_menu_item(bookmark.name, index):
            ui.editor.tab.viewport.ease_to(Camera(bookmark.x, bookmark.y, bookmark.zoom))
    if bookmarks.all and imgui.begin_menu("Remove a Bookmark"):
        for index, bookmark in enumerate(bookmarks.all):
            if widgets.text_menu_item(bookmark.name, index):
                ui.scheduler.defer(functools.partial(bookmarks.remove, index))
        imgui.end_menu()
