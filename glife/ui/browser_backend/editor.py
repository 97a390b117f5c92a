"""The editor for a web page, and the loop that makes its frames only while something changes.

The editor outlives any connection. A page that reloads, or comes back after a day, finds it as it
was left. A *viewer* is one connection from a page.
"""

import collections
import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

import msgspec

from glife.editor import Editor
from glife.editor.settings import SettingsFile
from glife.engine import EngineName, iter_autotune_kernels
from glife.formats import ReadResult
from glife.gl import Device
from glife.render import Size
from glife.system import GlifeError, ResourceError, run_to_end
from glife.system.private_folders import private_folder
from glife.system.tasks import settle
from glife.ui.app import EditorApp
from glife.ui.backend import (
    MIN_FRAME_SECONDS,
    Backend,
    Cursor,
    Event,
    KeyPress,
    MouseButton,
    OffscreenTarget,
)
from glife.ui.browser_backend import transfers
from glife.ui.browser_backend.viewer import Close, Send, Viewer
from glife.web import messages

_T = TypeVar("_T")

_FIRST_SIZE = 1280, 720  # In pixels, until a page says otherwise.
_MAX_QUEUED_EVENTS = 10_000
_MAX_WAIT_SECONDS = 1.0  # On Windows, Ctrl+C cannot interrupt a wait.


class BrowserEditor(Backend):
    """An `EditorApp` that draws off screen, for whichever page connected last.

    It is that app's `Backend` and its `Browser`. One thread makes it, and calls `open`, `run` and
    `close`. Any thread may call `connect`, `call` and `stop`. `is_guest` keeps its user to a shared
    board, and the other arguments are those of `EditorApp`.
    """

    def __init__(
        self,
        device: Device,
        settings_file: SettingsFile,
        *,
        memory: int | None = None,
        engine_name: EngineName | None = None,
        threads: int | None = None,
        is_guest: bool = False,
    ) -> None:
        self.is_guest = is_guest
        self.is_apple = False
        self._device = device
        self._wake = threading.Event()
        self._lock = threading.RLock()  # It guards the events, the calls and the clipboard.
        self._events: list[Event] = []
        self._calls: collections.deque[Callable[[], object]] = collections.deque()
        self._is_stopping = False
        self._is_closed = False
        self._viewer: Viewer | None = None
        self._size_and_scale: tuple[Size, float] = _FIRST_SIZE, 1.0
        self._fits_to_first_page = False  # Whether the view was fitted before any page had a size.
        self._window_state = messages.WindowState()
        self._sent_window_state: tuple[Viewer, messages.WindowState] | None = None
        self._clipboard_text = ""
        self._clipboard_is_fresh = False  # Whether its text came with the input being handled.
        self._on_clipboard_text: Callable[[], object] | None = None
        self._has_acted_since_asking = False  # Whether a key or a click came after that request.
        with contextlib.ExitStack() as stack:
            self.folder = stack.enter_context(private_folder())
            limit = transfers.MAX_GUEST_UPLOAD_BYTES if is_guest else transfers.MAX_UPLOAD_BYTES
            self.uploads = transfers.Uploads(self.folder / "received", limit)
            self.downloads = transfers.Downloads(self.folder / "to-send")
            self._target = OffscreenTarget(device, _FIRST_SIZE)
            stack.callback(lambda: self._target.release())
            # A frame that no page will see is drawn here, which costs little.
            self._unseen_target = OffscreenTarget(device, (1, 1))
            stack.callback(self._unseen_target.release)
            self._shown_to: Viewer | None = None  # Who gets the frame that is being drawn.
            run_to_end(iter_autotune_kernels(device))
            self.app = EditorApp(
                device,
                self,
                settings_file,
                _FIRST_SIZE,
                memory=memory,
                engine_name=engine_name,
                threads=threads,
                browser=self,
            )
            stack.callback(self.app.close)
            self._resources = stack.pop_all()

    # For the editor's own thread.

    def open(
        self,
        read_result: ReadResult,
        source: str | None = None,
        *,
        run: bool,
        on_open: Callable[[Editor], object] | None = None,
    ) -> None:
        """Open the first pattern, as `EditorApp.open` does."""
        self.frame()
        self.app.open(read_result, source, run=run, on_open=on_open)
        self._fits_to_first_page = self.app.editor.tab.viewport.awaits_layout

    def run(self, until: Callable[[], bool] = lambda: False) -> None:
        """Make frames until the user quits, `stop` is called, or `until` returns true."""
        next_frame_at = 0.0
        while not (self._is_stopping or self.app.editor.closing or until()):
            seconds_left = next_frame_at - time.monotonic()
            was_woken = self._wake.wait(min(seconds_left, _MAX_WAIT_SECONDS))
            if not was_woken and time.monotonic() < next_frame_at:
                continue
            self._wake.clear()
            self._run_calls()
            started = time.monotonic()
            delay = self.frame()
            next_frame_at = time.monotonic() + delay
            self._run_calls_until(started + MIN_FRAME_SECONDS)

    def frame(self) -> float:
        """Make one frame from the input so far. Return the seconds until another is needed."""
        viewer = self._viewer
        has_page = viewer is not None and viewer.is_connected and viewer.has_size
        size, scale = self._size_and_scale
        if has_page and self._fits_to_first_page:
            self._fit_to_first_page(size, scale)
        self._shown_to = viewer if viewer and has_page and viewer.stream.accepts_frame() else None
        if self._shown_to and size != self._target.size:
            self._target.release()
            self._target = OffscreenTarget(self._device, size)
        target = self._target if self._shown_to else self._unseen_target
        delay = self.app.frame(self._take_events(), target.gl_name, size, scale)
        with self._lock:
            if not (self._events or self.app.has_queued_events):
                self._clipboard_is_fresh = False
        self._update_window_state(wants_text=self.app.wants_text)
        if viewer and (viewer, self._window_state) != self._sent_window_state:
            self._sent_window_state = viewer, self._window_state
            viewer.send(self._window_state)
        return 0.0 if self._events else delay

    def close(self) -> None:
        """Shut the editor down, and tell any page so. Closing twice is harmless."""
        with self._lock:
            self._is_closed = True
        self._run_calls()
        if self._viewer:
            self._viewer.drop("the editor has closed")
        self._resources.close()

    # For any thread.

    def connect(self, send: Send, close: Close) -> Viewer:
        """Show the editor in a page that has just connected, and no longer in any other.

        `send` queues a message for the page, and `close` ends the connection with a reason.
        """
        if self._viewer:
            self._viewer.drop("the editor has been opened in another page")
        self._on_clipboard_text = None  # The new page has not been asked.
        self._viewer = Viewer(self, send, close)
        return self._viewer

    def call(self, function: Callable[[], _T]) -> Future[_T]:
        """Have the editor's thread call a function between two frames, and return its Future."""
        outcome: Future[_T] = Future()

        def call() -> None:
            if outcome.set_running_or_notify_cancel():
                settle(outcome, function)

        if not self._queue_call(call):
            outcome.set_exception(ResourceError("the editor has closed"))
        return outcome

    def stop(self) -> None:
        """Make `run` return. Unsaved work is kept for recovery."""
        self._is_stopping = True
        self._wake.set()

    def request_frame(self) -> None:
        self._wake.set()

    # For a viewer, as `ViewedEditor` describes.

    def add_events(self, *events: Event, is_repeat: bool = False) -> bool:
        with self._lock:
            # Otherwise a held key would go on acting long after it was released.
            if is_repeat and (self._events or self.app.has_queued_events):
                return True
            self._events += events
            if any(isinstance(event, KeyPress | MouseButton) for event in events):
                self._has_acted_since_asking = True
            has_room = len(self._events) <= _MAX_QUEUED_EVENTS
            if not has_room:
                self._events.clear()
        self._wake.set()
        return has_room

    def resize(self, resize: messages.Resize) -> None:
        self._size_and_scale = (resize.width, resize.height), resize.scale
        self.is_apple = resize.is_apple

    def store_clipboard_text(self, text: str, key: KeyPress | None) -> bool:
        with self._lock:
            self._clipboard_text = text
            waiting = self._on_clipboard_text
            self._on_clipboard_text = None
            self._clipboard_is_fresh = bool(waiting or key)
            # The page may have asked for the key only in order to get the text. Once the user has
            # gone on to something else, the key just pastes.
            if waiting and not (key and self._has_acted_since_asking):
                self._call_and_report_errors(waiting)
                return True
            return self.add_events(key) if key else True

    def leave_full_screen(self) -> None:
        def leave() -> None:
            if self.app.editor.appearance.full_screen:
                self.app.editor.appearance.toggle_full_screen()

        self._call_and_report_errors(leave)

    def show_error(self, error: GlifeError) -> None:
        self._queue_call(lambda: self.app.editor.messages.show_error(str(error)))

    # For the app, as `Backend` and `Browser` describe.

    def set_title(self, title: str) -> None:
        self._update_window_state(title=title)

    def set_cursor(self, cursor: Cursor) -> None:
        self._update_window_state(cursor=cursor)

    def set_full_screen(self, full_screen: bool) -> None:
        self._update_window_state(full_screen=full_screen)

    def present(self) -> None:
        """Read back the frame that has just been drawn, and give it to the page's stream."""
        if self._shown_to:
            self._shown_to.stream.submit(self._target.read_rgba(), self._target.size)

    def get_clipboard_text(self) -> str:
        return self._clipboard_text

    def set_clipboard_text(self, text: str) -> None:
        self._clipboard_text = text
        self._send(messages.SetClipboard(), text.encode())

    def refresh_clipboard(self, then: Callable[[], object]) -> None:
        if self._clipboard_is_fresh:
            then()
        else:
            self._has_acted_since_asking = False
            self._on_clipboard_text = then
            self._send(messages.GetClipboard())

    def ask_to_upload(self, extensions: tuple[str, ...]) -> None:
        self._send(messages.PickFile(extensions))

    def download(self, path: Path, on_received: Callable[[], object]) -> None:
        self.downloads.add(path, lambda: self._call_and_report_errors(on_received))

    def _send(self, message: messages.Message, payload: bytes = b"") -> None:
        if self._viewer:
            self._viewer.send(message, payload)

    def _update_window_state(self, **changes: object) -> None:
        self._window_state = msgspec.structs.replace(self._window_state, **changes)

    def _take_events(self) -> list[Event]:
        """Return the input for the next frame. It waits here while the app is behind with any."""
        if self.app.has_queued_events:
            return []
        with self._lock:
            events = self._events
            self._events = []
        return events

    def _fit_to_first_page(self, size: Size, scale: float) -> None:
        """Fit the pattern again, since it was opened before the size of the view was known."""
        self._fits_to_first_page = False
        self._shown_to = None
        self.app.frame([], self._unseen_target.gl_name, size, scale)
        tab = self.app.editor.tab
        tab.viewport.fit(tab.scene_bounds)
        tab.viewport.jump_to_target()

    def _call_and_report_errors(self, function: Callable[[], object]) -> None:
        """Have the editor's thread call a function, and show the user any error."""

        def call() -> None:
            with self.app.editor.messages.report_errors():
                function()

        self._queue_call(call)

    def _queue_call(self, function: Callable[[], object]) -> bool:
        """Queue a call for the editor's thread. Return False if the editor has closed."""
        with self._lock:
            if self._is_closed:
                return False
            self._calls.append(function)
        self._wake.set()
        return True

    def _run_calls(self) -> None:
        """Make the calls that other threads have queued so far."""
        for _ in range(len(self._calls)):
            self._calls.popleft()()

    def _run_calls_until(self, deadline: float) -> None:
        """Pass the time before another frame is allowed, making any calls without delay."""
        was_woken = False
        while (seconds_left := deadline - time.monotonic()) > 0:
            if self._wake.wait(seconds_left):
                was_woken = True
                self._wake.clear()
                self._run_calls()
        if was_woken:
            self._wake.set()
