"""The editor's state, and what time and the pointer do to it. It knows nothing of windows."""

import collections
import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from glife.core.pattern import Pattern, blocks_of
from glife.core.rect import Rect
from glife.editor.document import Document
from glife.editor.drawing.selection import Selection
from glife.editor.drawing.shapes import Cell
from glife.editor.drawing.tools import Gesture, Moving, start_gesture
from glife.editor.jobs import Job, Work
from glife.editor.pace import Pace
from glife.editor.storage.recovery import Recovery
from glife.editor.storage.settings import SettingsFile
from glife.editor.viewport import Viewport
from glife.engine.protocol import Engine
from glife.recording.framing import scene_of
from glife.render.camera import Size
from glife.sources import load_within
from glife.system import LOG, GlifeError

_INSTANT = 0.05  # Seconds. Work that fits in this is done before the action returns.


class Clipboard(Protocol):
    def get_clipboard_text(self) -> str: ...

    def set_clipboard_text(self, text: str) -> None: ...


class Message(NamedTuple):
    text: str
    error: bool
    time: float
    topic: str


class Dialog(NamedTuple):
    """A question for the window to put. `then` takes the answer, where there is one to take."""

    kind: str
    title: str = ""
    text: str = ""
    then: Callable[..., None] | None = None
    extensions: tuple[str, ...] = ()
    own_file: Path | None = None  # One that may be chosen without a warning that it exists.


class Editor(logging.Handler):
    """As a log handler it turns glife's notices into messages."""

    def __init__(
        self,
        new_engine: Callable[[], Engine],
        clipboard: Clipboard,
        settings_file: SettingsFile,
        size: Size,
        memory: int | None = None,
    ) -> None:
        super().__init__()
        self.messages: collections.deque[Message] = collections.deque(maxlen=20)
        LOG.addHandler(self)
        self._new_engine, self.clipboard, self.memory = new_engine, clipboard, memory
        self.settings_file, self.recovery = settings_file, Recovery(settings_file.folder)
        self.settings = self.settings_file.settings
        self.viewport, self.pace = Viewport(size), Pace()
        self.tool, self.running, self.closing = "pencil", False, False
        self.full_screen = False
        self.folder: Path | None = None  # Where a file was last chosen.
        self._bookmarks: list[list[Any]] = []
        self.pointer: tuple[float, float] | None = None  # In the canvas's pixels.
        self.gesture: Gesture | None = None
        self.job: Job | None = None
        self.dialog: Dialog | None = None
        self.copied: tuple[str, Pattern] | None = None  # The text on the clipboard, and its source.
        self._adopt(Document(new_engine(), Pattern()))
        self.document.holdings.note(None, self.document.timeline.position)

    @property
    def engine(self) -> Engine:
        return self.document.engine

    @property
    def cell(self) -> Cell | None:
        """The one under the pointer."""
        return self.pointer and self.viewport.camera.cell_at(*self.pointer, self.viewport.size)

    @property
    def scene(self) -> Rect | None:
        """What there is to see: the board, unless the cells are lost on it; else the cells."""
        return scene_of(self.engine.bounds, self.engine.topology)

    @property
    def bookmarks(self) -> list[list[Any]]:
        """Each is [name, x, y, zoom]."""
        return self._bookmarks

    def add_bookmark(self, name: str) -> None:
        camera = self.viewport.goal
        self.set_bookmarks([*self._bookmarks, [name, camera.x, camera.y, camera.zoom]])

    def set_bookmarks(self, bookmarks: list[list[Any]]) -> None:
        """Those of a document that has a file are kept in the settings, under its path."""
        self._bookmarks, stored = bookmarks, self.settings.bookmarks
        if (path := self.document.path) and (bookmarks or str(path) in stored):
            stored[str(path)] = bookmarks

    def say(self, text: str, *, error: bool = False, topic: str = "") -> None:
        """It replaces the last message if that had the same words or topic."""
        message = Message(text[:1].upper() + text[1:], error, time.monotonic(), topic or text)
        if self.messages and self.messages[-1].topic == message.topic:
            self.messages.pop()
        self.messages.append(message)

    def emit(self, record: logging.LogRecord) -> None:
        self.say(record.getMessage())

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Show what a user can cause as a message, and carry on."""
        try:
            yield
        except GlifeError as error:
            self.say(str(error), error=True)
        except MemoryError:
            self.say("this computer has too little free memory for that", error=True)

    def start(
        self, name: str, work: Work[None], *, resume: bool = False, writes: bool = False
    ) -> None:
        """Begin long work, in place of any other. The run waits for it, or else is paused."""
        self.cancel_job()
        self.end_gesture()
        self.running &= resume
        self.job = Job(name, work, writes=writes)
        self._work_on_job(_INSTANT)

    def cancel_job(self) -> None:
        job, self.job = self.job, None
        if job:
            job.cancel()

    def set_running(self, running: bool) -> None:
        if running and not self.running:
            self.pace.restart()
            if not self.gesture:
                self.document.begin("Run")
        self.running = running

    def go_to(self, generation: int, name: str | None = "Go To Generation") -> None:
        """With no name, it continues the undo step that is open, as scrubbing does."""
        self.cancel_job()
        self.end_gesture()
        if name:
            self.document.begin(name)
        self.start(f"Going to generation {generation:,}", self.document.go_to(generation))
        if self.job:
            self.job.destination = generation

    @property
    def destination(self) -> int | None:
        """The generation that the job is going to, if that is what it does."""
        return self.job.destination if self.job else None

    def load(self, source: str | Path) -> Pattern:
        """Within what this editor's engine can hold. It may be called from any thread."""
        return load_within(self.engine.require_room, source, memory=self.memory)

    def opening(self, pattern: Pattern, path: Path | None = None) -> Work[None]:
        """Make `pattern` the document. Until it is all in, the old one stays as it was."""
        engine = self._new_engine()
        try:
            yield from engine.reset_steps(
                blocks_of(pattern), pattern.rule, pattern.topology, pattern.generation
            )
            engine.prepare(1)  # Or the first step would wait for the compiler.
        except BaseException:
            engine.close()
            raise
        self.engine.close()
        self._adopt(Document(engine, pattern, path))

    def tick(self, seconds: float, budget: float) -> None:
        """`seconds` have passed. Spend about `budget` more on the job or the run."""
        if self.job:
            self._work_on_job(budget)
        elif self._advancing and (due := self.pace.due(seconds)):
            self.running = False  # It stays so if the engine runs out of room.
            with self.guarded():
                self.pace.paid(self.document.timeline.advance(due, budget))
                self.running = True
        if self.viewport.keep_fitting:
            self.viewport.follow(self.engine.bounds)
        self.viewport.ease(seconds)

    @property
    def rest(self) -> float:
        """Seconds until `tick` has something to do."""
        if self.job or self.viewport.moving:
            return 0.0
        return self.pace.wait if self._advancing else math.inf

    def press(self, *, keep: bool = False) -> None:
        """The left button goes down. With `keep`, a paste stays for another click."""
        if self.job or self.gesture or not (cell := self.cell):
            return
        with self.guarded():
            if self.selection.floating:
                self.selection.put_down(cell, self.settings.paste_mode, keep=keep)
            elif self.tool != "pan":
                self.viewport.go(self.viewport.camera)  # Cells must not slide under a stroke.
                self.gesture = start_gesture(
                    self.tool, cell, self.document, self.selection, self.settings
                )

    def point(self, pointer: tuple[float, float] | None) -> None:
        self.pointer = pointer
        if self.gesture and (cell := self.cell):
            with self.guarded():
                self.gesture.drag(cell)

    def end_gesture(self, *, cancel: bool = False) -> None:
        gesture, self.gesture = self.gesture, None
        if gesture:
            with self.guarded():
                (gesture.cancel if cancel else gesture.finish)()

    def shut_down(self) -> None:
        """Unless the user chose to close, unsaved work is left for the next start to offer."""
        LOG.removeHandler(self)
        if not self.closing:
            self.recovery.keep(self.document, now=True)
        self.recovery.close(discard=self.closing)
        self.settings_file.save(retry=True)
        self.cancel_job()
        self.engine.close()

    @property
    def _advancing(self) -> bool:
        """The run waits for a dialog, and for cells in mid-move, which it would leave behind."""
        return self.running and not self.dialog and not isinstance(self.gesture, Moving)

    def _adopt(self, document: Document) -> None:
        self.document, self.selection = document, Selection(document)
        self._bookmarks = self.settings.bookmarks.get(str(document.path), [])
        self.viewport.fit(self.scene)
        self.viewport.arrive()

    def _work_on_job(self, seconds: float) -> None:
        job, self.job = self.job, None  # Its last piece may start another.
        assert job is not None
        with self.guarded():
            if job.run_for(seconds):
                job.afterwards()
            else:
                self.job = job
