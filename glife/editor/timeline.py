"""The history of an edited universe, in which any generation is a checkpoint plus a replay.

Edits form a tree, like commits. A branch is held as a list of its changes from the root, and a
timeline follows one branch. Going back to an earlier generation keeps the branch's later edits,
which are replayed on the way forward. A new edit at an earlier generation starts a new branch.

An edit is stored as its *flips*: the XOR of the cells before and after it. So applying the same
flips again reverts it. A *shared board* is a universe that several people edit over the network.
"""

from __future__ import annotations

import bisect
import contextlib
import itertools
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from glife.core import Cells, ExpandedCells, Rule, Snapshot, Topology, xor_states
from glife.editor.population_history import PopulationHistory
from glife.engine import Edit, Engine
from glife.engine.edits import new_edit_id
from glife.system import CapacityError, GlifeError, Work, log_warning, run_to_end

CHECKPOINT_BUDGET = 256 * 2**20  # Bytes, for all of a timeline's checkpoints but the first.
_MAX_CHECKPOINTS = 256  # The most that a timeline keeps, besides the first.

SLICE_SECONDS = 0.02  # How long a long operation steps the engine before it yields to the window.
# A checkpoint is taken after this many seconds of stepping, or after this many times the duration
# of the last checkpoint if that is longer.
_MIN_CHECKPOINT_INTERVAL = 0.15
_CHECKPOINT_INTERVAL_FACTOR = 10


@dataclass(frozen=True, eq=False, repr=False)
class Change:
    """A node in the tree of edits: the cells that an edit flipped, and the rule and board after.

    Changes are compared by identity, so the same edit on another branch is another change.
    """

    parent: Change | None
    depth: int  # The number of its ancestors, which is its index in any branch.
    generation: int  # The generation at which the edit was made.
    parts: tuple[Cells, ...]  # The flips of each part of the edit, such as a stroke's segments.
    rule: Rule
    topology: Topology
    id: str  # The edit's id, which all its parts share.
    author: str = ""  # Who made it, if it was made on a shared board.

    @staticmethod
    def root(start: Snapshot) -> Change:
        """Return the empty change that begins every branch of a timeline with this start."""
        return Change(None, 0, start.generation, (), start.rule, start.topology, new_edit_id())

    @cached_property
    def flips(self) -> Cells:
        """The flips of all the edit's parts together."""
        return xor_states(self.parts)

    def followed_by(self, edit: Edit, flips: Cells) -> Change:
        """Return the child of this change that records `edit` and its `flips`.

        If `edit` has this change's id and generation, it is a further part of the same edit. The
        result is then a replacement for this change, with the part added.
        """
        rule = edit.rule or self.rule
        topology = edit.topology or self.topology
        if (edit.id, edit.generation) == (self.id, self.generation):
            return replace(self, parts=(*self.parts, flips), rule=rule, topology=topology)
        depth = self.depth + 1
        return Change(self, depth, edit.generation, (flips,), rule, topology, edit.id, edit.author)

    def branch(self) -> list[Change]:
        """Return every change from the root up to this one, oldest first."""
        changes = [self]
        while changes[-1].parent:
            changes.append(changes[-1].parent)
        return changes[::-1]

    def is_in(self, branch: list[Change]) -> bool:
        """Return whether this change is one of those in `branch`."""
        return self.depth < len(branch) and branch[self.depth] is self

    def changes_after_common_ancestor(self, branch: list[Change]) -> list[Change]:
        """Return the changes of `branch` after the last one that it shares with this change's."""
        ancestor = self
        while ancestor.parent and not ancestor.is_in(branch):
            ancestor = ancestor.parent
        return branch[ancestor.depth + 1 :]


class Position(NamedTuple):
    """A state of the universe: a generation on the branch of changes that ends at `tip`.

    Any changes of that branch that come after the generation have yet to be applied.
    """

    tip: Change
    generation: int

    def is_on(self, branch: list[Change]) -> bool:
        """Return whether replaying `branch` passes through this state.

        That needs `tip` to be in `branch`, and the branch's next change, if it has one, to be at
        this generation or later.
        """
        tip, generation = self
        if not tip.is_in(branch):
            return False
        return tip is branch[-1] or generation <= branch[tip.depth + 1].generation


def apply_flips(engine: Engine, flips: list[Cells], to: Change) -> None:
    """XOR each of `flips` into the engine's cells, and set the rule and board to those of `to`.

    That applies or reverts some changes of one generation. If the engine raises an error, it is
    left unchanged.
    """
    cells = xor_states(flips)
    rule = engine.rule
    topology = engine.topology
    with contextlib.ExitStack() as on_failure:
        # The flips may lie on either board, and be of either rule's states.
        wider_rule = to.rule if to.rule.states > rule.states else rule
        if (wider_rule, to.topology) != (rule, topology):
            engine.configure(wider_rule, topology if to.topology == topology else Topology())
            on_failure.callback(engine.configure, rule, topology)
        engine.flip(cells)
        on_failure.callback(engine.flip, cells)
        if (to.rule, to.topology) != (engine.rule, engine.topology):
            engine.configure(to.rule, to.topology)
        on_failure.pop_all()


def changes_due(branch: list[Change], last_applied: Change, generation: int) -> list[Change]:
    """Return the changes of `branch` that follow `last_applied`, up to `generation`."""
    stop = bisect.bisect(branch, generation, key=lambda change: change.generation)
    return branch[last_applied.depth + 1 : stop]


def iter_replay(
    engine: Engine, changes: list[Change], generation: int, slice_seconds: float = SLICE_SECONDS
) -> Work[None]:
    """Run an engine that has no timeline to `generation`, applying each change when it is due."""

    def iter_step_to(stop: int) -> Work[None]:
        while engine.generation < stop:
            engine.advance(stop - engine.generation, slice_seconds)
            yield None

    for change in changes:
        yield from iter_step_to(change.generation)
        apply_flips(engine, [change.flips], change)
        yield None
    yield from iter_step_to(generation)


class Checkpoint(NamedTuple):
    """A saved copy of the universe, from which later generations can be replayed."""

    change: Change  # The last change that the snapshot includes.
    snapshot: Snapshot

    @property
    def generation(self) -> int:
        """The generation that was saved."""
        return self.snapshot.generation

    def is_on(self, branch: list[Change]) -> bool:
        """Return whether `branch` passes through the saved state."""
        return Position(self.change, self.generation).is_on(branch)


class Checkpoints:
    """A timeline's checkpoints, which are thinned out to stay within a `budget` of bytes.

    `first` is the pattern that was opened. It is always kept, and does not count in the budget.
    """

    def __init__(self, first: Checkpoint, budget: int = CHECKPOINT_BUDGET) -> None:
        self.first = first
        self.budget = budget
        self.later: list[Checkpoint] = []  # All but the first, in order of generation.

    def latest(self, branch: list[Change], generation: int) -> Checkpoint:
        """Return the last checkpoint on `branch` that is no later than `generation`."""
        usable = (
            checkpoint
            for checkpoint in self.later
            if checkpoint.generation <= generation and checkpoint.is_on(branch)
        )
        return max(
            usable,
            key=lambda checkpoint: (checkpoint.generation, checkpoint.change.depth),
            default=self.first,
        )

    def add(self, new: Checkpoint, branch: list[Change]) -> None:
        """Add a checkpoint, evicting those least useful to `branch` if there are then too many."""
        self.later = sorted([*self.later, new], key=lambda checkpoint: checkpoint.generation)
        while len(self.later) > _MAX_CHECKPOINTS or self._total_bytes > self.budget:
            del self.later[self._least_useful_index(branch, new.generation)]

    def drop_half(self) -> bool:
        """Drop every other checkpoint, to free memory. Return whether any was dropped."""
        had_any = bool(self.later)
        self.later = self.later[1::2]
        return had_any

    @property
    def _total_bytes(self) -> int:
        """The bytes that count against the budget: those of every checkpoint but the first."""
        return sum(checkpoint.snapshot.cells.nbytes for checkpoint in self.later)

    def _least_useful_index(self, branch: list[Change], present_generation: int) -> int:
        """Return the index of the checkpoint to evict, in the list of all but the first.

        Checkpoints that are not on `branch` go first. Next goes the one with the smallest gap to
        its predecessor, relative to its distance from `present_generation`.
        """
        scores = []
        for previous, checkpoint in itertools.pairwise([self.first, *self.later]):
            gap = checkpoint.generation - previous.generation
            distance = abs(present_generation - checkpoint.generation)
            scores.append((checkpoint.is_on(branch), gap / (1 + distance)))
        return scores.index(min(scores))


class Timeline:
    """An engine with its history: it records edits, and can go to any generation of any branch."""

    def __init__(self, engine: Engine, start: Snapshot) -> None:
        """Begin the history at the pattern `start`, which `engine` holds already."""
        root = Change.root(start)
        self.engine = engine
        self.branch = [root]  # The current branch of changes, including any that are still ahead.
        self._last_applied = root  # The last change that the engine's cells include.
        self.checkpoints = Checkpoints(Checkpoint(root, start))
        self.populations = PopulationHistory(root.generation, engine.population)
        # The branch that the last edit in the past discarded, at the generation of that edit.
        self.dropped: Position | None = None
        self._seconds_since_checkpoint = 0.0  # Only time spent stepping counts.
        self._checkpoint_interval = _MIN_CHECKPOINT_INTERVAL
        # What the engine held when another timeline took it over.
        self.suspended_state: Snapshot | None = None

    @property
    def start_generation(self) -> int:
        """The first generation."""
        return self.branch[0].generation

    @property
    def furthest_generation(self) -> int:
        """The latest generation that has been reached on the current branch."""
        return max(
            self.populations.last_generation, self.branch[-1].generation, self.engine.generation
        )

    @property
    def span(self) -> int:
        """The number of generations from the first to the furthest."""
        return self.furthest_generation - self.start_generation

    @property
    def position(self) -> Position:
        """The current branch and the engine's generation."""
        return Position(self.branch[-1], self.engine.generation)

    @property
    def last_applied(self) -> Change:
        """The last change that the engine's cells include. The branch may go on beyond it."""
        return self._last_applied

    @property
    def applied_position(self) -> Position:
        """The state that the engine holds. Unlike `position`, it leaves out any later edits."""
        return Position(self._last_applied, self.engine.generation)

    def apply_edit(self, edit: Edit, flips: Cells | None = None) -> None:
        """Apply and record an edit at the present generation, unless it changes nothing.

        Later edits on the branch are discarded, with a warning. Passing the edit's `flips`, if they
        are known, saves reading the cells again.
        """
        before = self._last_applied
        now = self.engine.generation
        assert edit.generation == now
        if flips is None:
            flips = edit.cells_to_flip(self.engine)
        change = before.followed_by(edit, flips)
        if not flips and (change.rule, change.topology) == (before.rule, before.topology):
            return
        apply_flips(self.engine, [flips], change)
        if before is not self.branch[-1]:
            self.dropped = Position(self.branch[-1], now)
            # At a shared board, Undo only makes the opposite edit.
            command = "Universe > Bring Back Dropped Edits" if edit.author else "Edit > Undo"
            log_warning(
                f"this edit drops the later ones, from generation "
                f"{self.branch[before.depth + 1].generation:,} on; {command} brings them back"
            )
        self.branch[change.depth :] = [change]
        self._last_applied = change
        self.populations.forget_from(now)
        self._note_population()
        # A tree may be too large for another engine to replay.
        if not isinstance(flips, ExpandedCells):
            self.take_checkpoint()

    def advance(self, generations: int, seconds: float) -> int:
        """Advance by up to `generations`, for about `seconds`. Return how many were done.

        The run stops at the next edit on the branch, and replays it.
        """
        engine = self.engine
        started = time.perf_counter()
        if self._last_applied is not self.branch[-1]:
            upcoming = self.branch[self._last_applied.depth + 1]
            generations = min(generations, upcoming.generation - engine.generation)
        first = engine.generation
        try:
            engine.advance(generations, seconds)
        except CapacityError:
            if not (engine.info.saves_instantly and self.checkpoints.drop_half()):
                raise
        self._seconds_since_checkpoint += time.perf_counter() - started
        self._apply_due_changes()
        done = engine.generation - first
        if done:
            self._note_population()
            if (
                engine.info.saves_instantly
                or self._seconds_since_checkpoint >= self._checkpoint_interval
            ):
                self.take_checkpoint()
        return done

    def iter_seek(self, to: Position) -> Work[None]:
        """Go to a position in short steps. If cancelled, stop at a generation on the way."""
        engine = self.engine
        old_branch = self.branch
        try:
            yield from self._iter_go_to_replay_start(to)
        except GlifeError:
            if self.applied_position.is_on(old_branch):
                self._switch_branch(old_branch)
            raise
        first = engine.generation
        while engine.generation < to.generation:
            yield (engine.generation - first) / (to.generation - first)
            self.advance(to.generation - engine.generation, SLICE_SECONDS)
        self._note_population()

    def suspend(self, now: Snapshot) -> None:
        """Keep `now`, the engine's present state, while another timeline uses the engine."""
        self.suspended_state = now

    def resume(self) -> None:
        """Take the engine back, restoring the state that `suspend` kept."""
        assert self.suspended_state is not None
        self.engine.restore(self.suspended_state)
        self.suspended_state = None

    def take_checkpoint(self) -> None:
        """Save the present state as a checkpoint, unless it needs over a quarter of the budget."""
        started = time.perf_counter()
        # A larger one would stall the window, and crowd out the others.
        if self.engine.snapshot_fits(self.checkpoints.budget // 4):
            self.checkpoints.add(Checkpoint(self._last_applied, self.engine.save()), self.branch)
        self._seconds_since_checkpoint = 0.0
        duration = time.perf_counter() - started
        self._checkpoint_interval = max(
            _MIN_CHECKPOINT_INTERVAL, _CHECKPOINT_INTERVAL_FACTOR * duration
        )

    def _iter_go_to_replay_start(self, to: Position) -> Work[None]:
        """Switch to the branch of `to`, and go to the best state from which to replay up to `to`.

        That is the present state or a checkpoint, whichever is on the way and nearer.
        """
        engine = self.engine
        branch = self.branch if to.tip is self.branch[-1] else to.tip.branch()
        on_the_way = False  # Whether running on from here would get there.
        if engine.generation <= to.generation:
            self._revert_edits_not_on(branch)
            on_the_way = self.applied_position.is_on(branch)
        self._switch_branch(branch)
        checkpoint = self.checkpoints.latest(branch, to.generation)
        if not on_the_way or checkpoint.generation > engine.generation:
            yield from self._iter_restore(checkpoint)
        self._apply_due_changes()

    def _iter_restore(self, checkpoint: Checkpoint) -> Work[None]:
        """Load a checkpoint into the engine. If cancelled, finish loading it first."""
        restore_steps = self.engine.iter_restore(checkpoint.snapshot)
        before = self._last_applied
        self._last_applied = checkpoint.change
        self._seconds_since_checkpoint = 0.0
        try:
            for _ in restore_steps:
                yield 0.0
        except GlifeError:  # A refusal changes nothing.
            self._last_applied = before
            raise
        except GeneratorExit:  # The engine must not be left half loaded.
            run_to_end(restore_steps)
            self._apply_due_changes()
            raise

    def _revert_edits_not_on(self, branch: list[Change]) -> None:
        """Revert the edits of the present generation that `branch` lacks, which needs no replay."""
        now = self.engine.generation
        last = self._last_applied
        flips = []
        while last.parent and last.generation == now and not Position(last, now).is_on(branch):
            flips.append(last.flips)
            last = last.parent
        if flips:
            apply_flips(self.engine, flips, last)
            self._last_applied = last

    def _apply_due_changes(self) -> None:
        """Replay the branch's changes up to the present generation that have yet to be applied."""
        due = changes_due(self.branch, self._last_applied, self.engine.generation)
        if due:
            apply_flips(self.engine, [change.flips for change in due], due[-1])
            self._last_applied = due[-1]

    def _switch_branch(self, branch: list[Change]) -> None:
        """Make `branch` the current one, removing the population samples after the two diverge."""
        if branch is not self.branch:
            common = sum(old is new for old, new in zip(self.branch, branch, strict=False))
            first_differences = self.branch[common : common + 1] + branch[common : common + 1]
            self.populations.forget_from(min(change.generation for change in first_differences))
            self.branch = branch

    def _note_population(self) -> None:
        """Add the present generation's population to the plot's samples."""
        self.populations.add_sample(self.engine.generation, self.engine.population)
