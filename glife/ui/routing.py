"""Routing each input event to the panels or to the canvas, never to both.

The *canvas* is the area that shows the cells, and the *panels* are the imgui widgets round it. An
*action* is a named command of the editor, and the *tool* is what a left drag on the canvas does,
such as drawing or selecting.

imgui reports that it wants the mouse one frame too late, so the pointer's position is tested
against the panels' rectangles instead. imgui also misses a press and a release that fall in one
frame, so each click or key for imgui gets a frame to itself.
"""

import collections
import math
import re
from collections.abc import Iterable

from imgui_bundle import imgui

from glife.editor.commands import opening
from glife.editor.tab import Tab
from glife.ui.backend import (
    LEFT,
    RIGHT,
    CloseRequest,
    Event,
    FileDrop,
    KeyPress,
    MouseButton,
    Pinch,
    PointerMove,
    Scroll,
)
from glife.ui.context import Point, UiContext, clamp

_ZOOM_PER_NOTCH = 2 ** (1 / 3)  # The factor by which one notch of the mouse wheel zooms.
_MAX_NOTCHES_PER_EVENT = 6
_LINES_PER_NOTCH = 5  # How far imgui scrolls a panel for one notch.
_DRAG_THRESHOLD = 4  # Logical pixels that the pointer may move during a click.
_NO_POINTER = -imgui.FLT_MAX, -imgui.FLT_MAX  # imgui's position for a pointer outside the window.
# The member of `imgui.Key` for each `KeyPress.name`, unless it is just that name in lower case.
_IMGUI_KEY_NAMES = {
    "Esc": "escape",
    "Del": "delete",
    "Left": "left_arrow",
    "Right": "right_arrow",
    "Up": "up_arrow",
    "Down": "down_arrow",
}
# The chords that a text field has no use for: function keys, any with Alt, and Ctrl with a letter
# or Tab. It does use Ctrl with A, C, V, X, Y and Z, to select, copy, paste and undo.
_NON_EDITING_CHORD = re.compile(r"(Shift\+)?F\d+|Alt\+.+|Ctrl\+(Shift\+)?([BD-UW]|Tab)")


class EventRouter:
    """A queue of input events, which gives each to imgui, to the canvas or to an action."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._editor = ui.editor
        self._queue: collections.deque[Event] = collections.deque()
        self._pointer: Point | None = None
        self._held_buttons: set[int] = set()
        self._canvas_buttons: set[int] = set()  # The held buttons that went down on the canvas.
        self._panning_buttons: set[int] = set()  # Those of them that are dragging the view.
        self._key_to_release: imgui.Key | None = None  # It was pressed in the last frame.
        self._right_drag_distance = 0.0  # Pixels, since the right button went down.
        self._swipe_y: float | None = None  # That of the finger which is scrolling a panel.
        self._gallery_was_open = ui.editor.settings.gallery  # In the last frame.

    @property
    def has_queued_events(self) -> bool:
        """Whether some events have not been handled yet."""
        return bool(self._queue)

    @property
    def is_busy(self) -> bool:
        """Whether more frames are needed for queued events, a key's release or a widget's drag."""
        return bool(self._queue or self._key_to_release or self._is_dragging_widget)

    @property
    def _is_dragging_widget(self) -> bool:
        """Whether a mouse button is held that went down somewhere other than the canvas."""
        return bool(self._held_buttons - self._canvas_buttons)

    @property
    def _is_typing(self) -> bool:
        """Whether a text field has the keyboard. imgui's flag stays on a frame after it is left."""
        return imgui.get_io().want_text_input and imgui.is_any_item_active()

    @property
    def _field_awaits_keyboard(self) -> bool:
        """Whether the next frame may give a field the keyboard, so that keys are not shortcuts."""
        participants = self._editor.participants
        return bool(
            self._editor.dialogs.current or (participants and participants.wants_chat_focus)
        )

    @property
    def _canvas_has_pointer(self) -> bool:
        """Whether mouse input goes to the canvas. A drag stays with whatever it began on."""
        if self._editor.duel:
            return False
        if self._held_buttons:
            return bool(self._canvas_buttons)
        return self._pointer is not None and self._ui.is_on_canvas(*self._pointer)

    @property
    def _board_has_pointer(self) -> bool:
        """Whether the pointer is on the canvas, or on a duel's board, which is a widget."""
        if not (self._editor.duel and self._pointer):
            return self._canvas_has_pointer
        return not self._ui.is_popup_open and self._ui.pane_at(*self._pointer) is not None

    @property
    def _other_tab_under_pointer(self) -> Tab | None:
        """The compared tab whose pane the pointer is over, unless that is the current one."""
        pane = self._ui.pane_at(*self._pointer) if self._pointer else None
        return pane.tab if pane and pane.tab is not self._editor.tab else None

    def route(self, events: Iterable[Event]) -> None:
        """Queue new events, and handle queued ones until one needs a frame to take effect."""
        self._queue.extend(events)
        if self._key_to_release:
            self._send_key_to_imgui(self._key_to_release, down=False)
            return
        last_drawn_pointer = self._pointer
        while self._queue and not self._must_wait(self._queue[0]):
            widget_was_dragged = self._is_dragging_widget and self._pointer != last_drawn_pointer
            if widget_was_dragged and isinstance(self._queue[0], MouseButton):
                break  # A slider must see where its drag ended while the button is still down.
            needs_frame = self._handle(self._queue.popleft())
            if needs_frame:
                break
        self._gallery_was_open = self._editor.settings.gallery
        self._update_tool_pointer()  # The panels or the view may have moved under a still pointer.

    def _must_wait(self, event: Event) -> bool:
        """Return whether an event must stay queued for now.

        Clicks and keys wait while a dialog opens or closes, while the gallery opens and its search
        takes the keyboard, and in the first moments of a background task, which would make the
        editor refuse them.
        """
        if isinstance(event, PointerMove):
            return False
        if self._editor.settings.gallery and not self._gallery_was_open:
            return True
        return self._ui.scheduler.input_hold_frames > 0 or self._ui.job_just_started

    def _handle(self, event: Event) -> bool:
        """Handle one event. Return whether a frame must be drawn before the next is handled."""
        match event:
            case PointerMove(position):
                self._handle_move(position)
            case MouseButton():
                self._handle_button(event)
                return True
            case Scroll(notches):
                self._handle_scroll(notches)
            case Pinch():
                self._handle_pinch(event)
            case KeyPress():
                return self._handle_key(event)
            case FileDrop(path):
                self._handle_drop(path)
                return True
            case CloseRequest():
                self._ui.actions.perform("quit")
                return True
        return False

    def _handle_scroll(self, notches: float) -> None:
        """Zoom the canvas, or scroll a panel, by this many notches of the mouse wheel."""
        if not self._canvas_has_pointer:
            imgui.get_io().add_mouse_wheel_event(0, notches)
            return
        tab = self._editor.tab
        notches = clamp(notches, -_MAX_NOTCHES_PER_EVENT, _MAX_NOTCHES_PER_EVENT)
        zoom = tab.viewport.target.zoom * _ZOOM_PER_NOTCH**notches
        tab.viewport.zoom_to(zoom, self._pointer and self._ui.position_in_pane(*self._pointer))

    def _handle_pinch(self, pinch: Pinch) -> None:
        """Make the cells follow two fingers, or scroll the panel that they are on."""
        if not (self._canvas_has_pointer and self._pointer):
            _scroll_panel(pinch.dy)
            return
        viewport = self._editor.tab.viewport
        viewport.drag(pinch.dx, pinch.dy)
        zoom = viewport.target.zoom * pinch.factor
        viewport.zoom_to(zoom, self._ui.position_in_pane(*self._pointer))
        viewport.jump_to_target()

    def _handle_drop(self, path: str) -> None:
        """Open a dropped or uploaded file, and those that came with it."""
        editor = self._editor
        paths = [path]
        while self._queue and isinstance(next_event := self._queue[0], FileDrop):
            paths.append(next_event.path)
            self._queue.popleft()
        if self._is_typing and not editor.dialogs.current:
            imgui.internal.clear_active_id()  # The next keys are meant for the new pattern.
        with editor.messages.report_errors():
            opening.receive_files(editor, paths)

    def _handle_move(self, position: Point | None) -> None:
        """Move the pointer to `position` in the window's pixels. None is outside the window."""
        if position is None and self._held_buttons:
            return  # A drag goes on outside the window.
        previous = self._pointer
        if self._swipe_y is not None and position:
            _scroll_panel(position[1] - self._swipe_y)
            self._swipe_y = position[1]
            return  # The pointer stays where the swipe began, which is over that panel.
        if self._panning_buttons and position and previous:
            self._editor.tab.viewport.drag(position[0] - previous[0], position[1] - previous[1])
            self._right_drag_distance += math.dist(position, previous)
        self._pointer = position
        imgui.get_io().add_mouse_pos_event(*(position or _NO_POINTER))
        self._update_tool_pointer()

    def _update_tool_pointer(self) -> None:
        """Tell the current tool where the pointer is on the canvas, or that it is not there."""
        controller = self._editor.tab.controller
        is_over_other_pane = self._other_tab_under_pointer and not controller.gesture
        if self._pointer and self._canvas_has_pointer and not is_over_other_pane:
            x, y = self._pointer
            controller.move_pointer((x - self._ui.canvas.x, y - self._ui.canvas.y))
        else:
            controller.move_pointer(None)

    def _handle_button(self, event: MouseButton) -> None:
        """Press or release a button, unless it is a finger that scrolls a panel."""
        if self._swipe_y is not None:
            self._swipe_y = None
            if not event.down:
                return
        if event.is_swipe and self._pointer and not self._board_has_pointer:
            self._swipe_y = self._pointer[1]
            return
        # imgui hears of clicks on the canvas too, so that they take the focus from a text field.
        imgui.get_io().add_mouse_button_event(event.button, event.down)
        if event.down:
            self._handle_press(event.button, shift=event.shift)
        else:
            self._handle_release(event.button)

    def _handle_press(self, button: int, *, shift: bool) -> None:
        """Start to pan or to use the tool, if the button went down on the canvas."""
        tab = self._editor.tab
        grabs_handle = button == LEFT and self._pointer and self._ui.is_on_handle(*self._pointer)
        if self._canvas_has_pointer and not grabs_handle:
            other_tab = None if self._held_buttons else self._other_tab_under_pointer
            self._canvas_buttons.add(button)
            # Any other button cancels a right click that is under way.
            self._right_drag_distance = 0.0 if button == RIGHT else math.inf
            tool_pans = self._editor.tools.tool == "pan" and not tab.selection.floating
            if other_tab:  # The press chooses that pane, and must not draw in it.
                self._editor.switch_tab(other_tab)
                self._panning_buttons.add(button)
            elif button != LEFT or tool_pans:
                self._panning_buttons.add(button)
            else:
                tab.press(keep=shift)
        self._held_buttons.add(button)

    def _handle_release(self, button: int) -> None:
        """End the drag. A right click on the canvas that did not pan opens the context menu."""
        controller = self._editor.tab.controller
        is_click = self._right_drag_distance <= self._ui.px(_DRAG_THRESHOLD)
        if button == LEFT:
            controller.release()
        elif button == RIGHT and self._canvas_buttons == {RIGHT} and is_click:
            self._ui.request_context_menu()
            controller.set_menu_cell(controller.pointer_cell)
        for buttons in (self._held_buttons, self._canvas_buttons, self._panning_buttons):
            buttons.discard(button)

    def _handle_key(self, event: KeyPress) -> bool:
        """Perform a key's action, or give the key to imgui. Return whether a frame is needed."""
        tab = self._editor.tab
        selection = tab.selection
        action = self._ui.keys.action_for(
            event.chord, has_selection=bool(selection.rect), is_pasting=bool(selection.floating)
        )
        if self._ui.is_popup_open:
            if event.name == "Esc" and not self._editor.dialogs.current:
                # imgui would close only the innermost menu, which the pointer opens again at once.
                imgui.internal.close_popups_except_modals()
                return True
        elif not self._is_typing:
            if action:
                self._ui.actions.perform(action)
            return self._field_awaits_keyboard or self._editor.tab is not tab
        elif action and not event.text and _NON_EDITING_CHORD.fullmatch(event.chord):
            # The field gets a frame in which to apply its text, before the action is performed.
            imgui.internal.clear_active_id()
            self._queue.appendleft(event)
            return True
        return self._type_key(event)

    def _type_key(self, event: KeyPress) -> bool:
        """Give a key to imgui. Return whether a frame is needed before the next event."""
        if event.text:
            imgui.get_io().add_input_characters_utf8(event.text)
            next_event = self._queue[0] if self._queue else None
            more_text_follows = isinstance(next_event, KeyPress) and next_event.text
            return not more_text_follows
        key = getattr(imgui.Key, _IMGUI_KEY_NAMES.get(event.name, event.name.lower()), None)
        if key:
            self._send_key_to_imgui(key, down=True, ctrl=event.ctrl, shift=event.shift)
        return True

    def _send_key_to_imgui(
        self, key: imgui.Key, *, down: bool, ctrl: bool = False, shift: bool = False
    ) -> None:
        io = imgui.get_io()
        io.add_key_event(imgui.Key.mod_ctrl, ctrl)
        io.add_key_event(imgui.Key.mod_shift, shift)
        io.add_key_event(key, down)
        self._key_to_release = key if down else None


def _scroll_panel(pixels: float) -> None:
    """Move the contents of the panel under the pointer down by this many pixels."""
    style = imgui.get_style()
    line_height = style.font_size_base * style.font_scale_dpi * style.font_scale_main
    imgui.get_io().add_mouse_wheel_event(0, pixels / (_LINES_PER_NOTCH * line_height))
