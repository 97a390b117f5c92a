"""Joined edges for the compute kernel: stand-ins round the whole rim, and waking across it.

The plan holds until tiles come or go, whichever of them are awake.
"""

import numpy as np

from glife.core import Topology, grid
from glife.core.grid import Ints, Keys
from glife.engine.gpu.boxes import across_joins, clipped, near_edge, squares
from glife.engine.gpu.ghosts import haunting, pieces_of
from glife.engine.gpu.kernels import FULL_PASS
from glife.engine.gpu.pool import LAYERS
from glife.engine.gpu.table import TILE, TileTable
from glife.gl import Device, Layers, Surface, compute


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
