"""The pyglet window, with its quirks mended. Sizes and places are in framebuffer pixels."""

import contextlib
import sys
from typing import Any

import moderngl
import pyglet

from glife.gl import Device
from glife.gl.headless import GL_CURE, wanted_versions
from glife.render import Size
from glife.system import NoGLError
from glife.ui.pyglet_backend.macos import make_quit_ask_first

_SMALLEST = 640, 480


def open_window(size: Size, *, visible: bool = True) -> Any:
    """`size` is before scaling for the display. It is made to fit on the screen."""
    try:
        kind = _mended_for_x11() if sys.platform == "linux" else pyglet.window.Window
        screen = pyglet.display.get_display().get_default_screen()
        scale = 1 if sys.platform == "darwin" else screen.get_scale()
        room = int(screen.width / scale), int(screen.height / scale)
        sides = (max(least, min(*pair)) for least, *pair in zip(_SMALLEST, size, room, strict=True))
        window = _newest_window(kind, [*sides], visible)
    except Exception as error:  # pyglet has no one base for these.
        cure = "sudo apt install libxrender1" if "XRender" in str(error) else GL_CURE
        raise NoGLError(f"cannot open an OpenGL 3.3 window ({error!r:.200}); {cure}") from error
    window.set_minimum_size(*(round(side * scale) for side in _SMALLEST))
    # Windows calls this during a resize, and it would flip a stale frame.
    window.draw = lambda _: None
    if sys.platform == "darwin":
        make_quit_ask_first()
    return window


def _newest_window(kind: Any, sides: list[int], visible: bool) -> Any:
    def window(major: int, minor: int) -> Any:
        config = pyglet.gl.Config(  # type: ignore[abstract]
            major_version=major, minor_version=minor, forward_compatible=True, double_buffer=True
        )
        options = {"resizable": True, "file_drops": True, "visible": visible}
        return kind(*sides, "glife", config=config, **options)

    *newer, oldest = wanted_versions()
    for version in newer:
        with contextlib.suppress(Exception):  # pyglet has no one base for these.
            return window(*version)
    return window(*oldest)


def device_of(window: Any) -> Device:
    window.switch_to()
    return Device.open(moderngl.create_context(require=330))


def set_full_screen(window: Any, wanted: bool) -> None:
    """pyglet keeps the windowed size in pixels, and then scales it for the display again."""
    if wanted:
        window.set_fullscreen(True)
    else:
        width, height = (round(side / window.scale) for side in window._windowed_size)
        window._requested_width, window._requested_height = width, height
        window.set_fullscreen(False, width=width, height=height)
    if sys.platform == "linux":
        window.pressed_keys.clear()  # The window is a new one, and may never hear of F11's release.


def _mended_for_x11() -> Any:
    from pyglet.display.xlib import XlibScreen
    from pyglet.libs.x11 import xlib
    from pyglet.window.xlib import XlibWindow

    def dpi(screen: Any) -> int:
        """pyglet's own fails on a fraction."""
        for line in (xlib.XResourceManagerString(screen.display._display) or b"").splitlines():
            with contextlib.suppress(ValueError):
                if line.startswith(b"Xft.dpi:") and 48 <= (value := float(line[8:])) <= 960:
                    return round(value)
        return 96

    class Window(XlibWindow):
        def _event_drag_enter(self, ev: Any) -> None:
            """pyglet's own fails on a drag that offers three types or fewer."""
            source, flags, *offered = ev.xclient.data.l
            if flags & 1:
                super()._event_drag_enter(ev)
                return
            files = self._xdnd_atoms["text/uri-list"]
            self._xdnd_source, self._xdnd_version = source, flags >> 24
            self._xdnd_format = files if files in offered else None

    setattr(XlibScreen, "get_dpi", dpi)  # noqa: B010 - mypy forbids assigning to a method
    return Window
