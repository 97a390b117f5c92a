"""Storage for multistate cells as bit planes: one sparse bitmap for each bit of a cell's state.

Each bitmap is a `Blocks`, which stores only the occupied *blocks* of 64 x 64 cells. A block's *key*
is its position, as a complex number that sorts row by row. Cells in bitmaps are called *expanded*,
as opposed to cells in a HashLife quadtree.
"""

from __future__ import annotations

import functools
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core import blocks, grid
from glife.core.blocks import BLOCK, Blocks
from glife.core.grid import Ints, Keys
from glife.core.limits import Footprint
from glife.core.rect import Rect
from glife.system import InputError

States = NDArray[np.uint8]  # An array with the state of one cell in each element.

_BLOCKS_PER_CHUNK = 2**12  # How many blocks a loop handles at a time, to bound its memory.
_MAX_PLANES = 8  # The most bit planes that cells can have, since a state is one byte.


@dataclass(frozen=True)
class Planes:
    """An immutable set of cells of which some have a state above 1, stored as bit planes.

    It implements the `Cells` protocol, and `len()` gives the number of occupied blocks. Make one
    with `from_planes`, so that equal cells have equal planes.
    """

    # The plane for each bit, the lowest first. There are two or more, and the last is not empty.
    bit_planes: tuple[Blocks, ...]

    @functools.cached_property
    def keys(self) -> Keys:
        """The sorted keys of the blocks that have a cell in any plane."""
        return grid.distinct(np.concatenate([plane.keys for plane in self.bit_planes]))

    def __len__(self) -> int:
        return len(self.keys)

    @functools.cached_property
    def population(self) -> int:
        """The number of cells whose state is not 0."""
        return sum(part.blocks().population for part in self.iter_chunks())

    @functools.cached_property
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the cells. It is never None, since there are some."""
        return functools.reduce(
            Rect.union, filter(None, (plane.bounds for plane in self.bit_planes))
        )

    @functools.cached_property
    def max_state(self) -> int:
        """The highest state that any cell has."""
        return max(_find_max_state(part) for part in self.iter_chunks())

    @property
    def nbytes(self) -> int:
        """The bytes of memory that the cells take."""
        return sum(plane.nbytes for plane in self.bit_planes)

    @property
    def footprint(self) -> Footprint:
        """A lower bound on the cells' size, for checking that an engine can hold them."""
        # A tile holds four blocks at most, and a block has one cell at least.
        return Footprint(len(self) // 4, cells=len(self))

    def detached(self) -> Planes:
        """Return this object, which already shares no memory with an engine."""
        return self

    def blocks(self) -> Blocks:
        """Return one bitmap of all the cells whose state is not 0."""
        return Blocks.union(list(self.bit_planes), sys.maxsize)

    def planes(self) -> tuple[Blocks, ...]:
        """Return the bitmap for each bit of the cells' states, the lowest bit first."""
        return self.bit_planes

    def iter_chunks(self, size: int = _BLOCKS_PER_CHUNK) -> Iterator[ExpandedCells]:
        """Yield the cells in order, `size` blocks at a time, without copying them."""
        for start in range(0, len(self), size):
            first, last = self.keys[start : start + size][[0, -1]]
            yield self._map_planes(functools.partial(_slice_by_key, first, last))

    def cells(self) -> tuple[Ints, Ints]:
        """Return the x and the y of every cell whose state is not 0, block by block."""
        return self.blocks().cells()

    def to_array(self, rect: Rect) -> States:
        """Return the states in `rect` as a dense [y, x] array."""
        states = self.bit_planes[0].to_array(rect)
        for bit, plane in enumerate(self.bit_planes[1:], 1):
            states |= plane.to_array(rect) << bit
        return states

    def clipped(self, rect: Rect) -> ExpandedCells:
        """Return the cells inside `rect`."""
        return self._map_planes(lambda plane: plane.clipped(rect))

    def moved(self, dx: int, dy: int) -> ExpandedCells:
        """Return the cells with each moved from (x, y) to (x + dx, y + dy)."""
        return self._map_planes(lambda plane: plane.moved(dx, dy))

    def mirrored_x(self) -> ExpandedCells:
        """Return the cells with each moved from (x, y) to (-1 - x, y)."""
        return self._map_planes(Blocks.mirrored_x)

    def mirrored_y(self) -> ExpandedCells:
        """Return the cells with each moved from (x, y) to (x, -1 - y)."""
        return self._map_planes(Blocks.mirrored_y)

    def transposed(self) -> ExpandedCells:
        """Return the cells with each moved from (x, y) to (y, x)."""
        return self._map_planes(Blocks.transposed)

    def _map_planes(self, change: Callable[[Blocks], Blocks]) -> ExpandedCells:
        """Apply `change` to each plane. Return this very object if no plane changed."""
        changed = [change(plane) for plane in self.bit_planes]
        return self if all(map(operator.is_, changed, self.bit_planes)) else from_planes(changed)


ExpandedCells = Blocks | Planes  # Expanded cells, with any number of states.


def from_planes(planes: Iterable[Blocks]) -> ExpandedCells:
    """Make cells from their bit planes, the lowest first. Empty planes at the top are dropped."""
    kept = list(planes)
    while len(kept) > 1 and not kept[-1]:
        kept.pop()
    return Planes(tuple(kept)) if len(kept) > 1 else kept[0]


def join_by_plane(
    parts: Iterable[ExpandedCells], join: Callable[[list[Blocks]], Blocks]
) -> ExpandedCells:
    """Merge several sets of cells one bit plane at a time.

    Plane n of the result is `join` of the list of the parts' planes n that are not empty.
    """
    # The empty part makes sure that there is a first plane.
    layers = zip_longest(Blocks.empty().planes(), *(part.planes() for part in parts))
    return from_planes(join([plane for plane in planes if plane]) for planes in layers)


def concatenate(parts: Iterable[ExpandedCells]) -> ExpandedCells:
    """Merge sets of cells that are in order: each part's keys all follow the previous part's."""
    return join_by_plane(parts, _concatenate_blocks)


def with_state(cells: Blocks, state: int) -> ExpandedCells:
    """Return these cells, all given one state."""
    return from_planes(cells if state >> bit & 1 else Blocks.empty() for bit in range(_MAX_PLANES))


def as_states(array: NDArray[Any], what: str) -> States:
    """Convert an array to uint8, or raise an InputError if that would change a value.

    `what` is the error's name for the array.
    """
    with np.errstate(invalid="ignore"):
        states = array.astype(np.uint8, copy=False)
    if states is not array and not np.array_equal(states, array):
        raise InputError(
            f"{what} holds values that are not states; a state is a whole number from 0 to 255"
        )
    return states


def from_states(states: States, x: int = 0, y: int = 0) -> ExpandedCells:
    """Make cells from a dense [y, x] array of states whose top-left cell is (x, y)."""
    return from_planes(Blocks.from_array(states & mask, x, y) for mask in _plane_masks(states))


def from_coordinates(xs: Ints, ys: Ints, states: States) -> ExpandedCells:
    """Make cells from the x, the y and the state of each."""
    in_planes = ((states & mask) > 0 for mask in _plane_masks(states))
    return from_planes(Blocks.from_cells(xs[in_plane], ys[in_plane]) for in_plane in in_planes)


def to_coordinates(cells: ExpandedCells) -> tuple[Ints, Ints, States]:
    """Return the x, the y and the state of every cell whose state is not 0."""
    xs, ys = cells.cells()
    if isinstance(cells, Blocks):
        return xs, ys, np.ones(len(xs), np.uint8)
    parts = (to_block_states(part) for part in cells.iter_chunks())
    return xs, ys, np.concatenate([states[states > 0] for states in parts])


def to_block_states(cells: ExpandedCells) -> States:
    """Return the states as a dense [block, y, x] array, with the blocks in the order of keys."""
    states = np.zeros((len(cells), BLOCK, BLOCK), np.uint8)
    for bit, plane in enumerate(cells.planes()):
        states |= blocks.unpack_bits(plane.rows_at(cells.keys)[..., None]) << bit
    return states


def from_block_states(keys: Keys, states: States) -> ExpandedCells:
    """Make cells from a dense [block, y, x] array of states, and the key of each block."""
    rows = (np.packbits(states & mask, axis=2, bitorder="little") for mask in _plane_masks(states))
    return from_planes(Blocks.from_unsorted(keys, plane.view(np.uint64)[..., 0]) for plane in rows)


def _plane_masks(states: States) -> list[int]:
    """Return the bit masks 1, 2, 4 and so on, as many as the highest state needs (at least one)."""
    count = max(int(states.max(initial=0)).bit_length(), 1)
    return [1 << bit for bit in range(count)]


def _concatenate_blocks(parts: list[Blocks]) -> Blocks:
    """Join bitmaps end to end. Each part's keys all follow the previous part's."""
    parts = [Blocks.empty(), *parts]
    keys = np.concatenate([part.keys for part in parts])
    return Blocks(keys, np.concatenate([part.rows for part in parts]))


def _slice_by_key(first: complex, last: complex, plane: Blocks) -> Blocks:
    """Return the blocks whose keys are from `first` to `last`, both included."""
    part = slice(np.searchsorted(plane.keys, first), np.searchsorted(plane.keys, last, "right"))
    return Blocks(plane.keys[part], plane.rows[part])


def _find_max_state(cells: ExpandedCells) -> int:
    """Return the highest state of any cell, working it out from the top bit plane down."""
    *lower_planes, candidates = cells.planes()
    state = 1
    for plane in reversed(lower_planes):
        state *= 2
        if with_bit := candidates & plane:
            candidates = with_bit
            state += 1
    return state
