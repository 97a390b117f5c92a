"""The ledger: the GPU's own tables of the tiles. shaders/compute/ledger.glsl has the layouts."""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, spanning
from glife.core.grid import Ints, Keys
from glife.engine.gpu.table import TileTable
from glife.gl import Device
from glife.gl.storage import Storage

MOST_PASSES = 1024
JOB_BYTES = 96
PASS_BYTES = 24

_ENTRY = np.dtype([("row", "i8"), ("column", "i8"), ("slot", "i8")])
_TOTALS = struct.Struct("<4IQ4I4I")
_PASS = struct.Struct("<12x3I")
FIRST_PASS = _TOTALS.size
_FRONTIER = FIRST_PASS + PASS_BYTES * (MOST_PASSES + 1)
_FRONTIER_TILE = np.dtype([("slot", "i4"), ("restless", "u1", 4)])
_FRONTIER_READ_AT_ONCE = 2048  # A longer one takes a second read.
_SUMMARY_WORDS = 5


class Report(NamedTuple):
    """What a batch did, and how it left the universe."""

    passes: int  # Fewer than were queued, if it was blocked or spent its allowance.
    jobs: int  # In those passes.
    next_jobs: int
    population: int
    bounds: Rect | None
    occupied: int  # Tiles.
    restless: int
    frontier: NDArray[np.void]  # Empty unless a missing tile blocks the next pass.


class Ledger:
    def __init__(self, device: Device) -> None:
        self._buffers = [Storage(device, binding) for binding in range(7)]
        self._entries, self._summaries, _, _, self._marks, _, self.batch = self._buffers
        self._capacity = 0

    def reserve(self, capacity: int) -> None:
        """Make it fit a pool of this many slots. That may blank it."""
        if capacity != self._capacity:
            self._capacity = 0
            *by_slot, batch = self._buffers
            sizes = _ENTRY.itemsize, 4 * _SUMMARY_WORDS, 4, JOB_BYTES, 8, 8
            for storage, size in zip(by_slot, sizes, strict=True):
                storage.resize(size * capacity)
            batch.resize(_FRONTIER + _FRONTIER_TILE.itemsize * capacity)
            self._capacity = capacity

    def use(self) -> None:
        for storage in self._buffers:
            storage.use()

    def write_entries(self, keys: Keys, slots: Ints, first: int = 0) -> None:
        entries = np.empty(len(keys), _ENTRY)
        entries["row"], entries["column"], entries["slot"] = keys.real, keys.imag, slots
        self._entries.write(entries, first)

    def write_summaries(self, table: TileTable) -> None:
        columns = [column.astype(np.uint32, copy=False) for column in _summary_columns(table)]
        self._summaries.write(np.column_stack(columns))

    def read_summaries(self, table: TileTable) -> None:
        words = np.frombuffer(self._summaries.read(4 * _SUMMARY_WORDS * table.capacity), np.uint32)
        for index, column in enumerate(_summary_columns(table)):
            column[:] = words[index::_SUMMARY_WORDS]

    def begin_batch(self) -> None:
        self._marks.clear()
        self.batch.clear(_FRONTIER)

    def clear_totals(self) -> None:
        """All but the passes done, so that the batch can be surveyed again."""
        self.batch.clear(FIRST_PASS - 4, start=4)

    def report(self) -> Report:
        """This waits for the GPU."""
        data = self._read_batch(min(_FRONTIER_READ_AT_ONCE, self._capacity))
        passes, occupied, restless, frontier_tiles, population, *sides = _TOTALS.unpack_from(data)
        next_jobs, jobs, _ = _PASS.unpack_from(data, FIRST_PASS + PASS_BYTES * passes)
        if frontier_tiles > _FRONTIER_READ_AT_ONCE:
            data = self._read_batch(frontier_tiles)
        frontier = np.frombuffer(data, _FRONTIER_TILE, frontier_tiles, _FRONTIER)
        bounds = _bounds(sides[:4], sides[4:]) if population else None
        return Report(passes, jobs, next_jobs, population, bounds, occupied, restless, frontier)

    def release(self) -> None:
        for storage in self._buffers:
            storage.release()

    def _read_batch(self, frontier_tiles: int) -> bytes:
        return self.batch.read(_FRONTIER + _FRONTIER_TILE.itemsize * frontier_tiles)


def _summary_columns(table: TileTable) -> list[NDArray[np.integer]]:
    live, restless = (boxes.view(np.uint32)[:, 0] for boxes in (table.live, table.restless))
    return [table.population, live, restless, table.hash, table.changed_at]


def _bounds(coarse: list[int], fine: list[int]) -> Rect:
    """The other way from bounds.glsl."""
    outwards = 2**32 - 1, 2**32 - 1, 0, 0
    parts = zip(coarse, fine, outwards, strict=True)
    return spanning(*(((high ^ flip) - 2**31) * 2**23 + (low ^ flip) for high, low, flip in parts))
