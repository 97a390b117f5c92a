"""The editor's rotations and reflections, which suit the lattice of the document's rule.

Each leaves the pattern's middle where it was.
"""

from collections.abc import Callable

from glife.core import Rule, Snapshot, family_of
from glife.core.hexagonal_turns import flip_hexagons, turn_hexagons

Transform = Callable[[Snapshot], Snapshot]  # A rotation or a reflection.


def turn(rule: Rule, turns: int) -> Transform:
    """Return a clockwise rotation by turns of 90 degrees, or of 60 under a hexagonal rule."""
    if family_of(rule).is_hexagonal:
        return lambda pattern: turn_hexagons(pattern, turns)
    return lambda pattern: _turn_squares(pattern, turns)


def flip(rule: Rule, axis: str) -> Transform:
    """Return a reflection: left to right for "x", and top to bottom for "y"."""
    if family_of(rule).is_hexagonal:
        return lambda pattern: flip_hexagons(pattern, axis)
    return lambda pattern: pattern.flipped(axis)


def _turn_squares(pattern: Snapshot, turns: int) -> Snapshot:
    """Return the pattern after some clockwise quarter turns about the middle of its extent."""
    turned = pattern.turned(turns)
    old = pattern.extent
    new = turned.extent
    assert old is not None
    assert new is not None
    # Rounding towards zero brings four turns, or a turn and its opposite, back to the start.
    dx = int((old.width - new.width) / 2)
    dy = int((old.height - new.height) / 2)
    return turned.moved(dx, dy)
