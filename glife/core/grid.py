"""Keys for the squares of a sparse grid: a pattern's blocks, or the engine's tiles.

Two 45-bit coordinates do not fit an int64, so a key is the complex number row + column * 1j.
numpy sorts and searches those row by row, and adding two keys adds their coordinates.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Keys = NDArray[np.complex128]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def make_keys(columns: ArrayLike, rows: ArrayLike) -> Keys:
    keys = np.empty(np.broadcast_shapes(np.shape(columns), np.shape(rows)), np.complex128)
    keys.real, keys.imag = rows, columns
    return keys


def split_keys(keys: Keys) -> tuple[Ints, Ints]:
    """The columns and the rows."""
    return keys.imag.astype(np.int64), keys.real.astype(np.int64)


def find(sorted_keys: Keys, wanted: Keys) -> tuple[Ints, Mask]:
    """Where each wanted key is, and whether it is there at all."""
    if not len(sorted_keys):
        return np.zeros(wanted.shape, np.int64), np.zeros(wanted.shape, bool)
    places = np.minimum(np.searchsorted(sorted_keys, wanted), len(sorted_keys) - 1)
    return places, sorted_keys[places] == wanted


def within(sorted_keys: Keys, left: int, top: int, right: int, bottom: int) -> Ints:
    """The places of the keys from column `left` to `right` and row `top` to `bottom`, inclusive."""
    start, stop = np.searchsorted(sorted_keys, [complex(top, left), complex(bottom, right + 1)])
    columns = sorted_keys.imag[start:stop]
    places: Ints = start + np.flatnonzero((columns >= left) & (columns <= right))
    return places


def group(columns: Ints, rows: Ints) -> tuple[Keys, Ints]:
    """The distinct keys, sorted, and each input's place among them."""
    if not len(columns):
        return np.empty(0, np.complex128), np.empty(0, np.int64)
    left, top = int(columns.min()), int(rows.min())
    width, height = int(columns.max()) - left + 1, int(rows.max()) - top + 1
    if width * height >= 2**62:
        keys, places = np.unique(make_keys(columns, rows), return_inverse=True)
        return keys, places
    flat = (rows - top) * width + (columns - left)
    if width * height <= 4 * len(flat):  # Dense enough to count instead of sort.
        present = np.zeros(width * height, bool)
        present[flat] = True
        distinct, places = np.flatnonzero(present), (np.cumsum(present) - 1)[flat]
    else:
        distinct, places = np.unique(flat, return_inverse=True)
    return make_keys(distinct % width + left, distinct // width + top), places


def distinct(keys: Keys) -> Keys:
    """Sorted, each once. It is quick on a few runs that are sorted already."""
    keys = np.sort(keys, axis=None, kind="stable")
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])


def dilated(keys: Keys, radius: int) -> Keys:
    """The distinct squares within `radius` of any of these, across and down."""
    offsets = np.arange(-radius, radius + 1)[:, None]
    return distinct(offsets + distinct(1j * offsets + distinct(keys)))


def expand(counts: NDArray[Any]) -> tuple[Ints, Ints]:
    """For counts [2, 3]: the owners [0, 0, 1, 1, 1] and the ranks [0, 1, 0, 1, 2]."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
