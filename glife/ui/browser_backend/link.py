"""Flow control: how much may be sent to a page without a queue building up on the way."""

import collections
import math
from typing import NamedTuple

_FRAME_SECONDS = 0.04  # The time that one frame may take to cross the link.
_MAX_FRAMES_IN_FLIGHT = 8
_MAX_DELAY_SECONDS = 0.5  # A longer round trip is taken to be a stall, and not distance.
# Bytes a second. The first guess suits a slow link, and a fast one outgrows it in a few frames.
_FIRST_BANDWIDTH = 600_000.0
_MIN_BANDWIDTH = 50_000.0
_MAX_BANDWIDTH = 1e9
# The factor by which one frame can raise the estimate of the bandwidth: at first, and once a frame
# has been late. Acknowledgements that arrive in a bunch make a full link look fast.
_MAX_FIRST_GROWTH = 2.0
_MAX_GROWTH = 1.1
# The time of a smaller frame says nothing about the bandwidth, unless the link is so slow that all
# frames are small.
_MIN_SAMPLE_BYTES = 8192


class _SentFrame(NamedTuple):
    """A frame that has yet to be acknowledged."""

    length: int  # In bytes.
    sent_at: float


class Link:
    """An estimate of a link's delay and bandwidth, from the page's acknowledgements of frames.

    The page acknowledges a frame once it has drawn it, so a slow browser counts as a slow link.
    Times are in seconds.
    """

    def __init__(self) -> None:
        self._in_flight: collections.deque[_SentFrame] = collections.deque()
        self._bandwidth = _FIRST_BANDWIDTH
        self._max_growth = _MAX_FIRST_GROWTH
        self._delay = _MAX_DELAY_SECONDS  # The shortest round trip so far.
        self._last_acknowledged_at = -math.inf

    @property
    def bytes_per_frame(self) -> float:
        """The size that a frame should keep within."""
        return self._bandwidth * _FRAME_SECONDS

    @property
    def is_idle(self) -> bool:
        """Whether every frame has been acknowledged."""
        return not self._in_flight

    @property
    def has_room(self) -> bool:
        """Whether the link would have sent what it holds by about the time another frame came."""
        if len(self._in_flight) >= _MAX_FRAMES_IN_FLIGHT:
            return False
        bytes_in_flight = sum(frame.length for frame in self._in_flight)
        return bytes_in_flight < self._bandwidth * (self._delay + _FRAME_SECONDS / 2)

    def record_round_trip(self, seconds: float) -> None:
        """Note how long the page took to answer some message."""
        self._delay = min(self._delay, seconds)

    def record_sent(self, length: int, now: float) -> None:
        """Note that a frame of `length` bytes has been sent."""
        self._in_flight.append(_SentFrame(length, now))

    def record_acknowledged(self, now: float) -> None:
        """Note that the oldest frame in flight has been drawn. There must be one."""
        frame = self._in_flight.popleft()
        self.record_round_trip(now - frame.sent_at)
        # Its turn on the link began when it was sent, or when the frame before it was through.
        seconds = now - max(frame.sent_at + self._delay, self._last_acknowledged_at)
        self._last_acknowledged_at = now
        if frame.length < min(_MIN_SAMPLE_BYTES, self.bytes_per_frame / 4):
            return
        sample = frame.length / max(seconds, frame.length / _MAX_BANDWIDTH)
        is_late = seconds > _FRAME_SECONDS
        if is_late:
            self._max_growth = _MAX_GROWTH
        # A small frame that was on time is mostly overhead, and would understate the bandwidth.
        if sample > self._bandwidth or is_late:
            averaged = math.sqrt(sample * self._bandwidth)
            self._bandwidth = min(max(averaged, _MIN_BANDWIDTH), self._max_growth * self._bandwidth)
