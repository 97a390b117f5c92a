"""What the renderer draws: the live cells counted in squares. A square of level n is 2^n wide."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from glife.core import Packed, Rect, grid
from glife.core.blocks import BLOCK
from glife.core.grid import Ints
from glife.core.planes import places_of

if TYPE_CHECKING:
    from glife.gl import Surface

# What a cell in each state adds to its square, in whole numbers: its weight, and its red, green and
# blue times that.
Weights = NDArray[np.float32]

MOST_BOXED = 2**13  # Tiles. With more, drawing only round them would cost what it saves.

_BOXED_LEVEL = 7  # As the GPU's tiles, so that trails are cut off in the same places.


class Densities(Protocol):
    """One renderer's view of some cells. It is called with that renderer's device current."""

    @property
    def revision(self) -> int:
        """It changes whenever the cells do."""

    def live_boxes(self) -> Ints | None:
        """[left, top, right, bottom][box] round all live cells, or None if that is no quicker."""

    def count(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        patches: NDArray[np.int32] | None,
        most: int | None,
    ) -> bool:
        """Fill `target` with the population of these squares, which is 0 outside any `patches`.

        It may stop after recounting `most` tiles, and returns False if that left some out of date.
        """

    def tint(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        patches: NDArray[np.int32] | None,
        weights: Weights,
    ) -> None:
        """As `count`, for a rule with more states: each square gets its cells' total weights."""

    def release(self) -> None: ...


class Readable(Protocol):
    @property
    def revision(self) -> int: ...

    def read(self, rect: Rect | None = None) -> Packed: ...


class ReadDensities:
    """For cells that are not on the GPU, and are few enough to read for every picture."""

    def __init__(self, cells: Readable) -> None:
        self._cells = cells

    @property
    def revision(self) -> int:
        return self._cells.revision

    def live_boxes(self) -> Ints | None:
        places = np.stack(self._cells.read().cells())
        keys, box = grid.group(*places >> _BOXED_LEVEL)
        lows = np.full((2, len(keys)), np.iinfo(np.int64).max)
        highs = -lows
        for axis in (0, 1):
            np.minimum.at(lows[axis], box, places[axis])
            np.maximum.at(highs[axis], box, places[axis])
        return np.concatenate([lows, highs])

    def count(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        patches: NDArray[np.int32] | None,
        most: int | None,
    ) -> bool:
        in_view = self._cells.read(cells_of(squares, level)).blocks()
        xs, ys, counts = in_view.counts(max(side for side in (1, 8, BLOCK) if side <= 2**level))
        places = ((ys >> level) - squares.y) * squares.width + (xs >> level) - squares.x
        populations = np.bincount(places, counts, squares.width * squares.height)
        target.write(populations.reshape(squares.height, squares.width))
        return True

    def tint(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        patches: NDArray[np.int32] | None,
        weights: Weights,
    ) -> None:
        xs, ys, states = places_of(self._cells.read(cells_of(squares, level)))
        target.write(gathered(xs >> level, ys >> level, weights[states], squares))

    def release(self) -> None:
        """It holds nothing."""


_Holder = TypeVar("_Holder")


class FollowingDensities(Generic[_Holder]):
    """The densities of whichever engine or store holds the cells now.

    `holder` gives that engine or store, and `densities_of` makes its densities.
    """

    def __init__(
        self, holder: Callable[[], _Holder], densities_of: Callable[[_Holder], Densities]
    ) -> None:
        self._holder, self._densities_of = holder, densities_of
        self._followed = holder()
        self._source = densities_of(self._followed)
        self._revision = 0
        self._source_revision: int | None = self._source.revision  # None just after a move.

    @property
    def revision(self) -> int:
        revision = self._present.revision
        if revision != self._source_revision:
            self._source_revision = revision
            self._revision += 1
        return self._revision

    def live_boxes(self) -> Ints | None:
        return self._present.live_boxes()

    def count(self, *arguments: Any, **named: Any) -> bool:
        return self._present.count(*arguments, **named)

    def tint(self, *arguments: Any, **named: Any) -> None:
        self._present.tint(*arguments, **named)

    def release(self) -> None:
        self._source.release()

    @property
    def _present(self) -> Densities:
        if (holder := self._holder()) is not self._followed:
            self._source.release()
            self._followed, self._source = holder, self._densities_of(holder)
            self._source_revision = None
        return self._source


def gathered(
    columns: Ints, rows: Ints, sums: NDArray[np.float32], squares: Rect
) -> NDArray[np.float32]:
    """The totals for each of `squares`, as [row, column, sum]."""
    x, y = columns - squares.x, rows - squares.y
    seen = (x >= 0) & (x < squares.width) & (y >= 0) & (y < squares.height)
    places, which = np.unique(y[seen] * squares.width + x[seen], return_inverse=True)
    totals = np.zeros((squares.height * squares.width, sums.shape[1]), np.float32)
    for number, values in enumerate(sums[seen].T):
        totals[places, number] = np.bincount(which, values, len(places))
    return totals.reshape(squares.height, squares.width, -1)


def cells_of(squares: Rect, level: int) -> Rect:
    return Rect(*(value << level for value in squares))
