"""Planning for the fragment kernel. A batch is some passes of one length, and then one survey.

A batch of several passes is short and runs whole. Where a single pass takes longer than the
caller can wait, it runs in slices over several calls; the front texture and the table stay as they
were until its end, so it can be dropped at any point.
"""

from collections.abc import Iterator

import numpy as np

from glife.core import Rule, Topology
from glife.engine.gpu.fragment.drawer import Drawer, Passes
from glife.engine.gpu.fragment.pace import TilePace
from glife.engine.gpu.fragment.speed_limit import obeys_speed_limit
from glife.engine.gpu.fragment.waking import Awake, wake
from glife.engine.gpu.ghosts import Ghosts, longest_pass
from glife.engine.gpu.kernels import Kernel
from glife.engine.gpu.states import compile_rule
from glife.engine.gpu.store import GROWTH, TileStore
from glife.engine.gpu.table import NO_CELL, TILE
from glife.gl import Device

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
