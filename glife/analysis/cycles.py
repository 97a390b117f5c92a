"""Detecting that a pattern's cells have come back, in place or moved.

`find_repeat` hashes every generation, to find the very first repeat. `identify` needs only the
period, and must see spaceships too, so it compares each generation with a few checkpoints.

A pattern that lies across a torus's edge is *unwrapped*, or put back in one piece, by cutting the
torus along an empty row and an empty column. The *marks* of a History or Super rule are the states
that only annotate cells, such as the envelope. Under a Margolus or triangular rule, cells that
come back *unaligned* go on to evolve differently, so they have not repeated.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from glife.analysis.live_cells import without_marks
from glife.analysis.stepping import advance_by, restore_after
from glife.api import Source, Universe, engine_of
from glife.api.universe import is_linked, pause_owner
from glife.core import ExpandedCells, Snapshot, Topology, expand, family_of
from glife.core.grid import Ints
from glife.core.limits import as_whole_number
from glife.core.planes import from_coordinates, to_coordinates
from glife.core.rule import has_history
from glife.engine import AUTO, Engine, engine_for, iter_select_engine, selection_of
from glife.system import require_callable, run_to_end
from glife.system.tasks import OnProgress, Progress, ignore_progress

Displacement = tuple[int, int]  # (dx, dy), in cells.

# The largest population that is unwrapped. A larger one on a torus must come back in place.
_MAX_UNWRAPPED_CELLS = 2**18
_MAX_CUTS_PER_AXIS = 4  # The most rows, and the most columns, that are tried for cutting a torus.


@dataclass(frozen=True)
class Repeat:
    """Generation `first + period` has the same live cells in the same places as `first`."""

    first: int
    period: int


Repeat.__module__ = "glife"  # Pickles name the class by its public address.


def find_repeat(
    universe: Universe | Source,
    limit: int | None = None,
    on_generation: Callable[[], None] | None = None,
) -> Repeat | None:
    """Step `universe` to the first generation that equals an earlier one, or `limit` generations.

    Return None if `limit` is reached with no repeat. A pattern that travels or grows never repeats,
    so give it a limit. `on_generation` is called after each step. Only a hash is kept of each
    generation; a match is confirmed by running from the start again and comparing cells. A Pattern,
    or anything that `glife.load` takes, may be passed in place of a Universe, and is run in a
    temporary one.

    Under a History or Super rule only the live cells are compared. The universe keeps its marks.
    """
    if not isinstance(universe, Universe):
        with Universe(universe) as own_universe:
            return find_repeat(own_universe, limit, on_generation)
    require_callable(on_generation, "on_generation")
    on_progress: OnProgress = (lambda _: on_generation()) if on_generation else ignore_progress
    engine = engine_of(universe)
    if limit is not None:
        limit = as_whole_number(limit, "the number of generations", minimum=0)
    pause_owner(universe)
    if has_history(engine.rule) or is_linked(universe):
        return _find_repeat_in_copy(engine, limit, on_progress)
    return _find_repeat_by_hash(engine, limit, on_progress)


def _find_repeat_in_copy(
    engine: Engine, limit: int | None, on_progress: OnProgress
) -> Repeat | None:
    """Find the first repeat on a second engine, which runs an unmarked copy in lockstep.

    Under a History or Super rule an engine's hash includes the marks, which must be ignored. A
    linked engine cannot be rewound to confirm a match.
    `limit` is the most generations to step, or None for no limit.
    """

    def step_marked_engine(progress: Progress) -> None:
        engine.step(1)
        on_progress(progress)

    start = without_marks(engine.save())
    info = engine.info
    name = AUTO if selection_of(engine) == AUTO else info.name
    unmarked_engine = engine_for(start, None, name, info.budget, threads=info.threads)
    with contextlib.closing(unmarked_engine):
        unmarked_engine.restore(start)
        return _find_repeat_by_hash(unmarked_engine, limit, step_marked_engine)


@contextlib.contextmanager
def _engine_pinned(engine: Engine) -> Iterator[None]:
    """Keep an `auto` engine on one kind of engine, since each kind has its own hash."""
    with contextlib.ExitStack() as stack:
        if selection_of(engine) == AUTO:
            run_to_end(iter_select_engine(engine, engine.info.name))
            stack.callback(run_to_end, iter_select_engine(engine, AUTO))
        yield


def _find_repeat_by_hash(
    engine: Engine, limit: int | None, on_progress: OnProgress
) -> Repeat | None:
    """Step to the first repeat of the engine's cells, calling `on_progress` once a generation.

    `limit` is the most generations to step, or None for no limit.
    """
    first_generation = engine.generation
    hashes = _GenerationHashes(engine)
    while (earlier := hashes.find_or_add_present()) is None:
        if engine.generation - first_generation == limit:
            return None
        engine.step(1)
        on_progress(Progress())
    return Repeat(earlier, engine.generation - earlier)


class _GenerationHashes:
    """The hashes of an engine's generations, from the one that it is at when this is made."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._start = engine.save()
        self._rule_period = family_of(engine.rule).period  # Such as 2 for a strobing rule.
        self._engine_name = engine.info.name  # The kind of engine whose hashes these are.
        self._generation_by_key: dict[int, int] = {}

    def find_or_add_present(self) -> int | None:
        """Return an earlier generation that equals the present one, or else add its hash."""
        if self._engine.info.name != self._engine_name:
            self._hash_again()
        for earlier in self._add_present():
            if self._equals_present(earlier):
                return earlier
        return None

    def _add_present(self) -> list[int]:
        """Add the present generation's hash, and return the earlier ones that may equal it."""
        generation = self._engine.generation
        key = self._engine.digest() * self._rule_period + generation % self._rule_period
        matches = []
        while key in self._generation_by_key:
            matches.append(self._generation_by_key[key])
            key += self._rule_period  # Other cells may have the same hash, so both are kept.
        self._generation_by_key[key] = generation
        return matches

    def _hash_again(self) -> None:
        """Replay the earlier generations and hash them, as `auto` has moved to another engine."""
        self._engine_name = self._engine.info.name
        self._generation_by_key.clear()
        with self._rewound() as present:
            while self._engine.generation < present.generation:
                self._add_present()
                self._engine.step(1)

    def _equals_present(self, generation: int) -> bool:
        """Replay to an earlier generation, and return whether its cells equal the present ones."""
        with self._rewound() as present:
            self._engine.step(generation - self._start.generation)
            return self._engine.save().cells == present.cells

    @contextlib.contextmanager
    def _rewound(self) -> Iterator[Snapshot]:
        """Put the engine back at the start for a `with` block, and yield the present's snapshot."""
        with _engine_pinned(self._engine), restore_after(self._engine) as present:
            self._engine.restore(self._start)
            yield present


class CycleCheckpoint:
    """A checkpoint for cycle detection: one generation's cells, to compare later ones with.

    Cells that come back moved count as a repeat only if they can go on moving for ever: along an
    infinite axis, or round an unshifted torus. A glider between dead edges is going to hit one.
    """

    def __init__(self, engine: Engine) -> None:
        self.snapshot = engine.save()
        self._population = engine.population
        self._digest_engine_name = engine.info.name
        self._digest = engine.digest()
        self._family = family_of(engine.rule)
        self._topology = topology = engine.topology
        cells = self.snapshot.cells
        # Triangles that cross the edge of a torus with an odd side are no longer aligned.
        stays_aligned = math.gcd(topology.width, topology.height) % self._family.alignment == 0
        is_plain_torus = topology.kind == "torus" and not topology.shift and stays_aligned
        self._unwraps = is_plain_torus and 0 < cells.population <= _MAX_UNWRAPPED_CELLS
        if self._unwraps:
            self._corner, self._shape = next(_iter_unwrappings(expand(cells), topology, (0, 0)))

    def on_plane(self) -> Snapshot:
        """Return the cells on the infinite plane, still aligned and in one piece."""
        if self._unwraps:
            return self._cut_open(Topology())
        return self.snapshot.transferred(Topology())

    def displacement(self, engine: Engine, population: int) -> Displacement | None:
        """Return how far the engine's cells have moved from these, or None if they differ.

        `population` is the engine's current population, which the caller has usually read already.
        """
        if population != self._population:
            return None
        cells = self.snapshot.cells
        old_bounds = cells.bounds
        if old_bounds is None:
            return 0, 0
        elapsed = engine.generation - self.snapshot.generation
        is_invariant = functools.partial(self._family.is_invariant_under, generations=elapsed)
        # After an odd number of generations, only a Margolus rule allows a match, and then only
        # one that has moved with the blocks.
        if not (is_invariant(0, 0) or is_invariant(1, 1)):
            return None
        new_bounds = engine.bounds
        if new_bounds is None:
            return None
        has_same_bounds = new_bounds == old_bounds and is_invariant(0, 0)
        if has_same_bounds and not self._hash_differs(engine) and engine.save().cells == cells:
            return 0, 0
        if self._unwraps:
            return self._displacement_round_torus(engine, elapsed)
        dx = new_bounds.x - old_bounds.x
        dy = new_bounds.y - old_bounds.y
        if (dx and self._topology.width) or (dy and self._topology.height):
            return None
        may_have_moved = (dx or dy) and new_bounds == old_bounds.moved(dx, dy)
        if may_have_moved and is_invariant(dx, dy) and engine.save().cells == cells.moved(dx, dy):
            return dx, dy
        return None

    def _hash_differs(self, engine: Engine) -> bool:
        """Return whether the hash of the engine's cells differs from the checkpoint's hash.

        Return False if another kind of engine made the checkpoint, as their hashes do not compare.
        """
        return engine.info.name == self._digest_engine_name and engine.digest() != self._digest

    def _displacement_round_torus(self, engine: Engine, elapsed: int) -> Displacement | None:
        """Return how far the cells have moved in `elapsed` generations, even across an edge."""
        for (x, y), cells in _iter_unwrappings(engine.read(), self._topology, self._corner):
            if cells != self._shape:
                continue
            dx = _shortest_offset(x - self._corner[0], self._topology.width)
            dy = _shortest_offset(y - self._corner[1], self._topology.height)
            if not self._family.is_invariant_under(dx, dy, elapsed):
                continue
            if moved := self._displacement_without_wrapping(engine, (dx, dy), elapsed):
                return moved
        return None

    def _displacement_without_wrapping(
        self, engine: Engine, apparent: Displacement, elapsed: int
    ) -> Displacement | None:
        """Check an `apparent` displacement on a torus, and return the real one, or None if none.

        The checkpoint is run again for `elapsed` generations, with each axis of apparent motion
        made infinite. That rules out two oscillators, half a board apart, that only swap phases.
        """
        moves_in_x = apparent[0] != 0
        moves_in_y = apparent[1] != 0
        width = 0 if moves_in_x else self._topology.width
        height = 0 if moves_in_y else self._topology.height
        opened = Topology("torus", width, height)
        if self._family.named_board(opened) != opened:  # A long-range rule cannot run on a tube.
            opened = Topology()
        start = self._cut_open(opened)
        with restore_after(engine):
            engine.restore(start)
            engine.step(elapsed)
            old_bounds = start.bounds
            new_bounds = engine.bounds
            if not (old_bounds and new_bounds):
                return None
            dx = new_bounds.x - old_bounds.x if moves_in_x else 0
            dy = new_bounds.y - old_bounds.y if moves_in_y else 0
            has_moved = (dx or dy) and self._family.is_invariant_under(dx, dy, elapsed)
            return (dx, dy) if has_moved and engine.read() == start.cells.moved(dx, dy) else None

    def _cut_open(self, opened: Topology) -> Snapshot:
        """Return the cells on `opened`, which is their torus with one or both axes made infinite.

        Along those axes they are unwrapped, and stay aligned.
        """

        def unwrap(coordinates: Ints, side: int, cut_line: int) -> Ints:
            if not side:
                return coordinates
            return (coordinates - cut_line) % side + (cut_line + side // 2) % 2

        xs, ys, states = to_coordinates(expand(self.snapshot.cells))
        if not opened.width:
            xs = unwrap(xs, self._topology.width, self._corner[0])
        if not opened.height:
            ys = unwrap(ys, self._topology.height, self._corner[1])
        cells = from_coordinates(xs, ys, states)
        return replace(self.snapshot, cells=cells, topology=opened, extent=None)


def _iter_unwrappings(
    cells: ExpandedCells, topology: Topology, preferred_corner: tuple[int, int]
) -> Iterator[tuple[tuple[int, int], ExpandedCells]]:
    """Yield each way to unwrap the cells, by cutting the torus at its widest empty gaps.

    Each is a pair: the board position of the unwrapped pattern's top-left corner, and the cells
    relative to that corner. The corners nearest to `preferred_corner` come first.
    """
    xs, ys, states = to_coordinates(cells)
    width = topology.width
    height = topology.height
    columns = _cut_lines(xs, width, preferred_corner[0])
    rows = _cut_lines(ys, height, preferred_corner[1])
    for x, y in itertools.product(columns, rows):
        new_xs = (xs - x) % width if width else xs - x
        new_ys = (ys - y) % height if height else ys - y
        yield (x, y), from_coordinates(new_xs, new_ys, states)


def _cut_lines(coordinates: Ints, side: int, preferred_line: int) -> list[int]:
    """Return the rows or columns that follow the widest empty gaps round one axis of a torus.

    `coordinates` are the live cells' positions along that axis. `side` is the axis's length, or 0
    if it is infinite. The lines nearest to `preferred_line` come first.
    """
    if not side:
        return [int(coordinates.min())]
    lines = np.unique(coordinates)
    gaps = np.diff(lines, prepend=lines[-1] - side) - 1
    if gaps.max() < 2:  # The cells are joined all the way round, so there is no place to cut.
        return [0]
    after_widest: list[int] = lines[gaps == gaps.max()].tolist()
    after_widest.sort(key=lambda line: abs(_shortest_offset(line - preferred_line, side)))
    return after_widest[:_MAX_CUTS_PER_AXIS]


def _shortest_offset(offset: int, side: int) -> int:
    """Return the equivalent offset that is nearest to 0, on an axis that wraps after `side`."""
    return (offset + side // 2) % side - side // 2 if side else offset


def comes_back(engine: Engine, period: int, on_progress: OnProgress) -> bool:
    """Step on by `period`, and return whether the cells are the same again, in place or moved.

    This tests for settling under a rule whose cells can change while the population does not.
    """
    checkpoint = CycleCheckpoint(engine)
    advance_by(engine, period, on_progress)
    return checkpoint.displacement(engine, engine.population) is not None


def bisect_lifespan(
    engine: Engine,
    start: Snapshot,
    settled_by: int,
    is_settled: Callable[[], bool],
    on_progress: OnProgress,
) -> int:
    """Return how many generations after `start` the pattern first settles, by binary search.

    It is known to have settled by generation `settled_by`. `is_settled` tests the engine's
    current generation, and may step it on.
    """
    engine.restore(start)
    if is_settled():
        return 0
    unsettled = start
    while settled_by - unsettled.generation > 1:
        gap = settled_by - unsettled.generation
        engine.restore(unsettled)
        advance_by(engine, 2 ** ((gap - 1).bit_length() - 1), on_progress)
        between = engine.save()
        if is_settled():
            settled_by = between.generation
        else:
            unsettled = between
    return settled_by - start.generation
