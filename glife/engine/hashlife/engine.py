"""The Engine protocol, by HashLife."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from glife.core import (
    LIFE,
    Blocks,
    Cells,
    Footprint,
    Packed,
    Rect,
    Rule,
    Snapshot,
    Topology,
    family_of,
    spelled_out,
)
from glife.core.combining import odd_population
from glife.core.grid import Keys
from glife.core.limits import DEFAULT_MEMORY, require_memory
from glife.core.placement import require_states
from glife.core.rule import has_history
from glife.core.rules.two_state import TwoState
from glife.core.trees import (
    Builder,
    Root,
    StateTree,
    Tree,
    glyphs,
    operations,
    state_tree_of,
    tree_of,
)
from glife.core.trees.nodes import LEAF
from glife.engine.densities import Densities
from glife.engine.hashlife import loading
from glife.engine.hashlife.densities import TreeDensities
from glife.engine.protocol import ANSWER_WITHIN, Engine, EngineInfo, out_of_range
from glife.system import CapacityError, InputError, Work, interrupts_held, notice

if TYPE_CHECKING:
    from glife.engine.hashlife.bases import Base
    from glife.engine.hashlife.store import Leap, Store

# How long a leap to try. A longer one does more a second, but shows nothing until it ends.

_FIRST_POWER = 6
_FIRST_IF_REGULAR = 10  # Any leap visits the whole tree, which is then most of a short one's cost.
_QUICK, _SLOW = 0.25, 1.0  # Seconds, for a leap that somebody is watching.
_HARDLY_LONGER = 1.4
_CROWDED = 4  # Collections in one leap.


class Reach:
    """It doubles all the way to one distant goal. Where goals keep changing, leaps stay short."""

    def __init__(self) -> None:
        self.power = _FIRST_POWER
        self._goal: int | None = None
        self._shorter_took = 0.0

    def start_again(self, *, regular: bool = False) -> None:
        self.power, self._shorter_took = _FIRST_IF_REGULAR if regular else _FIRST_POWER, 0.0

    def note(self, power: int, seconds: float, collections: int, goal: int) -> None:
        """A leap has ended, on the way to `goal`."""
        same_goal, self._goal = goal == self._goal, goal
        if power < self.power:
            return
        paid_off = seconds < _HARDLY_LONGER * self._shorter_took
        if collections < _CROWDED and (same_goal or seconds < _QUICK or paid_off):
            self.power, self._shorter_took = power + 1, seconds
        elif not same_goal and seconds > max(_SLOW, 2 * _HARDLY_LONGER * self._shorter_took):
            self.power, self._shorter_took = max(power - 1, _FIRST_POWER), 0.0


_PLANE = Topology()
_SURELY_IN_RANGE = _PLANE.rect.width.bit_length() - 1  # A root's level.
_POWERS = 2**12  # Of two, that stamps tell apart. A generation has at most 1,000 digits.
_BYTES_A_LEAF = 160  # With its part of the nodes above, and the next few generations of both.
_ROWS_A_BLOCK = 22
_UNWATCHED = 0.1  # Seconds that a leap goes on for after a call, while a window draws.


class HashLifeEngine(Engine):
    """Its cells are a tree, which moves into the store at the first step."""

    def __init__(self, memory: int | None = None) -> None:
        self._memory = memory
        self._store: Store | None = None
        self._leap: Leap | None = None
        self._reach, self._stamps = Reach(), {LIFE: 0}
        self._tree, self._revision = tree_of(Blocks.empty(), memory), 0
        self._warned = False
        self._bases: dict[tuple[Rule, int], Base] = {}  # By phase, for the rule in force.
        self.rule, self.topology, self.generation = LIFE, _PLANE, 0

    @property
    def info(self) -> EngineInfo:
        return EngineInfo(
            "hashlife",
            "HashLife",
            self._memory or DEFAULT_MEMORY,
            self._check_capacity,
            saves_instantly=True,
            can_leap=True,
        )

    @property
    def nbytes(self) -> int:
        """Of the rows in use in the store."""
        return self._store.nbytes if self._store else 0

    @property
    def population(self) -> int:
        if not has_history(self.rule):
            return self._tree.population
        if self._store and self._store.holds(self._tree.root):
            return self._store.odd_population(self._tree.root)
        return odd_population(self._tree)

    @property
    def cell_count(self) -> int:
        return self._tree.population

    @property
    def bounds(self) -> Rect | None:
        return self._tree.bounds

    def digest(self) -> int:
        return self._tree.digest()

    def densities(self) -> Densities:
        return TreeDensities(lambda: (self._revision, self._tree))

    def _check_capacity(self, footprint: Footprint) -> None:
        """As if no two leaves were alike, which is true of a soup."""
        leaves = max(footprint.tiles, footprint.cells // LEAF**2)
        require_memory(leaves * _BYTES_A_LEAF, footprint.what, self._memory)

    def saving(self, region: Rect | None = None) -> Work[Snapshot]:
        yield from ()
        cells = self._tree.clipped(region).detached() if region else self._tree
        return Snapshot(cells, self.rule, self.topology, self.generation)

    def saves_within(self, max_bytes: int) -> bool:
        return True

    def restoring(self, snapshot: Snapshot) -> Work[None]:
        _require_the_plane(snapshot.topology)
        require_states(snapshot.cells, snapshot.rule)
        self._drop_leap()
        kind = _tree_for(snapshot.rule)
        if isinstance(cells := snapshot.cells, Tree):
            root = self._as(kind, cells).root
        elif store := self._store:
            store.make_room(_ROWS_A_BLOCK * 4**kind.shift * len(packed := spelled_out(cells)))
            root = store.root(*(yield from kind.planting(store, packed)))
        else:
            builder = Builder(self._memory)
            root = builder.root(*(yield from kind.planting(builder, spelled_out(cells))))
        if not (self._store and isinstance(cells, Tree) and self._store.holds(root)):
            self._reach.start_again(regular=isinstance(cells, Tree))
        with interrupts_held():
            self.rule, self.generation = snapshot.rule, snapshot.generation
            self._become(root)

    def configure(self, rule: Rule, topology: Topology) -> None:
        _require_the_plane(topology)
        self._drop_leap()
        self._reach.start_again()
        root = self._as(_tree_for(rule), self._tree).root
        with interrupts_held():
            self.rule = rule
            self._become(root)

    def prepare(self, generations: int, *, wait: bool = True) -> None:
        if generations and not wait:
            loading.load(0)
        elif generations:
            while not self.get_ready(ANSWER_WITHIN):
                pass

    def get_ready(self, seconds: float) -> bool:
        """Load the core, and move the cells in. False if that needs longer."""
        if not loading.load(seconds):
            return False
        from glife.engine.hashlife.store import Store

        store = self._store = self._store or Store(self.info.budget)
        self._base(0)
        if not store.holds(root := self._tree.root):
            root = self._in_store(lambda: operations.copied(store, root))
            self._tree = type(self._tree)(root, self._memory)
        return True

    def advance(self, generations: int, seconds: float) -> int:
        start, goal = self.generation, self.generation + generations
        deadline = time.perf_counter() + seconds
        try:
            if generations and self._tree and (self._leap or self.get_ready(seconds)):
                while self._leap_towards(goal, deadline) and time.perf_counter() < deadline:
                    pass
        except CapacityError as error:
            self._drop_leap()
            raise type(error)(f"stopped at generation {self.generation:,}: {error}") from None
        if not self._tree:
            self.generation = goal
        return self.generation - start

    def pause(self) -> None:
        """Leave the processor alone until the next call."""
        if self._leap:
            self._leap.stop(wait=False)

    def read(self, where: Rect | Keys | None = None) -> Packed:
        if where is None:
            return spelled_out(self._tree)
        if isinstance(where, Rect):
            return spelled_out(self._tree.clipped(where))
        return self._tree.at(where)

    def flip(self, cells: Cells) -> None:
        if not cells:
            return
        self._drop_leap()
        self._reach.start_again()
        roots = self._tree.root, self._as(type(self._tree), cells).root
        xor = glyphs.on_leaves(np.bitwise_xor) if self._tree.shift else np.bitwise_xor
        if loading.is_loaded() and self.get_ready(0) and (store := self._store):
            roots = self._tree.root, roots[1]
            self._become(
                self._in_store(
                    lambda: operations.combined(store, *roots, xor, self._memory, holds_one=True)
                )
            )
        else:
            builder = Builder(self._memory)
            self._become(builder.root(*operations.combined(builder, *roots, xor, self._memory)))

    def close(self) -> None:
        self.pause()
        self._leap = self._store = None
        self._become(tree_of(Blocks.empty()).root)

    def _become(self, root: Root) -> None:
        self._tree, self._revision = _tree_for(self.rule)(root, self._memory), self._revision + 1

    def _as(self, kind: type[Tree], cells: Cells) -> Tree:
        return (state_tree_of if kind is StateTree else tree_of)(cells, self._memory)

    def _base(self, phase: int) -> "Base":
        from glife.engine.hashlife.bases import base_for

        if (self.rule, phase) not in self._bases:
            kept = {key: base for key, base in self._bases.items() if key[0] == self.rule}
            self._bases = kept | {(self.rule, phase): base_for(self.rule, phase)}
        return self._bases[self.rule, phase]

    def _in_store(self, make: Callable[[], operations.Made]) -> Root:
        """What it makes is held by nothing until it ends, so a collection means starting again."""
        assert self._store is not None
        try:
            return self._store.root(*make())
        except CapacityError:
            self._store.make_room(self._store.budget)
            return self._store.root(*make())

    def _drop_leap(self) -> None:
        if self._leap:
            self._leap.stop()
            self._leap = None

    def _leap_towards(self, goal: int, deadline: float) -> bool:
        """Whether a leap has ended, short of the goal."""
        from glife.engine.hashlife.store import ThrashingError

        if self._leap and self.generation + 2**self._leap.power > goal:
            self._drop_leap()
        leap = self._leap = self._leap or self._new_leap(goal)
        try:
            root = leap.work(deadline - time.perf_counter(), _UNWATCHED)
        except ThrashingError:
            self._shorten(leap, self._short_of_memory(leap))
            return True
        except BaseException:
            leap.stop(wait=False)
            self._leap = leap if leap.is_running else None
            raise
        if root is None:
            return False
        if root.level > _SURELY_IN_RANGE and not _PLANE.rect.contains(
            type(self._tree)(root).bounds or _PLANE.rect
        ):
            if not leap.power:
                raise out_of_range()
            self._shorten(leap, 1)
            return True
        with interrupts_held():
            self._leap, self.generation = None, self.generation + 2**leap.power
            self._become(root)
        self._reach.note(leap.power, leap.seconds, leap.collections, goal)
        return self.generation < goal and bool(self._tree)

    def _new_leap(self, goal: int) -> "Leap":
        from glife.engine.hashlife.store import Leap

        assert self._store is not None
        # Only a single generation starts out of step.
        phase = self.generation % family_of(self.rule).period
        power = (
            0
            if phase
            else min((goal - self.generation).bit_length() - 1, self._reach.power, _POWERS - 3)
        )
        stamp = 1 + _POWERS * (2 * self._stamps.setdefault(self.rule, len(self._stamps)) + phase)
        return Leap(self._store, self._tree.root, self._base(phase), power, stamp)

    def _shorten(self, leap: "Leap", powers: int) -> None:
        self._leap, self._reach.power = None, max(leap.power - powers, 0)

    def _short_of_memory(self, leap: "Leap") -> int:
        """Gives the powers of two by which to shorten it."""
        assert self._store is not None
        if not leap.power:
            raise self._store.refusal()
        if not self._warned:
            self._warned = True
            notice("HashLife is short of memory, so it takes shorter, slower leaps; raise --memory")
        return 3


def _tree_for(rule: Rule) -> type[Tree]:
    return Tree if isinstance(family_of(rule), TwoState) else StateTree


def _require_the_plane(topology: Topology) -> None:
    if topology.bounded:
        raise InputError(f"HashLife runs only the infinite plane, not the board :{topology}")
