"""Cells that float above the universe: a paste under the pointer, or a moved selection.

A selection that has been moved has two layers: its own cells, and the others beneath them. The
universe always holds both layers together, as the window shows them. So saving, recovery, running
and sharing need not know that a selection floats.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import and_, or_, sub

from glife.core import Cells, Rect, Rule, Snapshot, combined, toggled
from glife.core.combining import recoloured
from glife.core.placement import alters_states, carried_over
from glife.core.rule import has_history
from glife.core.rules.multistate import WALL
from glife.editor.shapes import Cell
from glife.system import InputError

Turn = Callable[[Snapshot], Snapshot]


@dataclass(frozen=True)
class Floating:
    """A pattern that follows the pointer. Its extent starts at (0, 0)."""

    pattern: Snapshot
    grip: Cell  # The cell of it that is under the pointer.
    name: str  # Of the undo step.
    is_selection: bool = False  # It is the selection in a drag, and not a paste.
    turns: tuple[Turn, ...] = ()  # Since it was picked up.
    may_lose_states: bool = False  # The user has agreed to that.

    @staticmethod
    def of(pattern: Snapshot, name: str) -> "Floating":
        """The pattern, held by its middle."""
        frame = pattern.frame
        if frame is None or pattern.bounds is None:
            raise InputError("that pattern has no cells")
        at_origin = replace(pattern, extent=frame).moved(-frame.x, -frame.y)
        return Floating(at_origin, (frame.width // 2, frame.height // 2), name)

    def rect_at(self, cell: Cell) -> Rect:
        """The rectangle that it covers while the pointer is on `cell`."""
        assert self.pattern.extent is not None
        return self.pattern.extent.moved(cell[0] - self.grip[0], cell[1] - self.grip[1])

    def loses_states(self, rule: Rule) -> bool:
        """Whether `rule` lacks any state of its cells, apart from marks that affect no cell."""
        own_rule, highest = self.pattern.rule, self.pattern.cells.highest
        if has_history(own_rule) and highest < WALL:
            return False
        return alters_states(highest, own_rule, rule)

    def nudged(self, dx: int, dy: int) -> "Floating":
        return replace(self, grip=(self.grip[0] - dx, self.grip[1] - dy))

    def turned(self, turn: Turn) -> "Floating":
        """Turned or flipped, and held by its middle."""
        pattern = turn(self.pattern)
        assert pattern.extent is not None
        grip = pattern.extent.width // 2, pattern.extent.height // 2
        return replace(self, pattern=pattern, grip=grip, turns=(*self.turns, turn))

    def become(self, later: Snapshot) -> "Floating":
        """With the cells of a later generation. An extent that had no margin gets none."""
        frame = later.bounds if self.pattern.extent == self.pattern.bounds else later.frame
        assert frame is not None
        pattern = replace(later, extent=frame).moved(-frame.x, -frame.y)
        return replace(self, pattern=pattern, grip=(self.grip[0] - frame.x, self.grip[1] - frame.y))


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
    def visible_beneath(self) -> Snapshot:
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
