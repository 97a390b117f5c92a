"""Time for an edited universe. Any generation is a checkpoint plus a replay of runs and edits.

Going back leaves later edits ahead on the line, to happen again on the way forward. A new edit
made in the past starts a new line.
"""

import bisect
import time

from glife.core import Cells, Packed, Snapshot
from glife.editor.history.changes import Change, Position, toggle
from glife.editor.history.checkpoints import Checkpoint, Checkpoints
from glife.editor.history.populations import Populations
from glife.engine import Edit, Engine
from glife.system import CapacityError, GlifeError, Work, finish, notice

SLICE_SECONDS = 0.02
_CHECKPOINT_EVERY = 0.15  # Seconds of stepping, at least.


class Timeline:
    def __init__(self, engine: Engine, start: Snapshot) -> None:
        """`engine` holds `start` already."""
        root = Change.root(start)
        self.engine, self.line, self._applied = engine, [root], root
        self.checkpoints = Checkpoints(Checkpoint(root, start))
        self.populations = Populations(root.generation, engine.population)
        self.dropped: Position | None = None  # Where the last edit in the past was made.
        self._stepped_seconds, self._checkpoint_after = 0.0, _CHECKPOINT_EVERY
        self._left_at: Snapshot | None = None

    @property
    def start(self) -> int:
        return self.line[0].generation

    @property
    def horizon(self) -> int:
        """The farthest that this line has been."""
        return max(
            self.populations.samples[-1][0], self.line[-1].generation, self.engine.generation
        )

    @property
    def position(self) -> Position:
        return Position(self.line[-1], self.engine.generation)

    @property
    def applied(self) -> Change:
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
