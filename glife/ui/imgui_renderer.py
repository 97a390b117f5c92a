"""Drawing imgui's triangles with moderngl, and keeping the textures that they use."""

import ctypes
from typing import Any, Literal, get_args

import moderngl
import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife.gl import Device, Screen, Shader, calls

# How a mask is drawn on hexagons: as whole hexagons, as a line round the area that they cover, as a
# line inside each, or as a dot in each. panel_hexagons.frag has them in the same order.
HexagonMarker = Literal["fill", "border", "outline", "dot"]


class ImguiRenderer:
    """The OpenGL renderer for the current imgui context, and the owner of its textures."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._textures: dict[int, moderngl.Texture] = {}  # By OpenGL name, which is imgui's id too.
        # The uniforms of panel_hexagons.frag, for each texture that is drawn as hexagons.
        self._hexagon_uniforms: dict[int, dict[str, float]] = {}
        self._programs: dict[str, tuple[Shader, moderngl.VertexArray]] = {}  # By fragment shader.
        with device:
            context = device.context
            self._vertices = context.buffer(reserve=4, dynamic=True)
            self._indices = context.buffer(reserve=4, dynamic=True)
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures

    def add_mask(self, opacities: NDArray[np.uint8], *, smooth: bool = False) -> int:
        """Make a white texture, for tinting, from [y, x] opacities. Return its OpenGL name.

        When it is enlarged its texels are sharp squares, unless it is `smooth`.
        """
        height, width = opacities.shape
        with self._device as device:
            texture = device.context.texture((width, height), 1, np.ascontiguousarray(opacities))
            texture.swizzle = "111R"
            texture.filter = moderngl.LINEAR, moderngl.LINEAR if smooth else moderngl.NEAREST
            return self._register_texture(texture)

    def write_mask(self, name: int, x: int, y: int, opacities: NDArray[np.uint8]) -> None:
        """Replace part of a texture that `add_mask` made. (x, y) is the part's top-left texel."""
        height, width = opacities.shape
        with self._device:
            self._textures[name].write(np.ascontiguousarray(opacities), (x, y, width, height))

    def add_hexagon_mask(
        self, opacities: NDArray[np.uint8], marker: HexagonMarker, border_width: float = 1.0
    ) -> int:
        """Make a texture as `add_mask` does, in which each texel is drawn as a hexagonal cell.

        `border_width` is the width of the marker "border", in pixels.
        """
        name = self.add_mask(opacities)
        marker_number = get_args(HexagonMarker).index(marker)
        self._hexagon_uniforms[name] = {"marker": marker_number, "borderWidth": border_width}
        return name

    def is_hexagon_mask(self, name: int) -> bool:
        """Return whether `add_hexagon_mask` made the texture that has this OpenGL name."""
        return name in self._hexagon_uniforms

    def remove_texture(self, name: int) -> None:
        """Free the texture that has this OpenGL name."""
        with self._device:
            self._textures.pop(name).release()
        self._hexagon_uniforms.pop(name, None)

    def render(self, draw_data: imgui.ImDrawData, screen: Screen) -> None:
        """Draw an imgui frame over the contents of `screen`, which is a whole framebuffer."""
        size = screen.size
        with self._device as device:
            for request in imgui.get_platform_io().textures:
                self._handle_texture_request(request)
            screen.use()
            device.calls.enable(calls.BLEND)
            device.calls.enable(calls.SCISSOR_TEST)
            # The window's alpha stays opaque, or a compositor would show the desktop through it.
            colour_factors = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
            device.context.blend_func = (*colour_factors, moderngl.ZERO, moderngl.ONE)  # type: ignore[assignment]
            shader, plain_vertex_array = self._get_program("panel.frag")
            shader.bind(windowSize=size, picture=0)
            for draw_list in draw_data.cmd_lists:
                _upload_vector(self._vertices, draw_list.vtx_buffer, imgui.VERTEX_SIZE)
                _upload_vector(self._indices, draw_list.idx_buffer, imgui.INDEX_SIZE)
                for command in draw_list.cmd_buffer:
                    left, top, right, bottom = map(round, command.clip_rect)
                    if command.elem_count and left < right and top < bottom:
                        device.calls.scissor(left, size[1] - bottom, right - left, bottom - top)
                        name = command.get_tex_id()
                        self._textures[name].use(0)
                        vertex_array = plain_vertex_array
                        if uniforms := self._hexagon_uniforms.get(name):
                            shader, vertex_array = self._get_program("panel_hexagons.frag")
                            shader.bind(windowSize=size, mask=0, **uniforms)
                        vertex_array.render(
                            moderngl.TRIANGLES, command.elem_count, command.idx_offset
                        )
            # A device that owns its context does not restore these by itself.
            device.calls.disable(calls.BLEND)
            device.calls.disable(calls.SCISSOR_TEST)

    def release(self) -> None:
        """Free the renderer's buffers, shaders and textures."""
        resources: list[Any] = [self._vertices, self._indices]
        for shader, vertex_array in self._programs.values():
            resources += [vertex_array, shader]
        with self._device:
            for resource in (*resources, *self._textures.values()):
                resource.release()

    def _get_program(self, fragment_file: str) -> tuple[Shader, moderngl.VertexArray]:
        """Return a shader and its vertex array, which are made when they are first needed."""
        if fragment_file not in self._programs:
            context = self._device.context
            shader = Shader(context, ("panel.vert", fragment_file), {})
            layout = self._vertices, "2f 2f 4f1", "place", "uv", "tint"
            self._programs[fragment_file] = (
                shader,
                context.vertex_array(shader.program, [layout], self._indices, imgui.INDEX_SIZE),
            )
        return self._programs[fragment_file]

    def _register_texture(self, texture: moderngl.Texture) -> int:
        """Keep a texture for drawing, and return its OpenGL name, which is also its id in imgui."""
        texture.repeat_x = texture.repeat_y = False
        self._textures[texture.glo] = texture
        return texture.glo

    def _handle_texture_request(self, request: imgui.ImTextureData) -> None:
        """Create, update or destroy one of imgui's own textures, such as its font atlas."""
        status = imgui.ImTextureStatus
        if request.status == status.want_create:
            size = request.width, request.height
            texture = self._device.context.texture(size, 4, request.get_pixels_array())
            request.set_tex_id(self._register_texture(texture))
            request.set_status(status.ok)
        elif request.status == status.want_updates:
            self._textures[request.get_tex_id()].write(request.get_pixels_array())
            request.set_status(status.ok)
        elif request.status == status.want_destroy and request.unused_frames:
            self.remove_texture(request.get_tex_id())
            request.set_tex_id(0)
            request.set_status(status.destroyed)


def _upload_vector(buffer: moderngl.Buffer, vector: Any, item_bytes: int) -> None:
    """Replace a buffer's contents with those of an ImVector, whose items are `item_bytes` each."""
    size = vector.size() * item_bytes
    if size:
        buffer.orphan(size)
        buffer.write(ctypes.string_at(vector.data_address(), size))
