"""Counting a tree's cells for the renderer. Only the distinct squares in view are looked into."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, blocks, spanning
from glife.core.grid import Ints
from glife.core.trees import Root, Tree, glyphs, operations
from glife.core.trees.nodes import LEAF, LEAF_LEVEL, TILE_LEVEL, Numbers
from glife.engine.densities import MOST_BOXED, Weights

if TYPE_CHECKING:
    from glife.gl import Surface

_PATCH_LEVELS = 4  # The view is cut into patches of 16 x 16 squares.


class TreeDensities:
    """`present` gives the cells' revision and their tree."""

    def __init__(self, present: Callable[[], tuple[int, Tree]]) -> None:
        self._present = present
        self._boxed: tuple[int, Ints | None] | None = None

    @property
    def revision(self) -> int:
        return self._present()[0]

    def live_boxes(self) -> Ints | None:
        revision, tree = self._present()
        if not self._boxed or self._boxed[0] != revision:
            self._boxed = revision, _tile_boxes(tree)
        return self._boxed[1]

    def count(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        patches: NDArray[np.int32] | None,
        most: int | None,
    ) -> bool:
        root = self._present()[1].root
        target.write(_view(root, level, squares, functools.partial(_counts, root, level)))
        return True

    def tint(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        patches: NDArray[np.int32] | None,
        weights: Weights,
    ) -> None:
        root, level = self._present()[1].root, level + glyphs.SHIFT
        draw = functools.partial(_tints, root, level, weights)
        target.write(_view(root, level, squares, draw)[..., None].view(np.float32))

    def release(self) -> None:
        """It holds nothing."""


def _view(
    root: Root, level: int, squares: Rect, draw: Callable[[Numbers], NDArray[Any]]
) -> NDArray[Any]:
    above, side = level + _PATCH_LEVELS, 2**_PATCH_LEVELS
    corners = squares.x, squares.y, squares.right - 1, squares.bottom - 1
    area = spanning(*(at >> _PATCH_LEVELS for at in corners))
    drawn = operations.pictures(
        root, operations.window(root, above, area), above, max(level, LEAF_LEVEL), draw
    )
    rows = drawn.reshape(area.height, area.width, side, side).transpose(0, 2, 1, 3)
    whole = rows.reshape(area.height * side, area.width * side)
    return whole[squares.y % side :, squares.x % side :][: squares.height, : squares.width]


def _tints(
    root: Root, level: int, weights: NDArray[np.float32], squares: Numbers
) -> NDArray[np.void]:
    """As `_counts`, where each item is four floats."""
    if level >= LEAF_LEVEL:
        sums = _sums(root, level, weights, squares)[:, None, None]
    else:
        side = 2 ** (level - glyphs.SHIFT)
        each = weights[glyphs.states_of(root.leaves[squares])]
        sums = each.reshape(-1, 4 // side, side, 4 // side, side, 4).sum(axis=(2, 4))
    return np.ascontiguousarray(sums, np.float32).view("V16")[..., 0]


def _sums(root: Root, level: int, weights: NDArray[np.float32], squares: Numbers) -> NDArray[Any]:
    if level == LEAF_LEVEL:
        return np.asarray(weights[glyphs.states_of(root.leaves[squares])].sum((1, 2), np.float64))
    quarters, places = np.unique(root.quarters(squares, level).ravel(), return_inverse=True)
    return np.asarray(_sums(root, level - 1, weights, quarters)[places].reshape(-1, 4, 4).sum(1))


def _counts(root: Root, level: int, squares: Numbers) -> NDArray[np.float32]:
    """As [square, y, x]. Below a leaf's level they are leaves, counted in smaller squares."""
    if level >= LEAF_LEVEL:
        return root.populations(squares, level).astype(np.float32)[:, None, None]
    side = 2**level
    masks = ((2**side - 1) << np.arange(0, LEAF, side)).astype(np.uint16)
    in_rows = np.bitwise_count(root.leaves[squares][:, :, None] & masks)
    return functools.reduce(np.add, (in_rows[:, row::side] for row in range(side))).astype(
        np.float32
    )


def _tile_boxes(tree: Tree) -> Ints | None:
    root, level = tree.root, TILE_LEVEL + tree.shift
    if not (found := operations.placed(root, level, MOST_BOXED // 4**tree.shift)):
        return None
    tiles, places = np.unique(found[0], return_inverse=True)
    if tree.shift:
        states = glyphs.pictures(root, tiles, level)
        across, down = states.max(axis=1) > 0, states.max(axis=2) > 0
    else:
        words = operations.words_of(root, tiles, level)
        across = blocks.unpacked(np.bitwise_or.reduce(words, axis=1)) > 0
        down = (words[..., 0] | words[..., 1]) > 0
    lows = [lines.argmax(axis=1) for lines in (across, down)]
    highs = [2**TILE_LEVEL - 1 - lines[:, ::-1].argmax(axis=1) for lines in (across, down)]
    return np.array(lows + highs)[:, places] + (np.array(found[1:] * 2) << TILE_LEVEL)
