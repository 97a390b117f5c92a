"""Making a context without a window, and sharing a thread with other people's contexts."""

import contextlib
import ctypes
import functools
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import moderngl

from glife.system import NoGLError, ResourceError

_LINUX_CURE = (
    "install Mesa (Debian and Ubuntu: sudo apt install libegl1 libgl1 libgl1-mesa-dri) "
    "or your GPU's driver"
)
GL_CURE = _LINUX_CURE if sys.platform == "linux" else "install or update your GPU's driver"

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")
_MOST_DEVICES = 8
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


def is_software(renderer: str) -> bool:
    return any(word in renderer.lower() for word in _SOFTWARE)


def create_headless_context() -> moderngl.Context:
    """A new context, on hardware if any device is that. It is not left current."""
    causes: list[str] = []
    for devices in _ways_in():
        software = None
        for settings in devices:
            if not (made := _create(settings, causes)):
                continue
            context, renderer = made
            if not is_software(renderer):
                if software:
                    destroy(software)
                return context
            if software:
                destroy(context)
            software = software or context
        if software:
            return software
    raise NoGLError(f"no OpenGL 3.3 is available ({causes[0]}); {GL_CURE}")


def destroy(context: moderngl.Context) -> None:
    with others_set_aside():
        context.release()


def _ways_in() -> Iterator[list[dict[str, Any]]]:
    """For each way to make a context, the settings for each device that it may reach."""
    if sys.platform == "linux":
        indices = range(1 if os.environ.get("GLCONTEXT_DEVICE_INDEX") else _MOST_DEVICES)
        # Naming the libraries skips a slow search, and the second needs no libgl1.
        for library in ("libGL.so.1", "libEGL.so.1"):
            egl = {"backend": "egl", "libgl": library, "libegl": "libEGL.so.1"}
            yield [egl | {"device_index": index} for index in indices]
    # With no DISPLAY, glcontext would try display :0, which may be someone else's.
    if sys.platform != "linux" or os.environ.get("DISPLAY"):
        yield [{}]


def _create(settings: dict[str, Any], causes: list[str]) -> tuple[moderngl.Context, str] | None:
    """A context and its renderer's name, or else None and one more of `causes`."""
    for major, minor in wanted_versions():
        try:
            with others_set_aside():
                version = 100 * major + 10 * minor
                context = moderngl.create_context(standalone=True, require=version, **settings)
                renderer = context.info["GL_RENDERER"]
                # Except under EGL, its own __exit__ would crash, having had no __enter__.
                _release_current()
                return context, renderer
        except Exception as error:  # glcontext raises nothing more specific.
            cause = str(error)
    causes.append(cause)
    return None


def wanted_versions() -> list[tuple[int, int]]:
    """Some drivers give only the version that is asked for. No Mac has compute shaders."""
    return [(3, 3)] if sys.platform == "darwin" else [(4, 3), (3, 3)]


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
