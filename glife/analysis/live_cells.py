"""Reducing a History or Super pattern to what decides its future: live cells and walls.

In both families the odd states are alive, and whether a cell lives depends only on which of its
neighbours are alive and which are walls (state 6). All else is *marks*: the envelope, marked cells
and labels. With no wall, the live cells follow the base rule. With walls they follow a
`WalledRule`, which leaves no envelope. So the rest of the analysis need know nothing of marks.

There is one exception. Under Super a wall erases a dead cell's label, and that cell misses any
birth that it was due. No label returns there, so this can happen only in the first generation.
"""

import functools
from collections.abc import Container
from dataclasses import dataclass, field, replace

import numpy as np

from glife.analysis.edges import wrap_to_board
from glife.core import Blocks, Cells, Rule, Snapshot, family_of, grid, xor_states
from glife.core.combining import map_states
from glife.core.grid import Ints
from glife.core.planes import with_state
from glife.core.rules.family import CENTRE_LAST, Offset, RuleTree, build_rule_tree, neighbour_bit
from glife.core.rules.multistate import WALL, HistoryOrSuper
from glife.core.rules.rule_file import FileRule
from glife.core.rules.two_state import CENTRE_BIT, NextStateTable, TwoState, TwoStateFamily
from glife.system import InputError

# The states of a `WalledRule`. _MISSES_BIRTH is a dead cell that stays dead for one generation.
_STATE_COUNT = 4
_DEAD, _ALIVE, _WALL, _MISSES_BIRTH = range(_STATE_COUNT)

_STATES_ERASED_BY_WALLS = 8, *range(14, 26, 2)  # Super's labelled dead states.


@dataclass(frozen=True)
class WalledRule(FileRule):
    """A two-state rule with walls, which never change and which kill the live cells beside them."""

    base: TwoStateFamily = field(kw_only=True)  # The rule that holds away from walls.
    neighbour_mask: int = field(kw_only=True)  # The neighbourhood bits at which a wall kills.
    trees: tuple[RuleTree, ...] = field(kw_only=True, repr=False)  # One for each phase of `base`.

    @property
    def period(self) -> int:
        return self.base.period

    @property
    def is_hexagonal(self) -> bool:
        return self.base.is_hexagonal

    @property
    def rule_trees(self) -> tuple[RuleTree, ...]:
        """The decision trees for a cell's next state, which successive generations use in turn."""
        return self.trees


def base_rule(rule: Rule) -> Rule:
    """Return the two-state rule under a History, Super or walled rule, or else `rule` itself."""
    family = family_of(rule)
    return Rule(family.base) if isinstance(family, HistoryOrSuper | WalledRule) else rule


def has_walls(rule: Rule) -> bool:
    """Return whether this is the rule that `without_marks` gives a pattern that has walls."""
    return isinstance(family_of(rule), WalledRule)


def without_marks(snapshot: Snapshot) -> Snapshot:
    """Return only the live cells and walls of a History or Super pattern.

    The result is under a `WalledRule` if it has walls, and else under the base rule. A pattern of
    any other family is returned as it is.
    """
    family = family_of(snapshot.rule)
    if not isinstance(family, HistoryOrSuper):
        return snapshot
    if snapshot.cells.max_state >= WALL:
        new_states = [_WALL if state == WALL else state % 2 for state in range(family.states)]
        cells = map_states(snapshot.cells, new_states)
        if cells.max_state == _WALL:
            rule = _make_walled_rule(family.base, family.neighbours)
            if missed := _missed_births(snapshot, family):
                cells = xor_states([cells, with_state(missed, _MISSES_BIRTH)])
            return replace(snapshot, cells=cells, rule=rule)
    return replace(snapshot, cells=snapshot.live_cells, rule=Rule(family.base))


def without_walls(snapshot: Snapshot) -> Snapshot:
    """Return only the live cells of a result of `without_marks`, under the base rule."""
    if not has_walls(snapshot.rule):
        return snapshot
    live = map_states(snapshot.cells, [0, 1, 0, 0])
    return replace(snapshot, cells=live, rule=base_rule(snapshot.rule))


def wall_cells(snapshot: Snapshot) -> Cells:
    """Return the cells in the states _WALL and _MISSES_BIRTH, of a result of `without_marks`."""
    return map_states(snapshot.cells, [0, 0, 1, 1]) if has_walls(snapshot.rule) else Blocks.empty()


def _missed_births(snapshot: Snapshot, family: HistoryOrSuper) -> Blocks:
    """Return the labelled dead cells beside a wall at which the base rule would give birth."""
    if snapshot.cells.max_state < min(_STATES_ERASED_BY_WALLS):
        return Blocks.empty()

    def cells_in_states(wanted: Container[int]) -> Blocks:
        is_wanted = [state in wanted for state in range(family.states)]
        return map_states(snapshot.cells, is_wanted).blocks()

    xs, ys = cells_in_states(_STATES_ERASED_BY_WALLS).cells()

    def neighbourhoods(cells: Blocks) -> Ints:
        """Return which of `cells` lie round each labelled cell, as an index into a rule's table."""
        indices = np.zeros(len(xs), np.int64)
        for offset in CENTRE_LAST:
            near_xs, near_ys = wrap_to_board(snapshot.topology, xs + offset[0], ys + offset[1])
            keys, block_of_cell = grid.group(near_xs >> 6, near_ys >> 6)
            words = cells.rows_at(keys)[block_of_cell, near_ys & 63].view(np.int64)
            indices += neighbour_bit(offset) * (words >> (near_xs & 63) & 1)
        return indices

    table = family.base.phases[snapshot.generation % family.period]
    would_be_born = table[neighbourhoods(snapshot.live_cells.blocks())] > 0
    beside_wall = (neighbourhoods(cells_in_states([WALL])) & family.neighbours) > 0
    missed = would_be_born & beside_wall
    return Blocks.from_cells(xs[missed], ys[missed])


@functools.cache
def _make_walled_rule(base: TwoStateFamily, neighbour_mask: int) -> Rule:
    """Return `base` with walls, which kill a cell from the neighbours set in `neighbour_mask`."""
    rule = Rule(base)
    if isinstance(base, TwoState) and base.period > 1:
        raise InputError(
            f"walls (state 6) cannot be analysed under {rule}, which is a strobing B0 rule; "
            f"remove them, or give the rule {rule} without its history"
        )
    trees = tuple(_build_walled_tree(table, neighbour_mask) for table in base.phases)
    name = f"{rule} with walls"
    return Rule(WalledRule(name, trees[0], base=base, neighbour_mask=neighbour_mask, trees=trees))


def _build_walled_tree(table: NextStateTable, neighbour_mask: int) -> RuleTree:
    """Return a `WalledRule`'s tree for the generations in which its base has this table."""

    # The rule tree carries a summary of the neighbours that it has read: the bits of the live
    # ones, and whether any is a wall that kills.
    def add_neighbour(summary: tuple[int, bool], offset: Offset, state: int) -> tuple[int, bool]:
        live_bits, beside_wall = summary
        if state == _ALIVE:
            live_bits += neighbour_bit(offset)
        kills = state == _WALL and bool(neighbour_mask & neighbour_bit(offset))
        return live_bits, beside_wall or kills

    def next_state(summary: tuple[int, bool], state: int) -> int:
        live_bits, beside_wall = summary
        if state == _WALL:
            return _WALL
        if state == _MISSES_BIRTH or (state == _ALIVE and beside_wall):
            return _DEAD
        return int(table[live_bits + CENTRE_BIT * state])

    return build_rule_tree(_STATE_COUNT, (0, False), add_neighbour, next_state)
