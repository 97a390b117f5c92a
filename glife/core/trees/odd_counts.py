"""Counting the cells of a tree of glyphs whose states are odd: the live ones, under History."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core.trees.root import LEAF_LEVEL, Numbers, Root
from glife.system import interrupts_held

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
