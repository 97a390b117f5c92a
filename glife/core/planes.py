"""Cells with more than two states, spelled out: a Blocks for each bit of the state."""

from __future__ import annotations

import functools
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

States = NDArray[np.uint8]

_CHUNK = 2**12  # Blocks at a time.


@dataclass(frozen=True)
class Planes:
    """Make one with `layered`, so that equal cells have equal planes."""

    layers: tuple[
        Blocks, ...
    ]  # The lowest bit first. There are two or more, and the last has life.

    @functools.cached_property
    def keys(self) -> Keys:
        return grid.distinct(np.concatenate([plane.keys for plane in self.layers]))

    def __len__(self) -> int:
        return len(self.keys)

    @functools.cached_property
    def population(self) -> int:
        return sum(part.blocks().population for part in self.chunks())

    @functools.cached_property
    def bounds(self) -> Rect | None:
        return functools.reduce(Rect.union, filter(None, (plane.bounds for plane in self.layers)))

    @functools.cached_property
    def highest(self) -> int:
        return max(_highest_in(part) for part in self.chunks())

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self.layers)

    @property
    def footprint(self) -> Footprint:
        return Footprint(len(self) // 4, cells=len(self))

    def detached(self) -> Planes:
        return self

    def blocks(self) -> Blocks:
        return Blocks.union(list(self.layers), sys.maxsize)

    def planes(self) -> tuple[Blocks, ...]:
        return self.layers

    def chunks(self, size: int = _CHUNK) -> Iterator[Packed]:
        for start in range(0, len(self), size):
            first, last = self.keys[start : start + size][[0, -1]]
            yield self._each(functools.partial(_between, first, last))

    def cells(self) -> tuple[Ints, Ints]:
        return self.blocks().cells()

    def to_array(self, rect: Rect) -> States:
        states = self.layers[0].to_array(rect)
        for bit, plane in enumerate(self.layers[1:], 1):
            states |= plane.to_array(rect) << bit
        return states

    def clipped(self, rect: Rect) -> Packed:
        return self._each(lambda plane: plane.clipped(rect))

    def moved(self, dx: int, dy: int) -> Packed:
        return self._each(lambda plane: plane.moved(dx, dy))

    def mirrored_x(self) -> Packed:
        return self._each(Blocks.mirrored_x)

    def mirrored_y(self) -> Packed:
        return self._each(Blocks.mirrored_y)

    def transposed(self) -> Packed:
        return self._each(Blocks.transposed)

    def _each(self, change: Callable[[Blocks], Blocks]) -> Packed:
        changed = [*map(change, self.layers)]
        return self if all(map(lambda a, b: a is b, changed, self.layers)) else layered(changed)


Packed = Blocks | Planes


def layered(planes: Iterable[Blocks]) -> Packed:
    kept = list(planes)
    while len(kept) > 1 and not kept[-1]:
        kept.pop()
    return Planes(tuple(kept)) if len(kept) > 1 else kept[0]


def by_plane(parts: Iterable[Packed], join: Callable[[list[Blocks]], Blocks]) -> Packed:
    layers = zip_longest(Blocks.empty().planes(), *(part.planes() for part in parts))
    return layered(join([plane for plane in planes if plane]) for planes in layers)


def in_state(cells: Blocks, state: int) -> Packed:
    return layered(cells if state >> bit & 1 else Blocks.empty() for bit in range(8))


def as_states(array: NDArray[Any], what: str) -> States:
    with np.errstate(invalid="ignore"):
        states = array.astype(np.uint8, copy=False)
    if states is not array and not np.array_equal(states, array):
        raise InputError(f"{what} holds values that are no states: those are whole, from 0 to 255")
    return states


def from_states(states: States, x: int = 0, y: int = 0) -> Packed:
    """From a dense [y, x] array whose top-left cell is (x, y)."""
    count = max(int(states.max(initial=0)).bit_length(), 1)
    return layered(Blocks.from_array(states & 1 << bit, x, y) for bit in range(count))


def from_places(xs: Ints, ys: Ints, states: States) -> Packed:
    count = max(int(states.max(initial=0)).bit_length(), 1)
    picks = (states & 1 << bit > 0 for bit in range(count))
    return layered(Blocks.from_cells(xs[pick], ys[pick]) for pick in picks)


def places_of(cells: Packed) -> tuple[Ints, Ints, States]:
    """The x, the y and the state of every cell that is not empty."""
    xs, ys = cells.cells()
    if isinstance(cells, Blocks):
        return xs, ys, np.ones(len(xs), np.uint8)
    squares = (squares_of(part) for part in cells.chunks())
    return xs, ys, np.concatenate([states[states > 0] for states in squares])


def squares_of(cells: Packed) -> States:
    """[block, y, x], in the order of their keys."""
    states = np.zeros((len(cells), BLOCK, BLOCK), np.uint8)
    for bit, plane in enumerate(cells.planes()):
        states |= blocks.unpacked(plane.rows_at(cells.keys)[..., None]) << bit
    return states


def from_squares(keys: Keys, states: States) -> Packed:
    count = max(int(states.max(initial=0)).bit_length(), 1)
    rows = (np.packbits(states & 1 << bit, axis=2, bitorder="little") for bit in range(count))
    return layered(Blocks.of(keys, plane.view(np.uint64)[..., 0]) for plane in rows)


def end_to_end(parts: Iterable[Packed]) -> Packed:
    """Of parts whose keys come one after another."""

    def joined(planes: list[Blocks]) -> Blocks:
        every = [Blocks.empty(), *planes]
        return Blocks(
            *(np.concatenate([getattr(p, name) for p in every]) for name in ("keys", "rows"))
        )

    return by_plane(parts, joined)


def _between(first: complex, last: complex, plane: Blocks) -> Blocks:
    part = slice(np.searchsorted(plane.keys, first), np.searchsorted(plane.keys, last, "right"))
    return Blocks(plane.keys[part], plane.rows[part])


def _highest_in(cells: Packed) -> int:
    *lower, leaders = cells.planes()
    state = 1
    for plane in reversed(lower):
        ahead = leaders & plane
        leaders, state = ahead or leaders, 2 * state + bool(ahead)
    return state
