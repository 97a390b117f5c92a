"""Hold a universe's cells in two array textures, the *pool*, and move cells in and out of them.

- A *block* is 64 x 64 cells, which numpy holds as 64 `rows` of one uint64 each.
- A *tile* is 2 x 2 blocks. It is stored in a *slot*: 4 x 4 pixels, through all the layers.
- A block's *address* is 4 * its tile's slot + its index in the tile, from 0 to 3.
- A *plane* holds one bit of every cell's state.
- Blocks go to and from the CPU through a *staging* texture, which has numpy's layout.
- A tile's *stats* are its population, its hash, and the bounds of its cells and of its changes.

shaders/pool.glsl has the layout bit by bit.
"""

import bisect

import numpy as np
from numpy.typing import NDArray

from glife.core.blocks import BLOCK, Words
from glife.core.grid import Ints
from glife.engine.gpu.table import TILE_STATS
from glife.gl import Device, LayeredTexture, Surface
from glife.system import CapacityError

# The number of slots in each row of the pool, as in pool.glsl. It is not a power of two, because a
# tile's four rows of pixels would then compete for one cache set.
COLUMNS = 1021
LAYERS_PER_PLANE = 8  # The layers of the array texture that one plane takes.
STAGED_BLOCKS_PER_ROW = 32  # The blocks in each row of the staging texture, as in staging.glsl.
MAX_STAGED_BLOCKS = 2**14  # The most blocks that are uploaded or downloaded at a time.

_SLOT_SIDE_PIXELS = 4
_POOL_WIDTH_PIXELS = _SLOT_SIDE_PIXELS * COLUMNS
_STAGING_WIDTH_PIXELS = 32 * STAGED_BLOCKS_PER_ROW  # A staged block is 32 pixels.
_MAX_ROWS_OF_SLOTS = 8191  # step.vert packs a pixel's row into 15 bits.
_MAX_TILES_PER_STATS_RUN = 2**16  # The most tiles whose stats one run of a shader computes.
# The width of the texture that receives the stats, a pixel for each tile.
_STATS_WIDTH_PIXELS = 256


def max_pool_slots(device: Device, planes: int = 1) -> int:
    """Return the number of slots in the largest pool whose textures the driver accepts."""

    def is_too_tall(rows: int) -> bool:
        return not device.calls.layers_would_fit(
            _POOL_WIDTH_PIXELS, _SLOT_SIDE_PIXELS * rows, LAYERS_PER_PLANE * planes
        )

    max_rows = min(device.max_texture_side // _SLOT_SIDE_PIXELS, _MAX_ROWS_OF_SLOTS)
    return COLUMNS * bisect.bisect(range(1, max_rows + 1), False, key=is_too_tall)


def tile_vertices(slots: Ints, sources: Ints) -> NDArray[np.int32]:
    """Return a vertex for each slot, for tile.vert, which draws a slot as one point.

    `sources` has one or four integers for each slot, which tell the fragment shader what to read.
    """
    vertices = np.empty((len(slots), 5), np.int32)
    vertices[:, 0] = slots
    vertices[:, 1:] = sources.reshape(len(slots), -1)
    return vertices


class TilePool:
    """The two textures that hold the tiles' cells, with at least `min_slots` slots each.

    `front` always holds a complete generation. A step draws the next one into `back`.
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
        """Exchange the front and back textures, after a step."""
        self.front, self.back = self.back, self.front

    def repack(self, min_slots: int, slots: Ints) -> None:
        """Reallocate both textures, and move the tiles in `slots` to slots 1, 2, 3 and so on.

        If allocation fails, the tiles stay in their old slots. Only two textures exist at any
        moment, so growing never exceeds the memory budget.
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

        `staged_indices` has four indices into the staging texture for each slot. An index of -1
        leaves that block of the tile as it is.
        """
        shader = self._device.shader("tile.vert", "upload.frag")
        shader.load_vertices(tile_vertices(slots, staged_indices))
        shader.draw_points(self.front.group_target(plane), staging=self.staging.texture)

    def reserve_staging(self, block_count: int) -> tuple[int, int]:
        """Grow the staging texture to hold this many blocks. Return their (width, height)."""
        size = _STAGING_WIDTH_PIXELS, -(-block_count // STAGED_BLOCKS_PER_ROW)
        self.staging.reserve(*size)
        return size

    def reduce_tile_stats(
        self, slots: Ints, newer: LayeredTexture, older: LayeredTexture
    ) -> NDArray[np.void]:
        """Compute and read back these tiles' stats in `newer`, with their changes since `older`.

        The result has the dtype TILE_STATS. This waits until the GPU is done.
        """
        stats = np.empty(len(slots), TILE_STATS)
        for start in range(0, len(slots), _MAX_TILES_PER_STATS_RUN):
            part = slice(start, start + _MAX_TILES_PER_STATS_RUN)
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
        """Return a new, empty texture to serve as the front or the back one."""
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
        """Copy the tiles in `from_slots` of the front texture to `to_slots` of `target`."""
        shader = self._device.shader("tile.vert", "copy.frag")
        shader.load_vertices(tile_vertices(to_slots, from_slots))
        for plane in range(self.planes):
            shader.draw_points(target.group_target(plane), pool=self.front.texture, plane=plane)

    def _copy_blocks_from_staging(self, addresses: Ints, plane: int) -> None:
        """Copy the staged blocks, in order, to these addresses of the front texture."""
        slots, tile_indices = np.unique(addresses >> 2, return_inverse=True)
        staged_indices = np.full((len(slots), 4), -1)
        staged_indices[tile_indices, addresses & 3] = np.arange(len(addresses))
        self.copy_tiles_from_staging(slots, staged_indices, plane)

    def _copy_blocks_to_staging(self, addresses: Ints, plane: int) -> None:
        """Stage, in order, the blocks at these addresses of the front texture."""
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
        """Write each tile's stats to one pixel of the stats texture, filling an area of `size`."""
        self._work_list.write_list(slots)
        self._device.shader("fill.vert", "tile_stats.frag", PLANES=self.planes).fill(
            self._stats,
            size,
            newer=newer.texture,
            older=older.texture,
            slots=self._work_list.texture,
            rowLength=size[0],
        )
