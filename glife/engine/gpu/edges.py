"""Joined edges. A pass must see, beyond each edge, ghosts of the cells across the join.

Real tiles never hold a ghost. Each tile that an edge cuts or touches gets a stand-in, in a scratch
slot, that is rebuilt before every pass from the board and its images; the pass reads those.
"""

import numpy as np

from glife.core import Rule, Topology, family_of, grid
from glife.core.blocks import BLOCK
from glife.core.grid import Ints, Keys, Mask
from glife.core.topology import images
from glife.engine.gpu.pool import STAGED_BLOCKS, STAGED_PER_ROW, Pool
from glife.engine.gpu.table import (
    AROUND,
    TILE,
    TileTable,
    carried,
    clipped,
    covering,
    has_cells,
    near_edge,
    squares,
)
from glife.gl import Device, Surface

_DEPTH = 8  # The most generations in a pass of the fragment kernel.
_QUARTERS = np.array([0, 1j, 1, 1 + 1j])


class Ghosts:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._pieces = Surface(device, 4, "i4")
        self._planned_for: tuple[object, ...] = ()

    def plan(self, table: TileTable, topology: Topology, awake: Ints) -> int:
        """Get ready for passes over these tiles, or else say how many scratch slots are lacking."""
        situation = table, table.layout, topology, awake.tobytes()
        if situation == self._planned_for:
            return 0
        rim, around, haunted = haunting(table.keys[awake], topology, _DEPTH)
        keys, stand_in = np.unique(around[haunted], return_inverse=True)
        if len(keys) > len(table.scratch):
            return len(keys) - len(table.scratch)

        self._slots = table.scratch[: len(keys)]
        self.neighbours = table.neighbours[awake]
        tile, direction = np.nonzero(haunted)
        self.neighbours[rim[tile], direction] = self._slots[stand_in]
        if len(keys):
            self._pieces.write_list(pieces_of(keys, table, topology, _DEPTH))
        self._turns = topology.kind == "sphere"
        self._planned_for = situation
        return 0

    def build(self, pool: Pool) -> None:
        """Fill the stand-ins from the front texture."""
        for start in range(0, len(self._slots), STAGED_BLOCKS // 4):
            slots = self._slots[start : start + STAGED_BLOCKS // 4]
            for plane in range(pool.planes):
                self._device.shader("fill.vert", "ghost.frag", TURNS=int(self._turns)).fill(
                    pool.staging,
                    pool.staged_size(4 * len(slots)),
                    pool=pool.front.texture,
                    pieces=self._pieces.texture,
                    firstBlock=4 * start,
                    plane=plane,
                )
                pool.unstage(slots, np.arange(4 * len(slots)), plane)

    def release(self) -> None:
        self._pieces.release()


def longest_pass(rule: Rule, topology: Topology, length: int) -> int:
    """`length`, unless ghosts on this board could not be trusted for so many generations."""
    if topology.kind == "plane":
        return length
    # The images make one ring round the board, so nothing may reach past them.
    narrow = any(0 < side < length for side in (topology.width, topology.height))
    # Ghosts evolve as their cells do only if mirroring leaves the rule the same.
    mirrored = topology.kind != "torus" and len(family_of(rule).symmetries) < 8
    return 1 if narrow or mirrored else length


def haunting(keys: Keys, topology: Topology, depth: int) -> tuple[Ints, Keys, Mask]:
    """Which of these tiles are at the rim, the nine round each, and which of those have ghosts."""
    rim = np.flatnonzero(near_edge(squares(keys, TILE), topology, depth))
    around = keys[rim, None] + AROUND
    boxes = squares(around.ravel(), TILE)
    haunted = near_edge(boxes, topology, 0) & has_cells(clipped(boxes, topology.rect.grown(depth)))
    return rim, around, haunted.reshape(-1, 9)


def pieces_of(stand_ins: Keys, table: TileTable, topology: Topology, depth: int) -> Ints:
    """The list that pieces.glsl reads, to build the four blocks of each of these tiles."""
    blocks = (2 * stand_ins[:, None] + _QUARTERS).ravel()
    whole = squares(blocks, BLOCK)
    needed = clipped(whole, topology.rect.grown(depth))
    wanted = np.flatnonzero(has_cells(needed))
    found = []
    for image in images(topology):
        owner, columns, rows = covering(
            clipped(carried(needed[:, wanted], image), topology.rect), 6
        )
        owner = wanted[owner]
        slots = table.find(grid.make_keys(columns >> 1, rows >> 1))
        # The source of the block's top-left cell, counted from the source block's corner.
        u, v = whole[1::-1, owner] if image.swap else whole[:2, owner]
        x = image.sign_x * u + image.dx - BLOCK * columns
        y = image.sign_y * v + image.dy - BLOCK * rows
        line, cell = (x, y) if image.swap else (y, x)
        line_sign, cell_sign = (image.sign_y, image.sign_x)[:: -1 if image.swap else 1]
        flags = np.full(len(owner), image.swap + 2 * (line_sign < 0) + 4 * (cell_sign < 0))
        address = 4 * slots + 2 * (rows & 1) + (columns & 1)
        found.append(np.column_stack([owner, address, flags, line, cell])[slots > 0])
    pieces = np.concatenate(found)
    pieces = pieces[np.argsort(pieces[:, 0], kind="stable")]

    headers = np.zeros((-(-len(blocks) // STAGED_PER_ROW) * STAGED_PER_ROW, 4), np.int64)
    starts = len(headers) + np.searchsorted(pieces[:, 0], np.arange(len(headers) + 1))
    headers[:, 0], headers[:, 1] = starts[:-1], starts[1:]
    return np.concatenate([headers, pieces[:, 1:]])
