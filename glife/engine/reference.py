"""The reference engine: each kind of rule written from its definition, on a dense numpy array.

It is slow and simple, and the other engines are checked against it. A `family` is a parsed rule of
one kind, such as two-state or Generations. History and Super rules, such as LifeHistory, add states
to a two-state *base rule*, such as Life. The *board* is the topology: the infinite plane, or a
bounded grid.
"""

import itertools
import time
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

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
from glife.core.grid import Ints, Keys, Mask
from glife.core.limits import DEFAULT_MEMORY, MAX_COORDINATE, require_memory
from glife.core.placement import require_states
from glife.core.planes import States, from_coordinates, to_coordinates
from glife.core.rule import has_history
from glife.core.rules.family import Family, MaskTable, neighbour_bit
from glife.core.rules.multistate import Coloured, Generations, History, Super
from glife.core.rules.rule_file import FileRule
from glife.core.rules.two_state import NextStateTable, TwoState
from glife.engine.densities import Densities, NumpyDensities
from glife.engine.protocol import Engine, EngineInfo, WrongCellsError, out_of_range_error
from glife.system import Work

CellArray = NDArray[np.uint8]  # A byte for each cell of a rectangle, indexed [y, x].

_Scalar = TypeVar("_Scalar", bound=np.generic)

_BYTES_PER_CELL = 16  # The memory for each cell of the array, with numpy's temporaries in a step.
_NEIGHBOUR_OFFSETS = [(dx, dy) for dy, dx in itertools.product((-1, 0, 1), repeat=2) if dx or dy]

_BOUNDARY_STATE = 6  # Under History and Super, this never changes, and kills its neighbours.
# A History cell's next state, indexed by its present one, if the base rule makes the cell dead.
_HISTORY_IF_DEAD = np.array([0, 2, 2, 4, 4, 4, 6], np.uint8)
# The same, if the base rule makes the cell alive but it is beside a boundary cell.
_HISTORY_IF_BESIDE_BOUNDARY = np.array([1, 2, 1, 4, 3, 4, 6], np.uint8)
_HISTORY_IF_ALIVE = np.array([1, 1, 1, 3, 3, 5, 6], np.uint8)  # The same, for any other live cell.
_SUPER_STATES = 26  # The number of states in a Super rule.
# The state that a live Super cell leaves when it dies, indexed by its present one.
_SUPER_AFTER_DEATH = np.zeros(_SUPER_STATES, np.uint8)
_SUPER_AFTER_DEATH[[1, 3, 5, 7, 9, 11]] = 2, 4, 4, 8, 10, 12


class ReferenceEngine(Engine):
    """The engine called "numpy", which steps one array of states.

    In an infinite direction the array has only the rows or columns that hold or touch a live cell,
    so `_array[j, i]` is the cell at (`_xs[i]`, `_ys[j]`). The lines on both sides of a gap are
    empty, so leaving the gap out does not change the next generation. `memory` is the budget in
    bytes, or None for the default.
    """

    _array: CellArray

    def __init__(self, memory: int | None = None) -> None:
        self.revision = 0  # This changes whenever the cells do.
        self._memory = memory
        self.restore(Snapshot())

    @property
    def info(self) -> EngineInfo:
        return EngineInfo("numpy", "numpy", self._memory or DEFAULT_MEMORY, self._check_capacity)

    def iter_save(self, region: Rect | None = None) -> Work[Snapshot]:
        yield from ()
        return Snapshot(self.read(region), self.rule, self.topology, self.generation)

    def iter_restore(self, snapshot: Snapshot) -> Work[None]:
        yield from ()
        require_states(snapshot.cells, snapshot.rule)
        topology = snapshot.topology
        self._require_memory_for(max(snapshot.cells.population, topology.width * topology.height))
        self._set_cells(*to_coordinates(expand(snapshot.cells)), topology)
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
        self._set_cells(*to_coordinates(expand(flipped)), self.topology)

    def densities(self) -> Densities:
        return NumpyDensities(self)

    def close(self) -> None:
        """Do nothing, since Python frees the arrays."""

    def _check_capacity(self, footprint: Footprint) -> None:
        """Raise CapacityError if a pattern of this size would exceed the memory budget."""
        self._require_memory_for(footprint.cells)

    def _step_once(self) -> None:
        """Advance by one generation."""
        cells = _add_border(self._array, self.topology)
        array = next_generation(cells, family_of(self.rule), self.generation)
        if self.topology.width and self.topology.height:
            self._array = array
            self.revision += 1
        else:
            self._set_cells(*self._list_cells(array), self.topology)
        self.generation += 1

    def _list_cells(self, array: CellArray) -> tuple[Ints, Ints, States]:
        """Return the x, y and state of each nonzero cell, in an array laid out as `_array` is."""
        rows, columns = np.nonzero(array != 0)
        return self._xs[columns], self._ys[rows], array[rows, columns]

    def _set_cells(self, x: Ints, y: Ints, states: States, topology: Topology) -> None:
        """Replace the array with one that holds just these cells."""
        if len(x) and max(abs(x).max(), abs(y).max()) > MAX_COORDINATE:
            raise out_of_range_error()
        xs = self._lines_to_store(x, topology.width)
        ys = self._lines_to_store(y, topology.height)
        self._require_memory_for(len(xs) * len(ys))
        array = np.zeros((len(ys), len(xs)), np.uint8)
        array[np.searchsorted(ys, y), np.searchsorted(xs, x)] = states
        self._xs = xs
        self._ys = ys
        self._array = array
        self.revision += 1

    def _lines_to_store(self, coordinates: Ints, board_side: int) -> Ints:
        """Return the columns or rows that the array needs, for cells with these x or y coordinates.

        `board_side` is the board's size in that direction, or 0 if it is infinite. A bounded
        direction needs every line.
        """
        if board_side:
            self._require_memory_for(board_side)
            return np.arange(board_side) - board_side // 2
        return np.unique(np.unique(coordinates)[:, None] + [-1, 0, 1])

    def _require_memory_for(self, cells: int) -> None:
        """Raise CapacityError if an array of this many cells would exceed the memory budget."""
        require_memory(cells * _BYTES_PER_CELL, "the numpy engine", self._memory)


def check_against_reference(engine: Engine, start: Snapshot, region: Rect) -> None:
    """Raise WrongCellsError unless `engine`, which has run on from `start`, is right in `region`.

    The reference engine replays only the cells that are near enough to affect that region.
    """
    generations = engine.generation - start.generation
    reference = ReferenceEngine()
    reference.restore(start.clipped(region.grown(generations)))
    reference.step(generations)
    if engine.read(region) != reference.read(region):
        raise WrongCellsError(engine.info.device_name)


def _add_border(array: CellArray, topology: Topology) -> CellArray:
    """Return the array inside a border, one cell wide, of what lies across each edge."""
    height, width = array.shape
    cells = np.zeros((height + 2, width + 2), np.uint8)
    cells[1:-1, 1:-1] = array
    if topology.kind != "plane" and array.size:
        is_border = np.ones(cells.shape, bool)
        is_border[1:-1, 1:-1] = False
        y, x = np.argwhere(is_border).T
        source_x, source_y = wrap_border_cells(x - 1, y - 1, width, height, topology)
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


def next_generation(cells: CellArray, family: Family, generation: int) -> CellArray:
    """Return the next states of the cells inside a border one cell wide, without that border.

    `generation` is the present one, whose parity matters to a strobing (B0) rule. The `_step`
    functions below take and return the same arrays, for one family each.
    """
    match family:
        case TwoState():
            return _apply_table(cells, family.phases[generation % family.period])
        case Generations():
            return _step_generations(cells, family)
        case Coloured():
            return _step_coloured(cells, family.colour_count)
        case History():
            return _step_history(cells, family, generation)
        case Super():
            return _step_super(cells, family)
    assert isinstance(family, FileRule), f"next_generation has no case for {family.canonical_name}"
    if isinstance(family.logic, MaskTable):
        return _match_transitions(cells, family.logic)
    nodes = np.full(_interior(cells).shape, family.logic.root)
    for offset in family.logic.order:
        nodes = family.logic.entries.take(nodes + _interior(cells, *offset))
    return nodes.astype(np.uint8)


def _match_transitions(cells: CellArray, table: MaskTable) -> CellArray:
    """Step a rule table that is too wide for a tree. Empty space stays empty."""
    neighbourhoods = np.stack([_interior(cells, *offset) for offset in table.order])
    occupied = neighbourhoods.any(axis=0)
    next_states = np.zeros(occupied.shape, np.uint8)
    next_states[occupied] = table.next_states(np.ascontiguousarray(neighbourhoods[:, occupied]))
    return next_states


def _interior(cells: NDArray[_Scalar], dx: int = 0, dy: int = 0) -> NDArray[_Scalar]:
    """Return the cells inside the border, or with an offset, the neighbour of each."""
    return cells[1 + dy : cells.shape[0] - 1 + dy, 1 + dx : cells.shape[1] - 1 + dx]


def _neighbourhood_bits(alive: NDArray[np.generic]) -> NDArray[np.uint16]:
    """Return each interior cell's 3 x 3 neighbourhood, as nine bits in reading order."""
    cells = alive.astype(np.uint16)
    rows = 4 * cells[:, :-2] + 2 * cells[:, 1:-1] + cells[:, 2:]
    return np.asarray(64 * rows[:-2] + 8 * rows[1:-1] + rows[2:])


def _apply_table(alive: NDArray[np.generic], table: NextStateTable) -> CellArray:
    """Return a two-state table's entry for each interior cell's 3 x 3 neighbourhood."""
    return np.asarray(table.take(_neighbourhood_bits(alive)))


def _step_generations(cells: CellArray, family: Generations) -> CellArray:
    """Step a Generations rule, under which a cell that does not survive ages until it is gone."""
    state = _interior(cells)
    alive_next = _apply_table(cells == 1, family.base.table)
    aged = np.where((state == 0) | (state == family.state_count - 1), 0, state + 1)
    return np.where((state <= 1) & (alive_next == 1), 1, aged).astype(np.uint8)


def _step_coloured(cells: CellArray, colour_count: int) -> CellArray:
    """Step Life in several colours, as in Immigration and QuadLife.

    A newborn cell takes the colour of most of its parents, or if all three differ, the fourth.
    """
    state = _interior(cells)
    neighbours = np.stack([_interior(cells, *offset) for offset in _NEIGHBOUR_OFFSETS])
    votes = np.stack(
        [(neighbours == colour).sum(0, np.uint8) for colour in range(1, colour_count + 1)]
    )
    count = votes.sum(0, np.uint8)
    newborn = 1 + np.where(votes.max(0) >= 2, votes.argmax(0), votes.argmin(0))
    survivor = np.where((count == 2) | (count == 3), state, 0)
    return np.where((state == 0) & (count == 3), newborn, survivor).astype(np.uint8)


def _step_history(cells: CellArray, family: History, generation: int) -> CellArray:
    """Step a History rule, such as LifeHistory."""
    state = _interior(cells)
    alive_next = _apply_table(cells % 2, family.base.phases[generation % family.period])
    beside_boundary = _neighbourhood_bits(cells == _BOUNDARY_STATE) & family.neighbours
    if_alive = np.where(
        beside_boundary, _HISTORY_IF_BESIDE_BOUNDARY[state], _HISTORY_IF_ALIVE[state]
    )
    return np.where(alive_next, if_alive, _HISTORY_IF_DEAD[state])


def _step_super(cells: CellArray, family: Super) -> CellArray:
    """Step a Super rule, such as LifeSuper."""
    state = _interior(cells)
    alive = state % 2 == 1
    alive_next = _apply_table(cells % 2, family.base.phases[0]) == 1
    state_bits = np.uint32(1) << cells
    neighbour_states = np.zeros(state.shape, np.uint32)  # A set, with a bit for each state.
    for offset in _NEIGHBOUR_OFFSETS:
        if family.neighbours & neighbour_bit(offset):
            neighbour_states |= _interior(state_bits, *offset)
    parents = neighbour_states & _state_set(*family.live_states)

    def has_neighbour(*states: int) -> Mask:
        return np.asarray(neighbour_states & _state_set(*states) != 0)

    has_plain_parent = parents & ~_state_set(7, *range(13, _SUPER_STATES))
    newborn = np.where(has_plain_parent, np.uint8(1), np.uint8(13))
    for colour in range(9, _SUPER_STATES, 2):
        partner = 3 if colour >= 13 else 7  # A parent in this state does not stop the inheritance.
        newborn[(parents == _state_set(colour)) | (parents == _state_set(colour, partner))] = colour

    # Each is a condition and a next state. The first that applies wins.
    transitions: list[tuple[Mask, CellArray | int]] = [
        (has_neighbour(_BOUNDARY_STATE) & ((state == 7) | (state == 8) | (state >= 13)), 0),
        (has_neighbour(_BOUNDARY_STATE) & alive, _SUPER_AFTER_DEATH[state]),
        (alive & alive_next, state),
        (alive, _SUPER_AFTER_DEATH[state]),
        (alive_next & (state == 4), 3),
        (alive_next & (state == 8), 7),
        (state == _BOUNDARY_STATE, _BOUNDARY_STATE),
        (alive_next, newborn),
        (state == 14, 0),
        ((state == 16) & has_neighbour(*family.live_states, 14), 14),
        ((state == 24) & has_neighbour(*family.live_states, 14, 18), 18),
        ((state == 18) & has_neighbour(22), 22),
        ((state == 22) & has_neighbour(20), 20),
        ((state == 20) & has_neighbour(18), 18),
    ]
    conditions = [condition for condition, _ in transitions]
    next_states = [np.asarray(next_state, np.uint8) for _, next_state in transitions]
    return np.select(conditions, next_states, state)


def _state_set(*states: int) -> np.uint32:
    """Return a set of states as a bit mask, with the bit of each state set."""
    return np.uint32(sum(1 << state for state in states))
