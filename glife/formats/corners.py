"""Keeping Margolus and triangular patterns aligned in files that list cells from a corner.

RLE and the formats with no coordinates start at a *corner*, the top-left cell of their rectangle.
As in LifeViewer, a Margolus file's corner is that of a block in the first step, whatever position
the file gives. As in Golly, triangles point as their coordinates on the file's own board say.
`core/alignment.py` explains alignment.
"""

from dataclasses import replace

from glife.core import Rect, Snapshot, Topology
from glife.core.alignment import aligned_corner, aligned_move, has_alignment, has_blocks
from glife.core.placement import fit_aligned_cells, wrapped
from glife.core.rules.family import Offset


def align_as_read(
    pattern: Snapshot,
    file_topology: Topology,
    corner: Offset | None,
    corner_on_file_board: Offset | None,
    *,
    force: bool,
) -> Snapshot:
    """Move a pattern that was just read by up to one cell, so that it evolves as its file means.

    The pattern's board differs from `file_topology` if the caller gave one. `corner` is where the
    file's corner now is, or None if its format has only coordinates. `corner_on_file_board` is
    where that would be on the file's own board, or None for the same place. `force` accepts that
    cells are moved off the board.
    """
    x, y = corner or (0, 0)
    if corner and has_blocks(pattern.rule):
        source = Snapshot(rule=pattern.rule)
    else:
        source = Snapshot(rule=pattern.rule, topology=file_topology, generation=pattern.generation)
        file_x, file_y = corner_on_file_board or (x, y)
        x -= file_x
        y -= file_y
    bounds = pattern.bounds and pattern.bounds.moved(-x, -y)
    aligned_x, aligned_y = aligned_move(x, y, source, pattern, bounds)
    if (aligned_x, aligned_y) != (x, y):
        return fit_aligned_cells(pattern.moved(aligned_x - x, aligned_y - y), force=force)
    # This undoes the wrapping of `start_at_block`.
    may_be_wrapped = has_blocks(pattern.rule) and pattern.topology.kind == "torus"
    return fit_aligned_cells(pattern) if may_be_wrapped else pattern


def with_aligned_margin(pattern: Snapshot) -> Snapshot:
    """Return the pattern with any dead margin that its corner needs to be aligned.

    The margin is at most one row and one column, and may lie off the board.
    """
    frame = pattern.frame
    if not frame or not has_alignment(pattern.rule):
        return pattern
    x, y = aligned_corner(frame.x, frame.y, pattern)
    return replace(pattern, extent=frame.union(Rect(x, y, 1, 1)))


def start_at_block(pattern: Snapshot) -> Snapshot:
    """Return a Margolus pattern with its corner at that of a block, and any other unchanged.

    In odd generations a board's edges cut the blocks, so the corner may lie off the board. If the
    pattern is then larger than its torus, its first row or column is wrapped past the last.
    """
    if not has_blocks(pattern.rule):
        return pattern
    pattern = with_aligned_margin(pattern)
    frame = pattern.frame
    if not frame or pattern.topology.kind != "torus":
        return pattern
    board = pattern.topology.rect
    shifted = board.moved(int(frame.width > board.width), int(frame.height > board.height))
    if shifted == board:
        return pattern
    return with_aligned_margin(wrapped(pattern, shifted))
