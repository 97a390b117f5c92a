"""Allocate the textures that shaders draw into and read from, checking every allocation.

Throughout, a `size` is a width and a height in pixels.
"""

import ctypes
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.gl import calls
from glife.gl.device import Device

# The width in pixels of a texture that holds a 1-D list, wrapped into rows, as in list.glsl.
LIST_WIDTH = 1024
_MAX_DRAW_BUFFERS = 8  # OpenGL 3.3 promises that a fragment shader can write this many layers.
_RGBA32UI_BYTES = 16  # The size of one texel.

# The numpy type for each of moderngl's dtypes. "f1" is a byte that shaders see as 0 to 1.
_NUMPY_TYPES = {"f1": np.uint8, "f4": np.float32, "i4": np.int32, "u4": np.uint32}


def list_size(length: int) -> tuple[int, int]:
    """Return the size of the smallest area that holds a list of this length."""
    return min(length, LIST_WIDTH), -(-length // LIST_WIDTH)


class Screen:
    """A rectangle of a window's own framebuffer. `corner` is its bottom-left, as OpenGL counts."""

    def __init__(
        self, device: Device, size: tuple[int, int], corner: tuple[int, int] = (0, 0)
    ) -> None:
        self._device = device
        self.size = size
        self.corner = corner

    def use(self, size: tuple[int, int] | None = None) -> None:
        """Bind this rectangle for drawing, with a viewport of `size` at `corner` (default: all)."""
        self._device.calls.bind_framebuffer(calls.FRAMEBUFFER, 0)
        self._device.calls.viewport(*self.corner, *(size or self.size))

    def clear(self, colour: int) -> None:
        """Fill the whole window, not only this rectangle, with a colour given as 0xAABBGGRR."""
        self.use()
        channels = (byte / 255 for byte in colour.to_bytes(4, "little"))
        self._device.calls.clear_floats(calls.COLOR, 0, (ctypes.c_float * 4)(*channels))


class Surface:
    """A 2-D texture that can be drawn into. It grows on demand, losing its contents when it does.

    `dtype` is moderngl's name for the type of each of a pixel's `components`.
    """

    texture: moderngl.Texture  # It exists from the first `reserve` or `write`.

    def __init__(self, device: Device, components: int, dtype: str) -> None:
        self._device = device
        self._components = components
        self._dtype = dtype
        self._framebuffer: moderngl.Framebuffer | None = None
        self.size = (0, 0)

    def reserve(self, width: int, height: int) -> None:
        """Grow the texture to at least this size, or raise CapacityError."""
        if width <= self.size[0] and height <= self.size[1]:
            return
        device = self._device
        size = max(width, self.size[0]), max(height, self.size[1])
        pixel_bytes = self._components * np.dtype(_NUMPY_TYPES[self._dtype]).itemsize
        size_bytes = size[0] * size[1] * pixel_bytes
        self.release()
        device.before_allocating(size_bytes)
        texture = None
        try:
            texture = device.context.texture(size, self._components, dtype=self._dtype)
            if device.context.error != "GL_NO_ERROR":
                raise moderngl.Error("no memory")
            self._framebuffer = device.context.framebuffer(texture)
        except moderngl.Error as error:
            if texture is not None:
                texture.release()
            raise device.allocation_error(size_bytes) from error
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self.texture = texture
        self.size = size

    def use(self, size: tuple[int, int] | None = None) -> None:
        """Bind this surface for drawing, with a viewport of `size` at its origin (default: all)."""
        assert self._framebuffer is not None
        _bind_framebuffer(self._device, self._framebuffer.glo, size or self.size)

    def clear(self) -> None:
        """Set every pixel to zero."""
        self.use()
        gl = self._device.calls
        clear_buffer = gl.clear_unsigned if self._dtype == "u4" else gl.clear_floats
        clear_buffer(calls.COLOR, 0, (ctypes.c_uint * 4)())

    def write(self, pixels: NDArray[Any]) -> None:
        """Upload a [y, x] or [y, x, component] array at the origin, growing the texture to fit."""
        height, width = pixels.shape[:2]
        self.reserve(width, height)
        data = np.ascontiguousarray(pixels, _NUMPY_TYPES[self._dtype])
        self.texture.write(data, (0, 0, width, height))

    def write_list(self, items: NDArray[Any]) -> None:
        """Upload a list, one item a pixel, wrapped into rows of `LIST_WIDTH` and zero-padded."""
        rows = max(-(-len(items) // LIST_WIDTH), 1)  # A texture cannot be empty.
        padded = np.zeros((rows * LIST_WIDTH, *items.shape[1:]), np.int32)
        padded[: len(items)] = items
        self.write(padded.reshape(-1, LIST_WIDTH, self._components))

    def read(self, width: int, height: int) -> NDArray[Any]:
        """Read back an area at the origin as [y, x, component], waiting until the GPU is done."""
        assert self._framebuffer is not None
        pixels = np.empty((height, width, self._components), _NUMPY_TYPES[self._dtype])
        self._framebuffer.read_into(
            pixels, (0, 0, width, height), self._components, dtype=self._dtype
        )
        return pixels

    def release(self) -> None:
        """Free the texture. The surface can be used again, and starts at a size of 0 x 0."""
        if self._framebuffer is not None:
            self._framebuffer.release()
            self.texture.release()
        self._framebuffer = None
        self.size = (0, 0)


class LayeredTexture:
    """An RGBA32UI array texture, all zero at first.

    Up to 8 of its layers can be drawn into at once.
    """

    def __init__(self, device: Device, width: int, height: int, layer_count: int) -> None:
        self._device = device
        self.size = width, height
        self.layer_count = layer_count
        self._targets: dict[tuple[int, ...], LayerTarget] = {}
        gl = device.calls
        size_bytes = width * height * layer_count * _RGBA32UI_BYTES
        device.before_allocating(size_bytes)
        self.texture = device.context.texture_array((1, 1, layer_count), 4, dtype="u4")
        self.texture.use()
        gl.allocate_layers(calls.TEXTURE_2D_ARRAY, width, height, layer_count)
        self.group_target(0).use()
        complete = gl.framebuffer_status(calls.FRAMEBUFFER) == calls.FRAMEBUFFER_COMPLETE
        if complete:
            self.clear()  # Drivers that allocate lazily fail only here.
        if not complete or device.context.error != "GL_NO_ERROR":
            self.release()
            raise device.allocation_error(size_bytes)

    def target(self, layers: tuple[int, ...]) -> "LayerTarget":
        """Return the target that sends a fragment shader's outputs to these layers, in order."""
        if layers not in self._targets:
            self._targets[layers] = LayerTarget(self._device, self.texture, self.size, layers)
        return self._targets[layers]

    def group_target(self, group: int) -> "LayerTarget":
        """Return the target for the 8 layers from layer `8 * group`, or as many as there are."""
        first = _MAX_DRAW_BUFFERS * group
        return self.target(tuple(range(first, self.layer_count)[:_MAX_DRAW_BUFFERS]))

    def clear(self) -> None:
        """Set every layer to zero."""
        for layer in range(self.layer_count):
            group, draw_buffer = divmod(layer, _MAX_DRAW_BUFFERS)
            self.group_target(group).use()
            self._device.calls.clear_unsigned(calls.COLOR, draw_buffer, (ctypes.c_uint * 4)())

    def release(self) -> None:
        """Free the texture and its framebuffers."""
        while self._targets:
            _, target = self._targets.popitem()
            target.release()
        self.texture.release()


class LayerTarget:
    """A framebuffer that sends a fragment shader's outputs to some layers of an array texture."""

    def __init__(
        self,
        device: Device,
        texture: moderngl.TextureArray,
        size: tuple[int, int],
        layers: tuple[int, ...],
    ) -> None:
        self._device = device
        self.size = size
        self._framebuffer = ctypes.c_uint()
        gl = device.calls
        gl.gen_framebuffers(1, ctypes.byref(self._framebuffer))
        self.use()
        attachments = range(calls.COLOR_ATTACHMENT0, calls.COLOR_ATTACHMENT0 + len(layers))
        for layer, attachment in zip(layers, attachments, strict=True):
            gl.attach_layer(calls.FRAMEBUFFER, attachment, texture.glo, 0, layer)
        gl.draw_buffers(len(layers), (ctypes.c_uint * len(layers))(*attachments))

    def use(self, size: tuple[int, int] | None = None) -> None:
        """Bind these layers for drawing, with a viewport of `size` at the origin (default: all)."""
        _bind_framebuffer(self._device, self._framebuffer.value, size or self.size)

    def release(self) -> None:
        """Free the framebuffer, but not the texture."""
        self._device.calls.delete_framebuffers(1, ctypes.byref(self._framebuffer))


def _bind_framebuffer(device: Device, framebuffer: int, viewport_size: tuple[int, int]) -> None:
    """Bind the framebuffer that has this GL name, with a viewport at its origin."""
    device.calls.bind_framebuffer(calls.FRAMEBUFFER, framebuffer)
    device.calls.viewport(0, 0, *viewport_size)
