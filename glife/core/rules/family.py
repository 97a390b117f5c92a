"""What every family of rules can say of itself."""

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints

# Any rule as a decision tree, which looks at one cell after another and ends on the next state.

Offset = tuple[int, int]  # From the cell that is being stepped: across, and down.
C, N, E, S, W = (0, 0), (0, -1), (1, 0), (0, 1), (-1, 0)
NE, SE, SW, NW = (1, -1), (1, 1), (-1, 1), (-1, -1)
CENTRE_LAST = (NW, N, NE, W, E, SW, S, SE, C)

_Memo = TypeVar("_Memo", bound=Hashable)


class Decisions(NamedTuple):
    """A node is an entry for each state, and goes by the place of its first. The root is last.

    From the root, each cell of `order` picks an entry: a node, or for the last cell a state.
    """

    states: int
    order: tuple[Offset, ...]
    data: bytes

    @property
    def entries(self) -> NDArray[np.int32]:
        return np.frombuffer(self.data, np.int32)

    @property
    def root(self) -> int:
        return len(self.entries) - self.states

    @property
    def from_nothing(self) -> int:
        """The state that comes of an empty neighbourhood."""
        return int(functools.reduce(lambda at, _: self.entries[at], self.order, self.root))


class Nodes:
    """A tree in the making, children first. Equal nodes are kept once."""

    def __init__(self, states: int, order: tuple[Offset, ...]) -> None:
        self._states, self._order = states, order
        self._places: dict[tuple[int, bytes], int] = {}

    @property
    def entries(self) -> int:
        return len(self._places) * self._states

    def add(self, depth: int, entries: list[int] | NDArray[np.int32]) -> int:
        key = depth, np.asarray(entries, np.int32).tobytes()
        return self._places.setdefault(key, self.entries)

    def tree(self) -> Decisions:
        return Decisions(self._states, self._order, b"".join(row for _, row in self._places))


def unfolded(
    states: int,
    start: _Memo,
    noting: Callable[[_Memo, Offset, int], _Memo],
    verdict: Callable[[_Memo, int], int],
) -> Decisions:
    """The tree of a rule that notes something of each neighbour, and then looks at the cell."""
    nodes = Nodes(states, CENTRE_LAST)

    @functools.cache
    def node(depth: int, memo: _Memo) -> int:
        if (offset := CENTRE_LAST[depth]) == C:
            return nodes.add(depth, [verdict(memo, state) for state in range(states)])
        return nodes.add(depth, [node(depth + 1, noting(memo, offset, s)) for s in range(states)])

    node(0, start)
    return nodes.tree()


def weight(offset: Offset) -> int:
    """That of a live cell there, in the number of a two-state neighbourhood."""
    return 1 << 4 - offset[0] - 3 * offset[1]


Orientation = tuple[bool, int, int]  # Swap x and y; then the step along y, and along x.
ORIENTATIONS: list[Orientation] = [*itertools.product((False, True), (1, -1), (1, -1))]
MOST_STATES = 256


def oriented(xs: Ints, ys: Ints, way: Orientation) -> tuple[Ints, Ints]:
    """Cells turned or flipped about the origin."""
    swap, down, across = way
    return across * (ys if swap else xs), down * (xs if swap else ys)


class Family(ABC):
    """One rule, in the terms of its family. It is immutable, and equal rules compare equal."""

    @property
    @abstractmethod
    def states(self) -> int:
        """How many a cell has, counting the empty one, 0."""

    @property
    def planes(self) -> int:
        """The bits that a state takes."""
        return (self.states - 1).bit_length()

    @property
    def living(self) -> range:
        """The states that stay alive under a rule that lacks them."""
        return range(1, self.states)

    @property
    def sown(self) -> int:
        """A soup has the states from 1 to this, in equal shares."""
        return self.states - 1

    @property
    def period(self) -> int:
        """Equal cells share a future only if they are a multiple of this many generations apart."""
        return 1

    def narrowed(self, highest: int) -> "Family":
        """The same rule on as few states as cells with none above `highest` can ever reach.

        An engine may step those cells by it, in fewer planes or gates. It is never shown or saved.
        """
        return self

    @abstractmethod
    def state_name(self, state: int) -> str:
        """For people to read. It may be empty."""

    @property
    @abstractmethod
    def spelling(self) -> str:
        """The canonical one, which the family's reader takes back."""

    @property
    @abstractmethod
    def symmetries(self) -> list[Orientation]:
        """The turns and flips under which a pattern still behaves the same."""


class ManyStates(Family):
    """A family of more than two states, which any engine can run from its decision trees."""

    @property
    @abstractmethod
    def decisions(self) -> tuple[Decisions, ...]:
        """One for each generation of the period."""
