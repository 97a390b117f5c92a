"""The fragment kernel's calls to the GPU. The stepper decides which to make."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Topology
from glife.core.grid import Ints
from glife.engine.gpu.boxes import squares
from glife.engine.gpu.fragment.pace import TilePace
from glife.engine.gpu.fragment.waking import Awake
from glife.engine.gpu.ghosts import Ghosts
from glife.engine.gpu.pool import LAYERS
from glife.engine.gpu.states import Pieces, Program
from glife.engine.gpu.store import TileStore
from glife.engine.gpu.table import SUMMARY, TILE
from glife.engine.gpu.walks import WalkTexture
from glife.gl import Device, Shader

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
