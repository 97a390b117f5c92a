"""The editor in a pyglet window, which makes frames only while something changes.

A *device* is an OpenGL context that glife computes and draws with. *Autotuning* tests and times
the shaders that step the cells, once for each graphics driver, to choose the fastest. A *logical
pixel* is one pixel at the usual screen density.
"""

import contextlib
import itertools
import math
import sys
import time
from collections.abc import Callable
from logging.handlers import BufferingHandler
from typing import Any

import pyglet
from imgui_bundle import imgui

from glife.editor import Editor
from glife.editor.settings import SettingsFile
from glife.engine import EngineName, iter_autotune_kernels
from glife.formats import ReadResult
from glife.gl import Device, Screen
from glife.render import Size, Theme, find_theme
from glife.system.errors import LOG
from glife.system.files import home_folder
from glife.ui import style
from glife.ui.app import EditorApp
from glife.ui.backend import MIN_FRAME_SECONDS, WINDOW_FRAMEBUFFER, Backend, Cursor
from glife.ui.imgui_renderer import ImguiRenderer
from glife.ui.pyglet_backend.input import InputHandler, Waker
from glife.ui.pyglet_backend.macos import end_loop_on_signal, loop_interval
from glife.ui.pyglet_backend.window import device_of, open_window, set_full_screen

# The progress screen for autotuning.

_PROGRESS_BAR_WIDTH = 360  # Logical pixels.


class WindowClosedError(Exception):
    """An exception for a window that the user closed before the editor had opened in it."""


def autotune_kernels_with_progress(window: Any, device: Device, theme: Theme) -> list[str]:
    """Autotune the device's kernels if need be, with a progress bar, and return any warnings.

    `window` is the pyglet window that shows the bar, and `theme` is the bar's colour scheme.
    """
    autotuning = iter_autotune_kernels(device)
    first_fraction = next(autotuning, None)
    if first_fraction is None:
        return []
    closed = False
    log_buffer = BufferingHandler(capacity=sys.maxsize)

    def on_close() -> Any:
        nonlocal closed
        closed = True
        return pyglet.event.EVENT_HANDLED

    with contextlib.ExitStack() as stack:
        LOG.addHandler(log_buffer)
        stack.callback(LOG.removeHandler, log_buffer)
        window.push_handlers(on_close=on_close)
        stack.callback(window.pop_handlers)
        context = imgui.create_context()
        stack.callback(imgui.destroy_context, context)
        imgui.set_current_context(context)
        imgui.get_io().set_ini_filename(None)
        imgui_renderer = ImguiRenderer(device)
        stack.callback(imgui_renderer.release)
        style.add_fonts()
        background = style.apply_style(theme, window.scale).canvas
        # The first frame is drawn twice, because imgui needs one for its layout.
        for fraction_done in itertools.chain([first_fraction, first_fraction], autotuning):
            window.dispatch_events()
            if closed:
                raise WindowClosedError
            window.switch_to()
            size = window.get_framebuffer_size()
            screen = Screen(device, size)
            with device:
                screen.clear(background)
            draw_data = _build_progress_frame(fraction_done or 0.0, size, window.scale)
            imgui_renderer.render(draw_data, screen)
            window.flip()
    return [record.getMessage() for record in log_buffer.buffer]


def _build_progress_frame(
    fraction_done: float, size: tuple[int, int], scale: float
) -> imgui.ImDrawData:
    """Build an imgui frame with the progress bar in the middle, and return what to draw.

    `size` is the framebuffer's size in pixels. `scale` is its pixels per logical pixel.
    """
    imgui.get_io().display_size = imgui.ImVec2(*size)
    imgui.new_frame()
    imgui.set_next_window_pos((size[0] / 2, size[1] / 2), pivot=(0.5, 0.5))
    flags = imgui.WindowFlags_
    imgui.begin(
        "Autotuning", flags=flags.no_decoration | flags.always_auto_resize | flags.no_inputs
    )
    imgui.text("Checking and timing this graphics device")
    imgui.progress_bar(fraction_done, (_PROGRESS_BAR_WIDTH * scale, 0), "")
    imgui.text_disabled("This is done once for each driver.")
    imgui.end()
    imgui.render()
    return imgui.get_draw_data()


# The editor's window.


class EditorWindow(Backend):
    """A desktop window with an `EditorApp` in it, and the loop that schedules its frames.

    `size` is the window's size in logical pixels, and `theme` names a colour scheme. Either, if
    None, is taken from the user's settings. If `size` is None, resizing the window updates those
    settings. `engine_name` names the algorithm that steps the cells, and None means "auto".
    `memory` is that engine's budget in bytes, and `threads` the most threads that it steps with.
    For either, None means the default.
    """

    def __init__(
        self,
        size: Size | None,
        theme: str | None,
        memory: int | None,
        engine_name: EngineName | None = None,
        threads: int | None = None,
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
            notices = autotune_kernels_with_progress(self.window, self.device, find_theme(theme))
            self._waker = Waker(self._schedule_frame)
            self.app = EditorApp(
                self.device,
                self,
                settings_file,
                self.window.get_framebuffer_size(),
                memory=memory,
                engine_name=engine_name,
                threads=threads,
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
        read_result: ReadResult,
        source: str | None = None,
        *,
        run: bool,
        on_open: Callable[[Editor], object] | None = None,
    ) -> None:
        """Open the first pattern, which `read_result` holds. If that fails, close the window.

        `source` is the file or pattern name that the user gave, and `run` starts it running.
        `on_open` is called with the editor once the pattern is open.
        """
        try:
            self.frame()
            self.app.open(read_result, source, run=run, on_open=on_open)
        except BaseException:
            self.close()
            raise

    def run(self) -> None:
        """Handle input and make frames until the user quits, and then close the window."""
        with end_loop_on_signal():
            try:
                self._schedule_frame()
                pyglet.app.run(loop_interval(MIN_FRAME_SECONDS))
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
        """Show the frame that has just been drawn, by swapping buffers."""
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
        due = max(now + delay, self._last_frame_at + MIN_FRAME_SECONDS)
        if due < self._next_frame_at:
            self._next_frame_at = due
            pyglet.clock.unschedule(self._on_frame_due)
            pyglet.clock.schedule_once(self._on_frame_due, due - now)

    def _on_frame_due(self, _elapsed_seconds: float) -> None:
        """Make the frame that was scheduled, and then schedule the next one or quit."""
        self._next_frame_at = math.inf
        delay = self.frame()
        if self.app.editor.closing:
            pyglet.app.exit()
        else:
            self._schedule_frame(delay)
