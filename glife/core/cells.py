"""The `Cells` protocol, which is the interface shared by every way of storing a pattern's cells.

There are three ways. `Blocks` is a bitmap of two-state cells, cut into *blocks* of 64 x 64 cells of
which only the occupied ones are stored. `Planes` has one such bitmap for each bit of a cell's
state. A HashLife quadtree stores repeated regions only once. To *expand* cells is to convert them
to `Blocks` or `Planes`, which can take far more memory than the quadtree.
"""

from typing import Protocol

from glife.core.blocks import Blocks
from glife.core.limits import Footprint
from glife.core.planes import ExpandedCells, from_planes
from glife.core.rect import Rect


class Cells(Protocol):
    """An immutable set of cells, equal to any other with the same states in the same places.

    Only `blocks` and `planes` expand all the cells, and they raise a CapacityError if the result
    would exceed the memory budget. To read part of a large pattern, call `clipped` first.
    """

    @property
    def population(self) -> int:
        """The number of cells whose state is not 0, even states that a rule counts as dead."""

    @property
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the cells, or None if there are none."""

    @property
    def max_state(self) -> int:
        """The highest state that any cell has."""

    @property
    def nbytes(self) -> int:
        """The bytes of memory that the cells take as they are stored now."""

    @property
    def footprint(self) -> Footprint:
        """Lower bounds on the population and on the occupied area, found without expanding.

        They are for checking that an engine has enough memory for the cells.
        """

    def detached(self) -> "Cells":
        """Return the same cells, sharing no memory with the engine that they came from.

        A quadtree is copied out of HashLife's node tables, and is expanded if that is cheap.
        """

    def blocks(self) -> Blocks:
        """Return a bitmap of the cells whose state is not 0."""

    def planes(self) -> tuple[Blocks, ...]:
        """Return a bitmap for each bit of the cells' states, the lowest bit first."""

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
    """Return the cells as `Blocks` or `Planes`. Cells that are already expanded are not copied."""
    return cells if isinstance(cells, ExpandedCells) else from_planes(cells.planes())
