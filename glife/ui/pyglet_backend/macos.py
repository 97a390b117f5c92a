"""Workarounds that keep macOS and pyglet from ending the process before the editor has closed."""

import contextlib
import functools
import importlib
import signal
import sys
from collections.abc import Iterator
from typing import Any

import pyglet

from glife.system.interrupts import STOP_SIGNALS

# Cocoa's NSApplicationTerminateReply values.
_TERMINATE_CANCEL = 0
_TERMINATE_NOW = 1

_SIGNAL_POLL_SECONDS = 0.25  # How often an idle event loop wakes, so that Python handles signals.


def import_event_loop() -> None:
    """Import pyglet.app, and restore the SIGINT and SIGTERM handlers that the import replaces."""
    previous_handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    importlib.import_module("pyglet.app")
    for number, handler in previous_handlers.items():
        if handler is not None and signal.getsignal(number) is not handler:
            signal.signal(number, handler)


def loop_interval(frame_seconds: float) -> float | None:
    """Return the interval to give `pyglet.app.run`, which is None except on macOS.

    On Apple silicon a timer drives pyglet's loop, and None would make it fire every 0.1 ms. There
    the interval is `frame_seconds`, the least time between frames.
    """
    if sys.platform != "darwin":
        return None
    is_timer_driven = type(pyglet.app.event_loop).__name__ == "CocoaAlternateEventLoop"
    return frame_seconds if is_timer_driven else _SIGNAL_POLL_SECONDS


@contextlib.contextmanager
def end_loop_on_signal() -> Iterator[None]:
    """Within the block, make a signal such as SIGINT or SIGTERM end pyglet's loop on macOS.

    The signal is raised again after the block. A handler cannot simply raise an exception inside
    the loop, because Cocoa's callbacks swallow it.
    """
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        pyglet.app.exit()

    numbers = STOP_SIGNALS if sys.platform == "darwin" else ()
    handled_numbers = [
        number for number in numbers if signal.getsignal(number) not in (None, signal.SIG_IGN)
    ]
    previous_handlers = {number: signal.signal(number, stop) for number in handled_numbers}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])


@functools.cache
def make_quit_ask_first() -> None:
    """Make Cmd+Q and the Dock's Quit send the window a close request, and not end the process.

    The editor can then ask about unsaved work.
    """
    cocoa: Any = importlib.import_module("pyglet.app.cocoa")

    @cocoa._AppDelegate_Implementation._AppDelegate.method("Q@")  # type: ignore[untyped-decorator]
    def applicationShouldTerminate_(delegate: object, sender: object) -> int:
        windows = list(pyglet.app.windows)
        for window in windows:
            window.dispatch_event("on_close")
        return _TERMINATE_CANCEL if windows else _TERMINATE_NOW

    with contextlib.suppress(AttributeError):  # Some other program's menu, in glife.view.
        menu = cocoa.NSApplication.sharedApplication().mainMenu().itemAtIndex_(0).submenu()
        item = menu.itemWithTitle_(cocoa.cocoapy.CFSTR("Quit!"))
        item.setAction_(cocoa.cocoapy.get_selector("performClose:"))
