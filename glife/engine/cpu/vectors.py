"""Stepping a frame of 64 x 64 cells in vector registers: a rule's circuits as LLVM instructions.

A *vector* has a 64-bit *lane* for each of several rows of one bit *plane*. In *row order* a vector
has consecutive rows. For stepping, the rows are *interleaved*: of n vectors, lane k of vector j has
row k * n + j. Then the rows above and below those of a vector are simply the vectors before and
after it, and only the first and the last need their lanes moved. As n is even, a vector's rows are
all even or all odd. What lies beyond the frame is taken to be empty. That may be wrong, but the
error takes more than a pass to cross the halo.

A *band* is 8 rows. If all of a frame's cells are in two neighbouring bands, as a lone glider's are,
it is enough to step a *window* of four bands, since nothing can spread further in a pass.

Here `builder` is llvmlite's IRBuilder, and to *emit* is to generate the instructions for a value.
A rule has a circuit for each *phase*: two if its period is 2, and otherwise one.
"""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from llvmlite import ir

from glife.engine.cpu.circuit import Circuit, Gate
from glife.engine.cpu.layout import FRAME, HALO
from glife.engine.machine_code import INT32, INT64, Processor, emit_generation_loop, emit_shuffle

Planes = list[list[Any]]  # A frame's vectors, as [plane][vector].

# The most instructions to which a generation is unrolled. A larger circuit loops over the vectors,
# since it would overflow the registers and the cache of decoded instructions.
_MAX_UNROLLED_INSTRUCTIONS = 700
_BANDS = FRAME // HALO
_WINDOW_BANDS = 4
# With fewer vectors to a plane, a window's gates would wait for each other, and gain nothing.
_MIN_VECTORS_FOR_WINDOW = 16


class GenerationCounter(Protocol):
    """An emitter of the counting of a frame's cells, after each generation."""

    counted: list[Any]  # The cells that count, as a plane in row order.

    def emit_generation(self, planes: Planes, counted: list[Any]) -> None:
        """Emit the count of some rows. `counted` has the same rows, in the same order."""


def lane_count(processor: Processor) -> int:
    """Return the 64-bit lanes in the processor's widest vectors. SSE2 and NEON have two."""
    if processor.has("avx512f"):
        return 8
    return 4 if processor.has("avx2") else 2


def has_lut3(processor: Processor) -> bool:
    """Return whether the processor does any Boolean function of three vectors at once."""
    return processor.has("avx512f")


def emit_array(builder: Any, item_type: Any, length: int) -> Any:
    """Emit room on the stack for `length` items, and return a pointer to the first."""
    with builder.goto_entry_block():
        return builder.alloca(item_type, length)


def emit_store_planes(builder: Any, planes: Planes) -> Any:
    """Emit an array on the stack that holds these planes end to end, and return its pointer."""
    vectors = list(itertools.chain(*planes))
    array = emit_array(builder, vectors[0].type, len(vectors))
    for place, vector in enumerate(vectors):
        builder.store(vector, builder.gep(array, [INT64(place)]))
    return array


def emit_load_planes(builder: Any, array: Any, plane_count: int, count: int) -> Planes:
    """Emit loads of so many planes of `count` vectors, which lie end to end in an array."""
    return [
        [builder.load(builder.gep(array, [INT64(start + place)])) for place in range(count)]
        for start in range(0, plane_count * count, count)
    ]


@contextlib.contextmanager
def emit_loop(builder: Any, count: Any) -> Iterator[Any]:
    """Repeat what the `with` block emits `count` times, at least once. Yield the loop's counter.

    `count` is an int, or an emitted value.
    """
    limit = INT64(count) if isinstance(count, int) else count
    before = builder.block
    body = builder.append_basic_block()
    after = builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    counter = builder.phi(INT64)
    counter.add_incoming(INT64(0), before)
    yield counter
    following = builder.add(counter, INT64(1))
    counter.add_incoming(following, builder.block)
    builder.cbranch(builder.icmp_signed("<", following, limit), body, after)
    builder.position_at_end(after)


def emit_pass(
    circuits: Sequence[Circuit],
    builder: Any,
    planes: Planes,
    generations: Any,
    first_phase: Any,
    board: list[Any] | None,
    counter: GenerationCounter | None,
) -> Planes:
    """Emit some generations of a frame that is in row order, and return it in that order.

    If `board` is given, it is a plane in row order, and the cells outside it always stay dead.
    If `counter` is given, it counts each generation.
    """
    counted = counter.counted if counter else []

    def emit_rows(rows: Planes, counted_rows: list[Any]) -> Planes:
        emit_count = None
        if counter:
            interleaved = _emit_interleave(builder, counted_rows)
            emit_count = functools.partial(counter.emit_generation, counted=interleaved)
        return _emit_generations(
            circuits, builder, rows, generations, first_phase, board, emit_count
        )

    count = len(planes[0])
    if board or count < _MIN_VECTORS_FOR_WINDOW or not _is_unrolled(circuits[0], count):
        return emit_rows(planes, counted)
    first_band, fits_window = _emit_window_choice(builder, planes)
    results = []
    with builder.if_else(fits_window) as (if_window, if_whole):
        with if_window:
            stepped = _emit_window(builder, planes, counted, first_band, emit_rows)
            results.append((stepped, builder.block))
        with if_whole:
            results.append((emit_rows(planes, counted), builder.block))
    merged = [[builder.phi(vector.type) for vector in plane] for plane in planes]
    for result, block in results:
        for phi, vector in zip(itertools.chain(*merged), itertools.chain(*result), strict=True):
            phi.add_incoming(vector, block)
    return merged


def _emit_window_choice(builder: Any, planes: Planes) -> tuple[Any, Any]:
    """Emit the first band of the window for a frame, and whether that window is enough."""
    vectors_per_band = len(planes[0]) // _BANDS
    bands = INT64(0)  # A bit for each band that has a cell.
    for band in range(_BANDS):
        parts = (plane[band * vectors_per_band :][:vectors_per_band] for plane in planes)
        cells = functools.reduce(builder.or_, itertools.chain(*parts))
        lanes = builder.icmp_unsigned("!=", cells, cells.type(0))
        lane_bits = builder.bitcast(lanes, ir.IntType(cells.type.count))
        has_cell = builder.icmp_unsigned("!=", lane_bits, lane_bits.type(0))
        bands = builder.or_(bands, builder.shl(builder.zext(has_cell, INT64), INT64(band)))
    # The bands that the cells can reach. The window starts at the first, unless that is too low.
    reached = builder.or_(builder.shl(bands, INT64(1)), builder.lshr(bands, INT64(1)))
    reached = builder.and_(builder.or_(reached, bands), INT64(2**_BANDS - 1))
    last_start = INT64(1 << _BANDS - _WINDOW_BANDS)
    first_band = builder.cttz(builder.or_(reached, last_start), ir.IntType(1)(0))
    from_first = builder.lshr(reached, first_band)
    return first_band, builder.icmp_unsigned("<", from_first, INT64(1 << _WINDOW_BANDS))


def _emit_window(
    builder: Any,
    planes: Planes,
    counted: list[Any],
    first_band: Any,
    emit_rows: Callable[[Planes, list[Any]], Planes],
) -> Planes:
    """Emit the frame that results from applying `emit_rows` to its window alone.

    `emit_rows` also gets the window of `counted`, which is one more plane or else empty.
    """
    count = len(planes[0])
    array = emit_store_planes(builder, [*planes, counted])
    window = builder.gep(array, [builder.mul(first_band, INT64(count // _BANDS))])
    pointers = [
        [
            builder.gep(window, [INT64(start + place)])
            for place in range(count * _WINDOW_BANDS // _BANDS)
        ]
        for start in range(0, len(planes) * count + len(counted), count)
    ]
    rows = [[builder.load(pointer) for pointer in plane] for plane in pointers]
    stepped = emit_rows(rows[: len(planes)], rows[-1] if counted else [])
    targets = itertools.chain(*pointers[: len(planes)])
    for vector, pointer in zip(itertools.chain(*stepped), targets, strict=True):
        builder.store(vector, pointer)
    return emit_load_planes(builder, array, len(planes), count)


def _is_unrolled(circuit: Circuit, count: int) -> bool:
    """Return whether a generation of so many vectors is emitted with no loop."""
    if circuit.row_period > 1:  # A loop would run the same gates for even and odd rows.
        return True
    return circuit.instruction_count * count <= _MAX_UNROLLED_INSTRUCTIONS


def _emit_generations(
    circuits: Sequence[Circuit],
    builder: Any,
    planes: Planes,
    generations: Any,
    first_phase: Any,
    board: list[Any] | None,
    emit_count: Callable[[Planes], None] | None,
) -> Planes:
    """Emit some generations of all the rows of a frame or a window, as `emit_pass` does.

    `emit_count`, if there is one, is called with each generation's interleaved planes.
    """
    count = len(planes[0])
    mask = board and _emit_interleave(builder, board)

    def split(vectors: list[Any]) -> Planes:
        return [vectors[start : start + count] for start in range(0, len(vectors), count)]

    def emit_step(circuit: Circuit, vectors: list[Any]) -> list[Any]:
        is_small = _is_unrolled(circuit, count)
        emit_generation = _emit_unrolled_generation if is_small else _emit_looped_generation
        result = emit_generation(builder, circuit, split(vectors))
        if mask:
            result = [list(map(builder.and_, plane, mask)) for plane in result]
        if emit_count:
            emit_count(result)
        return [vector for plane in result for vector in plane]

    start = [vector for plane in planes for vector in _emit_interleave(builder, plane)]
    steps = [functools.partial(emit_step, circuit) for circuit in circuits]
    end = emit_generation_loop(builder, start, generations, first_phase, steps)
    return [_emit_row_order(builder, plane) for plane in split(end)]


def _emit_interleave(builder: Any, vectors: list[Any]) -> list[Any]:
    """Emit the interleaved form of a plane that is in row order."""
    squares = len(vectors) // vectors[0].type.count  # Each has n vectors of n lanes.
    transposed = (_emit_transpose(builder, vectors[first::squares]) for first in range(squares))
    return [vector for square in transposed for vector in square]


def _emit_row_order(builder: Any, vectors: list[Any]) -> list[Any]:
    """Emit an interleaved plane in row order."""
    lanes = vectors[0].type.count
    squares = (vectors[first : first + lanes] for first in range(0, len(vectors), lanes))
    transposed = (_emit_transpose(builder, square) for square in squares)
    return [vector for group in zip(*transposed, strict=True) for vector in group]


def _emit_transpose(builder: Any, vectors: list[Any]) -> list[Any]:
    """Emit the transpose of n vectors of n lanes, by swapping the corners of ever larger parts."""
    vectors = list(vectors)
    lanes = len(vectors)
    for bit in (1 << power for power in range(lanes.bit_length() - 1)):
        low_lanes = [lanes + lane - bit if lane & bit else lane for lane in range(lanes)]
        high_lanes = [lane + bit for lane in low_lanes]
        for low in (number for number in range(lanes) if not number & bit):
            pair = vectors[low], vectors[low + bit]
            vectors[low] = emit_shuffle(builder, *pair, low_lanes)
            vectors[low + bit] = emit_shuffle(builder, *pair, high_lanes)
    return vectors


def _emit_lanes_moved(builder: Any, vector: Any, distance: int) -> Any:
    """Emit a vector in which each lane has what the lane `distance` after it had, or else 0."""
    lanes = vector.type.count
    # Past either end these are lanes of the second vector.
    moved = [(lane + distance) % (2 * lanes) for lane in range(lanes)]
    return emit_shuffle(builder, vector, vector.type(0), moved)


def _emit_unrolled_generation(builder: Any, circuit: Circuit, planes: Planes) -> Planes:
    """Emit one generation of an interleaved frame, with no loop."""
    count = len(planes[0])
    emitter = _CircuitEmitter(builder, circuit, lambda plane, place: planes[plane][place], count)
    return [list(plane) for plane in zip(*map(emitter.emit_outputs, range(count)), strict=True)]


def _emit_looped_generation(builder: Any, circuit: Circuit, planes: Planes) -> Planes:
    """Emit one generation of an interleaved frame, as a loop over its vectors on the stack."""
    count = len(planes[0])
    vector_type = planes[0][0].type
    inputs = [emit_array(builder, vector_type, count + 2) for _ in planes]
    outputs = [emit_array(builder, vector_type, count) for _ in planes]
    for array, plane in zip(inputs, planes, strict=True):
        before_first = _emit_lanes_moved(builder, plane[-1], -1)
        after_last = _emit_lanes_moved(builder, plane[0], 1)
        for place, vector in enumerate([before_first, *plane, after_last]):
            builder.store(vector, builder.gep(array, [INT64(place)]))
    with emit_loop(builder, count) as counter:

        def load_input(plane: int, place: int) -> Any:
            return builder.load(builder.gep(inputs[plane], [builder.add(counter, INT64(place))]))

        # Each turn of the loop sees three vectors, and steps the middle one.
        results = _CircuitEmitter(builder, circuit, load_input, 3).emit_outputs(1)
        for array, vector in zip(outputs, results, strict=True):
            builder.store(vector, builder.gep(array, [counter]))
    return [
        [builder.load(builder.gep(array, [INT64(place)])) for place in range(count)]
        for array in outputs
    ]


def _needed_distances(circuit: Circuit, row: int) -> dict[int, set[int]]:
    """Return, for each gate, how far below this row the row's next states need it."""
    distances = {number: set[int]() for number in circuit.gates}
    for number in circuit.outputs_for(row):
        distances[number].add(0)
    for number, gate in reversed(circuit.gates.items()):
        dy = gate.value if gate.kind == "down" else 0
        for operand in gate.operands:
            distances[operand] |= {distance + dy for distance in distances[number]}
    return distances


class _CircuitEmitter:
    """An emitter of a circuit for one *place* after another, among `count` interleaved vectors.

    `get_input(plane, place)` gives a vector of the present states. A signal that several places
    need, such as the sum along a row, is emitted once, when the first of them is reached.
    """

    def __init__(
        self, builder: Any, circuit: Circuit, get_input: Callable[[int, int], Any], count: int
    ) -> None:
        self._builder = builder
        self._circuit = circuit
        self._get_input = get_input
        self._count = count
        self._vectors: dict[tuple[int, int], Any] = {}  # By the gate's number and the place.
        self._distances_by_row = [
            _needed_distances(circuit, row) for row in range(circuit.row_period)
        ]

    def emit_outputs(self, place: int) -> list[Any]:
        """Emit the next states at one place, and return a vector for each plane."""
        distances = self._distances_by_row[place % self._circuit.row_period]
        for number, gate in self._circuit.gates.items():
            for distance in sorted(distances[number]):
                needed_at = (place + distance) % self._count
                if (number, needed_at) not in self._vectors:
                    self._vectors[number, needed_at] = self._emit_gate(gate, needed_at)
        return [self._vectors[number, place] for number in self._circuit.outputs_for(place)]

    def _emit_gate(self, gate: Gate, place: int) -> Any:
        """Emit one gate at one place. Its operands have been emitted."""
        builder = self._builder
        if gate.kind == "plane":
            return self._get_input(gate.value, place)
        if gate.kind == "mask":
            return self._get_input(0, place).type(gate.value)
        if gate.kind == "down":
            lanes_down, source = divmod(place + gate.value, self._count)
            vector = self._vectors[gate.operands[0], source]
            return _emit_lanes_moved(builder, vector, lanes_down) if lanes_down else vector
        operands = [self._vectors[operand, place] for operand in gate.operands]
        vector_type = operands[0].type
        if gate.kind == "across":
            shift = builder.lshr if gate.value > 0 else builder.shl
            return shift(operands[0], vector_type(1))
        return emit_boolean_gate(builder, gate, operands)


def emit_boolean_gate(builder: Any, gate: Gate, operands: list[Any]) -> Any:
    """Emit a gate that is a Boolean function of some vectors: a LUT3, or one of "&|^~"."""
    if gate.kind == "lut3":
        vector_type = operands[0].type
        signature = ir.FunctionType(vector_type, [*[vector_type] * 3, INT32])
        lut3 = builder.module.declare_intrinsic("llvm.x86.avx512.pternlog.q.512", (), signature)
        return builder.call(lut3, [*operands, INT32(gate.value)])
    operations = {"&": builder.and_, "|": builder.or_, "^": builder.xor, "~": builder.not_}
    return operations[gate.kind](*operands)
