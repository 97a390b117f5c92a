"""A guest's board. It carries out the host's orders, and shows its own edits ahead of them."""

import collections
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import replace

from glife.core import Cells, toggled
from glife.engine import Edit
from glife.engine.speed import Pace
from glife.sharing import protocol
from glife.sharing.client import Client
from glife.sharing.host_board import WATCHERS_REFUSAL
from glife.sharing.invitations import tidy
from glife.sharing.protocol import (
    Board,
    Check,
    Done,
    Halted,
    Made,
    Order,
    Reached,
    Run,
    Speed,
    Sync,
    Tempo,
    Wish,
)
from glife.sharing.replica import Table, agrees
from glife.system import GlifeError, InputError, notice

LAGGING_FROM = 1.0  # Seconds.
SKIPPING_FROM = 5.0  # Seconds behind, at which a fresh board is quicker.

_LEAST_STEP = 0.002  # Seconds.


class BoardGuest:
    """`refused` hears why a wish was not granted, or why a run has stopped."""

    def __init__(
        self, table: Table, wire: Client, pace: Pace, refused: Callable[[str], None]
    ) -> None:
        self.wire, self.running, self.ended = wire, False, ""
        self.undo_names = "", ""
        self.awaits_the_board = True
        self._table, self._pace, self._refused = table, pace, refused
        self._orders: collections.deque[tuple[Order, float]] = collections.deque()
        self._pending: dict[int, Edit | Wish] = {}  # By number, until they are done.
        self._stroke: tuple[Edit, str] | None = None  # Not yet sent.
        self._foreseen: list[Cells] = []  # The flips that show the pending edits.
        self._tempo, self._level, self._stepping = Tempo(False, pace.level), pace.level, False
        self._loading_cost = 0.0

    @property
    def settled(self) -> bool:
        """Whether all that was asked for has been done."""
        return not (self._pending or self._stroke or self._stepping or self.awaits_the_board)

    @property
    def lag(self) -> float:
        """The seconds that the oldest order has waited."""
        return time.monotonic() - self._orders[0][1] if self._orders else 0.0

    @property
    def rest(self) -> float:
        """Seconds until `tick` has something to do, unless the wire wakes."""
        wire, changed = self.wire, self._pace.level != self._level
        busy = self._orders or wire.orders or self._stroke or changed or wire.ended
        return 0.0 if busy and not self.ended else math.inf

    def paint(self, edit: Edit, name: str) -> None:
        self._require_a_say()
        protocol.require_travel(edit)
        earlier = self._stroke[0] if self._stroke and not edit.cleared else None
        # A mouse may give a thousand parts a second, so a frame's are sent as one.
        whole = earlier.followed_by(edit) if earlier and earlier.id == edit.id else edit
        if whole is edit or not protocol.can_travel(whole):
            self._send_the_stroke()
            whole = edit
        self._foresee(edit)
        self._stroke = whole, name

    def ask(self, wish: Wish) -> None:
        if not isinstance(wish, Sync):
            self._require_a_say()
        self._send_the_stroke()
        self._pending[self.wire.ask(wish)] = wish
        if isinstance(wish, Run):
            self.running = wish.running

    def tick(self, budget: float) -> None:
        if self.ended:
            return
        ended, deadline = self.wire.ended, time.monotonic() + budget
        self._send_the_stroke()
        if self._pace.level != self._level:
            wish = Speed(self._pace.level)
            self._pending[self.wire.ask(wish)] = wish
        self._take_in()
        try:
            if self._orders:
                self._lift()
                while self._orders and self._obey(deadline) and time.monotonic() < deadline:
                    pass
                for edit in self._pending_edits():
                    self._foresee(edit)
        except (GlifeError, MemoryError) as error:
            self._orders.clear()
            ended = str(error) or "this computer has too little free memory for the board"
        if not any(isinstance(wish, Run | Speed) for wish in self._pending.values()):
            self.running = self._tempo.running
            self._pace.change(self._tempo.level - self._pace.level)
        self._level = self._pace.level
        if self.lag > max(SKIPPING_FROM, 10 * self._loading_cost):
            self._ask_for_the_board()
        if ended and not self._orders:
            self.close(ended)

    def close(self, why: str = "you have left") -> None:
        """What was drawn here and never answered stays on this copy of the board."""
        if self.ended:
            return
        self._send_the_stroke()
        self.running, self.ended = False, why
        self.wire.close()
        self._lift()
        engine = self._table.engine
        for edit in self._pending_edits():
            self._table.make(replace(edit, generation=engine.generation), edit.flips_in(engine))
        self._pending.clear()

    def _require_a_say(self) -> None:
        if self.wire.watching:
            raise InputError(WATCHERS_REFUSAL)

    def _send_the_stroke(self) -> None:
        if self._stroke:
            table = self._table
            parcel = protocol.stroke_of(*self._stroke, table.edition if table.by_eye else None)
            self._pending[self.wire.ask(parcel)] = self._stroke[0]
            self._stroke = None

    def _pending_edits(self) -> list[Edit]:
        edits: list[Edit] = []
        for edit in self._pending.values():
            if isinstance(edit, Edit) and edit.drawn.highest < self._table.engine.rule.states:
                edits.append(edits.pop().followed_by(edit) if edits and not edit.cleared else edit)
        return edits

    def _stop_showing_pending_edits(self) -> None:
        """The host will refuse them, and that answer is still waited for."""
        self._pending |= {n: Sync() for n, wish in self._pending.items() if isinstance(wish, Edit)}

    def _foresee(self, edit: Edit) -> None:
        engine = self._table.engine
        if flips := edit.flips_in(engine):
            engine.flip(flips)
            self._foreseen.append(flips)

    def _lift(self) -> None:
        """Back to the cells as the host has ordered them."""
        foreseen, self._foreseen = self._foreseen, []
        if foreseen:
            self._table.engine.flip(toggled(foreseen))

    def _take_in(self) -> None:
        for _ in range(len(self.wire.orders)):
            order, came = self.wire.orders.popleft()
            if isinstance(order, Tempo):
                self._tempo = order
            elif isinstance(order, Board):  # It makes all but the answers needless.
                answers = [kept for kept in self._orders if isinstance(kept[0], Done | Halted)]
                self._orders = collections.deque([(order, came), *answers])
            else:
                self._orders.append((order, came))

    def _obey(self, deadline: float) -> bool:
        """Work on the oldest order. False if it is not finished."""
        order, engine = self._orders[0][0], self._table.engine
        match order:
            case Reached():
                return self._run(deadline)
            case Board():
                started = time.monotonic()
                if self._table.by_eye and order.edition != self._table.edition:
                    self._stop_showing_pending_edits()
                self._table.take_up(protocol.snapshot_in(order, self.wire.memory), order.edition)
                self.awaits_the_board, self._loading_cost = False, time.monotonic() - started
            case Made(author, stroke):
                edit = protocol.edit_in(stroke, author, engine)
                if edit.drawn.highest >= engine.rule.states:
                    raise protocol.MalformedError("the host sent states that the rule lacks")
                self._table.make(edit, edit.flips_in(engine))
            case Check() if not (self.awaits_the_board or agrees(engine, order)):
                notice("the cells here differed from the host's, so they are being fetched again")
                self._ask_for_the_board()
            case Done(number, refusal, undo, redo):
                self._pending = {n: wish for n, wish in self._pending.items() if n > number}
                self.undo_names = tidy(undo), tidy(redo)
                if refusal:
                    self._refused(tidy(refusal))
            case Halted(reason):
                self._refused(tidy(reason))
        self._orders.popleft()
        return True

    def _run(self, deadline: float) -> bool:
        """Straight for the last generation before any other order, since long steps are faster."""
        engine, orders = self._table.engine, self._orders
        *_, last = itertools.takewhile(lambda order: isinstance(order[0], Reached), orders)
        assert isinstance(last[0], Reached)
        if (behind := int(last[0].generation) - engine.generation) > 0:
            self._table.advance(behind, max(deadline - time.monotonic(), _LEAST_STEP))
        while orders and isinstance(order := orders[0][0], Reached):
            if int(order.generation) > engine.generation:
                return False
            self._stepping = order.stepping
            orders.popleft()
        return True

    def _ask_for_the_board(self) -> None:
        if not self.awaits_the_board:
            self.awaits_the_board = True
            self.wire.ask_for_the_board()
