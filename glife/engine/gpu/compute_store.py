"""Store cells for the compute shaders, with the tables from which the GPU schedules its work.

- A *block* is 64 x 64 cells, and a *tile* is 2 x 2 blocks. A tile's *key* is row + column * 1j.
- The *pool* is two textures, front and back, with each tile in one *slot*. It has a *plane* for
  each bit of a cell's state. A block's *address* is 4 * its tile's slot + its index in the tile.
  Blocks go to and from the CPU through a *staging* texture.
- A tile's *stats* are its population, hash, bounding box, and *dirty box*, which bounds its latest
  changes. They stay on the GPU until Python needs them. A tile with a dirty box is *dirty*.
- A *job* is 2 x 2 tiles, the unit of work. A job is *awake* if a change could reach it.
- A *pass* is one dispatch that steps jobs, and a *batch* is several passes and then one read-back.
- The *margin* is the empty tiles kept round the pattern for it to grow into.
- A *lane* is one invocation of a compute shader.
"""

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

# The GPU's tables. Their layouts must match the structs in shaders/compute/tables.glsl.

JOB_BYTES = 96  # The size of one job's record.
_TILE_STATE_BYTES = 8  # The size of a tile's scheduling record: its job, and which sides changed.
_WORD_BYTES = 4
_STATS_WORDS = 5  # The size of one tile's stats.
# An entry of the sorted list in which the GPU looks up a tile's slot by its coordinates.
_ENTRY = np.dtype([("row", "i8"), ("column", "i8"), ("slot", "i8")])

# The batch buffer holds the fields of a BatchReport in three parts. The *plan* has the counts of
# passes and jobs, the *totals* have the counts of tiles and cells and the bounds, and the last part
# is the `frontier` list. The offsets below are in bytes from the start of that buffer.
_BATCH_PLAN = struct.Struct("<i12xi4x3iI8x")
_BATCH_TOTALS = struct.Struct("<3I2Q4I4I4x")
_FRONTIER_TILE = np.dtype([("slot", "i4"), ("dirty_box", "u1", 4)])
DISPATCH_OFFSET = 4  # Where the next pass's arguments for glDispatchComputeIndirect are.
_PASSES_PLANNED_OFFSET = 16  # Where the count of passes is.
_FRONTIER_OFFSET = _BATCH_PLAN.size + _BATCH_TOTALS.size

# The entries that are uploaded at a time. This many fit the CPU's cache, which triples the speed.
_ENTRIES_PER_UPLOAD = 2**14
# The frontier tiles that are read back along with the totals. Any more take a second read.
_FRONTIER_TILES_IN_FIRST_READ = 2048


class BatchReport(NamedTuple):
    """What a batch did, and how it left the universe."""

    # The passes made. A batch stops early if it needs more margin or reaches its limit on jobs.
    passes: int
    dense_passes: int  # How many of the passes were *dense*: they stepped every job, awake or not.
    stepped_jobs: int  # The jobs stepped, summed over all the passes.
    awake_jobs: int  # The jobs that the next pass must step.
    all_jobs: int  # The jobs that exist, awake or not.
    blocked: bool  # Whether the next pass needs a tile that is not in the pool.
    population: int
    odd_state_population: (
        int  # The cells in odd states (History's live cells), or 0 with one plane.
    )
    bounds: Rect | None
    occupied_tiles: int
    dirty_tiles: int
    # The slot and the dirty box of each dirty tile that lacks some of its margin. The list is empty
    # unless the batch is blocked, or dense passes need more margin.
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
        """Upload tiles' sorted keys and their slots to the GPU's lookup list, at `first_index`."""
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
        """Clear the shaders' scratch bit array, which marks awake jobs or each job's first slot."""
        self._flags.clear()

    def begin_batch(self) -> None:
        """Clear the flags and the batch buffer, keeping only the count of all jobs."""
        self.clear_flags()
        self.batch.clear(_FRONTIER_OFFSET - DISPATCH_OFFSET, start=DISPATCH_OFFSET)

    def reopen_batch(self, passes: int) -> None:
        """Set the last batch's count of passes, and zero its totals for the GPU to sum again."""
        self.batch.write(np.array([passes], np.int32), _PASSES_PLANNED_OFFSET // _WORD_BYTES)
        self.batch.clear(_BATCH_TOTALS.size, start=_BATCH_PLAN.size)

    def read_report(self) -> BatchReport:
        """Read back the last batch's report. This blocks until the GPU is done."""
        data = self._read_batch(min(_FRONTIER_TILES_IN_FIRST_READ, self._slot_count))
        plan = _BATCH_PLAN.unpack_from(data)
        all_jobs, passes, dense_passes, stepped_jobs, awake_jobs, blocked = plan
        totals = _BATCH_TOTALS.unpack_from(data, _BATCH_PLAN.size)
        occupied_tiles, dirty_tiles, frontier_tiles, population, odd_state_population, *sides = (
            totals
        )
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
            odd_state_population=odd_state_population,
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
    """Decode the pattern's bounding box from the batch's totals.

    A coordinate is too long for a 32-bit atomic, so the GPU gives left, top, right and bottom in
    two parts: `coarse_sides` has their high bits, and `fine_sides` their low 23 bits.
    """
    inversions = 2**32 - 1, 2**32 - 1, 0, 0  # The left and the top have their bits inverted.
    sides = [
        ((coarse ^ inversion) - 2**31) * 2**23 + (fine ^ inversion)
        for coarse, fine, inversion in zip(coarse_sides, fine_sides, inversions, strict=True)
    ]
    return rect_from_corners(*sides)


# The pool and the store.

_LANES_PER_BLOCK = 16  # The lanes that copy one block, four rows each.
_LANES_PER_TILE = 16  # The lanes that copy one tile, whose slot is 4 x 4 pixels.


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
        """Copy the tiles in `from_slots` of the front texture to `to_slots` of `target`."""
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
        """Copy the staged blocks, in order, to these addresses of the front texture."""
        self._copy_blocks("upload", addresses, plane, self.front, staging=self.staging.texture)

    def _copy_blocks_to_staging(self, addresses: Ints, plane: int) -> None:
        """Stage, in order, the blocks at these addresses of the front texture."""
        self._copy_blocks("download", addresses, plane, self.staging, pool=self.front.texture)

    def _copy_blocks(
        self,
        shader_name: str,
        addresses: Ints,
        plane: int,
        target: LayeredTexture | Surface,
        **source_uniform: Any,
    ) -> None:
        """Run the "upload" or "download" shader on these blocks.

        `source_uniform` is one keyword argument, which gives the shader the texture to copy from.
        """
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
        """Write these tiles' stats in `newer`, with their changes since `older`, one to a pixel.

        `size` is the width and height, in pixels, of the part of the stats texture to fill.
        """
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
        """Run a shader on this many lanes, with `output` bound as the image that it writes."""
        with self._device.compute_calls.bindings_preserved():
            output.bind_to_image(0, read=False)
            shader.run_for_each(lanes, **uniforms)


class ComputeStore(TileStore):
    """A pool with two sets of tables, the CPU's and the GPU's, which it syncs on demand.

    `memory` is the budget in bytes, or None for the device's default.
    """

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
        """Return the CPU's table, first reading the stats back from the GPU if they are stale."""
        if self._stale_table is self.table:
            with self._device:
                self._gpu_tables.read_stats(self.table)
        self._stale_table = None
        return self.table

    @contextlib.contextmanager
    def bound_tables(self) -> Iterator[GpuTileTables]:
        """Bring the GPU's tables up to date, and keep them bound inside the `with` statement."""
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
        """Take the totals from a batch's report, and mark the CPU's copy of the stats stale."""
        if report.passes:
            self.revision += 1
        self._stale_table = self.table
        self._gpu_stats_version = self.table, self.revision
        self._totals = CellTotals(report.population, report.odd_state_population, report.bounds)
        self._totals_revision = self.revision

    def release(self) -> None:
        super().release()
        self._gpu_tables.release()
