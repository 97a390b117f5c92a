"""Answering Ctrl+C while the driver is in one long call, where Python cannot raise."""

import contextlib
import signal
import socket
import threading
from collections.abc import Iterator

from glife.cli.output import INTERRUPTED, say
from glife.system.interrupts import STOP_SIGNALS, exit_at_once

_GRACE = 0.3  # Seconds for the ordinary KeyboardInterrupt to do the job.


@contextlib.contextmanager
def quitting_at_once() -> Iterator[None]:
    """For work that leaves nothing to save or tidy: Ctrl+C ends the process from another thread."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    left = threading.Event()

    def watch() -> None:
        with reader:
            if int.from_bytes(reader.recv(1)) in STOP_SIGNALS and not left.wait(_GRACE):
                say("glife: interrupted")
                exit_at_once(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
    before = signal.set_wakeup_fd(writer.fileno())
    try:
        yield
    finally:
        left.set()
        signal.set_wakeup_fd(before)
        writer.close()
