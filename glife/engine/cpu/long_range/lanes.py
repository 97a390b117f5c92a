"""Vectors of 64 unsigned integers for compiled code, with one *lane* for each bit of a word.

LLVM splits each into as many of the processor's own vectors as it takes. A lane has the width of
the array that it came from, and its arithmetic wraps round. No index is checked.

Only compiled code can call these functions. numba passes each `_define_` function its own
`typing_context`, and the types of the other arguments.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from glife.engine.machine_code import INT32, INT64, emit_shuffle

LANES = 64

Lanes: TypeAlias = Any  # A vector, which exists only in compiled code.

_MASK = ir.VectorType(ir.IntType(1), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    """numba's type for a vector whose lanes have so many bits."""

    def __init__(self, bits: int) -> None:
        super().__init__(f"Lanes({bits})")
        self.bits = bits


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    """The instruction to numba to hold such a vector as one of LLVM's."""

    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.IntType(lanes.bits), LANES))


def _emit_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit a pointer to a vector. The first two `arguments` are the array and the index."""
    array_type = signature.args[0]
    data = context.make_array(array_type)(context, builder, arguments[0]).data
    vector_type = context.get_value_type(_LanesType(array_type.dtype.bitwidth))
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector_type.as_pointer())


def _define_load(typing_context: Any, array: Any, index: Any) -> Any:
    """Define `load(array, index)` for numba: return the items from that index on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_emit_pointer(context, builder, signature, arguments), align=1)

    return _LanesType(array.dtype.bitwidth)(array, types.int64), emit


def _define_store(typing_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Define `store(array, index, lanes)` for numba: set the items from that index on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _emit_pointer(context, builder, signature, arguments), align=1)

    return types.void(array, types.int64, lanes), emit


def _define_fill(typing_context: Any, array: Any, value: Any) -> Any:
    """Define `fill(array, value)` for numba: return lanes like the array's, each with the value."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector_type = context.get_value_type(signature.return_type)
        item = builder.trunc(arguments[1], vector_type.element)
        first = builder.insert_element(vector_type(None), item, INT32(0))
        return emit_shuffle(builder, first, first, [0] * LANES)

    return _LanesType(array.dtype.bitwidth)(array, types.int64), emit


def _define_add(typing_context: Any, one: Any, other: Any) -> Any:
    """Define `add(one, other)` for numba: return each lane's sum."""
    return one(one, other), lambda _, builder, __, arguments: builder.add(*arguments)


def _define_subtract(typing_context: Any, one: Any, other: Any) -> Any:
    """Define `subtract(one, other)` for numba: return each lane's difference."""
    return one(one, other), lambda _, builder, __, arguments: builder.sub(*arguments)


def _define_multiply(typing_context: Any, one: Any, other: Any) -> Any:
    """Define `multiply(one, other)` for numba: return each lane's product."""
    return one(one, other), lambda _, builder, __, arguments: builder.mul(*arguments)


def _define_where(typing_context: Any, word: Any, lanes: Any) -> Any:
    """Define `where(word, lanes)` for numba: keep the lanes whose bits are set, and zero others."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits, vector = arguments
        return builder.select(builder.bitcast(bits, _MASK), vector, vector.type(None))

    return lanes(types.int64, lanes), emit


def _define_at_most(typing_context: Any, one: Any, other: Any) -> Any:
    """Define `at_most(one, other)` for numba: return a word of the lanes where one <= other."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.icmp_unsigned("<=", *arguments), INT64)

    return types.int64(one, other), emit


def _define_count_equal(typing_context: Any, counts: Any, one: Any, other: Any) -> Any:
    """Define `count_equal(counts, one, other)` for numba: add 1 in the lanes where one == other."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, *compared = arguments
        return builder.sub(total, builder.sext(builder.icmp_unsigned("==", *compared), total.type))

    return counts(counts, one, other), emit


def _running_sum_definition(step: int) -> Callable[..., Any]:
    """Return the definition of a running sum in which each lane adds the one `step` before it."""

    def define(typing_context: Any, lanes: Any, previous: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            sums, previous_sums = arguments
            zeros = sums.type(None)
            # Sklansky's scan: the second half of each span adds the end of the first. Most of its
            # shuffles stay within one of the processor's vectors, unlike those of whole shifts.
            half = step
            while half < LANES:
                sources = [
                    lane // half * half - step + lane % step if lane & half else LANES + lane
                    for lane in range(LANES)
                ]
                sums = builder.add(sums, emit_shuffle(builder, sums, zeros, sources))
                half *= 2
            ends = [LANES - step + lane % step for lane in range(LANES)]
            return builder.add(sums, emit_shuffle(builder, previous_sums, zeros, ends))

        return lanes(lanes, previous), emit

    return define


load: Callable[[NDArray[Any], int], Lanes] = intrinsic(_define_load)
store: Callable[[NDArray[Any], int, Lanes], None] = intrinsic(_define_store)
fill: Callable[[NDArray[Any], int], Lanes] = intrinsic(_define_fill)
add: Callable[[Lanes, Lanes], Lanes] = intrinsic(_define_add)
subtract: Callable[[Lanes, Lanes], Lanes] = intrinsic(_define_subtract)
multiply: Callable[[Lanes, Lanes], Lanes] = intrinsic(_define_multiply)
where: Callable[[int, Lanes], Lanes] = intrinsic(_define_where)
at_most: Callable[[Lanes, Lanes], int] = intrinsic(_define_at_most)
count_equal: Callable[[Lanes, Lanes, Lanes], Lanes] = intrinsic(_define_count_equal)
# Each of these takes some lanes and its own result for the lanes before them, which it continues.
running_sum: Callable[[Lanes, Lanes], Lanes] = intrinsic(_running_sum_definition(1))
alternate_running_sum: Callable[[Lanes, Lanes], Lanes] = intrinsic(_running_sum_definition(2))
