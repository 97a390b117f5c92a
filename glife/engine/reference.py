"""The reference engine: a byte a cell, and short enough to be right by inspection.

It shares no packing, tiling, circuit or edge code with the GPU engine, which it exists to check.
"""

import time

import numpy as np
from numpy.typing import NDArray

from glife.core import (
    Blocks,
    Cells,
    Footprint,
    Rect,
    Rule,
    Snapshot,
    Topology,
    one_plane,
    spanning,
    two_state,
)
from glife.core.blocks import BLOCK, BLOCK_BYTES
from glife.core.grid import Ints, Keys
from glife.core.limits import DEFAULT_MEMORY, MAX_COORDINATE, require_memory
from glife.engine.densities import Densities, ReadDensities
from glife.engine.protocol import Engine, out_of_range
from glife.system import Work

Board = NDArray[np.uint8]

_BYTES_PER_CELL = 16  # The board, and numpy's temporaries during a step.


def next_generation(board: Board, table: Board, topology: Topology) -> Board:
    """Each cell's next state is the rule's entry for its 3 x 3 neighbourhood."""
    cells = bordered(board, topology).astype(np.uint16)
    rows = 4 * cells[:, :-2] + 2 * cells[:, 1:-1] + cells[:, 2:]
    neighbourhoods = 64 * rows[:-2] + 8 * rows[1:-1] + rows[2:]
    return np.asarray(table.take(neighbourhoods))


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


class ReferenceEngine(Engine):
    """`_board[j, i]` is the cell (`_xs[i]`, `_ys[j]`).

    In an infinite direction the board has only the lines that hold or touch a live cell. Lines
    that become neighbours that way are both dead and stay so, so leaving out the gap is exact.
    """

    name = "numpy"
    _board: Board

    def __init__(self, memory: int | None = None) -> None:
        self._memory, self.revision = memory, 0
        self.restore(Snapshot())

    @property
    def device_name(self) -> str:
        return "numpy"

    @property
    def budget(self) -> int:
        return self._memory or DEFAULT_MEMORY

    def require_room(self, footprint: Footprint) -> None:
        self._require(footprint.cells)

    def saving(self, region: Rect | None = None) -> Work[Snapshot]:
        yield from ()
        return Snapshot(self.read(region), self.rule, self.topology, self.generation)

    def restoring(self, snapshot: Snapshot) -> Work[None]:
        yield from ()
        tables, topology = two_state(snapshot.rule).phases, snapshot.topology
        self._require(max(snapshot.population, topology.width * topology.height))
        self._place(*one_plane(snapshot.cells).cells(), topology)
        self.rule, self.topology, self.generation = snapshot.rule, topology, snapshot.generation
        self._tables = tables

    def saves_within(self, most_bytes: int) -> bool:
        columns, rows = np.unique(self._xs // BLOCK), np.unique(self._ys // BLOCK)
        return min(len(columns) * len(rows), self.population) * BLOCK_BYTES <= most_bytes

    def configure(self, rule: Rule, topology: Topology) -> None:
        self.restore(Snapshot(self.read(), rule, topology, self.generation))

    def step(self, generations: int) -> None:
        for _ in range(generations):
            table = self._tables[self.generation % len(self._tables)]
            board = next_generation(self._board, table, self.topology)
            if self.topology.width and self.topology.height:
                self._board, self.revision = board, self.revision + 1
            else:
                self._place(*self._live(board), self.topology)
            self.generation += 1

    def advance(self, generations: int, seconds: float) -> int:
        deadline, done = time.perf_counter() + seconds, 0
        while done < generations and (not done or time.perf_counter() < deadline):
            self.step(1)
            done += 1
        return done

    @property
    def population(self) -> int:
        return int(np.count_nonzero(self._board))

    @property
    def bounds(self) -> Rect | None:
        xs, ys = self._xs[self._board.any(axis=0)], self._ys[self._board.any(axis=1)]
        return spanning(int(xs[0]), int(ys[0]), int(xs[-1]), int(ys[-1])) if len(xs) else None

    def digest(self) -> int:
        return hash((self._xs.tobytes(), self._ys.tobytes(), self._board.tobytes()))

    def read(self, rect: Rect | None = None) -> Blocks:
        cells = Blocks.from_cells(*self._live(self._board))
        return cells.clipped(rect) if rect else cells

    def read_blocks(self, keys: Keys) -> Blocks:
        return Blocks.of(keys, self.read().rows_at(keys))

    def flip(self, cells: Cells) -> None:
        self._place(*(self.read() ^ one_plane(cells)).cells(), self.topology)

    def densities(self) -> Densities:
        return ReadDensities(self)

    def prepare(self, generations: int, *, wait: bool = True) -> None:
        """There is nothing to compile."""

    def close(self) -> None:
        """There is nothing to release."""

    def _live(self, board: Board) -> tuple[Ints, Ints]:
        j, i = np.nonzero(board.view(bool))
        return self._xs[i], self._ys[j]

    def _place(self, x: Ints, y: Ints, topology: Topology) -> None:
        if len(x) and max(abs(x).max(), abs(y).max()) > MAX_COORDINATE:
            raise out_of_range()
        xs, ys = self._lines(x, topology.width), self._lines(y, topology.height)
        self._require(len(xs) * len(ys))
        board = np.zeros((len(ys), len(xs)), np.uint8)
        board[np.searchsorted(ys, y), np.searchsorted(xs, x)] = 1
        self._xs, self._ys, self._board = xs, ys, board
        self.revision += 1

    def _lines(self, live: Ints, side: int) -> Ints:
        if side:
            self._require(side)
            return np.arange(side) - side // 2
        return np.unique(np.unique(live)[:, None] + [-1, 0, 1])

    def _require(self, cells: int) -> None:
        require_memory(cells * _BYTES_PER_CELL, "the numpy engine", self._memory)
