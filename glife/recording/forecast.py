"""How long the rest of a shot will take, though its steps may grow a millionfold."""

import collections
import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from glife.recording.shot import Shot

_SAMPLES = 128  # Of the frames to come.
_RECENT = 48  # Frames.
_LEAST_SECONDS = 1e-6


class Forecast:
    """Drawing costs what it has lately. Stepping costs some power of the step, from 0 to 1.

    The power is 1 on the GPU and far less for HashLife. It is fitted to the last few doublings.
    """

    def __init__(self, shot: Shot) -> None:
        self._shot = shot
        self._drawing: collections.deque[float] = collections.deque(maxlen=_RECENT)
        self._stepping: dict[int, collections.deque[tuple[int, float]]] = {}  # By doubling.
        self._latest = 0

    def note(self, step: int, stepping: float, drawing: float) -> None:
        self._drawing.append(drawing)
        if step:
            self._latest = step.bit_length()
            self._stepping.setdefault(self._latest, collections.deque(maxlen=_RECENT)).append(
                (step, stepping)
            )

    def seconds_after(self, number: int) -> float:
        frames_left = self._shot.frames - 1 - number
        drawing = frames_left * sum(self._drawing) / len(self._drawing)
        if not (self._latest and frames_left):
            return drawing
        near = [n for n in range(self._latest - 3, self._latest + 4) if n in self._stepping]
        steps, seconds = np.array([np.mean(self._stepping[n], axis=0, dtype=float) for n in near]).T
        fitted = len(near) > 2 and np.polyfit(np.log(steps), np.log(seconds + _LEAST_SECONDS), 1)[0]
        power = min(max(fitted, 0.0), 1.0) if len(near) > 2 else 0.5
        numbers, later = self._steps
        later = later[numbers >= min(number + 1, numbers[-1])]
        now = near.index(self._latest)
        each = seconds[now] * np.where(later > 0, (later / steps[now]) ** power, 0).mean()
        return drawing + frames_left * float(each)

    @cached_property
    def _steps(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Some frames' numbers, and the mean step since the one before."""
        last = self._shot.frames - 1
        numbers = np.array([*range(0, last, math.ceil(last / _SAMPLES)), last])
        generations = np.array([self._shot.moment(n).generation for n in numbers.tolist()], object)
        return numbers[1:], (np.diff(generations) / np.diff(numbers)).astype(float)
