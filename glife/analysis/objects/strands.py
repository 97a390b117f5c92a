"""Running cells a little way, to learn which of them need each other."""

from typing import NamedTuple

import numpy as np

from glife.analysis.objects import loops
from glife.analysis.objects.loops import CROWDED, END, LIVES, NO_EDGES, RIM
from glife.analysis.objects.patches import Patch
from glife.analysis.patience import Tick
from glife.core.families import Table
from glife.core.families.neighbourhoods import ALL, CENTRE
from glife.core.grid import Ints

_NONE = np.empty(0, np.int64)
_NO_WALLS = np.array([END])
_MOST_GROWTH, _ALWAYS_ROOM = 4, 2**14  # Times the cells at the start; and cells.
_TICK_EVERY = 2**20  # Cells stepped.


class Strands(NamedTuple):
    """Each is numbered by the place of its first cell at the start."""

    at_start: Ints  # Of each cell.
    numbers: Ints  # Of those that are whole and still alive. The rest of these go with it.
    cells: Ints  # At the end, strand by strand.
    starts: Ints
    sizes: Ints


class Physics:
    """A two-state rule without B0, as the loops want it."""

    def __init__(self, table: Table) -> None:
        bits = 1 << np.arange(9)
        self._felt = CENTRE | int(bits[(table[ALL ^ bits[:, None]] != table).any(axis=1)].sum())
        some_would = table.copy()
        for bit in bits:
            some_would |= some_would[ALL & ~bit]
        crowded = (some_would > table) & (ALL & CENTRE == 0)
        self._meanings = (LIVES * table + CROWDED * crowded).astype(np.uint8)

    def stepped(self, cells: Ints) -> Ints:
        """Neither list is closed by END."""
        later = np.empty(9 * len(cells) + 1, np.int64)
        alone = self._meanings, NO_EDGES, _NO_WALLS, _NONE, 0, False
        return later[: loops.step(np.append(cells, END), _NONE, later, _NONE, *alone)].copy()

    def strands(self, patch: Patch, generations: int, tick: Tick) -> Strands | None:
        """None if the cells explode."""
        cells, rules = patch.cells, (self._meanings, patch.edges, patch.walls)
        count = first = len(cells) - 1
        most, joined, stepped = max(_MOST_GROWTH * first, _ALWAYS_ROOM), np.arange(first), 0
        # Pages that are never written cost nothing, so there is room for the worst.
        now, later = np.empty((2, 9 * most + 1), np.int64), np.empty((2, 9 * most + 1), np.int64)
        now[0, : first + 1], now[1, :first] = cells, joined
        for elapsed in range(generations):
            if count > most:
                return None
            tracing = joined, self._felt, 2 * elapsed >= generations
            count = loops.step(now[0], now[1], later[0], later[1], *rules, *tracing)
            now, later, stepped = later, now, stepped + count
            if stepped > _TICK_EVERY:
                stepped = 0
                tick()
        loops.join_pairs(joined, _NONE, _NONE)
        ends_in, cut = joined[now[1, :count]], np.zeros(first, bool)
        cut[joined[patch.zones == RIM]] = True
        whole = np.flatnonzero(~cut[ends_in])
        # One number holds a cell's strand and its place, since plain sorting is much the fastest.
        order = np.sort(ends_in[whole] << 32 | whole)
        starts = np.flatnonzero(np.diff(order >> 32, prepend=-1))
        last = now[0, order & 2**32 - 1]
        return Strands(joined, order[starts] >> 32, last, starts, np.diff(starts, append=len(last)))

    def periods(self, cells: Ints, starts: Ints, sizes: Ints, longest: int) -> Ints:
        """Of each of these runs of `cells`, alone; or 0."""
        most = max(_MOST_GROWTH * int(sizes.max(initial=0)), _ALWAYS_ROOM)
        room, periods = np.empty(2 * (9 * most + 1) + 1, np.int64), np.zeros(len(starts), np.int64)
        loops.first_returns(cells, starts, sizes, self._meanings, room, periods, longest)
        return periods
