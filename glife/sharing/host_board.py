"""The host's board. It runs, grants wishes as they come, and tells every guest in that order."""

import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

from glife.core import Cells
from glife.engine import Edit
from glife.engine.protocol import WrongCellsError
from glife.engine.speed import Pace
from glife.sharing import protocol
from glife.sharing.protocol import (
    HOST,
    Done,
    Halted,
    Made,
    Reach,
    Reached,
    Run,
    Speed,
    Step,
    Stroke,
    Sync,
    Tempo,
    Undo,
    Wish,
    encode,
)
from glife.sharing.replica import Deed, Ledger, Table, check_of
from glife.sharing.server import Line, Member, Server
from glife.system import GlifeError, InputError
from glife.system.tasks import on_a_thread

HOSTS_RIGHT = "only the host changes the rule, the board or the past"
WATCHERS_REFUSAL = "you are a watcher; the host can let you take part"
CHECK_EVERY = 2.0  # Seconds, at least.

_FRAME = 1 / 60  # The least time between reports of the generation.
_CHECKS_SHARE, _BOARDS_SHARE = 0.02, 0.25  # Of the host's time, at most.
_CHEAP = 0.01  # Seconds, for a check that can go with every Sync.
_SHORT_OF_MEMORY = "the host has too little free memory for that"


class BoardHost:
    """`refused` hears why a run has stopped. The host's own wishes raise their errors."""

    def __init__(
        self, table: Table, wire: Server, pace: Pace, refused: Callable[[str], None]
    ) -> None:
        self.wire, self.running, self.ended = wire, False, ""
        self._table, self._pace, self._refused = table, pace, refused
        self._goal = 0  # The generation to step to.
        self._ledgers: defaultdict[int, Ledger] = defaultdict(Ledger)
        self._current: set[Line] = set()  # Those that have the board, and get the orders.
        self._mark, self._generation = table.mark, table.engine.generation
        self._reached, self._tempo = self._progress, Tempo(False, pace.level)
        self._stroke: tuple[Edit, str] | None = None  # The host's own, not yet told.
        self._packing: Future[bytes] | None = None
        self._ran_at = self._reached_at = self._checked_at = self._next_board = time.monotonic()
        self._check_cost = 0.0

    @property
    def settled(self) -> bool:
        """Whether all that was asked for has been done."""
        return self._goal <= self._table.engine.generation

    @property
    def undo_names(self) -> tuple[str, str]:
        return self._ledgers[HOST].names

    @property
    def rest(self) -> float:
        """Seconds until `tick` has something to do, unless the wire wakes."""
        if self.ended:
            return math.inf
        if not self.settled or self._stroke or self._has_jumped:
            return 0.0
        if any(member.inbox and self._is_ready(member) for member in self.wire.members):
            return 0.0
        now, times = time.monotonic(), [self._pace.wait if self.running else math.inf]
        if self._current:
            times.append(self._next_check - now)
            if self._progress != self._reached or self._tempo.level != self._pace.level:
                times.append(self._reached_at + _FRAME - now)
        if self._waiting():
            times.append(max(self._next_board - now, _FRAME))
        return max(0.0, min(times))

    def paint(self, edit: Edit, name: str) -> None:
        self._notice_a_jump()
        self._draw(HOST, replace(edit, author=str(HOST)), name)

    def ask(self, wish: Wish) -> None:
        self._notice_a_jump()
        self._grant(HOST, wish)

    def tick(self, budget: float) -> None:
        if self.ended:
            return
        started = time.monotonic()
        self._notice_a_jump()
        self._serve_boards()
        for member, ask in self.wire.wishes(self._is_ready):
            self._answer(member, ask.wish)
            if time.monotonic() > started + budget:
                break
        self._run(max(started + budget - time.monotonic(), budget / 4))
        self._notice_a_jump()
        moving = self.running or not self.settled
        if self._stroke or not moving or time.monotonic() >= self._reached_at + _FRAME:
            self._catch_guests_up()
        self._tell_the_tempo()
        if self._current and time.monotonic() >= self._next_check:
            self._check(self._current)
            self._checked_at = time.monotonic()

    def close(self) -> None:
        if self.ended:
            return
        self.running, self._goal, self.ended = False, 0, "the host has stopped sharing"
        with contextlib.closing(self.wire):
            self._notice_a_jump()
            self._catch_guests_up()
            self._next_board = 0.0
            self._serve_boards()

    def _is_ready(self, member: Member) -> bool:
        """A wish waits until its guest has the board, so that the answer comes after that."""
        return member.line is None or member.line in self._current

    def _answer(self, member: Member, wish: Wish) -> None:
        refusal = ""
        try:
            if isinstance(wish, Sync):
                if member.line and self._check_cost < _CHEAP:
                    self._check({member.line})
            elif member.watcher:
                refusal = WATCHERS_REFUSAL
            else:
                self._grant(member.number, wish)
        except protocol.MalformedError as error:
            self.wire.drop(member, f"the host has dropped you: {error}")
        except (GlifeError, MemoryError) as error:
            refusal = _in_words(error)
        self._catch_guests_up()
        self._tell_the_tempo()
        if member.line in self._current:
            self.wire.send([member.line], self._done(member, refusal))

    def _done(self, member: Member, refusal: str = "") -> Done:
        return Done(member.done, refusal, *self._ledgers[member.number].names)

    def _grant(self, author: int, wish: Wish) -> None:
        engine = self._table.engine
        match wish:
            case Stroke() if wish.edition not in (None, self._table.edition):
                raise InputError("that edit was for a pattern which is no longer on the board")
            case Stroke():
                self._draw(author, protocol.edit_in(wish, author, engine), wish.name, wish)
            case Undo(redo):
                self._take_back(author, redo=redo)
            case Step(generations):
                self.running = False
                self._goal = max(self._goal, engine.generation) + int(generations)
            case Reach(generation) if int(generation) < engine.generation:
                raise InputError(f"that generation has gone by, and {HOSTS_RIGHT}")
            case Reach(generation):
                self.running, self._goal = False, int(generation)
            case Run(running):
                if running and not self.running:
                    self._pace.restart()
                    self._ran_at = time.monotonic()
                self.running, self._goal = running, 0
            case Speed(level):
                self._pace.change(level - self._pace.level)
            case _:
                raise InputError("this is a board, and no duel")

    def _draw(self, author: int, edit: Edit, name: str, stroke: Stroke | None = None) -> None:
        engine = self._table.engine
        if edit.drawn.highest >= engine.rule.states:
            raise InputError(f"that has states which {engine.rule} lacks")
        if flips := edit.flips_in(engine):
            deed = Deed.about_to_be(edit, name or "Edit", flips, engine)
            self._make(edit, flips, deed.name, stroke)
            self._ledgers[author].enter(deed)

    def _take_back(self, author: int, *, redo: bool) -> None:
        engine, ledger = self._table.engine, self._ledgers[author]
        source, target = (ledger.undone, ledger.done) if redo else (ledger.done, ledger.undone)
        if not source:
            raise InputError(f"you have no edit to {'redo' if redo else 'undo'}")
        edit, name = source[-1].opposite(engine, str(author)), source[-1].name
        if not (flips := edit.flips_in(engine)):
            source.pop()
            raise InputError(f"the cells of that edit ({name}) have all changed since")
        deed = Deed.about_to_be(edit, name, flips, engine)
        self._make(edit, flips, name)
        source.pop()
        target.append(deed)

    def _make(self, edit: Edit, flips: Cells, name: str, stroke: Stroke | None = None) -> None:
        earlier = self._stroke[0] if self._stroke else None
        if stroke or edit.cleared or not earlier or earlier.id != edit.id:
            self._catch_guests_up()
            earlier = None
        self._table.make(edit, flips)
        self._mark = self._table.mark
        if stroke:
            self.wire.send(self._current, Made(int(edit.author), stroke))
        else:  # A mouse may give a thousand parts a second, so a frame's are sent as one.
            self._stroke = earlier.followed_by(edit) if earlier else edit, name

    def _run(self, seconds: float) -> None:
        engine, now = self._table.engine, time.monotonic()
        passed, self._ran_at = now - self._ran_at, now
        due = self._pace.due(passed) if self.running else self._goal - engine.generation
        if due <= 0:
            return
        self._tell_the_stroke()
        try:
            done = self._table.advance(due, seconds)
        except (GlifeError, MemoryError) as error:
            self.running, self._goal = False, 0
            self.wire.send(self._current, Halted(_in_words(error)))
            if isinstance(error, WrongCellsError):  # No later edit could be trusted either.
                raise
            self._refused(_in_words(error))
        else:
            if self.running:
                self._pace.paid(done)

    @property
    def _has_jumped(self) -> bool:
        table = self._table
        return table.mark is not self._mark or table.engine.generation < self._generation

    def _notice_a_jump(self) -> None:
        """After a new rule, board or pattern, or a move in the past, no order would lead here."""
        generation = self._table.engine.generation
        if self._has_jumped:
            self._current.clear()
            self._ledgers.clear()
            if generation < self._generation:
                self.running, self._goal = False, 0
        self._mark, self._generation = self._table.mark, generation

    @property
    def _progress(self) -> Reached:
        return Reached(str(self._table.engine.generation), not self.settled)

    def _catch_guests_up(self) -> None:
        self._tell_the_stroke()
        if (progress := self._progress) != self._reached:
            self._reached, self._reached_at = progress, time.monotonic()
            self.wire.send(self._current, progress)

    def _tell_the_stroke(self) -> None:
        stroke, self._stroke = self._stroke, None
        if stroke and not protocol.can_travel(stroke[0]):
            self._current.clear()
        elif stroke and self._current:
            self.wire.send(self._current, Made(int(stroke[0].author), protocol.stroke_of(*stroke)))

    def _tell_the_tempo(self) -> None:
        if (tempo := Tempo(self.running, self._pace.level)) != self._tempo:
            self._tempo = tempo
            self.wire.send(self._current, tempo)

    @property
    def _next_check(self) -> float:
        return self._checked_at + max(CHECK_EVERY, self._check_cost / _CHECKS_SHARE)

    def _check(self, lines: set[Line]) -> None:
        self._catch_guests_up()
        started = time.monotonic()
        self.wire.send(lines & self._current, check_of(self._table.engine))
        self._check_cost = time.monotonic() - started

    def _waiting(self) -> list[tuple[Member, Line]]:
        return [
            (member, line)
            for member in self.wire.members
            if (line := member.line) and (line.wants_board or line not in self._current)
        ]

    def _serve_boards(self) -> None:
        members, started = self.wire.members, time.monotonic()
        self._current &= {member.line for member in members}
        for number in self._ledgers.keys() - {HOST, *(m.number for m in members if not m.gone)}:
            del self._ledgers[number]
        if self._packing and not self._packing.done():
            return
        self._packing = None
        waiting = [(member, line) for member, line in self._waiting() if not line.board_on_its_way]
        if not waiting or started < self._next_board:
            return
        self._catch_guests_up()
        try:
            snapshot, edition = self._table.snapshot(), self._table.edition
        except (GlifeError, MemoryError) as error:
            for member, _ in waiting:
                self.wire.drop(member, f"the host cannot send the board: {_in_words(error)}")
            return
        self._next_board = started + (time.monotonic() - started) / _BOARDS_SHARE
        self._packing = on_a_thread(
            lambda: encode(protocol.board_of(snapshot, edition)), "pack", daemon=True
        )
        for member, line in waiting:
            self.wire.send_board(line, self._packing)
            for news in (self._reached, self._tempo, self._done(member)):
                self.wire.send([line], news)
            self._current.add(line)


def _in_words(error: BaseException) -> str:
    return _SHORT_OF_MEMORY if isinstance(error, MemoryError) else str(error)[:1000]
