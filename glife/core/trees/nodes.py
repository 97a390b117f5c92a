"""The root of a quadtree, its tables of squares, and the ways to build them.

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

SquareNumbers = NDArray[np.int32]  # The numbers of squares: of leaves, or of nodes.
Leaves = NDArray[np.uint16]  # [leaf, row]
# A square's spec is a row of numbers that decides its cells, such as the squares that it is made
# from. Each operation has its own kind. Squares with equal specs are built once.
SquareSpecs = NDArray[Any]  # [square, number]

LEAF_LEVEL = 4
BLOCK_LEVEL = 6  # The level of a square that is the size of a block.
TILE_LEVEL = 7  # The same for a tile of the GPU engine.
LEAF = 2**LEAF_LEVEL  # The side of a leaf, in cells.
QUARTER_COLUMNS = np.array([0, 1, 0, 1])  # The column of each quarter in its parent.
QUARTER_ROWS = np.array([0, 0, 1, 1])  # The row of each quarter in its parent.

HASH_MULTIPLIER = np.uint64(
    0x9E3779B97F4A7C15
)  # 2^64 over the golden ratio, which mixes bits well.

# A root can be taken as one of any higher level, with empty space round it. So from its own level
# up, the numbers are WHOLE_TREE for all of it, and 1 to 4 for a square that holds one quarter.
WHOLE_TREE = 5

_BLOCKS_PER_CHUNK = 2**12
_BYTES_PER_SPEC = 256  # This includes the temporaries of sorting its quarters.
_MAX_NODE_POPULATION = 1e300  # Counts stop here, so that their sums stay finite.


@dataclass(eq=False)
class Root:
    """The root node of a quadtree, with the tables that hold its squares.

    The tables may be HashLife's own, which keeps these squares as long as this object lives.
    """

    children: SquareNumbers  # [node, quarter]
    leaves: Leaves  # [leaf, row]
    node_populations: NDArray[np.float64]  # Each node's population, which is exact below 2^53.
    node: int  # The number of the root node.
    level: int
    # If the tables are HashLife's, this is how many of their bytes are known to be kept for this
    # root alone. It is None if the root has tables of its own.
    retained_bytes: int | None = None

    @property
    def nbytes(self) -> int:
        """The memory that keeping this root costs."""
        own = self.children.nbytes + self.leaves.nbytes + self.node_populations.nbytes
        return own if self.retained_bytes is None else self.retained_bytes

    def quarters(self, nodes: SquareNumbers, level: int) -> SquareNumbers:
        """Return the four quarters of each node of this level, along a new last axis."""
        if level < self.level:
            return self.children[nodes]
        inner = self.children[self.node]
        if level > self.level:
            inner = np.arange(1, 5) * (inner > 0)
        table = np.zeros((WHOLE_TREE + 1, 4), np.int32)
        table[WHOLE_TREE] = table[[1, 2, 3, 4], [3, 2, 1, 0]] = inner
        return table[nodes]

    def populations(self, squares: SquareNumbers, level: int) -> NDArray[np.float64]:
        """Return the number of set bits in each square of this level."""
        if level == LEAF_LEVEL:
            return _count_leaf_cells(self.leaves[squares])
        if level < self.level:
            return self.node_populations[squares]
        return self.populations(self.quarters(squares, self.level), self.level - 1).sum(axis=-1)


def root_level_for(bounds: Rect | None) -> int:
    """Return the level of the smallest root that holds these bounds."""
    x, y, width, height = bounds or (0, 0, 1, 1)
    return max(TILE_LEVEL, (max(-x, -y, x + width, y + height) - 1).bit_length() + 1)


def _count_leaf_cells(leaves: Leaves) -> NDArray[np.float64]:
    return np.bitwise_count(leaves.view(np.uint64)) @ np.ones(4)


def join_quarters(quarters: NDArray[np.generic]) -> NDArray[np.generic]:
    """Join arrays of [square, quarter, y, x] into arrays of [square, y, x], twice as wide."""
    count, _, height, width = quarters.shape
    side_by_side = quarters.reshape(count, 2, 2, height, width).transpose(0, 1, 3, 2, 4)
    return side_by_side.reshape(count, 2 * height, 2 * width)


class SquareSink(Protocol):
    """A store that a tree is built in. It numbers the squares, and gives 0 to an empty one."""

    def add_leaves(self, leaves: Leaves) -> SquareNumbers:
        """Store these leaves, and return their numbers."""

    def add_nodes(self, children: SquareNumbers, level: int) -> SquareNumbers:
        """Store nodes of this level, given as [node, quarter], and return their numbers."""


class TreeBuilder:
    """A `SquareSink` with tables of its own, within a budget of `memory` bytes.

    It merges equal squares only if they come in the same call.
    """

    def __init__(self, memory: int | None = None) -> None:
        self._memory = memory
        self._leaves = _GrowingArray((LEAF,), np.uint16)
        self._leaf_counts = _GrowingArray((), np.float64)
        self._children = _GrowingArray((4,), np.int32)
        self._counts = _GrowingArray((), np.float64)

    def add_leaves(self, leaves: Leaves) -> SquareNumbers:
        numbers, new = number_rows(leaves, self._leaves.used)
        self._leaf_counts.extend(_count_leaf_cells(new))
        self._leaves.extend(new)
        require_memory(self._leaves.rows.nbytes, "the pattern", self._memory)
        return numbers

    def add_nodes(self, children: SquareNumbers, level: int) -> SquareNumbers:
        numbers, new = number_rows(children, self._children.used)
        below = self._leaf_counts if level == LEAF_LEVEL + 1 else self._counts
        self._counts.extend(np.minimum(below.rows[new].sum(axis=1), _MAX_NODE_POPULATION))
        self._children.extend(new)
        return numbers

    def to_root(self, node: int, level: int) -> Root:
        """Return a root at this node, with a copy of the tables as they are now."""
        return Root(
            self._children.to_array(), self._leaves.to_array(), self._counts.to_array(), node, level
        )


class _GrowingArray:
    """An array that rows are appended to. Its first `used` are filled, and row 0 stays zero."""

    def __init__(self, row_shape: tuple[int, ...], dtype: type[np.generic]) -> None:
        self.rows: NDArray[Any] = np.zeros((64, *row_shape), dtype)
        self.used = 1

    def extend(self, new: NDArray[Any]) -> None:
        """Append rows, growing the array if it is full."""
        used = self.used + len(new)
        if used > len(self.rows):
            self.rows.resize((used + self.used // 2, *self.rows.shape[1:]), refcheck=False)
        self.rows[self.used : used] = new
        self.used = used

    def to_array(self) -> NDArray[Any]:
        """Return a copy of the filled rows."""
        return self.rows[: self.used].copy()


def distinct_rows(table: SquareSpecs) -> tuple[SquareSpecs, Ints]:
    """Return the distinct rows of a table, and the index of each row among them.

    Rows are sorted by a hash. A collision can only leave one in twice, which does no harm.
    """
    if table.shape[1] == 1:
        values, inverse = np.unique(table[:, 0], return_inverse=True)
        return values[:, None], inverse
    words = np.ascontiguousarray(table).view(np.uint64)
    hashes = np.zeros(len(table), np.uint64)
    for column in words.T:
        hashes = (hashes ^ hashes >> np.uint64(29) ^ column) * HASH_MULTIPLIER
    order = np.argsort(hashes)
    ordered = words[order]
    is_new = np.ones(len(table), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    inverse = np.empty(len(table), np.int64)
    inverse[order] = np.cumsum(is_new) - 1
    return ordered[is_new].view(table.dtype), inverse


def number_rows(table: SquareSpecs, first: int) -> tuple[SquareNumbers, SquareSpecs]:
    """Number the distinct rows of a table from `first` on, with 0 for an empty row.

    Return the number of each row, and the distinct rows that are not empty, in that order.
    """
    rows, inverse = distinct_rows(table)
    live = rows.any(axis=1)
    numbers = np.where(live, first - 1 + np.cumsum(live), 0).astype(np.int32)
    return numbers[inverse], rows[live]


def build_top_down(
    sink: SquareSink,
    top: SquareSpecs,
    level: int,
    split: Callable[[SquareSpecs, int], SquareSpecs],
    make_leaves: Callable[[SquareSpecs], Leaves],
    is_known: Callable[[SquareSpecs, int], grid.Mask] | None = None,
    memory: int | None = None,
) -> int:
    """Build the square of this level whose spec is `top`, and return its number in the sink.

    `split(specs, level)` gives the specs of some squares' quarters, as [square, quarter, number],
    and `make_leaves` turns the specs of leaves into their cells. Where `is_known(specs, level)` is
    true, a spec's first number is the square's own in the sink already.
    """
    specs = top[None]
    levels = []
    for above in range(level, LEAF_LEVEL, -1):
        require_memory(len(specs) * _BYTES_PER_SPEC, "this change of the pattern", memory)
        specs, inverse = distinct_rows(split(specs, above).reshape(-1, len(top)))
        numbers = specs[:, 0].astype(np.int32)
        unknown = ~is_known(specs, above - 1) if is_known else slice(None)
        levels.append((above, numbers, unknown, inverse))
        specs = specs[unknown]
    numbers_below = sink.add_leaves(make_leaves(specs))
    for above, numbers, unknown, inverse in reversed(levels):
        numbers[unknown] = numbers_below
        numbers_below = sink.add_nodes(numbers[inverse].reshape(-1, 4), above)
    return int(numbers_below[0])


def iter_build_from_blocks(sink: SquareSink, blocks: Blocks) -> Work[tuple[int, int]]:
    """Build a tree of these blocks in the sink, and return the root's node and level.

    The pieces of work are small, so a very large soup takes no second copy.
    """
    # The axes are [block, half down, quarter down, row, half across, quarter across].
    pieces = (
        np.ascontiguousarray(part.rows).view(np.uint16).reshape(-1, 2, 2, LEAF, 2, 2)
        for part in blocks.iter_chunks(_BLOCKS_PER_CHUNK)
    )
    leaves = (piece.transpose(0, 1, 4, 2, 5, 3).reshape(-1, LEAF) for piece in pieces)
    return iter_build_from_leaves(sink, blocks.keys, BLOCK_LEVEL, leaves)


def iter_build_from_leaves(
    sink: SquareSink, keys: Keys, level: int, pieces: Iterable[Leaves]
) -> Work[tuple[int, int]]:
    """Build a tree of the squares of this level at `keys`, and return the root's node and level.

    Each piece has the leaves of the next few squares, in the order of a depth-first walk.
    """
    found = [np.zeros(0, np.int32)]
    done = 0
    for leaves in pieces:
        squares = sink.add_leaves(leaves)
        for above in range(LEAF_LEVEL + 1, level + 1):
            squares = sink.add_nodes(squares.reshape(-1, 4), above)
        found.append(squares)
        yield done / len(keys)
        done += len(squares)
    nodes = np.concatenate(found)
    columns, rows = grid.split_keys(keys)
    # Join squares four at a time, until only those that touch the origin are left.
    while len(nodes) and (
        min(columns.min(), rows.min()) < -1 or max(columns.max(), rows.max()) > 0
    ):
        keys, inverse = grid.group(columns >> 1, rows >> 1)
        level += 1
        quarters = np.zeros((len(keys), 4), np.int32)
        quarters[inverse, (columns & 1) + 2 * (rows & 1)] = nodes
        nodes = sink.add_nodes(quarters, level)
        columns, rows = grid.split_keys(keys)
    top = np.zeros((1, 4), np.int32)
    top[0, columns + 1 + 2 * (rows + 1)] = nodes
    return int(sink.add_nodes(top, level + 1)[0]), level + 1
