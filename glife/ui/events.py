"""pyglet's callbacks, made into one queue of plain events."""

import collections
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import pyglet
from pyglet.window import key, mouse

LEFT, RIGHT, MIDDLE = range(3)  # As imgui counts them.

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


class Move(NamedTuple):
    place: tuple[float, float] | None  # From the top-left corner. None is outside the window.


class Button(NamedTuple):
    button: int
    down: bool
    shift: bool = False


class Wheel(NamedTuple):
    notches: float


class Key(NamedTuple):
    """One stroke of a key, or one repeat. `text` is what it types, if anything."""

    name: str
    ctrl: bool = False
    shift: bool = False
    text: str = ""

    @property
    def chord(self) -> str:
        return "Ctrl+" * self.ctrl + "Shift+" * self.shift + self.name


class Drop(NamedTuple):
    path: str


class Close:
    pass


Event = Move | Button | Wheel | Key | Drop | Close


def _name_of(text: str) -> str:
    return "Space" if text == " " else text.upper()


class Bell(pyglet.event.EventDispatcher):
    """Any thread may ring it, and the window's thread answers."""

    def __init__(self, answer: Callable[[], None]) -> None:
        self._answer, self._ringing = answer, False
        self._loop = pyglet.app.platform_event_loop

    def ring(self) -> None:
        if not self._ringing:
            self._ringing = True
            self._loop.post_event(self, "on_ring")

    def on_ring(self) -> None:
        self._ringing = False
        self._answer()


Bell.register_event_type("on_ring")


class Events:
    """A pyglet event handler. `wake` hears of everything that needs a frame."""

    def __init__(self, window: Any, wake: Callable[[], None]) -> None:
        self.queue: collections.deque[Event] = collections.deque()
        self._window, self._wake = window, wake
        self._shift, self._repeating = False, False
        self._held: Key | None = None
        window.push_handlers(self)

    def on_mouse_motion(self, x: float, y: float, *_: object) -> None:
        bottom_row = 1 if sys.platform == "win32" else 0  # As pyglet numbers it.
        self._add(Move((x, self._window.get_framebuffer_size()[1] - 1 - (y - bottom_row))))

    on_mouse_drag = on_mouse_motion

    def on_mouse_leave(self, *_: object) -> None:
        self._add(Move(None))

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._button(x, y, button, modifiers, down=True)

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._button(x, y, button, modifiers, down=False)

    def on_mouse_scroll(self, x: float, y: float, across: float, up: float) -> None:
        self._add(Wheel(-up if sys.platform == "darwin" else up))  # pyglet negates it there.

    def on_key_press(self, symbol: int | None, modifiers: int) -> bool:
        """Keys that type something come through `on_text`, which knows the layout and repeats."""
        symbol = symbol or 0  # macOS has none for many keys of other layouts.
        # AltGr, which many layouts need for [ and ], reaches Windows programs as Ctrl+Alt.
        ctrl = (
            bool(modifiers & (_CTRL | key.MOD_CTRL * (symbol == key.SPACE)))
            and not modifiers & key.MOD_ALT
        )
        self._shift, self._repeating = bool(modifiers & key.MOD_SHIFT), False
        name = _NAMED.get(symbol) or (_name_of(chr(symbol)) if ctrl and 32 <= symbol < 127 else "")
        self._held = Key(name, ctrl, self._shift) if name and not modifiers & key.MOD_ALT else None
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
            shifted = self._shift and (text.isalpha() or text == " ")
            self._add(Key(_name_of(text), shift=shifted, text=text))

    def on_text_motion(self, motion: int) -> None:
        if self._held and self._repeating and not self.queue:
            self._add(self._held)
        self._repeating = True  # The first comes with the press itself.

    on_text_motion_select = on_text_motion

    def on_file_drop(self, x: int, y: int, paths: list[str]) -> None:
        if paths:
            self._add(Drop(paths[0]))

    def on_close(self) -> bool:
        self._add(Close())
        return pyglet.event.EVENT_HANDLED

    def on_expose(self, *_: object) -> None:
        self._wake()

    on_resize = on_scale = on_show = on_expose

    def _button(self, x: float, y: float, button: int, modifiers: int, *, down: bool) -> None:
        if button in _BUTTONS:
            self.on_mouse_motion(x, y)
            self._add(Button(_BUTTONS[button], down, bool(modifiers & key.MOD_SHIFT)))

    def _add(self, event: Event) -> None:
        self.queue.append(event)
        self._wake()
