"""Sets of neighbour counts, such as those for which a cell is born.

A weighted neighbourhood's counts can run to billions, so a set is held as intervals.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from glife.core.grid import Mask

Interval = tuple[int, int]  # The lowest and the highest count, both included.


@dataclass(frozen=True)
class CountSet:
    """A set of whole numbers. Make one with `from_intervals`, so that equal sets compare equal."""

    intervals: tuple[Interval, ...] = ()  # In order, with a gap between each and the next.

    @staticmethod
    def from_intervals(intervals: Iterable[Interval]) -> "CountSet":
        """Return the union of some intervals, which may overlap or be empty."""
        merged: list[Interval] = []
        for low, high in sorted(intervals):
            if low > high:
                continue
            if merged and low <= merged[-1][1] + 1:
                previous_low, previous_high = merged.pop()
                merged.append((previous_low, max(previous_high, high)))
            else:
                merged.append((low, high))
        return CountSet(tuple(merged))

    def __contains__(self, count: int) -> bool:
        return any(low <= count <= high for low, high in self.intervals)

    def __str__(self) -> str:
        """Return the set as an HROT rule lists it, such as "4,6-9"."""
        return ",".join(f"{low}-{high}" if low < high else str(low) for low, high in self.intervals)

    def matches(self, counts: ArrayLike) -> Mask:
        """Return which of an array of counts are in the set."""
        edges = [edge for low, high in self.intervals for edge in (low, high + 1)]
        return np.asarray(np.searchsorted(edges, counts, side="right") % 2 == 1)

    def shifted(self, amount: int) -> "CountSet":
        """Return the set with `amount` added to each count."""
        return CountSet(tuple((low + amount, high + amount) for low, high in self.intervals))

    def subtracted_from(self, total: int) -> "CountSet":
        """Return the set with each count replaced by `total` minus that count."""
        return CountSet.from_intervals((total - high, total - low) for low, high in self.intervals)

    def clipped(self, lowest: int, highest: int) -> "CountSet":
        """Return the counts of the set that are from `lowest` to `highest`."""
        return CountSet.from_intervals(
            (max(low, lowest), min(high, highest)) for low, high in self.intervals
        )

    def complement(self, lowest: int, highest: int) -> "CountSet":
        """Return the counts from `lowest` to `highest` that are not in the set."""
        starts = [lowest, *(high + 1 for _, high in self.intervals)]
        ends = [*(low - 1 for low, _ in self.intervals), highest]
        return CountSet.from_intervals(zip(starts, ends, strict=True)).clipped(lowest, highest)
