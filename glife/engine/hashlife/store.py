"""The store, which keeps HashLife's hash table within a memory budget.

A *square* is a quadtree node or a 16 x 16 leaf. Each takes one *row* of the table, and is known by
the row's number. The *index* is the array of hash *slots* that finds a square's row. The *capacity*
is the most rows that the budget allows. A node of *level* n is 2^n cells wide. A node's cached
*result* is its middle half, some generations later.
"""

import functools
import gc
import weakref

import numpy as np

from glife.core.limits import format_bytes
from glife.core.trees import Root
from glife.core.trees.glyphs import OddStateCounter
from glife.core.trees.nodes import TILE_LEVEL, Leaves, SquareIds
from glife.engine.hashlife import recursion, table
from glife.engine.hashlife.recursion import (
    CLAIMED,
    MAX_LOOKUPS,
    MAX_NEW_ROWS_PER_ITERATION,
    RESIZE_ROWS_PER_LEVEL,
)
from glife.engine.hashlife.table import (
    CACHE_KEY,
    LEAF,
    NODE,
    POPULATION,
    ROW_BYTES,
    ROWS_IN_USE,
    SLOT_BYTES,
    LookupBatch,
    SquareTable,
)
from glife.system import CapacityError, defer_interrupts
from glife.system.tasks import run_in_thread

# The size of a row, with the byte that says if it is free, a leaf or a node.
_ROW_AND_KIND_BYTES = ROW_BYTES + 1
# The same, with the row's share of the index: about two slots.
_TOTAL_BYTES_PER_ROW = _ROW_AND_KIND_BYTES + 2 * SLOT_BYTES
_MIN_CAPACITY = 4 * MAX_NEW_ROWS_PER_ITERATION  # The fewest rows in which a jump can work.

_INITIAL_SLOTS = 2**16  # The size of a new index.
# An index of fewer slots than this quadruples when it grows. A larger one doubles, and only after
# a garbage collection, which saves memory but drops results that may be needed again.
_LARGE_INDEX_SLOTS = 2**22
_MAX_SLOTS = 2**30  # The size of the largest index.
_GROWTH_LOAD_FACTOR = 0.6  # The index grows when this fraction of its slots are in use.
_MAX_LOAD_FACTOR = 0.75  # The fraction that may be in use once the budget lets it grow no more.
_MIN_ROWS_PER_REHASH_THREAD = 2**17  # Fewer are rehashed before a thread has started.

# A garbage collection keeps cached results until the kept rows fill this fraction of the capacity.
_RESULT_RETENTION_FRACTION = 0.5
# A garbage collection has failed if more than this fraction of the capacity is still in use.
_MAX_USED_FRACTION_AFTER_COLLECTION = 0.85

# A cache holds nodes' numbers of cells in odd states, which are the live ones in LifeHistory.
# The budget divided by this is how many are cached. At 12 bytes each, they add about 1% to it.
_BUDGET_BYTES_PER_CACHED_ODD_STATE_POPULATION = 2**10
_MAX_CACHED_ODD_STATE_POPULATIONS = 2**20


class Store:
    """HashLife's table of squares, which grows and collects garbage within `budget` bytes.

    Trees are built in it with `add_leaves` and `add_nodes`. Only one thread at a time may call
    its methods, and none while a jump's workers are adding to its table. A `Root` is a handle on a
    tree, through which any thread may read, since a tree's squares are kept for as long as its Root
    exists. `threads` is the most threads that may work on it.
    """

    def __init__(self, budget: int, threads: int = 1) -> None:
        self.budget = budget
        self.threads = threads
        self.collections = 0  # The number of garbage collections that the budget has forced.
        self._lookup_batches: list[LookupBatch] = []  # One for each worker so far.
        self._roots: weakref.WeakKeyDictionary[Root, None] = weakref.WeakKeyDictionary()
        self._scratch = np.zeros(4, np.int32)  # For `resize_root`.
        self._clear_odd_state_population_cache()
        while True:
            try:
                self._allocate(budget)
                break
            except MemoryError:  # This system will not promise so much.
                budget //= 2

    @property
    def rows_in_use(self) -> int:
        """The number of squares in the table, including any garbage."""
        return int(self.table.counters[ROWS_IN_USE])

    @property
    def nbytes(self) -> int:
        """The memory that the rows in use take, with their share of the index."""
        return self.rows_in_use * _TOTAL_BYTES_PER_ROW

    @property
    def rows_before_growth(self) -> int:
        """The number of rows that can be in use before the index must grow or garbage be freed."""
        slots = len(self.table.slots)
        if slots == self._max_slots:
            return self.capacity
        return min(int(slots * _GROWTH_LOAD_FACTOR), self.capacity)

    def lookups_for(self, worker: int) -> LookupBatch:
        """Return the scratch space and free rows of the worker with this number."""
        while len(self._lookup_batches) <= worker:
            batch = LookupBatch.allocate(MAX_LOOKUPS + 1, MAX_NEW_ROWS_PER_ITERATION)
            self._lookup_batches.append(batch)
        return self._lookup_batches[worker]

    def release_claims(self, nodes: SquareIds) -> None:
        """Unmark any of these nodes that a dropped jump left claimed. Some may have been freed."""
        keys = self.table.ints[:, CACHE_KEY]
        is_claimed = (self.table.kinds[nodes] == NODE) & (keys[nodes] == CLAIMED)
        keys[nodes[is_claimed]] = 0

    def holds(self, root: Root) -> bool:
        """Return whether the squares of this root are in this store."""
        return root in self._roots

    def odd_state_population(self, root: Root) -> int:
        """Return the number of cells in odd states, in a multi-state tree that this store holds."""
        return self._odd_counts.count(root)

    def collect_if_needed(self, rows: int, protected_nodes: SquareIds | None = None) -> bool:
        """Collect garbage if adding `rows` more rows needs it, and return whether they then fit.

        The squares of every existing Root are kept, and so are those of `protected_nodes`.
        """
        if not self._would_overflow(rows):
            # Most rows are intermediate, so freeing those before each growth halves the memory.
            must_grow = self.rows_in_use + rows > self.rows_before_growth
            if must_grow and len(self.table.slots) >= _LARGE_INDEX_SLOTS:
                self.collect_garbage(protected_nodes, self.capacity, self._next_slot_count)
            return True
        self.collections += 1
        available = max(self.capacity - rows, 0)
        self.collect_garbage(protected_nodes, int(_RESULT_RETENTION_FRACTION * available))
        if available and self.rows_in_use > _MAX_USED_FRACTION_AFTER_COLLECTION * available:
            gc.collect()  # An error's traceback may be all that holds a root.
            self.collect_garbage(protected_nodes, 0)
        return self.rows_in_use <= _MAX_USED_FRACTION_AFTER_COLLECTION * available

    def collect_garbage(
        self, protected_nodes: SquareIds | None, max_rows_kept: int, slots: int | None = None
    ) -> None:
        """Free the squares that no Root or `protected_nodes` reaches, and rebuild the index.

        Cached results are kept until about `max_rows_kept` rows are in use. `slots` is the new size
        of the index, if that is to change.
        """
        # The newest root comes first, so that each older one is charged only for its own rows.
        newest_first = (reference() for reference in reversed(self._roots.keyrefs()))
        roots = [root for root in newest_first if root]
        nodes = np.array([root.node for root in roots], np.int32)
        if protected_nodes is not None:
            nodes = np.append(nodes, protected_nodes)
        rows_by_node = np.zeros(len(nodes), np.int64)
        with defer_interrupts():
            table.collect_garbage(self.table, nodes, rows_by_node, max_rows_kept)
            for lookups in self._lookup_batches:
                lookups.free_rows[0] = 0
            self._clear_odd_state_population_cache()  # The freed rows' numbers will be used again.
            self._rebuild_index(slots or len(self.table.slots))
        for root, rows in zip(roots, rows_by_node.tolist(), strict=False):
            root.retained_bytes = rows * _TOTAL_BYTES_PER_ROW

    def reserve(self, rows: int) -> None:
        """Grow the index so that `rows` more can be added, or raise CapacityError.

        This frees nothing, so no square's number goes stale.
        """
        if self._would_overflow(rows):
            raise self.capacity_error()
        while self.rows_in_use + rows > self.rows_before_growth:
            self._rebuild_index(self._next_slot_count)

    def capacity_error(self) -> CapacityError:
        """Return the error for a pattern that does not fit the budget."""
        return CapacityError(
            f"HashLife needs more than the memory budget of {format_bytes(self.budget)} for this "
            "pattern; use a smaller one or raise --memory"
        )

    def add_leaves(self, leaves: Leaves) -> SquareIds:
        """Return the number of each leaf, adding those that are new."""
        return self._find_or_add(np.ascontiguousarray(leaves).view(np.uint64), LEAF)

    def add_nodes(self, children: SquareIds, level: int) -> SquareIds:
        """Return the number of each node, given as [node, quarter], adding those that are new.

        The nodes' `level` is ignored, since nodes of every level share the one table.
        """
        return self._find_or_add(np.ascontiguousarray(children).view(np.uint64), NODE)

    def resize_root(self, node: int, level: int, min_level: int) -> tuple[int, int]:
        """Return the smallest root of at least `min_level` with the same cells, and its level."""
        self.reserve(RESIZE_ROWS_PER_LEVEL * (abs(level - min_level) + 1))
        return recursion.resize_root(
            self.table, self.lookups_for(0), node, level, min_level, self._scratch
        )

    def to_root(self, node: int, level: int) -> Root:
        """Return a Root for this node, with empty margins trimmed and its population counted."""
        node, level = self.resize_root(node, level, TILE_LEVEL)
        table.count_populations(self.table, np.full(level, node, np.int32))
        root = Root(*self._root_arrays, node, level, retained_bytes=0)
        self._roots[root] = None
        return root

    def _would_overflow(self, rows: int) -> bool:
        """Return whether `rows` more would exceed the budget."""
        return self.rows_in_use + rows > self.capacity

    @property
    def _next_slot_count(self) -> int:
        """The size of the index after it next grows."""
        slots = len(self.table.slots)
        growth = 4 if slots < _LARGE_INDEX_SLOTS else 2
        return min(growth * slots, self._max_slots)

    def _allocate(self, budget: int) -> None:
        """Allocate an empty table with as many rows as `budget` bytes allow.

        The operating system commits pages only as they are touched, so the rows never have to move.
        """

        def capacity_with(slots: int) -> int:
            affordable_rows = (budget - SLOT_BYTES * slots) // _ROW_AND_KIND_BYTES
            return min(int(slots * _MAX_LOAD_FACTOR), affordable_rows)

        self._max_slots = max((2**n for n in range(_MAX_SLOTS.bit_length())), key=capacity_with)
        self.capacity = capacity_with(self._max_slots)  # In rows.
        if self.capacity < _MIN_CAPACITY:
            raise self.capacity_error()
        memory = np.zeros((self.capacity + 1) * ROW_BYTES, np.uint8)
        # Align the rows, or half of them would lie across two cache lines.
        aligned = memory[-memory.ctypes.data % ROW_BYTES :]
        rows = aligned[: self.capacity * ROW_BYTES].reshape(-1, ROW_BYTES)
        ints = rows.view(np.int32)
        floats = rows.view(np.float64)
        # A Root sees the same rows as its children, its leaves and its counts.
        self._root_arrays = ints[:, :4], rows.view(np.uint16), floats[:, POPULATION]
        self.table = SquareTable(
            ints=ints,
            words=rows.view(np.uint64),
            floats=floats,
            kinds=np.zeros(self.capacity, np.uint8),
            slots=np.zeros(min(_INITIAL_SLOTS, self._max_slots), np.uint32),
            counters=np.array([1, 1, 1], np.int64),  # Row 0, empty space, is always in use.
        )

    def _find_or_add(self, squares: table.Words, kind: int) -> SquareIds:
        """Return the number of each square, given as a row of uint64s, adding those that are new.

        `kind` is LEAF or NODE.
        """
        numbers = np.zeros(len(squares), np.int32)
        occupied = np.flatnonzero(squares.any(axis=1))
        lookups = self.lookups_for(0)
        for start in range(0, len(occupied), MAX_LOOKUPS):
            indices = occupied[start : start + MAX_LOOKUPS]
            lookups.words[: len(indices), : squares.shape[1]] = squares[indices]
            lookups.destinations[: len(indices)] = indices
            self.reserve(len(indices))
            table.find_or_add_from_python(self.table, lookups, len(indices), kind, numbers)
        return numbers

    def _clear_odd_state_population_cache(self) -> None:
        """Empty the cache that `odd_state_population` uses."""
        # A new one takes no memory until it is used, and a count that is under way keeps the old.
        slots = min(
            self.budget // _BUDGET_BYTES_PER_CACHED_ODD_STATE_POPULATION + 1,
            _MAX_CACHED_ODD_STATE_POPULATIONS,
        )
        self._odd_counts = OddStateCounter(slots)

    def _rebuild_index(self, slots: int) -> None:
        """Replace the hash index with one of this many slots."""
        # The new slots take no memory until they are filled, and by then the old ones are gone.
        with defer_interrupts():
            self.table = self.table._replace(slots=np.zeros(slots, np.uint32))
            shares = min(self.threads, 1 + self.rows_in_use // _MIN_ROWS_PER_REHASH_THREAD)
            scratch = (np.zeros(table.PREFETCH_DISTANCE, np.int32) for _ in range(shares))
            own, *others = (
                functools.partial(table.rehash, self.table, hashes, share, shares)
                for share, hashes in enumerate(scratch)
            )
            running = [run_in_thread(task, "rehash", daemon=True) for task in others]
            own()
            for thread in running:
                thread.result()
