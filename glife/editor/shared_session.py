"""The session of a tab whose document is a shared board, as its host or as a guest.

A *tab* holds one open document, and its *session* decides how the document is run, edited and
undone. A *shared board* is a document that a host and guests edit together over the network. A
*job* is a long operation that is done a little in each frame, and can be cancelled.
"""

from dataclasses import replace

from glife.core import Cells, Snapshot
from glife.editor.participants import Participants
from glife.editor.shared_shot_undo import SharedShotUndo
from glife.editor.tab import Session, Tab
from glife.engine import Edit, Engine
from glife.sharing.api import make_peer
from glife.sharing.client import Client
from glife.sharing.guest_board import LAG_WARNING_SECONDS, BoardGuest
from glife.sharing.host_board import HOST_ONLY_REFUSAL
from glife.sharing.protocol import SetRunning, StepBy, StepTo, Undo
from glife.sharing.replica import Replica
from glife.sharing.server import Server
from glife.system import InputError


class SharedSession(Session):
    """The session of a shared board, which sends this user's edits and commands to `peer`.

    `peer` is this process's end of the sharing protocol, as host or as guest. It runs the board and
    applies everyone's edits. `endpoint` is its network connection.
    """

    is_shared = True
    participants: Participants

    def __init__(self, tab: Tab, endpoint: Server | Client) -> None:
        super().__init__(tab)
        self.is_guest = not isinstance(endpoint, Server)
        self._shot_undo = SharedShotUndo(tab.document)
        self._replica = _TabReplica(tab, self._shot_undo, has_board=not self.is_guest)
        self.peer = make_peer(self._replica, endpoint, tab.pace, tab.messages.show_error)
        self.participants = Participants(endpoint, tab.messages, tab.wake)
        self._was_moving_selection = False  # At the last tick.
        self._resume_after_move = False  # Whether this user's drag has paused the run.
        self._undo_in_flight = False  # Whether an undo request awaits the host's answer.

    @property
    def running(self) -> bool:
        return self.peer.running

    @property
    def next_tick_in(self) -> float:
        return self.peer.next_tick_in

    @property
    def has_pending_edits(self) -> bool:
        return not self.peer.requests_done

    @property
    def connection_problem(self) -> str:
        guest = self.peer
        if not isinstance(guest, BoardGuest):
            return ""
        if not guest.endpoint.connected:
            return "The connection is lost. Trying again..."
        if guest.awaits_snapshot:
            return "Fetching the board..."
        if guest.lag_seconds > LAG_WARNING_SECONDS:
            return f"You lag {guest.lag_seconds:.0f} s behind the host."
        return ""

    def tick(self, seconds: float, budget: float) -> None:
        """Exchange edits and views with the others, working for about `budget` seconds.

        `seconds`, the time since the last tick, is ignored, since the peer reads the clock itself.
        """
        tab = self._tab
        self.participants.announce_roster_changes()
        document = tab.document
        if not document.lock_count:
            with tab.messages.report_errors():
                self._pause_while_moving_selection()
                self.peer.tick(budget)
            if tab.document is not document:
                self._resume_after_move = False  # The host opened another pattern.
            if self._undo_in_flight and self.peer.requests_done:
                self._undo_in_flight = False
                tab.selection.follow_shared_undo()
        self.participants.exchange_presence(tab.viewport, tab.controller)
        if self.peer.end_reason:
            tab.messages.show_error(f"{self.peer.end_reason}; you keep your own copy of the board")
            tab.leave_session()

    def submit_edit(self, edit: Edit, step_name: str, flips: Cells | None) -> None:
        """Send an edit to the peer, to be undone under the name `step_name`.

        `flips`, the XOR of the cells before and after the edit, is ignored.
        """
        self.peer.submit_edit(edit, step_name)
        self._shot_undo.note_edit(edit.id)

    def undo_name(self, *, redo: bool = False) -> str | None:
        """Return the name of what `undo` would undo or redo, or None if there is nothing.

        That is this user's last shared edit or change to the shot. A host with neither gets the
        last step of the document's own undo stack, unless undoing the step would remove anybody's
        shared edit.
        """
        own_step = self._next_shot_change(redo=redo) or self.peer.undo_names[redo]
        if own_step:
            return own_step
        if self.is_guest or (not redo and self._tab.document.undo_drops_shared_edits):
            return None
        return super().undo_name(redo=redo)

    def undo(self, *, redo: bool = False) -> None:
        """Undo or redo this user's last change to the shot, or ask the host to if it was an edit.

        A host with neither uses the document's own undo stack.
        """
        if self._next_shot_change(redo=redo):
            self._shot_undo.undo(redo=redo)
        elif self.peer.undo_names[redo]:
            self.peer.submit_request(Undo(redo))
            self._undo_in_flight = True
            self._shot_undo.note_other_undo(redo=redo)
        elif not self.is_guest:
            super().undo(redo=redo)
            self._shot_undo.note_other_undo(redo=redo)

    def pause_for_job(self) -> None:
        """Do nothing, since the run is everyone's. A job locks the document to stop updates."""

    def on_document_opened(self) -> None:
        """Send everyone the pattern that the host has opened, and pause the run."""
        self._shot_undo.restart(self._tab.document)
        self._replica.start_next_epoch()
        self.set_running(False)

    def close(self) -> None:
        self._shot_undo.close()
        self.peer.close()

    def _next_shot_change(self, *, redo: bool) -> str | None:
        """Return the name of what `undo` would undo or redo, if that is a change to the shot."""
        has_edit = bool(self.peer.undo_names[redo]) or self.has_pending_edits
        has_document_step = redo and not self.is_guest and bool(self._tab.document.redo_name)
        return self._shot_undo.next_name(redo=redo, has_other_step=has_edit or has_document_step)

    def _set_running(self, running: bool) -> None:
        self._resume_after_move = False
        if running != self.peer.running or not self.peer.requests_done:
            self.peer.submit_request(SetRunning(running))

    def _go_to(self, generation: int, *, relative: bool) -> None:
        """Ask the host to advance to a generation.

        If this user is the host and the generation has been reached before, use the document's
        history. With `relative`, the host is sent the distance and not the generation.
        """
        if not self.is_guest and generation <= self._tab.document.timeline.furthest_generation:
            super()._go_to(generation, relative=relative)
            return
        distance = generation - self._tab.engine.generation
        if distance < 0:
            raise InputError(HOST_ONLY_REFUSAL)
        self._resume_after_move = False
        self.peer.submit_request(StepBy(str(distance)) if relative else StepTo(str(generation)))

    def _pause_while_moving_selection(self) -> None:
        """Pause everyone's run while this user drags cells, which a run would leave behind."""
        is_moving = self._tab.controller.is_moving_selection
        began_moving = is_moving and not self._was_moving_selection
        self._was_moving_selection = is_moving
        if self.peer.endpoint.is_watcher:
            self._resume_after_move = False
        elif began_moving and self.peer.running:
            self._set_running(False)
            self._resume_after_move = True
        elif self._resume_after_move and not is_moving:
            self._set_running(True)


class _TabReplica(Replica):
    """A tab's document, as the copy of the shared board that the peer keeps up to date.

    The *epoch* counts the patterns that the host has opened, from 1. `has_board` is false for a
    guest, which has yet to receive the first pattern. `shot_undo` has the changes to the shot,
    which are this user's own and outlast the pattern.
    """

    is_interactive = True  # A person, not a program, makes the edits, looking at the screen.

    def __init__(self, tab: Tab, shot_undo: SharedShotUndo, *, has_board: bool) -> None:
        self._tab = tab
        self._shot_undo = shot_undo
        self.epoch = 1 if has_board else 0

    @property
    def engine(self) -> Engine:
        return self._tab.engine

    @property
    def change_marker(self) -> object:
        """A value that differs after every edit: the last edit in the document's history."""
        return self._tab.document.timeline.last_applied

    def apply_edit(self, edit: Edit, flips: Cells) -> None:
        """Apply and record an edit. `flips` is the XOR of the cells before and after it."""
        self._tab.document.timeline.apply_edit(edit, flips)

    def advance(self, generations: int, seconds: float) -> int:
        """Advance by up to `generations`, for about `seconds`. Return how many were done."""
        return self._tab.document.timeline.advance(generations, seconds)

    def snapshot(self) -> Snapshot:
        now = self.engine.save()
        return replace(now, cells=now.cells.detached(), metadata=self._tab.document.metadata)

    def load_snapshot(self, snapshot: Snapshot, epoch: int) -> None:
        """Load the host's board, as a new document if `epoch` shows that it is another pattern.

        A new document has no file, so Save cannot write the new pattern over the old pattern's
        file.
        """
        tab = self._tab
        old_document = tab.document
        old_document.restart(snapshot)
        if epoch == self.epoch:
            return
        tab.controller.release(cancel=True)
        tab.replace_document(old_document.engine, snapshot)
        tab.document.set_shot(old_document.shot)
        tab.document.set_cell_style(old_document.cell_style)
        if not old_document.has_unsaved_shot:
            tab.document.note_shot_saved(old_document.shot)
        self._shot_undo.attach(tab.document)
        if self.epoch:
            tab.messages.show(f"the host has opened another pattern: {tab.document.title}")
        self.epoch = epoch

    def start_next_epoch(self) -> None:
        """Increment the epoch, so that the guests fetch the pattern that the host has opened."""
        self.epoch += 1
