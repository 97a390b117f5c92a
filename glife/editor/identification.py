"""The editor's Identify, which classifies a pattern on a thread while the user goes on working."""

import concurrent.futures
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from glife.analysis import identify
from glife.api import pattern_of
from glife.core import Snapshot
from glife.editor.jobs import BackgroundTask
from glife.editor.messages import Messages
from glife.editor.timeline import Change
from glife.engine import EngineInfo, EngineName
from glife.engine.registry import AUTO, CPU
from glife.gl.headless import is_software
from glife.system import Work
from glife.system.tasks import OnProgress, Progress, short_switch_interval

# How often a thread that waits for the previous one checks whether it has been cancelled.
_POLL_SECONDS = 0.05
_MAX_SOFTWARE_GPU_POPULATION = 2**21  # A software renderer steps this many within a frame or two.


class IdentifyResult(NamedTuple):
    """The last report of the Identify command, which classifies a pattern by running it."""

    subject: str  # For example, "The selection at generation 30".
    description: str  # What the cells turned out to be, such as an oscillator and its period.
    # The document's last edit when Identify ran. If that is no longer the last, the report is old.
    change: Change


@dataclass(eq=False)
class PendingIdentification:
    """An identification that has no result yet. `subject` and `change` are as in the result."""

    subject: str
    change: Change
    generations_examined: int = 0  # The thread keeps this up to date.
    task: BackgroundTask[str] | None = None  # None while the cells are still being read.


class BackgroundIdentification:
    """A tab's Identify, which is `pending`, or has a `result`, or neither.

    The thread works on a copy of the cells, and calls `wake` when it ends, to ask for a `tick`.
    """

    def __init__(self, messages: Messages, wake: Callable[[], object]) -> None:
        self._messages = messages
        self._wake = wake
        self.pending: PendingIdentification | None = None
        self.result: IdentifyResult | None = None
        # That of the latest thread, which may have been cancelled and not yet have ended.
        self._last_future: concurrent.futures.Future[str] | None = None

    def iter_start(
        self,
        subject: str,
        change: Change,
        read: Work[Callable[[], Snapshot]],
        document_engine: EngineInfo,
        memory: int | None,
    ) -> Work[None]:
        """Read some cells and start to identify them, in place of any other identification.

        `subject` and `change` are for the result. `read` does the reading that needs the document,
        and returns a function that gives the cells on any thread. `document_engine` describes the
        engine that holds them now, and `memory` is the thread's budget in bytes.
        """
        self.clear()
        pending = self.pending = PendingIdentification(subject, change)
        try:
            with contextlib.closing(read):
                while self.pending is pending:
                    yield next(read)
        except StopIteration as end:
            self._start_thread(pending, end.value, document_engine, memory)
        finally:
            if self.pending is pending and not pending.task:  # It was cancelled, or it failed.
                self.pending = None

    def tick(self) -> None:
        """Take the result if it has arrived, or show the error that came in its place."""
        pending = self.pending
        if pending and pending.task and pending.task.future.done():
            self.pending = None
            self._last_future = None  # An error's traceback would keep the cells in memory.
            with self._messages.report_errors():
                description = pending.task.future.result()
                self.result = IdentifyResult(pending.subject, description, pending.change)

    def wait(self, seconds: float) -> None:
        """Wait up to `seconds` for the thread to end, and take any result."""
        if self.pending and self.pending.task:
            concurrent.futures.wait([self.pending.task.future], seconds)
        self.tick()

    def clear(self) -> None:
        """Cancel any identification without waiting for its thread, and forget the result."""
        if self.pending and self.pending.task:
            self.pending.task.cancel()
        self.pending = None
        self.result = None

    def _start_thread(
        self,
        pending: PendingIdentification,
        get_cells: Callable[[], Snapshot],
        document_engine: EngineInfo,
        memory: int | None,
    ) -> None:
        """Start the thread that identifies the cells that `get_cells` returns."""
        previous = self._last_future

        def describe(on_progress: OnProgress) -> str:
            def record_progress(generations: int) -> None:
                pending.generations_examined = generations
                on_progress(Progress())

            # A cancelled thread frees its engine first, so that two never share the memory.
            while previous and not concurrent.futures.wait([previous], _POLL_SECONDS).done:
                on_progress(Progress())
            with short_switch_interval():
                pattern = pattern_of(get_cells())
                on_progress(Progress())
                engine = _engine_to_identify_on(pattern.population, document_engine)
                found = identify(pattern, engine=engine, memory=memory, on_progress=record_progress)
                return str(found)

        def wake_unless_cancelled(future: concurrent.futures.Future[str]) -> None:
            if self.pending is pending:
                self._wake()
            elif self._last_future is future:
                self._last_future = None

        pending.task = BackgroundTask(describe, only_computes=True)
        self._last_future = pending.task.future
        pending.task.future.add_done_callback(wake_unless_cancelled)


def _engine_to_identify_on(population: int, document_engine: EngineInfo) -> EngineName:
    """Return the engine for the thread, given the one that holds the document's cells.

    `auto` starts a large pattern on the GPU. If that is a software renderer, each step holds the
    GIL and the window's own renderer, which freezes the window. The CPU engine holds neither.
    """
    lacks_fast_gpu = document_engine.name == CPU or is_software(document_engine.device_name)
    return CPU if lacks_fast_gpu and population > _MAX_SOFTWARE_GPU_POPULATION else AUTO
