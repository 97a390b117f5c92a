"""Many rectangles at once: arrays of [left, top, right, bottom][box], all inclusive."""

import numpy as np

from glife.core import Rect, Topology, grid
from glife.core.grid import Ints, Keys, Mask
from glife.core.topology import Image, images
from glife.engine.gpu.table import TILE_SHIFT


def squares(keys: Keys, side: int) -> Ints:
    """The cells of each square of a grid."""
    columns, rows = grid.split_keys(keys)
    return np.stack([columns, rows, columns + 1, rows + 1]) * side - [[0], [0], [1], [1]]


def clipped(boxes: Ints, rect: Rect) -> Ints:
    """A box that misses `rect` ends up with its right before its left, or the like."""
    lows = np.maximum(boxes[:2], [[rect.x], [rect.y]])
    return np.concatenate([lows, np.minimum(boxes[2:], [[rect.right - 1], [rect.bottom - 1]])])


def grown(boxes: Ints, margin: int) -> Ints:
    return boxes + margin * np.array([[-1], [-1], [1], [1]])


def has_cells(boxes: Ints) -> Mask:
    return (boxes[0] <= boxes[2]) & (boxes[1] <= boxes[3])


def near_edge(boxes: Ints, topology: Topology, margin: int) -> Mask:
    """Which boxes, grown by `margin`, stick out of the board."""
    inner = topology.rect.grown(-margin)
    sides = (boxes[0] < inner.x) | (boxes[2] >= inner.right)
    ends = (boxes[1] < inner.y) | (boxes[3] >= inner.bottom)
    return (sides & bool(topology.width)) | (ends & bool(topology.height))


def carried(boxes: Ints, image: Image) -> Ints:
    """The cells that these boxes show, where they lie in `image`."""
    us, vs = (boxes[1::2], boxes[::2]) if image.swap else (boxes[::2], boxes[1::2])
    left, right = (image.sign_x * us + image.dx)[:: image.sign_x]
    top, bottom = (image.sign_y * vs + image.dy)[:: image.sign_y]
    return np.stack([left, top, right, bottom])


def covering(boxes: Ints, shift: int) -> tuple[Ints, Ints, Ints]:
    """Each square of side 2^shift that a box touches: which box, the column and the row."""
    left, top, right, bottom = boxes >> shift
    widths = right - left + 1
    owners, ranks = grid.expand(widths * (bottom - top + 1) * has_cells(boxes))
    down, across = np.divmod(ranks, widths[owners])
    return owners, left[owners] + across, top[owners] + down


def across_joins(boxes: Ints, topology: Topology, reach: int) -> tuple[Ints, Keys]:
    """Each tile within `reach` of a box by way of a joined edge: which box, and the tile."""
    around = grown(boxes, reach)
    beyond = np.concatenate([carried(around, image) for image in images(topology)[1:]], axis=1)
    owners, columns, rows = covering(clipped(beyond, topology.rect), TILE_SHIFT)
    return owners % max(boxes.shape[1], 1), grid.make_keys(columns, rows)
