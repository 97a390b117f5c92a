"""Time for an edited universe. Any generation is a checkpoint plus a replay of runs and edits.

Going back leaves later edits ahead on the line, to happen again on the way forward. A new edit
made in the past starts a new line.
"""

import bisect
import time
from collections.abc import Generator

from glife.core.blocks import Blocks
from glife.core.pattern import Pattern, blocks_of
from glife.core.rule import Rule
from glife.core.topology import Topology
from glife.editor.history.checkpoints import Checkpoint, Checkpoints, on_line
from glife.editor.history.edits import Edit, Position, toggle
from glife.editor.history.populations import Populations
from glife.engine.protocol import Engine
from glife.system import notice

SLICE_SECONDS = 0.02
_CHECKPOINT_EVERY = 0.15  # Seconds of stepping, at least.


class Timeline:
    def __init__(self, engine: Engine, pattern: Pattern) -> None:
        """`engine` holds `pattern` already."""
        root = Edit(None, 0, pattern.generation, Blocks.empty(), pattern.rule, pattern.topology)
        self.engine, self.line, self._applied = engine, [root], root
        self.checkpoints = Checkpoints(Checkpoint(root, root.generation, blocks_of(pattern)))
        self.populations = Populations(root.generation, engine.population)
        self._stepped_seconds, self._checkpoint_after = 0.0, _CHECKPOINT_EVERY
        self._checkpoint_bytes = blocks_of(pattern).nbytes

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
    def applied(self) -> Edit:
        return self._applied

    def edit(self, flips: Blocks, rule: Rule, topology: Topology) -> None:
        before, now = self._applied, self.engine.generation
        edit = Edit(before, before.depth + 1, now, flips, rule, topology)
        toggle(self.engine, [edit], edit)
        if before is not self.line[-1]:
            notice(
                f"this edit drops the later ones, from generation "
                f"{self.line[edit.depth].generation:,} on; Undo (Ctrl+Z) brings them back"
            )
        self.line[edit.depth :], self._applied = [edit], edit
        self.populations.forget_from(now)
        self._note_population()

    def advance(self, generations: int, seconds: float) -> int:
        """Work towards `generations` more for about `seconds`. Returns how many were finished."""
        engine, started = self.engine, time.perf_counter()
        if self._applied is not self.line[-1]:
            next_edit = self.line[self._applied.depth + 1]
            generations = min(generations, next_edit.generation - engine.generation)
        done = engine.advance(generations, seconds)
        self._stepped_seconds += time.perf_counter() - started
        self._apply_due_edits()
        if done:
            self._note_population()
            if self._stepped_seconds >= self._checkpoint_after:
                self.take_checkpoint()
        return done

    def travel(self, to: Position) -> Generator[float, None, None]:
        """Go there a little at a time. Stopped early, it stands on a true earlier generation."""
        engine, line = self.engine, self.line if to.tip is self.line[-1] else to.tip.line()
        if engine.generation <= to.generation:
            self._take_back_what_is_off(line)
        on_the_way = engine.generation <= to.generation
        on_the_way &= on_line((self._applied, engine.generation), line)
        self._switch_to(line)
        checkpoint = self.checkpoints.latest(line, to.generation)
        if not on_the_way or checkpoint.generation > engine.generation:
            yield from self._restore(checkpoint)
        self._apply_due_edits()
        first = engine.generation
        while engine.generation < to.generation:
            yield (engine.generation - first) / (to.generation - first)
            self.advance(to.generation - engine.generation, SLICE_SECONDS)
        self._note_population()

    def take_checkpoint(self) -> None:
        engine, started = self.engine, time.perf_counter()
        # A copy this large would stall the window, and leave room for hardly any other.
        if max(self._checkpoint_bytes, engine.population // 8) <= self.checkpoints.budget // 4:
            cells = engine.read()
            self.checkpoints.add(Checkpoint(self._applied, engine.generation, cells), self.line)
            self._checkpoint_bytes = cells.nbytes
        else:
            self._checkpoint_bytes = min(self._checkpoint_bytes, engine.population * 16)
        self._stepped_seconds = 0.0
        self._checkpoint_after = max(_CHECKPOINT_EVERY, 10 * (time.perf_counter() - started))

    def _restore(self, checkpoint: Checkpoint) -> Generator[float, None, None]:
        edit, generation, cells = checkpoint
        pieces = self.engine.reset_steps(cells, edit.rule, edit.topology, generation)
        self._applied, self._stepped_seconds = edit, 0.0
        try:
            for _ in pieces:
                yield 0.0
        except GeneratorExit:  # Half a checkpoint is no state to stop in.
            for _ in pieces:
                pass
            self._apply_due_edits()
            raise

    def _take_back_what_is_off(self, line: list[Edit]) -> None:
        """Edits made at this very generation need no replay: they cost only their size."""
        now, last, edits = self.engine.generation, self._applied, []
        while last.parent and last.generation == now and not on_line((last, now), line):
            edits.append(last)
            last = last.parent
        if edits:
            toggle(self.engine, edits, last)
            self._applied = last

    def _apply_due_edits(self) -> None:
        stop = bisect.bisect(self.line, self.engine.generation, key=lambda edit: edit.generation)
        if due := self.line[self._applied.depth + 1 : stop]:
            toggle(self.engine, due, due[-1])
            self._applied = due[-1]

    def _switch_to(self, line: list[Edit]) -> None:
        if line is not self.line:
            shared = sum(old is new for old, new in zip(self.line, line, strict=False))
            parting = self.line[shared : shared + 1] + line[shared : shared + 1]
            self.populations.forget_from(min(edit.generation for edit in parting))
            self.line = line

    def _note_population(self) -> None:
        self.populations.note(self.engine.generation, self.engine.population)
