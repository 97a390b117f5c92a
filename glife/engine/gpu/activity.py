"""Work out which tiles the fragment shader must step, and which it can skip as unchanging.

- A *tile* is 128 x 128 cells. Its *key* is row + column * 1j, and its *slot* is its index in the
  GPU's textures. A *missing* tile is an empty one that is not stored. Slot 0 stands for it.
- A *pass* is one draw call that steps tiles by `pass_length` generations. A *batch* is several
  passes with no read-back between them.
- A tile is *dirty* if the last pass changed it, and its *dirty box* bounds the changed cells.
- A tile is *awake* in a pass that steps it.

A change spreads at most one cell a generation. So a tile wakes at the first pass of the batch that
could carry a change to it.

Conway's speed limit spares more tiles: life spreads into empty space at half the speed of light, or
less. Say that every live cell has x + y <= 0. The cell (1, 1) could be alive in generation 2 only
if (0, 0), (1, 0) and (0, 1) were all alive in generation 1. But the births of (1, 0) and (0, 1)
need four live neighbours of (0, 0), which kill (0, 0). So a pattern's bounding diamond grows by one
cell in two generations, under any rule that has none of B0, B1, B2, S4 and S5. That holds too for
two such rules that alternate.
"""

from typing import NamedTuple

import numpy as np

from glife.core import Rule, Topology, family_of, grid
from glife.core.grid import Ints, Keys
from glife.core.rules.multistate import Coloured, HistoryOrSuper
from glife.core.rules.two_state import MOORE, NextStateTable, TwoStateFamily, totalistic_counts
from glife.engine.gpu.edges import is_near_edge, tiles_across_joins
from glife.engine.gpu.store import GROWING_PATTERN, TileStore
from glife.engine.gpu.table import (
    EMPTY_BOX_LEFT,
    NEIGHBOUR_OFFSETS,
    TILE,
    TileTable,
    require_tiles_in_range,
    tiles_over,
)

# The x and y offsets, in cells, from a tile to each of the 3 x 3 tiles centred on it.
_NEIGHBOUR_XS = TILE * NEIGHBOUR_OFFSETS.imag.astype(np.int32)
_NEIGHBOUR_YS = TILE * NEIGHBOUR_OFFSETS.real.astype(np.int32)
# A distance, in cells, that is farther than life can spread in any batch.
_OUT_OF_REACH_CELLS = np.int32(2**20)
# The shortest batch in which the speed limit saves more time than it takes to apply.
_MIN_GENERATIONS_FOR_SPEED_LIMIT = 16


class AwakeTiles(NamedTuple):
    """The tiles that a batch steps."""

    slots: Ints  # The tiles' slots, sorted by the pass in which each tile wakes.
    count_by_pass: list[int]  # Pass n steps the tiles in `slots[: count_by_pass[n]]`.


def obeys_speed_limit(rule: Rule) -> bool:
    """Return whether the rule is known to spread at no more than half the speed of light."""
    family = family_of(rule)
    if isinstance(family, HistoryOrSuper):
        # Walls (state 6) only kill, and every other state arises from a live cell.
        family = family.base
    if not isinstance(family, TwoStateFamily):
        return isinstance(family, Coloured)  # Its cells live and die as Life's do.
    return all(map(_table_obeys_speed_limit, family.phases))


def _table_obeys_speed_limit(table: NextStateTable) -> bool:
    """Return whether a table is Life-like, with none of B0, B1, B2, S4 and S5."""
    counts = totalistic_counts(table, MOORE)
    if counts is None:
        return False
    births, survivals = counts
    return {0, 1, 2}.isdisjoint(births) and {4, 5}.isdisjoint(survivals)


def earliest_arrival(table: TileTable, keys: Keys, slots: Ints, reach: int) -> Ints:
    """Return, for each of these empty tiles, the fewest generations in which life could reach it.

    The result assumes the speed limit, and is valid for up to `reach` generations. `keys` and
    `slots` describe the same tiles.
    """
    neighbours = table.neighbours[slots]
    missing = slots == 0
    neighbours[missing] = table.find(keys[missing, None] + NEIGHBOUR_OFFSETS)
    left, top, right, bottom = table.live_box[neighbours].transpose(2, 0, 1).astype(np.int32)
    ignored = left == EMPTY_BOX_LEFT
    left = left + _NEIGHBOUR_XS
    top = top + _NEIGHBOUR_YS
    right = right + _NEIGHBOUR_XS
    bottom = bottom + _NEIGHBOUR_YS
    last = TILE - 1
    ignored |= (np.minimum(right, bottom) < -reach) | (np.maximum(left, top) > last + reach)
    penalty = ignored * _OUT_OF_REACH_CELLS  # This keeps a box out of the extremes below.

    # The diamond round all the life that is near enough to matter, in x + y and x - y.
    low_sum = (left + top + penalty).min(1)
    high_sum = (right + bottom - penalty).max(1)
    low_difference = (left - bottom + penalty).min(1)
    high_difference = (right - top - penalty).max(1)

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


def wake_tiles(
    store: TileStore, topology: Topology, pass_length: int, passes: int, *, speed_limited: bool
) -> AwakeTiles:
    """Return the tiles that a batch of `passes` passes must step, adding any that are missing.

    The batch may be at most 128 generations, so that no change crosses a whole tile.
    `speed_limited` says that Conway's speed limit holds.
    """
    reach = pass_length * passes
    while True:
        table = store.table
        dirty = table.dirty_slots()
        keys, slots, distances = _clean_tiles_in_reach(table, dirty, topology, reach)
        if speed_limited and reach >= _MIN_GENERATIONS_FOR_SPEED_LIMIT:
            empty = np.flatnonzero(table.population[slots] == 0)
            earliest = earliest_arrival(table, keys[empty], slots[empty], reach)
            distances[empty] = np.maximum(distances[empty], earliest)
            near = distances <= reach
            keys = keys[near]
            slots = slots[near]
            distances = distances[near]
        missing = np.flatnonzero(slots == 0)
        if not len(missing):
            break
        new_keys = np.unique(keys[missing])
        require_tiles_in_range(new_keys)
        tiles_moved = store.reserve_slots(len(new_keys), GROWING_PATTERN)
        if not tiles_moved:
            table.add(new_keys)
            slots[missing] = table.find(keys[missing])
            break

    first_pass = np.full(table.slot_count, passes, np.uint8)
    np.minimum.at(first_pass, slots, ((distances - 1) // pass_length).astype(np.uint8))
    first_pass[dirty] = 0
    first_pass[table.unsynced] = 0
    awake = np.flatnonzero(first_pass < passes)
    starts = first_pass[awake]
    counts = np.cumsum(np.bincount(starts, minlength=passes))
    return AwakeTiles(awake[np.argsort(starts, kind="stable")], counts.tolist())


def _clean_tiles_in_reach(
    table: TileTable, dirty_slots: Ints, topology: Topology, reach: int
) -> tuple[Keys, Ints, Ints]:
    """Return the tiles that are not dirty, but are within `reach` cells of a dirty box.

    The result is their keys, their slots (0 if missing) and their distances from the box in cells.
    A tile may be listed more than once.
    """
    neighbours = table.neighbours[dirty_slots]
    is_clean = table.dirty_box[:, 0] == EMPTY_BOX_LEFT
    tiles, directions = np.nonzero(is_clean[neighbours])
    left, top, right, bottom = table.dirty_box[dirty_slots[tiles]].T.astype(np.int64)
    across = np.choose(directions % 3, (left + 1, 0, TILE - right))
    down = np.choose(directions // 3, (top + 1, 0, TILE - bottom))
    distances = np.maximum(across, down)
    near = distances <= reach
    tiles = tiles[near]
    directions = directions[near]
    distances = distances[near]
    keys = table.keys[dirty_slots[tiles]] + NEIGHBOUR_OFFSETS[directions]
    slots = neighbours[tiles, directions].astype(np.int64)
    if not topology.bounded:
        return keys, slots, distances

    board = tiles_over(topology.rect)
    columns, rows = grid.split_keys(keys)
    on_board = np.ones(len(keys), bool)
    if topology.width:
        on_board &= (columns >= board.x) & (columns < board.right)
    if topology.height:
        on_board &= (rows >= board.y) & (rows < board.bottom)
    keys = keys[on_board]
    slots = slots[on_board]
    distances = distances[on_board]
    if topology.kind == "plane":
        return keys, slots, distances

    # Tiles across a join wake at once, whatever their distance.
    changes = table.absolute_boxes(dirty_slots, table.dirty_box)
    changes = changes[:, is_near_edge(changes, topology, reach)]
    _, joined_keys = tiles_across_joins(changes, topology, reach)
    return (
        np.concatenate([keys, joined_keys]),
        np.concatenate([slots, table.find(joined_keys)]),
        np.concatenate([distances, np.ones(len(joined_keys), np.int64)]),
    )
