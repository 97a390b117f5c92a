"""The whole editor as a function from input events to frames. It needs OpenGL, but no window.

The *canvas* is the area that shows the cells, and the *panels* are the imgui menus and bars round
it. A *back end* supplies the input and shows the frames. A *job* is a long task, such as opening a
file, that is done a little in each frame.
"""

import contextlib
import math
import threading
import time
import weakref
from collections.abc import Callable, Sequence

from imgui_bundle import imgui

from glife.editor import Actions, Capture, Editor, Storyboard
from glife.editor.browser import Browser
from glife.editor.commands import loading, opening
from glife.editor.settings import SettingsFile
from glife.engine import EngineName, engine_for
from glife.formats import ReadResult
from glife.gl import Device
from glife.render import Size
from glife.system import run_to_end
from glife.ui.backend import Backend, Cursor, Event, FramebufferRegion
from glife.ui.canvas import Canvas
from glife.ui.context import UiContext
from glife.ui.imgui_renderer import ImguiRenderer
from glife.ui.panels import Panels
from glife.ui.routing import EventRouter
from glife.ui.text import sanitise

_LAYOUT_FRAMES = 3  # The number of frames that imgui needs to lay out what has just changed.
_MIN_IMGUI_SECONDS = 1e-4  # The least time step that imgui is given, since it refuses a step of 0.
_MAX_TITLE_LENGTH = 200  # Characters in the window's title.
_AUTOSAVE_RETRY_SECONDS = 0.25  # The longest wait for a frame while an autosave is still owed.
_MAX_SECONDS_AFTER_IDLE = 1 / 60  # The longest time step of the first frame after being idle.

# *Work* is running the pattern and any job. Its time budget in each frame is this fraction of the
# time that drawing takes, clamped between the two limits.
_WORK_TO_DRAWING_RATIO = 0.8
_MIN_WORK_SECONDS = 0.008
_MAX_WORK_SECONDS = 0.05
_DRAWING_AVERAGE_FRAMES = 8  # Roughly how many frames the drawing time is averaged over.

# imgui's current context belongs to the process, so only one thread at a time may use imgui.
_IMGUI_LOCK = threading.RLock()


class EditorApp:
    """An `Editor` with its panels and canvas, which a back end drives by calling `frame`.

    Several apps can live in one process, and take turns to make frames if they have threads of
    their own. Those on one thread can share an OpenGL device.

    `size` is a first guess at the frames' size in pixels. `clock` returns the time in seconds,
    which paces runs and animation. `engine_name` names the first *engine*, the algorithm that steps
    the cells, and None means "auto". `memory` is the engine's budget in bytes, and `threads` the
    most threads that it steps with. For either, None means the default. `browser` is the web page
    that shows the frames, if they are not shown in a desktop window.
    """

    def __init__(
        self,
        device: Device,
        backend: Backend,
        settings_file: SettingsFile,
        size: Size,
        *,
        memory: int | None = None,
        engine_name: EngineName | None = None,
        threads: int | None = None,
        browser: Browser | None = None,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._device = device
        self._backend = backend
        self._clock = clock
        self._last_frame_at = clock()
        self._drawing_seconds = 0.0  # A running average.
        self._extra_frames = _LAYOUT_FRAMES  # Still to be drawn, even if nothing else changes.
        self._last_size_and_scale: tuple[Size, float] | None = None
        self._last_people: object = None  # The list of participants that the panels last showed.
        self._title = ""
        self._cursor: Cursor | None = None
        self._full_screen = False
        self._wants_text = False
        with _IMGUI_LOCK, contextlib.ExitStack() as stack:
            self.editor = Editor(
                lambda pattern, name: engine_for(
                    pattern, device, name, memory, threads=threads, switchable=True
                ),
                backend,
                settings_file,
                size,
                memory,
                engine_name,
                backend.request_frame,
                browser,
            )
            stack.callback(self.editor.shut_down)
            self._last_ticked_tab = self.editor.tab
            self._imgui_context = _create_imgui_context()
            stack.callback(imgui.destroy_context, self._imgui_context)
            self._imgui_renderer = ImguiRenderer(device)
            stack.callback(self._imgui_renderer.release)
            self._canvas = Canvas(device, self.editor)
            stack.callback(self._canvas.release)
            self._capture = Capture(self.editor, self._canvas.render_to_array)
            stack.callback(self._capture.close)
            storyboard = Storyboard(self.editor)
            self.actions = Actions(self.editor, self._capture, storyboard)
            self.ui = UiContext(
                self.editor, self.actions, self._capture, storyboard, self._imgui_renderer
            )
            self._panels = Panels(self.ui)
            stack.callback(self._panels.close)
            self._router = EventRouter(self.ui)
            self._resources = stack.pop_all()

    @property
    def has_queued_events(self) -> bool:
        """Whether events from earlier frames are still waiting to be handled."""
        return self._router.has_queued_events

    @property
    def wants_text(self) -> bool:
        """Whether a text field had the keyboard at the end of the last frame."""
        return self._wants_text

    def open(
        self,
        read_result: ReadResult,
        source: str | None = None,
        *,
        run: bool,
        on_open: Callable[[Editor], object] | None = None,
    ) -> None:
        """Open the first pattern, and offer to recover work that an earlier process left unsaved.

        Call `frame` once first, since the view is fitted to the canvas, which a frame lays out.
        `read_result` holds the pattern, `source` is the file or pattern name that the user gave,
        and `run` starts it running. If `on_open` is given, it is called with the editor and no
        recovery is offered, so that no dialog covers what it starts, such as a two-player game.
        """
        editor = self.editor
        with editor.messages.claim_notices():
            run_to_end(loading.iter_open_document(editor.tab, read_result, source))
            if source is None and run and not on_open:  # The user did not choose this pattern.
                editor.tab.mark_as_preview()
            if on_open:
                on_open(editor)
            for text in read_result.notes:
                editor.messages.show(text)
            if not on_open:
                editor.tab.session.set_running(run or editor.tab.session.running)
            if not (on_open or editor.is_browser_guest):
                editor.guide.offer_if_first_start()
                opening.offer_recovery(editor, editor.tab.recovery.find_orphans())
        self._extra_frames = _LAYOUT_FRAMES

    def frame(self, events: Sequence[Event], target: int, size: Size, scale: float) -> float:
        """Handle new events, update the editor and draw. Return the seconds until the next frame.

        `target` is the OpenGL name of a framebuffer of the device, and `size` is its size. `scale`
        is 2 on a screen with twice the usual pixel density. The result is infinite when idle.
        """
        now = self._clock()
        seconds = now - self._last_frame_at
        self._last_frame_at = now
        if events or (size, scale) != self._last_size_and_scale:
            self._extra_frames = _LAYOUT_FRAMES
            self._last_size_and_scale = size, scale
        with _IMGUI_LOCK, self.editor.messages.claim_notices():
            _make_imgui_current(self._imgui_context, self._backend)
            self.ui.update_style(scale)
            self._update_editor(events, seconds)
            self._draw(target, size, seconds)
            self._capture.tick(seconds)
            self._run_deferred()
            self._update_title_and_cursor()
            self._wants_text = imgui.get_io().want_text_input
            return self._finish_frame()

    def close(self) -> None:
        """Shut the editor down, and free all but the device. Closing twice is harmless."""
        with _IMGUI_LOCK:
            self._resources.close()

    def _update_editor(self, events: Sequence[Event], seconds: float) -> None:
        """Route the events, and give the editor its share of the frame's time.

        `seconds` is the time since the last frame.
        """
        editor = self.editor
        if editor.participants:  # A shared board keeps its own time.
            was_idle = not editor.tab.viewport.moving
        else:
            was_idle = editor.next_shown_tick_in == math.inf
        self._router.route(events)
        has_switched_tab = editor.tab is not self._last_ticked_tab
        self._last_ticked_tab = editor.tab
        # A zoom or a run that began or resumed just now has not had the time since the last frame.
        if was_idle or has_switched_tab:
            seconds = min(seconds, _MAX_SECONDS_AFTER_IDLE)
        budget = _WORK_TO_DRAWING_RATIO * self._drawing_seconds
        editor.tick(seconds, min(max(budget, _MIN_WORK_SECONDS), _MAX_WORK_SECONDS))

    def _draw(self, target: int, size: Size, seconds: float) -> None:
        """Build the imgui frame, draw the cells and then the panels, and time all of that.

        `target` and `size` are as for `frame`, and `seconds` is the time since the last frame.
        """
        started = time.perf_counter()
        io = imgui.get_io()
        io.display_size = imgui.ImVec2(*size)
        io.delta_time = max(seconds, _MIN_IMGUI_SECONDS)
        imgui.new_frame()
        self._panels.draw(size)
        imgui.render()
        whole_frame = FramebufferRegion(self._device, target, size)
        with self._device:
            whole_frame.clear(self.ui.colours.panel)
        if not self.editor.duel:
            with self.editor.messages.report_errors():
                self._canvas.draw(self.ui, self._panels.minimap.camera, target, size[1])
        self._imgui_renderer.render(imgui.get_draw_data(), whole_frame)
        self._backend.present()
        elapsed = time.perf_counter() - started
        self._drawing_seconds += (elapsed - self._drawing_seconds) / _DRAWING_AVERAGE_FRAMES

    def _run_deferred(self) -> None:
        """Call the callbacks that the panels queued while the imgui frame was being built.

        Also ask for more frames if the layout may be about to change.
        """
        participants = self.editor.participants
        people = participants.endpoint.people if participants else None
        scheduler = self.ui.scheduler
        ran_any = scheduler.run_deferred()
        has_pending_input = self._router.is_busy or scheduler.input_hold_frames
        if ran_any or has_pending_input or people is not self._last_people:
            self._extra_frames = _LAYOUT_FRAMES
            self._last_people = people

    def _update_title_and_cursor(self) -> None:
        """Pass on to the back end any change to the title, to full screen or to the cursor."""
        title = sanitise(f"{self.editor.active_screen.title} - glife", _MAX_TITLE_LENGTH)
        if title != self._title:
            self._title = title
            self._backend.set_title(title)
        if self.editor.appearance.full_screen != self._full_screen:
            self._full_screen = self.editor.appearance.full_screen
            self._backend.set_full_screen(self._full_screen)
        cursor = self._choose_cursor()
        if cursor != self._cursor:
            self._cursor = cursor
            self._backend.set_cursor(cursor)

    def _choose_cursor(self) -> Cursor:
        """Return the shape that the mouse pointer should have where it is now."""
        if imgui.get_mouse_cursor() == imgui.MouseCursor_.resize_all:  # Over a label.
            return "move"
        if self.editor.tab.controller.pointer:
            return "move" if self.editor.tools.tool == "pan" else "crosshair"
        return "text" if imgui.get_mouse_cursor() == imgui.MouseCursor_.text_input else "arrow"

    def _finish_frame(self) -> float:
        """Autosave, save the settings unless busy, and return the seconds until the next frame."""
        editor = self.editor
        autosaved = editor.autosave()
        self._extra_frames -= 1
        canvas_is_behind = not (editor.duel or self._canvas.is_up_to_date)
        if self._extra_frames > 0 or self._capture.live_recording or canvas_is_behind:
            return 0.0
        next_tick_in = editor.next_tick_in
        if next_tick_in > 0:
            editor.settings_file.save()
        if not autosaved:
            self.ui.scheduler.redraw_in(_AUTOSAVE_RETRY_SECONDS)
        return min(next_tick_in, self.ui.scheduler.redraw_timeout)


def _create_imgui_context() -> imgui.internal.Context:
    """Create and configure an imgui context, and make it current."""
    context = imgui.create_context()
    imgui.set_current_context(context)
    io = imgui.get_io()
    io.set_ini_filename(None)
    io.config_flags |= imgui.ConfigFlags_.nav_enable_keyboard
    io.config_input_trickle_event_queue = False  # The router paces the input.
    io.config_mac_osx_behaviors = False  # Cmd arrives as Ctrl.
    io.config_input_text_cursor_blink = False  # It would keep the window awake.
    return context


def _make_imgui_current(context: imgui.internal.Context, backend: Backend) -> None:
    """Make imgui use this context, and this back end's clipboard in its text fields."""
    # imgui keeps the functions below after the editor has closed, and must not keep the editor too.
    backend = weakref.proxy(backend)

    def get_clipboard_text(_: object) -> str:
        try:
            return backend.get_clipboard_text()
        except UnicodeError:
            return ""

    imgui.set_current_context(context)
    # imgui_bundle keeps one pair of these functions for the process, not one for each context.
    platform = imgui.get_platform_io()
    platform.platform_get_clipboard_text_fn = get_clipboard_text
    platform.platform_set_clipboard_text_fn = lambda _, text: backend.set_clipboard_text(text)
