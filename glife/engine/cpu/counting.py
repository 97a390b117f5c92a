"""The part of a kernel that counts its tile's live cells in each generation of a pass.

`layout` explains tiles, frames, planes and passes, `table` explains slots and sleep, and `codegen`
explains kernels. Here `builder` is llvmlite's IRBuilder, and to *emit* is to generate instructions.

A tile's *counts* are its populations after each generation of its latest pass. There are `HALO` of
them, and a shorter pass fills only the last. A sleeping tile would repeat that pass, so its counts
hold until it wakes, and the counts of all the tiles add up to the populations of the whole pass.
So that no pass need visit the sleeping tiles, each thread has a *tally*: the sum of the changes
that it has made to any tile's counts.
"""

import functools
from typing import Any

from llvmlite import ir

from glife.core.rules.family import Family
from glife.engine.cpu.layout import FRAME, HALO, SIDE, TILE_BITS, WORD_BYTES
from glife.engine.cpu.vectors import Planes, emit_array
from glife.engine.machine_code import INT32, INT64, emit_shuffle
from glife.engine.rule_gates import live_plane_count

# A tally is `HALO` words of sums, and then the address of the counts of the tile in slot 0.
COUNTS_ADDRESS = HALO
TALLY_WORDS = 2 * HALO

_INT8 = ir.IntType(8)
_INT16 = ir.IntType(16)
_COUNTS = ir.VectorType(_INT16, HALO)
_SUMS = ir.VectorType(INT64, HALO)


class CountEmitter:
    """An emitter of the counting in one kernel, for a rule's `family` and vectors of this type.

    If `board` is given, it is a plane of the frame in row order, and no cell outside it counts.
    """

    def __init__(
        self, builder: Any, family: Family, vector_type: Any, board: list[Any] | None
    ) -> None:
        self._builder = builder
        self._live_planes = live_plane_count(family)
        self._counts = emit_array(builder, _COUNTS, 1)
        builder.store(_COUNTS(0), self._counts)
        rows = range(-HALO, FRAME - HALO, vector_type.count)
        tile = [vector_type(TILE_BITS if 0 <= row < SIDE else 0) for row in rows]
        # The cells that count, as a plane in row order.
        self.counted: list[Any] = list(map(builder.and_, tile, board)) if board else tile

    def emit_generation(self, planes: Planes, counted: list[Any]) -> None:
        """Emit the count of one more generation. `counted` has its rows in the planes' order."""
        builder = self._builder
        byte_count = counted[0].type.count * WORD_BYTES
        byte_vector = ir.VectorType(_INT8, byte_count)
        count_bits = builder.module.declare_intrinsic(
            f"llvm.ctpop.v{byte_count}i8", (), ir.FunctionType(byte_vector, [byte_vector])
        )
        byte_counts = []
        for mask, *vectors in zip(counted, *planes[: self._live_planes], strict=True):
            live = builder.and_(functools.reduce(builder.or_, vectors), mask)
            byte_counts.append(builder.call(count_bits, [builder.bitcast(live, byte_vector)]))
        # A lane has at most 24 of the tile's rows, so these sums fit their bytes.
        byte_sums = functools.reduce(builder.add, byte_counts)
        wide_vector = ir.VectorType(INT32, byte_count)
        add_lanes = builder.module.declare_intrinsic(
            f"llvm.vector.reduce.add.v{byte_count}i32", (), ir.FunctionType(INT32, [wide_vector])
        )
        total = builder.call(add_lanes, [builder.zext(byte_sums, wide_vector)])
        latest = builder.insert_element(_COUNTS(0), builder.trunc(total, _INT16), INT32(0))
        counts = emit_shuffle(builder, builder.load(self._counts), latest, [*range(1, HALO + 1)])
        builder.store(counts, self._counts)

    def emit_report(self, tally: Any, slot: Any) -> None:
        """Emit the storing of the tile's new counts, given the address of the thread's tally."""
        builder = self._builder
        words = builder.inttoptr(tally, INT64.as_pointer())
        counts_address = builder.load(builder.gep(words, [INT64(COUNTS_ADDRESS)]))
        stored = builder.gep(builder.inttoptr(counts_address, _COUNTS.as_pointer()), [slot])
        counts = builder.load(self._counts)
        changes = builder.sext(builder.sub(counts, builder.load(stored)), _SUMS)
        builder.store(counts, stored)
        sums = builder.inttoptr(tally, _SUMS.as_pointer())
        builder.store(builder.add(builder.load(sums), changes), sums)
