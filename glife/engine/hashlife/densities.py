"""Counting a tree's cells for the renderer. Only the distinct squares in view are looked into."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, bits, spanning
from glife.core.grid import Ints
from glife.core.trees import Root, reading
from glife.core.trees.root import LEAF, LEAF_LEVEL, TILE_LEVEL, Numbers
from glife.engine.densities import MOST_BOXED

if TYPE_CHECKING:
    from glife.gl import Surface

_PATCH_LEVELS = 4  # The view is cut into patches of 16 x 16 squares.


class TreeDensities:
    """`present` gives the cells' revision and their root."""

    def __init__(self, present: Callable[[], tuple[int, Root]]) -> None:
        self._present = present
        self._boxed: tuple[int, Ints | None] | None = None

    @property
    def revision(self) -> int:
        return self._present()[0]

    def live_boxes(self) -> Ints | None:
        revision, root = self._present()
        if not self._boxed or self._boxed[0] != revision:
            self._boxed = revision, _tile_boxes(root)
        return self._boxed[1]

    def count(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        patches: NDArray[np.int32] | None,
        most: int | None,
    ) -> bool:
        root, above = self._present()[1], level + _PATCH_LEVELS
        corners = squares.x, squares.y, squares.right - 1, squares.bottom - 1
        area = spanning(*(at >> _PATCH_LEVELS for at in corners))
        draw = functools.partial(_counts, root, level)
        drawn = reading.pictures(
            root, reading.window(root, above, area), above, max(level, LEAF_LEVEL), draw
        )
        side = 2**_PATCH_LEVELS
        rows = drawn.reshape(area.height, area.width, side, side).transpose(0, 2, 1, 3)
        whole = rows.reshape(area.height * side, area.width * side)
        target.write(
            whole[squares.y % side :, squares.x % side :][: squares.height, : squares.width]
        )
        return True

    def release(self) -> None:
        """It holds nothing."""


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


def _tile_boxes(root: Root) -> Ints | None:
    if not (found := reading.placed(root, TILE_LEVEL, MOST_BOXED)):
        return None
    tiles, places = np.unique(found[0], return_inverse=True)
    words = reading.words_of(root, tiles, TILE_LEVEL)
    across, down = (
        bits.unpacked(np.bitwise_or.reduce(words, axis=1)),
        (words[..., 0] | words[..., 1]) > 0,
    )
    lows = [lines.argmax(axis=1) for lines in (across, down)]
    highs = [2**TILE_LEVEL - 1 - lines[:, ::-1].argmax(axis=1) for lines in (across, down)]
    return np.array(lows + highs)[:, places] + (np.array(found[1:] * 2) << TILE_LEVEL)
