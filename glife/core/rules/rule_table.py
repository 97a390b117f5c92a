"""Reading the @TABLE or the @TREE section of a Golly rule file into a rule tree.

A *rule tree* is a decision tree that branches on the state of one cell of the neighbourhood after
another, and ends at the next state. A @TREE lists its nodes directly. A @TABLE is compiled to one
from its *transitions*, of which the first that matches wins. A transition gives a set of states for
the cell and for each neighbour, and then the new state. A *variable* is a named set of states. Each
distinct set has an *id*, and transitions are stored as set ids.
"""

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
    MAX_STATES,
    NE,
    NW,
    SE,
    SW,
    C,
    E,
    N,
    Offset,
    RuleTree,
    RuleTreeBuilder,
    S,
    W,
)
from glife.system import InputError, quote

# The symmetries that both the von Neumann and the Moore neighbourhoods allow.
_SQUARE_SYMMETRIES = "rotate4", "rotate4reflect", "reflect_horizontal"
# For each neighbourhood that a @TABLE can name: its cells, as the centre C and then the neighbours
# in a transition's order, and the symmetries that it allows besides "none" and "permute".
NEIGHBOURHOODS: dict[str, tuple[tuple[Offset, ...], tuple[str, ...]]] = {
    "vonNeumann": ((C, N, E, S, W), _SQUARE_SYMMETRIES),
    "Moore": (
        (C, N, NE, E, SE, S, SW, W, NW),
        (*_SQUARE_SYMMETRIES, "rotate8", "rotate8reflect"),
    ),
    "hexagonal": ((C, N, E, SE, S, W, NW), ("rotate2", "rotate3", "rotate6", "rotate6reflect")),
    "oneDimensional": ((C, W, E), ("reflect",)),
}
# The order in which a @TREE looks at the cells, by its num_neighbors.
_TREE_ORDERS = {"4": (N, W, E, S, C), "8": (NW, NE, SW, SE, N, W, E, S, C)}

# These limits keep any file from taking more than a few seconds, or much memory.
_MAX_TREE_ENTRIES = 2**24  # The most entries in a tree, which is its nodes times its states.
_MAX_TRANSITIONS = 2**17  # The most transitions, after expanding symmetries and bound variables.
_MAX_STATE_SETS = 2**14  # The most distinct sets of states.
_MAX_VARIABLE_ITEMS = 2**20  # The most states listed in all the variables' definitions together.
# A limit on `_TableCompiler`'s time: the total bytes of all the bitmasks that it may AND together.
_MAX_TOTAL_AND_BYTES = 5 * 2**28
_AND_OVERHEAD_BYTES = 2**9  # What each AND adds to that total for its fixed cost.
_MAX_CACHED_MASK_BYTES = 2**28  # The most bytes of bitmasks that `_TableCompiler` may keep.

# A setting of a @TABLE, such as "n_states:4". The groups are its name and its value.
_TABLE_SETTING = re.compile(r"(?i)(n_states|neighbou?rhood|symmetries)\s*[:=]\s*(.*)")
# A variable's definition, such as "var a={0,1,2}". The groups are its name and its items.
_TABLE_VARIABLE = re.compile(r"var\s++([^\s=,{}]++)\s*+=?\s*+\{?([^{}]*+)\}?")
_TABLE_ITEM = re.compile(r"[^\s,]+")  # One state or variable name in a list such as "0,a,2".
# A setting of a @TREE, such as "num_states=4". The groups are "states" and "4".
_TREE_SETTING = re.compile(r"(?i)num_(states|neighbou?rs|nodes)\s*[=:]\s*(.*)")
# A node of a @TREE, such as "2 0 1": its depth, and then an entry for each state.
_TREE_NODE = re.compile(r"[0-9]{1,9}+(?>\s++[0-9]{1,9}+)*+")
# The number of each state, keyed by its decimal text, such as "12".
_STATES_BY_TEXT = {str(state): state for state in range(MAX_STATES)}

# The set id of each neighbour in a transition, in order round the cell.
_NeighbourSets = tuple[int, ...]


class RuleFileLine(NamedTuple):
    """A line of a rule file, with its file name and line number for error messages."""

    text: str  # The line, without its comment and surrounding whitespace.
    file_name: str
    number: int  # The line number.

    def error(self, message: str) -> InputError:
        """Return an error, for the caller to raise, that names this line."""
        return InputError(f"{self.file_name}, line {self.number}: {message}")

    def parse_int(self, word: str, what: str, minimum: int, maximum: int) -> int:
        """Read a word of this line as a number in a range. An error calls it `what`."""
        if not re.fullmatch("[0-9]{1,9}", word) or not minimum <= int(word) <= maximum:
            raise self.error(
                f"{what} is a number from {minimum:,} to {maximum:,}, not {quote(word)}"
            )
        return int(word)

    def parse_choice(self, word: str, what: str, choices: Collection[str]) -> str:
        """Return the one of `choices` that `word` is, ignoring case. An error calls it `what`."""
        for choice in choices:
            if choice.lower() == word.lower():
                return choice
        raise self.error(f"{what} is one of {', '.join(choices)}, not {quote(word)}")


class RuleFileSection(NamedTuple):
    """A heading of a rule file, such as @TABLE, and the lines under it that are not blank."""

    heading: RuleFileLine
    lines: list[RuleFileLine]


def read_tree_section(section: RuleFileSection) -> RuleTree:
    """Read a @TREE, which has three settings and then a line for each node, children first."""
    settings: dict[str, tuple[RuleFileLine, str]] = {}
    node_lines = []
    for line in section.lines:
        if setting := _TREE_SETTING.fullmatch(line.text):
            settings[setting[1].lower().replace("our", "or")] = line, setting[2]
        else:
            node_lines.append(line)
    for name in ("states", "neighbors", "nodes"):
        if name not in settings:
            raise section.heading.error(f"this tree lacks its num_{name}= line")

    line, word = settings["states"]
    states = line.parse_int(word, "num_states", 2, MAX_STATES)
    line, word = settings["neighbors"]
    if word not in _TREE_ORDERS:
        raise line.error(f"num_neighbors is 4 or 8, not {quote(word)}")
    order = _TREE_ORDERS[word]
    line, word = settings["nodes"]
    if line.parse_int(word, "num_nodes", 1, _MAX_TREE_ENTRIES // states) != len(node_lines):
        raise line.error(
            f"num_nodes is {word}, but the tree has {len(node_lines):,}; is it all here?"
        )
    return _read_tree_nodes(node_lines, states, order)


def _read_tree_nodes(lines: list[RuleFileLine], states: int, order: tuple[Offset, ...]) -> RuleTree:
    """Read the nodes of a @TREE. A node of depth 1 lists states, and others list earlier nodes.

    `states` is how many states the rule has, and `order` is the cells that the tree branches on.
    """
    builder = RuleTreeBuilder(states, order)
    indices = np.zeros(len(lines), np.int32)  # Where the builder has put each of the file's nodes.
    depths = np.zeros(len(lines), np.int32)
    for number, line in enumerate(lines):
        words = line.text.split()
        if not _TREE_NODE.fullmatch(line.text) or len(words) != states + 1:
            raise line.error(f"a node is its depth and {states} more numbers")
        depth = line.parse_int(words[0], "a depth", 1, len(order))
        entries = [*map(int, words[1:])]
        if depth == 1 and max(entries) >= states:
            raise line.error(f"this node gives state {max(entries)}, which the rule lacks")
        if depth > 1 and (max(entries) >= number or (depths[entries] != depth - 1).any()):
            raise line.error(f"a node of depth {depth} names earlier ones of depth {depth - 1}")
        indices[number] = builder.add(depth, entries if depth == 1 else indices[entries])
        depths[number] = depth
    if depths[-1] != len(order):
        raise lines[-1].error(f"the last node is the root, so its depth must be {len(order)}")
    tree = builder.build()
    # The root may equal an earlier node, and has to come last.
    return tree._replace(data=tree.entries[: indices[-1] + states].tobytes())


def read_table_section(section: RuleFileSection) -> RuleTree:
    """Read a @TABLE, and compile it to a rule tree."""
    parser = _TableParser()
    for line in section.lines:
        if setting := _TABLE_SETTING.fullmatch(line.text):
            parser.add_setting(line, setting[1].lower(), setting[2])
        elif re.match(r"var\s", line.text):
            parser.add_variable(line)
        else:
            parser.add_transition(line)
    parser.require_settings(section.heading)
    try:
        return _TableCompiler(parser.finish(), parser.order).compile()
    except _TooCostlyError:
        raise section.heading.error(
            "this table is too costly to compile; give the rule as a @TREE, or with fewer cases"
        ) from None


class _Transitions(NamedTuple):
    """A table's transitions in order, with symmetries and bound variables expanded.

    Every possible neighbourhood matches at least one of them.
    """

    membership: NDArray[np.bool_]  # [set, state]: whether the state is in the set.
    cell_sets: NDArray[np.int32]  # [transition, cell]: the id of the set that the cell must be in.
    outputs: list[int]  # The new state that each transition gives.


class _TableParser:
    """A reader that takes the lines of a @TABLE in turn, and collects its transitions."""

    def __init__(self) -> None:
        self.order: tuple[Offset, ...] = ()  # The cells of a transition.
        self._states = 0
        self._symmetry = ""
        self._allowed_symmetries: tuple[str, ...] = ()
        self._variables: dict[str, tuple[int, ...]] = {}  # The states of each.
        self._variable_items = 0
        self._set_ids: dict[frozenset[int], int] = {}  # A lone state's id is the state.
        self._variable_set_ids: dict[str, int] = {}
        self._cell_sets = array("i")  # The sets of each transition, end to end.
        self._outputs: list[int] = []

    def add_setting(self, line: RuleFileLine, name: str, value: str) -> None:
        """Parse a line that sets n_states, neighborhood or symmetries."""
        if self._outputs or (self._variables and name == "n_states"):
            raise line.error(f"{name} must come before the variables and transitions")
        if name == "n_states":
            self._states = line.parse_int(value, name, 2, MAX_STATES)
            self._set_ids = {frozenset([state]): state for state in range(self._states)}
        elif name != "symmetries":
            self.order, symmetries = NEIGHBOURHOODS[line.parse_choice(value, name, NEIGHBOURHOODS)]
            self._allowed_symmetries = ("none", "permute", *symmetries)
            self._symmetry = ""
        elif self.order:
            self._symmetry = line.parse_choice(value, name, self._allowed_symmetries)
        else:
            raise line.error("symmetries must come after neighborhood")

    def require_settings(self, line: RuleFileLine) -> None:
        """Raise an error at `line` unless all three settings have been given."""
        given = {"n_states": self._states, "neighborhood": self.order, "symmetries": self._symmetry}
        for name, value in given.items():
            if not value:
                raise line.error(f"the table must first have a {name}: line")

    def add_variable(self, line: RuleFileLine) -> None:
        """Parse a line such as `var a={0,1,2}`, whose items may be earlier variables."""
        self.require_settings(line)
        found = _TABLE_VARIABLE.fullmatch(line.text)
        items = _TABLE_ITEM.findall(found[2]) if found else []
        if not found or not items:
            raise line.error("write a variable like var a={0,1,2}")
        self._variable_items += sum(len(self._variables.get(item, (item,))) for item in items)
        if self._variable_items > _MAX_VARIABLE_ITEMS or len(self._set_ids) > _MAX_STATE_SETS:
            raise line.error("the table has too many variables to compile")
        states = (state for item in items for state in self._item_states(line, item))
        name = found[1]
        self._variables[name] = tuple(dict.fromkeys(states))
        self._variable_set_ids[name] = self._intern_set(frozenset(self._variables[name]))

    def add_transition(self, line: RuleFileLine) -> None:
        """Parse a transition, and expand it for its symmetries and its bound variables.

        A variable that a line uses twice is *bound*: it has the same state in each place.
        """
        self.require_settings(line)
        items = self._split_transition(line)
        states = {item: self._item_states(line, item) for item in items}
        # The name that is first in the alphabet changes fastest.
        bound = [name for name in sorted(states, reverse=True) if items.count(name) > 1]
        if items[-1] not in bound and len(states[items[-1]]) > 1:
            raise line.error(f"the new state {quote(items[-1])} is not one of the cells before it")
        self._require_capacity(line, math.prod(len(states[name]) for name in bound))
        sets = {item: self._variable_set_ids.get(item, states[item][0]) for item in items}
        for choice in itertools.product(*(states[name] for name in bound)):
            sets.update(zip(bound, choice, strict=True))
            cells = tuple(map(sets.__getitem__, items))
            orderings = _symmetric_orderings(cells[1:-1], self._symmetry)
            self._require_capacity(line, len(orderings))
            for neighbours in orderings:
                self._cell_sets.extend(cells[:1] + neighbours)
            self._outputs += cells[-1:] * len(orderings)

    def finish(self) -> _Transitions:
        """Return the transitions, followed by defaults that leave an unmatched cell unchanged."""
        any_state = self._intern_set(frozenset(range(self._states)))
        defaults = np.full((self._states, len(self.order)), any_state)
        defaults[:, 0] = range(self._states)
        membership = np.zeros((len(self._set_ids), self._states), bool)
        for states, set_id in self._set_ids.items():
            membership[set_id, list(states)] = True
        sets = np.append(self._cell_sets, defaults).astype(np.int32).reshape(-1, len(self.order))
        return _Transitions(membership, sets, [*self._outputs, *range(self._states)])

    def _intern_set(self, states: frozenset[int]) -> int:
        """Return the id of a set of states, giving it the next one if it is new."""
        return self._set_ids.setdefault(states, len(self._set_ids))

    def _split_transition(self, line: RuleFileLine) -> list[str]:
        """Return a transition's items: the cell, its neighbours and the new state."""
        items = _TABLE_ITEM.findall(line.text)
        wanted = len(self.order) + 1
        if "," not in line.text and not self._variables and self._states <= 10:
            items = list("".join(items))  # Single digits need nothing between them.
        if len(items) < wanted:
            raise line.error(
                f"a transition has {wanted} items: the cell, its {wanted - 2} neighbours and the "
                f"new state; {quote(line.text)} has {len(items)}"
            )
        return items[:wanted]

    def _item_states(self, line: RuleFileLine, item: str) -> tuple[int, ...]:
        """Return the states that an item stands for. It is a variable's name or one state."""
        if item in self._variables:
            return self._variables[item]
        state = _STATES_BY_TEXT.get(item, MAX_STATES)
        if state < self._states:
            return (state,)
        if not item[0].isdigit():
            raise line.error(f"{quote(item)} is no state, and no variable defined above")
        return (line.parse_int(item, "a state", 0, self._states - 1),)

    def _require_capacity(self, line: RuleFileLine, new_transitions: int) -> None:
        """Raise an error at `line` if this many more transitions would exceed the limit."""
        if len(self._outputs) + new_transitions > _MAX_TRANSITIONS:
            raise line.error(
                "the table is too costly to compile: by here its repeated names and symmetries "
                f"make over {_MAX_TRANSITIONS:,} transitions; give the rule as a @TREE"
            )


def _symmetric_orderings(neighbours: _NeighbourSets, symmetry: str) -> Collection[_NeighbourSets]:
    """Return each distinct ordering of a transition's neighbours that a symmetry makes."""
    if symmetry == "none":
        return (neighbours,)
    if symmetry in ("permute", "reflect"):  # The second is for two neighbours.
        return _distinct_permutations(tuple(sorted(neighbours)))
    turns = int(symmetry[len("rotate")]) if symmetry.startswith("rotate") else 1
    orderings = {
        neighbours[start:] + neighbours[:start]
        for start in range(0, len(neighbours), len(neighbours) // turns)
    }
    if "reflect" in symmetry:
        orderings |= {turned[:1] + turned[:0:-1] for turned in orderings}
    return orderings


@functools.lru_cache(maxsize=256)
def _distinct_permutations(items: _NeighbourSets) -> list[_NeighbourSets]:
    """Return each distinct permutation once, without going through all 8! as itertools would."""
    if not items:
        return [()]
    indices = {item: index for index, item in enumerate(items)}
    return [
        (item, *rest)
        for item, index in indices.items()
        for rest in _distinct_permutations(items[:index] + items[index + 1 :])
    ]


class _TooCostlyError(Exception):
    """Compiling a table would exceed a limit on time or memory."""


class _TableCompiler:
    """A compiler from a table's transitions to a rule tree.

    Each node is identified by its depth and a bitmask, a big integer with a bit for each transition
    that matches the cells on the path to that node. `order` is the cells that the tree branches on,
    from the root down.
    """

    def __init__(self, transitions: _Transitions, order: tuple[Offset, ...]) -> None:
        membership, cell_sets, self._outputs = transitions
        self._builder = RuleTreeBuilder(membership.shape[1], order)
        self._combined_bytes = 0
        self._cached_bytes = 0
        self._nodes_by_mask: list[dict[int, int]] = [{} for _ in order]  # For each depth.
        self._branches = [_match_masks_by_state(membership, column) for column in cell_sets.T]
        # For each depth, this is the mask of the transitions that no later cell can fail.
        takes_any_state = np.asarray(membership.all(axis=1))[cell_sets]
        self._certain = [
            _to_mask(takes_any_state[:, depth + 1 :].all(axis=1)) for depth in range(len(order))
        ]

    def compile(self) -> RuleTree:
        """Return the tree, or raise `_TooCostlyError`."""
        self._add_node(0, 2 ** len(self._outputs) - 1)
        return self._builder.build()

    def _add_node(self, depth: int, matching: int) -> int:
        """Build the node for the bitmask `matching`, and return its index in the tree.

        `depth` is how many cells have been looked at, so it is 0 at the root. Past the last cell,
        return the new state of the winning transition instead.
        """
        if depth == len(self._branches):
            return self._outputs[matching.bit_length() - 1]
        known = self._nodes_by_mask[depth].get(matching)
        if known is not None:
            return known
        masks, branch_of_state = self._branches[depth]
        mask_bytes = matching.bit_length() // 8
        self._combined_bytes += len(masks) * (mask_bytes + _AND_OVERHEAD_BYTES)
        self._cached_bytes += mask_bytes
        if (
            self._combined_bytes > _MAX_TOTAL_AND_BYTES
            or self._cached_bytes > _MAX_CACHED_MASK_BYTES
            or self._builder.entry_count > _MAX_TREE_ENTRIES
        ):
            raise _TooCostlyError
        children = []
        for mask in masks:
            remaining = matching & mask
            if certain := remaining & self._certain[depth]:
                remaining &= certain ^ (certain - 1)  # None after the first of those can win.
            children.append(self._add_node(depth + 1, remaining))
        node = self._builder.add(depth, np.array(children, np.int32)[branch_of_state])
        self._nodes_by_mask[depth][matching] = node
        return node


def _match_masks_by_state(
    membership: NDArray[np.bool_], sets: NDArray[np.int32]
) -> tuple[list[int], NDArray[np.intp]]:
    """Work out which transitions each state of one cell of the neighbourhood matches.

    `sets` has that cell's set id in each transition, and `membership` is [set, state]. Return
    the distinct bitmasks of matching transitions, and for each state the index of its bitmask.
    """
    masks: dict[int, int] = {}
    set_ids = sets.astype(np.intp)
    branch_of_state = []
    for is_in_set in membership.T.copy():
        mask = _to_mask(is_in_set.take(set_ids))
        branch_of_state.append(masks.setdefault(mask, len(masks)))
    return list(masks), np.array(branch_of_state, np.intp)


def _to_mask(chosen: NDArray[np.bool_] | np.bool_) -> int:
    """Return the integer whose bit n is `chosen[n]`."""
    return int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")
