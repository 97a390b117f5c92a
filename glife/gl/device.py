"""A GL context with its compiled shaders. All GL work happens inside `with device:`."""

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
    create_headless_context,
    destroy,
    is_software,
    others_set_aside,
    require_unforked,
)
from glife.gl.shader import Defines, Program, Shader
from glife.system import CapacityError

_P = TypeVar("_P", bound=Program)

_NVX_DEDICATED, _NVX_TOTAL, _ATI_FREE = 0x9047, 0x9048, 0x87FC  # All in KiB.
_KEPT_SHADERS = 64
# A new context must compile its shaders again, and each one leaks a little. But a driver may hold
# on to the last textures that it drew with, so one that had large ones is not kept.
_SPARE = threading.local()
_LARGEST_IN_A_SPARE = 2**24
_STATE = {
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
    """Wraps a context that is current now. `with` leaves other GL code's state as it was."""

    def __init__(self, context: moderngl.Context, *, owned: bool) -> None:
        self.context = context
        self.calls = calls.Calls(context)
        self.name: str = context.info["GL_RENDERER"]
        self.version: str = context.info["GL_VERSION"]
        self.max_side: int = min(
            context.info["GL_MAX_TEXTURE_SIZE"], *context.info["GL_MAX_VIEWPORT_DIMS"]
        )
        self.software = is_software(self.name)
        self.can_compute: bool = context.version_code >= 430
        self.usual_budget = DEFAULT_MEMORY if self.software else self._usual_budget()
        self._shaders: dict[tuple[object, ...], Program] = {}
        self._entered: list[contextlib.AbstractContextManager[None]] = []
        self._destroy = weakref.finalize(self, destroy, context) if owned else None
        self.largest_texture = 0  # Bytes.
        self._thread = threading.current_thread()
        if self._destroy:
            self._destroy.atexit = False  # The driver may be gone by then.
            self._switch(_STATE)

    @staticmethod
    def open(context: moderngl.Context | None = None) -> "Device":
        """A device on someone else's context, or on a headless one of its own."""
        if context is not None:
            return Device(context, owned=False)
        require_unforked()
        if spare := vars(_SPARE).pop("device", None):
            return spare
        created = create_headless_context()
        with others_set_aside(), created:
            return Device(created, owned=True)

    def __enter__(self) -> Self:
        if self._entered:
            scope: contextlib.AbstractContextManager[None] = contextlib.nullcontext()
        else:
            scope = self._made_current() if self._destroy else self._state_saved()
        scope.__enter__()
        self._entered.append(scope)
        return self

    def __exit__(self, *_: object) -> None:
        self._entered.pop().__exit__(None, None, None)

    def shader(self, vertex: str, fragment: str, **defines: int | str) -> Shader:
        """Compile once. Do not keep the result: the least recently used are released."""
        return self._program(Shader, (vertex, fragment), defines)

    def compute_shader(self, name: str, **defines: int | str) -> ComputeShader:
        """As `shader`, for a device that has `compute`."""
        return self._program(ComputeShader, (f"compute/{name}.comp",), defines)

    @functools.cached_property
    def compute(self) -> ComputeCalls:
        """Only where `can_compute`."""
        return ComputeCalls(self.context, shared=not self._destroy)

    def _program(self, kind: type[_P], files: tuple[str, ...], defines: Defines) -> _P:
        key = (*files, *defines.items())
        program = self._shaders.pop(key, None) or kind(self.context, files, defines)
        self._shaders[key] = program
        if len(self._shaders) > _KEPT_SHADERS:
            self._shaders.pop(next(iter(self._shaders))).release()
        return cast(_P, program)

    def before_allocating(self, size: int) -> None:
        self.largest_texture = max(self.largest_texture, size)
        self._forget_errors()

    def _forget_errors(self) -> None:
        """Clear errors that other GL code left, so that the next check is about our own call."""
        for _ in range(8):
            if self.context.error == "GL_NO_ERROR":
                return

    def refusal(self, size: int) -> CapacityError:
        self._forget_errors()
        return CapacityError(
            f"{self.name} could not allocate {format_bytes(size)}; "
            "close other programs, or use a smaller pattern or frame"
        )

    def close(self) -> None:
        """Call it once. A headless device may be kept for this thread's next `open`."""
        at_home = self._thread is threading.current_thread()  # On Windows it dies with its thread.
        light = self.largest_texture <= _LARGEST_IN_A_SPARE
        if self._destroy and at_home and light and not hasattr(_SPARE, "device"):
            _SPARE.device = self
            return
        if self._shaders:
            with self:
                while self._shaders:
                    self._shaders.popitem()[1].release()
        if self._destroy:
            self._destroy()

    @contextlib.contextmanager
    def _made_current(self) -> Iterator[None]:
        with others_set_aside(), self.context:
            yield

    @contextlib.contextmanager
    def _state_saved(self) -> Iterator[None]:
        gl = self.calls
        switches = {switch: bool(gl.is_enabled(switch)) for switch in _STATE}
        viewport = gl.integers(calls.VIEWPORT)
        drawing = gl.integers(calls.DRAW_FRAMEBUFFER_BINDING)[0]
        reading = gl.integers(calls.READ_FRAMEBUFFER_BINDING)[0]
        self._switch(_STATE)
        yield
        self._switch(switches)
        gl.bind_framebuffer(calls.DRAW_FRAMEBUFFER, drawing)
        gl.bind_framebuffer(calls.READ_FRAMEBUFFER, reading)
        gl.viewport(*viewport)

    def _switch(self, switches: dict[int, bool]) -> None:
        for switch, on in switches.items():
            (self.calls.enable if on else self.calls.disable)(switch)

    def _usual_budget(self) -> int:
        """Half its memory. An integrated GPU has little of its own, and borrows the computer's."""
        own = reachable = 0
        if "GL_NVX_gpu_memory_info" in self.context.extensions:
            own, reachable = (self.calls.integers(name)[0] for name in (_NVX_DEDICATED, _NVX_TOTAL))
        elif "GL_ATI_meminfo" in self.context.extensions:
            own, _, borrowed, _ = self.calls.integers(_ATI_FREE)
            reachable = own + borrowed
        return max(own * 1024 // 2, min(reachable * 1024 // 2, DEFAULT_MEMORY)) or DEFAULT_MEMORY
