"""The populations that a timeline has passed through, for its plot.

A *sample* is the population of one generation, after any edits made in it. The *stride* is the
number of generations from one plotted sample to the next. Generations can be too large for a float,
so all the arithmetic on them is in integers.
"""

import bisect
import itertools
from typing import NamedTuple

MAX_PLOT_INTERVALS = 1024  # The most strides that a plot is divided into, however wide it is.
_MAX_SAMPLES = 2 * MAX_PLOT_INTERVALS  # The most that a history keeps.
# Samples that are further apart than this many of a plot's intervals are not joined by a line.
_MAX_JOINED_INTERVALS = 6


class Sample(NamedTuple):
    """The population of one generation."""

    generation: int
    population: int


def stride_to_cover(generations: int, max_strides: int) -> int:
    """Return the shortest stride that covers so many generations in at most `max_strides` steps.

    It is a power of two, which HashLife steps in a single jump. So the generations that a longer
    stride visits are also among those that a shorter one does.
    """
    return 1 << (max(generations - 1, 0) // max_strides).bit_length()


def format_stride(stride: int) -> str:
    """Write a stride in digits, or if it is long, as in 2^40."""
    return f"{stride:,}" if stride < 10**6 else f"2^{stride.bit_length() - 1}"


class PlotAxis(NamedTuple):
    """The generations from `first` to `last`, plotted with room for so many `intervals`."""

    first: int
    last: int
    intervals: int

    @property
    def span(self) -> int:
        """The length of the axis in generations, which is at least 1."""
        return max(self.last - self.first, 1)

    @property
    def stride(self) -> int:
        """The generations from one plotted sample to the next."""
        return stride_to_cover(self.span, self.intervals)

    @property
    def max_joined_gap(self) -> int:
        """The most generations between two samples that are joined by a line."""
        return max(_MAX_JOINED_INTERVALS * self.span // self.intervals, 1)

    def fraction_at(self, generation: int) -> float:
        """Return how far along the axis a generation is, from 0 to 1."""
        return (generation - self.first) / self.span

    def generation_at(self, fraction: float) -> int:
        """Return the generation that is nearest to this far along: a whole stride, or the last."""
        if fraction >= 1:
            return self.last
        strides = round(fraction * (self.span / self.stride))
        return min(self.first + strides * self.stride, self.last)


class PopulationHistory:
    """A bounded list of samples of the timeline's current branch."""

    def __init__(self, generation: int, population: int) -> None:
        """Begin with one sample: the first generation and its population."""
        self._first_generation = generation
        self.samples = [Sample(generation, population)]  # In order of generation.
        self.revision = 0  # This changes whenever the samples do.

    @property
    def last_generation(self) -> int:
        """The latest generation that has a sample, or the timeline's first if none has."""
        return self.samples[-1].generation if self.samples else self._first_generation

    def add_sample(self, generation: int, population: int) -> None:
        """Add a sample, replacing any for the same generation."""
        samples = self.samples
        index = self._index_of(generation)
        if index < len(samples) and samples[index].generation == generation:
            samples[index] = Sample(generation, population)
        else:
            samples.insert(index, Sample(generation, population))
        if len(samples) > _MAX_SAMPLES:
            span = self.last_generation - self._first_generation
            self.samples = self._thinned(stride_to_cover(span, MAX_PLOT_INTERVALS))
        self.revision += 1

    def forget_from(self, generation: int) -> None:
        """Remove the samples from `generation` on."""
        del self.samples[self._index_of(generation) :]
        self.revision += 1

    def segments(self, axis: PlotAxis) -> list[list[Sample]]:
        """Return the polylines to plot, with at most one sample for each stride, and the last.

        A polyline ends at a wide gap between samples, since the population there is unknown.
        """
        max_gap = axis.max_joined_gap
        segments: list[list[Sample]] = []
        for sample in self._thinned(axis.stride):
            if segments and sample.generation - segments[-1][-1].generation <= max_gap:
                segments[-1].append(sample)
            else:
                segments.append([sample])
        return segments

    def missing_generations(self, axis: PlotAxis) -> list[int]:
        """Return the generations to sample for a whole curve, or none if the curve has no gap.

        They are the first generation of each stride that has no sample, and the last of the axis.
        """
        stride = axis.stride
        sampled = [sample.generation for sample in self._thinned(stride)]
        has_both_ends = sampled[:1] == [axis.first] and sampled[-1:] == [axis.last]
        widest_gap = max((end - start for start, end in itertools.pairwise(sampled)), default=0)
        if has_both_ends and widest_gap <= axis.max_joined_gap:
            return []
        covered = {generation - (generation - axis.first) % stride for generation in sampled}
        missing = set(range(axis.first, axis.last, stride)) - covered
        return sorted(missing | ({axis.first, axis.last} - set(sampled)))

    def _index_of(self, generation: int) -> int:
        """Return the index of the first sample at `generation` or later."""
        return bisect.bisect_left(self.samples, (generation, 0))

    def _thinned(self, stride: int) -> list[Sample]:
        """Return the first sample in each stride from the first generation, and the last sample."""
        first_by_stride: dict[int, Sample] = {}
        for sample in self.samples:
            first_by_stride.setdefault(
                (sample.generation - self._first_generation) // stride, sample
            )
        kept = list(first_by_stride.values())
        if kept and kept[-1] is not self.samples[-1]:
            kept.append(self.samples[-1])
        return kept
