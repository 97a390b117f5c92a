"""Putting a pattern under another rule or on another board."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from glife.core.cells import Cells
from glife.core.combining import recoloured
from glife.core.rect import as_size, centred
from glife.core.rule import Rule, family_of, has_history, parse_after
from glife.core.rules.multistate import WALL
from glife.core.snapshot import Snapshot
from glife.core.topology import Topology
from glife.system import InputError, Tell, notice, refuse_loss

Edges = Literal["infinite", "dead", "wrap"]
EDGES: tuple[Edges, ...] = ("infinite", "dead", "wrap")


def arranged(
    pattern: Snapshot,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    size: Sequence[int] | str | None = None,
    tell: Tell = notice,
    *,
    force: bool = False,
) -> Snapshot:
    """The pattern as --rule, --edges and --size ask for it, with no cell off its board.

    A board that is too small for the cells is refused, unless `force` lets them be dropped.
    """
    if edges is not None and edges not in EDGES:
        raise InputError(f"edges must be infinite, dead or wrap, not {edges!r}")
    topology = pattern.topology
    if isinstance(rule, Rule):
        pattern = under(pattern, rule)
    elif rule is not None:
        parsed, topology = parse_after(pattern.rule, rule)
        pattern = under(pattern, parsed)

    if edges == "infinite":
        if size is not None:
            raise InputError("the infinite plane has no size; drop --size, or use --edges wrap")
        return replace(pattern, topology=Topology())
    if edges is None and size is None:
        return put_on_board(pattern, topology, tell, force=force)

    kind: Literal["plane", "torus"] = "plane" if edges == "dead" else "torus"
    if size is None and topology.bounded:
        topology = Topology(kind, topology.width, topology.height)
        return put_on_board(pattern, topology, tell, force=force)
    if size is None:
        frame = pattern.frame
        if frame is None:
            raise InputError("an empty pattern has no extent to make a board of; give --size")
        size = frame.width, frame.height
    return put_on_board(pattern, Topology(kind, *as_size(size)), tell, centre=True, force=force)


def under(pattern: Snapshot, rule: Rule) -> Snapshot:
    """A History pattern sheds its marks for a two-state rule. No other state is ever dropped."""
    if has_history(pattern.rule) and rule.states == 2:
        pattern = replace(pattern, cells=carried_over(pattern.cells, pattern.rule, rule))
    require_states(pattern.cells, rule)
    return replace(pattern, rule=rule)


def live_cells_only(pattern: Snapshot, *, force: bool = False) -> Snapshot:
    """The live cells of a History or Super pattern, to put among cells that can have no marks.

    Walls decide its future, so they are refused unless `force` lets them be dropped.
    """
    if not has_history(pattern.rule):
        return pattern
    if not force and pattern.cells.highest >= WALL:
        is_wall = [int(state == WALL) for state in range(pattern.rule.states)]
        if recoloured(pattern.cells, is_wall).bounds:
            refuse_loss(
                f"the walls of this {pattern.rule} pattern would be lost",
                f"use {pattern.rule} for the other cells too",
            )
    return replace(pattern, cells=pattern.live)


def require_states(cells: Cells, rule: Rule) -> None:
    if cells.highest >= rule.states:
        raise InputError(
            f"a cell has state {cells.highest}, but {rule} has only 0 to {rule.states - 1}; "
            "choose a rule with more states"
        )


def alters_states(highest: int, old: Rule, new: Rule) -> bool:
    """Whether `carried_over` would change any state up to `highest`."""
    return _state_map(old, new)[: highest + 1] != [*range(highest + 1)]


def _state_map(old: Rule, new: Rule) -> list[int]:
    """What each state becomes. One that `new` lacks is 1 if it was a live one, and else 0."""
    kept = 2 if has_history(old) and not has_history(new) else new.states
    living = family_of(old).living
    return [state if state < kept else int(state in living) for state in range(old.states)]


def carried_over(cells: Cells, old: Rule, new: Rule) -> Cells:
    return recoloured(cells, _state_map(old, new))


def put_on_board(
    pattern: Snapshot,
    topology: Topology,
    tell: Tell = notice,
    *,
    centre: bool = False,
    force: bool = False,
) -> Snapshot:
    """The pattern on this board: where it is, or centred if asked or if that keeps its cells.

    Cells that still lie off the board are refused, unless `force` lets them be dropped.
    """
    if centre:
        pattern = _centred_on(pattern, topology)
    elif pattern.bounds and not topology.rect.contains(pattern.bounds):
        moved = _centred_on(pattern, topology)
        if moved.bounds and topology.rect.contains(moved.bounds):
            tell(f"the pattern lay off the board :{topology}, so it was moved to the centre")
            pattern = moved
    return clipped_to_board(pattern, topology, tell, force=force)


def require_on_board(pattern: Snapshot, topology: Topology) -> None:
    """Refuse cells that lie off this board."""
    if topology.bounded and pattern.bounds and not topology.rect.contains(pattern.bounds):
        total = pattern.cells.population
        off = total - pattern.cells.clipped(topology.rect).population
        refuse_loss(
            f"{off:,} of {total:,} cells lie off the board :{topology}, and would be dropped",
            "use a larger board",
        )


def clipped_to_board(
    pattern: Snapshot, topology: Topology, tell: Tell = notice, *, force: bool = False
) -> Snapshot:
    """The pattern on this board. Cells that lie off it are refused, or with `force` dropped."""
    if not force:
        require_on_board(pattern, topology)
    kept = pattern.cells.clipped(topology.rect)
    if kept.bounds != pattern.bounds:
        total = pattern.cells.population
        tell(f"dropped {total - kept.population:,} of {total:,} cells: off the board :{topology}")
    extent = pattern.extent and pattern.extent.intersection(topology.rect)
    return replace(pattern, cells=kept, topology=topology, extent=extent)


def _centred_on(pattern: Snapshot, topology: Topology) -> Snapshot:
    """Centre the extent, or the live cells if the dead margins would not fit."""
    frame, board = pattern.frame, topology.rect
    if frame and (frame.width > board.width or frame.height > board.height):
        frame = pattern.bounds
    if frame is None:
        return pattern
    target = centred(frame.width, frame.height)
    return pattern.moved(target.x - frame.x, target.y - frame.y)
