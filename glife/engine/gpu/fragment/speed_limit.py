"""Conway's speed limit: life spreads into empty space at half the speed of light, or less.

Say that every live cell has x + y <= 0. The cell (1, 1) could live two generations later only if
(0, 0), (1, 0) and (0, 1) all lived after one. But the births of the last two need four live
neighbours of (0, 0), which kill it. So the diamond round a pattern grows by one cell in two
generations, under any rule that needs three cells for a birth and lets none survive four or five.
"""

import numpy as np

from glife.core import Rule, family_of
from glife.core.families import Coloured, HistoryLike, TwoState
from glife.core.families.neighbourhoods import MOORE, totalistic_counts
from glife.core.grid import Ints, Keys
from glife.engine.gpu.table import AROUND, NO_CELL, TILE, TileTable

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
