"""HashLife's base case: a *kernel*, compiled by LLVM for the rule, that steps a node of level 6.

A node of level n is a square of 2^n x 2^n bits. One of level 6 is 4 x 4 leaves, and a leaf is 16
rows of 16 bits. Nodes and leaves are the 32-byte rows of HashLife's *table*. A rule's *phase* is
the generation's parity if the rule's period is 2, and otherwise 0. Here `builder` is always
llvmlite's IRBuilder, a *vector* is an LLVM value 256 bits wide, and to *emit* is to generate the
instructions for a value. A `family` is a parsed rule.

Under a two-state rule the node is 64 x 64 cells. Transposed as a 16 x 16 matrix of the leaves'
rows, it is 16 vectors of four 64-bit words, where vector j has the node's rows j, 16 + j, 32 + j
and 48 + j. So the rows above and below those of vector j are in vectors j - 1 and j + 1. Each
generation invalidates one more cell round the edge, which leaves the middle 32 x 32 after 16.
A node's corner is always at even coordinates, so a Margolus rule steps all nodes alike.

With more states, each cell's state is encoded as a *glyph* of 4 x 4 bits, so the node is 16 x 16
cells. One vector holds a bit *plane* of the node: one bit of each state, with a 16-bit lane for
each row. Within a lane, bit 4 * x + n is cell x of the nth leaf across, so that each leaf's bits
move into the plane with a single shift.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from glife.core import Rule, family_of
from glife.core.rules.family import Family, MultistateFamily
from glife.core.rules.margolus import Margolus
from glife.core.rules.two_state import TwoStateFamily
from glife.core.trees import glyphs
from glife.engine.gates import union
from glife.engine.machine_code import (
    INT32,
    INT64,
    Kernel,
    compile_kernel,
    emit_generation_loop,
    emit_shuffle,
    host_processor,
    new_function,
)
from glife.engine.margolus import right_columns
from glife.engine.rule_gates import (
    emit_generation,
    emit_margolus_row,
    emit_next_row,
    emit_row_partners,
    emit_row_sums,
    has_gates,
)

_LANES = 16  # The 16-bit lanes in a vector: one for each row of a leaf, or each leaf of a node.
_INT16 = ir.IntType(16)
_LEAF_VECTOR = ir.VectorType(_INT16, _LANES)  # The type of a leaf, or of a plane.
_WORD_VECTOR = ir.VectorType(INT64, 4)  # The type of four rows of a two-state node.

# A kernel's type. Its arguments are the address of the table's row 0, the node's row number, the
# address for the result's four leaves, the number of steps, and the phase of the first step. In one
# *step* a change can travel one bit, so a generation is one step, or four if cells are glyphs.
KERNEL_SIGNATURE = ir.FunctionType(ir.VoidType(), [INT64] * 5)

_ROW_BYTES_LOG2 = 5  # A row of the table is 32 bytes.
_MIDDLE_LEAVES = (5, 6, 9, 10)  # The indices of the result among a node's 4 x 4 leaves.
_FIRST_BIT_OF_EACH_GLYPH = 0x1111  # A mask for one row of a leaf, which crosses four glyphs.


class BaseCase(NamedTuple):
    """A rule's kernel, and how to call it for steps that start in one phase."""

    address: int  # The address of the kernel's machine code.
    # The kernel's last argument: the phase, or for the kernel that walks a rule tree, the address
    # of its working memory.
    argument: int
    cell_level: int  # A cell is 2^this bits wide, and a generation is 2^this steps: 0 or 2.
    keep_alive: object  # The memory at those addresses is freed with this object.


def base_case_for(rule: Rule, phase: int) -> BaseCase:
    """Return the fastest base case for steps of this rule that start in this phase."""
    family = family_of(rule)
    if isinstance(family, TwoStateFamily | Margolus):
        kernel = _compile_two_state(family)
        return BaseCase(kernel.address, phase, 0, kernel)
    if has_gates(family):
        kernel = _compile_multistate(family)
        return BaseCase(kernel.address, phase, glyphs.GLYPH_LEVEL, kernel)
    assert isinstance(family, MultistateFamily)
    # Importing this module compiles its kernel, which takes a moment.
    from glife.engine.hashlife.tree_walk import make_workspace, tree_walk_kernel

    workspace = make_workspace(family, phase)
    return BaseCase(tree_walk_kernel.address, workspace.ctypes.data, glyphs.GLYPH_LEVEL, workspace)


# The parts that every kernel shares.


class _Bits:
    """A vector with one bit for each of 256 cells. Its operators emit LLVM instructions.

    A shift moves the bits within each element of the vector, and fills with zeros. `across` and
    `down` are only for a plane of a multi-state node.
    """

    def __init__(self, builder: Any, vector: Any) -> None:
        self.builder = builder
        self.vector = vector

    def _emit(self, instruction: Callable[..., Any], *operands: Any) -> "_Bits":
        """Emit an instruction whose first operand is this vector, and return its result."""
        return _Bits(self.builder, instruction(self.vector, *operands))

    def __and__(self, other: "_Bits") -> "_Bits":
        return self._emit(self.builder.and_, other.vector)

    def __or__(self, other: "_Bits") -> "_Bits":
        return self._emit(self.builder.or_, other.vector)

    def __xor__(self, other: "_Bits") -> "_Bits":
        return self._emit(self.builder.xor, other.vector)

    def __invert__(self) -> "_Bits":
        return self._emit(self.builder.not_)

    def __lshift__(self, bits: int) -> "_Bits":
        return self._emit(self.builder.shl, self.vector.type(bits))

    def __rshift__(self, bits: int) -> "_Bits":
        return self._emit(self.builder.lshr, self.vector.type(bits))

    def across(self, dx: int) -> "_Bits":
        """Emit the plane of each cell's neighbour `dx` to the right, for a `dx` of -1, 0 or 1."""
        if not dx:
            return self
        # The first cell of each leaf but the first. Its neighbour to the left is 11 bits higher.
        leaf_starts = _Bits(self.builder, _LEAF_VECTOR(0b1110))
        if dx > 0:
            return (self >> 4) | ((self & leaf_starts) << 11)
        return (self << 4) | ((self >> 11) & leaf_starts)

    def down(self, dy: int) -> "_Bits":
        """Emit the plane of each cell's neighbour `dy` below."""
        if not dy:
            return self
        lanes = [(y + dy) % _LANES for y in range(_LANES)]
        return _Bits(self.builder, emit_shuffle(self.builder, self.vector, self.vector, lanes))


def _compile(emit_body: Callable[[Any], None]) -> Kernel:
    """Compile a kernel for this processor. `emit_body` fills in the LLVM function it is given."""
    function = new_function(KERNEL_SIGNATURE)
    emit_body(function)
    return compile_kernel(function, host_processor())


def _emit_load_leaves(builder: Any, rows: Any, node: Any) -> list[Any]:
    """Emit loads of a node's 4 x 4 leaves from the table at `rows`, and return them row by row."""

    def child(parent: Any, y: int, x: int) -> Any:
        field = builder.gep(_emit_row_pointer(builder, rows, parent, INT32), [INT32(2 * y + x)])
        return builder.zext(builder.load(field), INT64)

    leaves = []
    for y, x in itertools.product(range(4), repeat=2):
        number = child(child(node, y // 2, x // 2), y % 2, x % 2)
        leaves.append(builder.load(_emit_row_pointer(builder, rows, number, _LEAF_VECTOR), align=4))
    return leaves


def _emit_return_leaves(builder: Any, out: Any, leaves: list[Any]) -> None:
    """Emit stores of the result's four leaves at the address `out`, and end the function."""
    for quarter, leaf in enumerate(leaves):
        builder.store(leaf, _emit_row_pointer(builder, out, INT64(quarter), _LEAF_VECTOR), align=4)
    builder.ret_void()


def _emit_row_pointer(builder: Any, rows: Any, number: Any, item_type: Any) -> Any:
    """Emit a pointer to `item_type`, for row `number` of the table at the address `rows`."""
    address = builder.add(rows, builder.shl(number, INT64(_ROW_BYTES_LOG2)))
    return builder.inttoptr(address, item_type.as_pointer())


# The kernel of a two-state rule.


@functools.lru_cache(maxsize=64)
def _compile_two_state(family: TwoStateFamily | Margolus) -> Kernel:
    """Compile the kernel of a two-state rule."""
    return _compile(functools.partial(_emit_two_state_kernel, family))


def _emit_two_state_kernel(family: TwoStateFamily | Margolus, function: Any) -> None:
    """Fill in an LLVM function with the kernel of a two-state rule."""
    rows, node, out, generations, first_phase = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    leaves = _emit_load_leaves(builder, rows, node)
    start = [builder.bitcast(vector, _WORD_VECTOR) for vector in _emit_transpose(builder, leaves)]
    if isinstance(family, Margolus):
        emit_step = functools.partial(_emit_margolus_step, builder, family)
    else:
        emit_step = functools.partial(_emit_two_state_step, builder, family)
    steps = [functools.partial(emit_step, phase) for phase in range(family.period)]
    end = emit_generation_loop(builder, start, generations, first_phase, steps)
    leaves = _emit_transpose(builder, [builder.bitcast(vector, _LEAF_VECTOR) for vector in end])
    _emit_return_leaves(builder, out, [leaves[index] for index in _MIDDLE_LEAVES])


def _emit_two_state_step(
    builder: Any, family: TwoStateFamily, phase: int, vectors: list[Any]
) -> list[Any]:
    """Emit one generation of a transposed node's 16 vectors."""
    table = family.phases[phase]
    centres = _emit_with_outer_rows(builder, vectors)
    # Each row's sums are emitted only when it is reached, which keeps them in registers.
    rows = (emit_row_sums(centre << 1, centre, centre >> 1) for centre in centres)
    above = next(rows)
    row = next(rows)
    next_vectors = []
    for below in rows:
        next_vectors.append(emit_next_row(table, above, row, below).vector)
        above = row
        row = below
    return next_vectors


def _emit_margolus_step(
    builder: Any, family: Margolus, phase: int, vectors: list[Any]
) -> list[Any]:
    """Emit one generation of a transposed node's 16 vectors, under a Margolus rule."""
    is_right = _Bits(builder, _WORD_VECTOR(right_columns(phase)))
    rows = _emit_with_outer_rows(builder, vectors)
    partners = [emit_row_partners(row << 1, row >> 1, is_right) for row in rows]
    next_vectors = []
    for y in range(len(vectors)):
        is_lower = (y - phase) % 2 == 1
        own = 1 + y
        other = own - 1 if is_lower else own + 1
        block = rows[own], partners[own], rows[other], partners[other]
        next_row = emit_margolus_row(family.phases[phase], is_right, block, is_lower=is_lower)
        next_vectors.append(next_row.vector)
    return next_vectors


def _emit_with_outer_rows(builder: Any, vectors: list[Any]) -> list[_Bits]:
    """Emit the rows above a transposed node's first vector and below its last, and list all 18."""
    before_first = emit_shuffle(builder, vectors[-1], vectors[-1], [3, 0, 1, 2])
    after_last = emit_shuffle(builder, vectors[0], vectors[0], [1, 2, 3, 0])
    return [_Bits(builder, vector) for vector in (before_first, *vectors, after_last)]


def _emit_transpose(builder: Any, vectors: list[Any]) -> list[Any]:
    """Emit the transpose of 16 vectors of 16 lanes, in four rounds of pairwise shuffles."""
    lanes = np.arange(2 * _LANES).reshape(2, 2, 2, 4)  # [vector of the pair, half, quarter, lane]
    swap_halves = lanes.transpose(1, 0, 2, 3)
    interleave = lanes.transpose(2, 1, 3, 0)
    vectors = list(vectors)
    for bit, shuffles in ((8, swap_halves), (4, interleave), (2, interleave), (1, interleave)):
        for low in (number for number in range(_LANES) if not number & bit):
            first = vectors[low]
            second = vectors[low + bit]
            vectors[low] = emit_shuffle(builder, first, second, shuffles[0].ravel().tolist())
            vectors[low + bit] = emit_shuffle(builder, first, second, shuffles[1].ravel().tolist())
    return vectors


# The kernel of a rule with more states, whose generation can be written as gates.


@functools.lru_cache(maxsize=16)
def _compile_multistate(family: Family) -> Kernel:
    """Compile the kernel of a multi-state rule."""
    return _compile(functools.partial(_emit_multistate_kernel, family))


def _emit_multistate_kernel(family: Family, function: Any) -> None:
    """Fill in an LLVM function with the kernel of a multi-state rule."""
    rows, node, out, steps, first_phase = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    leaves = _emit_load_leaves(builder, rows, node)
    start = _emit_planes_from_leaves(builder, leaves, family.plane_count)
    generations = builder.lshr(steps, INT64(glyphs.GLYPH_LEVEL))

    def step_vectors(phase: int, vectors: list[Any]) -> list[Any]:
        next_planes = emit_generation(family, phase, [_Bits(builder, vector) for vector in vectors])
        return [plane.vector for plane in next_planes]

    vector_steps = [functools.partial(step_vectors, phase) for phase in range(family.period)]
    end = emit_generation_loop(builder, start, generations, first_phase, vector_steps)
    planes = [_Bits(builder, vector) for vector in end]
    leaves = [_emit_leaf_from_planes(planes, x, y) for y in (1, 2) for x in (1, 2)]
    _emit_return_leaves(builder, out, leaves)


def _emit_planes_from_leaves(builder: Any, leaves: list[Any], plane_count: int) -> list[Any]:
    """Emit the conversion of a node's 16 leaves of glyphs to planes, the lowest bit first."""

    @functools.cache
    def nibbles(column: int, nibble: int) -> _Bits:
        """Emit the low (0) or high (1) four bits of the states in one column of leaves."""
        lanes = list(range(nibble, 2 * _LANES, 4))
        upper = emit_shuffle(builder, leaves[column], leaves[column + 4], lanes)
        lower = emit_shuffle(builder, leaves[column + 8], leaves[column + 12], lanes)
        return _Bits(builder, emit_shuffle(builder, upper, lower, list(range(_LANES))))

    mask = _Bits(builder, _LEAF_VECTOR(_FIRST_BIT_OF_EACH_GLYPH))
    planes = []
    for plane in range(plane_count):
        nibble, bit = divmod(plane, 4)
        columns = [((nibbles(column, nibble) >> bit) & mask) << column for column in range(4)]
        planes.append(union(columns).vector)
    return planes


def _emit_leaf_from_planes(planes: list[_Bits], column: int, row: int) -> Any:
    """Emit the leaf of glyphs at this place among a node's 4 x 4, from the node's planes."""
    builder = planes[0].builder
    mask = _Bits(builder, _LEAF_VECTOR(_FIRST_BIT_OF_EACH_GLYPH))
    zero = _Bits(builder, _LEAF_VECTOR(0))
    bits = [(plane >> column) & mask for plane in planes]

    def pack_nibble(four_bits: list[_Bits]) -> _Bits:
        return union([zero, *(bit << place for place, bit in enumerate(four_bits))])

    low = pack_nibble(bits[:4])
    high = pack_nibble(bits[4:])
    occupied = union([union(bits) << place for place in range(4)])  # 15 for each state but 0.
    lanes = [4 * row + y + _LANES * nibble for y in range(4) for nibble in (0, 1)]
    states = emit_shuffle(builder, low.vector, high.vector, lanes)
    complements = emit_shuffle(builder, (low ^ occupied).vector, (high ^ occupied).vector, lanes)
    glyph_rows = [2 * y + lane for y in range(4) for lane in (0, 1, 8, 9)]
    return emit_shuffle(builder, states, complements, glyph_rows)
