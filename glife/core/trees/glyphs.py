"""States in a two-state tree. Each cell is drawn as a *glyph* of 4 x 4 bits, so a leaf has 16.

A glyph's rows are the low and the high half of the state, and then of its complement. So every
state but 0 has eight bits set, and a tree's own count of its bits gives the population.
"""

from collections.abc import Callable

import numpy as np

from glife.core.planes import States
from glife.core.trees import reading
from glife.core.trees.building import Recipes, Sink, built
from glife.core.trees.changing import Made
from glife.core.trees.root import LEAF, LEAF_LEVEL, TILE_LEVEL, TOP, Leaves, Numbers, Root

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
    return reading.pictures(root, squares, level, LEAF_LEVEL, lambda n: states_of(root.leaves[n]))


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
