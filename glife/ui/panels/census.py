"""The census panel, which lists objects and active regions, and its marks over the cells.

A census separates the pattern into objects (still lifes, oscillators and spaceships) and *active
regions*, which have not settled yet. A row of the list is one object, and its *instances* are its
copies in the pattern. The *current* instance is the one that the view was last moved to. The
*canvas* is the area that shows the cells.
"""

import functools
import math
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife import formats
from glife.analysis import Census, CensusObject
from glife.analysis.objects.results import COLLISION_COURSE_TEXT, shape_at
from glife.analysis.objects.species import ObjectKind
from glife.api import snapshot_of
from glife.core import Rect
from glife.editor.census import ACTIVE, Boxes
from glife.sources.gallery import name_key
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.panels.rings import draw_ring, draw_wide_rings, find_visible_rings
from glife.ui.style import ITEM_GAP
from glife.ui.text import format_count, format_quantity, format_size, sanitise, widget_label
from glife.ui.widgets import (
    ALL_KINDS,
    FILL_WIDTH,
    SIDEBAR_PADDING,
    ThumbnailCache,
    iter_visible_rows,
    search_box,
    thumbnail_row,
)

_OBJECT_KINDS = get_args(ObjectKind)  # The categories to filter by, such as "still life".
_MAX_TOOLTIP_LENGTH = 200  # Characters.
# The most instances in view that get a ring each. If there are more, each gets a dot instead.
_MAX_RINGS = 500

# Sizes are in logical pixels.
COMPACT_HEIGHT = 440  # What the panel needs in the compact layout. If it gets less, it scrolls.
_ROW_HEIGHT = 44
_PROGRESS_BAR_WIDTH = 104
_DOT_SIDE = 3  # The side of the square dot that marks an instance in place of a ring.


class CensusPanel:
    """The sidebar panel with a searchable list of objects, rarest first, and of active regions."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._executor = ThreadPoolExecutor(1, "glife census")
        self._thumbnails = ThumbnailCache(ui.imgui_renderer, self._executor)
        self._shows_active_regions = False  # Which of the two tabs is chosen.
        self._query = ""
        self._kind = ALL_KINDS
        self._matches: list[CensusObject] = []
        self._searched_census: Census | None = None  # The census that `_matches` came from.
        self._last_search: tuple[str, str] | None = None  # And its query and kind.

    def draw(self, rect: Rect) -> None:
        """Draw the panel in this rectangle."""
        ui = self._ui
        counter = ui.editor.tab.census
        self._thumbnails.upload_finished()
        ui.scheduler.redraw_in(counter.next_tick_in)
        with widgets.panel(ui, "census panel", rect, SIDEBAR_PADDING, ui.px(COMPACT_HEIGHT)):
            widgets.heading(ui, "Census", "census")
            self._draw_scope_choice()
            self._draw_status_line()
            footer_height = 2 * imgui.get_frame_height_with_spacing() + ui.px(ITEM_GAP)
            census = counter.result
            if census:
                self._draw_list_choice(census)
                if self._shows_active_regions:
                    self._draw_active_regions(census, footer_height)
                else:
                    self._draw_objects(census, footer_height)
                self._draw_footer()
            elif not counter.error_message:  # Counting a large, fresh soup takes a while.
                imgui.dummy((0, imgui.get_content_region_avail().y - footer_height))
                self._draw_footer()

    def close(self) -> None:
        """Stop the thread that renders thumbnails."""
        self._executor.shutdown(cancel_futures=True)

    def _draw_scope_choice(self) -> None:
        """Draw the choice between counting everything and counting only the selection."""
        counter = self._ui.editor.tab.census
        has_selection = self._ui.editor.tab.selection.rect is not None
        if imgui.radio_button("Everything", not (counter.selection_only and has_selection)):
            counter.set_scope(selection_only=False)
        imgui.same_line()
        imgui.begin_disabled(not has_selection)
        if imgui.radio_button("The selection", counter.selection_only and has_selection):
            counter.set_scope(selection_only=True)
        imgui.end_disabled()

    def _draw_status_line(self) -> None:
        """Draw the generation that was counted, and any progress or error.

        The line keeps its height, so that the list does not move under the pointer.
        """
        ui = self._ui
        counter = ui.editor.tab.census
        if counter.error_message:
            widgets.paragraph(ui, counter.error_message)
            return
        imgui.align_text_to_frame_padding()
        if counter.result:
            imgui.text_disabled(f"Generation {format_count(counter.result.generation)}")
        else:
            imgui.text_disabled("Counting..." if counter.counting else "Not counted yet")
        width = ui.px(_PROGRESS_BAR_WIDTH)
        imgui.same_line(imgui.get_window_width() - width - ui.px(SIDEBAR_PADDING[0]))
        if counter.counting:
            widgets.progress_bar(counter.fraction_done, width)
        elif counter.needs_manual_recount:
            widgets.action_text_button(ui, "count-again", "Count Again", width)
        else:
            imgui.new_line()

    def _draw_list_choice(self, census: Census) -> None:
        """Draw the two buttons that switch the list between objects and active regions."""
        total = sum(found.count for found in census.objects)
        objects_text = format_quantity(total, "object") if total else "No objects"
        self._shows_active_regions = widgets.two_way_choice(
            self._ui,
            f"{objects_text}###objects",
            f"{len(census.active):,} active###active",
            is_second=self._shows_active_regions,
        )

    def _draw_objects(self, census: Census, footer_height: float) -> None:
        """Draw the search box and the list of objects, leaving `footer_height` pixels below."""
        ui = self._ui
        self._query, self._kind = search_box(ui, self._query, self._kind, lambda: _OBJECT_KINDS)
        search_changed = self._last_search != (self._query, self._kind)
        if search_changed or self._searched_census is not census:
            self._last_search = self._query, self._kind
            self._searched_census = census
            self._matches = list(filter(self._matches_search, reversed(census.objects)))
        imgui.begin_child("objects", (0, -footer_height))
        if search_changed:
            imgui.set_scroll_y(0)
        if census.objects and not self._matches:
            widgets.paragraph(
                ui, "Nothing matches. Try a name, an apgcode, or a period such as p3."
            )
        elif not census.objects and census.active:
            widgets.paragraph(ui, "Everything here is still active.")
        for index in iter_visible_rows(len(self._matches)):
            self._draw_object_row(self._matches[index])
        imgui.end_child()

    def _matches_search(self, found: CensusObject) -> bool:
        """Return whether an object is of the chosen kind, and matches the search text.

        The text may be part of its name, its apgcode, or its period, such as "p3".
        """
        if self._kind not in (ALL_KINDS, found.kind):
            return False
        query = name_key(self._query)
        exact_matches = f"p{found.period}", name_key(found.apgcode)
        return query in name_key(found.name or "") or query in exact_matches

    def _draw_object_row(self, found: CensusObject) -> None:
        ui = self._ui
        tab = ui.editor.tab
        height = ui.px(_ROW_HEIGHT)
        texture = self._thumbnails.get_texture(
            (found.apgcode, tab.engine.rule), height, functools.partial(_render_thumbnail, found)
        )
        if found.kind == "still life":
            detail = format_quantity(len(shape_at(found, 0).xs), "cell")
        else:
            detail = f"period {found.period:,}"
        clicked = thumbnail_row(
            ui,
            found.apgcode,
            texture,
            height=height,
            selected=tab.tour.chosen_kind == found.apgcode,
            title=found.name or found.apgcode,
            subtitle=f"{found.kind}, {detail}",
            count_text=f"{found.count:,}",
        )
        if clicked:
            tab.tour.choose(found.apgcode)
        tooltip = f"{found.name}\n{found.apgcode}" if found.name else found.apgcode
        widgets.tooltip(ui, sanitise(tooltip, _MAX_TOOLTIP_LENGTH))

    def _draw_active_regions(self, census: Census, footer_height: float) -> None:
        """Draw the list of active regions, leaving `footer_height` pixels below."""
        ui = self._ui
        tour = ui.editor.tab.tour
        imgui.begin_child("active regions", (0, -footer_height))
        if census.unsettled:
            widgets.paragraph(ui, f"{format_quantity(census.unsettled, 'cell')} in no object")
        if census.settled:
            widgets.paragraph(ui, "The pattern has settled.")
        elif not census.active:
            widgets.paragraph(ui, f"The pattern has not settled: {COLLISION_COURSE_TEXT}.")
        for index in iter_visible_rows(len(census.active)):
            x, y, width, height = census.active[index]
            text = f"{format_size(width, height)} at {x + width // 2}, {y + height // 2}"
            selected = tour.chosen_kind == ACTIVE and tour.index == index
            clicked, _ = imgui.selectable(widget_label(text, f"region {index}"), selected)
            if clicked:
                tour.choose(ACTIVE, index)
        imgui.end_child()

    def _draw_footer(self) -> None:
        """Draw the buttons for the chosen row, or a hint while no row is chosen."""
        ui = self._ui
        census = ui.editor.tab.census.result
        imgui.separator()
        if ui.editor.tab.tour.count:
            self._draw_instance_buttons()
            return
        width = imgui.get_content_region_avail().x
        has_rows = census and (census.active if self._shows_active_regions else self._matches)
        imgui.align_text_to_frame_padding()
        imgui.text_disabled("Click a row to go there." if has_rows else "")
        if not (census and census.settled):
            widgets.action_text_button(ui, "run-until-settled", "Run Until Settled", width)

    def _draw_instance_buttons(self) -> None:
        """Draw the buttons that go to or mark an object's instances, and that copy or export it."""
        ui = self._ui
        tour = ui.editor.tab.tour
        left = ui.px(SIDEBAR_PADDING[0])
        width = imgui.get_content_region_avail().x
        third = widgets.column_width(ui, 3)
        widgets.action_text_button(ui, "previous-object", "Previous", third)
        position_text = f"{tour.index + 1:,} of {tour.count:,}"
        imgui.same_line(left + (width - imgui.calc_text_size(position_text).x) / 2)
        imgui.text(position_text)
        imgui.same_line(left + width - third)
        widgets.action_text_button(ui, "next-object", "Next", third)
        toggled, _ = imgui.checkbox("Mark all", tour.marks_shown)
        if toggled:
            ui.defer_action("mark-objects")
        imgui.same_line(left + third + ui.px(ITEM_GAP))
        if tour.chosen_object:
            widgets.action_text_button(ui, "copy-object", "Copy##object", third)
            imgui.same_line()
            widgets.action_text_button(ui, "export-object-loop", "Loop...", third)
            widgets.tooltip(ui, "Export a loop of this object alone")
        else:
            widgets.action_text_button(ui, "run-until-settled", "Run Until Settled", FILL_WIDTH)


def _render_thumbnail(found: CensusObject, side: int) -> NDArray[np.uint8]:
    """Return a picture of an object, as `side` x `side` opacities."""
    return formats.draw_preview(snapshot_of(found.pattern(0)), side, side)


class CensusMarks:
    """The rings over the cells that mark each instance of the object chosen in the census panel.

    `Boxes` has a row for each instance: the x and y of its centre, and its size, in cells.
    """

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._rings: list[list[float]] = []  # Each is x, y and radius, in the canvas's pixels.
        self._dots_texture: int | None = None  # In place of the rings, if there are too many.
        self._cached_boxes: Boxes | None = None  # What the rings or dots were computed for.
        self._cached_view: object = None

    def draw(self) -> None:
        """Draw a ring round the current instance, and mark the rest if "Mark all" is on."""
        ui = self._ui
        tour = ui.editor.tab.tour
        canvas = ui.canvas
        if not tour.count:
            return
        draw_list = imgui.get_background_draw_list()
        draw_list.push_clip_rect(canvas[:2], (canvas.right, canvas.bottom))
        if tour.marks_shown:
            self._update_marks(tour.boxes)
            if self._dots_texture is not None:
                rows, columns = self._dot_grid_shape
                dot_side = ui.px(_DOT_SIDE)
                bottom_right = canvas.x + columns * dot_side, canvas.y + rows * dot_side
                texture = imgui.ImTextureRef(self._dots_texture)
                draw_list.add_image(texture, canvas[:2], bottom_right, col=ui.canvas_colours.accent)
            for x, y, radius in self._rings:
                draw_ring(ui, x, y, radius, ui.canvas_colours.accent)
        current_box = tour.boxes[tour.index : tour.index + 1]
        draw_wide_rings(ui, current_box, ui.canvas_colours.text)
        draw_list.pop_clip_rect()

    @property
    def _dot_grid_shape(self) -> tuple[int, int]:
        """The canvas's rows and columns, in squares that can each show one dot."""
        canvas = self._ui.canvas
        dot_side = self._ui.px(_DOT_SIDE)
        return math.ceil(canvas.height / dot_side), math.ceil(canvas.width / dot_side)

    def _update_marks(self, boxes: Boxes) -> None:
        """Compute the rings or the texture of dots again, if the boxes or the view have changed."""
        ui = self._ui
        view = ui.editor.tab.viewport.camera, ui.canvas, ui.scale
        if self._cached_boxes is boxes and self._cached_view == view:
            return
        self._cached_boxes = boxes
        self._cached_view = view
        if self._dots_texture is not None:
            ui.imgui_renderer.remove_texture(self._dots_texture)
        self._rings = []
        self._dots_texture = None
        rings = find_visible_rings(ui, boxes)
        if len(rings) <= _MAX_RINGS:
            self._rings = rings.tolist()
            return
        height, width = self._dot_grid_shape
        mask = np.zeros((height, width), np.uint8)
        columns, rows = (rings[:, :2] // ui.px(_DOT_SIDE)).astype(np.int64).T
        inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        mask[rows[inside], columns[inside]] = 255
        self._dots_texture = ui.imgui_renderer.add_mask(mask)
