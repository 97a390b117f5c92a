"""The choice of how many threads HashLife runs, which is made by timing them as they work.

More threads can be slower. A pattern may have too little to share, the cores may be far apart, or
other work may take a core from a thread that the rest then wait for. So the number moves up and
down a *ladder* of 1, 2, 4 and so on, and stays on a *rung* only while that beats the one below.
"""

import math
from dataclasses import dataclass

_MIN_GAIN = 1.05  # A rung must finish this many times as many nodes a second as the one below.
_RATE_SECONDS = 0.02  # A rung's rate is averaged over about its last so many seconds.
# A rung's *credit* is the time that it has saved beyond that gain. The lowest rung, which has
# nothing to beat, is credited with all its time.
_CREDIT_TO_FALL = -0.004
_CREDIT_TO_RISE = 0.004
_MAX_CREDIT = 0.016
# After a fall from a rung it is barred for a time, which doubles at each fall, within these limits.
_MIN_BAR_SECONDS = 0.004
_MAX_BAR_SECONDS = 0.5
_RECHECK_SECONDS = 0.25  # The rung below is timed afresh once its rate is this old.


@dataclass
class _Rung:
    """A number of threads, and how it has done. Its times are by a ThreadCount's clock."""

    threads: int
    nodes: float = 0.0  # How many it has finished of late.
    seconds: float = 0.0  # How long those took.
    last_timed: float = 0.0
    barred_until: float = 0.0
    next_bar_seconds: float = _MIN_BAR_SECONDS

    def record(self, nodes: int, seconds: float, now: float) -> None:
        """Add so many nodes, which it has just finished in so long, to its rate."""
        weight_of_past = math.exp((self.last_timed - now) / _RATE_SECONDS)
        self.nodes = weight_of_past * self.nodes + nodes
        self.seconds = weight_of_past * self.seconds + seconds
        self.last_timed = now

    def seconds_for(self, nodes: int) -> float:
        """Return how long it would take to finish so many nodes."""
        return nodes * self.seconds / max(self.nodes, 1)


class ThreadCount:
    """The number of threads to run now, from 1 to `limit`."""

    def __init__(self, limit: int) -> None:
        heights = range((limit - 1).bit_length() + 1)
        self._ladder = [_Rung(min(2**height, limit)) for height in heights]
        self._height = 0  # The index of the present rung.
        self._credit = 0.0
        self._clock = 0.0  # The seconds for which the threads have run.

    @property
    def threads(self) -> int:
        """The number that has been chosen."""
        return self._ladder[self._height].threads

    def review(self, nodes: int, seconds: float) -> None:
        """Note that the threads have finished so many nodes in so long, and move if that is due."""
        self._clock += seconds
        rung = self._ladder[self._height]
        rung.record(nodes, seconds, self._clock)
        below = self._ladder[self._height - 1] if self._height else None
        saved = below.seconds_for(nodes) / _MIN_GAIN - seconds if below else seconds
        self._credit = min(self._credit + saved, _MAX_CREDIT)
        if self._credit == _MAX_CREDIT:
            rung.next_bar_seconds = _MIN_BAR_SECONDS
        if self._credit < _CREDIT_TO_FALL:
            rung.barred_until = self._clock + rung.next_bar_seconds
            rung.next_bar_seconds = min(2 * rung.next_bar_seconds, _MAX_BAR_SECONDS)
            self._move(-1)
        elif below and self._clock > below.last_timed + _RECHECK_SECONDS:
            self._move(-1)
        elif self._credit > _CREDIT_TO_RISE and self._can_rise:
            self._move(1)

    @property
    def _can_rise(self) -> bool:
        """Whether there is a rung above, which is not barred."""
        above = self._height + 1
        return above < len(self._ladder) and self._clock >= self._ladder[above].barred_until

    def _move(self, rungs: int) -> None:
        """Go up so many rungs, and start there with no credit."""
        self._height += rungs
        self._credit = 0.0
