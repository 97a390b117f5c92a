"""@TABLE: settings, named sets of states, and transitions."""

import functools
import itertools
import math
import re
from array import array
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core.rules.family import (
    MOST_STATES,
    NE,
    NW,
    SE,
    SW,
    C,
    Decisions,
    E,
    N,
    Nodes,
    Offset,
    S,
    W,
)
from glife.system import InputError, quoted

# The lines of a rule file, which know their place so that a fault can name it.


class Line(NamedTuple):
    text: str  # Without its comment or the blanks round it.
    where: str
    number: int

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}, line {self.number}: {message}")

    def whole(self, word: str, what: str, least: int, most: int) -> int:
        if not re.fullmatch("[0-9]{1,9}", word) or not least <= int(word) <= most:
            raise self.error(f"{what} is a number from {least:,} to {most:,}, not {quoted(word)}")
        return int(word)


class Section(NamedTuple):
    heading: Line
    lines: list[Line]  # None is blank.


# A table's neighbourhoods, and the orderings of a transition that each symmetry adds.

_SQUARE = "rotate4", "rotate4reflect", "reflect_horizontal"
# The cell, and then its neighbours as a ring; and the symmetries besides none and permute.
NEIGHBOURHOODS: dict[str, tuple[tuple[Offset, ...], tuple[str, ...]]] = {
    "vonNeumann": ((C, N, E, S, W), _SQUARE),
    "Moore": ((C, N, NE, E, SE, S, SW, W, NW), (*_SQUARE, "rotate8", "rotate8reflect")),
    "hexagonal": ((C, N, E, SE, S, W, NW), ("rotate2", "rotate3", "rotate6", "rotate6reflect")),
    "oneDimensional": ((C, W, E), ("reflect",)),
}


Ring = tuple[int, ...]


def orderings(ring: Ring, symmetry: str) -> Collection[Ring]:
    """Each distinct one."""
    if symmetry == "none":
        return (ring,)
    if symmetry in ("permute", "reflect"):  # The second is for a ring of two.
        return _arrangements(tuple(sorted(ring)))
    turns = int(symmetry[len("rotate")]) if symmetry.startswith("rotate") else 1
    rings = {ring[n:] + ring[:n] for n in range(0, len(ring), len(ring) // turns)}
    if "reflect" in symmetry:
        rings |= {turned[:1] + turned[:0:-1] for turned in rings}
    return rings


@functools.lru_cache(maxsize=256)
def _arrangements(items: Ring) -> list[Ring]:
    """The distinct ones alone, where itertools would go through all 40,320."""
    places = {item: place for place, item in enumerate(items)}
    return [
        (item, *rest)
        for item, place in places.items()
        for rest in _arrangements(items[:place] + items[place + 1 :])
    ] or [()]


# From transitions, of which the first that matches wins, to a decision tree.
#
# Going down the tree, a big integer has a bit for each transition that still matches.

MOST_ENTRIES = 2**24
MOST_TRANSITIONS = 2**17  # Once bound names and symmetries are spelled out.
_MOST_WORK = 5 * 2**28  # Bytes of masks that are combined: a few seconds.
_WORK_A_BRANCH = 2**9
_MOST_KEPT = 2**28  # Bytes of masks that are remembered.


class TooCostlyError(Exception):
    pass


class Transitions(NamedTuple):
    """Between them they match every neighbourhood."""

    members: NDArray[np.bool_]  # [set, state]
    sets: NDArray[np.int32]  # [transition, cell]: the set that the cell must be in.
    outputs: list[int]


def compiled(transitions: Transitions, order: tuple[Offset, ...]) -> Decisions:
    return _Compiler(transitions, order).tree()


class _Compiler:
    def __init__(self, transitions: Transitions, order: tuple[Offset, ...]) -> None:
        members, sets, self._outputs = transitions
        self._nodes, self._work, self._kept = Nodes(members.shape[1], order), 0, 0
        self._known: list[dict[int, int]] = [{} for _ in order]
        self._branches = [_branches(members, column) for column in sets.T]
        # For each depth, those that no later cell can fail.
        takes_any = np.asarray(members.all(axis=1))[sets]
        self._certain = [_mask(takes_any[:, n + 1 :].all(axis=1)) for n in range(len(order))]

    def tree(self) -> Decisions:
        self._node(0, 2 ** len(self._outputs) - 1)
        return self._nodes.tree()

    def _node(self, depth: int, matching: int) -> int:
        if depth == len(self._branches):
            return self._outputs[matching.bit_length() - 1]
        if (known := self._known[depth].get(matching)) is not None:
            return known
        (masks, branch_of), size = self._branches[depth], matching.bit_length() // 8
        self._work, self._kept = (
            self._work + len(masks) * (size + _WORK_A_BRANCH),
            self._kept + size,
        )
        if self._work > _MOST_WORK or self._kept > _MOST_KEPT or self._nodes.entries > MOST_ENTRIES:
            raise TooCostlyError
        children = []
        for mask in masks:
            left = matching & mask
            if certain := left & self._certain[depth]:
                left &= certain ^ (certain - 1)  # None after the first of those can win.
            children.append(self._node(depth + 1, left))
        place = self._nodes.add(depth, np.array(children, np.int32)[branch_of])
        self._known[depth][matching] = place
        return place


def _branches(
    members: NDArray[np.bool_], sets: NDArray[np.int32]
) -> tuple[list[int], NDArray[np.intp]]:
    """The transitions that a state of this cell leaves, and which of those masks each state has."""
    masks: dict[int, int] = {}
    places = sets.astype(np.intp)
    branch_of = [masks.setdefault(_mask(own.take(places)), len(masks)) for own in members.T.copy()]
    return list(masks), np.array(branch_of, np.intp)


def _mask(chosen: NDArray[np.bool_] | np.bool_) -> int:
    return int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")


_SETTING = re.compile(r"(?i)(n_states|neighbou?rhood|symmetries)\s*[:=]\s*(.*)")
_VARIABLE = re.compile(r"var\s++([^\s=,{}]++)\s*+=?\s*+\{?([^{}]*+)\}?")
_ITEM = re.compile(r"[^\s,]+")
_STATES = {str(state): state for state in range(MOST_STATES)}
_MOST_SETS = 2**14
_MOST_MEMBERS = 2**20  # In all the definitions of sets.


def read_table(section: Section) -> Decisions:
    table = _Table()
    for line in section.lines:
        if setting := _SETTING.fullmatch(line.text):
            table.set(line, setting[1].lower(), setting[2])
        elif re.match(r"var\s", line.text):
            table.define(line)
        else:
            table.add(line)
    table.require_settings(section.heading)
    try:
        return compiled(table.transitions(), table.order)
    except TooCostlyError:
        raise section.heading.error(
            "this table is too costly to compile; give the rule as a @TREE, or with fewer cases"
        ) from None


class _Table:
    def __init__(self) -> None:
        self.order: tuple[Offset, ...] = ()
        self._states, self._symmetry = 0, ""
        self._symmetries: tuple[str, ...] = ()
        self._variables: dict[str, tuple[int, ...]] = {}
        self._sets: dict[frozenset[int], int] = {}  # Their numbers. A lone state's is its own.
        self._set_of: dict[str, int] = {}
        self._cells = array("i")  # The sets of each transition, end to end.
        self._outputs: list[int] = []
        self._members = 0

    def set(self, line: Line, name: str, value: str) -> None:
        if self._outputs or (self._variables and name == "n_states"):
            raise line.error(f"{name} must come before the variables and transitions")
        if name == "n_states":
            self._states = line.whole(value, name, 2, MOST_STATES)
            self._sets = {frozenset([state]): state for state in range(self._states)}
        elif name != "symmetries":
            self.order, others = NEIGHBOURHOODS[_one_of(line, name, value, (*NEIGHBOURHOODS,))]
            self._symmetries, self._symmetry = ("none", "permute", *others), ""
        elif self.order:
            self._symmetry = _one_of(line, name, value, self._symmetries)
        else:
            raise line.error("symmetries must come after neighborhood")

    def require_settings(self, line: Line) -> None:
        given = {"n_states": self._states, "neighborhood": self.order, "symmetries": self._symmetry}
        for name, value in given.items():
            if not value:
                raise line.error(f"the table must first have a {name}: line")

    def define(self, line: Line) -> None:
        self.require_settings(line)
        found = _VARIABLE.fullmatch(line.text)
        if not found or not (items := _ITEM.findall(found[2])):
            raise line.error("write a variable like var a={0,1,2}")
        self._members += sum(len(self._variables.get(item, (item,))) for item in items)
        if self._members > _MOST_MEMBERS or len(self._sets) > _MOST_SETS:
            raise line.error("the table has too many variables to compile")
        values = tuple(dict.fromkeys(n for item in items for n in self._values(line, item)))
        self._variables[found[1]] = values
        self._set_of[found[1]] = self._sets.setdefault(frozenset(values), len(self._sets))

    def add(self, line: Line) -> None:
        self.require_settings(line)
        items = self._items(line)
        values = {item: self._values(line, item) for item in items}
        # The name that is first in the alphabet changes fastest.
        bound = [name for name in sorted(values)[::-1] if items.count(name) > 1]
        if items[-1] not in bound and len(values[items[-1]]) > 1:
            raise line.error(f"the new state {quoted(items[-1])} is not one of the cells before it")
        self._require_room(line, math.prod(len(values[name]) for name in bound))
        sets = {item: self._set_of.get(item, values[item][0]) for item in items}
        for choice in itertools.product(*(values[name] for name in bound)):
            sets.update(zip(bound, choice, strict=True))
            cells = tuple(map(sets.__getitem__, items))
            rings = orderings(cells[1:-1], self._symmetry)
            self._require_room(line, len(rings))
            for ring in rings:
                self._cells.extend(cells[:1] + ring)
            self._outputs += cells[-1:] * len(rings)

    def transitions(self) -> Transitions:
        """After the table's own come those by which a cell keeps its state."""
        anything = self._sets.setdefault(frozenset(range(self._states)), len(self._sets))
        keeping = np.full((self._states, len(self.order)), anything)
        keeping[:, 0] = range(self._states)
        members = np.zeros((len(self._sets), self._states), bool)
        for states, number in self._sets.items():
            members[number, list(states)] = True
        sets = np.append(self._cells, keeping).astype(np.int32).reshape(-1, len(self.order))
        return Transitions(members, sets, [*self._outputs, *range(self._states)])

    def _items(self, line: Line) -> list[str]:
        items, wanted = _ITEM.findall(line.text), len(self.order) + 1
        if "," not in line.text and not self._variables and self._states <= 10:
            items = list("".join(items))
        if len(items) < wanted:
            raise line.error(
                f"a transition has {wanted} items: the cell, its {wanted - 2} neighbours and the "
                f"new state; {quoted(line.text)} has {len(items)}"
            )
        return items[:wanted]

    def _values(self, line: Line, item: str) -> tuple[int, ...]:
        if item in self._variables:
            return self._variables[item]
        if (state := _STATES.get(item, MOST_STATES)) < self._states:
            return (state,)
        if not item[0].isdigit():
            raise line.error(f"{quoted(item)} is no state, and no variable defined above")
        return (line.whole(item, "a state", 0, self._states - 1),)

    def _require_room(self, line: Line, more: int) -> None:
        if len(self._outputs) + more > MOST_TRANSITIONS:
            raise line.error(
                "the table is too costly to compile: by here its repeated names and symmetries "
                f"make over {MOST_TRANSITIONS:,} transitions; give the rule as a @TREE"
            )


def _one_of(line: Line, name: str, value: str, choices: tuple[str, ...]) -> str:
    for choice in choices:
        if choice.lower() == value.lower():
            return choice
    raise line.error(f"{name} is one of {', '.join(choices)}, not {quoted(value)}")


# @TREE: a decision tree, with a line for each node.

_ORDERS = {"4": (N, W, E, S, C), "8": (NW, NE, SW, SE, N, W, E, S, C)}
_TREE_SETTING = re.compile(r"(?i)num_(states|neighbou?rs|nodes)\s*[=:]\s*(.*)")
_NUMBERS = re.compile(r"[0-9]{1,9}+(?>\s++[0-9]{1,9}+)*+")


def read_tree(section: Section) -> Decisions:
    settings: dict[str, tuple[Line, str]] = {}
    rows = []
    for line in section.lines:
        if setting := _TREE_SETTING.fullmatch(line.text):
            settings[setting[1].lower().replace("our", "or")] = line, setting[2]
        else:
            rows.append(line)
    for name in ("states", "neighbors", "nodes"):
        if name not in settings:
            raise section.heading.error(f"this tree lacks its num_{name}= line")

    line, word = settings["states"]
    states = line.whole(word, "num_states", 2, MOST_STATES)
    line, word = settings["neighbors"]
    if not (order := _ORDERS.get(word)):
        raise line.error(f"num_neighbors is 4 or 8, not {quoted(word)}")
    line, word = settings["nodes"]
    if line.whole(word, "num_nodes", 1, MOST_ENTRIES // states) != len(rows):
        raise line.error(f"num_nodes is {word}, but the tree has {len(rows):,}; is it all here?")

    nodes, (places, depths) = Nodes(states, order), np.zeros((2, len(rows)), np.int32)
    for number, line in enumerate(rows):
        if not _NUMBERS.fullmatch(line.text) or len(words := line.text.split()) != states + 1:
            raise line.error(f"a node is its depth and {states} more numbers")
        depth, entries = line.whole(words[0], "a depth", 1, len(order)), [*map(int, words[1:])]
        if depth == 1 and max(entries) >= states:
            raise line.error(f"this node gives state {max(entries)}, which the rule lacks")
        if depth > 1 and (max(entries) >= number or (depths[entries] != depth - 1).any()):
            raise line.error(f"a node of depth {depth} names earlier ones of depth {depth - 1}")
        place = nodes.add(depth, entries if depth == 1 else places[entries])
        places[number], depths[number] = place, depth
    if depths[-1] != len(order):
        raise rows[-1].error(f"the last node is the root, so its depth must be {len(order)}")
    tree = nodes.tree()
    return tree._replace(data=tree.entries[: places[-1] + states].tobytes())
