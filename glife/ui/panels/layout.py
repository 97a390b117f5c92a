"""The window's layout: where each panel goes round the canvas, and the order of drawing.

The *canvas* is the area that shows the cells. While two tabs are compared, each has a *pane* of it.
The *compact* layout is for a frame as small as a phone's.
"""

from imgui_bundle import imgui

from glife.core import Rect
from glife.render import Size
from glife.ui import widgets
from glife.ui.canvas import Minimap
from glife.ui.context import UiContext
from glife.ui.dialogs import DialogBox
from glife.ui.panels import toolbars
from glife.ui.panels.census import CensusMarks
from glife.ui.panels.chat import draw_chat_alerts
from glife.ui.panels.compact_bars import BAR_HEIGHT, CompactBars
from glife.ui.panels.compact_menu import CompactMenu
from glife.ui.panels.duel import DuelScreen
from glife.ui.panels.film_frame import draw_film_frame
from glife.ui.panels.finds import draw_find_ring
from glife.ui.panels.guide import GuideCard
from glife.ui.panels.labels import TextOverlay
from glife.ui.panels.menus import context_menu_items, draw_context_menu, draw_menu_bar
from glife.ui.panels.overlays import Overlays
from glife.ui.panels.panes import PaneHeadings, split_into_panes
from glife.ui.panels.people import PeoplePanel, draw_pointers
from glife.ui.panels.previews import ToolPreviews
from glife.ui.panels.sidebar import Sidebar
from glife.ui.panels.status import StatusBar, draw_generation_counter, draw_notifications
from glife.ui.panels.tabs import TabBar
from glife.ui.panels.timeline import TimelinePanel

# Sizes are in logical pixels.
_TOOLBAR_HEIGHT = 38
_TOOL_PALETTE_WIDTH = 44
_TIMELINE_HEIGHT = 64  # The timeline is the population plot under the canvas.
_STATUS_BAR_HEIGHT = 26
_COMPACT_TIMELINE_HEIGHT = 56
# The compact layout leaves out the timeline, if the canvas would otherwise be lower than this.
_MIN_HEIGHT_ABOVE_TIMELINE = 200


class Panels:
    """Everything that imgui draws: the menus, bars, panels, overlays and dialogs."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self.minimap = Minimap(ui)
        self._people = PeoplePanel(ui)
        self._sidebar = Sidebar(ui, self._people)
        self._compact_bars = CompactBars(ui)
        self._compact_context_menu = CompactMenu(ui, "compact context")
        self._timeline = TimelinePanel(ui)
        self._status_bar = StatusBar(ui)
        self._overlays = Overlays(ui)
        self._census_marks = CensusMarks(ui)
        self._tool_previews = ToolPreviews(ui)
        self._text_overlay = TextOverlay(ui)
        self._tab_bar = TabBar(ui)
        self._pane_headings = PaneHeadings(ui)
        self._covers: list[Rect] = []  # What hid parts of the panes in the last frame.
        self._guide_card = GuideCard(ui)
        self._dialog_box = DialogBox(ui)
        self._duel_screen = DuelScreen(ui)
        self._was_presenting = False

    def draw(self, size: Size) -> None:
        """Build the imgui frame for a window of this size.

        It shows the editor, or a two-player game, or in presentation mode the canvas alone.
        """
        ui = self._ui
        ui.begin_frame(size)
        self._explain_presentation_mode()
        self._people.start_closed_if_compact()
        if ui.editor.duel:
            self._duel_screen.draw(ui.editor.duel.contest, size)
        elif ui.editor.appearance.presenting:
            self._draw_canvas_overlays(Rect(0, 0, *size))
            if len(ui.panes) == 1:  # Otherwise their headings show the generations.
                draw_generation_counter(ui)
            if ui.is_compact:
                with widgets.card(ui, "leave presentation", align_x=1, at_bottom=True):
                    widgets.action_text_button(ui, "presentation-mode", "Show the Panels")
        elif ui.is_compact:
            self._draw_compact_editor(size)
        else:
            self._draw_editor(size)
        if not ui.editor.duel:
            self._covers = ui.covers_of_panes()  # A fit ignores notifications, which soon go.
        draw_notifications(ui)
        draw_chat_alerts(ui)
        self._dialog_box.draw()
        ui.end_frame()

    def close(self) -> None:
        """Stop the panels' worker threads."""
        self._sidebar.close()
        self._text_overlay.close()

    def _explain_presentation_mode(self) -> None:
        """Say how to leave presentation mode, if it has just begun."""
        editor = self._ui.editor
        has_begun = editor.appearance.presenting and not self._was_presenting
        if has_begun and not self._ui.is_compact:  # The compact layout has a button for it.
            shortcut = self._ui.keys.format_shortcut("presentation-mode")
            editor.messages.show(f"{shortcut}, or the context menu, brings the panels back")
        self._was_presenting = editor.appearance.presenting

    def _draw_canvas_overlays(self, canvas: Rect) -> None:
        """Put the canvas in this rectangle, and draw all that lies over its cells."""
        ui = self._ui
        ui.set_panes(split_into_panes(ui, canvas))
        self._update_viewports()
        self._pane_headings.draw()
        self._overlays.draw()
        self._census_marks.draw()
        draw_find_ring(ui)
        draw_film_frame(ui)
        self._text_overlay.draw()
        self._tool_previews.draw()
        draw_pointers(ui)
        if ui.editor.appearance.presenting or not ui.is_compact:  # Otherwise it follows the cards.
            self.minimap.draw()
        if ui.is_compact:
            self._draw_compact_context_menu()
        else:
            draw_context_menu(ui)

    def _draw_compact_context_menu(self) -> None:
        """Draw the context menu of the compact layout, if it is open."""
        ui = self._ui
        if ui.take_context_menu_request():
            x, y = imgui.get_mouse_pos() if imgui.is_mouse_pos_valid() else ui.canvas[:2]
            self._compact_context_menu.open((x, y))
        if not self._compact_context_menu.draw(context_menu_items(ui)):
            ui.editor.tab.controller.set_menu_cell(None)

    def _update_viewports(self) -> None:
        """Tell each pane's viewport its size and what covers it."""
        ui = self._ui
        for tab, rect in ui.panes:
            tab.viewport.resize(rect[2:])
            tab.viewport.set_covers(self._covers)
            if tab.viewport.awaits_layout:
                ui.scheduler.redraw_in(0)
        ui.editor.comparison.tie_cameras(ui.editor.tab)  # A fit may have adapted to the layout.

    def _draw_editor(self, size: Size) -> None:
        """Draw the usual screen, with menus, bars and sidebar, in a window of this size."""
        ui = self._ui
        width, height = size
        has_timeline = ui.editor.settings.timeline
        menu_bar_height = draw_menu_bar(ui)
        top = menu_bar_height + ui.px(_TOOLBAR_HEIGHT)
        bottom = height - ui.px(_STATUS_BAR_HEIGHT)
        left = ui.px(_TOOL_PALETTE_WIDTH)
        right = width - self._sidebar.width
        canvas_bottom = bottom - ui.px(_TIMELINE_HEIGHT) if has_timeline else bottom
        canvas_top = top + self._tab_bar.height
        canvas = Rect(left, canvas_top, max(right - left, 1), max(canvas_bottom - canvas_top, 1))

        self._draw_framed_canvas(canvas)
        toolbars.draw_toolbar(ui, Rect(0, menu_bar_height, width, ui.px(_TOOLBAR_HEIGHT)))
        toolbars.draw_tool_palette(ui, Rect(0, top, left, bottom - top))
        self._tab_bar.draw(Rect(left, top, canvas.width, self._tab_bar.height))
        self._status_bar.draw(Rect(0, bottom, width, ui.px(_STATUS_BAR_HEIGHT)))
        if has_timeline:
            self._timeline.draw(Rect(left, canvas_bottom, canvas.width, ui.px(_TIMELINE_HEIGHT)))
        self._sidebar.draw(Rect(right, top, width - right, bottom - top))
        self._draw_tool_cards()
        self._people.draw_card()
        self._guide_card.draw()

    def _draw_compact_editor(self, size: Size) -> None:
        """Draw the compact layout, in a frame of this size.

        A narrow frame has a second bar at the bottom, and has the sidebar under the canvas.
        """
        ui = self._ui
        width, height = size
        bar_height = ui.px(BAR_HEIGHT)
        status_height = ui.px(_STATUS_BAR_HEIGHT)
        canvas_top = bar_height + self._tab_bar.height
        if ui.is_narrow:
            bottom = height - bar_height
            status = Rect(0, bottom - status_height, width, status_height)
            sidebar_height = self._sidebar.height_under_canvas(status.y - canvas_top)
            sidebar = Rect(0, status.y - sidebar_height, width, sidebar_height)
            canvas_bottom = sidebar.y
        else:
            right = width - self._sidebar.width
            sidebar = Rect(right, bar_height, width - right, height - bar_height)
            status = Rect(0, height - status_height, right, status_height)
            canvas_bottom = status.y
        timeline_height = ui.px(_COMPACT_TIMELINE_HEIGHT)
        timeline = Rect(0, canvas_bottom - timeline_height, status.width, timeline_height)
        has_room = timeline.y - canvas_top >= ui.px(_MIN_HEIGHT_ABOVE_TIMELINE)
        is_displaced = ui.is_narrow and sidebar.height > 0
        has_timeline = ui.editor.settings.timeline and has_room and not is_displaced
        if has_timeline:
            canvas_bottom = timeline.y
        canvas = Rect(0, canvas_top, status.width, max(canvas_bottom - canvas_top, 1))

        self._draw_framed_canvas(canvas)
        self._compact_bars.draw_top_bar(Rect(0, 0, width, bar_height))
        if ui.is_narrow:
            self._compact_bars.draw_bottom_bar(Rect(0, status.bottom, width, bar_height))
        self._tab_bar.draw(Rect(0, bar_height, canvas.width, self._tab_bar.height))
        self._status_bar.draw(status)
        if has_timeline:
            self._timeline.draw(timeline)
        self._sidebar.draw(sidebar)
        self._draw_tool_cards()
        if not is_displaced:
            self._guide_card.draw()
        self.minimap.draw()

    def _draw_framed_canvas(self, canvas: Rect) -> None:
        """Put the canvas in this rectangle, with a line round it."""
        self._draw_canvas_overlays(canvas)
        outline = canvas.grown(1)
        imgui.get_background_draw_list().add_rect(
            outline[:2], (outline.right, outline.bottom), self._ui.colours.border
        )

    def _draw_tool_cards(self) -> None:
        """Draw the cards of the tool's options and of the drawing states."""
        ui = self._ui
        if ui.editor.tab.shot_preview.seconds is None:  # Nothing may cover a preview of the film.
            toolbars.draw_tool_options(ui)
            toolbars.draw_state_palette(ui)
