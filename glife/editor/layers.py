"""The two layers of a selection that has been moved or pasted: its own cells, and those beneath.

The universe always holds both layers together, as the window shows them. So saving, recovery,
running and sharing need not know about the layers.

A pattern's *extent* is its rectangle, which may have empty margins round the live cells. A *mark*
is a dead state of a History or Super rule, such as the one for a cell that was once alive.
"""

import functools
from dataclasses import dataclass, replace
from operator import and_, or_, sub

from glife.core import Cells, Rule, Snapshot, combine, xor_states
from glife.core.combining import map_states
from glife.core.placement import convert_states
from glife.core.rule import has_history
from glife.core.rules.multistate import WALL
from glife.editor.advances import NO_ADVANCES, Advances


@dataclass(frozen=True, eq=False)
class Layers:
    """The cells in the selected rectangle, split into the selection's own and those beneath."""

    # The selection's own cells, where they lie on the board. The extent is the whole rectangle,
    # even if it overhangs a dead edge or straddles a joined one.
    own: Snapshot
    beneath: Cells  # The cells that the selection was moved over, including hidden ones.
    generation: int  # The generation of the split, which is invalid at any other.
    advances: Advances = NO_ADVANCES  # The advances of the own cells that can be taken back.

    @property
    def merged(self) -> Cells:
        """The cells of both layers together, as the universe holds them."""
        return combine(or_, self.beneath, visible_over(self.own, self.beneath))

    @functools.cached_property
    def visible_beneath(self) -> Snapshot:
        """The cells of the lower layer that can be seen."""
        cells = combine(sub, self.beneath, visible_over(self.own, self.beneath))
        return Snapshot(cells, self.own.rule)

    def matches(self, cells: Cells) -> bool:
        """Return whether `cells` are exactly the two layers merged."""
        return xor_states([self.merged, cells]).bounds is None

    def after_edits(self, cells: Cells, rule: Rule) -> "Layers":
        """Return the layers updated for later edits, given the rectangle's `cells` and `rule` now.

        A cell that was drawn in the rectangle joins the selection's own layer. A cell that was
        erased is removed from both layers. After either, no advance can be taken back.
        """
        if self.advances and rule == self.own.rule and self.matches(cells):
            return self
        if self.beneath.bounds is None:
            return Layers(replace(self.own, cells=cells, rule=rule), self.beneath, self.generation)
        before = self._with_rule(rule)
        edited = xor_states([before.merged, cells])
        own = combine(or_, combine(sub, before.own.cells, edited), combine(and_, cells, edited))
        beneath = combine(sub, before.beneath, edited)
        return Layers(replace(before.own, cells=own), beneath, self.generation)

    def _with_rule(self, rule: Rule) -> "Layers":
        """Return the layers with their states converted as a change to `rule` converts them."""
        old = self.own.rule
        if rule == old:
            return self
        own = replace(self.own, cells=convert_states(self.own.cells, old, rule), rule=rule)
        return Layers(own, convert_states(self.beneath, old, rule), self.generation)


def visible_over(pattern: Snapshot, others: Cells) -> Cells:
    """Return the cells of `pattern` that show when it is laid over `others`.

    All its cells show, except for marks that lie on a cell of `others`. Otherwise the trail of
    marks round a pattern would erase whatever the pattern was put down on.
    """
    if not has_history(pattern.rule) or others.bounds is None:
        return pattern.cells
    is_mark = [state % 2 == 0 and state not in (0, WALL) for state in range(pattern.rule.states)]
    marks = map_states(pattern.cells, is_mark)
    return combine(sub, pattern.cells, combine(and_, marks, others))
