"""Making numba compile the CPU engine, or load it from its cache, by using each part once."""

from collections.abc import Iterator

import numpy as np

from glife.core import LIFE, Blocks, Rect, Topology
from glife.engine.cpu import passes
from glife.engine.cpu.densities import TileDensities
from glife.engine.cpu.squares import CHANNELS
from glife.engine.cpu.statistics import PATCH_LEVEL
from glife.engine.cpu.store import TileStore

_BUDGET = 2**20  # In bytes.
_ONE_CELL = Rect(0, 0, 1, 1)


def iter_compile() -> Iterator[None]:
    """Compile every function that Python calls, yielding between them."""
    store = TileStore(LIFE, Topology(), _BUDGET)
    schedule = passes.Schedule.allocate(1, 1)
    passes.lead_passes(store.table, schedule, 0, 0)
    yield
    passes.work_on_passes(store.table.grown(len(store.table.tiles)), schedule, 1)
    yield
    store.flip(Blocks.filled(_ONE_CELL))
    yield
    yield from (None for _ in store.iter_read(None))
    store.digest()
    yield
    densities = TileDensities(store)
    densities.live_boxes()
    for level in (0, PATCH_LEVEL):
        yield
        densities.populations(level, _ONE_CELL)
        densities.colour_sums(level, _ONE_CELL, np.zeros((LIFE.states, CHANNELS), np.float32))
