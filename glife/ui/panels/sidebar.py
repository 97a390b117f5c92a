"""The sidebar at the right of the canvas, which stacks the open panels, and the Identify panel."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.tab import IdentifyResult
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.panels.census import CensusPanel
from glife.ui.panels.gallery import GalleryPanel
from glife.ui.panels.keyframes import draw_keyframes_panel
from glife.ui.text import sanitise
from glife.ui.widgets import SIDEBAR_PADDING

# Sizes are in logical pixels.
_SIDEBAR_WIDTH = 290
_MIN_CENSUS_HEIGHT = 350
_MIN_GALLERY_HEIGHT = 210
_MIN_KEYFRAMES_HEIGHT = 170
_IDENTIFY_SPACING = 48  # The padding and gaps in the Identify panel, from top to bottom.


class _SidebarPanel(NamedTuple):
    """An open panel, as the sidebar needs to know it for the layout."""

    draw: Callable[[Rect], None]
    min_height: int
    stretches: bool = True  # It takes a share of any spare height.


class Sidebar:
    """The column that holds those of Identify, Census, Gallery and Keyframes that are open."""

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
        """Return the open panels from top to bottom, by the action that closes each."""
        ui = self._ui
        panels = {}
        result = ui.editor.tab.identify_result
        if result:
            draw = functools.partial(_draw_identify_panel, ui, result)
            height = _measure_identify_panel(ui, result)
            panels["close-identity"] = _SidebarPanel(draw, height, stretches=False)
        if ui.editor.tab.census.panel_open:
            panels["census"] = _SidebarPanel(self._census.draw, ui.px(_MIN_CENSUS_HEIGHT))
        if ui.editor.settings.gallery:
            panels["gallery"] = _SidebarPanel(self._gallery.draw, ui.px(_MIN_GALLERY_HEIGHT))
        if ui.storyboard.panel_open:
            draw = functools.partial(draw_keyframes_panel, ui)
            panels["keyframes"] = _SidebarPanel(draw, ui.px(_MIN_KEYFRAMES_HEIGHT))
        return panels

    def _close_oldest_if_crowded(self, panels: dict[str, _SidebarPanel], height: int) -> None:
        """Close the oldest panels until the rest fit, but only if a panel has just opened."""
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
        widgets.heading(ui, "Identify", "close-identity")
        imgui.begin_child("result", (0, -imgui.get_frame_height_with_spacing()))
        widgets.paragraph(ui, _describe_identified_cells(ui, result))
        widgets.paragraph(ui, result.description, ui.colours.text)
        imgui.end_child()
        if imgui.button("Copy##identity", (widgets.FILL_WIDTH, 0)):
            ui.scheduler.defer(lambda: ui.editor.clipboard.put_text(result.description))


def _describe_identified_cells(ui: UiContext, result: IdentifyResult) -> str:
    """Say which cells the result is about, and whether they have been edited since."""
    if result.change is ui.editor.tab.document.timeline.last_applied:
        return result.subject
    return f"{result.subject}, which has been changed since"
