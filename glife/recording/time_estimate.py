"""Estimate how long the rest of a recording will take, though its steps may grow a millionfold."""

import collections
import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from glife.recording.shot import Shot

_SAMPLED_FRAMES = 128  # The shot's steps are sampled at about so many frames.
_RECENT_FRAMES = 48  # Each average is over so many of the latest timings.
_FITTED_DOUBLINGS = 3  # The exponent is fitted to steps within so many doublings of the latest.
_DEFAULT_EXPONENT = 0.5  # This is assumed until steps of three sizes have been timed.
_MIN_SECONDS = 1e-6  # This is added to each time, so that it has a logarithm.


class TimeEstimator:
    """A model of what each frame costs, fitted to the frames so far.

    Drawing costs what it has lately. Stepping costs the number of generations to some exponent,
    which is 1 on the GPU and far less for HashLife.
    """

    def __init__(self, shot: Shot) -> None:
        self._shot = shot
        self._drawing_seconds: collections.deque[float] = collections.deque(maxlen=_RECENT_FRAMES)
        # Recent pairs of a step's generations and its seconds, by the step's length in bits.
        self._step_timings: dict[int, collections.deque[tuple[int, float]]] = {}
        self._latest_step_bits = 0

    def add_timing(self, step: int, stepping_seconds: float, drawing_seconds: float) -> None:
        """Note how long one frame took to advance by `step` generations, and to be drawn."""
        self._drawing_seconds.append(drawing_seconds)
        if step:
            self._latest_step_bits = step.bit_length()
            timings = self._step_timings.setdefault(
                self._latest_step_bits, collections.deque(maxlen=_RECENT_FRAMES)
            )
            timings.append((step, stepping_seconds))

    def seconds_after(self, frame_number: int) -> float:
        """Return the estimated time of all the frames after this one."""
        frames_left = self._shot.frame_count - 1 - frame_number
        drawing = frames_left * sum(self._drawing_seconds) / len(self._drawing_seconds)
        if not (self._latest_step_bits and frames_left):
            return drawing
        latest = self._latest_step_bits
        nearby = range(latest - _FITTED_DOUBLINGS, latest + _FITTED_DOUBLINGS + 1)
        timed_bits = [bits for bits in nearby if bits in self._step_timings]
        means = [np.mean(self._step_timings[bits], axis=0, dtype=float) for bits in timed_bits]
        steps, seconds = np.array(means).T
        exponent = _fit_exponent(steps, seconds)

        frame_numbers, sampled_steps = self._sampled_steps
        future_steps = sampled_steps[frame_numbers >= min(frame_number + 1, frame_numbers[-1])]
        index = timed_bits.index(latest)
        relative_costs = np.where(future_steps > 0, (future_steps / steps[index]) ** exponent, 0)
        return drawing + frames_left * float(seconds[index] * relative_costs.mean())

    @cached_property
    def _sampled_steps(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Evenly spaced frame numbers, and the mean step of the frames that lead up to each."""
        last = self._shot.frame_count - 1
        numbers = np.array([*range(0, last, math.ceil(last / _SAMPLED_FRAMES)), last])
        generations = np.array(
            [self._shot.plan_frame(n).generation for n in numbers.tolist()], object
        )
        return numbers[1:], (np.diff(generations) / np.diff(numbers)).astype(float)


def _fit_exponent(steps: NDArray[np.float64], seconds: NDArray[np.float64]) -> float:
    """Return the power of the step, from 0 to 1, to which the time is most nearly proportional."""
    if len(steps) < 3:
        return _DEFAULT_EXPONENT
    slope = np.polyfit(np.log(steps), np.log(seconds + _MIN_SECONDS), 1)[0]
    return min(max(slope, 0.0), 1.0)
