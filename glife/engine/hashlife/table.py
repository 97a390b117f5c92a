"""Every distinct square, kept once: finding one, adding one, and freeing those that nothing needs.

A square is a row of 32 bytes, and never moves. Row 0 is empty space, at every level.

    a leaf:   16 rows of 16 cells
    a node:   nw ne sw se | its result, and the stamp of that | its population, 0 until counted
              4 x int32     2 x int32                           float64

A slot of the hash table is a row's number in its low bits, more of the hash above that, and on
top a bit for leaves. So a search seldom touches a row that is not the one it wants.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import int64, uint64
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from glife.engine.hashlife.codegen import SIGNATURE
from glife.system.compiling import compiled, inlined

# The few instructions that numba has no word for.


def _prefetch(typing: Any, address: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = cgutils.voidptr_t, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        reading, kept_close, data = flag(0), flag(3), flag(1)
        place = builder.inttoptr(arguments[0], pointer)
        builder.call(instruction, [place, reading, kept_close, data])

    return types.void(types.int64), write


def _popcount(typing: Any, word: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), write


def _call_kernel(
    typing: Any, address: Any, rows: Any, node: Any, out: Any, generations: Any, phase: Any
) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.call(builder.inttoptr(arguments[0], SIGNATURE.as_pointer()), arguments[1:])

    return types.void(*[types.int64] * 6), write


prefetch: Callable[[int], None] = intrinsic(_prefetch)
popcount: Callable[[int], int] = intrinsic(_popcount)
call_kernel: Callable[[int, int, int, int, int, int], None] = intrinsic(_call_kernel)


ROW_BYTES = 32
RESULT, STAMP = 4, 5  # Of a row's numbers.
POPULATION = 3  # Of its floats.
FREE, LEAF, NODE, MARKED = 0, 1, 2, 4  # Kinds of row.
TOP, USED, FIRST_FREE = 0, 1, 2  # In `tally`: rows ever touched, those in use, and a linked list.
AHEAD = 16  # Rows between asking for memory and using it.

Numbers = NDArray[np.int32]
Words = NDArray[np.uint64]

_MIX = tuple(np.random.default_rng(1970).integers(2**64, size=5, dtype=np.uint64) | np.uint64(1))


class Table(NamedTuple):
    numbers: Numbers  # The same rows, three ways.
    words: Words
    floats: NDArray[np.float64]
    kinds: NDArray[np.uint8]
    slots: NDArray[np.uint32]
    tally: NDArray[np.int64]


class Wanted(NamedTuple):
    """Squares to find. A search mostly waits for memory, so many are made side by side."""

    words: Words  # A node's last two are 0.
    codes: Numbers
    places: Numbers  # Where each one's row is to be noted.


@inlined
def pair(low: Any, high: Any) -> Any:
    """Two children, as the word that they make."""
    return uint64(low) | uint64(high) << uint64(32)


@inlined
def prefetch_row(table: Table, row: int) -> None:
    prefetch(int64(table.words.ctypes.data) + ROW_BYTES * row)


@inlined
def _hashed(table: Table, words: Words, row: int, kind: int) -> Any:
    """31 bits. It asks for their slot too."""
    half, a, b = uint64(32), words[row, 0], words[row, 1]
    mixed = (a ^ a >> half) * _MIX[0] + (b ^ b >> half) * _MIX[1]
    if kind == LEAF:
        c, d = words[row, 2], words[row, 3]
        mixed += (c ^ c >> half) * _MIX[2] + (d ^ d >> half) * _MIX[3]
    code = int64((mixed ^ mixed >> half) * _MIX[4] >> uint64(33))
    prefetch(int64(table.slots.ctypes.data) + 4 * (code & len(table.slots) - 1))
    return code


@inlined
def _tag(table: Table, code: int, kind: int) -> int:
    return code & -len(table.slots) | (kind & LEAF) << 31


@inlined
def _found(table: Table, code: int, kind: int, a: Any, b: Any, c: Any, d: Any) -> int:
    slots, words, tally, last = table.slots, table.words, table.tally, len(table.slots) - 1
    slot, tag = code & last, _tag(table, code, kind)
    while slots[uint64(slot)]:
        row = uint64(slots[uint64(slot)] ^ tag)
        if int64(row) <= last:
            differs = words[row, 0] ^ a | words[row, 1] ^ b
            if kind == LEAF:
                differs |= words[row, 2] ^ c | words[row, 3] ^ d
            if not differs:
                return int64(row)
        slot = slot + 1 & last
    row = uint64(tally[FIRST_FREE])
    if row:
        tally[FIRST_FREE] = table.numbers[row, 0]
    else:
        row = uint64(tally[TOP])
        tally[TOP] += 1
    tally[USED] += 1
    slots[uint64(slot)], table.kinds[row] = tag | int64(row), kind
    words[row, 0], words[row, 1], words[row, 2], words[row, 3] = a, b, c, d
    return int64(row)


@inlined
def find(table: Table, wanted: Wanted, count: int, kind: int, rows: Numbers) -> None:
    """Add those that are new. None is empty, and the caller has seen to room."""
    words, codes, places = wanted
    last = len(table.slots) - 1
    for i in range(count):
        codes[i] = _hashed(table, words, i, kind)
    for i in range(count):
        prefetch_row(table, table.slots[uint64(codes[i] & last)] & last)
    for i in range(count):
        a, b, c, d = words[i, 0], words[i, 1], words[i, 2], words[i, 3]
        rows[uint64(places[i])] = _found(table, int64(codes[i]), kind, a, b, c, d)


@compiled
def find_from_python(table: Table, wanted: Wanted, count: int, kind: int, rows: Numbers) -> None:
    find(table, wanted, count, kind, rows)


@compiled
def fill_slots(table: Table, codes: Numbers) -> None:
    """From the rows in use, when the slots are empty. `codes` is scratch."""
    slots, kinds, last, top = table.slots, table.kinds, len(table.slots) - 1, table.tally[TOP]
    for ahead in range(top + AHEAD):
        row = ahead - AHEAD
        if row > 0 and kinds[row]:
            code = int64(codes[row % AHEAD])
            slot = code & last
            while slots[slot]:
                slot = slot + 1 & last
            slots[slot] = _tag(table, code, kinds[row]) | row
        if ahead < top and kinds[ahead]:
            codes[ahead % AHEAD] = _hashed(table, table.words, ahead, kinds[ahead])


@compiled
def collect(table: Table, roots: Numbers, shares: NDArray[np.int64], most_kept: int) -> None:
    """Free what the roots do not reach, by children or, up to about `most_kept` rows, by results.

    A root's share is the rows that it keeps and no earlier one does. The slots serve as a queue.
    """
    numbers, kinds, queue, tally = table.numbers, table.kinds, table.slots, table.tally
    kinds[0], visited, queued = MARKED, 0, 0
    for i in range(len(roots) + 1):
        by_results, before = i == len(roots), queued
        if by_results:
            visited = 0
        elif kinds[roots[i]] < MARKED:
            kinds[roots[i]] |= MARKED
            queue[queued], queued = roots[i], queued + 1
        while visited < queued:
            row, visited = queue[visited], visited + 1
            prefetch_row(table, queue[min(visited + AHEAD, queued - 1)])
            for place in range(4 + (by_results and queued < most_kept) if kinds[row] & NODE else 0):
                reached = numbers[row, place]
                if kinds[reached] < MARKED:
                    kinds[reached] |= MARKED
                    queue[queued], queued = reached, queued + 1
        if not by_results:
            shares[i] = queued - before
    for row in range(tally[TOP] if queued >= most_kept else 0):
        if kinds[row] == NODE | MARKED and kinds[numbers[row, RESULT]] < MARKED:
            numbers[row, RESULT] = numbers[row, STAMP] = 0
    tally[USED], tally[FIRST_FREE] = queued + 1, 0
    for row in range(tally[TOP] - 1, 0, -1):
        if kinds[row] < MARKED:
            kinds[row], numbers[row, 0], tally[FIRST_FREE] = FREE, tally[FIRST_FREE], row
        else:
            kinds[row] ^= MARKED


@compiled
def count(table: Table, path: Numbers) -> None:
    """Give the node `path[0]`, and all below it, their populations. The rest of it is scratch."""
    numbers, floats, kinds = table.numbers, table.floats, table.kinds
    depth = 0
    while depth >= 0:
        row, total, deeper = path[depth], 0.0, False
        for place in range(4):
            prefetch_row(table, numbers[row, place])
        for place in range(4):
            child = numbers[row, place]
            if kinds[child] == LEAF:
                for word in range(4):
                    total += popcount(table.words[child, word])
            elif child and not floats[child, POPULATION]:
                depth, deeper = depth + 1, True
                path[depth] = child
                break
            else:
                total += floats[child, POPULATION]
        if not deeper:
            floats[row, POPULATION], depth = total, depth - 1
