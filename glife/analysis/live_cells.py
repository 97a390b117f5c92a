"""Reducing a History or Super pattern to what decides its future: live cells and walls.

In both families the odd states are alive, and whether a cell lives depends only on which of its
neighbours are alive and which are walls (state 6). With no wall, the live cells follow the base
rule. With walls they follow a rule that leaves no envelope, in which the walls are cells that
never change. So the rest of the analysis need know nothing of marks.

There is one exception. Under Super a wall erases a dead cell's label, and that cell misses any
birth that it was due. No label returns there, so this can happen only in the first generation.
"""

import functools
from collections.abc import Container
from dataclasses import dataclass, field, replace

import numpy as np

from glife.analysis.stepping import folded
from glife.core import Blocks, Cells, Rule, Snapshot, family_of, grid, toggled
from glife.core.combining import recoloured
from glife.core.grid import Ints
from glife.core.planes import in_state
from glife.core.rules.family import CENTRE_LAST, Offset, unfolded, weight
from glife.core.rules.multistate import WALL, HistoryLike
from glife.core.rules.rule_file import Tabled
from glife.core.rules.two_state import CENTRE, TwoState
from glife.system import InputError

_DEAD, _ALIVE, _WALL, _MISSES_BIRTH = range(4)
_ERASED_BY_WALLS = 8, *range(14, 26, 2)  # Super's dead states.


@dataclass(frozen=True)
class Walled(Tabled):
    """A two-state rule with walls, which kill the live cells beside them."""

    base: TwoState = field(kw_only=True)
    neighbours: int = field(kw_only=True)  # The neighbourhood in which a wall kills, as bits.


def base_rule(rule: Rule) -> Rule:
    """The two-state rule under a History, Super or walled rule. Any other rule is its own."""
    family = family_of(rule)
    return Rule(family.base) if isinstance(family, HistoryLike | Walled) else rule


def has_walls(rule: Rule) -> bool:
    """Whether this is the rule that `without_marks` gives a pattern that has walls."""
    return isinstance(family_of(rule), Walled)


def without_marks(snapshot: Snapshot) -> Snapshot:
    """The live cells and walls of a History or Super pattern. Any other pattern is unchanged."""
    family = family_of(snapshot.rule)
    if not isinstance(family, HistoryLike):
        return snapshot
    states = range(family.states)
    if snapshot.cells.highest >= WALL:
        cells = recoloured(snapshot.cells, [_WALL if s == WALL else s % 2 for s in states])
        if cells.highest == _WALL:
            rule = _walled(family.base, family.neighbours)
            if missed := _missed_births(snapshot, family):
                cells = toggled([cells, in_state(missed, _MISSES_BIRTH)])
            return replace(snapshot, cells=cells, rule=rule)
    return replace(snapshot, cells=snapshot.live, rule=Rule(family.base))


def without_walls(snapshot: Snapshot) -> Snapshot:
    """The live cells of a result of `without_marks`, under the base rule."""
    if not has_walls(snapshot.rule):
        return snapshot
    live = recoloured(snapshot.cells, [0, 1, 0, 0])
    return replace(snapshot, cells=live, rule=base_rule(snapshot.rule))


def walls_of(snapshot: Snapshot) -> Cells:
    """The walls of a result of `without_marks`, and any cells that are to miss a birth."""
    return recoloured(snapshot.cells, [0, 0, 1, 1]) if has_walls(snapshot.rule) else Blocks.empty()


def _missed_births(snapshot: Snapshot, family: HistoryLike) -> Blocks:
    """The labelled cells beside a wall, at which the base rule would give birth."""
    if snapshot.cells.highest < min(_ERASED_BY_WALLS):
        return Blocks.empty()

    def having(wanted: Container[int]) -> Blocks:
        table = [state in wanted for state in range(family.states)]
        return recoloured(snapshot.cells, table).blocks()

    def neighbourhoods(cells: Blocks) -> Ints:
        """Of each labelled cell, numbered as in a rule's table."""
        numbers = np.zeros(len(xs), np.int64)
        for at in CENTRE_LAST:
            across, down = folded(snapshot.topology, xs + at[0], ys + at[1])
            keys, blocks = grid.group(across >> 6, down >> 6)
            words = cells.rows_at(keys)[blocks, down & 63].view(np.int64)
            numbers += weight(at) * (words >> (across & 63) & 1)
        return numbers

    xs, ys = having(_ERASED_BY_WALLS).cells()
    born = family.base.phases[0][neighbourhoods(snapshot.live.blocks())] > 0
    missed = born & (neighbourhoods(having([WALL])) & family.neighbours > 0)
    return Blocks.from_cells(xs[missed], ys[missed])


@functools.cache
def _walled(base: TwoState, neighbours: int) -> Rule:
    rule = Rule(base)
    if base.period > 1:
        raise InputError(
            f"walls (state 6) cannot be analysed under {rule}, whose background flashes; "
            f"remove them, or give the rule {rule} without its history"
        )
    (table,) = base.phases

    def noting(memo: tuple[int, bool], at: Offset, state: int) -> tuple[int, bool]:
        around, beside_a_wall = memo
        kills = state == _WALL and bool(neighbours & weight(at))
        return around + weight(at) * (state == _ALIVE), beside_a_wall or kills

    def verdict(memo: tuple[int, bool], state: int) -> int:
        around, beside_a_wall = memo
        if state == _WALL:
            return _WALL
        if state == _MISSES_BIRTH or (state == _ALIVE and beside_a_wall):
            return _DEAD
        return int(table[around + CENTRE * state])

    tree = unfolded(4, (0, False), noting, verdict)
    return Rule(Walled(f"{rule} with walls", tree, base=base, neighbours=neighbours))
