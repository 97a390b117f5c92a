"""The system's clipboard carries RLE, so Golly and forums are a paste away."""

from typing import Protocol

from glife import formats
from glife.core import Snapshot
from glife.system import InputError, Tell

# X11 hands larger texts over in pieces, which pyglet cannot receive.
_LARGEST_TEXT = 1_000_000
_TOO_LARGE = "glife holds a copy of {:,} cells, too many for the clipboard; paste it in glife"


class TextClipboard(Protocol):
    def get_clipboard_text(self) -> str: ...

    def set_clipboard_text(self, text: str) -> None: ...


class Clipboard:
    def __init__(self, system: TextClipboard, tell: Tell) -> None:
        self._system, self._tell = system, tell
        self._copied: tuple[str, Snapshot] | None = None  # The text that was put, and its source.

    def put_text(self, text: str) -> None:
        self._system.set_clipboard_text(text)

    def put(self, pattern: Snapshot) -> None:
        count = pattern.cells.population
        small = count <= _LARGEST_TEXT
        text = formats.pattern_text(pattern.normalised()) if small else ""
        if not 0 < len(text) <= _LARGEST_TEXT:
            self._tell(text := _TOO_LARGE.format(count))
        self.put_text(text)
        self._copied = text, pattern

    def get(self, options: formats.ReadOptions) -> Snapshot:
        try:
            text = self._system.get_clipboard_text()
        except UnicodeError:
            raise InputError(
                "the clipboard's text is not UTF-8; save it as a file and open that"
            ) from None
        if self._copied and text == self._copied[0]:
            return self._copied[1]  # With its dead margins, and whatever its size.
        if not text.strip():
            raise InputError(
                "the clipboard is empty or too large to read; open the pattern as a file"
            )
        return formats.read_pattern(text, "the clipboard", options).pattern
