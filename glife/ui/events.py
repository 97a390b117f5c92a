"""The input events that a back end gives to the editor. They depend on no window toolkit."""

from typing import NamedTuple

LEFT, RIGHT, MIDDLE = range(3)  # Mouse buttons, numbered as imgui numbers them.


class PointerMove(NamedTuple):
    """A movement of the mouse pointer."""

    # In framebuffer pixels from the top-left corner, or None once it has left the window.
    position: tuple[float, float] | None


class MouseButton(NamedTuple):
    """A press or a release of a mouse button, at the position of the last `PointerMove`."""

    button: int  # LEFT, RIGHT or MIDDLE.
    down: bool
    shift: bool = False


class Scroll(NamedTuple):
    """A turn of the mouse wheel."""

    notches: float  # Positive is up, which zooms in.


class KeyPress(NamedTuple):
    """A press or a repeat of a key. There is no event for its release."""

    name: str  # As in the key table: "A", "]", "Space", "Enter", "Esc", "Del", "Left" or "F2".
    ctrl: bool = False  # Cmd, on macOS.
    shift: bool = False
    text: str = ""  # What the key types, if anything.

    @staticmethod
    def from_text(text: str, *, shift: bool = False) -> "KeyPress":
        """Return the press that types a character. Shift counts only for a letter or a space."""
        is_shifted = shift and (text.isalpha() or text == " ")
        return KeyPress(key_name(text), shift=is_shifted, text=text)

    @property
    def chord(self) -> str:
        """The key with its modifiers as the key table writes them, such as "Ctrl+Shift+Z"."""
        ctrl = "Ctrl+" if self.ctrl else ""
        shift = "Shift+" if self.shift else ""
        return ctrl + shift + self.name


class FileDrop(NamedTuple):
    """A file that was dropped on the window."""

    path: str


class CloseRequest:
    """The user's request to close the window."""


Event = PointerMove | MouseButton | Scroll | KeyPress | FileDrop | CloseRequest


def key_name(character: str) -> str:
    """Return the name of the key that types a character."""
    return "Space" if character == " " else character.upper()
