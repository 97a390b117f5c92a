"""What passes between the editor and a window, and a headless back end that needs no window."""

import threading
from typing import Literal, NamedTuple, Protocol

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.editor.clipboard import TextClipboard
from glife.gl import Device, Screen, calls
from glife.render import Size

# The input events that a back end gives to the editor. They depend on no window toolkit.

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


# The interface between the editor and a window, and a headless back end that needs no window.

Cursor = Literal["arrow", "text", "crosshair", "move"]

WINDOW_FRAMEBUFFER = 0  # OpenGL's name for the framebuffer of the context's own window.


class Backend(TextClipboard, Protocol):
    """The services that an `EditorApp` needs: a window's title, cursor, clipboard and frame loop.

    The back end calls `EditorApp.frame` when it has events or a new size, when the time that the
    last call returned has passed, and after `request_frame`. The setters are called on a change.
    """

    def set_title(self, title: str) -> None:
        """Set the window's title."""

    def set_cursor(self, cursor: Cursor) -> None:
        """Give the mouse pointer this shape."""

    def set_full_screen(self, full_screen: bool) -> None:
        """Enter or leave full-screen mode."""

    def present(self) -> None:
        """Show the frame that has just been drawn. The time that this takes counts as drawing."""

    def request_frame(self) -> None:
        """Arrange for another frame soon. Any thread may call this."""


class HeadlessBackend(Backend):
    """A back end with no window, which stores the title, cursor and clipboard for its owner."""

    def __init__(self) -> None:
        self.title = ""
        self.cursor: Cursor = "arrow"
        self.full_screen = False
        self.frame_requested = threading.Event()  # The owner waits on this, and clears it.
        self._clipboard_text = ""

    def set_title(self, title: str) -> None:
        self.title = title

    def set_cursor(self, cursor: Cursor) -> None:
        self.cursor = cursor

    def set_full_screen(self, full_screen: bool) -> None:
        self.full_screen = full_screen

    def present(self) -> None:
        """Do nothing, since the owner reads the frame from its own target."""

    def request_frame(self) -> None:
        self.frame_requested.set()

    def get_clipboard_text(self) -> str:
        return self._clipboard_text

    def set_clipboard_text(self, text: str) -> None:
        self._clipboard_text = text


class OffscreenTarget:
    """A framebuffer to draw frames in and to read them back from, in place of a window's."""

    def __init__(self, device: Device, size: Size) -> None:
        self._device = device
        self.size = size
        with device:
            self._colour_buffer: moderngl.Renderbuffer = device.context.renderbuffer(size)
            self._framebuffer = device.context.framebuffer(self._colour_buffer)

    @property
    def gl_name(self) -> int:
        """The framebuffer's OpenGL name, which is the `target` for `EditorApp.frame`."""
        return self._framebuffer.glo

    def read(self) -> NDArray[np.uint8]:
        """Return the last frame as [y, x, rgb], with the top row first."""
        with self._device:
            pixels = self._framebuffer.read(components=3)
        width, height = self.size
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 3)[::-1]

    def release(self) -> None:
        """Free the framebuffer."""
        with self._device:
            self._framebuffer.release()
            self._colour_buffer.release()


class TargetRegion(Screen):
    """A rectangle of any framebuffer, to draw in as if it were part of a window."""

    def __init__(
        self, device: Device, target: int, size: Size, corner: tuple[int, int] = (0, 0)
    ) -> None:
        super().__init__(device, size, corner)
        self._calls = device.calls
        self._target = target

    def use(self, size: Size | None = None) -> None:
        self._calls.bind_framebuffer(calls.FRAMEBUFFER, self._target)
        self._calls.viewport(*self.corner, *(size or self.size))
