"""A pool whose cells are moved by compute shaders.

A card that is built for computing has few raster units, so it runs fragment shaders slowly.
"""

from typing import Any

import moderngl

from glife.core.grid import Ints
from glife.engine.gpu.pool import Pool
from glife.gl import Device, Layers, Surface
from glife.gl.compute import ComputeShader

_LANES_A_BLOCK = 16  # One for each band of four rows.
_LANES_A_TILE = 16  # One for each pixel.


class ComputePool(Pool):
    def __init__(self, device: Device, planes: int = 1, capacity: int = 1) -> None:
        super().__init__(device, planes, capacity)
        self._targets = Surface(device, 1, "i4")

    def release(self) -> None:
        super().release()
        self._targets.release()

    def _copy_tiles(self, target: Layers, slots: Ints, targets: Ints) -> None:
        self._list.write_list(slots)
        self._targets.write_list(targets)
        self._run(
            self._device.compute_shader("copy"),
            _LANES_A_TILE * len(slots),
            target.texture,
            pool=self.front.texture,
            sources=self._list.texture,
            targets=self._targets.texture,
            count=len(slots),
            layers=target.count,
        )

    def _unstage_blocks(self, blocks: Ints, plane: int) -> None:
        self._copy_blocks("upload", blocks, plane, self.front, staging=self.staging.texture)

    def _stage_blocks(self, blocks: Ints, plane: int) -> None:
        self._copy_blocks("download", blocks, plane, self.staging, pool=self.front.texture)

    def _copy_blocks(
        self, shader_name: str, blocks: Ints, plane: int, target: Layers | Surface, **source: Any
    ) -> None:
        self._list.write_list(blocks)
        self._run(
            self._device.compute_shader(shader_name),
            _LANES_A_BLOCK * len(blocks),
            target.texture,
            blocks=self._list.texture,
            count=len(blocks),
            plane=plane,
            **source,
        )

    def _summarise(self, slots: Ints, newer: Layers, older: Layers, size: tuple[int, int]) -> None:
        self._list.write_list(slots)
        self._run(
            self._device.compute_shader("summarise", PLANES=self.planes),
            len(slots),
            self._summaries.texture,
            newer=newer.texture,
            older=older.texture,
            slots=self._list.texture,
            count=len(slots),
            rowLength=size[0],
        )

    def _run(
        self,
        shader: ComputeShader,
        lanes: int,
        written: moderngl.Texture | moderngl.TextureArray,
        **uniforms: Any,
    ) -> None:
        with self._device.compute.bindings_kept():
            written.bind_to_image(0, read=False)
            shader.run_for_each(lanes, **uniforms)
