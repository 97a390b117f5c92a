"""A decision tree as a shader walks it. Fetches are what costs, so each takes several levels."""

from typing import NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.core.families.decisions import Decisions, Offset
from glife.gl import Device, Surface

_MOST_IN_A_STAGE = 2**20  # Entries, unless one level alone has more.


class Walk(NamedTuple):
    entries: NDArray[np.int32]
    stages: list[list[tuple[Offset, int]]]  # The cells of each fetch, and the weight of each.


def walk_of(tree: Decisions) -> Walk:
    tables: list[NDArray[np.int32]] = []
    stages, waiting = [], list(tree.order)
    nodes, places = np.array([tree.root]), np.zeros(0, np.intp)
    while waiting:
        table, cells = nodes.astype(np.int32)[:, None], list[Offset]()
        while waiting and (not cells or table.size * tree.states <= _MOST_IN_A_STAGE):
            table = tree.entries.take(np.add.outer(table, range(tree.states)))
            table = table.reshape(len(nodes), -1)
            cells.append(waiting.pop(0))
        if tables:  # Only now is it known where the last stage's children are.
            tables[-1] = (sum(map(len, tables)) + places * table.shape[1]).astype(np.int32)
        tables.append(table.ravel())
        stages.append([(cell, tree.states**n) for n, cell in enumerate(cells[::-1])])
        nodes, places = np.unique(tables[-1], return_inverse=True)
    return Walk(np.concatenate(tables), stages)


class WalkTexture:
    """That of the last walk that was asked for."""

    def __init__(self, device: Device) -> None:
        self._surface = Surface(device, 1, "i4")
        self._holds: Walk | None = None

    def of(self, walk: Walk | None) -> moderngl.Texture | None:
        if walk and walk is not self._holds:
            self._surface.write_list(walk.entries)
            self._holds = walk
        return self._surface.texture if walk else None

    def release(self) -> None:
        self._surface.release()
