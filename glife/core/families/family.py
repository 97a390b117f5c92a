"""What every family of rules can say of itself."""

import itertools
from abc import ABC, abstractmethod

from glife.core.families.decisions import Decisions
from glife.core.grid import Ints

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
