"""How the core is compiled, and the few instructions that numba has no word for."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from glife.engine.hashlife.assembling import SIGNATURE

_F = TypeVar("_F", bound=Callable[..., Any])

# Nothing here allocates, so it can do without counting references, which costs a locked add.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def inlined(function: _F) -> _F:
    """For those that only compiled code calls. A call would copy some 70 words of arguments."""
    return cast(_F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def compiled(function: _F) -> _F:
    """For those that Python calls."""
    # numba's cache looks only at a function's own file, and would miss a change in what it calls.
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return cast(_F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No folder for a cache can be written.
        return cast(_F, numba.njit(**_OPTIONS)(function))


def callback(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """For one that compiled code calls by its `address`."""

    def compile_it(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_SOURCES:08x}"
        options = {"_nrt": False, "error_model": "numpy"}
        try:
            return numba.cfunc(signature, cache=True, **options)(function)
        except RuntimeError:
            return numba.cfunc(signature, **options)(function)

    return compile_it


def _prefetch(typing: Any, address: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = cgutils.voidptr_t, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        reading, kept_close, data = flag(0), flag(3), flag(1)
        place = builder.inttoptr(arguments[0], pointer)
        builder.call(instruction, [place, reading, kept_close, data])

    return types.void(types.int64), write


def _popcount(typing: Any, word: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), write


def _call_kernel(
    typing: Any, address: Any, rows: Any, node: Any, out: Any, generations: Any, phase: Any
) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.call(builder.inttoptr(arguments[0], SIGNATURE.as_pointer()), arguments[1:])

    return types.void(*[types.int64] * 6), write


prefetch: Callable[[int], None] = intrinsic(_prefetch)
popcount: Callable[[int], int] = intrinsic(_popcount)
call_kernel: Callable[[int, int, int, int, int, int], None] = intrinsic(_call_kernel)
