"""Running the fragment kernel. A batch is some passes of one length, and then one survey.

A batch of several passes is short and runs whole. Where a single pass takes longer than the
caller can wait, it runs in slices over several calls; the front texture and the table stay as they
were until its end, so it can be dropped at any point.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.core.rule import Rule
from glife.core.topology import Topology
from glife.engine.gpu.boxes import squares
from glife.engine.gpu.circuit import compile_rule
from glife.engine.gpu.fragment.speed_limit import obeys_speed_limit
from glife.engine.gpu.fragment.waking import Awake, wake
from glife.engine.gpu.ghosts import Ghosts, longest_pass
from glife.engine.gpu.store import GROWTH, TileStore
from glife.engine.gpu.table import NO_CELL, SUMMARY, TILE
from glife.gl.device import Device
from glife.gl.shader import Shader

# Generations between read-backs. More wakes tiles needlessly, which is what costs a software
# renderer; fewer stalls more often, which is what costs a GPU.
_REACH_SOFTWARE, _REACH_GPU = 48, TILE
_MIDDLE_PASSES_FROM = 2048  # Tiles. For fewer, compiling more shaders costs more than it saves.
_TIDY_EVERY = 8  # Batches.
_SMALLEST_SLICE = 256  # Tiles. Fewer would measure the draw call, not the tiles.


@dataclass
class _Pace:
    """How long a tile takes, as last measured, for keeping to a deadline."""

    seconds: dict[int, float] = field(default_factory=dict)

    def tiles_in(self, seconds: float, length: int) -> int:
        return max(_SMALLEST_SLICE, int(seconds / self.seconds.get(length, 8e-6)))

    def note(self, length: int, tiles: int, started: float) -> None:
        if tiles >= _SMALLEST_SLICE:
            self.seconds[length] = max(time.perf_counter() - started, 1e-6) / tiles


class FragmentStepper:
    def __init__(self, device: Device, store: TileStore) -> None:
        self._device, self._store = device, store
        self._ghosts = Ghosts(device)
        self._pace = _Pace()
        self._batches = 0
        self._seconds = 0.0
        self._sliced: tuple[int, Iterator[None]] | None = None

    def start(self, rule: Rule, topology: Topology) -> None:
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
                self._compile(1, phase)
            return
        while generations:
            length = self._length(generation % phases, generations)
            self._compile(length, generation % phases)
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
        passes = 1 if alternating else max(1, min(affordable, min(most, self._reach) // length))
        awake, vertices = self._plan(length, passes)
        if affordable:
            self._run_whole(awake, vertices, length, phase)
            return length * passes
        self._sliced = length, self._slices(awake.slots, vertices, length, phase)
        return 0

    def release(self) -> None:
        self._ghosts.release()

    def _length(self, phase: int, most: int) -> int:
        """The longest pass that fits. A short one saves little, since fetching is half the cost."""
        if phase:
            return 1
        if len(self._store.table.slots) >= _MIDDLE_PASSES_FROM:
            return min(self._full_length, 1 << most.bit_length() - 1)
        return self._full_length if most >= self._full_length else 1

    def _plan(self, length: int, passes: int) -> tuple[Awake, NDArray[np.int32]]:
        """The tiles to draw, and their points for step.vert."""
        store, topology = self._store, self._topology
        awake = wake(store, topology, length, passes, self._limited)
        while self._joined and (lacking := self._ghosts.plan(store.table, topology, awake.slots)):
            store.table.unsynced[awake.slots] = True  # Keeps new, empty tiles from being freed.
            if store.make_room(lacking, GROWTH):
                awake = wake(store, topology, length, passes, self._limited)
            else:
                store.table.add_scratch(lacking)

        table, slots = store.table, awake.slots
        vertices = np.empty((len(slots), 14 if topology.bounded else 10), np.int32)
        vertices[:, 0] = slots
        vertices[:, 1:10] = self._ghosts.neighbours if self._joined else table.neighbours[slots]
        if topology.bounded:
            board, corners = topology.rect, squares(table.keys[slots], TILE)[[0, 1, 0, 1]].T
            edges = np.array([board.x, board.y, board.right, board.bottom]) - corners
            vertices[:, 10:] = edges.clip(-TILE, 2 * TILE)
        return awake, vertices

    def _run_whole(
        self, awake: Awake, vertices: NDArray[np.int32], length: int, phase: int
    ) -> None:
        pool, shader = self._store.pool, self._shader(length, phase)
        started = time.perf_counter()
        shader.load(vertices)
        for count in awake.counts:
            if self._joined:
                self._ghosts.build(pool)
            shader.draw_points(pool.back, count, pool=pool.front.texture)
            pool.swap()
        self._commit(awake.slots, pool.survey(awake.slots, pool.front, pool.back))
        self._pace.note(length, sum(awake.counts), started)

    def _continue(self) -> int:
        assert self._sliced is not None
        (length, slices), self._sliced = self._sliced, None
        for _ in slices:
            self._sliced = length, slices
            return 0
        return length

    def _slices(
        self, slots: Ints, vertices: NDArray[np.int32], length: int, phase: int
    ) -> Iterator[None]:
        pool = self._store.pool
        self._store.table.unsynced[slots] = True
        if self._joined:
            self._ghosts.build(pool)
        summaries, start = np.empty(len(slots), SUMMARY), 0
        while start < len(slots):
            part = slice(start, start + self._pace.tiles_in(self._seconds, length))
            shader, started = self._shader(length, phase), time.perf_counter()
            shader.load(vertices[part])
            shader.draw_points(pool.back, pool=pool.front.texture)
            summaries[part] = pool.survey(slots[part], pool.back, pool.front)
            self._pace.note(length, len(slots[part]), started)
            start = part.stop
            yield
        pool.swap()
        self._commit(slots, summaries)

    def _commit(self, slots: Ints, summaries: NDArray[np.void]) -> None:
        store = self._store
        store.revision += 1
        store.table.record(slots, summaries, store.revision)
        store.table.restless[slots] = summaries["changed"]
        store.table.unsynced[slots] = False

    def _compile(self, length: int, phase: int) -> None:
        """Drivers finish compiling at the first draw, so step the empty slot."""
        pool, shader = self._store.pool, self._shader(length, phase)
        shader.load(np.zeros((1, 14), np.int32))
        shader.draw_points(pool.back, pool=pool.front.texture)
        self._device.context.finish()

    def _shader(self, length: int, phase: int) -> Shader:
        bodies = self._circuit.bodies
        return self._device.shader(
            "step.vert",
            "step.frag",
            GENERATIONS=length,
            EDGES=2 if self._joined else int(self._topology.bounded),
            EVEN_RULE=bodies[phase],
            ODD_RULE=bodies[phase - 1],
        )
