"""Single machine instructions that the engines' compiled code needs, and numba lacks.

Only compiled code can call them. numba passes each `_define_` function its own `typing_context`,
and the types of the other arguments. A *word* is an int64.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

_WORD_FUNCTION = types.int64(types.int64)


def _define_count_bits(typing_context: Any, word: Any) -> Any:
    """Define `count_bits(word)` for numba: return how many bits are set."""
    return _WORD_FUNCTION, lambda _, builder, __, arguments: builder.ctpop(*arguments)


def _define_lowest_bit(typing_context: Any, word: Any) -> Any:
    """Define `lowest_bit(word)` for numba: return the index of the lowest set bit, or 64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(*arguments, ir.IntType(1)(0))

    return _WORD_FUNCTION, emit


def _define_highest_bit(typing_context: Any, word: Any) -> Any:
    """Define `highest_bit(word)` for numba: return the index of the highest set bit, or -1."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(ir.IntType(64)(63), builder.ctlz(*arguments, ir.IntType(1)(0)))

    return _WORD_FUNCTION, emit


def _define_address_of(typing_context: Any, array: Any) -> Any:
    """Define `address_of(array)` for numba: return the address of its first item, as a word."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, *arguments).data
        return builder.ptrtoint(data, ir.IntType(64))

    return types.int64(array), emit


def _define_prefetch(typing_context: Any, address: Any) -> Any:
    """Define `prefetch(address)` for numba: start loading a cache line, and do not wait for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        int32 = ir.IntType(32)
        pointer = builder.inttoptr(*arguments, ir.IntType(8).as_pointer())
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type, int32, int32, int32])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", (), function_type)
        for_reading, into_every_cache, as_data = int32(0), int32(3), int32(1)
        builder.call(function, [pointer, for_reading, into_every_cache, as_data])

    return types.void(types.int64), emit


def _define_call_address(typing_context: Any, address: Any, words: Any) -> Any:
    """Define `call_address(address, words)` for numba: call a C function of a tuple of words.

    It returns the function's result, which is a word.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [builder.extract_value(arguments[1], index) for index in range(len(words))]
        function_type = ir.FunctionType(ir.IntType(64), [value.type for value in values])
        return builder.call(builder.inttoptr(arguments[0], function_type.as_pointer()), values)

    return types.int64(types.int64, types.UniTuple(types.int64, len(words))), emit


count_bits: Callable[[int], int] = intrinsic(_define_count_bits)
lowest_bit: Callable[[int], int] = intrinsic(_define_lowest_bit)
highest_bit: Callable[[int], int] = intrinsic(_define_highest_bit)
address_of: Callable[[Any], int] = intrinsic(_define_address_of)
prefetch: Callable[[int], None] = intrinsic(_define_prefetch)
call_address: Callable[[int, tuple[int, ...]], int] = intrinsic(_define_call_address)
