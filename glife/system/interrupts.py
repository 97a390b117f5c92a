"""Making SIGTERM and SIGHUP act as Ctrl+C, and deferring them in critical sections."""

import atexit
import contextlib
import functools
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import NoReturn

# The signals that ask a process to stop, of those that this platform has. SIGINT is first.
STOP_SIGNALS = tuple(
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
)
_REPEAT_SIGNAL_SECONDS = 5.0  # A second SIGTERM or SIGHUP within this time is ignored.

# Inside `defer_interrupts`, the pending handler call for each signal that has arrived. Outside it,
# None.
_deferred_handlers: list[Callable[[], object]] | None = None
# The callbacks of the active `call_on_exit` blocks.
_exit_callbacks: list[Callable[[], object]] = []
_command_status: int | None = None  # The exit status of the `glife` command, once it has ended.


@contextlib.contextmanager
def interrupt_on_stop_signals() -> Iterator[None]:
    """Make SIGTERM and SIGHUP raise KeyboardInterrupt during the `with` block.

    A signal that is already ignored, as under nohup, stays ignored.
    """
    last_signal_time = -math.inf

    def stop(number: int, frame: object) -> None:
        nonlocal last_signal_time
        # A logout or a closed terminal sends two, and the second would cut the saving short.
        if time.monotonic() - last_signal_time > _REPEAT_SIGNAL_SECONDS:
            last_signal_time = time.monotonic()
            if _deferred_handlers is None:
                _raise_interrupt()
            else:
                _deferred_handlers.append(_raise_interrupt)

    numbers = STOP_SIGNALS[1:] if _is_main_thread() else ()
    handled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in handled:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def defer_interrupts() -> Iterator[None]:
    """Defer any interrupt that comes during the block, and deliver it at the end."""
    global _deferred_handlers
    if _deferred_handlers is not None or not _is_main_thread():
        yield
        return
    deferred: list[Callable[[], object]] = []
    handler = signal.getsignal(signal.SIGINT)
    if callable(handler):
        signal.signal(
            signal.SIGINT,
            lambda *arguments: deferred.append(functools.partial(handler, *arguments)),
        )
    try:
        _deferred_handlers = deferred
        yield
    finally:
        _deferred_handlers = None
        if callable(handler):
            signal.signal(signal.SIGINT, handler)
        if deferred:
            deferred[0]()


@contextlib.contextmanager
def call_on_exit(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` if another thread ends the process during the block, as by `exit_at_once`."""
    _exit_callbacks.append(callback)
    atexit.register(callback)
    try:
        yield
    finally:
        atexit.unregister(callback)
        _exit_callbacks.remove(callback)


def exit_at_once(status: int) -> NoReturn:
    """Run the `call_on_exit` callbacks and end the process, without waiting for other threads."""
    try:
        for callback in _exit_callbacks.copy():
            callback()
    finally:
        os._exit(status)


def record_command_status(status: int) -> None:
    """Note that this process is the `glife` command, and has nothing left to do but exit."""
    global _command_status
    _command_status = status


def exit_if_command_has_ended() -> None:
    """End the process at once if it is the `glife` command and that has ended, or else return."""
    if _command_status is None:
        return
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    exit_at_once(_command_status)


def _raise_interrupt() -> None:
    raise KeyboardInterrupt


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
