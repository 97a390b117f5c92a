"""HashLife's hash table, which keeps every distinct square once: look-up and garbage collection.

A *square* is a quadtree node or leaf. It is stored as a *row* of 32 bytes, or four 64-bit *words*,
and is known by the row's number, which never changes. Row 0 is empty space, at every size.

    a leaf:   16 x 16 cells, as 16 x uint16
    a node:   nw ne sw se | its result and its cache key | its population, 0 until counted
              4 x int32     2 x int32                      float64

A node's *result* is its middle half, some generations later. Its *cache key* is a number that says
which rule and step size the result is for.

A *slot* of the hash index has a row's number in its low bits, and above that a *tag*: more bits of
the hash, and a top bit that is set for a leaf. So a search seldom reads a row that does not match.

Any number of threads may look up and add squares at once. Each has a few free rows of its own. It
fills one in, and then publishes it by a compare-and-swap on an empty slot. None may do so during a
garbage collection or a rehash.

numba compiles the functions here. Indices are cast to uint64 to skip its check for negative ones.
It passes each `_define_` function its own `typing_context`, and the types of the other arguments.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64
from numba.core import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from glife.engine.hashlife.codegen import KERNEL_SIGNATURE
from glife.system.atomics import compare_and_swap, fetch_add, load_acquire
from glife.system.compiling import jit_cached, jit_inline
from glife.system.intrinsics import count_bits, prefetch

Int32s = NDArray[np.int32]
Words = NDArray[np.uint64]

ROW_BYTES = 32
SLOT_BYTES = 4

# The fields of a node. Its four children are the first four of its int32s.
RESULT = 4  # The index of its result among its int32s.
CACHE_KEY = 5  # The index of its result's cache key among its int32s.
RESULT_WORD = 2  # The index of the word that has both, so that threads read and write them as one.
POPULATION = 3  # The index of its population among its float64s.

# The kinds of row.
FREE = 0
LEAF = 1
NODE = 2
MARKED = 4  # Garbage collection adds this flag to the kind of each row that it reaches.

# The indices of a table's counters.
HIGH_WATER_MARK = 0  # No row from this number on had been used before the last garbage collection.
ROWS_IN_USE = 1  # The number of rows that hold a square, or that a thread has taken for one.
NEXT_BLOCK = 2  # The first row of the next block. Every row before it is in use.

BLOCK_ROWS = 256  # A thread takes the free ones from a *block* of this many rows at a time.
PREFETCH_DISTANCE = 16  # A loop over rows prefetches the memory for this many rows ahead.

# The hash function's random odd multipliers: one for each word of a row, and one to mix their sum.
_HASH_MULTIPLIERS = tuple(
    np.random.default_rng(1970).integers(2**64, size=5, dtype=np.uint64) | np.uint64(1)
)


def _define_call_kernel(
    typing_context: Any, address: Any, rows: Any, node: Any, out: Any, steps: Any, argument: Any
) -> Any:
    """Define `call_kernel` for numba: call the machine code at `address`, which steps one node.

    That code advances row `node` of the table at the address `rows` by `steps`, and writes four
    leaves at the address `out`. `argument` is passed on to it unchanged. A generation is one step,
    or four under a multi-state rule, whose cells are 4 x 4 bits.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.call(builder.inttoptr(arguments[0], KERNEL_SIGNATURE.as_pointer()), arguments[1:])

    return types.void(*[types.int64] * 6), emit


# Only compiled code can call this.
call_kernel: Callable[[int, int, int, int, int, int], None] = intrinsic(_define_call_kernel)


class SquareTable(NamedTuple):
    """The arrays that hold the squares. The first three are views of the same rows."""

    ints: Int32s  # The rows as [row, 8].
    words: Words  # The rows as [row, 4].
    floats: NDArray[np.float64]  # The rows as [row, 4].
    kinds: NDArray[np.uint8]  # Each row's kind: FREE, LEAF or NODE.
    slots: NDArray[np.uint32]  # The hash index, with linear probing. Its size is a power of two.
    counters: NDArray[np.int64]  # HIGH_WATER_MARK, ROWS_IN_USE and NEXT_BLOCK.


class LookupBatch(NamedTuple):
    """Squares to look up together, so that their cache misses overlap. Each thread has one."""

    words: Words  # Each square's row, as [square, 4]. A node's last two words are ignored.
    hashes: Int32s  # Scratch space for each square's hash.
    destinations: Int32s  # The index in the output array for each square's row number.
    free_rows: Int32s  # The number of rows that this thread has taken, and then those rows.

    @staticmethod
    def allocate(squares: int, new_rows: int) -> "LookupBatch":
        """Return an empty batch for this many squares, which can take `new_rows` rows ahead."""
        return LookupBatch(
            words=np.zeros((squares, 4), np.uint64),
            hashes=np.zeros(squares, np.int32),
            destinations=np.zeros(squares, np.int32),
            free_rows=np.zeros(1 + new_rows + BLOCK_ROWS, np.int32),
        )


@jit_inline
def pack_children(west: Any, east: Any) -> Any:
    """Return the word of a node's row that holds these two children."""
    return uint64(west) | uint64(east) << uint64(32)


@jit_inline
def prefetch_row(table: SquareTable, row: int) -> None:
    """Start loading a row into the processor's cache."""
    prefetch(int64(table.words.ctypes.data) + ROW_BYTES * row)


@jit_inline
def _hash_and_prefetch(table: SquareTable, words: Words, row: int, kind: int) -> Any:
    """Return a 31-bit hash of the square `words[row]`, and prefetch the slot that it leads to."""
    half = uint64(32)
    a = words[row, 0]
    b = words[row, 1]
    mixed = (a ^ a >> half) * _HASH_MULTIPLIERS[0] + (b ^ b >> half) * _HASH_MULTIPLIERS[1]
    if kind == LEAF:
        c = words[row, 2]
        d = words[row, 3]
        mixed += (c ^ c >> half) * _HASH_MULTIPLIERS[2] + (d ^ d >> half) * _HASH_MULTIPLIERS[3]
    hashed = int64((mixed ^ mixed >> half) * _HASH_MULTIPLIERS[4] >> uint64(33))
    slot = hashed & (len(table.slots) - 1)
    prefetch(int64(table.slots.ctypes.data) + SLOT_BYTES * slot)
    return hashed


@jit_inline
def _slot_tag(table: SquareTable, hashed: int, kind: int) -> int:
    """Return the tag for a square with this hash and kind, in its place above the row number."""
    return (hashed & -len(table.slots)) | ((kind & LEAF) << 31)


@jit_inline
def take_free_rows(table: SquareTable, lookups: LookupBatch, rows: int, max_in_use: int) -> bool:
    """Take blocks until `lookups` has this many free rows, and return whether it has.

    No block is taken while more than `max_in_use` rows are in use.
    """
    counters = table.counters
    kinds = table.kinds
    free_rows = lookups.free_rows
    while free_rows[0] < rows:
        # The whole block is counted at first, so that two threads cannot both pass the limit.
        is_allowed = fetch_add(counters, ROWS_IN_USE, BLOCK_ROWS) <= max_in_use
        first = fetch_add(counters, NEXT_BLOCK, BLOCK_ROWS) if is_allowed else len(kinds)
        count = int64(free_rows[0])
        for row in range(min(first + BLOCK_ROWS, len(kinds)) - 1, first - 1, -1):
            free_rows[uint64(count + 1)] = row
            count += kinds[uint64(row)] == FREE
        fetch_add(counters, ROWS_IN_USE, count - free_rows[0] - BLOCK_ROWS)
        free_rows[0] = count
        if first >= len(kinds):
            return False
    return True


@jit_inline
def _find_or_add_one(table: SquareTable, lookups: LookupBatch, index: int, kind: int) -> int:
    """Return the row of the square at this index of `lookups`, adding it if it is new."""
    slots = table.slots
    words = table.words
    free_rows = lookups.free_rows
    square = lookups.words[index]
    hashed = int64(lookups.hashes[index])
    slot_mask = len(slots) - 1
    slot = hashed & slot_mask
    tag = _slot_tag(table, hashed, kind)
    while True:
        entry = load_acquire(slots, slot)
        row = uint64(entry ^ tag)
        if not entry:
            row = uint64(free_rows[uint64(free_rows[0])])
            words[row, 0] = square[0]
            words[row, 1] = square[1]
            words[row, 2] = square[2] if kind == LEAF else uint64(0)
            words[row, 3] = square[3] if kind == LEAF else uint64(0)
            if compare_and_swap(slots, slot, 0, tag | int64(row)):
                table.kinds[row] = kind
                free_rows[0] -= 1
                return int64(row)
            continue  # Another thread has just filled the slot, perhaps with the same square.
        if int64(row) <= slot_mask:  # The tags were equal, and so have cancelled.
            difference = (words[row, 0] ^ square[0]) | (words[row, 1] ^ square[1])
            if kind == LEAF:
                difference |= (words[row, 2] ^ square[2]) | (words[row, 3] ^ square[3])
            if not difference:
                return int64(row)
        slot = (slot + 1) & slot_mask


@jit_inline
def find_or_add(
    table: SquareTable, lookups: LookupBatch, count: int, kind: int, output: Int32s
) -> None:
    """Write the row numbers of the first `count` `lookups` to `output`, adding any new squares.

    All are of this `kind`, LEAF or NODE. No square may be empty, and the caller must have taken
    enough free rows.
    """
    hashes = lookups.hashes
    slot_mask = len(table.slots) - 1
    for i in range(count):
        hashes[i] = _hash_and_prefetch(table, lookups.words, i, kind)
    for i in range(count):
        prefetch_row(table, load_acquire(table.slots, hashes[i] & slot_mask) & slot_mask)
    for i in range(count):
        output[uint64(lookups.destinations[i])] = _find_or_add_one(table, lookups, i, kind)


@jit_cached
def find_or_add_from_python(
    table: SquareTable, lookups: LookupBatch, count: int, kind: int, output: Int32s
) -> None:
    """Take free rows, of which the table must have `count`, and call `find_or_add`."""
    take_free_rows(table, lookups, count, len(table.kinds))
    find_or_add(table, lookups, count, kind, output)


@jit_inline
def _end_of_used_rows(table: SquareTable) -> int:
    """Return a row number from which on every row is free."""
    return min(max(table.counters[HIGH_WATER_MARK], table.counters[NEXT_BLOCK]), len(table.kinds))


@jit_cached
def rehash(table: SquareTable, scratch: Int32s, share: int, shares: int) -> None:
    """Put one of so many equal shares of the rows in use into the slots, which must lack them.

    `scratch` holds the hashes of the next PREFETCH_DISTANCE rows, while their slots load. Each
    share may have a thread, with its own `scratch`.
    """
    slots = table.slots
    kinds = table.kinds
    slot_mask = len(slots) - 1
    used = _end_of_used_rows(table)
    first = max(used * share // shares, 1)
    end = used * (share + 1) // shares
    for ahead in range(first, end + PREFETCH_DISTANCE):
        row = ahead - PREFETCH_DISTANCE
        if row >= first and kinds[row]:
            hashed = int64(scratch[row % PREFETCH_DISTANCE])
            entry = _slot_tag(table, hashed, kinds[row]) | row
            slot = hashed & slot_mask
            while not compare_and_swap(slots, slot, 0, entry):
                slot = (slot + 1) & slot_mask
        if ahead < end and kinds[ahead]:
            scratch[ahead % PREFETCH_DISTANCE] = _hash_and_prefetch(
                table, table.words, ahead, kinds[ahead]
            )


@jit_cached
def collect_garbage(
    table: SquareTable, roots: Int32s, rows_by_root: NDArray[np.int64], max_rows_kept: int
) -> None:
    """Free every row that `roots` do not reach, by mark and sweep.

    Cached results are kept too, until about `max_rows_kept` rows are marked. `rows_by_root` gets
    the number of rows that each root reaches and no earlier root does. The slots are overwritten by
    the marking queue, so they must be rebuilt afterwards. Every thread must forget the free rows
    that it has taken.
    """
    ints = table.ints
    kinds = table.kinds
    counters = table.counters
    queue = table.slots
    end = _end_of_used_rows(table)
    kinds[0] = MARKED
    visited = 0
    queued = 0
    # There is a pass for each root, and then one over all the marked rows that follows results.
    for i in range(len(roots) + 1):
        is_results_pass = i == len(roots)
        queued_before = queued
        if is_results_pass:
            visited = 0
        elif kinds[roots[i]] < MARKED:
            kinds[roots[i]] |= MARKED
            queue[queued] = roots[i]
            queued += 1
        while visited < queued:
            row = queue[visited]
            visited += 1
            prefetch_row(table, queue[min(visited + PREFETCH_DISTANCE, queued - 1)])
            if kinds[row] & NODE:
                keeps_result = is_results_pass and queued < max_rows_kept
                for field in range(RESULT + 1 if keeps_result else RESULT):
                    reached = ints[row, field]
                    if kinds[reached] < MARKED:
                        kinds[reached] |= MARKED
                        queue[queued] = reached
                        queued += 1
        if not is_results_pass:
            rows_by_root[i] = queued - queued_before
    if queued >= max_rows_kept:  # Some results were left unmarked, so drop the links to them.
        for row in range(end):
            if kinds[row] == (NODE | MARKED) and kinds[ints[row, RESULT]] < MARKED:
                ints[row, RESULT] = 0
                ints[row, CACHE_KEY] = 0
    counters[ROWS_IN_USE] = queued + 1
    counters[HIGH_WATER_MARK] = end
    counters[NEXT_BLOCK] = 1
    for row in range(end):
        kinds[row] = kinds[row] ^ MARKED if kinds[row] >= MARKED else FREE


@jit_cached
def count_populations(table: SquareTable, path: Int32s) -> None:
    """Store the population of the node `path[0]`, and of every node below it that lacks one.

    The rest of `path` is scratch space for a depth-first walk, with an item for each level.
    """
    ints = table.ints
    floats = table.floats
    kinds = table.kinds
    depth = 0
    while depth >= 0:
        row = path[depth]
        total = 0.0
        has_uncounted_child = False
        for quarter in range(4):
            prefetch_row(table, ints[row, quarter])
        for quarter in range(4):
            child = ints[row, quarter]
            if kinds[child] == LEAF:
                for word in range(4):
                    total += count_bits(table.words[child, word])
            elif child and not floats[child, POPULATION]:
                has_uncounted_child = True
                depth += 1
                path[depth] = child
                break
            else:
                total += floats[child, POPULATION]
        if not has_uncounted_child:
            floats[row, POPULATION] = total
            depth -= 1
