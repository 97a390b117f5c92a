"""The speed of playback: how many generations are due in each frame, and in what step sizes.

The user chooses a speed *level*, which is an index into SPEEDS. A *step* is the generations that
one frame advances. A *stride* is a power of two, from 8 up. Large steps are rounded down to a
multiple of it, because the engines run such steps fastest.
"""

import math
from typing import NamedTuple

SPEEDS = (*(2.0**power for power in range(49)), math.inf)  # Generations a second, by speed level.
FASTEST_LEVEL = len(SPEEDS) - 1  # The speed level that keeps accelerating, like Golly's hyperspeed.

_DEFAULT_LEVEL = SPEEDS.index(8)  # The level of 8 generations a second.
_NOMINAL_FRAME_RATE = 64  # The display's assumed frames a second: 60, rounded to a power of two.
_MIN_MEASURING_SECONDS = 1.0  # The shortest time over which the actual speed is averaged.
_SHORTFALL_THRESHOLD = 0.6  # The actual speed is shown if under this fraction of the chosen one.
# The *backlog* is the generations that are due and not yet done. It is capped at the larger of this
# many seconds of playback and _MAX_BACKLOG_GENERATIONS, and any excess is dropped.
_MAX_BACKLOG_SECONDS = 0.25
_MAX_BACKLOG_GENERATIONS = 1.5

# The stride for short steps. One run of the GPU's fragment shader does 8 generations, and one of
# its compute shader does 16.
_GPU_STRIDE = 8
# The generations a second from which steps are rounded down to multiples of the stride.
_MIN_STRIDED_SPEED = 4 * _NOMINAL_FRAME_RATE
# The step size from which the stride grows with the step, so that HashLife reuses its cache.
_MIN_HASHLIFE_STEP = 2**13
_HASHLIFE_STEP_BITS = 4  # How many leading binary digits such a step keeps.

_FIRST_ACCELERATING_STEP = 2**11  # The first step size at the fastest level, which then doubles.
_MAX_ACCELERATING_STEP = 2**200  # The step size at which the doubling stops.
_MIN_SECONDS_BETWEEN_DOUBLINGS = 0.25
_MAX_DOUBLED_STEP_SECONDS = 1.0  # A step that takes this long is not doubled.


def stride_for(generations: float) -> int:
    """Return the stride for steps of about this many generations.

    It is the same for every engine, so that a recorded video does not depend on the engine.
    """
    if generations < _MIN_HASHLIFE_STEP:
        return _GPU_STRIDE
    # HashLife makes a jump for each binary 1 of a step, so keep only the first few digits.
    return 2 ** (int(generations).bit_length() - _HASHLIFE_STEP_BITS)


class _AutoAccelerator:
    """The step size of the fastest level, which doubles for as long as the engine keeps up."""

    def __init__(self) -> None:
        self.step_size = _FIRST_ACCELERATING_STEP
        # The time and the generations since a doubling was last considered.
        self.seconds = 0.0
        self._generations = 0

    def record_advance(self, generations: int) -> None:
        """Count generations that were done, and double the step if it finished quickly enough."""
        self._generations += generations
        if self._generations >= self.step_size and self.seconds >= _MIN_SECONDS_BETWEEN_DOUBLINGS:
            if self.seconds < _MAX_DOUBLED_STEP_SECONDS:
                self.step_size = min(2 * self.step_size, _MAX_ACCELERATING_STEP)
            self.seconds = 0.0
            self._generations = 0


class _LevelSpeed(NamedTuple):
    """A speed in generations a second, with the level for which it was set or measured."""

    level: int
    speed: float


class SpeedController:
    """The chosen speed of playback, which turns elapsed time into generations to run.

    In each frame, ask it how many generations are due, and then tell it how many were done.
    """

    def __init__(self) -> None:
        self.level = _DEFAULT_LEVEL  # An index into SPEEDS.
        self._previous_level = _DEFAULT_LEVEL
        self._exact_speed: _LevelSpeed | None = None  # It takes the place of that level's speed.
        self._backlog = 0.0  # Generations that are due and not yet done.
        self._accelerator = _AutoAccelerator()
        self._measured: _LevelSpeed | None = None  # The last true speed that was measured.
        # The time and the generations of the measurement that is under way.
        self._sample_seconds = 0.0
        self._sample_generations = 0

    @property
    def speed(self) -> float:
        """The chosen speed, in generations a second. It is infinite at the fastest level."""
        if self._exact_speed and self._exact_speed.level == self.level:
            return self._exact_speed.speed
        return SPEEDS[self.level]

    def set_speed(self, speed: float) -> None:
        """Choose an exact number of generations a second, and the level nearest to it."""
        self.change_level(round(math.log2(speed)) - self.level)
        self._exact_speed = _LevelSpeed(self.level, speed)

    @property
    def actual_speed(self) -> float:
        """The measured speed, if it falls clearly short of the chosen speed, or else the latter."""
        measured = self._measured
        if measured is None or measured.level != self.level:
            return self.speed
        return measured.speed if measured.speed < _SHORTFALL_THRESHOLD * self.speed else self.speed

    @property
    def step_size(self) -> int:
        """The number of generations that one frame advances, roughly."""
        if self.level == FASTEST_LEVEL:
            return self._accelerator.step_size
        return max(1, int(self.speed) // _NOMINAL_FRAME_RATE)

    @property
    def seconds_until_due(self) -> float:
        """The seconds until the next step is due."""
        return max(0.0, (self._stride - self._backlog) / self.speed)

    @property
    def _stride(self) -> int:
        """The number of generations that every step at this speed is a multiple of."""
        if self.speed < _MIN_STRIDED_SPEED:
            return 1
        # Whole strides are several times faster, and steps of one size reuse HashLife's cache.
        step_size = self.step_size
        return step_size if step_size >= _MIN_HASHLIFE_STEP else stride_for(step_size)

    def change_level(self, levels: int) -> None:
        """Move the speed up by this many levels, or down if it is negative, as far as they go."""
        level = min(max(self.level + levels, 0), FASTEST_LEVEL)
        if level != self.level:
            self._previous_level = self.level
            self.level = level
            self._exact_speed = None
            self._accelerator = _AutoAccelerator()
            self._start_sample()

    def toggle_fastest(self) -> None:
        """Switch to the fastest level, or from there back to the level before."""
        level = self._previous_level if self.level == FASTEST_LEVEL else FASTEST_LEVEL
        self.change_level(level - self.level)

    def restart(self) -> None:
        """Begin a run: make one generation due at once, and discard the measurements."""
        self._backlog = 1.0
        self._measured = None
        self._accelerator = _AutoAccelerator()
        self._start_sample()

    def generations_due(self, seconds: float) -> int:
        """Count `seconds` more as elapsed, and return how many generations to run now."""
        self._sample_seconds += seconds
        if self.level == FASTEST_LEVEL:
            self._accelerator.seconds += seconds
            return self.step_size
        max_backlog = max(_MAX_BACKLOG_GENERATIONS, _MAX_BACKLOG_SECONDS * self.speed)
        self._backlog = min(self._backlog + self.speed * seconds, max_backlog)
        generations = int(self._backlog)
        return generations - generations % self._stride

    def record_advance(self, generations: int) -> None:
        """Record that the engine has done this many generations."""
        self._backlog = max(0.0, self._backlog - generations)
        self._sample_generations += generations
        self._accelerator.record_advance(generations)
        if generations and self._sample_seconds >= _MIN_MEASURING_SECONDS:
            speed = self._sample_generations / self._sample_seconds
            self._measured = _LevelSpeed(self.level, speed)
            self._start_sample()

    def _start_sample(self) -> None:
        """Begin a new measurement of the actual speed."""
        self._sample_seconds = 0.0
        self._sample_generations = 0
