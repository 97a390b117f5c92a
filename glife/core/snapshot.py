"""`Snapshot`, the immutable state of a universe at one generation.

Files are read into snapshots, engines load and save them, and the public `Pattern` wraps one.

Golly's History and Super rules, such as LifeHistory, add states to a two-state rule. Their odd
states are alive, and their even states are dead.

Under a Margolus or triangular rule, every method here but `moved` keeps the cells *aligned*, as
`core/alignment.py` explains. That can leave them one cell from where it says.
"""

import functools
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from glife.core.alignment import aligned_corner, aligned_move, frame_for_reorienting
from glife.core.blocks import Blocks
from glife.core.cells import Cells, expand
from glife.core.combining import map_states, odd_state_population
from glife.core.rect import Rect
from glife.core.rule import LIFE, Rule, has_history
from glife.core.topology import Topology


class Metadata(NamedTuple):
    """A pattern's metadata: its name, its author and the comments in its file."""

    name: str = ""
    author: str = ""
    comments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    """Immutable cells, with their rule, topology, generation and metadata."""

    cells: Cells = field(default_factory=Blocks.empty)
    rule: Rule = LIFE
    topology: Topology = field(default_factory=Topology)
    generation: int = 0
    # The rectangle that the pattern was given as, such as the size in an RLE header or a selection.
    # It may have *dead margins*, which are empty rows and columns round the cells. It is None if
    # the pattern came with no rectangle.
    extent: Rect | None = None
    # The default is a class attribute, so an old pickle that lacks this field gets it too.
    metadata: Metadata = Metadata()  # noqa: RUF009 - it is a tuple.

    @functools.cached_property
    def live_cells(self) -> Cells:
        """The cells, with a History or Super rule's states reduced to 1 (alive) and 0 (dead).

        Under any other rule the cells are unchanged.
        """
        if not has_history(self.rule):
            return self.cells
        return map_states(self.cells, [state % 2 for state in range(self.rule.states)])

    @property
    def population(self) -> int:
        """The number of cells not in state 0, or under History or Super, in an odd state."""
        return odd_state_population(self.cells) if has_history(self.rule) else self.cells.population

    @property
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the cells of any state but 0, or None if there are none."""
        return self.cells.bounds

    @property
    def frame(self) -> Rect | None:
        """The smallest rectangle that holds both the extent, if there is one, and all the cells.

        It is None if there is no extent and there are no cells.
        """
        return self.extent.union(self.bounds) if self.extent else self.bounds

    @property
    def extent_with_margins(self) -> Rect | None:
        """The extent if it has dead margins, and otherwise None.

        A saved file keeps such an extent, since it can later set the size of a bounded grid.
        """
        return self.extent if self.frame != self.bounds else None

    def to_array(self, rect: Rect) -> NDArray[np.uint8]:
        """Return the live cells of `rect` as a dense [y, x] array of 0 and 1."""
        return self.clipped(rect).live_cells.blocks().to_array(rect)

    def states(self, rect: Rect) -> NDArray[np.uint8]:
        """Return the states in `rect` as a dense [y, x] array."""
        return expand(self.cells.clipped(rect)).to_array(rect)

    def moved(self, dx: int, dy: int) -> Self:
        """Return the snapshot with its cells and extent `dx` to the right and `dy` down."""
        extent = self.extent and self.extent.moved(dx, dy)
        return replace(self, cells=self.cells.moved(dx, dy), extent=extent)

    def transferred(self, topology: Topology, dx: int = 0, dy: int = 0) -> Self:
        """Return the snapshot on another board, after the aligned move nearest to (dx, dy).

        No cell is dropped, even if it lies off that board.
        """
        target = replace(self, topology=topology)
        move = aligned_move(dx, dy, self, target, self.bounds)
        return target.moved(*move) if any(move) else target

    def clipped(self, rect: Rect) -> Self:
        """Return the snapshot with only the cells inside `rect`, which becomes its extent."""
        return replace(self, cells=self.cells.clipped(rect), extent=rect)

    def normalised(self) -> Self:
        """Return the snapshot without dead margins, and with its top-left corner at (0, 0)."""
        x, y, _, _ = self.bounds or (0, 0, 0, 0)
        # A move within one board and generation is aligned just if it is so on the plane.
        x, y = aligned_corner(x, y, Snapshot(rule=self.rule))
        return replace(self, extent=None).moved(-x, -y)

    def turned(self, quarter_turns: int) -> Self:
        """Return the snapshot rotated clockwise, keeping the top-left corner of `frame`."""
        turns = quarter_turns % 4
        return self._reorient(
            transpose=turns % 2 == 1, flip_x=turns in (1, 2), flip_y=turns in (2, 3)
        )

    def flipped(self, axis: str) -> Self:
        """Return the snapshot mirrored within `frame`: left-right for "x", top-bottom for "y"."""
        return self._reorient(transpose=False, flip_x=axis == "x", flip_y=axis == "y")

    def _reorient(self, *, transpose: bool, flip_x: bool, flip_y: bool) -> Self:
        """Transpose and then mirror the cells as asked, keeping the top-left corner of `frame`."""
        if self.frame is None:
            return self
        frame = frame_for_reorienting(self.frame, self, transpose=transpose)
        cells = self.cells
        if transpose:
            cells = cells.transposed()
        if flip_x:
            cells = cells.mirrored_x()
        if flip_y:
            cells = cells.mirrored_y()

        def reoriented(rect: Rect) -> Rect:
            x, y, width, height = rect
            if transpose:
                x, y = y, x
                width, height = height, width
            return Rect(-x - width if flip_x else x, -y - height if flip_y else y, width, height)

        x, y, _, _ = reoriented(frame)
        extent = self.extent and reoriented(self.frame)
        return replace(self, cells=cells, extent=extent).moved(frame.x - x, frame.y - y)
