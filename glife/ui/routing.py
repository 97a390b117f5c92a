"""Giving each event to the panels or to the canvas, never to both.

imgui says whether it wants the mouse only a frame late, and drops input that comes and goes within
a frame. So the canvas is found by geometry, and each click or key for imgui gets a frame to itself.
"""

import collections
import math
import time
from collections.abc import Iterable

from imgui_bundle import imgui

from glife.editor.commands import opening
from glife.ui.context import PROGRESS_DELAY_SECONDS, UiContext
from glife.ui.events import (
    LEFT,
    RIGHT,
    CloseRequest,
    Event,
    FileDrop,
    KeyPress,
    MouseButton,
    PointerMove,
    Scroll,
)
from glife.ui.keys import action_for

_ZOOM_A_NOTCH = 2 ** (1 / 3)
_SLIP = 4  # Pixels that a click may move and still be no drag.
_NOWHERE = -imgui.FLT_MAX, -imgui.FLT_MAX
_IMGUI_KEYS = {
    "Esc": "escape",
    "Del": "delete",
    **{way: f"{way.lower()}_arrow" for way in ("Left", "Right", "Up", "Down")},
}


class Router:
    """Queues events, and gives each to imgui, to the current tab's canvas or to an action."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._editor = ui.editor
        self._queue: collections.deque[Event] = collections.deque()
        self._place: tuple[float, float] | None = None
        self._held: set[int] = set()
        self._on_canvas: set[int] = set()  # The held buttons that went down there.
        self._panning: set[int] = set()
        self._tapped: imgui.Key | None = None
        self._right_travel = 0.0  # Pixels, since that button went down.

    @property
    def has_queued_events(self) -> bool:
        return bool(self._queue)

    @property
    def busy(self) -> bool:
        return bool(self._queue or self._tapped or self._held - self._on_canvas)

    def route(self, events: Iterable[Event]) -> None:
        """Queue new events, and handle queued ones until one needs a frame to take effect."""
        self._queue.extend(events)
        if self._tapped:
            self._send_key(self._tapped, down=False)
            return
        drawn_at = self._place
        while self._queue and not self._must_wait(self._queue[0]):
            dragged = self._held - self._on_canvas and self._place != drawn_at
            if dragged and isinstance(self._queue[0], MouseButton):
                break  # A slider must see where its drag ended while the button is still down.
            if self._take(self._queue.popleft()):
                break
        self._point()  # The panels or the view may have moved under a still pointer.

    def _must_wait(self, event: Event) -> bool:
        """What is typed ahead of a short job or a new dialog is kept for afterwards."""
        job = self._editor.screen.jobs.current
        waiting = self._ui.input_hold_frames or (
            job and time.monotonic() - job.started < PROGRESS_DELAY_SECONDS
        )
        return bool(waiting) and not isinstance(event, PointerMove)

    def _take(self, event: Event) -> bool:
        editor = self._editor
        match event:
            case PointerMove(place):
                self._move(place)
            case MouseButton():
                self._button(event)
                return True
            case Scroll(notches) if self._over_canvas:
                zoom = editor.tab.viewport.target.zoom * _ZOOM_A_NOTCH ** max(-6, min(notches, 6))
                editor.tab.viewport.zoom_to(zoom, editor.tab.controller.pointer)
            case Scroll(notches):
                imgui.get_io().add_mouse_wheel_event(0, notches)
            case KeyPress():
                return self._key(event)
            case FileDrop(path) if (
                editor.dialogs.current or editor.screen.jobs.current or editor.duel
            ):
                editor.messages.show(f"finish what is open first, then drop {path} again")
            case FileDrop(path):
                opening.open_source(editor, path)
                return True
            case CloseRequest():
                self._ui.actions.perform("quit")
                return True
        return False

    @property
    def _over_canvas(self) -> bool:
        if self._editor.duel:
            return False
        if self._held:
            return bool(self._on_canvas)
        return self._place is not None and self._ui.is_canvas(*self._place)

    def _move(self, place: tuple[float, float] | None) -> None:
        if place is None and self._held:
            return  # A drag goes on outside the window.
        if self._panning and place and self._place:
            self._editor.tab.viewport.drag(place[0] - self._place[0], place[1] - self._place[1])
            self._right_travel += math.dist(place, self._place)
        self._place = place
        imgui.get_io().add_mouse_pos_event(*(place or _NOWHERE))
        self._point()

    def _point(self) -> None:
        place, canvas = self._place if self._over_canvas else None, self._ui.canvas
        self._editor.tab.controller.move_pointer(
            place and (place[0] - canvas.x, place[1] - canvas.y)
        )

    def _button(self, event: MouseButton) -> None:
        # imgui hears of clicks on the canvas too, so that they take the focus from a text field.
        imgui.get_io().add_mouse_button_event(event.button, event.down)
        if event.down:
            self._press(event.button, shift=event.shift)
        else:
            self._release(event.button)

    def _press(self, button: int, *, shift: bool) -> None:
        """Start to pan or to use the tool, if the button went down on the canvas."""
        tab = self._editor.tab
        if self._over_canvas:
            self._on_canvas.add(button)
            self._right_travel = 0.0 if button == RIGHT else math.inf
            if button != LEFT or (self._editor.tools.tool == "pan" and not tab.selection.floating):
                self._panning.add(button)
            else:
                tab.press(keep=shift)
        self._held.add(button)

    def _release(self, button: int) -> None:
        """End the drag. A right click on the canvas that did not pan opens the context menu."""
        controller = self._editor.tab.controller
        stayed_put = self._right_travel <= self._ui.px(_SLIP)
        if button == LEFT:
            controller.release()
        elif button == RIGHT and self._on_canvas == {RIGHT} and stayed_put:
            self._ui.request_context_menu()
            controller.set_menu_cell(controller.cell)
        for buttons in (self._held, self._on_canvas, self._panning):
            buttons.discard(button)

    def _key(self, event: KeyPress) -> bool:
        io = imgui.get_io()
        if not (self._ui.modal or io.want_text_input):
            if action := action_for(event.chord, selected=bool(self._editor.tab.selection.rect)):
                self._ui.actions.perform(action)
            return self._editor.dialogs.current is not None
        if event.text:
            io.add_input_characters_utf8(event.text)
            return not (self._queue and isinstance(then := self._queue[0], KeyPress) and then.text)
        if key := getattr(imgui.Key, _IMGUI_KEYS.get(event.name, event.name.lower()), None):
            self._send_key(key, down=True, ctrl=event.ctrl, shift=event.shift)
        return True

    def _send_key(
        self, key: imgui.Key, *, down: bool, ctrl: bool = False, shift: bool = False
    ) -> None:
        io = imgui.get_io()
        io.add_key_event(imgui.Key.mod_ctrl, ctrl)
        io.add_key_event(imgui.Key.mod_shift, shift)
        io.add_key_event(key, down)
        self._tapped = key if down else None
