"""The key table: which keys perform which named action. Menus and the help read it too."""

import sys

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
        **{f"zoom-{zoom}": [key] for zoom, key in zip((1, 2, 4, 8, 16, 32), "124863", strict=True)},
        **{f"pan-{way}": [way.capitalize()] for way in ("left", "right", "up", "down")},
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
        **{
            f"nudge-{way}": [f"Shift+{way.capitalize()}"] for way in ("left", "right", "up", "down")
        },
        "advance-inside": ["Ctrl+Space"],
        "advance-outside": ["Shift+Space"],
        "pin-ghost": ["P"],
        "clear-ghost": ["Shift+P"],
    },
    "Finding": {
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

_KEYS_OF = {action: keys for group in KEYS.values() for action, keys in group.items()}
ACTION_FOR = {key: action for action, keys in _KEYS_OF.items() for key in keys}


def action_for(chord: str, *, selected: bool) -> str | None:
    """A MacBook's only delete key is Backspace, so there it clears while something is selected."""
    if selected and sys.platform == "darwin":
        chord = chord.replace("Backspace", "Del")
    return ACTION_FOR.get(chord)


def shortcut(action: str) -> str:
    """Its first key as this platform writes it, or nothing."""
    key = _KEYS_OF.get(action, [""])[0]
    # On macOS, Cmd+Space is the system's.
    return key.replace("Ctrl", "Cmd") if sys.platform == "darwin" and "Space" not in key else key
