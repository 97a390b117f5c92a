"""Having the GPU group the tiles into jobs, whenever tiles have come or gone."""

from glife.core import Topology
from glife.core.grid import Keys
from glife.engine.gpu.compute import margin
from glife.engine.gpu.compute.joins import Joins, stand_ins_for
from glife.engine.gpu.compute.store import ComputeStore
from glife.engine.gpu.store import GROWTH
from glife.gl import Device


def board_uniforms(topology: Topology) -> dict[str, tuple[int, ...]]:
    """For finding.glsl."""
    board, across, down = topology.rect, int(topology.width > 0), int(topology.height > 0)
    cells = board.x * across, board.y * down, board.right * across, board.bottom * down
    return {"boardCells": cells, "bounded": (across, down)}


class Links:
    def __init__(self, device: Device, store: ComputeStore) -> None:
        self._device, self._store = device, store
        self.joins = Joins(device)
        self.has_every_tile = False
        self._made_for: tuple[object, ...] = ()

    def update(self, topology: Topology) -> None:
        store = self._store
        if self._made_for == (store.table, store.table.layout, topology):
            return
        self._made_for = ()
        stand_ins, table = self._stand_ins_with_slots(topology), store.table
        self.joins.plan(table, topology, stand_ins)
        with store.ledger() as ledger:
            ledger.write_entries(stand_ins, table.scratch[: len(stand_ins)], len(table.slots))
            ledger.lower_flags()
            tiles, shader = len(table.slots), self._device.compute_shader
            uniforms = {"tileCount": tiles, "standInCount": len(stand_ins)}
            board = board_uniforms(topology)
            shader("group").run_for_each(tiles + len(stand_ins), **uniforms, **board)
            shader("number").run(1, lastSlot=table.capacity - 1)
            shader("link").run_for_each(tiles, **uniforms, **board)
        self.has_every_tile = margin.has_every_tile(table, topology)
        self._made_for = table, table.layout, topology

    def _stand_ins_with_slots(self, topology: Topology) -> Keys:
        """Making room frees tiles, and so may change which stand-ins are wanted."""
        store = self._store
        while True:
            stand_ins = stand_ins_for(store.table.sorted_keys, topology)
            lacking = len(stand_ins) - len(store.table.scratch)
            if lacking <= 0:
                return stand_ins
            if not store.make_room(lacking, GROWTH):
                store.table.add_scratch(lacking)
                return stand_ins
