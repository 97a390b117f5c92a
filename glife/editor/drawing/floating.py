"""A pattern that follows the pointer until it is put down: a paste, a stamp or a drag."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from glife.core import Rect, Rule, Snapshot
from glife.core.placement import alters_states
from glife.core.rule import has_history
from glife.core.rules.multistate import WALL
from glife.editor.drawing.shapes import Cell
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
