"""States in a two-state tree. Each cell is drawn as a *glyph* of 4 x 4 bits, so a leaf has 16.

A glyph's rows are the low and the high half of the state, and then of its complement. So every
state but 0 has eight bits set, and a tree's own count of its bits gives the population.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core.planes import States
from glife.core.trees import operations
from glife.core.trees.nodes import (
    LEAF,
    LEAF_LEVEL,
    TILE_LEVEL,
    TOP,
    Leaves,
    Numbers,
    Recipes,
    Root,
    Sink,
    built,
)
from glife.core.trees.operations import Made
from glife.system import interrupts_held

SHIFT = 2  # A glyph's side is 2 to this power.
BITS_A_CELL = 8

_ACROSS = np.array([0, 4, 8, 12], np.uint16)


def leaves_of(states: States) -> Leaves:
    """From [leaf, y, x]."""
    complements = ~states * (states > 0)
    rows = np.stack([states & 15, states >> 4, complements & 15, complements >> 4], axis=2)
    packed = rows[..., ::2] | rows[..., 1::2] << 4
    return np.ascontiguousarray(packed).view(np.uint16).reshape(-1, LEAF)


def states_of(leaves: Leaves) -> States:
    halves = (leaves.reshape(-1, 4, 4)[:, :, :2, None] >> _ACROSS & 15).astype(np.uint8)
    return np.asarray(halves[:, :, 0] | halves[:, :, 1] << 4, np.uint8)


def on_leaves(change: Callable[..., States]) -> Callable[..., Leaves]:
    return lambda *leaves: leaves_of(change(*map(states_of, leaves)))


def pictures(root: Root, squares: Numbers, level: int) -> States:
    """The states in squares of this level, as [square, y, x]."""
    return operations.pictures(
        root, squares, level, LEAF_LEVEL, lambda n: states_of(root.leaves[n])
    )


def magnified(sink: Sink, root: Root, memory: int | None) -> Made:
    """From a tree of bits. A recipe is one of its squares, and below a leaf a part of that."""

    def split(recipes: Recipes, level: int) -> Recipes:
        if level - SHIFT > LEAF_LEVEL:
            squares = root.quarters(recipes[:, 0], level - SHIFT)
            return np.dstack([squares, np.zeros_like(squares)])
        squares, parts = recipes[:, :1].repeat(4, axis=1), 4 * recipes[:, 1:] + np.arange(4)
        return np.dstack([squares, parts * (squares > 0)]).astype(np.int32)

    def leaves(recipes: Recipes) -> Leaves:
        (squares, parts), lines = recipes.T, np.arange(4)
        top, left = 8 * (parts >> 3) + 4 * (parts >> 1 & 1), 8 * (parts >> 2 & 1) + 4 * (parts & 1)
        rows = root.leaves[squares[:, None], top[:, None] + lines]
        return leaves_of((rows[..., None] >> left[:, None, None] + lines & 1).astype(np.uint8))

    level = root.level + SHIFT
    return built(sink, np.array([TOP, 0], np.int32), level, split, leaves, None, memory), level


def reduced(sink: Sink, root: Root, memory: int | None) -> Made:
    """To a tree with a bit for each cell that is not empty."""

    def leaves(recipes: Recipes) -> Leaves:
        states = pictures(root, recipes[:, 0], LEAF_LEVEL + SHIFT)
        return np.packbits(states, axis=2, bitorder="little").view(np.uint16)[..., 0]

    def split(recipes: Recipes, level: int) -> Recipes:
        return root.quarters(recipes[:, 0], level + SHIFT)

    level = max(root.level, TILE_LEVEL) - SHIFT
    return built(sink, np.array([TOP], np.int32), level, split, leaves, None, memory), level


# Counting the cells of a tree of glyphs whose states are odd: the live ones, under History.

_LOWEST_BITS = np.uint64(0x1111)  # Of the four states in one row of glyphs, which is one word.
_EXACT_BELOW = 2**62


class OddCounts:
    """A counter that remembers nodes' counts, so that the next tree costs only its new nodes.

    It goes by the nodes' numbers, so it serves one table, until any number there is used again.
    Only one thread at a time may use it.
    """

    def __init__(self, slots: int = 1) -> None:
        # A node's slot is its number modulo `slots`, and holds the last node that was counted.
        self._nodes = np.zeros(slots, np.int32)
        self._counts = np.zeros(slots, np.int64)

    def of(self, root: Root) -> int:
        """The number of cells in odd states in the whole tree."""
        # No count can exceed that of all the bits. Python's integers take any that are too large.
        kind = np.int64 if root.counts[root.node] < _EXACT_BELOW else object
        return int(self._counted(root, np.array([root.node], np.int32), root.level, kind)[0])

    def _counted(self, root: Root, squares: Numbers, level: int, kind: type) -> NDArray[Any]:
        if level == LEAF_LEVEL:
            rows = np.bitwise_count(root.leaves[squares].view(np.uint64) & _LOWEST_BITS)
            return rows.sum(axis=1, dtype=np.int64).astype(kind, copy=False)
        slots = squares % len(self._nodes)
        known = self._nodes[slots] == squares
        counts: NDArray[Any] = (self._counts[slots] * known).astype(kind, copy=False)
        unknown = ~known & (squares > 0)
        if not unknown.any():
            return counts
        nodes, places = np.unique(squares[unknown], return_inverse=True)
        quarters = self._counted(root, root.children[nodes].ravel(), level - 1, kind)
        sums = quarters.reshape(-1, 4).sum(axis=1)
        counts[unknown] = sums[places]
        self._remember(nodes, sums)
        return counts

    def _remember(self, nodes: Numbers, counts: NDArray[Any]) -> None:
        small = counts < _EXACT_BELOW
        nodes, counts = nodes[small], counts[small]
        slots = nodes % len(self._nodes)
        with interrupts_held():
            self._nodes[slots] = nodes
            kept = self._nodes[slots] == nodes  # Of several that share a slot, just one.
            self._counts[slots[kept]] = counts[kept]
