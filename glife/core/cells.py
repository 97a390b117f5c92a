"""The `Cells` protocol is what every form of stored cells offers: blocks, bit planes and trees.

To *expand* cells is to give each occupied block its own memory, which a tree avoids.
"""

from typing import Protocol

from glife.core.blocks import Blocks
from glife.core.limits import Footprint
from glife.core.planes import ExpandedCells, from_planes
from glife.core.rect import Rect


class Cells(Protocol):
    """An immutable set of cells, equal to any other with the same states in the same places.

    Only `blocks` and `planes` expand the cells, which may exceed the memory budget. So clip first.
    """

    @property
    def population(self) -> int:
        """The number of cells whose state is not 0, whatever a rule makes of their states."""

    @property
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the cells, or None if there are none."""

    @property
    def max_state(self) -> int:
        """The highest state that any cell has."""

    @property
    def nbytes(self) -> int:
        """The memory that the cells take in their present form."""

    @property
    def footprint(self) -> Footprint:
        """A lower bound on the size of the cells once they are expanded."""

    def detached(self) -> "Cells":
        """Return the same cells in the most convenient form, holding none of an engine's memory."""

    def blocks(self) -> Blocks:
        """Return the cells whose state is not 0, expanded."""

    def planes(self) -> tuple[Blocks, ...]:
        """Return the states, expanded, as a plane for each bit, the lowest first."""

    def clipped(self, rect: Rect) -> "Cells":
        """Return the cells inside `rect`."""

    def moved(self, dx: int, dy: int) -> "Cells":
        """Return the cells with each moved from (x, y) to (x + dx, y + dy)."""

    def mirrored_x(self) -> "Cells":
        """Return the cells with each moved from (x, y) to (-1 - x, y)."""

    def mirrored_y(self) -> "Cells":
        """Return the cells with each moved from (x, y) to (x, -1 - y)."""

    def transposed(self) -> "Cells":
        """Return the cells with each moved from (x, y) to (y, x)."""


def expand(cells: Cells) -> ExpandedCells:
    """Return the cells expanded to blocks or bit planes. Those that already are cost nothing."""
    return cells if isinstance(cells, ExpandedCells) else from_planes(cells.planes())
