"""The editor: its parts, and how they share the time. It knows nothing of windows."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from glife.api import LoadOptions, load_source
from glife.core import Rect, Snapshot
from glife.duel import Contest
from glife.editor.appearance import Appearance
from glife.editor.census import CensusTaker, Tour
from glife.editor.clipboard import Clipboard, TextClipboard
from glife.editor.company import Company
from glife.editor.dialogs import Dialogs
from glife.editor.document import Document
from glife.editor.drawing import Hand, Moving, Selection
from glife.editor.history import Change
from glife.editor.jobs import Job, Jobs
from glife.editor.messages import Messages
from glife.editor.playback import Playback
from glife.editor.seat import Seat
from glife.editor.storage import Bookmarks, Recovery, Settings, SettingsFile
from glife.editor.viewport import Viewport
from glife.engine import Engine, EngineName, selection_of
from glife.engine.speed import Pace
from glife.formats import Reading
from glife.recording.script import Placed, placed
from glife.recording.shot import scene_of
from glife.render import Size
from glife.sharing.client import Client
from glife.sharing.server import Server
from glife.system import Work


class Identity(NamedTuple):
    """What Identify last said, and of what."""

    subject: str
    finding: str
    change: Change  # The last that had been made.


class Editor:
    """`new_engine` gives an empty engine that suits a pattern, and is the one named."""

    def __init__(
        self,
        new_engine: Callable[[Snapshot, EngineName | None], Engine],
        clipboard: TextClipboard,
        settings_file: SettingsFile,
        size: Size,
        memory: int | None = None,
        engine: EngineName | None = None,
    ) -> None:
        self._new_engine, self.memory = new_engine, memory
        self.settings_file, self.recovery = settings_file, Recovery(settings_file.folder)
        self.messages, self.dialogs = Messages(), Dialogs()
        self.jobs, self.clipboard = Jobs(self.messages), Clipboard(clipboard, self.messages.say)
        self.viewport, self.pace = Viewport(size), Pace()
        self.appearance = Appearance(self.settings)
        self.hand = Hand(self.viewport, self.settings, self.messages, self.dialogs)
        self._running = self._closing = False
        self._awaits_shared_undo = False
        self.seat: Seat | None = None  # At a shared board.
        self.duel: Contest | None = None  # It takes the document's place on the screen.
        self.company: Company | None = None  # At either, over the network.
        self.wake: Callable[[], object] = lambda: None  # Any thread may call it for a `tick`.
        self.census, self.tour = CensusTaker(self.jobs, lambda: self.wake()), Tour(self.viewport)
        self.identity: Identity | None = None
        self._adopt(Document(new_engine(Snapshot(), engine), Snapshot()))
        self.document.holdings.note(None, self.document.timeline.position)

    @property
    def engine(self) -> Engine:
        return self.document.engine

    @property
    def settings(self) -> Settings:
        return self.settings_file.settings

    @property
    def running(self) -> bool:
        return self.seat.peer.running if self.seat else self._running

    @property
    def closing(self) -> bool:
        return self._closing

    @property
    def scene(self) -> Rect | None:
        """What there is to see: the board, unless the cells are lost on it; else the cells."""
        return scene_of(self.engine.bounds, self.engine.topology)

    def labels_in(self, size: Size, seconds: float | None = None) -> list[Placed]:
        """Those of the shot, at so many seconds into it, and those of the pattern's script."""
        shot, moment = self.document.shot, (self.viewport.camera, size, self.engine.generation)
        own = placed(shot.labels, *moment, seconds, shot.script().scale_in(size))
        return [*placed(self.playback.script.labels, *moment), *own]

    def start(self, job: Job, *, resume: bool = False) -> None:
        """Begin long work, in place of any other. The run waits for it, or else is paused."""
        self._free_the_document()
        self._running &= resume
        self.jobs.start(job)

    def set_running(self, running: bool) -> None:
        if running and not self.running:
            self.pace.restart()
            if not self.hand.gesture:
                self.document.begin("Run")
        if self.seat:
            self.seat.set_running(running)
        else:
            self._running = running

    def go_to(
        self, generation: int, name: str | None = "Go To Generation", *, adding: bool = False
    ) -> None:
        """With no name, it continues the undo step that is open, as scrubbing does.

        `adding` is for a step, which at a shared board comes on top of any that are on their way.
        """
        self._free_the_document()
        if name:
            self.document.begin(name)
        if self.seat and self.seat.steps_to(generation, adding=adding):
            return
        self.set_running(False)
        going = self.document.go_to(generation)
        self.start(Job(f"Going to generation {generation:,}", going, destination=generation))

    def step_name(self, *, redo: bool = False) -> str | None:
        """Of what Undo or Redo would do."""
        if self.seat:
            return self.seat.step_name(redo=redo)
        return self.document.redo_name if redo else self.document.undo_name

    def take_back(self, *, redo: bool = False) -> None:
        """Undo the last step, or redo the last one that was undone."""
        if self.seat and self.seat.takes_back(redo=redo):
            self._awaits_shared_undo = True
            return
        self.set_running(False)
        work = self.document.redo() if redo else self.document.undo()
        self.start(Job("Redoing" if redo else "Undoing", self.selection.following(work)))

    def sit(self, wire: Server | Client) -> None:
        """Share the document, or let it be a copy of a host's."""
        running, self._running = self._running, False
        self.seat = Seat(self.document, wire, self.pace, self.messages)
        self._keep_company(wire)
        if self.seat.hosting:
            self.set_running(running)

    def play(self, duel: Contest, wire: Server | Client | None = None) -> None:
        self.part()
        self.hand.let_go()
        self.duel, self._running = duel, False
        if wire:
            self._keep_company(wire)

    def part(self) -> None:
        """Leave the duel or the shared board. The document stays."""
        seat, duel, self.seat, self.duel, self.company = self.seat, self.duel, None, None, None
        if duel:
            duel.close()
        if seat:
            with self.messages.guarded():
                seat.leave()

    def press(self, *, keep: bool = False) -> None:
        """The left button goes down. With `keep`, a paste stays for another click."""
        if not self.jobs.current:
            self.hand.press(self.selection, keep=keep)

    def load(self, source: str | Path, *, force: bool = False) -> Reading:
        """Within what this editor's engine can hold. It may be called from any thread."""
        options = LoadOptions(memory=self.memory, force=force)
        return load_source(source, options, self.engine.info.check_capacity)

    def spare_engine(self, pattern: Snapshot) -> Engine:
        """An empty one like the document's, which the caller closes."""
        return self._new_engine(pattern, selection_of(self.engine))

    def opening(self, pattern: Snapshot, path: Path | None = None) -> Work[None]:
        """Make `pattern` the document. Until it is all in, the old one stays as it was."""
        engine = self.spare_engine(pattern)
        try:
            yield from engine.restoring(pattern)
            engine.prepare(1, wait=False)  # Or the first step would wait for the compiler.
        except BaseException:
            engine.close()
            raise
        if self.seat and not self.seat.hosting:
            self.part()
        self.engine.close()
        self._adopt(Document(engine, pattern, path))
        if self.seat:
            self.seat.move_to(self.document)

    def tick(self, seconds: float, budget: float) -> None:
        """`seconds` have passed. Spend about `budget` more on the job or the run."""
        if self.jobs.current:
            self.jobs.work_for(budget)
        elif self._advancing and (due := self.pace.due(seconds)):
            self._run_on(due, budget)
        self._tick_together(budget)
        self._tick_the_census()
        self.playback.follow(self.engine.generation, self.document.label)
        if self.viewport.keep_fitting:
            self.viewport.follow(self.engine.bounds)
        self.viewport.ease(seconds)

    @property
    def rest(self) -> float:
        """Seconds until `tick` has something to do."""
        if self.jobs.current or self.viewport.moving:
            return 0.0
        if others := self.duel or (self.seat and self.seat.peer):
            return others.rest
        return self.pace.wait if self._advancing else math.inf

    def close(self) -> None:
        """The user has chosen to, and has been asked about any unsaved work."""
        self._closing = True

    def shut_down(self) -> None:
        """Unless the user chose to close, unsaved work is left for the next start to offer."""
        self.messages.close()
        if not self._closing:
            self.recovery.keep(self.document, now=True)
        self.recovery.close(discard=self._closing)
        self.settings_file.save(retry=True)
        self.jobs.cancel()
        self.census.forget()
        self.part()
        self.engine.close()

    @property
    def _advancing(self) -> bool:
        """The run waits for a dialog, and for cells in mid-move, which it would leave behind."""
        waiting = self.dialogs.current or isinstance(self.hand.gesture, Moving)
        return self._running and not waiting

    def _run_on(self, due: int, budget: float) -> None:
        self._running = False  # It stays so if the engine runs out of room.
        script, document = self.playback.script, self.document
        due = min(due, self.playback.room_after(self.engine.generation) or due)
        with self.messages.guarded():
            self.pace.paid(done := document.timeline.advance(due, budget))
            self._running = not (done and self.engine.generation == script.stop)
            if done and self.engine.generation == script.loop:
                self.jobs.start(Job("Starting again", document.go_to(document.timeline.start)))
            elif not self._running:
                self.messages.say("the pattern's LifeViewer script stops here")

    def _keep_company(self, wire: Server | Client) -> None:
        self.company, wire.wake = Company(wire, self.messages), lambda: self.wake()

    def _tick_together(self, budget: float) -> None:
        if self.company:
            self.company.announce()
        if self.duel:
            self.duel.tick()
            if self.duel.abandoned:
                self.company = None
        if not ((seat := self.seat) and self.company):
            return
        if not self.document.held:
            with self.messages.guarded():
                seat.wait_for_a_move(lifting=isinstance(self.hand.gesture, Moving))
                seat.peer.tick(budget)
            if seat.document is not self.document:
                self.hand.let_go(cancel=True)
                self._adopt(seat.document)
            if self._awaits_shared_undo and seat.peer.settled:
                self._awaits_shared_undo = False
                self.selection.follow_shared_undo()
        self.company.exchange_looks(self.viewport, self.hand)
        if seat.peer.ended:
            self.messages.say(f"{seat.peer.ended}; this copy of the board is yours", error=True)
            self.part()

    def _tick_the_census(self) -> None:
        busy = bool(self.jobs.current or self.hand.gesture or self.duel)
        self.census.tick(self.document, self.selection.rect, running=self.running, busy=busy)
        self.tour.follow(self.census.result, self.engine.generation, self.engine.topology)

    def _pause_for_the_selection(self) -> None:
        """The next generation would merge the selection with the cells that it floats over."""
        if self.running:
            self.messages.say("paused, since the selection is over other cells")
        self.set_running(False)  # At a shared board, this also stops a run resuming after a drag.

    def _free_the_document(self) -> None:
        self.jobs.cancel()
        self.hand.let_go()

    def _adopt(self, document: Document) -> None:
        self.document = document
        self.selection = Selection(document, self._pause_for_the_selection)
        self.bookmarks = Bookmarks(self.settings, document.path)
        self.playback = Playback(document.timeline.checkpoints.first.snapshot, self.viewport)
        self.identity = self.tour.chosen = self.appearance.ghost = None
        self.viewport.fit(self.scene)
        self.viewport.arrive()
