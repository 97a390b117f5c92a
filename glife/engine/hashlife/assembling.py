"""Writing a base case as LLVM's instructions, and compiling it for this processor."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from llvmlite import ir

I16, I32, I64 = (ir.IntType(bits) for bits in (16, 32, 64))
LEAF = ir.VectorType(I16, 16)

# The address of row 0, the node, the address for four leaves, steps, and the first one's phase.
SIGNATURE = ir.FunctionType(ir.VoidType(), [I64] * 5)


class Kernel(NamedTuple):
    address: int
    owner: object  # The code is freed with it.


class Bits:
    """256 cells. Its operators write instructions."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    def _then(self, instruction: Callable[..., Any], *others: Any) -> "Bits":
        return Bits(self.builder, instruction(self.value, *others))

    def __and__(self, other: "Bits") -> "Bits":
        return self._then(self.builder.and_, other.value)

    def __or__(self, other: "Bits") -> "Bits":
        return self._then(self.builder.or_, other.value)

    def __xor__(self, other: "Bits") -> "Bits":
        return self._then(self.builder.xor, other.value)

    def __invert__(self) -> "Bits":
        return self._then(self.builder.not_)

    def __lshift__(self, cells: int) -> "Bits":
        return self._then(self.builder.shl, self.value.type(cells))

    def __rshift__(self, cells: int) -> "Bits":
        return self._then(self.builder.lshr, self.value.type(cells))


def assembled(write: Callable[[Any], None]) -> Kernel:
    """`write` fills in a function."""
    function = ir.Function(ir.Module(), SIGNATURE, "kernel")
    write(function)
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), jit=True
    )
    # A context of its own, since numba may be using the global one on another thread.
    context = llvm.create_context()
    module = llvm.parse_assembly(str(function.module), context)
    compiler = llvm.create_mcjit_compiler(module, machine)
    return Kernel(compiler.get_function_address("kernel"), (compiler, context))


def load_leaves(builder: Any, rows: Any, node: Any) -> list[Any]:
    """The node's 4 x 4, row by row."""

    def child(parent: Any, down: int, across: int) -> Any:
        place = builder.gep(_row(builder, rows, parent, I32), [I32(2 * down + across)])
        return builder.zext(builder.load(place), I64)

    numbers = (
        child(child(node, y // 2, x // 2), y % 2, x % 2)
        for y, x in itertools.product(range(4), repeat=2)
    )
    return [builder.load(_row(builder, rows, number, LEAF), align=4) for number in numbers]


def store_leaves(builder: Any, out: Any, leaves: list[Any]) -> None:
    for quarter, leaf in enumerate(leaves):
        builder.store(leaf, _row(builder, out, I64(quarter), LEAF), align=4)
    builder.ret_void()


def stepped(
    builder: Any,
    start: list[Any],
    count: Any,
    first_phase: Any,
    phases: Sequence[Callable[[list[Any]], list[Any]]],
) -> list[Any]:
    """The vectors after `count` steps, which take the phases in turn."""
    function, entry = builder.function, builder.block
    test, end = (function.append_basic_block() for _ in range(2))
    builder.branch(test)
    builder.position_at_end(test)
    square, done = [builder.phi(vector.type) for vector in start], builder.phi(I64)
    for phi, value in zip([*square, done], [*start, I64(0)], strict=True):
        phi.add_incoming(value, entry)
    phase = builder.and_(builder.add(first_phase, done), I64(len(phases) - 1))
    finished = builder.icmp_signed("==", done, count)
    choice = builder.switch(builder.select(finished, I64(-1), phase), end)
    for number, step in enumerate(phases):
        choice.add_case(I64(number), body := function.append_basic_block())
        builder.position_at_end(body)
        for phi, value in zip(
            [*square, done], [*step(square), builder.add(done, I64(1))], strict=True
        ):
            phi.add_incoming(value, body)
        builder.branch(test)
    builder.position_at_end(end)
    return square


def shuffled(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(I32, len(lanes))(lanes))


def _row(builder: Any, first: Any, number: Any, kind: Any) -> Any:
    return builder.inttoptr(builder.add(first, builder.shl(number, I64(5))), kind.as_pointer())
