"""An editor's place at a shared board. It keeps the board in its document."""

from dataclasses import replace

from glife.core import Cells, Snapshot
from glife.editor.document import Document
from glife.editor.messages import Messages
from glife.engine import Edit, Engine
from glife.engine.speed import Pace
from glife.sharing.api import peer_for
from glife.sharing.client import Client
from glife.sharing.guest_board import LAGGING_FROM, BoardGuest
from glife.sharing.host_board import HOSTS_RIGHT
from glife.sharing.protocol import Reach, Run, Step, Undo
from glife.sharing.server import Server
from glife.system import InputError


class Seat:
    by_eye = True

    def __init__(
        self, document: Document, wire: Server | Client, pace: Pace, messages: Messages
    ) -> None:
        self.document, self.hosting = document, isinstance(wire, Server)
        self.edition = int(self.hosting)  # A guest has no board yet.
        self._messages, self._lifting, self._resume = messages, False, False
        self.peer = peer_for(self, wire, pace, lambda why: messages.say(why, error=True))
        document.share = self.peer.paint

    @property
    def trouble(self) -> str:
        """What keeps a guest's cells from being the host's."""
        if not isinstance(guest := self.peer, BoardGuest):
            return ""
        if not guest.wire.connected:
            return "The connection is lost. Trying again..."
        if guest.awaits_the_board:
            return "Fetching the board..."
        return f"You lag {guest.lag:.0f} s behind the host." * (guest.lag > LAGGING_FROM)

    def step_name(self, *, redo: bool) -> str | None:
        """One's own edit comes first. The host may also undo a step with nobody's edit in it."""
        if name := self.peer.undo_names[redo]:
            return name
        if not self.hosting or (not redo and self.document.undo_drops_shared_edits):
            return None
        return self.document.redo_name if redo else self.document.undo_name

    def takes_back(self, *, redo: bool) -> bool:
        """False if that is left to the document."""
        if self.peer.undo_names[redo]:
            self.peer.ask(Undo(redo))
            return True
        return not self.hosting

    def set_running(self, running: bool) -> None:
        self._resume = False
        if running != self.peer.running or not self.peer.settled:
            self.peer.ask(Run(running))

    def wait_for_a_move(self, *, lifting: bool) -> None:
        """The run pauses for cells in mid-move, which it would leave behind."""
        began, self._lifting = lifting and not self._lifting, lifting
        if self.peer.wire.watching:
            self._resume = False
        elif began and self.peer.running:
            self.set_running(False)
            self._resume = True
        elif self._resume and not lifting:
            self.set_running(True)

    def steps_to(self, generation: int, *, adding: bool) -> bool:
        """False if that lies in the host's past, where its document has to travel.

        With `adding`, the distance is added to any steps that are on their way.
        """
        ahead = generation - self.engine.generation
        if self.hosting and generation <= self.document.timeline.horizon:
            return False
        if ahead < 0:
            raise InputError(HOSTS_RIGHT)
        self._resume = False
        self.peer.ask(Step(str(ahead)) if adding else Reach(str(generation)))
        return True

    def move_to(self, document: Document) -> None:
        """The host has opened another pattern, which everyone gets, paused."""
        self._turn_to(document, self.edition + 1)
        self.set_running(False)

    def leave(self) -> None:
        self.document.share = None
        self.peer.close()

    def _turn_to(self, document: Document, edition: int) -> None:
        self.document, document.share = document, self.peer.paint
        self.edition, self._resume = edition, False

    # The peer's table.

    @property
    def engine(self) -> Engine:
        return self.document.engine

    @property
    def mark(self) -> object:
        return self.document.timeline.applied

    def make(self, edit: Edit, flips: Cells) -> None:
        self.document.timeline.make(edit, flips)

    def advance(self, generations: int, seconds: float) -> int:
        return self.document.timeline.advance(generations, seconds)

    def snapshot(self) -> Snapshot:
        now = self.engine.save()
        return replace(now, cells=now.cells.detached(), label=self.document.label)

    def take_up(self, snapshot: Snapshot, edition: int) -> None:
        """Another pattern is another document, so that Save leaves the last one's file alone."""
        old = self.document
        old.restart(snapshot)
        if edition != self.edition:
            new = Document(old.engine, snapshot)
            new.shot = old.shot
            if self.edition:
                self._messages.say(f"the host has opened another pattern: {new.title}")
            self._turn_to(new, edition)
