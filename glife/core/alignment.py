"""Moving a pattern without changing how it evolves, under rules that tell even cells from odd.

A Margolus rule's blocks, and the way that a triangular rule's cells point, depend on whether a
cell's coordinates are even or odd. Those count from `Topology.parity_origin`, which differs between
boards, and the blocks also shift in every generation. A move is *aligned* if each cell keeps its
place in its block, or the way that it points. Under every other rule, all moves are aligned.

An aligned move keeps a pattern's behaviour, with one exception that no move can mend: a rule that
steps even and odd generations by different tables, as Critters does, needs the generation to stay
even or odd. `Family.is_invariant_under` tells that.
"""

from typing import Protocol

from glife.core.rect import Rect
from glife.core.rule import Rule, family_of
from glife.core.rules.family import Offset
from glife.core.rules.margolus import Margolus
from glife.core.topology import Topology
from glife.system import refuse_loss


class Setting(Protocol):
    """The rule, board and generation that cells are under. Snapshots and engines have them."""

    @property
    def rule(self) -> Rule:
        """The rule."""

    @property
    def topology(self) -> Topology:
        """The board."""

    @property
    def generation(self) -> int:
        """The generation."""


def has_alignment(rule: Rule) -> bool:
    """Return whether some moves change how a pattern evolves under this rule."""
    return family_of(rule).alignment > 1


def has_blocks(rule: Rule) -> bool:
    """Return whether this is a Margolus rule."""
    return isinstance(family_of(rule), Margolus)


def is_aligned_move(dx: int, dy: int, source: Setting, target: Setting | None = None) -> bool:
    """Return whether it is aligned to move cells by (dx, dy), from `source` into `target`.

    Without a `target` they stay in `source`. Any move is aligned if either rule has no alignment.
    """
    target = source if target is None else target
    if not (has_alignment(source.rule) and has_alignment(target.rule)):
        return True
    source_x, source_y = _aligned_origin(source)
    target_x, target_y = _aligned_origin(target)
    excess_x = dx - (target_x - source_x)
    excess_y = dy - (target_y - source_y)
    return family_of(target.rule).is_invariant_under(excess_x, excess_y)


def aligned_move(
    dx: int, dy: int, source: Setting, target: Setting | None = None, bounds: Rect | None = None
) -> Offset:
    """Return the aligned move that is nearest to (dx, dy), from `source` into `target`.

    It differs by at most one cell each way. Of equally near moves, the first choice is one that
    leaves `bounds`, the rectangle that is being moved, on the target's board. The next is the
    longest, so that a nudge by one cell becomes a move by two.
    """
    if is_aligned_move(dx, dy, source, target):
        return dx, dy
    board = (source if target is None else target).topology.rect

    def rank(move: Offset) -> tuple[int, bool, int]:
        x, y = move
        leaves_board = bounds is not None and not board.contains(bounds.moved(x, y))
        return abs(x - dx) + abs(y - dy), leaves_board, -(x * x + y * y)

    nearby = [(x, y) for y in (dy + 1, dy, dy - 1) for x in (dx + 1, dx, dx - 1)]
    return min((move for move in nearby if is_aligned_move(*move, source, target)), key=rank)


def require_aligned_move(dx: int, dy: int, source: Setting, target: Setting | None = None) -> None:
    """Raise a LossError that names the nearest aligned move, unless this one is aligned."""
    nearest = aligned_move(dx, dy, source, target)
    if nearest != (dx, dy):
        lost = "its place in the rule's blocks" if has_blocks(source.rule) else "the way it points"
        refuse_loss(
            f"after a move by ({dx}, {dy}) each cell would lose {lost}, so the pattern would "
            "evolve differently",
            f"move it by {nearest}",
        )


def aligned_corner(x: int, y: int, setting: Setting) -> Offset:
    """Return the cell nearest to (x, y), and not right of it or below it, that acts as (0, 0) does.

    That is (0, 0) of the infinite plane in generation 0. So under a Margolus rule the result is the
    top-left cell of the block that holds (x, y) in the next step.
    """
    if not has_alignment(setting.rule):
        return x, y
    origin_x, origin_y = _aligned_origin(setting)
    if has_blocks(setting.rule):
        return x - (x - origin_x) % 2, y - (y - origin_y) % 2
    return x - (x - origin_x + y - origin_y) % 2, y


def frame_for_reorienting(rect: Rect, setting: Setting, *, transpose: bool) -> Rect:
    """Return a rectangle round `rect` within which flips and turns are aligned.

    It is at most one cell larger on each side, and is the same for `rect` after it has been flipped
    within it, so a second flip undoes the first. `transpose` says whether rows become columns,
    which triangles cannot do in any rectangle.
    """
    if not has_alignment(setting.rule):
        return rect
    origin_x, origin_y = setting.topology.parity_origin
    left = (rect.x - origin_x) % 2
    top = (rect.y - origin_y) % 2
    if has_blocks(setting.rule):
        width = left + rect.width
        height = top + rect.height
        return Rect(rect.x - left, rect.y - top, width + width % 2, height + height % 2)
    if transpose:
        return rect
    # A triangle points the same way after a flip within an odd width, and the opposite way after
    # one within an even height.
    extra_columns = 1 - rect.width % 2
    extra_rows = rect.height % 2
    x = rect.x - left * extra_columns
    y = rect.y - top * extra_rows
    return Rect(x, y, rect.width + extra_columns, rect.height + extra_rows)


def _aligned_origin(setting: Setting) -> Offset:
    """Return a cell that acts in the next step as (0, 0) of the plane does in the first."""
    x, y = setting.topology.parity_origin
    shift = setting.generation % 2 if has_blocks(setting.rule) else 0
    return x + shift, y + shift
