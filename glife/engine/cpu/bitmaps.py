"""The CPU engine's cells while its code is still to be compiled: plain bitmaps, at rest."""

from typing import NamedTuple

from glife.core import Blocks, ExpandedCells, Rect, expand, from_planes, xor_states
from glife.core.grid import Keys
from glife.system import Work


class CellTotals(NamedTuple):
    """The counts and the bounds of all the cells in a store."""

    nonempty_cell_count: int
    odd_state_population: int
    bounds: Rect | None


class BitmapStore:
    """A stand-in for a `TileStore`, which can be read, drawn and edited but not stepped."""

    def __init__(self, cells: ExpandedCells) -> None:
        self._cells = cells
        self.revision = 0  # This changes whenever the cells do.

    def totals(self) -> CellTotals:
        """Return the counts and the bounds of the cells."""
        cells = self._cells
        return CellTotals(cells.population, cells.planes()[0].population, cells.bounds)

    def read(self, rect: Rect | None = None) -> ExpandedCells:
        """Return the cells in a rectangle, or all of them."""
        return self._cells.clipped(rect) if rect else self._cells

    def iter_read(self, rect: Rect | None) -> Work[ExpandedCells]:
        """Return the cells in a rectangle, or all of them, without yielding."""
        yield from ()
        return self.read(rect)

    def iter_read_blocks(self, keys: Keys) -> Work[ExpandedCells]:
        """Return the cells in the blocks of 64 x 64 with these keys, without yielding."""
        yield from ()
        planes = self._cells.planes()
        return from_planes(Blocks.from_unsorted(keys, plane.rows_at(keys)) for plane in planes)

    def flip(self, cells: ExpandedCells) -> None:
        """XOR the states of `cells` into the store's."""
        self._cells = expand(xor_states([self._cells, cells]))
        self.revision += 1
