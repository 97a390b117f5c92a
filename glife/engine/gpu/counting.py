"""Add up the populations that the kernels of range 1 count in each generation of a pass.

- A *pass* advances the awake tiles by its *length*, and a *batch* is some passes of one length.
- A tile's *counts* are its populations after each generation of its latest pass. The compute kernel
  has counts for each *job* of 2 x 2 tiles instead.

A sleeping tile would repeat its latest pass, so its counts hold until it wakes, and the counts of
all the tiles add up to the populations of the whole pass. That needs every tile near a live cell to
have been counted. So a counter that has missed a change must *restart*, with all those tiles awake.
"""

import contextlib
from collections.abc import Hashable, Iterator

import numpy as np

from glife.core.grid import Ints
from glife.engine.gpu.activity import AwakeTiles
from glife.engine.gpu.kernels import MAX_COMPUTE_PASS_LENGTH
from glife.engine.gpu.store import TileStore
from glife.engine.population_log import PopulationLog
from glife.engine.protocol import WrongCellsError
from glife.gl import Device
from glife.gl.storage import StorageBuffer

MAX_COMPUTE_BATCH_GENERATIONS = 4096  # The length of `changes` in compute/counting.glsl.
# The #defines that make a fragment shader of the fragment kernel count.
FRAGMENT_COUNTING_DEFINES: dict[str, int | str] = {"VERSION": "430 core", "COUNTING": 1}

_MAX_FRAGMENT_PASS_LENGTH = 8
_FRAGMENT_BINDING = 0  # That of the buffer in tile_counts.glsl.
_COMPUTE_BINDING = 7  # That of the buffer in compute/counting.glsl.
_TILE_COUNTS_BYTES = 2 * _MAX_FRAGMENT_PASS_LENGTH
_JOB_COUNTS_BYTES = 4 * MAX_COMPUTE_PASS_LENGTH
_CHANGE = np.dtype(np.int64)
# OpenGL's constant for the most render targets and storage buffers that one shader may write.
_MAX_COMBINED_SHADER_OUTPUT_RESOURCES = 0x8F39
_FRAGMENT_OUTPUTS = 9  # Eight layers of cells, and the counts.


def can_count_on(device: Device) -> bool:
    """Return whether a device lets either kernel write a buffer as well as its cells."""
    if not device.can_compute:
        return False
    return device.calls.get_integers(_MAX_COMBINED_SHADER_OUTPUT_RESOURCES)[0] >= _FRAGMENT_OUTPUTS


class Counter:
    """What both kernels' counters share. The shader writes to a buffer at this binding point.

    The `record_` methods write to `log`, and do nothing while that is None.
    """

    def __init__(self, device: Device, store: TileStore, binding: int) -> None:
        self.log: PopulationLog | None = None
        self.counts_odd_states = False  # Whether only those are alive, as in History and Super.
        self._device = device
        self._store = store
        self._buffer = StorageBuffer(device, binding)
        self._totals = np.zeros(0, np.int64)  # The populations of the latest pass.
        self._counted_version: Hashable = None

    @property
    def is_current(self) -> bool:
        """Whether the counter has seen every change since it restarted."""
        return self._counted_version == self._version()

    def restart(self, length: int) -> None:
        """Set every tile's counts to zero, for passes of this length."""
        self._totals = np.zeros(length, np.int64)
        self._counted_version = self._version()

    def invalidate(self) -> None:
        """Note that the counts cannot be trusted, as after an abandoned pass."""
        self._counted_version = None

    def bind(self) -> None:
        """Bind the buffer for the step shader."""
        self._buffer.bind()

    def record_sleep(self, generation: int, generations: int) -> None:
        """Log so many `generations` after `generation`, through which every tile sleeps."""
        if self.log:
            self.log.record_cycle(generation, generations, self._totals)

    def release(self) -> None:
        """Free the buffer."""
        self._buffer.release()

    def _version(self) -> Hashable:
        """Return a value that changes with the cells, and when counts lose their tiles."""
        return self._store.table, self._store.revision

    def _record_changes(self, log: PopulationLog, generation: int, changes: Ints) -> None:
        """Log a finished batch that began at `generation`.

        `changes` has a row for each pass: how its populations differ from those of the one before.
        """
        populations = self._totals + changes.cumsum(axis=0)
        totals = self._store.totals()  # Another shader has counted the last generation.
        population = totals.odd_state_population if self.counts_odd_states else totals.population
        if populations[-1, -1] != population:
            raise WrongCellsError(self._device.name)
        log.record_run(generation, populations.ravel())
        self._totals = populations[-1]
        self._counted_version = self._version()


class FragmentCounter(Counter):
    """The counter for the fragment kernel, which writes the counts of each tile that it draws."""

    def __init__(self, device: Device, store: TileStore) -> None:
        super().__init__(device, store, _FRAGMENT_BINDING)
        self._tile_counts = np.zeros((0, _MAX_FRAGMENT_PASS_LENGTH), np.int16)  # By slot.

    def restart(self, length: int) -> None:
        super().restart(length)
        slots = self._store.table.slot_count
        self._tile_counts = np.zeros((slots, _MAX_FRAGMENT_PASS_LENGTH), np.int16)

    def reserve(self, tiles: int) -> None:
        """Make room in the buffer for the counts of so many drawn tiles, and clear it."""
        size_bytes = max(tiles, 1) * _TILE_COUNTS_BYTES
        if self._buffer.buffer.size < size_bytes:
            self._buffer.resize(size_bytes)
        else:
            self._buffer.clear(size_bytes)

    @contextlib.contextmanager
    def bound(self) -> Iterator[None]:
        """Keep the buffer bound for the step shader inside the `with` statement."""
        with self._device.compute_calls.bindings_preserved():
            self.bind()
            yield

    def record_batch(self, generation: int, awake: AwakeTiles) -> None:
        """Log a finished batch that began at `generation`, and drew the `awake` tiles."""
        if not self.log:
            return
        slots, count_by_pass = awake
        self._device.context.memory_barrier()
        data = self._buffer.read(max(sum(count_by_pass), 1) * _TILE_COUNTS_BYTES)
        drawn = np.frombuffer(data, np.int16).reshape(-1, _MAX_FRAGMENT_PASS_LENGTH)
        counts = self._tile_counts[slots]
        changes = np.empty((len(count_by_pass), _MAX_FRAGMENT_PASS_LENGTH), np.int64)
        for number, tiles in enumerate(count_by_pass):
            changes[number] = (drawn[:tiles] - counts[:tiles]).sum(axis=0, dtype=np.int64)
            counts[:tiles] = drawn[:tiles]
            drawn = drawn[tiles:]
        self._tile_counts[slots] = counts
        # A tile that has cells only in mid-pass looks idle. It must be neither freed nor skipped.
        table = self._store.table
        table.unsynced[slots] |= counts.any(axis=1) & (table.population[slots] == 0)
        self._record_changes(self.log, generation, changes[:, : len(self._totals)])


class ComputeCounter(Counter):
    """The counter for the compute kernel, which keeps its jobs' counts and sums their changes."""

    def __init__(self, device: Device, store: TileStore) -> None:
        super().__init__(device, store, _COMPUTE_BINDING)

    def restart(self, length: int) -> None:
        changes_bytes = MAX_COMPUTE_BATCH_GENERATIONS * _CHANGE.itemsize
        self._buffer.resize(changes_bytes + self._store.table.slot_count * _JOB_COUNTS_BYTES)
        super().restart(length)

    def record_batch(self, generation: int, passes: int) -> None:
        """Log a finished batch of so many passes, which began at `generation`."""
        if not self.log or not passes:
            return
        size_bytes = passes * len(self._totals) * _CHANGE.itemsize
        changes = np.frombuffer(self._buffer.read(size_bytes), _CHANGE)
        self._buffer.clear(size_bytes)
        self._record_changes(self.log, generation, changes.reshape(passes, -1))

    def _version(self) -> Hashable:
        # Jobs are numbered afresh whenever tiles come or go.
        return super()._version(), self._store.table.layout_revision
