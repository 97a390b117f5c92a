"""HashLife's base case: a *kernel*, compiled by LLVM for the rule, that steps a node of level 6.

A node of level n is a square of 2^n x 2^n bits. One of level 6 is 4 x 4 leaves, and a leaf is 16
rows of 16 bits. Nodes and leaves are the 32-byte rows of HashLife's *table*. A rule's *phase* is
the generation's parity if the rule strobes (B0), and otherwise 0. Here `builder` is always
llvmlite's IRBuilder, a *vector* is an LLVM value 256 bits wide, and to *emit* is to generate the
instructions for a value. A `family` is a parsed rule.

Under a two-state rule the node is 64 x 64 cells. Transposed as a 16 x 16 matrix of the leaves'
rows, it is 16 vectors of four 64-bit words, where vector j has the node's rows j, 16 + j, 32 + j
and 48 + j. So the rows above and below those of vector j are in vectors j - 1 and j + 1. Each
generation invalidates one more cell round the edge, which leaves the middle 32 x 32 after 16.

With more states, each cell's state is encoded as a *glyph* of 4 x 4 bits, so the node is 16 x 16
cells. One vector holds a bit *plane* of the node: one bit of each state, with a 16-bit lane for
each row. Within a lane, bit 4 * x + n is cell x of the nth leaf across, so that each leaf's bits
move into the plane with a single shift.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir

from glife.core import LIFE, Rule, family_of
from glife.core.rules.family import CENTRE_LAST, MultistateFamily, Offset, RuleTree, neighbour_bit
from glife.core.rules.multistate import HistoryOrSuper, Super
from glife.core.rules.two_state import MOORE, NextStateTable, TwoState, totalistic_counts
from glife.core.trees import glyphs
from glife.engine.gates import (
    emit_rule_tree,
    gate_count,
    history_neighbour_flags,
    next_history_states,
    next_super_states,
    super_neighbour_flags,
    union,
)

# The most Boolean gates to which a Golly rule tree is compiled. If it needs more, walking the tree
# for each cell is as quick.
_MAX_GATES = 3000

_LANES = 16  # The 16-bit lanes in a vector: one for each row of a leaf, or each leaf of a node.
_INT16 = ir.IntType(16)
_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
_LEAF_VECTOR = ir.VectorType(_INT16, _LANES)  # The type of a leaf, or of a plane.
_WORD_VECTOR = ir.VectorType(_INT64, 4)  # The type of four rows of a two-state node.

# A kernel's type. Its arguments are the address of the table's row 0, the node's row number, the
# address for the result's four leaves, the number of steps, and the phase of the first step. In one
# *step* a change can travel one bit, so a generation is one step, or four if cells are glyphs.
KERNEL_SIGNATURE = ir.FunctionType(ir.VoidType(), [_INT64] * 5)

_ROW_BYTES_LOG2 = 5  # A row of the table is 32 bytes.
_MIDDLE_LEAVES = (5, 6, 9, 10)  # The indices of the result among a node's 4 x 4 leaves.
_DONT_CARE = 2  # In a truth table, the value for a case that cannot occur.
_FIRST_BIT_OF_EACH_GLYPH = 0x1111  # A mask for one row of a leaf, which crosses four glyphs.


class BaseCase(NamedTuple):
    """A rule's kernel, and how to call it for steps that start in one phase."""

    address: int  # The address of the kernel's machine code.
    # The kernel's last argument: the phase, or for the kernel that walks a rule tree, the address
    # of its working memory.
    argument: int
    cell_level: int  # A cell is 2^this bits wide, and a generation is 2^this steps: 0 or 2.
    keep_alive: object  # The memory at those addresses is freed with this object.


class _Kernel(NamedTuple):
    """A kernel that LLVM has compiled."""

    address: int  # The address of its machine code.
    keep_alive: object  # The code is freed with this object.


def base_case_for(rule: Rule, phase: int) -> BaseCase:
    """Return the fastest base case for steps of this rule that start in this phase."""
    family = family_of(rule)
    if isinstance(family, TwoState):
        kernel = _compile_two_state(family)
        return BaseCase(kernel.address, phase, 0, kernel)
    if isinstance(family, HistoryOrSuper):
        kernel = _compile_history_or_super(family)
        return BaseCase(kernel.address, phase, glyphs.GLYPH_LEVEL, kernel)
    assert isinstance(family, MultistateFamily)
    if max(map(gate_count, family.rule_trees)) <= _MAX_GATES:
        kernel = _compile_rule_trees(family.rule_trees)
        return BaseCase(kernel.address, phase, glyphs.GLYPH_LEVEL, kernel)
    # Importing this module compiles its kernel, which takes a moment.
    from glife.engine.hashlife.tree_walk import make_workspace, tree_walk_kernel

    workspace = make_workspace(family, phase)
    return BaseCase(tree_walk_kernel.address, workspace.ctypes.data, glyphs.GLYPH_LEVEL, workspace)


# The parts that every kernel shares.


class _Bits:
    """A vector with one bit for each of 256 cells. Its operators emit LLVM instructions.

    A shift moves the bits within each element of the vector, and fills with zeros.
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


def _compile(emit_body: Callable[[Any], None]) -> _Kernel:
    """Compile a kernel for this processor. `emit_body` fills in the LLVM function it is given."""
    function = ir.Function(ir.Module(), KERNEL_SIGNATURE, "kernel")
    emit_body(function)
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), jit=True
    )
    # It needs a context of its own, since numba may be using the global one on another thread.
    context = llvm.create_context()
    module = llvm.parse_assembly(str(function.module), context)
    compiler = llvm.create_mcjit_compiler(module, machine)
    return _Kernel(compiler.get_function_address("kernel"), (compiler, context))


def _emit_load_leaves(builder: Any, rows: Any, node: Any) -> list[Any]:
    """Emit loads of a node's 4 x 4 leaves from the table at `rows`, and return them row by row."""

    def child(parent: Any, y: int, x: int) -> Any:
        field = builder.gep(_emit_row_pointer(builder, rows, parent, _INT32), [_INT32(2 * y + x)])
        return builder.zext(builder.load(field), _INT64)

    leaves = []
    for y, x in itertools.product(range(4), repeat=2):
        number = child(child(node, y // 2, x // 2), y % 2, x % 2)
        leaves.append(builder.load(_emit_row_pointer(builder, rows, number, _LEAF_VECTOR), align=4))
    return leaves


def _emit_return_leaves(builder: Any, out: Any, leaves: list[Any]) -> None:
    """Emit stores of the result's four leaves at the address `out`, and end the function."""
    for quarter, leaf in enumerate(leaves):
        builder.store(leaf, _emit_row_pointer(builder, out, _INT64(quarter), _LEAF_VECTOR), align=4)
    builder.ret_void()


def _emit_generation_loop(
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
    done = builder.phi(_INT64)
    loop_variables = [*vectors, done]
    for variable, value in zip(loop_variables, [*start, _INT64(0)], strict=True):
        variable.add_incoming(value, entry_block)
    phase = builder.and_(builder.add(first_phase, done), _INT64(len(step_by_phase) - 1))
    is_finished = builder.icmp_signed("==", done, generations)
    switch = builder.switch(builder.select(is_finished, _INT64(-1), phase), end_block)
    for number, emit_step in enumerate(step_by_phase):
        body_block = function.append_basic_block()
        switch.add_case(_INT64(number), body_block)
        builder.position_at_end(body_block)
        next_values = [*emit_step(vectors), builder.add(done, _INT64(1))]
        for variable, value in zip(loop_variables, next_values, strict=True):
            variable.add_incoming(value, body_block)
        builder.branch(test_block)
    builder.position_at_end(end_block)
    return vectors


def _emit_shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    """Emit a vector of the chosen `lanes`, which are numbered through `first` and then `second`."""
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(lanes))(lanes))


def _emit_row_pointer(builder: Any, rows: Any, number: Any, item_type: Any) -> Any:
    """Emit a pointer to `item_type`, for row `number` of the table at the address `rows`."""
    address = builder.add(rows, builder.shl(number, _INT64(_ROW_BYTES_LOG2)))
    return builder.inttoptr(address, item_type.as_pointer())


class _RowSums:
    """A row's cells with their west and east neighbours, and the bits of their horizontal sums.

    LLVM drops the sums that a rule does not use.
    """

    def __init__(self, west: _Bits, centre: _Bits, east: _Bits) -> None:
        self.cells = west, centre, east
        self.centre = centre
        # The ones and the twos of west + east.
        self.sides_ones = west ^ east
        self.sides_twos = west & east
        # The ones and the twos of west + centre + east.
        self.all_ones = self.sides_ones ^ centre
        self.all_twos = self.sides_twos | (self.sides_ones & centre)


def _emit_next_row(table: NextStateTable, above: _RowSums, row: _RowSums, below: _RowSums) -> _Bits:
    """Emit the next generation of `row`. `table` has the next state of each 3 x 3 neighbourhood."""
    counts = _birth_and_survival_counts(table.tobytes())
    if counts is None:
        return _emit_truth_table(table, [*above.cells, *row.cells, *below.cells])
    # Add up the eight neighbours, into the bits `ones` to `eights`.
    outer_ones = above.all_ones ^ below.all_ones
    ones = outer_ones ^ row.sides_ones
    carry = (above.all_ones & below.all_ones) | (outer_ones & row.sides_ones)
    outer_twos = above.all_twos ^ below.all_twos
    inner_twos = carry ^ row.sides_twos
    twos = outer_twos ^ inner_twos
    if np.array_equal(table, LIFE.table):  # Life needs fewer gates than the general case.
        two_or_three = twos & ((above.all_twos | below.all_twos) ^ (carry | row.sides_twos))
        return two_or_three & (ones | row.centre)
    outer_fours = above.all_twos & below.all_twos
    inner_fours = carry & row.sides_twos
    fours = (outer_fours ^ inner_fours) | (outer_twos & inner_twos)
    eights = outer_fours & inner_fours
    births, survivals = counts
    truth = np.zeros((16, 2), np.uint8)  # [neighbour count, centre]
    truth[births, 0] = 1
    truth[survivals, 1] = 1
    truth[9:] = _DONT_CARE
    return _emit_truth_table(truth.ravel(), [eights, fours, twos, ones, row.centre])


@functools.lru_cache(maxsize=2)
def _birth_and_survival_counts(table: bytes) -> tuple[list[int], list[int]] | None:
    """Return a rule's neighbour counts for birth and survival, or None if it is not totalistic.

    `table` has the next state of each 3 x 3 neighbourhood.
    """
    return totalistic_counts(np.frombuffer(table, np.uint8), MOORE)


def _emit_truth_table(truth: NextStateTable, inputs: list[_Bits]) -> _Bits:
    """Emit the function that looks up `inputs` in `truth`, as a binary decision diagram.

    The first input is the top bit of the index into `truth`.
    """
    builder = inputs[0].builder
    vector_type = inputs[0].vector.type

    @functools.cache
    def emit(outputs: bytes) -> _Bits:
        if 1 not in outputs:
            return _Bits(builder, vector_type(0))
        if 0 not in outputs:
            return _Bits(builder, vector_type(-1))
        half = len(outputs) // 2
        if_clear = outputs[:half]
        if_set = outputs[half:]
        # If no case is 0 in one half and 1 in the other, this input makes no difference.
        if all(one + other != 1 for one, other in zip(if_clear, if_set, strict=True)):
            return emit(bytes(map(min, if_clear, if_set)))
        bit = inputs[-half.bit_length()]
        return (bit & emit(if_set)) | (~bit & emit(if_clear))

    return emit(truth.tobytes())


# The kernel of a two-state rule.


@functools.lru_cache(maxsize=64)
def _compile_two_state(family: TwoState) -> _Kernel:
    """Compile the kernel of a two-state rule."""
    return _compile(functools.partial(_emit_two_state_kernel, family.phases))


def _emit_two_state_kernel(table_by_phase: tuple[NextStateTable, ...], function: Any) -> None:
    """Fill in an LLVM function with the kernel of a two-state rule.

    `table_by_phase` has the next state of each 3 x 3 neighbourhood, for each phase.
    """
    rows, node, out, generations, first_phase = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    leaves = _emit_load_leaves(builder, rows, node)
    start = [builder.bitcast(vector, _WORD_VECTOR) for vector in _emit_transpose(builder, leaves)]
    steps = [functools.partial(_emit_two_state_step, builder, table) for table in table_by_phase]
    end = _emit_generation_loop(builder, start, generations, first_phase, steps)
    leaves = _emit_transpose(builder, [builder.bitcast(vector, _LEAF_VECTOR) for vector in end])
    _emit_return_leaves(builder, out, [leaves[index] for index in _MIDDLE_LEAVES])


def _emit_two_state_step(builder: Any, table: NextStateTable, vectors: list[Any]) -> list[Any]:
    """Emit one generation of a transposed node's 16 vectors.

    `table` has the next state of each 3 x 3 neighbourhood.
    """
    before_first = _emit_shuffle(builder, vectors[-1], vectors[-1], [3, 0, 1, 2])
    after_last = _emit_shuffle(builder, vectors[0], vectors[0], [1, 2, 3, 0])
    centres = (_Bits(builder, vector) for vector in (before_first, *vectors, after_last))
    # Each row's sums are emitted only when it is reached, which keeps them in registers.
    rows = (_RowSums(centre << 1, centre, centre >> 1) for centre in centres)
    above = next(rows)
    row = next(rows)
    next_vectors = []
    for below in rows:
        next_vectors.append(_emit_next_row(table, above, row, below).vector)
        above = row
        row = below
    return next_vectors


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
            vectors[low] = _emit_shuffle(builder, first, second, shuffles[0].ravel().tolist())
            vectors[low + bit] = _emit_shuffle(builder, first, second, shuffles[1].ravel().tolist())
    return vectors


# The kernel of a rule with more states, whose generation can be written as gates.

# A function that emits the next generation of a node's planes.
_PlaneStep = Callable[[list[_Bits]], list[_Bits]]


@functools.lru_cache(maxsize=16)
def _compile_rule_trees(tree_by_phase: tuple[RuleTree, ...]) -> _Kernel:
    """Compile the kernel of a rule that has a small rule tree for each phase."""
    steps = [functools.partial(_emit_rule_tree_step, tree) for tree in tree_by_phase]
    plane_count = (tree_by_phase[0].states - 1).bit_length()
    return _compile(functools.partial(_emit_multistate_kernel, plane_count, steps))


@functools.lru_cache(maxsize=16)
def _compile_history_or_super(family: HistoryOrSuper) -> _Kernel:
    """Compile the kernel of a History or Super rule."""
    steps = [
        functools.partial(_emit_history_or_super_step, family, table)
        for table in family.base.phases
    ]
    return _compile(functools.partial(_emit_multistate_kernel, family.plane_count, steps))


def _emit_multistate_kernel(
    plane_count: int, step_by_phase: Sequence[_PlaneStep], function: Any
) -> None:
    """Fill in an LLVM function with a kernel that steps this many planes.

    `step_by_phase` has a function that emits one generation for each phase.
    """
    rows, node, out, steps, first_phase = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    start = _emit_planes_from_leaves(builder, _emit_load_leaves(builder, rows, node), plane_count)
    generations = builder.lshr(steps, _INT64(glyphs.GLYPH_LEVEL))

    def step_vectors(emit_step: _PlaneStep, vectors: list[Any]) -> list[Any]:
        next_planes = emit_step([_Bits(builder, vector) for vector in vectors])
        return [plane.vector for plane in next_planes]

    vector_steps = [functools.partial(step_vectors, emit_step) for emit_step in step_by_phase]
    end = _emit_generation_loop(builder, start, generations, first_phase, vector_steps)
    planes = [_Bits(builder, vector) for vector in end]
    leaves = [_emit_leaf_from_planes(planes, x, y) for y in (1, 2) for x in (1, 2)]
    _emit_return_leaves(builder, out, leaves)


def _emit_planes_from_leaves(builder: Any, leaves: list[Any], plane_count: int) -> list[Any]:
    """Emit the conversion of a node's 16 leaves of glyphs to planes, the lowest bit first."""

    @functools.cache
    def nibbles(column: int, nibble: int) -> _Bits:
        """Emit the low (0) or high (1) four bits of the states in one column of leaves."""
        lanes = list(range(nibble, 2 * _LANES, 4))
        upper = _emit_shuffle(builder, leaves[column], leaves[column + 4], lanes)
        lower = _emit_shuffle(builder, leaves[column + 8], leaves[column + 12], lanes)
        return _Bits(builder, _emit_shuffle(builder, upper, lower, list(range(_LANES))))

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
    states = _emit_shuffle(builder, low.vector, high.vector, lanes)
    complements = _emit_shuffle(builder, (low ^ occupied).vector, (high ^ occupied).vector, lanes)
    glyph_rows = [2 * y + lane for y in range(4) for lane in (0, 1, 8, 9)]
    return _emit_shuffle(builder, states, complements, glyph_rows)


def _emit_rule_tree_step(tree: RuleTree, planes: list[_Bits]) -> list[_Bits]:
    """Emit one generation of the planes, by the gates of a rule tree."""

    @functools.cache
    def plane_at(offset: Offset, plane: int) -> _Bits:
        dx, dy = offset
        if dy:
            return _emit_vertical_neighbours(plane_at((dx, 0), plane), dy)
        return _emit_horizontal_neighbours(planes[plane], dx)

    return emit_rule_tree(tree, plane_at)


def _emit_history_or_super_step(
    family: HistoryOrSuper, table: NextStateTable, planes: list[_Bits]
) -> list[_Bits]:
    """Emit one generation of the planes under a History or Super rule, such as LifeHistory.

    `table` has the next state of each 3 x 3 neighbourhood under the underlying two-state rule.
    """
    alive = [_emit_horizontal_neighbours(planes[0], dx) for dx in (-1, 0, 1)]
    rows = [
        _RowSums(*(_emit_vertical_neighbours(cells, dy) for cells in alive)) for dy in (-1, 0, 1)
    ]
    base_next_alive = _emit_next_row(table, *rows)
    offsets = [offset for offset in CENTRE_LAST if family.neighbours & neighbour_bit(offset)]

    def any_neighbour(flag: _Bits) -> _Bits:
        """Emit the cells that have a neighbour with this flag."""
        by_column = {dx: _emit_horizontal_neighbours(flag, dx) for dx in (-1, 0, 1)}
        by_row = {dy: union([by_column[x] for x, y in offsets if y == dy]) for dy in (-1, 0, 1)}
        return union([_emit_vertical_neighbours(cells, dy) for dy, cells in by_row.items()])

    if isinstance(family, Super):
        return next_super_states(
            planes, [*map(any_neighbour, super_neighbour_flags(planes))], base_next_alive
        )
    return next_history_states(
        planes, [*map(any_neighbour, history_neighbour_flags(planes))], base_next_alive
    )


def _emit_horizontal_neighbours(plane: _Bits, dx: int) -> _Bits:
    """Emit the plane of each cell's neighbour `dx` to the right, for a `dx` of -1, 0 or 1."""
    if not dx:
        return plane
    # The first cell of each leaf but the first. Its neighbour to the left is 11 bits higher.
    leaf_starts = _Bits(plane.builder, _LEAF_VECTOR(0b1110))
    if dx > 0:
        return (plane >> 4) | ((plane & leaf_starts) << 11)
    return (plane << 4) | ((plane >> 11) & leaf_starts)


def _emit_vertical_neighbours(plane: _Bits, dy: int) -> _Bits:
    """Emit the plane of each cell's neighbour `dy` below."""
    if not dy:
        return plane
    lanes = [(y + dy) % _LANES for y in range(_LANES)]
    return _Bits(plane.builder, _emit_shuffle(plane.builder, plane.vector, plane.vector, lanes))
