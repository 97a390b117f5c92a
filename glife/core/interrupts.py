"""Holding Ctrl+C back from work that must not be left half done."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def interrupts_held() -> Iterator[None]:
    """Deliver a Ctrl+C that comes during the block at its end."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or not callable(handler := signal.getsignal(signal.SIGINT)):
        yield
        return
    held = []
    signal.signal(signal.SIGINT, lambda number, frame: held.append((number, frame)))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            handler(*held[0])
