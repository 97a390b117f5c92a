"""Planning for the fragment kernel. A batch is some passes of one length, and then one survey.

A batch of several passes is short and runs whole. Where a single pass takes longer than the
caller can wait, it runs in slices over several calls; the front texture and the table stay as they
were until its end, so it can be dropped at any point.
"""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rule, Topology
from glife.core.grid import Ints
from glife.engine.gpu.activity import Awake, obeys_speed_limit, wake
from glife.engine.gpu.codegen import Pieces, Program, WalkTexture, compile_rule
from glife.engine.gpu.edges import Ghosts, longest_pass
from glife.engine.gpu.kernels import Kernel
from glife.engine.gpu.pool import LAYERS
from glife.engine.gpu.store import GROWTH, TileStore
from glife.engine.gpu.table import NO_CELL, SUMMARY, TILE, squares
from glife.gl import Device, Shader

# How long a tile takes, as last measured, for keeping to a deadline.

_SMALLEST_SLICE = 256  # Tiles. Fewer would measure the draw call, not the tiles.
_AT_FIRST = 8e-6  # Seconds. About what a software renderer takes.


class TilePace:
    def __init__(self) -> None:
        self._measured: dict[int, float] = {}  # By the length of the pass.

    def tiles_in(self, seconds: float, length: int) -> int:
        return max(_SMALLEST_SLICE, int(seconds / self._measured.get(length, _AT_FIRST)))

    def note(self, length: int, tiles: int, started: float) -> None:
        if tiles >= _SMALLEST_SLICE:
            self._measured[length] = max(time.perf_counter() - started, 1e-6) / tiles


# The fragment kernel's calls to the GPU. The stepper decides which to make.

_LARGE = 256  # Tiles. Only a software renderer pays much for a loop.


class Passes(NamedTuple):
    """What every pass of a batch has in common."""

    circuit: Program
    topology: Topology
    phase: int  # Of the rule, at the start.
    length: int  # Generations in each.


class Drawer:
    """On a joined board, `ghosts` must have planned for the tiles that are drawn."""

    def __init__(self, device: Device, store: TileStore, ghosts: Ghosts, pace: TilePace) -> None:
        self._device, self._store, self._ghosts, self._pace = device, store, ghosts, pace
        self._tree = WalkTexture(device)

    def points(self, slots: Ints, topology: Topology) -> NDArray[np.int32]:
        """One for each tile, for step.vert."""
        table, joined = self._store.table, topology.kind != "plane"
        points = np.empty((len(slots), 14 if topology.bounded else 10), np.int32)
        points[:, 0] = slots
        points[:, 1:10] = self._ghosts.neighbours if joined else table.neighbours[slots]
        if topology.bounded:
            board, corners = topology.rect, squares(table.keys[slots], TILE)[[0, 1, 0, 1]].T
            edges = np.array([board.x, board.y, board.right, board.bottom]) - corners
            points[:, 10:] = edges.clip(-TILE, 2 * TILE)
        return points

    def run_batch(self, passes: Passes, awake: Awake, points: NDArray[np.int32]) -> None:
        pool, shader = self._store.pool, self._shader(passes)
        started = time.perf_counter()  # Compiling says nothing of how long a tile takes.
        shader.load(points)
        for count in awake.counts:
            self._build_ghosts(passes)
            self._draw(shader, passes, count)
            pool.swap()
        self._commit(awake.slots, pool.survey(awake.slots, pool.front, pool.back))
        self._pace.note(passes.length, sum(awake.counts), started)

    def run_in_slices(
        self, passes: Passes, slots: Ints, points: NDArray[np.int32], size: Callable[[], int]
    ) -> Iterator[None]:
        """One pass, `size()` tiles at a time."""
        pool = self._store.pool
        self._store.table.unsynced[slots] = True
        self._build_ghosts(passes)
        summaries, start = np.empty(len(slots), SUMMARY), 0
        while start < len(slots):
            part, shader = slice(start, start + size()), self._shader(passes)
            start, started = part.stop, time.perf_counter()
            shader.load(points[part])
            self._draw(shader, passes)
            summaries[part] = pool.survey(slots[part], pool.back, pool.front)
            self._pace.note(passes.length, len(slots[part]), started)
            yield
        pool.swap()
        self._commit(slots, summaries)

    def compile(self, passes: Passes) -> None:
        """Drivers finish compiling at the first draw, so step the empty slot."""
        shader = self._shader(passes)
        shader.load(np.zeros((1, 14), np.int32))
        self._draw(shader, passes)
        self._device.context.finish()

    def release(self) -> None:
        self._tree.release()

    def _draw(self, shader: Shader, passes: Passes, count: int | None = None) -> None:
        pool, program = self._store.pool, passes.circuit
        if not isinstance(program, Pieces):
            shader.draw_points(pool.back.eight(0), count, pool=pool.front.texture)
            return
        for first in range(0, LAYERS, program.bands):
            shader.draw_points(
                pool.back.target(program.layers_from(first)),
                count,
                pool=pool.front.texture,
                tree=self._tree.of(program.walked),
                firstLayer=first,
                generations=passes.length,
                startsOdd=bool(passes.phase),
            )

    def _build_ghosts(self, passes: Passes) -> None:
        if passes.topology.kind != "plane":
            self._ghosts.build(self._store.pool)

    def _commit(self, slots: Ints, summaries: NDArray[np.void]) -> None:
        store = self._store
        store.revision += 1
        store.table.record(slots, summaries, store.revision)
        store.table.restless[slots] = summaries["changed"]
        store.table.unsynced[slots] = False

    def _shader(self, passes: Passes) -> Shader:
        circuit, topology, phase, length = passes
        if isinstance(circuit, Pieces):
            large = self._device.software and len(self._store.table.slots) >= _LARGE
            defines = circuit.defines(length, topology, large=large)
            defines["EDGES"] = int(topology.bounded)
            return self._device.shader("step.vert", "states/step.frag", **defines)
        return self._device.shader(
            "step.vert",
            "step.frag",
            GENERATIONS=length,
            EDGES=int(topology.bounded) if topology.kind == "plane" else 2,
            EVEN_RULE=circuit.bodies[phase],
            ODD_RULE=circuit.bodies[phase - 1],
        )


# Generations between read-backs. More wakes tiles needlessly, which is what costs a software
# renderer; fewer stalls more often, which is what costs a GPU.
_REACH_SOFTWARE, _REACH_GPU = 48, TILE
_MIDDLE_PASSES_FROM = 2048  # Tiles. For fewer, compiling more shaders costs more than it saves.
_TIDY_EVERY = 8  # Batches.


class FragmentStepper:
    def __init__(self, device: Device, store: TileStore) -> None:
        self._device, self._store = device, store
        self._ghosts, self._pace = Ghosts(device), TilePace()
        self._drawer = Drawer(device, store, self._ghosts, self._pace)
        self._batches = 0
        self._seconds = 0.0
        self._sliced: tuple[int, Iterator[None]] | None = None

    def start(self, rule: Rule, topology: Topology, kernel: Kernel) -> None:
        """The fragment kernel has one shape, so `kernel` tells it nothing."""
        self.drop_unfinished()
        self._topology, self._circuit = topology, compile_rule(rule)
        self._kind: tuple[int, int] | None = None  # The last pass's length and phase.
        self._reach = _REACH_SOFTWARE if self._device.software else _REACH_GPU
        self._joined = topology.kind != "plane"
        self._limited = obeys_speed_limit(rule) and not self._joined
        self._full_length = longest_pass(rule, topology, self._circuit.pass_length)
        if self._joined:  # Nothing may reach past the one ring of images round the board.
            self._reach = min(
                side for side in (self._reach, topology.width, topology.height) if side
            )

    def settle_in(self) -> None:
        """Each batch makes its own plan, so new cells need nothing."""

    def drop_unfinished(self) -> None:
        self._sliced = None

    def prepare(self, generation: int, generations: int) -> None:
        phases = len(self._circuit.bodies)
        if self._full_length == 1 and generations:
            for phase in range(phases):
                self._drawer.compile(self._passes(phase, 1))
            return
        while generations:
            length = self._length(generation % phases, generations)
            self._drawer.compile(self._passes(generation % phases, length))
            done = 1 if length == 1 and phases > 1 else generations - generations % length
            generation, generations = generation + done, generations - done

    def work(self, generation: int, most: int, seconds: float) -> int:
        """Run a batch or a slice, of about `seconds` at most. Returns the generations finished."""
        self._seconds = seconds
        if self._sliced and self._sliced[0] <= most:
            return self._continue()
        self.drop_unfinished()
        self._batches += 1
        if self._batches % _TIDY_EVERY == 0:
            self._store.tidy()

        phase = generation % len(self._circuit.bodies)
        length = self._length(phase, most)
        table = self._store.table
        if self._kind != (length, phase):
            table.wake_all()
            self._kind = length, phase
        busy = int(np.count_nonzero((table.restless[:, 0] != NO_CELL) | table.unsynced))
        alternating = length == 1 and len(self._circuit.bodies) > 1
        if not busy and not (alternating and table.population.any()):
            return most - most % length  # Everything sleeps, and will for ever.

        affordable = self._pace.tiles_in(seconds, length) // max(busy, 1)
        count = 1 if alternating else max(1, min(affordable, min(most, self._reach) // length))
        awake, passes = self._wake(length, count), self._passes(phase, length)
        points = self._drawer.points(awake.slots, self._topology)
        if not affordable:
            slices = self._drawer.run_in_slices(
                passes, awake.slots, points, lambda: self._pace.tiles_in(self._seconds, length)
            )
            self._sliced = length, slices
            return 0
        self._drawer.run_batch(passes, awake, points)
        return length * count

    def release(self) -> None:
        self._ghosts.release()
        self._drawer.release()

    def _length(self, phase: int, most: int) -> int:
        """The longest pass that fits. A short one saves little, since fetching is half the cost."""
        if phase:
            return 1
        if len(self._store.table.slots) >= _MIDDLE_PASSES_FROM:
            return min(self._full_length, 1 << most.bit_length() - 1)
        return self._full_length if most >= self._full_length else 1

    def _passes(self, phase: int, length: int) -> Passes:
        return Passes(self._circuit, self._topology, phase, length)

    def _wake(self, length: int, count: int) -> Awake:
        """The tiles to draw, with stand-ins for those at a join."""
        store, topology = self._store, self._topology
        awake = wake(store, topology, length, count, self._limited)
        while self._joined and (lacking := self._ghosts.plan(store.table, topology, awake.slots)):
            store.table.unsynced[awake.slots] = True  # Keeps new, empty tiles from being freed.
            if store.make_room(lacking, GROWTH):
                awake = wake(store, topology, length, count, self._limited)
            else:
                store.table.add_scratch(lacking)
        return awake

    def _continue(self) -> int:
        assert self._sliced is not None
        (length, slices), self._sliced = self._sliced, None
        for _ in slices:
            self._sliced = length, slices
            return 0
        return length
