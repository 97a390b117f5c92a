"""The *kernel* that steps and counts bit-sliced boards on the processor, compiled by LLVM.

`slicing` explains groups, words, planes and phases, and `job` explains samples and borders. A word
is the processor's widest vector. A group has two *buffers*, for the even and the odd generations.
Each has the words of a board and its border, as [y, x, plane], and then those of one cell that is
always empty. A *patch* is the few cells that one turn of the innermost loop steps, which share the
sums along their rows.

Here `builder` is llvmlite's IRBuilder, and to *emit* is to generate the instructions for a value.
"""

import ctypes
import functools
from typing import Any, NamedTuple

from llvmlite import ir

from glife.core.rules.family import Family
from glife.engine.batches.slicing import SlicedCircuit, circuits_of
from glife.engine.cpu import vectors
from glife.engine.cpu.circuit import Circuit
from glife.engine.cpu.vectors import emit_array, emit_loop
from glife.engine.machine_code import INT32, INT64, Processor, compile_kernel, new_function
from glife.engine.rule_gates import live_plane_count

_COUNTED_AT_ONCE = 16  # The cells that are added together before they are added to a count.

_SUMMED_BITS = _COUNTED_AT_ONCE.bit_length() - 1
_MAX_COUNT_BITS = 31
_MAX_TALL_PATCH_INSTRUCTIONS = 60  # A larger circuit has no registers to spare for a tall patch.
_LANE_BITS = ir.VectorType(ir.IntType(1), 64)
_LANE_COUNTS = ir.VectorType(INT32, 64)


class KernelArguments(NamedTuple):
    """The arguments of a kernel. In a list of cells, each is an int64 offset into a buffer."""

    buffers: Any  # The address of the first group's buffers. The others follow them.
    groups: Any
    width: Any  # That of a board, without its border.
    height: Any
    border: Any  # The address of a list of pairs: a cell of the border, and the cell that it shows.
    border_length: Any  # In pairs, of which there must be one.
    generation: Any  # The present generation. Only its parity matters.
    samples: Any  # How many times to step by `interval` generations, and then count.
    interval: Any
    counts: Any  # The address of int32 counts, as [group, sample, board], or 0 to count nothing.
    # The address of a list of the board's cells, filled up with the empty one, and its length in
    # units of `_COUNTED_AT_ONCE`.
    counted: Any
    counted_length: Any
    count_bits: Any  # How many bits a count may need, which must be over `_SUMMED_BITS`.


class SliceKernel:
    """The kernel for one `family`, on boards whose height is a multiple of `max_patch_rows`."""

    counted_at_once = _COUNTED_AT_ONCE

    def __init__(self, family: Family, max_patch_rows: int, processor: Processor) -> None:
        self.group_size = INT64.width * vectors.lane_count(processor)
        self._kernel = compile_kernel(emit_kernel(family, max_patch_rows, processor), processor)
        argument_types = [ctypes.c_int64] * len(KernelArguments._fields)
        self._function = ctypes.CFUNCTYPE(None, *argument_types)(self._kernel.address)

    def run(self, **arguments: int) -> None:
        """Call the kernel with the fields of `KernelArguments`. This releases the GIL."""
        self._function(*KernelArguments(**arguments))


def emit_kernel(family: Family, max_patch_rows: int, processor: Processor) -> Any:
    """Return a kernel as an LLVM function."""
    signature = ir.FunctionType(ir.VoidType(), [INT64] * len(KernelArguments._fields))
    function = new_function(signature)
    _KernelEmitter(function, family, max_patch_rows, processor).emit()
    return function


class _KernelEmitter:
    """An emitter of the body of `function`."""

    def __init__(
        self, function: Any, family: Family, max_patch_rows: int, processor: Processor
    ) -> None:
        self._arguments = KernelArguments(*function.args)
        self._family = family
        self._circuits = circuits_of(family, lut3=vectors.has_lut3(processor))
        is_small = self._circuits[0].instruction_count <= _MAX_TALL_PATCH_INSTRUCTIONS
        self._patch_rows = max_patch_rows if is_small else family.alignment
        self._word_type = ir.VectorType(INT64, vectors.lane_count(processor))
        # The first block is kept for the arrays on the stack.
        self._builder = builder = ir.IRBuilder(function.append_basic_block())
        body = function.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        columns = builder.add(self._arguments.width, INT64(2))
        self._row_words = builder.mul(columns, INT64(family.plane_count))

    def emit(self) -> None:
        """Emit the whole kernel."""
        builder = self._builder
        arguments = self._arguments
        bordered_words = builder.mul(self._row_words, builder.add(arguments.height, INT64(2)))
        buffer_words = builder.add(bordered_words, INT64(self._family.plane_count))
        all_buffers = builder.inttoptr(arguments.buffers, self._word_type.as_pointer())
        all_counts = builder.inttoptr(arguments.counts, _LANE_COUNTS.as_pointer())
        is_counting = builder.icmp_unsigned("!=", arguments.counts, INT64(0))
        with (
            emit_loop(builder, arguments.groups) as group,
            emit_loop(builder, arguments.samples) as sample,
        ):

            def emit_buffer(generation: Any) -> Any:
                number = builder.add(builder.add(group, group), builder.and_(generation, INT64(1)))
                return builder.gep(all_buffers, [builder.mul(number, buffer_words)])

            first = builder.add(arguments.generation, builder.mul(sample, arguments.interval))
            with emit_loop(builder, arguments.interval) as done:
                generation = builder.add(first, done)
                front = emit_buffer(generation)
                back = emit_buffer(builder.not_(generation))
                self._emit_border(front)
                self._emit_generation(generation, front, back)
            with builder.if_then(is_counting):
                row = builder.add(builder.mul(group, arguments.samples), sample)
                counts = builder.gep(all_counts, [builder.mul(row, INT64(self._word_type.count))])
                buffer = emit_buffer(builder.add(first, arguments.interval))
                self._emit_store_counts(self._emit_count(buffer), counts)
        builder.ret_void()

    def _emit_listed_cell(self, buffer: Any, address: Any, index: Any) -> Any:
        """Emit a pointer to the first word of a cell, which is at `index` of a list of cells."""
        builder = self._builder
        offset = builder.load(builder.gep(builder.inttoptr(address, INT64.as_pointer()), [index]))
        return builder.gep(buffer, [offset])

    def _emit_border(self, buffer: Any) -> None:
        """Emit the copying of the cells across the joins into a buffer's border."""
        builder = self._builder
        border = self._arguments.border
        with emit_loop(builder, self._arguments.border_length) as pair:
            index = builder.add(pair, pair)
            target = self._emit_listed_cell(buffer, border, index)
            source = self._emit_listed_cell(buffer, border, builder.add(index, INT64(1)))
            for plane in map(INT64, range(self._family.plane_count)):
                word = builder.load(builder.gep(source, [plane]))
                builder.store(word, builder.gep(target, [plane]))

    def _emit_generation(self, generation: Any, front: Any, back: Any) -> None:
        """Emit one generation from the buffer `front` to `back`, with the circuit of its phase."""
        builder = self._builder
        if len(self._circuits) == 1:
            self._emit_patches(self._circuits[0], front, back)
            return
        with builder.if_else(builder.trunc(generation, ir.IntType(1))) as (if_odd, if_even):
            with if_odd:
                self._emit_patches(self._circuits[1], front, back)
            with if_even:
                self._emit_patches(self._circuits[0], front, back)

    def _emit_patches(self, circuit: Circuit, front: Any, back: Any) -> None:
        """Emit the loops that step every patch of a board with one circuit."""
        builder = self._builder
        planes = self._family.plane_count
        rows = self._patch_rows
        columns = self._family.alignment
        patches_down = builder.udiv(self._arguments.height, INT64(rows))
        patches_across = builder.udiv(self._arguments.width, INT64(columns))
        with emit_loop(builder, patches_down) as patch_row:
            top = builder.mul(patch_row, INT64(rows))
            row_starts = {
                y: builder.mul(builder.add(top, INT64(y + 1)), self._row_words)
                for y in range(-1, rows + 1)
            }
            front_rows = {y: builder.gep(front, [start]) for y, start in row_starts.items()}
            back_rows = {y: builder.gep(back, [row_starts[y]]) for y in range(rows)}
            with emit_loop(builder, patches_across) as patch_column:
                left = builder.mul(patch_column, INT64(columns * planes))

                def emit_pointer(row: Any, plane: int, x: int) -> Any:
                    return builder.gep(builder.gep(row, [left]), [INT64((x + 1) * planes + plane)])

                emitter = SlicedCircuit(
                    circuit,
                    lambda plane, x, y: builder.load(emit_pointer(front_rows[y], plane, x)),
                    lambda is_set: self._word_type(-is_set),
                    functools.partial(vectors.emit_boolean_gate, builder),
                )
                for y in range(rows):
                    for x in range(columns):
                        for plane, word in enumerate(emitter.emit_cell(x, y)):
                            builder.store(word, emit_pointer(back_rows[y], plane, x))

    def _emit_count(self, buffer: Any) -> Any:
        """Emit the counting of a buffer's live cells. Return an array with a word for each bit."""
        builder = self._builder
        arguments = self._arguments
        bits = emit_array(builder, self._word_type, _MAX_COUNT_BITS)
        carry = emit_array(builder, self._word_type, 1)
        with emit_loop(builder, arguments.count_bits) as bit:
            builder.store(self._word_type(0), builder.gep(bits, [bit]))
        with emit_loop(builder, arguments.counted_length) as turn:
            first = builder.mul(turn, INT64(_COUNTED_AT_ONCE))
            indices = [builder.add(first, INT64(place)) for place in range(_COUNTED_AT_ONCE)]
            cells = [self._emit_listed_cell(buffer, arguments.counted, index) for index in indices]
            carries = [self._emit_live(cell) for cell in cells]
            # Harley and Seal's method: full adders halve the words, one bit after another.
            for low_bit in range(_SUMMED_BITS):
                carries = self._emit_add_pairs(builder.gep(bits, [INT64(low_bit)]), carries)
            builder.store(carries[0], carry)
            with emit_loop(builder, builder.sub(arguments.count_bits, INT64(_SUMMED_BITS))) as bit:
                pointer = builder.gep(bits, [builder.add(bit, INT64(_SUMMED_BITS))])
                total = builder.load(pointer)
                addend = builder.load(carry)
                builder.store(builder.xor(total, addend), pointer)
                builder.store(builder.and_(total, addend), carry)
        return bits

    def _emit_live(self, cell: Any) -> Any:
        """Emit the word of the boards in which a cell is alive, given a pointer to its words."""
        builder = self._builder
        planes = range(live_plane_count(self._family))
        words = [builder.load(builder.gep(cell, [INT64(plane)])) for plane in planes]
        return functools.reduce(builder.or_, words)

    def _emit_add_pairs(self, pointer: Any, addends: list[Any]) -> list[Any]:
        """Emit the adding of some words to the one at `pointer`. Return a carry for each pair."""
        builder = self._builder
        total = builder.load(pointer)
        carries = []
        for one, other in zip(addends[::2], addends[1::2], strict=True):
            either = builder.xor(one, other)
            carries.append(builder.or_(builder.and_(one, other), builder.and_(either, total)))
            total = builder.xor(either, total)
        builder.store(total, pointer)
        return carries

    def _emit_store_counts(self, bits: Any, counts: Any) -> None:
        """Emit the storing of an int32 for each board at `counts`, from a word for each bit."""
        builder = self._builder
        lanes = self._word_type.count
        lane_words = builder.bitcast(bits, INT64.as_pointer())
        totals = emit_array(builder, _LANE_COUNTS, 1)
        highest_bit = builder.sub(self._arguments.count_bits, INT64(1))
        with emit_loop(builder, lanes) as lane:
            builder.store(_LANE_COUNTS(0), totals)
            with emit_loop(builder, self._arguments.count_bits) as done:
                bit = builder.sub(highest_bit, done)
                index = builder.add(builder.mul(bit, INT64(lanes)), lane)
                is_set = builder.bitcast(builder.load(builder.gep(lane_words, [index])), _LANE_BITS)
                total = builder.load(totals)
                doubled = builder.add(total, total)
                builder.store(builder.add(doubled, builder.zext(is_set, _LANE_COUNTS)), totals)
            builder.store(builder.load(totals), builder.gep(counts, [lane]), align=4)
