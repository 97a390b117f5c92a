"""The store, which keeps the CPU engine's tiles within a memory budget, and reads and edits them.

`layout` explains tiles and planes, and `table` explains slots and revisions. A *block* is one of
the squares of 64 x 64 cells in which glife keeps bitmaps, and its *key* is its position.
"""

import numpy as np
from numpy.typing import NDArray

from glife.core import (
    Blocks,
    ExpandedCells,
    Rect,
    Rule,
    Topology,
    family_of,
    from_planes,
    grid,
    rect_from_corners,
)
from glife.core.blocks import BLOCK, clip_in_place
from glife.core.grid import Keys
from glife.core.limits import MAX_COORDINATE
from glife.core.rule import is_long_range
from glife.engine.cpu import statistics, transfer
from glife.engine.cpu.bitmaps import CellTotals
from glife.engine.cpu.layout import HALO, SIDE, max_tiles, out_of_memory_error
from glife.engine.cpu.table import (
    IS_FULL,
    MAX_POSITION,
    REVISION,
    SLOT_LIMIT,
    TILE_COUNT,
    TileTable,
)
from glife.engine.joins import safe_pass_length
from glife.system import Work, defer_interrupts

_MIN_SLOTS = 512
# A full table grows this many times as large. Slots take no memory until they are used.
_GROWTH_FACTOR = 4
_SLOTS_PER_BLOCK = 2.5  # Enough for a soup, and some growth.
_BLOCKS_PER_PIECE = 2**13  # How many blocks are loaded or read between yields.
_MIN_SLOTS_TO_REPACK = 2**12


class TileStore:
    """The cells of one rule on one board, in a table that grows within `budget` bytes.

    It is made with room for about `expected_blocks`.
    """

    def __init__(
        self, rule: Rule, topology: Topology, budget: int, expected_blocks: int = 0
    ) -> None:
        self.plane_count = family_of(rule).plane_count
        self.max_pass_length = safe_pass_length(rule, topology, HALO)
        self.budget = budget
        self._uses_halos = not is_long_range(rule)
        slots = self._slots_within_budget(max(int(_SLOTS_PER_BLOCK * expected_blocks), _MIN_SLOTS))
        self.table = TileTable.allocate(slots, self.plane_count, topology, self.max_pass_length)
        self.stats = np.zeros((slots, statistics.STATS_SIZE), np.int16)
        self._totals = CellTotals(0, 0, None)
        self._counted_at = 0  # The revision that `_totals` and all of `stats` have reached.

    @property
    def revision(self) -> int:
        """A number that changes whenever the cells do."""
        return int(self.table.counters[REVISION])

    @property
    def tile_count(self) -> int:
        """The number of tiles, with the empty ones beside the cells."""
        return int(self.table.counters[TILE_COUNT])

    @property
    def is_mostly_free(self) -> bool:
        """Whether so many tiles have been freed that a new store would save much memory."""
        slot_limit = int(self.table.counters[SLOT_LIMIT])
        return slot_limit > max(_GROWTH_FACTOR * self.tile_count, _MIN_SLOTS_TO_REPACK)

    @property
    def distance_from_limit(self) -> int:
        """A lower bound on the distance from any cell to the largest coordinate."""
        return MAX_COORDINATE - SIDE * (int(self.table.counters[MAX_POSITION]) + 1)

    def totals(self) -> CellTotals:
        """Return the counts and the bounds of the cells, and bring all of `stats` up to date."""
        revision = self.revision
        if revision != self._counted_at:
            cells, odd, box = statistics.count_tiles(self.table, self.stats, self._counted_at)
            self._totals = CellTotals(cells, odd, rect_from_corners(*box) if cells else None)
            self._counted_at = revision
        return self._totals

    def digest(self) -> int:
        """Return a hash of the cells and their positions."""
        return statistics.digest_tiles(self.table)

    def slots_in(self, rect: Rect | None) -> NDArray[np.int32]:
        """Return the slots of the tiles that a rectangle touches, or of all of them."""
        rect = rect or Topology().rect
        corners = rect.x, rect.y, rect.right - 1, rect.bottom - 1
        left, top, right, bottom = (
            int(min(max(value, -2 * MAX_COORDINATE), 2 * MAX_COORDINATE)) // SIDE
            for value in corners
        )
        slots = np.empty(self.tile_count + 1, np.int32)
        return slots[: statistics.list_slots(self.table, (left, top, right, bottom), slots)]

    def refresh_stats(self, slots: NDArray[np.int32]) -> None:
        """Bring the `stats` of some tiles up to date."""
        statistics.refresh_stats(self.table, self.stats, slots, self._counted_at)

    def occupied_keys(self, rect: Rect | None) -> Keys:
        """Return the keys of the blocks with cells in the tiles that `rect` touches, or in any."""
        slots = self.slots_in(rect)
        self.refresh_stats(slots)
        positions = np.empty((2, 4 * len(slots)), np.int64)
        count = statistics.list_blocks(self.table, self.stats, slots, positions)
        keys, _ = grid.group(*positions[:, :count])
        return keys

    def iter_read(self, rect: Rect | None) -> Work[ExpandedCells]:
        """Return the cells in a rectangle, or all of them, yielding the fraction done."""
        return self.iter_read_blocks(self.occupied_keys(rect), rect)

    def iter_read_blocks(self, keys: Keys, rect: Rect | None = None) -> Work[ExpandedCells]:
        """Return the cells in the blocks with these keys, and in `rect` if one is given."""
        columns, rows = grid.split_keys(keys)
        planes = []
        for plane in range(self.plane_count):
            words = np.zeros((len(keys), BLOCK), np.uint64)
            for start in range(0, len(keys), _BLOCKS_PER_PIECE):
                if start:
                    yield (plane + start / len(keys)) / self.plane_count
                piece = slice(start, start + _BLOCKS_PER_PIECE)
                signed_words = words[piece].view(np.int64)
                transfer.read_blocks(self.table, columns[piece], rows[piece], signed_words, plane)
            if rect:
                clip_in_place(keys, words, rect)
            planes.append(Blocks.from_unsorted(keys, words))
        return from_planes(planes)

    def iter_fill(self, cells: ExpandedCells) -> Work[None]:
        """Load cells into a new store, yielding the fraction done between pieces."""
        for number, piece in enumerate(cells.iter_chunks(_BLOCKS_PER_PIECE)):
            if number:
                yield number * _BLOCKS_PER_PIECE / len(cells)
            self.flip(piece)

    def flip(self, cells: ExpandedCells) -> None:
        """XOR the states of `cells` into the store's, or raise CapacityError and change no cell."""
        planes = [
            (*grid.split_keys(plane.keys), np.require(plane.rows, None, ["C", "W"]).view(np.int64))
            for plane in cells.planes()
        ]
        with defer_interrupts():
            for blocks in planes:
                transfer.add_tiles_for_blocks(self.table, *blocks, self._uses_halos)
                while self.grow_if_full("the pattern"):
                    transfer.add_tiles_for_blocks(self.table, *blocks, self._uses_halos)
            for plane, blocks in enumerate(planes):
                transfer.flip_blocks(self.table, *blocks, plane)

    def grow_if_full(self, what: str) -> bool:
        """Make the table larger if it has had no slot for a tile, and return whether it had none.

        If the budget is spent, raise a CapacityError whose subject is `what`.
        """
        if not self.table.counters[IS_FULL]:
            return False
        self.table.counters[IS_FULL] = 0
        slots = self._slots_within_budget(_GROWTH_FACTOR * len(self.stats))
        if slots == len(self.stats):
            raise out_of_memory_error(what, self.budget)
        stats = np.zeros((slots, statistics.STATS_SIZE), np.int16)
        stats[: len(self.stats)] = self.stats
        self.table = self.table.grown(slots)
        self.stats = stats
        return True

    def _slots_within_budget(self, wanted: int) -> int:
        """Return how many slots a table should have, when so many are wanted.

        A table is copied when it grows. One that could not be copied within the budget gets the
        most slots at once.
        """
        most = max_tiles(self.budget, self.plane_count) + 1  # Slot 0 holds no tile.
        return wanted if 2 * wanted <= most else most
