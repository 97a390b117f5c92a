"""The shape of the CPU engine's tiles, and what they cost in memory.

A *tile* is 48 x 48 cells, and its *position* is its column and row among the tiles. Its *frame* is
the tile with a *halo* of 8 cells on each side, which makes 64 x 64. That is enough to step the tile
through a *pass* of up to 8 generations. Each row of a frame is one 64-bit *word*, whose bit 0 is
the leftmost cell. A tile is stored as the middle 48 words of its frame, with the halo's bits clear,
once for each *plane*: each bit of the cells' states.

The 3 x 3 tiles round a tile are numbered in reading order, and each number is a *direction*.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from glife.core.limits import format_bytes
from glife.system import CapacityError

FRAME = 64  # The side of a frame, in cells.
HALO = 8  # The depth of the halo in cells, and so the most generations in a pass.
SIDE = FRAME - 2 * HALO  # The side of a tile, in cells.
WORD_BYTES = 8
CACHE_LINE_BYTES = 64

TILE_BITS = (2**SIDE - 1) << HALO  # The bits of a word that are the tile's own.
WEST_BITS = (2**HALO - 1) << HALO  # Those of them that are in the halo of the tile to the west.
EAST_BITS = (2**HALO - 1) << SIDE  # The same for the tile to the east.

DIRECTIONS = 9
CENTRE = 4  # The direction of the tile itself.
# Stepping a tile gives *flags*. The bit of each direction says that a cell has changed in the frame
# of the tile there. The next bit says that the tile's own frame was empty.
CHANGED = 1 << CENTRE
VACANT = 1 << DIRECTIONS

# The most memory for a tile's record, its statistics, and its share of the index and the lists.
_BOOKKEEPING_BYTES = 120
_MAX_TILES = 2**30  # A slot's number must fit in an int32.


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return an array of zeros that starts on a cache line. It takes no memory until it is used."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE_BYTES
    return raw[start : start + size].view(dtype).reshape(shape)


def tile_bytes(planes: int) -> int:
    """Return the memory that a tile of so many planes takes. Its cells are stored twice."""
    return 2 * planes * SIDE * WORD_BYTES + _BOOKKEEPING_BYTES


def max_tiles(budget: int, planes: int) -> int:
    """Return how many tiles of so many planes fit in `budget` bytes."""
    return min(budget // tile_bytes(planes), _MAX_TILES)


def out_of_memory_error(what: str, budget: int) -> CapacityError:
    """Return the error for cells, called `what`, whose tiles do not fit in `budget` bytes."""
    return CapacityError(
        f"{what} needs more than the memory budget of {format_bytes(budget)}; use a smaller "
        "pattern or raise --memory"
    )
