"""Buffers that compute shaders read and write. Every allocation is checked."""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.gl.device import Device

_COPY_WRITE_BUFFER = 0x8F37
_DYNAMIC_COPY, _STREAM_READ = 0x88EA, 0x88E1
_R32UI, _RED_INTEGER, _UNSIGNED_INT = 0x8236, 0x8D94, 0x1405


class Storage:
    """A buffer for one binding. It is all zero after `resize`."""

    def __init__(self, device: Device, binding: int) -> None:
        self._device, self._binding = device, binding
        self.buffer = device.context.buffer(reserve=4)
        # A driver moves a buffer that is read back into slow memory, so only a copy ever is.
        self._copy = device.context.buffer(reserve=4)

    def resize(self, size: int) -> None:
        self._allocate(self.buffer, size, _DYNAMIC_COPY)
        self.clear()

    def clear(self, size: int | None = None, start: int = 0) -> None:
        gl, size = self._device.compute, self.buffer.size if size is None else size
        gl.bind_buffer(_COPY_WRITE_BUFFER, self.buffer.glo)
        gl.clear_buffer(_COPY_WRITE_BUFFER, _R32UI, start, size, _RED_INTEGER, _UNSIGNED_INT, None)

    def write(self, items: NDArray[Any], first: int = 0) -> None:
        if items.size:
            self.buffer.write(items.view(np.uint8), first * items.itemsize)

    def read(self, size: int) -> bytes:
        """Its start. This waits for the GPU."""
        if self._copy.size < size:
            self._allocate(self._copy, size, _STREAM_READ)
        self._device.context.copy_buffer(self._copy, self.buffer, size)
        return self._copy.read(size)

    def use(self) -> None:
        self.buffer.bind_to_storage_buffer(self._binding)

    def release(self) -> None:
        self.buffer.release()
        self._copy.release()

    def _allocate(self, buffer: moderngl.Buffer, size: int, usage: int) -> None:
        device = self._device
        device.before_allocating(size)
        buffer.orphan(size)  # So that moderngl knows the size; it cannot give the usage.
        device.compute.bind_buffer(_COPY_WRITE_BUFFER, buffer.glo)
        device.compute.buffer_data(_COPY_WRITE_BUFFER, size, None, usage)
        if device.context.error != "GL_NO_ERROR":
            buffer.orphan(4)
            raise device.refusal(size)
