"""How many generations are due, at the chosen speed."""

import math

SPEEDS = (*(2.0**power for power in range(49)), math.inf)  # Generations a second.
FASTEST = len(SPEEDS) - 1  # The level that keeps accelerating.
_DEFAULT = SPEEDS.index(8)
_FRAMES_A_SECOND = 64
_MEASURED_OVER = 1.0  # Seconds, at least.
_WHOLE_STEPS_FROM = 2**13  # Steps of one size reuse what HashLife has learnt.
_FIRST_RUSH, _LAST_RUSH = 2**11, 2**200  # Generations a frame.
_RUSH_DOUBLES = 0.25, 1.0  # Seconds: no sooner than this, and only if a step takes under this.


USUAL_STRIDE = 8  # A whole pass of the fragment kernel, and half of the compute kernel's.


def stride_for(generations: float) -> int:
    """Return the number in whose multiples steps of about this size run fastest.

    It is the same for every engine, so that a recording does not depend on the engine.
    """
    if generations < _WHOLE_STEPS_FROM:
        return USUAL_STRIDE
    # HashLife makes a leap for each binary 1 of a step, so keep only the first four digits.
    return 2 ** (int(generations).bit_length() - 4)


class Rush:
    """A step that doubles for as long as the engine keeps up."""

    def __init__(self) -> None:
        self.step, self.seconds, self._done = _FIRST_RUSH, 0.0, 0

    def paid(self, generations: int) -> None:
        self._done += generations
        if self._done >= self.step and self.seconds >= _RUSH_DOUBLES[0]:
            if self.seconds < _RUSH_DOUBLES[1]:
                self.step = min(2 * self.step, _LAST_RUSH)
            self.seconds, self._done = 0.0, 0


class Pace:
    def __init__(self) -> None:
        self.level = self._before_fastest = _DEFAULT
        self._owed, self._rush = 0.0, Rush()
        self._measured: tuple[int, float] | None = None  # A level, and the speed that it reached.
        self._seconds, self._done = 0.0, 0
        self._between: tuple[int, float] | None = None  # A speed that stands in for a level's.

    @property
    def speed(self) -> float:
        between = self._between
        return between[1] if between and between[0] == self.level else SPEEDS[self.level]

    def set_speed(self, speed: float) -> None:
        self.change(round(math.log2(speed)) - self.level)
        self._between = self.level, speed

    @property
    def reached(self) -> float:
        """The true speed, where the device falls clearly short of the chosen one."""
        level, speed = self._measured or (None, 0)
        return speed if level == self.level and speed < 0.6 * self.speed else self.speed

    @property
    def step_size(self) -> int:
        """About what one frame advances."""
        if self.level == FASTEST:
            return self._rush.step
        return max(1, int(self.speed) // _FRAMES_A_SECOND)

    @property
    def wait(self) -> float:
        """Seconds until the next generation is due."""
        return max(0.0, (1 - self._owed) / self.speed)

    def change(self, by: int) -> None:
        if (level := min(max(self.level + by, 0), FASTEST)) != self.level:
            self.level, self._before_fastest, self._rush = level, self.level, Rush()
            self._seconds, self._done, self._between = 0.0, 0, None

    def toggle_fastest(self) -> None:
        self.change((self._before_fastest if self.level == FASTEST else FASTEST) - self.level)

    def restart(self) -> None:
        self._owed, self._measured, self._seconds, self._done = 1.0, None, 0.0, 0
        self._rush = Rush()

    def due(self, seconds: float) -> int:
        self._seconds += seconds
        step = self.step_size
        if self.level == FASTEST:
            self._rush.seconds += seconds
            return step
        # What cannot be kept up with is forgiven, not made up for later.
        self._owed = min(self._owed + self.speed * seconds, max(1.5, self.speed / 4))
        due = int(self._owed)
        if self.speed < 4 * _FRAMES_A_SECOND:
            return due
        # Whole strides are several times faster.
        return due - due % (step if step >= _WHOLE_STEPS_FROM else stride_for(step))

    def paid(self, generations: int) -> None:
        self._owed = max(0.0, self._owed - generations)
        self._done += generations
        self._rush.paid(generations)
        if generations and self._seconds >= _MEASURED_OVER:
            self._measured = self.level, self._done / self._seconds
            self._seconds, self._done = 0.0, 0
