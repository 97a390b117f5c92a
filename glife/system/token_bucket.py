"""The token bucket, which limits a rate while allowing short bursts."""

import time


class TokenBucket:
    """A rate limiter that gains `rate` tokens a second, and holds at most `capacity`."""

    def __init__(self, rate: float, capacity: float) -> None:
        self._rate = rate
        self._capacity = capacity
        self._tokens = capacity
        self._refilled_at = time.monotonic()

    def charge(self, cost: float = 1.0) -> float:
        """Take tokens from the bucket, and return the seconds until it is out of debt.

        The result is 0 if the bucket held enough.
        """
        now = time.monotonic()
        refill = (now - self._refilled_at) * self._rate
        self._tokens = min(self._tokens + refill, self._capacity)
        self._refilled_at = now
        self._tokens -= cost
        return max(0.0, -self._tokens / self._rate)
