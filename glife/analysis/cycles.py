"""Noticing that the cells have come back, in place or moved."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from glife.analysis.live_cells import without_marks
from glife.analysis.stepping import Tick, leap, put_back
from glife.api import Source, Universe, engine_of
from glife.core import Cells, Packed, Snapshot, Topology, family_of, spelled_out
from glife.core.grid import Ints
from glife.core.limits import whole_number
from glife.core.planes import from_places, places_of
from glife.core.rule import has_history
from glife.engine import AUTO, Engine, engine_for, iter_select_engine, selection_of
from glife.system import finish, require_callable

Displacement = tuple[int, int]

_LARGEST_UNWRAPPED = 2**18  # Cells. Anything larger on a torus counts only when back in place.
_CUTS_TRIED = 4


class Landmark:
    """One generation's cells, for later ones to be compared with.

    A move counts only where the same future must follow it: along an infinite side, or round a
    plain torus. A glider between walls is not a spaceship, since it is going to hit one.
    """

    def __init__(self, engine: Engine) -> None:
        self.snapshot, self._population = engine.save(), engine.population
        self._digests, self._parities = (
            {engine.info.name: engine.digest()},
            family_of(engine.rule).period,
        )
        self._topology = topology = engine.topology
        cells = self.snapshot.cells
        self._wraps = (
            topology.kind == "torus"
            and not topology.shift
            and 0 < cells.population <= _LARGEST_UNWRAPPED
        )
        self.shape: Cells = cells  # In one piece, even if it lies across a torus's edge.
        if self._wraps:
            self._corner, self.shape = next(_unwrapped(spelled_out(cells), topology, (0, 0)))

    def displacement(self, engine: Engine, population: int) -> Displacement | None:
        """How far the engine's cells are from these, if they are the same cells."""
        cells, elapsed = self.snapshot.cells, engine.generation - self.snapshot.generation
        if population != self._population or elapsed % self._parities:
            return None
        then, now = cells.bounds, engine.bounds
        if then is None or now is None:
            return 0, 0
        if now == then and self._may_be_in(engine) and engine.save().cells == cells:
            return 0, 0
        if self._wraps:
            return self._displacement_round_torus(engine, elapsed)
        dx, dy = now.x - then.x, now.y - then.y
        if (dx and self._topology.width) or (dy and self._topology.height):
            return None
        if (dx or dy) and now == then.moved(dx, dy) and engine.save().cells == cells.moved(dx, dy):
            return dx, dy
        return None

    def _may_be_in(self, engine: Engine) -> bool:
        return (
            engine.info.name not in self._digests
            or engine.digest() == self._digests[engine.info.name]
        )

    def _displacement_round_torus(self, engine: Engine, elapsed: int) -> Displacement | None:
        for (x, y), shape in _unwrapped(engine.read(), self._topology, self._corner):
            dx = _shortest(x - self._corner[0], self._topology.width)
            dy = _shortest(y - self._corner[1], self._topology.height)
            if shape == self.shape and (moved := self._travel(engine, (dx, dy), elapsed)):
                return moved
        return None

    def _travel(self, engine: Engine, seeming: Displacement, elapsed: int) -> Displacement | None:
        """How far the cells go once the edges that they seem to cross are taken away.

        Two parts that have only swapped looks, half a board apart, go nowhere.
        """
        board = self._topology
        across, down = map(bool, seeming)
        opened = Topology("torus", 0 if across else board.width, 0 if down else board.height)
        start = self.shape.moved(-(opened.width // 2), -(opened.height // 2))
        with put_back(engine):
            engine.restore(replace(self.snapshot, cells=start, topology=opened))
            engine.step(elapsed)
            then, later = start.bounds, engine.bounds
            if not (then and later):
                return None
            dx, dy = across * (later.x - then.x), down * (later.y - then.y)
            return (dx, dy) if (dx or dy) and engine.read() == start.moved(dx, dy) else None


def _unwrapped(
    cells: Packed, topology: Topology, near: tuple[int, int]
) -> Iterator[tuple[tuple[int, int], Packed]]:
    """The torus cut open where it is emptiest: each likely corner, and the cells seen from it."""
    (xs, ys, states), width, height = places_of(cells), topology.width, topology.height
    for x, y in itertools.product(_cuts(xs, width, near[0]), _cuts(ys, height, near[1])):
        across = (xs - x) % width if width else xs - x
        down = (ys - y) % height if height else ys - y
        yield (x, y), from_places(across, down, states)


def _cuts(live: Ints, side: int, near: int) -> list[int]:
    """The lines that follow the widest gaps round one axis, the nearest to `near` first."""
    if not side:
        return [int(live.min())]
    lines = np.unique(live)
    gaps = np.diff(lines, prepend=lines[-1] - side) - 1
    if gaps.max() < 2:  # The cells are joined all the way round, so they have no place to leave.
        return [0]
    widest: list[int] = lines[gaps == gaps.max()].tolist()
    return sorted(widest, key=lambda line: abs(_shortest(line - near, side)))[:_CUTS_TRIED]


def _shortest(distance: int, side: int) -> int:
    return (distance + side // 2) % side - side // 2 if side else distance


# The first generation that equals an earlier one.


@dataclass(frozen=True)
class Repeat:
    """Generation `first + period` has the same live cells in the same places as `first`."""

    first: int
    period: int


def find_repeat(
    universe: Universe | Source,
    limit: int | None = None,
    on_generation: Callable[[], None] | None = None,
) -> Repeat | None:
    """Step `universe` to the first generation that equals an earlier one, or `limit` generations.

    `on_generation` is called after each step. A pattern that travels or grows never repeats, so
    give it a limit. Only a hash is kept of each generation; a match is confirmed by running from
    the start again and comparing cells. Any other source is run in a universe of its own.

    Under a History or Super rule only the live cells are compared. The universe keeps its marks.
    """
    if not isinstance(universe, Universe):
        with Universe(universe) as own:
            return find_repeat(own, limit, on_generation)
    require_callable(on_generation, "on_generation")
    engine = engine_of(universe)
    if limit is not None:
        limit = whole_number(limit, "the number of generations", least=0)
    if has_history(engine.rule):
        return _first_repeat_of_live_cells(engine, limit, on_generation)
    with _pinned(engine):
        return _first_repeat(engine, limit, on_generation)


def _first_repeat_of_live_cells(
    engine: Engine, limit: int | None, on_generation: Callable[[], None] | None
) -> Repeat | None:
    """An engine's hash covers the marks, so a second one runs beside it without them."""

    def keep_in_step() -> None:
        engine.step(1)
        if on_generation:
            on_generation()

    start = without_marks(engine.save())
    with contextlib.closing(
        engine_for(start, None, engine.info.name, engine.info.budget)
    ) as unmarked:
        unmarked.restore(start)
        with _pinned(engine):
            return _first_repeat(unmarked, limit, keep_in_step)


@contextlib.contextmanager
def _pinned(engine: Engine) -> Iterator[None]:
    """Each engine has a hash of its own."""
    with contextlib.ExitStack() as stack:
        if selection_of(engine) == AUTO:
            finish(iter_select_engine(engine, engine.info.name))
            stack.callback(finish, iter_select_engine(engine, AUTO))
        yield


def _first_repeat(
    engine: Engine, limit: int | None, on_generation: Callable[[], None] | None
) -> Repeat | None:
    start, parities = engine.save(), family_of(engine.rule).period
    seen: dict[int, int] = {}
    while True:
        key = engine.digest() * parities + engine.generation % parities
        while (earlier := seen.get(key)) is not None:
            if _equals_earlier(engine, start, earlier):
                return Repeat(earlier, engine.generation - earlier)
            key += parities  # Other cells with the same hash: both must be remembered.
        seen[key] = engine.generation
        if engine.generation - start.generation == limit:
            return None
        engine.step(1)
        if on_generation:
            on_generation()


def _equals_earlier(engine: Engine, start: Snapshot, generation: int) -> bool:
    with put_back(engine) as now:
        engine.restore(start)
        engine.step(generation - start.generation)
        return engine.save().cells == now.cells


# Finding when a pattern settled, once it is known to have.


def lifespan_of(
    engine: Engine, start: Snapshot, settled: int, is_settled: Callable[[], bool], tick: Tick
) -> int:
    """By halving the time up to generation `settled`. The test may step the engine on."""
    engine.restore(before := start)
    if is_settled():
        return 0
    while settled - before.generation > 1:
        engine.restore(before)
        leap(engine, 2 ** ((settled - before.generation - 1).bit_length() - 1), tick)
        between = engine.save()
        if is_settled():
            settled = between.generation
        else:
            before = between
    return settled - start.generation


def comes_back(engine: Engine, period: int, tick: Tick) -> bool:
    """The test for more than two states, which can change while the population does not."""
    landmark = Landmark(engine)
    leap(engine, period, tick)
    return landmark.displacement(engine, engine.population) is not None
