"""A universe at rest: what a file holds, what an engine saves, and what is behind a Pattern."""

import functools
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from glife.core.blocks import Blocks
from glife.core.cells import Cells, spelled_out
from glife.core.combining import odd_population, recoloured
from glife.core.rect import Rect
from glife.core.rule import LIFE, Rule, has_history
from glife.core.topology import Topology


class Label(NamedTuple):
    """What people say about a pattern."""

    name: str = ""
    author: str = ""
    comments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    """`extent` is the rectangle that the source drew, dead margins included, if it drew one."""

    cells: Cells = field(default_factory=Blocks.empty)
    rule: Rule = LIFE
    topology: Topology = field(default_factory=Topology)
    generation: int = 0
    extent: Rect | None = None
    label: Label = field(default_factory=Label)

    @functools.cached_property
    def live(self) -> Cells:
        """The cells without the marks of a History or Super rule, whose live ones become state 1.

        Under any other rule they are all the cells.
        """
        if not has_history(self.rule):
            return self.cells
        return recoloured(self.cells, [state % 2 for state in range(self.rule.states)])

    @property
    def population(self) -> int:
        return odd_population(self.cells) if has_history(self.rule) else self.cells.population

    @property
    def bounds(self) -> Rect | None:
        return self.cells.bounds

    @property
    def frame(self) -> Rect | None:
        """The extent, grown to hold any cell that strays from it."""
        return self.extent.union(self.bounds) if self.extent else self.bounds

    @property
    def extent_with_margins(self) -> Rect | None:
        """The extent, if it has dead margins. A board can be made of them, so a save keeps them."""
        return self.extent if self.frame != self.bounds else None

    def to_array(self, rect: Rect) -> NDArray[np.uint8]:
        return self.clipped(rect).live.blocks().to_array(rect)

    def states(self, rect: Rect) -> NDArray[np.uint8]:
        return spelled_out(self.cells.clipped(rect)).to_array(rect)

    def moved(self, dx: int, dy: int) -> Self:
        extent = self.extent and self.extent.moved(dx, dy)
        return replace(self, cells=self.cells.moved(dx, dy), extent=extent)

    def clipped(self, rect: Rect) -> Self:
        return replace(self, cells=self.cells.clipped(rect), extent=rect)

    def normalised(self) -> Self:
        """Without dead margins, and with the top-left corner at (0, 0)."""
        x, y, _, _ = self.bounds or (0, 0, 0, 0)
        return replace(self, extent=None).moved(-x, -y)

    def turned(self, quarters: int) -> Self:
        """Clockwise, keeping the frame's top-left corner."""
        turns = quarters % 4
        return self._oriented(swap=turns % 2 == 1, flip_x=turns in (1, 2), flip_y=turns in (2, 3))

    def flipped(self, axis: str) -> Self:
        return self._oriented(swap=False, flip_x=axis == "x", flip_y=axis == "y")

    def _oriented(self, *, swap: bool, flip_x: bool, flip_y: bool) -> Self:
        if (frame := self.frame) is None:
            return self
        cells, (x, y, width, height) = self.cells, frame
        if swap:
            cells, (x, y, width, height) = cells.transposed(), (y, x, height, width)
        if flip_x:
            cells, x = cells.mirrored_x(), -x - width
        if flip_y:
            cells, y = cells.mirrored_y(), -y - height
        extent = self.extent and Rect(frame.x, frame.y, width, height)
        return replace(self, cells=cells.moved(frame.x - x, frame.y - y), extent=extent)
