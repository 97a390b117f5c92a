"""Gosper's algorithm. A node's *result* is its middle half, some generations later.

A node of level n is 2^n cells wide, and nothing outside it can reach its middle half in 2^(n - 2)
generations. Nine overlapping quarters of it give nine results, which make four nodes, whose results
are its own. For a shorter leap the four are only the middles of those. The kernel does level 6.

    0 1 2
    3 4 5      0 1
    6 7 8      2 3      are a node's *parts*, and each turns into its result where it stands.

One node at a time, this would do little but wait for memory. So each level works on a batch of
nodes, and asks for all that a stage will need before it uses any. The recursion has a stack of its
own, so that it can stop anywhere, and the collector can see its nodes.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from glife.engine.hashlife.table import (
    LEAF,
    NODE,
    RESULT,
    ROW_BYTES,
    STAMP,
    USED,
    Numbers,
    Table,
    Wanted,
    call_kernel,
    find,
    pair,
    prefetch_row,
)
from glife.system.compiling import compiled, inlined

BASE_LEVEL = 6
BATCH = 128
MOST_WANTED = 5 * BATCH
MOST_ROWS_A_TURN = 10 * BATCH
UNFINISHED = -1

_SIZE, _NEXT, _WAITING = range(3)  # Of a batch: its nodes, its next part, and those sent down.
_UNBEGUN = -1  # For its next part.


class Stack(NamedTuple):
    """A row for each level, from the root's down."""

    owners: Numbers  # The batch.
    parts: Numbers  # Nine for each owner, and after all those, four for each.
    waiting: Numbers  # The places of the parts that the level below is working on.
    tallies: NDArray[np.int64]
    depth: NDArray[np.int64]

    @staticmethod
    def of(levels: int) -> "Stack":
        owners, parts, waiting = (np.zeros((levels, n * BATCH), np.int32) for n in (1, 13, 9))
        return Stack(owners, parts, waiting, np.zeros((levels, 3), np.int64), np.zeros(1, np.int64))

    def begin(self, root: int) -> None:
        self.owners[0, 0], self.tallies[0], self.depth[0] = root, (1, _UNBEGUN, 0), 0

    def nodes(self) -> Numbers:
        """All that the leap still needs."""
        needed = []
        for depth, (size, place, _) in enumerate(self.tallies[: self.depth[0] + 1]):
            needed += [self.owners[depth, :size], self.parts[depth, : 13 * size * (place >= 0)]]
        return np.concatenate(needed)


@inlined
def _want(wanted: Wanted, count: int, place: int, nw: Any, ne: Any, sw: Any, se: Any) -> int:
    """Gives the new count. An empty node is left out, without a branch to mispredict."""
    north, south, i = pair(nw, ne), pair(sw, se), uint64(count)
    wanted.words[i, 0], wanted.words[i, 1], wanted.places[i] = north, south, place
    wanted.words[i, 2] = wanted.words[i, 3] = 0
    return count + (north | south != 0)


@inlined
def _prefetch_children(table: Table, owners: Numbers, size: int) -> None:
    for i in range(size):
        for quarter in range(4):
            prefetch_row(table, table.numbers[uint64(owners[i]), quarter])


@inlined
def _lay_out(table: Table, wanted: Wanted, owners: Numbers, size: int, parts: Numbers) -> None:
    t, count = table.numbers, 0
    _prefetch_children(table, owners, size)
    for place in range(13 * size):
        parts[place] = 0
    for i in range(size):
        node, at = uint64(owners[i]), 9 * i
        a, b, c, d = uint64(t[node, 0]), uint64(t[node, 1]), uint64(t[node, 2]), uint64(t[node, 3])
        parts[at], parts[at + 2], parts[at + 6], parts[at + 8] = a, b, c, d
        count = _want(wanted, count, at + 1, t[a, 1], t[b, 0], t[a, 3], t[b, 2])
        count = _want(wanted, count, at + 3, t[a, 2], t[a, 3], t[c, 0], t[c, 1])
        count = _want(wanted, count, at + 4, t[a, 3], t[b, 2], t[c, 1], t[d, 0])
        count = _want(wanted, count, at + 5, t[b, 2], t[b, 3], t[d, 0], t[d, 1])
        count = _want(wanted, count, at + 7, t[c, 1], t[d, 0], t[c, 3], t[d, 2])
    find(table, wanted, count, int64(NODE), parts)


@inlined
def _join(table: Table, wanted: Wanted, size: int, parts: Numbers, whole: bool) -> None:
    t, count = table.numbers, 0
    for place in range(0 if whole else 9 * size):
        prefetch_row(table, parts[place])
    for i in range(size):
        for quarter in range(4):
            at = 9 * i + quarter + quarter // 2
            a, b, c, d = parts[at], parts[at + 1], parts[at + 3], parts[at + 4]
            if not whole:
                a, b, c, d = t[a, 3], t[b, 2], t[c, 1], t[d, 0]
            count = _want(wanted, count, 9 * size + 4 * i + quarter, a, b, c, d)
    find(table, wanted, count, int64(NODE), parts)


@inlined
def _run_kernel(
    table: Table, wanted: Wanted, owners: Numbers, size: int, parts: Numbers, job: Any
) -> None:
    """The last four parts of each owner become its result's leaves."""
    (kernel, generations, phase), t, words = job, table.numbers, wanted.words
    _prefetch_children(table, owners, size)
    for i in range(size):
        for quarter in range(4):
            for leaf in range(4):
                prefetch_row(table, t[uint64(t[uint64(owners[i]), quarter]), leaf])
    rows, out, count = int64(t.ctypes.data), int64(words.ctypes.data), 0
    for i in range(size):
        call_kernel(kernel, rows, owners[i], out + 4 * ROW_BYTES * i, generations, phase)
    for i in range(4 * size):
        a, b, c, d, to = words[i, 0], words[i, 1], words[i, 2], words[i, 3], uint64(count)
        words[to, 0], words[to, 1], words[to, 2], words[to, 3] = a, b, c, d
        wanted.places[to], parts[9 * size + i] = 9 * size + i, 0
        count += a | b | c | d != 0
    find(table, wanted, count, int64(LEAF), parts)


@inlined
def _conclude(
    table: Table, wanted: Wanted, owners: Numbers, size: int, parts: Numbers, stamp: int
) -> None:
    count = 0
    for i in range(size):
        at, parts[i] = 9 * size + 4 * i, 0
        count = _want(wanted, count, i, parts[at], parts[at + 1], parts[at + 2], parts[at + 3])
    find(table, wanted, count, int64(NODE), parts)
    for i in range(size):
        node = uint64(owners[i])
        table.numbers[node, RESULT], table.numbers[node, STAMP] = parts[i], stamp


@inlined
def _look_up(table: Table, stack: Stack, depth: int, stop: int, stamp: int) -> int:
    """Turn parts into their known results, until enough are unknown for a batch. Gives its size."""
    t, parts, below = table.numbers, stack.parts[depth], stack.owners[depth + 1]
    place, size, waiting = stack.tallies[depth, _NEXT], 0, 0
    while place < stop and size < BATCH:
        part = uint64(parts[uint64(place)])
        if (t[part, STAMP] == stamp) | (part == 0):
            parts[uint64(place)] = t[part, RESULT]
        else:
            stack.waiting[depth, waiting], waiting = place, waiting + 1
            # A negative stamp says where a node is in the batch, unless it is left from another.
            joined = -1 - t[part, STAMP]
            if not (0 <= joined < size and uint64(below[joined]) == part):
                below[size], t[part, STAMP], size = part, -1 - size, size + 1
        place += 1
    stack.tallies[depth, _NEXT], stack.tallies[depth, _WAITING] = place, waiting
    return size


@compiled
def leap(
    table: Table,
    wanted: Wanted,
    stack: Stack,
    root_level: int,
    job: tuple[int, int, int, int],
    fuel: int,
    most_rows: int,
) -> int:
    """Work on the root's result for `fuel` nodes, or until `most_rows` are in use.

    The `job` is the kernel, the first generation's phase, the power of 2 to leap by, and a stamp
    for the rule and phase. A result's stamp adds the power that it is for, so a change of step
    spoils no result of a node that is too small to feel it.
    """
    kernel, phase, power, first_stamp = job
    depth, tallies = stack.depth[0], stack.tallies
    while fuel > 0 and table.tally[USED] < most_rows:
        owners, parts, size = stack.owners[depth], stack.parts[depth], tallies[depth, _SIZE]
        level, fuel = root_level - depth, fuel - size
        if level == BASE_LEVEL:
            _run_kernel(table, wanted, owners, size, parts, (kernel, 1 << min(power, 4), phase))
        else:
            if tallies[depth, _NEXT] == _UNBEGUN:
                _lay_out(table, wanted, owners, size, parts)
                tallies[depth, _NEXT] = 0
            stamp, whole, unknown = first_stamp + min(power, level - 3), power > level - 3, 0
            if tallies[depth, _NEXT] <= 9 * size:
                unknown = _look_up(table, stack, depth, 9 * size, stamp)
                if not unknown:
                    _join(table, wanted, size, parts, whole)
            if whole and not unknown:
                unknown = _look_up(table, stack, depth, 13 * size, stamp)
            if unknown:
                depth += 1
                tallies[depth, _SIZE], tallies[depth, _NEXT] = unknown, _UNBEGUN
                continue
        _conclude(table, wanted, owners, size, parts, first_stamp + min(power, level - 2))
        if not depth:
            return parts[0]
        depth -= 1
        for i in range(tallies[depth, _WAITING]):
            place = stack.waiting[depth, i]
            stack.parts[depth, place] = table.numbers[stack.parts[depth, place], RESULT]
    stack.depth[0] = depth
    return UNFINISHED


@compiled
def framed(
    table: Table, wanted: Wanted, root: int, level: int, least: int, scratch: Numbers
) -> tuple[int, int]:
    """The same cells in the smallest root of level `least` or more, and that level."""
    t = table.numbers
    while root and level != least:
        a, b, c, d = t[root, 0], t[root, 1], t[root, 2], t[root, 3]
        if level > least:
            rim = t[a, 0] | t[a, 1] | t[a, 2] | t[b, 0] | t[b, 1] | t[b, 3]
            if rim | t[c, 0] | t[c, 2] | t[c, 3] | t[d, 1] | t[d, 2] | t[d, 3]:
                break
            a, b, c, d, level = t[a, 3], t[b, 2], t[c, 1], t[d, 0], level - 1
        else:
            scratch[0] = scratch[1] = scratch[2] = scratch[3] = 0
            count = _want(wanted, int64(0), 0, 0, 0, 0, a)
            count = _want(wanted, count, 1, 0, 0, b, 0)
            count = _want(wanted, count, 2, 0, c, 0, 0)
            count = _want(wanted, count, 3, d, 0, 0, 0)
            find(table, wanted, count, int64(NODE), scratch)
            a, b, c, d, level = scratch[0], scratch[1], scratch[2], scratch[3], level + 1
        find(table, wanted, _want(wanted, int64(0), 0, a, b, c, d), int64(NODE), scratch)
        root = scratch[0]
    return root, level if root else least
