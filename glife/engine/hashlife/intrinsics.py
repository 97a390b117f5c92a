"""The few instructions that numba has no word for."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from glife.engine.hashlife.assembling import SIGNATURE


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
