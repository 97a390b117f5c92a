"""Atomic operations on an item of a one-dimensional array of integers, for compiled code.

A thread that *acquires* a value sees everything that the thread which *released* it had written
before. x86 gives that to every load and store, but ARM only to those that ask for it. No index is
checked, and none may be negative.

Importing this module loads numba. It passes each `_define_` function its own `typing_context`, and
the types of the other arguments.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

_FULL_SYSTEM = 15  # The only operand of ARM's instruction ISB.


def _emit_item_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit a pointer to an item. The first two `arguments` are the array and the index."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _define_load_acquire(typing_context: Any, array: Any, index: Any) -> Any:
    """Define `load_acquire(array, index)` for numba: return the item."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _emit_item_pointer(context, builder, signature, arguments)
        return builder.load_atomic(pointer, "acquire", align=array.dtype.bitwidth // 8)

    return array.dtype(array, types.intp), emit


def _define_store_release(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """Define `store_release(array, index, value)` for numba: set the item."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _emit_item_pointer(context, builder, signature, arguments)
        builder.store_atomic(arguments[2], pointer, "release", align=array.dtype.bitwidth // 8)

    return types.void(array, types.intp, array.dtype), emit


def _define_compare_and_swap(
    typing_context: Any, array: Any, index: Any, expected: Any, value: Any
) -> Any:
    """Define `compare_and_swap(array, index, expected, value)` for numba.

    It sets the item to `value` if it is `expected`, and returns whether it was. If so, it both
    acquires and releases.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _emit_item_pointer(context, builder, signature, arguments)
        outcome = builder.cmpxchg(pointer, arguments[2], arguments[3], "acq_rel", "monotonic")
        return builder.extract_value(outcome, 1)

    return types.boolean(array, types.intp, array.dtype, array.dtype), emit


def _fetch_definition(operation: str) -> Callable[..., Any]:
    """Return the definition of `fetch_add` or `fetch_or`, by LLVM's name for the operation.

    Each takes an array, an index and an operand. It updates that item and returns its old value,
    and it both acquires and releases.
    """

    def define(typing_context: Any, array: Any, index: Any, operand: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = _emit_item_pointer(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, pointer, arguments[2], "acq_rel")

        return array.dtype(array, types.intp, array.dtype), emit

    return define


def _define_spin_pause(typing_context: Any) -> Any:
    """Define `spin_pause()` for numba: rest for some tens of nanoseconds, in a loop that waits."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def call(name: str, *operands: Any) -> None:
            function_type = ir.FunctionType(ir.VoidType(), [each.type for each in operands])
            function = cgutils.get_or_insert_function(builder.module, function_type, name)
            builder.call(function, operands)

        if builder.module.triple.startswith("x86"):
            call("llvm.x86.sse2.pause")
        elif builder.module.triple.startswith(("aarch64", "arm64")):
            call("llvm.aarch64.isb", ir.IntType(32)(_FULL_SYSTEM))

    return types.void(), emit


# Only compiled code can call these.
load_acquire: Callable[[NDArray[Any], int], Any] = intrinsic(_define_load_acquire)
store_release: Callable[[NDArray[Any], int, Any], None] = intrinsic(_define_store_release)
compare_and_swap: Callable[[NDArray[Any], int, Any, Any], bool] = intrinsic(
    _define_compare_and_swap
)
fetch_add: Callable[[NDArray[Any], int, int], int] = intrinsic(_fetch_definition("add"))
fetch_or: Callable[[NDArray[Any], int, int], int] = intrinsic(_fetch_definition("or"))
spin_pause: Callable[[], None] = intrinsic(_define_spin_pause)
