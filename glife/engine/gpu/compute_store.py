"""Store cells for the compute kernel, whose tile stats stay on the GPU until Python needs them."""

import contextlib
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, rect_from_corners
from glife.core.grid import Ints, Keys
from glife.engine.gpu.pool import TilePool
from glife.engine.gpu.store import CellTotals, TileCapacity, TileStore
from glife.engine.gpu.table import TileTable
from glife.gl import Device, LayeredTexture, Surface
from glife.gl.compute import ComputeShader
from glife.gl.storage import StorageBuffer

# Write and read the GPU's own tables of tiles and jobs, from which it plans the compute kernel.
#
# shaders/compute/tables.glsl has the layouts, which the ones here must match.

JOB_BYTES = 96
_TILE_STATE_BYTES = 8
_WORD_BYTES = 4
_STATS_WORDS = 5
_ENTRY = np.dtype([("row", "i8"), ("column", "i8"), ("slot", "i8")])

# The batch buffer holds the plan, then the totals, and then the frontier. Offsets are in bytes.
_BATCH_PLAN = struct.Struct("<i12xi4x3iI8x")
_BATCH_TOTALS = struct.Struct("<3I2Q4I4I4x")
_FRONTIER_TILE = np.dtype([("slot", "i4"), ("dirty_box", "u1", 4)])
DISPATCH_OFFSET = 4  # The next pass's counts of groups, for an indirect dispatch.
_PASSES_PLANNED_OFFSET = 16
_FRONTIER_OFFSET = _BATCH_PLAN.size + _BATCH_TOTALS.size

_ENTRIES_PER_UPLOAD = 2**14  # So many stay in the processor's cache, which is three times as fast.
_FRONTIER_TILES_IN_FIRST_READ = 2048  # A longer frontier takes a second read.


class BatchReport(NamedTuple):
    """What a batch did, and how it left the universe."""

    passes: int  # Fewer than were queued, if it wanted more margin or reached its limit of jobs.
    dense_passes: int  # Those of the passes that did not look for changes.
    stepped_jobs: int  # In all the passes together.
    awake_jobs: int  # For the next pass.
    all_jobs: int  # Awake or asleep.
    blocked: bool  # Whether the next pass needs a tile that is missing.
    population: int
    odd_population: int  # The cells in odd states, or 0 if there is one plane.
    bounds: Rect | None
    occupied_tiles: int
    dirty_tiles: int
    # The slot and the dirty box of each dirty tile that lacks some of its margin. It is empty
    # unless the batch is blocked, or a dense run needs more margin.
    frontier: NDArray[np.void]


class GpuTileTables:
    """The storage buffers in which the GPU keeps its tiles, its jobs and the present batch."""

    def __init__(self, device: Device) -> None:
        self._entries = StorageBuffer(device, 0)
        self._stats = StorageBuffer(device, 1)
        self._tile_states = StorageBuffer(device, 2)
        self._jobs = StorageBuffer(device, 3)
        self._flags = StorageBuffer(device, 4)
        self._flag_list = StorageBuffer(device, 5)
        self.batch = StorageBuffer(device, 6)
        self._buffers = [
            self._entries,
            self._stats,
            self._tile_states,
            self._jobs,
            self._flags,
            self._flag_list,
            self.batch,
        ]
        self._slot_count = 0

    def resize(self, slot_count: int) -> None:
        """Fit the tables to a pool of this many slots. A change of size zeroes them."""
        if slot_count == self._slot_count:
            return
        self._slot_count = 0  # It stays so if an allocation fails.
        self._entries.resize(_ENTRY.itemsize * slot_count)
        self._stats.resize(_WORD_BYTES * _STATS_WORDS * slot_count)
        self._tile_states.resize(_TILE_STATE_BYTES * slot_count)
        self._jobs.resize(JOB_BYTES * slot_count)
        self._flags.resize(_WORD_BYTES * (slot_count // 32 + 1))
        self._flag_list.resize(_WORD_BYTES * slot_count)
        self.batch.resize(_FRONTIER_OFFSET + _FRONTIER_TILE.itemsize * slot_count)
        self._slot_count = slot_count

    def bind(self) -> None:
        """Bind every table for the compute shaders."""
        for buffer in self._buffers:
            buffer.bind()

    def write_entries(self, keys: Keys, slots: Ints, first_index: int = 0) -> None:
        """Upload sorted tiles' coordinates and slots, from which the GPU looks tiles up."""
        for start in range(0, len(keys), _ENTRIES_PER_UPLOAD):
            part = slice(start, start + _ENTRIES_PER_UPLOAD)
            entries = np.empty(len(keys[part]), _ENTRY)
            entries["row"] = keys.real[part]
            entries["column"] = keys.imag[part]
            entries["slot"] = slots[part]
            self._entries.write(entries, first_index + start)

    def write_stats(self, table: TileTable) -> None:
        """Upload every slot's stats from the CPU's table."""
        columns = [column.astype(np.uint32, copy=False) for column in _stats_columns(table)]
        self._stats.write(np.column_stack(columns))

    def read_stats(self, table: TileTable) -> None:
        """Read every slot's stats back into the CPU's table."""
        data = self._stats.read(_WORD_BYTES * _STATS_WORDS * table.slot_count)
        words = np.frombuffer(data, np.uint32)
        for index, column in enumerate(_stats_columns(table)):
            column[:] = words[index::_STATS_WORDS]

    def clear_flags(self) -> None:
        """Clear the bits with which shaders mark jobs as awake, or slots as starting a job."""
        self._flags.clear()

    def begin_batch(self) -> None:
        """Clear the flags, and all that the last batch left except the count of jobs."""
        self.clear_flags()
        self.batch.clear(_FRONTIER_OFFSET - DISPATCH_OFFSET, start=DISPATCH_OFFSET)

    def reopen_batch(self, passes: int) -> None:
        """Let the last batch be totalled again, as one that has made this many passes."""
        self.batch.write(np.array([passes], np.int32), _PASSES_PLANNED_OFFSET // _WORD_BYTES)
        self.batch.clear(_BATCH_TOTALS.size, start=_BATCH_PLAN.size)

    def read_report(self) -> BatchReport:
        """Read back the last batch's report. This blocks until the GPU is done."""
        data = self._read_batch(min(_FRONTIER_TILES_IN_FIRST_READ, self._slot_count))
        plan = _BATCH_PLAN.unpack_from(data)
        all_jobs, passes, dense_passes, stepped_jobs, awake_jobs, blocked = plan
        totals = _BATCH_TOTALS.unpack_from(data, _BATCH_PLAN.size)
        occupied_tiles, dirty_tiles, frontier_tiles, population, odd_population, *sides = totals
        if frontier_tiles > _FRONTIER_TILES_IN_FIRST_READ:
            data = self._read_batch(frontier_tiles)
        return BatchReport(
            passes=passes,
            dense_passes=dense_passes,
            stepped_jobs=stepped_jobs,
            awake_jobs=awake_jobs,
            all_jobs=all_jobs,
            blocked=bool(blocked),
            population=population,
            odd_population=odd_population,
            bounds=_decode_bounds(sides[:4], sides[4:]) if population else None,
            occupied_tiles=occupied_tiles,
            dirty_tiles=dirty_tiles,
            frontier=np.frombuffer(data, _FRONTIER_TILE, frontier_tiles, _FRONTIER_OFFSET),
        )

    def release(self) -> None:
        """Free every table."""
        for buffer in self._buffers:
            buffer.release()

    def _read_batch(self, frontier_tiles: int) -> bytes:
        """Read back the batch buffer, as far as this many tiles of the frontier."""
        return self.batch.read(_FRONTIER_OFFSET + _FRONTIER_TILE.itemsize * frontier_tiles)


def _stats_columns(table: TileTable) -> list[NDArray[np.integer]]:
    """Return views of the table's stats, one for each word of TileStats in tables.glsl."""
    packed = table.counts, table.live_box, table.dirty_box
    return [*(column.view(np.uint32)[:, 0] for column in packed), table.hash, table.changed_at]


def _decode_bounds(coarse_sides: list[int], fine_sides: list[int]) -> Rect:
    """Return the rectangle whose left, top, right and bottom bounds.glsl has encoded."""
    inversions = 2**32 - 1, 2**32 - 1, 0, 0  # The left and the top have their bits inverted.
    sides = [
        ((coarse ^ inversion) - 2**31) * 2**23 + (fine ^ inversion)
        for coarse, fine, inversion in zip(coarse_sides, fine_sides, inversions, strict=True)
    ]
    return rect_from_corners(*sides)


# Store cells for the compute kernel, whose tile stats stay on the GPU until Python needs them.

_LANES_PER_BLOCK = 16  # One for each band of four rows.
_LANES_PER_TILE = 16  # One for each pixel.


class ComputePool(TilePool):
    """A pool whose cells are moved by compute shaders.

    A GPU that is built for computing has few raster units, so it runs fragment shaders slowly.
    """

    def __init__(self, device: Device, planes: int = 1, min_slots: int = 1) -> None:
        super().__init__(device, planes, min_slots)
        self._destination_list = Surface(device, 1, "i4")  # The slots that tiles are copied to.

    def release(self) -> None:
        super().release()
        self._destination_list.release()

    def _copy_front_tiles(self, target: LayeredTexture, from_slots: Ints, to_slots: Ints) -> None:
        self._work_list.write_list(from_slots)
        self._destination_list.write_list(to_slots)
        self._run_shader(
            self._device.compute_shader("copy"),
            _LANES_PER_TILE * len(from_slots),
            target.texture,
            pool=self.front.texture,
            sources=self._work_list.texture,
            targets=self._destination_list.texture,
            count=len(from_slots),
            layers=target.layer_count,
        )

    def _copy_blocks_from_staging(self, addresses: Ints, plane: int) -> None:
        self._copy_blocks("upload", addresses, plane, self.front, staging=self.staging.texture)

    def _copy_blocks_to_staging(self, addresses: Ints, plane: int) -> None:
        self._copy_blocks("download", addresses, plane, self.staging, pool=self.front.texture)

    def _copy_blocks(
        self,
        shader_name: str,
        addresses: Ints,
        plane: int,
        target: LayeredTexture | Surface,
        **source_uniform: Any,
    ) -> None:
        self._work_list.write_list(addresses)
        self._run_shader(
            self._device.compute_shader(shader_name),
            _LANES_PER_BLOCK * len(addresses),
            target.texture,
            blocks=self._work_list.texture,
            count=len(addresses),
            plane=plane,
            **source_uniform,
        )

    def _run_stats_shader(
        self, slots: Ints, newer: LayeredTexture, older: LayeredTexture, size: tuple[int, int]
    ) -> None:
        self._work_list.write_list(slots)
        self._run_shader(
            self._device.compute_shader("tile_stats", PLANES=self.planes),
            len(slots),
            self._stats.texture,
            newer=newer.texture,
            older=older.texture,
            slots=self._work_list.texture,
            count=len(slots),
            rowLength=size[0],
        )

    def _run_shader(
        self,
        shader: ComputeShader,
        lanes: int,
        output: moderngl.Texture | moderngl.TextureArray,
        **uniforms: Any,
    ) -> None:
        with self._device.compute_calls.bindings_preserved():
            output.bind_to_image(0, read=False)
            shader.run_for_each(lanes, **uniforms)


class ComputeStore(TileStore):
    """A store that also keeps the GPU's tile tables, and syncs them with its own on demand."""

    _pool_type = ComputePool

    def __init__(self, device: Device, memory: int | None) -> None:
        max_jobs = device.compute_calls.max_buffer_bytes // JOB_BYTES
        super().__init__(device, TileCapacity(device, memory, max_jobs), tracks_neighbours=False)
        self._gpu_tables = GpuTileTables(device)
        self._stale_table: TileTable | None = None  # A table whose stats are behind the GPU's.
        # What the GPU was last told: a table with its layout, and with the cells' revision.
        self._gpu_entries_version: tuple[TileTable, int] | None = None
        self._gpu_stats_version: tuple[TileTable, int] | None = None

    def table_with_stats(self) -> TileTable:
        if self._stale_table is self.table:
            with self._device:
                self._gpu_tables.read_stats(self.table)
        self._stale_table = None
        return self.table

    @contextlib.contextmanager
    def bound_tables(self) -> Iterator[GpuTileTables]:
        """Bring the GPU's tables up to date, and bind them for the block's compute shaders."""
        table = self.table
        gpu_tables = self._gpu_tables
        if self._gpu_stats_version != (table, self.revision):
            gpu_tables.resize(table.slot_count)
            gpu_tables.write_stats(table)
            self._gpu_stats_version = table, self.revision
        if self._gpu_entries_version != (table, table.layout_revision):
            gpu_tables.write_entries(table.sorted_keys, table.slots)
            self._gpu_entries_version = table, table.layout_revision
        with self._device.compute_calls.bindings_preserved():
            gpu_tables.bind()
            yield gpu_tables

    def record_batch(self, report: BatchReport) -> None:
        """Note that the GPU has updated the stats, and given changed tiles the next revision."""
        if report.passes:
            self.revision += 1
        self._stale_table = self.table
        self._gpu_stats_version = self.table, self.revision
        self._totals = CellTotals(report.population, report.odd_population, report.bounds)
        self._totals_revision = self.revision

    def release(self) -> None:
        super().release()
        self._gpu_tables.release()
