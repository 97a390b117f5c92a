"""Making a context without a window, and sharing a thread with other people's contexts."""

import contextlib
import ctypes
import functools
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import moderngl

from glife.core.errors import NoGLError, ResourceError

_LINUX_CURE = (
    "install Mesa (Debian and Ubuntu: sudo apt install libegl1 libgl1 libgl1-mesa-dri) "
    "or your GPU's driver"
)
GL_CURE = _LINUX_CURE if sys.platform == "linux" else "install or update your GPU's driver"

_EGL_DRAW, _EGL_READ = 0x3059, 0x305A
# For each window system: its library, the call that sets the current context, and the calls that
# give that call's arguments. The context comes last.
_WINDOW_SYSTEMS: dict[str, list[tuple[str, str, list[tuple[Any, ...]]]]] = {
    "linux": [
        (
            "libEGL.so.1",
            "eglMakeCurrent",
            [
                ("eglGetCurrentDisplay",),
                ("eglGetCurrentSurface", _EGL_DRAW),
                ("eglGetCurrentSurface", _EGL_READ),
                ("eglGetCurrentContext",),
            ],
        ),
        (
            "libGL.so.1",
            "glXMakeCurrent",
            [("glXGetCurrentDisplay",), ("glXGetCurrentDrawable",), ("glXGetCurrentContext",)],
        ),
    ],
    "win32": [("opengl32", "wglMakeCurrent", [("wglGetCurrentDC",), ("wglGetCurrentContext",)])],
    "darwin": [
        (
            "/System/Library/Frameworks/OpenGL.framework/OpenGL",
            "CGLSetCurrentContext",
            [("CGLGetCurrentContext",)],
        )
    ],
}


_first_process = functools.cache(os.getpid)


def require_unforked() -> None:
    """A fork has the driver's state but not its threads, so its first draw would hang."""
    if _first_process() != os.getpid():
        raise ResourceError(
            "OpenGL cannot be used in a process that was forked after using it; "
            'start workers with multiprocessing.get_context("spawn")'
        )


def create_headless_context() -> moderngl.Context:
    """A new context, which is not left current."""
    attempts: list[dict[str, Any]] = [{}]
    if sys.platform == "linux":
        # Naming the libraries skips a slow search, and the second needs no libgl1.
        attempts[:0] = [
            {"backend": "egl", "libgl": library, "libegl": "libEGL.so.1"}
            for library in ("libGL.so.1", "libEGL.so.1")
        ]
    causes = []
    for settings in attempts:
        try:
            with others_set_aside():
                context = moderngl.create_context(standalone=True, require=330, **settings)
                # Except under EGL, its own __exit__ would crash, having had no __enter__.
                _release_current()
                return context
        except Exception as error:  # glcontext raises nothing more specific.
            causes.append(str(error))
    raise NoGLError(f"no OpenGL 3.3 is available ({causes[0]}); {GL_CURE}")


@contextlib.contextmanager
def others_set_aside() -> Iterator[None]:
    """Release whichever context is current, and make it current again afterwards."""
    with contextlib.ExitStack() as stack:
        for restore in _release_current():
            stack.callback(restore)
        yield


def _release_current() -> list[Callable[[], object]]:
    """Returns the calls that would undo it."""
    undoing: list[Callable[[], object]] = []
    for make_current, getters in _window_systems():
        if getters[-1]():
            current = [ctypes.c_void_p(get()) for get in getters]
            kept = current[:1] if len(current) > 1 else []  # The display, where there is one.
            make_current(*kept, *[None] * (len(current) - len(kept)))
            undoing.append(functools.partial(make_current, *current))
    return undoing


@functools.cache
def _window_systems() -> list[tuple[Any, list[Callable[[], int | None]]]]:
    found = []
    for name, setter, getters in _WINDOW_SYSTEMS.get(sys.platform, []):
        with contextlib.suppress(OSError, AttributeError):  # Not installed, so not in use.
            library = ctypes.CDLL(name)
            calls: list[Callable[[], int | None]] = []
            for getter, *arguments in getters:
                getattr(library, getter).restype = ctypes.c_void_p
                calls.append(functools.partial(getattr(library, getter), *arguments))
            found.append((getattr(library, setter), calls))
    return found
