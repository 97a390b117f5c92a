"""What the next generation will do to some cells, and how many neighbours each has."""

from typing import NamedTuple

import numpy as np

from glife.core import Rect, family_of, spanning
from glife.core.rules.family import Family
from glife.core.rules.multistate import Generations, HistoryLike
from glife.core.rules.two_state import ALL, MOORE, TwoState
from glife.engine.protocol import Engine
from glife.engine.reference import Board, across_the_edge, next_generation


class Outlook(NamedTuple):
    rect: Rect
    alive: Board  # Each is [y, x].
    born: Board
    dying: Board
    neighbours: Board


def outlook(engine: Engine, area: Rect) -> Outlook | None:
    """None if `area` is off the board."""
    if not (rect := area.intersection(engine.topology.rect)):
        return None
    family, cells = family_of(engine.rule), _with_border(engine, rect)
    living = np.isin(np.arange(256), family.living).astype(np.uint8)
    around, then = living[cells], living[next_generation(cells, family, engine.generation)]
    now, counted = around[1:-1, 1:-1], _neighbourhood(family)
    neighbours = np.zeros_like(now)
    for place in range(9):
        if counted >> (8 - place) & 1:
            down, across = divmod(place, 3)
            neighbours += around[down : down + rect.height, across : across + rect.width]
    return Outlook(rect, now, then & ~now, now & ~then, neighbours)


def _neighbourhood(family: Family) -> int:
    """The neighbours that have a say, as bits."""
    base = family.base if isinstance(family, Generations | HistoryLike) else family
    if not isinstance(base, TwoState):
        return MOORE
    bits = (1 << place for place in range(9))
    return MOORE & sum(bit for bit in bits if (base.table != base.table[ALL ^ bit]).any())


def _with_border(engine: Engine, rect: Rect) -> Board:
    outer, board = rect.grown(1), engine.topology.rect
    cells = engine.read(outer.intersection(board)).to_array(outer)
    if engine.topology.kind == "plane" or board.contains(outer):
        return cells
    beyond = np.ones(cells.shape, bool)
    on = outer.intersection(board)
    assert on is not None
    beyond[on.y - outer.y : on.bottom - outer.y, on.x - outer.x : on.right - outer.x] = False
    rows, columns = np.nonzero(beyond)
    order = np.lexsort((rows, columns, (rows == 0) * 1 - (rows == outer.height - 1)))
    rows, columns = rows[order], columns[order]  # Side by side, so that they come in a few runs.
    place = columns + (outer.x - board.x), rows + (outer.y - board.y)
    xs, ys = across_the_edge(*place, board.width, board.height, engine.topology)
    xs, ys = xs % board.width + board.x, ys % board.height + board.y
    breaks = np.flatnonzero(abs(np.diff(xs)) + abs(np.diff(ys)) > 1) + 1
    for run in np.split(np.arange(len(xs)), breaks):
        x, y = xs[run], ys[run]
        box = spanning(int(x.min()), int(y.min()), int(x.max()), int(y.max()))
        cells[rows[run], columns[run]] = engine.read(box).to_array(box)[y - box.y, x - box.x]
    return cells
