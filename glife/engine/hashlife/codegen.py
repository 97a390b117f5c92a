"""HashLife's base case: a rule compiled to vector code that steps a square of 64 x 64 cells.

The square is 4 x 4 leaves, and a leaf is 16 rows of 16 bits. Transposed as a 16 x 16 matrix of
those rows, it is 16 vectors of four 64-bit words, where vector j has the square's rows j, 16 + j,
32 + j and 48 + j. So the rows above and below a vector's are simply the vectors beside it.
Each generation spoils one more cell round the edge, which leaves the middle 32 x 32 after 16.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir

from glife.core import LIFE
from glife.core.rules.family import CENTRE_LAST, Decisions, Offset, weight
from glife.core.rules.multistate import HistoryLike, Super
from glife.core.rules.two_state import MOORE, Table, TwoState, totalistic_counts
from glife.core.trees import glyphs
from glife.engine.gates import history_flags, next_history, next_super, super_flags, through_gates

# Writing a base case as LLVM's instructions, and compiling it for this processor.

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


_SIDE = 16
_WORDS = ir.VectorType(I64, 4)
_EITHER = 2  # In a truth table: a case that cannot occur.


@functools.lru_cache(maxsize=64)
def compile_kernel(family: TwoState) -> Kernel:
    return assembled(functools.partial(_write_kernel, family.phases))


class Row:
    """Cells with their neighbours on each side, as in circuit.glsl. LLVM drops the unused sums."""

    def __init__(self, west: Bits, centre: Bits, east: Bits) -> None:
        self.cells, self.centre = (west, centre, east), centre
        self.sides1, self.sides2 = west ^ east, west & east
        self.all1, self.all2 = self.sides1 ^ centre, self.sides2 | (self.sides1 & centre)


def next_row(table: Table, up: Row, row: Row, down: Row) -> Bits:
    """The cells of `row` that this two-state table makes alive."""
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


def _decided(truth: Table, inputs: list[Bits]) -> Bits:
    """A binary decision diagram. The first input is the highest bit of a place in `truth`."""

    @functools.cache
    def decide(outputs: bytes) -> Bits:
        if 0 not in outputs or 1 not in outputs:
            return Bits(inputs[0].builder, inputs[0].value.type(-(1 in outputs)))
        half = len(outputs) // 2
        low, high, bit = outputs[:half], outputs[half:], inputs[-half.bit_length()]
        if all(a + b != 1 for a, b in zip(low, high, strict=True)):
            return decide(bytes(map(min, low, high)))
        return (bit & decide(high)) | (~bit & decide(low))

    return decide(truth.tobytes())


def _write_kernel(phases: tuple[Table, ...], function: Any) -> None:
    rows, node, out, generations, first_phase = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    leaves = load_leaves(builder, rows, node)
    start = [builder.bitcast(words, _WORDS) for words in _transposed(builder, leaves)]
    steps = [functools.partial(_generation, builder, table) for table in phases]
    square = stepped(builder, start, generations, first_phase, steps)
    leaves = _transposed(builder, [builder.bitcast(words, LEAF) for words in square])
    store_leaves(builder, out, [leaves[middle] for middle in (5, 6, 9, 10)])


def _generation(builder: Any, table: Table, square: list[Any]) -> list[Any]:
    above = shuffled(builder, square[-1], square[-1], [3, 0, 1, 2])
    below = shuffled(builder, square[0], square[0], [1, 2, 3, 0])
    centres = (Bits(builder, words) for words in (above, *square, below))
    rows = (Row(centre << 1, centre, centre >> 1) for centre in centres)
    up, row, later = next(rows), next(rows), []
    for down in rows:  # A row at a time, which keeps the sums in registers.
        later.append(next_row(table, up, row, down).value)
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
                shuffled(builder, pair[0], pair[1], pick.ravel().tolist()) for pick in picks
            )
    return vectors


# HashLife's base case for a rule with more states, whose step can be written as gates.
#
# A cell is a glyph of 4 x 4 bits, so the base square has 16 x 16 cells, and one vector holds a
# plane
# of it, with a lane for each row. Within a lane, bit 4 * x + n is cell x of the nth leaf across,
# which is where a glyph has it already.

_FIRST_BITS = 0x1111  # Of each glyph in a row.


@functools.lru_cache(maxsize=16)
def compile_gated(trees: tuple[Decisions, ...]) -> Kernel:
    """The base case of a rule that has a small decision tree for each phase."""
    steps = [functools.partial(_tree_generation, tree) for tree in trees]
    return assembled(
        functools.partial(_write_gated_kernel, (trees[0].states - 1).bit_length(), steps)
    )


@functools.lru_cache(maxsize=16)
def compile_history(family: HistoryLike) -> Kernel:
    """The base case of a History or Super rule."""
    steps = [functools.partial(_history_generation, family, table) for table in family.base.phases]
    return assembled(functools.partial(_write_gated_kernel, family.planes, steps))


def _write_gated_kernel(
    count: int, generation_by_phase: Sequence[Callable[[list[Bits]], list[Bits]]], function: Any
) -> None:
    rows, node, out, steps, first_phase = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    start = _planes(builder, load_leaves(builder, rows, node), count)
    generations = builder.lshr(steps, I64(glyphs.SHIFT))

    def step(generation: Callable[[list[Bits]], list[Bits]], vectors: list[Any]) -> list[Any]:
        return [plane.value for plane in generation([Bits(builder, vector) for vector in vectors])]

    phases = [functools.partial(step, generation) for generation in generation_by_phase]
    planes = [
        Bits(builder, plane) for plane in stepped(builder, start, generations, first_phase, phases)
    ]
    store_leaves(builder, out, [_leaf(planes, x, y) for y in (1, 2) for x in (1, 2)])


def _planes(builder: Any, leaves: list[Any], count: int) -> list[Any]:
    @functools.cache
    def halves(across: int, half: int) -> Bits:
        """The low or the high halves of the states, in one column of leaves."""
        lanes = [*range(half, 32, 4)]
        pairs = [shuffled(builder, leaves[n], leaves[n + 4], lanes) for n in (across, across + 8)]
        return Bits(builder, shuffled(builder, pairs[0], pairs[1], [*range(16)]))

    first = Bits(builder, LEAF(_FIRST_BITS))
    parts = (
        [(halves(n, bit // 4) >> bit % 4 & first) << n for n in range(4)] for bit in range(count)
    )
    return [_union(plane).value for plane in parts]


def _tree_generation(tree: Decisions, planes: list[Bits]) -> list[Bits]:
    @functools.cache
    def bit_of(offset: Offset, plane: int) -> Bits:
        dx, dy = offset
        return _from_row(bit_of((dx, 0), plane), dy) if dy else _from_column(planes[plane], dx)

    return through_gates(tree, bit_of)


def _history_generation(family: HistoryLike, table: Table, planes: list[Bits]) -> list[Bits]:
    alive = [_from_column(planes[0], dx) for dx in (-1, 0, 1)]
    rows = (Row(*(_from_row(cells, dy) for cells in alive)) for dy in (-1, 0, 1))
    verdict = next_row(table, *rows)
    offsets = [offset for offset in CENTRE_LAST if family.neighbours & weight(offset)]

    def spread(flag: Bits) -> Bits:
        """The cells that have a neighbour with this flag."""
        columns = {dx: _from_column(flag, dx) for dx in (-1, 0, 1)}
        by_row = {dy: _union([columns[x] for x, y in offsets if y == dy]) for dy in (-1, 0, 1)}
        return _union([_from_row(cells, dy) for dy, cells in by_row.items()])

    if isinstance(family, Super):
        return next_super(planes, [*map(spread, super_flags(planes))], verdict)
    return next_history(planes, [*map(spread, history_flags(planes))], verdict)


def _from_column(plane: Bits, dx: int) -> Bits:
    """Each cell's neighbour `dx` to the right, which is -1, 0 or 1."""
    turning = Bits(plane.builder, LEAF(0b1110))  # The cells whose neighbour is in another leaf.
    if dx > 0:
        return plane >> 4 | (plane & turning) << 11
    return plane << 4 | plane >> 11 & turning if dx else plane


def _from_row(plane: Bits, dy: int) -> Bits:
    """Each cell's neighbour `dy` below."""
    lanes = [(y + dy) % 16 for y in range(16)]
    builder = plane.builder
    return Bits(builder, shuffled(builder, plane.value, plane.value, lanes)) if dy else plane


def _leaf(planes: list[Bits], across: int, down: int) -> Any:
    builder = planes[0].builder
    first, nothing = Bits(builder, LEAF(_FIRST_BITS)), Bits(builder, LEAF(0))
    bits = [plane >> across & first for plane in planes]
    low, high = (
        _union([nothing, *(b << n for n, b in enumerate(bits[at : at + 4]))]) for at in (0, 4)
    )
    taken = _union([_union(bits) << n for n in range(4)])
    lanes = [4 * down + y + 16 * half for y in range(4) for half in (0, 1)]
    states = shuffled(builder, low.value, high.value, lanes)
    complements = shuffled(builder, (low ^ taken).value, (high ^ taken).value, lanes)
    return shuffled(
        builder, states, complements, [2 * y + n for y in range(4) for n in (0, 1, 8, 9)]
    )


def _union(parts: list[Bits]) -> Bits:
    return functools.reduce(operator.or_, parts)
