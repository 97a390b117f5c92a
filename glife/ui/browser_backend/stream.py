"""The stream of frames to one page, which a thread of its own encodes and sends.

Only the newest frame is ever sent, and only when the link has room for it. A slow or silent page
therefore skips frames, and neither falls behind nor holds up the editor.
"""

import math
import threading
import time
from collections.abc import Callable

from glife.render import Size
from glife.system.tasks import run_in_thread
from glife.ui.browser_backend.link import Link
from glife.ui.browser_backend.tiles import TileEncoder


class FrameStream:
    """The frames on their way to one page. Any thread may call its methods.

    `send` takes an encoded message, and must not block. `request_frame` asks the editor to draw.
    """

    def __init__(
        self, send: Callable[[bytes], object], request_frame: Callable[[], object]
    ) -> None:
        self._send = send
        self._request_frame = request_frame
        self._encoder = TileEncoder()
        self._changed = threading.Condition()  # It guards the attributes below.
        self._link = Link()
        self._waiting_frame: tuple[bytes, Size] | None = None
        self._has_skipped_frame = False  # Whether the editor's last frame was not submitted.
        self._is_closed = False
        self._thread_result = run_in_thread(self._run, "frame encoder", daemon=True)

    def accepts_frame(self) -> bool:
        """Return whether the next frame is worth drawing. If not, one is requested once it is."""
        if self._thread_result.done():
            self._thread_result.result()  # It raises whatever stopped the encoder.
        with self._changed:
            self._has_skipped_frame = not self._link.has_room
            return not self._has_skipped_frame

    def submit(self, pixels: bytes, size: Size) -> None:
        """Queue a frame, in place of any that is waiting. It is RGBA, with the bottom row first."""
        with self._changed:
            self._waiting_frame = pixels, size
            self._changed.notify()

    def record_round_trip(self, seconds: float) -> None:
        """Note how long the page took to answer some message."""
        with self._changed:
            self._link.record_round_trip(seconds)

    def acknowledge(self) -> bool:
        """Note that the page has drawn a frame. Return False if none was on its way."""
        with self._changed:
            if self._link.is_idle:
                return False
            self._link.record_acknowledged(time.monotonic())
            self._changed.notify()
            if self._has_skipped_frame and self._link.has_room:
                self._request_frame()
            return True

    def close(self) -> None:
        """End the thread."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def _run(self) -> None:
        """Encode and send frames, and refine them when nothing else waits, until closed."""
        while True:
            with self._changed:
                while not self._is_closed and (seconds := self._seconds_until_work()) > 0:
                    self._changed.wait(None if seconds == math.inf else seconds)
                if self._is_closed:
                    return
                frame = self._waiting_frame
                self._waiting_frame = None
                max_bytes = self._link.bytes_per_frame
            if frame:
                message = self._encoder.encode_changes(*frame, max_bytes, time.monotonic())
            else:
                message = self._encoder.encode_refinement(max_bytes, time.monotonic())
            if message:
                with self._changed:
                    self._link.record_sent(len(message), time.monotonic())
                self._send(message)

    def _seconds_until_work(self) -> float:
        """Return how long the thread can sleep unless it is notified."""
        if self._waiting_frame:
            return 0.0 if self._link.has_room else math.inf
        if self._link.is_idle and not self._has_skipped_frame:
            return self._encoder.next_refinement_at - time.monotonic()
        return math.inf
