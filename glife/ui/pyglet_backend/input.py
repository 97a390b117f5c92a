"""Turning pyglet's callbacks into the editor's events, and waking pyglet's loop from a thread.

The *key table* is the editor's list of keyboard shortcuts, which names keys as in "Ctrl+Left".
"""

import sys
from collections.abc import Callable
from typing import Any

import pyglet
from pyglet.window import key, mouse

from glife.ui.backend import (
    LEFT,
    MIDDLE,
    RIGHT,
    CloseRequest,
    Event,
    FileDrop,
    KeyPress,
    MouseButton,
    PointerMove,
    Scroll,
    key_name,
)

# The editor's code for each of pyglet's mouse buttons.
_BUTTON_NUMBERS = {mouse.LEFT: LEFT, mouse.RIGHT: RIGHT, mouse.MIDDLE: MIDDLE}
# The modifier that the key table calls Ctrl.
_CTRL_MODIFIER = key.MOD_COMMAND if sys.platform == "darwin" else key.MOD_CTRL
_PRINTABLE_ASCII = range(32, 127)  # pyglet's symbol for each of these keys is its character code.
# The key table's names for the keys that type nothing, by pyglet's symbol.
_KEY_NAMES = {
    **{getattr(key, name.upper()): name for name in ("Enter", "Tab", "Backspace", "Home", "End")},
    **{getattr(key, name.upper()): name for name in ("Left", "Right", "Up", "Down")},
    **{getattr(key, f"F{number}"): f"F{number}" for number in range(1, 13)},
    key.NUM_ENTER: "Enter",
    key.ESCAPE: "Esc",
    key.DELETE: "Del",
}
# X11 gives Shift+Tab a symbol of its own, which pyglet lacks, so it reports the Tab key's code.
_X11_SHIFTED_TAB = key.user_key(23) if sys.platform == "linux" else None


class Waker(pyglet.event.EventDispatcher):
    """A way for any thread to have `callback` called on the window's thread."""

    def __init__(self, callback: Callable[[], None]) -> None:
        self._callback = callback
        self._is_pending = False
        self._loop = pyglet.app.platform_event_loop

    def wake(self) -> None:
        """Have the callback called soon, unless a call is already pending."""
        if not self._is_pending:
            self._is_pending = True
            self._loop.post_event(self, "on_wake")

    def on_wake(self) -> None:
        """Call the callback. pyglet dispatches this on the window's thread."""
        self._is_pending = False
        self._callback()


Waker.register_event_type("on_wake")


class InputHandler:
    """A collector of a window's input as events. pyglet calls the `on_` methods.

    An `on_` method returns True to stop pyglet's own handling of the event.

    `request_frame` is called whenever a frame is needed. `is_backlogged` returns whether the editor
    still has earlier events to handle. While it does, key repeats are dropped.
    """

    def __init__(
        self, window: Any, request_frame: Callable[[], None], is_backlogged: Callable[[], bool]
    ) -> None:
        self._window = window
        self._request_frame = request_frame
        self._is_backlogged = is_backlogged
        self._events: list[Event] = []
        self._is_shift_down = False
        self._is_repeating = False
        self._held_key: KeyPress | None = None  # The key that is down, if it types nothing.
        window.push_handlers(self)

    def take_events(self) -> list[Event]:
        """Return the events that have come since the last call."""
        events = self._events
        self._events = []
        return events

    def on_mouse_motion(self, x: float, y: float, *_: object) -> None:
        """Add a `PointerMove`, with y counted from the top and not from the bottom."""
        bottom_row = 1 if sys.platform == "win32" else 0  # As pyglet numbers it.
        _, height = self._window.get_framebuffer_size()
        self._add_event(PointerMove((x, height - 1 - (y - bottom_row))))

    on_mouse_drag = on_mouse_motion

    def on_mouse_leave(self, *_: object) -> None:
        """Add a `PointerMove` that has no position."""
        self._add_event(PointerMove(None))

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        """Add a `MouseButton` for a press."""
        self._add_button_event(x, y, button, modifiers, down=True)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        """Add a `MouseButton` for a release."""
        self._add_button_event(x, y, button, modifiers, down=False)

    def on_mouse_scroll(self, x: float, y: float, scroll_x: float, scroll_y: float) -> None:
        """Add a `Scroll` for the wheel's vertical movement."""
        notches = -scroll_y if sys.platform == "darwin" else scroll_y  # pyglet negates it there.
        self._add_event(Scroll(notches))

    def on_key_press(self, symbol: int | None, modifiers: int) -> bool:
        """Add a `KeyPress` for a key that types nothing, or for a shortcut with Ctrl.

        Keys that type something come through `on_text`, which allows for the keyboard layout and
        for key repeat.
        """
        symbol = symbol or 0  # macOS has none for many keys of other layouts.
        if symbol == _X11_SHIFTED_TAB:
            symbol = key.TAB
        # AltGr, which many layouts need for [ and ], reaches Windows programs as Ctrl+Alt.
        alt = bool(modifiers & key.MOD_ALT)
        ctrl = bool(modifiers & _CTRL_MODIFIER)
        if symbol in (key.SPACE, key.TAB) and modifiers & key.MOD_CTRL:
            ctrl = True  # Even on macOS, where Cmd+Space and Cmd+Tab belong to the system.
        self._is_shift_down = bool(modifiers & key.MOD_SHIFT)
        self._is_repeating = False
        name = _KEY_NAMES.get(symbol)
        if not name and ctrl and symbol in _PRINTABLE_ASCII:
            name = key_name(chr(symbol))
        self._held_key = KeyPress(name, ctrl, self._is_shift_down) if name and not alt else None
        if self._held_key:
            self._add_event(self._held_key)
        return pyglet.event.EVENT_HANDLED  # Or Esc would close the window.

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        """Stop repeating the held key, and note when Shift comes up."""
        self._held_key = None
        if symbol in (key.LSHIFT, key.RSHIFT):
            self._is_shift_down = False
        if _X11_SHIFTED_TAB and symbol in (key.TAB, _X11_SHIFTED_TAB):
            # If Shift changed while Tab was down, pyglet would take the next press for a repeat.
            self._window.pressed_keys -= {key.TAB, _X11_SHIFTED_TAB}

    def on_text(self, text: str) -> None:
        """Add a `KeyPress` for a typed character."""
        if text.isprintable():
            if text == " " and self._held_key and self._held_key.ctrl:
                return  # Some systems type a space for Ctrl+Space as well.
            self._add_event(KeyPress.from_text(text, shift=self._is_shift_down))

    def on_text_motion(self, motion: int) -> None:
        """Repeat the held key. This is how pyglet reports repeats of arrows and delete keys."""
        if self._held_key and self._is_repeating and not (self._events or self._is_backlogged()):
            self._add_event(self._held_key)
        self._is_repeating = True  # The first call comes with the press itself.

    on_text_motion_select = on_text_motion

    def on_file_drop(self, x: int, y: int, paths: list[str]) -> None:
        """Add a `FileDrop` for each of the files."""
        for path in paths:
            self._add_event(FileDrop(path))

    def on_close(self) -> bool:
        """Add a `CloseRequest`, and keep the window open for the editor to decide."""
        self._add_event(CloseRequest())
        return pyglet.event.EVENT_HANDLED

    def on_expose(self, *_: object) -> None:
        """Ask for a frame, since the window has been uncovered, resized or rescaled."""
        self._request_frame()

    on_resize = on_scale = on_show = on_expose

    def _add_button_event(
        self, x: float, y: float, button: int, modifiers: int, *, down: bool
    ) -> None:
        """Add a `PointerMove` to (x, y), and a `MouseButton` for a press if `down` or a release."""
        if button in _BUTTON_NUMBERS:
            self.on_mouse_motion(x, y)
            self._add_event(
                MouseButton(_BUTTON_NUMBERS[button], down, bool(modifiers & key.MOD_SHIFT))
            )

    def _add_event(self, event: Event) -> None:
        self._events.append(event)
        self._request_frame()
