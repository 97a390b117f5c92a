"""Importing numba and compiling the core, on a thread, so that a window stays live meanwhile."""

import concurrent.futures
import functools
import sys
import threading

from glife.system import ResourceError
from glife.system.threads import on_a_thread

# Seconds. A frame gives up the interpreter hundreds of times, and waits this long to get it back.
_TURN = 1e-4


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
    usual_turn = sys.getswitchinterval()
    sys.setswitchinterval(_TURN)
    try:
        from glife.engine.hashlife.store import compile_all

        for _ in compile_all():
            if not threading.main_thread().is_alive():  # The program is waiting to end.
                return
    finally:
        sys.setswitchinterval(usual_turn)
