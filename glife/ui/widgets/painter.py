"""Drawing imgui's triangles with moderngl, and keeping the textures that they use."""

import ctypes
from typing import Any

import moderngl
import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife.gl import Device, Screen, Shader, calls
from glife.render import Size


class Painter:
    def __init__(self, device: Device) -> None:
        self._device, context = device, device.context
        self._shader = Shader(context, ("panel.vert", "panel.frag"), {})
        self._vertices, self._indices = (context.buffer(reserve=4, dynamic=True) for _ in range(2))
        layout = self._vertices, "2f 2f 4f1", "place", "uv", "tint"
        self._array = context.vertex_array(
            self._shader.program, [layout], self._indices, imgui.INDEX_SIZE
        )
        self._textures: dict[int, moderngl.Texture] = {}
        flags = imgui.BackendFlags_
        imgui.get_io().backend_flags |= flags.renderer_has_textures

    def add_mask(self, cover: NDArray[np.uint8]) -> int:
        """A [y, x] picture of how much ink there is, to be tinted. Give it back to `remove`."""
        height, width = cover.shape
        texture = self._device.context.texture((width, height), 1, np.ascontiguousarray(cover))
        texture.swizzle = "111R"
        texture.filter = moderngl.LINEAR, moderngl.NEAREST
        return self._keep(texture)

    def remove(self, name: int) -> None:
        self._textures.pop(name).release()

    def paint(self, data: imgui.ImDrawData, size: Size) -> None:
        for request in imgui.get_platform_io().textures:
            self._serve(request)
        with self._device as device:
            Screen(device, size).use()
            device.calls.enable(calls.BLEND)
            device.calls.enable(calls.SCISSOR_TEST)
            # The window's own alpha stays whole, or a compositor would show the desktop through it.
            over = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
            device.context.blend_func = (*over, moderngl.ZERO, moderngl.ONE)  # type: ignore[assignment]
            self._shader.bind(windowSize=size, picture=0)
            for part in data.cmd_lists:
                _fill(self._vertices, part.vtx_buffer, imgui.VERTEX_SIZE)
                _fill(self._indices, part.idx_buffer, imgui.INDEX_SIZE)
                for command in part.cmd_buffer:
                    left, top, right, bottom = map(round, command.clip_rect)
                    if command.elem_count and left < right and top < bottom:
                        device.calls.scissor(left, size[1] - bottom, right - left, bottom - top)
                        self._textures[command.get_tex_id()].use(0)
                        self._array.render(
                            moderngl.TRIANGLES, command.elem_count, command.idx_offset
                        )

    def release(self) -> None:
        owned: list[Any] = [self._array, self._vertices, self._indices, self._shader]
        for resource in (*owned, *self._textures.values()):
            resource.release()

    def _keep(self, texture: moderngl.Texture) -> int:
        texture.repeat_x = texture.repeat_y = False
        self._textures[texture.glo] = texture
        return texture.glo

    def _serve(self, request: imgui.ImTextureData) -> None:
        status = imgui.ImTextureStatus
        if request.status == status.want_create:
            size, pixels = (request.width, request.height), request.get_pixels_array()
            request.set_tex_id(self._keep(self._device.context.texture(size, 4, pixels)))
            request.set_status(status.ok)
        elif request.status == status.want_updates:
            self._textures[request.get_tex_id()].write(request.get_pixels_array())
            request.set_status(status.ok)
        elif request.status == status.want_destroy and request.unused_frames:
            self.remove(request.get_tex_id())
            request.set_tex_id(0)
            request.set_status(status.destroyed)


def _fill(buffer: moderngl.Buffer, items: Any, item_bytes: int) -> None:
    if size := items.size() * item_bytes:
        buffer.orphan(size)
        buffer.write(ctypes.string_at(items.data_address(), size))
