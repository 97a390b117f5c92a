"""Measuring a tree, and spelling out parts of it."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core import blocks, grid
from glife.core.blocks import BLOCK, Blocks, Words
from glife.core.grid import Ints, Keys, Mask
from glife.core.rect import Rect, spanning
from glife.core.trees.nodes import (
    BLOCK_LEVEL,
    DOWN,
    LEAF,
    LEAF_LEVEL,
    MIX,
    RIGHT,
    TOP,
    Leaves,
    Numbers,
    Recipes,
    Root,
    Sink,
    built,
    joined,
    level_for,
)

_EXACT_BELOW = 2.0**53
_BLOCKS_AT_ONCE = 2**13
# The low and the high quarters, across and down.
_SIDES = (np.s_[::2], np.s_[1::2]), (np.s_[:2], np.s_[2:])


def population(root: Root) -> int:
    return _exactly(root, root.node, {})


def _exactly(root: Root, node: int, known: dict[int, int]) -> int:
    # A nested function would make a cycle of references, which keeps the root's squares alive.
    if (count := root.counts[node]) < _EXACT_BELOW:
        return int(count)
    if node not in known:
        known[node] = sum(_exactly(root, child, known) for child in root.children[node].tolist())
    return known[node]


def bounds(root: Root) -> Rect | None:
    if not root.node:
        return None
    left, top, right, bottom = (_edge(root, axis, high) for high in (0, 1) for axis in (0, 1))
    return spanning(left, top, right, bottom)


def _edge(root: Root, axis: int, high: int) -> int:
    """Follow only the squares of the outermost line that has any."""
    squares, place = [root.node], -(2 ** (root.level - 1))
    for level in range(root.level - 1, LEAF_LEVEL - 1, -1):
        quarters = root.children[squares]
        for side in (high, 1 - high):
            if squares := list({*quarters[:, _SIDES[axis][side]].ravel().tolist()} - {0}):
                place += side << level
                break
    rows = np.bitwise_or.reduce(root.leaves[squares]).tolist()
    across = functools.reduce(int.__or__, rows)
    live = [n for n in range(LEAF) if (rows[n] if axis else across >> n & 1)]
    return place + live[-high]


def digest(root: Root, level: int) -> int:
    """A hash of the cells and their places, whatever their numbers. They lie within this level."""
    top = _codes(root, window(root, level - 1, Rect(-1, -1, 2, 2)), level - 1)
    return int(_mixed(top[None])[0])


def _codes(root: Root, squares: Numbers, level: int) -> Words:
    squares, places = np.unique(squares.ravel(), return_inverse=True)
    if level == LEAF_LEVEL:
        return _mixed(root.leaves[squares].view(np.uint64))[places]
    return _mixed(_codes(root, root.quarters(squares, level), level - 1).reshape(-1, 4))[places]


def _mixed(parts: Words) -> Words:
    codes = np.zeros(len(parts), np.uint64)
    for column in parts.T:
        codes = (codes ^ column) * MIX
        codes ^= codes >> np.uint64(29)
    return codes


def occupied(root: Root, level: int) -> int:
    """About how many squares of this level have life in them: exactly, if it is below 2^53."""
    squares = np.array([TOP], np.int32)
    times: NDArray[Any] = np.ones(1)
    for above in range(max(root.level, level + 1), level, -1):
        squares, places = np.unique(root.quarters(squares, above).ravel(), return_inverse=True)
        times = np.bincount(places, np.repeat(times, 4)) * (squares > 0)
    return int(times.sum())


def placed(root: Root, level: int, most: int | None = None) -> tuple[Numbers, Ints, Ints] | None:
    """Each occupied square of this level, its column and its row; or None if they pass `most`."""
    top = max(root.level, level + 1)
    squares, columns, rows = np.array([TOP], np.int32), np.zeros(1, np.int64), np.zeros(1, np.int64)
    for above in range(top, level, -1):
        quarters = root.quarters(squares, above)
        parent, quarter = np.nonzero(quarters)
        if most is not None and len(parent) > most:
            return None
        squares = quarters[parent, quarter]
        columns = 2 * columns[parent] + RIGHT[quarter] - (above == top)
        rows = 2 * rows[parent] + DOWN[quarter] - (above == top)
    return squares, columns, rows


def window(root: Root, level: int, area: Rect) -> Numbers:
    """The squares of this level, as [row, column], for an area that is counted in them."""
    top = max(root.level, level + 1)
    squares, seen = np.full((1, 1), TOP, np.int32), Rect(-1, -1, 2, 2)
    whole = np.zeros((area.height, area.width), np.int32)
    for above in range(top, level, -1):
        quarters = root.quarters(squares, above).reshape(*squares.shape, 2, 2)
        squares = quarters.transpose(0, 2, 1, 3).reshape(seen.height, seen.width)
        corners = area.x, area.y, area.right - 1, area.bottom - 1
        needed = seen.intersection(spanning(*(at >> above - 1 - level for at in corners)))
        if needed is None:
            return whole
        squares = squares[needed.y - seen.y :, needed.x - seen.x :][: needed.height, : needed.width]
        seen = Rect(*(2 * value for value in needed))
    top, left = seen.y // 2 - area.y, seen.x // 2 - area.x
    whole[top : top + len(squares), left : left + squares.shape[1]] = squares
    return whole


def pictures(
    root: Root, squares: Numbers, level: int, lowest: int, draw: Callable[[Numbers], NDArray[Any]]
) -> NDArray[Any]:
    """[square, y, x], put together from what `draw` makes of each distinct square of `lowest`."""
    squares, places = np.unique(squares.ravel(), return_inverse=True)
    if level == lowest:
        return draw(squares)[places]
    quarters = pictures(root, root.quarters(squares, level), level - 1, lowest, draw)
    return joined(quarters.reshape(len(squares), 4, *quarters.shape[1:]))[places]


def words_of(root: Root, squares: Numbers, level: int) -> Words:
    """[square, row, word], from the level of a block up."""
    rows = pictures(root, squares, level, LEAF_LEVEL, lambda leaves: root.leaves[leaves][..., None])
    return rows.view(np.uint64)


def all_squares(root: Root, level: int) -> tuple[Keys, Numbers]:
    """The occupied ones of this level, in the order of their keys."""
    found = placed(root, level)
    assert found is not None
    keys = grid.make_keys(*found[1:])
    order = np.argsort(keys)
    return keys[order], found[0][order]


def squares_at(root: Root, level: int, keys: Keys) -> tuple[Keys, Numbers]:
    """The same, among those that have these keys."""
    top = max(root.level, level + 1)
    columns, rows = (axis + 2 ** (top - 1 - level) for axis in grid.split_keys(keys))
    squares = np.where((columns | rows) >> top - level, 0, TOP).astype(np.int32)
    each = np.arange(len(keys))
    for above in range(top, level, -1):
        bit = above - 1 - level
        squares = root.quarters(squares, above)[each, (columns >> bit & 1) + 2 * (rows >> bit & 1)]
    return keys[squares > 0], squares[squares > 0]


def blocks_of(root: Root, keys: Keys, squares: Numbers) -> Blocks:
    rows = np.empty((len(keys), BLOCK), np.uint64)
    for start in range(0, len(keys), _BLOCKS_AT_ONCE):
        part = slice(start, start + _BLOCKS_AT_ONCE)
        rows[part] = words_of(root, squares[part], BLOCK_LEVEL)[..., 0]
    return Blocks(keys, rows)


def distinct_leaves(root: Root) -> Numbers:
    squares = np.array([TOP], np.int32)
    for level in range(root.level, LEAF_LEVEL, -1):
        squares = np.unique(root.quarters(squares, level))
    return squares


# Trees made from trees. Each function gives the new root's node and level.

Made = tuple[int, int]
Operation = Callable[[Leaves, Leaves], Leaves]


def copied(
    sink: Sink,
    root: Root,
    order: tuple[int, ...] = (0, 1, 2, 3),
    turn: Callable[[Leaves], Leaves] = lambda leaves: leaves,
) -> Made:
    """With each node's quarters in this `order`, and each leaf through `turn`."""
    node = built(
        sink,
        np.array([TOP], np.int32),
        root.level,
        lambda recipes, level: root.quarters(recipes[:, 0], level)[:, order],
        lambda recipes: turn(root.leaves[recipes[:, 0]]),
        memory=np.iinfo(np.int64).max,  # It has fitted once already.
    )
    return node, root.level


def mirrored_leaves(leaves: Leaves) -> Leaves:
    return np.packbits(_cells(leaves)[:, :, ::-1], axis=2, bitorder="little").view(np.uint16)[
        ..., 0
    ]


def transposed_leaves(leaves: Leaves) -> Leaves:
    cells = np.ascontiguousarray(_cells(leaves).transpose(0, 2, 1))
    return np.packbits(cells, axis=2, bitorder="little").view(np.uint16)[..., 0]


def combined(
    sink: Sink,
    one: Root,
    other: Root,
    operation: Operation,
    memory: int | None,
    *,
    holds_one: bool = False,
) -> Made:
    """If the sink `holds_one` and the operation keeps its lone cells, the cost is the other's."""
    full, empty = np.ones((1, LEAF), np.uint16), np.zeros((1, LEAF), np.uint16)
    keeps_one, keeps_other = bool(operation(full, empty).any()), bool(operation(empty, full).any())

    def split(recipes: Recipes, level: int) -> Recipes:
        a, b = one.quarters(recipes[:, 0], level), other.quarters(recipes[:, 1], level)
        return np.stack([a * (keeps_one | (b > 0)), b * (keeps_other | (a > 0))], axis=2)

    def leaves(recipes: Recipes) -> Leaves:
        return operation(one.leaves[recipes[:, 0]], other.leaves[recipes[:, 1]])

    def untouched(recipes: Recipes, level: int) -> Mask:
        return (recipes[:, 1] == 0) & (level < one.level)

    top, level = np.array([TOP, TOP], np.int32), max(one.level, other.level)
    return built(sink, top, level, split, leaves, untouched if holds_one else None, memory), level


def clipped(sink: Sink, root: Root, rect: Rect, memory: int | None) -> Made:
    """A recipe is a square, and the part of it to keep: left, top, right and bottom."""

    def split(recipes: Recipes, level: int) -> Recipes:
        half = 2 ** (level - 1)
        kept = (recipes[:, None, 1:] - half * np.column_stack([RIGHT, DOWN] * 2)).clip(0, half)
        squares = root.quarters(recipes[:, 0], level) * (kept[..., 2:] > kept[..., :2]).all(axis=2)
        return np.dstack([squares, kept * (squares > 0)[..., None]])

    def leaves(recipes: Recipes) -> Leaves:
        squares, left, top, right, bottom = recipes.T[:, :, None]
        mask = blocks.span(left, right) * ((top <= np.arange(LEAF)) & (np.arange(LEAF) < bottom))
        return root.leaves[squares[:, 0]] & mask.astype(np.uint16)

    half = 2 ** (root.level - 1)
    edges = (min(max(edge + half, 0), 2 * half) for edge in (*rect[:2], rect.right, rect.bottom))
    return built(sink, np.array([TOP, *edges]), root.level, split, leaves, None, memory), root.level


def moved(sink: Sink, root: Root, dx: int, dy: int, target: Rect, memory: int | None) -> Made:
    """A recipe is the 2 x 2 old squares that a new one lies across. `target` holds the result."""
    level = level_for(target)
    left, top = -(2 ** (level - 1)) - dx, -(2 ** (level - 1)) - dy

    def split(recipes: Recipes, level: int) -> Recipes:
        sixteen = joined(root.quarters(recipes, level).reshape(-1, 4, 2, 2))
        (across, rest_x), (down, rest_y) = (
            divmod(at % 2**level, 2 ** (level - 1)) for at in (left, top)
        )
        fours = sixteen[:, down + DOWN[:, None] + DOWN, across + RIGHT[:, None] + RIGHT]
        # A square that lines up with the old ones needs no neighbour.
        return fours * (((rest_x > 0) >= RIGHT) & ((rest_y > 0) >= DOWN))

    def leaves(recipes: Recipes) -> Leaves:
        rows = joined(root.leaves[recipes][..., None]).view(np.uint32)[:, top % LEAF :][:, :LEAF, 0]
        return (rows >> left % LEAF).astype(np.uint16)

    four = window(root, level, Rect(left >> level, top >> level, 2, 2)).ravel()
    return built(sink, four, level, split, leaves, None, memory), level


def _cells(leaves: Leaves) -> np.typing.NDArray[np.uint8]:
    return np.unpackbits(leaves[:, :, None].view(np.uint8), axis=2, bitorder="little")
