"""The gallery panel, which searches glife's own patterns and the user's, to open or to stamp.

The *catalogue* is the index of those patterns, and an *entry* is one pattern file in it. An entry's
*kind* is its category, such as "oscillator". To *stamp* a pattern is to paste it into the one that
is open.
"""

import functools
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife import formats
from glife.core import Rect
from glife.editor.commands import opening, pasting
from glife.sources.gallery import (
    GalleryEntry,
    GalleryIndex,
    format_credit,
    iter_user_entries,
    shipped_entries,
)
from glife.system import GlifeError
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.widgets import ALL_KINDS, ThumbnailCache, iter_visible_rows, thumbnail_row

_MAX_THUMBNAIL_FILE_BYTES = 2**22  # A larger file gets a blank thumbnail.
_THUMBNAIL_MEMORY_BYTES = 2**26  # The memory budget for reading a file for its thumbnail.
_REFRESH_SECONDS = 0.3  # How often the list is refreshed while the user's folders are being read.
_ROW_HEIGHT = 52  # Logical pixels.
_MAX_DETAILS_HEIGHT = 150  # Logical pixels, of the selected entry's description and buttons.


class GalleryPanel:
    """The sidebar panel with a searchable list of patterns, and the selected one's description."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._executor = ThreadPoolExecutor(2, "glife gallery")
        self._thumbnails = ThumbnailCache(ui.imgui_renderer, self._executor)
        self._catalogue = GalleryIndex()
        self._folder_scan: Future[None] | None = None  # It starts when the panel is first drawn.
        self._closed = threading.Event()
        self._query = ""
        self._kind = ALL_KINDS
        self._matches: list[GalleryEntry] = []
        self._selected: GalleryEntry | None = None
        self._last_search: tuple[str, str] | None = None  # The query and kind behind `_matches`.
        self._searched_count = 0  # How many entries the catalogue had at that search.
        self._refresh_at = 0.0  # The earliest time to repeat it for new entries.
        self._last_hidden_frame: int | None = None  # imgui's number for the last frame without it.
        self._wants_focus = False  # Whether the search field is to take the keyboard.
        self._has_focus = False
        self._has_used_arrows = False  # Since the search field last took the keyboard.

    def note_hidden(self) -> None:
        """Note that the panel is closed in this frame, so that opening it focuses the search."""
        self._last_hidden_frame = imgui.get_frame_count()

    def draw(self, rect: Rect) -> None:
        """Draw the panel in this rectangle."""
        ui = self._ui
        if not self._folder_scan:
            self._catalogue = GalleryIndex(shipped_entries())
            self._folder_scan = self._executor.submit(self._scan_user_folders)
        self._thumbnails.upload_finished()
        with widgets.panel(ui, "gallery panel", rect, widgets.SIDEBAR_PADDING):
            widgets.heading(ui, "Gallery", "gallery")
            step, pressed_enter = self._draw_search_field()
            self._kind = widgets.kind_list(ui, self._kind, self._list_kinds)
            search_changed = self._update_matches()
            if pressed_enter:
                self._submit_search()
            if not self._folder_scan.done() or self._has_new_entries:
                widgets.paragraph(
                    ui, f"Reading your folders: {self._searched_count:,} patterns so far"
                )
                ui.scheduler.redraw_in(_REFRESH_SECONDS)
            details_height = 0
            if self._selected:
                details_height = min(ui.px(_MAX_DETAILS_HEIGHT), rect.height // 3)
            imgui.begin_child("entries", (0, -details_height))
            if search_changed:
                imgui.set_scroll_y(0)
            if step:
                self._move_selection(step)
            self._draw_entries()
            imgui.end_child()
            if details_height and self._selected:
                self._draw_details(self._selected)

    def close(self) -> None:
        """Stop the threads that scan folders and render thumbnails."""
        self._closed.set()
        self._executor.shutdown(cancel_futures=True)

    @property
    def _has_new_entries(self) -> bool:
        """Whether the catalogue has grown since the last search."""
        return self._searched_count != len(self._catalogue)

    def _draw_search_field(self) -> tuple[int, bool]:
        """Draw the search field, which takes the keyboard when the user has just opened the panel.

        Return the rows by which an arrow key moved down, and whether Enter was pressed in it.
        """
        ui = self._ui
        has_just_opened = self._last_hidden_frame == imgui.get_frame_count() - 1
        if has_just_opened and not ui.is_compact:  # A phone's keyboard would cover the list.
            self._wants_focus = True
        if self._wants_focus and not ui.is_popup_open:  # A dialog that is closing would keep it.
            imgui.set_keyboard_focus_here()
            ui.scheduler.hold_input(widgets.FRAMES_TO_FOCUS)
            self._wants_focus = False
        had_focus = self._has_focus
        hint = "Search (Esc leaves)" if had_focus and not ui.is_compact else "Search"
        self._query = widgets.search_field(ui, self._query, hint)
        self._has_focus = imgui.is_item_active()
        if not had_focus:
            self._has_used_arrows = False
            return 0, False
        return widgets.take_arrow_keys(), imgui.is_key_pressed(imgui.Key.enter)

    def _submit_search(self) -> None:
        """Open the selected entry, which is the best match unless the user has chosen another.

        With nothing typed or chosen, Enter only leaves the field, since it was probably meant to
        run the pattern. With no match, the field keeps the keyboard for another try.
        """
        if not self._selected:
            self._wants_focus = True
            self._ui.scheduler.hold_input(widgets.FRAMES_TO_FOCUS)
        elif self._query.strip() or self._has_used_arrows:
            self._open(self._selected)

    def _move_selection(self, step: int) -> None:
        """Select the entry that is `step` rows further down, and scroll to it."""
        if self._selected in self._matches:
            index = self._matches.index(self._selected)
            row_height = self._ui.px(_ROW_HEIGHT)
            index = widgets.move_selection(index, step, len(self._matches), row_height)
            self._selected = self._matches[index]
            self._has_used_arrows = True

    def _open(self, entry: GalleryEntry) -> None:
        """Have an entry's pattern opened after this frame, unless the editor is busy.

        An editor that cannot open patterns stamps it instead.
        """
        ui = self._ui
        if not ui.actions.is_offered("open"):
            self._stamp(entry)
        elif ui.looks_enabled("open"):
            ui.scheduler.defer(lambda: opening.open_by_name(ui.editor, entry.path, is_preview=True))

    def _stamp(self, entry: GalleryEntry) -> None:
        """Have an entry's pattern pasted after this frame, unless the editor is busy."""
        ui = self._ui
        if ui.looks_enabled("paste"):
            ui.scheduler.defer(lambda: pasting.stamp(ui.editor, entry.path))

    def _scan_user_folders(self) -> None:
        """Add the user's own patterns to the catalogue. This runs on a worker thread."""
        for entry in iter_user_entries():
            if self._closed.is_set():
                return
            self._catalogue.add(entry)

    def _list_kinds(self) -> list[str]:
        return sorted({entry.kind for entry in self._catalogue.search() if entry.kind})

    def _update_matches(self) -> bool:
        """Refresh the search results if needed. Return whether the query or the kind has changed.

        New entries that match an unchanged search leave the selection and the scroll position
        alone.
        """
        search_changed = self._last_search != (self._query, self._kind)
        is_refresh_due = self._has_new_entries and time.monotonic() >= self._refresh_at
        if search_changed or is_refresh_due:
            self._last_search = self._query, self._kind
            self._searched_count = len(self._catalogue)
            found = self._catalogue.search(self._query)
            self._matches = [entry for entry in found if self._kind in (ALL_KINDS, entry.kind)]
            self._refresh_at = time.monotonic() + _REFRESH_SECONDS
            if search_changed or not self._selected:
                self._selected = self._matches[0] if self._matches else None
        return search_changed

    def _draw_entries(self) -> None:
        if not self._matches:
            hint = "Nothing matches. Try a name, a discoverer, or a period such as p30."
            widgets.paragraph(self._ui, hint)
        for index in iter_visible_rows(len(self._matches)):
            self._draw_entry(index, self._matches[index])

    def _draw_entry(self, index: int, entry: GalleryEntry) -> None:
        """Draw row `index` of the search results. A click selects it, and a double click opens."""
        ui = self._ui
        height = ui.px(_ROW_HEIGHT)
        texture = self._thumbnails.get_texture(
            entry.path, height, functools.partial(_render_thumbnail, entry.path)
        )
        details = [entry.kind] if entry.kind else []
        if entry.period and entry.period > 1:
            details.append(f"period {entry.period}")
        clicked = thumbnail_row(
            ui,
            f"entry {index}",
            texture,
            height=height,
            selected=entry is self._selected,
            title=entry.title,
            subtitle=", ".join(details) or entry.path.name,
        )
        if clicked:
            self._selected = entry
            if imgui.is_mouse_double_clicked(imgui.MouseButton_.left):
                self._open(entry)

    def _draw_details(self, entry: GalleryEntry) -> None:
        """Draw an entry's description and attribution, above the Open and Stamp buttons."""
        ui = self._ui
        imgui.separator()
        imgui.begin_child("details", (0, -imgui.get_frame_height_with_spacing()))
        widgets.paragraph(ui, entry.description or entry.title, ui.colours.text)
        credit = format_credit(entry)
        if credit:
            widgets.paragraph(ui, credit)
        imgui.end_child()
        can_open = ui.actions.is_offered("open")
        button_size = widgets.column_width(ui, 2 if can_open else 1), 0
        if can_open:
            imgui.begin_disabled(not ui.looks_enabled("open"))
            if imgui.button("Open##entry", button_size):
                self._open(entry)
            widgets.tooltip(ui, "Open this pattern in a tab")
            imgui.end_disabled()
            imgui.same_line()
        imgui.begin_disabled(not ui.looks_enabled("paste"))
        if imgui.button("Stamp", button_size):
            self._stamp(entry)
        widgets.tooltip(ui, "Paste this pattern wherever you click next")
        imgui.end_disabled()


def _render_thumbnail(path: Path, side: int) -> NDArray[np.uint8]:
    """Render a pattern file's thumbnail, which is blank if the file is large or cannot be read.

    The result is `side` x `side` opacities.
    """
    try:
        if path.stat().st_size <= _MAX_THUMBNAIL_FILE_BYTES:
            options = formats.ReadOptions(memory=_THUMBNAIL_MEMORY_BYTES, warn=lambda _: None)
            return formats.draw_preview(formats.read_file(path, options).pattern, side, side)
    except (GlifeError, OSError, MemoryError):
        pass  # Opening the file will report the error.
    return np.zeros((side, side), np.uint8)
