"""HashLife's base case: a rule compiled to vector code that steps a square of 64 x 64 cells.

The square is 4 x 4 leaves, and a leaf is 16 rows of 16 bits. Transposed as a 16 x 16 matrix of
those rows, it is 16 vectors of four 64-bit words, where vector j has the square's rows j, 16 + j,
32 + j and 48 + j. So the rows above and below a vector's are simply the vectors beside it.
Each generation spoils one more cell round the edge, which leaves the middle 32 x 32 after 16.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir

from glife.core import LIFE
from glife.core.families import Table, TwoState
from glife.core.families.neighbourhoods import MOORE, totalistic_counts

_SIDE = 16
_I16, _I32, _I64 = (ir.IntType(bits) for bits in (16, 32, 64))
_LEAF, _WORDS = ir.VectorType(_I16, _SIDE), ir.VectorType(_I64, 4)
_EITHER = 2  # In a truth table: a case that cannot occur.

# The address of row 0, the node, the address for four leaves, generations, and the first's phase.
SIGNATURE = ir.FunctionType(ir.VoidType(), [_I64] * 5)


class Kernel(NamedTuple):
    address: int
    owner: object  # The code is freed with it.


@functools.lru_cache(maxsize=64)
def compile_kernel(family: TwoState) -> Kernel:
    function = ir.Function(ir.Module(), SIGNATURE, "kernel")
    _write_kernel(function, family.phases)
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


class _Bits:
    """256 cells. Its operators write instructions."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    def _then(self, instruction: Callable[..., Any], *others: Any) -> "_Bits":
        return _Bits(self.builder, instruction(self.value, *others))

    def __and__(self, other: "_Bits") -> "_Bits":
        return self._then(self.builder.and_, other.value)

    def __or__(self, other: "_Bits") -> "_Bits":
        return self._then(self.builder.or_, other.value)

    def __xor__(self, other: "_Bits") -> "_Bits":
        return self._then(self.builder.xor, other.value)

    def __invert__(self) -> "_Bits":
        return self._then(self.builder.not_)

    def __lshift__(self, cells: int) -> "_Bits":
        return self._then(self.builder.shl, _WORDS(cells))

    def __rshift__(self, cells: int) -> "_Bits":
        return self._then(self.builder.lshr, _WORDS(cells))


class _Row:
    """As in circuit.glsl. LLVM drops the sums that a rule does not use."""

    def __init__(self, centre: _Bits) -> None:
        self.cells = west, self.centre, east = centre << 1, centre, centre >> 1
        self.sides1, self.sides2 = west ^ east, west & east
        self.all1, self.all2 = self.sides1 ^ centre, self.sides2 | (self.sides1 & centre)


def _next_row(table: Table, up: _Row, row: _Row, down: _Row) -> _Bits:
    if (counts := _counts(table.tobytes())) is None:
        return _decided(table, [*up.cells, *row.cells, *down.cells])
    odd = up.all1 ^ down.all1
    ones, carry = odd ^ row.sides1, (up.all1 & down.all1) | (odd & row.sides1)
    outer, inner = up.all2 ^ down.all2, carry ^ row.sides2
    twos = outer ^ inner
    if np.array_equal(table, LIFE.table):
        return twos & ((up.all2 | down.all2) ^ (carry | row.sides2)) & (ones | row.centre)
    both_outer, both_inner = up.all2 & down.all2, carry & row.sides2
    fours, eights = (both_outer ^ both_inner) | (outer & inner), both_outer & both_inner
    truth = np.zeros((16, 2), np.uint8)
    truth[counts[0], 0] = truth[counts[1], 1] = 1
    truth[9:] = _EITHER
    return _decided(truth.ravel(), [eights, fours, twos, ones, row.centre])


@functools.lru_cache(maxsize=2)
def _counts(table: bytes) -> tuple[list[int], list[int]] | None:
    return totalistic_counts(np.frombuffer(table, np.uint8), MOORE)


def _decided(truth: Table, inputs: list[_Bits]) -> _Bits:
    """A binary decision diagram. The first input is the highest bit of a place in `truth`."""

    @functools.cache
    def decide(outputs: bytes) -> _Bits:
        if 0 not in outputs or 1 not in outputs:
            return _Bits(inputs[0].builder, _WORDS(-(1 in outputs)))
        half = len(outputs) // 2
        low, high, bit = outputs[:half], outputs[half:], inputs[-half.bit_length()]
        if all(a + b != 1 for a, b in zip(low, high, strict=True)):
            return decide(bytes(map(min, low, high)))
        return (bit & decide(high)) | (~bit & decide(low))

    return decide(truth.tobytes())


def _write_kernel(function: Any, phases: tuple[Table, ...]) -> None:
    rows, node, out, generations, first_phase = function.args
    entry, test, end = (function.append_basic_block() for _ in range(3))
    builder = ir.IRBuilder(entry)

    def row_of(first: Any, number: Any, kind: Any) -> Any:
        return builder.inttoptr(builder.add(first, builder.shl(number, _I64(5))), kind.as_pointer())

    def child(parent: Any, down: int, across: int) -> Any:
        place = builder.gep(row_of(rows, parent, _I32), [_I32(2 * down + across)])
        return builder.zext(builder.load(place), _I64)

    leaves = [
        builder.load(row_of(rows, child(child(node, y // 2, x // 2), y % 2, x % 2), _LEAF), align=4)
        for y, x in itertools.product(range(4), repeat=2)
    ]
    start = [builder.bitcast(words, _WORDS) for words in _transposed(builder, leaves)]
    builder.branch(test)

    builder.position_at_end(test)
    square, done = [builder.phi(_WORDS) for _ in start], builder.phi(_I64)
    for phi, value in zip([*square, done], [*start, _I64(0)], strict=True):
        phi.add_incoming(value, entry)
    phase = builder.and_(builder.add(first_phase, done), _I64(len(phases) - 1))
    finished = builder.icmp_signed("==", done, generations)
    choice = builder.switch(builder.select(finished, _I64(-1), phase), end)
    for number, table in enumerate(phases):
        choice.add_case(_I64(number), body := function.append_basic_block())
        builder.position_at_end(body)
        later = [*_generation(builder, table, square), builder.add(done, _I64(1))]
        for phi, value in zip([*square, done], later, strict=True):
            phi.add_incoming(value, body)
        builder.branch(test)

    builder.position_at_end(end)
    leaves = _transposed(builder, [builder.bitcast(words, _LEAF) for words in square])
    for quarter, middle in enumerate((5, 6, 9, 10)):
        builder.store(leaves[middle], row_of(out, _I64(quarter), _LEAF), align=4)
    builder.ret_void()


def _generation(builder: Any, table: Table, square: list[Any]) -> list[Any]:
    above = _shuffled(builder, square[-1], square[-1], [3, 0, 1, 2])
    below = _shuffled(builder, square[0], square[0], [1, 2, 3, 0])
    rows = (_Row(_Bits(builder, words)) for words in (above, *square, below))
    up, row, later = next(rows), next(rows), []
    for down in rows:  # A row at a time, which keeps the sums in registers.
        later.append(_next_row(table, up, row, down).value)
        up, row = row, down
    return later


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """Each round trades one bit of a vector's number for one of a lane's, in one instruction."""
    lanes = np.arange(2 * _SIDE).reshape(2, 2, 2, 4)  # [vector of the pair, half, quarter, lane]
    halves, interleaved = lanes.transpose(1, 0, 2, 3), lanes.transpose(2, 1, 3, 0)
    vectors = list(vectors)
    for bit, picks in ((8, halves), (4, interleaved), (2, interleaved), (1, interleaved)):
        for low in (number for number in range(_SIDE) if not number & bit):
            pair = vectors[low], vectors[low + bit]
            vectors[low], vectors[low + bit] = (
                _shuffled(builder, pair[0], pair[1], pick.ravel().tolist()) for pick in picks
            )
    return vectors


def _shuffled(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(lanes))
