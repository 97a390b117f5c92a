"""The progress screen for the kernel trials, which check and time a device when it is new."""

import contextlib
import itertools
import sys
from logging.handlers import BufferingHandler
from typing import Any

import pyglet
from imgui_bundle import imgui

from glife.engine import iter_autotune_kernels
from glife.gl import Device, Screen
from glife.render import Theme
from glife.system.errors import LOG
from glife.ui import style
from glife.ui.imgui_renderer import ImguiRenderer

_PROGRESS_BAR_WIDTH = 360  # Logical pixels.


class WindowClosedError(Exception):
    """An exception for a window that the user closed before the editor had opened in it."""


def run_kernel_trials(window: Any, device: Device, theme: Theme) -> list[str]:
    """Run any kernel trials that the device needs, with a progress bar. Return their warnings."""
    trials = iter_autotune_kernels(device)
    first_fraction = next(trials, None)
    if first_fraction is None:
        return []
    closed = False
    log_buffer = BufferingHandler(capacity=sys.maxsize)

    def on_close() -> Any:
        nonlocal closed
        closed = True
        return pyglet.event.EVENT_HANDLED

    with contextlib.ExitStack() as stack:
        LOG.addHandler(log_buffer)
        stack.callback(LOG.removeHandler, log_buffer)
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
        # The first frame is drawn twice, because imgui needs one for its layout.
        for fraction_done in itertools.chain([first_fraction, first_fraction], trials):
            window.dispatch_events()
            if closed:
                raise WindowClosedError
            window.switch_to()
            size = window.get_framebuffer_size()
            screen = Screen(device, size)
            with device:
                screen.clear(background)
            draw_data = _build_progress_frame(fraction_done or 0.0, size, window.scale)
            imgui_renderer.render(draw_data, screen)
            window.flip()
    return [record.getMessage() for record in log_buffer.buffer]


def _build_progress_frame(
    fraction_done: float, size: tuple[int, int], scale: float
) -> imgui.ImDrawData:
    imgui.get_io().display_size = imgui.ImVec2(*size)
    imgui.new_frame()
    imgui.set_next_window_pos((size[0] / 2, size[1] / 2), pivot=(0.5, 0.5))
    flags = imgui.WindowFlags_
    imgui.begin("Trials", flags=flags.no_decoration | flags.always_auto_resize | flags.no_inputs)
    imgui.text("Checking and timing this graphics device")
    imgui.progress_bar(fraction_done, (_PROGRESS_BAR_WIDTH * scale, 0), "")
    imgui.text_disabled("This is done once for each driver.")
    imgui.end()
    imgui.render()
    return imgui.get_draw_data()
