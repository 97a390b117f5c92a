"""The actions of a *guest* in a browser, whose editor runs on the computer of a board's host.

Any action that is not listed here is hidden from such a guest, and does nothing. Before adding one,
check that it can name no file, opens no tab or connection, and does a bounded amount of work.
"""

from glife.editor.commands.selection import DIRECTIONS
from glife.editor.tools import TOOLS
from glife.render import THEMES

GUEST_ACTIONS = frozenset(
    {
        # Files, which are only uploaded to be pasted, or downloaded.
        *("upload", "paste-file", "save", "download", "save-selection", "about-pattern"),
        *("screenshot", "record", "record-gif", "export-loop", "export-object-loop", "save-game"),
        # Editing.
        *TOOLS,
        *("undo", "redo", "cut", "copy", "paste", "place-paste", "cancel", "gallery"),
        *("paste-or", "paste-copy", "paste-xor", "next-state", "previous-state"),
        *("select-all", "deselect", "shrink-selection", "keep-aligned"),
        *("clear", "clear-outside", "invert", "random-fill"),
        *("turn-right", "turn-left", "flip-x", "flip-y"),
        *("advance-inside", "advance-outside", "undo-advance"),
        *(f"nudge-{direction}" for direction in DIRECTIONS),
        # Time.
        *("run", "step", "step-at-speed", "go-to-generation"),
        *("faster", "slower", "keep-accelerating"),
        # The view.
        *("zoom-in", "zoom-out", "fit", "fit-selection", "auto-fit", "go-to-cell", "add-bookmark"),
        *(f"zoom-{2**power}" for power in range(6)),
        *(f"pan-{direction}" for direction in DIRECTIONS),
        *(f"theme-{name}" for name in THEMES),
        *("next-theme", "auto-exposure", "brighter", "darker", "grid", "hexagons"),
        *("step-preview", "toggle-envelope", "pin-ghost", "clear-ghost", "viewer-script"),
        *("timeline", "log-scale", "minimap", "full-screen", "presentation-mode"),
        # Analysis.
        *("identify", "close-identify-panel", "census", "count-again"),
        *("next-object", "previous-object", "mark-objects", "copy-object"),
        # The others, and help.
        *("people", "chat", "leave", "quit", "find-action", "help"),
    }
)
