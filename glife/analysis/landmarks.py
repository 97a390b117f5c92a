"""Noticing that the cells have come back, in place or moved."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glife.analysis.patience import put_back
from glife.core import Cells, Packed, Topology, family_of, spelled_out
from glife.core.grid import Ints
from glife.core.planes import from_places, places_of
from glife.engine import Engine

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
            {engine.name: engine.digest()},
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
        return engine.name not in self._digests or engine.digest() == self._digests[engine.name]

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
