"""The menu bar, and the context menu that a right click on the canvas opens."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from imgui_bundle import imgui

from glife.duel import LEVELS
from glife.editor.commands import opening
from glife.editor.commands.registry import ENGINE_TITLES
from glife.editor.commands.selection import DIRECTIONS
from glife.render import THEMES, Camera
from glife.render.exposure import EXPOSURE_RANGE
from glife.render.themes import user_theme_files
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.text import widget_label
from glife.ui.widgets import DIVIDER

# An action's name, a DIVIDER, a submenu's title and items, or a function that draws items.
_MenuItem = str | tuple[str, Sequence["_MenuItem"]] | Callable[[UiContext], None]

_EXPOSURE_SLIDER_WIDTH = 190  # Logical pixels.


def _text_menu_item(
    text: str, widget_id: object, *, checked: bool = False, enabled: bool = True
) -> bool:
    """Draw a menu item that shows untrusted text. Return whether it was clicked."""
    clicked, _ = imgui.menu_item(widget_label(text, widget_id), "", checked, enabled)
    return clicked


def _draw_recent_files(ui: UiContext) -> None:
    recent = ui.editor.settings.recent
    for index, path in enumerate(recent):
        if _text_menu_item(Path(path).name, index, enabled=ui.looks_enabled("open")):
            ui.scheduler.defer(functools.partial(opening.open_source, ui.editor, path))
        widgets.tooltip(ui, path)
    if not recent:
        imgui.text_disabled("None yet")


def _draw_bookmarks(ui: UiContext) -> None:
    bookmarks = ui.editor.tab.bookmarks
    for index, bookmark in enumerate(bookmarks.all):
        if _text_menu_item(bookmark.name, index):
            ui.editor.tab.viewport.ease_to(Camera(bookmark.x, bookmark.y, bookmark.zoom))
    if bookmarks.all and imgui.begin_menu("Remove a Bookmark"):
        for index, bookmark in enumerate(bookmarks.all):
            if _text_menu_item(bookmark.name, index):
                ui.scheduler.defer(functools.partial(bookmarks.remove, index))
        imgui.end_menu()


def _draw_user_themes(ui: UiContext) -> None:
    appearance = ui.editor.appearance
    for index, name in enumerate(user_theme_files()):
        if _text_menu_item(name, f"theme {index}", checked=name == appearance.theme.name):
            ui.scheduler.defer(functools.partial(appearance.choose_theme, name))


def _draw_exposure_slider(ui: UiContext) -> None:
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


_TRANSFORM_ACTIONS = "turn-right", "turn-left", "flip-x", "flip-y"
_NUDGE_SUBMENU: _MenuItem = "Nudge", [f"nudge-{direction}" for direction in DIRECTIONS]
_PASTE_CONTEXT_MENU: list[_MenuItem] = [
    *(*_TRANSFORM_ACTIONS, "advance-inside", DIVIDER),
    *("paste-or", "paste-copy", "paste-xor", "adopt-rule", DIVIDER, "cancel"),
]
_SELECTION_CONTEXT_MENU: list[_MenuItem] = [
    *("cut", "copy", "paste", "clear", "clear-outside", DIVIDER),
    *(*_TRANSFORM_ACTIONS, _NUDGE_SUBMENU, "advance-inside", "advance-outside", DIVIDER),
    *("identify", "shrink", "fit-selection", "save-selection", "add-label", "deselect"),
]
_CANVAS_CONTEXT_MENU: list[_MenuItem] = [
    *("undo", "redo", DIVIDER),
    *("paste", "select-all", DIVIDER),
    *("run", "step", "start-here", DIVIDER),
    *("pin-ghost", "clear-ghost", "outlook", "add-label", DIVIDER),
    *("fit", "present", "about-pattern"),
]
_MENU_BAR: dict[str, list[_MenuItem]] = {
    "File": [
        *("new", "open", ("Open Recent", [_draw_recent_files]), "open-clipboard"),
        *("gallery", DIVIDER),
        *("save", "save-as", "save-selection", DIVIDER, "about-pattern", DIVIDER, "quit"),
    ],
    "Edit": [
        *("undo", "redo", DIVIDER, "cut", "copy", "paste"),
        ("Paste Mode", ["paste-or", "paste-copy", "paste-xor", DIVIDER, "adopt-rule"]),
        *(DIVIDER, "select-all", "deselect", "shrink", DIVIDER),
        *(*_TRANSFORM_ACTIONS, _NUDGE_SUBMENU),
        *("advance-inside", "advance-outside", DIVIDER),
        *("clear", "clear-outside", "invert", "fill", DIVIDER),
        *("picker", "next-state", "previous-state"),
    ],
    "Universe": [
        *("run", "step", "big-step", "faster", "slower", "fastest", "settle", DIVIDER),
        *("back", "reset", "go-to-generation", "start-here"),
        *("forget-later-edits", "bring-back-edits", DIVIDER),
        *("rule", "board", "envelope"),
        ("Engine", [f"engine-{name}" for name in ENGINE_TITLES]),
        *(DIVIDER, "identify", "census"),
        (
            "Objects",
            ["next-object", "previous-object", "mark-objects", "copy-object", "loop-object"],
        ),
    ],
    "View": [
        *("fit", "fit-selection", "keep-fitting", "zoom-in", "zoom-out"),
        ("Zoom To", [f"zoom-{2**power}" for power in range(6)]),
        "go-to-cell",
        ("Bookmarks", ["add-bookmark", _draw_bookmarks]),
        DIVIDER,
        (
            "Theme",
            [
                *("next-theme", DIVIDER, *(f"theme-{name}" for name in THEMES), _draw_user_themes),
                *(DIVIDER, "mix-theme", "open-theme"),
            ],
        ),
        ("Exposure", ["auto-exposure", _draw_exposure_slider, "brighter", "darker"]),
        *("grid", "outlook", "pin-ghost", "clear-ghost", "viewer-script", DIVIDER),
        *("gallery", "timeline", "log-scale", "minimap", "full-screen", "present"),
    ],
    "Record": [
        *("record", "screenshot", "export-loop", DIVIDER),
        *("keyframes", "add-keyframe", "add-label", "preview-shot", "save-script", "film-shot"),
    ],
    "Together": [
        *("share", "join", "copy-invitation", "people", "leave", DIVIDER),
        ("Duel the Computer", [f"duel-{level}" for level in LEVELS]),
        *("duel-person", "duel-network"),
    ],
    "Help": ["help"],
}


def draw_menu_bar(ui: UiContext) -> int:
    """Draw the menu bar, and return its height."""
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
    is_shown = imgui.begin_main_menu_bar()
    imgui.pop_style_var()
    if is_shown:
        _draw_items(ui, list(_MENU_BAR.items()))
        imgui.end_main_menu_bar()
    return round(imgui.get_frame_height())


def draw_context_menu(ui: UiContext) -> None:
    """Draw the context menu if it is open, with the items for a paste, a selection or neither."""
    editor = ui.editor
    if ui.take_context_menu_request():
        imgui.open_popup("context")
    if not imgui.begin_popup("context"):
        editor.tab.controller.set_menu_cell(None)
        return
    if editor.tab.selection.floating:
        _draw_items(ui, _PASTE_CONTEXT_MENU)
    elif editor.tab.selection.rect:
        _draw_items(ui, _SELECTION_CONTEXT_MENU)
    else:
        _draw_items(ui, _CANVAS_CONTEXT_MENU)
    imgui.end_popup()


def _draw_items(ui: UiContext, items: Sequence[_MenuItem]) -> None:
    for item in items:
        if callable(item):
            item(ui)
        elif isinstance(item, tuple):
            title, submenu_items = item
            if imgui.begin_menu(title):
                _draw_items(ui, submenu_items)
                imgui.end_menu()
        elif item == DIVIDER:
            imgui.separator()
        else:
            widgets.action_menu_item(ui, item)
