"""Changing the rule or the board of a snapshot, which is a pattern with its rule and its board.

A *board* is the infinite plane or one of Golly's bounded grids. These functions raise an error
rather than lose cells, unless `force` is true, and they call `warn` about cells that they move or
drop. Under a Margolus or triangular rule they keep the cells *aligned*, as `core/alignment.py`
explains, so a change of board can move a pattern by one cell.

Golly's History and Super rules, such as LifeHistory, add states to a two-state rule. Here all that
those states record beyond alive and dead is called *marks*. A *wall* is their state 6, which never
changes and kills the cells beside it.
"""

import itertools
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from glife.core.alignment import has_alignment
from glife.core.cells import Cells
from glife.core.combining import combine, map_states
from glife.core.rect import Rect, as_size, centred_rect
from glife.core.rule import Rule, family_of, has_history, parse_replacement_rule, shorten_rule
from glife.core.rules.multistate import WALL
from glife.core.snapshot import Snapshot
from glife.core.topology import Topology
from glife.system import InputError, WarningSink, log_warning, refuse_loss

# The values of --edges: no edges, dead cells beyond the edges, or a torus.
Edges = Literal["infinite", "dead", "wrap"]
EDGES: tuple[Edges, ...] = ("infinite", "dead", "wrap")


def apply_overrides(
    snapshot: Snapshot,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    size: Sequence[int] | str | None = None,
    warn: WarningSink = log_warning,
    *,
    force: bool = False,
    is_soup: bool = False,
    check_board: bool = True,
) -> Snapshot:
    """Apply --rule, --edges and --size to a snapshot, leaving no cell off its board.

    None means that the option was not given, and `size` is the board's width and height. A board
    that is too small for the cells is refused, unless `force` lets them be dropped. So is a board
    that the rule cannot take, unless `check_board` is false. `is_soup` says that the cells are
    random.
    """
    if edges is not None and edges not in EDGES:
        raise InputError(f"edges must be infinite, dead or wrap, not {edges!r}")
    # Cells that were not laid out for blocks or triangles have no behaviour to lose.
    must_align = has_alignment(snapshot.rule) and not is_soup
    topology = snapshot.topology
    if isinstance(rule, Rule):
        snapshot = with_rule(snapshot, rule)
    elif rule is not None:
        new_rule, topology = parse_replacement_rule(snapshot.rule, rule)
        snapshot = with_rule(snapshot, new_rule)

    centre = False
    kind: Literal["plane", "torus"] = "plane" if edges == "dead" else "torus"
    if edges == "infinite":
        if size is not None:
            raise InputError("the infinite plane has no size; drop --size, or use --edges wrap")
        return snapshot.transferred(Topology())
    if size is None and edges is not None and topology.bounded:
        topology = Topology(kind, topology.width, topology.height)
    elif size is not None or edges is not None:
        topology = Topology(kind, *(_frame_size(snapshot) if size is None else as_size(size)))
        centre = True
    if check_board:
        family_of(snapshot.rule).require_board(topology)
    return put_on_board(snapshot, topology, warn, centre=centre, force=force, must_align=must_align)


def _frame_size(snapshot: Snapshot) -> tuple[int, int]:
    """Return the width and height of the pattern with its margins, to make a board of."""
    frame = snapshot.frame
    if frame is None:
        raise InputError("an empty pattern has no extent to make a board of; give --size")
    return frame.width, frame.height


def with_rule(snapshot: Snapshot, rule: Rule) -> Snapshot:
    """Return the snapshot under `rule`, or raise an error if a cell has a state that `rule` lacks.

    A History or Super pattern that is given a two-state rule just loses its marks.
    """
    if has_history(snapshot.rule) and rule.states == 2:
        snapshot = replace(snapshot, cells=convert_states(snapshot.cells, snapshot.rule, rule))
    require_states(snapshot.cells, rule)
    return replace(snapshot, rule=rule)


def without_marks(snapshot: Snapshot, *, force: bool = False) -> Snapshot:
    """Return a History or Super snapshot with only states 0 and 1, and any other unchanged.

    This is for pasting it into a pattern whose rule has no marks. Dropping a wall would change how
    the pattern evolves, so that raises a LossError unless `force` is true.
    """
    if not has_history(snapshot.rule):
        return snapshot
    if not force and snapshot.cells.max_state >= WALL:
        is_wall = [int(state == WALL) for state in range(snapshot.rule.states)]
        if map_states(snapshot.cells, is_wall).bounds:
            refuse_loss(
                f"the walls of this {snapshot.rule} pattern would be lost",
                f"use {snapshot.rule} for the other cells too",
            )
    return replace(snapshot, cells=snapshot.live_cells)


def require_states(cells: Cells, rule: Rule) -> None:
    """Raise an InputError if a cell has a state that `rule` lacks."""
    if cells.max_state >= rule.states:
        raise InputError(
            f"a cell has state {cells.max_state}, but {shorten_rule(rule)} "
            f"has only 0 to {rule.states - 1}; choose a rule with more states"
        )


def require_runnable(snapshot: Snapshot) -> None:
    """Raise an InputError if the rule lacks one of the cells' states, or cannot take the board."""
    require_states(snapshot.cells, snapshot.rule)
    family_of(snapshot.rule).require_board(snapshot.topology)


def alters_states(max_state: int, old: Rule, new: Rule) -> bool:
    """Return whether a change from rule `old` to `new` would alter any state up to `max_state`."""
    return _state_map(old, new)[: max_state + 1] != [*range(max_state + 1)]


def _state_map(old: Rule, new: Rule) -> list[int]:
    """Return the state under rule `new` for each state of rule `old`.

    A state that `new` lacks becomes 1 if it counts as alive, and otherwise 0.
    """
    kept_states = 2 if has_history(old) and not has_history(new) else new.states
    alive = family_of(old).live_states
    return [state if state < kept_states else int(state in alive) for state in range(old.states)]


def convert_states(cells: Cells, old: Rule, new: Rule) -> Cells:
    """Convert the cells' states from rule `old` to rule `new`.

    A state that `new` lacks becomes 1 if it counts as alive, and otherwise 0.
    """
    return map_states(cells, _state_map(old, new))


def put_on_board(
    snapshot: Snapshot,
    topology: Topology,
    warn: WarningSink = log_warning,
    *,
    centre: bool = False,
    force: bool = False,
    must_align: bool = True,
) -> Snapshot:
    """Return the snapshot on the board `topology`, centring it if necessary.

    It is centred if `centre` is true, or if it lies off the board and would fit once centred. Cells
    that still lie off the board are refused, unless `force` lets them be dropped.

    If there is no room to align the cells, they wrap round a torus. Between dead edges some then
    lie off the board, unless `must_align` is false, which leaves them unaligned.
    """
    bounds = snapshot.bounds
    board = topology.rect
    dx = 0
    dy = 0
    if centre:
        dx, dy = _move_to_centre(snapshot, topology)
    elif bounds and not board.contains(bounds):
        to_centre = _move_to_centre(snapshot, topology)
        if board.contains(bounds.moved(*to_centre)):
            warn(f"the pattern lay off the board :{topology}, so it was moved to the centre")
            dx, dy = to_centre
    placed = snapshot.transferred(topology, dx, dy)
    fits_unaligned = bounds and board.contains(bounds.moved(dx, dy))
    if fits_unaligned and placed.bounds and not board.contains(placed.bounds):
        placed = fit_aligned_cells(placed, force=force) if must_align else snapshot.moved(dx, dy)
    return clip_to_board(placed, topology, warn, force=force)


def fit_aligned_cells(snapshot: Snapshot, *, force: bool = False) -> Snapshot:
    """Bring back the cells that aligning a pattern has put one cell past an edge of its board.

    They wrap round a torus with even sides. On any other board they are refused, unless `force`
    leaves them where they are. A pattern that is off its board for another reason is unchanged.
    """
    topology = snapshot.topology
    board = topology.rect
    bounds = snapshot.bounds
    if not bounds or board.contains(bounds) or not board.grown(1).contains(bounds):
        return snapshot
    if bounds.width > board.width or bounds.height > board.height:
        return snapshot
    if topology.kind == "torus" and topology.width % 2 == topology.height % 2 == 0:
        return wrapped(snapshot, board)
    if not force:
        refuse_loss(
            "under its rule the pattern must move by one cell to evolve the same on the board "
            f":{topology}, so cells at its edge would be dropped",
            "use a larger board",
        )
    return snapshot


def wrapped(snapshot: Snapshot, rect: Rect) -> Snapshot:
    """Return a snapshot on a torus, with the cells just outside `rect` at its opposite side.

    `rect` is the size of the board.
    """
    topology = snapshot.topology
    cells = snapshot.cells.clipped(rect)
    shifts_x = {-topology.width, 0, topology.width}
    shifts_y = {-topology.height, 0, topology.height}
    for dx, dy in itertools.product(shifts_x, shifts_y):
        if dx or dy:
            outside = snapshot.cells.clipped(rect.moved(dx, dy))
            cells = combine(operator.or_, cells, outside.moved(-dx, -dy))
    extent = snapshot.extent and snapshot.extent.union(cells.bounds).intersection(rect)
    return replace(snapshot, cells=cells, extent=extent)


def require_on_board(snapshot: Snapshot, topology: Topology) -> None:
    """Raise a LossError if any cell lies off this board."""
    if topology.bounded and snapshot.bounds and not topology.rect.contains(snapshot.bounds):
        total = snapshot.cells.population
        outside = total - snapshot.cells.clipped(topology.rect).population
        refuse_loss(
            f"{outside:,} of {total:,} cells lie off the board :{topology}, and would be dropped",
            "use a larger board",
        )


def clip_to_board(
    snapshot: Snapshot, topology: Topology, warn: WarningSink = log_warning, *, force: bool = False
) -> Snapshot:
    """Return the snapshot on this board, unmoved.

    Cells that lie off the board are refused, unless `force` lets them be dropped.
    """
    if not force:
        require_on_board(snapshot, topology)
    kept = snapshot.cells.clipped(topology.rect)
    if kept.bounds != snapshot.bounds:
        total = snapshot.cells.population
        warn(f"dropped {total - kept.population:,} of {total:,} cells: off the board :{topology}")
    extent = snapshot.extent and snapshot.extent.intersection(topology.rect)
    return replace(snapshot, cells=kept, topology=topology, extent=extent)


def _move_to_centre(snapshot: Snapshot, topology: Topology) -> tuple[int, int]:
    """Return the move that takes the snapshot to the centre of the board.

    Any empty rows and columns that its file put round the cells count as part of it, if they fit.
    """
    frame = snapshot.frame
    board = topology.rect
    if frame and (frame.width > board.width or frame.height > board.height):
        frame = snapshot.bounds
    if frame is None:
        return 0, 0
    target = centred_rect(frame.width, frame.height)
    return target.x - frame.x, target.y - frame.y
