"""An editor's place at a shared board. It keeps the board in its document."""

from dataclasses import replace

from glife.core import Cells, Snapshot
from glife.editor.document import Document
from glife.editor.messages import Messages
from glife.engine import Edit, Engine
from glife.engine.pace import Pace
from glife.sharing.client import Client
from glife.sharing.following import LAGGING_FROM, BoardGuest
from glife.sharing.messages import Run, Step, Undo
from glife.sharing.server import Server
from glife.sharing.worker import peer_for
from glife.system import InputError

HOSTS_RIGHT = "only the host changes the rule, the board or the past"


class Seat:
    def __init__(
        self, document: Document, wire: Server | Client, pace: Pace, messages: Messages
    ) -> None:
        self.document, self.hosting = document, isinstance(wire, Server)
        self.boards = 0  # That have come from the host.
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

    def steps_to(self, generation: int) -> bool:
        """False if that lies in the host's past, where its document has to travel."""
        ahead = generation - self.engine.generation
        if self.hosting and generation <= self.document.timeline.horizon:
            return False
        if ahead < 0:
            raise InputError(HOSTS_RIGHT)
        self.peer.ask(Step(str(ahead)))
        return True

    def move_to(self, document: Document) -> None:
        """The host has opened another pattern, which everyone gets, paused."""
        self.document, document.share = document, self.peer.paint
        self.peer.ask(Run(False))

    def leave(self) -> None:
        self.document.share = None
        self.peer.close()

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

    def take_up(self, snapshot: Snapshot) -> None:
        self.document.restart(snapshot)
        self.boards += 1
