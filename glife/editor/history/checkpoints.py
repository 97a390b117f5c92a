"""Copies of the universe to replay from, thinned out to stay within a budget."""

from typing import NamedTuple

from glife.core.blocks import Blocks
from glife.editor.history.edits import Edit

BUDGET = 256 * 2**20
_MOST = 256


class Checkpoint(NamedTuple):
    edit: Edit  # The last one applied.
    generation: int
    cells: Blocks


class Checkpoints:
    """The first is the pattern that was opened. It is always kept, and outside the budget."""

    def __init__(self, first: Checkpoint, budget: int = BUDGET) -> None:
        self.first, self.budget = first, budget
        self.later: list[Checkpoint] = []

    def latest(self, line: list[Edit], generation: int) -> Checkpoint:
        """The last one that lies on this line of edits, no later than `generation`."""
        usable = (c for c in self.later if c.generation <= generation and on_line(c[:2], line))
        return max(usable, key=lambda c: (c.generation, c.edit.depth), default=self.first)

    def add(self, new: Checkpoint, line: list[Edit]) -> None:
        self.later = sorted([*self.later, new], key=lambda c: c.generation)
        while len(self.later) > _MOST or sum(c.cells.nbytes for c in self.later) > self.budget:
            generations = [self.first.generation, *(c.generation for c in self.later)]

            def worth(index: int, generations: list[int] = generations) -> tuple[bool, float]:
                """Undone lines go first; then gaps are let grow with distance from the present."""
                kept = self.later[index]
                gap = kept.generation - generations[index]
                return on_line(kept[:2], line), gap / (1 + abs(new.generation - kept.generation))

            del self.later[min(range(len(self.later)), key=worth)]


def on_line(state: tuple[Edit, int], line: list[Edit]) -> bool:
    """Whether this line passes through the state that has `edit` last, at `generation`."""
    edit, generation = state
    if edit.depth >= len(line) or line[edit.depth] is not edit:
        return False
    return edit is line[-1] or generation <= line[edit.depth + 1].generation
