"""Store cells for the compute kernel, whose tile stats stay on the GPU until Python needs them."""

import contextlib
from collections.abc import Iterator
from typing import Any

import moderngl

from glife.core.grid import Ints
from glife.engine.gpu.compute_tables import JOB_BYTES, BatchReport, GpuTileTables
from glife.engine.gpu.pool import TilePool
from glife.engine.gpu.store import CellTotals, TileCapacity, TileStore
from glife.engine.gpu.table import TileTable
from glife.gl import Device, LayeredTexture, Surface
from glife.gl.compute import ComputeShader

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
