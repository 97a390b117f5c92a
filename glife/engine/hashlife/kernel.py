"""HashLife's base case: a rule compiled to vector code that steps a square of 64 x 64 cells.

The square is 4 x 4 leaves, and a leaf is 16 rows of 16 bits. Transposed as a 16 x 16 matrix of
those rows, it is 16 vectors of four 64-bit words, where vector j has the square's rows j, 16 + j,
32 + j and 48 + j. So the rows above and below a vector's are simply the vectors beside it.
Each generation spoils one more cell round the edge, which leaves the middle 32 x 32 after 16.
"""

import functools
from typing import Any

import numpy as np
from llvmlite import ir

from glife.core import LIFE
from glife.core.families import Table, TwoState
from glife.core.families.neighbourhoods import MOORE, totalistic_counts
from glife.engine.hashlife.assembling import (
    I64,
    LEAF,
    Bits,
    Kernel,
    assembled,
    load_leaves,
    shuffled,
    stepped,
    store_leaves,
)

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
