"""The CPU engine's *kernels*: functions, compiled by LLVM for the rule, that step one tile.

`layout` explains tiles, frames, planes, passes and flags. A kernel gathers a tile's frame from the
*front* buffer, steps it, writes the tile to the *back* buffer, and returns its flags. A tile's
*slot* is its place in both buffers. An *edge tile* is one whose frame reaches off a bounded board.

Here `builder` is llvmlite's IRBuilder, and to *emit* is to generate the instructions for a value.
A `family` is a parsed rule, and its *phase* is the generation's parity if its period is 2, or 0.
An `origin` is the rule's `origin_parity` on the board. A kernel that `is_counting` also counts its
tile's population in each generation, as `counting` explains.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

from llvmlite import ir

from glife.core.rules.family import Family, MultistateFamily
from glife.engine.cpu import vectors
from glife.engine.cpu.circuit import Circuit, circuit_for
from glife.engine.cpu.counting import CountEmitter
from glife.engine.cpu.layout import (
    CACHE_LINE_BYTES,
    CENTRE,
    DIRECTIONS,
    EAST_BITS,
    FRAME,
    HALO,
    SIDE,
    TILE_BITS,
    VACANT,
    WEST_BITS,
    WORD_BYTES,
)
from glife.engine.cpu.vectors import Planes
from glife.engine.machine_code import (
    INT32,
    INT64,
    Kernel,
    Processor,
    compile_kernel,
    new_function,
)
from glife.engine.margolus import Parity
from glife.engine.rule_gates import has_gates

# What lies beyond the board's edge in a tile's frame: nothing, as the frame has no edge; cells that
# stay dead; or *ghost cells*, which are copies of those across a joined edge.
Edges: TypeAlias = Literal["none", "dead", "joined"]

# A kernel's type. Its arguments are the addresses of the front and the back buffer, the address of
# the slots of the tile's 3 x 3 neighbours, the number of generations, the phase of the first, and
# for an edge tile the address of some frames: a mask of the board, and then the ghosts' planes.
# The last is the address of the thread's tally, for a kernel that counts.
KERNEL_SIGNATURE = ir.FunctionType(INT64, [INT64] * 7)

# Rough times. They size the slices of work, say when more threads would pay, and choose between a
# large circuit and looking cells up.
_GATHER_NANOSECONDS = 30  # For each plane of a tile.
_INSTRUCTION_NANOSECONDS = 0.1
_LOOKUP_NANOSECONDS = 9_000  # For a pass of a tile whose cells are looked up one by one.

_INT8 = ir.IntType(8)
# A function that emits a pass. It takes the builder, the frame, the number of generations, the
# first phase, the mask of a board with dead edges or else None, and any emitter of counts. It
# returns the new frame.
_EmitPass: TypeAlias = Callable[
    [Any, Planes, Any, Any, list[Any] | None, CountEmitter | None], Planes
]


class Kernels(NamedTuple):
    """The kernels for one rule on one kind of board."""

    inner: Kernel
    edge: Kernel  # For the edge tiles.
    nanoseconds: int  # Roughly how long a pass of one tile takes.
    max_pass_length: int  # In generations.
    is_counting: bool


def compile_kernels(
    family: Family,
    edges: Edges,
    processor: Processor,
    origin: Parity = (0, 0),
    is_counting: bool = False,
) -> Kernels:
    """Compile the kernels of a rule, for a board with such edges."""
    circuits = _circuits(family, processor, origin)
    nanoseconds = _pass_nanoseconds(circuits[0], processor) if circuits else _LOOKUP_NANOSECONDS
    inner = _compile(family, "none", processor, origin, is_counting)
    edge = _compile(family, edges, processor, origin, is_counting)
    # A pass that looks its cells up is counted only at its end.
    max_pass_length = 1 if is_counting and not circuits else HALO
    return Kernels(inner, edge, nanoseconds, max_pass_length, is_counting)


def emit_kernel(
    family: Family,
    edges: Edges,
    processor: Processor,
    origin: Parity = (0, 0),
    is_counting: bool = False,
) -> tuple[Any, object]:
    """Return a kernel as an LLVM function, and an object that must live as long as its code."""
    function = new_function(KERNEL_SIGNATURE)
    # Otherwise each vector that does not fit in the registers would straddle two cache lines.
    function.attributes.alignstack = CACHE_LINE_BYTES
    emit_pass: _EmitPass
    if circuits := _circuits(family, processor, origin):
        emit_pass = functools.partial(vectors.emit_pass, circuits)
    else:
        assert isinstance(family, MultistateFamily)
        # Importing this module compiles its function, which takes a moment.
        from glife.engine.cpu.lookup_pass import LookupPass

        emit_pass = LookupPass(family)
    emitter = _KernelEmitter(function, family, vectors.lane_count(processor))
    emitter.emit(emit_pass, edges, is_counting=is_counting)
    return function, emit_pass


@functools.lru_cache(maxsize=64)
def _compile(
    family: Family, edges: Edges, processor: Processor, origin: Parity, is_counting: bool
) -> Kernel:
    """Compile one kernel."""
    function, tables = emit_kernel(family, edges, processor, origin, is_counting)
    return compile_kernel(function, processor, tables)


@functools.lru_cache(maxsize=2)
def _circuits(family: Family, processor: Processor, origin: Parity) -> list[Circuit]:
    """Return a rule's circuit for each phase, or none if its cells are looked up one by one."""
    phases = range(family.period if has_gates(family) else 0)
    lut3 = vectors.has_lut3(processor)
    circuits = [circuit_for(family, phase, lut3=lut3, origin=origin) for phase in phases]
    is_slow = any(_pass_nanoseconds(each, processor) > _LOOKUP_NANOSECONDS for each in circuits)
    return [] if is_slow and isinstance(family, MultistateFamily) else circuits


def _pass_nanoseconds(circuit: Circuit, processor: Processor) -> int:
    """Return roughly how long a pass of one tile takes with this circuit."""
    instructions = circuit.instruction_count * HALO * FRAME // vectors.lane_count(processor)
    return _GATHER_NANOSECONDS * circuit.plane_count + int(_INSTRUCTION_NANOSECONDS * instructions)


class _KernelEmitter:
    """An emitter of the body of `function`, for a rule's `family` and vectors of `lanes`."""

    def __init__(self, function: Any, family: Family, lanes: int) -> None:
        self._arguments = function.args
        self._family = family
        self._plane_count = family.plane_count
        self._lanes = lanes
        self._vector_type = ir.VectorType(INT64, lanes)
        # The first block is kept for the arrays on the stack.
        self._builder = ir.IRBuilder(function.append_basic_block())
        body = function.append_basic_block()
        self._builder.branch(body)
        self._builder.position_at_end(body)

    def emit(self, emit_pass: _EmitPass, edges: Edges, *, is_counting: bool) -> None:
        """Emit the whole kernel."""
        builder = self._builder
        front, back, neighbours, generations, first_phase, edge_frames, tally = self._arguments
        offsets = [self._emit_offset(neighbours, direction) for direction in range(DIRECTIONS)]
        tiles = [builder.add(front, offset) for offset in offsets]
        start = [self._emit_gather(tiles, plane) for plane in range(self._plane_count)]
        if edges == "joined":
            for number, plane in enumerate(start, 1):
                plane[:] = map(builder.or_, plane, self._emit_load_frame(edge_frames, number))
        is_vacant = builder.icmp_unsigned(
            "==", self._emit_nonzero_bytes(list(itertools.chain(*start))), INT64(0)
        )
        generations = builder.select(is_vacant, INT64(0), generations)  # It would stay empty.
        board = self._emit_load_frame(edge_frames, 0) if edges == "dead" else None
        counter = None
        if is_counting:
            without_ghosts = self._emit_load_frame(edge_frames, 0) if edges == "joined" else None
            counter = CountEmitter(builder, self._family, self._vector_type, without_ghosts)
        end = emit_pass(builder, start, generations, first_phase, board, counter)
        if counter:
            counter.emit_report(tally, self._emit_slot(neighbours, CENTRE))
        if edges == "joined":
            board = self._emit_load_frame(edge_frames, 0)
            end = [list(map(builder.and_, plane, board)) for plane in end]
        changes = self._emit_store(end, tiles[CENTRE], builder.add(back, offsets[CENTRE]))
        vacancy = builder.select(is_vacant, INT64(VACANT), INT64(0))
        builder.ret(builder.or_(self._emit_direction_flags(changes), vacancy))

    def _emit_slot(self, neighbours: Any, direction: int) -> Any:
        """Emit the slot of the tile in one direction."""
        builder = self._builder
        slots = builder.inttoptr(neighbours, INT32.as_pointer())
        return builder.zext(builder.load(builder.gep(slots, [INT32(direction)])), INT64)

    def _emit_offset(self, neighbours: Any, direction: int) -> Any:
        """Emit how many bytes into a buffer the tile in one direction is."""
        slot = self._emit_slot(neighbours, direction)
        return self._builder.mul(slot, INT64(self._plane_count * SIDE * WORD_BYTES))

    def _emit_pointer(self, address: Any, word: int) -> Any:
        """Emit a pointer to the vector that starts so many words after an address."""
        address = self._builder.add(address, INT64(word * WORD_BYTES))
        return self._builder.inttoptr(address, self._vector_type.as_pointer())

    def _emit_load(self, address: Any, word: int) -> Any:
        """Emit a load of the vector that starts so many words after an address."""
        return self._builder.load(self._emit_pointer(address, word), align=WORD_BYTES)

    def _emit_load_frame(self, address: Any, number: int) -> list[Any]:
        """Emit loads of one of the frames that lie end to end at an address."""
        words = range(number * FRAME, (number + 1) * FRAME, self._lanes)
        return [self._emit_load(address, word) for word in words]

    def _emit_gather(self, tiles: list[Any], plane: int) -> list[Any]:
        """Emit one plane of the frame, from the addresses of the 3 x 3 tiles."""
        builder = self._builder
        shift = self._vector_type(SIDE)
        frame = []
        for y in range(-HALO, SIDE + HALO, self._lanes):
            tiles_down, row = divmod(y, SIDE)
            middle = CENTRE + 3 * tiles_down
            west, own, east = (
                self._emit_load(tile, plane * SIDE + row) for tile in tiles[middle - 1 : middle + 2]
            )
            halo = builder.or_(builder.lshr(west, shift), builder.shl(east, shift))
            frame.append(builder.or_(own, halo))
        return frame

    def _emit_store(self, frame: Planes, old_tile: Any, new_tile: Any) -> list[Any]:
        """Emit stores of a frame's tile, and return vectors of the cells that have changed."""
        builder = self._builder
        changes = []
        for row in range(0, SIDE, self._lanes):
            differences = []
            for number, plane in enumerate(frame):
                word = number * SIDE + row
                new = builder.and_(plane[(HALO + row) // self._lanes], self._vector_type(TILE_BITS))
                differences.append(builder.xor(new, self._emit_load(old_tile, word)))
                builder.store(new, self._emit_pointer(new_tile, word), align=WORD_BYTES)
            changes.append(functools.reduce(builder.or_, differences))
        return changes

    def _emit_nonzero_bytes(self, rows: list[Any]) -> Any:
        """Emit a word with a bit for each byte of a vector, set if any of `rows` has it nonzero."""
        builder = self._builder
        byte_count = self._lanes * WORD_BYTES
        union = functools.reduce(builder.or_, rows)
        as_bytes = builder.bitcast(union, ir.VectorType(_INT8, byte_count))
        is_nonzero = builder.icmp_unsigned("!=", as_bytes, as_bytes.type(0))
        return builder.zext(builder.bitcast(is_nonzero, ir.IntType(byte_count)), INT64)

    def _emit_direction_flags(self, changes: list[Any]) -> Any:
        """Emit the flag of each direction, from the vectors of a tile's changed cells."""
        builder = self._builder
        halo_vectors = HALO // self._lanes
        bands = changes[:halo_vectors], changes, changes[-halo_vectors:]
        columns = [self._byte_mask(bits) for bits in (WEST_BITS, TILE_BITS, EAST_BITS)]
        flags = INT64(0)
        parts = itertools.product(map(self._emit_nonzero_bytes, bands), columns)
        for direction, (band, column) in enumerate(parts):
            has_changed = builder.icmp_unsigned("!=", builder.and_(band, INT64(column)), INT64(0))
            flag = builder.shl(builder.zext(has_changed, INT64), INT64(direction))
            flags = builder.or_(flags, flag)
        return flags

    def _byte_mask(self, bits: int) -> int:
        """Return a mask of the bytes of a vector that have these bits of their words."""
        vector = bits.to_bytes(WORD_BYTES, "little") * self._lanes
        return sum(1 << place for place, byte in enumerate(vector) if byte)
