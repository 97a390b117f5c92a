"""The census panel: the objects, rarest first, and the places that are still active."""

import functools
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife import formats
from glife.analysis import Census, CensusObject
from glife.analysis.objects.results import ON_COURSE, counted, shape_of
from glife.analysis.objects.species import ObjectKind
from glife.api import snapshot_of
from glife.core import Rect
from glife.editor.census import ACTIVE
from glife.sources.gallery import name_key
from glife.ui.context import UiContext
from glife.ui.lists import ALL_KINDS, Thumbnails, picture_row, rows_in_view, search_box
from glife.ui.text import count_text, label_of, plain

_KINDS = get_args(ObjectKind)
_ROW = 44


class CensusPanel:
    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._worker = ThreadPoolExecutor(1, "glife census")
        self._thumbnails = Thumbnails(ui.imgui_renderer, self._worker)
        self._words, self._kind, self._showing_active = "", ALL_KINDS, False
        self._searched: tuple[Census, str, str] | None = None
        self._matches: list[CensusObject] = []

    def draw(self, rect: Rect) -> None:
        ui, taker = self._ui, self._ui.editor.tab.census
        self._thumbnails.collect()
        ui.redraw_in(taker.next_tick_in)
        with ui.panel("census panel", rect, (10, 8)):
            ui.heading("Census", "census")
            self._scope()
            self._state()
            footer = 2 * imgui.get_frame_height_with_spacing() + ui.px(8)
            if census := taker.result:
                self._tabs(census)
                if self._showing_active:
                    self._active_places(census, footer)
                else:
                    self._objects(census, footer)
                self._footer()
            elif not taker.error_message:  # Counting a giant's fresh soup takes a while.
                imgui.dummy((0, imgui.get_content_region_avail().y - footer))
                self._footer()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _scope(self) -> None:
        taker, selected = (
            self._ui.editor.tab.census,
            self._ui.editor.tab.selection.rect is not None,
        )
        if imgui.radio_button("Everything", not (taker.selection_only and selected)):
            taker.set_scope(selection_only=False)
        imgui.same_line()
        imgui.begin_disabled(not selected)
        if imgui.radio_button("The selection", taker.selection_only and selected):
            taker.set_scope(selection_only=True)
        imgui.end_disabled()

    def _state(self) -> None:
        """It keeps its height, so that the list does not move under the pointer."""
        ui, taker, census = (
            self._ui,
            self._ui.editor.tab.census,
            self._ui.editor.tab.census.result,
        )
        if taker.error_message:
            ui.note(taker.error_message)
            return
        imgui.align_text_to_frame_padding()
        if census:
            imgui.text_disabled(f"Generation {count_text(census.generation)}")
        else:
            imgui.text_disabled("Counting..." if taker.counting else "Not counted yet")
        width = ui.px(104)
        imgui.same_line(imgui.get_window_width() - width - ui.px(10))
        if taker.counting:
            ui.progress_bar(taker.fraction_done, width)
        elif taker.needs_manual_recount:
            ui.text_button("count-again", "Count Again", width)
        else:
            imgui.new_line()

    def _tabs(self, census: Census) -> None:
        ui, total = self._ui, sum(found.count for found in census.objects)
        half = (imgui.get_content_region_avail().x - ui.px(8)) / 2
        tabs = (
            f"{counted(total, 'object').capitalize()}###objects",
            f"{len(census.active):,} active###active",
        )
        for active, label in enumerate(tabs):
            on = bool(active) == self._showing_active
            imgui.push_style_color(imgui.Col_.button, ui.colours.chosen if on else ui.colours.field)
            if imgui.button(label, (half, 0)):
                self._showing_active = bool(active)
            imgui.pop_style_color()
            imgui.same_line()
        imgui.new_line()

    def _objects(self, census: Census, footer: float) -> None:
        ui = self._ui
        self._words, self._kind = search_box(ui, self._words, self._kind, lambda: _KINDS)
        last = self._searched
        changed = not last or last[1:] != (self._words, self._kind)
        if changed or (last and last[0] is not census):
            self._searched = census, self._words, self._kind
            self._matches = [found for found in census.objects[::-1] if self._matches_search(found)]
        imgui.begin_child("objects", (0, -footer))
        if changed:
            imgui.set_scroll_y(0)
        if census.objects and not self._matches:
            ui.note("Nothing matches. Try a name, an apgcode, or a period such as p3.")
        elif not census.objects and census.active:
            ui.note("Everything here is still active.")
        for number in rows_in_view(len(self._matches)):
            self._object(self._matches[number])
        imgui.end_child()

    def _matches_search(self, found: CensusObject) -> bool:
        name, words = name_key(found.name or ""), name_key(self._words)
        exact = f"p{found.period}", name_key(found.apgcode)
        return self._kind in (ALL_KINDS, found.kind) and (words in name or words in exact)

    def _object(self, found: CensusObject) -> None:
        ui, side, rule = self._ui, self._ui.px(_ROW), self._ui.editor.tab.engine.rule
        chosen = self._ui.editor.tab.tour.chosen == found.apgcode
        texture = self._thumbnails.texture(
            (found.apgcode, rule), side, functools.partial(_picture, found)
        )
        still = found.kind == "still life"
        facts = counted(len(shape_of(found, 0).xs), "cell") if still else f"period {found.period:,}"
        lines = found.name or found.apgcode, f"{found.kind}, {facts}", f"{found.count:,}"
        if picture_row(ui, found.apgcode, chosen, side, texture, lines):
            self._ui.editor.tab.tour.choose(found.apgcode)
        ui.tip(plain(f"{found.name}\n{found.apgcode}" if found.name else found.apgcode, 200))

    def _active_places(self, census: Census, footer: float) -> None:
        ui, tour = self._ui, self._ui.editor.tab.tour
        imgui.begin_child("active places", (0, -footer))
        if census.unsettled:
            ui.note(f"{counted(census.unsettled, 'cell').capitalize()} in no object")
        if census.settled:
            ui.note("It has settled.")
        elif not census.active:
            ui.note(f"It has not settled: {ON_COURSE}.")
        for number in rows_in_view(len(census.active)):
            x, y, width, height = census.active[number]
            label = f"{width:,} \xd7 {height:,} at {x + width // 2}, {y + height // 2}"
            chosen = tour.chosen == ACTIVE and tour.index == number
            if imgui.selectable(label_of(label, f"place {number}"), chosen)[0]:
                tour.choose(ACTIVE, number)
        imgui.end_child()

    def _footer(self) -> None:
        ui, tour, census = self._ui, self._ui.editor.tab.tour, self._ui.editor.tab.census.result
        imgui.separator()
        width = imgui.get_content_region_avail().x
        if not tour.count:
            listed = bool(census and (census.active if self._showing_active else self._matches))
            imgui.align_text_to_frame_padding()
            imgui.text_disabled("Click one to fly there." * listed)
            if not (census and census.settled):
                ui.text_button("settle", "Run Until Settled", width)
            return
        third = (width - ui.px(16)) / 3
        ui.text_button("previous-object", "Previous", third)
        place = f"{tour.index + 1:,} of {tour.count:,}"
        imgui.same_line(ui.px(10) + (width - imgui.calc_text_size(place).x) / 2)
        imgui.text(place)
        imgui.same_line(ui.px(10) + width - third)
        ui.text_button("next-object", "Next", third)
        if imgui.checkbox("Mark all", tour.marks_shown)[0]:
            ui.perform("mark-objects")
        imgui.same_line(ui.px(10) + third + ui.px(8))
        if tour.chosen_object:
            ui.text_button("copy-object", "Copy##object", third)
            imgui.same_line()
            ui.text_button("loop-object", "Loop...", third)
            ui.tip("Export a loop of this object alone")
        else:
            ui.text_button("settle", "Run Until Settled", -1)


def _picture(found: CensusObject, side: int) -> NDArray[np.uint8]:
    return formats.preview(snapshot_of(found.pattern(0)), side, side)
