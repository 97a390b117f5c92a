"""Generations: a two-state rule whose cells take some generations to die, and block births."""

import base64
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import ClassVar

import numpy as np

from glife.core.rules.family import (
    MOST_STATES,
    ORIENTATIONS,
    Decisions,
    Family,
    ManyStates,
    Offset,
    Orientation,
    unfolded,
    weight,
)
from glife.core.rules.two_state import (
    ALL,
    CENTRE,
    TwoState,
    neighbours_spelled,
    plain_name,
    table_spelling,
)
from glife.system import InputError, quoted

NAMED_GENERATIONS = {
    "Brian's Brain": "/2/3",
    "Star Wars": "345/2/4",
    "Banners": "2367/3457/5",
    "BelZhab": "23/23/8",
    "Bloomerang": "234/34678/24",
    "Caterpillars": "124567/378/4",
    "Faders": "2/2/25",
    "Fireworks": "2/13/21",
    "Frogs": "12/34/3",
    "Lava": "12345/45678/8",
    "Spirals": "2/234/5",
    "Sticks": "3456/2/6",
    "Transers": "345/26/5",
}
_BY_NAME = {plain_name(name): spelling for name, spelling in NAMED_GENERATIONS.items()}
_COUNT = r"(?P<count>[0-9]{1,9})"
_BOTH_LISTS = r"(?!map)(?:[^/_]*[/_][^/_]*|b[^/_]*s[^/_]*|s[^/_]*b[^/_]*)"
_MAP = r"map(?!.{86}=*$|.{22}=*$|.{6}=*$).+"  # Base64 has slashes and digits of its own.
_SPELLINGS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<base>{_BOTH_LISTS}|{_MAP})(?:[/_][cg]?|g){_COUNT}(?P<rest>[vh]?)",
        rf"[cg]{_COUNT}[/_]?(?P<base>(?=[bs]){_BOTH_LISTS})(?P<rest>)",
        rf"(?P<base>r1,c)(?![01],){_COUNT}(?P<rest>,.*)",
    )
]
_HEXAGONAL_MAP_CELLS = 256, 128, 32, 16, 8, 2, 1  # Not the order of a two-state MAP.


@dataclass(frozen=True)
class Generations(ManyStates):
    base: TwoState
    count: int

    @staticmethod
    def read(name: str) -> Family | None:
        text = _BY_NAME.get(plain_name(name), name)
        found = next(filter(None, (form.fullmatch(text) for form in _SPELLINGS)), None)
        if not found:
            return None
        in_ranges, count = found["rest"].startswith(","), int(found["count"])
        if not (base := TwoState.read(found["base"] + "2" * in_ranges + found["rest"])):
            return None
        if re.fullmatch(r"(?i)map.{22}=*", found["base"]):
            base = _hexagonal_map(found["base"][3:25])
        if not 2 <= count <= MOST_STATES:
            raise InputError(
                f"rule {quoted(name)} has {count:,} states; a Generations rule has 2 to 256"
            )
        if count > 2 and base.table[0]:
            raise InputError(f"rule {quoted(name)} has B0, which no Generations rule can have")
        return Generations(base, count) if count > 2 else base

    @property
    def states(self) -> int:
        return self.count

    @property
    def living(self) -> range:
        return range(1, 2)

    @property
    def sown(self) -> int:
        return 1

    @cached_property
    def spelling(self) -> str:
        if lists := re.fullmatch(r"B(.*)/S(.*?)([VH]?)", self.base.spelling):
            return f"{lists[2]}/{lists[1]}/{self.count}{lists[3]}"
        return f"{self.base.spelling}/{self.count}"

    @property
    def symmetries(self) -> list[Orientation]:
        return self.base.symmetries

    def state_name(self, state: int) -> str:
        return self.base.state_name(state) if state < 2 else "dying"

    @cached_property
    def decisions(self) -> tuple[Decisions, ...]:
        lives = self.base.next_states

        def verdict(around: int, state: int) -> int:
            if state < 2 and lives[around + CENTRE * state]:
                return 1
            return (state + 1) % self.count if state else 0

        return (unfolded(self.count, 0, lambda n, at, s: n + weight(at) * (s == 1), verdict),)


def _hexagonal_map(data: str) -> TwoState:
    index = np.zeros(512, np.int64)
    for cell in _HEXAGONAL_MAP_CELLS:
        index = 2 * index + ((ALL & cell) > 0)
    states = np.unpackbits(np.frombuffer(base64.b64decode(data + "=="), np.uint8))
    return TwoState(states[index].tobytes())


# Life in colours: Don Woods's Immigration has two, and QuadLife four.
#
# A survivor keeps its colour. A newborn takes that of most of its parents, or else the one that
# none of the three has.

_NAMES = {2: "Immigration", 4: "QuadLife"}
_LONELY: tuple[int, ...] = ()
_CROWDED = (1, 1, 1, 1)


@dataclass(frozen=True)
class Coloured(ManyStates):
    colours: int

    @staticmethod
    def read(name: str) -> "Coloured | None":
        known = {spelling.lower(): colours for colours, spelling in _NAMES.items()}
        return Coloured(known[plain_name(name)]) if plain_name(name) in known else None

    @property
    def states(self) -> int:
        return self.colours + 1

    @property
    def spelling(self) -> str:
        return _NAMES[self.colours]

    @property
    def symmetries(self) -> list[Orientation]:
        return ORIENTATIONS

    def state_name(self, state: int) -> str:
        return ("dead", "blue", "orange", "green", "pink")[state]

    @property
    def rule_file(self) -> str:
        """The same rule as a rule file, for Golly, which does not have it built in."""
        colours = range(1, self.states)
        listed = ",".join(map(str, colours))
        lines = [f"@RULE {self.spelling}", "", "@TABLE", f"n_states:{self.states}"]
        lines += ["neighborhood:Moore", "symmetries:permute"]
        lines += [f"var live{n}={{{listed}}}" for n in range(4)]
        lines += [f"var any{n}={{0,{listed}}}" for n in range(8)]
        lines.append("# Births")
        for parents in combinations_with_replacement(colours, 3):
            lines.append(f"0,{','.join(map(str, parents))},0,0,0,0,0,{_verdict(parents, 0)}")
        lines.append("# Survivals")
        lines.append("live0,live1,live2,0,0,0,0,0,0,live0")
        lines.append("live0,live1,live2,live3,0,0,0,0,0,live0")
        lines.append("# Deaths")
        lines.append(f"live0,{','.join(f'any{n}' for n in range(8))},0")
        return "\n".join(lines) + "\n"

    @cached_property
    def decisions(self) -> tuple[Decisions, ...]:
        return (unfolded(self.states, _LONELY, _noting, _verdict),)


def _noting(around: tuple[int, ...], _: Offset, state: int) -> tuple[int, ...]:
    if not state:
        return around
    return tuple(sorted((*around, state))) if len(around) < 3 else _CROWDED


def _verdict(around: tuple[int, ...], state: int) -> int:
    if state or len(around) != 3:
        return state if len(around) in (2, 3) else 0
    return 1 + 2 + 3 + 4 - sum(around) if len(set(around)) == 3 else around[1]


# History and Super: a two-state base rule, with more states that trace, mark and wall its cells.
#
# In both families the odd states are alive. Super's first seven states are History's, and behave
# the same. `engine/reference/steps.py` has the definition of each step.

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
