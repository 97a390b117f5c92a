"""The root of a quadtree, and the tables that it points into.

A square of level n is 2^n cells wide. Those of level 4 are *leaves*, 16 rows of 16 bits, with bit
0 leftmost. Larger ones are *nodes*, which name their quarters: nw, ne, sw, se. Number 0 is empty at
every level, and no other square is. The root is centred on the origin.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glife.core.rect import Rect

Numbers = NDArray[np.int32]
Leaves = NDArray[np.uint16]  # [leaf, row]

LEAF_LEVEL, BLOCK_LEVEL, TILE_LEVEL = 4, 6, 7
LEAF = 2**LEAF_LEVEL
RIGHT, DOWN = np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])  # Of each quarter.

MIX = np.uint64(0x9E3779B97F4A7C15)  # For hashes.

# A root can be taken as one of any higher level, with empty space round it. So from its own level
# up, the numbers are TOP for the whole, and 1 to 4 for a square that holds one quarter of it.
TOP = 5


@dataclass(eq=False)
class Root:
    """The tables may be HashLife's own, which keeps these squares as long as this object lives."""

    children: Numbers  # [node, quarter]
    leaves: Leaves
    counts: NDArray[np.float64]  # Each node's population, which is exact below 2^53.
    node: int
    level: int
    share: int | None = None  # Of HashLife's bytes, those known to be kept for this root alone.

    @property
    def nbytes(self) -> int:
        own = self.children.nbytes + self.leaves.nbytes + self.counts.nbytes
        return own if self.share is None else self.share

    def quarters(self, nodes: Numbers, level: int) -> Numbers:
        if level < self.level:
            return self.children[nodes]
        inner = self.children[self.node]
        if level > self.level:
            inner = np.arange(1, 5) * (inner > 0)
        table = np.zeros((TOP + 1, 4), np.int32)
        table[TOP] = table[[1, 2, 3, 4], [3, 2, 1, 0]] = inner
        return table[nodes]

    def populations(self, squares: Numbers, level: int) -> NDArray[np.float64]:
        if level == LEAF_LEVEL:
            return leaf_populations(self.leaves[squares])
        if level < self.level:
            return self.counts[squares]
        return self.populations(self.quarters(squares, self.level), self.level - 1).sum(axis=-1)


def level_for(bounds: Rect | None) -> int:
    """That of the smallest root that holds them."""
    x, y, width, height = bounds or (0, 0, 1, 1)
    return max(TILE_LEVEL, (max(-x, -y, x + width, y + height) - 1).bit_length() + 1)


def leaf_populations(leaves: Leaves) -> NDArray[np.float64]:
    return np.bitwise_count(leaves.view(np.uint64)) @ np.ones(4)


def joined(quarters: NDArray[np.generic]) -> NDArray[np.generic]:
    """Pictures of [square, quarter, y, x] as [square, y, x]."""
    count, _, height, width = quarters.shape
    side_by_side = quarters.reshape(count, 2, 2, height, width).transpose(0, 1, 3, 2, 4)
    return side_by_side.reshape(count, 2 * height, 2 * width)
