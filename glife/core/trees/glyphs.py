"""Storing multistate cells in a quadtree of bits, by encoding each cell as 4 x 4 bits: a *glyph*.

A glyph's four rows are the state's low nibble, its high nibble, and the complements of those two.
State 0 is the exception, and has no bit set. Every other state has exactly eight, so the population
is the tree's count of set bits divided by eight.

A *square* is a subtree, identified by its *id*, and one of *level* n is 2^n bits wide. A *leaf*
is a square of 16 x 16 bits, and so of 4 x 4 cells. A new tree's squares are added to `store`,
within a budget of `memory` bytes, and the id and level of its root are returned.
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
    WHOLE_TREE,
    Leaves,
    Root,
    SquareIds,
    SquareSpecs,
    SquareStore,
    build_top_down,
)
from glife.core.trees.operations import NodeAndLevel
from glife.system import defer_interrupts

GLYPH_LEVEL = 2  # A glyph's side is 2 to this power.
SET_BITS_PER_CELL = 8  # How many bits are set in the glyph of any state but 0.

# The bit at which each of the four glyphs starts in a 16-bit row of a leaf.
_GLYPH_SHIFTS = np.array([0, 4, 8, 12], np.uint16)
# A mask of bit 0 of each state, in the 64-bit word that holds a leaf's row of four glyphs.
_ODD_STATE_BITS = np.uint64(0x1111)
_INT64_COUNT_LIMIT = 2**62  # Counts below this are safe in an int64.


def encode_leaves(states: States) -> Leaves:
    """Encode a [leaf, y, x] array of states as leaves of glyphs."""
    complements = ~states * (states > 0)
    rows = np.stack([states & 15, states >> 4, complements & 15, complements >> 4], axis=2)
    packed = rows[..., ::2] | rows[..., 1::2] << 4
    return np.ascontiguousarray(packed).view(np.uint16).reshape(-1, LEAF)


def decode_leaves(leaves: Leaves) -> States:
    """Decode leaves of glyphs to a [leaf, y, x] array of states."""
    halves = (leaves.reshape(-1, 4, 4)[:, :, :2, None] >> _GLYPH_SHIFTS & 15).astype(np.uint8)
    return np.asarray(halves[:, :, 0] | halves[:, :, 1] << 4, np.uint8)


def wrap_for_leaves(change: Callable[..., States]) -> Callable[..., Leaves]:
    """Wrap a function on arrays of states, so that it takes and returns leaves of glyphs."""
    return lambda *leaves: encode_leaves(change(*map(decode_leaves, leaves)))


def to_state_arrays(root: Root, squares: SquareIds, level: int) -> States:
    """Return the states in squares of this level, as a dense [square, y, x] array."""
    return operations.to_arrays(
        root, squares, level, LEAF_LEVEL, lambda leaves: decode_leaves(root.leaves[leaves])
    )


def bits_to_glyphs(store: SquareStore, root: Root, memory: int | None) -> NodeAndLevel:
    """Build the tree of glyphs that has state 1 wherever a tree of bits has a set bit."""

    # A spec is an old square's id and, below the size of a leaf, which part of that leaf.
    def split(specs: SquareSpecs, level: int) -> SquareSpecs:
        if level - GLYPH_LEVEL > LEAF_LEVEL:
            squares = root.quarters(specs[:, 0], level - GLYPH_LEVEL)
            return np.dstack([squares, np.zeros_like(squares)])
        squares = specs[:, :1].repeat(4, axis=1)
        parts = 4 * specs[:, 1:] + np.arange(4)
        return np.dstack([squares, parts * (squares > 0)]).astype(np.int32)

    def make_leaves(specs: SquareSpecs) -> Leaves:
        squares, parts = specs.T
        # A part's four bits choose a quarter of the leaf, and then a quarter of that.
        top = 8 * (parts >> 3) + 4 * (parts >> 1 & 1)
        left = 8 * (parts >> 2 & 1) + 4 * (parts & 1)
        offsets = np.arange(4)
        rows = root.leaves[squares[:, None], top[:, None] + offsets]
        bits = (rows[..., None] >> (left[:, None, None] + offsets)) & 1
        return encode_leaves(bits.astype(np.uint8))

    level = root.level + GLYPH_LEVEL
    top = np.array([WHOLE_TREE, 0], np.int32)
    return build_top_down(store, top, level, split, make_leaves, None, memory), level


def glyphs_to_bits(store: SquareStore, root: Root, memory: int | None) -> NodeAndLevel:
    """Build the tree that has a set bit wherever a tree of glyphs has a state other than 0."""

    def make_leaves(specs: SquareSpecs) -> Leaves:
        states = to_state_arrays(root, specs[:, 0], LEAF_LEVEL + GLYPH_LEVEL)
        return operations.pack_leaves(states)

    def split(specs: SquareSpecs, level: int) -> SquareSpecs:
        return root.quarters(specs[:, 0], level + GLYPH_LEVEL)

    level = max(root.level, TILE_LEVEL) - GLYPH_LEVEL
    top = np.array([WHOLE_TREE], np.int32)
    return build_top_down(store, top, level, split, make_leaves, None, memory), level


class OddStateCounter:
    """A counter of the cells in odd states, the live ones of LifeHistory, in trees of glyphs.

    It caches the counts of up to `cache_size` nodes, so counting a similar tree visits only its new
    nodes. The cache is keyed by node id, so all the trees must share one table of nodes, and
    the counter must be replaced once an id is reused. It is not thread-safe.
    """

    def __init__(self, cache_size: int = 1) -> None:
        # A node's slot is its id modulo `cache_size`, and holds the last node counted there.
        self._nodes = np.zeros(cache_size, np.int32)
        self._counts = np.zeros(cache_size, np.int64)

    def count(self, root: Root) -> int:
        """Return the number of cells in odd states in the whole tree."""
        # No count can exceed that of all the bits. Python's integers take any that are too large.
        dtype = np.int64 if root.node_populations[root.node] < _INT64_COUNT_LIMIT else object
        return int(self._count(root, np.array([root.node], np.int32), root.level, dtype)[0])

    def _count(self, root: Root, squares: SquareIds, level: int, dtype: type) -> NDArray[Any]:
        """Return the number of cells in odd states in each square of this level, as `dtype`."""
        if level == LEAF_LEVEL:
            rows = np.bitwise_count(root.leaves[squares].view(np.uint64) & _ODD_STATE_BITS)
            return rows.sum(axis=1, dtype=np.int64).astype(dtype, copy=False)
        slots = squares % len(self._nodes)
        known = self._nodes[slots] == squares
        counts: NDArray[Any] = (self._counts[slots] * known).astype(dtype, copy=False)
        unknown = ~known & (squares > 0)
        if not unknown.any():
            return counts
        nodes, inverse = np.unique(squares[unknown], return_inverse=True)
        quarters = self._count(root, root.children[nodes].ravel(), level - 1, dtype)
        sums = quarters.reshape(-1, 4).sum(axis=1)
        counts[unknown] = sums[inverse]
        self._cache_counts(nodes, sums)
        return counts

    def _cache_counts(self, nodes: SquareIds, counts: NDArray[Any]) -> None:
        """Cache the counts of these nodes, apart from any that are too large for an int64."""
        small = counts < _INT64_COUNT_LIMIT
        nodes = nodes[small]
        counts = counts[small]
        slots = nodes % len(self._nodes)
        with defer_interrupts():
            self._nodes[slots] = nodes
            kept = self._nodes[slots] == nodes  # Of several that share a slot, just one is kept.
            self._counts[slots[kept]] = counts[kept]
