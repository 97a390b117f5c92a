"""`Family`, the base class of every rule, and the two forms that describe a rule as data.

A *rule tree* is Golly's term for a decision tree that branches on the state of one cell of the
neighbourhood after another, and ends at the centre cell's next state. A *mask table* is for a rule
table that is too wide for a tree. It finds the first of the table's transitions that matches.
"""

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.core.topology import Topology

MAX_STATES = 256  # The most states that a rule can have.
MASK_BITS = 32  # The bits in a mask of a `MaskTable`, and so the children of one of its nodes.

# An offset is (dx, dy) from the centre cell C, with y growing downwards. The eight neighbours are
# named by their compass points.
Offset = tuple[int, int]
NW, N, NE = (-1, -1), (0, -1), (1, -1)
W, C, E = (-1, 0), (0, 0), (1, 0)
SW, S, SE = (-1, 1), (0, 1), (1, 1)
CENTRE_LAST = (NW, N, NE, W, E, SW, S, SE, C)  # The neighbours in reading order, then the cell.

# An orientation is a rotation or a reflection: whether to swap x and y, and then the signs that y
# and x are multiplied by. The first of the eight changes nothing.
Orientation = tuple[bool, int, int]
ORIENTATIONS: list[Orientation] = [*itertools.product((False, True), (1, -1), (1, -1))]

# What `build_rule_tree` remembers of the neighbours seen so far, such as how many are alive.
_Summary = TypeVar("_Summary", bound=Hashable)


def orient_cells(xs: Ints, ys: Ints, orientation: Orientation) -> tuple[Ints, Ints]:
    """Return the coordinates of cells after a rotation or reflection about the origin."""
    swap, down, across = orientation
    if swap:
        xs, ys = ys, xs
    return across * xs, down * ys


def neighbour_bit(offset: Offset) -> int:
    """Return this cell's bit in the 9-bit index of a 3 x 3 neighbourhood: NW is 256, SE is 1."""
    dx, dy = offset
    return 1 << (4 - dx - 3 * dy)


class RuleTree(NamedTuple):
    """A rule tree, as one array of nodes with the root last.

    A node has one entry for each state, and is identified by the index of its first entry. Starting
    at the root, the state of each cell in `order` picks an entry. That entry is the next node or,
    for the last cell, the centre cell's next state.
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
        """The next state of a cell when it and all its neighbours have state 0."""
        entry = self.root
        for _ in self.order:
            entry = int(self.entries[entry])
        return entry


class MaskTable(NamedTuple):
    """A table's transitions as bit masks, which match a neighbourhood against 32 of them at once.

    A *leaf* stands for 32 transitions in a row. For each cell in `order` it has a list with a mask
    for each state, whose bits are the transitions that allow that state there. So the AND of a
    neighbourhood's masks has the transitions that match, and the lowest wins. Some transition
    always matches.

    So that a search can skip most leaves, they are the last level of a heap of *nodes*. The root is
    node 0, and the children of node n are 32n + 1 to 32n + 32. A bit of a parent's mask is set if
    that child's mask is not 0. Bit b of node n has the *position* 32n + b. A search starts at
    position 0, and looks in that position's node for the first match at or after it:

    - If there is none, it goes on from position n, which follows this node's bit in its parent.
    - If there is one at position p of a parent, it goes on from the start of node p + 1.
    - If there is one in a leaf, that transition wins.

    The entries start with the nodes. Each has the index of its list for each cell. Then a leaf has
    the index of its transitions' 32 new states, and a parent has 0.
    """

    states: int  # How many states the rule has.
    order: tuple[Offset, ...]  # The cells that a transition looks at, the centre first.
    node_count: int
    data: bytes  # The entries, as bytes so that tables can be compared and hashed.

    @property
    def entries(self) -> NDArray[np.int32]:
        """The nodes, and then their lists."""
        return np.frombuffer(self.data, np.int32)

    @property
    def nodes(self) -> NDArray[np.int32]:
        """The nodes' entries, with a row for each node."""
        return self.entries[: self.node_count * (len(self.order) + 1)].reshape(self.node_count, -1)

    @property
    def next_state_of_empty_space(self) -> int:
        """The next state of a cell when it and all its neighbours have state 0."""
        return int(self.next_states(np.zeros((len(self.order), 1), np.uint8))[0])

    def next_states(self, neighbourhoods: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Return the next state for each of some neighbourhoods, given as [cell, neighbourhood]."""
        entries = self.entries
        *mask_lists, state_lists = self.nodes.T
        result = np.zeros(neighbourhoods.shape[1], np.uint8)
        pending = np.arange(len(result))
        positions = np.zeros(len(result), np.int32)
        while len(pending):
            nodes = positions // MASK_BITS
            matches = np.int32(-1) << positions - MASK_BITS * nodes
            for lists, states in zip(mask_lists, neighbourhoods, strict=True):
                matches &= entries.take(lists[nodes] + states)
            first_bits = np.frexp(matches & -matches)[1] - 1
            positions = np.where(matches, MASK_BITS * (MASK_BITS * nodes + first_bits + 1), nodes)
            won = (matches != 0) & (state_lists[nodes] != 0)
            if won.any():
                result[pending[won]] = entries[state_lists[nodes[won]] + first_bits[won]]
                pending = pending[~won]
                positions = positions[~won]
                neighbourhoods = neighbourhoods.compress(~won, axis=1)
        return result


class RuleTreeBuilder:
    """A builder of a `RuleTree`. Add children before their parents; equal nodes are kept once.

    `states` is how many states the rule has, and `order` is the cells that the tree branches on.
    """

    def __init__(self, states: int, order: tuple[Offset, ...]) -> None:
        self._states = states
        self._order = order
        self._indices: dict[tuple[int, bytes], int] = {}  # By each node's depth and entries.

    @property
    def entry_count(self) -> int:
        """The number of entries in all the nodes so far."""
        return len(self._indices) * self._states

    def add(self, depth: int, entries: list[int] | NDArray[np.int32]) -> int:
        """Add a node, unless an equal one is at this depth already, and return its index.

        `depth` need only tell the tree's levels apart, so it may count from either end.
        """
        key = depth, np.asarray(entries, np.int32).tobytes()
        return self._indices.setdefault(key, self.entry_count)

    def build(self) -> RuleTree:
        """Return the tree. Its root is the node that was stored last."""
        return RuleTree(self._states, self._order, b"".join(row for _, row in self._indices))


def build_rule_tree(
    states: int,
    start: _Summary,
    add_neighbour: Callable[[_Summary, Offset, int], _Summary],
    next_state: Callable[[_Summary, int], int],
    order: tuple[Offset, ...] = CENTRE_LAST,
) -> RuleTree:
    """Build a rule tree by folding the eight neighbours into a summary, as `reduce` would.

    `start` is the summary of no neighbours, and `add_neighbour(summary, offset, state)` returns it
    with one more. `next_state(summary, state)` is given the final summary and the centre's state.
    `states` is how many states the rule has. With another `order`, its last cell is the one whose
    state goes to `next_state`, and all the others go to `add_neighbour`.
    """
    builder = RuleTreeBuilder(states, order)

    @functools.cache
    def add_node(depth: int, summary: _Summary) -> int:
        offset = order[depth]
        if offset == order[-1]:
            return builder.add(depth, [next_state(summary, state) for state in range(states)])
        summaries = [add_neighbour(summary, offset, state) for state in range(states)]
        return builder.add(depth, [add_node(depth + 1, each) for each in summaries])

    add_node(0, start)
    return builder.build()


class Family(ABC):
    """The base class of rules. A rule is immutable, and equal rules compare equal.

    Each *family* of rules, such as two-state or Generations, is a subclass, and each rule of that
    family is an instance.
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
        """The states that count as alive under this rule.

        When a pattern is converted from this rule to another, a cell whose state the other rule
        lacks gets state 1 if its state is among these, and otherwise state 0.
        """
        return range(1, self.states)

    @property
    def max_soup_state(self) -> int:
        """The highest state in a soup. The states from 1 to this are equally likely."""
        return self.states - 1

    @property
    def period(self) -> int:
        """2 if even and odd generations are stepped differently, as for strobing B0 rules, or 1.

        Two equal patterns evolve alike only if their generations differ by a multiple of this.
        """
        return 1

    @property
    def reach(self) -> int:
        """The farthest that a cell's neighbour can be along either axis, in cells.

        That is the rule's range, except that a triangular neighbourhood reaches twice as far.
        """
        return 1

    @property
    def alignment(self) -> int:
        """2 if a cell's step depends on whether its coordinates are even or odd, and otherwise 1.

        A pattern evolves alike after any move by multiples of this. The coordinates count from
        `Topology.parity_origin`.
        """
        return 1

    def is_invariant_under(self, dx: int, dy: int, generations: int = 0) -> bool:
        """Return whether a pattern evolves alike after this move, and so many generations later."""
        return generations % self.period == 0

    @property
    def is_hexagonal(self) -> bool:
        """Whether the cells stand for hexagons, which touch all their neighbours but NE and SW."""
        return False

    def named_board(self, topology: Topology) -> Topology:
        """Return the board that is meant when this rule's name has the suffix for `topology`."""
        return topology

    def require_board(self, topology: Topology) -> None:
        """Raise an InputError if this rule cannot run on this board."""
        return

    def narrowed(self, max_state: int) -> "Family":
        """Return this rule without the states that cannot arise from states up to `max_state`.

        Engines run the result because it is faster. It is never shown or saved.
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
    """The base class of the multistate rules that any engine can run from their rule trees.

    A rule that is too wide for a tree has a mask table instead.
    """

    @property
    def mask_table(self) -> MaskTable | None:
        """The mask table that every generation uses, or None if the rule has rule trees."""
        return None

    @property
    @abstractmethod
    def rule_trees(self) -> tuple[RuleTree, ...]:
        """The rule trees, `period` of them, that successive generations use in turn.

        There are none if the rule has a `mask_table`.
        """
