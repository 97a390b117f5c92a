"""A pattern that *floats*: it follows the pointer, as a paste does until a click places it.

A pattern's *extent* is its rectangle, which may have empty margins round the live cells. A *mark*
is a dead state of a History or Super rule, such as the one for a cell that was once alive.
"""

from dataclasses import dataclass, replace
from functools import partial

from glife.core import Rect, Rule, Snapshot, family_of
from glife.core.alignment import Setting
from glife.core.placement import alters_states
from glife.core.rule import has_history
from glife.core.rules.multistate import WALL
from glife.editor.advances import NO_ADVANCES, Advances
from glife.editor.parts import iter_step_on_plane
from glife.editor.shapes import Cell
from glife.editor.transforms import Transform
from glife.system import InputError, run_to_end


@dataclass(frozen=True, eq=False)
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
    advances: Advances = NO_ADVANCES  # The advances of a paste that can be taken back.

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
        """Return a copy that is rotated or reflected about its middle.

        A paste stays where it was nudged to. A dragged selection comes to be held by its middle.
        """
        pattern = transform(self.pattern)
        assert pattern.extent is not None
        assert self.pattern.extent is not None
        x, y = _middle_cell(pattern.extent)
        if not self.is_selection:
            old_x, old_y = _middle_cell(self.pattern.extent)
            x += self.anchor[0] - old_x
            y += self.anchor[1] - old_y
        move = partial(transform, guide=self.pattern)
        return replace(
            self,
            pattern=pattern,
            anchor=(x, y),
            transforms=(*self.transforms, transform),
            advances=self.advances.followed_by(move),
        )

    def advanced_to(self, later: Snapshot) -> "FloatingPattern":
        """Return a copy that holds `later`, a later generation of the pattern, in the same place.

        If the old extent was just the bounding box of the cells, so is the new extent.
        """
        frame = later.bounds if self.pattern.extent == self.pattern.bounds else later.frame
        advances = self.advances.with_advance_from(self.pattern)
        return replace(self, pattern=replace(later, extent=frame), advances=advances)

    def before_last_advance(self) -> "FloatingPattern":
        """Return a copy without the last advance, but with the nudges and turns made since."""
        pattern, advances = self.advances.take_back()
        return replace(self, pattern=pattern, advances=advances)

    def in_phase_with(self, universe: Setting) -> "FloatingPattern":
        """Return the pattern, a generation later if only then can it be aligned with `universe`.

        That is so under a rule whose steps from even and odd generations differ: an alternating
        rule, a strobing B0 rule, or a Margolus rule such as Critters.
        """
        pattern = self.pattern
        is_other_parity = (pattern.generation - universe.generation) % 2 == 1
        if not (pattern.rule == universe.rule and is_other_parity and has_phases(pattern.rule)):
            return self
        later = run_to_end(iter_step_on_plane(pattern, 1))
        if later.bounds is None:
            raise InputError("the paste would die out before it is in phase with this generation")
        # The earlier phases are all of the wrong parity now.
        return replace(self.advanced_to(later), advances=NO_ADVANCES)


def has_phases(rule: Rule) -> bool:
    """Return whether no aligned move lets a pattern of an even generation run in an odd one."""
    return not family_of(rule).is_invariant_under(1, 1, 1)


def _middle_cell(rect: Rect) -> Cell:
    return rect.x + rect.width // 2, rect.y + rect.height // 2
