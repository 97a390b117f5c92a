"""The gallery panel: search, thumbnails, and opening or stamping what is chosen."""

import functools
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife import formats
from glife.core import Rect
from glife.editor.commands import opening, pasting
from glife.sources.gallery import Catalogue, GalleryEntry, credit_of, shipped_entries, users_entries
from glife.system import GlifeError
from glife.ui.context import UiContext
from glife.ui.lists import ALL_KINDS, Thumbnails, picture_row, rows_in_view, search_box

_LARGEST_FILE, _MEMORY = 2**22, 2**26  # For a thumbnail.
_REFRESH = 0.3  # Seconds between searches while entries are still arriving.


class GalleryPanel:
    def __init__(self, ui: UiContext) -> None:
        self._ui, self._worker = ui, ThreadPoolExecutor(2, "glife gallery")
        self._thumbnails = Thumbnails(ui.imgui_renderer, self._worker)
        self._catalogue, self._closed = Catalogue(), threading.Event()
        self._listing: Future[None] | None = None
        self._known, self._refresh_at = 0, 0.0
        self._words, self._kind = "", ALL_KINDS
        self._searched: tuple[str, str] | None = None
        self._matches: list[GalleryEntry] = []
        self._chosen: GalleryEntry | None = None

    def draw(self, rect: Rect) -> None:
        ui = self._ui
        if not self._listing:
            self._catalogue = Catalogue(shipped_entries())
            self._listing = self._worker.submit(self._list_users_folders)
        self._thumbnails.collect()
        with ui.panel("gallery panel", rect, (10, 8)):
            ui.heading("Gallery", "gallery")
            self._words, self._kind = search_box(ui, self._words, self._kind, self._kinds)
            changed = self._search()
            if not self._listing.done() or self._known != len(self._catalogue):
                ui.note(f"Reading your folders: {self._known:,} patterns so far")
                ui.redraw_in(_REFRESH)
            details = min(ui.px(150), rect.height // 3) if self._chosen else 0
            imgui.begin_child("entries", (0, -details))
            if changed:
                imgui.set_scroll_y(0)
            self._entries()
            imgui.end_child()
            if details and self._chosen:
                self._details(self._chosen)

    def close(self) -> None:
        self._closed.set()
        self._worker.shutdown(cancel_futures=True)

    def _list_users_folders(self) -> None:
        for entry in takewhile(lambda _: not self._closed.is_set(), users_entries()):
            self._catalogue.add(entry)

    def _kinds(self) -> list[str]:
        return sorted({entry.kind for entry in self._catalogue.search()} - {""})

    def _search(self) -> bool:
        """True if the question has changed. More answers to the old one move nothing."""
        changed = self._searched != (self._words, self._kind)
        grown = self._known != len(self._catalogue) and time.monotonic() >= self._refresh_at
        if changed or grown:
            self._searched, self._known = (self._words, self._kind), len(self._catalogue)
            found = self._catalogue.search(self._words)
            self._matches = [entry for entry in found if self._kind in (ALL_KINDS, entry.kind)]
            self._refresh_at = time.monotonic() + _REFRESH
            if changed or not self._chosen:
                self._chosen = next(iter(self._matches), None)
        return changed

    def _entries(self) -> None:
        if not self._matches:
            self._ui.note("Nothing matches. Try a name, a discoverer, or a period such as p30.")
        for number in rows_in_view(len(self._matches)):
            self._entry(number, self._matches[number])

    def _entry(self, number: int, entry: GalleryEntry) -> None:
        ui, side = self._ui, self._ui.px(52)
        texture = self._thumbnails.texture(
            entry.path, side, functools.partial(_picture, entry.path)
        )
        period = f"period {entry.period}" if entry.period and entry.period > 1 else ""
        lines = entry.title, ", ".join(filter(None, [entry.kind, period])) or entry.path.name, ""
        if picture_row(ui, f"entry {number}", entry is self._chosen, side, texture, lines):
            self._chosen = entry
            if imgui.is_mouse_double_clicked(0) and ui.enabled("open"):
                ui.defer(lambda: opening.open_source(ui.editor, entry.path))

    def _details(self, entry: GalleryEntry) -> None:
        ui = self._ui
        imgui.separator()
        imgui.begin_child("details", (0, -imgui.get_frame_height_with_spacing()))
        ui.note(entry.description or entry.title, ui.colours.text)
        if credit := credit_of(entry):
            ui.note(credit)
        imgui.end_child()
        half = (imgui.get_content_region_avail().x - ui.px(8)) / 2
        imgui.begin_disabled(not ui.enabled("open"))
        if imgui.button("Open##entry", (half, 0)):
            ui.defer(lambda: opening.open_source(ui.editor, entry.path))
        ui.tip("Open it in place of what is here")
        imgui.same_line()
        if imgui.button("Stamp", (half, 0)):
            ui.defer(lambda: pasting.stamp(ui.editor, entry.path))
        ui.tip("Add it to what is here, wherever you click next")
        imgui.end_disabled()


def _picture(path: Path, side: int) -> NDArray[np.uint8]:
    """Blank for a file that is broken or large. Opening it will say more."""
    try:
        if path.stat().st_size <= _LARGEST_FILE:
            options = formats.ReadOptions(memory=_MEMORY, tell=lambda _: None)
            return formats.preview(formats.read_file(path, options).pattern, side, side)
    except (GlifeError, OSError, MemoryError):
        pass
    return np.zeros((side, side), np.uint8)
