"""The built-in multistate rules: Generations, coloured Life, and Golly's History and Super.

Generations, History and Super rules each extend a two-state rule, called the *base*. A *neighbour
mask* has a bit for each cell of the 3 x 3 neighbourhood, from 256 at the top left to 1 at the
bottom right.
"""

import base64
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import ClassVar, Self

import numpy as np

from glife.core.rules.aliases import normalise_name
from glife.core.rules.family import (
    MAX_STATES,
    ORIENTATIONS,
    Family,
    MultistateFamily,
    Offset,
    Orientation,
    RuleTree,
    build_rule_tree,
    neighbour_bit,
)
from glife.core.rules.two_state import (
    CENTRE_BIT,
    HEXAGONAL,
    NextStateTable,
    TwoState,
    TwoStateFamily,
    map_indices,
    neighbours_in_notation,
)
from glife.system import InputError, quote

_STATE_COUNT = r"(?P<count>[0-9]{1,9})"  # The number of states, such as the 4 of "345/2/4".
# A base given by its births and survivals, such as "345/2", "b2/s345" or "b2s345".
_BIRTH_AND_SURVIVAL = r"(?!map)(?:[^/_]*[/_][^/_]*|b[^/_]*s[^/_]*|s[^/_]*b[^/_]*)"
# A base given as "MAP" and base64. Base64 can itself end in a slash and digits, so a name that is
# exactly as long as a two-state MAP rule is not matched.
_MAP_BASE = r"map(?!.{86}=*$|.{22}=*$|.{6}=*$).+"
# The notations for a Generations rule, as in "345/2/4", "g4b2s345" and "r1,c4,s3-5,b2". The group
# `count` is the number of states, and `base` and `rest` together are the base's name.
_GENERATIONS_NOTATIONS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<base>{_BIRTH_AND_SURVIVAL}|{_MAP_BASE})(?:[/_][cg]?|g){_STATE_COUNT}(?P<rest>[vh]?)",
        rf"[cg]{_STATE_COUNT}[/_]?(?P<base>(?=[bs]){_BIRTH_AND_SURVIVAL})(?P<rest>)",
        rf"(?P<base>r1,c)(?![01],){_STATE_COUNT}(?P<rest>,.*)",
    )
]
# The cells that make up the index into a hexagonal Generations MAP, as bits of a neighbour mask,
# most significant first. A two-state MAP orders them differently.
_HEXAGONAL_MAP_CELLS = 256, 128, 32, 16, 8, 2, 1

# The name of the coloured Life rule with each number of colours.
_COLOURED_RULE_NAMES = {2: "Immigration", 4: "QuadLife"}
# Two special values of the sorted colours of a cell's live neighbours. Four or more neighbours kill
# whatever their colours, so one value stands for all such cases.
_NO_NEIGHBOURS: tuple[int, ...] = ()
_FOUR_OR_MORE_NEIGHBOURS = (1, 1, 1, 1)

# The *wall* state of History and Super, which never changes and kills the cells beside it.
WALL = 6

# What the editor calls each state of a History rule, and then of a Super rule, from state 0 up.
# The *envelope*, or *trail*, is the dead cells that were once alive.
_HISTORY_STATE_NAMES: tuple[str, ...] = (
    *("dead", "alive", "envelope"),
    *("marked, alive", "marked, dead", "start, alive", "wall"),
)
_SUPER_STATE_NAMES = (
    *_HISTORY_STATE_NAMES,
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
class Generations(MultistateFamily):
    """A rule whose dying cells pass through extra states, in which they cannot be born again."""

    base: TwoStateFamily  # The rule for births and survivals. Only state 1 is alive for it.
    state_count: int  # The number of states.

    @staticmethod
    def parse(name: str) -> Family | None:
        """Parse a name such as 345/2/4, or return None if it is not a Generations name.

        A name with only 2 states gives a `TwoState` rule.
        """
        found = next(filter(None, (form.fullmatch(name) for form in _GENERATIONS_NOTATIONS)), None)
        if not found:
            return None
        count = int(found["count"])
        # In Larger than Life's notation the count stands in the middle, and the base needs its own.
        base_count = "2" if found["rest"].startswith(",") else ""
        base = TwoState.parse(found["base"] + base_count + found["rest"])
        if not base:
            return None
        if re.fullmatch(r"(?i)map.{22}=*", found["base"]):
            base = _parse_hexagonal_map(found["base"][3:25])
        if not 2 <= count <= MAX_STATES:
            raise InputError(
                f"rule {quote(name)} has {count:,} states; a Generations rule has 2 to 256"
            )
        if count > 2 and base.has_b0:
            raise InputError(f"rule {quote(name)} has B0, which no Generations rule can have")
        return Generations(base, count) if count > 2 else base

    @property
    def states(self) -> int:
        """The number of states that a cell can have, counting state 0."""
        return self.state_count

    @property
    def live_states(self) -> range:
        """The states that count as alive, which is only state 1."""
        return range(1, 2)

    @property
    def max_soup_state(self) -> int:
        """The highest state in a random soup, which has only states 0 and 1."""
        return 1

    @property
    def period(self) -> int:
        return self.base.period

    @cached_property
    def canonical_name(self) -> str:
        def name_with_states(base_name: str) -> str:
            if lists := re.fullmatch(r"B(.*)/S(.*?)([VH]?)", base_name):
                return f"{lists[2]}/{lists[1]}/{self.state_count}{lists[3]}"
            return f"{base_name}/{self.state_count}"

        return "|".join(map(name_with_states, self.base.half_names()))

    @property
    def symmetries(self) -> list[Orientation]:
        """The rotations and reflections under which a pattern still behaves the same."""
        return self.base.symmetries

    @property
    def is_hexagonal(self) -> bool:
        return self.base.is_hexagonal

    def state_name(self, state: int) -> str:
        return self.base.state_name(state) if state < 2 else "dying"

    @cached_property
    def rule_trees(self) -> tuple[RuleTree, ...]:
        """The decision trees for a cell's next state, one for each of the base's phases."""
        return tuple(map(self._build_tree, self.base.phases))

    def _build_tree(self, table: NextStateTable) -> RuleTree:
        """Return the tree for the generations in which the base has this table."""
        lives = table.tobytes()

        def add_neighbour(neighbourhood: int, offset: Offset, state: int) -> int:
            return neighbourhood + neighbour_bit(offset) if state == 1 else neighbourhood

        def next_state(neighbourhood: int, state: int) -> int:
            if state < 2 and lives[neighbourhood + CENTRE_BIT * state]:
                return 1
            return (state + 1) % self.state_count if state else 0

        return build_rule_tree(self.state_count, 0, add_neighbour, next_state)


def _parse_hexagonal_map(data: str) -> TwoState:
    """Return the base of a Generations rule, from the 22 characters of a hexagonal MAP."""
    states = np.unpackbits(np.frombuffer(base64.b64decode(data + "=="), np.uint8))
    return TwoState(states[map_indices(_HEXAGONAL_MAP_CELLS)].tobytes())


@dataclass(frozen=True)
class Coloured(MultistateFamily):
    """Life in colours: Don Woods's Immigration has two, and QuadLife four.

    A survivor keeps its colour. A newborn cell takes the majority colour of its three parents or,
    if they all differ, the fourth colour.
    """

    colour_count: int  # How many colours there are.

    @staticmethod
    def parse(name: str) -> "Coloured | None":
        """Return Immigration or QuadLife if `name` names it, and otherwise None."""
        for colours, known_name in _COLOURED_RULE_NAMES.items():
            if normalise_name(name) == known_name.lower():
                return Coloured(colours)
        return None

    @property
    def states(self) -> int:
        """The number of states that a cell can have, counting state 0."""
        return self.colour_count + 1

    @property
    def canonical_name(self) -> str:
        return _COLOURED_RULE_NAMES[self.colour_count]

    @property
    def symmetries(self) -> list[Orientation]:
        """The rotations and reflections under which a pattern still behaves the same."""
        return ORIENTATIONS

    def state_name(self, state: int) -> str:
        return ("dead", "blue", "orange", "green", "pink")[state]

    @property
    def rule_file(self) -> str:
        """The text of a rule file for this rule, for Golly, which does not have it built in."""
        colours = range(1, self.states)
        listed = ",".join(map(str, colours))
        lines = [f"@RULE {self.canonical_name}", "", "@TABLE", f"n_states:{self.states}"]
        lines += ["neighborhood:Moore", "symmetries:permute"]
        lines += [f"var live{n}={{{listed}}}" for n in range(4)]
        lines += [f"var any{n}={{0,{listed}}}" for n in range(8)]
        lines.append("# Births")
        for parents in combinations_with_replacement(colours, 3):
            lines.append(f"0,{','.join(map(str, parents))},0,0,0,0,0,{_next_colour(parents, 0)}")
        lines.append("# Survivals")
        lines.append("live0,live1,live2,0,0,0,0,0,0,live0")
        lines.append("live0,live1,live2,live3,0,0,0,0,0,live0")
        lines.append("# Deaths")
        lines.append(f"live0,{','.join(f'any{n}' for n in range(8))},0")
        return "\n".join(lines) + "\n"

    @cached_property
    def rule_trees(self) -> tuple[RuleTree, ...]:
        """The decision trees for a cell's next state. One serves every generation."""
        return (build_rule_tree(self.states, _NO_NEIGHBOURS, _add_neighbour_colour, _next_colour),)


def _add_neighbour_colour(colours: tuple[int, ...], _: Offset, state: int) -> tuple[int, ...]:
    """Add one more neighbour's state to the sorted colours of the live neighbours so far.

    The unused argument is the neighbour's position, which does not matter to these rules.
    """
    if not state:
        return colours
    return tuple(sorted((*colours, state))) if len(colours) < 3 else _FOUR_OR_MORE_NEIGHBOURS


def _next_colour(colours: tuple[int, ...], state: int) -> int:
    """Return the next state of a cell, given the sorted colours of its live neighbours."""
    if len(colours) not in (2, 3):
        return 0
    if state or len(colours) == 2:
        return state
    if len(set(colours)) == 3:
        return (1 + 2 + 3 + 4) - sum(colours)  # This is the colour that no parent has.
    return colours[1]  # The middle one of three sorted colours is the commonest.


@dataclass(frozen=True)
class SuffixedRule(Family):
    """The base class of the rules that add states to a two-state base, and a suffix to its name."""

    suffix: ClassVar[str]  # What follows the base in a rule's name.
    state_names: ClassVar[tuple[str, ...]]  # The name of each state.
    allows_strobing: ClassVar[bool] = False  # Whether the base may make the background flash.

    base: TwoStateFamily  # The rule for births and survivals.
    # The neighbour mask (Moore, von Neumann or hexagonal) that the rule's name was written for, or
    # None if the base's canonical name has the same one. Two names can give the same base on
    # different neighbourhoods, and then their walls kill different cells.
    other_neighbours: int | None = None

    @classmethod
    def from_base(cls, base: TwoState, base_name: str) -> Self:
        """Return the rule of this family on `base`, which was given as `base_name`."""
        if base.period > 1 and not cls.allows_strobing:
            raise InputError(
                f"rule {quote(base_name + cls.suffix)} has B0, so a cell whose neighbours are all "
                f"alive must survive; add that count to S, or use History in place of {cls.suffix}"
            )
        return cls(base).with_neighbours(neighbours_in_notation(base_name))

    def with_neighbours(self, neighbours: int) -> Self:
        """Return the rule whose extra states use this neighbour mask."""
        is_usual = neighbours == self.base.named_neighbours
        return replace(self, other_neighbours=None if is_usual else neighbours)

    @property
    def states(self) -> int:
        """The number of states that a cell can have, counting state 0."""
        return len(self.state_names)

    @property
    def max_soup_state(self) -> int:
        """The highest state in a random soup, which has only states 0 and 1."""
        return 1

    @property
    def period(self) -> int:
        """2 if even and odd generations are stepped differently, as under strobing B0, or 1."""
        return self.base.period

    @cached_property
    def canonical_name(self) -> str:
        bases = self.base.half_names(self.other_neighbours)
        return "|".join(("Life" if base == "B3/S23" else base) + self.suffix for base in bases)

    @property
    def symmetries(self) -> list[Orientation]:
        """The rotations and reflections under which a pattern still behaves the same."""
        # The extra states act on the whole neighbourhood, even where the base ignores some of it.
        shape = TwoState.from_neighbour_mask(self.neighbours)
        return [each for each in self.base.symmetries if each in shape.symmetries]

    @property
    def neighbours(self) -> int:
        """The neighbour mask that the extra states use, such as for the cells that a wall kills."""
        return self.other_neighbours or self.base.named_neighbours

    @property
    def is_hexagonal(self) -> bool:
        return self.neighbours == HEXAGONAL

    def state_name(self, state: int) -> str:
        return self.state_names[state]


class HistoryOrSuper(SuffixedRule):
    """A History or Super rule: a two-state base, with extra states that annotate its cells.

    In both families the odd states are alive. Super's first seven states are History's, and behave
    the same. Only walls affect which cells live.
    """

    @staticmethod
    def parse(name: str) -> "HistoryOrSuper | None":
        """Return the rule that a name such as B3/S23History or B36/S23Super names, or None."""
        parts = re.fullmatch(r"(?i)(.+)(history|super)", name)
        base = TwoState.parse(parts[1]) if parts else None
        if not parts or not base:
            return None
        family = Super if parts[2].lower() == "super" else History
        return family.from_base(base, parts[1])

    @property
    def live_states(self) -> range:
        """The states that count as alive, which are the odd ones."""
        return range(1, self.states, 2)

    def narrowed(self, max_state: int) -> "HistoryOrSuper":
        """Return this rule without the states that cannot arise from states up to `max_state`."""
        for family in (_HistoryWithEnvelopeOnly, _HistoryWithoutWalls, History):
            if max_state < len(family.state_names) < self.states:
                return family(self.base, self.other_neighbours)
        return self


class History(HistoryOrSuper):
    """A rule of 7 states, such as LifeHistory, with an envelope, marked cells and walls."""

    suffix = "History"
    state_names = _HISTORY_STATE_NAMES
    allows_strobing = True


class Super(HistoryOrSuper):
    """A rule of 26 states, such as LifeSuper, which adds colours and label states to History's.

    Newborn cells inherit the colours. A *label* is a dead state for writing notes on a pattern.
    """

    suffix = "Super"
    state_names = _SUPER_STATE_NAMES


class _HistoryWithoutWalls(History):
    """History with only states 0 to 5, which runs a pattern without walls faster."""

    state_names = _HISTORY_STATE_NAMES[:WALL]


class _HistoryWithEnvelopeOnly(History):
    """History with only dead, alive and envelope, which runs a pattern of those states faster."""

    state_names = _HISTORY_STATE_NAMES[:3]
