"""Hold every tile in two textures, the pool, and move cells in and out of them.

shaders/pool.glsl has the layout. A block's *address* is 4 * its slot + its place in the tile.
Blocks pass to and from the CPU through a staging texture, which holds them as numpy does.
"""

import bisect

import numpy as np
from numpy.typing import NDArray

from glife.core.blocks import BLOCK, Words
from glife.core.grid import Ints
from glife.engine.gpu.table import TILE_STATS
from glife.gl import Device, LayeredTexture, Surface
from glife.system import CapacityError

# The slots in a row of the pool, as in pool.glsl. A power of two would crowd a tile's rows of
# pixels into one cache set.
COLUMNS = 1021
LAYERS_PER_PLANE = 8
STAGED_BLOCKS_PER_ROW = 32  # As in staging.glsl.
MAX_STAGED_BLOCKS = 2**14

_SLOT_SIDE_PIXELS = 4
_POOL_WIDTH_PIXELS = _SLOT_SIDE_PIXELS * COLUMNS
_STAGING_WIDTH_PIXELS = 32 * STAGED_BLOCKS_PER_ROW  # A staged block is 32 pixels.
_MAX_POOL_ROWS = 8191  # Rows of slots. step.vert packs a pixel's row into 15 bits.
_MAX_TILES_PER_REDUCTION = 2**16
_STATS_WIDTH_PIXELS = 256


def max_pool_slots(device: Device, planes: int = 1) -> int:
    """Return the number of slots in the largest pool whose textures the driver accepts."""

    def is_too_tall(rows: int) -> bool:
        return not device.calls.layers_would_fit(
            _POOL_WIDTH_PIXELS, _SLOT_SIDE_PIXELS * rows, LAYERS_PER_PLANE * planes
        )

    max_rows = min(device.max_texture_side // _SLOT_SIDE_PIXELS, _MAX_POOL_ROWS)
    return COLUMNS * bisect.bisect(range(1, max_rows + 1), False, key=is_too_tall)


def tile_vertices(slots: Ints, sources: Ints) -> NDArray[np.int32]:
    """Return the vertices of tile.vert: a slot to draw, and one or four integers for its shader."""
    vertices = np.empty((len(slots), 5), np.int32)
    vertices[:, 0] = slots
    vertices[:, 1:] = sources.reshape(len(slots), -1)
    return vertices


class TilePool:
    """The two textures that hold the tiles' cells, with at least `min_slots` slots each.

    `front` always holds a whole generation, and a pass draws into `back`.
    """

    def __init__(self, device: Device, planes: int = 1, min_slots: int = 1) -> None:
        self._device = device
        self.planes = planes
        self.front = self._allocate_texture(min_slots)
        try:
            self.back = self._allocate_texture(min_slots)
        except CapacityError:
            self.front.release()
            raise
        self.staging = Surface(device, 4, "u4")
        self._work_list = Surface(device, 1, "i4")  # The slots or addresses that a shader visits.
        self._stats = Surface(device, 4, "u4")

    @property
    def slot_count(self) -> int:
        return COLUMNS * self.front.size[1] // _SLOT_SIDE_PIXELS

    def swap(self) -> None:
        """Exchange the front and back textures, after a pass."""
        self.front, self.back = self.back, self.front

    def repack(self, min_slots: int, slots: Ints) -> None:
        """Move the tiles in `slots` to slots 1, 2, ... of new textures. A failure loses nothing.

        Only two textures exist at any moment, so growing never needs more than the budget.
        """
        old_slot_count = self.slot_count
        new_slots = np.arange(1, len(slots) + 1)
        self.back.release()
        try:
            self._replace_front(min_slots, slots, new_slots)
            try:
                self._recreate_back(new_slots)
            except CapacityError:
                self._replace_front(old_slot_count, new_slots, slots)
                raise
        except CapacityError:
            self._recreate_back(slots)
            raise

    def clear(self) -> None:
        """Empty every slot of both textures."""
        self.front.clear()
        self.back.clear()

    def upload(self, addresses: Ints, rows: Words, plane: int = 0) -> None:
        """Replace the blocks at these addresses, in one plane of the front texture."""
        for start in range(0, len(addresses), MAX_STAGED_BLOCKS):
            part = slice(start, start + MAX_STAGED_BLOCKS)
            count = len(addresses[part])
            _, height = self.reserve_staging(count)
            padded = np.zeros((height * STAGED_BLOCKS_PER_ROW, BLOCK), np.uint64)
            padded[:count] = rows[part]
            self.staging.write(padded.view(np.uint32).reshape(-1, _STAGING_WIDTH_PIXELS, 4))
            self._copy_blocks_from_staging(addresses[part], plane)

    def download(self, addresses: Ints, plane: int = 0) -> Words:
        """Read back the blocks at these addresses, from one plane of the front texture."""
        rows = np.empty((len(addresses), BLOCK), np.uint64)
        for start in range(0, len(addresses), MAX_STAGED_BLOCKS):
            part = slice(start, start + MAX_STAGED_BLOCKS)
            count = len(addresses[part])
            size = self.reserve_staging(count)
            self._copy_blocks_to_staging(addresses[part], plane)
            padded = self.staging.read(*size).view(np.uint64).reshape(-1, BLOCK)
            rows[part] = padded[:count]
        return rows

    def copy_tiles_from_staging(self, slots: Ints, staged_indices: Ints, plane: int) -> None:
        """Copy four staged blocks into each of these slots of the front texture.

        An index of -1 leaves that block of the tile as it is.
        """
        shader = self._device.shader("tile.vert", "upload.frag")
        shader.load_vertices(tile_vertices(slots, staged_indices))
        shader.draw_points(self.front.group_target(plane), staging=self.staging.texture)

    def reserve_staging(self, block_count: int) -> tuple[int, int]:
        """Grow the staging texture to hold this many blocks, and return the size that they take."""
        size = _STAGING_WIDTH_PIXELS, -(-block_count // STAGED_BLOCKS_PER_ROW)
        self.staging.reserve(*size)
        return size

    def reduce_tile_stats(
        self, slots: Ints, newer: LayeredTexture, older: LayeredTexture
    ) -> NDArray[np.void]:
        """Return the TILE_STATS of these tiles in `newer`, with their changes since `older`.

        This blocks until the GPU is done.
        """
        stats = np.empty(len(slots), TILE_STATS)
        for start in range(0, len(slots), _MAX_TILES_PER_REDUCTION):
            part = slice(start, start + _MAX_TILES_PER_REDUCTION)
            count = len(slots[part])
            # Fragments are shaded in squares of 4 x 4, so fill those.
            height = 4 * -(-count // (4 * _STATS_WIDTH_PIXELS))
            width = -(-count // height)
            self._stats.reserve(_STATS_WIDTH_PIXELS, height)
            self._run_stats_shader(slots[part], newer, older, (width, height))
            padded = self._stats.read(width, height).view(TILE_STATS).ravel()
            stats[part] = padded[:count]
        return stats

    def release(self) -> None:
        """Free all of the pool's textures."""
        for resource in (self.front, self.back, self.staging, self._work_list, self._stats):
            resource.release()

    def _allocate_texture(self, min_slots: int) -> LayeredTexture:
        height = _SLOT_SIDE_PIXELS * -(-min_slots // COLUMNS)
        layers = LAYERS_PER_PLANE * self.planes
        return LayeredTexture(self._device, _POOL_WIDTH_PIXELS, height, layers)

    def _replace_front(self, min_slots: int, from_slots: Ints, to_slots: Ints) -> None:
        """Move tiles into a new front texture, and free the old one."""
        texture = self._allocate_texture(min_slots)
        if len(from_slots):
            self._copy_front_tiles(texture, from_slots, to_slots)
        self.front.release()
        self.front = texture

    def _recreate_back(self, slots: Ints) -> None:
        """Allocate a back texture as large as the front one, and copy these tiles into it."""
        self._device.context.finish()  # Until then the driver holds on to released textures.
        self.back = self._allocate_texture(self.slot_count)
        if len(slots):
            self._copy_front_tiles(self.back, slots, slots)

    # The remaining methods run fragment shaders. ComputePool overrides them with compute shaders.

    def _copy_front_tiles(self, target: LayeredTexture, from_slots: Ints, to_slots: Ints) -> None:
        shader = self._device.shader("tile.vert", "copy.frag")
        shader.load_vertices(tile_vertices(to_slots, from_slots))
        for plane in range(self.planes):
            shader.draw_points(target.group_target(plane), pool=self.front.texture, plane=plane)

    def _copy_blocks_from_staging(self, addresses: Ints, plane: int) -> None:
        slots, tile_indices = np.unique(addresses >> 2, return_inverse=True)
        staged_indices = np.full((len(slots), 4), -1)
        staged_indices[tile_indices, addresses & 3] = np.arange(len(addresses))
        self.copy_tiles_from_staging(slots, staged_indices, plane)

    def _copy_blocks_to_staging(self, addresses: Ints, plane: int) -> None:
        self._work_list.write_list(addresses)
        self._device.shader("fill.vert", "download.frag").fill(
            self.staging,
            self.reserve_staging(len(addresses)),
            pool=self.front.texture,
            blocks=self._work_list.texture,
            plane=plane,
        )

    def _run_stats_shader(
        self, slots: Ints, newer: LayeredTexture, older: LayeredTexture, size: tuple[int, int]
    ) -> None:
        """Write each tile's stats to one pixel of `_stats`, row by row in a corner of `size`."""
        self._work_list.write_list(slots)
        self._device.shader("fill.vert", "tile_stats.frag", PLANES=self.planes).fill(
            self._stats,
            size,
            newer=newer.texture,
            older=older.texture,
            slots=self._work_list.texture,
            rowLength=size[0],
        )
