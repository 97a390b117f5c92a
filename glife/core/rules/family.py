"""`Family` is the base class of every rule, and a rule tree describes a rule's step as data.

A rule tree is Golly's term for a decision tree that looks at one cell of the neighbourhood after
another, and ends on the next state.
"""

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints

MAX_STATES = 256

# An offset goes across and down from the cell that is being stepped. These are the compass points.
Offset = tuple[int, int]
NW, N, NE = (-1, -1), (0, -1), (1, -1)
W, C, E = (-1, 0), (0, 0), (1, 0)
SW, S, SE = (-1, 1), (0, 1), (1, 1)
CENTRE_LAST = (NW, N, NE, W, E, SW, S, SE, C)  # The neighbours in reading order, then the cell.

# An orientation is a rotation or a reflection: whether to swap x and y, and then the signs that y
# and x are multiplied by. The first of the eight changes nothing.
Orientation = tuple[bool, int, int]
ORIENTATIONS: list[Orientation] = [*itertools.product((False, True), (1, -1), (1, -1))]

_Summary = TypeVar("_Summary", bound=Hashable)


def orient_cells(xs: Ints, ys: Ints, orientation: Orientation) -> tuple[Ints, Ints]:
    """Return the coordinates of cells after a rotation or reflection about the origin."""
    swap, down, across = orientation
    if swap:
        xs, ys = ys, xs
    return across * xs, down * ys


def neighbour_bit(offset: Offset) -> int:
    """Return the bit that a live cell at this offset sets in a two-state neighbourhood's number."""
    dx, dy = offset
    return 1 << (4 - dx - 3 * dy)


class RuleTree(NamedTuple):
    """A rule tree, as one array of nodes with the root last.

    A node has an entry for each state, and is named by the index of its first entry. From the root,
    the state of each cell of `order` picks an entry: a node, or for the last cell the next state.
    """

    states: int  # How many states the rule has.
    order: tuple[Offset, ...]  # The cells that the tree looks at, from the root down.
    data: bytes  # The entries, as bytes so that trees can be compared and hashed.

    @property
    def entries(self) -> NDArray[np.int32]:
        """The entries of all the nodes, end to end."""
        return np.frombuffer(self.data, np.int32)

    @property
    def root(self) -> int:
        """The index of the root's first entry."""
        return len(self.entries) - self.states

    @property
    def next_state_of_empty_space(self) -> int:
        """The state that comes of a neighbourhood in which every cell has state 0."""
        entry = self.root
        for _ in self.order:
            entry = int(self.entries[entry])
        return entry


class RuleTreeBuilder:
    """A rule tree in the making. Add children before their parents; equal nodes are kept once."""

    def __init__(self, states: int, order: tuple[Offset, ...]) -> None:
        self._states = states
        self._order = order
        self._indices: dict[tuple[int, bytes], int] = {}  # By each node's depth and entries.

    @property
    def entry_count(self) -> int:
        """The number of entries in all the nodes so far."""
        return len(self._indices) * self._states

    def add(self, depth: int, entries: list[int] | NDArray[np.int32]) -> int:
        """Add a node, unless an equal one is at this depth already, and return its index."""
        key = depth, np.asarray(entries, np.int32).tobytes()
        return self._indices.setdefault(key, self.entry_count)

    def build(self) -> RuleTree:
        """Return the tree whose root is the last new node."""
        return RuleTree(self._states, self._order, b"".join(row for _, row in self._indices))


def build_rule_tree(
    states: int,
    start: _Summary,
    add_neighbour: Callable[[_Summary, Offset, int], _Summary],
    next_state: Callable[[_Summary, int], int],
) -> RuleTree:
    """Build the tree of a rule that sums up the eight neighbours, and then looks at the cell.

    `start` is the summary of no neighbours, and `add_neighbour(summary, offset, state)` takes in
    one more. `next_state(summary, state)` is given the whole summary and the cell's own state.
    """
    builder = RuleTreeBuilder(states, CENTRE_LAST)

    @functools.cache
    def add_node(depth: int, summary: _Summary) -> int:
        offset = CENTRE_LAST[depth]
        if offset == C:
            return builder.add(depth, [next_state(summary, state) for state in range(states)])
        summaries = [add_neighbour(summary, offset, state) for state in range(states)]
        return builder.add(depth, [add_node(depth + 1, each) for each in summaries])

    add_node(0, start)
    return builder.build()


class Family(ABC):
    """One rule, in the terms of its family. It is immutable, and equal rules compare equal.

    Each family of rules is a subclass, and each rule of that family is an instance.
    """

    @property
    @abstractmethod
    def states(self) -> int:
        """The number of states that a cell can have, counting the empty one, 0."""

    @property
    def plane_count(self) -> int:
        """The number of bits, and so of bit planes, that a state takes."""
        return (self.states - 1).bit_length()

    @property
    def live_states(self) -> range:
        """The states that count as alive, and so stay alive under a rule that lacks them."""
        return range(1, self.states)

    @property
    def max_soup_state(self) -> int:
        """The highest state in a soup. The states from 1 to this are equally likely."""
        return self.states - 1

    @property
    def period(self) -> int:
        """The number of generations after which the step repeats: 2 if it strobes, and else 1.

        Equal cells share a future only if they are a multiple of this many generations apart.
        """
        return 1

    def narrowed(self, max_state: int) -> "Family":
        """Return the rule on as few states as cells with none above `max_state` can ever reach.

        An engine may step those cells by it, in fewer planes or gates. It is never shown or saved.
        """
        return self

    @abstractmethod
    def state_name(self, state: int) -> str:
        """Return the name of a state, for people to read, or "" if it has none."""

    @property
    @abstractmethod
    def canonical_name(self) -> str:
        """The rule's canonical name, which the family's parser reads back."""

    @property
    @abstractmethod
    def symmetries(self) -> list[Orientation]:
        """The rotations and reflections under which a pattern still behaves the same."""


class MultistateFamily(Family):
    """A family of more than two states, which any engine can run from its rule trees."""

    @property
    @abstractmethod
    def rule_trees(self) -> tuple[RuleTree, ...]:
        """The rule tree for each generation of the period."""
