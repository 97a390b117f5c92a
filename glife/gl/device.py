"""Wrap a GL context together with its compiled shaders. All GL work happens in `with device:`."""

import contextlib
import functools
import threading
import weakref
from collections.abc import Iterator
from typing import Self, TypeVar, cast

import moderngl

from glife.core.limits import DEFAULT_MEMORY, format_bytes
from glife.gl import calls
from glife.gl.compute import ComputeCalls, ComputeShader
from glife.gl.headless import (
    context_released,
    create_headless_context,
    destroy_context,
    is_software,
    require_unforked,
)
from glife.gl.shader import Defines, Shader, ShaderProgram
from glife.system import CapacityError

_P = TypeVar("_P", bound=ShaderProgram)

# The glGet constants with which NVIDIA's and AMD's extensions report video memory, in KiB.
_NVX_DEDICATED_MEMORY = 0x9047
_NVX_TOTAL_MEMORY = 0x9048
_ATI_FREE_MEMORY = 0x87FC

_MAX_CACHED_SHADERS = 64
_MAX_QUEUED_ERRORS = 8  # The most calls of glGetError that are made to drain its queue.

# Holds, as its attribute `device`, one closed headless device for each thread to reuse. A new
# context must compile its shaders again, and each context leaks a little memory.
_reusable = threading.local()
# A device that made a larger allocation than this is not kept for reuse, because a driver may hold
# on to the last textures that it drew with.
_MAX_REUSABLE_ALLOCATION_BYTES = 2**24

# What glEnable and glDisable must have set for glife's drawing.
_REQUIRED_CAPABILITIES = {
    calls.BLEND: False,
    calls.CULL_FACE: False,
    calls.DEPTH_TEST: False,
    calls.DITHER: False,
    calls.RASTERIZER_DISCARD: False,
    calls.SCISSOR_TEST: False,
    calls.STENCIL_TEST: False,
    calls.PROGRAM_POINT_SIZE: True,
}


class Device:
    """A GL context, its limits, and a cache of its compiled shaders.

    The context must be current when the device is made. If it is `owned`, `with device:` makes it
    current and `close` destroys it. Either way, `with` leaves other GL code's state as it was.
    """

    def __init__(self, context: moderngl.Context, *, owned: bool) -> None:
        self.context = context
        self.calls = calls.GlCalls(context)
        self.name: str = context.info["GL_RENDERER"]
        self.version: str = context.info["GL_VERSION"]
        # The most pixels along a side of a texture that can be drawn into.
        self.max_texture_side: int = min(
            context.info["GL_MAX_TEXTURE_SIZE"], *context.info["GL_MAX_VIEWPORT_DIMS"]
        )
        self.is_software = is_software(self.name)  # Whether the CPU does the rendering.
        self.can_compute: bool = context.version_code >= 430
        # The memory budget in bytes, where the user sets none.
        self.default_budget = (
            DEFAULT_MEMORY if self.is_software else self._budget_from_video_memory()
        )
        self._shaders: dict[tuple[object, ...], ShaderProgram] = {}  # Least recently used first.
        # There is one for each `with` block that is open.
        self._open_scopes: list[contextlib.AbstractContextManager[None]] = []
        self._finalizer = weakref.finalize(self, destroy_context, context) if owned else None
        self._largest_allocation_bytes = 0
        self._creating_thread = threading.current_thread()
        if self._finalizer:
            self._finalizer.atexit = False  # The driver may be gone by then.
            self._set_capabilities(_REQUIRED_CAPABILITIES)

    @staticmethod
    def open(context: moderngl.Context | None = None) -> "Device":
        """Return a device on the caller's `context`, or by default on its own headless context."""
        if context is not None:
            return Device(context, owned=False)
        require_unforked()
        if reusable := vars(_reusable).pop("device", None):
            return reusable
        created = create_headless_context()
        with context_released(), created:
            return Device(created, owned=True)

    def __enter__(self) -> Self:
        scope: contextlib.AbstractContextManager[None]
        if self._open_scopes:
            scope = contextlib.nullcontext()
        elif self._finalizer:
            scope = self._made_current()
        else:
            scope = self._state_preserved()
        scope.__enter__()
        self._open_scopes.append(scope)
        return self

    def __exit__(self, *_: object) -> None:
        self._open_scopes.pop().__exit__(None, None, None)

    def shader(self, vertex: str, fragment: str, **defines: int | str) -> Shader:
        """Return the program of these two files in shaders/, compiling it if it is not cached.

        Do not keep the result, because the least recently used programs are released.
        """
        return self._cached_program(Shader, (vertex, fragment), defines)

    def compute_shader(self, name: str, **defines: int | str) -> ComputeShader:
        """Return the program of shaders/compute/`name`.comp, compiling it if it is not cached."""
        return self._cached_program(ComputeShader, (f"compute/{name}.comp",), defines)

    @functools.cached_property
    def compute_calls(self) -> ComputeCalls:
        """The raw OpenGL 4.3 calls. Use them only if the attribute `can_compute` is true."""
        return ComputeCalls(self.context, shared=not self._finalizer)

    def before_allocating(self, size_bytes: int) -> None:
        """Record an allocation's size, and clear old GL errors so that a failure can be seen."""
        self._largest_allocation_bytes = max(self._largest_allocation_bytes, size_bytes)
        self._clear_errors()

    def allocation_error(self, size_bytes: int) -> CapacityError:
        """Return the exception to raise for an allocation that failed, and clear the GL errors."""
        self._clear_errors()
        return CapacityError(
            f"{self.name} could not allocate {format_bytes(size_bytes)}; "
            "close other programs, or use a smaller pattern or frame"
        )

    def close(self) -> None:
        """Release the shaders, and the context if it is owned. Call this only once.

        A headless device may instead be kept for this thread's next `open`.
        """
        if self._is_reusable() and not hasattr(_reusable, "device"):
            _reusable.device = self
            return
        if self._shaders:
            with self:
                while self._shaders:
                    _, program = self._shaders.popitem()
                    program.release()
        if self._finalizer:
            self._finalizer()

    def _is_reusable(self) -> bool:
        """Return whether `close` may keep this device for the thread's next `open`."""
        return (
            self._finalizer is not None
            # On Windows a context dies with the thread that made it.
            and self._creating_thread is threading.current_thread()
            and self._largest_allocation_bytes <= _MAX_REUSABLE_ALLOCATION_BYTES
        )

    def _cached_program(
        self, program_type: type[_P], files: tuple[str, ...], defines: Defines
    ) -> _P:
        """Return the program of these files in shaders/, compiling it if it is not cached."""
        key = (*files, *defines.items())
        program = self._shaders.pop(key, None) or program_type(self.context, files, defines)
        self._shaders[key] = program
        if len(self._shaders) > _MAX_CACHED_SHADERS:
            oldest = next(iter(self._shaders))
            self._shaders.pop(oldest).release()
        return cast(_P, program)

    def _clear_errors(self) -> None:
        """Clear errors that other GL code left, so that the next check is about our own call."""
        for _ in range(_MAX_QUEUED_ERRORS):
            if self.context.error == "GL_NO_ERROR":
                return

    @contextlib.contextmanager
    def _made_current(self) -> Iterator[None]:
        """Make an owned context current for the block, and then go back to the one before."""
        with context_released(), self.context:
            yield

    @contextlib.contextmanager
    def _state_preserved(self) -> Iterator[None]:
        """Set up a shared context for glife's drawing, and restore its state after the block."""
        gl = self.calls
        capabilities = {name: bool(gl.is_enabled(name)) for name in _REQUIRED_CAPABILITIES}
        viewport = gl.get_integers(calls.VIEWPORT)
        draw_framebuffer = gl.get_integers(calls.DRAW_FRAMEBUFFER_BINDING)[0]
        read_framebuffer = gl.get_integers(calls.READ_FRAMEBUFFER_BINDING)[0]
        self._set_capabilities(_REQUIRED_CAPABILITIES)
        yield
        self._set_capabilities(capabilities)
        gl.bind_framebuffer(calls.DRAW_FRAMEBUFFER, draw_framebuffer)
        gl.bind_framebuffer(calls.READ_FRAMEBUFFER, read_framebuffer)
        gl.viewport(*viewport)

    def _set_capabilities(self, capabilities: dict[int, bool]) -> None:
        """Call glEnable or glDisable on each of these GL enums."""
        for name, enabled in capabilities.items():
            if enabled:
                self.calls.enable(name)
            else:
                self.calls.disable(name)

    def _budget_from_video_memory(self) -> int:
        """Return the default memory budget in bytes, which is half of the GPU's own memory.

        An integrated GPU has little memory of its own and borrows system RAM. It gets half of its
        own and borrowed memory together, up to DEFAULT_MEMORY, if that is more. If the driver
        reports nothing, the budget is DEFAULT_MEMORY.
        """
        own_kib = total_kib = 0
        if "GL_NVX_gpu_memory_info" in self.context.extensions:
            own_kib = self.calls.get_integers(_NVX_DEDICATED_MEMORY)[0]
            total_kib = self.calls.get_integers(_NVX_TOTAL_MEMORY)[0]
        elif "GL_ATI_meminfo" in self.context.extensions:
            own_kib, _, borrowed_kib, _ = self.calls.get_integers(_ATI_FREE_MEMORY)
            total_kib = own_kib + borrowed_kib
        with_borrowing = min(total_kib * 1024 // 2, DEFAULT_MEMORY)
        return max(own_kib * 1024 // 2, with_borrowing) or DEFAULT_MEMORY
