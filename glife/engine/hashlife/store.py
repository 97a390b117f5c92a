"""The table within its budget: growing, collecting, and trees going in and coming out."""

import concurrent.futures
import gc
import time
import weakref
from collections.abc import Iterator

import numpy as np

from glife.core.limits import format_bytes
from glife.core.trees import Root
from glife.core.trees.glyphs import OddCounts
from glife.core.trees.nodes import TILE_LEVEL, Leaves, Numbers
from glife.engine.hashlife import recursion, table
from glife.engine.hashlife.bases import Base
from glife.engine.hashlife.recursion import MOST_ROWS_A_TURN, MOST_WANTED, UNFINISHED, Stack
from glife.engine.hashlife.table import LEAF, NODE, POPULATION, ROW_BYTES, USED, Table, Wanted
from glife.system import CapacityError, interrupts_held
from glife.system.tasks import on_a_thread

_BYTES_A_ROW = ROW_BYTES + 1 + 8  # With its kind, and its usual part of the slots.

_FIRST_SLOTS, _FEW_SLOTS, _MOST_SLOTS = 2**16, 2**20, 2**30
_USUAL_LOAD, _MOST_LOAD = 0.6, 0.75
_KEPT, _CROWDED = 0.5, 0.85  # Of the room: what a collection aims to keep, and too much.
_ROWS_A_LEVEL = 5  # That framing a root can take.
_ADDED_AT_ONCE = 1024
_BUDGET_AN_ODD_COUNT = 2**10  # Bytes. A count takes 12, so together they add about 1% to it.


class Store:
    """A sink that finds the squares it already has. Only one thread at a time may change it.

    Any thread may read through a Root, since what that reaches stays as it is while it lives.
    """

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.collections = 0  # Those that the budget forced.
        self._roots: weakref.WeakKeyDictionary[Root, None] = weakref.WeakKeyDictionary()
        self.wanted = _wanted(MOST_WANTED + 1)
        self._scratch = np.zeros(table.AHEAD, np.int32)
        self._forget_odd_counts()
        while True:
            try:
                self._reserve(budget)
                break
            except MemoryError:  # This system will not promise so much.
                budget //= 2

    @property
    def used(self) -> int:
        return int(self.table.tally[USED])

    @property
    def nbytes(self) -> int:
        return self.used * _BYTES_A_ROW

    @property
    def limit(self) -> int:
        """The rows that can be in use before `make_room` has work to do."""
        slots = len(self.table.slots)
        return (
            self._room if slots == self._most_slots else min(int(slots * _USUAL_LOAD), self._room)
        )

    def holds(self, root: Root) -> bool:
        return root in self._roots

    def odd_population(self, root: Root) -> int:
        """The number of cells in odd states, in a tree of glyphs that it holds."""
        return self._odd_counts.of(root)

    def is_full(self, rows: int) -> bool:
        return self.used + rows > self._room

    def make_room(self, rows: int, needed: Numbers | None = None) -> bool:
        """Collect if `rows` more call for it, sparing the live roots and the `needed` nodes.

        False if that leaves it too crowded to work in.
        """
        if not self.is_full(rows):
            # Most rows are scaffolding, so freeing those before each growth halves the memory.
            if self.used + rows > self.limit and len(self.table.slots) >= _FEW_SLOTS:
                self._collect(needed, self._room, self._more_slots)
            return True
        self.collections += 1
        spare = max(self._room - rows, 0)
        self._collect(needed, int(_KEPT * spare))
        if self.used > _CROWDED * spare > 0:
            gc.collect()  # An error's traceback may be all that holds a root.
            self._collect(needed, 0)
        return self.used <= _CROWDED * spare

    def grow_for(self, rows: int) -> None:
        """See that `rows` more can be added. It frees nothing, so no number goes stale."""
        if self.is_full(rows):
            raise self.refusal()
        while self.used + rows > self.limit:
            self._index(self._more_slots)

    def refusal(self) -> CapacityError:
        return CapacityError(
            f"HashLife needs more than the memory budget of {format_bytes(self.budget)} for this "
            "pattern; use a smaller one or raise --memory"
        )

    def add_leaves(self, leaves: Leaves) -> Numbers:
        return self._found(np.ascontiguousarray(leaves).view(np.uint64), LEAF)

    def add_nodes(self, children: Numbers, level: int) -> Numbers:
        return self._found(np.ascontiguousarray(children).view(np.uint64), NODE)

    def framed(self, node: int, level: int, least: int) -> tuple[int, int]:
        self.grow_for(_ROWS_A_LEVEL * (abs(level - least) + 1))
        return recursion.framed(self.table, self.wanted, node, level, least, self._scratch)

    def root(self, node: int, level: int) -> Root:
        """Without its empty margins, and with its population counted."""
        node, level = self.framed(node, level, TILE_LEVEL)
        table.count(self.table, np.full(level, node, np.int32))
        root = Root(*self._views, node, level, share=0)
        self._roots[root] = None
        return root

    @property
    def _more_slots(self) -> int:
        slots = len(self.table.slots)
        return min(slots * (4 if slots < _FEW_SLOTS else 2), self._most_slots)

    def _reserve(self, budget: int) -> None:
        """The system lends the pages only as they are touched, so the rows never have to move."""

        def room_with(slots: int) -> int:
            return min(int(slots * _MOST_LOAD), (budget - 4 * slots) // (ROW_BYTES + 1))

        self._most_slots = max((2**n for n in range(_MOST_SLOTS.bit_length())), key=room_with)
        self._room = room_with(self._most_slots)
        if self._room < 4 * recursion.MOST_ROWS_A_TURN:
            raise self.refusal()
        memory = np.zeros((self._room + 1) * ROW_BYTES, np.uint8)
        # Or half of the rows would lie across two lines of the cache.
        rows = memory[-memory.ctypes.data % ROW_BYTES :][: self._room * ROW_BYTES]
        rows = rows.reshape(-1, ROW_BYTES)
        numbers, floats = rows.view(np.int32), rows.view(np.float64)
        self._views = numbers[:, :4], rows.view(np.uint16), floats[:, POPULATION]
        kinds, tally = np.zeros(self._room, np.uint8), np.array([1, 1, 0], np.int64)
        slots = np.zeros(min(_FIRST_SLOTS, self._most_slots), np.uint32)
        self.table = Table(numbers, rows.view(np.uint64), floats, kinds, slots, tally)

    def _found(self, squares: table.Words, kind: int) -> Numbers:
        rows, live = np.zeros(len(squares), np.int32), np.flatnonzero(squares.any(axis=1))
        for start in range(0, len(live), _ADDED_AT_ONCE):
            wanted = _wanted(len(places := live[start : start + _ADDED_AT_ONCE]))
            wanted.words[:, : squares.shape[1]], wanted.places[:] = squares[places], places
            self.grow_for(len(places))
            table.find_from_python(self.table, wanted, len(places), kind, rows)
        return rows

    def _collect(self, needed: Numbers | None, most_kept: int, slots: int = 0) -> None:
        held = [root for reference in self._roots.keyrefs()[::-1] if (root := reference())]
        nodes = np.array([root.node for root in held], np.int32)
        nodes = nodes if needed is None else np.append(nodes, needed)
        shares = np.zeros(len(nodes), np.int64)
        with interrupts_held():
            table.collect(self.table, nodes, shares, most_kept)
            self._forget_odd_counts()  # The freed rows' numbers will be used again.
            self._index(slots or len(self.table.slots))
        for root, rows in zip(held, shares.tolist(), strict=False):
            root.share = rows * _BYTES_A_ROW

    def _forget_odd_counts(self) -> None:
        # A new one takes no memory until it is used, and a count that is under way keeps the old.
        self._odd_counts = OddCounts(min(self.budget // _BUDGET_AN_ODD_COUNT + 1, _FEW_SLOTS))

    def _index(self, slots: int) -> None:
        # The new slots take no memory until they are filled, and by then the old ones are gone.
        with interrupts_held():
            self.table = self.table._replace(slots=np.zeros(slots, np.uint32))
            table.fill_slots(self.table, self._scratch)


def _wanted(count: int) -> Wanted:
    return Wanted(np.zeros((count, 4), np.uint64), *np.zeros((2, count), np.int32))


def compile_all() -> Iterator[None]:
    """Or load from numba's cache, with a pause after each function."""
    store, stack = Store(2**20), Stack.of(1)
    store.add_nodes(np.ones((1, 4), np.int32), TILE_LEVEL)
    yield
    store.root(0, TILE_LEVEL)
    yield
    store._collect(None, 0)
    yield
    recursion.leap(store.table, store.wanted, stack, 0, (0, 0, 0, 0), 0, 0)


# One leap of a power of two generations, from its start to its end or its abandonment.

_FUEL = 4000  # Nodes between looks at the clock: a millisecond or two.
_MOST_COLLECTIONS = 24  # By then it is forgetting as fast as it learns.


class ThrashingError(Exception):
    """A shorter leap might fit the budget."""


class Leap:
    """Past its first moment it runs on a thread, since a collection can take seconds."""

    def __init__(self, store: Store, start: Root, base: Base, power: int, stamp: int) -> None:
        self.power, self.seconds = power, 0.0
        self._store, self._start, self._base = store, start, base
        self._job = base.address, base.argument, power + base.shift, stamp
        # Light must not get from the cells to the edge of the result.
        self._level = max(start.level + 2, power + base.shift + 3)
        self._margin = MOST_ROWS_A_TURN + 16 * self._level
        self._stack: Stack | None = None
        self._collections_before = store.collections
        self._worker: concurrent.futures.Future[Root | None] | None = None
        self._until = 0.0

    @property
    def collections(self) -> int:
        return self._store.collections - self._collections_before

    @property
    def is_running(self) -> bool:
        return self._worker is not None

    def work(self, seconds: float, unwatched: float) -> Root | None:
        """Wait so long for the result. The thread may then go on `unwatched` for some more."""
        deadline = time.perf_counter() + seconds
        self._until = deadline + unwatched
        if not self._stack and not self._worker and self._has_room and (result := self._slice()):
            return result
        while True:
            with interrupts_held():
                self._worker = self._worker or on_a_thread(self._run, "leap", daemon=True)
            if not concurrent.futures.wait([self._worker], deadline - time.perf_counter()).done:
                return None
            finished, self._worker = self._worker, None
            if (result := finished.result()) or time.perf_counter() >= deadline:
                return result

    def stop(self, *, wait: bool = True) -> None:
        """Once it has waited, the store is the caller's again."""
        self._until = 0.0
        if self._worker and wait:
            concurrent.futures.wait([self._worker])

    @property
    def _has_room(self) -> bool:
        return self._store.used + 2 * self._margin <= self._store.limit

    def _run(self) -> Root | None:
        while True:
            if not self._has_room:
                needed = self._stack and self._stack.nodes()
                roomy = self._store.make_room(2 * self._margin, needed)
                if not roomy or self.collections > _MOST_COLLECTIONS:
                    raise ThrashingError
                self._store.grow_for(2 * self._margin)
            if (result := self._slice()) or time.perf_counter() >= self._until:
                return result

    def _slice(self) -> Root | None:
        store, started = self._store, time.perf_counter()
        if not self._stack:
            self._stack = Stack.of(self._level)
            self._stack.begin(store.framed(self._start.node, self._start.level, self._level)[0])
        most_rows = store.limit - self._margin
        node = recursion.leap(
            store.table, store.wanted, self._stack, self._level, self._job, _FUEL, most_rows
        )
        result = None if node == UNFINISHED else store.root(node, self._level - 1)
        self.seconds += time.perf_counter() - started
        return result
