"""Adding empty tiles round life, so that many passes can run before one is blocked again.

Only the tiles that a change faces are needed. The rest of the margin is a luxury, which shrinks to
what the budget allows and is the first thing freed.
"""

import contextlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from glife.core import grid
from glife.core.errors import CapacityError
from glife.core.grid import Keys
from glife.core.limits import MAX_COORDINATE
from glife.core.rect import centred
from glife.core.topology import Topology
from glife.engine.gpu.boxes import clipped, covering, grown, squares
from glife.engine.gpu.compute.joins import FULL_PASS, joined_to, stand_ins_for
from glife.engine.gpu.store import GROWTH, TileStore
from glife.engine.gpu.table import TILE, TILE_SHIFT, require_in_range, tiles_over

MARGIN = 4  # Tiles.

_SMALL_BOARD = 2**12  # Tiles. It gets them all at once, and is never blocked again.
_USUAL_ALLOWANCE = 2**14  # New tiles, or an eighth of the old ones if that is more.
_MOST_CONSIDERED = 2**18  # Tiles in the rows through the frontier. More would take too long.
_IN_RANGE = centred(2 * MAX_COORDINATE, 2 * MAX_COORDINATE)


def widen(store: TileStore, topology: Topology, frontier: NDArray[np.void]) -> None:
    """Add the tiles that blocked a batch, with a margin.

    With no room, it first only frees the idle tiles. Some of those were other margins, so it leaves
    the next batch to be blocked at once, and to give the whole frontier.
    """
    keys = store.table.keys[frontier["slot"]]
    _, joined = joined_to(keys, topology)
    changes = squares(keys, TILE)[[0, 1, 0, 1]] + frontier["restless"].T
    _, columns, rows = covering(clipped(grown(changes, FULL_PASS), topology.rect), TILE_SHIFT)
    needed = np.concatenate([grid.make_keys(columns, rows), joined])
    require_in_range(needed)

    allowance = max(_USUAL_ALLOWANCE, len(store.table.slots) // 8)
    for margin in _margins(np.concatenate([keys, joined]), topology):
        if len(new := store.table.missing(margin)) <= allowance:
            with contextlib.suppress(CapacityError):
                _add(store, topology, new)
                return
    _add(store, topology, store.table.missing(grid.distinct(needed)))


def _margins(keys: Keys, topology: Topology) -> Iterator[Keys]:
    """The tiles round these, from the widest margin to the narrowest."""
    board = tiles_over(topology.rect.intersection(_IN_RANGE) or _IN_RANGE)
    if board.width * board.height <= _SMALL_BOARD:
        rows, columns = np.mgrid[board.y : board.bottom, board.x : board.right]
        yield grid.make_keys(columns, rows).ravel()
    for radius in (MARGIN, MARGIN // 2, 1):
        if len(keys) * (2 * radius + 1) <= _MOST_CONSIDERED:
            around = grid.dilated(keys, radius)
            yield around[grid.within(around, board.x, board.y, board.right - 1, board.bottom - 1)]


def _add(store: TileStore, topology: Topology, new: Keys) -> None:
    table, more = store.table, len(new)
    if topology.kind != "plane":
        stand_ins = stand_ins_for(np.concatenate([table.sorted_keys, new]), topology)
        more += max(0, len(stand_ins) - len(table.scratch))
    if not store.has_room(more) and len(idle := store.surveyed().idle()):
        table.remove(idle)
    else:
        store.make_room(more, GROWTH)
        store.table.add(new)
