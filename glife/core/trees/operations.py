"""Measuring a quadtree of bits, converting parts of it to arrays, and building new trees from it.

A *square* is a subtree, and one of *level* n is 2^n bits wide. A *leaf* is a square of 16 x 16
bits, and a *node* is a larger one, with four *quarters*: nw, ne, sw, se. Squares are identified by
*id*, and 0 is the empty square. A square's column and row are counted in squares of its own
size from the origin, and its *key* is row + column * 1j. A *block* is a square of 64 x 64.

The `build_` functions add the new tree's squares to `store`, and return its root. `memory`
is their budget in bytes, or None for the default budget.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core import blocks, grid
from glife.core.blocks import BLOCK, Blocks, Words
from glife.core.grid import Ints, Keys, Mask
from glife.core.rect import Rect, rect_from_corners
from glife.core.trees.nodes import (
    BLOCK_LEVEL,
    HASH_MULTIPLIER,
    LEAF,
    LEAF_LEVEL,
    QUARTER_COLUMNS,
    QUARTER_ROWS,
    WHOLE_TREE,
    Leaves,
    Root,
    SquareIds,
    SquareSpecs,
    SquareStore,
    build_top_down,
    join_quarters,
    root_level_for,
)

NodeAndLevel = tuple[int, int]  # The id and the level of a new tree's root.
# A function that combines two arrays of leaves pair by pair, such as `np.bitwise_or`.
LeafOperation = Callable[[Leaves, Leaves], Leaves]

_EXACT_COUNT_LIMIT = 2.0**53  # A node's population is stored as a float, exact below this.
_BLOCKS_PER_CHUNK = 2**13  # How many blocks are converted to bitmaps at a time.
# The slices that pick the two quarters on one side of a node: ((left, right), (top, bottom)).
_QUARTERS_BY_SIDE = (np.s_[::2], np.s_[1::2]), (np.s_[:2], np.s_[2:])


def population(root: Root) -> int:
    """Return the exact number of set bits in a tree."""
    return _count_exactly(root, root.node, {})


def _count_exactly(root: Root, node: int, cache: dict[int, int]) -> int:
    """Return a node's exact population, summing its quarters if its stored float is too large.

    `cache` has the populations summed so far, by node id.
    """
    # A nested function would make a cycle of references, which keeps the root's squares alive.
    count = root.node_populations[node]
    if count < _EXACT_COUNT_LIMIT:
        return int(count)
    if node not in cache:
        children = root.children[node].tolist()
        cache[node] = sum(_count_exactly(root, child, cache) for child in children)
    return cache[node]


def bounds(root: Root) -> Rect | None:
    """Return the smallest rectangle round a tree's set bits, or None if it has none."""
    if not root.node:
        return None
    left = _find_edge(root, axis=0, high=0)
    top = _find_edge(root, axis=1, high=0)
    right = _find_edge(root, axis=0, high=1)
    bottom = _find_edge(root, axis=1, high=1)
    return rect_from_corners(left, top, right, bottom)


def _find_edge(root: Root, axis: int, high: int) -> int:
    """Return one edge of the bounding box: an x if `axis` is 0, and a y if it is 1.

    It is the lowest coordinate of any set bit if `high` is 0, and the highest if `high` is 1.
    """
    # At each level, only the squares in the outermost occupied column or row are followed.
    squares = [root.node]
    position = -(2 ** (root.level - 1))
    for level in range(root.level - 1, LEAF_LEVEL - 1, -1):
        quarters = root.children[squares]
        for side in (high, 1 - high):
            on_side = quarters[:, _QUARTERS_BY_SIDE[axis][side]]
            squares = list(set(on_side.ravel().tolist()) - {0})
            if squares:
                position += side << level
                break
    rows = np.bitwise_or.reduce(root.leaves[squares]).tolist()
    if axis == 0:
        columns = functools.reduce(int.__or__, rows)
        live = [x for x in range(LEAF) if columns >> x & 1]
    else:
        live = [y for y in range(LEAF) if rows[y]]
    return position + (live[-1] if high else live[0])


def digest(root: Root, level: int) -> int:
    """Return a hash of the set bits and their positions, whatever the squares' ids are.

    The bits must all lie within the square of this level that is centred on the origin.
    """
    top = _hash_squares(root, square_grid_for_area(root, level - 1, Rect(-1, -1, 2, 2)), level - 1)
    return int(_hash_rows(top[None])[0])


def _hash_squares(root: Root, squares: SquareIds, level: int) -> Words:
    """Return a hash of the cells in each square of this level."""
    squares, inverse = np.unique(squares.ravel(), return_inverse=True)
    if level == LEAF_LEVEL:
        return _hash_rows(root.leaves[squares].view(np.uint64))[inverse]
    quarter_hashes = _hash_squares(root, root.quarters(squares, level), level - 1)
    return _hash_rows(quarter_hashes.reshape(-1, 4))[inverse]


def _hash_rows(parts: Words) -> Words:
    """Return a hash of each row of a 2-D array of 64-bit words."""
    hashes = np.zeros(len(parts), np.uint64)
    for column in parts.T:
        hashes = (hashes ^ column) * HASH_MULTIPLIER
        hashes ^= hashes >> np.uint64(29)
    return hashes


def count_occupied(root: Root, level: int) -> int:
    """Return how many squares of this level are not empty. Below 2^53 that is exact."""
    squares = np.array([WHOLE_TREE], np.int32)
    occurrences: NDArray[Any] = np.ones(1)
    for above in range(max(root.level, level + 1), level, -1):
        squares, inverse = np.unique(root.quarters(squares, above).ravel(), return_inverse=True)
        occurrences = np.bincount(inverse, np.repeat(occurrences, 4)) * (squares > 0)
    return int(occurrences.sum())


def occupied_squares_with_coordinates(
    root: Root, level: int, limit: int | None = None
) -> tuple[SquareIds, Ints, Ints] | None:
    """Return the id, the column and the row of each occupied square of this level.

    Return None if there are more than `limit` such squares. A `limit` of None allows any number.
    """
    top = max(root.level, level + 1)
    squares = np.array([WHOLE_TREE], np.int32)
    columns = np.zeros(1, np.int64)
    rows = np.zeros(1, np.int64)
    for above in range(top, level, -1):
        quarters = root.quarters(squares, above)
        parent, quarter = np.nonzero(quarters)
        if limit is not None and len(parent) > limit:
            return None
        squares = quarters[parent, quarter]
        first = -1 if above == top else 0  # The root's quarters lie round the origin.
        columns = 2 * columns[parent] + QUARTER_COLUMNS[quarter] + first
        rows = 2 * rows[parent] + QUARTER_ROWS[quarter] + first
    return squares, columns, rows


def square_grid_for_area(root: Root, level: int, area: Rect) -> SquareIds:
    """Return the ids of the squares of this level in `area`, as a [row, column] array.

    `area` is measured in squares of this level, and not in bits.
    """
    top = max(root.level, level + 1)
    squares = np.full((1, 1), WHOLE_TREE, np.int32)
    seen = Rect(-1, -1, 2, 2)  # Where the quarters of `squares` lie, counted in their own size.
    whole = np.zeros((area.height, area.width), np.int32)
    for above in range(top, level, -1):
        quarters = root.quarters(squares, above).reshape(*squares.shape, 2, 2)
        squares = quarters.transpose(0, 2, 1, 3).reshape(seen.height, seen.width)
        corners = area.x, area.y, area.right - 1, area.bottom - 1
        needed = seen.intersection(
            rect_from_corners(*(at >> (above - 1 - level) for at in corners))
        )
        if needed is None:
            return whole
        squares = squares[needed.y - seen.y :, needed.x - seen.x :][: needed.height, : needed.width]
        seen = Rect(*(2 * value for value in needed))
    top = seen.y // 2 - area.y
    left = seen.x // 2 - area.x
    whole[top : top + len(squares), left : left + squares.shape[1]] = squares
    return whole


def to_arrays(
    root: Root,
    squares: SquareIds,
    level: int,
    base_level: int,
    base_to_arrays: Callable[[SquareIds], NDArray[Any]],
) -> NDArray[Any]:
    """Convert these squares of this level to a dense [square, y, x] array.

    The squares are split down to `base_level`. There `base_to_arrays` converts each distinct square
    to a [y, x] array, and those arrays are stitched together.
    """
    squares, inverse = np.unique(squares.ravel(), return_inverse=True)
    if level == base_level:
        return base_to_arrays(squares)[inverse]
    quarters = to_arrays(root, root.quarters(squares, level), level - 1, base_level, base_to_arrays)
    return join_quarters(quarters.reshape(len(squares), 4, *quarters.shape[1:]))[inverse]


def to_words(root: Root, squares: SquareIds, level: int) -> Words:
    """Return the bits of squares of level 6 or more in 64-bit words, as [square, row, word]."""
    rows = to_arrays(
        root, squares, level, LEAF_LEVEL, lambda leaves: root.leaves[leaves][..., None]
    )
    return rows.view(np.uint64)


def occupied_squares_sorted_by_key(root: Root, level: int) -> tuple[Keys, SquareIds]:
    """Return the sorted keys and the ids of all the occupied squares of this level."""
    found = occupied_squares_with_coordinates(root, level)
    assert found is not None
    squares, columns, rows = found
    keys = grid.make_keys(columns, rows)
    order = np.argsort(keys)
    return keys[order], squares[order]


def occupied_squares_at_keys(root: Root, level: int, keys: Keys) -> tuple[Keys, SquareIds]:
    """Look up the squares of this level at `keys`. Return the occupied ones' keys and ids."""
    top = max(root.level, level + 1)
    columns, rows = (axis + 2 ** (top - 1 - level) for axis in grid.split_keys(keys))
    is_outside = (columns | rows) >> (top - level)
    squares = np.where(is_outside, 0, WHOLE_TREE).astype(np.int32)
    each = np.arange(len(keys))
    for above in range(top, level, -1):
        bit = above - 1 - level
        quarter = (columns >> bit & 1) + 2 * (rows >> bit & 1)
        squares = root.quarters(squares, above)[each, quarter]
    return keys[squares > 0], squares[squares > 0]


def expand_to_blocks(root: Root, keys: Keys, squares: SquareIds) -> Blocks:
    """Convert block-sized squares to the bitmap `Blocks`, placing each square at its key."""
    rows = np.empty((len(keys), BLOCK), np.uint64)
    for start in range(0, len(keys), _BLOCKS_PER_CHUNK):
        part = slice(start, start + _BLOCKS_PER_CHUNK)
        rows[part] = to_words(root, squares[part], BLOCK_LEVEL)[..., 0]
    return Blocks(keys, rows)


def distinct_leaves(root: Root) -> SquareIds:
    """Return the id of each leaf that a tree uses, once."""
    squares = np.array([WHOLE_TREE], np.int32)
    for level in range(root.level, LEAF_LEVEL, -1):
        squares = np.unique(root.quarters(squares, level))
    return squares


def build_copy(
    store: SquareStore,
    root: Root,
    order: tuple[int, ...] = (0, 1, 2, 3),
    change_leaves: Callable[[Leaves], Leaves] = lambda leaves: leaves,
) -> NodeAndLevel:
    """Copy a tree, permuting each node's quarters by `order` and applying `change_leaves`.

    Quarter i of each new node is quarter `order[i]` of the old one, where nw, ne, sw and se are
    0 to 3. So (1, 0, 3, 2) swaps left and right.
    """
    node = build_top_down(
        store,
        np.array([WHOLE_TREE], np.int32),
        root.level,
        lambda specs, level: root.quarters(specs[:, 0], level)[:, order],
        lambda specs: change_leaves(root.leaves[specs[:, 0]]),
        memory=np.iinfo(np.int64).max,  # It has fitted once already.
    )
    return node, root.level


def mirror_leaves(leaves: Leaves) -> Leaves:
    """Return each leaf mirrored left to right."""
    return pack_leaves(_unpack_leaves(leaves)[:, :, ::-1])


def transpose_leaves(leaves: Leaves) -> Leaves:
    """Return each leaf flipped about its diagonal."""
    return pack_leaves(np.ascontiguousarray(_unpack_leaves(leaves).transpose(0, 2, 1)))


def pack_leaves(cells: NDArray[np.uint8]) -> Leaves:
    """Make leaves from a [leaf, y, x] array, with a bit set for each cell that is not 0."""
    return np.packbits(cells, axis=2, bitorder="little").view(np.uint16)[..., 0]


def build_combined(
    store: SquareStore,
    one: Root,
    other: Root,
    operation: LeafOperation,
    memory: int | None,
    *,
    one_is_in_store: bool = False,
) -> NodeAndLevel:
    """Build the tree whose leaves are `operation` of the corresponding leaves of two trees.

    Set `one_is_in_store` if the tree `one` is already stored in `store`, and `operation` leaves it
    unchanged wherever `other` is empty. Those squares are then reused, so the cost depends only on
    the size of `other`.
    """
    full = np.ones((1, LEAF), np.uint16)
    empty = np.zeros((1, LEAF), np.uint16)
    # A square that has no counterpart in the other tree is followed only if its cells are kept.
    keeps_one = bool(operation(full, empty).any())
    keeps_other = bool(operation(empty, full).any())

    def split(specs: SquareSpecs, level: int) -> SquareSpecs:
        a = one.quarters(specs[:, 0], level)
        b = other.quarters(specs[:, 1], level)
        return np.stack([a * (keeps_one | (b > 0)), b * (keeps_other | (a > 0))], axis=2)

    def make_leaves(specs: SquareSpecs) -> Leaves:
        return operation(one.leaves[specs[:, 0]], other.leaves[specs[:, 1]])

    def is_untouched(specs: SquareSpecs, level: int) -> Mask:
        return (specs[:, 1] == 0) & (level < one.level)

    top = np.array([WHOLE_TREE, WHOLE_TREE], np.int32)
    level = max(one.level, other.level)
    is_known = is_untouched if one_is_in_store else None
    return build_top_down(store, top, level, split, make_leaves, is_known, memory), level


def build_clipped(store: SquareStore, root: Root, rect: Rect, memory: int | None) -> NodeAndLevel:
    """Build the tree of the bits inside `rect`."""

    # A spec is an old square's id, and the part of it to keep: left, top, right and bottom.
    def split(specs: SquareSpecs, level: int) -> SquareSpecs:
        half = 2 ** (level - 1)
        quarter_offsets = half * np.column_stack([QUARTER_COLUMNS, QUARTER_ROWS] * 2)
        kept = (specs[:, None, 1:] - quarter_offsets).clip(0, half)
        has_area = (kept[..., 2:] > kept[..., :2]).all(axis=2)
        squares = root.quarters(specs[:, 0], level) * has_area
        return np.dstack([squares, kept * (squares > 0)[..., None]])

    def make_leaves(specs: SquareSpecs) -> Leaves:
        squares, left, top, right, bottom = specs.T[:, :, None]
        is_kept_row = (top <= np.arange(LEAF)) & (np.arange(LEAF) < bottom)
        mask = blocks.bit_range_mask(left, right) * is_kept_row
        return root.leaves[squares[:, 0]] & mask.astype(np.uint16)

    half = 2 ** (root.level - 1)
    edges = (min(max(edge + half, 0), 2 * half) for edge in (*rect[:2], rect.right, rect.bottom))
    top = np.array([WHOLE_TREE, *edges])
    return build_top_down(store, top, root.level, split, make_leaves, None, memory), root.level


def build_moved(
    store: SquareStore, root: Root, dx: int, dy: int, target: Rect, memory: int | None
) -> NodeAndLevel:
    """Build the tree moved by (dx, dy). `target` is a rectangle that holds all the moved bits."""
    level = root_level_for(target)
    left = -(2 ** (level - 1)) - dx
    top = -(2 ** (level - 1)) - dy

    # A spec is the ids of the 2 x 2 old squares that a new square overlaps.
    def split(specs: SquareSpecs, level: int) -> SquareSpecs:
        sixteen = join_quarters(root.quarters(specs, level).reshape(-1, 4, 2, 2))
        across, rest_x = divmod(left % 2**level, 2 ** (level - 1))
        down, rest_y = divmod(top % 2**level, 2 ** (level - 1))
        fours = sixteen[
            :,
            down + QUARTER_ROWS[:, None] + QUARTER_ROWS,
            across + QUARTER_COLUMNS[:, None] + QUARTER_COLUMNS,
        ]
        # A square that lines up with the old ones needs no neighbour.
        is_needed = ((QUARTER_COLUMNS == 0) | (rest_x > 0)) & ((QUARTER_ROWS == 0) | (rest_y > 0))
        return fours * is_needed

    def make_leaves(specs: SquareSpecs) -> Leaves:
        wide_rows = join_quarters(root.leaves[specs][..., None]).view(np.uint32)
        rows = wide_rows[:, top % LEAF :][:, :LEAF, 0]
        return (rows >> left % LEAF).astype(np.uint16)

    four = square_grid_for_area(root, level, Rect(left >> level, top >> level, 2, 2)).ravel()
    return build_top_down(store, four, level, split, make_leaves, None, memory), level


def _unpack_leaves(leaves: Leaves) -> NDArray[np.uint8]:
    """Return leaves as a [leaf, y, x] array of 0 and 1."""
    return np.unpackbits(leaves[:, :, None].view(np.uint8), axis=2, bitorder="little")
