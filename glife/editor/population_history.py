"""The populations that a timeline has passed through, for its plot."""

import bisect

import numpy as np
from numpy.typing import NDArray

_MAX_POPULATION_SAMPLES = 2048  # The most points kept for the plot of population by generation.


class PopulationHistory:
    """A bounded list of (generation, population) samples, for the timeline's plot."""

    def __init__(self, generation: int, population: int) -> None:
        """Begin with one sample: the first generation and its population."""
        self.samples = [(generation, population)]  # In order of generation.

    @property
    def last_generation(self) -> int:
        """The latest generation that has a sample."""
        return self.samples[-1][0]

    def add_sample(self, generation: int, population: int) -> None:
        """Add a sample, replacing any for the same generation."""
        samples = self.samples
        index = bisect.bisect_left(samples, (generation, 0))
        if index < len(samples) and samples[index][0] == generation:
            samples[index] = generation, population
        else:
            samples.insert(index, (generation, population))
        if len(samples) > _MAX_POPULATION_SAMPLES:
            self._downsample()

    def forget_from(self, generation: int) -> None:
        """Remove the samples from `generation` on, but never the first sample."""
        index = bisect.bisect_left(self.samples, (generation, 0))
        del self.samples[max(index, 1) :]

    def plot_segments(self, generations_per_point: float) -> list[NDArray[np.float64]]:
        """Return the polylines to plot, with points about `generations_per_point` apart.

        Each is an array of rows of (generations since the first sample, population). A polyline
        ends where more than twice that interval went unsampled, since the population is unknown.
        """
        first = self.samples[0][0]
        points = np.array(
            [(generation - first, population) for generation, population in self.samples],
            np.float64,
        )
        gaps = np.flatnonzero(np.diff(points[:, 0]) > max(2 * generations_per_point, 1)) + 1
        # The first point of each interval is kept, and the last of each polyline.
        kept = np.diff(points[:, 0] // generations_per_point, prepend=-1) > 0
        kept[gaps - 1] = True
        kept[-1] = True
        return np.split(points[kept], np.cumsum(kept)[gaps - 1].tolist())

    def _downsample(self) -> None:
        """Halve the samples: keep the first, and the last in each equal interval of generations."""
        first = self.samples[0][0]
        span = self.samples[-1][0] - first + 1
        intervals = _MAX_POPULATION_SAMPLES // 2
        last_by_interval = {
            (generation - first) * intervals // span: (generation, population)
            for generation, population in self.samples[1:]
        }
        self.samples[1:] = last_by_interval.values()
