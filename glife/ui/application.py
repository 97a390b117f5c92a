"""The running editor: a window, and frames made only while something changes."""

import contextlib
import math
import time
from collections.abc import Callable

import pyglet
from imgui_bundle import imgui

from glife.editor import Actions, Capture, Editor, Storyboard
from glife.editor.commands import opening
from glife.editor.storage import SettingsFile
from glife.engine import EngineName, engine_for
from glife.formats import Reading
from glife.gl import Screen
from glife.render import Size, find_theme
from glife.system import finish
from glife.system.files import home_folder
from glife.ui.canvas import Canvas
from glife.ui.events import Bell, Events
from glife.ui.macos import loop_interval, signals_end_the_loop
from glife.ui.panels import Panels
from glife.ui.routing import Router
from glife.ui.trial_screen import make_trials
from glife.ui.widgets import Kit, Painter, plain
from glife.ui.window import SystemClipboard, device_of, open_window, set_full_screen

_FRAME = 1 / 120  # Seconds, at least, where nothing waits for the display.
_AFTERMATH = 3  # Frames that imgui needs to lay out what has just changed.
_LEAST_WORK, _MOST_WORK = 0.008, 0.05  # Seconds a frame for stepping and jobs.


class Application:
    def __init__(
        self,
        size: Size | None,
        theme: str | None,
        memory: int | None,
        engine: EngineName | None = None,
    ) -> None:
        with contextlib.ExitStack() as stack:
            settings_file = SettingsFile(home_folder())
            width, height = size or settings_file.settings.window
            self.window = open_window((int(width), int(height)))
            stack.callback(self.window.close)
            device = self.device = device_of(self.window)
            stack.callback(device.close)
            theme = theme or settings_file.settings.theme
            notices = make_trials(self.window, device, find_theme(theme))
            clipboard = SystemClipboard(self.window)
            self.editor = editor = Editor(
                lambda pattern, name: engine_for(pattern, device, name, memory, switchable=True),
                clipboard,
                settings_file,
                self.window.get_framebuffer_size(),
                memory,
                engine,
                Bell(lambda: self._schedule(0)).ring,
            )
            stack.callback(editor.shut_down)
            editor.appearance.choose(theme)
            for text in notices:
                editor.messages.say(text)
            stack.callback(imgui.destroy_context, _imgui_context(clipboard))
            self._painter = Painter(device)
            stack.callback(self._painter.release)
            self._canvas = Canvas(device, editor)
            stack.callback(self._canvas.release)
            capture = Capture(editor, self._canvas.photograph)
            storyboard = Storyboard(editor)
            actions = Actions(editor, capture, storyboard)
            self.kit = Kit(editor, actions, capture, storyboard, self._painter)
            stack.callback(self.kit.capture.close)
            self._panels = Panels(self.kit, self._canvas)
            stack.callback(self._panels.close)
            self._remembers_size = size is None
            self._aftermath, self._due, self._drawing = _AFTERMATH, math.inf, 0.0
            self._last, self._cursor = time.perf_counter(), None
            self._people: object = None
            self.events = Events(self.window, self._wake)
            self._router = Router(self.kit, self.events.queue)
            stack.callback(pyglet.clock.unschedule, self._on_clock)
            self.close = stack.pop_all().close

    def open(
        self,
        reading: Reading,
        source: str | None = None,
        *,
        run: bool,
        then: Callable[[Editor], object] | None = None,
    ) -> None:
        """`then` starts something else, which no offer of recovery is to cover."""
        editor = self.editor
        try:
            self.frame()  # The first view is fitted to the canvas, whose size a frame decides.
            finish(opening.taking_up(editor.tab, reading, source))
            if then:
                then(editor)
        except BaseException:
            self.close()
            raise
        for text in reading.notes:
            editor.messages.say(text)
        if not then:
            editor.tab.session.set_running(run or editor.tab.session.running)
            opening.offer_recovery(editor, editor.tab.recovery.orphans())

    def run(self) -> None:
        with signals_end_the_loop():
            try:
                self._wake()
                pyglet.app.run(loop_interval(_FRAME))
            finally:
                self.close()

    def frame(self) -> float:
        """Take input, work and draw. Returns the seconds until another frame is needed."""
        editor, kit, started = self.editor, self.kit, time.perf_counter()
        seconds, self._last = started - self._last, started
        self.window.switch_to()
        kit.restyle(self.window.scale)
        # A shared board keeps its own time.
        resting = (
            math.inf
            if editor.participants and not editor.tab.viewport.moving
            else editor.screen.next_tick_in
        )
        self._router.route()
        # Time spent at rest is not time that a zoom or a run begun just now has had.
        passed = seconds if resting < math.inf else min(seconds, 1 / 60)
        editor.tick(passed, min(max(0.8 * self._drawing, _LEAST_WORK), _MOST_WORK))

        worked = time.perf_counter()
        self._draw(seconds)
        self._drawing += (time.perf_counter() - worked - self._drawing) / 8
        kit.capture.tick(seconds)
        people = editor.participants and editor.participants.wire.people
        if kit.do_later_deeds() or self._router.busy or kit.settling or people is not self._people:
            self._aftermath, self._people = _AFTERMATH, people
        self._dress_window()
        return self._rest()

    def _draw(self, seconds: float) -> None:
        io, size = imgui.get_io(), self.window.get_framebuffer_size()
        io.display_size, io.delta_time = imgui.ImVec2(*size), max(seconds, 1e-4)
        imgui.new_frame()
        self._panels.draw(size)
        imgui.render()
        with self.device:
            Screen(self.device, size).clear(self.kit.colours.panel)
        if not self.editor.duel:
            with self.editor.messages.guarded():
                self._canvas.show(self.kit, size[1])
        self._painter.paint(imgui.get_draw_data(), size)
        self.window.flip()

    def _rest(self) -> float:
        editor, kit = self.editor, self.kit
        kept = editor.tab.autosave()
        self._aftermath -= 1
        if self._aftermath > 0 or kit.capture.take or not (editor.duel or self._canvas.up_to_date):
            return 0.0
        if editor.screen.next_tick_in:
            editor.settings_file.save()
        if not kept:
            kit.redraw_in(0.25)
        return min(editor.screen.next_tick_in, kit.patience)

    def _dress_window(self) -> None:
        editor, window = self.editor, self.window
        caption = plain(f"{editor.screen.title} - glife", 200)
        if caption != window.caption:
            window.set_caption(caption)
        if editor.appearance.full_screen != window.fullscreen:
            set_full_screen(window, editor.appearance.full_screen)
        if self._remembers_size and not window.fullscreen:
            editor.settings.window = [
                round(side / window.scale) for side in window.get_framebuffer_size()
            ]
        if editor.tab.controller.pointer:
            cursor = window.CURSOR_SIZE if editor.tools.tool == "pan" else window.CURSOR_CROSSHAIR
        else:
            typing = imgui.get_mouse_cursor() == imgui.MouseCursor_.text_input
            cursor = window.CURSOR_TEXT if typing else window.CURSOR_DEFAULT
        if cursor != self._cursor:
            window.set_mouse_cursor(window.get_system_mouse_cursor(cursor))
            self._cursor = cursor

    def _wake(self) -> None:
        self._aftermath = _AFTERMATH
        self._schedule(0)

    def _schedule(self, seconds: float) -> None:
        now = time.perf_counter()
        if (due := max(now + seconds, self._last + _FRAME)) < self._due:
            self._due = due
            pyglet.clock.unschedule(self._on_clock)
            pyglet.clock.schedule_once(self._on_clock, due - now)

    def _on_clock(self, _: float) -> None:
        self._due = math.inf
        rest = self.frame()
        if self.editor.closing:
            pyglet.app.exit()
        else:
            self._schedule(rest)


def _imgui_context(clipboard: SystemClipboard) -> imgui.internal.Context:
    context = imgui.create_context()
    imgui.set_current_context(context)
    io, platform = imgui.get_io(), imgui.get_platform_io()
    io.set_ini_filename(None)
    io.config_flags |= imgui.ConfigFlags_.nav_enable_keyboard
    # The router paces the input, and Cmd arrives as Ctrl.
    io.config_input_trickle_event_queue = io.config_mac_osx_behaviors = False
    io.config_input_text_cursor_blink = False  # It would keep the window awake.
    platform.platform_get_clipboard_text_fn = lambda _: clipboard.text_or_nothing()
    platform.platform_set_clipboard_text_fn = lambda _, text: clipboard.set_clipboard_text(text)
    return context
