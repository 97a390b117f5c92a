"""The menu bar, and the menu that a right click opens."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from imgui_bundle import imgui

from glife.duel import LEVELS
from glife.editor.commands import opening
from glife.editor.commands.registry import ENGINE_TITLES
from glife.editor.commands.selection import DIRECTIONS
from glife.render import THEMES, Camera
from glife.render.history import EXPOSURE_RANGE
from glife.render.themes import own_themes
from glife.ui.context import UiContext
from glife.ui.text import label_of

# An action's name, "" for a rule, a submenu, or a function that draws items.
_Item = str | tuple[str, Sequence["_Item"]] | Callable[[UiContext], None]


def _recent_files(ui: UiContext) -> None:
    recent = ui.editor.settings.recent
    for number, path in enumerate(recent):
        if imgui.menu_item(label_of(Path(path).name, number), "", False, ui.enabled("open"))[0]:
            ui.defer(functools.partial(opening.open_source, ui.editor, path))
        ui.tip(path)
    if not recent:
        imgui.text_disabled("None yet")


def _bookmarks(ui: UiContext) -> None:
    bookmarks = ui.editor.tab.bookmarks
    for number, mark in enumerate(bookmarks.all):
        if imgui.menu_item(label_of(mark.name, number), "", False)[0]:
            ui.editor.tab.viewport.ease_to(Camera(mark.x, mark.y, mark.zoom))
    if bookmarks.all and imgui.begin_menu("Remove a Bookmark"):
        for number, mark in enumerate(bookmarks.all):
            if imgui.menu_item(label_of(mark.name, number), "", False)[0]:
                ui.defer(functools.partial(bookmarks.remove, number))
        imgui.end_menu()


def _own_themes(ui: UiContext) -> None:
    look = ui.editor.appearance
    for number, name in enumerate(own_themes()):
        if imgui.menu_item(label_of(name, f"theme {number}"), "", name == look.theme.name)[0]:
            ui.defer(functools.partial(look.choose_theme, name))


def _exposure(ui: UiContext) -> None:
    look, flags = ui.editor.appearance, imgui.SliderFlags_
    imgui.set_next_item_width(ui.px(190))
    changed, exposure = imgui.slider_float(
        "##exposure",
        look.exposure or look.auto_exposure,
        *EXPOSURE_RANGE,
        "%.2f",
        flags.logarithmic | flags.always_clamp,
    )
    ui.tip("Brightness from afar, where a pixel is many cells")
    if changed:
        look.set_exposure(max(exposure, EXPOSURE_RANGE[0]))


_TURNS = "turn-right", "turn-left", "flip-x", "flip-y"
_NUDGE: _Item = "Nudge", [f"nudge-{way}" for way in DIRECTIONS]
_ON_A_PASTE: list[_Item] = [
    *(*_TURNS, "advance-inside", ""),
    *("paste-or", "paste-copy", "paste-xor", "adopt-rule", "", "cancel"),
]
_ON_A_SELECTION: list[_Item] = [
    *("cut", "copy", "paste", "clear", "clear-outside", ""),
    *(*_TURNS, _NUDGE, "advance-inside", "advance-outside", ""),
    *("identify", "shrink", "fit-selection", "save-selection", "add-label", "deselect"),
]
_ON_THE_CANVAS: list[_Item] = [
    *("undo", "redo", "", "paste", "select-all", "", "run", "step", "start-here", ""),
    *("pin-ghost", "clear-ghost", "outlook", "add-label", "", "fit", "present", "about-pattern"),
]
MENUS: dict[str, list[_Item]] = {
    "File": [
        *("new", "open", ("Open Recent", [_recent_files]), "open-clipboard", "gallery", ""),
        *("save", "save-as", "save-selection", "", "about-pattern", "", "quit"),
    ],
    "Edit": [
        *("undo", "redo", "", "cut", "copy", "paste"),
        ("Paste Mode", ["paste-or", "paste-copy", "paste-xor", "", "adopt-rule"]),
        *("", "select-all", "deselect", "shrink", ""),
        *(*_TURNS, _NUDGE),
        *("advance-inside", "advance-outside", ""),
        *("clear", "clear-outside", "invert", "fill", ""),
        *("picker", "next-state", "previous-state"),
    ],
    "Universe": [
        *("run", "step", "big-step", "faster", "slower", "fastest", "settle", ""),
        *("back", "reset", "go-to-generation", "start-here"),
        *("forget-later-edits", "bring-back-edits", ""),
        *("rule", "board", "envelope", ("Engine", [f"engine-{name}" for name in ENGINE_TITLES])),
        *("", "identify", "census"),
        (
            "Objects",
            ["next-object", "previous-object", "mark-objects", "copy-object", "loop-object"],
        ),
    ],
    "View": [
        *("fit", "fit-selection", "keep-fitting", "zoom-in", "zoom-out"),
        ("Zoom To", [f"zoom-{2**power}" for power in range(6)]),
        "go-to-cell",
        ("Bookmarks", ["add-bookmark", _bookmarks]),
        "",
        (
            "Theme",
            [
                *("next-theme", "", *(f"theme-{name}" for name in THEMES), _own_themes),
                *("", "mix-theme", "open-theme"),
            ],
        ),
        ("Exposure", ["auto-exposure", _exposure, "brighter", "darker"]),
        *("grid", "outlook", "pin-ghost", "clear-ghost", "viewer-script", ""),
        *("gallery", "timeline", "log-scale", "minimap", "full-screen", "present"),
    ],
    "Record": [
        *("record", "screenshot", "export-loop", ""),
        *("keyframes", "add-keyframe", "add-label", "preview-shot", "save-script", "film-shot"),
    ],
    "Together": [
        *("share", "join", "copy-invitation", "people", "leave", ""),
        ("Duel the Computer", [f"duel-{level}" for level in LEVELS]),
        *("duel-person", "duel-network"),
    ],
    "Help": ["help"],
}


def draw_menus(ui: UiContext) -> int:
    """Returns the bar's height."""
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
    shown = imgui.begin_main_menu_bar()
    imgui.pop_style_var()
    if shown:
        _items(ui, list(MENUS.items()))
        imgui.end_main_menu_bar()
    return round(imgui.get_frame_height())


def draw_context_menu(ui: UiContext) -> None:
    editor = ui.editor
    if ui.take_context_menu_request():
        imgui.open_popup("context")
    if not imgui.begin_popup("context"):
        editor.tab.controller.set_menu_cell(None)
        return
    if editor.tab.selection.floating:
        _items(ui, _ON_A_PASTE)
    else:
        _items(ui, _ON_A_SELECTION if editor.tab.selection.rect else _ON_THE_CANVAS)
    imgui.end_popup()


def _items(ui: UiContext, items: Sequence[_Item]) -> None:
    for item in items:
        if callable(item):
            item(ui)
        elif isinstance(item, tuple):
            if imgui.begin_menu(item[0]):
                _items(ui, item[1])
                imgui.end_menu()
        elif item:
            ui.menu_item(item)
        else:
            imgui.separator()
