"""Cells kept apart from the others: a pattern under the pointer, and a moved selection's layers.

A pattern *floats* while it follows the pointer, as a paste does until a click places it.

A selection that has been moved has two layers: its own cells, and the others beneath them. The
universe always holds both layers together, as the window shows them. So saving, recovery, running
and sharing need not know about the layers.

A pattern's *extent* is its rectangle, which may have empty margins round the live cells. A *mark*
is a dead state of a History or Super rule, such as the one for a cell that was once alive.
"""

import functools
from dataclasses import dataclass, replace
from operator import and_, or_, sub

from glife.core import Cells, Rect, Rule, Snapshot, combine, family_of, xor_states
from glife.core.alignment import Setting, has_alignment
from glife.core.combining import map_states
from glife.core.placement import alters_states, convert_states
from glife.core.rule import has_history
from glife.core.rules.multistate import WALL
from glife.editor.parts import iter_step_on_plane
from glife.editor.shapes import Cell
from glife.editor.transforms import Transform
from glife.system import InputError, run_to_end


@dataclass(frozen=True)
class FloatingPattern:
    """A pattern that follows the pointer.

    It keeps the coordinates, board and generation that it came with, which give its alignment.
    """

    pattern: Snapshot
    anchor: Cell  # The cell of the pattern that is under the pointer.
    undo_name: str  # The name of the undo step that placing it will make.
    is_selection: bool = False  # True for a selection that is being dragged, False for a paste.
    transforms: tuple[Transform, ...] = ()  # The transforms applied since it began to float.
    may_lose_states: bool = False  # Whether the user agreed to lose states that the rule lacks.

    @staticmethod
    def centred_on_pointer(pattern: Snapshot, undo_name: str) -> "FloatingPattern":
        """Return `pattern` floating with its middle under the pointer. Refuse an empty one."""
        frame = pattern.frame
        if frame is None or pattern.bounds is None:
            raise InputError("that pattern has no cells")
        return FloatingPattern(replace(pattern, extent=frame), _middle_cell(frame), undo_name)

    def has_states_lost_under(self, rule: Rule) -> bool:
        """Return whether `rule` lacks any of the pattern's states, ignoring History marks."""
        own_rule = self.pattern.rule
        max_state = self.pattern.cells.max_state
        if has_history(own_rule) and max_state < WALL:
            return False
        return alters_states(max_state, own_rule, rule)

    def nudged(self, dx: int, dy: int) -> "FloatingPattern":
        """Return a copy that is moved by (dx, dy) cells relative to the pointer."""
        return replace(self, anchor=(self.anchor[0] - dx, self.anchor[1] - dy))

    def transformed(self, transform: Transform) -> "FloatingPattern":
        """Return a rotated or reflected copy, with its middle under the pointer."""
        pattern = transform(self.pattern)
        assert pattern.extent is not None
        anchor = _middle_cell(pattern.extent)
        return replace(
            self, pattern=pattern, anchor=anchor, transforms=(*self.transforms, transform)
        )

    def with_evolved_cells(self, later: Snapshot) -> "FloatingPattern":
        """Return a copy that holds `later`, a later generation of the pattern, in the same place.

        If the old extent was just the bounding box of the cells, so is the new extent.
        """
        frame = later.bounds if self.pattern.extent == self.pattern.bounds else later.frame
        return replace(self, pattern=replace(later, extent=frame))

    def in_phase_with(self, universe: Setting) -> "FloatingPattern":
        """Return the pattern, a generation later if only then can it be aligned with `universe`.

        That is so under a rule such as Critters, whose steps from even and odd generations differ.
        """
        pattern = self.pattern
        is_other_parity = (pattern.generation - universe.generation) % 2 == 1
        if not (pattern.rule == universe.rule and is_other_parity and has_phases(pattern.rule)):
            return self
        later = run_to_end(iter_step_on_plane(pattern, 1))
        if later.bounds is None:
            raise InputError("the paste would die out before it is in phase with this generation")
        return self.with_evolved_cells(later)


def has_phases(rule: Rule) -> bool:
    """Return whether no aligned move lets a pattern of an even generation run in an odd one."""
    return has_alignment(rule) and not family_of(rule).is_invariant_under(1, 1, 1)


def _middle_cell(rect: Rect) -> Cell:
    return rect.x + rect.width // 2, rect.y + rect.height // 2


@dataclass(frozen=True, eq=False)
class Layers:
    """The cells in the selected rectangle, split into the selection's own and those beneath."""

    # The selection's own cells. The extent is the whole rectangle, even if it overhangs the board.
    own: Snapshot
    beneath: Cells  # The cells that the selection was moved over, including hidden ones.
    generation: int  # The generation of the split, which is invalid at any other.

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
        erased is removed from both layers.
        """
        if self.beneath.bounds is None:
            return replace(self, own=replace(self.own, cells=cells, rule=rule))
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
