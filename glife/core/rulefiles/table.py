"""@TABLE: settings, named sets of states, and transitions."""

import itertools
import math
import re
from array import array

import numpy as np

from glife.core.families.decisions import Decisions, Offset
from glife.core.families.family import MOST_STATES
from glife.core.rulefiles.compiling import MOST_TRANSITIONS, TooCostlyError, Transitions, compiled
from glife.core.rulefiles.lines import Line, Section
from glife.core.rulefiles.symmetries import NEIGHBOURHOODS, orderings
from glife.system import quoted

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
