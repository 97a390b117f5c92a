"""How many generations are due, at the chosen speed."""

import math

from glife.engine import Stride

SPEEDS = (*(2.0**power for power in range(17)), math.inf)  # Generations a second.
_DEFAULT = SPEEDS.index(8)
_FRAMES_A_SECOND = 64
_MEASURED_OVER = 1.0  # Seconds, at least.
_UNLIMITED = 2**16  # A frame. It matters only when everything sleeps.


class Pace:
    def __init__(self) -> None:
        self.level, self._owed = _DEFAULT, 0.0
        self._measured: tuple[int, float] | None = None  # A level, and the speed that it reached.
        self._seconds, self._done = 0.0, 0

    @property
    def speed(self) -> float:
        return SPEEDS[self.level]

    @property
    def reached(self) -> float:
        """The true speed, where the device falls clearly short of the chosen one."""
        level, speed = self._measured or (None, 0)
        return speed if level == self.level and speed < 0.6 * self.speed else self.speed

    @property
    def step_size(self) -> int:
        """About what one frame advances."""
        return max(1, int(min(self.speed, 2 * SPEEDS[-2])) // _FRAMES_A_SECOND)

    @property
    def wait(self) -> float:
        """Seconds until the next generation is due."""
        return max(0.0, (1 - self._owed) / self.speed)

    def change(self, by: int) -> None:
        self.level = min(max(self.level + by, 0), len(SPEEDS) - 1)
        self._seconds, self._done = 0.0, 0

    def restart(self) -> None:
        self._owed, self._measured, self._seconds, self._done = 1.0, None, 0.0, 0

    def due(self, seconds: float, stride: Stride) -> int:
        self._seconds += seconds
        if self.speed == math.inf:
            return _UNLIMITED
        # What cannot be kept up with is forgiven, not made up for later.
        self._owed = min(self._owed + self.speed * seconds, max(1.5, self.speed / 4))
        due = int(self._owed)
        if self.speed < 4 * _FRAMES_A_SECOND:
            return due
        return due - due % stride(self.step_size)  # Whole strides are several times faster.

    def paid(self, generations: int) -> None:
        self._owed = max(0.0, self._owed - generations)
        self._done += generations
        if generations and self._seconds >= _MEASURED_OVER:
            self._measured = self.level, self._done / self._seconds
            self._seconds, self._done = 0.0, 0
