"""Importing numba and compiling an engine on a thread, so that the window stays responsive."""

import concurrent.futures
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future

from glife.system import ResourceError
from glife.system.tasks import run_in_thread, short_switch_interval


class BackgroundCompiler:
    """The compilation of some code, which starts when it is first wanted and happens once.

    `iter_compile` imports and compiles the code, and yields between its functions. `title` is the
    engine's name in an error message.
    """

    def __init__(self, title: str, iter_compile: Callable[[], Iterator[None]]) -> None:
        self._title = title
        self._iter_compile = iter_compile
        self._future: Future[None] | None = None
        self._lock = threading.Lock()

    def is_loaded(self) -> bool:
        """Return whether the code is ready, without starting to compile it."""
        return self._future is not None and self._future.done() and not self._future.exception()

    def load(self, seconds: float | None) -> bool:
        """Start compiling if need be, wait up to `seconds`, and return whether the code is ready.

        If `seconds` is None, wait for as long as compiling takes.
        """
        with self._lock:
            future = self._future = self._future or run_in_thread(self._compile, "compiler")
        if not (future.done() or concurrent.futures.wait([future], seconds).done):
            return False
        try:
            future.result()
        except (ImportError, OSError) as error:
            raise ResourceError(
                f"cannot load {self._title} ({error}); install glife again, or use --engine gpu"
            ) from error
        return True

    def _compile(self) -> None:
        """Compile each function, but stop early if the program is ending."""
        with short_switch_interval():
            for _ in self._iter_compile():
                if not threading.main_thread().is_alive():
                    return
