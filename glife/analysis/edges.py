"""Going between a board and the plane on which its joined edges are unrolled."""

import numpy as np

from glife.core import Rect, Topology, spanning
from glife.core.grid import Ints, Mask
from glife.core.topology import Image, images


def shown_by(image: Image, xs: Ints, ys: Ints) -> tuple[Ints, Ints]:
    """The board's cells that these places in a copy of it show."""
    us, vs = (ys, xs) if image.swap else (xs, ys)
    return image.sign_x * us + image.dx, image.sign_y * vs + image.dy


def showing(image: Image, xs: Ints, ys: Ints) -> tuple[Ints, Ints]:
    """Where a copy of the board shows these cells."""
    us, vs = image.sign_x * (xs - image.dx), image.sign_y * (ys - image.dy)
    return (vs, us) if image.swap else (us, vs)


def rect_shown_by(image: Image, rect: Rect) -> Rect:
    corners = np.array([[rect.x, rect.right - 1], [rect.y, rect.bottom - 1]])
    (left, right), (top, bottom) = (side.tolist() for side in shown_by(image, *corners))
    return spanning(left, top, right, bottom)


def folded(topology: Topology, xs: Ints, ys: Ints) -> tuple[Ints, Ints]:
    """Places on or beside the board, as cells of it."""
    for image in images(topology)[1:]:
        across, down = shown_by(image, xs, ys)
        here = inside(topology.rect, across, down)
        xs, ys = np.where(here, across, xs), np.where(here, down, ys)
    return xs, ys


def inside(rect: Rect, xs: Ints, ys: Ints) -> Mask:
    return (xs >= rect.x) & (xs < rect.right) & (ys >= rect.y) & (ys < rect.bottom)
