"""The menu bar."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from imgui_bundle import imgui

from glife.duel import LEVELS
from glife.editor.commands import opening
from glife.editor.commands.actions import ENGINE_TITLES
from glife.render import THEMES, Camera
from glife.ui.widgets import Kit, label_of

# An action's name, "" for a rule, a submenu, or a function that draws items.
_Item = str | tuple[str, Sequence["_Item"]] | Callable[[Kit], None]


def _recent_files(kit: Kit) -> None:
    recent = kit.editor.settings.recent
    for number, path in enumerate(recent):
        if imgui.menu_item(label_of(Path(path).name, number), "", False, kit.enabled("open"))[0]:
            kit.later(functools.partial(opening.open_source, kit.editor, path))
        kit.tip(path)
    if not recent:
        imgui.text_disabled("None yet")


def _bookmarks(kit: Kit) -> None:
    bookmarks = kit.editor.bookmarks
    for number, mark in enumerate(bookmarks.all):
        if imgui.menu_item(label_of(mark.name, number), "", False)[0]:
            kit.editor.viewport.go(Camera(mark.x, mark.y, mark.zoom))
    if bookmarks.all and imgui.begin_menu("Remove a Bookmark"):
        for number, mark in enumerate(bookmarks.all):
            if imgui.menu_item(label_of(mark.name, number), "", False)[0]:
                kit.later(functools.partial(bookmarks.remove, number))
        imgui.end_menu()


MENUS: dict[str, list[_Item]] = {
    "File": [
        *("new", "open", ("Open Recent", [_recent_files]), "gallery", ""),
        *("save", "save-as", "save-selection", "", "about-pattern", "", "quit"),
    ],
    "Edit": [
        *("undo", "redo", "", "cut", "copy", "paste"),
        ("Paste Mode", ["paste-or", "paste-copy", "paste-xor"]),
        *("", "select-all", "deselect", "shrink", ""),
        *("turn-right", "turn-left", "flip-x", "flip-y", ""),
        *("clear", "clear-outside", "invert", "fill", ""),
        *("picker", "next-state", "previous-state"),
    ],
    "Universe": [
        *("run", "step", "big-step", "faster", "slower", "fastest", "settle", ""),
        *("back", "reset", "go-to-generation", "forget-later-edits", "bring-back-edits", ""),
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
        ("Theme", ["next-theme", "", *(f"theme-{name}" for name in THEMES)]),
        *("grid", "", "gallery", "timeline", "minimap", "full-screen"),
    ],
    "Record": [
        *("record", "screenshot", "export-loop", ""),
        *("keyframes", "add-keyframe", "preview-shot", "save-script", "film-shot"),
    ],
    "Together": [
        *("share", "join", "copy-invitation", "people", "leave", ""),
        ("Duel the Computer", [f"duel-{level}" for level in LEVELS]),
        *("duel-person", "duel-network"),
    ],
    "Help": ["help"],
}


def draw_menus(kit: Kit) -> int:
    """Returns the bar's height."""
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
    shown = imgui.begin_main_menu_bar()
    imgui.pop_style_var()
    if shown:
        _items(kit, list(MENUS.items()))
        imgui.end_main_menu_bar()
    return round(imgui.get_frame_height())


def _items(kit: Kit, items: Sequence[_Item]) -> None:
    for item in items:
        if callable(item):
            item(kit)
        elif isinstance(item, tuple):
            if imgui.begin_menu(item[0]):
                _items(kit, item[1])
                imgui.end_menu()
        elif item:
            kit.menu_item(item)
        else:
            imgui.separator()
