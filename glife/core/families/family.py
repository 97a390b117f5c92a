"""What every family of rules can say of itself."""

from abc import ABC, abstractmethod

Orientation = tuple[bool, int, int]  # Swap x and y; then the step along y, and along x.


class Family(ABC):
    """One rule, in the terms of its family. It is immutable, and equal rules compare equal."""

    @property
    @abstractmethod
    def states(self) -> int:
        """How many a cell has, counting the empty one, 0."""

    @property
    @abstractmethod
    def period(self) -> int:
        """Equal cells share a future only if they are a multiple of this many generations apart."""

    @property
    @abstractmethod
    def spelling(self) -> str:
        """The canonical one, which the family's reader takes back."""

    @property
    @abstractmethod
    def symmetries(self) -> list[Orientation]:
        """The turns and flips under which a pattern still behaves the same."""
