"""A guest's side of a shared board, which follows the host's updates.

The guest keeps a *replica*, its own copy of the host's board. It sends *requests* to edit or run
the board, which the host acknowledges, and it applies the host's *updates* in order. A *snapshot*
is an update that holds the whole board. A *tick* is one short turn of this work, and its
`deadline` is the `time.monotonic` time at which it should end.

The guest's own edits are *predicted*: the replica shows them at once, before the host has answered.
Predictions are taken back before any update is applied, and made again afterwards for the edits
that are still unacknowledged.
"""

import collections
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import replace

from glife.core import Cells, xor_states
from glife.engine import Edit
from glife.engine.speed import SpeedController
from glife.sharing import serialization
from glife.sharing.client import Client, ReceivedUpdate
from glife.sharing.host_board import WATCHER_REFUSAL, UnsentEdit
from glife.sharing.invitations import sanitise_text
from glife.sharing.protocol import (
    Ack,
    BoardSnapshot,
    Checksum,
    EditApplied,
    GenerationReached,
    Request,
    RunHalted,
    RunState,
    SetRunning,
    SetSpeed,
    Sync,
)
from glife.sharing.replica import Replica, matches_checksum
from glife.system import GlifeError, InputError, log_warning

LAG_WARNING_SECONDS = 1.0  # The user is warned once an update has waited this long to be applied.
# A guest asks for a snapshot, which is quicker than catching up, once its lag exceeds both this
# many seconds and this multiple of the time that the last snapshot took to load.
REFETCH_LAG_SECONDS = 5.0
_REFETCH_LOAD_TIME_FACTOR = 10

# The least time that the engine is given to run, even if the tick has used up its budget.
_MIN_ADVANCE_SECONDS = 0.002


class BoardGuest:
    """A guest's controller, which keeps its replica in step with the host and sends its requests.

    `speed_controller` holds the playback speed, and works out how many generations are due.
    `on_error` is called with the reason when the host refuses a request, or when an error stops
    the host's run.
    """

    def __init__(
        self,
        replica: Replica,
        client: Client,
        speed_controller: SpeedController,
        on_error: Callable[[str], None],
    ) -> None:
        self.endpoint = client  # This guest's endpoint.
        self.running = False
        self.end_reason = ""  # Why the sharing is over, once it is.
        self.undo_names = "", ""  # The edits that this guest's Undo and Redo would act on.
        self.awaits_snapshot = True  # Whether a snapshot of the whole board is on its way.
        self._replica = replica
        self._speed_controller = speed_controller
        self._on_error = on_error
        self._updates: collections.deque[ReceivedUpdate] = collections.deque()  # Not yet applied.
        self._unacknowledged: dict[int, Edit | Request] = {}  # By sequence number.
        self._unsent_edit: UnsentEdit | None = None
        self._predicted_flips: list[Cells] = []
        self._host_run_state = RunState(False, speed_controller.level)
        self._host_is_stepping = False
        # If the controller's level differs from this, the user has changed it.
        self._last_speed_level = speed_controller.level
        self._snapshot_load_seconds = 0.0

    @property
    def requests_done(self) -> bool:
        """Whether this guest waits for nothing: no acknowledgement, end of a step or snapshot."""
        return not (
            self._unacknowledged
            or self._unsent_edit
            or self._host_is_stepping
            or self.awaits_snapshot
        )

    @property
    def lag_seconds(self) -> float:
        """The seconds that the oldest unapplied update has waited."""
        return time.monotonic() - self._updates[0].received_at if self._updates else 0.0

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do, unless a message arrives first."""
        has_updates = self._updates or self.endpoint.updates
        has_requests = self._unsent_edit or self._speed_controller.level != self._last_speed_level
        has_work = has_updates or has_requests or self.endpoint.end_reason
        return 0.0 if has_work and not self.end_reason else math.inf

    def submit_edit(self, edit: Edit, undo_name: str) -> None:
        """Show this user's edit at once, and send it to the host by the next tick.

        `undo_name` is what the Undo command will call the edit, such as "Pencil". Until it is sent,
        the edit is the *unsent edit*, into which later parts of the same mouse drag are merged.
        """
        self._require_not_watcher()
        serialization.require_fits_in_message(edit)
        merged = self._merge_with_unsent(edit)
        if merged is None:
            self._flush_edit()
            merged = edit
        self._predict(edit)
        self._unsent_edit = UnsentEdit(merged, undo_name)

    def submit_request(self, request: Request) -> None:
        """Send a request to the host, after any edit that is still unsent."""
        if not isinstance(request, Sync):
            self._require_not_watcher()
        self._flush_edit()
        self._send_request(request)
        if isinstance(request, SetRunning):
            self.running = request.running

    def tick(self, budget_seconds: float) -> None:
        """Send what the user has done, and apply the host's updates for about this long."""
        if self.end_reason:
            return
        # This is read before the updates are collected, so that none comes after it and is missed.
        end_reason = self.endpoint.end_reason
        deadline = time.monotonic() + budget_seconds
        self._flush_edit()
        if self._speed_controller.level != self._last_speed_level:
            self._send_request(SetSpeed(self._speed_controller.level))
        self._collect_updates()
        try:
            self._apply_updates(deadline)
        except (GlifeError, MemoryError) as error:
            self._updates.clear()
            end_reason = str(error) or "this computer has too little free memory for the board"
        self._follow_run_state()
        max_lag = max(REFETCH_LAG_SECONDS, _REFETCH_LOAD_TIME_FACTOR * self._snapshot_load_seconds)
        if self.lag_seconds > max_lag:
            self._request_snapshot()
        if end_reason and not self._updates:
            self.close(end_reason)

    def close(self, reason: str = "you have left") -> None:
        """Leave the board, and keep `reason` as the explanation of why the sharing is over.

        Edits that the host never acknowledged stay on this copy of the board.
        """
        if self.end_reason:
            return
        self._flush_edit()
        self.running = False
        self.end_reason = reason
        self.endpoint.close()
        self._revert_predictions()
        engine = self._replica.engine
        for edit in self._unacknowledged_edits():
            self._replica.apply_edit(
                replace(edit, generation=engine.generation), edit.cells_to_flip(engine)
            )
        self._unacknowledged.clear()

    # Sending requests.

    def _require_not_watcher(self) -> None:
        """Raise InputError if the host has made this guest read-only."""
        if self.endpoint.is_watcher:
            raise InputError(WATCHER_REFUSAL)

    def _send_request(self, request: Request) -> None:
        """Send a request, and keep it until the host acknowledges it."""
        sequence_number = self.endpoint.send_request(request)
        self._unacknowledged[sequence_number] = request

    def _merge_with_unsent(self, edit: Edit) -> Edit | None:
        """Return the unsent edit merged with `edit`, or None if they must be sent separately."""
        if not (self._unsent_edit and self._unsent_edit.is_continued_by(edit)):
            return None
        merged = self._unsent_edit.edit.merged_with(edit)
        return merged if serialization.fits_in_message(merged) else None

    def _flush_edit(self) -> None:
        """Send the unsent edit, if there is one."""
        if not self._unsent_edit:
            return
        edit, undo_name = self._unsent_edit
        epoch = self._replica.epoch if self._replica.is_interactive else None
        sequence_number = self.endpoint.send_request(
            serialization.encode_edit(edit, undo_name, epoch)
        )
        self._unacknowledged[sequence_number] = edit
        self._unsent_edit = None

    def _request_snapshot(self) -> None:
        """Ask the host for the whole board, unless it is already on its way."""
        if not self.awaits_snapshot:
            self.awaits_snapshot = True
            self.endpoint.request_snapshot()

    # Predicting this guest's own edits.

    def _unacknowledged_edits(self) -> list[Edit]:
        """Return the unacknowledged edits, merged, without any that draw states the rule lacks."""
        edits: list[Edit] = []
        for edit in self._unacknowledged.values():
            if (
                not isinstance(edit, Edit)
                or edit.drawn.max_state >= self._replica.engine.rule.states
            ):
                continue
            if edits and not edit.erased_rect:
                edits[-1] = edits[-1].merged_with(edit)
            else:
                edits.append(edit)
        return edits

    def _predict(self, edit: Edit) -> None:
        """Show an edit before the host has applied it, and record the change so as to revert it."""
        engine = self._replica.engine
        flips = edit.cells_to_flip(engine)
        if flips:
            engine.flip(flips)
            self._predicted_flips.append(flips)

    def _revert_predictions(self) -> None:
        """Put the cells back as the host's updates left them."""
        predicted = self._predicted_flips
        self._predicted_flips = []
        if predicted:
            self._replica.engine.flip(xor_states(predicted))

    def _stop_predicting_edits(self) -> None:
        """Stop showing the unacknowledged edits, which were for a pattern that has been replaced.

        The host is going to refuse them, and its answers are still awaited.
        """
        for sequence_number, request in self._unacknowledged.items():
            if isinstance(request, Edit):
                self._unacknowledged[sequence_number] = Sync()

    # Applying the host's updates.

    def _collect_updates(self) -> None:
        """Move the updates that have arrived from the network client's queue to this object's."""
        for _ in range(len(self.endpoint.updates)):
            received = self.endpoint.updates.popleft()
            if isinstance(received.update, RunState):
                self._host_run_state = received.update
            elif isinstance(received.update, BoardSnapshot):
                # A snapshot supersedes all earlier updates but the answers to requests.
                answers = [old for old in self._updates if isinstance(old.update, Ack | RunHalted)]
                self._updates = collections.deque([received, *answers])
            else:
                self._updates.append(received)

    def _apply_updates(self, deadline: float) -> None:
        """Revert the predictions, apply updates until the deadline, and then predict again."""
        if not self._updates:
            return
        self._revert_predictions()
        while self._updates:
            is_finished = self._apply_next_update(deadline)
            if not is_finished or time.monotonic() >= deadline:
                break
        for edit in self._unacknowledged_edits():
            self._predict(edit)

    def _apply_next_update(self, deadline: float) -> bool:
        """Work on the oldest update, and return whether it was finished."""
        update = self._updates[0].update
        engine = self._replica.engine
        match update:
            case GenerationReached():
                return self._advance_to_host(deadline)
            case BoardSnapshot():
                self._load_snapshot(update)
            case EditApplied(author, serialized):
                edit = serialization.decode_edit(serialized, author, engine)
                if edit.drawn.max_state >= engine.rule.states:
                    raise serialization.MalformedMessageError(
                        "the host sent states that the rule lacks"
                    )
                self._replica.apply_edit(edit, edit.cells_to_flip(engine))
            case Checksum() if not (self.awaits_snapshot or matches_checksum(engine, update)):
                log_warning(
                    "the cells here differed from the host's, so they are being fetched again"
                )
                self._request_snapshot()
            case Ack():
                self._handle_ack(update)
            case RunHalted(reason):
                self._on_error(sanitise_text(reason))
        self._updates.popleft()
        return True

    def _advance_to_host(self, deadline: float) -> bool:
        """Run the replica towards the `GenerationReached` updates at the head of the queue.

        Return whether it reached all of them. The engine heads straight for the last one, since
        long steps are faster.
        """
        engine = self._replica.engine
        updates = (received.update for received in self._updates)
        leading = itertools.takewhile(lambda update: isinstance(update, GenerationReached), updates)
        targets = [update for update in leading if isinstance(update, GenerationReached)]
        generations_behind = int(targets[-1].generation) - engine.generation
        if generations_behind > 0:
            seconds = max(deadline - time.monotonic(), _MIN_ADVANCE_SECONDS)
            self._replica.advance(generations_behind, seconds)
        for target in targets:
            if int(target.generation) > engine.generation:
                return False
            self._host_is_stepping = target.is_stepping
            self._updates.popleft()
        return True

    def _load_snapshot(self, message: BoardSnapshot) -> None:
        """Replace the replica's board with the host's, and note how long that took."""
        started = time.monotonic()
        if self._replica.is_interactive and message.epoch != self._replica.epoch:
            self._stop_predicting_edits()
        snapshot = serialization.decode_snapshot(message, self.endpoint.memory)
        self._replica.load_snapshot(snapshot, message.epoch)
        self.awaits_snapshot = False
        self._snapshot_load_seconds = time.monotonic() - started

    def _handle_ack(self, ack: Ack) -> None:
        """Drop the requests that the host has answered, and report any refusal."""
        self._unacknowledged = {
            sequence_number: request
            for sequence_number, request in self._unacknowledged.items()
            if sequence_number > ack.sequence_number
        }
        self.undo_names = sanitise_text(ack.undo_name), sanitise_text(ack.redo_name)
        if ack.refusal:
            self._on_error(sanitise_text(ack.refusal))

    def _follow_run_state(self) -> None:
        """Copy the host's speed and whether it runs, unless this guest has asked to change them."""
        requests = self._unacknowledged.values()
        if not any(isinstance(request, SetRunning | SetSpeed) for request in requests):
            self.running = self._host_run_state.running
            self._speed_controller.change_level(
                self._host_run_state.speed_level - self._speed_controller.level
            )
        self._last_speed_level = self._speed_controller.level
