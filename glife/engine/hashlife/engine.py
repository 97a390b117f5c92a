"""The HashLife engine, which advances a quadtree in *jumps* of 2^n generations.

Here n is called the jump's *exponent*, and the *goal* is the generation that the caller wants. The
*store* is the hash table of nodes and their cached results, with a row for each node or 16 x 16
leaf. A rule's *phase* is the generation's parity if the rule's period is 2, and otherwise 0.
*Playback* is stepping in which the goal changes at every call. The modules that load numba are
imported only for a step. A `deadline` is a value of `time.perf_counter`.
"""

import functools
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from glife.core import (
    LIFE,
    Blocks,
    Cells,
    ExpandedCells,
    Footprint,
    Rect,
    Rule,
    Snapshot,
    Topology,
    expand,
    family_of,
)
from glife.core.combining import odd_state_population
from glife.core.grid import Keys
from glife.core.limits import DEFAULT_MEMORY, require_memory
from glife.core.placement import require_runnable
from glife.core.rule import has_history, is_long_range
from glife.core.rules.margolus import Margolus
from glife.core.rules.two_state import TwoStateFamily
from glife.core.trees import (
    Root,
    StateTree,
    Tree,
    TreeBuilder,
    as_state_tree,
    as_tree,
    glyphs,
    operations,
)
from glife.core.trees.nodes import LEAF
from glife.engine.densities import Densities
from glife.engine.hashlife import loading
from glife.engine.hashlife.densities import TreeDensities
from glife.engine.population_log import PopulationLog
from glife.engine.protocol import STEP_SLICE_SECONDS, Engine, EngineInfo, out_of_range_error
from glife.system import (
    CapacityError,
    InputError,
    Work,
    defer_interrupts,
    log_warning,
    quote,
    usable_cores,
)

if TYPE_CHECKING:
    from glife.engine.hashlife.jump import Jump
    from glife.engine.hashlife.store import Store
    from glife.engine.hashlife.team import BaseCases, Team

_INITIAL_EXPONENT = 6  # The exponent of a pattern's first jump.
# The same for a pattern that is loaded as a quadtree. It is larger because any jump visits the
# whole tree, which is most of the cost of a short jump.
_INITIAL_EXPONENT_FOR_A_TREE = 10
# During playback, a jump that takes less than this is followed by a longer one.
_QUICK_JUMP_SECONDS = 0.25
# During playback, a jump that takes more than this is followed by a shorter one.
_SLOW_JUMP_SECONDS = 1.0
# Doubling a jump has paid off if it takes less than this many times as long as before.
_MAX_DOUBLED_JUMP_TIME_RATIO = 1.4
# The most garbage collections that a jump may need and still be followed by a longer one.
_MAX_COLLECTIONS_TO_LENGTHEN = 3
_THRASHING_EXPONENT_DROP = 3  # How far the exponent falls when a jump runs out of memory.

_PLANE = Topology()  # The infinite plane.
# The level (log2 of the side) of the largest root whose cells all have valid coordinates.
_MAX_IN_RANGE_LEVEL = _PLANE.rect.width.bit_length() - 1
# A node's *cache key* is a number that says which rule, phase and exponent its cached result is
# for. Each rule and phase has this many keys, one for each exponent. That is enough, since a
# generation has at most 1,000 digits.
_CACHE_KEYS_PER_PHASE = 2**12
# The largest exponent that has a cache key, even under a multi-state rule.
_MAX_EXPONENT = _CACHE_KEYS_PER_PHASE - 1 - glyphs.GLYPH_LEVEL
_MAX_PHASES = 2  # The most phases that a rule has.
# An estimate of the memory for one leaf and its share of the nodes above it, over a few
# generations.
_BYTES_PER_LEAF = 160
# The store's rows for 64 x 64 two-state cells: 16 leaves, 5 nodes, and a share of the nodes above.
_ROWS_PER_BLOCK = 22
# How long a jump goes on working on its thread after `advance` returns, while a window draws.
_BACKGROUND_SECONDS = 0.1


class _JumpSizer:
    """The choice of how many generations to try in the next jump.

    A longer jump does more generations a second, but shows nothing until it ends. So jumps keep
    doubling on the way to one distant goal, and stay short where the goal keeps changing.
    """

    def __init__(self) -> None:
        self.exponent = _INITIAL_EXPONENT  # That of the longest jump to try now.
        self._last_goal: int | None = None
        self._half_jump_seconds = 0.0  # What the jump of half that length took, or 0 if unknown.

    def reset(self, exponent: int = _INITIAL_EXPONENT) -> None:
        """Start again from a jump of this exponent, and discard the timings."""
        self.exponent = exponent
        self._half_jump_seconds = 0.0

    def record_jump(self, exponent: int, seconds: float, collections: int, goal: int) -> None:
        """Adjust the exponent after a jump, from its time and its count of garbage collections.

        `goal` is compared with the previous jump's, to tell playback from one long run.
        """
        is_same_goal = goal == self._last_goal
        self._last_goal = goal
        if exponent < self.exponent:
            return
        worthwhile_seconds = _MAX_DOUBLED_JUMP_TIME_RATIO * self._half_jump_seconds
        can_afford_longer = is_same_goal or seconds < max(_QUICK_JUMP_SECONDS, worthwhile_seconds)
        if can_afford_longer and collections <= _MAX_COLLECTIONS_TO_LENGTHEN:
            self.exponent = exponent + 1
            self._half_jump_seconds = seconds
        elif not is_same_goal and seconds > max(_SLOW_JUMP_SECONDS, 2 * worthwhile_seconds):
            self.reset(max(exponent - 1, _INITIAL_EXPONENT))


class HashLifeEngine(Engine):
    """The engine called "hashlife". Its quadtree is copied into the store at the first step.

    `memory` is the budget in bytes, or None for the default. `threads` is the most threads that a
    jump may use, or None for one on each usable core.
    """

    def __init__(self, memory: int | None = None, *, threads: int | None = None) -> None:
        self.rule = LIFE
        self.topology = _PLANE
        self.generation = 0
        self._memory = memory
        self._threads = threads
        self._tree = as_tree(Blocks.empty(), memory)
        self._revision = 0  # This changes whenever the cells do.
        self._store: Store | None = None  # None until the first step.
        self._team: Team | None = None  # The workers of that store, from the first jump.
        self._jump: Jump | None = None  # The jump that is under way.
        self._jump_sizer = _JumpSizer()
        self._rule_numbers = {LIFE: 0}  # Each rule that has been run, for its cache keys.
        self._base_cases: dict[tuple[Rule, int], BaseCases] = {}  # For this rule, by phase.
        self._has_warned_of_memory = False

    @property
    def info(self) -> EngineInfo:
        return EngineInfo(
            "hashlife",
            "HashLife",
            self._memory or DEFAULT_MEMORY,
            self._check_capacity,
            saves_instantly=True,
            memoises=True,
        )

    @property
    def nbytes(self) -> int:
        """The memory that the store is using, cached results included."""
        return self._store.nbytes if self._store else 0

    @property
    def population(self) -> int:
        if not has_history(self.rule):
            return self._tree.population
        if self._store and self._store.holds(self._tree.root):
            return self._store.odd_state_population(self._tree.root)
        return odd_state_population(self._tree)

    @property
    def nonempty_cell_count(self) -> int:
        return self._tree.population

    @property
    def bounds(self) -> Rect | None:
        return self._tree.bounds

    def digest(self) -> int:
        return self._tree.digest()

    def densities(self) -> Densities:
        return TreeDensities(lambda: (self._revision, self._tree))

    def iter_save(self, region: Rect | None = None) -> Work[Snapshot]:
        yield from ()
        cells = self._tree.clipped(region).detached() if region else self._tree
        return Snapshot(cells, self.rule, self.topology, self.generation)

    def snapshot_fits(self, max_bytes: int) -> bool:
        return True

    def iter_restore(self, snapshot: Snapshot) -> Work[None]:
        _require_supported(snapshot.rule, snapshot.topology)
        require_runnable(snapshot)
        self._cancel_jump()
        cells = snapshot.cells
        tree_class = _tree_class_for(snapshot.rule)
        if isinstance(cells, Tree):
            root = self._convert(cells, tree_class).root
            if not (self._store and self._store.holds(root)):
                self._jump_sizer.reset(_INITIAL_EXPONENT_FOR_A_TREE)
        else:
            root = yield from self._iter_build(expand(cells), tree_class)
            self._jump_sizer.reset()
        with defer_interrupts():
            self.rule = snapshot.rule
            self.generation = snapshot.generation
            self._set_root(root)

    def configure(self, rule: Rule, topology: Topology) -> None:
        _require_supported(rule, topology)
        self._cancel_jump()
        self._jump_sizer.reset()
        root = self._convert(self._tree, _tree_class_for(rule)).root
        with defer_interrupts():
            self.rule = rule
            self._set_root(root)

    def precompile(
        self, generations: int, *, wait: bool = True, log: PopulationLog | None = None
    ) -> None:
        if generations and not wait:
            loading.load(0)
        elif generations:
            while not self._prepare_store(STEP_SLICE_SECONDS):
                pass

    def advance(self, generations: int, seconds: float) -> int:
        start = self.generation
        goal = start + generations
        deadline = time.perf_counter() + seconds
        try:
            if generations and self._tree and (self._jump or self._prepare_store(seconds)):
                while self._jump_towards(goal, deadline) and time.perf_counter() < deadline:
                    pass
        except CapacityError as error:
            self._cancel_jump()
            raise type(error)(f"stopped at generation {self.generation:,}: {error}") from None
        if not self._tree:
            self.generation = goal
        return self.generation - start

    def pause(self) -> None:
        """Stop any jump from working in the background, until the next call of `advance`."""
        if self._jump:
            self._jump.stop(wait=False)

    def read(self, where: Rect | Keys | None = None) -> ExpandedCells:
        if where is None:
            return expand(self._tree)
        if isinstance(where, Rect):
            return expand(self._tree.clipped(where))
        return self._tree.expand_blocks_at(where)

    def flip(self, cells: Cells) -> None:
        if not cells:
            return
        self._cancel_jump()
        self._jump_sizer.reset()
        flips = self._convert(cells, type(self._tree)).root
        xor = glyphs.wrap_for_leaves(np.bitwise_xor) if self._tree.cell_level else np.bitwise_xor
        if loading.is_loaded() and self._prepare_store(0):
            root = self._build_in_store(
                lambda store: operations.build_combined(
                    store, self._tree.root, flips, xor, self._memory, one_is_in_store=True
                )
            )
        else:
            builder = TreeBuilder(self._memory)
            node, level = operations.build_combined(
                builder, self._tree.root, flips, xor, self._memory
            )
            root = builder.to_root(node, level)
        self._set_root(root)

    def close(self) -> None:
        self.pause()
        self._jump = None
        self._team = None
        self._store = None
        self._set_root(as_tree(Blocks.empty()).root)

    def _check_capacity(self, footprint: Footprint) -> None:
        """Raise CapacityError if a pattern of this size with no repeated leaves would not fit."""
        leaves = max(footprint.tiles, footprint.cells // LEAF**2)
        require_memory(leaves * _BYTES_PER_LEAF, footprint.what, self._memory)

    def _set_root(self, root: Root) -> None:
        """Make the tree at `root` the engine's cells."""
        self._tree = _tree_class_for(self.rule)(root, self._memory)
        self._revision += 1

    def _convert(self, cells: Cells, tree_class: type[Tree]) -> Tree:
        """Return `cells` as a `tree_class`: a two-state Tree, or a multi-state StateTree."""
        convert = as_state_tree if tree_class is StateTree else as_tree
        return convert(cells, self._memory)

    def _iter_build(self, cells: ExpandedCells, tree_class: type[Tree]) -> Work[Root]:
        """Build a tree from bitmaps in short pieces, straight into the store if there is one."""
        if self._store:
            self._store.collect_if_needed(_ROWS_PER_BLOCK * 4**tree_class.cell_level * len(cells))
        destination = self._store or TreeBuilder(self._memory)
        node, level = yield from tree_class.iter_build(destination, cells)
        return destination.to_root(node, level)

    def _prepare_store(self, seconds: float) -> bool:
        """Load the compiled code, and move the cells into the store.

        Return False if the loading needs longer than `seconds`.
        """
        if not loading.load(seconds):
            return False
        from glife.engine.hashlife.store import Store

        if not self._store:
            self._store = Store(self.info.budget, self._threads or usable_cores())
        self._base_cases_for(phase=0)(0)  # This compiles the rule's kernel.
        if not self._store.holds(self._tree.root):
            root = self._build_in_store(lambda store: operations.build_copy(store, self._tree.root))
            self._tree = type(self._tree)(root, self._memory)
        return True

    def _base_cases_for(self, phase: int) -> "BaseCases":
        """Return what gives each worker the code that steps the smallest nodes, in this phase."""
        from glife.engine.hashlife.codegen import base_case_for

        key = self.rule, phase
        if key not in self._base_cases:
            same_rule = {old: case for old, case in self._base_cases.items() if old[0] == self.rule}
            # Each worker has its own, since a base case may have working memory.
            by_worker = functools.cache(lambda worker: base_case_for(*key))
            self._base_cases = same_rule | {key: by_worker}
        return self._base_cases[key]

    def _build_in_store(self, build: Callable[["Store"], operations.NodeAndLevel]) -> Root:
        """Return the root of the tree that `build` makes in the store.

        No root refers to the new nodes until `build` returns, so no garbage can be collected
        meanwhile. If the store fills, this method collects garbage and calls `build` again.
        """
        store = self._store
        assert store is not None
        try:
            return store.to_root(*build(store))
        except CapacityError:
            store.collect_if_needed(store.budget)  # More rows than there are, so it frees the most.
            return store.to_root(*build(store))

    def _cancel_jump(self) -> None:
        """Drop any jump that is under way, and wait for its thread to stop changing the store."""
        if self._jump:
            self._jump.stop()
            self._jump = None

    def _jump_towards(self, goal: int, deadline: float) -> bool:
        """Start or continue a jump towards generation `goal`, and return whether another is due.

        So it returns False at the deadline, at the goal, or when the pattern has died out.
        """
        from glife.engine.hashlife.jump import ThrashingError

        if self._jump and self.generation + 2**self._jump.exponent > goal:
            self._cancel_jump()
        if not self._jump:
            self._jump = self._new_jump(goal)
        jump = self._jump
        try:
            root = jump.run(deadline - time.perf_counter(), _BACKGROUND_SECONDS)
        except ThrashingError:
            self._recover_from_thrashing(jump)
            return True
        except BaseException:
            jump.stop(wait=False)
            self._jump = jump if jump.is_running else None
            raise
        if root is None:
            return False
        if self._is_out_of_range(root):
            if not jump.exponent:
                raise out_of_range_error()
            self._retry_shorter(jump, exponent_drop=1)
            return True
        with defer_interrupts():
            self._jump = None
            self.generation += 2**jump.exponent
            self._set_root(root)
        self._jump_sizer.record_jump(jump.exponent, jump.seconds, jump.collections, goal)
        return self.generation < goal and bool(self._tree)

    def _is_out_of_range(self, root: Root) -> bool:
        """Return whether any cell of this tree is past the largest coordinate."""
        if root.level <= _MAX_IN_RANGE_LEVEL:
            return False
        bounds = type(self._tree)(root).bounds
        return bounds is not None and not _PLANE.rect.contains(bounds)

    def _new_jump(self, goal: int) -> "Jump":
        """Return the longest jump that the `_JumpSizer` allows, and that does not pass `goal`."""
        from glife.engine.hashlife.jump import Jump
        from glife.engine.hashlife.team import Team

        assert self._store is not None
        self._team = self._team or Team(self._store)
        phase = self.generation % family_of(self.rule).period
        # Each phase has its own results, so an odd step leaves phase 1 first.
        if phase and (goal - self.generation) % 2:
            exponent = 0
        else:
            longest_to_goal = (goal - self.generation).bit_length() - 1
            exponent = min(longest_to_goal, self._jump_sizer.exponent, _MAX_EXPONENT)
        rule_number = self._rule_numbers.setdefault(self.rule, len(self._rule_numbers))
        # The keys start at 1, since 0 means that a node has no result.
        base_cache_key = 1 + _CACHE_KEYS_PER_PHASE * (_MAX_PHASES * rule_number + phase)
        base_cases = self._base_cases_for(phase)
        return Jump(self._team, self._tree.root, base_cases, exponent, base_cache_key)

    def _retry_shorter(self, jump: "Jump", exponent_drop: int) -> None:
        """Drop a jump that has failed, and make the next one's exponent this much smaller."""
        self._jump = None
        self._jump_sizer.exponent = max(jump.exponent - exponent_drop, 0)

    def _recover_from_thrashing(self, jump: "Jump") -> None:
        """Shorten a jump that ran out of memory, or raise CapacityError if it is the shortest."""
        assert self._store is not None
        if not jump.exponent:
            raise self._store.capacity_error()
        if not self._has_warned_of_memory:
            self._has_warned_of_memory = True
            log_warning("HashLife is short of memory, which slows it down; raise --memory")
        self._retry_shorter(jump, _THRASHING_EXPONENT_DROP)


def _tree_class_for(rule: Rule) -> type[Tree]:
    """Return Tree for a two-state rule, and StateTree for any other."""
    return Tree if isinstance(family_of(rule), TwoStateFamily | Margolus) else StateTree


def _require_supported(rule: Rule, topology: Topology) -> None:
    """Raise an InputError for a long-range rule or a bounded grid, which HashLife cannot run."""
    if is_long_range(rule):
        raise InputError(
            f"HashLife cannot run the long-range rule {quote(str(rule))}; choose another engine"
        )
    if topology.bounded:
        raise InputError(f"HashLife runs only the infinite plane, not the board :{topology}")
