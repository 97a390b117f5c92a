"""Allocate the buffers that compute shaders read and write, checking every allocation."""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.gl.calls import UNSIGNED_INT
from glife.gl.device import Device

# These are OpenGL's own constants, without their GL_ prefix.
_COPY_WRITE_BUFFER = 0x8F37
_DYNAMIC_COPY = 0x88EA
_STREAM_READ = 0x88E1
_R32UI = 0x8236
_RED_INTEGER = 0x8D94


class StorageBuffer:
    """A shader storage buffer that belongs to one binding point."""

    def __init__(self, device: Device, binding: int) -> None:
        self._device = device
        self._binding = binding
        self.buffer = device.context.buffer(reserve=4)
        # A driver moves a buffer that is read back into slow memory, so only a copy ever is.
        self._readback_copy = device.context.buffer(reserve=4)

    def resize(self, size_bytes: int) -> None:
        """Reallocate the buffer and fill it with zeros, or raise CapacityError."""
        self._allocate(self.buffer, size_bytes, _DYNAMIC_COPY)
        self.clear()

    def clear(self, size_bytes: int | None = None, start: int = 0) -> None:
        """Zero this many bytes from byte `start` on, or by default the whole buffer."""
        if size_bytes is None:
            size_bytes = self.buffer.size
        gl = self._device.compute_calls
        gl.bind_buffer(_COPY_WRITE_BUFFER, self.buffer.glo)
        gl.clear_buffer(
            _COPY_WRITE_BUFFER, _R32UI, start, size_bytes, _RED_INTEGER, UNSIGNED_INT, None
        )

    def write(self, items: NDArray[Any], first_index: int = 0) -> None:
        """Upload an array, treating the buffer as an array of the same type."""
        if items.size:
            self.buffer.write(items.view(np.uint8), first_index * items.itemsize)

    def read(self, size_bytes: int) -> bytes:
        """Read back the start of the buffer. This blocks until the GPU is done."""
        if self._readback_copy.size < size_bytes:
            self._allocate(self._readback_copy, size_bytes, _STREAM_READ)
        self._device.context.copy_buffer(self._readback_copy, self.buffer, size_bytes)
        return self._readback_copy.read(size_bytes)

    def bind(self) -> None:
        """Bind the buffer to its binding point."""
        self.buffer.bind_to_storage_buffer(self._binding)

    def release(self) -> None:
        """Free the buffer's GL objects."""
        self.buffer.release()
        self._readback_copy.release()

    def _allocate(self, buffer: moderngl.Buffer, size_bytes: int, usage: int) -> None:
        """Allocate a buffer's storage with a glBufferData `usage` hint, or raise CapacityError."""
        device = self._device
        device.before_allocating(size_bytes)
        buffer.orphan(size_bytes)  # This tells moderngl the size, but it cannot set the usage.
        device.compute_calls.bind_buffer(_COPY_WRITE_BUFFER, buffer.glo)
        device.compute_calls.buffer_data(_COPY_WRITE_BUFFER, size_bytes, None, usage)
        if device.context.error != "GL_NO_ERROR":
            buffer.orphan(4)
            raise device.allocation_error(size_bytes)
