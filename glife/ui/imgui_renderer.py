"""Drawing imgui's triangles with moderngl, and keeping the textures that they use."""

import ctypes
from typing import Any

import moderngl
import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife.gl import Device, Screen, Shader, calls


class ImguiRenderer:
    """Draws the frames of the imgui context that is current, and owns their textures."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._textures: dict[int, moderngl.Texture] = {}  # By OpenGL name, which is imgui's id too.
        with device:
            context = device.context
            self._shader = Shader(context, ("panel.vert", "panel.frag"), {})
            self._vertices = context.buffer(reserve=4, dynamic=True)
            self._indices = context.buffer(reserve=4, dynamic=True)
            layout = self._vertices, "2f 2f 4f1", "place", "uv", "tint"
            self._array = context.vertex_array(
                self._shader.program, [layout], self._indices, imgui.INDEX_SIZE
            )
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures

    def add_mask(self, cover: NDArray[np.uint8]) -> int:
        """Make a texture to be tinted from a [y, x] array of opacities. Return its name."""
        height, width = cover.shape
        with self._device as device:
            texture = device.context.texture((width, height), 1, np.ascontiguousarray(cover))
            texture.swizzle = "111R"
            texture.filter = moderngl.LINEAR, moderngl.NEAREST
            return self._keep(texture)

    def remove(self, name: int) -> None:
        """Free the texture of that name."""
        with self._device:
            self._textures.pop(name).release()

    def render(self, data: imgui.ImDrawData, screen: Screen) -> None:
        """Draw a frame of imgui's over what `screen`, which is a whole framebuffer, holds."""
        size = screen.size
        with self._device as device:
            for request in imgui.get_platform_io().textures:
                self._serve(request)
            screen.use()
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
            # A device that owns its context does not restore these by itself.
            device.calls.disable(calls.BLEND)
            device.calls.disable(calls.SCISSOR_TEST)

    def release(self) -> None:
        """Free all of its OpenGL objects."""
        owned: list[Any] = [self._array, self._vertices, self._indices, self._shader]
        with self._device:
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
