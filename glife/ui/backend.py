"""What passes between the editor and a window, and a headless back end that needs no window.

A *back end* is whatever gives the editor its input and shows its frames. The *key table* is
`glife.ui.keys.KEYS`, which binds keys to the editor's commands.
"""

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
    is_swipe: bool = False  # Whether it is a finger that has set off up or down, as if to scroll.


class Scroll(NamedTuple):
    """A turn of the mouse wheel."""

    notches: float  # Positive is up, which zooms in.


class Pinch(NamedTuple):
    """A movement of two fingers, whose midpoint is at the position of the last `PointerMove`."""

    dx: float  # How far the midpoint has just moved, in framebuffer pixels.
    dy: float
    factor: float  # The distance between the fingers, as a multiple of what it was.


class KeyPress(NamedTuple):
    """A press or a repeat of a key. There is no event for its release."""

    name: str  # As in the key table: "A", "]", "Space", "Enter", "Esc", "Del", "Left" or "F2".
    ctrl: bool = False  # Cmd, on macOS.
    shift: bool = False
    text: str = ""  # What the key types, if anything.
    alt: bool = False  # Only a browser sends this, for the chords that replace those it keeps.

    @staticmethod
    def from_text(text: str, *, shift: bool = False) -> "KeyPress":
        """Return the key press that types a character.

        `shift` is kept only for a letter or a space, so that "?" is not named "Shift+?".
        """
        is_shifted = shift and (text.isalpha() or text == " ")
        return KeyPress(key_name(text), shift=is_shifted, text=text)

    @property
    def chord(self) -> str:
        """The key with its modifiers as the key table writes them, such as "Ctrl+Shift+Z"."""
        ctrl = "Ctrl+" if self.ctrl else ""
        shift = "Shift+" if self.shift else ""
        alt = "Alt+" if self.alt else ""
        return ctrl + alt + shift + self.name


class FileDrop(NamedTuple):
    """A file that was dropped on the window."""

    path: str


class CloseRequest:
    """The user's request to close the window."""


Event = PointerMove | MouseButton | Scroll | Pinch | KeyPress | FileDrop | CloseRequest


def key_name(character: str) -> str:
    """Return the key table's name for the key that types a character, such as "A" for "a"."""
    return "Space" if character == " " else character.upper()


# Back ends, and the framebuffers that they draw in.

Cursor = Literal["arrow", "text", "crosshair", "move"]

WINDOW_FRAMEBUFFER = 0  # OpenGL's name for the framebuffer of the context's own window.
MIN_FRAME_SECONDS = 1 / 120  # The least time between frames, where nothing else paces them.


class Backend(TextClipboard, Protocol):
    """The services that an `EditorApp` needs: a window's title, cursor, clipboard and frame loop.

    The back end calls `EditorApp.frame` when it has events or a new size, when the time that the
    last call returned has passed, and after `request_frame`. The app calls each setter only when
    its value changes.
    """

    def set_title(self, title: str) -> None:
        """Set the window's title."""

    def set_cursor(self, cursor: Cursor) -> None:
        """Give the mouse pointer this shape."""

    def set_full_screen(self, full_screen: bool) -> None:
        """Enter or leave full-screen mode."""

    def present(self) -> None:
        """Show the frame that has just been drawn, as by swapping buffers."""

    def request_frame(self) -> None:
        """Arrange for another frame soon. Any thread may call this."""


class HeadlessBackend(Backend):
    """A back end with no window, which keeps the title, cursor and clipboard in attributes."""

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
        """Do nothing, since the caller reads each frame back from its own framebuffer."""

    def request_frame(self) -> None:
        """Set `frame_requested`, a `threading.Event` that the caller can wait on."""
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

    def read_rgba(self) -> bytes:
        """Return the last frame as OpenGL holds it: in RGBA, with the bottom row first."""
        with self._device:
            return self._framebuffer.read(components=4)

    def release(self) -> None:
        """Free the framebuffer."""
        with self._device:
            self._framebuffer.release()
            self._colour_buffer.release()


class FramebufferRegion(Screen):
    """A rectangle of any framebuffer, to draw in as if it were part of a window.

    `target` is the framebuffer's OpenGL name. `corner` is the rectangle's bottom left, in pixels.
    """

    def __init__(
        self, device: Device, target: int, size: Size, corner: tuple[int, int] = (0, 0)
    ) -> None:
        super().__init__(device, size, corner)
        self._calls = device.calls
        self._target = target

    def use(self, size: Size | None = None) -> None:
        """Bind the framebuffer, with a viewport at `corner`, of `size` or else the full size."""
        self._calls.bind_framebuffer(calls.FRAMEBUFFER, self._target)
        self._calls.viewport(*self.corner, *(size or self.size))
