"""Which tiles a batch of passes must draw, and from which pass on.

A change spreads at most one cell a generation. So a sleeping tile joins the batch at the first
pass that could carry a change to it, and a missing tile is added first.
"""

from typing import NamedTuple

import numpy as np

from glife.core import Rule, Topology, family_of, grid
from glife.core.grid import Ints, Keys
from glife.core.rules.multistate import Coloured, HistoryLike
from glife.core.rules.two_state import MOORE, TwoState, totalistic_counts
from glife.engine.gpu.store import GROWTH, TileStore
from glife.engine.gpu.table import (
    AROUND,
    NO_CELL,
    TILE,
    TileTable,
    across_joins,
    near_edge,
    require_in_range,
    tiles_over,
)

# Conway's speed limit: life spreads into empty space at half the speed of light, or less.
#
# Say that every live cell has x + y <= 0. The cell (1, 1) could live two generations later only if
# (0, 0), (1, 0) and (0, 1) all lived after one. But the births of the last two need four live
# neighbours of (0, 0), which kill it. So the diamond round a pattern grows by one cell in two
# generations, under any rule that needs three cells for a birth and lets none survive four or five.

_ACROSS, _DOWN = (TILE * part.astype(np.int32) for part in (AROUND.imag, AROUND.real))
_FAR = 2**20


def obeys_speed_limit(rule: Rule) -> bool:
    family = family_of(rule)
    if isinstance(family, HistoryLike):
        family = family.base  # Walls only kill, and no other state arises but from a live cell.
    if not isinstance(family, TwoState):
        return isinstance(family, Coloured)  # Its cells are Life's.
    counts = totalistic_counts(family.table, MOORE)
    return counts is not None and not ({0, 1, 2} & {*counts[0]} or {4, 5} & {*counts[1]})


def earliest_life(table: TileTable, keys: Keys, slots: Ints, reach: int) -> Ints:
    """For empty tiles, a generation before which they stay empty, looking `reach` ahead."""
    around, missing = table.neighbours[slots], slots == 0
    around[missing] = table.find(keys[missing, None] + AROUND)
    left, top, right, bottom = table.live[around].transpose(2, 0, 1).astype(np.int32)
    blank, last = left == NO_CELL, TILE - 1
    left, top, right, bottom = left + _ACROSS, top + _DOWN, right + _ACROSS, bottom + _DOWN
    blank |= (np.minimum(right, bottom) < -reach) | (np.maximum(left, top) > last + reach)
    ignored = blank * np.int32(_FAR)

    # The diamond round all the life that is near enough to matter, in x + y and x - y.
    low_sum, high_sum = (left + top + ignored).min(1), (right + bottom - ignored).max(1)
    low_difference = (left - bottom + ignored).min(1)
    high_difference = (right - top - ignored).max(1)

    # Twice the gaps: from its sides to the tile's corners, and from its tips to the tile's sides.
    gaps = [
        -2 * high_sum,
        2 * (low_sum - 2 * last),
        -2 * (high_difference + last),
        2 * (low_difference - last),
        -(high_sum + high_difference),
        low_sum + low_difference - 2 * last,
        low_difference - high_sum,
        low_sum - high_difference - 2 * last,
    ]
    return np.max(gaps, axis=0) - 1


_LIMIT_PAYS_FROM = 16  # Generations in a batch.


class Awake(NamedTuple):
    slots: Ints  # Those that wake sooner come first.
    counts: list[int]  # How many of them each pass draws.


def wake(store: TileStore, topology: Topology, length: int, passes: int, limited: bool) -> Awake:
    """Plan `passes` passes of `length` generations, which reach no farther than one tile.

    `limited` says that Conway's speed limit holds.
    """
    reach = length * passes
    while True:
        table = store.table
        restless = table.restless_slots()
        keys, slots, distances = _reached(table, restless, topology, reach)
        if limited and reach >= _LIMIT_PAYS_FROM:
            empty = np.flatnonzero(table.population[slots] == 0)
            earliest = earliest_life(table, keys[empty], slots[empty], reach)
            distances[empty] = np.maximum(distances[empty], earliest)
            near = distances <= reach
            keys, slots, distances = keys[near], slots[near], distances[near]
        missing = np.flatnonzero(slots == 0)
        if not len(missing):
            break
        new = np.unique(keys[missing])
        require_in_range(new)
        if not store.make_room(len(new), GROWTH):
            table.add(new)
            slots[missing] = table.find(keys[missing])
            break

    first_pass = np.full(table.capacity, passes, np.uint8)
    np.minimum.at(first_pass, slots, ((distances - 1) // length).astype(np.uint8))
    first_pass[restless] = first_pass[table.unsynced] = 0
    awake = np.flatnonzero(first_pass < passes)
    starts = first_pass[awake]
    counts = np.cumsum(np.bincount(starts, minlength=passes))
    return Awake(awake[np.argsort(starts, kind="stable")], counts.tolist())


def _reached(
    table: TileTable, restless: Ints, topology: Topology, reach: int
) -> tuple[Keys, Ints, Ints]:
    """The quiet tiles within reach of a change: keys, slots (0 if missing) and distances."""
    neighbours = table.neighbours[restless]
    tile, direction = np.nonzero((table.restless[:, 0] == NO_CELL)[neighbours])
    left, top, right, bottom = table.restless[restless[tile]].T.astype(np.int64)
    across = np.choose(direction % 3, (left + 1, 0, TILE - right))
    down = np.choose(direction // 3, (top + 1, 0, TILE - bottom))
    distances = np.maximum(across, down)
    near = distances <= reach
    tile, direction, distances = tile[near], direction[near], distances[near]
    keys = table.keys[restless[tile]] + AROUND[direction]
    slots = neighbours[tile, direction].astype(np.int64)
    if not topology.bounded:
        return keys, slots, distances

    board, (x, y) = tiles_over(topology.rect), grid.split_keys(keys)
    on_board = ((x >= board.x) & (x < board.right) | (not topology.width)) & (
        (y >= board.y) & (y < board.bottom) | (not topology.height)
    )
    keys, slots, distances = keys[on_board], slots[on_board], distances[on_board]
    if topology.kind == "plane":
        return keys, slots, distances

    changes = table.boxes(restless, table.restless)
    changes = changes[:, near_edge(changes, topology, reach)]
    _, joined = across_joins(changes, topology, reach)
    return (
        np.concatenate([keys, joined]),
        np.concatenate([slots, table.find(joined)]),
        np.concatenate([distances, np.ones(len(joined), np.int64)]),
    )
