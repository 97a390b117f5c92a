"""The two layers of a selection that has been moved: its own cells, and the others beneath them.

The universe always holds both layers together, as the window shows them. So saving, recovery,
running and sharing need not know that a selection floats.
"""

import functools
from dataclasses import dataclass, replace
from operator import and_, or_, sub

from glife.core import Cells, Rule, Snapshot, combined, toggled
from glife.core.combining import recoloured
from glife.core.placement import carried_over
from glife.core.rule import has_history
from glife.core.rules.multistate import WALL


@dataclass(frozen=True, eq=False)
class Layers:
    """The cells in the selected rectangle at one generation, parted into two layers."""

    own: Snapshot  # Its extent is the whole rectangle, even where that reaches off the board.
    beneath: Cells  # The cells that it was moved over, including those that its own now cover.
    generation: int

    @property
    def merged(self) -> Cells:
        """Both layers, as the universe holds them."""
        return combined(or_, self.beneath, visible_over(self.own, self.beneath))

    @functools.cached_property
    def uncovered(self) -> Snapshot:
        """The cells of the lower layer that can be seen."""
        cells = combined(sub, self.beneath, visible_over(self.own, self.beneath))
        return Snapshot(cells, self.own.rule)

    def matches(self, cells: Cells) -> bool:
        """Whether these are exactly the cells of both layers."""
        return toggled([self.merged, cells]).bounds is None

    def updated(self, cells: Cells, rule: Rule) -> "Layers":
        """The layers after later edits have left `cells` in the rectangle.

        A cell that was drawn there joins the selection. One that was erased leaves both layers.
        """
        if self.beneath.bounds is None:
            return replace(self, own=replace(self.own, cells=cells, rule=rule))
        before = self._under(rule)
        edited = toggled([before.merged, cells])
        own = combined(or_, combined(sub, before.own.cells, edited), combined(and_, cells, edited))
        beneath = combined(sub, before.beneath, edited)
        return Layers(replace(before.own, cells=own), beneath, self.generation)

    def _under(self, rule: Rule) -> "Layers":
        """The layers with the states that a change to `rule` gave the universe."""
        old = self.own.rule
        if rule == old:
            return self
        own = replace(self.own, cells=carried_over(self.own.cells, old, rule), rule=rule)
        return Layers(own, carried_over(self.beneath, old, rule), self.generation)


def visible_over(pattern: Snapshot, others: Cells) -> Cells:
    """The cells of `pattern` that show when it is laid over `others`.

    That is all of them, except that under a History or Super rule a mark on a dead cell covers
    nothing. Otherwise the envelope of a pattern would erase whatever it was put down on.
    """
    if not has_history(pattern.rule) or others.bounds is None:
        return pattern.cells
    is_mark = [state % 2 == 0 and state not in (0, WALL) for state in range(pattern.rule.states)]
    marks = recoloured(pattern.cells, is_mark)
    return combined(sub, pattern.cells, combined(and_, marks, others))
