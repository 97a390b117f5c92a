"""The part of a kernel that turns a frame's planes into bytes for `lookup`, and back again.

`layout` explains frames, words, planes and passes, and `codegen` explains kernels. Here `builder`
is llvmlite's IRBuilder, and to *emit* is to generate the instructions for a value.
"""

import functools
from typing import Any

from llvmlite import ir

from glife.core.rules.family import MultistateFamily
from glife.engine.cell_lookup import make_tables
from glife.engine.cpu import lookup
from glife.engine.cpu.counting import CountEmitter
from glife.engine.cpu.layout import FRAME
from glife.engine.cpu.vectors import (
    Planes,
    emit_array,
    emit_load_planes,
    emit_loop,
    emit_store_planes,
)
from glife.engine.machine_code import INT64

_ROW_OF_STATES = ir.VectorType(ir.IntType(8), FRAME)
_ROW_OF_BITS = ir.VectorType(ir.IntType(1), FRAME)
_STEP_FRAME_TYPE = ir.FunctionType(ir.VoidType(), [INT64] * lookup.ARGUMENT_COUNT)


class LookupPass:
    """An emitter of a pass under a rule that has no circuit. It must outlive the kernel."""

    def __init__(self, family: MultistateFamily) -> None:
        self._tables = make_tables(family, 0, FRAME)

    def __call__(
        self,
        builder: Any,
        frame: Planes,
        generations: Any,
        phase: Any,
        board: list[Any] | None,
        counter: CountEmitter | None,
    ) -> Planes:
        """Emit the pass, as `vectors.emit_pass` does, but count only its last generation."""
        vector_type = frame[0][0].type
        count = len(frame[0])
        occupied = [functools.reduce(builder.or_, rows) for rows in zip(*frame, strict=True)]
        masks = emit_store_planes(builder, [board or [vector_type(-1)] * count, occupied])
        planes = emit_store_planes(builder, frame)
        states = emit_array(builder, _ROW_OF_STATES, FRAME)
        scratch = emit_array(builder, INT64, lookup.SCRATCH_WORDS)
        _emit_unpack(builder, planes, len(frame), states)
        addresses = [builder.ptrtoint(array, INT64) for array in (masks, states, scratch)]
        function = builder.inttoptr(INT64(lookup.step_frame.address), _STEP_FRAME_TYPE.as_pointer())
        builder.call(function, [*addresses, INT64(self._tables.ctypes.data), generations, phase])
        _emit_pack(builder, states, planes, len(frame))
        result = emit_load_planes(builder, planes, len(frame), count)
        if counter:
            counter.emit_generation(result, counter.counted)
        return result


def _emit_word_pointer(builder: Any, planes: Any, plane: int, y: Any) -> Any:
    """Emit a pointer to one row of one plane, in an array from `emit_store_planes`."""
    words = builder.bitcast(planes, INT64.as_pointer())
    return builder.gep(words, [builder.add(y, INT64(plane * FRAME))])


def _emit_unpack(builder: Any, planes: Any, plane_count: int, states: Any) -> None:
    """Emit the filling of an array of states from an array of planes."""
    with emit_loop(builder, FRAME) as y:
        row = _ROW_OF_STATES(0)
        for plane in range(plane_count):
            word = builder.load(_emit_word_pointer(builder, planes, plane, y))
            has_bit = builder.bitcast(word, _ROW_OF_BITS)
            bits = builder.select(has_bit, _ROW_OF_STATES(1 << plane), _ROW_OF_STATES(0))
            row = builder.or_(row, bits)
        builder.store(row, builder.gep(states, [y]))


def _emit_pack(builder: Any, states: Any, planes: Any, plane_count: int) -> None:
    """Emit the filling of an array of planes from an array of states."""
    with emit_loop(builder, FRAME) as y:
        row = builder.load(builder.gep(states, [y]))
        for plane in range(plane_count):
            bits = builder.and_(row, _ROW_OF_STATES(1 << plane))
            has_bit = builder.icmp_unsigned("!=", bits, _ROW_OF_STATES(0))
            word = builder.bitcast(has_bit, INT64)
            builder.store(word, _emit_word_pointer(builder, planes, plane, y))
