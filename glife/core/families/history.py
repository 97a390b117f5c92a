"""History and Super: a two-state base rule, with more states that trace, mark and wall its cells.

In both families the odd states are alive. Super's first seven states are History's, and behave
the same. `engine/reference/steps.py` has the definition of each step.
"""

import re
from dataclasses import dataclass
from typing import ClassVar

from glife.core.families.family import Family, Orientation
from glife.core.families.notation import neighbours_spelled, table_spelling
from glife.core.families.two_state import TwoState
from glife.system import InputError, quoted

WALL = 6

_HISTORY_NAMES: tuple[str, ...] = (
    *("dead", "alive", "envelope"),
    *("marked, alive", "marked, dead", "start, alive", "wall"),
)
_SUPER_NAMES = (
    *_HISTORY_NAMES,
    *("trail stop, alive", "trail stop, dead"),
    *("second colour, alive", "second colour's envelope"),
    *("third colour, alive", "third colour's envelope"),
    *("no trail 1, alive", "label, vanishing"),
    *("no trail 2, alive", "label, erased by life"),
    *("no trail 3, alive", "label, cycling 1"),
    *("no trail 4, alive", "label, cycling 2"),
    *("no trail 5, alive", "label, cycling 3"),
    *("no trail 6, alive", "label, set cycling by life"),
    "no trail 7, alive",
)


@dataclass(frozen=True)
class HistoryLike(Family):
    """What the History and Super families share."""

    suffix: ClassVar[str]
    names: ClassVar[tuple[str, ...]]

    base: TwoState
    # One table can be spelled on several neighbourhoods, and walls tell those apart. This is None
    # for the neighbourhood of the base's canonical spelling.
    other_neighbours: int | None = None

    @staticmethod
    def read(name: str) -> "HistoryLike | None":
        """The rule that a name such as LifeHistory or B36/S23Super spells, or None for others."""
        parts = re.fullmatch(r"(?i)(.+)(history|super)", name)
        base = TwoState.read(parts[1]) if parts else None
        if not parts or not base:
            return None
        kind = Super if parts[2].lower() == "super" else History
        if kind is Super and base.period > 1:
            raise InputError(
                f"rule {quoted(name)} has B0, so a cell whose neighbours are all alive must "
                "survive; add that count to S, or use History in place of Super"
            )
        neighbours = neighbours_spelled(parts[1])
        return kind(base) if kind(base).neighbours == neighbours else kind(base, neighbours)

    @property
    def states(self) -> int:
        return len(self.names)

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
        base = self.base.spelling
        if self.other_neighbours:
            base = table_spelling(self.base.table, self.other_neighbours)
        return ("Life" if base == "B3/S23" else base) + self.suffix

    @property
    def symmetries(self) -> list[Orientation]:
        # Walls and labels act on the whole neighbourhood, even where the base ignores some of it.
        shape = TwoState.born_beside(self.neighbours)
        return [way for way in self.base.symmetries if way in shape.symmetries]

    @property
    def neighbours(self) -> int:
        """The neighbourhood in which walls, colours and labels act, as in `neighbourhoods.py`."""
        return self.other_neighbours or neighbours_spelled(self.base.spelling)

    def narrowed(self, highest: int) -> "HistoryLike":
        for kind in (_EnvelopeOnly, _WithoutWalls, History):
            if highest < len(kind.names) < self.states:
                return kind(self.base, self.other_neighbours)
        return self

    def state_name(self, state: int) -> str:
        return self.names[state]


class History(HistoryLike):
    """A rule of 7 states, which keeps the envelope of its live cells, and has marks and walls."""

    suffix = "History"
    names = _HISTORY_NAMES


class Super(HistoryLike):
    """A rule of 26 states, which adds inherited colours and labels to History's."""

    suffix = "Super"
    names = _SUPER_NAMES


class _WithoutWalls(History):
    """History for cells that have no wall, and so never will."""

    names = _HISTORY_NAMES[:WALL]


class _EnvelopeOnly(History):
    """History for cells that have neither a mark nor a wall, and so never will."""

    names = _HISTORY_NAMES[:3]
