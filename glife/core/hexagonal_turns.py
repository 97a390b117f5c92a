"""Turning and mirroring a pattern whose cells are hexagons, as it is drawn on screen.

The image of a rectangle of cells is no rectangle, so a result has no dead margins. The middle of
the cells' bounding box stays where it was. So any turns and flips that add up to nothing, such as
six turns, put every cell back. A quadtree is expanded, since its squares do not survive a shear.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glife.core import grid
from glife.core.blocks import BLOCK, Blocks
from glife.core.cells import Cells
from glife.core.planes import from_planes
from glife.core.snapshot import Snapshot

_ROW_NUMBERS = np.arange(BLOCK, dtype=np.uint64)  # Of the rows in one block.


def turn_hexagons(pattern: Snapshot, sixths: int, guide: Snapshot | None = None) -> Snapshot:
    """Return the pattern rotated clockwise by so many turns of 60 degrees.

    With a `guide`, each cell goes where it would go if it were a cell of that pattern.
    """
    half_turns, remainder = divmod(sixths % 6, 3)

    def turn(cells: Cells) -> Cells:
        # Two reflections whose axes are 30 degrees apart make a turn of 60.
        for _ in range(remainder):
            cells = _shear(cells.transposed()).mirrored_x()
        return cells.mirrored_x().mirrored_y() if half_turns else cells

    return _map_about_middle(pattern, turn, guide or pattern)


def flip_hexagons(pattern: Snapshot, axis: str, guide: Snapshot | None = None) -> Snapshot:
    """Return the pattern's mirror image: left to right for "x", and top to bottom for "y".

    With a `guide`, each cell goes where it would go if it were a cell of that pattern.
    """

    def flip(cells: Cells) -> Cells:
        sheared = _shear(cells)
        return sheared.mirrored_x() if axis == "x" else sheared.mirrored_y()

    return _map_about_middle(pattern, flip, guide or pattern)


def _map_about_middle(
    pattern: Snapshot, change: Callable[[Cells], Cells], guide: Snapshot
) -> Snapshot:
    """Apply `change` to the cells, with the move that puts the middle of `guide` back."""
    old = guide.bounds
    if old is None:
        return pattern
    # Near the origin, a shear cannot carry the cells out of the range of coordinates.
    middle_x = old.x + old.width // 2
    middle_y = old.y + old.height // 2
    cells = change(pattern.cells.moved(-middle_x, -middle_y))
    guide_cells = cells if guide is pattern else change(guide.cells.moved(-middle_x, -middle_y))
    new = guide_cells.bounds
    assert new is not None
    cells = cells.moved(middle_x - new.x - new.width // 2, middle_y - new.y - new.height // 2)
    return replace(pattern, cells=cells, extent=pattern.extent and cells.bounds)


def _shear(cells: Cells) -> Cells:
    """Return the cells with each moved from (x, y) to (x - y, y)."""
    return from_planes(map(_shear_plane, cells.planes()))


def _shear_plane(plane: Blocks) -> Blocks:
    """Shear one bitmap. Each block's cells land in two blocks that are side by side."""
    columns, rows = grid.split_keys(plane.keys)
    kept = plane.rows >> _ROW_NUMBERS
    carried = plane.rows << np.uint64(1) << _ROW_NUMBERS[::-1]
    right = Blocks.from_unsorted(grid.make_keys(columns - rows, rows), kept)
    left = Blocks.from_unsorted(grid.make_keys(columns - rows - 1, rows), carried)
    return left | right
