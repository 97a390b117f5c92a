"""Generating vector code with LLVM, for the kernels of HashLife and of the CPU engine.

A *kernel* is a compiled function that steps a square of cells. Here `builder` is always llvmlite's
IRBuilder, and to *emit* is to generate the instructions for a value. A rule's *phase* is the
generation's parity if the rule's period is 2, and otherwise 0.
"""

import functools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from llvmlite import ir

INT32 = ir.IntType(32)
INT64 = ir.IntType(64)


class Processor(NamedTuple):
    """A processor to compile for, in LLVM's terms."""

    triple: str  # Its architecture and operating system, such as "aarch64-unknown-linux-gnu".
    name: str  # Its model, such as "znver5".
    features: str  # What it has and lacks, such as "+avx2,-avx512f".

    def has(self, feature: str) -> bool:
        """Return whether the processor has a feature, such as "avx2"."""
        return f"+{feature}" in self.features.split(",")

    def target_machine(self) -> Any:
        """Return LLVM's code generator for this processor."""
        target = llvm.Target.from_triple(self.triple)
        return target.create_target_machine(cpu=self.name, features=self.features, jit=True)


@dataclass(frozen=True, eq=False)
class Kernel:
    """A kernel that LLVM has compiled. Its code is freed with this object."""

    address: int  # The address of its machine code.
    tables: object = None  # Any arrays whose addresses are in that code.


@functools.cache
def host_processor() -> Processor:
    """Return the processor that this program runs on."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten()
    return Processor(llvm.get_default_triple(), llvm.get_host_cpu_name(), features)


def new_function(signature: Any) -> Any:
    """Return an empty LLVM function of this type, in a module of its own."""
    return ir.Function(ir.Module(), signature, "kernel")


def compile_kernel(function: Any, processor: Processor, tables: object = None) -> Kernel:
    """Compile a finished LLVM function for `processor`, whose features this one must have."""
    # It needs a context of its own, since numba may be using the global one on another thread.
    context = llvm.create_context()
    module = llvm.parse_assembly(str(function.module), context)
    compiler = llvm.create_mcjit_compiler(module, processor.target_machine())
    kernel = Kernel(compiler.get_function_address(function.name), tables)
    # The garbage collector frees a cycle's objects in any order, and freeing the context before
    # the compiler would crash. So they belong to a finaliser, and never to a cycle.
    weakref.finalize(kernel, _free_code, compiler, context).atexit = False
    return kernel


def _free_code(compiler: Any, context: Any) -> None:
    """Free a kernel's machine code, and then the LLVM context that it was made in."""
    compiler.close()
    context.close()


def emit_shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    """Emit a vector of the chosen `lanes`, which are numbered through `first` and then `second`."""
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))


def emit_generation_loop(
    builder: Any,
    start: list[Any],
    generations: Any,
    first_phase: Any,
    step_by_phase: Sequence[Callable[[list[Any]], list[Any]]],
) -> list[Any]:
    """Emit a loop that advances the vectors `start` by `generations`, and return the final ones.

    `step_by_phase` has a function that emits one generation for each phase. They take turns,
    beginning with that of `first_phase`.
    """
    function = builder.function
    entry_block = builder.block
    test_block = function.append_basic_block()
    end_block = function.append_basic_block()
    builder.branch(test_block)
    builder.position_at_end(test_block)
    vectors = [builder.phi(vector.type) for vector in start]
    done = builder.phi(INT64)
    loop_variables = [*vectors, done]
    for variable, value in zip(loop_variables, [*start, INT64(0)], strict=True):
        variable.add_incoming(value, entry_block)
    phase = builder.and_(builder.add(first_phase, done), INT64(len(step_by_phase) - 1))
    is_finished = builder.icmp_signed("==", done, generations)
    switch = builder.switch(builder.select(is_finished, INT64(-1), phase), end_block)
    for number, emit_step in enumerate(step_by_phase):
        body_block = function.append_basic_block()
        switch.add_case(INT64(number), body_block)
        builder.position_at_end(body_block)
        next_values = [*emit_step(vectors), builder.add(done, INT64(1))]
        for variable, value in zip(loop_variables, next_values, strict=True):
            variable.add_incoming(value, builder.block)
        builder.branch(test_block)
    builder.position_at_end(end_block)
    return vectors
