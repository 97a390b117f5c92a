"""The root of a quadtree, and the tables that it points into.

A square of level n is 2^n cells wide. Those of level 4 are *leaves*, 16 rows of 16 bits, with bit
0 leftmost. Larger ones are *nodes*, which name their quarters: nw, ne, sw, se. Number 0 is empty at
every level, and no other square is. The root is centred on the origin.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from glife.core import grid
from glife.core.blocks import Blocks
from glife.core.grid import Ints, Keys
from glife.core.limits import require_memory
from glife.core.rect import Rect
from glife.system import Work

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


# Making squares, from the leaves up.

Recipes = NDArray[Any]  # [square, number]: all that decides a square's cells.

_BLOCKS_AT_ONCE = 2**12
_BYTES_A_RECIPE = 256  # With the temporaries of sorting its quarters.


class Sink(Protocol):
    """Gives squares their numbers, and 0 to an empty one."""

    def add_leaves(self, leaves: Leaves) -> Numbers: ...

    def add_nodes(self, children: Numbers, level: int) -> Numbers: ...


class Builder:
    """A sink with tables of its own. It merges the equal squares of one call."""

    def __init__(self, memory: int | None = None) -> None:
        self._memory = memory
        self._leaves, self._leaf_counts = _Table((LEAF,), np.uint16), _Table((), np.float64)
        self._children, self._counts = _Table((4,), np.int32), _Table((), np.float64)

    def add_leaves(self, leaves: Leaves) -> Numbers:
        numbers, new = numbered(leaves, self._leaves.used)
        self._leaf_counts.extend(leaf_populations(new))
        self._leaves.extend(new)
        require_memory(self._leaves.rows.nbytes, "the pattern", self._memory)
        return numbers

    def add_nodes(self, children: Numbers, level: int) -> Numbers:
        numbers, new = numbered(children, self._children.used)
        below = self._leaf_counts if level == LEAF_LEVEL + 1 else self._counts
        self._counts.extend(np.minimum(below.rows[new].sum(axis=1), 1e300))
        self._children.extend(new)
        return numbers

    def root(self, node: int, level: int) -> Root:
        return Root(self._children.whole(), self._leaves.whole(), self._counts.whole(), node, level)


class _Table:
    def __init__(self, row: tuple[int, ...], kind: type[np.generic]) -> None:
        self.rows: NDArray[Any] = np.zeros((64, *row), kind)
        self.used = 1

    def extend(self, new: NDArray[Any]) -> None:
        if (used := self.used + len(new)) > len(self.rows):
            self.rows.resize((used + self.used // 2, *self.rows.shape[1:]), refcheck=False)
        self.rows[self.used : used], self.used = new, used

    def whole(self) -> NDArray[Any]:
        return self.rows[: self.used].copy()


def distinct(table: Recipes) -> tuple[Recipes, Ints]:
    """The distinct rows, and each row's place among them.

    Rows are sorted by a hash. A clash can only leave one in twice, which does no harm.
    """
    if table.shape[1] == 1:
        values, places = np.unique(table[:, 0], return_inverse=True)
        return values[:, None], places
    words = np.ascontiguousarray(table).view(np.uint64)
    codes = np.zeros(len(table), np.uint64)
    for column in words.T:
        codes = (codes ^ codes >> np.uint64(29) ^ column) * MIX
    order = np.argsort(codes)
    ordered, is_new = words[order], np.ones(len(table), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    places = np.empty(len(table), np.int64)
    places[order] = np.cumsum(is_new) - 1
    return ordered[is_new].view(table.dtype), places


def numbered(table: Recipes, first: int) -> tuple[Numbers, Recipes]:
    """A number from `first` on for each distinct row, but 0 for an empty one; and those rows."""
    rows, places = distinct(table)
    live = rows.any(axis=1)
    return ((first - 1 + np.cumsum(live)) * live).astype(np.int32)[places], rows[live]


def built(
    sink: Sink,
    top: Recipes,
    level: int,
    split: Callable[[Recipes, int], Recipes],
    leaves: Callable[[Recipes], Leaves],
    known: Callable[[Recipes, int], grid.Mask] | None = None,
    memory: int | None = None,
) -> int:
    """The node that the recipe `top` stands for. Equal recipes are followed once.

    `split` gives the recipes of some squares' quarters, as [square, quarter, number]. Where a
    recipe is `known`, its first number is the square's own in the sink already.
    """
    recipes, links = top[None], []
    for above in range(level, LEAF_LEVEL, -1):
        require_memory(len(recipes) * _BYTES_A_RECIPE, "this change of the pattern", memory)
        recipes, places = distinct(split(recipes, above).reshape(-1, len(top)))
        numbers = recipes[:, 0].astype(np.int32)
        unknown = ~known(recipes, above - 1) if known else slice(None)
        links.append((above, numbers, unknown, places))
        recipes = recipes[unknown]
    made = sink.add_leaves(leaves(recipes))
    for above, numbers, unknown, places in reversed(links):
        numbers[unknown] = made
        made = sink.add_nodes(numbers[places].reshape(-1, 4), above)
    return int(made[0])


def planting(sink: Sink, blocks: Blocks) -> Work[tuple[int, int]]:
    """The root's node and level. The pieces are small, so a giant soup takes no second copy."""
    # [block, half down, quarter down, row, half across, quarter across], into tree order.
    pieces = (
        np.ascontiguousarray(part.rows).view(np.uint16).reshape(-1, 2, 2, LEAF, 2, 2)
        for part in blocks.chunks(_BLOCKS_AT_ONCE)
    )
    leaves = (piece.transpose(0, 1, 4, 2, 5, 3).reshape(-1, LEAF) for piece in pieces)
    return growing(sink, blocks.keys, BLOCK_LEVEL, leaves)


def growing(sink: Sink, keys: Keys, level: int, pieces: Iterable[Leaves]) -> Work[tuple[int, int]]:
    """From the leaves of some squares of one level, each square's in the tree's own order."""
    found, done = [np.zeros(0, np.int32)], 0
    for leaves in pieces:
        squares = sink.add_leaves(leaves)
        for above in range(LEAF_LEVEL + 1, level + 1):
            squares = sink.add_nodes(squares.reshape(-1, 4), above)
        found.append(squares)
        yield done / len(keys)
        done += len(squares)
    nodes, (columns, rows) = np.concatenate(found), grid.split_keys(keys)
    while len(nodes) and (
        min(columns.min(), rows.min()) < -1 or max(columns.max(), rows.max()) > 0
    ):
        keys, places = grid.group(columns >> 1, rows >> 1)
        quarters, level = np.zeros((len(keys), 4), np.int32), level + 1
        quarters[places, (columns & 1) + 2 * (rows & 1)] = nodes
        nodes, (columns, rows) = sink.add_nodes(quarters, level), grid.split_keys(keys)
    top = np.zeros((1, 4), np.int32)
    top[0, columns + 1 + 2 * (rows + 1)] = nodes
    return int(sink.add_nodes(top, level + 1)[0]), level + 1
