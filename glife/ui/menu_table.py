"""The menu table: which named actions each menu holds. Find an Action and the guide read it too.

An *action* is one of the editor's commands, known by a name such as "undo". The *canvas* is the
area that shows the cells. Comments explain the less evident actions.
"""

import enum
from collections.abc import Iterator, Sequence
from typing import TypeVar

from glife.duel import LEVELS
from glife.editor.commands.registry import ENGINE_TITLES, Actions
from glife.editor.commands.selection import DIRECTIONS
from glife.render import THEMES
from glife.ui.widgets import DIVIDER


class Widgets(enum.Enum):
    """A part of a menu that is not an action, and that `panels.menus` has a function to draw."""

    RECENT_FILES = enum.auto()
    BOOKMARKS = enum.auto()
    USER_THEMES = enum.auto()
    EXPOSURE_SLIDER = enum.auto()


# An action's name, a DIVIDER, a submenu's title and items, or some other widgets.
MenuItem = str | tuple[str, Sequence["MenuItem"]] | Widgets
_Item = TypeVar("_Item", bound=MenuItem)

# The actions that rotate or mirror the selection or the paste.
_TRANSFORM_ACTIONS = "turn-right", "turn-left", "flip-x", "flip-y"
# The actions that move the selection or the paste by one cell.
_NUDGE_SUBMENU: MenuItem = "Nudge", [f"nudge-{direction}" for direction in DIRECTIONS]
# The context menu while a paste follows the pointer. All of its actions are explained under "Edit"
# below, but for "cancel", which drops the paste.
PASTE_CONTEXT_MENU: list[MenuItem] = [
    *("place-paste", DIVIDER, *_TRANSFORM_ACTIONS, "advance-inside", "undo-advance", DIVIDER),
    *("paste-or", "paste-copy", "paste-xor", "adopt-rule", DIVIDER, "cancel"),
]
# The context menu while cells are selected.
SELECTION_CONTEXT_MENU: list[MenuItem] = [
    *("cut", "copy", "paste", "clear", "clear-outside", DIVIDER),
    *(*_TRANSFORM_ACTIONS, _NUDGE_SUBMENU),
    *("advance-inside", "undo-advance", "advance-outside", DIVIDER),
    *("identify", "shrink-selection", "fit-selection", "save-selection", "add-label", "deselect"),
]
# The context menu at any other time.
CANVAS_CONTEXT_MENU: list[MenuItem] = [
    *("undo", "redo", DIVIDER),
    *("paste", "paste-file", "select-all", DIVIDER),
    *("run", "step", "make-this-the-start", DIVIDER),
    *("pin-ghost", "clear-ghost", "step-preview", "add-label", DIVIDER),
    *("fit", "presentation-mode", "about-pattern"),
]
MENU_BAR: dict[str, list[MenuItem]] = {
    "File": [
        *("new", "open", "upload", ("Open Recent", [Widgets.RECENT_FILES]), "open-clipboard"),
        *("gallery", DIVIDER),  # The gallery is a panel that lists patterns to open.
        *("new-tab", "duplicate-tab", "close-tab", DIVIDER),
        *("add-rules", "remove-rules", DIVIDER),  # The places in which rule files are looked for.
        *(
            "save",
            "save-as",
            "download",
            "save-selection",
            DIVIDER,
            "about-pattern",
            DIVIDER,
            "quit",
        ),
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
        *(("Rotate or Flip", _TRANSFORM_ACTIONS), _NUDGE_SUBMENU),
        "keep-aligned",  # Snap moves and pastes, under a Margolus or triangular rule.
        "advance-inside",  # Advance only the selection or the paste, by one generation.
        "undo-advance",
        *("advance-outside", DIVIDER),  # Advance all but the selection.
        *("clear", "clear-outside", "invert", "random-fill", DIVIDER),  # Relative to the selection.
        # The picker is the tool that takes the state to draw with from a cell.
        ("Drawing State", ["picker", "next-state", "previous-state"]),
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
        (
            "Soup Search",
            [
                *("new-search", "continue-search", "stop-search", DIVIDER),
                "finds",  # The panel that lists the objects of a search.
                *("next-find", "previous-find", DIVIDER),
                *("show-soup", "show-find", "film-find", "copy-find"),
            ],
        ),
    ],
    "View": [
        *("fit", "fit-selection"),
        "auto-fit",  # Keep fitting the view to the pattern as it changes.
        *("zoom-in", "zoom-out"),
        ("Zoom To", [f"zoom-{2**power}" for power in range(6)]),  # Pixels per cell.
        "go-to-cell",
        ("Bookmarks", ["add-bookmark", Widgets.BOOKMARKS]),
        ("Tabs", ["next-tab", "previous-tab", DIVIDER, "compare"]),
        DIVIDER,
        (
            "Theme",  # A colour scheme.
            [
                *(
                    "next-theme",
                    DIVIDER,
                    *(f"theme-{name}" for name in THEMES),
                    Widgets.USER_THEMES,
                ),
                *(DIVIDER, "edit-theme", "open-theme"),
            ],
        ),
        ("Exposure", ["auto-exposure", Widgets.EXPOSURE_SLIDER, "brighter", "darker"]),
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
        "record-gif",  # Run the pattern, and record a few seconds of the view.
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
        *("share", "join", "copy-invitation", "copy-link"),
        "people",  # List who is connected.
        "chat",
        *("leave", DIVIDER),
        # A *duel* is a two-player game.
        ("Duel the Computer", [f"duel-{level}" for level in LEVELS]),
        "duel-local",  # Both players are at this screen.
        "duel-network",
    ],
    "Help": ["guide", "find-action", "help"],
}


# The action that each other part of a menu goes with. It is shown only if that action is.
_ACTION_OF_WIDGETS = {
    Widgets.RECENT_FILES: "open",
    Widgets.BOOKMARKS: "add-bookmark",
    Widgets.USER_THEMES: "open-theme",
    Widgets.EXPOSURE_SLIDER: "auto-exposure",
}


def offered_items(items: Sequence[_Item], actions: Actions) -> list[_Item]:
    """Return the items that this editor offers, without empty submenus or needless dividers."""
    offered: list[_Item] = []
    for item in items:
        is_needless = item == DIVIDER and (not offered or offered[-1] == DIVIDER)
        if not is_needless and (item == DIVIDER or _is_offered(item, actions)):
            offered.append(item)
    # A row of buttons may end in a divider on purpose, and a menu never does.
    return offered[:-1] if offered[-1:] == [DIVIDER] and items[-1] != DIVIDER else offered


def _is_offered(item: MenuItem, actions: Actions) -> bool:
    """Return whether an editor offers an item, or for a submenu, any of its items."""
    if isinstance(item, tuple):
        return any(each != DIVIDER and _is_offered(each, actions) for each in item[1])
    return actions.is_offered(_ACTION_OF_WIDGETS[item] if isinstance(item, Widgets) else item)


def _iter_paths(items: Sequence[MenuItem], titles: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yield each action among `items` with its menu path. `titles` lead to their menu."""
    for item in items:
        if isinstance(item, tuple):
            title, submenu_items = item
            yield from _iter_paths(submenu_items, (*titles, title))
        elif isinstance(item, str) and item != DIVIDER:
            yield item, " > ".join(titles)


# The menu that holds each action, such as "View > Theme", in the order of the menu bar.
MENU_PATHS = dict(_iter_paths(list(MENU_BAR.items()), ()))
