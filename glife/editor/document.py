"""What is being edited: a timeline, its named undo steps, its shot, and where it is saved."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from operator import sub
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from glife.core import Cells, Label, Rect, Rule, Snapshot, Topology, combined, toggled
from glife.core.placement import alters_states, carried_over, put_on_board
from glife.editor.timeline import Change, Position, Timeline
from glife.engine import Edit, Engine
from glife.engine.edits import fresh_id, live_near
from glife.recording.script import CellLabel, Keyframe, Script
from glife.system import GlifeError, Work, same_file
from glife.system.files import size_and_time

SHOT_FRAME = 1280, 720

_T = TypeVar("_T")

PaintMode = Literal["or", "xor", "erase"]

# Makes an edit, at once or by way of a shared board's host. It is also given the name of the undo
# step, and the cells that the edit toggles if they are known.
SubmitEdit = Callable[[Edit, str, Cells | None], None]


@dataclass
class ShotPlan:
    keyframes: list[Keyframe] = field(default_factory=list)
    labels: list[CellLabel] = field(default_factory=list)
    font: str = ""
    saved: Script | None = None

    @property
    def unsaved(self) -> bool:
        return bool(self.keyframes or self.labels) and self.script() != self.saved

    def note_saved(self) -> None:
        """Record that a file now holds the plan as it is."""
        self.saved = self.script()

    def set_font(self, font: str) -> None:
        """Name the .ttf file for captions and labels. An empty name means the usual font."""
        self.font = font

    def script(self, theme: str | None = None, exposure: float | None = None) -> Script:
        font, labels = self.font.strip() or None, tuple(self.labels)
        return Script(tuple(self.keyframes), None, SHOT_FRAME, theme, exposure, font, labels)


class _SavePoint(NamedTuple):
    state: Position
    stamp: tuple[int, int] | None  # The file's size and time, to tell if it is still the same.


class SavePoints:
    """A file holds one generation with the edits up to it, and by running on, every later one."""

    def __init__(self) -> None:
        self._by_file: dict[Path | None, _SavePoint] = {}

    def record(self, file: Path | None, state: Position) -> None:
        """None is a source that can be had again, such as the gallery."""
        if file:
            self.forget(file)
        self._by_file[file and file.absolute()] = _SavePoint(state, _stamp(file))

    def forget(self, file: Path) -> None:
        """Something else has been written over it."""
        while known := self.recorded_path(file):
            del self._by_file[known]

    def forget_changed_files(self) -> None:
        self._by_file = {
            file: held for file, held in self._by_file.items() if held.stamp == _stamp(file)
        }

    def recorded_path(self, file: Path) -> Path | None:
        return next((path for path in self._by_file if path and same_file(path, file)), None)

    def position_in(self, file: Path | None) -> Position | None:
        return self._by_file[file].state if file in self._by_file else None

    def has_change(self, change: Change) -> bool:
        return any(state.tip is change for state, _ in self._by_file.values())

    def is_saved(self, change: Change, generation: int) -> bool:
        return any(
            s.tip is change and s.generation <= generation for s, _ in self._by_file.values()
        )


def _stamp(file: Path | None) -> tuple[int, int] | None:
    return size_and_time(file) if file else None


class UndoState(NamedTuple):
    """All that Undo brings back."""

    timeline: Timeline
    position: Position
    metadata: Label


class UndoStep(NamedTuple):
    name: str
    before: UndoState
    after: UndoState


class Document:
    """All that happens between one `begin_step` and the next is one undo step, under its name.

    Whatever is painted in it is one edit.
    """

    timeline: Timeline
    _name: str
    _since: UndoState

    def __init__(
        self, engine: Engine, pattern: Snapshot, submit_edit: SubmitEdit, path: Path | None = None
    ) -> None:
        self.engine = engine
        self.path = path  # Where Save writes.
        self.save_points = SavePoints()
        self.shot = ShotPlan()
        self._submit_edit = submit_edit
        self.lock_count = 0  # By work that needs a shared board to keep still.
        self._start_from(pattern)

    @property
    def title(self) -> str:
        return self.path.name if self.path else self.metadata.name or "Untitled"

    @property
    def unsaved(self) -> bool:
        """Whether no file leads to what is shown, or to the last edit. Running is not an edit."""
        timeline, save_points = self.timeline, self.save_points
        shown = save_points.is_saved(timeline.last_applied, self.engine.generation)
        own = save_points.position_in(self.path)
        # Its own file has an edit that was since taken back.
        undone = own is not None and not own.tip.is_in(timeline.line)
        described = self.metadata != self.saved_metadata
        return undone or described or not (shown and save_points.has_change(timeline.line[-1]))

    @property
    def start_change(self) -> Change:
        """The last one made at the first generation."""
        return [c for c in self.timeline.line if c.generation == self.timeline.start][-1]

    @property
    def undo_name(self) -> str | None:
        if self._moved:
            return self._name
        return self._undo[-1].name if self._undo else None

    @property
    def redo_name(self) -> str | None:
        return self._redo[-1].name if self._redo and not self._moved else None

    @property
    def undo_drops_shared_edits(self) -> bool:
        since = self._since if self._moved or not self._undo else self._undo[-1].before
        return any(change.author for change in since.position.tip.lacks_of(self.timeline.line))

    @property
    def has_dropped_edits(self) -> bool:
        """Whether the last that an edit in the past dropped are still off the line."""
        dropped = self.timeline.dropped
        return dropped is not None and not dropped.tip.is_in(self.timeline.line)

    def restart(self, pattern: Snapshot) -> None:
        """With no past."""
        self.engine.restore(pattern)
        self.engine.prepare(1, wait=False)
        self._start_from(pattern)

    def adopt_shot(self, shot: ShotPlan) -> None:
        """Take over keyframes and labels that were planned earlier."""
        self.shot = shot

    def note_saved(self, path: Path, position: Position, metadata: Label) -> None:
        """Record that `path` now holds all of the document at `position`, and is its own file."""
        self.path = path.absolute()
        self.saved_metadata = metadata
        self.save_points.record(path, position)

    def iter_locked(self, work: Work[_T]) -> Work[_T]:
        self.lock_count += 1
        try:
            return (yield from work)
        finally:
            self.lock_count -= 1

    def begin_step(self, name: str = "Run") -> None:
        if self._moved:
            self._undo.append(UndoStep(self._name, self._since, self._undo_state))
            self._redo.clear()
        self._name, self._since, self._edit_id = name, self._undo_state, fresh_id()

    @contextlib.contextmanager
    def step(self, name: str) -> Iterator[None]:
        self.begin_step(name)
        try:
            yield
        finally:
            self.begin_step()

    def undo(self) -> Work[None]:
        self.begin_step()
        if self._undo:
            yield from self._return_to(self._undo[-1].before, self._undo, self._redo)

    def redo(self) -> Work[None]:
        self.begin_step()
        if self._redo:
            yield from self._return_to(self._redo[-1].after, self._redo, self._undo)

    def iter_go_to(self, generation: int) -> Work[None]:
        timeline = self.timeline
        return self.travel(Position(timeline.line[-1], max(generation, timeline.start)))

    def travel(self, to: Position) -> Work[None]:
        return self.iter_locked(self.timeline.travel(to))

    def paint(self, cells: Cells, mode: PaintMode, cleared: Rect | None = None) -> None:
        """Combine `cells` with the universe, after emptying `cleared`. It costs their size."""
        edit, flips = self._new_edit(cleared), None
        if mode == "or":
            edit = replace(edit, drawn=cells)
        elif mode == "erase":
            edit = replace(edit, erased=cells)
        else:
            cells = cells.clipped(self.engine.topology.rect)
            live = live_near(self.engine, cells)
            live = combined(sub, live, live.clipped(cleared)) if cleared else live
            edit = replace(edit, erased=cells, drawn=combined(sub, cells, live))
            flips = None if cleared or self.engine.rule.states > 2 else cells
            del live  # It may be a giant.
        self._submit_edit(edit, self._name, flips)

    def reconfigure(self, rule: Rule, topology: Topology) -> None:
        """Change the rule or the board, keeping every cell and state that can be kept.

        The caller has asked the user about any that cannot.
        """
        edit, flips, bounds = self._new_edit(), None, self.engine.bounds
        if bounds and (self._lacks_states(rule) or not topology.rect.contains(bounds)):
            now = self.engine.save()
            carried = replace(now, cells=carried_over(now.cells, now.rule, rule))
            kept = put_on_board(carried, topology, force=True).cells
            edit = replace(edit, cleared=bounds, drawn=kept)
            flips = toggled([now.cells, kept])
        self.timeline.make(replace(edit, rule=rule, topology=topology), flips)

    def loses_states(self, rule: Rule) -> bool:
        """Whether changing to this rule would alter any cell."""
        engine = self.engine
        return self._lacks_states(rule) and alters_states(
            engine.save().cells.highest, engine.rule, rule
        )

    def forget_later_edits(self) -> Work[None]:
        with self.step("Forget Later Edits"):
            yield from self.travel(Position(self.timeline.last_applied, self.engine.generation))

    def bring_back_dropped_edits(self) -> Work[None]:
        """That drops the edits made since, so doing it again brings those back."""
        timeline, here = self.timeline, self.timeline.position
        assert timeline.dropped is not None
        with self.step("Bring Back Dropped Edits"):
            try:
                yield from self.travel(timeline.dropped)
            finally:
                if timeline.line[-1] is not here.tip:
                    timeline.dropped = here

    def set_metadata(self, metadata: Label) -> None:
        with self.step("Describe"):
            self.metadata = metadata

    def start_here(self) -> Work[None]:
        """The past, and any later edits, are then only in the undo steps."""
        now = yield from self.snapshot()
        with self.step("Make This the Start"):
            self.timeline.leave(now)
            self.timeline = Timeline(self.engine, now)

    def start(self) -> tuple[Position, Snapshot]:
        """The first generation, with the edits that were made to it."""
        first, last = self.timeline.checkpoints.first.snapshot, self.start_change
        cells = toggled([first.cells, *(change.flips for change in last.line())])
        pattern = Snapshot(cells, last.rule, last.topology, first.generation, label=self.metadata)
        return Position(last, first.generation), pattern

    def snapshot(self, region: Rect | None = None) -> Work[Snapshot]:
        """The present, with its label; or a part of it, off its board."""
        now = yield from self.iter_locked(self.engine.saving(region))
        return replace(now, topology=Topology()) if region else replace(now, label=self.metadata)

    @property
    def _undo_state(self) -> UndoState:
        return UndoState(self.timeline, self.timeline.position, self.metadata)

    @property
    def _moved(self) -> bool:
        return self._undo_state != self._since

    def _start_from(self, pattern: Snapshot) -> None:
        self.timeline, self.metadata = Timeline(self.engine, pattern), pattern.label
        self.saved_metadata = pattern.label
        self.extent = pattern.extent_with_margins
        self._undo: list[UndoStep] = []
        self._redo: list[UndoStep] = []
        self._name, self._since, self._edit_id = "Run", self._undo_state, fresh_id()

    def _lacks_states(self, rule: Rule) -> bool:
        return alters_states(self.engine.rule.states - 1, self.engine.rule, rule)

    def _new_edit(self, cleared: Rect | None = None) -> Edit:
        return Edit(self.engine.generation, cleared=cleared, id=self._edit_id)

    def _return_to(
        self, state: UndoState, source: list[UndoStep], target: list[UndoStep]
    ) -> Work[None]:
        """The last step goes from `source` to `target`, unless the engine refuses to move."""
        target.append(step := source.pop())
        try:
            if state.timeline is not self.timeline:
                now = self.engine.save()
                state.timeline.resume()
                self.timeline.leave(now)
                self.timeline = state.timeline
            yield from self.travel(state.position)
        except GlifeError:
            if not self._moved:
                source.append(target.pop())
            raise
        finally:
            self.metadata = self.metadata if source and source[-1] is step else state.metadata
            self._since = self._undo_state
