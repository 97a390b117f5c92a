"""The gallery of finds, which lists the objects of a soup search, and its ring over the cells.

A *haul* is the result of a search, and a *find* is one kind of object in it. A soup is known by its
*seed*, and is *unsettled* if the search gave it up.
"""

import functools
import time
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife import formats
from glife.analysis.objects.species import ObjectKind
from glife.analysis.search import Haul, HaulObject, SearchStatus
from glife.core import Rect, Rule
from glife.core.rule import shorten_rule
from glife.editor.commands import finds as commands
from glife.editor.finds_list import MAX_UNSETTLED_ROWS, Choice, FindsList
from glife.system import GlifeError
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.panels.rings import draw_wide_rings
from glife.ui.style import ITEM_GAP, with_opacity
from glife.ui.text import format_quantity, sanitise, widget_label
from glife.ui.widgets import ALL_KINDS, FILL_WIDTH, ThumbnailCache, iter_visible_rows

MIN_HEIGHT = 380  # The least height of the panel, in logical pixels.

_OBJECT_KINDS = get_args(ObjectKind)  # The categories to filter by, such as "still life".
_MAX_TOOLTIP_LENGTH = 300  # Characters.
# New finds push the rows down, so they wait until the pointer has rested on the list for this long.
_HOLD_SECONDS = 2.0
_EARLY_RING_OPACITY = 0.45  # Of the ring round the place where a find has yet to arise.

# Sizes are in logical pixels.
_COMPACT_HEIGHT = 470  # What the panel needs in the compact layout. If it gets less, it scrolls.
_ROW_HEIGHT = 52
_STOP_BUTTON_WIDTH = 60


class FindsPanel:
    """The sidebar panel with a search's progress, and a list of its finds, rarest first."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._finds = ui.editor.finds
        self._executor = ThreadPoolExecutor(1, "glife finds")
        self._thumbnails = ThumbnailCache(ui.imgui_renderer, self._executor)
        self._last_filter: object = None  # What the list was last drawn for.
        self._last_choice: Choice | None = None
        self._held_until = 0.0  # By `time.monotonic`.

    def draw(self, rect: Rect) -> None:
        """Draw the panel in this rectangle."""
        ui = self._ui
        listing = self._finds.listing
        self._thumbnails.upload_finished()
        with widgets.panel(
            ui, "finds panel", rect, widgets.SIDEBAR_PADDING, ui.px(_COMPACT_HEIGHT)
        ):
            widgets.heading(ui, "Finds", "finds")
            if listing:
                self._draw_summary(listing.haul)
                self._draw_search_controls()
                self._draw_list_choice(listing)
                self._draw_list(listing)
                self._draw_footer(listing)
            else:
                self._draw_introduction()

    def close(self) -> None:
        """Stop the thread that renders thumbnails."""
        self._executor.shutdown(cancel_futures=True)

    def _draw_introduction(self) -> None:
        ui = self._ui
        widgets.paragraph(
            ui,
            "A search runs many random soups until they settle. The objects that they leave are "
            "listed here, rarest first.",
        )
        width = widgets.column_width(ui, 2)
        widgets.action_text_button(ui, "new-search", "New Search...", width)
        imgui.same_line()
        widgets.action_text_button(ui, "open", "Open...##search", width)
        widgets.tooltip(ui, "Open the file of an earlier search")

    def _draw_summary(self, haul: Haul) -> None:
        """Draw one line with the number of soups, their symmetry and their rule."""
        text = f"{format_quantity(haul.soups, 'soup')}, {haul.symmetry}, {shorten_rule(haul.rule)}"
        imgui.text(widgets.truncate_to_width(sanitise(text), imgui.get_content_region_avail().x))
        name = self._finds.path.name if self._finds.path else ""
        widgets.tooltip(self._ui, f"{text}\nSaved in {name}")

    def _draw_search_controls(self) -> None:
        """Draw a running search's progress and Stop, or else the buttons that start one."""
        ui = self._ui
        if not self._finds.is_searching:
            width = widgets.column_width(ui, 2)
            widgets.action_text_button(ui, "continue-search", "Continue...", width)
            imgui.same_line()
            widgets.action_text_button(ui, "new-search", "New Search...", width)
            return
        status = self._finds.status
        x, y = imgui.get_cursor_screen_pos()
        width = imgui.get_content_region_avail().x - ui.px(_STOP_BUTTON_WIDTH + ITEM_GAP)
        # The bar is dim enough for the text over it to be read.
        imgui.push_style_color(imgui.Col_.plot_histogram, ui.colours.selected)
        imgui.progress_bar(status.done / status.total if status else 0.0, (width, 0), "")
        imgui.pop_style_color()
        if status:
            widgets.tooltip(ui, f"{status.done:,} of {format_quantity(status.total, 'soup')}")
        padding_x, padding_y = imgui.get_style().frame_padding
        imgui.get_window_draw_list().add_text(
            (x + padding_x, y + padding_y), ui.colours.text, _describe_progress(status)
        )
        imgui.same_line()
        widgets.action_text_button(ui, "stop-search", "Stop##search", FILL_WIDTH)

    def _draw_list_choice(self, listing: FindsList) -> None:
        """Draw the two buttons that switch the list between finds and unsettled soups."""
        haul = listing.haul
        listing.shows_unsettled = widgets.two_way_choice(
            self._ui,
            f"{format_quantity(len(haul.objects), 'kind')}###found kinds",
            f"{haul.unsettled.size:,} unsettled###unsettled",
            is_second=listing.shows_unsettled,
        )

    def _draw_list(self, listing: FindsList) -> None:
        """Draw the filter and the rows, leaving room for the footer."""
        ui = self._ui
        if listing.shows_unsettled:
            widgets.paragraph(ui, _describe_unsettled(listing.haul))
        else:
            listing.query, kind = widgets.search_box(
                ui, listing.query, listing.kind or ALL_KINDS, lambda: _OBJECT_KINDS
            )
            listing.kind = None if kind == ALL_KINDS else kind
        footer_height = 2 * imgui.get_frame_height_with_spacing() + ui.px(ITEM_GAP)
        imgui.begin_child("finds", (0, -footer_height))
        self._scroll(listing)
        self._hold_under_pointer()
        rows = listing.rows
        if listing.haul.objects and not (rows or listing.shows_unsettled):
            widgets.paragraph(
                ui, "Nothing matches. Try a name, an apgcode, or a period such as p3."
            )
        for index in iter_visible_rows(len(rows)):
            if self._draw_row(listing, rows[index]):
                self._choose(rows[index])
        imgui.end_child()

    def _scroll(self, listing: FindsList) -> None:
        """Scroll to the top of a new list, or to a row that an action has chosen."""
        new_filter = listing, listing.query, listing.kind, listing.shows_unsettled
        if new_filter != self._last_filter:
            self._last_filter = new_filter
            imgui.set_scroll_y(0)
        is_new_choice = not (self._last_choice and listing.is_chosen(self._last_choice))
        if listing.choice and is_new_choice and (index := listing.chosen_index) is not None:
            row_height = 0 if listing.shows_unsettled else self._ui.px(_ROW_HEIGHT)
            widgets.move_selection(index, 0, len(listing.rows), row_height)
        self._last_choice = listing.choice

    def _hold_under_pointer(self) -> None:
        """Keep a running search's new finds out of the list while the user is pointing at it."""
        io = imgui.get_io()
        is_hovered = imgui.is_window_hovered(imgui.HoveredFlags_.allow_when_blocked_by_active_item)
        if not is_hovered:
            self._held_until = 0.0
        elif any(io.mouse_delta) or io.mouse_wheel or imgui.is_any_mouse_down():
            self._held_until = time.monotonic() + _HOLD_SECONDS
        self._finds.is_held = time.monotonic() < self._held_until

    def _draw_row(self, listing: FindsList, row: Choice) -> bool:
        """Draw the row of a find or of an unsettled soup. Return whether it was clicked."""
        ui = self._ui
        found = row.found
        if not found:
            clicked, _ = imgui.selectable(widget_label(row.seed, row.seed), listing.is_chosen(row))
            return clicked
        height = ui.px(_ROW_HEIGHT)
        rule = listing.haul.rule
        texture = self._thumbnails.get_texture(
            (found.apgcode, rule), height, functools.partial(_render_thumbnail, found, rule)
        )
        clicked = widgets.thumbnail_row(
            ui,
            found.apgcode,
            texture,
            height=height,
            selected=listing.is_chosen(row),
            title=found.name or found.apgcode,
            subtitle=commands.describe_kind(found),
            count_text=f"{found.count:,}",
        )
        tooltip = f"{found.name}\n{found.apgcode}" if found.name else found.apgcode
        widgets.tooltip(ui, sanitise(tooltip, _MAX_TOOLTIP_LENGTH))
        return clicked

    def _draw_footer(self, listing: FindsList) -> None:
        """Draw the chosen find's seeds and buttons, or a hint while no find is chosen."""
        ui = self._ui
        choice = listing.choice
        imgui.separator()
        if not (choice and choice.found):
            imgui.align_text_to_frame_padding()
            imgui.text_disabled("Click a row to open its soup." if listing.rows else "")
            return
        third = widgets.column_width(ui, 3)
        self._draw_seed_list(choice.seed, choice.found, 2 * third + ui.px(ITEM_GAP))
        imgui.same_line()
        widgets.action_text_button(ui, "copy-find", "Copy##find", third)
        widgets.tooltip(ui, "Copy this object alone")
        widgets.action_text_button(ui, "show-soup", "Soup", third)
        widgets.tooltip(ui, "Go back to the soup")
        imgui.same_line()
        widgets.action_text_button(ui, "show-find", "Object", third)
        widgets.tooltip(ui, "Go to where and when the object arises")
        imgui.same_line()
        widgets.action_text_button(ui, "film-find", "Film...", third)
        widgets.tooltip(ui, "Record the soup making this object")

    def _draw_seed_list(self, chosen_seed: str, found: HaulObject, width: float) -> None:
        """Draw the drop-down list of the soups that leave a find."""
        imgui.set_next_item_width(width)
        if imgui.begin_combo("##seed", sanitise(chosen_seed), imgui.ComboFlags_.height_large):
            for index, seed in enumerate(found.seeds):
                clicked, _ = imgui.selectable(widget_label(seed, index), seed == chosen_seed)
                if clicked:
                    self._choose(Choice(seed, found))
            imgui.end_combo()
        else:
            widgets.tooltip(self._ui, f"{chosen_seed}\nChoose among the first soups that leave it")

    def _choose(self, choice: Choice) -> None:
        """Have a soup opened after this frame. The list stays where it is."""
        self._last_choice = choice
        self._ui.scheduler.defer(lambda: commands.choose(self._ui.editor, choice))


def draw_find_ring(ui: UiContext) -> None:
    """Ring the find that the current tab's soup was opened for, dimly until it arises."""
    tab = ui.editor.tab
    finds = ui.editor.finds
    soup = finds.soup_in(tab.document)
    if not (finds.panel_open and soup and soup.ringed) or tab.shot_preview.seconds is not None:
        return
    origin = soup.ringed
    generation = tab.engine.generation
    box = np.array([[*origin.centre_at(generation), max(origin.extent[2:])]])
    colour = ui.canvas_colours.accent
    if generation < origin.generation:
        colour = with_opacity(colour, _EARLY_RING_OPACITY)
    for _ in ui.iter_clipped_draw_lists():
        draw_wide_rings(ui, box, colour)


def _describe_progress(status: SearchStatus | None) -> str:
    """Return the text on the progress bar."""
    if not (status and status.soups_per_second):
        return "Starting..."
    return f"{100 * status.done // status.total}%, {status.soups_per_second:,.0f} soups a second"


def _describe_unsettled(haul: Haul) -> str:
    """Return the remark above the list of unsettled soups."""
    if not haul.unsettled.size:
        return "Every soup has settled."
    text = "These soups grew or ran too long, so their objects are not counted."
    if haul.unsettled.size > MAX_UNSETTLED_ROWS:
        text += f" The first {MAX_UNSETTLED_ROWS:,} are listed."
    return text


def _render_thumbnail(found: HaulObject, rule: Rule, side: int) -> NDArray[np.uint8]:
    """Return a picture of a find as `side` x `side` opacities, or a blank for a damaged apgcode."""
    try:
        return formats.draw_preview(commands.read_find(found, rule), side, side)
    except (GlifeError, MemoryError):
        return np.zeros((side, side), np.uint8)
