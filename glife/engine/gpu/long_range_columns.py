"""Find the tiles that a long-range rule must step, and lay them out for the shaders.

- A *tile* is 128 x 128 cells, and its *slot* is its place in the GPU's textures.
- A *column* is some awake tiles, each directly below the one before.
- A column's *window* is the cells that are gathered for it, which include a margin on both sides,
  and a *lead-in* of rows that makes room for the neighbourhood's height.
- A *page* is the slot of one tile that a window covers.
- A *portion* is as many columns as the scratch textures hold, with their windows end to end. A
  *segment* is 16 of its rows.

`boxes` is an array of [left, top, right, bottom][box] in cells, with all four sides inclusive.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Topology, grid
from glife.core.grid import Ints, Keys
from glife.core.topology import board_images
from glife.engine.gpu.edges import (
    boxes_of_squares,
    clip_boxes,
    grow_boxes,
    is_near_edge,
    is_nonempty,
    map_to_board,
)
from glife.engine.gpu.long_range_program import SEGMENT_ROWS, WORD, LongRangeProgram
from glife.engine.gpu.pool import tile_vertices
from glife.engine.gpu.table import TILE, TILE_SHIFT, TileTable

# How many more tiles a window can touch along an axis than its length would fill. It can begin in
# the middle of one, and a torus's join can come between two more that are cut short.
_EXTRA_PAGES = 1
_EXTRA_PAGES_ON_TORUS = 3


class Columns(NamedTuple):
    """Some columns of tiles, in tile coordinates."""

    xs: Ints
    tops: Ints
    heights: Ints

    @property
    def tile_count(self) -> int:
        """The number of tiles in all the columns."""
        return int(self.heights.sum())

    def keys(self) -> Keys:
        """Return the keys of the tiles, column by column."""
        columns, depths = grid.enumerate_groups(self.heights)
        return grid.make_keys(self.xs[columns], self.tops[columns] + depths)

    def window_rows(self, lead_in_rows: int) -> Ints:
        """Return the number of rows in each column's window."""
        return lead_in_rows + TILE * self.heights


class Portion(NamedTuple):
    """What the shaders need to step some columns."""

    segments: NDArray[np.int32]  # As gather.frag takes them.
    pages: NDArray[np.int32]
    pages_across: int
    vertices: NDArray[np.int32]  # One for each tile, as long_range/step.frag takes them.

    @property
    def rows(self) -> int:
        """The number of rows in all the windows."""
        return SEGMENT_ROWS * len(self.segments)

    @property
    def slots(self) -> Ints:
        """The slots of the columns' tiles."""
        return self.vertices[:, 0].astype(np.int64)


class _Axis(NamedTuple):
    """One axis of the coordinates in gather.frag, which must fit in 32 bits."""

    start: int  # A torus's first cell.
    length: int  # A torus's side, or 0 if the edges do not join.

    def pages_over(self, cells: Ints) -> Ints:
        """Return the most tiles that windows of these lengths can touch."""
        pages = -(-cells // TILE)
        if not self.length:
            return pages + _EXTRA_PAGES
        return np.minimum(pages + _EXTRA_PAGES_ON_TORUS, self._board_tiles)

    def wrapped(self, cells: Ints) -> Ints:
        """Return the cells of the board that appear at these coordinates."""
        return self.start + (cells - self.start) % self.length if self.length else cells

    def wrapped_tiles(self, tiles: Ints) -> Ints:
        """Return these tiles, with those past the board's last taken from its first again."""
        first = self.start >> TILE_SHIFT
        return first + (tiles - first) % self._board_tiles if self.length else tiles

    def origins(self, window_starts: Ints) -> Ints:
        """Return the corner of the tile from which each window's coordinates count."""
        starts = np.full_like(window_starts, self.start) if self.length else window_starts
        return starts & -TILE

    @property
    def _board_tiles(self) -> int:
        """The number of tiles that a torus touches along this axis."""
        return -(-(self.start % TILE + self.length) // TILE)


def boxes_within(boxes: Ints, distance: int, topology: Topology) -> Ints:
    """Return boxes over the board's cells within `distance` of these, across any join too."""
    grown = grow_boxes(boxes, distance)
    if not topology.bounded:
        return grown
    near_edge = grown[:, is_near_edge(boxes, topology, distance)]
    across_joins = [map_to_board(near_edge, image) for image in board_images(topology)[1:]]
    clipped = clip_boxes(np.concatenate([grown, *across_joins], axis=1), topology.rect)
    return clipped[:, is_nonempty(clipped)]


def columns_covering(boxes: Ints) -> Columns:
    """Return the fewest columns that have just the tiles that these boxes touch."""
    left, top, right, bottom = boxes >> TILE_SHIFT
    indices, offsets = grid.enumerate_groups(right - left + 1)
    xs = left[indices] + offsets
    # These keys have x and y exchanged, so that they sort column by column. Intervals can be merged
    # with their starts and their ends sorted apart: a gap is where a start follows the end before.
    starts = np.sort(grid.make_keys(top[indices], xs), kind="stable")
    ends = np.sort(grid.make_keys(bottom[indices] + 1, xs), kind="stable")
    has_gap = starts[1:] > ends[:-1]
    tops, xs = grid.split_keys(starts[np.r_[True, has_gap]])
    bottoms, _ = grid.split_keys(ends[np.r_[has_gap, True]])
    return Columns(xs, tops, bottoms - tops)


def divide_columns(columns: Columns, lead_in_rows: int, max_rows: int) -> list[Columns]:
    """Divide columns into portions of at most `max_rows`, cutting any that is too tall for one."""
    max_height = (max_rows - lead_in_rows) // TILE
    indices, pieces = grid.enumerate_groups(-(-columns.heights // max_height))
    depths = max_height * pieces
    heights = np.minimum(columns.heights[indices] - depths, max_height)
    cut = Columns(columns.xs[indices], columns.tops[indices] + depths, heights)
    rows_before = np.r_[0, np.cumsum(cut.window_rows(lead_in_rows))]
    starts = [0]
    while starts[-1] < len(heights):
        last_row = rows_before[starts[-1]] + max_rows
        starts.append(int(np.searchsorted(rows_before, last_row, side="right")) - 1)
    return [
        Columns(*(values[start:stop] for values in cut))
        for start, stop in itertools.pairwise(starts)
    ]


def lay_out(
    columns: Columns, program: LongRangeProgram, table: TileTable, topology: Topology
) -> Portion:
    """Return the portion that steps these columns, all of whose tiles must be in the table."""
    board = topology.rect
    is_torus = topology.kind == "torus"
    x_axis = _Axis(board.x, topology.width * is_torus)
    y_axis = _Axis(board.y, topology.height * is_torus)
    lead_in_rows = program.lead_in_rows
    rows = columns.window_rows(lead_in_rows)
    lefts = x_axis.wrapped(TILE * columns.xs - program.margin)
    # A count comes out at the bottom row of its neighbourhood.
    tops = y_axis.wrapped(TILE * columns.tops - lead_in_rows + program.family.reach)

    pages_across = int(x_axis.pages_over(np.array(WORD * program.bitmap_words)))
    pages_down = y_axis.pages_over(rows)
    indices, depths = grid.enumerate_groups(pages_down)
    page_xs = x_axis.wrapped_tiles((lefts[indices, None] >> TILE_SHIFT) + np.arange(pages_across))
    page_ys = y_axis.wrapped_tiles((tops[indices] >> TILE_SHIFT) + depths)
    pages = table.find(grid.make_keys(page_xs, page_ys[:, None]).ravel())
    first_pages = pages_across * (np.cumsum(pages_down) - pages_down)

    y_origins = y_axis.origins(tops)
    xs = lefts - x_axis.origins(lefts)
    first_page_rows = (tops - y_origins) >> TILE_SHIFT
    windows = np.stack([xs, tops, first_pages, first_page_rows], axis=1)
    indices, depths = grid.enumerate_groups(rows // SEGMENT_ROWS)
    segments = windows[indices]
    segments[:, 1] = y_axis.wrapped(segments[:, 1] + SEGMENT_ROWS * depths) - y_origins[indices]

    vertices = _vertices(columns, lead_in_rows, table, topology)
    return Portion(segments.astype(np.int32), pages.astype(np.int32), pages_across, vertices)


def _vertices(
    columns: Columns, lead_in_rows: int, table: TileTable, topology: Topology
) -> NDArray[np.int32]:
    """Return a vertex for each tile, with its first segment and the part of it on the board."""
    keys = columns.keys()
    lead_ins = 1 + np.repeat(np.arange(len(columns.heights)), columns.heights)
    sources = np.zeros((len(keys), 4), np.int64)
    sources[:, 0] = (TILE * np.arange(len(keys)) + lead_in_rows * lead_ins) // SEGMENT_ROWS
    board = topology.rect
    corners = boxes_of_squares(keys, TILE)[[0, 1, 0, 1]].T
    edges = np.array([board.x, board.y, board.right, board.bottom]) - corners
    sources[:, 1] = edges.clip(0, TILE) @ (1 << np.arange(0, 32, 8))
    return tile_vertices(table.find(keys), sources)
