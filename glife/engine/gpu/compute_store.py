"""A store whose summaries are made on the GPU, and stay there until Python needs them."""

import contextlib
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, spanning
from glife.core.grid import Ints, Keys
from glife.engine.gpu.pool import Pool
from glife.engine.gpu.store import Room, TileStore, Totals
from glife.engine.gpu.table import TileTable
from glife.gl import Device, Layers, Surface
from glife.gl.compute import ComputeShader
from glife.gl.storage import Storage

# The ledger: the GPU's own tables of the tiles. shaders/compute/ledger.glsl has the layouts.

JOB_BYTES = 96
DISPATCH = 4  # Where the batch has the next pass's counts of groups.

_ENTRY = np.dtype([("row", "i8"), ("column", "i8"), ("slot", "i8")])
_ENTRIES_AT_ONCE = 2**14  # So many stay in the processor's cache, which is three times as quick.
_PLAN = struct.Struct("<i12xi4x3iI8x")
_PASSES_PLANNED = 16
_TOTALS = struct.Struct("<3I2Q4I4I4x")
_FRONTIER = _PLAN.size + _TOTALS.size
_FRONTIER_TILE = np.dtype([("slot", "i4"), ("restless", "u1", 4)])
_FRONTIER_READ_AT_ONCE = 2048  # A longer one takes a second read.
_SUMMARY_WORDS = 5


class Report(NamedTuple):
    """What a batch did, and how it left the universe."""

    passes: int  # Fewer than were queued, if it wanted more margin or spent its allowance.
    dense_passes: int  # Those of them that did not look for changes.
    jobs: int  # In all the passes.
    next_jobs: int  # That are awake for the next.
    all_jobs: int  # Awake or asleep.
    blocked: bool  # By a missing tile, which the next pass needs.
    population: int
    odd_population: int  # 0 if there is one plane.
    bounds: Rect | None
    occupied: int  # Tiles.
    restless: int
    frontier: NDArray[np.void]  # Empty unless it is blocked, or a dense run needs more margin.


class Ledger:
    def __init__(self, device: Device) -> None:
        self._buffers = [Storage(device, binding) for binding in range(7)]
        self._entries, self._summaries, _, _, self._flags, _, self.batch = self._buffers
        self._capacity = 0

    def reserve(self, capacity: int) -> None:
        """Make it fit a pool of this many slots. That may blank it."""
        if capacity != self._capacity:
            self._capacity = 0
            sizes = (
                _ENTRY.itemsize * capacity,
                4 * _SUMMARY_WORDS * capacity,
                8 * capacity,
                JOB_BYTES * capacity,
                4 * (capacity // 32 + 1),
                4 * capacity,
                _FRONTIER + _FRONTIER_TILE.itemsize * capacity,
            )
            for storage, size in zip(self._buffers, sizes, strict=True):
                storage.resize(size)
            self._capacity = capacity

    def use(self) -> None:
        for storage in self._buffers:
            storage.use()

    def write_entries(self, keys: Keys, slots: Ints, first: int = 0) -> None:
        for start in range(0, len(keys), _ENTRIES_AT_ONCE):
            part = slice(start, start + _ENTRIES_AT_ONCE)
            entries = np.empty(len(keys[part]), _ENTRY)
            entries["row"], entries["column"] = keys.real[part], keys.imag[part]
            entries["slot"] = slots[part]
            self._entries.write(entries, first + start)

    def write_summaries(self, table: TileTable) -> None:
        columns = [column.astype(np.uint32, copy=False) for column in _summary_columns(table)]
        self._summaries.write(np.column_stack(columns))

    def read_summaries(self, table: TileTable) -> None:
        words = np.frombuffer(self._summaries.read(4 * _SUMMARY_WORDS * table.capacity), np.uint32)
        for index, column in enumerate(_summary_columns(table)):
            column[:] = words[index::_SUMMARY_WORDS]

    def lower_flags(self) -> None:
        self._flags.clear()

    def begin_batch(self) -> None:
        self.lower_flags()
        self.batch.clear(_FRONTIER - DISPATCH, start=DISPATCH)

    def reopen_batch(self, passes: int) -> None:
        """Let a batch be surveyed again, as one that has made so many passes."""
        self.batch.write(np.array([passes], np.int32), _PASSES_PLANNED // 4)
        self.batch.clear(_TOTALS.size, start=_PLAN.size)

    def report(self) -> Report:
        """This waits for the GPU."""
        data = self._read_batch(min(_FRONTIER_READ_AT_ONCE, self._capacity))
        all_jobs, passes, dense_passes, jobs, next_jobs, blocked = _PLAN.unpack_from(data)
        occupied, restless, frontier_tiles, population, odd, *sides = _TOTALS.unpack_from(
            data, _PLAN.size
        )
        if frontier_tiles > _FRONTIER_READ_AT_ONCE:
            data = self._read_batch(frontier_tiles)
        return Report(
            passes=passes,
            dense_passes=dense_passes,
            jobs=jobs,
            next_jobs=next_jobs,
            all_jobs=all_jobs,
            blocked=bool(blocked),
            population=population,
            odd_population=odd,
            bounds=_bounds(sides[:4], sides[4:]) if population else None,
            occupied=occupied,
            restless=restless,
            frontier=np.frombuffer(data, _FRONTIER_TILE, frontier_tiles, _FRONTIER),
        )

    def release(self) -> None:
        for storage in self._buffers:
            storage.release()

    def _read_batch(self, frontier_tiles: int) -> bytes:
        return self.batch.read(_FRONTIER + _FRONTIER_TILE.itemsize * frontier_tiles)


def _summary_columns(table: TileTable) -> list[NDArray[np.integer]]:
    packed = (column.view(np.uint32)[:, 0] for column in (table.counts, table.live, table.restless))
    return [*packed, table.hash, table.changed_at]


def _bounds(coarse: list[int], fine: list[int]) -> Rect:
    """The other way from bounds.glsl."""
    outwards = 2**32 - 1, 2**32 - 1, 0, 0
    parts = zip(coarse, fine, outwards, strict=True)
    return spanning(*(((high ^ flip) - 2**31) * 2**23 + (low ^ flip) for high, low, flip in parts))


# A pool whose cells are moved by compute shaders.
#
# A card that is built for computing has few raster units, so it runs fragment shaders slowly.

_LANES_A_BLOCK = 16  # One for each band of four rows.
_LANES_A_TILE = 16  # One for each pixel.


class ComputePool(Pool):
    def __init__(self, device: Device, planes: int = 1, capacity: int = 1) -> None:
        super().__init__(device, planes, capacity)
        self._targets = Surface(device, 1, "i4")

    def release(self) -> None:
        super().release()
        self._targets.release()

    def _copy_tiles(self, target: Layers, slots: Ints, targets: Ints) -> None:
        self._list.write_list(slots)
        self._targets.write_list(targets)
        self._run(
            self._device.compute_shader("copy"),
            _LANES_A_TILE * len(slots),
            target.texture,
            pool=self.front.texture,
            sources=self._list.texture,
            targets=self._targets.texture,
            count=len(slots),
            layers=target.count,
        )

    def _unstage_blocks(self, blocks: Ints, plane: int) -> None:
        self._copy_blocks("upload", blocks, plane, self.front, staging=self.staging.texture)

    def _stage_blocks(self, blocks: Ints, plane: int) -> None:
        self._copy_blocks("download", blocks, plane, self.staging, pool=self.front.texture)

    def _copy_blocks(
        self, shader_name: str, blocks: Ints, plane: int, target: Layers | Surface, **source: Any
    ) -> None:
        self._list.write_list(blocks)
        self._run(
            self._device.compute_shader(shader_name),
            _LANES_A_BLOCK * len(blocks),
            target.texture,
            blocks=self._list.texture,
            count=len(blocks),
            plane=plane,
            **source,
        )

    def _summarise(self, slots: Ints, newer: Layers, older: Layers, size: tuple[int, int]) -> None:
        self._list.write_list(slots)
        self._run(
            self._device.compute_shader("summarise", PLANES=self.planes),
            len(slots),
            self._summaries.texture,
            newer=newer.texture,
            older=older.texture,
            slots=self._list.texture,
            count=len(slots),
            rowLength=size[0],
        )

    def _run(
        self,
        shader: ComputeShader,
        lanes: int,
        written: moderngl.Texture | moderngl.TextureArray,
        **uniforms: Any,
    ) -> None:
        with self._device.compute.bindings_kept():
            written.bind_to_image(0, read=False)
            shader.run_for_each(lanes, **uniforms)


class ComputeStore(TileStore):
    pool_type = ComputePool

    def __init__(self, device: Device, memory: int | None) -> None:
        room = Room(device, memory, device.compute.largest_buffer // JOB_BYTES)
        super().__init__(device, room, linked=False)
        self._ledger = Ledger(device)
        self._outdated: TileTable | None = None  # One whose summaries the ledger has gone past.
        # What the ledger was last told: a table with its layout, and with the cells' revision.
        self._placed: tuple[TileTable, int] | None = None
        self._summed: tuple[TileTable, int] | None = None

    def surveyed(self) -> TileTable:
        if self._outdated is self.table:
            with self._device:
                self._ledger.read_summaries(self.table)
        self._outdated = None
        return self.table

    @contextlib.contextmanager
    def ledger(self) -> Iterator[Ledger]:
        """Up to date, and bound for compute shaders."""
        table, ledger = self.table, self._ledger
        if self._summed != (table, self.revision):
            ledger.reserve(table.capacity)
            ledger.write_summaries(table)
            self._summed = table, self.revision
        if self._placed != (table, table.layout):
            ledger.write_entries(table.sorted_keys, table.slots)
            self._placed = table, table.layout
        with self._device.compute.bindings_kept():
            ledger.use()
            yield ledger

    def note_survey(self, report: Report) -> None:
        """The GPU has surveyed the tiles, and given any that changed the next revision."""
        self.revision += bool(report.passes)
        self._outdated, self._summed = self.table, (self.table, self.revision)
        self._totals = (
            self.revision,
            Totals(report.population, report.odd_population, report.bounds),
        )

    def release(self) -> None:
        super().release()
        self._ledger.release()
