"""The thread on which a widget's editor lives, so that it is live whatever the kernel is doing."""

import contextlib
import contextvars
import functools
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from glife.editor.messages import divert_notices
from glife.editor.settings import SettingsFile
from glife.engine import EngineName
from glife.gl import Device
from glife.system import ResourceError
from glife.system.files import home_folder
from glife.system.tasks import run_in_thread, settle
from glife.ui.browser_backend.editor import BrowserEditor
from glife.ui.launch import EditorFactory

_T = TypeVar("_T")

# A loop of calls would crawl if each waited for a frame. So the thread waits this long for the next
# call before it draws, but it does draw once in each slice.
_NEXT_CALL_SECONDS = 0.003
_SLICE_SECONDS = 0.1
# The longest single wait for the thread, since Windows does not notice Ctrl+C during a wait.
_INTERRUPT_POLL_SECONDS = 0.1


class _EmbeddedEditor:
    """The `ShownEditor` of a widget, which calls `run` in place of opening a window."""

    def __init__(self, editor: BrowserEditor, run: Callable[[], None]) -> None:
        self.app = editor.app
        self.open = editor.open
        self.run = run


class EditorThread:
    """A `BrowserEditor` that is made, run and closed on a thread of its own.

    Other threads may use the editor's state only within a task that they give to `call`. `launch`
    is called on the thread, and must pass its argument to `view_source` as `make_editor`. Any
    error in opening the pattern is raised here.
    """

    browser_editor: BrowserEditor

    def __init__(self, launch: Callable[[EditorFactory], object]) -> None:
        # It is called on the thread when the editor has made its last frame, and is still open.
        self.before_closing: Callable[[], object] = lambda: None
        self._tasks: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._is_serving = False  # Whether `_run_tasks` is running.
        self._opened: Future[None] = Future()
        self._resources = contextlib.ExitStack()
        context = contextvars.copy_context()  # It says which cell shows the source's notices.
        self.ended = run_in_thread(lambda: context.run(self._main, launch), "editor", daemon=True)
        try:
            self._wait_for(self._opened)
        except KeyboardInterrupt:
            self._opened.add_done_callback(lambda _: self.browser_editor.stop())
            raise

    @property
    def is_current(self) -> bool:
        """Whether the caller is on the editor's thread."""
        return threading.current_thread() is self._thread

    def call(self, task: Callable[[], _T]) -> _T:
        """Run a task on the editor's thread, and return its result or raise its error.

        Its notices go wherever the caller's do. If Ctrl+C comes once it has begun, it still ends.
        """
        if self.is_current:
            return task()
        outcome: Future[_T] = Future()
        try:
            self._tasks.put((outcome, functools.partial(contextvars.copy_context().run, task)))
            if not self._is_serving:
                self.browser_editor.call(self._run_tasks)
            return self._wait_for(outcome)
        finally:
            outcome.cancel()

    def close(self) -> None:
        """Close the editor, and wait for that. Unsaved work is kept for recovery."""
        self.browser_editor.stop()
        if not self.is_current:
            while not wait([self.ended], _INTERRUPT_POLL_SECONDS).done:
                pass

    def _wait_for(self, outcome: Future[_T]) -> _T:
        """Return a future's result, or raise an error if the thread ends without setting it."""
        while not wait([outcome], _INTERRUPT_POLL_SECONDS).done:
            if self.ended.done() and not outcome.done():
                self.ended.result()  # This raises any error that ended the thread.
                raise ResourceError("the widget has closed")
        return outcome.result()

    def _main(self, launch: Callable[[EditorFactory], object]) -> None:
        self._thread = threading.current_thread()
        with self._resources:
            launch(self._make_editor)

    def _make_editor(
        self, theme: str | None, memory: int | None, engine: EngineName | None, threads: int | None
    ) -> _EmbeddedEditor:
        """Make the editor on a device of its own. `launch` is given this factory."""
        device = self._resources.enter_context(contextlib.closing(Device.open()))
        self.browser_editor = BrowserEditor(
            device, SettingsFile(home_folder()), memory=memory, engine_name=engine, threads=threads
        )
        editor = self.browser_editor.app.editor
        self._resources.callback(self.browser_editor.close)
        self._resources.enter_context(divert_notices(editor.messages))
        editor.appearance.choose_theme(theme or editor.settings.theme)
        return _EmbeddedEditor(self.browser_editor, self._run)

    def _run(self) -> None:
        """Make frames until the editor is stopped, or its user quits."""
        # The offer of the guide would cover much of so small an editor. The Help menu has it.
        self.browser_editor.app.editor.guide.step = None
        self._opened.set_result(None)
        try:
            self.browser_editor.run()
        finally:
            self.before_closing()

    def _run_tasks(self) -> None:
        """Run tasks for as long as they keep coming, but return in time for a frame."""
        self._is_serving = True
        deadline = time.monotonic() + _SLICE_SECONDS
        with contextlib.suppress(queue.Empty):
            while time.monotonic() < deadline:
                outcome, task = self._tasks.get(timeout=_NEXT_CALL_SECONDS)
                if outcome.set_running_or_notify_cancel():
                    settle(outcome, task)
        self._is_serving = False
        if not self._tasks.empty():
            self.browser_editor.call(self._run_tasks)
