"""Let the GPU's shaders see across the joined edges of a board, such as those of a torus.

- A *block* is 64 x 64 cells, and a *tile* is 2 x 2 blocks. The *key* of either is its row + column
  * 1j. Each tile has a *slot* in the *pool*: two textures, whose *front* one is current.
- A *kernel* is a shader that steps cells, either a fragment shader or a compute shader. A *pass* is
  one run of a kernel, which advances the *awake* tiles (those that may change) several generations.
- An *image* of the board is a shifted, mirrored or turned copy that lies beyond a joined edge.
- *Ghost cells* are the images' cells beside the edge, one deep for each generation in a pass.

Real tiles never hold ghost cells. Instead, each tile that an edge cuts or touches gets a *halo
tile* in another slot, which holds both that tile's cells and the ghost cells. Halo tiles are
rebuilt before every pass, and the pass reads them in place of the real tiles.
"""

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect, Topology, grid
from glife.core.blocks import BLOCK
from glife.core.grid import Ints, Keys, Mask
from glife.core.topology import BoardImage, board_images
from glife.engine.gpu.kernels import MAX_COMPUTE_PASS_LENGTH
from glife.engine.gpu.pool import (
    LAYERS_PER_PLANE,
    MAX_STAGED_BLOCKS,
    STAGED_BLOCKS_PER_ROW,
    TilePool,
)
from glife.engine.gpu.table import NEIGHBOUR_OFFSETS, TILE, TILE_SHIFT, TileTable
from glife.gl import Device, LayeredTexture, Surface, compute

# Geometry on many *boxes*, or rectangles of cells, at once.
#
# `boxes` is always an array of [left, top, right, bottom][box], with all four sides inclusive.


def boxes_of_squares(keys: Keys, side: int) -> Ints:
    """Return the boxes of the tiles or blocks with these keys, given their `side` in cells."""
    columns, rows = grid.split_keys(keys)
    return np.stack([columns, rows, columns + 1, rows + 1]) * side - [[0], [0], [1], [1]]


def clip_boxes(boxes: Ints, rect: Rect) -> Ints:
    """Return the parts of the boxes in `rect`. A box outside it comes out empty (inverted)."""
    top_lefts = np.maximum(boxes[:2], [[rect.x], [rect.y]])
    bottom_rights = np.minimum(boxes[2:], [[rect.right - 1], [rect.bottom - 1]])
    return np.concatenate([top_lefts, bottom_rights])


def grow_boxes(boxes: Ints, margin: int) -> Ints:
    """Return the boxes with `margin` more cells on every side."""
    return boxes + margin * np.array([[-1], [-1], [1], [1]])


def is_nonempty(boxes: Ints) -> Mask:
    """Return which of the boxes hold at least one cell."""
    return (boxes[0] <= boxes[2]) & (boxes[1] <= boxes[3])


def is_near_edge(boxes: Ints, topology: Topology, margin: int) -> Mask:
    """Return which of the boxes would stick out of the board if they grew by `margin`."""
    inner = topology.rect.grown(-margin)
    past_sides = (boxes[0] < inner.x) | (boxes[2] >= inner.right)
    past_top_or_bottom = (boxes[1] < inner.y) | (boxes[3] >= inner.bottom)
    return (past_sides & bool(topology.width)) | (past_top_or_bottom & bool(topology.height))


def map_to_board(boxes: Ints, image: BoardImage) -> Ints:
    """Map boxes that lie in an image of the board to the parts of the board that they show."""
    xs = boxes[::2]
    ys = boxes[1::2]
    if image.swap:
        xs, ys = ys, xs
    # A mirror exchanges a box's two ends, so a sign of -1 also reverses their order.
    left, right = (image.sign_x * xs + image.dx)[:: image.sign_x]
    top, bottom = (image.sign_y * ys + image.dy)[:: image.sign_y]
    return np.stack([left, top, right, bottom])


def squares_touched(boxes: Ints, shift: int) -> tuple[Ints, Ints, Ints]:
    """List the squares that each box overlaps, in a grid of squares of 2^shift cells a side.

    Return three parallel arrays: the box's index, the square's column and the square's row.
    """
    left, top, right, bottom = boxes >> shift
    widths = right - left + 1
    square_counts = np.where(is_nonempty(boxes), widths * (bottom - top + 1), 0)
    box_indices, ranks = grid.enumerate_groups(square_counts)
    down, across = np.divmod(ranks, widths[box_indices])
    return box_indices, left[box_indices] + across, top[box_indices] + down


def tiles_across_joins(boxes: Ints, topology: Topology, reach: int) -> tuple[Ints, Keys]:
    """List the tiles that are within `reach` cells of each box, going across a joined edge.

    Return two parallel arrays: the box's index and the tile's key.
    """
    grown = grow_boxes(boxes, reach)
    beyond = np.concatenate(
        [map_to_board(grown, image) for image in board_images(topology)[1:]], axis=1
    )
    indices, columns, rows = squares_touched(clip_boxes(beyond, topology.rect), TILE_SHIFT)
    return indices % max(boxes.shape[1], 1), grid.make_keys(columns, rows)


# Halo tiles.

# The most generations in a pass of the fragment kernel, and so the depth of its ghost cells.
_MAX_FRAGMENT_PASS_LENGTH = 8
# The most halo tiles that are built at a time, which is what the pool's staging texture holds.
_MAX_STAGED_TILES = MAX_STAGED_BLOCKS // 4
# Adding these to the key of a tile's top-left block gives the keys of all four of its blocks.
_BLOCK_OFFSETS = np.array([0, 1j, 1, 1 + 1j])

# Bit flags that tell ghosts.glsl how to orient a block as it copies it into a halo tile. The shader
# copies *lines*, which are the block's rows, or its columns if it is transposed.
_TRANSPOSED = 1
_LINES_BACKWARDS = 2  # Reverse the order of the lines.
_CELLS_BACKWARDS = 4  # Reverse the cells within each line.


def max_dense_run_length(topology: Topology) -> int:
    """Return the most generations that the compute kernel may run without checking for growth.

    Such a *dense run* starts with at least one empty tile round every change, which allows 128
    generations. It is shorter on a narrow board whose join has a shift, because a change could
    cross that join repeatedly and reach a different tile each time.
    """
    return min(TILE, topology.width, topology.height) if topology.shift else TILE


def halo_tiles_for(keys: Keys, topology: Topology) -> Keys:
    """Return the keys of the halo tiles that the compute kernel reads to step these tiles."""
    if topology.kind == "plane":
        return keys[:0]
    _, neighbour_keys, has_ghosts = _tiles_needing_ghosts(keys, topology, MAX_COMPUTE_PASS_LENGTH)
    return grid.distinct(neighbour_keys[has_ghosts])


def joined_tile_pairs(
    keys: Keys, topology: Topology, reach: int = MAX_COMPUTE_PASS_LENGTH
) -> tuple[Keys, Keys]:
    """Pair each of these tiles with every tile that is within `reach` cells of it across a join."""
    if topology.kind == "plane":
        return keys[:0], keys[:0]
    edge_keys = keys[is_near_edge(boxes_of_squares(keys, TILE), topology, reach)]
    on_board = clip_boxes(boxes_of_squares(edge_keys, TILE), topology.rect)
    indices, reached_keys = tiles_across_joins(on_board, topology, reach)
    return edge_keys[indices], reached_keys


class FragmentHalos:
    """The fragment kernel's halo tiles, which are only those that the awake tiles read."""

    # For each planned awake tile, the slots of the 3 x 3 tiles round it, with halo tiles
    # substituted.
    neighbours: NDArray[np.int32]

    def __init__(self, device: Device) -> None:
        self._device = device
        self._ghost_sources = Surface(device, 4, "i4")
        self._planned_for: tuple[object, ...] = ()

    def plan(self, table: TileTable, topology: Topology, awake_slots: Ints) -> int:
        """Work out which halo tiles these awake tiles read, and how to build them.

        Return how many more slots the table must set aside for halo tiles. Unless that number is 0,
        nothing has been planned.
        """
        inputs = table, table.layout_revision, topology, awake_slots.tobytes()
        if inputs == self._planned_for:
            return 0
        edge_indices, neighbour_keys, has_ghosts = _tiles_needing_ghosts(
            table.keys[awake_slots], topology, _MAX_FRAGMENT_PASS_LENGTH
        )
        halo_keys, halo_indices = np.unique(neighbour_keys[has_ghosts], return_inverse=True)
        if len(halo_keys) > len(table.halo_slots):
            return len(halo_keys) - len(table.halo_slots)

        self._slots = table.halo_slots[: len(halo_keys)]
        self.neighbours = table.neighbours[awake_slots]
        tiles, directions = np.nonzero(has_ghosts)
        self.neighbours[edge_indices[tiles], directions] = self._slots[halo_indices]
        if len(halo_keys):
            sources = _list_ghost_sources(halo_keys, table, topology, _MAX_FRAGMENT_PASS_LENGTH)
            self._ghost_sources.write_list(sources)
        self._transposes = topology.kind == "sphere"
        self._planned_for = inputs
        return 0

    def build(self, pool: TilePool) -> None:
        """Fill the planned halo tiles from the front texture."""
        for start in range(0, len(self._slots), _MAX_STAGED_TILES):
            slots = self._slots[start : start + _MAX_STAGED_TILES]
            block_count = 4 * len(slots)
            for plane in range(pool.planes):
                shader = self._device.shader(
                    "fill.vert", "ghosts.frag", TRANSPOSES=int(self._transposes)
                )
                shader.fill(
                    pool.staging,
                    pool.reserve_staging(block_count),
                    pool=pool.front.texture,
                    ghostSources=self._ghost_sources.texture,
                    firstBlock=4 * start,
                    plane=plane,
                )
                pool.copy_tiles_from_staging(slots, np.arange(block_count), plane)

    def release(self) -> None:
        """Free the texture that holds the plan."""
        self._ghost_sources.release()


class ComputeHalos:
    """The compute kernel's halo tiles, and the pairs of tiles that wake each other across a join.

    Every stored tile at an edge gets its halo tiles, awake or not. So a plan stays valid until
    tiles are added or removed.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._ghost_sources = Surface(device, 4, "i4")
        self._wake_pairs = Surface(device, 4, "i4")
        self._uniforms: dict[str, object] = {}
        self._groups = 0
        self._transposes = False

    def plan(self, table: TileTable, topology: Topology, halo_keys: Keys) -> None:
        """Work out how to build these halo tiles, in the slots that the table has set aside."""
        self._groups = 0
        self._transposes = topology.kind == "sphere"
        if not len(halo_keys):
            return
        pairs = _list_wake_pairs(table, topology)
        sources = _list_ghost_sources(halo_keys, table, topology, MAX_COMPUTE_PASS_LENGTH)
        self._ghost_sources.write_list(sources)
        self._wake_pairs.write_list(pairs)
        self._groups = max(len(halo_keys), -(-len(pairs) // compute.LANES_PER_GROUP))
        self._uniforms = {
            "tileCount": len(table.slots),
            "haloTileCount": len(halo_keys),
            "pairCount": len(pairs),
        }

    def before_pass(self, pass_number: int, front: LayeredTexture) -> None:
        """Rebuild the halo tiles in `front`, and wake the tiles across a join from any change.

        `pass_number` is the coming pass's index in its batch of passes.
        """
        if not self._groups:
            return
        front.texture.bind_to_image(0, read=False)
        shader = self._device.compute_shader(
            "joins", TRANSPOSES=int(self._transposes), PLANES=front.layer_count // LAYERS_PER_PLANE
        )
        shader.run(
            self._groups,
            pool=front.texture,
            ghostSources=self._ghost_sources.texture,
            pairs=self._wake_pairs.texture,
            passNumber=pass_number,
            **self._uniforms,
        )

    def release(self) -> None:
        """Free the textures that hold the plan."""
        self._ghost_sources.release()
        self._wake_pairs.release()


def _tiles_needing_ghosts(keys: Keys, topology: Topology, depth: int) -> tuple[Ints, Keys, Mask]:
    """Find the tiles, among `keys`, that read ghost cells up to `depth` cells beyond an edge.

    Return their indices in `keys`, the keys of the 3 x 3 tiles round each, and a mask of which of
    those 3 x 3 tiles contain ghost cells.
    """
    edge_indices = np.flatnonzero(is_near_edge(boxes_of_squares(keys, TILE), topology, depth))
    neighbour_keys = keys[edge_indices, None] + NEIGHBOUR_OFFSETS
    boxes = boxes_of_squares(neighbour_keys.ravel(), TILE)
    within_depth = is_nonempty(clip_boxes(boxes, topology.rect.grown(depth)))
    has_ghosts = is_near_edge(boxes, topology, 0) & within_depth
    return edge_indices, neighbour_keys, has_ghosts.reshape(-1, 9)


def _list_ghost_sources(halo_keys: Keys, table: TileTable, topology: Topology, depth: int) -> Ints:
    """Return the list from which ghosts.glsl builds the four blocks of each of these halo tiles.

    A *ghost source* names a block of the board to copy, and how to shift, mirror or transpose it.
    The ghost cells reach `depth` cells beyond the edges.
    """
    block_keys = (2 * halo_keys[:, None] + _BLOCK_OFFSETS).ravel()
    block_boxes = boxes_of_squares(block_keys, BLOCK)
    needed_boxes = clip_boxes(block_boxes, topology.rect.grown(depth))
    needed_blocks = np.flatnonzero(is_nonempty(needed_boxes))
    sources_by_image = []
    for image in board_images(topology):
        on_board = clip_boxes(map_to_board(needed_boxes[:, needed_blocks], image), topology.rect)
        indices, columns, rows = squares_touched(on_board, TILE_SHIFT - 1)  # Those are blocks.
        blocks = needed_blocks[indices]
        slots = table.find(grid.make_keys(columns >> 1, rows >> 1))
        addresses = 4 * slots + 2 * (rows & 1) + (columns & 1)

        # The source of each block's top-left cell, counted from the source block's corner.
        left, top = block_boxes[:2, blocks]
        if image.swap:
            left, top = top, left
        x = image.sign_x * left + image.dx - BLOCK * columns
        y = image.sign_y * top + image.dy - BLOCK * rows

        # A line is a row of the source block, or a column if the image is transposed.
        line, cell = (x, y) if image.swap else (y, x)
        line_sign = image.sign_x if image.swap else image.sign_y
        cell_sign = image.sign_y if image.swap else image.sign_x
        flags = _TRANSPOSED if image.swap else 0
        if line_sign < 0:
            flags |= _LINES_BACKWARDS
        if cell_sign < 0:
            flags |= _CELLS_BACKWARDS
        found = np.column_stack([blocks, addresses, np.full(len(blocks), flags), line, cell])
        sources_by_image.append(found[slots > 0])
    sources = np.concatenate(sources_by_image)
    sources = sources[np.argsort(sources[:, 0], kind="stable")]

    # Each block has a header that says where its sources start and stop in the list.
    header_count = -(-len(block_keys) // STAGED_BLOCKS_PER_ROW) * STAGED_BLOCKS_PER_ROW
    starts = header_count + np.searchsorted(sources[:, 0], np.arange(header_count + 1))
    headers = np.zeros((header_count, 4), np.int64)
    headers[:, 0] = starts[:-1]
    headers[:, 1] = starts[1:]
    return np.concatenate([headers, sources[:, 1:]])


def _list_wake_pairs(table: TileTable, topology: Topology) -> Ints:
    """Return the pairs of tiles in which a change in the first wakes the second, across a join.

    Each row has the two slots, and then 1 if a single pass can reach the second tile, or 0 if only
    a dense run can.
    """

    def slot_pairs(reach: int) -> Ints:
        from_keys, to_keys = joined_tile_pairs(table.sorted_keys, topology, reach)
        return np.column_stack([table.find(from_keys), table.find(to_keys)])

    near = slot_pairs(MAX_COMPUTE_PASS_LENGTH)
    far = slot_pairs(max_dense_run_length(topology))
    far = far[far[:, 1] == 0]  # A tile that only a dense run reaches matters only if it is missing.
    pairs = np.zeros((len(near) + len(far), 4), np.int64)
    pairs[:, :2] = np.concatenate([near, far])
    pairs[: len(near), 2] = 1
    return pairs
