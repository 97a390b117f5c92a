"""Copying and pasting patterns as RLE on the system's clipboard, as Golly and forums use it."""

from typing import Protocol

from glife import formats
from glife.core import Snapshot
from glife.system import InputError, WarningSink

# The most characters to put on the clipboard. X11 sends a longer text in pieces, which pyglet
# cannot receive.
_MAX_TEXT_LENGTH = 1_000_000
# The text that goes on the clipboard, and is shown to the user, in place of RLE that is too long.
_TOO_LARGE_PLACEHOLDER = (
    "glife holds a copy of {:,} cells, too many for the clipboard; paste it in glife"
)


class TextClipboard(Protocol):
    """The system's clipboard, as a window provides it."""

    def get_clipboard_text(self) -> str:
        """Return the text on the clipboard."""

    def set_clipboard_text(self, text: str) -> None:
        """Put text on the clipboard."""


class Clipboard:
    """A clipboard for patterns, on top of the system's clipboard for text.

    `system` is the system's clipboard, and `warn` is a function that shows a warning to the user.
    """

    def __init__(self, system: TextClipboard, warn: WarningSink) -> None:
        self._system = system
        self._warn = warn
        # The last pattern that was copied, and the text that went on the clipboard for it.
        self._copied_pattern: Snapshot | None = None
        self._copied_text = ""

    def put_text(self, text: str) -> None:
        """Put plain text on the clipboard."""
        self._system.set_clipboard_text(text)

    def put_pattern(self, pattern: Snapshot) -> None:
        """Copy a pattern as RLE. If the RLE is too long, only this editor can paste the pattern."""
        population = pattern.cells.population
        may_fit = population <= _MAX_TEXT_LENGTH
        text = formats.pattern_text(pattern.normalised()) if may_fit else ""
        if not 0 < len(text) <= _MAX_TEXT_LENGTH:
            text = _TOO_LARGE_PLACEHOLDER.format(population)
            self._warn(text)
        self.put_text(text)
        self._copied_pattern = pattern
        self._copied_text = text

    def get_pattern(self, options: formats.ReadOptions) -> Snapshot:
        """Return the pattern on the clipboard, or raise an InputError if there is none."""
        try:
            text = self._system.get_clipboard_text()
        except UnicodeError:
            raise InputError(
                "the clipboard's text is not UTF-8; save it as a file and open that"
            ) from None
        if self._copied_pattern is not None and text == self._copied_text:
            return self._copied_pattern  # With its dead margins, and whatever its size.
        if not text.strip():
            raise InputError(
                "the clipboard is empty or too large to read; open the pattern as a file"
            )
        return formats.read_pattern(text, "the clipboard", options).pattern
