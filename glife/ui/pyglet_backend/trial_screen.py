"""What the window shows while a device's kernels have their first trials, which take seconds."""

import contextlib
import itertools
import sys
from logging.handlers import BufferingHandler
from typing import Any

import pyglet
from imgui_bundle import imgui

from glife.engine import trying_kernels
from glife.gl import Device, Screen
from glife.render import Theme
from glife.system.errors import LOG
from glife.ui import style
from glife.ui.imgui_renderer import ImguiRenderer

_BAR_WIDTH = 360


class WindowClosedError(Exception):
    """The user closed the window before the editor had opened in it."""


def make_trials(window: Any, device: Device, theme: Theme) -> list[str]:
    """Make any trials that the device needs, showing their progress. It gives their notices."""
    trials = trying_kernels(device)
    first_share = next(trials, None)
    if first_share is None:
        return []
    closed, notices = False, BufferingHandler(capacity=sys.maxsize)

    def on_close() -> Any:
        nonlocal closed
        closed = True
        return pyglet.event.EVENT_HANDLED

    with contextlib.ExitStack() as stack:
        LOG.addHandler(notices)
        stack.callback(LOG.removeHandler, notices)
        window.push_handlers(on_close=on_close)
        stack.callback(window.pop_handlers)
        context = imgui.create_context()
        stack.callback(imgui.destroy_context, context)
        imgui.set_current_context(context)
        imgui.get_io().set_ini_filename(None)
        imgui_renderer = ImguiRenderer(device)
        stack.callback(imgui_renderer.release)
        style.add_fonts()
        background = style.apply_style(theme, window.scale).canvas
        for share in itertools.chain([first_share, first_share], trials):  # One is for the layout.
            window.dispatch_events()
            if closed:
                raise WindowClosedError
            window.switch_to()
            size = window.get_framebuffer_size()
            screen = Screen(device, size)
            with device:
                screen.clear(background)
            imgui_renderer.render(_progress(share or 0.0, size, window.scale), screen)
            window.flip()
    return [record.getMessage() for record in notices.buffer]


def _progress(share: float, size: tuple[int, int], scale: float) -> imgui.ImDrawData:
    imgui.get_io().display_size = imgui.ImVec2(*size)
    imgui.new_frame()
    imgui.set_next_window_pos((size[0] / 2, size[1] / 2), pivot=(0.5, 0.5))
    flags = imgui.WindowFlags_
    imgui.begin("Trials", flags=flags.no_decoration | flags.always_auto_resize | flags.no_inputs)
    imgui.text("Checking and timing this graphics device")
    imgui.progress_bar(share, (_BAR_WIDTH * scale, 0), "")
    imgui.text_disabled("This is done once for each driver.")
    imgui.end()
    imgui.render()
    return imgui.get_draw_data()
