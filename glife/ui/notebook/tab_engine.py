"""The engine behind a widget's `universe`, which acts on whichever tab the editor is showing.

A *tab* holds one open document, with its *timeline* of edits and generations. A *job* is a long
operation of the tab's, which is done in short pieces. A *shared board* is a document that several
people edit over the network.
"""

import contextlib
import time
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn, TypeVar

from glife.api.link import LinkedEngine
from glife.core import Cells, ExpandedCells, Metadata, Rect, Rule, Snapshot, Topology
from glife.core.grid import Keys
from glife.editor import Editor
from glife.editor.commands.loading import iter_open_document
from glife.editor.dialogs import Question
from glife.editor.jobs import Job
from glife.editor.tab import Tab
from glife.engine import EngineName, selection_of
from glife.engine.protocol import EngineInfo
from glife.formats import ReadResult
from glife.system import GlifeError, ResourceError, Work, run_to_end
from glife.ui.notebook.editor_thread import EditorThread

_T = TypeVar("_T")

UNDO_STEP_NAME = "Changes from Python"
_JOB_SLICE_SECONDS = 0.1  # How long one call works on a job, before the editor may draw.
_SHARED_POLL_SECONDS = 0.01  # The pause between looks at a step that a shared board's host makes.


class _Step:
    """One call's advance of a tab by some generations. Only the editor's thread may use it."""

    def __init__(self, tab: Tab, generations: int) -> None:
        self._tab = tab
        self._document = tab.document
        self._target = tab.engine.generation + generations
        self._job: Job | None = None
        self._error: Exception | None = None
        self.is_shared = tab.session.is_shared

    def start(self) -> None:
        """Begin the step, and work on it briefly."""
        tab = self._tab
        timeline = self._document.timeline
        later_edits = timeline.branch[timeline.last_applied.depth + 1 :]
        # Replaying them would give cells that the rule alone does not.
        if later_edits and later_edits[0].generation <= self._target:
            self._document.drop_later_edits()
            tab.messages.show("Python's step drops the later edits; Edit > Undo brings them back")
        if self.is_shared:
            tab.session.go_to(self._target, None, relative=True)
        else:
            self._job = Job("Stepping", self._iter_advance(), target_generation=self._target)
            tab.start_job(self._job)

    def work(self) -> bool:
        """Work on the step briefly, and return whether it is over. Raise an error if it failed."""
        tab = self._tab
        if self._is_under_way and tab.jobs.current:
            tab.jobs.work_for(_JOB_SLICE_SECONDS)
        if self._is_under_way:
            return False
        if self._error:
            raise self._error
        generation = self._document.engine.generation
        if generation < self._target:
            raise GlifeError(f"the step was stopped in the editor, at generation {generation:,}")
        return True

    def cancel(self) -> None:
        """Stop the step on a whole generation."""
        if self._is_under_way:
            self._tab.jobs.cancel()
            self._tab.session.set_running(False)

    @property
    def _is_under_way(self) -> bool:
        tab = self._tab
        if self.is_shared:
            return bool(tab.jobs.current) or tab.session.has_pending_edits
        return self._job is not None and tab.jobs.current is self._job

    def _iter_advance(self) -> Work[None]:
        """Go to the target, and keep any error for the caller. A job's own go to the editor."""
        try:
            with self._tab.explain_memory_shortage():
                yield from self._document.iter_go_to_generation(self._target)
        except Exception as error:
            self._error = error


class TabEngine(LinkedEngine):
    """An engine that reads and changes the current tab of the editor on `thread`.

    Changes are recorded in the tab's timeline. They join one undo step for as long as `undo_key`
    returns the same value, and the user does nothing in between.
    """

    def __init__(self, thread: EditorThread, undo_key: Callable[[], object]) -> None:
        self._thread: EditorThread | None = thread
        self._undo_key = undo_key
        self._last_undo_key: object = None
        self._final_selection: EngineName = "auto"
        # For each tab, the version of its work in which all that is unsaved came from Python.
        self._versions_from_python: weakref.WeakKeyDictionary[Tab, object] = (
            weakref.WeakKeyDictionary()
        )
        thread.before_closing = self._leave_editor

    # These three do not wait for a job, so that another thread can watch a step's progress.

    @property
    def generation(self) -> int:  # type: ignore[override]
        return self._live_thread.call(lambda: self._tab.engine.generation)

    @property
    def rule(self) -> Rule:  # type: ignore[override]
        return self._live_thread.call(lambda: self._tab.engine.rule)

    @property
    def topology(self) -> Topology:  # type: ignore[override]
        return self._live_thread.call(lambda: self._tab.engine.topology)

    @property
    def selection(self) -> EngineName:
        if not self._thread:
            return self._final_selection
        return self._thread.call(lambda: selection_of(self._tab.engine))

    @property
    def metadata(self) -> Metadata:
        return self.call(lambda: self._tab.document.metadata)

    @property
    def info(self) -> EngineInfo:
        return self.call(lambda: self._tab.engine.info)

    @property
    def population(self) -> int:
        return self.call(lambda: self._tab.engine.population)

    @property
    def nonempty_cell_count(self) -> int:
        return self.call(lambda: self._tab.engine.nonempty_cell_count)

    @property
    def bounds(self) -> Rect | None:
        return self.call(lambda: self._tab.engine.bounds)

    def call(self, task: Callable[[], _T]) -> _T:
        """Run a task on the editor's thread, once the tab has finished any job."""
        thread = self._live_thread
        if thread.is_current:
            return task()

        def work_or_run_task() -> list[_T]:
            jobs = self._tab.jobs
            if not jobs.current:
                return [task()]
            jobs.work_for(_JOB_SLICE_SECONDS)
            return []

        while not (results := thread.call(work_or_run_task)):
            pass
        return results[0]

    def pause(self) -> None:
        self.call(self._pause)

    def pause_unless_shared(self) -> None:
        """Pause the run soon, unless other people are at the board. This does not wait."""

        def pause() -> None:
            if not self._tab.session.is_shared:
                self._pause()

        if thread := self._thread:
            thread.browser_editor.call(pause)

    def run(self) -> None:
        """Start the editor's own run."""
        self.call(lambda: self._tab.session.set_running(True))

    def advance(self, generations: int, seconds: float) -> int:
        """Pause the run, and advance by all of `generations`, however long that takes."""
        steps: list[_Step] = []  # Ctrl+C may come before a call has returned its result.

        def start() -> bool:
            self._pause()
            self._join_undo_step()
            steps.append(_Step(self._tab, generations))
            steps[0].start()
            return steps[0].work()

        def cancel() -> None:
            if steps:
                steps[0].cancel()

        thread = self._live_thread
        try:
            is_over = self.call(start)
            while not is_over:
                if steps[0].is_shared:
                    time.sleep(_SHARED_POLL_SECONDS)
                is_over = thread.call(steps[0].work)
        except KeyboardInterrupt:
            with contextlib.suppress(GlifeError):
                thread.call(cancel)
            raise
        return generations

    def read(self, where: Rect | Keys | None = None) -> ExpandedCells:
        return self.call(lambda: self._tab.engine.read(where))

    def flip(self, cells: Cells) -> None:
        def edit() -> None:
            tab = self._tab
            self._join_undo_step()
            had_users_work = self._has_users_work(tab)
            tab.document.flip(cells)
            if not had_users_work:
                self._versions_from_python[tab] = _version_of_work(tab)

        self.call(edit)

    def iter_save(self, region: Rect | None = None) -> Work[Snapshot]:
        yield None
        return self.call(lambda: _detached(self._tab.engine.save(region)))

    def iter_restore(self, snapshot: Snapshot) -> Work[None]:
        """Open a pattern, paused. It replaces the tab's own, unless the user would lose work."""
        self.call(lambda: self._open(snapshot))
        yield None

    def densities(self) -> NoReturn:
        raise TypeError("only the editor's own thread can draw its cells")

    def close(self) -> None:
        """Close the editor, and keep none of its cells."""
        if self._thread:
            self._thread.close()
        self.final_snapshot = None

    @property
    def _live_thread(self) -> EditorThread:
        if not self._thread:
            raise ResourceError("the widget has closed")
        return self._thread

    @property
    def _editor(self) -> Editor:
        return self._live_thread.browser_editor.app.editor

    @property
    def _tab(self) -> Tab:
        return self._editor.tab

    def _pause(self) -> None:
        """Stop the run, and any preview of a film, which would move to other generations."""
        tab = self._tab
        tab.shot_preview.end()
        if tab.session.running:
            tab.session.set_running(False)

    def _join_undo_step(self) -> None:
        """Finish any drag, and open an undo step for Python's changes unless theirs is open."""
        tab = self._tab
        tab.controller.release()
        tab.keep()
        key = self._undo_key()
        if key != self._last_undo_key or tab.document.open_step_name != UNDO_STEP_NAME:
            tab.document.begin_step(UNDO_STEP_NAME)
        self._last_undo_key = key

    def _open(self, pattern: Snapshot) -> None:
        editor = self._editor
        _dismiss_dialogs(editor)
        opener = editor.tab
        opener.controller.release()
        needs_new_tab = opener.session.is_guest or self._has_users_work(opener)
        tab = editor.open_tab() if needs_new_tab else opener
        try:
            with tab.explain_memory_shortage():
                run_to_end(iter_open_document(tab, ReadResult(pattern)))
        except BaseException:
            if needs_new_tab:
                editor.switch_tab(opener)
                editor.close_tab(tab)
            raise
        self._pause()  # A LifeViewer script may have started the run.

    def _has_users_work(self, tab: Tab) -> bool:
        """Return whether a tab has unsaved work that running the notebook would not repeat."""
        return tab.has_unsaved_work and self._versions_from_python.get(tab) != _version_of_work(tab)

    def _leave_editor(self) -> None:
        """Keep the current tab's cells, since the editor is closing, and let go of the editor.

        What only Python has changed is not offered for recovery.
        """
        editor = self._editor
        tab = editor.tab
        try:
            tab.cancel_job_and_finish_drag()
            self._final_selection = selection_of(tab.engine)
            cells = _detached(tab.engine.save())
            self.final_snapshot = replace(cells, metadata=tab.document.metadata)
            for each in editor.tabs.copy():
                if each.has_unsaved_work and not self._has_users_work(each):
                    editor.close_tab(each)
        finally:
            self._thread = None


def _detached(snapshot: Snapshot) -> Snapshot:
    """Return a snapshot that shares no memory with an engine, so that any thread may use it."""
    return replace(snapshot, cells=snapshot.cells.detached())


def _version_of_work(tab: Tab) -> object:
    """Return a value that changes whenever a tab's cells or its other work are edited."""
    document = tab.document
    return document.timeline.position.tip, document.shot, document.description, tab.bookmarks.all


def _dismiss_dialogs(editor: Editor) -> None:
    """Close any dialog as Esc does, because its answer would act on another pattern."""
    while dialog := editor.dialogs.current:
        if isinstance(dialog, Question):
            editor.dialogs.answer([*dialog.answers.values()][-1])
        else:
            editor.dialogs.answer()
