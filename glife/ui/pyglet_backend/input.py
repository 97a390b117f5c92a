"""Turning pyglet's callbacks into the editor's events, and waking pyglet's loop from a thread."""

import sys
from collections.abc import Callable
from typing import Any

import pyglet
from pyglet.window import key, mouse

from glife.ui.events import (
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

_BUTTONS = {mouse.LEFT: LEFT, mouse.RIGHT: RIGHT, mouse.MIDDLE: MIDDLE}
_CTRL = key.MOD_COMMAND if sys.platform == "darwin" else key.MOD_CTRL
_NAMED = {
    **{getattr(key, name.upper()): name for name in ("Enter", "Tab", "Backspace", "Home", "End")},
    **{getattr(key, name.upper()): name for name in ("Left", "Right", "Up", "Down")},
    **{getattr(key, f"F{number}"): f"F{number}" for number in range(1, 13)},
    key.NUM_ENTER: "Enter",
    key.ESCAPE: "Esc",
    key.DELETE: "Del",
}


class Waker(pyglet.event.EventDispatcher):
    """Lets any thread have `callback` called on the window's thread."""

    def __init__(self, callback: Callable[[], None]) -> None:
        self._callback = callback
        self._is_pending = False
        self._loop = pyglet.app.platform_event_loop

    def wake(self) -> None:
        """Have the callback called soon, unless that has been asked for already."""
        if not self._is_pending:
            self._is_pending = True
            self._loop.post_event(self, "on_wake")

    def on_wake(self) -> None:
        """Call the callback. pyglet dispatches this on the window's thread."""
        self._is_pending = False
        self._callback()


Waker.register_event_type("on_wake")


class InputHandler:
    """Collects a window's input as events. The `on_` methods are the ones that pyglet calls.

    `wake` is called whenever a frame is needed. A held key does not repeat while `is_backlogged`
    says that the editor has not dealt with earlier events.
    """

    def __init__(
        self, window: Any, wake: Callable[[], None], is_backlogged: Callable[[], bool]
    ) -> None:
        self._window = window
        self._wake = wake
        self._is_backlogged = is_backlogged
        self._events: list[Event] = []
        self._shift = False
        self._repeating = False
        self._held: KeyPress | None = None  # The key that is down, if it types nothing.
        window.push_handlers(self)

    def take_events(self) -> list[Event]:
        """Return the events that have come since the last call."""
        events = self._events
        self._events = []
        return events

    def on_mouse_motion(self, x: float, y: float, *_: object) -> None:
        bottom_row = 1 if sys.platform == "win32" else 0  # As pyglet numbers it.
        self._add(PointerMove((x, self._window.get_framebuffer_size()[1] - 1 - (y - bottom_row))))

    on_mouse_drag = on_mouse_motion

    def on_mouse_leave(self, *_: object) -> None:
        self._add(PointerMove(None))

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._button(x, y, button, modifiers, down=True)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._button(x, y, button, modifiers, down=False)

    def on_mouse_scroll(self, x: float, y: float, across: float, up: float) -> None:
        self._add(Scroll(-up if sys.platform == "darwin" else up))  # pyglet negates it there.

    def on_key_press(self, symbol: int | None, modifiers: int) -> bool:
        """Keys that type something come through `on_text`, which knows the layout and repeats."""
        symbol = symbol or 0  # macOS has none for many keys of other layouts.
        # AltGr, which many layouts need for [ and ], reaches Windows programs as Ctrl+Alt.
        ctrl = (
            bool(modifiers & (_CTRL | key.MOD_CTRL * (symbol == key.SPACE)))
            and not modifiers & key.MOD_ALT
        )
        self._shift, self._repeating = bool(modifiers & key.MOD_SHIFT), False
        name = _NAMED.get(symbol) or (key_name(chr(symbol)) if ctrl and 32 <= symbol < 127 else "")
        self._held = (
            KeyPress(name, ctrl, self._shift) if name and not modifiers & key.MOD_ALT else None
        )
        if self._held:
            self._add(self._held)
        return pyglet.event.EVENT_HANDLED  # Or Esc would close the window.

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._held = None
        if symbol in (key.LSHIFT, key.RSHIFT):
            self._shift = False

    def on_text(self, text: str) -> None:
        if text.isprintable():
            if text == " " and self._held and self._held.ctrl:
                return  # Some systems type a space for Ctrl+Space as well.
            self._add(KeyPress.from_text(text, shift=self._shift))

    def on_text_motion(self, motion: int) -> None:
        if self._held and self._repeating and not (self._events or self._is_backlogged()):
            self._add(self._held)
        self._repeating = True  # The first comes with the press itself.

    on_text_motion_select = on_text_motion

    def on_file_drop(self, x: int, y: int, paths: list[str]) -> None:
        if paths:
            self._add(FileDrop(paths[0]))

    def on_close(self) -> bool:
        self._add(CloseRequest())
        return pyglet.event.EVENT_HANDLED

    def on_expose(self, *_: object) -> None:
        self._wake()

    on_resize = on_scale = on_show = on_expose

    def _button(self, x: float, y: float, button: int, modifiers: int, *, down: bool) -> None:
        if button in _BUTTONS:
            self.on_mouse_motion(x, y)
            self._add(MouseButton(_BUTTONS[button], down, bool(modifiers & key.MOD_SHIFT)))

    def _add(self, event: Event) -> None:
        self._events.append(event)
        self._wake()
