"""Add empty tiles round a pattern, so that the GPU can step it for long without Python's help.

- A *tile* is 128 x 128 cells. Its *key* is row + column * 1j. A stored tile takes one *slot* of the
  GPU's textures, and any other tile is *missing*. An *idle* tile is stored, empty and unchanging.
- The *margin* is the empty tiles that are stored for the pattern to grow into.
- A *batch* is a series of compute dispatches that ends in a report. It is *blocked*, and ends
  early, when a change could spread into a missing tile.
- The *frontier* is the tiles that have just changed and lack some of their margin.
- A *dense run* is a series of dispatches that step every stored tile, changing or not, and do not
  check for growth. So it can start only with a margin of at least one tile.

Only the tiles that block a batch are required. The rest of the margin shrinks to fit the memory
budget, and is the first thing to be freed.
"""

import contextlib
import enum
from collections.abc import Iterator

import numpy as np

from glife.core import Rect, Topology, centred_rect, grid
from glife.core.grid import Keys
from glife.core.limits import MAX_COORDINATE
from glife.engine.gpu.compute_store import BatchReport
from glife.engine.gpu.edges import (
    boxes_of_squares,
    clip_boxes,
    grow_boxes,
    halo_tiles_for,
    joined_tile_pairs,
    max_dense_run_length,
    squares_touched,
)
from glife.engine.gpu.kernels import MAX_COMPUTE_PASS_LENGTH
from glife.engine.gpu.store import GROWING_PATTERN, TileStore
from glife.engine.gpu.table import TILE, TILE_SHIFT, TileTable, require_tiles_in_range, tiles_over
from glife.engine.protocol import WrongCellsError
from glife.system import CapacityError

MARGIN_TILES = 4  # The depth of a full margin, in tiles.

# A board of at most this many tiles gets all of them at once, and so is never blocked.
_MAX_SMALL_BOARD_TILES = 2**12
# The most tiles that one margin may add, unless an eighth of the stored tiles is more than this.
_MAX_NEW_TILES = 2**14
# A margin is found by dilating the frontier, at a cost of the frontier's tiles times
# (2 * depth + 1). If that exceeds this limit, a narrower margin is tried.
_MAX_DILATION_TILES = 2**18


class MarginOutcome(enum.Enum):
    """What came of an attempt to add tiles to the margin."""

    TILES_ADDED = enum.auto()
    NOTHING_ADDED = enum.auto()  # No tile was missing, or the missing ones did not fit.
    IDLE_TILES_FREED = enum.auto()  # Too few slots were free, so idle tiles were freed instead.


def widen_margin(store: TileStore, topology: Topology, report: BatchReport) -> MarginOutcome:
    """Add a margin round a batch's frontier, or at least add the tiles that blocked the batch.

    Freeing idle tiles removes margins elsewhere too. So after IDLE_TILES_FREED, the caller must run
    another batch to get the whole frontier, and then call this again.
    """
    frontier = store.table.keys[report.frontier["slot"]]
    if not report.blocked:
        return _widen_for_dense_runs(store, topology, frontier)
    _, joined = joined_tile_pairs(frontier, topology)
    outcome = _add_widest_margin(store, topology, np.concatenate([frontier, joined]))
    if outcome is not MarginOutcome.NOTHING_ADDED:
        return outcome

    # No whole margin fits, so add just the tiles that one pass could carry a change into.
    corners = boxes_of_squares(frontier, TILE)[[0, 1, 0, 1]]
    reached = grow_boxes(corners + report.frontier["dirty_box"].T, MAX_COMPUTE_PASS_LENGTH)
    # Tiles beyond the coordinates' range are kept here, so that they are refused below.
    reached = clip_boxes(reached, _board_rect(topology, 2 * MAX_COORDINATE))
    _, columns, rows = squares_touched(reached, TILE_SHIFT)
    needed = store.table.missing(np.concatenate([grid.make_keys(columns, rows), joined]))
    if not len(needed):
        raise WrongCellsError(store.capacity.device_name)
    require_tiles_in_range(needed)
    return _add_tiles_or_free_idle(store, topology, grid.distinct(needed))


def add_first_margin(store: TileStore, topology: Topology) -> None:
    """Add a margin round cells just loaded onto a bounded board, which seldom needs more later."""
    keys = store.table.sorted_keys
    if topology.bounded and len(keys) <= _MAX_NEW_TILES:
        _, joined = joined_tile_pairs(keys, topology)
        _add_widest_margin(store, topology, np.concatenate([keys, joined]))


def has_every_tile(table: TileTable, topology: Topology) -> bool:
    """Return whether the board is finite, and none of its tiles is missing."""
    board = tiles_over(_board_rect(topology, MAX_COORDINATE))
    tile_count = board.width * board.height
    return len(table.slots) >= tile_count and len(table.slots_within(board)) == tile_count


def _widen_for_dense_runs(store: TileStore, topology: Topology, frontier: Keys) -> MarginOutcome:
    """Add a margin round the frontier of a batch that was not blocked, to allow dense runs.

    The margin is added only if the budget could hold it twice.
    """
    _, joined = joined_tile_pairs(frontier, topology, max_dense_run_length(topology))
    margins = _iter_margins(store.table, np.concatenate([frontier, joined]), topology)
    new_keys = next(margins, frontier[:0])
    if len(new_keys) and store.table.used_slots + 2 * len(new_keys) <= store.capacity.max_tiles:
        with contextlib.suppress(CapacityError):
            return _add_tiles_or_free_idle(store, topology, new_keys)
    return MarginOutcome.NOTHING_ADDED


def _add_widest_margin(store: TileStore, topology: Topology, keys: Keys) -> MarginOutcome:
    """Add the widest margin round these tiles that fits the memory budget."""
    for new_keys in _iter_margins(store.table, keys, topology):
        if len(new_keys):
            with contextlib.suppress(CapacityError):
                return _add_tiles_or_free_idle(store, topology, new_keys)
    return MarginOutcome.NOTHING_ADDED


def _iter_margins(table: TileTable, keys: Keys, topology: Topology) -> Iterator[Keys]:
    """Yield the keys of the missing tiles round `keys`, for each depth of margin, widest first."""
    board = tiles_over(_board_rect(topology, MAX_COORDINATE))
    if board.width * board.height <= _MAX_SMALL_BOARD_TILES:
        rows, columns = np.mgrid[board.y : board.bottom, board.x : board.right]
        yield table.missing(grid.make_keys(columns, rows).ravel())
    for depth in (MARGIN_TILES, 2, 1):
        if depth > MARGIN_TILES or len(keys) * (2 * depth + 1) > _MAX_DILATION_TILES:
            continue
        nearby = grid.dilate(keys, depth)
        on_board = grid.find_within(nearby, board.x, board.y, board.right - 1, board.bottom - 1)
        new_keys = table.missing(nearby[on_board])
        if len(new_keys) <= max(_MAX_NEW_TILES, len(table.slots) // 8):
            yield new_keys


def _add_tiles_or_free_idle(store: TileStore, topology: Topology, new_keys: Keys) -> MarginOutcome:
    """Add these tiles, unless too few slots are free and there are idle tiles to free instead."""
    table = store.table
    needed_slots = len(new_keys)
    if topology.kind != "plane":
        halo_keys = halo_tiles_for(np.concatenate([table.sorted_keys, new_keys]), topology)
        needed_slots += max(0, len(halo_keys) - len(table.halo_slots))
    if store.has_free_slots(needed_slots) or not len(store.table_with_stats().idle_slots()):
        store.reserve_slots(needed_slots, GROWING_PATTERN)
        store.table.add(new_keys)
        return MarginOutcome.TILES_ADDED
    table.remove(table.idle_slots())
    # Reserve more than is needed, so that the next few margins need no freeing.
    with contextlib.suppress(CapacityError):
        store.reserve_slots(min(4 * needed_slots, _MAX_NEW_TILES), GROWING_PATTERN)
    return MarginOutcome.IDLE_TILES_FREED


def _board_rect(topology: Topology, max_coordinate: int) -> Rect:
    """Return the board's cells, cutting an unbounded axis off at `max_coordinate` each way."""
    return centred_rect(topology.width or 2 * max_coordinate, topology.height or 2 * max_coordinate)
