"""Run OpenGL 4.3's compute shaders, and wrap the GL functions for them that moderngl lacks.

Throughout glife, a *lane* is one invocation of a compute shader, and a *group* is a work group.
"""

import contextlib
import ctypes
from collections.abc import Iterator
from ctypes import c_int, c_int64, c_ssize_t, c_ubyte, c_uint, c_void_p
from typing import Any

import moderngl

from glife.gl.calls import function_loader
from glife.gl.shader import ShaderProgram

# The width of a dispatch, in groups. A longer dispatch is folded into rows, because OpenGL promises
# only 65,535 groups in each dimension. A short row wastes few groups at the end of the last row.
GROUPS_PER_ROW = 4096
LANES_PER_GROUP = 64  # The `local_size_x` of the shaders that have a lane for each item of a list.

# The memory barriers that let a dispatch see the indirect arguments, the storage buffers and the
# textures that the previous dispatch wrote.
_BARRIERS_BETWEEN_DISPATCHES = (
    moderngl.COMMAND_BARRIER_BIT
    | moderngl.SHADER_STORAGE_BARRIER_BIT
    | moderngl.TEXTURE_FETCH_BARRIER_BIT
    | moderngl.SHADER_IMAGE_ACCESS_BARRIER_BIT
)

# These two are OpenGL's own constants, without their GL_ prefix.
_SHADER_STORAGE_BUFFER = 0x90D2
_MAX_SHADER_STORAGE_BLOCK_SIZE = 0x90DE
# The state variables that describe a storage binding: its buffer, its start and its size.
_STORAGE_BINDING_STATE = 0x90D3, 0x90D4, 0x90D5
# The state variables that describe an image binding, in the order of glBindImageTexture.
_IMAGE_BINDING_STATE = 0x8F3A, 0x8F3B, 0x8F3C, 0x8F3D, 0x8F3E, 0x906E
_STORAGE_BINDINGS_USED = 8  # glife's shaders use the storage binding points from 0 to 7.
_MAX_MODERNGL_BYTES = 2**31 - 1  # The largest buffer in moderngl, which counts bytes in a C int.


class ComputeShader(ShaderProgram):
    """A compiled compute shader. Each `run` method first sets the given uniforms."""

    def run(self, groups: int, **uniforms: Any) -> None:
        """Run at least this many groups, and let whatever comes next see what they wrote."""
        self.bind(**uniforms)
        groups = max(groups, 1)
        rows = -(-groups // GROUPS_PER_ROW)
        self.program.run(min(groups, GROUPS_PER_ROW), rows)
        self._context.memory_barrier()

    def run_indirect(self, buffer: moderngl.Buffer, offset: int, **uniforms: Any) -> None:
        """Run as many groups as the three integers at `offset` in the buffer say."""
        self.bind(**uniforms)
        self.program.run_indirect(buffer, offset)
        self._context.memory_barrier(_BARRIERS_BETWEEN_DISPATCHES)

    def run_for_each(self, items: int, **uniforms: Any) -> None:
        """Run enough groups to give each of this many items a lane."""
        self.run(-(-items // LANES_PER_GROUP), **uniforms)


class ComputeCalls:
    """The raw OpenGL 4.3 calls of one context. `shared` says that other code uses the context."""

    def __init__(self, context: moderngl.Context, *, shared: bool) -> None:
        self._shared = shared
        load = function_loader(context)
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
        get_integer = load("GetInteger64v", c_uint, c_void_p)
        max_block_bytes = c_int64()
        get_integer(_MAX_SHADER_STORAGE_BLOCK_SIZE, ctypes.byref(max_block_bytes))
        self.max_buffer_bytes = min(max_block_bytes.value, _MAX_MODERNGL_BYTES)

    @contextlib.contextmanager
    def bindings_preserved(self) -> Iterator[None]:
        """On a shared context, restore the storage buffers and image unit 0 after the block."""
        if not self._shared:
            yield
            return
        buffers = [
            self._query_binding(_STORAGE_BINDING_STATE, index)
            for index in range(_STORAGE_BINDINGS_USED)
        ]
        image = self._query_binding(_IMAGE_BINDING_STATE, 0)
        try:
            yield
        finally:
            for index, (buffer, start, size) in enumerate(buffers):
                if buffer and size:
                    self._bind_range(_SHADER_STORAGE_BUFFER, index, buffer, start, size)
                else:
                    self._bind_base(_SHADER_STORAGE_BUFFER, index, buffer)
            self._bind_image(0, *image)

    def _query_binding(self, state_variables: tuple[int, ...], index: int) -> list[int]:
        """Return the values that these state variables have for binding number `index`."""
        value = c_int64()
        values = []
        for variable in state_variables:
            self._get_indexed(variable, index, ctypes.byref(value))
            values.append(value.value)
        return values
