"""The Engine protocol, on a dense array."""

import time

import numpy as np

from glife.core import (
    Blocks,
    Cells,
    Footprint,
    Packed,
    Rect,
    Rule,
    Snapshot,
    Topology,
    family_of,
    layered,
    spanning,
    spelled_out,
    toggled,
)
from glife.core.blocks import BLOCK, BLOCK_BYTES
from glife.core.grid import Ints, Keys
from glife.core.limits import DEFAULT_MEMORY, MAX_COORDINATE, require_memory
from glife.core.placement import require_states
from glife.core.planes import States, from_places, places_of
from glife.core.rule import has_history
from glife.engine.densities import Densities, ReadDensities
from glife.engine.protocol import Engine, out_of_range
from glife.engine.reference.edges import Board, bordered
from glife.engine.reference.steps import next_generation
from glife.system import Work

_BYTES_PER_CELL = 16  # The board, and numpy's temporaries during a step.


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
        require_states(snapshot.cells, snapshot.rule)
        topology = snapshot.topology
        self._require(max(snapshot.cells.population, topology.width * topology.height))
        self._place(*places_of(spelled_out(snapshot.cells)), topology)
        self.rule, self.topology, self.generation = snapshot.rule, topology, snapshot.generation

    def saves_within(self, most_bytes: int) -> bool:
        columns, rows = np.unique(self._xs // BLOCK), np.unique(self._ys // BLOCK)
        blocks = min(len(columns) * len(rows), self.cell_count) * family_of(self.rule).planes
        return blocks * BLOCK_BYTES <= most_bytes

    def configure(self, rule: Rule, topology: Topology) -> None:
        self.restore(Snapshot(self.read(), rule, topology, self.generation))

    def step(self, generations: int) -> None:
        for _ in range(generations):
            cells = bordered(self._board, self.topology)
            board = next_generation(cells, family_of(self.rule), self.generation)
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

    def read(self, rect: Rect | None = None) -> Packed:
        cells = from_places(*self._live(self._board))
        return cells.clipped(rect) if rect else cells

    def read_blocks(self, keys: Keys) -> Packed:
        return layered(Blocks.of(keys, plane.rows_at(keys)) for plane in self.read().planes())

    def flip(self, cells: Cells) -> None:
        self._place(
            *places_of(spelled_out(toggled([self.read(), spelled_out(cells)]))), self.topology
        )

    def densities(self) -> Densities:
        return ReadDensities(self)

    def prepare(self, generations: int, *, wait: bool = True) -> None:
        """There is nothing to compile."""

    def close(self) -> None:
        """There is nothing to release."""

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
