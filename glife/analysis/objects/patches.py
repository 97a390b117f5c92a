"""Cutting a universe into patches of bounded population, each with a halo of the cells round it.

Across a joined edge the halo shows the other side of the board, so every patch is flat.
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

MAX_PATCH_CELLS = 2**17  # Not counting the halo.
_MAX_PATCH_SIDE = 2**29  # With the margins, a patch's packed cells are then well below END.
# A patch's origin lies this many cells outside it. Nothing travels so far in one pass.
_ORIGIN_MARGIN = 2**16
# Across a joined edge a halo reaches at most half a board, and this many cells more.
_EXTRA_WRAP_CELLS = 32
_RIM_WIDTH = 2  # What lies this near the halo's edge may be part of something beyond it.


class Walls(NamedTuple):
    """The walls of a History or Super rule, and the neighbourhood in which they kill, as bits."""

    cells: Blocks = Blocks.empty()
    neighbours: int = 0


class Patch(NamedTuple):
    """The live cells of one area and its halo, in the packed form that `loops` works on."""

    origin: tuple[int, int]  # The position on the board from which its cells are counted.
    cells: Ints  # Sorted, and closed by END.
    addresses: Ints  # The index of each cell's bit in the universe's `Blocks.rows`.
    zones: Bytes  # INTERIOR, HALO or RIM, for each cell.
    edges: Edges  # The board's dead edges.
    walls: Ints  # As `loops.step` takes them.

    def unpack(self, cells: Ints) -> tuple[Ints, Ints]:
        """Return the x and y of packed cells. Those beyond a joined edge lie off the board."""
        return (cells & ROW_STRIDE - 1) + self.origin[0], (cells >> 32) + self.origin[1]


def split_into_areas(cells: Blocks) -> list[Rect]:
    """Return disjoint rectangles that cover the cells, each small enough for one patch."""
    return list(_iter_areas(*cells.count_by_square(BLOCK))) if cells else []


def _iter_areas(xs: Ints, ys: Ints, populations: Ints) -> Iterator[Rect]:
    """Yield the areas of the blocks with these corners and populations, by halving their bounds."""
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
    """Return about how many times over a pass steps a board, since a halo repeats its far side."""
    if topology.kind == "plane":
        return 1
    board = topology.rect
    extent = _area_with_halo(topology, board, halo)
    return extent.width * extent.height / (board.width * board.height)


def _area_with_halo(topology: Topology, area: Rect, halo: int) -> Rect:
    """Return `area` grown by `halo` cells, but no further across a joined edge than is of use."""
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
    extent = _area_with_halo(topology, area, halo)
    left = extent.x - _ORIGIN_MARGIN
    top = extent.y - _ORIGIN_MARGIN

    def pack(xs: Ints, ys: Ints) -> Ints:
        return (ys - top) * ROW_STRIDE + xs - left

    parts = []
    wall_parts = []
    for index, image in enumerate(board_images(topology)):
        source = copy_rect_to_board(image, extent).intersection(board)
        if not source:
            continue
        board_xs, board_ys, addresses = _list_cells(cells, source)
        xs, ys = board_to_copy(image, board_xs, board_ys)
        zones = np.where(is_inside(extent.grown(-_RIM_WIDTH), xs, ys), HALO, RIM).astype(np.uint8)
        if index == 0:  # The first image is the board itself.
            zones[is_inside(area, xs, ys) & (zones != RIM)] = INTERIOR
        parts.append((pack(xs, ys), addresses, zones))
        if walls.cells:
            wall_xs, wall_ys, _ = _list_cells(walls.cells, source)
            wall_parts.append(pack(*board_to_copy(image, wall_xs, wall_ys)))
    packed, addresses, zones = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(packed)
    edges = NO_EDGES
    if topology.kind == "plane":
        edges = board.x - left, board.right - left, board.y - top, board.bottom - top
    return Patch(
        origin=(left, top),
        cells=np.append(packed[order], END),
        addresses=addresses[order],
        zones=zones[order],
        edges=edges,
        walls=_wall_sites(wall_parts, walls.neighbours),
    )


def _wall_sites(wall_parts: list[Ints], neighbours: int) -> Ints:
    """Return each packed wall twice and each site beside one once, sorted and closed by END."""
    if not wall_parts:
        return np.array([END])
    walls = np.concatenate(wall_parts)
    offsets = [
        offset for offset in CENTRE_LAST if offset == C or neighbours & neighbour_bit(offset)
    ]
    affected = np.unique(np.subtract.outer(walls, [dy * ROW_STRIDE + dx for dx, dy in offsets]))
    return np.sort(np.concatenate([affected, walls, [END]]))


def _list_cells(cells: Blocks, rect: Rect) -> tuple[Ints, Ints, Ints]:
    """Return the x, the y and the bit address of each live cell in `rect`."""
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
