"""The editor's rotations and reflections, which suit the lattice of the document's rule.

Each leaves the pattern's middle where it was, or as near as it can while the cells stay aligned.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Protocol

import numpy as np

from glife.core import Blocks, Rect, Rule, Snapshot, family_of
from glife.core.alignment import frame_for_reorienting, has_alignment, has_blocks
from glife.core.hexagonal_turns import flip_hexagons, turn_hexagons
from glife.system import InputError


class Transform(Protocol):
    """A rotation or a reflection."""

    def __call__(self, pattern: Snapshot, guide: Snapshot | None = None) -> Snapshot:
        """Return the pattern, transformed about its own middle or about that of `guide`.

        With a `guide`, each cell goes where it would go if it were a cell of that pattern.
        """


def turn(rule: Rule, direction: Literal[1, -1]) -> Transform:
    """Return a turn of 90 degrees, or 60 under a hexagonal rule. `direction` 1 is clockwise."""
    if family_of(rule).is_hexagonal:
        return lambda pattern, guide=None: turn_hexagons(pattern, direction, guide)
    if has_alignment(rule) and not has_blocks(rule):
        raise InputError(
            "this rule's cells are triangles, which a quarter turn would break; "
            "for a half turn, flip both ways"
        )
    return _square_transform(lambda pattern: _turn_squares(pattern, direction))


def flip(rule: Rule, axis: str) -> Transform:
    """Return a reflection: left to right for "x", and top to bottom for "y"."""
    if family_of(rule).is_hexagonal:
        return lambda pattern, guide=None: flip_hexagons(pattern, axis, guide)
    return _square_transform(lambda pattern: pattern.flipped(axis))


def _square_transform(reorient: Callable[[Snapshot], Snapshot]) -> Transform:
    """Return `reorient` as a transform. Where it puts a cell must depend only on the extent."""

    def transform(pattern: Snapshot, guide: Snapshot | None = None) -> Snapshot:
        if guide is None:
            return reorient(pattern)
        assert guide.frame is not None
        assert pattern.frame is not None
        # Within an extent that holds both, the two patterns keep their places relative to each
        # other. What remains is the move that puts the guide where it would go alone.
        both = replace(guide, extent=guide.frame.union(pattern.frame))
        guide_alone = reoriented_rect(guide.frame, guide)
        guide_with_both = reoriented_rect(guide.frame, both)
        cells = reorient(replace(both, cells=pattern.cells)).cells
        result = replace(pattern, cells=cells, extent=reoriented_rect(pattern.frame, both))
        return result.moved(guide_alone.x - guide_with_both.x, guide_alone.y - guide_with_both.y)

    def reoriented_rect(rect: Rect, within: Snapshot) -> Rect:
        """Return where `rect` goes when the pattern `within`, which holds it, is reoriented."""
        xs = np.array([rect.x, rect.right - 1])
        ys = np.array([rect.y, rect.bottom - 1])
        corners = reorient(replace(within, cells=Blocks.from_cells(xs, ys)))
        assert corners.bounds is not None
        return corners.bounds

    return transform


def _turn_squares(pattern: Snapshot, direction: Literal[1, -1]) -> Snapshot:
    """Return the pattern after a quarter turn, clockwise if `direction` is 1, about its middle."""
    assert pattern.extent is not None
    frame = frame_for_reorienting(pattern.extent, pattern, transpose=True)
    unit = family_of(pattern.rule).alignment
    # Rounding towards zero brings four turns, or a turn and its opposite, back to the start.
    shift = unit * int((frame.width - frame.height) / (2 * unit))
    return pattern.turned(direction).moved(shift, -shift)
