"""Time for an edited universe. Any generation is a checkpoint plus a replay of runs and edits.

Going back leaves later edits ahead on the line, to happen again on the way forward. A new edit
made in the past starts a new line.
"""

from __future__ import annotations

import bisect
import contextlib
import itertools
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Cells, Packed, Rule, Snapshot, Topology, toggled
from glife.engine import Edit, Engine
from glife.engine.edits import fresh_id
from glife.system import CapacityError, GlifeError, Work, finish, notice

BUDGET = 256 * 2**20
_MOST = 256

_MOST_SAMPLES = 2048

SLICE_SECONDS = 0.02
_CHECKPOINT_EVERY = 0.15  # Seconds of stepping, at least.


@dataclass(frozen=True, eq=False, repr=False)
class Change:
    """At `generation` an edit flipped some cells, and left this rule and board.

    It is a place in the tree of all that was done, so the same edit on another line is another.
    """

    parent: Change | None
    depth: int  # How many come before it.
    generation: int
    parts: tuple[Cells, ...]  # The flips of each part of the edit.
    rule: Rule
    topology: Topology
    id: str  # The edit's.
    author: str = ""

    @staticmethod
    def root(start: Snapshot) -> Change:
        return Change(None, 0, start.generation, (), start.rule, start.topology, fresh_id())

    @cached_property
    def flips(self) -> Cells:
        return toggled(self.parts)

    def then(self, edit: Edit, flips: Cells) -> Change:
        """The next change, or one to replace this if `edit` is a further part of the same."""
        rule, topology = edit.rule or self.rule, edit.topology or self.topology
        if (edit.id, edit.generation) == (self.id, self.generation):
            return replace(self, parts=(*self.parts, flips), rule=rule, topology=topology)
        depth = self.depth + 1
        return Change(self, depth, edit.generation, (flips,), rule, topology, edit.id, edit.author)

    def line(self) -> list[Change]:
        """Every change up to this one, oldest first."""
        changes = [self]
        while changes[-1].parent:
            changes.append(changes[-1].parent)
        return changes[::-1]

    def is_in(self, line: list[Change]) -> bool:
        return self.depth < len(line) and line[self.depth] is self

    def lacks_of(self, line: list[Change]) -> list[Change]:
        """Those changes of `line` that do not lead to this one."""
        shared = self
        while shared.parent and not shared.is_in(line):
            shared = shared.parent
        return line[shared.depth + 1 :]


class Position(NamedTuple):
    """A state of the universe: `generation`, with the changes up to `tip` that came by then."""

    tip: Change
    generation: int

    def is_on(self, line: list[Change]) -> bool:
        """Whether `line` passes through the state that has the tip last, at this generation."""
        tip, generation = self
        if not tip.is_in(line):
            return False
        return tip is line[-1] or generation <= line[tip.depth + 1].generation


def toggle(engine: Engine, flips: list[Cells], to: Change) -> None:
    """Make changes of one generation, or take them back, in one go. `to` is then the last."""
    cells, rule, topology = toggled(flips), engine.rule, engine.topology
    with contextlib.ExitStack() as on_failure:
        # The flips may lie on either board, and be of either rule's states.
        roomier = to.rule if to.rule.states > rule.states else rule
        if (roomier, to.topology) != (rule, topology):
            engine.configure(roomier, topology if to.topology == topology else Topology())
            on_failure.callback(engine.configure, rule, topology)
        engine.flip(cells)
        on_failure.callback(engine.flip, cells)
        if (to.rule, to.topology) != (engine.rule, engine.topology):
            engine.configure(to.rule, to.topology)
        on_failure.pop_all()


class Checkpoint(NamedTuple):
    change: Change  # The last one applied.
    snapshot: Snapshot

    @property
    def generation(self) -> int:
        return self.snapshot.generation

    def is_on(self, line: list[Change]) -> bool:
        return Position(self.change, self.generation).is_on(line)


class Checkpoints:
    """The first is the pattern that was opened. It is always kept, and outside the budget."""

    def __init__(self, first: Checkpoint, budget: int = BUDGET) -> None:
        self.first, self.budget = first, budget
        self.later: list[Checkpoint] = []

    def latest(self, line: list[Change], generation: int) -> Checkpoint:
        """The last one that lies on this line of changes, no later than `generation`."""
        usable = (c for c in self.later if c.generation <= generation and c.is_on(line))
        return max(usable, key=lambda c: (c.generation, c.change.depth), default=self.first)

    def add(self, new: Checkpoint, line: list[Change]) -> None:
        self.later = sorted([*self.later, new], key=lambda c: c.generation)
        while len(self.later) > _MOST or self._bytes > self.budget:
            del self.later[self._least_worth(line, new.generation)]

    def halve(self) -> bool:
        """Give back memory that they share with the engine. False if there are none left."""
        had, self.later = bool(self.later), self.later[1::2]
        return had

    @property
    def _bytes(self) -> int:
        return sum(checkpoint.snapshot.cells.nbytes for checkpoint in self.later)

    def _least_worth(self, line: list[Change], now: int) -> int:
        """Undone lines go first; then gaps are let grow with distance from the present."""
        worths = []
        for before, kept in itertools.pairwise([self.first, *self.later]):
            gap, distance = kept.generation - before.generation, abs(now - kept.generation)
            worths.append((kept.is_on(line), gap / (1 + distance)))
        return worths.index(min(worths))


class PopulationHistory:
    def __init__(self, generation: int, population: int) -> None:
        self.samples = [(generation, population)]  # In order of generation.

    def note(self, generation: int, population: int) -> None:
        samples = self.samples
        place = bisect.bisect_left(samples, (generation, 0))
        known = place < len(samples) and samples[place][0] == generation
        samples[place : place + known] = [(generation, population)]
        if len(samples) > _MOST_SAMPLES:
            # Halve them, keeping the last in each even share of the span.
            first = samples[0][0]
            span = samples[-1][0] - first + 1
            spaced = {(g - first) * _MOST_SAMPLES // 2 // span: (g, n) for g, n in samples[1:]}
            samples[1:] = spaced.values()

    def forget_from(self, generation: int) -> None:
        del self.samples[max(bisect.bisect_left(self.samples, (generation, 0)), 1) :]

    def plot_segments(self, grain: float) -> list[NDArray[np.float64]]:
        """Rows of (generations from the first, population), about one for each `grain` of them.

        A stretch ends where more than two grains went uncounted: nobody knows what happened there.
        """
        first = self.samples[0][0]
        points = np.array([(g - first, count) for g, count in self.samples], np.float64)
        gaps = np.flatnonzero(np.diff(points[:, 0]) > max(2 * grain, 1)) + 1
        # The first point of each grain is kept, and the last of each stretch.
        kept = np.diff(points[:, 0] // grain, prepend=-1) > 0
        kept[gaps - 1] = kept[-1] = True
        return np.split(points[kept], np.cumsum(kept)[gaps - 1].tolist())


class Timeline:
    def __init__(self, engine: Engine, start: Snapshot) -> None:
        """`engine` holds `start` already."""
        root = Change.root(start)
        self.engine, self.line, self._applied = engine, [root], root
        self.checkpoints = Checkpoints(Checkpoint(root, start))
        self.populations = PopulationHistory(root.generation, engine.population)
        self.dropped: Position | None = None  # Where the last edit in the past was made.
        self._stepped_seconds, self._checkpoint_after = 0.0, _CHECKPOINT_EVERY
        self._left_at: Snapshot | None = None

    @property
    def start(self) -> int:
        return self.line[0].generation

    @property
    def furthest_generation(self) -> int:
        """The farthest that this line has been."""
        return max(
            self.populations.samples[-1][0], self.line[-1].generation, self.engine.generation
        )

    @property
    def position(self) -> Position:
        return Position(self.line[-1], self.engine.generation)

    @property
    def last_applied(self) -> Change:
        return self._applied

    def make(self, edit: Edit, flips: Cells | None = None) -> None:
        """Make an edit for the present generation. One that changes nothing leaves no trace.

        A caller that knows its `flips` already can spare a second reading of the cells.
        """
        before, now = self._applied, self.engine.generation
        assert edit.generation == now
        flips = edit.flips_in(self.engine) if flips is None else flips
        change = before.then(edit, flips)
        if not flips and (change.rule, change.topology) == (before.rule, before.topology):
            return
        toggle(self.engine, [flips], change)
        if before is not self.line[-1]:
            self.dropped = Position(self.line[-1], now)
            # At a shared board, Undo only makes the opposite edit.
            way = "Universe > Bring Back Dropped Edits" if edit.author else "Undo (Ctrl+Z)"
            notice(
                f"this edit drops the later ones, from generation "
                f"{self.line[before.depth + 1].generation:,} on; {way} brings them back"
            )
        self.line[change.depth :], self._applied = [change], change
        self.populations.forget_from(now)
        self._note_population()
        if not isinstance(flips, Packed):  # Another engine may have no room to replay it.
            self.take_checkpoint()

    def advance(self, generations: int, seconds: float) -> int:
        """Work towards `generations` more for about `seconds`. Returns how many were finished."""
        engine, started = self.engine, time.perf_counter()
        if self._applied is not self.line[-1]:
            upcoming = self.line[self._applied.depth + 1]
            generations = min(generations, upcoming.generation - engine.generation)
        first = engine.generation
        try:
            engine.advance(generations, seconds)
        except CapacityError:
            if not (engine.info.saves_instantly and self.checkpoints.halve()):
                raise
        self._stepped_seconds += time.perf_counter() - started
        self._apply_due_changes()
        if done := engine.generation - first:
            self._note_population()
            if engine.info.saves_instantly or self._stepped_seconds >= self._checkpoint_after:
                self.take_checkpoint()
        return done

    def travel(self, to: Position) -> Work[None]:
        """Go there a little at a time. Stopped early, it stands on a true earlier generation."""
        engine, old_line = self.engine, self.line
        try:
            yield from self._setting_out(to)
        except GlifeError:
            if Position(self._applied, engine.generation).is_on(old_line):
                self._switch_to(old_line)
            raise
        first = engine.generation
        while engine.generation < to.generation:
            yield (engine.generation - first) / (to.generation - first)
            self.advance(to.generation - engine.generation, SLICE_SECONDS)
        self._note_population()

    def leave(self, now: Snapshot) -> None:
        """Another timeline takes the engine, which holds `now`."""
        self._left_at = now

    def resume(self) -> None:
        """Take the engine back."""
        assert self._left_at is not None
        self.engine.restore(self._left_at)
        self._left_at = None

    def take_checkpoint(self) -> None:
        started = time.perf_counter()
        # A larger one would stall the window, and leave room for hardly any other.
        if self.engine.saves_within(self.checkpoints.budget // 4):
            self.checkpoints.add(Checkpoint(self._applied, self.engine.save()), self.line)
        self._stepped_seconds = 0.0
        self._checkpoint_after = max(_CHECKPOINT_EVERY, 10 * (time.perf_counter() - started))

    def _setting_out(self, to: Position) -> Work[None]:
        """Get to a state from which running on leads there."""
        engine = self.engine
        line = self.line if to.tip is self.line[-1] else to.tip.line()
        on_the_way = False  # Whether running on from here would get there.
        if engine.generation <= to.generation:
            self._take_back_what_is_off(line)
            on_the_way = Position(self._applied, engine.generation).is_on(line)
        self._switch_to(line)
        checkpoint = self.checkpoints.latest(line, to.generation)
        if not on_the_way or checkpoint.generation > engine.generation:
            yield from self._restore(checkpoint)
        self._apply_due_changes()

    def _restore(self, checkpoint: Checkpoint) -> Work[None]:
        pieces, before = self.engine.restoring(checkpoint.snapshot), self._applied
        self._applied, self._stepped_seconds = checkpoint.change, 0.0
        try:
            for _ in pieces:
                yield 0.0
        except GlifeError:  # A refusal changes nothing.
            self._applied = before
            raise
        except GeneratorExit:  # Half a checkpoint is no state to stop in.
            finish(pieces)
            self._apply_due_changes()
            raise

    def _take_back_what_is_off(self, line: list[Change]) -> None:
        """Edits made at this very generation need no replay: they cost only their size."""
        now, last, flips = self.engine.generation, self._applied, []
        while last.parent and last.generation == now and not Position(last, now).is_on(line):
            flips.append(last.flips)
            last = last.parent
        if flips:
            toggle(self.engine, flips, last)
            self._applied = last

    def _apply_due_changes(self) -> None:
        stop = bisect.bisect(self.line, self.engine.generation, key=lambda c: c.generation)
        if due := self.line[self._applied.depth + 1 : stop]:
            toggle(self.engine, [change.flips for change in due], due[-1])
            self._applied = due[-1]

    def _switch_to(self, line: list[Change]) -> None:
        if line is not self.line:
            shared = sum(old is new for old, new in zip(self.line, line, strict=False))
            parting = self.line[shared : shared + 1] + line[shared : shared + 1]
            self.populations.forget_from(min(change.generation for change in parting))
            self.line = line

    def _note_population(self) -> None:
        self.populations.note(self.engine.generation, self.engine.population)
