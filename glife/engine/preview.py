"""A preview of the next generation: which cells will be born or die, and their neighbour counts.

The *board* is the topology: the infinite plane, or a bounded grid. A `CellArray` is a numpy array
with a byte for each cell of a rectangle, and a `family` is a parsed rule.
"""

from typing import NamedTuple

import numpy as np

from glife.core import Rect, family_of, rect_from_corners
from glife.core.rules.family import CENTRE_LAST, MAX_STATES, Family, neighbour_bit
from glife.core.rules.multistate import Generations, HistoryOrSuper
from glife.core.rules.two_state import ALL_NEIGHBOURHOODS, MOORE, TwoState
from glife.engine.protocol import Engine
from glife.engine.reference import wrap_border_cells
from glife.engine.reference_steps import CellArray, next_generation


class StepPreview(NamedTuple):
    """What the next generation will do to a rectangle of cells. Each array is indexed [y, x]."""

    rect: Rect  # The cells that the arrays cover.
    alive: CellArray  # 1 for each cell that is alive now.
    born: CellArray  # 1 for each cell that is about to be born.
    dying: CellArray  # 1 for each cell that is about to die.
    neighbours: CellArray  # The number of each cell's live neighbours.


def preview_step(engine: Engine, area: Rect) -> StepPreview | None:
    """Preview the next generation in `area`, or return None if `area` is wholly off the board."""
    rect = area.intersection(engine.topology.rect)
    if not rect:
        return None
    family = family_of(engine.rule)
    cells = _read_with_border(engine, rect)
    is_alive_by_state = np.isin(np.arange(MAX_STATES), family.live_states).astype(np.uint8)
    alive_with_border = is_alive_by_state[cells]
    alive = alive_with_border[1:-1, 1:-1]
    alive_next = is_alive_by_state[next_generation(cells, family, engine.generation)]
    neighbour_mask = _neighbour_mask(family)
    neighbours = np.zeros_like(alive)
    for dx, dy in CENTRE_LAST:
        if neighbour_mask & neighbour_bit((dx, dy)):
            neighbours += alive_with_border[1 + dy :, 1 + dx :][: rect.height, : rect.width]
    return StepPreview(rect, alive, alive_next & ~alive, alive & ~alive_next, neighbours)


def _neighbour_mask(family: Family) -> int:
    """Return the neighbours that can affect a cell under a rule, as a 9-bit mask of its 3 x 3."""
    base = family.base if isinstance(family, Generations | HistoryOrSuper) else family
    if not isinstance(base, TwoState):
        return MOORE
    bits = map(neighbour_bit, CENTRE_LAST)
    return MOORE & sum(
        bit for bit in bits if (base.table != base.table[ALL_NEIGHBOURHOODS ^ bit]).any()
    )


def _read_with_border(engine: Engine, rect: Rect) -> CellArray:
    """Return the states in `rect` and in a border one cell wide round it.

    On a board with joined edges, such as a torus, the border wraps round.
    """
    outer = rect.grown(1)
    board = engine.topology.rect
    on_board = outer.intersection(board)
    assert on_board is not None
    cells = engine.read(on_board).to_array(outer)
    if engine.topology.kind == "plane" or board.contains(outer):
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
