"""The menu bar, and the context menu that a right click on the canvas opens.

Menus are lists of *actions*, which are the editor's commands, known by names such as "undo". The
*canvas* is the area that shows the cells. `glife.ui.menu_table` has the lists.
"""

import functools
from collections.abc import Sequence
from pathlib import Path

from imgui_bundle import imgui

from glife.editor.commands import opening
from glife.render.exposure import EXPOSURE_RANGE
from glife.render.themes import user_theme_files
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.menu_table import (
    CANVAS_CONTEXT_MENU,
    MENU_BAR,
    PASTE_CONTEXT_MENU,
    SELECTION_CONTEXT_MENU,
    MenuItem,
    Widgets,
    offered_items,
)
from glife.ui.panels.bookmarks import draw_bookmarks
from glife.ui.widgets import DIVIDER

_EXPOSURE_SLIDER_WIDTH = 190  # Logical pixels.


def _draw_recent_files(ui: UiContext) -> None:
    recent = ui.editor.settings.recent
    for index, path in enumerate(recent):
        if widgets.text_menu_item(Path(path).name, index, enabled=ui.looks_enabled("open")):
            ui.scheduler.defer(functools.partial(opening.open_by_name, ui.editor, path))
        widgets.tooltip(ui, path)
    if not recent:
        imgui.text_disabled("None yet")


def _draw_user_themes(ui: UiContext) -> None:
    appearance = ui.editor.appearance
    for index, name in enumerate(user_theme_files()):
        if widgets.text_menu_item(name, f"theme {index}", checked=name == appearance.theme.name):
            ui.scheduler.defer(functools.partial(appearance.choose_theme, name))


def _draw_exposure_slider(ui: UiContext) -> None:
    """Draw the slider for the exposure, which is the brightness of the zoomed-out view."""
    appearance = ui.editor.appearance
    imgui.set_next_item_width(ui.px(_EXPOSURE_SLIDER_WIDTH))
    changed, exposure = imgui.slider_float(
        "##exposure",
        appearance.exposure or appearance.last_auto_exposure,
        *EXPOSURE_RANGE,
        "%.2f",
        imgui.SliderFlags_.logarithmic | imgui.SliderFlags_.always_clamp,
    )
    widgets.tooltip(ui, "Brightness when zoomed out, where a pixel covers many cells")
    if changed:
        appearance.set_exposure(max(exposure, EXPOSURE_RANGE[0]))


# The function that draws each part of a menu that is not an action.
DRAW_WIDGETS = {
    Widgets.RECENT_FILES: _draw_recent_files,
    Widgets.BOOKMARKS: draw_bookmarks,
    Widgets.USER_THEMES: _draw_user_themes,
    Widgets.EXPOSURE_SLIDER: _draw_exposure_slider,
}


def draw_menu_bar(ui: UiContext) -> int:
    """Draw the menu bar, and return its height."""
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
    is_shown = imgui.begin_main_menu_bar()
    imgui.pop_style_var()
    if is_shown:
        _draw_items(ui, list(MENU_BAR.items()))
        imgui.end_main_menu_bar()
    return round(imgui.get_frame_height())


def context_menu_items(ui: UiContext) -> Sequence[MenuItem]:
    """Return the context menu's items: those for a paste, for a selection or for neither."""
    selection = ui.editor.tab.selection
    if selection.floating:
        return PASTE_CONTEXT_MENU
    return SELECTION_CONTEXT_MENU if selection.rect else CANVAS_CONTEXT_MENU


def draw_context_menu(ui: UiContext) -> None:
    """Draw the context menu if it is open."""
    if ui.take_context_menu_request():
        imgui.open_popup("context")
    if not imgui.begin_popup("context"):
        ui.editor.tab.controller.set_menu_cell(None)
        return
    _draw_items(ui, context_menu_items(ui))
    imgui.end_popup()


def _draw_items(ui: UiContext, items: Sequence[MenuItem]) -> None:
    for item in offered_items(items, ui.actions):
        if isinstance(item, Widgets):
            DRAW_WIDGETS[item](ui)
        elif isinstance(item, tuple):
            title, submenu_items = item
            if imgui.begin_menu(title):
                _draw_items(ui, submenu_items)
                imgui.end_menu()
        elif item == DIVIDER:
            imgui.separator()
        else:
            widgets.action_menu_item(ui, item)
