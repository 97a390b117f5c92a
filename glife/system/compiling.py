"""The decorators that compile inner loops with numba, and cache the machine code on disk.

Importing this module loads numba, which takes a second.
"""

import contextlib
import functools
import inspect
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import serialize, sigutils
from numba.core.caching import FunctionCache, NullCache
from numba.core.ccallback import CFunc
from numba.extending import is_jitted

_Function = TypeVar("_Function", bound=Callable[..., Any])

# numba's options for a C callback. `_nrt` turns off numba's runtime and its atomic reference
# counting, which no compiled function needs, because none allocates memory.
_CALLBACK_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
# numba's options for every other compiled function.
_JIT_OPTIONS: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True, **_CALLBACK_OPTIONS}


@dataclass
class CacheStatus:
    """The health of the disk cache of compiled code, which the command `glife doctor` reports."""

    folder: str | None = None  # Where the cache is, or None if no function has been given one.
    damaged: int = 0  # How many functions were compiled again because their files were unreadable.
    write_error: str | None = None  # Why the cache could not be saved, or None if no save failed.


cache_status = CacheStatus()


def jit_inline(function: _Function) -> _Function:
    """Compile a function that only compiled code calls, and inline it.

    A call that is not inlined would copy some 70 machine words of arguments.
    """
    return cast(
        _Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_JIT_OPTIONS)(function)
    )


def jit_shared(function: _Function) -> _Function:
    """Compile a function that only compiled code calls, and leave it to LLVM whether to inline it.

    This is for a large function that has several callers, or is seldom called.
    """
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_JIT_OPTIONS)(function))


def jit_pasted(function: _Function) -> _Function:
    """Have numba paste a function into its one caller, and never compile it alone.

    numba optimises a function again with each caller above it, which is slow for a large one.
    """
    return cast(_Function, numba.njit(inline="always", **_JIT_OPTIONS)(function))


def jit_cached(function: _Function) -> _Function:
    """Compile a function that Python calls, at its first call, and cache the result."""
    cache = _make_cache(function)
    dispatcher = numba.njit(**_JIT_OPTIONS)(function)
    dispatcher._cache = cache
    return cast(_Function, dispatcher)


def jit_callback(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles and caches a function with this C signature.

    Compiled code calls the result by its `address`.
    """

    def compile_now(function: Callable[..., Any]) -> Any:
        cache = _make_cache(function)
        # numba.cfunc compiles before it returns, which is too early to give it another cache.
        result = CFunc(function, sigutils.normalize_signature(signature), {}, _CALLBACK_OPTIONS)
        result._cache = cache
        result.compile()
        return result

    return compile_now


def has_cached_code(function: Any) -> bool:
    """Return whether the disk cache has code for a function from `jit_cached`."""
    return isinstance(function._cache, _FaultTolerantCache) and function._cache.has_entries()


def _make_cache(function: Callable[..., Any]) -> Any:
    """Return a disk cache for `function`, invalidated by editing any code that it may call."""
    # numba's cache looks only at a function's own file, and would miss a change in what it calls.
    checksum = _checksum_sources(Path(function.__code__.co_filename).parent)
    for definition in _iter_linked_definitions(sys.modules[function.__module__], set()):
        checksum = zlib.crc32(definition, checksum)
    function.__qualname__ += f"_{checksum:08x}"
    try:
        return _FaultTolerantCache(function)
    except (RuntimeError, OSError):
        cache_status.write_error = "no folder for it can be written"
        return NullCache()


@functools.cache
def _checksum_sources(folder: Path) -> int:
    """Return a checksum of the Python files in `folder`, the one above it and this module's own."""
    folders = folder, folder.parent, Path(__file__).parent
    sources = [path for each in folders for path in sorted(each.glob("*.py"))]
    return zlib.crc32(b"".join(path.read_bytes() for path in sources))


def _iter_linked_definitions(module: ModuleType, seen: set[ModuleType]) -> Iterator[bytes]:
    """Yield what may be built into a module's compiled code, from whichever folder it comes.

    That is the module's source and the values of its constants, and the same for each module that
    it imports whole or takes a compiled function from. Those in `seen` are passed over.
    """
    seen.add(module)
    yield _read_source(module)
    package = module.__name__.partition(".")[0]
    for name, value in list(vars(module).items()):
        origin = inspect.getmodule(value) if callable(value) or inspect.ismodule(value) else None
        if name.isupper() and isinstance(value, int | float | tuple):
            yield repr(value).encode()
        elif name.isupper() and isinstance(value, np.ndarray):
            yield value.tobytes()
        elif origin is None or origin in seen or origin.__name__.partition(".")[0] != package:
            continue
        elif is_jitted(value) or (value is origin and not hasattr(origin, "__path__")):
            yield from _iter_linked_definitions(origin, seen)
        elif inspect.isfunction(value):  # It may emit the machine code of an intrinsic.
            yield _read_source(origin)


@functools.cache
def _read_source(module: ModuleType) -> bytes:
    """Return the contents of a module's file."""
    return Path(inspect.getfile(module)).read_bytes()


class _FaultTolerantCache(FunctionCache):  # type: ignore[misc]
    """numba's cache of one function, changed so that a failure to read or write it is a miss.

    Unpickling a damaged file can raise almost anything, so every exception is caught.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _ChecksummedCacheFiles(self._cache_file)
        cache_status.folder = cache_status.folder or self.cache_path

    def has_entries(self) -> bool:
        """Return whether any code has been saved for the function's present source."""
        try:
            return bool(self._cache_file.keys())
        except Exception:
            return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the code cached for `signature` on numba's target `context`, or None."""
        try:
            return super().load_overload(signature, context)
        except Exception:
            cache_status.damaged += 1
        # Saving reads the index first, so a damaged one must go for the new code to be kept.
        with contextlib.suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Cache `result`, the code compiled for `signature`, or note why that failed."""
        try:
            super().save_overload(signature, result)
        except Exception as error:
            cache_status.write_error = getattr(error, "strerror", None) or str(error)


class _ChecksummedCacheFiles:
    """A wrapper of numba's cache files that stores each entry's key and a checksum with its code.

    The checksum is needed because damaged machine code would crash the process. The key is needed
    because numba writes its index file first, so after a full disk the index can point to an older
    entry's data file.

    `files` is numba's object that reads and writes those files. An *entry* is one compiled version
    of a function, and its *key* is what numba looks it up by, which includes the argument types.
    """

    def __init__(self, files: Any) -> None:
        self._files = files

    def flush(self) -> None:
        """Discard every cached entry."""
        self._files.flush()

    def keys(self) -> list[Any]:
        """Return the key of every cached entry."""
        return list(self._files._load_index())

    def save(self, key: Any, entry: Any) -> None:
        pickled = serialize.dumps(entry)
        self._files.save(key, (key, zlib.crc32(pickled), pickled))

    def load(self, key: Any) -> Any:
        """Return the entry saved under `key`, or None. Raise UnpicklingError if it is damaged."""
        stored = self._files.load(key)
        if stored is None:
            return None
        stored_key, checksum, pickled = stored
        if stored_key != key or checksum != zlib.crc32(pickled):
            raise pickle.UnpicklingError("the cached code is damaged")
        return pickle.loads(pickled)
