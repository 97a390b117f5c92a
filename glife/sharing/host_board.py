"""The host's side of a shared board, which decides the order of everything that happens on it.

The host and each guest keep a *replica*, their own copy of the board. Guests send *requests* to
edit or run it, and the host broadcasts the resulting *updates*. A *tick* is one short turn of this
work. An `author` is the id of the person who made a request, and an `undo_name` is what the Undo
command calls an edit, such as "Pencil".

A guest's connection is *subscribed* from when it is sent a *snapshot* of the whole board, and from
then on gets every update. An *outside change* is one that the host's user makes directly, and that
no update can express, such as a new rule. It unsubscribes everyone, so that they are all sent a new
snapshot.
"""

import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from glife.core import Cells
from glife.core.rule import shorten_rule
from glife.engine import Edit
from glife.engine.protocol import WrongCellsError
from glife.engine.speed import SpeedController
from glife.sharing import serialization
from glife.sharing.protocol import (
    HOST_ID,
    MAX_TEXT_LENGTH,
    Ack,
    EditApplied,
    GenerationReached,
    Request,
    RunHalted,
    RunState,
    SerializedEdit,
    SetRunning,
    SetSpeed,
    StepBy,
    StepTo,
    Sync,
    Undo,
    encode_message,
)
from glife.sharing.replica import Replica, compute_checksum
from glife.sharing.server import Server
from glife.sharing.sessions import GuestConnection, GuestSession
from glife.sharing.undo import UndoEntry, UndoStack
from glife.system import GlifeError, InputError
from glife.system.tasks import run_in_thread

# What a guest is told when it tries what only the host may do, and what a read-only guest (a
# *watcher*) is told when it tries any change.
HOST_ONLY_REFUSAL = "only the host can change the rule or the board, or go back"
WATCHER_REFUSAL = "you are a watcher; the host can let you take part"

# The least time between updates that report the generation, while the board runs.
_MIN_REPORT_INTERVAL_SECONDS = 1 / 60
# The least time between periodic checksums, by which guests check their replicas.
_MIN_CHECKSUM_INTERVAL_SECONDS = 2.0
# If a checksum takes less time than this, one is also sent in answer to each `Sync` request.
_CHEAP_CHECKSUM_SECONDS = 0.01

# The largest fractions of the host's time that may go on checksums, and on taking snapshots.
_MAX_CHECKSUM_TIME_FRACTION = 0.02
_MAX_SNAPSHOT_TIME_FRACTION = 0.25
# The fraction of a tick's time budget for running the board, even if requests have used it all.
_MIN_RUN_BUDGET_FRACTION = 0.25


class UnsentEdit(NamedTuple):
    """An edit that is held back until the next tick, in case more of the same drag follows.

    Dragging the mouse may make a thousand small edits a second, so those of one tick are merged.
    """

    edit: Edit
    undo_name: str

    def is_continued_by(self, later: Edit) -> bool:
        """Return whether `later` is another part of the same drag, and can be merged into it."""
        return later.id == self.edit.id and not later.erased_rect


class BoardHost:
    """The host's controller, which runs the board, applies requests and broadcasts the updates.

    `speed_controller` holds the playback speed, and works out how many generations are due.
    `on_error` is called with the reason when an error stops the run. The host's own requests
    raise their errors instead.
    """

    def __init__(
        self,
        replica: Replica,
        server: Server,
        speed_controller: SpeedController,
        on_error: Callable[[str], None],
    ) -> None:
        self.endpoint = server  # The host's endpoint.
        self.running = False
        self.end_reason = ""  # Why the sharing is over, once it is.
        self._replica = replica
        self._speed_controller = speed_controller
        self._on_error = on_error
        self._target_generation = 0  # Where a step ends. It has no effect once it is reached.
        self._undo_stacks: defaultdict[int, UndoStack] = defaultdict(UndoStack)  # By person.
        self._subscribers: set[GuestConnection] = set()
        self._unsent_edit: UnsentEdit | None = None
        self._snapshot_being_encoded: Future[bytes] | None = None
        self._checksum_seconds = 0.0  # How long the last checksum took.
        # The replica as it was last seen, to detect changes that did not come through this class.
        self._seen_change_marker = replica.change_marker
        self._seen_generation = replica.engine.generation
        # What the subscribers were last told.
        self._sent_generation = self._generation_update()
        self._sent_run_state = RunState(False, speed_controller.level)
        now = time.monotonic()
        self._advanced_at = now
        self._generation_sent_at = now
        self._checksum_sent_at = now
        self._next_snapshot_at = now

    @property
    def requests_done(self) -> bool:
        """Whether the board has reached the generation that any request to step asked for."""
        return self._target_generation <= self._replica.engine.generation

    @property
    def undo_names(self) -> tuple[str, str]:
        """The names of the host's own edits that Undo and Redo would act on."""
        return self._undo_stacks[HOST_ID].next_names

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do, unless a message arrives first."""
        if self.end_reason:
            return math.inf
        if not self.requests_done or self._unsent_edit or self._has_outside_change():
            return 0.0
        if any(guest.inbox and self._can_answer(guest) for guest in self.endpoint.sessions):
            return 0.0
        now = time.monotonic()
        delays = [self._speed_controller.seconds_until_due if self.running else math.inf]
        if self._subscribers:
            delays.append(self._next_checksum_at - now)
            speed_changed = self._sent_run_state.speed_level != self._speed_controller.level
            if speed_changed or self._generation_update() != self._sent_generation:
                delays.append(self._next_report_at - now)
        if self._guests_needing_snapshot():
            delays.append(max(self._next_snapshot_at - now, _MIN_REPORT_INTERVAL_SECONDS))
        return max(0.0, min(delays))

    def submit_edit(self, edit: Edit, undo_name: str) -> None:
        """Make an edit of the host's own, and send it to the guests by the next tick."""
        self._handle_outside_change()
        self._apply_undoable_edit(HOST_ID, replace(edit, author=str(HOST_ID)), undo_name)

    def submit_request(self, request: Request) -> None:
        """Apply a request of the host's own at once, and raise InputError if it is refused."""
        self._handle_outside_change()
        self._apply_request(HOST_ID, request)

    def tick(self, budget_seconds: float) -> None:
        """Answer the guests' requests, run the board and send the updates, in about this long."""
        if self.end_reason:
            return
        deadline = time.monotonic() + budget_seconds
        self._handle_outside_change()
        self._send_snapshots()
        for guest, sequenced in self.endpoint.iter_pending_requests(self._can_answer):
            self._answer(guest, sequenced.request)
            if time.monotonic() > deadline:
                break
        self._advance(max(deadline - time.monotonic(), budget_seconds * _MIN_RUN_BUDGET_FRACTION))
        self._handle_outside_change()
        is_advancing = self.running or not self.requests_done
        if self._unsent_edit or not is_advancing or time.monotonic() >= self._next_report_at:
            self._flush_updates()
        self._flush_run_state()
        if self._subscribers and time.monotonic() >= self._next_checksum_at:
            self._send_checksum(self._subscribers)
            self._checksum_sent_at = time.monotonic()

    def close(self) -> None:
        """Stop sharing, after bringing every guest's copy of the board up to date."""
        if self.end_reason:
            return
        self._stop_advancing()
        self.end_reason = "the host has stopped sharing"
        with contextlib.closing(self.endpoint):
            self._handle_outside_change()
            self._flush_updates()
            self._next_snapshot_at = 0.0
            self._send_snapshots()

    # Applying requests.

    def _can_answer(self, guest: GuestSession) -> bool:
        """Return False while a guest waits for its snapshot, since answers must come after that."""
        return guest.connection is None or guest.connection in self._subscribers

    def _answer(self, guest: GuestSession, request: Request) -> None:
        """Apply or refuse a guest's request, send the resulting updates, and acknowledge it."""
        refusal = ""
        try:
            if isinstance(request, Sync):
                if guest.connection and self._checksum_seconds < _CHEAP_CHECKSUM_SECONDS:
                    self._send_checksum({guest.connection})
            elif guest.is_watcher:
                refusal = WATCHER_REFUSAL
            else:
                self._apply_request(guest.id, request)
        except serialization.MalformedMessageError as error:
            self.endpoint.expel(guest, f"the host has dropped you: {error}")
        except (GlifeError, MemoryError) as error:
            refusal = _describe_error(error)
        self._flush_updates()
        self._flush_run_state()
        if guest.connection in self._subscribers:
            self.endpoint.send([guest.connection], self._ack_for(guest, refusal))

    def _ack_for(self, guest: GuestSession, refusal: str = "") -> Ack:
        """Return the acknowledgement of all of a guest's requests that have been handled.

        `refusal` is why the last of them was refused, or "" if it was carried out.
        """
        return Ack(guest.last_handled_sequence, refusal, *self._undo_stacks[guest.id].next_names)

    def _apply_request(self, author: int, request: Request) -> None:
        """Carry out a request from `author`, or raise InputError."""
        engine = self._replica.engine
        match request:
            case SerializedEdit() if request.epoch not in (None, self._replica.epoch):
                raise InputError("that edit was for a pattern which is no longer on the board")
            case SerializedEdit():
                edit = serialization.decode_edit(request, author, engine)
                self._apply_undoable_edit(author, edit, request.undo_name, request)
            case Undo(redo):
                self._undo(author, redo=redo)
            case StepBy(generations):
                self.running = False
                start = max(self._target_generation, engine.generation)
                self._target_generation = start + int(generations)
            case StepTo(generation) if int(generation) < engine.generation:
                raise InputError(f"that generation has gone by, and {HOST_ONLY_REFUSAL}")
            case StepTo(generation):
                self.running = False
                self._target_generation = int(generation)
            case SetRunning(running):
                if running and not self.running:
                    self._speed_controller.restart()
                    self._advanced_at = time.monotonic()
                self.running = running
                self._target_generation = 0
            case SetSpeed(speed_level):
                self._speed_controller.change_level(speed_level - self._speed_controller.level)
            case _:
                raise InputError("this is a shared board, not a duel")

    def _apply_undoable_edit(
        self, author: int, edit: Edit, undo_name: str, serialized: SerializedEdit | None = None
    ) -> None:
        """Check and make a new edit, and put it on its author's undo stack if it changed cells.

        `serialized` is the message in which a guest's edit came, and None for the host's own.
        """
        engine = self._replica.engine
        if edit.drawn.max_state >= engine.rule.states:
            raise InputError(f"that edit has states that {shorten_rule(engine.rule)} lacks")
        flips = edit.cells_to_flip(engine)
        if flips:
            entry = UndoEntry.from_edit(edit, undo_name or "Edit", flips, engine)
            self._apply_and_broadcast(edit, flips, entry.name, serialized)
            self._undo_stacks[author].push(entry)

    def _undo(self, author: int, *, redo: bool) -> None:
        """Undo or redo a person's last edit, in those of its cells that have not changed since."""
        engine = self._replica.engine
        stack = self._undo_stacks[author]
        source = stack.redoable if redo else stack.undoable
        destination = stack.undoable if redo else stack.redoable
        if not source:
            raise InputError(f"you have no edit to {'redo' if redo else 'undo'}")
        entry = source[-1]
        edit = entry.inverse_edit(engine, str(author))
        flips = edit.cells_to_flip(engine)
        if not flips:
            source.pop()
            raise InputError(f"the cells of that edit ({entry.name}) have all changed since")
        inverse_entry = UndoEntry.from_edit(edit, entry.name, flips, engine)
        self._apply_and_broadcast(edit, flips, entry.name)
        source.pop()
        destination.append(inverse_entry)

    def _apply_and_broadcast(
        self, edit: Edit, flips: Cells, undo_name: str, serialized: SerializedEdit | None = None
    ) -> None:
        """Make an edit on the replica, and tell the subscribers.

        `flips` is the XOR of the cells before and after the edit. A guest's edit comes with its
        `serialized` form, which is passed on at once. Any other edit is held back, so that the
        parts of a drag can be merged.
        """
        earlier = self._unsent_edit
        if serialized or not (earlier and earlier.is_continued_by(edit)):
            self._flush_updates()
            earlier = None
        self._replica.apply_edit(edit, flips)
        self._seen_change_marker = self._replica.change_marker
        if serialized:
            self.endpoint.send(self._subscribers, EditApplied(int(edit.author), serialized))
        else:
            merged = earlier.edit.merged_with(edit) if earlier else edit
            self._unsent_edit = UnsentEdit(merged, undo_name)

    # Running the board.

    def _advance(self, seconds: float) -> None:
        """Run the board for about this long, at its speed or to the end of a requested step."""
        now = time.monotonic()
        elapsed = now - self._advanced_at
        self._advanced_at = now
        if self.running:
            generations_due = self._speed_controller.generations_due(elapsed)
        else:
            generations_due = self._target_generation - self._replica.engine.generation
        if generations_due <= 0:
            return
        self._flush_edit()
        try:
            generations_run = self._replica.advance(generations_due, seconds)
        except (GlifeError, MemoryError) as error:
            self._stop_advancing()
            self.endpoint.send(self._subscribers, RunHalted(_describe_error(error)))
            if isinstance(error, WrongCellsError):  # No later edit could be trusted either.
                raise
            self._on_error(_describe_error(error))
        else:
            if self.running:
                self._speed_controller.record_advance(generations_run)

    def _stop_advancing(self) -> None:
        """Pause the run, and cancel any step that is under way."""
        self.running = False
        self._target_generation = 0

    def _has_outside_change(self) -> bool:
        """Return whether the host's user has changed the rule, topology or pattern, or rewound."""
        return (
            self._replica.change_marker is not self._seen_change_marker
            or self._replica.engine.generation < self._seen_generation
        )

    def _handle_outside_change(self) -> None:
        """Unsubscribe everyone and empty the undo stacks, if there has been an outside change."""
        generation = self._replica.engine.generation
        if self._has_outside_change():
            self._subscribers.clear()
            self._undo_stacks.clear()
            if generation < self._seen_generation:
                self._stop_advancing()
        self._seen_change_marker = self._replica.change_marker
        self._seen_generation = generation

    # Sending updates.

    @property
    def _next_report_at(self) -> float:
        """The time from which a running board's generation may be sent again."""
        return self._generation_sent_at + _MIN_REPORT_INTERVAL_SECONDS

    @property
    def _next_checksum_at(self) -> float:
        """The time at which the next periodic checksum is due."""
        affordable_interval = self._checksum_seconds / _MAX_CHECKSUM_TIME_FRACTION
        return self._checksum_sent_at + max(_MIN_CHECKSUM_INTERVAL_SECONDS, affordable_interval)

    def _generation_update(self) -> GenerationReached:
        """Return the update that would bring a guest to the replica's generation."""
        return GenerationReached(str(self._replica.engine.generation), not self.requests_done)

    def _flush_updates(self) -> None:
        """Send the subscribers the unsent edit, and then the generation if it has changed."""
        self._flush_edit()
        update = self._generation_update()
        if update != self._sent_generation:
            self._sent_generation = update
            self._generation_sent_at = time.monotonic()
            self.endpoint.send(self._subscribers, update)

    def _flush_edit(self) -> None:
        """Send the unsent edit. If it is too large for that, everyone gets a snapshot instead."""
        if not self._unsent_edit:
            return
        edit, undo_name = self._unsent_edit
        self._unsent_edit = None
        if not serialization.fits_in_message(edit):
            self._subscribers.clear()
        elif self._subscribers:
            serialized = serialization.encode_edit(edit, undo_name)
            self.endpoint.send(self._subscribers, EditApplied(int(edit.author), serialized))

    def _flush_run_state(self) -> None:
        """Tell the subscribers whether the board is running and how fast, if that has changed."""
        run_state = RunState(self.running, self._speed_controller.level)
        if run_state != self._sent_run_state:
            self._sent_run_state = run_state
            self.endpoint.send(self._subscribers, run_state)

    def _send_checksum(self, connections: set[GuestConnection]) -> None:
        """Send a checksum of the cells to those of these connections that are subscribed."""
        self._flush_updates()
        started = time.monotonic()
        self.endpoint.send(connections & self._subscribers, compute_checksum(self._replica.engine))
        self._checksum_seconds = time.monotonic() - started

    # Sending snapshots.

    def _guests_needing_snapshot(self) -> list[tuple[GuestSession, GuestConnection]]:
        """Return the connected guests that have asked for a snapshot, or are not subscribed."""
        needing = []
        for guest in self.endpoint.sessions:
            connection = guest.connection  # It is read once, as the network thread may change it.
            if connection and (connection.wants_snapshot or connection not in self._subscribers):
                needing.append((guest, connection))
        return needing

    def _discard_departed_guests(self) -> None:
        """Unsubscribe closed connections, and delete the undo stacks of guests who have left."""
        guests = self.endpoint.sessions
        self._subscribers &= {guest.connection for guest in guests}
        remaining = {HOST_ID} | {guest.id for guest in guests if not guest.has_left}
        for person_id in self._undo_stacks.keys() - remaining:
            del self._undo_stacks[person_id]

    def _send_snapshots(self) -> None:
        """Send a snapshot to the guests that need one, and subscribe them.

        Do nothing if the last snapshot is still being encoded, or was taken too recently.
        """
        started = time.monotonic()
        self._discard_departed_guests()
        if self._snapshot_being_encoded and not self._snapshot_being_encoded.done():
            return
        self._snapshot_being_encoded = None
        recipients = [
            (guest, connection)
            for guest, connection in self._guests_needing_snapshot()
            if not connection.snapshot_in_flight
        ]
        if not recipients or started < self._next_snapshot_at:
            return
        self._flush_updates()
        try:
            snapshot = self._replica.snapshot()
        except (GlifeError, MemoryError) as error:
            for guest, _ in recipients:
                self.endpoint.expel(
                    guest, f"the host cannot send the board: {_describe_error(error)}"
                )
            return
        epoch = self._replica.epoch
        elapsed = time.monotonic() - started
        self._next_snapshot_at = started + elapsed / _MAX_SNAPSHOT_TIME_FRACTION

        def encode() -> bytes:
            return encode_message(serialization.encode_snapshot(snapshot, epoch))

        self._snapshot_being_encoded = run_in_thread(encode, "encode snapshot", daemon=True)
        for guest, connection in recipients:
            self.endpoint.send_snapshot(connection, self._snapshot_being_encoded)
            for update in (self._sent_generation, self._sent_run_state, self._ack_for(guest)):
                self.endpoint.send([connection], update)
            self._subscribers.add(connection)


def _describe_error(error: BaseException) -> str:
    """Return the reason to give a guest for an error, short enough to fit in a message."""
    if isinstance(error, MemoryError):
        return "the host has too little free memory for that"
    return str(error)[:MAX_TEXT_LENGTH]
