"""The population at the generations where it was counted."""

import bisect

import numpy as np
from numpy.typing import NDArray

_MOST_SAMPLES = 2048


class Populations:
    def __init__(self, generation: int, population: int) -> None:
        self.samples = [(generation, population)]  # In order of generation.

    def note(self, generation: int, population: int) -> None:
        samples = self.samples
        place = bisect.bisect_left(samples, (generation, 0))
        known = place < len(samples) and samples[place][0] == generation
        samples[place : place + known] = [(generation, population)]
        if len(samples) > _MOST_SAMPLES:
            # Halve them, keeping the last in each even share of the span.
            first = samples[0][0]
            span = samples[-1][0] - first + 1
            spaced = {(g - first) * _MOST_SAMPLES // 2 // span: (g, n) for g, n in samples[1:]}
            samples[1:] = spaced.values()

    def forget_from(self, generation: int) -> None:
        del self.samples[max(bisect.bisect_left(self.samples, (generation, 0)), 1) :]

    def stretches(self, grain: float) -> list[NDArray[np.float64]]:
        """Rows of (generations from the first, population), about one for each `grain` of them.

        A stretch ends where more than two grains went uncounted: nobody knows what happened there.
        """
        first = self.samples[0][0]
        points = np.array([(g - first, count) for g, count in self.samples], np.float64)
        gaps = np.flatnonzero(np.diff(points[:, 0]) > max(2 * grain, 1)) + 1
        # The first point of each grain is kept, and the last of each stretch.
        kept = np.diff(points[:, 0] // grain, prepend=-1) > 0
        kept[gaps - 1] = kept[-1] = True
        return np.split(points[kept], np.cumsum(kept)[gaps - 1].tolist())
