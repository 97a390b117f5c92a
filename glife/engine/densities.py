"""Densities are what the renderer draws: the populations of the squares of a grid.

A *square* of *level* n is 2^n x 2^n cells, and becomes one texel of a texture. A *tile* is a square
of 128 x 128 cells. Each engine counts its cells in its own way, behind one protocol.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from glife.core import ExpandedCells, Rect, grid
from glife.core.blocks import BLOCK
from glife.core.grid import Ints
from glife.core.planes import to_coordinates

if TYPE_CHECKING:
    from glife.gl import Surface

# The terms for a square's colour, which is a weighted average of its cells' colours. Each state has
# a row of four whole-number *channels*: its weight w, then w * red, w * green and w * blue.
Weights = NDArray[np.float32]

# The most tiles that `live_boxes` gives bounding boxes for. With more, drawing only inside the
# boxes would cost as much as it saves.
MAX_BOXED_TILES = 2**13

# The level of a tile. Every engine gives one bounding box for each occupied tile, so that all of
# them clip the fading trails of dead cells in the same places.
BOX_LEVEL = 7
# The sides, in cells, of the squares that `Blocks.count_by_square` can count.
_COUNTABLE_SIDES = (1, 8, BLOCK)


class Densities(Protocol):
    """An engine's cell counts for one renderer, whose GL context must be current in each call.

    In its methods, `squares` is a rectangle measured in squares of `level`, and the texture
    `target` gets one texel for each square. `triangles`, if given, has three vertices for each
    triangle, in texels of `target`. Every square outside them is empty, and need not be counted.
    """

    @property
    def revision(self) -> int:
        """A number that changes whenever the cells do."""

    def live_boxes(self) -> Ints | None:
        """Return boxes that together hold every live cell, or None if they would save no time.

        The array's four rows are the boxes' leftmost x, top y, rightmost x and bottom y, in cells.
        """

    def count(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        triangles: NDArray[np.int32] | None,
        max_recounted_tiles: int | None,
    ) -> bool:
        """Fill `target` with the population of each square, and return whether all are up to date.

        `max_recounted_tiles` limits how many changed tiles are counted again in this call, unless
        it is None. The rest keep their old counts.
        """

    def sum_weights(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        triangles: NDArray[np.int32] | None,
        weights: Weights,
    ) -> None:
        """Fill `target` with the sum of the `weights` of each square's cells, to colour states."""

    def release(self) -> None:
        """Free whatever this object holds on the GPU."""


class ReadableCells(Protocol):
    """The part of an engine that `NumpyDensities` needs."""

    @property
    def revision(self) -> int:
        """A number that changes whenever the cells do."""

    def read(self, rect: Rect | None = None) -> ExpandedCells:
        """Return the cells in a rectangle, or all of them."""


class NumpyDensities:
    """`Densities` that read the cells and count them with numpy, for every frame.

    This suits an engine whose cells are few, and are not on the GPU.
    """

    def __init__(self, cells: ReadableCells) -> None:
        self._cells = cells

    @property
    def revision(self) -> int:
        return self._cells.revision

    def live_boxes(self) -> Ints | None:
        positions = np.stack(self._cells.read().cells())  # [axis, cell]
        return merge_boxes(positions, positions)

    def count(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        triangles: NDArray[np.int32] | None,
        max_recounted_tiles: int | None,
    ) -> bool:
        in_view = self._cells.read(squares_to_cells(squares, level)).blocks()
        xs, ys, counts = in_view.count_by_square(
            max(side for side in _COUNTABLE_SIDES if side <= 2**level)
        )
        indices = ((ys >> level) - squares.y) * squares.width + (xs >> level) - squares.x
        populations = np.bincount(indices, counts, squares.width * squares.height)
        target.write(populations.reshape(squares.height, squares.width))
        return True

    def sum_weights(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        triangles: NDArray[np.int32] | None,
        weights: Weights,
    ) -> None:
        xs, ys, states = to_coordinates(self._cells.read(squares_to_cells(squares, level)))
        target.write(sum_by_square(xs >> level, ys >> level, weights[states], squares))

    def release(self) -> None:
        """Do nothing, since this holds nothing on the GPU."""


_Owner = TypeVar("_Owner")  # Whatever holds cells: an engine, or a GPU engine's storage.


class DelegatingDensities(Generic[_Owner]):
    """`Densities` that delegate to those of the cells' present *owner*, which may change.

    `get_owner` returns the object that holds the cells now, and `make_densities` makes an owner's
    densities.
    """

    def __init__(
        self, get_owner: Callable[[], _Owner], make_densities: Callable[[_Owner], Densities]
    ) -> None:
        self._get_owner = get_owner
        self._make_densities = make_densities
        self._owner = get_owner()
        self._delegate = make_densities(self._owner)
        self._revision = 0
        # The delegate's revision when it was last asked, or None just after a change of owner.
        self._delegate_revision: int | None = self._delegate.revision

    @property
    def revision(self) -> int:
        revision = self._current_delegate().revision
        if revision != self._delegate_revision:
            self._delegate_revision = revision
            self._revision += 1
        return self._revision

    def live_boxes(self) -> Ints | None:
        return self._current_delegate().live_boxes()

    def count(self, *arguments: Any, **keywords: Any) -> bool:
        return self._current_delegate().count(*arguments, **keywords)

    def sum_weights(self, *arguments: Any, **keywords: Any) -> None:
        self._current_delegate().sum_weights(*arguments, **keywords)

    def release(self) -> None:
        self._delegate.release()

    def _current_delegate(self) -> Densities:
        """Return the present owner's densities, making new ones if the cells have moved."""
        owner = self._get_owner()
        if owner is not self._owner:
            self._delegate.release()
            self._delegate = self._make_densities(owner)
            self._owner = owner
            self._delegate_revision = None
        return self._delegate


def merge_boxes(firsts: Ints, lasts: Ints) -> Ints:
    """Return one box for each tile, round the boxes in it, in the form that `live_boxes` gives.

    `firsts` and `lasts` are the boxes' top left and bottom right cells, as [axis, box].
    """
    keys, tile_of_box = grid.group(*(firsts >> BOX_LEVEL))
    lows = np.full((2, len(keys)), np.iinfo(np.int64).max)
    highs = -lows
    for axis in (0, 1):
        np.minimum.at(lows[axis], tile_of_box, firsts[axis])
        np.maximum.at(highs[axis], tile_of_box, lasts[axis])
    return np.concatenate([lows, highs])


def sum_by_square(
    columns: Ints, rows: Ints, values: NDArray[np.float32], squares: Rect
) -> NDArray[np.float32]:
    """Add up `values` by square, and return the totals for `squares` as [row, column, channel].

    `values` is [item, channel], and each item is in the square that `columns` and `rows` give.
    """
    x = columns - squares.x
    y = rows - squares.y
    in_view = (x >= 0) & (x < squares.width) & (y >= 0) & (y < squares.height)
    occupied, inverse = np.unique(y[in_view] * squares.width + x[in_view], return_inverse=True)
    totals = np.zeros((squares.height * squares.width, values.shape[1]), np.float32)
    for channel, channel_values in enumerate(values[in_view].T):
        totals[occupied, channel] = np.bincount(inverse, channel_values, len(occupied))
    return totals.reshape(squares.height, squares.width, -1)


def squares_to_cells(squares: Rect, level: int) -> Rect:
    """Convert a rectangle that is measured in squares of this level to one measured in cells."""
    return Rect(*(value << level for value in squares))
