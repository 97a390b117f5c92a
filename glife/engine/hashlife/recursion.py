"""Gosper's HashLife algorithm. A node's *result* is its middle half, some generations later.

A *jump* advances by 2^*exponent* generations. A node of level n is 2^n cells wide, and nothing
outside it can reach its middle half in 2^(n - 2) generations, which is the node's *full* jump.
Nine overlapping half-width squares of the node give nine results. Those make four nodes, whose
results are the quarters of the node's own result. For a shorter jump, the middles of the four are
taken without stepping them again. Nodes of level 6 are stepped by the *kernel*, machine code for
the rule.

    0 1 2
    3 4 5      0 1
    6 7 8      2 3      are a node's 13 *parts*. Each is overwritten with its result.

One node at a time, this would do little but wait for memory. So each level works on a batch of
nodes, and prefetches the rows for the whole batch before it reads any. The recursion has a
stack of its own, so that it can stop anywhere, and the garbage collector can see its nodes.

Each thread is a *worker*, with its own stack. A worker *claims* the nodes of its batch, so that no
other works on them too, and may offer half of them to the others (see `offers`). A part is
*pending* until it has been replaced by its result. A worker whose pending parts are all claimed
waits, and meanwhile takes offers of lower levels. It waits only for nodes of the level below its
own, so the workers can never wait for each other in a circle.

In the functions here, `nodes[:size]` is a level's batch, and `parts` holds its parts: nine for each
node, and after all of those, four for each. `table` is the hash table, with a *row* for each node
or leaf, and `lookups` collects those to be found in it. A node's *cache key* is a number that says
which rule and exponent its cached result is for.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from glife.engine.hashlife.offers import (
    ACTIVE_WORKERS,
    CACHE_LINE_BYTES,
    HUNGRY_WORKERS,
    MAX_BATCH_NODES,
    STOP,
    Offers,
    offer_half,
    take_offer,
)
from glife.engine.hashlife.table import (
    LEAF,
    NODE,
    RESULT_WORD,
    ROW_BYTES,
    Int32s,
    LookupBatch,
    SquareTable,
    call_kernel,
    find_or_add,
    pack_children,
    prefetch_row,
    take_free_rows,
)
from glife.system.atomics import (
    compare_and_swap,
    fetch_add,
    load_acquire,
    spin_pause,
    store_release,
)
from glife.system.compiling import jit_cached, jit_inline

KERNEL_LEVEL = 6  # The level of the nodes that the kernel steps, where the recursion ends.
MAX_LOOKUPS = 5 * MAX_BATCH_NODES  # The most nodes or leaves that are looked up together.
_MAX_NEW_ROWS_PER_NODE = 10  # Five to split it, four to join its parts, and one for its result.
# The most rows that one iteration of the loop in `continue_jump` adds to the table.
MAX_NEW_ROWS_PER_ITERATION = _MAX_NEW_ROWS_PER_NODE * MAX_BATCH_NODES
RESIZE_ROWS_PER_LEVEL = 5  # The most rows that padding or trimming a root by one level adds.
CLAIMED = -1  # The cache key of a node that is in a batch or an offer.

# What `continue_jump` returns in place of a result.
UNFINISHED = -1
IDLE = -2  # It found nothing to do.

# How many times a worker looks for work before it gives up: some 100 microseconds' worth if it has
# just had some, and a few if it has only woken to look.
_SPINS_AFTER_WORK = 4000
_SPINS_AFTER_SLEEP = 100

# The indices of a node's children.
_NW, _NE, _SW, _SE = range(4)

# The indices of the counters that the stack has for each level.
_BATCH_SIZE = 0  # The number of nodes in the batch.
_STAGE = 1  # One of the stages below.
_PENDING_COUNT = 2  # The number of pending parts.
_RETURN_LEVEL = 3  # The level to go back to when the batch is finished.

# The stages of a batch.
_NOT_SPLIT = 0  # Its nodes have no parts yet.
_FIRST_NINE = 1  # It needs the results of each node's first nine parts.
_LAST_FOUR = 2  # It needs those of the last four.


class Stack(NamedTuple):
    """One worker's state of the recursion. The first four arrays are indexed by level.

    A worker with no batch is at the level above the root's.
    """

    nodes: Int32s  # The batch of nodes whose results are being worked out.
    parts: Int32s  # The parts of those nodes.
    pending: Int32s  # The indices of the pending parts.
    counters: NDArray[np.int64]  # _BATCH_SIZE, _STAGE, _PENDING_COUNT and _RETURN_LEVEL.
    level: NDArray[np.int64]  # One number: the level that is being worked on.
    finished: NDArray[np.int64]  # Its first item counts the nodes that the worker has finished.

    @staticmethod
    def allocate(root_level: int) -> "Stack":
        """Return a stack with no batch, for a root of this level."""
        levels = root_level + 2
        return Stack(
            nodes=np.empty((levels, MAX_BATCH_NODES), np.int32),
            parts=np.empty((levels, 13 * MAX_BATCH_NODES), np.int32),
            pending=np.empty((levels, 9 * MAX_BATCH_NODES), np.int32),
            counters=np.zeros((levels, 4), np.int64),
            level=np.full(1, root_level + 1, np.int64),
            finished=np.zeros(CACHE_LINE_BYTES // 8, np.int64),  # Padded, as it changes often.
        )

    @property
    def has_batch(self) -> bool:
        """Whether the worker is part of the way through any nodes."""
        return bool(self.counters[self.level[0], _BATCH_SIZE])

    def begin(self, root: int) -> None:
        """Start the recursion at this node, in a stack with no batch."""
        level = self.level[0] - 1
        self.nodes[level, 0] = root
        self.counters[level, _BATCH_SIZE] = 1
        self.counters[level, _STAGE] = _NOT_SPLIT
        self.counters[level, _RETURN_LEVEL] = level + 1
        self.level[0] = level

    def iter_nodes_in_use(self) -> Iterator[Int32s]:
        """Yield arrays of the nodes that the worker still needs, with those that it has offered."""
        size, stage, _, return_level = self.counters[level := self.level[0]]
        while size:
            yield self.nodes[level, :size]
            if stage != _NOT_SPLIT:
                yield self.parts[level, : 13 * size]
            size, stage, _, return_level = self.counters[level := return_level]


class Worker(NamedTuple):
    """What one thread has for itself during a jump."""

    number: int  # Its place among the workers, from 0.
    stack: Stack
    lookups: LookupBatch
    kernel_address: int  # The address of the kernel's machine code.
    kernel_argument: int  # The kernel's last argument, which may be an address to work at.


@jit_inline
def _add_lookup(
    lookups: LookupBatch, count: int, destination: int, nw: Any, ne: Any, sw: Any, se: Any
) -> int:
    """Append the node with these children to `lookups`, and return the new `count` of lookups.

    `destination` is the index in the output array for the node's row number. An empty node is
    written but not counted, which leaves it out with no branch to mispredict.
    """
    north = pack_children(nw, ne)
    south = pack_children(sw, se)
    i = uint64(count)
    lookups.words[i, 0] = north
    lookups.words[i, 1] = south
    lookups.destinations[i] = destination
    return count + ((north | south) != 0)


@jit_inline
def _prefetch_children(table: SquareTable, nodes: Int32s, size: int) -> None:
    """Start loading the rows of the batch's children into the processor's cache."""
    for i in range(size):
        for quarter in range(4):
            prefetch_row(table, table.ints[uint64(nodes[i]), quarter])


@jit_inline
def _split_into_nine(
    table: SquareTable, lookups: LookupBatch, nodes: Int32s, size: int, parts: Int32s
) -> None:
    """Set each node's first nine parts to its half-width squares, and clear its last four."""
    rows = table.ints
    count = 0
    _prefetch_children(table, nodes, size)
    for index in range(13 * size):
        parts[index] = 0
    for i in range(size):
        node = uint64(nodes[i])
        first = 9 * i
        nw = uint64(rows[node, _NW])
        ne = uint64(rows[node, _NE])
        sw = uint64(rows[node, _SW])
        se = uint64(rows[node, _SE])
        parts[first] = nw
        parts[first + 2] = ne
        parts[first + 6] = sw
        parts[first + 8] = se
        count = _add_lookup(
            lookups, count, first + 1, rows[nw, _NE], rows[ne, _NW], rows[nw, _SE], rows[ne, _SW]
        )
        count = _add_lookup(
            lookups, count, first + 3, rows[nw, _SW], rows[nw, _SE], rows[sw, _NW], rows[sw, _NE]
        )
        count = _add_lookup(
            lookups, count, first + 4, rows[nw, _SE], rows[ne, _SW], rows[sw, _NE], rows[se, _NW]
        )
        count = _add_lookup(
            lookups, count, first + 5, rows[ne, _SW], rows[ne, _SE], rows[se, _NW], rows[se, _NE]
        )
        count = _add_lookup(
            lookups, count, first + 7, rows[sw, _NE], rows[se, _NW], rows[sw, _SE], rows[se, _SW]
        )
    find_or_add(table, lookups, count, int64(NODE), parts)


@jit_inline
def _join_into_four(
    table: SquareTable, lookups: LookupBatch, size: int, parts: Int32s, is_full_jump: bool
) -> None:
    """Make each node's last four parts from the results of its first nine.

    Unless `is_full_jump`, each of the four is cut down to its middle, and is not stepped again.
    """
    rows = table.ints
    count = 0
    if not is_full_jump:
        for index in range(9 * size):
            prefetch_row(table, parts[index])
    for i in range(size):
        for quarter in range(4):
            corner = 9 * i + quarter + quarter // 2  # Part 0, 1, 3 or 4.
            nw = parts[corner]
            ne = parts[corner + 1]
            sw = parts[corner + 3]
            se = parts[corner + 4]
            if not is_full_jump:
                nw = rows[nw, _SE]
                ne = rows[ne, _SW]
                sw = rows[sw, _NE]
                se = rows[se, _NW]
            count = _add_lookup(lookups, count, 9 * size + 4 * i + quarter, nw, ne, sw, se)
    find_or_add(table, lookups, count, int64(NODE), parts)


@jit_inline
def _run_kernel(
    table: SquareTable, lookups: LookupBatch, nodes: Int32s, size: int, parts: Int32s, call: Any
) -> None:
    """Step each node with the kernel, and set its last four parts to the leaves of its result.

    `call` is the kernel's address, the number of steps, and the kernel's last argument. A
    generation is one step, or four under a multi-state rule, whose cells are 4 x 4 bits.
    """
    kernel_address, steps, kernel_argument = call
    rows = table.ints
    words = lookups.words
    _prefetch_children(table, nodes, size)
    for i in range(size):
        for quarter in range(4):
            for leaf in range(4):
                prefetch_row(table, rows[uint64(rows[uint64(nodes[i]), quarter]), leaf])
    rows_address = int64(rows.ctypes.data)
    words_address = int64(words.ctypes.data)
    for i in range(size):
        out = words_address + 4 * ROW_BYTES * i
        call_kernel(kernel_address, rows_address, nodes[i], out, steps, kernel_argument)
    # Pack the leaves that are not empty at the start of the batch, with no branch to mispredict.
    count = 0
    for i in range(4 * size):
        a = words[i, 0]
        b = words[i, 1]
        c = words[i, 2]
        d = words[i, 3]
        packed = uint64(count)
        words[packed, 0] = a
        words[packed, 1] = b
        words[packed, 2] = c
        words[packed, 3] = d
        lookups.destinations[packed] = 9 * size + i
        parts[9 * size + i] = 0
        count += (a | b | c | d) != 0
    find_or_add(table, lookups, count, int64(LEAF), parts)


@jit_inline
def _cache_results(
    table: SquareTable, lookups: LookupBatch, nodes: Int32s, size: int, parts: Int32s, key: int
) -> None:
    """Join each node's last four parts into its result, and cache that under the cache key `key`.

    The results are also left in `parts[:size]`.
    """
    count = 0
    for i in range(size):
        first = 9 * size + 4 * i
        parts[i] = 0
        count = _add_lookup(
            lookups, count, i, parts[first], parts[first + 1], parts[first + 2], parts[first + 3]
        )
    find_or_add(table, lookups, count, int64(NODE), parts)
    for i in range(size):
        store_release(table.words[uint64(nodes[i])], RESULT_WORD, _result_word(parts[i], key))


@jit_inline
def _result_word(result: int, key: int) -> Any:
    """Return the word of a node's row that holds this result and its cache key."""
    return uint64(result) | uint64(key) << uint64(32)


@jit_inline
def _cache_key(result_word: Any) -> Any:
    """Return the cache key in this word of a node's row."""
    return int64(result_word) >> 32


@jit_inline
def _make_pending(stack: Stack, level: int, start: int, stop: int) -> None:
    """Make the parts from index `start` to `stop` the pending ones of this level."""
    pending = stack.pending[level]
    for i in range(stop - start):
        pending[i] = start + i
    stack.counters[level, _PENDING_COUNT] = stop - start


@jit_inline
def _use_cached_results(table: SquareTable, stack: Stack, level: int, key: int) -> int:
    """Replace pending parts with the results cached under `key`, and return how many are left."""
    parts = stack.parts[level]
    pending = stack.pending[level]
    count = 0
    for i in range(stack.counters[level, _PENDING_COUNT]):
        index = uint64(pending[i])
        part = parts[index]
        word = load_acquire(table.words[uint64(part)], RESULT_WORD)
        # This is arithmetic, since a branch would be mispredicted.
        is_known = int64((_cache_key(word) == key) | (part == 0))
        parts[index] = part ^ ((part ^ int64(word)) & -is_known)
        pending[uint64(count)] = index
        count += 1 - is_known
    stack.counters[level, _PENDING_COUNT] = count
    return count


@jit_inline
def _claim_pending_parts(table: SquareTable, stack: Stack, level: int, key: int) -> int:
    """Claim a batch of the pending parts for the level below, and return its size.

    This passes over those that are claimed already, or that have a result under `key` by now.
    """
    parts = stack.parts[level]
    pending = stack.pending[level]
    batch_below = stack.nodes[level - 1]
    size = 0
    for i in range(stack.counters[level, _PENDING_COUNT]):
        part = parts[uint64(pending[i])]
        row = table.words[uint64(part)]
        word = load_acquire(row, RESULT_WORD)
        is_unclaimed = (_cache_key(word) != CLAIMED) & (_cache_key(word) != key)
        if is_unclaimed and compare_and_swap(row, RESULT_WORD, word, _result_word(0, CLAIMED)):
            batch_below[uint64(size)] = part
            size += 1
            if size == MAX_BATCH_NODES:
                break
    return size


@jit_inline
def _work_on_batch(
    table: SquareTable, worker: Worker, level: int, exponent: int, base_key: int
) -> bool:
    """Take the batch of this level as far as the cached results allow.

    Return whether it is finished, with its own results cached. If not, it has pending parts.
    """
    stack = worker.stack
    lookups = worker.lookups
    counters = stack.counters[level]
    nodes = stack.nodes[level]
    parts = stack.parts[level]
    size = counters[_BATCH_SIZE]
    if level == KERNEL_LEVEL:
        steps = 1 << min(exponent, KERNEL_LEVEL - 2)
        call = worker.kernel_address, steps, worker.kernel_argument
        _run_kernel(table, lookups, nodes, size, parts, call)
    else:
        part_key = base_key + min(exponent, level - 3)
        is_full_jump = exponent > level - 3
        if counters[_STAGE] == _NOT_SPLIT:
            _split_into_nine(table, lookups, nodes, size, parts)
            _make_pending(stack, level, 0, 9 * size)
            counters[_STAGE] = _FIRST_NINE
        if counters[_STAGE] == _FIRST_NINE:
            if _use_cached_results(table, stack, level, part_key):
                return False
            _join_into_four(table, lookups, size, parts, is_full_jump)
            if is_full_jump:
                _make_pending(stack, level, 9 * size, 13 * size)
            counters[_STAGE] = _LAST_FOUR
        if _use_cached_results(table, stack, level, part_key):
            return False
    _cache_results(table, lookups, nodes, size, parts, base_key + min(exponent, level - 2))
    return True


@jit_inline
def _is_waiting(table: SquareTable, stack: Stack, level: int) -> bool:
    """Return whether this level has no batch, or a first pending part that is still claimed."""
    if not stack.counters[level, _BATCH_SIZE]:
        return True
    part = stack.parts[level, stack.pending[level, 0]]
    return _cache_key(load_acquire(table.words[part], RESULT_WORD)) == CLAIMED


@jit_inline
def _wait_for_work(
    table: SquareTable, offers: Offers, worker: Worker, level: int, spins: int
) -> tuple[int, int]:
    """Spin until the batch of this level can go on, or there is an offer of a lower level.

    Return the level to work on, or 0 if `spins` tries find none, and the size of any offer taken.
    """
    stack = worker.stack
    next_level, size = take_offer(offers, worker.number, level, stack.nodes)
    if next_level:
        return next_level, size
    fetch_add(offers.signals, HUNGRY_WORKERS, 1)
    for _ in range(spins):
        if not _is_waiting(table, stack, level):
            next_level = level
            break
        next_level, size = take_offer(offers, worker.number, level, stack.nodes)
        if next_level or load_acquire(offers.signals, STOP):
            break
        spin_pause()
    fetch_add(offers.signals, HUNGRY_WORKERS, -1)
    return next_level, size


@jit_cached
def continue_jump(
    table: SquareTable,
    offers: Offers,
    worker: Worker,
    parameters: tuple[int, int, int],
    max_nodes: int,
    max_rows: int,
    may_spin: bool,
) -> int:
    """Do some of one worker's share of a jump. Return the root's result, UNFINISHED or IDLE.

    Return after visiting `max_nodes` nodes, at the signal STOP, or when there is no work, for which
    it waits briefly if it `may_spin`. Give the signal STOP once `max_rows` rows are in use.

    `parameters` are the root's level, the jump's exponent, and the rule's base cache key. A
    result's cache key is that base plus the exponent by which its node really advanced. So a change
    of exponent keeps the results of the small nodes, which make their full jump either way.
    """
    root_level, exponent, base_key = parameters
    stack = worker.stack
    counters = stack.counters
    level = stack.level[0]
    outcome = IDLE
    nodes_left = max_nodes
    while nodes_left > 0 and not load_acquire(offers.signals, STOP):
        size = counters[level, _BATCH_SIZE]
        nodes_left -= size
        if not size and worker.number >= load_acquire(offers.signals, ACTIVE_WORKERS):
            break
        if not take_free_rows(table, worker.lookups, _MAX_NEW_ROWS_PER_NODE * size, max_rows):
            store_release(offers.signals, STOP, 1)
            break
        if size and _work_on_batch(table, worker, level, exponent, base_key):
            store_release(stack.finished, 0, stack.finished[0] + size)
            if level == root_level:
                stack.level[0] = root_level + 1
                return stack.parts[level, 0]
            level = counters[level, _RETURN_LEVEL]
            outcome = UNFINISHED
            continue
        next_level = level - 1
        next_size = _claim_pending_parts(table, stack, level, base_key + min(exponent, level - 3))
        if next_size:
            batch = stack.nodes[next_level]
            next_size = offer_half(offers, worker.number, batch, next_size, next_level)
        else:
            spins = _SPINS_AFTER_SLEEP if outcome == IDLE else _SPINS_AFTER_WORK
            next_level, next_size = _wait_for_work(table, offers, worker, level, may_spin * spins)
            if not next_level:
                break
        if next_size:
            counters[next_level, _BATCH_SIZE] = next_size
            counters[next_level, _STAGE] = _NOT_SPLIT
            counters[next_level, _RETURN_LEVEL] = level
            level = next_level
        outcome = UNFINISHED
    stack.level[0] = level
    return outcome


@jit_cached
def resize_root(
    table: SquareTable, lookups: LookupBatch, root: int, level: int, min_level: int, scratch: Int32s
) -> tuple[int, int]:
    """Trim or pad a root's empty margins, and return the new root and its level.

    The new root is the smallest of at least `min_level` that holds the same cells. `scratch` is
    working space for four row numbers. The table must have the free rows that this needs.
    """
    rows = table.ints
    while root and level != min_level:
        take_free_rows(table, lookups, RESIZE_ROWS_PER_LEVEL, len(table.kinds))
        nw = rows[root, _NW]
        ne = rows[root, _NE]
        sw = rows[root, _SW]
        se = rows[root, _SE]
        if level > min_level:
            margin = rows[nw, _NW] | rows[nw, _NE] | rows[nw, _SW]
            margin |= rows[ne, _NW] | rows[ne, _NE] | rows[ne, _SE]
            margin |= rows[sw, _NW] | rows[sw, _SW] | rows[sw, _SE]
            margin |= rows[se, _NE] | rows[se, _SW] | rows[se, _SE]
            if margin:
                break
            nw = rows[nw, _SE]
            ne = rows[ne, _SW]
            sw = rows[sw, _NE]
            se = rows[se, _NW]
            level -= 1
        else:
            for quarter in range(4):
                scratch[quarter] = 0
            count = _add_lookup(lookups, int64(0), _NW, 0, 0, 0, nw)
            count = _add_lookup(lookups, count, _NE, 0, 0, ne, 0)
            count = _add_lookup(lookups, count, _SW, 0, sw, 0, 0)
            count = _add_lookup(lookups, count, _SE, se, 0, 0, 0)
            find_or_add(table, lookups, count, int64(NODE), scratch)
            nw = scratch[_NW]
            ne = scratch[_NE]
            sw = scratch[_SW]
            se = scratch[_SE]
            level += 1
        count = _add_lookup(lookups, int64(0), 0, nw, ne, sw, se)
        find_or_add(table, lookups, count, int64(NODE), scratch)
        root = scratch[0]
    return root, level if root else min_level
