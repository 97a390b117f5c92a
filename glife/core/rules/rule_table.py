"""Reading the @TABLE or the @TREE section of a Golly rule file.

A *rule tree* is a decision tree that branches on the state of one cell of the neighbourhood after
another, and ends at the next state. A @TREE lists its nodes directly. A @TABLE is compiled from its
*transitions*, of which the first that matches wins. A transition gives a set of states for the cell
and for each neighbour, and then the new state. A *variable* is a named set of states. Each distinct
set has an *id*, and transitions are stored as set ids.

A *slip* is a typing mistake that Golly passes over, such as the bracket in `var a={1,2]`. A slip
means here what it means there. If it may not be what the author meant, it gets a warning.
"""

import math
import re
from array import array
from collections.abc import Collection
from string import digits
from typing import NamedTuple

import numpy as np

from glife.core.rules.family import (
    MAX_STATES,
    NE,
    NW,
    SE,
    SW,
    C,
    E,
    MaskTable,
    N,
    Offset,
    RuleTree,
    RuleTreeBuilder,
    S,
    W,
)
from glife.core.rules.table_compiler import MAX_TREE_ENTRIES, compile_transitions
from glife.core.rules.transitions import (
    TableTooLargeError,
    Transitions,
    expand_symmetry,
    require_transitions_fit,
)
from glife.system import InputError, log_warning, quote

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
TREE_ORDERS = {"4": (N, W, E, S, C), "8": (NW, NE, SW, SE, N, W, E, S, C)}

_MAX_CELLS = len(NEIGHBOURHOODS["Moore"][0])
_STATE_COUNTS = range(2, MAX_STATES + 1)  # How many states a rule may have.

# These limits keep any file from taking more than a few seconds, or much memory.
_MAX_STATE_SETS = 2**14  # The most distinct sets of states.
_MAX_VARIABLE_ITEMS = 2**20  # The most states listed in all the variables' definitions together.

# A setting of a @TABLE, such as "n_states:4". The groups are its name and its value.
_TABLE_SETTING = re.compile(r"(?i)(n_states|neighbou?rhood|symmetries)\s*[:=]\s*(.*)")
_TABLE_VARIABLE = re.compile(r"(?i)var\s")  # The start of a definition such as "var a={0,1,2}".
# The name or an item in such a definition. To Golly, a tab does not end a number's item.
_VARIABLE_WORD = re.compile(r"[+-]?[0-9][^ =,{}]*|[^\s=,{}]+")
_TABLE_ITEM = re.compile(r"[^\s,]+")  # One state or variable name in a list such as "0,a,2".
# A number at the start of a word, such as "02]". The groups are its digits and what follows them.
_LEADING_NUMBER = re.compile(r"(?:\+|-(?=0++(?![0-9])))?0*([0-9]{1,9})(?![0-9])(.*)")
# A setting of a @TREE, such as "num_states=4". The groups are "states" and "4".
_TREE_SETTING = re.compile(r"(?i)num_(states|neighbou?rs|nodes)\s*[=:]\s*(.*)")
# A node of a @TREE, such as "2 0 1": the digit of its depth, and then an entry for each state.
_TREE_NODE = re.compile(r"[0-9]\s*+[0-9]{1,9}+(?>\s++[0-9]{1,9}+)*+")
# The number of each state, keyed by its decimal text, such as "12".
_STATES_BY_TEXT = {str(state): state for state in range(MAX_STATES)}


class RuleFileLine(NamedTuple):
    """A line of a rule file, with its file name and line number for error messages."""

    text: str  # The line, without its comment and surrounding whitespace.
    file_name: str
    number: int  # The line number.
    ends_in_blank: bool  # Whether it ended in a space or a tab.

    def locate(self, message: str) -> str:
        """Return a message with this line's file and number before it."""
        return f"{self.file_name}, line {self.number}: {message}"

    def error(self, message: str) -> InputError:
        """Return an error, for the caller to raise, that names this line."""
        return InputError(self.locate(message))

    def parse_int(self, word: str, what: str, allowed: range, slips: "_Slips") -> int:
        """Read the number at the start of a word of this line. An error calls it `what`."""
        found = _LEADING_NUMBER.fullmatch(word)
        if not found or int(found[1]) not in allowed:
            raise self.error(
                f"{what} is a number from {allowed[0]:,} to {allowed[-1]:,}, not {quote(word)}"
            )
        if any(map(str.isalnum, found[2])):  # Stray punctuation hides nothing.
            slips.add(self, f"{quote(word)} is read as {found[1]}")
        return int(found[1])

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


class _Slips:
    """The slips in a section that may hide a mistake, collected for one warning about them all."""

    def __init__(self) -> None:
        self._messages: dict[RuleFileLine, str] = {}  # The first for each line.

    def add(self, line: RuleFileLine, meaning: str) -> None:
        """Record a slip in this line. `meaning` says how it is read."""
        self._messages.setdefault(line, meaning)

    def warn(self) -> None:
        """Log a warning that describes the first slip, and counts the other lines that have one."""
        if not self._messages:
            return
        (line, meaning), *others = self._messages.items()
        more = f" (the first of {len(others) + 1:,} lines with a slip)" if others else ""
        log_warning(line.locate(f"{meaning}, as in Golly{more}"))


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

    slips = _Slips()
    line, word = settings["states"]
    states = line.parse_int(word, "num_states", _STATE_COUNTS, slips)
    line, word = settings["neighbors"]
    found = _LEADING_NUMBER.fullmatch(word)
    if not found or found[1] not in TREE_ORDERS:
        raise line.error(f"num_neighbors is 4 or 8, not {quote(word)}")
    order = TREE_ORDERS[found[1]]
    line, word = settings["nodes"]
    nodes = line.parse_int(word, "num_nodes", range(1, MAX_TREE_ENTRIES // states + 1), slips)
    if nodes != len(node_lines):
        raise line.error(
            f"num_nodes is {nodes}, but the tree has {len(node_lines):,}; is it all here?"
        )
    tree = _read_tree_nodes(node_lines, states, order, slips)
    slips.warn()
    return tree


def _read_tree_nodes(
    lines: list[RuleFileLine], states: int, order: tuple[Offset, ...], slips: _Slips
) -> RuleTree:
    """Read the nodes of a @TREE. A node of depth 1 lists states, and others list earlier nodes.

    `states` is how many states the rule has, and `order` is the cells that the tree branches on.
    """
    builder = RuleTreeBuilder(states, order)
    indices = np.zeros(len(lines), np.int32)  # Where the builder has put each of the file's nodes.
    depths = np.zeros(len(lines), np.int32)
    for number, line in enumerate(lines):
        words = line.text[1:].split()
        if len(words) == states - 1 and line.ends_in_blank:
            slips.add(line, "this node's missing last entry is read as 0")
            words.append("0")
        if not _TREE_NODE.fullmatch(line.text) or len(words) != states:
            raise line.error(f"a node is its depth and {states} more numbers")
        depth = int(line.text[0])
        if not 1 <= depth <= len(order):
            raise line.error(f"a depth is a number from 1 to {len(order)}, not {depth}")
        entries = [*map(int, words)]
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


def read_table_section(section: RuleFileSection) -> RuleTree | MaskTable:
    """Read a @TABLE, and compile it to a rule tree or, if it is too wide, to a mask table."""
    parser = _TableParser()
    try:
        for line in section.lines:
            parser.add_line(line)
        line = section.heading  # What goes wrong from here on is no one line's fault.
        compiled = compile_transitions(parser.finish(line))
    except TableTooLargeError as error:
        raise line.error(
            f"the table is too large: {error}; give the rule as a @TREE, or with fewer cases"
        ) from None
    parser.slips.warn()
    return compiled


class _TableParser:
    """A reader that takes the lines of a @TABLE in turn, and collects its transitions.

    A setting may be given again. As in Golly, its last value holds for the whole table.
    """

    def __init__(self) -> None:
        self.slips = _Slips()
        self._states = 0
        self._neighbourhood = ""
        self._order: tuple[Offset, ...] = ()  # The cells of a transition.
        self._symmetry = ""
        self._setting_lines: dict[str, RuleFileLine] = {}  # The last for each setting.
        self._variables: dict[str, tuple[int, ...]] = {}  # The states of each.
        self._variable_items = 0
        # A lone state's id is the state.
        self._set_ids = {frozenset([state]): state for state in range(MAX_STATES)}
        self._variable_set_ids: dict[str, int] = {}
        # For each transition in turn, its sets, padded to `_MAX_CELLS`, and its new state.
        self._items = array("H")
        self._transition_sizes: set[int] = set()  # The numbers of cells that transitions have had.

    def add_line(self, line: RuleFileLine) -> None:
        """Parse a setting, a variable or a transition."""
        if setting := _TABLE_SETTING.fullmatch(line.text):
            self._add_setting(line, setting[1].lower().replace("our", "or"), setting[2])
            return
        self._require_settings(line)
        if _TABLE_VARIABLE.match(line.text):
            self._add_variable(line)
        else:
            self._add_transition(line)

    def finish(self, heading: RuleFileLine) -> Transitions:
        """Return the transitions, with their symmetry expanded.

        They are followed by defaults that leave an unmatched cell unchanged. `heading` is the
        table's first line.
        """
        self._require_settings(heading)
        self._check_final_neighbourhood()
        any_state = self._intern_set(frozenset(range(self._states)))
        for state in range(self._states):
            self._items.extend([state, *[any_state] * (_MAX_CELLS - 1), state])
        items = np.frombuffer(self._items, np.uint16).reshape(-1, _MAX_CELLS + 1).T
        items = items[[*range(len(self._order)), -1]]
        membership = np.zeros((len(self._set_ids), MAX_STATES), bool)
        for states, set_id in self._set_ids.items():
            membership[set_id, list(states)] = True
        has_missing_state = np.asarray(membership[:, self._states :].any(axis=1))
        if has_missing_state[items].any():
            raise self._setting_lines["n_states"].error(
                f"n_states falls to {self._states} here, but the transitions use higher states"
            )
        # Number the sets from the smallest up. Under permute, transitions that are close together
        # then have their strictest sets in the same places, so a mask table can skip more of them.
        by_size = membership.sum(axis=1).argsort(kind="stable")
        cell_sets = by_size.argsort().astype(np.uint16).take(items[:-1])
        membership = membership[by_size, : self._states]
        transitions = Transitions(self._order, membership, cell_sets, items[-1])
        return expand_symmetry(transitions, self._symmetry)

    def _check_final_neighbourhood(self) -> None:
        """Check the symmetry and the transitions, in case the neighbourhood changed after them."""
        self._parse_symmetry(self._setting_lines["symmetries"], self._symmetry)
        line = self._setting_lines["neighborhood"]
        cells = len(self._order)
        if any(size < cells for size in self._transition_sizes):
            raise line.error("the transitions above this line have too few cells for it")
        if any(size > cells for size in self._transition_sizes):
            self.slips.add(line, f"the transitions above keep only their first {cells} cells")

    def _add_setting(self, line: RuleFileLine, name: str, value: str) -> None:
        """Parse a line that sets n_states, neighborhood or symmetries."""
        if name == "n_states":
            self._states = line.parse_int(value, name, _STATE_COUNTS, self.slips)
        elif name == "neighborhood":
            self._neighbourhood = line.parse_choice(value, name, NEIGHBOURHOODS)
            self._order, _ = NEIGHBOURHOODS[self._neighbourhood]
        elif self._neighbourhood:
            symmetry = self._parse_symmetry(line, value)
            if self._items and symmetry != self._symmetry:
                self.slips.add(line, "the last symmetries: line holds for the whole table")
            self._symmetry = symmetry
        else:
            raise line.error("symmetries must come after neighborhood")
        self._setting_lines[name] = line

    def _parse_symmetry(self, line: RuleFileLine, word: str) -> str:
        """Return the symmetry that a word of this line names, if the neighbourhood allows it."""
        _, symmetries = NEIGHBOURHOODS[self._neighbourhood]
        return line.parse_choice(word, "symmetries", ("none", "permute", *symmetries))

    def _require_settings(self, line: RuleFileLine) -> None:
        """Raise an error at `line` unless all three settings have been given."""
        for name in ("n_states", "neighborhood", "symmetries"):
            if name not in self._setting_lines:
                raise line.error(f"the table must first have a {name}: line")

    def _add_variable(self, line: RuleFileLine) -> None:
        """Parse a line such as `var a={0,1,2}`, whose items may be earlier variables.

        Braces, commas and equals signs all merely separate its words.
        """
        words = [word.strip() for word in _VARIABLE_WORD.findall(line.text)]
        if len(words) < 3:
            raise line.error("write a variable like var a={0,1,2}")
        _, name, *items = words
        self._variable_items += sum(len(self._variables.get(item, (item,))) for item in items)
        if self._variable_items > _MAX_VARIABLE_ITEMS or len(self._set_ids) > _MAX_STATE_SETS:
            raise line.error("the table has too many variables to compile")
        states = (state for item in items for state in self._item_states(line, item))
        self._variables[name] = tuple(dict.fromkeys(states))
        self._variable_set_ids[name] = self._intern_set(frozenset(self._variables[name]))

    def _add_transition(self, line: RuleFileLine) -> None:
        """Parse a transition, and expand it for its bound variables.

        A variable that a line uses twice is *bound*: it has the same state in each place.
        """
        items = self._split_transition(line)
        if self._is_in_digits(line) and not set(items[:-1]).isdisjoint(digits[self._states :]):
            self.slips.add(line, "this transition needs a state that the rule lacks, so is ignored")
            return
        states = {item: self._item_states(line, item) for item in items}
        # The name that is first in the alphabet changes fastest.
        names = sorted((item for item in states if len(states[item]) > 1), reverse=True)
        bound = [name for name in names if items.count(name) > 1]
        if items[-1] in names and items[-1] not in bound:
            raise line.error(f"the new state {quote(items[-1])} is not one of the cells before it")
        sets = [self._variable_set_ids.get(item, states[item][0]) for item in items]
        sets[-1:-1] = [0] * (_MAX_CELLS - len(self._order))
        self._transition_sizes.add(len(self._order))
        if not bound:
            self._items.extend(sets)
            return
        sizes = [len(states[name]) for name in bound]
        require_transitions_fit(len(self._items) // len(sets) + math.prod(sizes))
        expanded = np.full((*sizes, len(sets)), sets, np.uint16)
        choices = dict(zip(bound, np.ix_(*(states[name] for name in bound)), strict=True))
        for place, item in zip([*range(len(self._order)), -1], items, strict=True):
            if item in choices:
                expanded[..., place] = choices[item]
        self._items.frombytes(expanded.tobytes())

    def _intern_set(self, states: frozenset[int]) -> int:
        """Return the id of a set of states, giving it the next one if it is new."""
        return self._set_ids.setdefault(states, len(self._set_ids))

    def _is_in_digits(self, line: RuleFileLine) -> bool:
        """Return whether a transition is single digits, which need nothing between them."""
        return "," not in line.text and not self._variables and self._states <= 10

    def _split_transition(self, line: RuleFileLine) -> list[str]:
        """Return a transition's items: the cell, its neighbours and the new state."""
        items = _TABLE_ITEM.findall(line.text)
        wanted = len(self._order) + 1
        if self._is_in_digits(line):
            items = list("".join(items))
        if len(items) < wanted:
            raise line.error(
                f"a transition has {wanted} items: the cell, its {wanted - 2} neighbours and the "
                f"new state; {quote(line.text)} has {len(items)}"
            )
        # Words after a transition are a remark, but a further state suggests a miscount.
        if len(items) > wanted and (items[wanted].isdigit() or items[wanted] in self._variables):
            self.slips.add(line, f"the items after the first {wanted} are ignored")
        return items[:wanted]

    def _item_states(self, line: RuleFileLine, item: str) -> tuple[int, ...]:
        """Return the states that an item stands for. It is a variable's name or one state."""
        if item in self._variables:
            return self._variables[item]
        state = _STATES_BY_TEXT.get(item, MAX_STATES)
        if state < self._states:
            return (state,)
        if not re.match("[+-]?[0-9]", item):
            raise line.error(f"{quote(item)} is no state, and no variable defined above")
        return (line.parse_int(item, "a state", range(self._states), self.slips),)
