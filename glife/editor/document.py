"""A document: an edited universe with its history, its undo stack and the files that hold it.

The history is a *timeline*, in which edits form a tree, like commits. A `Change` is one edit in
that tree, and a `Position` is a generation on one of its branches. An edit made at
an earlier generation starts a new branch, and so drops the later edits of the old branch.

A `Work` is a generator that does a long task in short pieces, and returns the result.

A document also holds the plan of a *shot*: a video whose camera and generation move through a list
of keyframes. A *shared board* is a document that several people edit over the network.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import and_, sub
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from glife.core import (
    Cells,
    Metadata,
    Rect,
    Rule,
    Snapshot,
    Topology,
    combine,
    family_of,
    xor_states,
)
from glife.core.alignment import has_alignment, is_aligned_move
from glife.core.placement import alters_states, convert_states, put_on_board
from glife.editor.description import Description, credited_name
from glife.editor.save_points import SavePoints
from glife.editor.shot_plan import CellStyle, ShotPlan
from glife.editor.timeline import Change, Position, Timeline
from glife.engine import Edit, Engine
from glife.engine.edits import new_edit_id, read_cells_near
from glife.system import GlifeError, Work, run_to_end

_T = TypeVar("_T")

PaintMode = Literal["or", "xor", "erase"]  # Painted cells are set, toggled or emptied.

# A function that applies an edit, directly or through a shared board's host. Its arguments are the
# edit, the name of the undo step, and the cells that the edit toggles, or None if they are unknown.
SubmitEdit = Callable[[Edit, str, Cells | None], None]


class UndoState(NamedTuple):
    """A state of the document that Undo or Redo can restore."""

    timeline: Timeline
    position: Position
    description: Description
    shot: ShotPlan
    cell_style: CellStyle | None


class UndoStep(NamedTuple):
    """One entry of the undo stack, named as in the menu: "Paste" for "Undo Paste"."""

    name: str
    before: UndoState
    after: UndoState
    # A value that is the same for all the small changes that make up this step, such as the
    # keystrokes in one text field, or None if nothing more can join it.
    merge_key: object = None


class Document:
    """An edited universe, with its history, its undo stack and its file.

    Everything between one `begin_step` and the next is one undo step. The step in progress is the
    *open* step. All the cells that are painted during one step form a single edit in the timeline.
    """

    timeline: Timeline
    description: Description  # What `metadata` is worked out from.
    # The description when the document was last opened or saved, or None if that is unknown.
    _saved_description: Description | None
    # The rectangle that the opened file declared, if it is larger than the cells' bounding box.
    # Save keeps those empty margins.
    extent: Rect | None
    # Where `iter_follow` left the universe, if what it showed before that was saved.
    _followed_position: Position | None
    _undo_stack: list[UndoStep]
    _redo_stack: list[UndoStep]
    _step_name: str  # The name of the open undo step.
    _step_start: UndoState  # The state when the open step began.
    _edit_id: str  # The id given to every edit in the open step, so that the timeline merges them.

    def __init__(
        self, engine: Engine, pattern: Snapshot, submit_edit: SubmitEdit, path: Path | None = None
    ) -> None:
        """Begin at `pattern`, which `engine` holds already. Save writes to `path`, if given.

        `submit_edit` is called to apply each edit that `paint` makes.
        """
        self.engine = engine
        self.path = path  # Where Save writes.
        # In a browser, the name under which the document was uploaded or last downloaded, if any.
        # Save downloads it under that name if it has no path.
        self.download_name = ""
        self.save_points = SavePoints()
        self.shot = ShotPlan()
        self.saved_shot = self.shot  # The plan as it was when it was last opened or saved.
        # How the shot's film draws the cells, or None to follow the user's choices.
        self.cell_style: CellStyle | None = None
        self._shot_in_script: ShotPlan | None = None  # The plan in the last script, if any.
        # The opened file's lines of work that are damaged or newer, which Save writes back.
        self.unread_work: tuple[str, ...] = ()
        # Whether a shot has been opened, and the user has not hidden the keyframes panel since.
        self.wants_keyframes_panel = False
        # The gallery name or the absolute path of the pattern that was opened, if it has either.
        self.source: str | None = None
        # A function that takes each change to the shot in place of the undo stack, as on a shared
        # board. Its arguments are those of `change_shot`.
        self.submit_shot_change: Callable[[str, ShotPlan, object], None] | None = None
        self._submit_edit = submit_edit
        self.lock_count = 0  # While this is above 0, a shared board does not update the document.
        self._reset_history(pattern)

    @property
    def title(self) -> str:
        """The name to show: that of the file, or else the pattern's own, or "Untitled"."""
        file_name = self.path.name if self.path else self.download_name
        if file_name or self.metadata.name:
            return file_name or self.metadata.name
        source_name = credited_name(self.metadata)
        return f"Untitled (from {source_name})" if source_name else "Untitled"

    @property
    def metadata(self) -> Metadata:
        """The name, author and comments of the cells that are shown."""
        return self._metadata_after(self.timeline.last_applied)

    @property
    def unsaved(self) -> bool:
        """Whether closing would lose an edit, or a change to the shot."""
        return self.has_unsaved_edits or self.has_unsaved_shot

    @property
    def has_unsaved_edits(self) -> bool:
        """Whether closing would lose an edit, the generation shown, or a change to the description.

        Running is not an edit, since running a saved file reproduces its later generations.
        """
        if self.description != self._saved_description:
            return True
        branch = self.timeline.branch
        saved_position = self.save_points.position_in(self.path)
        if saved_position is not None and not saved_position.tip.is_in(branch):
            return True  # The file has an edit that has since been undone.
        if not self._is_generation_saved:
            return True
        return not self.save_points.has_change(branch[-1])

    @property
    def has_unsaved_shot(self) -> bool:
        """Whether the keyframes and labels are neither the file's nor those of the last script."""
        if self.shot.is_empty and self.saved_shot.is_empty:
            return False
        return self.shot not in (self.saved_shot, self._shot_in_script)

    @property
    def unedited_source(self) -> str | None:
        """The gallery name or the path that was opened, unless the cells have been edited since."""
        opened = self.timeline.branch[-1]
        return self.source if not opened.depth and self.save_points.has_change(opened) else None

    @property
    def last_change_in_first_generation(self) -> Change:
        """The last edit that was made before the pattern was run from its first generation.

        If there was none, this is the empty change at the root of the timeline.
        """
        start = self.timeline.start_generation
        return [change for change in self.timeline.branch if change.generation == start][-1]

    @property
    def timelines(self) -> set[Timeline]:
        """The present timeline, and those that Undo or Redo could bring back."""
        steps = *self._undo_stack, *self._redo_stack
        states = [state for step in steps for state in (step.before, step.after)]
        return {self.timeline, *(state.timeline for state in (self._step_start, *states))}

    @property
    def open_step_name(self) -> str:
        """The name of the undo step that the next change will join."""
        return self._step_name

    @property
    def undo_name(self) -> str | None:
        """The name of the step that Undo would undo, if there is one."""
        if self._step_has_changes:
            return self._step_name
        return self._undo_stack[-1].name if self._undo_stack else None

    @property
    def redo_name(self) -> str | None:
        """The name of the step that Redo would redo, if there is one."""
        if not self._redo_stack or self._step_has_changes:
            return None
        return self._redo_stack[-1].name

    @property
    def undo_drops_shared_edits(self) -> bool:
        """Whether Undo would remove an edit that somebody made while the board was shared."""
        if self._step_has_changes or not self._undo_stack:
            target = self._step_start
        else:
            target = self._undo_stack[-1].before
        undone = target.position.tip.changes_after_common_ancestor(self.timeline.branch)
        return any(change.author for change in undone)

    @property
    def has_dropped_edits(self) -> bool:
        """Whether an edit at an earlier generation dropped later edits that can be brought back."""
        dropped = self.timeline.dropped
        return dropped is not None and not dropped.tip.is_in(self.timeline.branch)

    def restart(self, pattern: Snapshot) -> None:
        """Replace the pattern, and clear the timeline and the undo history."""
        self.engine.restore(pattern)
        self.engine.precompile(1, wait=False)
        self._reset_history(pattern)

    def set_shot(self, shot: ShotPlan) -> None:
        """Begin with an existing plan, such as a recovered one, which Undo does not take away."""
        self.begin_step()
        self.shot = shot
        self._step_start = self._undo_state

    def set_cell_style(self, style: CellStyle | None) -> None:
        """Set how the shot's film draws the cells. Like moving the view, that is no undo step."""
        self.cell_style = style
        self._step_start = self._step_start._replace(cell_style=style)

    def begin_with(self, description: Description, shot: ShotPlan, *, is_saved: bool) -> None:
        """Begin with a description and a shot, which are in the file or else were recovered."""
        self.description = description
        self.shot = shot
        self._step_start = self._undo_state
        self._saved_description = description if is_saved else None
        self.saved_shot = shot if is_saved else ShotPlan()
        self.wants_keyframes_panel = bool(shot.keyframes)

    def change_shot(self, name: str, shot: ShotPlan, merge_key: object = None) -> None:
        """Replace the shot's plan, as one undo step called `name`.

        The change joins the last step if that had the same `merge_key`, so that typing a caption or
        dragging a label is undone all at once.
        """
        if shot == self.shot:
            return
        if self.submit_shot_change:
            self.submit_shot_change(name, shot, merge_key)
            return
        self.begin_step()
        before = self._undo_state
        last = self._undo_stack[-1] if self._undo_stack and not self._redo_stack else None
        if last and merge_key is not None and last.merge_key == merge_key:
            before = self._undo_stack.pop().before._replace(cell_style=self.cell_style)
        self.shot = shot
        if before != self._undo_state:
            self._undo_stack.append(UndoStep(name, before, self._undo_state, merge_key))
        self._redo_stack.clear()
        self._open_step("Run")

    def take_from_script(self, shot: ShotPlan, style: CellStyle) -> None:
        """Replace the shot's plan and its style with a camera script's, as one undo step."""
        name = "Open a Script"
        if self.submit_shot_change:
            self.change_shot(name, shot)
            self.set_cell_style(style)
        else:
            with self.undo_step(name):
                self.shot = shot
                self.cell_style = style
        self.note_shot_saved(shot)
        self.wants_keyframes_panel = True

    def note_shot_saved(self, shot: ShotPlan) -> None:
        """Record that a camera script holds this plan of the shot."""
        self._shot_in_script = shot

    def note_saved(
        self, path: Path | None, position: Position, description: Description, shot: ShotPlan
    ) -> None:
        """Record that `path` holds the document at `position`, and make it where Save writes.

        A path of None stands for a download, which is not on this computer.
        """
        self.path = path and path.absolute()
        self._saved_description = description
        self.saved_shot = shot
        self.save_points.record(path, position)

    def iter_locked(self, work: Work[_T]) -> Work[_T]:
        """Do `work` with the document locked against updates from a shared board."""
        self.lock_count += 1
        try:
            return (yield from work)
        finally:
            self.lock_count -= 1

    def begin_step(self, name: str = "Run") -> None:
        """End the open undo step, pushing it if it changed anything, and open one called `name`."""
        if self._step_has_changes:
            self._undo_stack.append(UndoStep(self._step_name, self._step_start, self._undo_state))
            self._redo_stack.clear()
        self._open_step(name)

    @contextlib.contextmanager
    def undo_step(self, name: str) -> Iterator[None]:
        """Make everything in a `with` block one undo step, called `name`."""
        self.begin_step(name)
        try:
            yield
        finally:
            self.begin_step()

    def iter_undo(self) -> Work[None]:
        """Undo the last step, if there is one."""
        self.begin_step()
        if self._undo_stack:
            state = self._undo_stack[-1].before
            yield from self._iter_restore_state(state, self._undo_stack, self._redo_stack)

    def iter_redo(self) -> Work[None]:
        """Redo the last step that was undone, if there is one."""
        self.begin_step()
        if self._redo_stack:
            state = self._redo_stack[-1].after
            yield from self._iter_restore_state(state, self._redo_stack, self._undo_stack)

    def iter_go_to_generation(self, generation: int) -> Work[None]:
        """Bring the universe to `generation`, staying on the current branch of edits.

        A generation before the timeline's first is taken to mean the first.
        """
        timeline = self.timeline
        return self.iter_go_to_position(
            Position(timeline.branch[-1], max(generation, timeline.start_generation))
        )

    def iter_go_to_position(self, to: Position) -> Work[None]:
        """Bring the universe to `to`, which names both a branch of edits and a generation.

        Unlike `iter_go_to_generation`, this can switch branches. Both hold back updates from a
        shared board until they finish.
        """
        return self.iter_locked(self.timeline.iter_seek(to))

    def iter_follow(self, generation: int) -> Work[None]:
        """Go to `generation` to keep up with another document, which is no act of the user's.

        So it is no undo step, it keeps the steps that can be redone, and it makes nothing unsaved.
        """
        self.begin_step()
        was_saved = self._is_generation_saved

        def note_position() -> None:
            self._step_start = self._undo_state
            self._followed_position = self.timeline.position if was_saved else None

        try:
            with contextlib.closing(self.iter_go_to_generation(generation)) as work:
                for fraction_done in work:
                    note_position()
                    yield fraction_done
        finally:
            note_position()

    def paint(self, cells: Cells, mode: PaintMode, cleared: Rect | None = None) -> None:
        """Combine `cells` with the universe, after emptying the rectangle `cleared`.

        The cost depends on the size of those two, and not on the size of the universe.
        """
        edit = self._new_edit(cleared)
        flips = None
        if mode == "or":
            edit = replace(edit, drawn=cells)
        elif mode == "erase":
            edit = replace(edit, erased_cells=cells)
        else:
            cells = cells.clipped(self.engine.topology.rect)
            live = read_cells_near(self.engine, cells)
            if cleared:
                live = combine(sub, live, live.clipped(cleared))
            edit = replace(edit, erased_cells=cells, drawn=combine(sub, cells, live))
            if not cleared and self.engine.rule.states <= 2:
                flips = cells
            del live  # It may be very large, so free it before the edit is made.
        self._submit_edit(edit, self._step_name, flips)

    def flip(self, flips: Cells) -> None:
        """XOR the states of `flips`, which must lie on the board, into the universe."""
        before = combine(and_, read_cells_near(self.engine, flips), flips)
        edit = replace(self._new_edit(), erased_cells=flips, drawn=xor_states([before, flips]))
        self._submit_edit(edit, self._step_name, flips)

    def drop_later_edits(self) -> None:
        """Drop the edits that lie after the present generation, within the open undo step."""
        timeline = self.timeline
        dropped = timeline.position
        run_to_end(self.iter_go_to_position(timeline.applied_position))
        timeline.dropped = dropped

    def must_move_to_stay_aligned(self, rule: Rule, topology: Topology) -> bool:
        """Return whether `reconfigure` must move the cells by one to keep their behaviour."""
        engine = self.engine
        # Only the change of board can move the cells, and only if both rules have an alignment.
        target = Snapshot(rule=engine.rule, topology=topology, generation=engine.generation)
        return has_alignment(rule) and not is_aligned_move(0, 0, engine, target)

    def reconfigure(self, rule: Rule, topology: Topology) -> None:
        """Change the rule or the board, losing cells off the board and states that the rule lacks.

        The caller must already have asked the user to accept any such loss. Under a Margolus or
        triangular rule the cells move by one if that keeps them aligned.
        """
        family_of(rule).require_board(topology)
        engine = self.engine
        edit = self._new_edit()
        flips = None
        bounds = engine.bounds
        is_off_board = bounds is not None and not topology.rect.contains(bounds)
        must_move = self.must_move_to_stay_aligned(rule, topology)
        if bounds and (self._rule_has_states_lost_under(rule) or is_off_board or must_move):
            now = engine.save()
            converted = replace(now, cells=convert_states(now.cells, now.rule, rule))
            kept = put_on_board(converted, topology, force=True).cells
            edit = replace(edit, erased_rect=bounds, drawn=kept)
            flips = xor_states([now.cells, kept])
        self.timeline.apply_edit(replace(edit, rule=rule, topology=topology), flips)

    def has_states_lost_under(self, rule: Rule) -> bool:
        """Return whether some cell is now in a state that it could not keep under `rule`."""
        engine = self.engine
        return self._rule_has_states_lost_under(rule) and alters_states(
            engine.save().cells.max_state, engine.rule, rule
        )

    def iter_forget_later_edits(self) -> Work[None]:
        """Discard the edits that lie after the present generation, as one undo step."""
        with self.undo_step("Forget Later Edits"):
            yield from self.iter_go_to_position(self.timeline.applied_position)

    def iter_bring_back_dropped_edits(self) -> Work[None]:
        """Switch to the branch of edits that was last dropped. A second call switches back."""
        timeline = self.timeline
        here = timeline.position
        assert timeline.dropped is not None
        with self.undo_step("Bring Back Dropped Edits"):
            try:
                yield from self.iter_go_to_position(timeline.dropped)
            finally:
                if timeline.branch[-1] is not here.tip:
                    timeline.dropped = here

    def set_metadata(self, metadata: Metadata) -> None:
        """Change the pattern's name, author and comments, as one undo step."""
        if metadata == self.metadata:
            return
        # Once the cells are edited, the source has its line of credit in what the user was shown.
        source = None if self.timeline.last_applied.depth else self.description.source
        with self.undo_step("Describe"):
            self.description = Description(metadata, source)

    def iter_start_here(self) -> Work[None]:
        """Start a new timeline at the present generation. Only Undo brings the old one back."""
        now = yield from self.iter_snapshot()
        with self.undo_step("Make This the Start"):
            if self.timeline.last_applied.depth:  # The new timeline will not show the edits.
                self.description = Description(self.metadata)
            self.timeline.suspend(now)
            self.timeline = Timeline(self.engine, now)

    def starting_state(self) -> tuple[Position, Snapshot]:
        """Return the first generation with the edits made to it, as a position and as a pattern."""
        opened = self.timeline.checkpoints.first.snapshot
        last = self.last_change_in_first_generation
        cells = xor_states([opened.cells, *(change.flips for change in last.branch())])
        pattern = Snapshot(
            cells, last.rule, last.topology, opened.generation, metadata=self._metadata_after(last)
        )
        return Position(last, opened.generation), pattern

    def iter_snapshot(self) -> Work[Snapshot]:
        """Read the present universe with its metadata."""
        now = yield from self.iter_locked(self.engine.iter_save())
        return replace(now, metadata=self.metadata)

    @property
    def _is_generation_saved(self) -> bool:
        """Whether a file leads to the generation shown, or led to the one before `iter_follow`."""
        if self.timeline.position == self._followed_position:
            return True
        return self.save_points.is_saved(self.timeline.last_applied, self.engine.generation)

    @property
    def _undo_state(self) -> UndoState:
        """The document's present state, in the form that an undo step stores."""
        position = self.timeline.position
        return UndoState(self.timeline, position, self.description, self.shot, self.cell_style)

    @property
    def _step_has_changes(self) -> bool:
        """Whether anything has been edited or run since the open undo step began."""
        return self._undo_state != self._step_start

    def _metadata_after(self, change: Change) -> Metadata:
        """Return the name, author and comments of the cells that `change` leaves."""
        return self.description.after_edit if change.depth else self.description.metadata

    def _reset_history(self, pattern: Snapshot) -> None:
        """Start a new timeline and an empty undo stack at `pattern`, which the engine holds."""
        self.timeline = Timeline(self.engine, pattern)
        self.description = Description.of_opened(pattern.metadata)
        self._saved_description = self.description
        self.extent = pattern.extent_with_margins
        self._followed_position = None
        self._undo_stack = []
        self._redo_stack = []
        self._open_step("Run")

    def _open_step(self, name: str) -> None:
        """Open an undo step at the present state, without pushing the last one."""
        self._step_name = name
        self._step_start = self._undo_state
        self._edit_id = new_edit_id()

    def _rule_has_states_lost_under(self, rule: Rule) -> bool:
        """Return whether the present rule has states that `rule` lacks, whether in use or not."""
        return alters_states(self.engine.rule.states - 1, self.engine.rule, rule)

    def _new_edit(self, cleared: Rect | None = None) -> Edit:
        """Return an empty edit for the open undo step, or one that empties the rect `cleared`."""
        return Edit(self.engine.generation, erased_rect=cleared, id=self._edit_id)

    def _iter_restore_state(
        self, state: UndoState, source: list[UndoStep], target: list[UndoStep]
    ) -> Work[None]:
        """Go to `state`, moving the top step of the stack `source` onto the stack `target`.

        If the engine raises an error before anything has changed, the step returns to `source`.
        """
        step = source.pop()
        target.append(step)
        try:
            if state.timeline is not self.timeline:
                now = self.engine.save()
                state.timeline.resume()
                self.timeline.suspend(now)
                self.timeline = state.timeline
            yield from self.iter_go_to_position(state.position)
        except GlifeError:
            if not self._step_has_changes:
                source.append(target.pop())
            raise
        finally:
            was_refused = bool(source) and source[-1] is step
            if not was_refused:
                self.description = state.description
                if step.before.shot != step.after.shot:  # Keep any that `set_shot` has set since.
                    self.shot = state.shot
                if step.before.cell_style != step.after.cell_style:
                    self.cell_style = state.cell_style
            self._step_start = self._undo_state
