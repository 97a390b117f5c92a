"""Ctrl+C and the signals that mean the same, and holding them back from half-done work."""

import atexit
import contextlib
import functools
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import NoReturn

STOP_SIGNALS = tuple(
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
)
_ECHO_SECONDS = 5.0

_held: list[Callable[[], object]] | None = None  # What the signals will do, while they are held.
_exit_callbacks: list[Callable[[], object]] = []


@contextlib.contextmanager
def stop_signals_interrupt() -> Iterator[None]:
    """SIGTERM and SIGHUP raise KeyboardInterrupt too, unless they are ignored, as under nohup."""
    last = -math.inf

    def stop(number: int, frame: object) -> None:
        nonlocal last
        # A logout or a closed terminal sends two, and the second would cut the saving short.
        if time.monotonic() - last > _ECHO_SECONDS:
            last = time.monotonic()
            if _held is None:
                _interrupt()
            else:
                _held.append(_interrupt)

    numbers = STOP_SIGNALS[1:] if _on_main_thread() else ()
    taken = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in taken:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def interrupts_held() -> Iterator[None]:
    """Deliver an interrupt that comes during the block at its end."""
    global _held
    if _held is not None or not _on_main_thread():
        yield
        return
    held: list[Callable[[], object]] = []
    if callable(handler := signal.getsignal(signal.SIGINT)):
        signal.signal(signal.SIGINT, lambda *how: held.append(functools.partial(handler, *how)))
    try:
        _held = held
        yield
    finally:
        _held = None
        if callable(handler):
            signal.signal(signal.SIGINT, handler)
        if held:
            held[0]()


@contextlib.contextmanager
def if_process_exits(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` if another thread ends the process during the block, as by `exit_at_once`."""
    _exit_callbacks.append(callback)
    atexit.register(callback)
    try:
        yield
    finally:
        atexit.unregister(callback)
        _exit_callbacks.remove(callback)


def exit_at_once(status: int) -> NoReturn:
    """End the process from any thread, without waiting for the others."""
    try:
        for callback in _exit_callbacks.copy():
            callback()
    finally:
        os._exit(status)


def _interrupt() -> None:
    raise KeyboardInterrupt


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
