"""Importing numba and compiling HashLife on a thread, so that the window stays responsive."""

import concurrent.futures
import functools
import threading

from glife.system import ResourceError
from glife.system.tasks import run_in_thread, short_switch_interval


def is_loaded() -> bool:
    """Return whether loading has finished, without starting it."""
    has_started = bool(_start_loading.cache_info().currsize)
    return has_started and _start_loading().done()


def load(seconds: float | None) -> bool:
    """Start loading if need be, wait up to `seconds`, and return whether HashLife is ready.

    If `seconds` is None, wait for as long as loading takes.
    """
    future = _start_loading()
    if not (future.done() or concurrent.futures.wait([future], seconds).done):
        return False
    try:
        future.result()
    except (ImportError, OSError) as error:
        raise ResourceError(
            f"cannot load HashLife ({error}); install glife again, or use --engine gpu"
        ) from error
    return True


@functools.cache
def _start_loading() -> concurrent.futures.Future[None]:
    """Start the loading thread at the first call, and return its future at every call."""
    return run_in_thread(_compile, "compiler")


def _compile() -> None:
    """Import numba and compile each function, but stop early if the program is ending."""
    with short_switch_interval():
        from glife.engine.hashlife.jump import iter_compile

        for _ in iter_compile():
            if not threading.main_thread().is_alive():
                return
