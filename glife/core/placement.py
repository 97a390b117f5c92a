"""Changing the rule or the board of a snapshot, which is a pattern with its rule and its board.

A *board* is the infinite plane or one of Golly's bounded grids. These functions raise an error
rather than lose cells, unless `force` is true, and they call `warn` about cells that they move or
drop.

Golly's History and Super rules, such as LifeHistory, add states to a two-state rule. Here all that
those states record beyond alive and dead is called *marks*. A *wall* is their state 6, which never
changes and kills the cells beside it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from glife.core.cells import Cells
from glife.core.combining import map_states
from glife.core.rect import as_size, centred_rect
from glife.core.rule import Rule, family_of, has_history, parse_replacement_rule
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
) -> Snapshot:
    """Apply --rule, --edges and --size to a snapshot, leaving no cell off its board.

    None means that the option was not given, and `size` is the board's width and height. A board
    that is too small for the cells is refused, unless `force` lets them be dropped.
    """
    if edges is not None and edges not in EDGES:
        raise InputError(f"edges must be infinite, dead or wrap, not {edges!r}")
    topology = snapshot.topology
    if isinstance(rule, Rule):
        snapshot = with_rule(snapshot, rule)
    elif rule is not None:
        new_rule, topology = parse_replacement_rule(snapshot.rule, rule)
        snapshot = with_rule(snapshot, new_rule)

    if edges == "infinite":
        if size is not None:
            raise InputError("the infinite plane has no size; drop --size, or use --edges wrap")
        return replace(snapshot, topology=Topology())
    if edges is None and size is None:
        return put_on_board(snapshot, topology, warn, force=force)

    kind: Literal["plane", "torus"] = "plane" if edges == "dead" else "torus"
    if size is None and topology.bounded:
        topology = Topology(kind, topology.width, topology.height)
        return put_on_board(snapshot, topology, warn, force=force)
    if size is None:
        frame = snapshot.frame
        if frame is None:
            raise InputError("an empty pattern has no extent to make a board of; give --size")
        size = frame.width, frame.height
    return put_on_board(snapshot, Topology(kind, *as_size(size)), warn, centre=True, force=force)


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
            f"a cell has state {cells.max_state}, but {rule} has only 0 to {rule.states - 1}; "
            "choose a rule with more states"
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
) -> Snapshot:
    """Return the snapshot on the board `topology`, centring it if necessary.

    It is centred if `centre` is true, or if it lies off the board and would fit once centred. Cells
    that still lie off the board are refused, unless `force` lets them be dropped.
    """
    if centre:
        snapshot = _centre_on_board(snapshot, topology)
    elif snapshot.bounds and not topology.rect.contains(snapshot.bounds):
        moved = _centre_on_board(snapshot, topology)
        if moved.bounds and topology.rect.contains(moved.bounds):
            warn(f"the pattern lay off the board :{topology}, so it was moved to the centre")
            snapshot = moved
    return clip_to_board(snapshot, topology, warn, force=force)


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


def _centre_on_board(snapshot: Snapshot, topology: Topology) -> Snapshot:
    """Move the snapshot to the centre of the board.

    Any empty rows and columns that its file put round the cells count as part of it, if they fit.
    """
    frame = snapshot.frame
    board = topology.rect
    if frame and (frame.width > board.width or frame.height > board.height):
        frame = snapshot.bounds
    if frame is None:
        return snapshot
    target = centred_rect(frame.width, frame.height)
    return snapshot.moved(target.x - frame.x, target.y - frame.y)
