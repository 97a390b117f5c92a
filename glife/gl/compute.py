"""OpenGL 4.3's compute shaders, and the calls for them that moderngl lacks."""

import contextlib
import ctypes
from collections.abc import Iterator
from ctypes import c_int, c_int64, c_ssize_t, c_ubyte, c_uint, c_void_p
from typing import Any

import moderngl

from glife.gl.calls import loader
from glife.gl.shader import Program

# OpenGL promises only 65,535 groups in a row. A short row wastes few at the end of the last.
GROUPS_IN_ROW = 4096
LANES = 64  # In a group of any kernel but the step.

# What one pass leaves for the next: its dispatch, its tables and its cells.
BETWEEN_PASSES = (
    moderngl.COMMAND_BARRIER_BIT
    | moderngl.SHADER_STORAGE_BARRIER_BIT
    | moderngl.TEXTURE_FETCH_BARRIER_BIT
    | moderngl.SHADER_IMAGE_ACCESS_BARRIER_BIT
)

_STORAGE_BUFFER, _MAX_STORAGE_BLOCK_SIZE = 0x90D2, 0x90DE
_STORAGE_BINDING = 0x90D3, 0x90D4, 0x90D5  # The buffer, the start and the size.
_IMAGE_BINDING = 0x8F3A, 0x8F3B, 0x8F3C, 0x8F3D, 0x8F3E, 0x906E  # glBindImageTexture's arguments.
_STORAGE_BINDINGS = 8


class ComputeShader(Program):
    def run(self, groups: int, **uniforms: Any) -> None:
        """Run at least this many groups, and let whatever comes next see what they wrote."""
        self.bind(**uniforms)
        self.program.run(min(max(groups, 1), GROUPS_IN_ROW), max(-(-groups // GROUPS_IN_ROW), 1))
        self._context.memory_barrier()

    def run_indirect(self, buffer: moderngl.Buffer, offset: int, **uniforms: Any) -> None:
        """Run as many groups as three integers at `offset` in the buffer say."""
        self.bind(**uniforms)
        self.program.run_indirect(buffer, offset)
        self._context.memory_barrier(BETWEEN_PASSES)

    def run_for_each(self, items: int, **uniforms: Any) -> None:
        self.run(-(-items // LANES), **uniforms)


class ComputeCalls:
    """`shared` says that other code uses the context too."""

    def __init__(self, context: moderngl.Context, *, shared: bool) -> None:
        load, self._shared = loader(context), shared
        self.bind_buffer = load("BindBuffer", c_uint, c_uint)
        self.buffer_data = load("BufferData", c_uint, c_ssize_t, c_void_p, c_uint)
        self.clear_buffer = load(
            "ClearBufferSubData", c_uint, c_uint, c_ssize_t, c_ssize_t, c_uint, c_uint, c_void_p
        )
        self._bind_base = load("BindBufferBase", c_uint, c_uint, c_uint)
        self._bind_range = load("BindBufferRange", c_uint, c_uint, c_uint, c_ssize_t, c_ssize_t)
        self._bind_image = load(
            "BindImageTexture", c_uint, c_uint, c_int, c_ubyte, c_int, c_uint, c_uint
        )
        self._get_indexed = load("GetInteger64i_v", c_uint, c_uint, c_void_p)
        largest = c_int64()
        load("GetInteger64v", c_uint, c_void_p)(_MAX_STORAGE_BLOCK_SIZE, ctypes.byref(largest))
        self.largest_buffer = min(largest.value, 2**31 - 1)  # moderngl counts bytes in an int.

    @contextlib.contextmanager
    def bindings_kept(self) -> Iterator[None]:
        """Give other code its storage buffers and its first image back afterwards."""
        if not self._shared:
            yield
            return
        buffers = [self._binding(_STORAGE_BINDING, index) for index in range(_STORAGE_BINDINGS)]
        image = self._binding(_IMAGE_BINDING, 0)
        try:
            yield
        finally:
            for index, (buffer, start, size) in enumerate(buffers):
                if buffer and size:
                    self._bind_range(_STORAGE_BUFFER, index, buffer, start, size)
                else:
                    self._bind_base(_STORAGE_BUFFER, index, buffer)
            self._bind_image(0, *image)

    def _binding(self, names: tuple[int, ...], index: int) -> list[int]:
        value, values = c_int64(), []
        for name in names:
            self._get_indexed(name, index, ctypes.byref(value))
            values.append(value.value)
        return values
