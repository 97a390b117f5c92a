"""The cells that the drawing tools cover when the cells are hexagons, as horizontal runs.

Each shape is what it looks like on screen: a line is straight, a rectangle is upright, and a brush
is round. `across` is a distance on screen to the right of a shape's first cell, in cell widths.
"""

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.core.hexagons import ROW_HEIGHT, nearest_cell, shear
from glife.editor.shapes import Cell, Runs, require_drawable, sweep


def stroke(start: Cell, end: Cell, size: int = 1) -> Runs:
    """Return a gapless line from `start` to `end`, drawn with a round tip `size` cells wide."""
    dx = end[0] - start[0]
    dy = end[1] - start[1]
    steps = max(abs(dx), abs(dy), abs(dx - dy), 1)
    require_drawable(steps)
    along = np.arange(steps + 1)
    xs, ys = nearest_cell(along * dx, along * dy, steps)
    return sweep(_round_tip(size), start[0] + xs, start[1] + ys)


def rectangle(start: Cell, end: Cell, filled: bool) -> Runs:
    """Return the upright rectangle that has these cells in two corners, filled or as an outline."""
    rows, middle, half_width = _measure(start, end)
    return _runs_between(start, rows, middle, np.full(len(rows), half_width), filled)


def ellipse(start: Cell, end: Cell, filled: bool) -> Runs:
    """Return the ellipse that touches all four sides of `rectangle`, filled or as an outline."""
    rows, middle, half_width = _measure(start, end)
    unit_ys = (2 * np.arange(len(rows)) + 1) / len(rows) - 1  # Row centres, from -1 to 1.
    half_widths = half_width * np.sqrt(1 - unit_ys**2)
    return _runs_between(start, rows, middle, half_widths, filled)


def _round_tip(size: int) -> Runs:
    """Return a disc `size` cells wide, round cell (0, 0) or, if `size` is even, its top corner."""
    dy, dx = np.mgrid[-size : size + 1, -size : size + 1]
    across, down = shear(dx, dy)
    centre_down = 0 if size % 2 else -2 / 3 * ROW_HEIGHT
    inside = np.hypot(across, down - centre_down) <= size / 2
    rows = np.flatnonzero(inside.any(axis=1))
    return Runs(inside[rows].argmax(axis=1) - size, rows - size, inside[rows].sum(axis=1))


def _measure(start: Cell, end: Cell) -> tuple[Ints, float, float]:
    """Return a shape's rows, counted from `start`, its middle across, and half its width."""
    dy = end[1] - start[1]
    across, _ = shear(end[0] - start[0], dy)
    require_drawable(max(int(abs(across)), abs(dy)) + 1)
    # The extra quarter of a cell on each side reaches no further centre.
    return np.arange(min(dy, 0), max(dy, 0) + 1), across / 2, abs(across) / 2 + 0.25


def _runs_between(
    start: Cell, rows: Ints, middle: float, half_widths: NDArray[np.float64], filled: bool
) -> Runs:
    """Return the cells whose centres are within each row's half width of `middle`.

    `rows` count from `start`. A row that is too narrow to hold a centre gets the nearest.
    """
    middles = middle + rows / 2
    lefts = np.ceil(middles - half_widths).astype(np.int64)
    rights = np.floor(middles + half_widths).astype(np.int64) + 1
    is_empty = lefts >= rights
    lefts[is_empty] = np.floor(middles[is_empty] + 0.5)
    rights[is_empty] = lefts[is_empty] + 1
    ys = start[1] + rows
    if filled:
        return Runs(start[0] + lefts, ys, rights - lefts)

    # The outline is the cells that lack a neighbour. Those above are at x - 1 and x, and those
    # below at x and x + 1. In the first and the last row, every cell lacks one.
    inner_lefts = rights.copy()
    inner_rights = lefts.copy()
    inner_lefts[1:-1] = np.maximum.reduce([lefts[:-2] + 1, lefts[1:-1] + 1, lefts[2:]])
    inner_rights[1:-1] = np.minimum.reduce([rights[:-2], rights[1:-1] - 1, rights[2:] - 1])
    left_lengths = np.minimum(inner_lefts, rights) - lefts
    right_lengths = rights - np.maximum(inner_rights, lefts)
    xs = start[0] + np.concatenate([lefts, rights - right_lengths])
    return Runs(xs, np.tile(ys, 2), np.concatenate([left_lengths, right_lengths]))
