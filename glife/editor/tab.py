"""A tab, which owns all the state of one open document, and the session that runs it.

A document is a universe with its *timeline*: the history of its edits and generations. It is a
*shared board* while a host and guests edit it together over the network. A *job* is a long
operation that is done a little in each frame, and can be cancelled. A *shot* is a video whose
camera and generation move through a list of keyframes. A *drag* is a use of a tool while the mouse
button is held. An *undo step* is what one Undo reverses, and its name is shown in the menu.

The window calls `tick` once in each frame.
"""

import abc
import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from glife.api import LoadOptions, load_source
from glife.core import Cells, Rect, Snapshot, family_of
from glife.editor.appearance import Appearance
from glife.editor.bookmarks import Bookmarks
from glife.editor.census import BackgroundCensus, CensusTour
from glife.editor.dialogs import Dialogs
from glife.editor.document import Document
from glife.editor.envelope import Envelope
from glife.editor.identification import BackgroundIdentification
from glife.editor.jobs import Job, Jobs
from glife.editor.messages import Messages
from glife.editor.participants import Participants
from glife.editor.population_survey import PopulationSurvey
from glife.editor.recovery import Recovery
from glife.editor.script_player import ViewerScriptPlayer
from glife.editor.selection import Selection
from glife.editor.settings import SettingsFile
from glife.editor.shot_preview import ShotPreview
from glife.editor.tools import Toolbox, ToolController
from glife.editor.viewport import Viewport
from glife.engine import Edit, Engine, EngineName, selection_of
from glife.engine.protocol import OutOfRangeError
from glife.engine.speed import SpeedController
from glife.formats import ReadResult
from glife.recording.shot import scene_rect
from glife.render import Size
from glife.system import CapacityError, Work

# A function that returns an empty engine of the named kind, suited to a pattern. If the name is
# None, the function chooses the kind.
EngineFactory = Callable[[Snapshot, EngineName | None], Engine]

_MIN_ENGINE_BYTES = 2**18  # An engine gets this much even if the other tabs leave nothing.


class MemoryShare(NamedTuple):
    """The part of the editor's memory budget that the other tabs leave to one tab."""

    limit: int  # In bytes.
    history_bytes: int  # How much of that the tab's first pattern and its edits take.
    advice: str  # Which tabs to close for more, as a sentence for an error message.

    @property
    def engine_limit(self) -> int:
        """The bytes that are left for the tab's engine."""
        return max(self.limit - self.history_bytes, _MIN_ENGINE_BYTES)


class Tab:
    """One open document, with everything that belongs to it and to no other document.

    The settings, appearance, messages, dialogs and tools are the editor's, which all its tabs
    share.

    Opening a pattern replaces `document`, `selection`, `bookmarks` and `script_player`, and
    sharing replaces `session`, so look those up each time that they are needed.

    A tab that is not on screen is *hidden*. It does no work, except to write a file, to open its
    document, or to keep up with a shared board.

    `empty` is a pattern with no cells, which gives the first document its rule.
    `size` is the canvas's size in pixels, `engine_name` names the kind of engine to begin with, and
    `memory` is the memory budget in bytes. Either of those two may be None, for the default. Any
    thread may call `wake` to ask for a `tick`. `new_engine` makes an *engine*, which holds a
    universe's cells and computes its generations. `on_file_written` is called after each of the
    tab's jobs that writes a file.
    """

    def __init__(
        self,
        empty: Snapshot,
        size: Size,
        *,
        number: int,
        new_engine: EngineFactory,
        engine_name: EngineName | None,
        memory: int | None,
        settings_file: SettingsFile,
        appearance: Appearance,
        messages: Messages,
        dialogs: Dialogs,
        tools: Toolbox,
        wake: Callable[[], object],
        on_file_written: Callable[[], object],
    ) -> None:
        self.number = number  # The editor numbers its tabs from 1, as it makes them.
        self._new_engine = new_engine
        self._memory = memory
        self.memory_share: MemoryShare | None = None  # None while the tab has the whole budget.
        self._tools = tools
        self.settings = settings_file.settings
        self.appearance = appearance
        self.messages = messages
        self.dialogs = dialogs
        self.wake = wake  # Any thread may call this to ask for a `tick`.
        self.viewport = Viewport(size)
        self.pace = SpeedController()  # The speed of the run.
        # The most generations that a run may advance in one tick, while another tab must keep up.
        self.max_run_step: int | None = None
        self.jobs = Jobs(messages, self.explain_memory_shortage, on_file_written)
        self.controller = ToolController(tools, self.viewport, self.settings, messages, dialogs)
        self.census = BackgroundCensus(self.jobs, wake)
        self.tour = CensusTour(self.viewport)
        self.recovery = Recovery(settings_file.folder)
        self.identification = BackgroundIdentification(messages, wake)
        self.population_survey = PopulationSurvey(self.new_engine_for)
        self.envelope = Envelope(self.new_engine_for)
        self.ghost: Snapshot | None = None  # A pinned generation, drawn over the cells to compare.
        self.shot_preview = ShotPreview(self.viewport)
        self.session: Session = LocalSession(self)
        self._preview_state: object = None  # `_kept_state` as it was when the preview opened.
        engine = new_engine(empty, engine_name)
        if empty.rule != engine.rule:
            engine.restore(empty)
        self.replace_document(engine, empty)
        self.document.save_points.record(None, self.document.timeline.position)

    @property
    def engine(self) -> Engine:
        """The engine that holds the document's cells."""
        return self.document.engine

    @property
    def drawn_engine(self) -> Engine:
        """The engine whose cells are drawn: the document's, or the one that adds its envelope."""
        return self.envelope.engine_to_draw(self.document)

    @property
    def title(self) -> str:
        """The document's name, marked if it has unsaved work or is shared."""
        title = self.document.title
        if self.has_unsaved_work:
            title += " *"
        if self.session.is_shared:
            title += " (shared)"
        return title

    @property
    def has_unsaved_work(self) -> bool:
        """Whether closing the tab would lose edits, keyframes, labels or bookmarks."""
        return self.document.unsaved or self.bookmarks.is_unsaved

    @property
    def is_blank(self) -> bool:
        """Whether the tab is empty and untouched, so that a pattern may open in it."""
        document = self.document
        has_history = document.undo_name or document.redo_name
        has_content = document.path or self.engine.nonempty_cell_count or not document.shot.is_empty
        return self.is_unedited and not (has_history or has_content or self.bookmarks.all)

    @property
    def is_unedited(self) -> bool:
        """Whether the user has only looked at and run the pattern, and nothing else is using it."""
        document = self.document
        has_edits = document.timeline.branch[-1].parent or document.redo_name
        return not (has_edits or self.has_unsaved_work or self._is_in_use)

    @property
    def is_preview(self) -> bool:
        """Whether the tab holds a gallery pattern that the user has only looked at and run.

        The next pattern from the gallery replaces it.
        """
        return self._preview_state == self._kept_state and self.is_unedited

    @property
    def free_memory(self) -> int:
        """The bytes that the other tabs and this document's engine leave for further work."""
        engine = self.engine
        limit = self.memory_share.engine_limit if self.memory_share else engine.info.budget
        # HashLife's cache grows to fill any budget, which would leave nothing.
        least = limit // 4 if engine.info.saves_instantly else _MIN_ENGINE_BYTES
        return max(limit - engine.nbytes, least)

    @property
    def is_engine_in_use(self) -> bool:
        """Whether some work is part of the way through reading or changing the engine's cells."""
        return bool(self.jobs.current or self.jobs.is_working or self.document.lock_count)

    @property
    def scene_bounds(self) -> Rect | None:
        """The rectangle that Fit the Pattern shows, or None if there is nothing to show.

        It is the whole of a finite board, unless the pattern would look tiny in that. Otherwise it
        is the pattern's bounding box.
        """
        return scene_rect(self.engine.bounds, self.engine.topology)

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do."""
        if self.jobs.current or self.viewport.moving or self.envelope.is_behind(self.document):
            return 0.0
        return min(self.session.next_tick_in, self.population_survey.next_tick_in)

    @property
    def next_hidden_tick_in(self) -> float:
        """The seconds until `tick_hidden` has something to do."""
        if self._has_job_while_hidden:
            return 0.0
        return self.session.next_tick_in if self.session.is_shared else math.inf

    def tick_hidden(self, budget: float) -> None:
        """Do the work that goes on in a hidden tab, for about `budget` seconds."""
        if self._has_job_while_hidden:
            self.jobs.work_for(budget)
        if self.session.is_shared:
            self.session.tick(0.0, budget)

    def hide(self) -> None:
        """Stop the background work of a tab that leaves the screen. Its next `tick` resumes it."""
        self.controller.release()
        self.controller.move_pointer(None)
        self.envelope.release()
        if self.census.counting:
            self.census.clear()
            self.census.count_again()
        self.population_survey.stop()

    def mark_as_preview(self) -> None:
        """Let the next pattern from the gallery replace this one, unless the user changes it."""
        self._preview_state = self._kept_state

    def keep(self) -> None:
        """Stop the tab from being a preview."""
        self._preview_state = None

    def tick(self, seconds: float, budget: float) -> None:
        """Advance the job, the run, the census and the camera by one frame.

        `seconds` is the time since the last tick. The job and the run may each compute for about
        `budget` seconds.
        """
        run_seconds = seconds
        if self.jobs.current:
            self.jobs.work_for(budget)
            run_seconds = 0.0  # The run was waiting for the job.
        self.session.tick(run_seconds, budget)
        busy = bool(self.jobs.current or self.controller.gesture)
        self.census.tick(
            self.document, self.selection.rect, running=self.session.running, busy=busy
        )
        self.envelope.tick(self.document, budget)
        self.identification.tick()
        self.population_survey.tick(
            self.document, budget, busy=busy or self.session.running, shown=self.settings.timeline
        )
        self.tour.update(self.census.result, self.engine.generation, self.engine.topology)
        self.script_player.update(
            self.engine.generation, self.document.metadata, track=self.shot_preview.seconds is None
        )
        self._update_cell_shape()
        self.shot_preview.tick(self.document)
        if self.viewport.auto_fit:
            self.viewport.refit_if_needed(self.engine.bounds)
        self.viewport.tick(seconds)

    def start_job(self, job: Job, *, resume_after: bool = False) -> None:
        """Start a job, cancelling any other and finishing any drag.

        An unshared universe does not run during the job. It stays paused afterwards, unless it was
        running and `resume_after` is true.
        """
        self.cancel_job_and_finish_drag()
        if not resume_after:
            self.session.pause_for_job()
        self.jobs.start(job)

    def cancel_job_and_finish_drag(self) -> None:
        """Cancel any job and finish any drag, so that something else can change the document."""
        self.jobs.cancel()
        self.controller.release()

    def press(self, *, keep: bool = False) -> None:
        """Handle a press of the left mouse button on the canvas, unless a job is running.

        If a paste is following the pointer, the press places it. With `keep`, it then goes on
        following the pointer, so that more copies can be placed.
        """
        if not self.jobs.current:
            self.controller.press(self.selection, keep_floating=keep)

    def read_source(self, source: str | Path, options: LoadOptions) -> ReadResult:
        """Read the pattern that a file, a built-in name or an apgcode gives, on any thread.

        Refuse a pattern that the engine cannot hold. The tab's memory budget replaces the options'.
        """
        share = self.memory_share
        memory = max(share.limit, _MIN_ENGINE_BYTES) if share else self._memory
        options = replace(options, memory=memory)
        return load_source(source, options, self.engine.info.check_capacity)

    def new_engine_for(self, pattern: Snapshot) -> Engine:
        """Return an empty engine of the same kind as the document's. The caller closes it.

        Its budget is `free_memory`.
        """
        return self._new_engine_within(self.free_memory, pattern)

    @contextlib.contextmanager
    def explain_memory_shortage(self) -> Iterator[None]:
        """Add to a `with` block's error about memory which other tabs could be closed."""
        try:
            yield
        except CapacityError as error:
            if not self.memory_share or isinstance(error, OutOfRangeError):
                raise
            raise CapacityError(f"{error}. {self.memory_share.advice}") from error

    def iter_open(self, pattern: Snapshot, path: Path | None = None) -> Work[None]:
        """Make `pattern` the document. The old one is untouched until all the cells are loaded.

        `path` is the file that Save will write to. With None, Save will ask for a name.
        """
        share = self.memory_share
        if share:
            share = share._replace(history_bytes=pattern.cells.nbytes)
        engine = self._new_engine_within(share.engine_limit if share else None, pattern)
        try:
            yield from engine.iter_restore(pattern)
            # Otherwise the first step would wait for the compiler.
            engine.precompile(1, wait=False)
        except BaseException:
            engine.close()
            raise
        if self.session.is_guest:
            self.leave_session()
        self.engine.close()
        self.memory_share = share
        self.replace_document(engine, pattern, path)
        self.session.on_document_opened()

    def replace_document(self, engine: Engine, pattern: Snapshot, path: Path | None = None) -> None:
        """Start a new document on `engine`, which holds `pattern` already, and fit the view.

        `path` is the file that Save will write to. With None, Save will ask for a name.
        """
        self.document = Document(engine, pattern, self._submit_edit, path)
        self.selection = Selection(
            self.document,
            self._pause_for_overlap,
            is_shared=lambda: self.session.is_shared,
            keeps_alignment=lambda: self._tools.keeps_alignment,
        )
        self.bookmarks = Bookmarks(self.settings, path)
        self.script_player = ViewerScriptPlayer(pattern, self.viewport)
        self.identification.clear()
        self.population_survey.stop()
        self.envelope.hide()
        self.shot_preview.end()
        self.ghost = None
        self.tour.end()
        self.keep()
        self._update_cell_shape()
        self.viewport.fit(self.scene_bounds)
        self.viewport.jump_to_target()

    def join_session(self, session: "Session") -> None:
        """Hand the document over to a shared board's session. A host's universe keeps running."""
        was_running = self.session.running
        self.session = session
        if not session.is_guest:
            session.set_running(was_running)

    def leave_session(self) -> None:
        """Stop any sharing, and keep the document, paused."""
        session = self.session
        self.session = LocalSession(self)
        with self.messages.report_errors():
            session.close()

    def set_ghost(self, ghost: Snapshot | None) -> None:
        """Set the *ghost*, a snapshot drawn over the cells for comparison. None clears it."""
        self.ghost = ghost

    def autosave(self, *, now: bool = False) -> bool:
        """Autosave unsaved work if a write is due. Return whether the autosave is up to date.

        With `now`, write at once and wait.
        """
        return self.recovery.autosave(self.document, self.viewport.target, self.bookmarks, now=now)

    def close(self, *, discard: bool) -> None:
        """Free everything. Without `discard`, unsaved work is autosaved for later recovery."""
        if not discard:
            self.autosave(now=True)
        self.recovery.close(discard=discard)
        self.jobs.cancel()
        self.census.clear()
        self.identification.clear()
        self.population_survey.stop()
        self.envelope.hide()
        self.leave_session()
        self.engine.close()

    @property
    def _is_in_use(self) -> bool:
        """Whether a job or other people are using the document."""
        return bool(self.jobs.current) or self.session.is_shared

    @property
    def _kept_state(self) -> object:
        """What the user can give a tab, other than edits, that would be lost with it."""
        return self.document.path, self.document.shot, self.bookmarks.all

    @property
    def _has_job_while_hidden(self) -> bool:
        """Whether there is a job that must go on while the tab is hidden."""
        jobs = self.jobs
        # Any job may lock the document, and so hold up everyone at a shared board.
        holds_up_others = bool(jobs.current) and self.session.is_shared
        return jobs.is_writing_file or jobs.is_opening_document or holds_up_others

    def _new_engine_within(self, limit: int | None, pattern: Snapshot) -> Engine:
        """Return an empty engine that suits `pattern`, with any `limit` in bytes on its budget."""
        engine = self._new_engine(pattern, selection_of(self.engine))
        if limit:
            engine.limit_memory(limit)
            engine.resume()
        return engine

    def _update_cell_shape(self) -> None:
        """Show hexagons under a hexagonal rule, unless the user has turned them off."""
        is_hexagonal = family_of(self.engine.rule).is_hexagonal
        style = self.appearance.style_of(self.document)
        self.viewport.set_hexagonal(is_hexagonal and style.hexagons)

    def _submit_edit(self, edit: Edit, step_name: str, flips: Cells | None) -> None:
        """Call `submit_edit` on whichever session the tab has now."""
        self.session.submit_edit(edit, step_name, flips)

    def _pause_for_overlap(self) -> None:
        """Pause when the selection is moved over other cells, since running would merge the two."""
        if self.session.running:
            self.messages.show("paused, since the selection is over other cells")
        # On a shared board, this also keeps a run from resuming after the drag.
        self.session.set_running(False)


class Session(abc.ABC):
    """The strategy for running, editing and undoing a tab's document: alone, or shared.

    Going to a generation and undoing act on the tab's own timeline unless a subclass takes over.
    """

    is_shared = False  # Whether the document is a shared board.
    # Whether someone else hosts the board. Only the host may change the rule or go back in time.
    is_guest = False
    participants: Participants | None = None  # The other people, on a shared board.

    def __init__(self, tab: Tab) -> None:
        self._tab = tab

    @property
    def is_host(self) -> bool:
        """Whether this user is sharing the document with guests."""
        return self.is_shared and not self.is_guest

    @property
    @abc.abstractmethod
    def running(self) -> bool:
        """Whether the universe is set to run."""

    @property
    @abc.abstractmethod
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do."""

    @property
    def has_pending_edits(self) -> bool:
        """Whether something that this user did has yet to show in the document."""
        return False

    @property
    def connection_problem(self) -> str:
        """Why the document's cells may differ from the host's, or an empty string."""
        return ""

    @abc.abstractmethod
    def tick(self, seconds: float, budget: float) -> None:
        """Run the generations that are due at the chosen speed, `seconds` after the last tick.

        Stop early after about `budget` seconds of computing.
        """

    @abc.abstractmethod
    def submit_edit(self, edit: Edit, step_name: str, flips: Cells | None) -> None:
        """Make an edit of this user's, as part of the undo step called `step_name`.

        `flips` is the XOR of the cells before and after the edit, or None if that is unknown.
        """

    def set_running(self, running: bool) -> None:
        """Run or pause. A run is an undo step of its own, unless it starts during a drag."""
        if running and not self.running:
            self._tab.pace.restart()
            if not self._tab.controller.gesture:
                self._tab.document.begin_step("Run")
        self._set_running(running)

    def go_to(
        self, generation: int, step_name: str | None = "Go To Generation", *, relative: bool = False
    ) -> None:
        """Go to a generation, as an undo step called `step_name`.

        With no `step_name`, extend the current undo step, as dragging the timeline's slider does.
        With `relative`, a shared board's host is sent the distance and not the generation, so that
        several requests in flight add up.
        """
        self._tab.cancel_job_and_finish_drag()
        if step_name:
            self._tab.document.begin_step(step_name)
        self._go_to(generation, relative=relative)

    def undo_name(self, *, redo: bool = False) -> str | None:
        """Return the name of the step that `undo` would undo or redo, if there is one."""
        document = self._tab.document
        return document.redo_name if redo else document.undo_name

    def undo(self, *, redo: bool = False) -> None:
        """Undo the last step, or with `redo`, redo the last one that was undone."""
        tab = self._tab
        self.set_running(False)
        if redo:
            tab.start_job(Job("Redoing", tab.selection.iter_follow_undo(tab.document.iter_redo())))
        else:
            tab.start_job(Job("Undoing", tab.selection.iter_follow_undo(tab.document.iter_undo())))

    @abc.abstractmethod
    def pause_for_job(self) -> None:
        """Pause the run, unless it is shared with others, because a job is about to start."""

    @abc.abstractmethod
    def on_document_opened(self) -> None:
        """React to this user's having opened another pattern in the tab."""

    @abc.abstractmethod
    def close(self) -> None:
        """End the session."""

    @abc.abstractmethod
    def _set_running(self, running: bool) -> None:
        """Start or stop the run itself, without beginning an undo step."""

    def _go_to(self, generation: int, *, relative: bool) -> None:
        """Start the job that goes to a generation. The undo step has been begun already.

        `relative` matters only to a shared board: see `go_to`.
        """
        self.set_running(False)
        work = self._tab.document.iter_go_to_generation(generation)
        name = f"Going to generation {generation:,}"
        self._tab.start_job(Job(name, work, target_generation=generation))


class LocalSession(Session):
    """The session of a document that is not shared, which acts straight on its timeline."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._running = False

    @property
    def running(self) -> bool:
        return self._running

    @property
    def next_tick_in(self) -> float:
        return self._tab.pace.seconds_until_due if self._may_advance else math.inf

    def tick(self, seconds: float, budget: float) -> None:
        if self._may_advance:
            generations = self._tab.pace.generations_due(seconds)
            if self._tab.max_run_step is not None:
                generations = min(generations, self._tab.max_run_step)
            if generations:
                self._advance(generations, budget)

    def submit_edit(self, edit: Edit, step_name: str, flips: Cells | None) -> None:
        self._tab.document.timeline.apply_edit(edit, flips)

    def pause_for_job(self) -> None:
        self._running = False

    def on_document_opened(self) -> None:
        """Pause, since it was the old pattern that was running."""
        self._running = False

    def close(self) -> None:
        self._running = False

    def _set_running(self, running: bool) -> None:
        self._running = running

    @property
    def _may_advance(self) -> bool:
        """Whether the run is on and need not wait for a job, a dialog or a drag of cells."""
        tab = self._tab
        # Running on would leave dragged cells behind.
        waiting = tab.jobs.current or tab.dialogs.current or tab.controller.is_moving_selection
        return self._running and not waiting and not tab.envelope.is_behind(tab.document)

    def _advance(self, generations: int, budget: float) -> None:
        """Advance by up to `generations`, computing for about `budget` seconds at most.

        Pause, or go back to the first generation, where the pattern's LifeViewer script says so.
        """
        tab = self._tab
        script = tab.script_player.script
        timeline = tab.document.timeline
        limit = tab.script_player.generations_until_stop(tab.engine.generation)
        if limit:
            generations = min(generations, limit)
        self._running = False  # It stays paused if the engine runs out of memory.
        with tab.messages.report_errors(), tab.explain_memory_shortage():
            done = timeline.advance(generations, budget)
            tab.pace.record_advance(done)
            self._running = not (done and tab.engine.generation == script.stop_generation)
            if done and tab.engine.generation == script.loop_generation:
                tab.jobs.start(
                    Job(
                        "Looping to the start",
                        tab.document.iter_go_to_generation(timeline.start_generation),
                    )
                )
            elif not self._running:
                tab.messages.show("the pattern's LifeViewer script stops here")
