"""The key table: which keys perform which named action. Menus and the help read it too.

An *action* is one of the editor's commands, known by a name such as "undo". A *chord* is a key with
its modifiers, such as "Ctrl+Shift+Z". The comment beside an action says what it does.
"""

import functools
import sys

from glife.editor.browser import Browser

# The key chords of each action, under the help dialog's headings. Menus show the first chord.
KEYS = {
    "Time": {
        "run": ["Enter"],  # Run or pause.
        "step": ["Space"],  # Advance one generation.
        "step-at-speed": ["Tab"],  # Advance by the step size of the present speed.
        "step-back": ["Backspace", "B"],  # Go back one generation.
        "reset": ["Ctrl+R"],  # Go back to the starting generation.
        "go-to-generation": ["Ctrl+G"],
        "faster": ["+", "="],
        "slower": ["-", "_"],
        "keep-accelerating": ["A"],  # A toggle, like Golly's hyperspeed.
        "cancel": ["Esc"],  # Cancel a long task, a drag or a paste, or else pause, or deselect.
    },
    "View": {
        "zoom-in": ["]"],
        "zoom-out": ["["],
        "zoom-1": ["1"],  # In these six, the number is the pixels per cell.
        "zoom-2": ["2"],
        "zoom-4": ["4"],
        "zoom-8": ["8"],
        "zoom-16": ["6"],
        "zoom-32": ["3"],
        "pan-left": ["Left"],
        "pan-right": ["Right"],
        "pan-up": ["Up"],
        "pan-down": ["Down"],
        "fit": ["F"],  # Fit the view to the pattern, once.
        "fit-selection": ["Shift+F"],
        "auto-fit": ["T"],  # Toggle auto-fit, which refits the view as the pattern changes.
        "grid": ["L"],  # Toggle the grid lines.
        "next-theme": ["C"],
        "gallery": ["G"],  # Toggle the panel that lists patterns to open.
        "step-preview": ["D"],  # Toggle the marks on the cells that are about to be born or to die.
        "toggle-envelope": ["E"],  # Mark every cell that has been alive, as LifeHistory does.
        "full-screen": ["F11"],
        "presentation-mode": ["Shift+F11"],  # Toggle full screen with no menus or panels.
    },
    "Editing": {
        # The first four choose the mouse's tool. The picker takes the state to draw from a cell.
        "pencil": ["F2"],
        "picker": ["F3"],
        "select": ["F4"],
        "pan": ["F5"],
        "next-state": ["."],  # These two change the state that is drawn, in a multistate rule.
        "previous-state": [","],
        "undo": ["Ctrl+Z"],
        "redo": ["Ctrl+Shift+Z", "Ctrl+Y"],
        "select-all": ["Ctrl+A"],
        "deselect": ["Ctrl+K"],
        "cut": ["Ctrl+X"],
        "copy": ["Ctrl+C"],
        "paste": ["Ctrl+V"],
        "turn-right": [">"],  # These four rotate or mirror the selection or the paste.
        "turn-left": ["<"],
        "flip-x": ["X"],
        "flip-y": ["Y"],
        "clear": ["Del"],  # Kill the cells in the selection.
        "clear-outside": ["Shift+Del"],
        "random-fill": ["Ctrl+5"],  # Fill the selection at random.
    },
    # Tools for building patterns by hand.
    "Engineering": {
        "nudge-left": ["Shift+Left"],  # These four move the selection or the paste by one cell.
        "nudge-right": ["Shift+Right"],
        "nudge-up": ["Shift+Up"],
        "nudge-down": ["Shift+Down"],
        "advance-inside": ["Ctrl+Space"],  # Advance only the selection, by one generation.
        "undo-advance": ["Ctrl+Backspace"],  # Take back the last of those.
        "advance-outside": ["Shift+Space"],  # Advance all but the selection.
        "pin-ghost": ["P"],  # Keep this generation on screen as an overlay, for comparison.
        "clear-ghost": ["Shift+P"],  # Remove that overlay.
    },
    "Analysis": {
        "identify": ["F6"],  # Classify the pattern: still life, oscillator, spaceship and so on.
        "census": ["F7"],  # Toggle the panel that counts the objects in the ash.
        "next-object": ["N"],  # These two visit the instances of the object chosen in the census.
        "previous-object": ["Shift+N"],
        "mark-objects": ["M"],  # Toggle the rings round all of those instances.
    },
    "Files": {
        "new": ["Ctrl+N"],
        "open": ["Ctrl+O"],
        "open-clipboard": ["Ctrl+Shift+O"],
        "new-tab": ["Ctrl+T"],
        "close-tab": ["Ctrl+W"],
        "next-tab": ["Ctrl+Tab"],
        "previous-tab": ["Ctrl+Shift+Tab"],
        "save": ["Ctrl+S"],
        "save-as": ["Ctrl+Shift+S"],
        "about-pattern": ["I"],  # Show and edit the pattern's name, author and comments.
        "screenshot": ["F12"],
        "record-gif": ["Shift+F12"],
        "chat": ["/"],  # Type a line to the others at a shared board or a duel.
        "find-action": ["Ctrl+P"],
        "help": ["H", "F1", "?"],
        "quit": ["Ctrl+Q"],
    },
}

# The chords that replace those above in a web browser. Browsers let no page have Ctrl with N, T, W,
# Q or Tab, and their users need F5, F11, F12, Ctrl+R and Ctrl with a digit. Alt with D, E, F or an
# arrow is the browser's too, and on Linux so is Alt with a digit.
BROWSER_KEYS = {
    "new": ["Alt+N"],
    "new-tab": ["Alt+T"],
    "close-tab": ["Alt+W"],
    "next-tab": ["Alt+]"],
    "previous-tab": ["Alt+["],
    "quit": ["Alt+Q"],
    "reset": ["Alt+R"],
    "random-fill": ["Alt+Shift+R"],
    "pan": ["Alt+P"],
    "full-screen": ["Alt+M"],
    "presentation-mode": ["Alt+Shift+M"],
    "screenshot": ["Alt+S"],
    "record-gif": ["Alt+G"],
}


class KeyTable:
    """The chords of all the actions, for a desktop window or a browser, and for one keyboard.

    `is_apple` says that the keyboard has Cmd and Option, which arrive as Ctrl and Alt.
    """

    def __init__(self, *, in_browser: bool, is_apple: bool) -> None:
        self._is_apple = is_apple
        self.chords_by_action = {
            action: chords for group in KEYS.values() for action, chords in group.items()
        }
        if in_browser:
            self.chords_by_action.update(BROWSER_KEYS)
        self._action_by_chord = {
            chord: action for action, chords in self.chords_by_action.items() for chord in chords
        }

    def action_for(
        self, chord: str, *, has_selection: bool = False, is_pasting: bool = False
    ) -> str | None:
        """Return the name of the action that a key chord performs, if any.

        A MacBook's only delete key is Backspace, so there it acts as Del while cells are selected.
        While a paste follows the pointer, Enter places it.
        """
        if is_pasting and chord == "Enter":
            return "place-paste"
        if has_selection and self._is_apple and "Ctrl" not in chord:
            chord = chord.replace("Backspace", "Del")
        return self._action_by_chord.get(chord)

    def format_shortcut(self, action: str) -> str:
        """Return an action's first key chord as the keyboard names it, or "" if it has none."""
        chord = self.chords_by_action.get(action, [""])[0]
        # Cmd+Space and Cmd+Tab belong to macOS itself, so those chords keep Ctrl.
        if self._is_apple and not chord.endswith(("Space", "Tab")):
            return chord.replace("Ctrl", "Cmd").replace("Alt", "Option")
        return chord


_cached_key_table = functools.cache(KeyTable)


def key_table_for(browser: Browser | None) -> KeyTable:
    """Return the key table for the page that shows an editor, or with None for a desktop window."""
    is_apple = browser.is_apple if browser else sys.platform == "darwin"
    return _cached_key_table(in_browser=browser is not None, is_apple=is_apple)
