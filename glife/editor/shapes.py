"""The cells that the drawing tools cover, as horizontal runs."""

from typing import NamedTuple

import numpy as np

from glife.core import Blocks, Rect
from glife.core.grid import Ints
from glife.system import InputError

Cell = tuple[int, int]

_LONGEST = 2**21  # Cells. A drag across a far view could otherwise ask for billions.


class Runs(NamedTuple):
    xs: Ints
    ys: Ints
    lengths: Ints

    def blocks(self) -> Blocks:
        return Blocks.from_runs(*self)


def stroke(start: Cell, end: Cell, size: int = 1) -> Runs:
    """A gapless line, drawn with a round tip `size` cells wide."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    steps = max(abs(dx), abs(dy), 1)
    _require_drawable(steps)
    along = np.arange(steps + 1)
    xs, ys = ((2 * along * d + steps) // (2 * steps) for d in (dx, dy))
    line = _hull([Runs(xs + start[0], ys + start[1], np.ones_like(xs))])
    tip = ellipse(Rect(-(size // 2), -(size // 2), size, size), filled=True)
    return _hull(
        [Runs(line.xs + x, line.ys + y, line.lengths + n - 1) for x, y, n in zip(*tip, strict=True)]
    )


def rectangle(rect: Rect, filled: bool) -> Runs:
    _require_drawable(max(rect.width, rect.height))
    return _rows(rect, np.zeros(rect.height, np.int64), filled)


def ellipse(rect: Rect, filled: bool) -> Runs:
    """The one that touches all four sides of `rect`."""
    _require_drawable(max(rect.width, rect.height))
    down = (2 * np.arange(rect.height) + 1) / rect.height - 1
    insets = np.round(rect.width / 2 * (1 - np.sqrt(1 - down**2))).astype(np.int64)
    return _rows(rect, np.minimum(insets - insets.min(), (rect.width - 1) // 2), filled)


def _rows(rect: Rect, insets: Ints, filled: bool) -> Runs:
    """A shape that is `insets` in from both sides of `rect`, row by row."""
    ys, lengths = rect.y + np.arange(rect.height), rect.width - 2 * insets
    if filled:
        return Runs(rect.x + insets, ys, lengths)
    # The outline reaches inwards to meet whichever neighbouring row is narrower.
    padded = np.pad(insets, 1, constant_values=rect.width)
    rims = np.clip(np.maximum(padded[:-2], padded[2:]) - insets, 1, (lengths + 1) // 2)
    xs = np.concatenate([rect.x + insets, rect.right - insets - rims])
    return Runs(xs, np.tile(ys, 2), np.tile(rims, 2))


def _hull(parts: list[Runs]) -> Runs:
    """One run for each row, from the leftmost cell of any part to the rightmost."""
    top = min(int(part.ys.min()) for part in parts)
    height = max(int(part.ys.max()) for part in parts) - top + 1
    lefts, rights = np.full(height, 2**62), np.full(height, -(2**62))
    for xs, ys, lengths in parts:
        np.minimum.at(lefts, ys - top, xs)
        np.maximum.at(rights, ys - top, xs + lengths)
    return Runs(lefts, top + np.arange(height), rights - lefts)


def _require_drawable(length: int) -> None:
    if length > _LONGEST:
        raise InputError(f"a stroke can be at most {_LONGEST:,} cells long; zoom in to draw")
