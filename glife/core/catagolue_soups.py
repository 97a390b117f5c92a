"""Catagolue's soups, which a seed and a symmetry decide.

The 256 bits of the seed's SHA-256 fill a square of 16 x 16 cells in reading order. That square is
the soup of the symmetry C1. Any other soup is the union of the square's images under the symmetry's
group. The orientation is apgsearch 1's.
"""

import functools
import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.core.rect import Rect
from glife.system import InputError, quote

MAX_SEED_LENGTH = 256  # In characters.

_SIDE = 16  # The side of the square that a hash fills.
_OLD_C2_2_PREFIX = "l_"  # A C2_2 soup whose seed starts with this turns about another point.

_Map = Callable[[Ints, Ints], tuple[Ints, Ints]]  # A rotation or reflection of cells' x and y.


def _half_turn(x_shift: int, y_shift: int) -> _Map:
    return lambda xs, ys: (-xs - x_shift, -ys - y_shift)


def _quarter_turn(shift: int) -> _Map:
    return lambda xs, ys: (ys, -xs - shift)


def _flip_x(shift: int) -> _Map:
    return lambda xs, ys: (-xs - shift, ys)


def _flip_y(shift: int) -> _Map:
    return lambda xs, ys: (xs, -ys - shift)


def _transpose(xs: Ints, ys: Ints) -> tuple[Ints, Ints]:
    return ys, xs


# The maps that generate each symmetry's group.
_GENERATORS: dict[str, tuple[_Map, ...]] = {
    "C1": (),
    "C2_1": (_half_turn(0, 0),),
    "C2_2": (_half_turn(0, 1),),
    "C2_4": (_half_turn(1, 1),),
    "C4_1": (_quarter_turn(0),),
    "C4_4": (_quarter_turn(1),),
    "D2_+1": (_flip_y(0),),
    "D2_+2": (_flip_y(1),),
    "D2_x": (_transpose,),
    "D4_+1": (_flip_y(0), _flip_x(0)),
    "D4_+2": (_flip_y(0), _flip_x(1)),
    "D4_+4": (_flip_y(1), _flip_x(1)),
    "D4_x1": (_transpose, _half_turn(0, 0)),
    "D4_x4": (_transpose, _half_turn(1, 1)),
    "D8_1": (_transpose, _quarter_turn(0)),
    "D8_4": (_transpose, _quarter_turn(1)),
}
_OLD_C2_2_GENERATORS = (_half_turn(1, 0),)
# The symmetries that use the square's other triangle too, and the map that first moves it.
_SECOND_TRIANGLE_MAPS = {"D4_x1": _quarter_turn(0), "D4_x4": _quarter_turn(1)}

SYMMETRIES = tuple(_GENERATORS)


class _Layout(NamedTuple):
    """Where the bits of a hash go in a soup.

    `bit_indices[layer, y, x]` are the bits whose OR is the cell at that offset from the corner of
    `rect`. The index 256 stands for a bit that is always 0.
    """

    rect: Rect
    bit_indices: Ints


def as_symmetry(name: object) -> str:
    """Return Catagolue's spelling of a symmetry's name, which may be given in any case."""
    for symmetry in SYMMETRIES:
        if isinstance(name, str) and name.lower() == symmetry.lower():
            return symmetry
    raise InputError(
        f"there is no symmetry {quote(str(name))}; choose one of {', '.join(SYMMETRIES)}"
    )


def require_seed(seed: str, max_length: int = MAX_SEED_LENGTH) -> None:
    """Raise InputError if a seed, or the start of one, is too long or cannot be printed."""
    if len(seed) > max_length:
        raise InputError(f"the seed {quote(seed)} is over the limit of {max_length} characters")
    if not seed.isprintable():
        raise InputError(f"the seed {quote(seed)} has a character that cannot be printed")


def catagolue_soups(seeds: Sequence[str], symmetry: str) -> NDArray[np.uint8]:
    """Return the soup of each seed, as an array [soup, y, x] of 0 and 1 at most 32 cells a side.

    Each soup starts at the array's top-left corner, which is that of its `catagolue_soup_rect`.
    """
    hashes = b"".join(hashlib.sha256(seed.encode()).digest() for seed in seeds)
    hash_bytes = np.frombuffer(hashes, np.uint8).reshape(len(seeds), _SIDE**2 // 8)
    bits = np.unpackbits(hash_bytes, axis=1, count=_SIDE**2 + 1)  # The last is padding, so 0.
    if symmetry != "C2_2":
        return _place_bits(bits, _layout(symmetry, is_old=False))
    soups = np.zeros((len(seeds), 2 * _SIDE, 2 * _SIDE), np.uint8)
    are_old = np.array([_is_old(seed, symmetry) for seed in seeds], bool)
    for is_old in False, True:
        chosen = are_old == is_old
        layout = _layout(symmetry, is_old=is_old)
        soups[chosen, : layout.rect.height, : layout.rect.width] = _place_bits(bits[chosen], layout)
    return soups


def catagolue_soup_rect(seed: str, symmetry: str) -> Rect:
    """Return the rectangle in which a soup's cells can be alive."""
    return _layout(symmetry, is_old=_is_old(seed, symmetry)).rect


def _is_old(seed: str, symmetry: str) -> bool:
    """Return whether this is a C2_2 soup of the older layout."""
    return symmetry == "C2_2" and seed.startswith(_OLD_C2_2_PREFIX)


def _place_bits(bits: NDArray[np.uint8], layout: _Layout) -> NDArray[np.uint8]:
    """Return the soups that `bits`, an array [soup, bit], make in this layout."""
    soups = np.zeros((len(bits), layout.rect.height, layout.rect.width), np.uint8)
    for layer in layout.bit_indices:
        soups |= bits.take(layer, axis=1)
    return soups


@functools.cache
def _layout(symmetry: str, *, is_old: bool) -> _Layout:
    """Work out where the bits of a hash go under this symmetry."""
    generators = _OLD_C2_2_GENERATORS if is_old else _GENERATORS[symmetry]
    # Each row is a cell's y, its x, and a bit that makes it alive.
    cells = _starting_cells(symmetry)
    while True:
        ys, xs, bits = cells.T
        images = [np.column_stack([*move(xs, ys)[::-1], bits]) for move in generators]
        with_images = np.unique(np.vstack([cells, *images]), axis=0)
        if len(with_images) == len(cells):
            break
        cells = with_images
    ys, xs, bits = with_images.T
    rect = Rect(int(xs.min()), int(ys.min()), int(np.ptp(xs)) + 1, int(np.ptp(ys)) + 1)
    positions = (ys - rect.y) * rect.width + xs - rect.x  # `np.unique` has sorted them.
    layers = np.arange(len(positions)) - np.searchsorted(positions, positions)
    bit_indices = np.full((layers.max() + 1, rect.height, rect.width), _SIDE**2)
    bit_indices[layers, ys - rect.y, xs - rect.x] = bits
    return _Layout(rect, bit_indices)


def _starting_cells(symmetry: str) -> Ints:
    """Return a row (y, x, bit) for each cell of which a symmetry's group then makes images."""
    bits = np.arange(_SIDE**2)
    ys, xs = np.divmod(bits, _SIDE)
    square = np.column_stack([ys, xs, bits])
    if _transpose not in _GENERATORS[symmetry]:
        return square
    triangle = square[xs >= ys]
    if symmetry not in _SECOND_TRIANGLE_MAPS:
        return triangle
    moved_xs, moved_ys = _SECOND_TRIANGLE_MAPS[symmetry](xs, ys)
    second_triangle = np.column_stack([moved_ys, moved_xs, bits])[xs <= ys]
    return np.vstack([triangle, second_triangle])
