"""Adding empty tiles round life, so that many passes can run before one is blocked again.

Only the tiles that a change faces are needed. The rest of the margin is a luxury, which shrinks to
what the budget allows and is the first thing freed.
"""

import contextlib
from collections.abc import Iterator

import numpy as np

from glife.core import Rect, Topology, centred, grid
from glife.core.grid import Ints, Keys
from glife.core.limits import MAX_COORDINATE
from glife.engine.gpu.compute_store import Report
from glife.engine.gpu.edges import haunting, pieces_of
from glife.engine.gpu.kernels import FULL_PASS
from glife.engine.gpu.pool import LAYERS
from glife.engine.gpu.store import GROWTH, TileStore
from glife.engine.gpu.table import (
    TILE,
    TILE_SHIFT,
    TileTable,
    across_joins,
    clipped,
    covering,
    grown,
    near_edge,
    require_in_range,
    squares,
    tiles_over,
)
from glife.engine.protocol import WrongCellsError
from glife.gl import Device, Layers, Surface, compute
from glife.system import CapacityError

# Joined edges for the compute kernel: stand-ins round the whole rim, and waking across it.
#
# The plan holds until tiles come or go, whichever of them are awake.


def dense_reach(topology: Topology) -> int:
    """The most generations in a dense run where tiles may be missing: a margin of one tile.

    It is fewer on a narrow shifted board, where each crossing of the join leads somewhere new.
    """
    return min(TILE, topology.width, topology.height) if topology.shift else TILE


def stand_ins_for(keys: Keys, topology: Topology) -> Keys:
    """The tiles with ghosts in them that these tiles read."""
    if topology.kind == "plane":
        return keys[:0]
    _, around, haunted = haunting(keys, topology, FULL_PASS)
    return grid.distinct(around[haunted])


def joined_to(keys: Keys, topology: Topology, reach: int = FULL_PASS) -> tuple[Keys, Keys]:
    """Pairs of tiles: one of these, and one within `reach` cells of it across a join."""
    if topology.kind == "plane":
        return keys[:0], keys[:0]
    rim = keys[near_edge(squares(keys, TILE), topology, reach)]
    owners, reached = across_joins(clipped(squares(rim, TILE), topology.rect), topology, reach)
    return rim[owners], reached


def _pairs(table: TileTable, topology: Topology) -> Ints:
    """The list that joins.comp reads. A tile that only a dense run reaches matters if missing."""
    near, far = (
        np.column_stack([*map(table.find, joined_to(table.sorted_keys, topology, reach))])
        for reach in (FULL_PASS, dense_reach(topology))
    )
    far = far[far[:, 1] == 0]
    pairs = np.zeros((len(near) + len(far), 4), np.int64)
    pairs[:, :2] = np.concatenate([near, far])
    pairs[: len(near), 2] = 1
    return pairs


class Joins:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._pieces, self._pairs = Surface(device, 4, "i4"), Surface(device, 4, "i4")
        self._uniforms: dict[str, object] = {}
        self._groups, self._turns = 0, False

    def plan(self, table: TileTable, topology: Topology, stand_ins: Keys) -> None:
        """The stand-ins take the first of the table's scratch slots."""
        self._groups, self._turns = 0, topology.kind == "sphere"
        if not len(stand_ins):
            return
        pairs = _pairs(table, topology)
        self._pieces.write_list(pieces_of(stand_ins, table, topology, FULL_PASS))
        self._pairs.write_list(pairs)
        self._groups = max(len(stand_ins), -(-len(pairs) // compute.LANES))
        self._uniforms = {
            "tileCount": len(table.slots),
            "standInCount": len(stand_ins),
            "pairCount": len(pairs),
        }

    def before_pass(self, number: int, front: Layers) -> None:
        if self._groups:
            front.texture.bind_to_image(0, read=False)
            self._device.compute_shader(
                "joins", TURNS=int(self._turns), PLANES=front.count // LAYERS
            ).run(
                self._groups,
                pool=front.texture,
                pieces=self._pieces.texture,
                pairs=self._pairs.texture,
                passNumber=number,
                **self._uniforms,
            )

    def release(self) -> None:
        self._pieces.release()
        self._pairs.release()


MARGIN = 4  # Tiles.

_SMALL_BOARD = 2**12  # Tiles. It gets them all at once, and is never blocked again.
_USUAL_ALLOWANCE = 2**14  # New tiles, or an eighth of the old ones if that is more.
_MOST_CONSIDERED = 2**18  # Tiles in the rows through the frontier. More would take too long.
_PAST_RANGE = 2 * MAX_COORDINATE


def widen(store: TileStore, topology: Topology, report: Report) -> bool:
    """Add a margin round a batch's frontier, or at least the tiles that blocked it.

    With no room, it only frees the idle tiles, and returns False. Some of those were other tiles'
    margins, so the next batch, which is blocked at once, must give the whole frontier.
    """
    keys = store.table.keys[report.frontier["slot"]]
    if not report.blocked:
        return _widen_for_dense_runs(store, topology, keys)
    _, joined = joined_to(keys, topology)
    added = _add_widest_margin(store, topology, np.concatenate([keys, joined]))
    if added is not None:
        return added
    changes = report.frontier["restless"]
    reach = grown(squares(keys, TILE)[[0, 1, 0, 1]] + changes.T, FULL_PASS)
    _, columns, rows = covering(clipped(reach, _cells_of(topology, _PAST_RANGE)), TILE_SHIFT)
    needed = store.table.missing(np.concatenate([grid.make_keys(columns, rows), joined]))
    if not len(needed):
        raise WrongCellsError(store.room.device)
    require_in_range(needed)
    return _add(store, topology, grid.distinct(needed))


def has_every_tile(table: TileTable, topology: Topology) -> bool:
    """Whether the board is finite, and none of its tiles is missing."""
    board = tiles_over(_cells_of(topology, MAX_COORDINATE))
    tiles = board.width * board.height
    return len(table.slots) >= tiles and len(table.within(board)) == tiles


def first_margin(store: TileStore, topology: Topology) -> None:
    """On a board, for cells that have just been loaded. Most runs there then need no other."""
    keys = store.table.sorted_keys
    if topology.bounded and len(keys) <= _USUAL_ALLOWANCE:
        _, joined = joined_to(keys, topology)
        _add_widest_margin(store, topology, np.concatenate([keys, joined]))


def _widen_for_dense_runs(store: TileStore, topology: Topology, keys: Keys) -> bool:
    """As `widen`, where no tile is needed yet. So it adds none unless the budget has plenty."""
    _, joined = joined_to(keys, topology, dense_reach(topology))
    new = next(_margins(store.table, np.concatenate([keys, joined]), topology), keys[:0])
    if len(new) and store.table.used + 2 * len(new) <= store.room.tiles:
        with contextlib.suppress(CapacityError):
            return _add(store, topology, new)
    return True


def _add_widest_margin(store: TileStore, topology: Topology, keys: Keys) -> bool | None:
    """What `_add` says of the first that is within the budget, or None if none adds a tile."""
    for new in filter(len, _margins(store.table, keys, topology)):
        with contextlib.suppress(CapacityError):
            return _add(store, topology, new)
    return None


def _cells_of(topology: Topology, infinity: int) -> Rect:
    return centred(topology.width or 2 * infinity, topology.height or 2 * infinity)


def _margins(table: TileTable, keys: Keys, topology: Topology) -> Iterator[Keys]:
    """The tiles that are missing round these, from the widest margin to the narrowest."""
    board = tiles_over(_cells_of(topology, MAX_COORDINATE))
    if board.width * board.height <= _SMALL_BOARD:
        rows, columns = np.mgrid[board.y : board.bottom, board.x : board.right]
        yield table.missing(grid.make_keys(columns, rows).ravel())
    for radius in (radius for radius in (MARGIN, 2, 1) if radius <= MARGIN):
        if len(keys) * (2 * radius + 1) <= _MOST_CONSIDERED:
            around = grid.dilated(keys, radius)
            on_board = grid.within(around, board.x, board.y, board.right - 1, board.bottom - 1)
            new = table.missing(around[on_board])
            if len(new) <= max(_USUAL_ALLOWANCE, len(table.slots) // 8):
                yield new


def _add(store: TileStore, topology: Topology, new: Keys) -> bool:
    table, more = store.table, len(new)
    if topology.kind != "plane":
        stand_ins = stand_ins_for(np.concatenate([table.sorted_keys, new]), topology)
        more += max(0, len(stand_ins) - len(table.scratch))
    if store.has_room(more) or not len(store.surveyed().idle()):
        store.make_room(more, GROWTH)
        store.table.add(new)
        return True
    table.remove(table.idle())
    with contextlib.suppress(CapacityError):  # So that the next few margins need no freeing.
        store.make_room(min(4 * more, _USUAL_ALLOWANCE), GROWTH)
    return False
