"""Converting coordinates between a board with joined edges and the unrolled plane.

*Joined edges* are those of a torus, Klein bottle, cross-surface or sphere. Unrolling surrounds the
board with copies of itself, which may be shifted, flipped or turned. A `BoardImage` describes one
copy.
"""

import numpy as np

from glife.core import Rect, Topology, rect_from_corners
from glife.core.grid import Ints, Mask
from glife.core.topology import BoardImage, board_images


def copy_to_board(image: BoardImage, xs: Ints, ys: Ints) -> tuple[Ints, Ints]:
    """Return the board coordinates of the cells that the copy `image` shows at these positions."""
    us, vs = (ys, xs) if image.swap else (xs, ys)
    return image.sign_x * us + image.dx, image.sign_y * vs + image.dy


def board_to_copy(image: BoardImage, xs: Ints, ys: Ints) -> tuple[Ints, Ints]:
    """Return the positions at which the copy `image` shows these cells of the board."""
    us = image.sign_x * (xs - image.dx)
    vs = image.sign_y * (ys - image.dy)
    return (vs, us) if image.swap else (us, vs)


def copy_rect_to_board(image: BoardImage, rect: Rect) -> Rect:
    """Return, in board coordinates, the rectangle that the copy `image` shows in `rect`."""
    corner_xs = np.array([rect.x, rect.right - 1])
    corner_ys = np.array([rect.y, rect.bottom - 1])
    xs, ys = copy_to_board(image, corner_xs, corner_ys)
    left, right = xs.tolist()
    top, bottom = ys.tolist()
    return rect_from_corners(left, top, right, bottom)


def wrap_to_board(topology: Topology, xs: Ints, ys: Ints) -> tuple[Ints, Ints]:
    """Return the board coordinates of positions that lie on the board or in an adjacent copy."""
    for image in board_images(topology)[1:]:
        board_xs, board_ys = copy_to_board(image, xs, ys)
        in_this_copy = is_inside(topology.rect, board_xs, board_ys)
        xs = np.where(in_this_copy, board_xs, xs)
        ys = np.where(in_this_copy, board_ys, ys)
    return xs, ys


def is_inside(rect: Rect, xs: Ints, ys: Ints) -> Mask:
    """Return whether each position lies in `rect`."""
    return (xs >= rect.x) & (xs < rect.right) & (ys >= rect.y) & (ys < rect.bottom)
