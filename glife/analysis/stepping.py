"""Long looks go a little at a time, so that their caller can show progress or give up."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np

from glife.core import Rect, Snapshot, Topology, spanning
from glife.core.grid import Ints, Mask
from glife.core.topology import Image, images
from glife.engine import ANSWER_WITHIN, Engine

# Called after each small piece of work. It may raise, to stop the work.
Tick = Callable[[], None]
Report = Callable[[float], None]  # The same, with the share that is done.

FURTHEST_LEAP = 2**40
PIECE = 19  # Generations. Less than a collision lasts, and a prime, so that every phase is met.


@contextlib.contextmanager
def put_back(engine: Engine, saved: Snapshot | None = None) -> Iterator[Snapshot]:
    """However a look ends, the engine is afterwards as it was, which may be `saved` already."""
    start = saved or engine.save()
    try:
        yield start
    finally:
        engine.restore(start)


def step_in_pieces(engine: Engine, generations: int, tick: Tick) -> None:
    for done in range(0, generations, PIECE):
        engine.step(min(PIECE, generations - done))
        tick()


def leap(engine: Engine, generations: int, tick: Tick) -> None:
    """As one step, which for HashLife is far less work than its pieces."""
    while generations:
        generations -= engine.advance(generations, ANSWER_WITHIN)
        tick()


# Going between a board and the plane on which its joined edges are unrolled.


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
