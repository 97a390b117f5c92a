"""Do geometry on many rectangles of cells at once.

`boxes` is always an array of [left, top, right, bottom][box], with all four sides inclusive.
"""

import numpy as np

from glife.core import Rect, Topology, grid
from glife.core.grid import Ints, Keys, Mask
from glife.core.topology import BoardImage, board_images
from glife.engine.gpu.table import TILE_SHIFT


def boxes_of_squares(keys: Keys, side: int) -> Ints:
    """Return the box of each of these squares, in a grid of squares of `side` cells."""
    columns, rows = grid.split_keys(keys)
    return np.stack([columns, rows, columns + 1, rows + 1]) * side - [[0], [0], [1], [1]]


def clip_boxes(boxes: Ints, rect: Rect) -> Ints:
    """Return the parts of the boxes in `rect`. A box that misses it comes out inverted: empty."""
    top_lefts = np.maximum(boxes[:2], [[rect.x], [rect.y]])
    bottom_rights = np.minimum(boxes[2:], [[rect.right - 1], [rect.bottom - 1]])
    return np.concatenate([top_lefts, bottom_rights])


def grow_boxes(boxes: Ints, margin: int) -> Ints:
    """Return the boxes with `margin` more cells on every side."""
    return boxes + margin * np.array([[-1], [-1], [1], [1]])


def is_nonempty(boxes: Ints) -> Mask:
    """Return which of the boxes hold at least one cell."""
    return (boxes[0] <= boxes[2]) & (boxes[1] <= boxes[3])


def is_near_edge(boxes: Ints, topology: Topology, margin: int) -> Mask:
    """Return which of the boxes would stick out of the board if they grew by `margin`."""
    inner = topology.rect.grown(-margin)
    past_sides = (boxes[0] < inner.x) | (boxes[2] >= inner.right)
    past_top_or_bottom = (boxes[1] < inner.y) | (boxes[3] >= inner.bottom)
    return (past_sides & bool(topology.width)) | (past_top_or_bottom & bool(topology.height))


def map_to_board(boxes: Ints, image: BoardImage) -> Ints:
    """Return the boxes of the board that these boxes show, where they lie in one of its images."""
    xs, ys = boxes[::2], boxes[1::2]
    if image.swap:
        xs, ys = ys, xs
    # A mirror exchanges a box's two ends, so a sign of -1 also reverses their order.
    left, right = (image.sign_x * xs + image.dx)[:: image.sign_x]
    top, bottom = (image.sign_y * ys + image.dy)[:: image.sign_y]
    return np.stack([left, top, right, bottom])


def squares_touched(boxes: Ints, shift: int) -> tuple[Ints, Ints, Ints]:
    """List each square of 2^shift cells a side that a box touches: box index, column and row."""
    left, top, right, bottom = boxes >> shift
    widths = right - left + 1
    square_counts = np.where(is_nonempty(boxes), widths * (bottom - top + 1), 0)
    box_indices, ranks = grid.enumerate_groups(square_counts)
    down, across = np.divmod(ranks, widths[box_indices])
    return box_indices, left[box_indices] + across, top[box_indices] + down


def tiles_across_joins(boxes: Ints, topology: Topology, reach: int) -> tuple[Ints, Keys]:
    """List each tile within `reach` cells of a box across a joined edge: box index and tile key."""
    grown = grow_boxes(boxes, reach)
    beyond = np.concatenate(
        [map_to_board(grown, image) for image in board_images(topology)[1:]], axis=1
    )
    indices, columns, rows = squares_touched(clip_boxes(beyond, topology.rect), TILE_SHIFT)
    return indices % max(boxes.shape[1], 1), grid.make_keys(columns, rows)
