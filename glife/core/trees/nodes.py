"""The arrays that hold a HashLife-style quadtree, and the ways to build one.

A *square* is a subtree, and one of *level* n is 2^n cells wide. Squares of level 4 are *leaves*: 16
rows of 16 bits, with bit 0 leftmost. Larger squares are *nodes*, which have four *quarters*: nw,
ne, sw, se. A square's *id* is its index in the table of leaves or of nodes. Id 0 is the
empty square at every level, and no other square is empty. The root is centred on the origin.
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

SquareIds = NDArray[np.int32]  # An array of square ids, all of leaves or all of nodes.
Leaves = NDArray[np.uint16]  # The bits of some leaves, as [leaf, row].
# The specs of some squares, one in each row. A *spec* is a few integers that determine a square
# that is yet to be built, such as the ids of the two squares that it is the union of. Each
# operation defines its own. Squares with equal specs are built only once.
SquareSpecs = NDArray[Any]

LEAF_LEVEL = 4
BLOCK_LEVEL = 6  # The level of a *block*, the 64 x 64 cells by which `Blocks` stores a bitmap.
TILE_LEVEL = 7  # The level of a *tile*, the 128 x 128 cells by which the GPU engine stores cells.
LEAF = 2**LEAF_LEVEL  # The side of a leaf, in cells.
QUARTER_COLUMNS = np.array([0, 1, 0, 1])  # The column of each quarter in its parent.
QUARTER_ROWS = np.array([0, 0, 1, 1])  # The row of each quarter in its parent.

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio. It mixes bits well.

# The id that stands for the whole tree at the root's level or any higher one, where the tree is
# padded with empty space. At those levels the ids are not table indices, and 1 to 4 stand for
# the squares that hold the root's nw, ne, sw and se quarters with their padding.
WHOLE_TREE = 5

_BLOCKS_PER_CHUNK = 2**12  # How many blocks are added to a tree in each step of building it.
_BYTES_PER_SPEC = 256  # The peak memory for each spec while one level of a tree is built.
_MAX_NODE_POPULATION = 1e300  # Populations are clamped to this, so that their sums stay finite.


@dataclass(eq=False)
class Root:
    """The root node of a quadtree, with the tables that hold its squares.

    The tables may belong to the HashLife engine, which then does not garbage-collect these squares
    while this object lives.
    """

    # The table of nodes: the ids of their quarters, as [node, quarter].
    children: SquareIds
    leaves: Leaves  # The table of leaves: their bits, as [leaf, row].
    node_populations: NDArray[np.float64]  # Each node's population, which is exact below 2^53.
    node: int  # The id of the root node.
    level: int  # The level of the root node.
    # How many bytes of the HashLife engine's tables are known to be kept alive by this root alone,
    # or None if the root has tables of its own.
    retained_bytes: int | None = None

    @property
    def nbytes(self) -> int:
        """The memory that keeping this root costs."""
        own = self.children.nbytes + self.leaves.nbytes + self.node_populations.nbytes
        return own if self.retained_bytes is None else self.retained_bytes

    def quarters(self, nodes: SquareIds, level: int) -> SquareIds:
        """Return the four quarters of each node of this level, along a new last axis."""
        if level < self.level:
            return self.children[nodes]
        inner = self.children[self.node]
        if level > self.level:
            inner = np.arange(1, 5) * (inner > 0)
        table = np.zeros((WHOLE_TREE + 1, 4), np.int32)
        table[WHOLE_TREE] = table[[1, 2, 3, 4], [3, 2, 1, 0]] = inner
        return table[nodes]

    def populations(self, squares: SquareIds, level: int) -> NDArray[np.float64]:
        """Return the number of set bits in each square of this level."""
        if level == LEAF_LEVEL:
            return _count_leaf_cells(self.leaves[squares])
        if level < self.level:
            return self.node_populations[squares]
        return self.populations(self.quarters(squares, self.level), self.level - 1).sum(axis=-1)


def root_level_for(bounds: Rect | None) -> int:
    """Return the level of the smallest root that holds `bounds`, which is None for no cells."""
    x, y, width, height = bounds or (0, 0, 1, 1)
    return max(TILE_LEVEL, (max(-x, -y, x + width, y + height) - 1).bit_length() + 1)


def _count_leaf_cells(leaves: Leaves) -> NDArray[np.float64]:
    """Return the number of set bits in each leaf."""
    return np.bitwise_count(leaves.view(np.uint64)) @ np.ones(4)


def join_quarters(quarters: NDArray[np.generic]) -> NDArray[np.generic]:
    """Stitch a [square, quarter, y, x] array into a [square, y, x] array, twice as wide."""
    count, _, height, width = quarters.shape
    side_by_side = quarters.reshape(count, 2, 2, height, width).transpose(0, 1, 3, 2, 4)
    return side_by_side.reshape(count, 2 * height, 2 * width)


class SquareStore(Protocol):
    """A store that a tree is built in. It gives each square an id, and 0 to an empty one."""

    def add_leaves(self, leaves: Leaves) -> SquareIds:
        """Store these leaves, and return their ids."""

    def add_nodes(self, children: SquareIds, level: int) -> SquareIds:
        """Store nodes of this level, given as [node, quarter], and return their ids."""


class TreeBuilder:
    """A `SquareStore` with tables of its own, within a budget of `memory` bytes.

    It deduplicates equal squares only if they are added in the same call. A `memory` of None means
    the default budget.
    """

    def __init__(self, memory: int | None = None) -> None:
        self._memory = memory
        self._leaves = _GrowingArray((LEAF,), np.uint16)
        self._leaf_counts = _GrowingArray((), np.float64)
        self._children = _GrowingArray((4,), np.int32)
        self._counts = _GrowingArray((), np.float64)

    def add_leaves(self, leaves: Leaves) -> SquareIds:
        ids, new = number_rows(leaves, self._leaves.used)
        self._leaf_counts.extend(_count_leaf_cells(new))
        self._leaves.extend(new)
        require_memory(self._leaves.rows.nbytes, "the pattern", self._memory)
        return ids

    def add_nodes(self, children: SquareIds, level: int) -> SquareIds:
        ids, new = number_rows(children, self._children.used)
        below = self._leaf_counts if level == LEAF_LEVEL + 1 else self._counts
        self._counts.extend(np.minimum(below.rows[new].sum(axis=1), _MAX_NODE_POPULATION))
        self._children.extend(new)
        return ids

    def to_root(self, node: int, level: int) -> Root:
        """Return a root at this node, with a copy of the tables as they are now."""
        return Root(
            self._children.to_array(), self._leaves.to_array(), self._counts.to_array(), node, level
        )


class _GrowingArray:
    """An array that rows of shape `row_shape` are appended to.

    `rows` is the storage, of which the first `used` rows are filled. Row 0 stays zero.
    """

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
    """Return the distinct rows of a table, and for each original row the index of its match.

    Rows are grouped by a hash. A collision can only leave a duplicate, which does no harm.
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


def number_rows(table: SquareSpecs, first_id: int) -> tuple[SquareIds, SquareSpecs]:
    """Give ids from `first_id` up to the distinct rows of a table, and 0 to a row of zeros.

    Return the id of every row, and the distinct nonzero rows in the order of their ids.
    """
    rows, inverse = distinct_rows(table)
    live = rows.any(axis=1)
    ids = np.where(live, first_id - 1 + np.cumsum(live), 0).astype(np.int32)
    return ids[inverse], rows[live]


def build_top_down(
    store: SquareStore,
    root_spec: SquareSpecs,
    level: int,
    split: Callable[[SquareSpecs, int], SquareSpecs],
    make_leaves: Callable[[SquareSpecs], Leaves],
    is_known: Callable[[SquareSpecs, int], grid.Mask] | None = None,
    memory: int | None = None,
) -> int:
    """Build the square of this level that `root_spec` describes, and return its id in `store`.

    `split(specs, level)` gives the specs of those squares' quarters, as [square, quarter, integer],
    and `make_leaves` turns the specs of leaves into their bits. `is_known(specs, level)` marks the
    squares that `store` already has; the first integer of such a spec is the square's id.
    `memory` is the budget in bytes for the specs of one level, or None for the default budget.
    """
    specs = root_spec[None]
    levels = []
    for above in range(level, LEAF_LEVEL, -1):
        require_memory(len(specs) * _BYTES_PER_SPEC, "this change of the pattern", memory)
        specs, inverse = distinct_rows(split(specs, above).reshape(-1, len(root_spec)))
        ids = specs[:, 0].astype(np.int32)
        unknown = ~is_known(specs, above - 1) if is_known else slice(None)
        levels.append((above, ids, unknown, inverse))
        specs = specs[unknown]
    ids_below = store.add_leaves(make_leaves(specs))
    for above, ids, unknown, inverse in reversed(levels):
        ids[unknown] = ids_below
        ids_below = store.add_nodes(ids[inverse].reshape(-1, 4), above)
    return int(ids_below[0])


def iter_build_from_blocks(store: SquareStore, blocks: Blocks) -> Work[tuple[int, int]]:
    """Build a tree of these blocks in `store`, and return the root's id and level.

    The generator yields its progress after each chunk, so a large bitmap is never copied whole.
    """
    # The axes are [block, half down, quarter down, row, half across, quarter across].
    pieces = (
        np.ascontiguousarray(part.rows).view(np.uint16).reshape(-1, 2, 2, LEAF, 2, 2)
        for part in blocks.iter_chunks(_BLOCKS_PER_CHUNK)
    )
    leaves = (piece.transpose(0, 1, 4, 2, 5, 3).reshape(-1, LEAF) for piece in pieces)
    return iter_build_from_leaves(store, blocks.keys, BLOCK_LEVEL, leaves)


def iter_build_from_leaves(
    store: SquareStore, keys: Keys, level: int, chunks: Iterable[Leaves]
) -> Work[tuple[int, int]]:
    """Build a tree from squares of this level, and return the root's id and level.

    `keys` has each square's position, counted in squares, as row + column * 1j. Each chunk has the
    leaves of the next few squares, in depth-first order. The generator yields its progress.
    """
    found = [np.zeros(0, np.int32)]
    done = 0
    for leaves in chunks:
        squares = store.add_leaves(leaves)
        for above in range(LEAF_LEVEL + 1, level + 1):
            squares = store.add_nodes(squares.reshape(-1, 4), above)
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
        nodes = store.add_nodes(quarters, level)
        columns, rows = grid.split_keys(keys)
    top = np.zeros((1, 4), np.int32)
    top[0, columns + 1 + 2 * (rows + 1)] = nodes
    return int(store.add_nodes(top, level + 1)[0]), level + 1
