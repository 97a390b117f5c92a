"""The menu bar, and the context menu that a right click on the canvas opens.

Menus are lists of *actions*, which are the editor's commands, known by names such as "undo". The
*canvas* is the area that shows the cells. Comments explain the less evident actions.
"""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from imgui_bundle import imgui

from glife.duel import LEVELS
from glife.editor.commands import opening
from glife.editor.commands.registry import ENGINE_TITLES
from glife.editor.commands.selection import DIRECTIONS
from glife.render import THEMES
from glife.render.exposure import EXPOSURE_RANGE
from glife.render.themes import user_theme_files
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.panels.bookmarks import draw_bookmarks
from glife.ui.widgets import DIVIDER

# An action's name, a DIVIDER, a submenu's title and items, or a function that draws items.
_MenuItem = str | tuple[str, Sequence["_MenuItem"]] | Callable[[UiContext], None]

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


# The actions that rotate or mirror the selection or the paste.
_TRANSFORM_ACTIONS = "turn-right", "turn-left", "flip-x", "flip-y"
# The actions that move the selection or the paste by one cell.
_NUDGE_SUBMENU: _MenuItem = "Nudge", [f"nudge-{direction}" for direction in DIRECTIONS]
# The context menu while a paste follows the pointer. All of its actions are explained under "Edit"
# below, but for "cancel", which drops the paste.
_PASTE_CONTEXT_MENU: list[_MenuItem] = [
    *("place-paste", DIVIDER, *_TRANSFORM_ACTIONS, "advance-inside", "undo-advance", DIVIDER),
    *("paste-or", "paste-copy", "paste-xor", "adopt-rule", DIVIDER, "cancel"),
]
# The context menu while cells are selected.
_SELECTION_CONTEXT_MENU: list[_MenuItem] = [
    *("cut", "copy", "paste", "clear", "clear-outside", DIVIDER),
    *(*_TRANSFORM_ACTIONS, _NUDGE_SUBMENU, "advance-inside", "advance-outside", DIVIDER),
    *("identify", "shrink-selection", "fit-selection", "save-selection", "add-label", "deselect"),
]
# The context menu at any other time.
_CANVAS_CONTEXT_MENU: list[_MenuItem] = [
    *("undo", "redo", DIVIDER),
    *("paste", "select-all", DIVIDER),
    *("run", "step", "make-this-the-start", DIVIDER),
    *("pin-ghost", "clear-ghost", "step-preview", "add-label", DIVIDER),
    *("fit", "presentation-mode", "about-pattern"),
]
_MENU_BAR: dict[str, list[_MenuItem]] = {
    "File": [
        *("new", "open", ("Open Recent", [_draw_recent_files]), "open-clipboard"),
        *("gallery", DIVIDER),  # The gallery is a panel that lists patterns to open.
        *("new-tab", "duplicate-tab", "close-tab", DIVIDER),
        *("add-rules", "remove-rules", DIVIDER),  # The places in which rule files are looked for.
        *("save", "save-as", "save-selection", DIVIDER, "about-pattern", DIVIDER, "quit"),
    ],
    "Edit": [
        *("undo", "redo", DIVIDER, "cut", "copy", "paste", "paste-file"),
        (
            "Paste Mode",
            [
                *("paste-or", "paste-copy", "paste-xor", DIVIDER),  # Golly's paste modes.
                "adopt-rule",  # Change to the rule of the pasted pattern.
            ],
        ),
        *(DIVIDER, "select-all", "deselect", "shrink-selection", DIVIDER),
        *(*_TRANSFORM_ACTIONS, _NUDGE_SUBMENU),
        "keep-aligned",  # Snap moves and pastes, under a Margolus or triangular rule.
        "advance-inside",  # Advance only the selection or the paste, by one generation.
        "undo-advance",
        *("advance-outside", DIVIDER),  # Advance all but the selection.
        *("clear", "clear-outside", "invert", "random-fill", DIVIDER),  # Relative to the selection.
        "picker",  # The tool that takes the state to draw with from a cell.
        *("next-state", "previous-state"),  # Change the state to draw with.
    ],
    "Universe": [
        *("run", "step"),
        "step-at-speed",  # Advance by the step size of the present speed.
        *("faster", "slower"),
        "keep-accelerating",  # Like Golly's hyperspeed.
        *("run-until-settled", DIVIDER),  # Until only still lifes, oscillators and ships are left.
        *("step-back", "reset", "go-to-generation"),
        "make-this-the-start",  # Make this generation the one that "reset" goes back to.
        "forget-later-edits",  # After going back, discard the edits made beyond this generation.
        *("bring-back-edits", DIVIDER),  # Restore the edits that were last discarded.
        "rule",
        "board",  # Change the grid's size and edges.
        ("Engine", [f"engine-{name}" for name in ENGINE_TITLES]),
        *(DIVIDER, "identify"),  # Classify the pattern as an oscillator, a spaceship and so on.
        "export-population",  # Save the figures of the plot of population.
        "census",  # Count the objects in the ash.
        (
            "Objects",  # These act on the object that is chosen in the census.
            [
                *("next-object", "previous-object"),  # Move the view to another instance of it.
                "mark-objects",  # Draw a circle round each instance.
                "copy-object",
                "export-object-loop",  # Save a looping animation of it.
            ],
        ),
    ],
    "View": [
        *("fit", "fit-selection"),
        "auto-fit",  # Keep fitting the view to the pattern as it changes.
        *("zoom-in", "zoom-out"),
        ("Zoom To", [f"zoom-{2**power}" for power in range(6)]),  # Pixels per cell.
        "go-to-cell",
        ("Bookmarks", ["add-bookmark", draw_bookmarks]),
        ("Tabs", ["next-tab", "previous-tab", DIVIDER, "compare"]),
        DIVIDER,
        (
            "Theme",  # A colour scheme.
            [
                *("next-theme", DIVIDER, *(f"theme-{name}" for name in THEMES), _draw_user_themes),
                *(DIVIDER, "edit-theme", "open-theme"),
            ],
        ),
        ("Exposure", ["auto-exposure", _draw_exposure_slider, "brighter", "darker"]),
        "grid",  # Show the grid lines.
        "hexagons",  # Under a hexagonal rule, show the cells as hexagons and not as squares.
        "step-preview",  # Mark the cells that are about to be born or to die.
        "toggle-envelope",  # Mark every cell that has been alive.
        "pin-ghost",  # Keep this generation on screen as an overlay, for comparison.
        "clear-ghost",  # Remove that overlay.
        *("viewer-script", DIVIDER),  # Obey the pattern's LifeViewer script.
        "gallery",
        "timeline",  # Show the plot of the population.
        "log-scale",  # Give that plot a logarithmic axis.
        *("minimap", "full-screen"),
        "presentation-mode",  # Full screen, with no menus or panels.
    ],
    "Record": [
        "record",  # Save a video of the view as the user works.
        "screenshot",
        *("export-loop", DIVIDER),  # Save a looping animation of one period.
        # A *shot* is a scripted video, made of keyframes and of labels that point at cells.
        *("keyframes", "add-keyframe", "replace-keyframe-view", "add-label"),
        "preview-shot",  # Play the shot in the editor.
        "save-script",  # Save the shot's script.
        "record-shot",
    ],
    "Together": [
        # Sharing the board over the network. A guest joins with the invitation, which is a URL.
        *("share", "join", "copy-invitation"),
        "people",  # List who is connected.
        *("leave", DIVIDER),
        # A *duel* is a two-player game.
        ("Duel the Computer", [f"duel-{level}" for level in LEVELS]),
        "duel-local",  # Both players are at this screen.
        "duel-network",
    ],
    "Help": ["guide", "find-action", "help"],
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
        elif item in ui.actions.table:
            widgets.action_menu_item(ui, item)
