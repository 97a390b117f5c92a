"""The public `evolve` and `populations`, which run a *batch* of boards of one shape at once.

A *board* here is an array of states, indexed [y, x], that evolves apart from the others.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glife.api.loading import as_parsed_rule
from glife.api.pattern import Pattern, as_array
from glife.core import Rule, Topology, family_of
from glife.core.limits import (
    DEFAULT_MEMORY,
    as_thread_count,
    as_whole_number,
    format_bytes,
    parse_memory,
)
from glife.core.placement import EDGES, Edges
from glife.core.rule import shorten_rule
from glife.engine import EngineName, allocate_counts
from glife.engine.batches import BatchJob, run_batch
from glife.engine.registry import parse_engine_name
from glife.system import CapacityError, InputError, usable_cores

Boards = ArrayLike | Sequence[Pattern]

_CHECKED_CELLS = 2**16  # How many cells of floating point are tested for fractions at a time.


def evolve(
    boards: Boards,
    generations: int,
    *,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    start: int = 0,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
) -> NDArray[np.uint8]:
    """Return the states of some boards so many generations later, in a new array of their shape.

    `boards` has the shape (boards, height, width), or (height, width) for one. `rule` is Life by
    default. `edges` is "wrap", "dead", or "infinite" for a board that is a window on the plane. By
    default they wrap, unless the rule names a board of this size, as "B3/S23:K32*,32" does.

    `start` is the boards' present generation, which matters to a rule that treats even and odd
    generations differently. `engine`, `memory` and `threads` are as for `Universe`.
    """
    states, rule = _as_boards_and_rule(boards, rule)
    job = _make_job(states, generations, None, rule, edges, start, engine, memory, threads)
    try:
        result = np.empty(states.shape, np.uint8)
    except MemoryError:
        raise CapacityError(
            f"there is no memory for a result of {format_bytes(states.size)}; "
            "evolve fewer boards at a time"
        ) from None
    if states.size:
        stack_shape = job.board_count, *job.shape
        run_batch(job, _as_stack(states), result.reshape(stack_shape))
    return result


def populations(
    boards: Boards,
    generations: int,
    *,
    every: int = 1,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    start: int = 0,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
) -> NDArray[np.int64]:
    """Return the live cells of each board, now and after each `every` of so many generations.

    The result has the shape (boards, generations // every + 1), or one row alone for one board of
    shape (height, width). With infinite edges, the cells that have left the array count too. The
    other arguments are those of `evolve`.
    """
    states, rule = _as_boards_and_rule(boards, rule)
    every = as_whole_number(every, "every", minimum=1)
    job = _make_job(states, generations, every, rule, edges, start, engine, memory, threads)
    counts = allocate_counts(job.board_count, job.generations, every, job.memory)
    if states.size:
        run_batch(job, _as_stack(states), counts)
    return counts if states.ndim == 3 else counts.ravel()


def _as_boards_and_rule(
    boards: Boards, rule: Rule | str | None
) -> tuple[NDArray[Any], Rule | str | None]:
    """Return the boards as an array, and the rule: the one given, or else that of any patterns."""
    items = boards if isinstance(boards, list | tuple) else [boards]
    own_rules = {item.rule for item in items if isinstance(item, Pattern)}
    if rule is None and len(own_rules) > 1:
        raise InputError("these patterns have different rules; choose one with `rule`")
    try:
        states = as_array(boards)
    except InputError:
        raise InputError("the boards must all be rectangles of the same size") from None
    if states.dtype.kind not in "biuf":
        found = f"of type {states.dtype}" if states.ndim else f"{boards!r:.60}"
        raise InputError(f"the boards must be an array of numbers, not {found}")
    if states.ndim not in (2, 3):
        raise InputError(
            "the boards must have the shape (boards, height, width), or (height, width) for one, "
            f"not {states.shape}"
        )
    return states, next(iter(own_rules), None) if rule is None else rule


def _as_stack(states: NDArray[Any]) -> NDArray[Any]:
    """Return a view of one board or several as [board, y, x]."""
    return states if states.ndim == 3 else states[None]


def _make_job(
    states: NDArray[Any],
    generations: int,
    every: int | None,
    rule: Rule | str | None,
    edges: Edges | None,
    start: int,
    engine: EngineName | None,
    memory: int | str | None,
    threads: int | None,
) -> BatchJob:
    """Check the arguments of `evolve` or of `populations`, and return the job that they ask for."""
    generations = as_whole_number(generations, "the number of generations", minimum=0)
    if every:  # Nothing is wanted from after the last count.
        generations -= generations % every
    parsed_rule, named_board = as_parsed_rule(rule)
    board_count, height, width = _as_stack(states).shape
    topology = _topology_for(width, height, named_board, edges)
    if width and height:
        family_of(parsed_rule).require_board(topology)
    job = BatchJob(
        rule=parsed_rule,
        topology=topology,
        shape=(height, width),
        board_count=board_count,
        start=as_whole_number(start, "start") % family_of(parsed_rule).period,
        generations=generations,
        every=every,
        engine=parse_engine_name(engine),
        memory=parse_memory(memory) or DEFAULT_MEMORY,
        threads=as_thread_count(threads) or usable_cores(),
    )
    _require_states(states, parsed_rule)
    return job


def _topology_for(width: int, height: int, named_board: Topology, edges: Edges | None) -> Topology:
    """Return the topology of boards of this size, from their `edges` or else the rule's board."""
    if edges is not None and (not isinstance(edges, str) or edges not in EDGES):
        raise InputError(f"edges must be infinite, dead or wrap, not {edges!r:.60}")
    if named_board.width not in (0, width) or named_board.height not in (0, height):
        raise InputError(
            f"the rule names the board :{named_board}, but these boards are {width} cells wide and "
            f"{height} high; drop it, and give `edges`"
        )
    if edges is None and named_board.bounded:
        return named_board
    if edges == "infinite":
        return Topology()
    return Topology("plane" if edges == "dead" else "torus", width, height)


def _require_states(states: NDArray[Any], rule: Rule) -> None:
    """Raise an InputError unless every value is one of the rule's states. Nothing large is made."""
    if not states.size or states.dtype.kind == "b":
        return
    lowest = 0 if states.dtype.kind == "u" else states.min()
    highest = states.max()
    wrong = None
    if not lowest >= 0:  # A NaN is neither higher nor lower.
        wrong = lowest
    elif highest > rule.states - 1:
        wrong = highest
    elif states.dtype.kind == "f":
        pieces = np.nditer(states, ["external_loop", "buffered"], buffersize=_CHECKED_CELLS)
        fractions = (piece[piece != np.floor(piece)] for piece in map(np.asarray, pieces))
        wrong = next((found[0] for found in fractions if len(found)), None)
    if wrong is not None:
        wanted = "0 and 1" if rule.states == 2 else f"the whole numbers 0 to {rule.states - 1}"
        raise InputError(
            f"the boards hold the value {wrong}, but the states of {shorten_rule(rule)} are "
            f"{wanted}; for other values, pass a test such as `boards > 0`"
        )
