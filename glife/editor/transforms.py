"""The editor's rotations and reflections, which suit the lattice of the document's rule.

Each leaves the pattern's middle where it was, or as near as it can while the cells stay aligned.
"""

from collections.abc import Callable
from typing import Literal

from glife.core import Rule, Snapshot, family_of
from glife.core.alignment import frame_for_reorienting, has_alignment, has_blocks
from glife.core.hexagonal_turns import flip_hexagons, turn_hexagons
from glife.system import InputError

Transform = Callable[[Snapshot], Snapshot]  # A rotation or a reflection.


def turn(rule: Rule, direction: Literal[1, -1]) -> Transform:
    """Return a turn of 90 degrees, or 60 under a hexagonal rule. `direction` 1 is clockwise."""
    if family_of(rule).is_hexagonal:
        return lambda pattern: turn_hexagons(pattern, direction)
    if has_alignment(rule) and not has_blocks(rule):
        raise InputError(
            "this rule's cells are triangles, which a quarter turn would break; "
            "for a half turn, flip both ways"
        )
    return lambda pattern: _turn_squares(pattern, direction)


def flip(rule: Rule, axis: str) -> Transform:
    """Return a reflection: left to right for "x", and top to bottom for "y"."""
    if family_of(rule).is_hexagonal:
        return lambda pattern: flip_hexagons(pattern, axis)
    return lambda pattern: pattern.flipped(axis)


def _turn_squares(pattern: Snapshot, direction: Literal[1, -1]) -> Snapshot:
    """Return the pattern after a quarter turn, clockwise if `direction` is 1, about its middle."""
    assert pattern.extent is not None
    frame = frame_for_reorienting(pattern.extent, pattern, transpose=True)
    unit = family_of(pattern.rule).alignment
    # Rounding towards zero brings four turns, or a turn and its opposite, back to the start.
    shift = unit * int((frame.width - frame.height) / (2 * unit))
    return pattern.turned(direction).moved(shift, -shift)
