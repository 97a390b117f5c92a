"""The two textures that hold every tile, and moving cells in and out of them.

pool.glsl has the layout. `front` always holds a whole generation; a pass draws into `back`.
"""

import bisect

import numpy as np
from numpy.typing import NDArray

from glife.core.blocks import BLOCK, Words
from glife.core.grid import Ints
from glife.engine.gpu.table import SUMMARY
from glife.gl import Device, Layers, Surface
from glife.system import CapacityError

COLUMNS = 1021  # As in pool.glsl. A power of two would crowd a tile's rows into one cache set.
LAYERS = 8  # Of each plane.
STAGED_PER_ROW = 32  # As in staging.glsl.
STAGED_BLOCKS = 2**14
_STAGING_WIDTH = 32 * STAGED_PER_ROW
_MOST_ROWS = 8191  # step.vert packs a pixel's row into 15 bits.
_SURVEYED_TILES = 2**16


def largest_pool(device: Device, planes: int = 1) -> int:
    """How many slots the largest texture that the driver accepts would have."""
    rows = range(1, min(device.max_side // 4, _MOST_ROWS) + 1)
    fits = device.calls.layers_would_fit
    layers = LAYERS * planes
    return COLUMNS * bisect.bisect(rows, False, key=lambda n: not fits(4 * COLUMNS, 4 * n, layers))


def tile_vertices(slots: Ints, sources: Ints) -> NDArray[np.int32]:
    """Points for tile.vert."""
    vertices = np.empty((len(slots), 5), np.int32)
    vertices[:, 0], vertices[:, 1:] = slots, sources.reshape(len(slots), -1)
    return vertices


class Pool:
    def __init__(self, device: Device, planes: int = 1, capacity: int = 1) -> None:
        self._device, self.planes = device, planes
        self.front = self._allocate(capacity)
        try:
            self.back = self._allocate(capacity)
        except CapacityError:
            self.front.release()
            raise
        self.staging = Surface(device, 4, "u4")
        self._list = Surface(device, 1, "i4")
        self._summaries = Surface(device, 4, "u4")

    @property
    def capacity(self) -> int:
        return COLUMNS * self.front.size[1] // 4

    def swap(self) -> None:
        self.front, self.back = self.back, self.front

    def repack(self, capacity: int, slots: Ints) -> None:
        """Move these tiles to slots 1, 2, ... of new textures. A failure loses nothing.

        Only two textures exist at any moment, so growing never needs more than the budget.
        """
        before, packed = self.capacity, np.arange(1, len(slots) + 1)
        self.back.release()
        try:
            self._move_front(capacity, slots, packed)
            try:
                self._new_back(packed)
            except CapacityError:
                self._move_front(before, packed, slots)
                raise
        except CapacityError:
            self._new_back(slots)
            raise

    def clear(self) -> None:
        self.front.clear()
        self.back.clear()

    def upload(self, blocks: Ints, rows: Words, plane: int = 0) -> None:
        """Replace blocks in the front texture. An address is 4 * slot + place in the tile."""
        for start in range(0, len(blocks), STAGED_BLOCKS):
            part = blocks[start : start + STAGED_BLOCKS]
            staged = np.zeros((self.staged_size(len(part))[1] * STAGED_PER_ROW, BLOCK), np.uint64)
            staged[: len(part)] = rows[start : start + STAGED_BLOCKS]
            self.staging.write(staged.view(np.uint32).reshape(-1, _STAGING_WIDTH, 4))
            self._unstage_blocks(part, plane)

    def unstage(self, slots: Ints, sources: Ints, plane: int) -> None:
        """Copy four staged blocks into each of these slots of the front texture."""
        shader = self._device.shader("tile.vert", "upload.frag")
        shader.load(tile_vertices(slots, sources))
        shader.draw_points(self.front.eight(plane), staging=self.staging.texture)

    def download(self, blocks: Ints, plane: int = 0) -> Words:
        rows = np.empty((len(blocks), BLOCK), np.uint64)
        for start in range(0, len(blocks), STAGED_BLOCKS):
            part = blocks[start : start + STAGED_BLOCKS]
            size = self.staged_size(len(part))
            self._stage_blocks(part, plane)
            staged = self.staging.read(*size).view(np.uint64).reshape(-1, BLOCK)
            rows[start : start + STAGED_BLOCKS] = staged[: len(part)]
        return rows

    def staged_size(self, blocks: int) -> tuple[int, int]:
        """Make room to stage this many blocks, and say how much of the texture they take."""
        size = _STAGING_WIDTH, -(-blocks // STAGED_PER_ROW)
        self.staging.reserve(*size)
        return size

    def survey(self, slots: Ints, newer: Layers, older: Layers) -> NDArray[np.void]:
        """A SUMMARY of each tile. This waits for the GPU."""
        summaries = np.empty(len(slots), SUMMARY)
        for start in range(0, len(slots), _SURVEYED_TILES):
            part = slots[start : start + _SURVEYED_TILES]
            height = 4 * -(-len(part) // 1024)  # Fragments are shaded in squares, so fill those.
            width = -(-len(part) // height)
            self._summaries.reserve(256, height)
            self._summarise(part, newer, older, (width, height))
            found = self._summaries.read(width, height).view(SUMMARY).ravel()
            summaries[start : start + _SURVEYED_TILES] = found[: len(part)]
        return summaries

    def release(self) -> None:
        for resource in (self.front, self.back, self.staging, self._list, self._summaries):
            resource.release()

    def _allocate(self, capacity: int) -> Layers:
        return Layers(self._device, 4 * COLUMNS, 4 * -(-capacity // COLUMNS), LAYERS * self.planes)

    def _move_front(self, capacity: int, slots: Ints, targets: Ints) -> None:
        moved = self._allocate(capacity)
        self._copy_front(moved, slots, targets)
        self.front.release()
        self.front = moved

    def _new_back(self, slots: Ints) -> None:
        self._device.context.finish()  # Until then the driver holds on to released textures.
        self.back = self._allocate(self.capacity)
        self._copy_front(self.back, slots, slots)

    def _copy_front(self, target: Layers, slots: Ints, targets: Ints) -> None:
        if len(slots):
            self._copy_tiles(target, slots, targets)

    # The rest run the shaders. The compute kernel's pool has its own.

    def _copy_tiles(self, target: Layers, slots: Ints, targets: Ints) -> None:
        shader = self._device.shader("tile.vert", "copy.frag")
        shader.load(tile_vertices(targets, slots))
        for plane in range(self.planes):
            shader.draw_points(target.eight(plane), pool=self.front.texture, plane=plane)

    def _unstage_blocks(self, blocks: Ints, plane: int) -> None:
        slots, tiles = np.unique(blocks >> 2, return_inverse=True)
        sources = np.full((len(slots), 4), -1)
        sources[tiles, blocks & 3] = np.arange(len(blocks))
        self.unstage(slots, sources, plane)

    def _stage_blocks(self, blocks: Ints, plane: int) -> None:
        self._list.write_list(blocks)
        self._device.shader("fill.vert", "download.frag").fill(
            self.staging,
            self.staged_size(len(blocks)),
            pool=self.front.texture,
            blocks=self._list.texture,
            plane=plane,
        )

    def _summarise(self, slots: Ints, newer: Layers, older: Layers, size: tuple[int, int]) -> None:
        self._list.write_list(slots)
        self._device.shader("fill.vert", "survey.frag", PLANES=self.planes).fill(
            self._summaries,
            size,
            newer=newer.texture,
            older=older.texture,
            slots=self._list.texture,
            rowLength=size[0],
        )
