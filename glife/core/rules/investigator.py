"""Investigator rules, such as LifeInvestigator, for trying out reactions before building them.

States 0 and 1 follow a two-state rule, the *base*. The other 19 are *fixed*: they ignore their
neighbours, and stand in for parts that kill, create or catalyse. Four pairs of them swap in every
generation, and so act only in every second one.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from glife.core.rules.family import (
    CENTRE_LAST,
    C,
    Family,
    MultistateFamily,
    Offset,
    RuleTree,
    build_rule_tree,
    neighbour_bit,
)
from glife.core.rules.multistate import SuffixedRule
from glife.core.rules.two_state import CENTRE_BIT, NextStateTable, TwoState

_ALWAYS_ON = 1, 2, 4, 6, 8, 10, 12, 15, 16  # The states that every neighbour counts as alive.
ALIVE_FOR_SURVIVAL = *_ALWAYS_ON, 18, 20  # The states that a live neighbour counts as alive.
ALIVE_FOR_BIRTH = *_ALWAYS_ON, 17, 19  # The states that a dead neighbour counts as alive.
KILLING_STATES = 2, 3, 6, 7, 14, 16  # A live cell beside one of these dies.
CREATING_STATES = 8, 9, 12, 13, 14  # A dead cell beside one of these is born.
INHIBITING_STATES = 15, 16  # A dead cell beside one of these needs a neighbour in state 1 too.
SWAPPED_STATES = {6: 7, 7: 6, 10: 11, 11: 10, 12: 13, 13: 12, 19: 20, 20: 19}

_STATE_NAMES = (
    *("dead", "alive"),
    *("killer, on", "killer, off", "fixed, on", "fixed, off"),
    *("blinking killer, on", "blinking killer, off", "creator, on", "creator, off"),
    *("blinking, on", "blinking, off", "blinking creator, on", "blinking creator, off"),
    *("inverter", "catalyst", "killing catalyst"),
    *("on for births", "on for survivals"),
    *("blinking, on for births", "blinking, on for survivals"),
)
# The centre's state decides what its neighbours' states mean, so a tree is smallest with it first.
_CENTRE_FIRST = C, *CENTRE_LAST[:-1]


class _Summary(NamedTuple):
    """What the cells seen so far mean for the centre's next state."""

    centre: int = 0
    neighbourhood: int = 0  # The index into the base's table.
    is_inhibited: bool = False
    has_state_1: bool = False
    outcome: int | None = None  # The next state, if the remaining cells cannot change it.


@dataclass(frozen=True)
class Investigator(SuffixedRule, MultistateFamily):
    """A rule of 21 states, such as LifeInvestigator."""

    suffix: ClassVar[str] = "Investigator"
    state_names: ClassVar[tuple[str, ...]] = _STATE_NAMES

    @staticmethod
    def parse(name: str) -> "Investigator | None":
        """Return the rule that a name such as B3/S23Investigator names, or None."""
        parts = re.fullmatch(r"(?i)(.+)investigator", name)
        base = TwoState.parse(parts[1]) if parts else None
        return Investigator.from_base(base, parts[1]) if parts and base else None

    @property
    def live_states(self) -> range:
        """The states that count as alive, which is only state 1."""
        return range(1, 2)

    def narrowed(self, max_state: int) -> Family:
        """Return the base if there are no fixed states, since no step makes one."""
        return self.base if max_state < self.base.states else self

    @cached_property
    def rule_trees(self) -> tuple[RuleTree, ...]:
        """The decision trees for a cell's next state, one for each of the base's phases."""
        return tuple(map(self._build_tree, self.base.phases))

    def _build_tree(self, table: NextStateTable) -> RuleTree:
        """Return the tree for the generations in which the base has this table."""
        neighbours = self.neighbours

        def add_cell(seen: _Summary, offset: Offset, state: int) -> _Summary:
            if offset == C and state > 1:
                return _Summary(outcome=SWAPPED_STATES.get(state, state))
            if offset == C:
                return _Summary(state, CENTRE_BIT * state)
            bit = neighbour_bit(offset) & neighbours
            return _add_neighbour(seen, bit, state) if bit and seen.outcome is None else seen

        def next_state(seen: _Summary, last_state: int) -> int:
            seen = add_cell(seen, _CENTRE_FIRST[-1], last_state)
            if seen.outcome is not None:
                return seen.outcome
            return (
                0 if seen.is_inhibited and not seen.has_state_1 else int(table[seen.neighbourhood])
            )

        return build_rule_tree(self.states, _Summary(), add_cell, next_state, _CENTRE_FIRST)


def _add_neighbour(seen: _Summary, bit: int, state: int) -> _Summary:
    """Return the summary with one more neighbour, which has this bit in the base's index."""
    if seen.centre and state in KILLING_STATES:
        return _Summary(outcome=0)
    if seen.centre:
        return _Summary(1, seen.neighbourhood + bit * (state in ALIVE_FOR_SURVIVAL))
    if state in CREATING_STATES:
        return _Summary(outcome=1)
    return _Summary(
        0,
        seen.neighbourhood + bit * (state in ALIVE_FOR_BIRTH),
        seen.is_inhibited or state in INHIBITING_STATES,
        seen.has_state_1 or state == 1,
    )
