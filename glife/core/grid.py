"""Sorting, searching and grouping positions on a sparse grid of equal squares.

A *key* is a square's position, as the complex number row + column * 1j, because two coordinates of
45 bits do not fit in an int64. numpy sorts and searches complex numbers row by row, and adding two
keys adds their coordinates.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Keys = NDArray[np.complex128]  # Each is row + column * 1j.
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def make_keys(columns: ArrayLike, rows: ArrayLike) -> Keys:
    """Return the keys of these columns and rows, which are broadcast together."""
    keys = np.empty(np.broadcast_shapes(np.shape(columns), np.shape(rows)), np.complex128)
    keys.real = rows
    keys.imag = columns
    return keys


def split_keys(keys: Keys) -> tuple[Ints, Ints]:
    """Return the columns and the rows of some keys."""
    return keys.imag.astype(np.int64), keys.real.astype(np.int64)


def find(sorted_keys: Keys, wanted: Keys) -> tuple[Ints, Mask]:
    """Return the index of each wanted key in `sorted_keys`, and a mask of the keys that were found.

    The index of a key that was not found means nothing.
    """
    if not len(sorted_keys):
        return np.zeros(wanted.shape, np.int64), np.zeros(wanted.shape, bool)
    indices = np.minimum(np.searchsorted(sorted_keys, wanted), len(sorted_keys) - 1)
    return indices, sorted_keys[indices] == wanted


def find_within(sorted_keys: Keys, left: int, top: int, right: int, bottom: int) -> Ints:
    """Return the indices of the keys in a rectangle of the grid. All four bounds are inclusive."""
    start, stop = np.searchsorted(sorted_keys, [complex(top, left), complex(bottom, right + 1)])
    columns = sorted_keys.imag[start:stop]
    indices: Ints = start + np.flatnonzero((columns >= left) & (columns <= right))
    return indices


def group(columns: Ints, rows: Ints) -> tuple[Keys, Ints]:
    """Return the sorted distinct keys of these positions, and the index of each position's key.

    This is `np.unique` with `return_inverse`, but faster.
    """
    if not len(columns):
        return np.empty(0, np.complex128), np.empty(0, np.int64)
    left = int(columns.min())
    top = int(rows.min())
    width = int(columns.max()) - left + 1
    height = int(rows.max()) - top + 1
    if width * height >= 2**62:  # A square's number in the bounding box could overflow.
        keys, indices = np.unique(make_keys(columns, rows), return_inverse=True)
        return keys, indices
    flat = (rows - top) * width + (columns - left)
    if width * height <= 4 * len(flat):  # They are dense enough to count instead of sort.
        present = np.zeros(width * height, bool)
        present[flat] = True
        occupied = np.flatnonzero(present)
        indices = (np.cumsum(present) - 1)[flat]
    else:
        occupied, indices = np.unique(flat, return_inverse=True)
    return make_keys(occupied % width + left, occupied // width + top), indices


def distinct(keys: Keys) -> Keys:
    """Return the keys sorted, without duplicates. It is fast if they are a few sorted runs."""
    keys = np.sort(keys, axis=None, kind="stable")
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])


def dilate(keys: Keys, radius: int) -> Keys:
    """Return the sorted keys of all squares within Chebyshev distance `radius` of any of `keys`."""
    offsets = np.arange(-radius, radius + 1)[:, None]
    widened = distinct(1j * offsets + distinct(keys))
    return distinct(offsets + widened)


def enumerate_groups(counts: NDArray[Any]) -> tuple[Ints, Ints]:
    """Given the size of each group, return each item's group and its index within that group.

    For counts [2, 3] the groups are [0, 0, 1, 1, 1], and the indices [0, 1, 0, 1, 2].
    """
    groups = np.repeat(np.arange(len(counts)), counts)
    starts = np.cumsum(counts) - counts
    return groups, np.arange(len(groups)) - starts[groups]
