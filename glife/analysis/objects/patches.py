"""Cutting a universe into patches, which the census can run one at a time.

A *patch* is the live cells of one rectangular *area*, with a *halo*: a margin of the cells round
it. Across a joined edge, such as a torus's, the halo holds copies of the cells on the other side of
the board, so a patch is run with no wrapping. A *dead edge* is one beyond which no cell can live.

A *packed* cell is the one integer y * ROW_STRIDE + x, and a sorted list of them ends with the
sentinel END. A *wall* is a cell in state 6 of a History or Super rule, which kills its live
neighbours. `Blocks` stores cells as bitmaps of 64 x 64, called *blocks*.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glife.analysis.edges import board_to_copy, copy_rect_to_board, is_inside
from glife.analysis.objects.loops import (
    END,
    HALO,
    INTERIOR,
    NO_EDGES,
    RIM,
    ROW_STRIDE,
    Bytes,
    Edges,
)
from glife.core import Blocks, Rect, Topology, blocks, grid, rect_from_corners
from glife.core.blocks import BLOCK, blocks_covering, rect_mask
from glife.core.grid import Ints
from glife.core.rules.family import CENTRE_LAST, C, neighbour_bit
from glife.core.topology import board_images

MAX_PATCH_CELLS = 2**17  # The largest population of a patch, not counting its halo.
_MAX_PATCH_SIDE = 2**29  # An area's longest side, in cells. It keeps packed cells well below END.
# How many cells above and left of its halo a patch's origin lies. No cell travels so far while a
# patch is run, so packed coordinates stay positive.
_ORIGIN_MARGIN = 2**16
# The cells, beyond half the board's side, that a halo may reach across a joined edge.
_EXTRA_WRAP_CELLS = 32
# The width in cells of the *rim*: the halo's outer edge, where an object may have been cut in two.
_RIM_WIDTH = 2


class Walls(NamedTuple):
    """The positions of a pattern's walls, and which cells they kill."""

    cells: Blocks = Blocks.empty()
    # A bit for each of a cell's 3 x 3 neighbours, which is set if a wall there kills the cell.
    neighbour_mask: int = 0


class Patch(NamedTuple):
    """The live cells of one area and its halo, as packed cells."""

    origin: tuple[int, int]  # The position on the board that is packed as 0.
    cells: Ints  # The packed cells, sorted, with the END sentinel last.
    bit_indices: Ints  # The index of each cell's bit in the universe's bitmaps, `Blocks.rows`.
    zones: Bytes  # Where each cell lies: INTERIOR (in the area), HALO or RIM.
    # The board's left, right, top and bottom, relative to `origin`. No cell lives outside them.
    # It is NO_EDGES if the board's edges are joined.
    edges: Edges
    # The packed positions where walls act, sorted, with END last. A wall's own position is listed
    # twice, to mark it as a wall. Any other position at which a wall kills is listed once.
    wall_sites: Ints

    def unpack(self, cells: Ints) -> tuple[Ints, Ints]:
        """Return the x and y of packed cells. Those beyond a joined edge lie off the board."""
        return (cells & ROW_STRIDE - 1) + self.origin[0], (cells >> 32) + self.origin[1]


def split_into_areas(cells: Blocks) -> list[Rect]:
    """Return disjoint rectangles that cover the cells, each small enough for one patch."""
    return list(_iter_areas(*cells.count_by_square(BLOCK))) if cells else []


def _iter_areas(xs: Ints, ys: Ints, populations: Ints) -> Iterator[Rect]:
    """Yield areas that cover some blocks, by halving their bounding box until each part fits.

    `xs` and `ys` are the blocks' top-left corners, and `populations` are their live cell counts.
    """
    left, top, right, bottom = map(int, (xs.min(), ys.min(), xs.max(), ys.max()))
    area = rect_from_corners(left, top, right + BLOCK - 1, bottom + BLOCK - 1)
    fits = populations.sum() <= MAX_PATCH_CELLS and max(area.width, area.height) <= _MAX_PATCH_SIDE
    if fits or len(populations) == 1:
        yield area
        return
    is_wide = area.width > area.height
    in_first_half = xs <= (left + right) // 2 if is_wide else ys <= (top + bottom) // 2
    for half in (in_first_half, ~in_first_half):
        yield from _iter_areas(xs[half], ys[half], populations[half])


def halo_cost_factor(topology: Topology, halo: int) -> float:
    """Return the factor by which a halo of this width multiplies the cost of running a board.

    It is more than 1 only on a board with joined edges, where the halo repeats the board's cells.
    """
    if topology.kind == "plane":
        return 1
    board = topology.rect
    with_halo = _area_with_halo(topology, board, halo)
    return with_halo.width * with_halo.height / (board.width * board.height)


def _area_with_halo(topology: Topology, area: Rect, halo: int) -> Rect:
    """Return `area` grown by `halo` cells, but by only about half a board past a joined edge."""
    if topology.kind == "plane":
        return area.grown(halo)
    # Some copy of any object is at least half on the board, and only the next copies are known.
    board = topology.rect
    side = min(board.width, board.height)
    limit = board.grown(min(side, side // 2 + _EXTRA_WRAP_CELLS))
    return area.grown(halo).intersection(limit) or area


def make_patch(cells: Blocks, walls: Walls, topology: Topology, area: Rect, halo: int) -> Patch:
    """Return the patch of the cells in `area` and within `halo` cells of it."""
    board = topology.rect
    with_halo = _area_with_halo(topology, area, halo)
    left = with_halo.x - _ORIGIN_MARGIN
    top = with_halo.y - _ORIGIN_MARGIN

    def pack(xs: Ints, ys: Ints) -> Ints:
        return (ys - top) * ROW_STRIDE + xs - left

    parts = []
    packed_walls = []
    for index, image in enumerate(board_images(topology)):
        source = copy_rect_to_board(image, with_halo).intersection(board)
        if not source:
            continue
        board_xs, board_ys, bit_indices = _list_cells(cells, source)
        xs, ys = board_to_copy(image, board_xs, board_ys)
        zones = np.where(is_inside(with_halo.grown(-_RIM_WIDTH), xs, ys), HALO, RIM).astype(
            np.uint8
        )
        if index == 0:  # The first image is the board itself.
            zones[is_inside(area, xs, ys) & (zones != RIM)] = INTERIOR
        parts.append((pack(xs, ys), bit_indices, zones))
        if walls.cells:
            wall_xs, wall_ys, _ = _list_cells(walls.cells, source)
            packed_walls.append(pack(*board_to_copy(image, wall_xs, wall_ys)))
    packed, bit_indices, zones = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(packed)
    edges = NO_EDGES
    if topology.kind == "plane":
        edges = board.x - left, board.right - left, board.y - top, board.bottom - top
    return Patch(
        origin=(left, top),
        cells=np.append(packed[order], END),
        bit_indices=bit_indices[order],
        zones=zones[order],
        edges=edges,
        wall_sites=_positions_affected_by_walls(packed_walls, walls.neighbour_mask),
    )


def _positions_affected_by_walls(packed_walls: list[Ints], neighbour_mask: int) -> Ints:
    """Return the sorted packed positions of the walls and of the cells they kill, and then END.

    A wall's own position is listed twice, which tells it from a position that is only next to a
    wall. `packed_walls` has an array of walls for each copy of the board that the patch overlaps.
    `neighbour_mask` is that of `Walls`.
    """
    if not packed_walls:
        return np.array([END])
    walls = np.concatenate(packed_walls)
    offsets = [
        offset for offset in CENTRE_LAST if offset == C or neighbour_mask & neighbour_bit(offset)
    ]
    affected = np.unique(np.subtract.outer(walls, [dy * ROW_STRIDE + dx for dx, dy in offsets]))
    return np.sort(np.concatenate([affected, walls, [END]]))


def _list_cells(cells: Blocks, rect: Rect) -> tuple[Ints, Ints, Ints]:
    """Return the x, the y and the bit index in `cells.rows` of each live cell in `rect`."""
    span = blocks_covering(rect)
    block_indices = grid.find_within(cells.keys, span.x, span.y, span.right - 1, span.bottom - 1)
    keys = cells.keys[block_indices]
    words = (cells.rows[block_indices] & rect_mask(keys, rect)).ravel()
    nonzero_words = np.flatnonzero(words)
    set_bits = np.flatnonzero(blocks.unpack_bits(words[nonzero_words]).view(bool))
    word = nonzero_words[set_bits >> 6]
    bit = set_bits & 63
    block = word >> 6
    row = word & 63
    block_columns, block_rows = grid.split_keys(keys)
    xs = (block_columns * BLOCK)[block] + bit
    ys = (block_rows * BLOCK)[block] + row
    return xs, ys, (block_indices[block] * BLOCK + row) * BLOCK + bit
