"""Putting a pattern under another rule or on another board."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from glife.core.cells import Cells
from glife.core.combining import recoloured
from glife.core.rect import as_size, centred
from glife.core.rule import Rule, family_of, has_history, parse_after
from glife.core.snapshot import Snapshot
from glife.core.topology import Topology
from glife.system import InputError, Tell, notice

Edges = Literal["infinite", "dead", "wrap"]
EDGES: tuple[Edges, ...] = ("infinite", "dead", "wrap")


def arranged(
    pattern: Snapshot,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    size: Sequence[int] | str | None = None,
    tell: Tell = notice,
) -> Snapshot:
    """The pattern as --rule, --edges and --size ask for it, with no cell off its board."""
    if edges is not None and edges not in EDGES:
        raise InputError(f"edges must be infinite, dead or wrap, not {edges!r}")
    topology = pattern.topology
    if isinstance(rule, Rule):
        pattern = under(pattern, rule)
    elif rule is not None:
        spelled = parse_after(pattern.rule, rule)
        pattern, topology = under(pattern, spelled.rule), spelled.topology

    if edges == "infinite":
        if size is not None:
            raise InputError("the infinite plane has no size; drop --size, or use --edges wrap")
        return on_board(pattern, Topology(), tell)
    if edges is None and size is None:
        return on_board(pattern, topology, tell)

    kind: Literal["plane", "torus"] = "plane" if edges == "dead" else "torus"
    if size is None and topology.bounded:
        return on_board(pattern, Topology(kind, topology.width, topology.height), tell)
    if size is None:
        frame = pattern.frame
        if frame is None:
            raise InputError("an empty pattern has no extent to make a board of; give --size")
        size = frame.width, frame.height
    topology = Topology(kind, *as_size(size))
    return clipped_to_board(_centred_on(pattern, topology), topology, tell)


def under(pattern: Snapshot, rule: Rule) -> Snapshot:
    """A History pattern sheds its marks for a two-state rule. No other state is ever dropped."""
    if has_history(pattern.rule) and rule.states == 2:
        pattern = replace(pattern, cells=carried_over(pattern.cells, pattern.rule, rule))
    require_states(pattern.cells, rule)
    return replace(pattern, rule=rule)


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


def on_board(pattern: Snapshot, topology: Topology, tell: Tell = notice) -> Snapshot:
    """The pattern where it is, or centred if that keeps cells from falling off the board."""
    if pattern.bounds and not topology.rect.contains(pattern.bounds):
        moved = _centred_on(pattern, topology)
        if moved.bounds and topology.rect.contains(moved.bounds):
            tell(f"the pattern lay off the board :{topology}, so it was moved to the centre")
            pattern = moved
    return clipped_to_board(pattern, topology, tell)


def clipped_to_board(pattern: Snapshot, topology: Topology, tell: Tell = notice) -> Snapshot:
    """The pattern on this board, without the cells that lie off it, and a notice if any did."""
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
