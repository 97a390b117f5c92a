"""The cells that the drawing tools cover, as horizontal runs."""

from typing import NamedTuple

import numpy as np

from glife.core import Blocks, Rect, rect_from_corners
from glife.core.grid import Ints
from glife.system import InputError

Cell = tuple[int, int]  # A cell's x and y.

# The longest side of a shape, in cells. A drag across a zoomed-out view could span billions.
_MAX_SHAPE_SIDE = 2**21
_BEYOND_ANY_COORDINATE = 2**62  # A stand-in for infinity, when taking minima and maxima.


class Runs(NamedTuple):
    """Horizontal runs of cells, as arrays of each run's leftmost cell and its length."""

    xs: Ints
    ys: Ints
    lengths: Ints

    @property
    def bounds(self) -> Rect:
        """The smallest rectangle round the runs."""
        last_x = int((self.xs + self.lengths).max()) - 1
        return rect_from_corners(int(self.xs.min()), int(self.ys.min()), last_x, int(self.ys.max()))

    def blocks(self) -> Blocks:
        """Return the cells that the runs cover, as a sparse bitmap."""
        return Blocks.from_runs(*self)


def stroke(start: Cell, end: Cell, size: int = 1) -> Runs:
    """Return a gapless line from `start` to `end`, drawn with a round tip `size` cells wide."""
    dx = end[0] - start[0]
    dy = end[1] - start[1]
    steps = max(abs(dx), abs(dy), 1)
    require_drawable(steps)
    along = np.arange(steps + 1)
    # Each offset is along * d / steps, rounded to the nearest cell in whole numbers.
    xs = start[0] + (2 * along * dx + steps) // (2 * steps)
    ys = start[1] + (2 * along * dy + steps) // (2 * steps)
    tip = ellipse(Rect(-(size // 2), -(size // 2), size, size), filled=True)
    return sweep(tip, xs, ys)


def sweep(tip: Runs, xs: Ints, ys: Ints) -> Runs:
    """Return the cells that a round `tip` covers as its cell (0, 0) moves along a straight line."""
    line = _row_spans([Runs(xs, ys, np.ones_like(xs))])
    swept_rows = [
        Runs(line.xs + x, line.ys + y, line.lengths + length - 1)
        for x, y, length in zip(*tip, strict=True)
    ]
    return _row_spans(swept_rows)


def rectangle(rect: Rect, filled: bool) -> Runs:
    """Return a rectangle, filled or as an outline."""
    require_drawable(max(rect.width, rect.height))
    return _runs_from_insets(rect, np.zeros(rect.height, np.int64), filled)


def ellipse(rect: Rect, filled: bool) -> Runs:
    """Return the ellipse that touches all four sides of `rect`, filled or as an outline."""
    require_drawable(max(rect.width, rect.height))
    unit_ys = (2 * np.arange(rect.height) + 1) / rect.height - 1  # Row centres, from -1 to 1.
    insets = np.round(rect.width / 2 * (1 - np.sqrt(1 - unit_ys**2))).astype(np.int64)
    return _runs_from_insets(rect, np.minimum(insets - insets.min(), (rect.width - 1) // 2), filled)


def _runs_from_insets(rect: Rect, insets: Ints, filled: bool) -> Runs:
    """Return the shape whose rows begin and end `insets` cells in from the sides of `rect`."""
    ys = rect.y + np.arange(rect.height)
    lengths = rect.width - 2 * insets
    if filled:
        return Runs(rect.x + insets, ys, lengths)
    # The outline reaches inwards to meet whichever neighbouring row is narrower.
    padded = np.pad(insets, 1, constant_values=rect.width)
    outline_widths = np.clip(np.maximum(padded[:-2], padded[2:]) - insets, 1, (lengths + 1) // 2)
    xs = np.concatenate([rect.x + insets, rect.right - insets - outline_widths])
    return Runs(xs, np.tile(ys, 2), np.tile(outline_widths, 2))


def _row_spans(shapes: list[Runs]) -> Runs:
    """Return one run for each row, from the leftmost cell in any of `shapes` to the rightmost."""
    top = min(int(shape.ys.min()) for shape in shapes)
    height = max(int(shape.ys.max()) for shape in shapes) - top + 1
    lefts = np.full(height, _BEYOND_ANY_COORDINATE)
    rights = np.full(height, -_BEYOND_ANY_COORDINATE)
    for xs, ys, lengths in shapes:
        np.minimum.at(lefts, ys - top, xs)
        np.maximum.at(rights, ys - top, xs + lengths)
    return Runs(lefts, top + np.arange(height), rights - lefts)


def require_drawable(length: int) -> None:
    """Raise an InputError if a shape with a side of `length` cells is too large to draw."""
    if length > _MAX_SHAPE_SIDE:
        raise InputError(f"a stroke can be at most {_MAX_SHAPE_SIDE:,} cells long; zoom in to draw")
