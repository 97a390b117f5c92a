"""How inner loops are compiled. Importing this loads numba, which takes a second."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

_F = TypeVar("_F", bound=Callable[..., Any])

# Nothing compiled allocates, so it can do without counting references, which costs a locked add.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}


def inlined(function: _F) -> _F:
    """For those that only compiled code calls. A call would copy some 70 words of arguments."""
    return cast(_F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def compiled(function: _F) -> _F:
    """For those that Python calls."""
    return cast(_F, _cached(function, functools.partial(numba.njit, **_OPTIONS)))


def callback(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """For one that compiled code calls by its `address`."""
    compiler = functools.partial(numba.cfunc, signature, _nrt=False, error_model="numpy")
    return lambda function: _cached(function, compiler)


def _cached(function: Callable[..., Any], compiler: Callable[..., Any]) -> Any:
    # numba's cache looks only at a function's own file, and would miss a change in what it calls.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename).parent):08x}"
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # No folder for a cache can be written.
        return compiler()(function)


@functools.cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(
        b"".join(map(Path.read_bytes, [Path(__file__), *sorted(folder.glob("*.py"))]))
    )
