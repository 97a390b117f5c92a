"""Investigator rules, such as LifeInvestigator, for trying out reactions before building them.

States 0 and 1 follow a two-state rule, the *base*. The other 19 are *fixed*: they ignore their
neighbours, and stand in for parts that kill, create or catalyse. Four pairs of them swap in every
generation, and so act only in every second one.
"""

import re
from dataclasses import dataclass
from typing import ClassVar

from glife.core.rules.family import Family
from glife.core.rules.multistate import SuffixedRule
from glife.core.rules.two_state import TwoState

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


@dataclass(frozen=True)
class Investigator(SuffixedRule):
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
