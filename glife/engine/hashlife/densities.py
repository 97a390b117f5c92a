"""Counting a quadtree's cells for the renderer, as one pixel for each square of a grid.

A *square* of *level* n is 2^n x 2^n bits. A *subtree* is a node of the tree or a 16 x 16 leaf, and
`SquareIds` are the ids of subtrees. Only the distinct subtrees in view are counted. A cell is
one bit in a two-state tree, and 4 x 4 bits in a multi-state tree.

A multi-state pixel's colour is a weighted average of its cells' colours. `weights` has a row for
each state: its weight w, then w * red, w * green and w * blue. A square's *colour sum* is the total
of those rows over its cells.
"""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, blocks, rect_from_corners
from glife.core.grid import Ints
from glife.core.trees import Root, Tree, glyphs, operations
from glife.core.trees.nodes import LEAF, LEAF_LEVEL, TILE_LEVEL, SquareIds
from glife.engine.densities import MAX_BOXED_TILES, Weights

if TYPE_CHECKING:
    from glife.gl import Surface

# The view is assembled from *chunks*: nodes this many levels above a square, of 16 x 16 pixels.
_CHUNK_LEVELS = 4
_LEAF_SIDE_CELLS = LEAF >> glyphs.GLYPH_LEVEL  # The side of a multi-state tree's leaf, in cells.
_CHANNELS = 4  # The floats in a row of `weights`, and so in a colour sum.
_PACKED_CHANNELS = np.dtype("V16")  # A dtype that holds those four floats as one array item.


class TreeDensities:
    """The `Densities` protocol for a quadtree: the cell counts that the renderer draws.

    In its methods, `squares` is a rectangle measured in squares of 2^`level` x 2^`level` cells, and
    the texture `target` gets one pixel for each. `triangles` cover the occupied
    part of `target`. They are ignored, since a tree's empty parts cost nothing to count.

    `get_tree` returns a *revision*, a number that changes whenever the cells do, and the tree.
    """

    def __init__(self, get_tree: Callable[[], tuple[int, Tree]]) -> None:
        self._get_tree = get_tree
        self._boxes: Ints | None = None  # The last result of `live_boxes`.
        self._boxes_revision: int | None = None

    @property
    def revision(self) -> int:
        revision, _ = self._get_tree()
        return revision

    def live_boxes(self) -> Ints | None:
        """Return bounding boxes that hold every live cell, or None if there would be too many."""
        revision, tree = self._get_tree()
        if revision != self._boxes_revision:
            self._boxes = _tile_boxes(tree)
            self._boxes_revision = revision
        return self._boxes

    def count(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        triangles: NDArray[np.int32] | None,
        max_recounted_tiles: int | None,
    ) -> bool:
        """Fill `target` with the population of each square in `squares`.

        Return whether every count is up to date, which here is always so. `max_recounted_tiles`,
        which lets other engines put off counting some of the changed cells, is ignored.
        """
        _, tree = self._get_tree()
        pixels_of = functools.partial(_population_pixels, tree.root, level)
        target.write(_assemble_pixels(tree.root, level, squares, pixels_of))
        return True

    def sum_weights(
        self,
        target: "Surface",
        level: int,
        squares: Rect,
        triangles: NDArray[np.int32] | None,
        weights: Weights,
    ) -> None:
        """Fill `target` with the colour sum of each square in `squares`."""
        _, tree = self._get_tree()
        tree_level = level + glyphs.GLYPH_LEVEL
        pixels_of = functools.partial(_colour_sum_pixels, tree.root, tree_level, weights)
        pixels = _assemble_pixels(tree.root, tree_level, squares, pixels_of)
        target.write(pixels[..., None].view(np.float32))

    def release(self) -> None:
        """Do nothing, since this holds nothing on the GPU."""


def _assemble_pixels(
    root: Root, level: int, squares: Rect, pixels_of: Callable[[SquareIds], NDArray[Any]]
) -> NDArray[Any]:
    """Return a [y, x] array with a pixel for each square of this level in the rectangle `squares`.

    `pixels_of` takes the ids of some subtrees of that level, and returns their pixels. Below a
    leaf's level, it takes the ids of leaves.
    """
    chunk_level = level + _CHUNK_LEVELS
    chunk_side = 2**_CHUNK_LEVELS
    edges = squares.x, squares.y, squares.right - 1, squares.bottom - 1
    area = rect_from_corners(*(edge >> _CHUNK_LEVELS for edge in edges))  # In chunks.
    chunks = operations.square_grid_for_area(root, chunk_level, area)
    pictures = operations.to_arrays(root, chunks, chunk_level, max(level, LEAF_LEVEL), pixels_of)
    rows = pictures.reshape(area.height, area.width, chunk_side, chunk_side).transpose(0, 2, 1, 3)
    pixels = rows.reshape(area.height * chunk_side, area.width * chunk_side)
    top = squares.y % chunk_side
    left = squares.x % chunk_side
    return pixels[top : top + squares.height, left : left + squares.width]


def _population_pixels(root: Root, level: int, subtrees: SquareIds) -> NDArray[np.float32]:
    """Return the populations of subtrees of this level, as [subtree, y, x] with one pixel each.

    Below a leaf's level, `subtrees` are leaves, and each has a pixel for every square in it.
    """
    if level >= LEAF_LEVEL:
        return root.populations(subtrees, level).astype(np.float32)[:, None, None]
    side = 2**level
    column_masks = ((2**side - 1) << np.arange(0, LEAF, side)).astype(np.uint16)
    row_counts = np.bitwise_count(root.leaves[subtrees][:, :, None] & column_masks)
    counts = functools.reduce(np.add, (row_counts[:, row::side] for row in range(side)))
    return counts.astype(np.float32)


def _colour_sum_pixels(
    root: Root, level: int, weights: Weights, subtrees: SquareIds
) -> NDArray[np.void]:
    """Return each subtree's colour sum, packed as one item, in a [subtree, y, x] array.

    Below a leaf's level, `subtrees` are leaves, and each has a pixel for every square in it.
    """
    if level >= LEAF_LEVEL:
        sums = _colour_sums(root, level, weights, subtrees)[:, None, None]
    else:
        side = 2 ** (level - glyphs.GLYPH_LEVEL)
        across = _LEAF_SIDE_CELLS // side
        cell_weights = weights[glyphs.decode_leaves(root.leaves[subtrees])]
        sums = cell_weights.reshape(-1, across, side, across, side, _CHANNELS).sum(axis=(2, 4))
    return np.ascontiguousarray(sums, np.float32).view(_PACKED_CHANNELS)[..., 0]


def _colour_sums(root: Root, level: int, weights: Weights, subtrees: SquareIds) -> NDArray[Any]:
    """Return the colour sum of each subtree of this level, as [subtree, 4]."""
    if level == LEAF_LEVEL:
        return np.asarray(
            weights[glyphs.decode_leaves(root.leaves[subtrees])].sum((1, 2), np.float64)
        )
    quarters, inverse = np.unique(root.quarters(subtrees, level).ravel(), return_inverse=True)
    quarter_sums = _colour_sums(root, level - 1, weights, quarters)[inverse]
    return np.asarray(quarter_sums.reshape(-1, 4, _CHANNELS).sum(axis=1))


def _tile_boxes(tree: Tree) -> Ints | None:
    """Return the bounding box of the cells in each occupied 128 x 128 tile, or None if too many.

    The array's four rows are the boxes' leftmost x, top y, rightmost x and bottom y, in cells.
    """
    root = tree.root
    level = TILE_LEVEL + tree.cell_level
    occupied = operations.occupied_squares_with_coordinates(
        root, level, MAX_BOXED_TILES // 4**tree.cell_level
    )
    if not occupied:
        return None
    numbers, columns, rows = occupied
    tiles, inverse = np.unique(numbers, return_inverse=True)
    if tree.cell_level:
        states = glyphs.to_state_arrays(root, tiles, level)
        has_cell_in_column = states.max(axis=1) > 0
        has_cell_in_row = states.max(axis=2) > 0
    else:
        words = operations.to_words(root, tiles, level)
        has_cell_in_column = blocks.unpack_bits(np.bitwise_or.reduce(words, axis=1)) > 0
        has_cell_in_row = (words[..., 0] | words[..., 1]) > 0
    axes = has_cell_in_column, has_cell_in_row
    firsts = [has_cell.argmax(axis=1) for has_cell in axes]
    lasts = [2**TILE_LEVEL - 1 - has_cell[:, ::-1].argmax(axis=1) for has_cell in axes]
    tile_corners = np.array([columns, rows, columns, rows]) << TILE_LEVEL
    return np.array(firsts + lasts)[:, inverse] + tile_corners
