"""The bars of the compact layout, which take the place of the menu bar, toolbar and tool palette.

The *compact* layout is for a frame as small as a phone's. It has one bar at the top. If the frame
is *narrow*, as on an upright phone, the buttons for running have a second bar at the bottom. A
*tool* is what a drag on the cells does, such as the pencil.
"""

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.tools import TOOLS
from glife.ui import popups, widgets
from glife.ui.context import Point, UiContext
from glife.ui.menu_table import MENU_BAR
from glife.ui.panels import toolbars
from glife.ui.panels.compact_menu import CompactMenu
from glife.ui.style import ICONS
from glife.ui.widgets import BUTTON_GAP

# Sizes are in logical pixels.
BAR_HEIGHT = 46
_PADDING = 5, 3
_MENU_BUTTON_WIDTH = 80
_TOOL_BUTTON_WIDTH = 124
_NAMELESS_TOOL_BUTTON_WIDTH = 58  # For a bar that has no room for the tool's name.
_TOOL_LIST_WIDTH = 220
_RUNNING_CONTROLS_WIDTH = 290  # The least that the buttons for running and the speed slider need.
_MAX_SPEED_SLIDER_WIDTH = 220
_BADGE_RADIUS = 4.5


class CompactBars:
    """The top bar, with the menus, the tools and undo, and the controls for running."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._menu = CompactMenu(ui, "main menu")

    def draw_top_bar(self, rect: Rect) -> None:
        """Draw the top bar in this rectangle. It has the running controls too, unless narrow."""
        ui = self._ui
        gap = ui.px(BUTTON_GAP)
        right_actions = ["undo", "redo", "fit", "people" if ui.editor.participants else "gallery"]
        right_left = rect.right - ui.px(_PADDING[0]) - widgets.action_row_width(ui, right_actions)
        with widgets.panel(ui, "top bar", rect, _PADDING):
            if _draw_wide_button(ui, f"{ICONS['menu']}  Menu##menu", _MENU_BUTTON_WIDTH):
                self._menu.open((rect.x, rect.bottom))
            self._menu.draw(list(MENU_BAR.items()))
            imgui.same_line(0, 2 * gap)
            room = right_left - imgui.get_cursor_pos_x()
            if not ui.is_narrow:
                room -= ui.px(_RUNNING_CONTROLS_WIDTH)
            corner = imgui.get_cursor_screen_pos().x, rect.bottom
            _draw_tool_chooser(ui, corner, shows_name=room >= ui.px(_TOOL_BUTTON_WIDTH))
            if not ui.is_narrow:
                imgui.same_line(0, 2 * gap)
                _draw_running_controls(ui, right_left - 2 * gap)
            imgui.same_line(right_left)
            widgets.action_row(ui, *right_actions)
            if ui.editor.participants and ui.editor.participants.unread_lines:
                _draw_badge(ui)

    def draw_bottom_bar(self, rect: Rect) -> None:
        """Draw the bar of running controls that a narrow frame has, in this rectangle."""
        ui = self._ui
        with widgets.panel(ui, "bottom bar", rect, _PADDING):
            _draw_running_controls(ui, rect.right - ui.px(2 * _PADDING[0]))


def _draw_wide_button(ui: UiContext, label: str, width: int) -> bool:
    """Draw a text button as tall as the icon buttons. Return whether it was clicked."""
    return imgui.button(label, (ui.px(width), widgets.button_side(ui)))


def _draw_tool_chooser(ui: UiContext, list_corner: Point, *, shows_name: bool) -> None:
    """Draw the button that shows the current tool, and the list of tools if that is open."""
    current = ui.editor.tools.tool
    name = f"{widgets.action_title(ui, current)}  " if shows_name else ""
    label = f"{ICONS[current]}  {name}{ICONS['list-tabs']}###tool"
    width = _TOOL_BUTTON_WIDTH if shows_name else _NAMELESS_TOOL_BUTTON_WIDTH
    if _draw_wide_button(ui, label, width):
        imgui.open_popup("tools")
    with popups.compact_popup(ui, "tools", list_corner, _TOOL_LIST_WIDTH) as is_open:
        for tool in TOOLS if is_open else ():
            title = widgets.action_title(ui, tool)
            if popups.popup_row(ui, title, widget_id=tool, icon=tool, checked=tool == current):
                ui.defer_action(tool)


def _draw_running_controls(ui: UiContext, right: float) -> None:
    """Draw the buttons for running and stepping, and a speed slider that reaches to `right`."""
    toolbars.draw_running_buttons(ui)
    with widgets.toolbar_group(ui):
        room = right - imgui.get_cursor_screen_pos().x
        width = room if ui.is_narrow else min(room, ui.px(_MAX_SPEED_SLIDER_WIDTH))
        toolbars.draw_speed_slider(ui, width)


def _draw_badge(ui: UiContext) -> None:
    """Draw a dot on the last button's corner, which says that there is chat to read."""
    radius = ui.px(_BADGE_RADIUS)
    centre = imgui.get_item_rect_max().x - 1.5 * radius, imgui.get_item_rect_min().y + 1.5 * radius
    imgui.get_window_draw_list().add_circle_filled(centre, radius, ui.colours.error)
