"""The CPU engine's *kernels*: functions, compiled by LLVM for the rule, that step one tile.

`layout` explains tiles, frames, planes, passes and flags. A kernel gathers a tile's frame from the
*front* buffer, steps it, writes the tile to the *back* buffer, and returns its flags. A tile's
*slot* is its place in both buffers. An *edge tile* is one whose frame reaches off a bounded board.

Here `builder` is llvmlite's IRBuilder, and to *emit* is to generate the instructions for a value.
A `family` is a parsed rule, and its *phase* is the generation's parity if it strobes (B0), or 0.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

from llvmlite import ir

from glife.core.rules.family import Family, MultistateFamily
from glife.engine.cell_lookup import make_tables
from glife.engine.cpu import vectors
from glife.engine.cpu.circuit import Circuit, circuit_for
from glife.engine.cpu.layout import (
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
from glife.engine.cpu.vectors import Planes, emit_array, emit_loop
from glife.engine.machine_code import (
    INT32,
    INT64,
    Kernel,
    Processor,
    compile_kernel,
    new_function,
)
from glife.engine.rule_gates import has_gates

# What lies beyond the board's edge in a tile's frame: nothing, as the frame has no edge; cells that
# stay dead; or *ghost cells*, which are copies of those across a joined edge.
Edges: TypeAlias = Literal["none", "dead", "joined"]

# A kernel's type. Its arguments are the addresses of the front and the back buffer, the address of
# the slots of the tile's 3 x 3 neighbours, the number of generations, the phase of the first, and
# for an edge tile the address of some frames: a mask of the board, and then the ghosts' planes.
KERNEL_SIGNATURE = ir.FunctionType(INT64, [INT64] * 6)

# Rough times, which only size the slices of work and say when more threads would pay.
_GATHER_NANOSECONDS = 30  # For each plane of a tile.
_INSTRUCTION_NANOSECONDS = 0.1
_LOOKUP_NANOSECONDS = 10_000  # For a pass of a tile whose cells are looked up one by one.

_INT8 = ir.IntType(8)
# A function that emits a pass. It takes the builder, the frame, the number of generations, the
# first phase, and the mask of a board with dead edges or else None. It returns the new frame.
_EmitPass: TypeAlias = Callable[[Any, Planes, Any, Any, list[Any] | None], Planes]


class Kernels(NamedTuple):
    """The kernels for one rule on one kind of board."""

    inner: Kernel
    edge: Kernel  # For the edge tiles.
    nanoseconds: int  # Roughly how long a pass of one tile takes.


def compile_kernels(family: Family, edges: Edges, processor: Processor) -> Kernels:
    """Compile the kernels of a rule, for a board with such edges."""
    nanoseconds = float(_LOOKUP_NANOSECONDS)
    if circuits := _circuits(family, processor):
        instructions = circuits[0].instruction_count * HALO * FRAME // vectors.lane_count(processor)
        nanoseconds = _GATHER_NANOSECONDS * family.plane_count
        nanoseconds += _INSTRUCTION_NANOSECONDS * instructions
    inner = _compile(family, "none", processor)
    return Kernels(inner, _compile(family, edges, processor), int(nanoseconds))


def emit_kernel(family: Family, edges: Edges, processor: Processor) -> tuple[Any, object]:
    """Return a kernel as an LLVM function, and an object that must live as long as its code."""
    function = new_function(KERNEL_SIGNATURE)
    emit_pass: _EmitPass
    if circuits := _circuits(family, processor):
        emit_pass = functools.partial(vectors.emit_pass, circuits)
    else:
        assert isinstance(family, MultistateFamily)
        emit_pass = _LookupPass(family)
    _KernelEmitter(function, family.plane_count, vectors.lane_count(processor)).emit(
        emit_pass, edges
    )
    return function, emit_pass


@functools.lru_cache(maxsize=64)
def _compile(family: Family, edges: Edges, processor: Processor) -> Kernel:
    """Compile one kernel."""
    function, keep_alive = emit_kernel(family, edges, processor)
    kernel = compile_kernel(function, processor)
    return Kernel(kernel.address, (kernel, keep_alive))


@functools.lru_cache(maxsize=2)
def _circuits(family: Family, processor: Processor) -> list[Circuit]:
    """Return a rule's circuit for each phase, or none if its cells are looked up one by one."""
    phases = range(family.period if has_gates(family) else 0)
    return [circuit_for(family, phase, lut3=vectors.has_lut3(processor)) for phase in phases]


class _KernelEmitter:
    """An emitter of the body of `function`, for tiles of so many planes and vectors of `lanes`."""

    def __init__(self, function: Any, plane_count: int, lanes: int) -> None:
        self._arguments = function.args
        self._plane_count = plane_count
        self._lanes = lanes
        self._vector_type = ir.VectorType(INT64, lanes)
        # The first block is kept for the arrays on the stack.
        self._builder = ir.IRBuilder(function.append_basic_block())
        body = function.append_basic_block()
        self._builder.branch(body)
        self._builder.position_at_end(body)

    def emit(self, emit_pass: _EmitPass, edges: Edges) -> None:
        """Emit the whole kernel."""
        builder = self._builder
        front, back, neighbours, generations, first_phase, edge_frames = self._arguments
        offsets = [self._emit_offset(neighbours, direction) for direction in range(DIRECTIONS)]
        tiles = [builder.add(front, offset) for offset in offsets]
        start = [self._emit_gather(tiles, plane) for plane in range(self._plane_count)]
        if edges == "joined":
            for number, plane in enumerate(start, 1):
                plane[:] = map(builder.or_, plane, self._emit_load_frame(edge_frames, number))
        is_vacant = builder.icmp_unsigned(
            "==", self._emit_nonzero_bytes(list(itertools.chain(*start))), INT64(0)
        )
        board = self._emit_load_frame(edge_frames, 0) if edges == "dead" else None
        end = emit_pass(builder, start, generations, first_phase, board)
        if edges == "joined":
            board = self._emit_load_frame(edge_frames, 0)
            end = [list(map(builder.and_, plane, board)) for plane in end]
        changes = self._emit_store(end, tiles[CENTRE], builder.add(back, offsets[CENTRE]))
        vacancy = builder.select(is_vacant, INT64(VACANT), INT64(0))
        builder.ret(builder.or_(self._emit_direction_flags(changes), vacancy))

    def _emit_offset(self, neighbours: Any, direction: int) -> Any:
        """Emit how many bytes into a buffer the tile in one direction is."""
        builder = self._builder
        slots = builder.inttoptr(neighbours, INT32.as_pointer())
        slot = builder.zext(builder.load(builder.gep(slots, [INT32(direction)])), INT64)
        return builder.mul(slot, INT64(self._plane_count * SIDE * WORD_BYTES))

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


class _LookupPass:
    """An `_EmitPass` for a rule that has no circuit. It calls `lookup.step_frame`."""

    def __init__(self, family: MultistateFamily) -> None:
        # Importing this module compiles its function, which takes a moment.
        from glife.engine.cpu import lookup

        self._address = lookup.step_frame.address
        self._signature = ir.FunctionType(ir.VoidType(), [INT64] * lookup.ARGUMENT_COUNT)
        self._tables = make_tables(family, 0, FRAME)
        self._scratch_words = lookup.SCRATCH_WORDS

    def __call__(
        self, builder: Any, frame: Planes, generations: Any, phase: Any, board: list[Any] | None
    ) -> Planes:
        vector_type = frame[0][0].type
        count = len(frame[0])
        stored = [board or [vector_type(-1)] * count, *frame]
        words = emit_array(builder, vector_type, len(stored) * count)
        pointers = [builder.gep(words, [INT64(place)]) for place in range(len(stored) * count)]
        for vector, pointer in zip(itertools.chain(*stored), pointers, strict=True):
            builder.store(vector, pointer)
        states = self._emit_states(builder, pointers[count], len(frame))
        scratch = emit_array(builder, INT64, self._scratch_words)
        addresses = [builder.ptrtoint(array, INT64) for array in (words, states, scratch)]
        tables = INT64(self._tables.ctypes.data)
        function = builder.inttoptr(INT64(self._address), self._signature.as_pointer())
        builder.call(function, [*addresses, tables, INT64(len(frame)), generations, phase])
        loaded = [builder.load(pointer) for pointer in pointers[count:]]
        return [loaded[start : start + count] for start in range(0, len(loaded), count)]

    @staticmethod
    def _emit_states(builder: Any, planes: Any, plane_count: int) -> Any:
        """Emit an array with a byte for each cell of a frame, from a pointer to its planes."""
        row_type = ir.VectorType(_INT8, FRAME)
        states = emit_array(builder, row_type, FRAME)
        words = builder.bitcast(planes, INT64.as_pointer())
        with emit_loop(builder, FRAME) as y:
            row = row_type(0)
            for plane in range(plane_count):
                word = builder.load(builder.gep(words, [builder.add(y, INT64(plane * FRAME))]))
                has_bit = builder.bitcast(word, ir.VectorType(ir.IntType(1), FRAME))
                row = builder.or_(row, builder.select(has_bit, row_type(1 << plane), row_type(0)))
            builder.store(row, builder.gep(states, [y]))
        return states
