"""History: a two-state rule that remembers where life has been. Odd states are alive."""

import functools
from dataclasses import dataclass

from glife.core.families.decisions import Decisions, Offset, unfolded, weight
from glife.core.families.family import ManyStates, Orientation
from glife.core.families.neighbourhoods import CENTRE, HEXAGONAL, MOORE, VON_NEUMANN, Table
from glife.core.families.two_state import TwoState

WALL = 6
_NAMES = "dead", "alive", "envelope", "marked, alive", "marked, dead", "start, alive", "wall"
_IF_ALIVE, _IF_DEAD = (1, 1, 1, 3, 3, 5, WALL), (0, 2, 2, 4, 4, 4, WALL)


@dataclass(frozen=True)
class History(ManyStates):
    base: TwoState

    @property
    def states(self) -> int:
        return len(_NAMES)

    @property
    def living(self) -> range:
        return range(1, self.states, 2)

    @property
    def sown(self) -> int:
        return 1

    @property
    def period(self) -> int:
        return self.base.period

    @property
    def spelling(self) -> str:
        return f"{'Life' if self.base.spelling == 'B3/S23' else self.base.spelling}History"

    @property
    def symmetries(self) -> list[Orientation]:
        return self.base.symmetries

    @property
    def neighbours(self) -> int:
        """The neighbourhood in which a wall kills."""
        spelling = self.base.spelling
        shapes = {"H": HEXAGONAL, "V": VON_NEUMANN} if spelling.startswith("B") else {}
        return shapes.get(spelling[-1], MOORE)

    def state_name(self, state: int) -> str:
        return _NAMES[state]

    @functools.cached_property
    def decisions(self) -> tuple[Decisions, ...]:
        neighbours = self.neighbours

        def noting(memo: tuple[int, bool], at: Offset, state: int) -> tuple[int, bool]:
            walls_in = state == WALL and bool(neighbours & weight(at))
            return memo[0] + weight(at) * (state % 2), memo[1] or walls_in

        return tuple(
            unfolded(self.states, (0, False), noting, functools.partial(_verdict, table))
            for table in self.base.phases
        )


def _verdict(table: Table, memo: tuple[int, bool], state: int) -> int:
    (around, walled), alive = memo, state % 2
    lives = table[around + CENTRE * alive] and not (walled and alive)
    return (_IF_ALIVE if lives else _IF_DEAD)[state]
