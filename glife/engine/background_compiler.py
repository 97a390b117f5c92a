"""Importing numba and compiling an engine on a thread, so that the window stays responsive.

Such a thread holds numba's and LLVM's locks. So a fork waits for it to finish, and Python is not
allowed to shut down until it has stopped.
"""

import atexit
import concurrent.futures
import os
import pkgutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future

from glife.system import ResourceError
from glife.system.interrupts import exit_if_command_has_ended
from glife.system.tasks import run_in_thread, short_switch_interval

_unfinished: set[Future[bool]] = set()  # The compilations that are under way.
_is_exiting = threading.Event()  # It is set once the program's own threads have all ended.


class BackgroundCompiler:
    """The compilation of some code, which starts when it is first wanted and happens once.

    `iter_compile` imports and compiles the code, and yields between its functions. `title` is the
    engine's name in an error message.
    """

    def __init__(self, title: str, iter_compile: Callable[[], Iterator[None]]) -> None:
        self._title = title
        self._iter_compile = iter_compile
        self._future: Future[bool] | None = None  # Its result is False if the exit cut it short.
        self._lock = threading.Lock()

    def is_loaded(self) -> bool:
        """Return whether the code is ready, without starting to compile it."""
        future = self._future
        return future is not None and future.done() and not future.exception() and future.result()

    def load(self, seconds: float | None) -> bool:
        """Start compiling if need be, wait up to `seconds`, and return whether the code is ready.

        If `seconds` is None, wait for as long as compiling takes.
        """
        try:
            if _is_exiting.is_set() and not self.is_loaded():
                if threading.current_thread() is not threading.main_thread():
                    return False  # It is a daemon, which Python would stop in mid-compilation.
                self._future = self._compile_on_this_thread()
            with self._lock:
                future = self._future = self._future or self._start_thread()
            if not (future.done() or concurrent.futures.wait([future], seconds).done):
                return False
            return future.result()
        except (ImportError, OSError) as error:
            raise ResourceError(
                f"cannot load {self._title} ({error}); install glife again, or use --engine gpu"
            ) from error

    def _start_thread(self) -> Future[bool]:
        """Start compiling on a new thread."""
        future = run_in_thread(self._compile_until_exit, "compiler", daemon=True)
        _unfinished.add(future)
        future.add_done_callback(_unfinished.discard)
        return future

    def _compile_until_exit(self) -> bool:
        """Compile each function and return True, or return False early if the program is ending."""
        with short_switch_interval():
            return not any(_is_exiting.is_set() for _ in self._iter_compile())

    def _compile_on_this_thread(self) -> Future[bool]:
        """Compile every function now, for a caller that `atexit` runs."""
        for _ in self._iter_compile():
            pass
        future: Future[bool] = Future()
        future.set_result(True)
        return future


class CacheProbe:
    """A test of whether an engine's code is in numba's cache, which compiles nothing.

    `function_name` is the "module:name" of the engine's function that is slowest to compile, and
    `title` is the engine's name in an error message.
    """

    def __init__(self, title: str, function_name: str) -> None:
        self._function_name = function_name
        self._importer = BackgroundCompiler(title, self._iter_import)
        self._is_on_disk = False

    def is_cached(self, seconds: float) -> bool | None:
        """Return whether the code is cached or compiled, or None if `seconds` is too soon to say.

        Finding out imports numba, on a thread.
        """
        if not self._importer.load(seconds):
            return None
        return self._is_on_disk or bool(self._function.signatures)

    def _iter_import(self) -> Iterator[None]:
        """Import the function, and look for its code in the cache."""
        from glife.system.compiling import has_cached_code

        self._function = pkgutil.resolve_name(self._function_name)
        self._is_on_disk = has_cached_code(self._function)
        yield from ()


def _wait_for_compilers() -> None:
    """Wait for every thread that is compiling to stop."""
    concurrent.futures.wait(_unfinished.copy())


def _stop_compilers() -> None:
    """Stop every thread that is compiling, after its present function, which can take seconds."""
    _is_exiting.set()
    if _unfinished:
        exit_if_command_has_ended()
    _wait_for_compilers()


atexit.register(_stop_compilers)
if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(before=_wait_for_compilers)
