"""Finding the object at a cell or in a rectangle, quickly enough to answer a click.

Only a small *window* of the board is read, and it is run for few generations, so the work is
bounded however large or chaotic the pattern is. A *mask* is a [y, x] array of booleans over the
window. A *cluster* is a set of cells that are near enough, in a chain, to affect one another.
"""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from glife.analysis.cycles import CycleCheckpoint
from glife.analysis.edges import board_to_copy, copy_rect_to_board
from glife.analysis.identification import format_speed
from glife.analysis.live_cells import without_marks
from glife.core import Rect, Snapshot, Topology, expand, family_of, rect_from_corners
from glife.core.grid import Ints
from glife.core.planes import from_states, to_coordinates
from glife.core.topology import board_images
from glife.engine import Engine, engine_for

_Mask = NDArray[np.bool_]

_WINDOW_MARGIN = 80  # The cells that are read on each side of the cell or the rectangle.
_MAX_RECT_SIDE = 256  # A larger rectangle is not examined.
_MAX_POPULATION = 3000  # Nothing is run while it has more cells than this.
_WINDOW_GENERATIONS = 64  # How long the whole window is run, to see which cells work together.
_MAX_PERIOD = 256  # The longest period that is found for an object alone.
# The most work for one run, as the sum of the areas of its generations, times the rule's reach.
_MAX_RUN_WORK = 2_500_000
_MAX_SHIP_GAP = 16  # The most cells from one piece of a spaceship to the next.
_TRACING_PASSES = 3
_APERIODIC_GENERATIONS = 16  # How long cells are followed if nothing about them repeats.


@dataclass(frozen=True)
class NearbyObject:
    """What was found at a place on the board, at one generation."""

    generation: int
    # The cells that it takes up in one period, moving along with it if it is a spaceship. This may
    # stick out over a joined edge. It is None if there is no object, or none that stands apart.
    extent: Rect | None = None
    velocity: tuple[float, float] | None = None  # In cells a generation, if it is a spaceship.
    speed: str = ""  # A spaceship's, such as "c/4 diagonal".
    # The x and y of the cells round it that are in use now or soon, its own among them.
    busy_cells: tuple[Ints, Ints] = field(
        default=(np.zeros(0, np.int64), np.zeros(0, np.int64)), compare=False
    )


def find_object_at(engine: Engine, cell: tuple[int, int], radius: int) -> NearbyObject:
    """Return the object that has the nearest cell to `cell`, within `radius` cells each way."""
    window = _Window(engine, Rect(*cell, 1, 1))
    x = cell[0] - window.rect.x
    y = cell[1] - window.rect.y
    rows, columns = np.nonzero(window.occupied & window.mask_of(Rect(*cell, 1, 1).grown(radius)))
    seed = np.zeros_like(window.occupied)
    if len(rows):
        nearest = np.argmin(np.hypot(columns - x, rows - y))
        seed[rows[nearest], columns[nearest]] = True
    cluster = _flood(seed, window.occupied, 2 * window.reach)
    if not cluster.any() or window.is_cut_off(cluster):
        return window.nothing
    found = window.run_alone(cluster)
    if found and found.velocity:
        return found
    # It may be one piece of a spaceship, such as a Cordership, whose pieces lie far apart.
    group = _flood(cluster, window.occupied, _MAX_SHIP_GAP)
    if not (np.array_equal(group, cluster) or window.is_cut_off(group)):
        whole = window.run_alone(group)
        if whole and whole.velocity:
            return whole
    if found:
        return found
    members, swept = window.trace(cluster)
    if window.is_cut_off(members):
        return window.object_filling(cluster)
    is_untried = not (np.array_equal(members, cluster) or np.array_equal(members, group))
    return (window.run_alone(members) if is_untried else None) or window.object_filling(swept)


def find_object_in(engine: Engine, rect: Rect) -> NearbyObject:
    """Return the cells in `rect` as one object."""
    if max(rect.width, rect.height) > _MAX_RECT_SIDE:
        bounds = engine.bounds
        return NearbyObject(engine.generation, bounds and bounds.intersection(rect))
    window = _Window(engine, rect)
    cells = window.occupied & window.mask_of(rect)
    if not cells.any():
        return window.nothing
    return window.run_alone(cells) or window.object_filling(cells)


def dilate(mask: _Mask, distance: int) -> _Mask:
    """Return a copy of a [y, x] mask, with each true element spread by `distance` each way."""
    grown = mask.copy()
    for lines in grown, grown.T:
        done = 0
        while done < distance:
            step = min(done + 1, distance - done)
            lines[step:] |= lines[:-step].copy(order="K")
            lines[:-step] |= lines[step:].copy(order="K")
            done += step
    return grown


class _Window:
    """The cells round `middle`, as a pattern on the plane, and their next few generations."""

    def __init__(self, engine: Engine, middle: Rect) -> None:
        self.rect = _window_round(middle, engine.topology)
        self.reach = family_of(engine.rule).reach
        # The pattern is moved by an even number of cells from its board's own origin, which keeps
        # it aligned under Margolus and triangular rules.
        origin_x, origin_y = engine.topology.parity_origin
        corner = (self.rect.x - origin_x) % 2, (self.rect.y - origin_y) % 2
        self._local_rect = Rect(*corner, self.rect.width, self.rect.height)
        cells = from_states(_read_unrolled(engine, self.rect), *corner)
        self._start = without_marks(Snapshot(cells, engine.rule, generation=engine.generation))
        self._states = self._start.states(self._local_rect)
        self.occupied = self._states > 0
        self._history = [self.occupied]  # A mask for each generation.
        for running in _iter_run(self._start, _WINDOW_GENERATIONS):
            self._history.append(running.read().to_array(self._local_rect) > 0)
        rows, columns = np.nonzero(np.any(self._history, axis=0))
        busy_cells = columns + self.rect.x, rows + self.rect.y
        self.nothing = NearbyObject(engine.generation, busy_cells=busy_cells)

    def mask_of(self, rect: Rect) -> _Mask:
        """Return the mask of a rectangle of the board."""
        mask = np.zeros_like(self.occupied)
        if shared := rect.intersection(self.rect):
            part = shared.moved(-self.rect.x, -self.rect.y)
            mask[part.y : part.bottom, part.x : part.right] = True
        return mask

    def is_cut_off(self, cells: _Mask) -> bool:
        """Return whether some cells reach the window's edge, and so may go on beyond it."""
        return bool(cells[[0, -1]].any() or cells[:, [0, -1]].any())

    def object_filling(self, cells: _Mask) -> NearbyObject:
        """Return an object that stays where it is, and takes up these cells."""
        return replace(self.nothing, extent=_bounds_of(cells).moved(self.rect.x, self.rect.y))

    def run_alone(self, cells: _Mask) -> NearbyObject | None:
        """Return these cells as an object, if they come back when all the others are removed."""
        local_x, local_y, _, _ = self._local_rect
        start = replace(self._start, cells=from_states(self._states * cells, local_x, local_y))
        checkpoint = None
        phases = []
        for running in _iter_run(start, _MAX_PERIOD, includes_start=True):
            bounds = running.bounds
            if not bounds:
                return None
            if not checkpoint:
                checkpoint = CycleCheckpoint(running)
            elif (moved := checkpoint.displacement(running, running.population)) is not None:
                return self._periodic_object(phases, moved)
            phases.append(bounds.moved(self.rect.x - local_x, self.rect.y - local_y))
        return None

    def trace(self, cluster: _Mask) -> tuple[_Mask, _Mask]:
        """Find the cells that work together with a cluster, such as the other parts of a gun.

        Return those cells, and all that they sweep if the cluster comes back or else themselves.
        """
        period = self._period_of(cluster)
        history = self._history[: (period or _APERIODIC_GENERATIONS) + 1]
        traced = [cluster, *(np.zeros_like(cluster) for _ in history[1:])]
        forwards = range(len(history))
        # Parts meet at different times, so contact is followed forwards and backwards in turn.
        previous = cluster
        for time in (*forwards, *reversed(forwards)) * _TRACING_PASSES:
            seed = traced[time] | (dilate(previous, self.reach) & history[time])
            previous = traced[time] = _flood(seed, history[time], 2 * self.reach)
        return traced[0], np.logical_or.reduce(traced) if period else traced[0]

    def _period_of(self, cluster: _Mask) -> int | None:
        """Return the generations until a cluster and the cells beside it are as they are now."""
        near = dilate(cluster, self.reach)
        for period, occupied in enumerate(self._history[1:], 1):
            if np.array_equal(occupied[near], self.occupied[near]):
                return period
        return None

    def _periodic_object(self, phases: list[Rect], moved: tuple[int, int]) -> NearbyObject:
        """Return the object that has these bounds in turn, and has then moved by (dx, dy)."""
        period = len(phases)
        dx = moved[0] / period
        dy = moved[1] / period
        extent = phases[0]
        for time, bounds in enumerate(phases):
            extent = extent.union(bounds.moved(-math.floor(dx * time), -math.floor(dy * time)))
            extent = extent.union(bounds.moved(-math.ceil(dx * time), -math.ceil(dy * time)))
        if not any(moved):
            return replace(self.nothing, extent=extent)
        speed = format_speed(moved, period, family_of(self._start.rule))
        return replace(self.nothing, extent=extent, velocity=(dx, dy), speed=speed)


def _window_round(middle: Rect, topology: Topology) -> Rect:
    """Return the window round a rectangle. It shows no cell of a board with joined edges twice."""

    def margin(length: int, board_side: int) -> int:
        if topology.kind == "plane" or not board_side:
            return _WINDOW_MARGIN
        return max(min(_WINDOW_MARGIN, (board_side - length) // 2), 0)

    across = margin(middle.width, topology.width)
    down = margin(middle.height, topology.height)
    width = middle.width + 2 * across
    height = middle.height + 2 * down
    return Rect(middle.x - across, middle.y - down, width, height)


def _read_unrolled(engine: Engine, rect: Rect) -> NDArray[np.uint8]:
    """Return the [y, x] states in `rect`, which beyond a joined edge shows the board's far side."""
    states = np.zeros((rect.height, rect.width), np.uint8)
    for image in board_images(engine.topology):
        on_board = copy_rect_to_board(image, rect).intersection(engine.topology.rect)
        if on_board:
            xs, ys, found = to_coordinates(expand(engine.read(on_board)))
            xs, ys = board_to_copy(image, xs, ys)
            states[ys - rect.y, xs - rect.x] = found
    return states


def _iter_run(
    start: Snapshot, generations: int, *, includes_start: bool = False
) -> Iterator[Engine]:
    """Yield an engine at each generation after `start`, stopping early if the work is too much."""
    if start.population > _MAX_POPULATION:
        return
    reach = family_of(start.rule).reach
    work = 0
    with contextlib.closing(engine_for(start, None, "numpy")) as engine:
        engine.restore(start)
        if includes_start:
            yield engine
        for _ in range(generations):
            bounds = engine.bounds
            if not bounds:
                return
            area = bounds.grown(reach)
            work += area.width * area.height * reach
            if work > _MAX_RUN_WORK or engine.population > _MAX_POPULATION:
                return
            engine.step(1)
            yield engine


def _flood(seed: _Mask, occupied: _Mask, distance: int) -> _Mask:
    """Return the occupied cells that steps of at most `distance` each way lead to from `seed`."""
    while True:
        grown = dilate(seed, distance) & occupied
        if np.array_equal(grown, seed):
            return grown
        seed = grown


def _bounds_of(mask: _Mask) -> Rect:
    """Return the smallest rectangle round a mask's cells, of which it must have some."""
    rows, columns = np.nonzero(mask)
    return rect_from_corners(*map(int, (columns.min(), rows.min(), columns.max(), rows.max())))
