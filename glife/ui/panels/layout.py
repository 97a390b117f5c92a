"""The window's layout: where each panel goes round the canvas, and the order of drawing.

The *canvas* is the area that shows the cells. The *sidebar* at its right can hold four panels:
Identify (what kind of object the pattern is), Census (a count of its objects), Gallery (patterns to
open) and Keyframes (the script of a video).
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.tab import IdentifyResult
from glife.render import Size
from glife.ui import widgets
from glife.ui.canvas import Minimap
from glife.ui.context import UiContext
from glife.ui.dialogs import DialogBox
from glife.ui.panels import toolbars
from glife.ui.panels.census import CensusMarks, CensusPanel
from glife.ui.panels.duel import DuelScreen
from glife.ui.panels.gallery import GalleryPanel
from glife.ui.panels.keyframes import draw_keyframes_panel
from glife.ui.panels.labels import draw_labels_and_caption
from glife.ui.panels.menus import draw_context_menu, draw_menu_bar
from glife.ui.panels.overlays import Overlays
from glife.ui.panels.people import draw_people_card, draw_pointers
from glife.ui.panels.previews import ToolPreviews
from glife.ui.panels.status import StatusBar, draw_generation_counter, draw_notifications
from glife.ui.panels.timeline import TimelinePanel
from glife.ui.text import sanitise
from glife.ui.widgets import SIDEBAR_PADDING

# The sidebar, and the Identify panel.

# Sizes are in logical pixels.
_SIDEBAR_WIDTH = 290
_MIN_CENSUS_HEIGHT = 350
_MIN_GALLERY_HEIGHT = 210
_MIN_KEYFRAMES_HEIGHT = 170
_IDENTIFY_SPACING = 48  # The total height of the padding and the gaps in the Identify panel.


class _SidebarPanel(NamedTuple):
    """An open panel of the sidebar: the function that draws it, and the height that it needs."""

    draw: Callable[[Rect], None]
    min_height: int  # Framebuffer pixels.
    stretches: bool = True  # Whether the panel takes a share of any spare height.


class Sidebar:
    """The column at the right of the canvas, in which the open panels are stacked."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._census = CensusPanel(ui)
        self._gallery = GalleryPanel(ui)
        self._opening_order: list[str] = []  # Each open panel's close action, the oldest first.

    @property
    def width(self) -> int:
        """The sidebar's width in framebuffer pixels, which is 0 if no panel is open."""
        return self._ui.px(_SIDEBAR_WIDTH) if self._list_open_panels() else 0

    def draw(self, rect: Rect) -> None:
        """Draw the open panels one above another, sharing the height of this rectangle."""
        panels = self._list_open_panels()
        self._close_oldest_if_crowded(panels, rect.height)
        total_height = sum(panel.min_height for panel in panels.values())
        stretching_height = sum(panel.min_height for panel in panels.values() if panel.stretches)
        top = rect.y
        for panel in panels.values():
            height = panel.min_height
            if total_height > rect.height:
                height = height * rect.height // total_height
            elif panel.stretches:
                height += (rect.height - total_height) * height // stretching_height
            panel.draw(Rect(rect.x, top, rect.width, height))
            top += height

    def close(self) -> None:
        """Stop the panels' worker threads."""
        self._gallery.close()
        self._census.close()

    def _list_open_panels(self) -> dict[str, _SidebarPanel]:
        """Return the open panels from top to bottom, by the name of each one's close command."""
        ui = self._ui
        panels = {}
        result = ui.editor.tab.identify_result
        if result:
            draw = functools.partial(_draw_identify_panel, ui, result)
            height = _measure_identify_panel(ui, result)
            panels["close-identify-panel"] = _SidebarPanel(draw, height, stretches=False)
        if ui.editor.tab.census.panel_open:
            panels["census"] = _SidebarPanel(self._census.draw, ui.px(_MIN_CENSUS_HEIGHT))
        if ui.editor.settings.gallery:
            panels["gallery"] = _SidebarPanel(self._gallery.draw, ui.px(_MIN_GALLERY_HEIGHT))
        if ui.storyboard.panel_open:
            draw = functools.partial(draw_keyframes_panel, ui)
            panels["keyframes"] = _SidebarPanel(draw, ui.px(_MIN_KEYFRAMES_HEIGHT))
        return panels

    def _close_oldest_if_crowded(self, panels: dict[str, _SidebarPanel], height: int) -> None:
        """If a panel has just opened, close the oldest ones until the rest fit in `height`."""
        older = [action for action in self._opening_order if action in panels]
        just_opened = [action for action in panels if action not in older]
        self._opening_order = older + just_opened
        needed_height = sum(panel.min_height for panel in panels.values())
        while just_opened and older and needed_height > height:
            close_action = older.pop(0)
            needed_height -= panels[close_action].min_height
            self._ui.defer_action(close_action)


def _measure_identify_panel(ui: UiContext, result: IdentifyResult) -> int:
    """Return the height that the Identify panel needs to show all of its text."""
    wrap_width = ui.px(_SIDEBAR_WIDTH) - ui.px(2 * SIDEBAR_PADDING[0])
    texts = _describe_identified_cells(ui, result), result.description
    text_height = sum(
        imgui.calc_text_size(sanitise(text), wrap_width=wrap_width).y for text in texts
    )
    return round(text_height + 2 * imgui.get_frame_height() + ui.px(_IDENTIFY_SPACING))


def _draw_identify_panel(ui: UiContext, result: IdentifyResult, rect: Rect) -> None:
    with widgets.panel(ui, "identify panel", rect, SIDEBAR_PADDING):
        widgets.heading(ui, "Identify", "close-identify-panel")
        imgui.begin_child("result", (0, -imgui.get_frame_height_with_spacing()))
        widgets.paragraph(ui, _describe_identified_cells(ui, result))
        widgets.paragraph(ui, result.description, ui.colours.text)
        imgui.end_child()
        if imgui.button("Copy##identity", (widgets.FILL_WIDTH, 0)):
            ui.scheduler.defer(lambda: ui.editor.clipboard.put_text(result.description))


def _describe_identified_cells(ui: UiContext, result: IdentifyResult) -> str:
    """Return a phrase for which cells were identified, and whether they were edited since."""
    if result.change is ui.editor.tab.document.timeline.last_applied:
        return result.subject
    return f"{result.subject}, which has been changed since"


# The whole window.

# Sizes are in logical pixels.
_TOOLBAR_HEIGHT = 38
_TOOL_PALETTE_WIDTH = 44
_TIMELINE_HEIGHT = 64  # The timeline is the population plot under the canvas.
_STATUS_BAR_HEIGHT = 26


class Panels:
    """Everything that imgui draws: the menus, bars, panels, overlays and dialogs."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self.minimap = Minimap(ui)
        self._sidebar = Sidebar(ui)
        self._timeline = TimelinePanel(ui)
        self._status_bar = StatusBar(ui)
        self._overlays = Overlays(ui)
        self._census_marks = CensusMarks(ui)
        self._tool_previews = ToolPreviews(ui)
        self._dialog_box = DialogBox(ui)
        self._duel_screen = DuelScreen(ui)

    def draw(self, size: Size) -> None:
        """Build the imgui frame for a window of this size.

        It shows the editor, or a two-player game, or in presentation mode the canvas alone.
        """
        ui = self._ui
        ui.begin_frame()
        if ui.editor.duel:
            self._duel_screen.draw(ui.editor.duel.contest, size)
        elif ui.editor.appearance.presenting:
            self._draw_canvas_overlays(Rect(0, 0, *size))
            draw_generation_counter(ui)
        else:
            self._draw_editor(size)
        draw_notifications(ui)
        self._dialog_box.draw()
        ui.end_frame()

    def close(self) -> None:
        """Stop the panels' worker threads."""
        self._sidebar.close()

    def _draw_canvas_overlays(self, canvas: Rect) -> None:
        """Put the canvas in this rectangle, and draw all that lies over its cells."""
        ui = self._ui
        ui.set_canvas(canvas)
        ui.editor.tab.viewport.resize(canvas[2:])
        self._overlays.draw()
        self._census_marks.draw()
        draw_labels_and_caption(ui)
        self._tool_previews.draw()
        draw_pointers(ui)
        self.minimap.draw()
        draw_context_menu(ui)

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
        canvas = Rect(left, top, max(right - left, 1), max(canvas_bottom - top, 1))

        self._draw_canvas_overlays(canvas)
        outline = canvas.grown(1)
        imgui.get_background_draw_list().add_rect(
            outline[:2], (outline.right, outline.bottom), ui.colours.border
        )
        toolbars.draw_toolbar(ui, Rect(0, menu_bar_height, width, ui.px(_TOOLBAR_HEIGHT)))
        toolbars.draw_tool_palette(ui, Rect(0, top, left, bottom - top))
        self._status_bar.draw(Rect(0, bottom, width, ui.px(_STATUS_BAR_HEIGHT)))
        if has_timeline:
            self._timeline.draw(Rect(left, canvas_bottom, canvas.width, ui.px(_TIMELINE_HEIGHT)))
        self._sidebar.draw(Rect(right, top, width - right, bottom - top))
        toolbars.draw_tool_options(ui)
        toolbars.draw_state_palette(ui)
        draw_people_card(ui)
