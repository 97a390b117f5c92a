"""A hash of cells that is the same in every form, on every engine and in every process.

It is the sum, modulo 2^64, of each block's code times a^column times b^row. So a square's part of
it depends on its place only by a factor, and a tree needs each distinct square just once.
"""

import numpy as np

from glife.core import grid
from glife.core.bits import Words
from glife.core.blocks import BLOCK, Blocks
from glife.core.cells import Cells
from glife.core.grid import Ints
from glife.core.trees import Tree
from glife.core.trees.root import BLOCK_LEVEL, DOWN, MIX, RIGHT, TOP, Numbers

_A, _B = 0xD1342543DE82EF95, 0xAF251AF3B0F025B5
_BLOCKS_AT_ONCE = 2**10
_SALTS = np.cumprod(np.full(8 * BLOCK, MIX)).reshape(8, BLOCK)  # [plane, row], all odd.


def fingerprint(cells: Cells) -> int:
    if isinstance(cells, Tree):
        level = max(cells.root.level - cells.shift, BLOCK_LEVEL + 1)
        corner = np.array([-(2 ** (level - 1 - BLOCK_LEVEL))])
        return int(_sums(cells, np.array([TOP], np.int32), level) @ _factors(corner, corner))
    parts = (
        int(_codes(part, bit) @ _factors(*grid.split_keys(part.keys)))
        for bit, plane in enumerate(cells.planes())
        for part in plane.chunks(4 * _BLOCKS_AT_ONCE)
    )
    return sum(parts) % 2**64


def _sums(tree: Tree, squares: Numbers, level: int) -> Words:
    """Of each square, with its corner at the origin."""
    squares, places = np.unique(squares.ravel(), return_inverse=True)
    if level > BLOCK_LEVEL:
        half = 2 ** (level - 1 - BLOCK_LEVEL)
        quarters = _sums(tree, tree.root.quarters(squares, level + tree.shift), level - 1)
        return (quarters.reshape(-1, 4) @ _factors(RIGHT * half, DOWN * half))[places]
    sums, keys = np.zeros(len(squares), np.uint64), grid.make_keys(np.arange(len(squares)), 0)
    for start in range(0, len(squares), _BLOCKS_AT_ONCE):
        part = slice(start, start + _BLOCKS_AT_ONCE)
        for bit, plane in enumerate(tree.spelled(keys[part], squares[part]).planes()):
            sums[grid.split_keys(plane.keys)[0]] += _codes(plane, bit)
    return sums[places]


def _codes(plane: Blocks, bit: int) -> Words:
    """An empty block's is 0."""
    words = plane.rows * _SALTS[bit]
    words = (words ^ words >> np.uint64(32)) * MIX
    return (words ^ words >> np.uint64(29)).sum(axis=1, dtype=np.uint64)


def _factors(columns: Ints, rows: Ints) -> Words:
    # An odd number's powers repeat within 2^62, which turns negative ones into positive ones.
    return np.power(np.uint64(_A), (columns % 2**62).astype(np.uint64)) * np.power(
        np.uint64(_B), (rows % 2**62).astype(np.uint64)
    )
