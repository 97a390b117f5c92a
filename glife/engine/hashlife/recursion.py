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

In the functions here, `nodes[:size]` is a level's batch, and `parts` holds its parts: nine for each
node, and after all of those, four for each. `table` is the hash table, with a *row* for each node
or leaf, and `lookups` collects those to be found in it. A node's *cache key* is a number that says
which rule and exponent its cached result is for.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from glife.engine.hashlife.table import (
    CACHE_KEY,
    LEAF,
    NODE,
    RESULT,
    ROW_BYTES,
    ROWS_IN_USE,
    Int32s,
    LookupBatch,
    SquareTable,
    call_kernel,
    find_or_add,
    pack_children,
    prefetch_row,
)
from glife.system.compiling import jit_cached, jit_inline

KERNEL_LEVEL = 6  # The level of the nodes that the kernel steps, where the recursion ends.
MAX_BATCH_NODES = 128  # The most nodes in one level's batch.
MAX_LOOKUPS = 5 * MAX_BATCH_NODES  # The most nodes or leaves that are looked up together.
# The most rows that one iteration of the loop in `continue_jump` adds to the table.
MAX_NEW_ROWS_PER_ITERATION = 10 * MAX_BATCH_NODES
UNFINISHED = -1  # What `continue_jump` returns in place of a result.

# The indices of a node's children.
_NW, _NE, _SW, _SE = range(4)

# The indices of the counters that the stack has for each level.
_BATCH_SIZE = 0  # The number of nodes in the batch.
_NEXT_PART = 1  # The index of the first part that has not been looked up in the cache.
_PENDING_COUNT = 2  # The number of parts that wait for the level below.
_NOT_STARTED = -1  # The value of _NEXT_PART until the batch has been split into parts.


class Stack(NamedTuple):
    """The state of the recursion. Each array but `depth` is indexed by depth below the root."""

    nodes: Int32s  # The batch of nodes whose results are being worked out.
    parts: Int32s  # The parts of those nodes.
    pending: Int32s  # The indices of the parts that the level below is working on.
    counters: NDArray[np.int64]  # _BATCH_SIZE, _NEXT_PART and _PENDING_COUNT.
    depth: NDArray[np.int64]  # One number: the depth that is being worked on.

    @staticmethod
    def allocate(levels: int) -> "Stack":
        """Return an empty stack for this many levels."""
        return Stack(
            nodes=np.zeros((levels, MAX_BATCH_NODES), np.int32),
            parts=np.zeros((levels, 13 * MAX_BATCH_NODES), np.int32),
            pending=np.zeros((levels, 9 * MAX_BATCH_NODES), np.int32),
            counters=np.zeros((levels, 3), np.int64),
            depth=np.zeros(1, np.int64),
        )

    def begin(self, root: int) -> None:
        """Start the recursion at this node, in a new stack."""
        self.nodes[0, 0] = root
        self.counters[0, _BATCH_SIZE] = 1
        self.counters[0, _NEXT_PART] = _NOT_STARTED

    def nodes_in_use(self) -> Int32s:
        """Return every node that the recursion still needs, for the garbage collector to keep."""
        live = []
        for depth, (size, next_part, _) in enumerate(self.counters[: self.depth[0] + 1]):
            live.append(self.nodes[depth, :size])
            if next_part != _NOT_STARTED:
                live.append(self.parts[depth, : 13 * size])
        return np.concatenate(live)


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
    lookups.words[i, 2] = 0
    lookups.words[i, 3] = 0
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
        node = uint64(nodes[i])
        table.ints[node, RESULT] = parts[i]
        table.ints[node, CACHE_KEY] = key


@jit_inline
def _use_cached_results(table: SquareTable, stack: Stack, depth: int, stop: int, key: int) -> int:
    """Replace parts with the results cached under `key`, and batch the rest for the level below.

    This starts at the next part at `depth`, and goes on until the part at index `stop`, or until
    the new batch is full. Return the size of the new batch.
    """
    rows = table.ints
    parts = stack.parts[depth]
    batch_below = stack.nodes[depth + 1]
    index = stack.counters[depth, _NEXT_PART]
    size = 0
    pending_count = 0
    while index < stop and size < MAX_BATCH_NODES:
        part = uint64(parts[uint64(index)])
        if (rows[part, CACHE_KEY] == key) | (part == 0):
            parts[uint64(index)] = rows[part, RESULT]
        else:
            stack.pending[depth, pending_count] = index
            pending_count += 1
            # A negative key says where a node is in the batch, unless it is left from another.
            position = -1 - rows[part, CACHE_KEY]
            if not (0 <= position < size and uint64(batch_below[position]) == part):
                batch_below[size] = part
                rows[part, CACHE_KEY] = -1 - size
                size += 1
        index += 1
    stack.counters[depth, _NEXT_PART] = index
    stack.counters[depth, _PENDING_COUNT] = pending_count
    return size


@jit_cached
def continue_jump(
    table: SquareTable,
    lookups: LookupBatch,
    stack: Stack,
    root_level: int,
    parameters: tuple[int, int, int, int],
    max_nodes: int,
    max_rows: int,
) -> int:
    """Work on the result of the stack's root, and return its row number, or UNFINISHED.

    Stop after visiting `max_nodes` nodes, or once `max_rows` rows are in use. `parameters` are the
    kernel's address, the kernel's last argument, the jump's exponent, and the rule's base cache
    key. A result's cache key is that base plus the exponent by which its node really advanced. So a
    change of exponent keeps the results of the small nodes, which make their full jump either way.
    """
    kernel_address, kernel_argument, exponent, base_key = parameters
    depth = stack.depth[0]
    counters = stack.counters
    nodes_left = max_nodes
    while nodes_left > 0 and table.counters[ROWS_IN_USE] < max_rows:
        nodes = stack.nodes[depth]
        parts = stack.parts[depth]
        size = counters[depth, _BATCH_SIZE]
        level = root_level - depth
        nodes_left -= size
        if level == KERNEL_LEVEL:
            steps = 1 << min(exponent, KERNEL_LEVEL - 2)
            _run_kernel(
                table, lookups, nodes, size, parts, (kernel_address, steps, kernel_argument)
            )
        else:
            if counters[depth, _NEXT_PART] == _NOT_STARTED:
                _split_into_nine(table, lookups, nodes, size, parts)
                counters[depth, _NEXT_PART] = 0
            part_key = base_key + min(exponent, level - 3)
            is_full_jump = exponent > level - 3
            uncached = 0
            if counters[depth, _NEXT_PART] <= 9 * size:
                uncached = _use_cached_results(table, stack, depth, 9 * size, part_key)
                if not uncached:
                    _join_into_four(table, lookups, size, parts, is_full_jump)
            if is_full_jump and not uncached:
                uncached = _use_cached_results(table, stack, depth, 13 * size, part_key)
            if uncached:
                depth += 1
                counters[depth, _BATCH_SIZE] = uncached
                counters[depth, _NEXT_PART] = _NOT_STARTED
                continue
        _cache_results(table, lookups, nodes, size, parts, base_key + min(exponent, level - 2))
        if not depth:
            return parts[0]
        depth -= 1
        for i in range(counters[depth, _PENDING_COUNT]):
            index = stack.pending[depth, i]
            stack.parts[depth, index] = table.ints[stack.parts[depth, index], RESULT]
    stack.depth[0] = depth
    return UNFINISHED


@jit_cached
def resize_root(
    table: SquareTable, lookups: LookupBatch, root: int, level: int, min_level: int, scratch: Int32s
) -> tuple[int, int]:
    """Trim or pad a root's empty margins, and return the new root and its level.

    The new root is the smallest of at least `min_level` that holds the same cells. `scratch` is
    working space for four row numbers.
    """
    rows = table.ints
    while root and level != min_level:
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
