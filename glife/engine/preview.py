"""A preview of the next generation: which cells will be born or die, and their neighbour counts.

The *board* is the topology: the infinite plane, or a bounded grid. A `CellArray` is a numpy array
with a byte for each cell of a rectangle, and a `family` is a parsed rule. The *border* of a
rectangle is the cells round it that are within the rule's reach.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glife.core import Rect, family_of, rect_from_corners
from glife.core.grid import Ints, Mask
from glife.core.rules.family import CENTRE_LAST, MAX_STATES, Family, neighbour_bit
from glife.core.rules.investigator import ALIVE_FOR_BIRTH, ALIVE_FOR_SURVIVAL, Investigator
from glife.core.rules.long_range import LargerThanLife
from glife.core.rules.multistate import Coloured, Generations, HistoryOrSuper
from glife.core.rules.two_state import MOORE, TwoStateFamily
from glife.core.topology import board_images
from glife.engine.protocol import Engine
from glife.engine.reference import wrap_border_cells
from glife.engine.reference_steps import CellArray, long_range_counts, next_generation

_ELECTRON_HEAD = 1  # The one state of WireWorld that acts on its neighbours.


class StepPreview(NamedTuple):
    """What the next generation will do to a rectangle of cells. Each array is indexed [y, x]."""

    rect: Rect  # The cells that the arrays cover.
    alive: CellArray  # 1 for each cell that is alive now.
    born: CellArray  # 1 for each cell that is about to be born.
    dying: CellArray  # 1 for each cell that is about to die.
    # 1 for each other cell that is about to take another state, such as an electron's tail.
    changing: CellArray
    # Each cell's count of live neighbours, weighted as the rule has it, or None if it has no count.
    neighbours: Ints | None


def preview_step(engine: Engine, area: Rect) -> StepPreview | None:
    """Preview the next generation in `area`, or return None if `area` is wholly off the board."""
    rect = area.intersection(engine.topology.rect)
    if not rect:
        return None
    family = family_of(engine.rule)
    reach = family.reach
    cells = _read_with_border(engine, rect, reach)
    states = cells[reach:-reach, reach:-reach]
    origin_x, origin_y = engine.topology.parity_origin
    corner = rect.x - origin_x, rect.y - origin_y
    neighbours: Ints | None
    if isinstance(family, LargerThanLife):
        # Counting is nearly all of the work, so the same counts decide the births and deaths.
        counts = _count_long_range(cells, family, corner)
        births, survivals = family.phases[engine.generation % family.period]
        alive = states == 1
        alive_next = alive & survivals.matches(counts) | (states == 0) & births.matches(counts)
        changing = states > 1  # They decay.
        neighbours = _counts_as_named(counts, alive, family)
    else:
        next_states = next_generation(cells, family, engine.generation, corner)
        is_wireworld = family.canonical_name == "WireWorld"
        live_states = [_ELECTRON_HEAD] if is_wireworld else family.live_states
        alive = _is_among(states, live_states)
        alive_next = _is_among(next_states, live_states)
        changing = (alive == alive_next) & (states != next_states)
        neighbours = _count_nearest_neighbours(cells, family)
    marks = alive, alive_next & ~alive, alive & ~alive_next, changing
    alive_cells, born, dying, changing_cells = (mask.view(np.uint8) for mask in marks)
    return StepPreview(rect, alive_cells, born, dying, changing_cells, neighbours)


def _is_among(cells: CellArray, states: Sequence[int]) -> Mask:
    """Return whether each cell has one of these states."""
    return np.asarray(np.isin(np.arange(MAX_STATES), states)[cells])


def _count_long_range(cells: CellArray, family: LargerThanLife, corner: tuple[int, int]) -> Ints:
    """Return `long_range_counts`, after padding the cells to a size that is quick to transform."""
    height, width = (side - 2 * family.reach for side in cells.shape)
    padding = [(0, _next_smooth_number(side) - side) for side in cells.shape]
    return long_range_counts(np.pad(cells, padding), family, corner)[:height, :width]


def _next_smooth_number(lowest: int) -> int:
    """Return the first number from `lowest` on that has no prime factor above 5."""
    # Such a number divides a high enough power of 30.
    return next(each for each in itertools.count(lowest) if not pow(30, each.bit_length(), each))


def _counts_as_named(counts: Ints, alive: Mask, family: LargerThanLife) -> Ints:
    """Convert the counts that engines use to those that the rule's name lists."""
    is_named_with_m1 = family.counts_itself and ",M1," in family.canonical_name
    return counts + family.empty_count + (alive & is_named_with_m1)


def _count_nearest_neighbours(cells: CellArray, family: Family) -> Ints | None:
    """Return the live neighbours of each cell inside the border, or None if the rule counts none.

    Only the neighbours that can affect a cell are counted.
    """
    match family:
        case TwoStateFamily():
            return _count_in_mask(cells, family.live_states, family.used_neighbours)
        case Generations() | HistoryOrSuper():
            return _count_in_mask(cells, family.live_states, family.base.used_neighbours)
        case Coloured():
            return _count_in_mask(cells, family.live_states, MOORE)
        case Investigator():
            states = cells[1:-1, 1:-1]
            for_birth = _count_in_mask(cells, ALIVE_FOR_BIRTH, family.base.used_neighbours)
            for_survival = _count_in_mask(cells, ALIVE_FOR_SURVIVAL, family.base.used_neighbours)
            return np.select([states == 0, states == 1], [for_birth, for_survival], 0)
    return None


def _count_in_mask(cells: CellArray, states: Sequence[int], neighbour_mask: int) -> Ints:
    """Count each interior cell's neighbours in these states, among a 9-bit mask of its 3 x 3."""
    is_counted = _is_among(cells, states)
    height, width = cells[1:-1, 1:-1].shape
    counts = np.zeros((height, width), np.uint8)
    for dx, dy in CENTRE_LAST:
        if neighbour_mask & neighbour_bit((dx, dy)):
            counts += is_counted[1 + dy :, 1 + dx :][:height, :width]
    return counts.astype(np.int64)


def _read_with_border(engine: Engine, rect: Rect, depth: int) -> CellArray:
    """Return the states in `rect` and in a border `depth` cells wide round it.

    On a board with joined edges, such as a torus, the border wraps round.
    """
    outer = rect.grown(depth)
    if not engine.topology.is_plane_or_plain_torus:
        return _read_across_twisted_edges(engine, outer)
    cells = np.zeros((outer.height, outer.width), np.uint8)
    for image in board_images(engine.topology):
        shown = outer.moved(image.dx, image.dy)
        if on_board := shown.intersection(engine.topology.rect):
            part = on_board.moved(-shown.x, -shown.y)
            states = engine.read(on_board).to_array(on_board)
            cells[part.y : part.bottom, part.x : part.right] = states
    return cells


def _read_across_twisted_edges(engine: Engine, outer: Rect) -> CellArray:
    """Return the states in `outer`, on a board whose edges are joined with a twist or a shift.

    The rectangle goes at most one cell off the board, since no long-range rule runs on those.
    """
    board = engine.topology.rect
    on_board = outer.intersection(board)
    assert on_board is not None
    cells = engine.read(on_board).to_array(outer)
    if board.contains(outer):
        return cells
    is_off_board = np.ones(cells.shape, bool)
    inside = on_board.moved(-outer.x, -outer.y)
    is_off_board[inside.y : inside.bottom, inside.x : inside.right] = False
    rows, columns = np.nonzero(is_off_board)
    # Take the border a side at a time, so that the cells that it shows come in a few runs.
    side = np.select([rows == 0, rows == outer.height - 1], [1, -1], 0)
    order = np.lexsort((rows, columns, side))
    rows = rows[order]
    columns = columns[order]
    xs, ys = wrap_border_cells(
        columns + (outer.x - board.x),
        rows + (outer.y - board.y),
        board.width,
        board.height,
        engine.topology,
    )
    xs = xs % board.width + board.x
    ys = ys % board.height + board.y
    run_starts = np.flatnonzero(abs(np.diff(xs)) + abs(np.diff(ys)) > 1) + 1
    for run in np.split(np.arange(len(xs)), run_starts):
        run_xs = xs[run]
        run_ys = ys[run]
        box = rect_from_corners(
            int(run_xs.min()), int(run_ys.min()), int(run_xs.max()), int(run_ys.max())
        )
        states = engine.read(box).to_array(box)
        cells[rows[run], columns[run]] = states[run_ys - box.y, run_xs - box.x]
    return cells
