"""The messages between a widget's editor and its views, which travel on the notebook's own comm.

A *view* is one place where the widget is displayed. Every view receives every message, so each
message names the view that it is for. The editor shows in the view that *attached* last.

While a cell runs, most kernels deliver nothing from the page: no input, and no acknowledgement of a
frame. The editor then *broadcasts*: it sends frames at a fixed pace, to any view that wants them.

| From | `kind` | Meaning |
| --- | --- | --- |
| a view | `attach`, `detach` | It wants the editor, or it has been removed from the page. |
| either | `data` | The buffer is one of `glife.web.messages`. Each end numbers its own from 0. |
| the editor | `lost` | A message from the view has gone missing, so it must attach again. |
| the editor | `dropped` | The view no longer has the editor, for some `reason`. |
"""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from glife.ui.browser_backend.editor import BrowserEditor
from glife.web import messages

# A function that sends a JSON object and some binary buffers to every view.
Publish = Callable[[dict[str, Any], list[bytes]], object]

_BROADCAST_AFTER_SECONDS = 0.4  # A cell that ends sooner than this needs no broadcast.
_MIN_BROADCAST_INTERVAL_SECONDS = 0.1
_BROADCAST_BYTES_PER_SECOND = 500_000
# After this long, the rate falls in inverse proportion to the time. If the browser has gone, the
# Jupyter server keeps every message for its return, and a cell may run for days.
_FULL_RATE_SECONDS = 60.0
# The other messages ask the page to do something, and wait until it can answer.
_BROADCAST_TYPES = "Greeting", "Frame", "WindowState"


class _Header(msgspec.Struct):
    """The part of any message that says what kind it is."""

    type: str


def _type_of(data: bytes) -> str:
    """Return the name of an encoded message's class."""
    return msgspec.json.decode(data[: data.index(b"\n")], type=_Header).type


class _Connection:
    """The editor's connection to the view with this id, or with None to any view."""

    def __init__(self, editor: BrowserEditor, publish: Publish, view: str | None) -> None:
        self.view = view
        self._publish = publish
        self._numbers = itertools.count()
        self._expected_numbers = itertools.count()  # Of the view's messages.
        self._send_lock = threading.Lock()  # It keeps the messages in the order of their numbers.
        self.viewer = editor.connect(self._send, self._tell_dropped)

    def receive(self, number: object, data: bytes) -> None:
        """Act on the view's next message, or if that has been skipped, have it attach again.

        A message can be lost with the connection to Jupyter. The stream would then wait for ever
        for an acknowledgement, or a stroke for its end.
        """
        if number == next(self._expected_numbers):
            self.viewer.receive(data)
        elif self.viewer.is_connected:
            self.end()
            self._publish({"kind": "lost", "view": self.view}, [])

    def end(self) -> None:
        """Disconnect, without telling the view."""
        self.viewer.disconnect()

    def _send(self, data: bytes) -> None:
        with self._send_lock:
            number = next(self._numbers)
            self._publish({"kind": "data", "view": self.view, "number": number}, [data])

    def _tell_dropped(self, reason: str) -> None:
        self._publish({"kind": "dropped", "view": self.view, "reason": reason}, [])


class _Broadcast(_Connection):
    """A connection that acknowledges its own frames, which are of the `size` given."""

    def __init__(self, editor: BrowserEditor, publish: Publish, size: messages.Resize) -> None:
        self._started_at = time.monotonic()
        self._ended = threading.Event()
        super().__init__(editor, publish, None)
        self.viewer.receive(messages.encode(size))

    def end(self) -> None:
        super().end()
        self._ended.set()

    def _send(self, data: bytes) -> None:
        message_type = _type_of(data)
        if message_type not in _BROADCAST_TYPES or self._ended.is_set():
            return
        super()._send(data)
        if message_type == "Frame":
            self.viewer.receive(messages.encode(messages.FrameShown()))
            # This holds up only the encoder's thread, which then takes the newest frame.
            self._ended.wait(broadcast_interval(len(data), time.monotonic() - self._started_at))


def broadcast_interval(frame_bytes: int, elapsed_seconds: float) -> float:
    """Return the seconds to wait after a frame, this long into a broadcast."""
    at_full_rate = max(frame_bytes / _BROADCAST_BYTES_PER_SECOND, _MIN_BROADCAST_INTERVAL_SECONDS)
    return at_full_rate * max(elapsed_seconds / _FULL_RATE_SECONDS, 1)


class Channel:
    """The connections between an editor and its views. Any thread may call its methods.

    `size` is that of a broadcast's frames, until a view has given its own. `on_unseen` is called
    when the view that has the editor is removed.
    """

    def __init__(
        self,
        editor: BrowserEditor,
        publish: Publish,
        size: messages.Resize,
        on_unseen: Callable[[], object],
    ) -> None:
        self._editor: BrowserEditor | None = editor
        self._publish = publish
        self._size = size
        self._on_unseen = on_unseen
        self._lock = threading.RLock()
        self._connection: _Connection | None = None
        self._view: str | None = None  # The last to attach, unless it has been removed since.
        # Whether a view may be on its way. A widget is not told when a layout displays it.
        self._awaits_view = True
        self._is_cell_running = False
        self._broadcast_timer: threading.Timer | None = None
        self.is_unseen = False  # Whether the view that had the editor has been removed.

    def receive(self, content: dict[str, Any], buffers: Sequence[bytes | memoryview]) -> None:
        """Act on a message from a view."""
        kind = content.get("kind")
        view = str(content.get("view"))
        with self._lock:
            connection = self._connection
            if kind == "attach":
                self._attach(view)
            elif kind == "detach":
                self._detach(view)
            elif kind == "data" and buffers and connection and connection.view == view:
                data = bytes(buffers[0])
                self._remember_size(data)
                connection.receive(content.get("number"), data)

    def expect_view(self) -> None:
        """Note that the widget has been displayed, though its view may be unable to say so yet."""
        with self._lock:
            self._awaits_view = True
            self.is_unseen = False
            if self._is_cell_running:
                self._schedule_broadcast(_BROADCAST_AFTER_SECONDS)

    def on_cell_start(self) -> None:
        """Start to broadcast if the cell that is starting goes on for long."""
        with self._lock:
            self._is_cell_running = True
            self._schedule_broadcast(_BROADCAST_AFTER_SECONDS)

    def on_cell_end(self) -> None:
        """End any broadcast. The views that saw it have asked to attach, and will now be heard."""
        with self._lock:
            self._is_cell_running = False
            self._cancel_timer()
            if isinstance(self._connection, _Broadcast):
                self._end_connection()

    def close(self) -> None:
        """End the connection, and let go of the editor."""
        with self._lock:
            self._cancel_timer()
            self._end_connection()
            self._editor = None

    def _attach(self, view: str) -> None:
        """Show the editor in a view, and no longer in any other."""
        if not self._editor:
            return
        self._cancel_timer()  # If a cell is running, this kernel delivers messages all the same.
        self._end_connection()
        self._view = view
        self._awaits_view = False
        self.is_unseen = False
        self._connection = _Connection(self._editor, self._publish, view)

    def _detach(self, view: str) -> None:
        """Forget a view that has been removed from the page."""
        if view != self._view:
            return
        self._view = None
        self._end_connection()
        if not self._awaits_view:
            self.is_unseen = True
            self._on_unseen()

    def _remember_size(self, data: bytes) -> None:
        with contextlib.suppress(messages.ViolationError):  # The viewer deals with that.
            message, _ = messages.decode(data)
            if isinstance(message, messages.Resize):
                self._size = message

    def _schedule_broadcast(self, seconds: float) -> None:
        self._cancel_timer()
        if self._editor and (self._view or self._awaits_view):
            self._broadcast_timer = threading.Timer(seconds, self._broadcast, [seconds])
            self._broadcast_timer.daemon = True
            self._broadcast_timer.start()

    def _broadcast(self, seconds_waited: float) -> None:
        """Start a broadcast, on the thread of a timer that has waited so long."""
        with self._lock:
            if not self._editor or threading.current_thread() is not self._broadcast_timer:
                return
            self._end_connection()
            self._connection = _Broadcast(self._editor, self._publish, self._size)
            # A view can join a broadcast only at its start, and a new one may not be ready yet.
            if self._awaits_view:
                self._schedule_broadcast(2 * seconds_waited)

    def _cancel_timer(self) -> None:
        if self._broadcast_timer:
            self._broadcast_timer.cancel()
            self._broadcast_timer = None

    def _end_connection(self) -> None:
        if self._connection:
            self._connection.end()
            self._connection = None
