"""The key table: which keys perform which named action. Menus and the help read it too."""

import sys

# The key chords of each action, under the help dialog's headings. Menus show the first chord.
KEYS = {
    "Time": {
        "run": ["Enter"],
        "step": ["Space"],
        "big-step": ["Tab"],
        "back": ["Backspace", "B"],
        "reset": ["Ctrl+R"],
        "go-to-generation": ["Ctrl+G"],
        "faster": ["+", "="],
        "slower": ["-", "_"],
        "fastest": ["A"],
        "envelope": ["E"],
        "cancel": ["Esc"],
    },
    "View": {
        "zoom-in": ["]"],
        "zoom-out": ["["],
        "zoom-1": ["1"],
        "zoom-2": ["2"],
        "zoom-4": ["4"],
        "zoom-8": ["8"],
        "zoom-16": ["6"],
        "zoom-32": ["3"],
        "pan-left": ["Left"],
        "pan-right": ["Right"],
        "pan-up": ["Up"],
        "pan-down": ["Down"],
        "fit": ["F"],
        "fit-selection": ["Shift+F"],
        "keep-fitting": ["T"],
        "grid": ["L"],
        "next-theme": ["C"],
        "gallery": ["G"],
        "outlook": ["D"],
        "full-screen": ["F11"],
        "present": ["Shift+F11"],
    },
    "Editing": {
        "pencil": ["F2"],
        "picker": ["F3"],
        "select": ["F4"],
        "pan": ["F5"],
        "next-state": ["."],
        "previous-state": [","],
        "undo": ["Ctrl+Z"],
        "redo": ["Ctrl+Shift+Z", "Ctrl+Y"],
        "select-all": ["Ctrl+A"],
        "deselect": ["Ctrl+K"],
        "cut": ["Ctrl+X"],
        "copy": ["Ctrl+C"],
        "paste": ["Ctrl+V"],
        "turn-right": [">"],
        "turn-left": ["<"],
        "flip-x": ["X"],
        "flip-y": ["Y"],
        "clear": ["Del"],
        "clear-outside": ["Shift+Del"],
        "fill": ["Ctrl+5"],
    },
    "Engineering": {
        "nudge-left": ["Shift+Left"],
        "nudge-right": ["Shift+Right"],
        "nudge-up": ["Shift+Up"],
        "nudge-down": ["Shift+Down"],
        "advance-inside": ["Ctrl+Space"],
        "advance-outside": ["Shift+Space"],
        "pin-ghost": ["P"],
        "clear-ghost": ["Shift+P"],
    },
    "Analysis": {
        "identify": ["F6"],
        "census": ["F7"],
        "next-object": ["N"],
        "previous-object": ["Shift+N"],
        "mark-objects": ["M"],
    },
    "Files": {
        "new": ["Ctrl+N"],
        "open": ["Ctrl+O"],
        "open-clipboard": ["Ctrl+Shift+O"],
        "save": ["Ctrl+S"],
        "save-as": ["Ctrl+Shift+S"],
        "about-pattern": ["I"],
        "screenshot": ["F12"],
        "help": ["H", "F1", "?"],
        "quit": ["Ctrl+Q"],
    },
}

_CHORDS_BY_ACTION = {action: chords for group in KEYS.values() for action, chords in group.items()}
# The name of the action that each chord performs.
ACTION_FOR = {chord: action for action, chords in _CHORDS_BY_ACTION.items() for chord in chords}


def action_for(chord: str, *, selected: bool) -> str | None:
    """Return the name of the action that a key chord performs, if any.

    A MacBook's only delete key is Backspace, so on macOS it acts as Del while cells are selected.
    """
    if selected and sys.platform == "darwin":
        chord = chord.replace("Backspace", "Del")
    return ACTION_FOR.get(chord)


def format_shortcut(action: str) -> str:
    """Return an action's first key chord as this platform writes it, or "" if it has none."""
    chord = _CHORDS_BY_ACTION.get(action, [""])[0]
    # Cmd+Space belongs to macOS itself, so that chord keeps Ctrl.
    if sys.platform == "darwin" and "Space" not in chord:
        return chord.replace("Ctrl", "Cmd")
    return chord
