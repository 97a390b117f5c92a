"""Opening a pyglet window and its OpenGL device, with workarounds for pyglet's bugs.

A `Device` is glife's wrapper round an OpenGL context.
"""

import contextlib
import sys
from typing import Any

import moderngl
import pyglet

from glife.gl import Device
from glife.gl.headless import GL_DRIVER_HINT, preferred_gl_versions
from glife.render import Size
from glife.system import NoGLError
from glife.ui.pyglet_backend.macos import make_quit_ask_first

_MIN_WINDOW_SIZE = 640, 480  # Logical pixels, which are scaled for the display.
_DEFAULT_DPI = 96
_MIN_DPI = 48  # An Xft.dpi setting outside these limits is ignored.
_MAX_DPI = 960

# The layout of the flags word of an XdndEnter message, which begins a drag and drop on X11.
_XDND_HAS_TYPE_LIST = 1  # The bit that is set if the source offers more than three data types.
_XDND_VERSION_SHIFT = 24  # The position of the lowest bit of the protocol's version.


def open_window(size: Size, *, visible: bool = True) -> Any:
    """Open an OpenGL window of a size in logical pixels, or smaller if the screen is smaller."""
    try:
        window_class = _patch_x11_classes() if sys.platform == "linux" else pyglet.window.Window
        screen = pyglet.display.get_display().get_default_screen()
        scale = 1 if sys.platform == "darwin" else screen.get_scale()
        min_width, min_height = _MIN_WINDOW_SIZE
        width = max(min_width, min(size[0], int(screen.width / scale)))
        height = max(min_height, min(size[1], int(screen.height / scale)))
        window = _open_with_newest_gl(window_class, (width, height), visible)
    except Exception as error:  # pyglet's errors have no common base class.
        advice = "sudo apt install libxrender1" if "XRender" in str(error) else GL_DRIVER_HINT
        raise NoGLError(f"cannot open an OpenGL 3.3 window ({error!r:.200}); {advice}") from error
    window.set_minimum_size(*(round(side * scale) for side in _MIN_WINDOW_SIZE))
    # Windows calls this during a resize, and it would flip a stale frame.
    window.draw = lambda _: None
    if sys.platform == "darwin":
        make_quit_ask_first()
    return window


def _open_with_newest_gl(window_class: Any, size: Size, visible: bool) -> Any:
    """Open a window with the newest version of OpenGL that the driver will give."""

    def open_with_version(major: int, minor: int) -> Any:
        config = pyglet.gl.Config(  # type: ignore[abstract]
            major_version=major, minor_version=minor, forward_compatible=True, double_buffer=True
        )
        options = {"resizable": True, "file_drops": True, "visible": visible}
        return window_class(*size, "glife", config=config, **options)

    *newer, oldest = preferred_gl_versions()
    for version in newer:
        with contextlib.suppress(Exception):  # pyglet's errors have no common base class.
            return open_with_version(*version)
    return open_with_version(*oldest)


def device_of(window: Any) -> Device:
    """Open a device on a window's OpenGL context."""
    window.switch_to()
    return Device.open(moderngl.create_context(require=330))


def set_full_screen(window: Any, full_screen: bool) -> None:
    """Put a window in full-screen mode, or give it back the size that it had before."""
    if full_screen:
        window.set_fullscreen(True)
    else:
        # pyglet keeps the windowed size in pixels, and would scale it for the display again.
        width, height = (round(side / window.scale) for side in window._windowed_size)
        window._requested_width = width
        window._requested_height = height
        window.set_fullscreen(False, width=width, height=height)
    if sys.platform == "linux":
        window.pressed_keys.clear()  # The window is a new one, and may never hear of F11's release.


def _patch_x11_classes() -> Any:
    """Fix how pyglet reads the DPI on X11, and return a window class with a fix for file drops.

    pyglet's own class fails on a drag that offers three data types or fewer.
    """
    from pyglet.display.xlib import XlibScreen
    from pyglet.libs.x11 import xlib
    from pyglet.window.xlib import XlibWindow

    def get_dpi(screen: Any) -> int:
        """Read the Xft.dpi setting. pyglet's own method fails on a fraction, such as 192.0."""
        resources = xlib.XResourceManagerString(screen.display._display) or b""
        for line in resources.splitlines():
            name, _, value = line.partition(b":")
            with contextlib.suppress(ValueError):
                if name == b"Xft.dpi" and _MIN_DPI <= float(value) <= _MAX_DPI:
                    return round(float(value))
        return _DEFAULT_DPI

    class Window(XlibWindow):
        """An X11 window that also accepts a drag that offers three data types or fewer."""

        def _event_drag_enter(self, ev: Any) -> None:
            """Note a drag's source and type. pyglet's own method needs a full list of types."""
            source, flags, *offered_types = ev.xclient.data.l
            if flags & _XDND_HAS_TYPE_LIST:
                super()._event_drag_enter(ev)
                return
            file_type = self._xdnd_atoms["text/uri-list"]
            self._xdnd_source = source
            self._xdnd_version = flags >> _XDND_VERSION_SHIFT
            self._xdnd_format = file_type if file_type in offered_types else None

    setattr(XlibScreen, "get_dpi", get_dpi)  # noqa: B010 - mypy forbids assigning to a method
    return Window
