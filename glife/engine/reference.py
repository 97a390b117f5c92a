"""The Engine protocol, on a dense array."""

import itertools
import time
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from glife.core import (
    Blocks,
    Cells,
    Footprint,
    Packed,
    Rect,
    Snapshot,
    Topology,
    family_of,
    layered,
    spanning,
    spelled_out,
    toggled,
)
from glife.core.blocks import BLOCK, BLOCK_BYTES
from glife.core.grid import Ints, Keys, Mask
from glife.core.limits import DEFAULT_MEMORY, MAX_COORDINATE, require_memory
from glife.core.placement import require_states
from glife.core.planes import States, from_places, places_of
from glife.core.rule import has_history
from glife.core.rules.family import Family, weight
from glife.core.rules.multistate import Coloured, Generations, History, Super
from glife.core.rules.rule_file import Tabled
from glife.core.rules.two_state import Table, TwoState
from glife.engine.densities import Densities, ReadDensities
from glife.engine.protocol import Engine, EngineInfo, out_of_range
from glife.system import Work

# What lies across the edges of a board.

Board = NDArray[np.uint8]


def bordered(board: Board, topology: Topology) -> Board:
    """The board inside a border, one cell wide, of what lies across each edge."""
    height, width = board.shape
    cells = np.zeros((height + 2, width + 2), np.uint8)
    cells[1:-1, 1:-1] = board
    if topology.kind != "plane" and board.size:
        border = np.ones(cells.shape, bool)
        border[1:-1, 1:-1] = False
        y, x = np.argwhere(border).T
        shown_x, shown_y = across_the_edge(x - 1, y - 1, width, height, topology)
        cells[y, x] = board[shown_y % height, shown_x % width]
    return cells


def across_the_edge(x: Ints, y: Ints, w: int, h: int, topology: Topology) -> tuple[Ints, Ints]:
    """The cell that the border cell (x, y) shows, modulo the board's size."""
    ox, oy = x // w, y // h  # -1 before the board, 1 past it
    shift = topology.shift
    match topology.kind, topology.axis:
        case "torus", "x":
            return x + oy * shift, y
        case "torus", "y":
            return x, y + ox * shift
        case "klein", "x":
            return np.where(oy, -1 - shift - x, x), y
        case "klein", "y":
            return x, np.where(ox, -1 - shift - y, y)
        case "cross", _:
            return np.where(oy, -1 - x, x), np.where(ox, -1 - y, y)
        case _:  # A sphere: an edge shows its mirror image in the diagonal, a corner itself.
            x, y, corner = x.clip(0, w - 1), y.clip(0, h - 1), (ox != 0) & (oy != 0)
            return np.where(corner, x, y), np.where(corner, y, x)


# One generation of each family, from its definition. The cells come inside a border.

_T = TypeVar("_T", bound=np.generic)

_AROUND = [(dx, dy) for dy, dx in itertools.product((-1, 0, 1), repeat=2) if dx or dy]
# The next state, for each present one.
_HISTORY_IF_DEAD = np.array([0, 2, 2, 4, 4, 4, 6], np.uint8)
_HISTORY_IF_WALLED = np.array([1, 2, 1, 4, 3, 4, 6], np.uint8)
_HISTORY_IF_ALIVE = np.array([1, 1, 1, 3, 3, 5, 6], np.uint8)
_SUPER_DEATHS = np.zeros(26, np.uint8)
_SUPER_DEATHS[[1, 3, 5, 7, 9, 11]] = 2, 4, 4, 8, 10, 12


def next_generation(cells: Board, family: Family, generation: int) -> Board:
    match family:
        case TwoState():
            return _looked_up(cells, family.phases[generation % family.period])
        case Generations():
            return _generations(cells, family)
        case Coloured():
            return _coloured(cells, family.colours)
        case History():
            return _history(cells, family, generation)
        case Super():
            return _super(cells, family)
    assert isinstance(family, Tabled)
    places = np.full(_beside(cells).shape, family.tree.root)
    for offset in family.tree.order:
        places = family.tree.entries.take(places + _beside(cells, *offset))
    return places.astype(np.uint8)


def _beside(cells: np.typing.NDArray[_T], dx: int = 0, dy: int = 0) -> np.typing.NDArray[_T]:
    """For each cell inside the border, its neighbour in this direction."""
    return cells[1 + dy : cells.shape[0] - 1 + dy, 1 + dx : cells.shape[1] - 1 + dx]


def _neighbourhoods(alive: np.typing.NDArray[np.generic]) -> np.typing.NDArray[np.uint16]:
    cells = alive.astype(np.uint16)
    rows = 4 * cells[:, :-2] + 2 * cells[:, 1:-1] + cells[:, 2:]
    return np.asarray(64 * rows[:-2] + 8 * rows[1:-1] + rows[2:])


def _looked_up(alive: np.typing.NDArray[np.generic], table: Table) -> Board:
    """The table's entry for each cell's 3 x 3 neighbourhood."""
    return np.asarray(table.take(_neighbourhoods(alive)))


def _generations(cells: Board, family: Generations) -> Board:
    own, lives = _beside(cells), _looked_up(cells == 1, family.base.table)
    older = np.where((own == 0) | (own == family.count - 1), 0, own + 1)
    return np.where((own <= 1) & (lives == 1), 1, older).astype(np.uint8)


def _coloured(cells: Board, colours: int) -> Board:
    own, around = _beside(cells), np.stack([_beside(cells, *offset) for offset in _AROUND])
    votes = np.stack([(around == colour).sum(0, np.uint8) for colour in range(1, colours + 1)])
    count = votes.sum(0, np.uint8)
    newborn = 1 + np.where(votes.max(0) >= 2, votes.argmax(0), votes.argmin(0))
    survivor = np.where((count == 2) | (count == 3), own, 0)
    return np.where((own == 0) & (count == 3), newborn, survivor).astype(np.uint8)


def _history(cells: Board, family: History, generation: int) -> Board:
    own, lives = (
        _beside(cells),
        _looked_up(cells % 2, family.base.phases[generation % family.period]),
    )
    walled = _neighbourhoods(cells == 6) & family.neighbours
    if_alive = np.where(walled, _HISTORY_IF_WALLED[own], _HISTORY_IF_ALIVE[own])
    return np.where(lives, if_alive, _HISTORY_IF_DEAD[own])


def _super(cells: Board, family: Super) -> Board:
    own = _beside(cells)
    alive = own % 2 == 1
    lives = _looked_up(cells % 2, family.base.phases[0]) == 1
    # The set of the neighbours' states, with a bit for each state.
    each = np.uint32(1) << cells
    around = np.zeros(own.shape, np.uint32)
    for offset in _AROUND:
        if family.neighbours & weight(offset):
            around |= _beside(each, *offset)
    parents = around & _set_of(*family.living)

    def beside(*states: int) -> Mask:
        return np.asarray(around & _set_of(*states) != 0)

    newborn = np.where(parents & ~_set_of(7, *range(13, 26)), np.uint8(1), np.uint8(13))
    for state in range(9, 26, 2):
        partner = 3 if state >= 13 else 7
        newborn[(parents == _set_of(state)) | (parents == _set_of(state, partner))] = state

    # The first line that applies wins.
    lines: list[tuple[Mask, Board | int]] = [
        (beside(6) & ((own == 7) | (own == 8) | (own >= 13)), 0),
        (beside(6) & alive, _SUPER_DEATHS[own]),
        (alive & lives, own),
        (alive, _SUPER_DEATHS[own]),
        (lives & (own == 4), 3),
        (lives & (own == 8), 7),
        (own == 6, 6),
        (lives, newborn),
        (own == 14, 0),
        ((own == 16) & beside(*family.living, 14), 14),
        ((own == 24) & beside(*family.living, 14, 18), 18),
        ((own == 18) & beside(22), 22),
        ((own == 22) & beside(20), 20),
        ((own == 20) & beside(18), 18),
    ]
    later = [np.asarray(state, np.uint8) for _, state in lines]
    return np.select([where for where, _ in lines], later, own)


def _set_of(*states: int) -> np.uint32:
    return np.uint32(sum(1 << state for state in states))


_BYTES_PER_CELL = 16  # The board, and numpy's temporaries during a step.


class ReferenceEngine(Engine):
    """`_board[j, i]` is the cell (`_xs[i]`, `_ys[j]`).

    In an infinite direction the board has only the lines that hold or touch a live cell. Lines
    that become neighbours that way are both dead and stay so, so leaving out the gap is exact.
    """

    _board: Board

    def __init__(self, memory: int | None = None) -> None:
        self._memory, self.revision = memory, 0
        self.restore(Snapshot())

    @property
    def info(self) -> EngineInfo:
        return EngineInfo("numpy", "numpy", self._memory or DEFAULT_MEMORY, self._check_capacity)

    def saving(self, region: Rect | None = None) -> Work[Snapshot]:
        yield from ()
        return Snapshot(self.read(region), self.rule, self.topology, self.generation)

    def restoring(self, snapshot: Snapshot) -> Work[None]:
        yield from ()
        require_states(snapshot.cells, snapshot.rule)
        topology = snapshot.topology
        self._require(max(snapshot.cells.population, topology.width * topology.height))
        self._place(*places_of(spelled_out(snapshot.cells)), topology)
        self.rule, self.topology, self.generation = snapshot.rule, topology, snapshot.generation

    def saves_within(self, max_bytes: int) -> bool:
        columns, rows = np.unique(self._xs // BLOCK), np.unique(self._ys // BLOCK)
        blocks = min(len(columns) * len(rows), self.cell_count) * family_of(self.rule).planes
        return blocks * BLOCK_BYTES <= max_bytes

    def advance(self, generations: int, seconds: float) -> int:
        deadline = time.perf_counter() + seconds
        done = 0
        while done < generations and (not done or time.perf_counter() < deadline):
            self._step_once()
            done += 1
        return done

    @property
    def population(self) -> int:
        return int(np.count_nonzero(self._board & 1 if has_history(self.rule) else self._board))

    @property
    def cell_count(self) -> int:
        return int(np.count_nonzero(self._board))

    @property
    def bounds(self) -> Rect | None:
        xs, ys = self._xs[self._board.any(axis=0)], self._ys[self._board.any(axis=1)]
        return spanning(int(xs[0]), int(ys[0]), int(xs[-1]), int(ys[-1])) if len(xs) else None

    def digest(self) -> int:
        return hash((self._xs.tobytes(), self._ys.tobytes(), self._board.tobytes()))

    def read(self, where: Rect | Keys | None = None) -> Packed:
        cells = from_places(*self._live(self._board))
        if where is None:
            return cells
        if isinstance(where, Rect):
            return cells.clipped(where)
        return layered(Blocks.of(where, plane.rows_at(where)) for plane in cells.planes())

    def flip(self, cells: Cells) -> None:
        self._place(
            *places_of(spelled_out(toggled([self.read(), spelled_out(cells)]))), self.topology
        )

    def densities(self) -> Densities:
        return ReadDensities(self)

    def close(self) -> None:
        """There is nothing to release."""

    def _check_capacity(self, footprint: Footprint) -> None:
        self._require(footprint.cells)

    def _step_once(self) -> None:
        cells = bordered(self._board, self.topology)
        board = next_generation(cells, family_of(self.rule), self.generation)
        if self.topology.width and self.topology.height:
            self._board = board
            self.revision += 1
        else:
            self._place(*self._live(board), self.topology)
        self.generation += 1

    def _live(self, board: Board) -> tuple[Ints, Ints, States]:
        j, i = np.nonzero(board != 0)
        return self._xs[i], self._ys[j], board[j, i]

    def _place(self, x: Ints, y: Ints, states: States, topology: Topology) -> None:
        if len(x) and max(abs(x).max(), abs(y).max()) > MAX_COORDINATE:
            raise out_of_range()
        xs, ys = self._lines(x, topology.width), self._lines(y, topology.height)
        self._require(len(xs) * len(ys))
        board = np.zeros((len(ys), len(xs)), np.uint8)
        board[np.searchsorted(ys, y), np.searchsorted(xs, x)] = states
        self._xs, self._ys, self._board = xs, ys, board
        self.revision += 1

    def _lines(self, live: Ints, side: int) -> Ints:
        if side:
            self._require(side)
            return np.arange(side) - side // 2
        return np.unique(np.unique(live)[:, None] + [-1, 0, 1])

    def _require(self, cells: int) -> None:
        require_memory(cells * _BYTES_PER_CELL, "the numpy engine", self._memory)
