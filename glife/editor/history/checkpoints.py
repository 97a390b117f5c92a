"""Snapshots of the universe to replay from, thinned out to stay within a budget."""

import itertools
from typing import NamedTuple

from glife.core import Snapshot
from glife.editor.history.changes import Change, Position

BUDGET = 256 * 2**20
_MOST = 256


class Checkpoint(NamedTuple):
    change: Change  # The last one applied.
    snapshot: Snapshot

    @property
    def generation(self) -> int:
        return self.snapshot.generation

    def is_on(self, line: list[Change]) -> bool:
        return Position(self.change, self.generation).is_on(line)


class Checkpoints:
    """The first is the pattern that was opened. It is always kept, and outside the budget."""

    def __init__(self, first: Checkpoint, budget: int = BUDGET) -> None:
        self.first, self.budget = first, budget
        self.later: list[Checkpoint] = []

    def latest(self, line: list[Change], generation: int) -> Checkpoint:
        """The last one that lies on this line of changes, no later than `generation`."""
        usable = (c for c in self.later if c.generation <= generation and c.is_on(line))
        return max(usable, key=lambda c: (c.generation, c.change.depth), default=self.first)

    def add(self, new: Checkpoint, line: list[Change]) -> None:
        self.later = sorted([*self.later, new], key=lambda c: c.generation)
        while len(self.later) > _MOST or self._bytes > self.budget:
            del self.later[self._least_worth(line, new.generation)]

    def halve(self) -> bool:
        """Give back memory that they share with the engine. False if there are none left."""
        had, self.later = bool(self.later), self.later[1::2]
        return had

    @property
    def _bytes(self) -> int:
        return sum(checkpoint.snapshot.cells.nbytes for checkpoint in self.later)

    def _least_worth(self, line: list[Change], now: int) -> int:
        """Undone lines go first; then gaps are let grow with distance from the present."""
        worths = []
        for before, kept in itertools.pairwise([self.first, *self.later]):
            gap, distance = kept.generation - before.generation, abs(now - kept.generation)
            worths.append((kept.is_on(line), gap / (1 + distance)))
        return worths.index(min(worths))
