"""The reference engine, which holds the cells in a dense numpy array.

It is slow and simple, and the other engines are checked against it. `reference_steps` has each
family's step. A `family` is a parsed rule of one kind, such as two-state or Generations. The
*board* is the topology: the infinite plane, or a bounded grid.
"""

import time

import numpy as np

from glife.core import (
    Blocks,
    Cells,
    ExpandedCells,
    Footprint,
    Rect,
    Snapshot,
    Topology,
    expand,
    family_of,
    from_planes,
    rect_from_corners,
    xor_states,
)
from glife.core.blocks import BLOCK, BLOCK_BYTES
from glife.core.grid import Ints, Keys
from glife.core.limits import DEFAULT_MEMORY, MAX_COORDINATE, require_memory
from glife.core.placement import require_runnable
from glife.core.planes import States, from_coordinates, to_coordinates
from glife.core.rule import has_history
from glife.core.rules.family import Family
from glife.core.rules.long_range import LongRangeFamily
from glife.engine.densities import Densities, NumpyDensities
from glife.engine.protocol import Engine, EngineInfo, WrongCellsError, out_of_range_error
from glife.engine.reference_steps import CellArray, next_generation
from glife.system import Work

_BYTES_PER_CELL = 16  # The memory for each cell of the array, with numpy's temporaries in a step.
_LONG_RANGE_BYTES_PER_CELL = 64  # The same for a long-range rule, whose counts are wider.


class ReferenceEngine(Engine):
    """The engine called "numpy", which steps one array of states.

    In an infinite direction the array has only the rows or columns within the rule's reach of a
    live cell, so `_array[j, i]` is the cell at (`_xs[i]`, `_ys[j]`). The lines on both sides of a
    gap are empty, so leaving the gap out does not change the next generation. `memory` is the
    budget in bytes, or None for the default.
    """

    _array: CellArray

    def __init__(self, memory: int | None = None) -> None:
        self.revision = 0  # This changes whenever the cells do.
        self._memory = memory
        self.restore(Snapshot())

    @property
    def info(self) -> EngineInfo:
        return EngineInfo("numpy", "numpy", self._memory or DEFAULT_MEMORY, self._check_capacity)

    @property
    def nbytes(self) -> int:
        return self._array.nbytes

    def iter_save(self, region: Rect | None = None) -> Work[Snapshot]:
        yield from ()
        return Snapshot(self.read(region), self.rule, self.topology, self.generation)

    def iter_restore(self, snapshot: Snapshot) -> Work[None]:
        yield from ()
        require_runnable(snapshot)
        family = family_of(snapshot.rule)
        topology = snapshot.topology
        self._require_memory_for(max(snapshot.cells.population, topology.width * topology.height))
        self._set_cells(*to_coordinates(expand(snapshot.cells)), family, topology)
        self.rule = snapshot.rule
        self.topology = topology
        self.generation = snapshot.generation

    def snapshot_fits(self, max_bytes: int) -> bool:
        block_columns = len(np.unique(self._xs // BLOCK))
        block_rows = len(np.unique(self._ys // BLOCK))
        blocks = (
            min(block_columns * block_rows, self.nonempty_cell_count)
            * family_of(self.rule).plane_count
        )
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
        return int(np.count_nonzero(self._array & 1 if has_history(self.rule) else self._array))

    @property
    def nonempty_cell_count(self) -> int:
        return int(np.count_nonzero(self._array))

    @property
    def bounds(self) -> Rect | None:
        xs = self._xs[self._array.any(axis=0)]
        ys = self._ys[self._array.any(axis=1)]
        if not len(xs):
            return None
        return rect_from_corners(int(xs[0]), int(ys[0]), int(xs[-1]), int(ys[-1]))

    def digest(self) -> int:
        return hash((self._xs.tobytes(), self._ys.tobytes(), self._array.tobytes()))

    def read(self, where: Rect | Keys | None = None) -> ExpandedCells:
        cells = from_coordinates(*self._list_cells(self._array))
        if where is None:
            return cells
        if isinstance(where, Rect):
            return cells.clipped(where)
        return from_planes(
            Blocks.from_unsorted(where, plane.rows_at(where)) for plane in cells.planes()
        )

    def flip(self, cells: Cells) -> None:
        flipped = xor_states([self.read(), expand(cells)])
        self._set_cells(*to_coordinates(expand(flipped)), family_of(self.rule), self.topology)

    def densities(self) -> Densities:
        return NumpyDensities(self)

    def close(self) -> None:
        """Do nothing, since Python frees the arrays."""

    def _check_capacity(self, footprint: Footprint) -> None:
        """Raise CapacityError if a pattern of this size would exceed the memory budget."""
        self._require_memory_for(footprint.cells)

    def _step_once(self) -> None:
        """Advance by one generation."""
        family = family_of(self.rule)
        cells = _add_border(self._array, family.reach, self.topology)
        array = next_generation(cells, family, self.generation)
        if self.topology.width and self.topology.height:
            self._array = array
            self.revision += 1
        else:
            self._set_cells(*self._list_cells(array), family, self.topology)
        self.generation += 1

    def _list_cells(self, array: CellArray) -> tuple[Ints, Ints, States]:
        """Return the x, y and state of each nonzero cell, in an array laid out as `_array` is."""
        rows, columns = np.nonzero(array != 0)
        return self._xs[columns], self._ys[rows], array[rows, columns]

    def _set_cells(
        self, x: Ints, y: Ints, states: States, family: Family, topology: Topology
    ) -> None:
        """Replace the array with one that holds just these cells."""
        if len(x) and max(abs(x).max(), abs(y).max()) > MAX_COORDINATE:
            raise out_of_range_error()
        xs = self._lines_to_store(x, topology.width, family)
        ys = self._lines_to_store(y, topology.height, family)
        self._require_memory_for(len(xs) * len(ys), family)
        array = np.zeros((len(ys), len(xs)), np.uint8)
        array[np.searchsorted(ys, y), np.searchsorted(xs, x)] = states
        self._xs = xs
        self._ys = ys
        self._array = array
        self.revision += 1

    def _lines_to_store(self, coordinates: Ints, board_side: int, family: Family) -> Ints:
        """Return the columns or rows that the array needs, for cells with these x or y coordinates.

        `board_side` is the board's size in that direction, or 0 if it is infinite. A bounded
        direction needs every line. Lines come in aligned pairs if their parity matters to the rule.
        """
        if board_side:
            self._require_memory_for(board_side)
            return np.arange(board_side) - board_side // 2
        # Each occupied line has a run of lines round it, which is cut where it overlaps the last.
        occupied = np.unique(coordinates)
        starts = occupied - family.reach
        ends = occupied + (family.reach + 1)
        if family.alignment > 1:
            starts -= starts % family.alignment
            ends += -ends % family.alignment
        starts[1:] = np.maximum(starts[1:], ends[:-1])
        lengths = ends - starts
        line_count = int(lengths.sum())
        self._require_memory_for(line_count, family)
        return (ends - lengths.cumsum()).repeat(lengths) + np.arange(line_count)

    def _require_memory_for(self, cells: int, family: Family | None = None) -> None:
        """Raise CapacityError if an array of this many cells would exceed the memory budget."""
        is_long_range = isinstance(family, LongRangeFamily)
        bytes_per_cell = _LONG_RANGE_BYTES_PER_CELL if is_long_range else _BYTES_PER_CELL
        require_memory(cells * bytes_per_cell, "the numpy engine", self._memory)


def check_against_reference(engine: Engine, start: Snapshot, region: Rect) -> None:
    """Raise WrongCellsError unless `engine`, which has run on from `start`, is right in `region`.

    The reference engine replays only the cells that are near enough to affect that region.
    """
    generations = engine.generation - start.generation
    reference = ReferenceEngine()
    reference.restore(start.clipped(region.grown(generations * family_of(start.rule).reach)))
    reference.step(generations)
    if engine.read(region) != reference.read(region):
        raise WrongCellsError(engine.info.device_name)


def _add_border(array: CellArray, depth: int, topology: Topology) -> CellArray:
    """Return the array inside a border, `depth` cells wide, of what lies across each edge."""
    height, width = array.shape
    inside = np.s_[depth:-depth, depth:-depth]
    cells = np.zeros((height + 2 * depth, width + 2 * depth), np.uint8)
    cells[inside] = array
    if topology.kind != "plane" and array.size:
        is_border = np.ones(cells.shape, bool)
        is_border[inside] = False
        y, x = np.argwhere(is_border).T
        source_x, source_y = wrap_border_cells(x - depth, y - depth, width, height, topology)
        cells[y, x] = array[source_y % height, source_x % width]
    return cells


def wrap_border_cells(
    x: Ints, y: Ints, width: int, height: int, topology: Topology
) -> tuple[Ints, Ints]:
    """Map positions just off a board with joined edges, such as a torus, to the cells they show.

    Coordinates count from the board's top left. Take the results modulo its width and height.
    """
    # Each of these is -1 before the board, 0 on it, and 1 past it.
    beyond_x = x // width
    beyond_y = y // height
    shift = topology.shift
    match topology.kind, topology.axis:
        case "torus", "x":
            return x + beyond_y * shift, y
        case "torus", "y":
            return x, y + beyond_x * shift
        case "klein", "x":
            return np.where(beyond_y, -1 - shift - x, x), y
        case "klein", "y":
            return x, np.where(beyond_x, -1 - shift - y, y)
        case "cross", _:
            return np.where(beyond_y, -1 - x, x), np.where(beyond_x, -1 - y, y)
        case _:  # A sphere: an edge shows its mirror image in the diagonal, a corner itself.
            x = x.clip(0, width - 1)
            y = y.clip(0, height - 1)
            is_corner = (beyond_x != 0) & (beyond_y != 0)
            return np.where(is_corner, x, y), np.where(is_corner, y, x)
