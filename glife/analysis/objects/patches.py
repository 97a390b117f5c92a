"""Cutting a universe into patches of bounded population, each with a halo of what lies round it.

Across a joined edge the halo shows the other side of the board, so every patch is flat.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glife.analysis.objects import loops
from glife.analysis.objects.loops import (
    CROWDED,
    END,
    HALO,
    LIVES,
    NO_EDGES,
    OWN,
    RIM,
    ROW,
    Bytes,
    Edges,
)
from glife.analysis.stepping import Tick, inside, rect_shown_by, showing
from glife.core import Blocks, Rect, Topology, blocks, grid, spanning
from glife.core.blocks import BLOCK, blocks_over, rect_mask
from glife.core.grid import Ints
from glife.core.rules.family import CENTRE_LAST, C, weight
from glife.core.rules.two_state import ALL, CENTRE, Table
from glife.core.topology import images

MOST_CELLS = 2**17
_WIDEST = 2**29  # With the margins, a patch's cells are then well below END.
_MARGIN = 2**16  # Nothing gets so far in one look.
_SURROUNDINGS = 32
_RIM = 2  # What lies this near a cut may be part of something beyond it.


class Walls(NamedTuple):
    """The walls of a History or Super rule, and the neighbourhood in which they kill, as bits."""

    cells: Blocks = Blocks.empty()
    neighbours: int = 0


class Patch(NamedTuple):
    origin: tuple[int, int]  # Of its own coordinates.
    cells: Ints  # Closed by END.
    addresses: Ints  # Of their bits, in the universe's rows.
    zones: Bytes
    edges: Edges
    walls: Ints  # As `loops.step` takes them.

    def places(self, cells: Ints) -> tuple[Ints, Ints]:
        return (cells & ROW - 1) + self.origin[0], (cells >> 32) + self.origin[1]


def areas(cells: Blocks) -> list[Rect]:
    """Rectangles that share out the cells, found by halving."""
    return list(_halved(*cells.counts(BLOCK))) if cells else []


def _halved(xs: Ints, ys: Ints, counts: Ints) -> Iterator[Rect]:
    """From the corner and the population of each block."""
    left, top, right, bottom = map(int, (xs.min(), ys.min(), xs.max(), ys.max()))
    area = spanning(left, top, right + BLOCK - 1, bottom + BLOCK - 1)
    if len(counts) == 1 or (counts.sum() <= MOST_CELLS and max(area[2:]) <= _WIDEST):
        yield area
        return
    wide = area.width > area.height
    first = xs <= (left + right) // 2 if wide else ys <= (top + bottom) // 2
    for half in (first, ~first):
        yield from _halved(xs[half], ys[half], counts[half])


def copies_seen(topology: Topology, halo: int) -> float:
    """About how many times over a look sees a board, for its joined edges."""
    board = topology.rect
    view = _view(topology, board, halo)
    return (
        view.width * view.height / (board.width * board.height) if topology.kind != "plane" else 1
    )


def _view(topology: Topology, area: Rect, halo: int) -> Rect:
    if topology.kind == "plane":
        return area.grown(halo)
    # Some copy of any object is at least half on the board, and only the next copies are known.
    side = min(topology.rect[2:])
    known = topology.rect.grown(min(side, side // 2 + _SURROUNDINGS))
    return area.grown(halo).intersection(known) or area


def patch_of(cells: Blocks, walls: Walls, topology: Topology, area: Rect, halo: int) -> Patch:
    board, view = topology.rect, _view(topology, area, halo)
    x, y = view.x - _MARGIN, view.y - _MARGIN
    parts, wall_parts = [], []
    for number, image in enumerate(images(topology)):
        if source := rect_shown_by(image, view).intersection(board):
            across, down, addresses = _cells_in(cells, source)
            xs, ys = showing(image, across, down)
            zones = np.where(inside(view.grown(-_RIM), xs, ys), HALO, RIM).astype(np.uint8)
            if not number:
                zones[inside(area, xs, ys) & (zones != RIM)] = OWN
            parts.append(((ys - y) * ROW + xs - x, addresses, zones))
            if walls.cells:
                xs, ys = showing(image, *_cells_in(walls.cells, source)[:2])
                wall_parts.append((ys - y) * ROW + xs - x)
    keys, addresses, zones = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(keys)
    edges = NO_EDGES
    if topology.kind == "plane":
        edges = board.x - x, board.right - x, board.y - y, board.bottom - y
    sites = _sites_of(wall_parts, walls.neighbours)
    return Patch((x, y), np.append(keys[order], END), addresses[order], zones[order], edges, sites)


def _sites_of(wall_parts: list[Ints], neighbours: int) -> Ints:
    """Each wall twice and each site beside one once, sorted and closed by END."""
    if not wall_parts:
        return np.array([END])
    walls = np.concatenate(wall_parts)
    offsets = [at for at in CENTRE_LAST if at == C or neighbours & weight(at)]
    reached = np.unique(np.subtract.outer(walls, [dy * ROW + dx for dx, dy in offsets]))
    return np.sort(np.concatenate([reached, walls, [END]]))


def _cells_in(cells: Blocks, rect: Rect) -> tuple[Ints, Ints, Ints]:
    """Each one's x, y and address."""
    over = blocks_over(rect)
    near = grid.within(cells.keys, over.x, over.y, over.right - 1, over.bottom - 1)
    words = (cells.rows[near] & rect_mask(cells.keys[near], rect)).ravel()
    live = np.flatnonzero(words)
    found = np.flatnonzero(blocks.unpacked(words[live]).view(bool))
    word, bit = live[found >> 6], found & 63
    block, row = word >> 6, word & 63
    columns, rows = grid.split_keys(cells.keys[near])
    xs, ys = (columns * BLOCK)[block] + bit, (rows * BLOCK)[block] + row
    return xs, ys, (near[block] * BLOCK + row) * BLOCK + bit


# Running cells a little way, to learn which of them need each other.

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
