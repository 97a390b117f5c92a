"""Textures to draw into and to read from. Every allocation is checked."""

import ctypes
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.gl import calls
from glife.gl.device import Device

LIST_WIDTH = 1024  # As in list.glsl.

# moderngl's "f1" is a byte that shaders see as 0 to 1.
_NUMPY_TYPES = {"f1": np.uint8, "f4": np.float32, "i4": np.int32, "u4": np.uint32}


class Screen:
    """Part of a window's own framebuffer. `corner` is its bottom-left, as OpenGL counts."""

    def __init__(
        self, device: Device, size: tuple[int, int], corner: tuple[int, int] = (0, 0)
    ) -> None:
        self._device, self.size, self.corner = device, size, corner

    def use(self, size: tuple[int, int] | None = None) -> None:
        self._device.calls.bind_framebuffer(calls.FRAMEBUFFER, 0)
        self._device.calls.viewport(*self.corner, *(size or self.size))

    def clear(self, colour: int) -> None:
        """The whole window, to 0xAABBGGRR."""
        self.use()
        shares = (byte / 255 for byte in colour.to_bytes(4, "little"))
        self._device.calls.clear_floats(calls.COLOR, 0, (ctypes.c_float * 4)(*shares))


class Surface:
    """A 2-D texture that grows on demand, losing its contents when it does."""

    texture: moderngl.Texture

    def __init__(self, device: Device, components: int, dtype: str) -> None:
        self._device, self._components, self._dtype = device, components, dtype
        self._framebuffer: moderngl.Framebuffer | None = None
        self.size = (0, 0)

    def reserve(self, width: int, height: int) -> None:
        if width <= self.size[0] and height <= self.size[1]:
            return
        device, wanted = self._device, (max(width, self.size[0]), max(height, self.size[1]))
        size = wanted[0] * wanted[1] * self._components * int(self._dtype[1])
        self.release()
        device.before_allocating(size)
        texture = None
        try:
            texture = device.context.texture(wanted, self._components, dtype=self._dtype)
            if device.context.error != "GL_NO_ERROR":
                raise moderngl.Error("no memory")
            self._framebuffer = device.context.framebuffer(texture)
        except moderngl.Error as error:
            if texture is not None:
                texture.release()
            raise device.refusal(size) from error
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self.texture, self.size = texture, wanted

    def use(self, size: tuple[int, int] | None = None) -> None:
        assert self._framebuffer is not None
        _bind(self._device, self._framebuffer.glo, size or self.size)

    def clear(self) -> None:
        self.use()
        gl = self._device.calls
        zero = gl.clear_unsigned if self._dtype == "u4" else gl.clear_floats
        zero(calls.COLOR, 0, (ctypes.c_uint * 4)())

    def write(self, pixels: NDArray[Any]) -> None:
        """Put a [y, x] or [y, x, component] array in the corner."""
        height, width = pixels.shape[:2]
        self.reserve(width, height)
        data = np.ascontiguousarray(pixels, _NUMPY_TYPES[self._dtype])
        self.texture.write(data, (0, 0, width, height))

    def write_list(self, items: NDArray[Any]) -> None:
        """Fold a list into rows as list.glsl reads it, padded with zeros."""
        rows = max(-(-len(items) // LIST_WIDTH), 1)  # A texture cannot be empty.
        padded = np.zeros((rows * LIST_WIDTH, *items.shape[1:]), np.int32)
        padded[: len(items)] = items
        self.write(padded.reshape(-1, LIST_WIDTH, self._components))

    def read(self, width: int, height: int) -> NDArray[Any]:
        """The corner, as [y, x, component]. This waits for the GPU."""
        assert self._framebuffer is not None
        pixels = np.empty((height, width, self._components), _NUMPY_TYPES[self._dtype])
        self._framebuffer.read_into(
            pixels, (0, 0, width, height), self._components, dtype=self._dtype
        )
        return pixels

    def release(self) -> None:
        if self._framebuffer is not None:
            self._framebuffer.release()
            self.texture.release()
        self._framebuffer, self.size = None, (0, 0)


class Layers:
    """An RGBA32UI array texture, all zero at first. Up to 8 of its layers are drawn at once."""

    def __init__(self, device: Device, width: int, height: int, count: int) -> None:
        self._device, self.size, self.count = device, (width, height), count
        gl, size = device.calls, width * height * count * 16
        device.before_allocating(size)
        self.texture = device.context.texture_array((1, 1, count), 4, dtype="u4")
        self.texture.use()
        gl.size_layers(calls.TEXTURE_2D_ARRAY, width, height, count)
        self._targets: dict[tuple[int, ...], LayerTarget] = {}
        self.eight(0).use()
        complete = gl.framebuffer_status(calls.FRAMEBUFFER) == calls.FRAMEBUFFER_COMPLETE
        if complete:
            self.clear()  # Drivers that allocate lazily fail only here.
        if not complete or device.context.error != "GL_NO_ERROR":
            self.release()
            raise device.refusal(size)

    def target(self, layers: tuple[int, ...]) -> "LayerTarget":
        if layers not in self._targets:
            self._targets[layers] = LayerTarget(self._device, self.texture, self.size, layers)
        return self._targets[layers]

    def eight(self, number: int) -> "LayerTarget":
        """The layers from 8 times `number` on."""
        return self.target(tuple(range(8 * number, 8 * number + 8)))

    def clear(self) -> None:
        for layer in range(self.count):
            self.eight(layer // 8).use()
            self._device.calls.clear_unsigned(calls.COLOR, layer % 8, (ctypes.c_uint * 4)())

    def release(self) -> None:
        while self._targets:
            self._targets.popitem()[1].release()
        self.texture.release()


class LayerTarget:
    """Some layers of an array texture, as a fragment shader's outputs in this order."""

    def __init__(
        self,
        device: Device,
        texture: moderngl.TextureArray,
        size: tuple[int, int],
        layers: tuple[int, ...],
    ) -> None:
        self._device, self.size, self._framebuffer, gl = device, size, ctypes.c_uint(), device.calls
        gl.gen_framebuffers(1, ctypes.byref(self._framebuffer))
        self.use()
        attachments = range(calls.COLOR_ATTACHMENT0, calls.COLOR_ATTACHMENT0 + len(layers))
        for layer, attachment in zip(layers, attachments, strict=True):
            gl.attach_layer(calls.FRAMEBUFFER, attachment, texture.glo, 0, layer)
        gl.draw_buffers(len(layers), (ctypes.c_uint * len(layers))(*attachments))

    def use(self, size: tuple[int, int] | None = None) -> None:
        _bind(self._device, self._framebuffer.value, size or self.size)

    def release(self) -> None:
        self._device.calls.delete_framebuffers(1, ctypes.byref(self._framebuffer))


def _bind(device: Device, framebuffer: int, size: tuple[int, int]) -> None:
    device.calls.bind_framebuffer(calls.FRAMEBUFFER, framebuffer)
    device.calls.viewport(0, 0, *size)
