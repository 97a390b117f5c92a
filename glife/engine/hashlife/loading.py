"""Importing numba and compiling the core, on a thread, so that a window stays live meanwhile."""

import concurrent.futures
import functools
import threading

from glife.system import ResourceError
from glife.system.tasks import brief_turns, on_a_thread


def is_loaded() -> bool:
    return bool(_loading.cache_info().currsize) and _loading().done()


def load(seconds: float | None) -> bool:
    """Start if need be, wait at most so long, and say whether it is ready."""
    loading = _loading()
    if not (loading.done() or concurrent.futures.wait([loading], seconds).done):
        return False
    try:
        loading.result()
    except (ImportError, OSError) as error:
        raise ResourceError(
            f"cannot load HashLife ({error}); install glife again, or use --engine gpu"
        ) from error
    return True


@functools.cache
def _loading() -> concurrent.futures.Future[None]:
    return on_a_thread(_compile, "compiler")


def _compile() -> None:
    with brief_turns():
        from glife.engine.hashlife.store import compile_all

        for _ in compile_all():
            if not threading.main_thread().is_alive():  # The program is waiting to end.
                return
