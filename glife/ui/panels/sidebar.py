"""The sidebar at the right of the canvas, and how its panels share its height.

It can hold Identify (what kind of object the pattern is), Census (a count of its objects), Finds
(the objects of a soup search), Gallery (patterns to open) and Keyframes (the script of a video).

In the *compact* layout, which is for a frame as small as a phone's, it holds People too, shows one
panel at a time, and may be under the canvas.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Rect
from glife.ui.context import UiContext
from glife.ui.panels import census, finds, identify, keyframes
from glife.ui.panels.census import CensusPanel
from glife.ui.panels.gallery import GalleryPanel
from glife.ui.panels.people import PeoplePanel

# Sizes are in logical pixels.
_SIDEBAR_WIDTH = 290
_MIN_CENSUS_HEIGHT = 350
_MIN_GALLERY_HEIGHT = 210
_MIN_PEOPLE_HEIGHT = 200
_MIN_CANVAS_HEIGHT = 70  # What a sidebar under the canvas leaves to it.

_HEIGHT_FRACTION = 0.58  # How much of the room a sidebar under the canvas takes, if it stretches.


class _SidebarPanel(NamedTuple):
    """An open panel of the sidebar: the function that draws it, and the height that it needs."""

    draw: Callable[[Rect], None]
    min_height: int  # Framebuffer pixels.
    stretches: bool = True  # Whether the panel takes a share of any spare height.


class Sidebar:
    """The column at the right of the canvas, in which the open panels are stacked."""

    def __init__(self, ui: UiContext, people: PeoplePanel) -> None:
        self._ui = ui
        self._people = people
        self._census = CensusPanel(ui)
        self._finds = finds.FindsPanel(ui)
        self._gallery = GalleryPanel(ui)
        self._opening_order: list[str] = []  # Each open panel's close action, the oldest first.

    @property
    def width(self) -> int:
        """The sidebar's width in framebuffer pixels, which is 0 if no panel is open."""
        return self._ui.px(_SIDEBAR_WIDTH) if self._list_open_panels() else 0

    def height_under_canvas(self, room: int) -> int:
        """Return the sidebar's height in a narrow frame, where it and the canvas share `room`."""
        panels = self._list_open_panels()
        if not panels:
            return 0
        panel = panels[self._in_opening_order(panels)[-1]]
        height = max(panel.min_height, round(_HEIGHT_FRACTION * room) if panel.stretches else 0)
        return max(min(height, room - self._ui.px(_MIN_CANVAS_HEIGHT)), 1)

    def draw(self, rect: Rect) -> None:
        """Draw the open panels one above another, sharing the height of this rectangle."""
        panels = self._list_open_panels()
        if "gallery" not in panels:
            self._gallery.note_hidden()
        if self._ui.is_compact:
            self._draw_newest_alone(panels, rect)
            return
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
        self._finds.close()
        self._census.close()

    def _in_opening_order(self, panels: dict[str, _SidebarPanel]) -> list[str]:
        """Return the close actions of the open panels, the oldest first."""
        older = [action for action in self._opening_order if action in panels]
        return older + [action for action in panels if action not in older]

    def _draw_newest_alone(self, panels: dict[str, _SidebarPanel], rect: Rect) -> None:
        """Draw the panel that was opened last in the whole of `rect`, and close any others."""
        self._opening_order = self._in_opening_order(panels)
        for close_action in self._opening_order[:-1]:
            self._ui.defer_action(close_action)
        if panels:
            panels[self._opening_order[-1]].draw(rect)

    def _list_open_panels(self) -> dict[str, _SidebarPanel]:
        """Return the open panels from top to bottom, by the name of each one's close command."""
        ui = self._ui
        panels = {}
        if identify.is_open(ui):
            draw = functools.partial(identify.draw_panel, ui)
            width = round(imgui.get_io().display_size.x) if ui.is_narrow else ui.px(_SIDEBAR_WIDTH)
            height = identify.panel_height(ui, width)
            panels["close-identify-panel"] = _SidebarPanel(draw, height, stretches=False)
        if ui.editor.tab.census.panel_open:
            height = ui.px(census.COMPACT_HEIGHT if ui.is_compact else _MIN_CENSUS_HEIGHT)
            panels["census"] = _SidebarPanel(self._census.draw, height)
        if ui.editor.finds.panel_open:
            panels["finds"] = _SidebarPanel(self._finds.draw, ui.px(finds.MIN_HEIGHT))
        if ui.editor.settings.gallery:
            panels["gallery"] = _SidebarPanel(self._gallery.draw, ui.px(_MIN_GALLERY_HEIGHT))
        if ui.storyboard.panel_open:
            draw = functools.partial(keyframes.draw_keyframes_panel, ui)
            panels["keyframes"] = _SidebarPanel(draw, ui.px(keyframes.MIN_HEIGHT))
        if ui.is_compact and self._people.is_open:
            panels["people"] = _SidebarPanel(
                self._people.draw_in_sidebar, ui.px(_MIN_PEOPLE_HEIGHT)
            )
        return panels

    def _close_oldest_if_crowded(self, panels: dict[str, _SidebarPanel], height: int) -> None:
        """If a panel has just opened, close the oldest ones until the rest fit in `height`."""
        older = [action for action in self._opening_order if action in panels]
        just_opened = len(older) < len(panels)
        self._opening_order = self._in_opening_order(panels)
        needed_height = sum(panel.min_height for panel in panels.values())
        while just_opened and older and needed_height > height:
            close_action = older.pop(0)
            needed_height -= panels[close_action].min_height
            self._ui.defer_action(close_action)
