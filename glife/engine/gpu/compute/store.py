"""A store whose summaries are made on the GPU, and stay there until Python needs them."""

import contextlib
from collections.abc import Iterator

from glife.engine.gpu.compute.ledger import JOB_BYTES, Ledger, Report
from glife.engine.gpu.compute.pool import ComputePool
from glife.engine.gpu.store import Room, TileStore, Totals
from glife.engine.gpu.table import TileTable
from glife.gl import Device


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
