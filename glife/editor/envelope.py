"""Showing a document's *envelope*: every cell that has been alive since its timeline began.

Looking at the envelope must not change the document. So a second engine replays the document's
timeline under the rule's History form, such as LifeHistory, and is drawn in place of the first.
That replay has a timeline of its own, in which each of the document's changes has a *copy*.
"""

import contextlib
import time
import weakref
from dataclasses import replace
from operator import and_, sub

from glife.core import Cells, Rule, Snapshot, combine, map_states, xor_states
from glife.editor.document import Document
from glife.editor.parts import NewEngine
from glife.editor.timeline import CHECKPOINT_BUDGET, Change, Position, Timeline
from glife.engine import Edit, Engine
from glife.engine.edits import read_cells_near
from glife.recording.envelope_rule import envelope_rule, with_envelope
from glife.system import GlifeError, Work, log_warning

# How long the replay may be behind before the document is drawn without its envelope.
_MAX_LAG_SECONDS = 1.0
_REPLAY_CHECKPOINT_BUDGET = CHECKPOINT_BUDGET // 4  # Bytes.
_LIVE_STATE_OF = 0, 1, 0  # For the only states that a replay has: empty, alive and envelope.


def iter_pattern_with_envelope(
    timeline: Timeline, position: Position, new_engine: NewEngine
) -> Work[Snapshot]:
    """Return the pattern at a position of a timeline, with its envelope, under a History rule.

    The position's tip must be the last change that the pattern includes.
    """
    start = timeline.checkpoints.first
    with contextlib.closing(new_engine(with_envelope(start.snapshot))) as engine:
        yield from _Replay(engine, start.change, start.snapshot).iter_go_to(position)
        pattern = yield from engine.iter_save()
        return replace(pattern, cells=pattern.cells.detached())


class Envelope:
    """The display of one document's envelope. `new_engine` makes the engine for the replay."""

    def __init__(self, new_engine: NewEngine) -> None:
        self._new_engine = new_engine
        self.is_shown = False
        self._replay: _Replay | None = None
        self._work: Work[None] | None = None  # It brings the replay to `_target`.
        self._target: Position | None = None
        self._behind_since: float | None = None

    @property
    def traced_generation(self) -> int | None:
        """The generation that a replay which is far behind has reached, or else None."""
        if self._replay and self._is_far_behind:
            return self._replay.engine.generation
        return None

    def is_shown_under(self, rule: Rule) -> bool:
        """Return whether the envelope is turned on, and `rule` can have one."""
        return self.is_shown and envelope_rule(rule) is not None

    def engine_to_draw(self, document: Document) -> Engine:
        """Return the engine whose cells show the document, with its envelope if that is ready."""
        if self._replay and self._replay.has_caught_up and not self._is_far_behind:
            return self._replay.engine
        return document.engine

    def is_behind(self, document: Document) -> bool:
        """Return whether the envelope is wanted, and has yet to reach the document's state."""
        return self.is_shown_under(document.engine.rule) and (
            self._work is not None or self._target != document.timeline.applied_position
        )

    def tick(self, document: Document, budget: float) -> None:
        """Follow the document, computing for about `budget` seconds."""
        if not self.is_shown_under(document.engine.rule):
            self.release()
        elif self.is_behind(document):
            try:
                self._follow(document, budget)
            except (GlifeError, MemoryError) as error:
                self.hide()
                log_warning(f"the envelope cannot be shown: {error}")

    def toggle(self) -> None:
        """Show or hide the envelope."""
        if self.is_shown:
            self.hide()
        else:
            self.is_shown = True

    def hide(self) -> None:
        """Stop showing the envelope, and free its engine."""
        self.is_shown = False
        self.release()

    def release(self) -> None:
        """Free the replay's engine. If the envelope is shown, the next `tick` starts it again."""
        self._cancel_work()
        if self._replay:
            self._replay.engine.close()
        self._replay = None
        self._target = None
        self._behind_since = None

    @property
    def _is_far_behind(self) -> bool:
        """Whether the replay has been behind for too long to be drawn."""
        since = self._behind_since
        return since is not None and time.monotonic() - since > _MAX_LAG_SECONDS

    def _follow(self, document: Document, budget: float) -> None:
        """Bring the replay towards the document's present state, for about `budget` seconds."""
        deadline = time.perf_counter() + budget
        start = document.timeline.checkpoints.first
        target = document.timeline.applied_position
        if self._replay and self._replay.root is not start.change:
            self.release()
        if not self._replay:
            engine = self._new_engine(with_envelope(start.snapshot))
            self._replay = _Replay(engine, start.change, start.snapshot)
        # Loading may take several frames, and would never end if each new target restarted it.
        if target != self._target and not self._replay.is_loading:
            self._cancel_work()
            self._target = target
            self._work = self._replay.iter_go_to(target)
        if self._behind_since is None:
            self._behind_since = time.monotonic()
        for slices, _ in enumerate(self._work or ()):
            if slices and time.perf_counter() >= deadline:  # The first slice does no stepping.
                return
        self._work = None
        self._behind_since = None

    def _cancel_work(self) -> None:
        """Stop the replay at the generation that it has reached."""
        if self._work:
            self._work.close()
        self._work = None


class _Replay:
    """An `engine` that replays a timeline with its envelope, from the pattern `start`.

    `root` is that timeline's first change. A change of rule or board begins a new envelope, since
    the old one might not fit them, so the replay holds only what follows the last such change.
    """

    def __init__(self, engine: Engine, root: Change, start: Snapshot) -> None:
        self.engine = engine
        self.root = root
        self._start = start
        self.has_caught_up = False  # Whether it has reached a target since it last loaded cells.
        self.is_loading = False
        self._timeline: Timeline | None = None
        self._copies: weakref.WeakKeyDictionary[Change, Change] = weakref.WeakKeyDictionary()

    def iter_go_to(self, target: Position) -> Work[None]:
        """Replay the changes up to the target's tip, and then run to its generation."""
        last: Change | None = target.tip
        uncopied = []
        while last and last not in self._copies:
            uncopied.append(last)
            last = last.parent
        if not last:
            last = uncopied.pop()
            yield from self._iter_begin(last, self._start)
        for change in reversed(uncopied):
            yield from self._iter_seek(last, change.generation)
            if (change.rule, change.topology) == (last.rule, last.topology):
                self._copy_edit(change)
            else:
                yield from self._iter_begin(change, self._pattern_after(change, last))
            last = change
        yield from self._iter_seek(last, max(target.generation, last.generation))
        self.has_caught_up = True

    def _iter_begin(self, change: Change, pattern: Snapshot) -> Work[None]:
        """Begin a new envelope at `pattern`, which is the document just after `change`."""
        self.has_caught_up = False
        self.is_loading = True
        self._copies.clear()
        pattern = with_envelope(pattern)
        yield from self.engine.iter_restore(pattern)
        self._timeline = Timeline(self.engine, pattern)
        self._timeline.checkpoints.budget = _REPLAY_CHECKPOINT_BUDGET
        self._copies[change] = self._timeline.last_applied
        self.is_loading = False

    def _iter_seek(self, change: Change, generation: int) -> Work[None]:
        """Go to a generation, with the copy of `change` as the last edit."""
        assert self._timeline is not None
        return self._timeline.iter_seek(Position(self._copies[change], generation))

    def _copy_edit(self, change: Change) -> None:
        """Make an edit of the document's on the replay, which is at the state just before it."""
        assert self._timeline is not None
        if envelope_rule(change.rule):
            # Flipping a bit of an envelope cell would give a marked cell, so set the states.
            live = _live_cells(read_cells_near(self.engine, change.flips))
            erased = combine(and_, change.flips, live)
            drawn = combine(sub, change.flips, live)
            self._timeline.apply_edit(Edit(change.generation, drawn, erased))
        else:
            self._timeline.apply_edit(Edit(change.generation), change.flips)
        self._copies[change] = self._timeline.last_applied

    def _pattern_after(self, change: Change, previous: Change) -> Snapshot:
        """Return the document just after a change of rule or board, which follows `previous`."""
        cells = self.engine.save().cells
        if envelope_rule(previous.rule):
            cells = _live_cells(cells)
        cells = xor_states([cells, change.flips])
        return Snapshot(cells, change.rule, change.topology, change.generation)


def _live_cells(cells: Cells) -> Cells:
    """Return a replay's cells without their envelope."""
    return map_states(cells, _LIVE_STATE_OF)
