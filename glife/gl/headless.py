"""Create a GL context without a window, and save and restore the thread's current context."""

import contextlib
import ctypes
import functools
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import moderngl

from glife.system import NoGLError, ResourceError

_INSTALL_MESA_HINT = (
    "install Mesa (Debian and Ubuntu: sudo apt install libegl1 libgl1 libgl1-mesa-dri) "
    "or your GPU's driver"
)
# What an error message tells a user who has no usable OpenGL.
GL_DRIVER_HINT = (
    _INSTALL_MESA_HINT if sys.platform == "linux" else "install or update your GPU's driver"
)

_SOFTWARE_RENDERER_WORDS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")
_MAX_EGL_DEVICES = 8  # How many EGL device indices are tried in the search for a GPU.
# EGL's own constants, which select the surface that is drawn to and the one that is read from.
_EGL_DRAW = 0x3059
_EGL_READ = 0x305A


class _WindowSystem(NamedTuple):
    """The names of the calls with which EGL, GLX, WGL or CGL sets and gets the current context."""

    library: str  # The shared library that has the calls.
    make_current: str  # The name of the call that makes a context current.
    # For each argument of `make_current`, a tuple: the name of the call that returns the argument's
    # current value, followed by that call's own arguments. The context's getter comes last.
    getters: list[tuple[Any, ...]]


_WINDOW_SYSTEMS = {
    "linux": [
        _WindowSystem(
            "libEGL.so.1",
            "eglMakeCurrent",
            [
                ("eglGetCurrentDisplay",),
                ("eglGetCurrentSurface", _EGL_DRAW),
                ("eglGetCurrentSurface", _EGL_READ),
                ("eglGetCurrentContext",),
            ],
        ),
        _WindowSystem(
            "libGL.so.1",
            "glXMakeCurrent",
            [("glXGetCurrentDisplay",), ("glXGetCurrentDrawable",), ("glXGetCurrentContext",)],
        ),
    ],
    "win32": [
        _WindowSystem(
            "opengl32", "wglMakeCurrent", [("wglGetCurrentDC",), ("wglGetCurrentContext",)]
        )
    ],
    "darwin": [
        _WindowSystem(
            "/System/Library/Frameworks/OpenGL.framework/OpenGL",
            "CGLSetCurrentContext",
            [("CGLGetCurrentContext",)],
        )
    ],
}

# Returns the ID of the process that first called it.
_pid_at_first_use = functools.cache(os.getpid)


def require_unforked() -> None:
    """Raise ResourceError if this process was forked from one that had used OpenGL.

    A fork has the driver's state but not its threads, so its first draw would hang.
    """
    if _pid_at_first_use() != os.getpid():
        raise ResourceError(
            "OpenGL cannot be used in a process that was forked after using it; "
            'start workers with multiprocessing.get_context("spawn")'
        )


def is_software(renderer: str) -> bool:
    """Return whether a GL_RENDERER string names a renderer that runs on the CPU."""
    return any(word in renderer.lower() for word in _SOFTWARE_RENDERER_WORDS)


def preferred_gl_versions() -> list[tuple[int, int]]:
    """Return the OpenGL versions to ask for, the most preferred first.

    Some drivers give only the version that is asked for. No Mac has compute shaders.
    """
    return [(3, 3)] if sys.platform == "darwin" else [(4, 3), (3, 3)]


def create_headless_context() -> moderngl.Context:
    """Create a context with no window, on a GPU if there is one. It is not left current."""
    failures: list[str] = []
    for backend in _iter_backend_candidates():
        fallback = None  # The first software context, which is used if no GPU turns up.
        for settings in backend:
            created = _try_create_context(settings, failures)
            if not created:
                continue
            context, renderer = created
            if not is_software(renderer):
                if fallback:
                    destroy_context(fallback)
                return context
            if fallback:
                destroy_context(context)
            else:
                fallback = context
        if fallback:
            return fallback
    raise NoGLError(f"no OpenGL 3.3 is available ({failures[0]}); {GL_DRIVER_HINT}")


def destroy_context(context: moderngl.Context) -> None:
    """Destroy a headless context, without disturbing whichever one is current."""
    with context_released():
        context.release()


@contextlib.contextmanager
def context_released() -> Iterator[None]:
    """Release whichever context is current, and make it current again after the block."""
    with contextlib.ExitStack() as stack:
        for restore in _release_current_context():
            stack.callback(restore)
        yield


def _iter_backend_candidates() -> Iterator[list[dict[str, Any]]]:
    """Yield a list for each backend to try, with `create_context`'s arguments for each device."""
    if sys.platform == "linux":
        indices = range(1 if os.environ.get("GLCONTEXT_DEVICE_INDEX") else _MAX_EGL_DEVICES)
        # Naming the libraries skips a slow search, and the second needs no libgl1.
        for library in ("libGL.so.1", "libEGL.so.1"):
            egl = {"backend": "egl", "libgl": library, "libegl": "libEGL.so.1"}
            yield [egl | {"device_index": index} for index in indices]
    # With no DISPLAY, glcontext would try display :0, which may be someone else's.
    if sys.platform != "linux" or os.environ.get("DISPLAY"):
        yield [{}]


def _try_create_context(
    settings: dict[str, Any], failures: list[str]
) -> tuple[moderngl.Context, str] | None:
    """Return a new context and its GL_RENDERER, or add the error to `failures` and return None."""
    for major, minor in preferred_gl_versions():
        try:
            with context_released():
                version = 100 * major + 10 * minor
                context = moderngl.create_context(standalone=True, require=version, **settings)
                renderer = context.info["GL_RENDERER"]
                # Except under EGL, the context's own __exit__ would crash, having had no __enter__.
                _release_current_context()
                return context, renderer
        except Exception as error:  # glcontext raises nothing more specific.
            cause = str(error)
    failures.append(cause)
    return None


def _release_current_context() -> list[Callable[[], object]]:
    """Leave the thread with no current context, and return the calls that would restore it."""
    restorers: list[Callable[[], object]] = []
    for make_current, getters in _load_window_systems():
        get_context = getters[-1]
        if get_context():
            current = [ctypes.c_void_p(get()) for get in getters]
            display = current[:1] if len(current) > 1 else []  # CGL takes no display.
            nulls = [None] * (len(current) - len(display))
            make_current(*display, *nulls)
            restorers.append(functools.partial(make_current, *current))
    return restorers


@functools.cache
def _load_window_systems() -> list[tuple[Any, list[Callable[[], int | None]]]]:
    """Return the `make_current` and the `getters` of each installed window system, as functions."""
    loaded = []
    for system in _WINDOW_SYSTEMS.get(sys.platform, []):
        with contextlib.suppress(OSError, AttributeError):  # It is not installed, so not in use.
            library = ctypes.CDLL(system.library)
            getters: list[Callable[[], int | None]] = []
            for name, *arguments in system.getters:
                getter = getattr(library, name)
                getter.restype = ctypes.c_void_p
                getters.append(functools.partial(getter, *arguments))
            loaded.append((getattr(library, system.make_current), getters))
    return loaded
