"""Keeping macOS, and pyglet on it, from ending the process behind the editor's back."""

import contextlib
import functools
import importlib
import signal
import sys
from collections.abc import Iterator
from typing import Any

import pyglet

from glife.system.interrupts import STOP_SIGNALS

_TERMINATE_CANCEL, _TERMINATE_NOW = 0, 1
_NOTICE_SIGNALS_WITHIN = 0.25  # Seconds.


def import_event_loop() -> None:
    """Importing pyglet.app binds SIGINT and SIGTERM to ending the process, for good. Undo that."""
    handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    importlib.import_module("pyglet.app")
    for number, handler in handlers.items():
        if handler is not None and signal.getsignal(number) is not handler:
            signal.signal(number, handler)


def loop_interval(frame_seconds: float) -> float | None:
    """What to give `pyglet.app.run`. On an M1 a timer drives it, and None would mean 0.1 ms."""
    if sys.platform != "darwin":
        return None
    on_a_timer = type(pyglet.app.event_loop).__name__ == "CocoaAlternateEventLoop"
    return frame_seconds if on_a_timer else _NOTICE_SIGNALS_WITHIN


@contextlib.contextmanager
def signals_end_the_loop() -> Iterator[None]:
    """Cocoa's callbacks swallow exceptions, so a signal is held until the block has ended."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        pyglet.app.exit()

    numbers = STOP_SIGNALS if sys.platform == "darwin" else ()
    wanted = [
        number for number in numbers if signal.getsignal(number) not in (None, signal.SIG_IGN)
    ]
    handlers = {number: signal.signal(number, stop) for number in wanted}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])


@functools.cache
def make_quit_ask_first() -> None:
    """Cmd+Q and Quit in the Dock end the process at once. Make them close the window instead."""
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
