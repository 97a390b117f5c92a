"""The editor in a pyglet window, which makes frames only while something changes."""

import contextlib
import math
import sys
import time
from collections.abc import Callable

import pyglet

from glife.editor import Editor
from glife.editor.settings import SettingsFile
from glife.engine import EngineName
from glife.formats import ReadResult
from glife.render import Size, find_theme
from glife.system.files import home_folder
from glife.ui.app import EditorApp
from glife.ui.backend import WINDOW_FRAMEBUFFER, Backend, Cursor
from glife.ui.pyglet_backend.input import InputHandler, Waker
from glife.ui.pyglet_backend.macos import loop_interval, signals_end_the_loop
from glife.ui.pyglet_backend.trial_screen import run_kernel_trials
from glife.ui.pyglet_backend.window import device_of, open_window, set_full_screen

_MIN_FRAME_SECONDS = 1 / 120  # Limits the frame rate where there is no vertical sync.


class EditorWindow(Backend):
    """A desktop window with an `EditorApp` in it, and the loop that schedules its frames.

    A `size` or `theme` of None is taken from the settings. Only a size that came from the settings
    is written back to them when the window is resized.
    """

    def __init__(
        self,
        size: Size | None,
        theme: str | None,
        memory: int | None,
        engine_name: EngineName | None = None,
    ) -> None:
        self._remembers_size = size is None
        self._last_frame_at = time.perf_counter()
        self._next_frame_at = math.inf
        settings_file = SettingsFile(home_folder())
        width, height = size or settings_file.settings.window
        theme = theme or settings_file.settings.theme
        with contextlib.ExitStack() as stack:
            self.window = open_window((int(width), int(height)))
            stack.callback(self.window.close)
            self.device = device_of(self.window)
            stack.callback(self.device.close)
            notices = run_kernel_trials(self.window, self.device, find_theme(theme))
            self._waker = Waker(self._schedule_frame)
            self.app = EditorApp(
                self.device,
                self,
                settings_file,
                self.window.get_framebuffer_size(),
                memory=memory,
                engine_name=engine_name,
            )
            stack.callback(self.app.close)
            self.app.editor.appearance.choose_theme(theme)
            for text in notices:
                self.app.editor.messages.show(text)
            self._input = InputHandler(
                self.window, self._schedule_frame, lambda: self.app.has_queued_events
            )
            stack.callback(pyglet.clock.unschedule, self._on_frame_due)
            self._resources = stack.pop_all()

    def open(
        self,
        reading: ReadResult,
        source: str | None = None,
        *,
        run: bool,
        then: Callable[[Editor], object] | None = None,
    ) -> None:
        """Open the first pattern, as `EditorApp.open` does. If that fails, close the window."""
        try:
            self.frame()
            self.app.open(reading, source, run=run, then=then)
        except BaseException:
            self.close()
            raise

    def run(self) -> None:
        """Handle input and make frames until the user quits, and then close the window."""
        with signals_end_the_loop():
            try:
                self._schedule_frame()
                pyglet.app.run(loop_interval(_MIN_FRAME_SECONDS))
            finally:
                self.close()

    def frame(self) -> float:
        """Make one frame from the input so far. Return the seconds until another is needed."""
        window = self.window
        self._last_frame_at = time.perf_counter()
        window.switch_to()
        size = window.get_framebuffer_size()
        if self._remembers_size and not window.fullscreen:
            self.app.editor.settings.window = [round(side / window.scale) for side in size]
        return self.app.frame(self._input.take_events(), WINDOW_FRAMEBUFFER, size, window.scale)

    def close(self) -> None:
        """Shut the editor down and close the window. Closing twice is harmless."""
        self._resources.close()

    def set_title(self, title: str) -> None:
        self.window.set_caption(title)

    def set_cursor(self, cursor: Cursor) -> None:
        window = self.window
        pyglet_names = {
            "arrow": window.CURSOR_DEFAULT,
            "text": window.CURSOR_TEXT,
            "crosshair": window.CURSOR_CROSSHAIR,
            "move": window.CURSOR_SIZE,
        }
        window.set_mouse_cursor(window.get_system_mouse_cursor(pyglet_names[cursor]))

    def set_full_screen(self, full_screen: bool) -> None:
        set_full_screen(self.window, full_screen)

    def present(self) -> None:
        self.window.flip()

    def request_frame(self) -> None:
        self._waker.wake()

    def get_clipboard_text(self) -> str:
        return str(self.window.get_clipboard_text() or "")

    def set_clipboard_text(self, text: str) -> None:
        # On X11 pyglet takes the length in characters for the length in bytes, and cuts the rest.
        extra_bytes = len(text.encode()) - len(text) if sys.platform == "linux" else 0
        self.window.set_clipboard_text(text + " " * extra_bytes)

    def _schedule_frame(self, delay: float = 0.0) -> None:
        """Have a frame made in `delay` seconds, unless one is due sooner."""
        now = time.perf_counter()
        due = max(now + delay, self._last_frame_at + _MIN_FRAME_SECONDS)
        if due < self._next_frame_at:
            self._next_frame_at = due
            pyglet.clock.unschedule(self._on_frame_due)
            pyglet.clock.schedule_once(self._on_frame_due, due - now)

    def _on_frame_due(self, _: float) -> None:
        """Make the frame that was scheduled, and then schedule the next one or quit."""
        self._next_frame_at = math.inf
        delay = self.frame()
        if self.app.editor.closing:
            pyglet.app.exit()
        else:
            self._schedule_frame(delay)
