"""Taking the census on a thread, and again whenever the cells have changed."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from glife.analysis import Census
from glife.analysis.objects import census_of, require_countable
from glife.core import Rect, Snapshot
from glife.editor.document import Document
from glife.editor.history import Position
from glife.editor.jobs import Errand, Job, Jobs, fraction_callback
from glife.editor.messages import explained
from glife.system import GlifeError, Work, finish

_CONTEXT = 128  # Cells round a selection, so that what lies across its edge is seen whole.
_READ_AT_ONCE = 2**26  # Bytes. More would stall the window, so it is read only when asked for.
_PAUSE = 0.15  # Seconds without a change, before a recount.
_LEAST_GAP = 1.0  # Seconds between counts while it runs,
_GAP_IN_COUNTS = 3  # and times the length of the last.
_PROGRESS_EVERY = 0.1  # Seconds.


class Subject(NamedTuple):
    """All that a census depends on."""

    document: Document
    position: Position
    region: Rect | None


class CensusTaker:
    """`result` is the last census, of `counted`. `problem` says why there is none."""

    def __init__(self, jobs: Jobs, wake: Callable[[], object]) -> None:
        self._jobs, self._wake = jobs, wake
        self.open = self.of_selection = False
        self.result: Census | None = None
        self.problem = ""
        self.counted: Subject | None = None
        self._subject: Subject | None = None  # What is shown now.
        self._counting: tuple[Subject, Errand[Census], float] | None = None  # And since when.
        self._due = self._rested = 0.0  # Times for the next count: if paused, and if running.
        self._asked = False

    @property
    def counting(self) -> bool:
        return self._counting is not None

    @property
    def share(self) -> float | None:
        return self._counting[1].share if self._counting else None

    @property
    def stale(self) -> bool:
        return self.counted != self._subject

    @property
    def waits_to_be_asked(self) -> bool:
        """Whether it is out of date, and will stay so until `count_again`."""
        return self.stale and not (self.counting or self._asked or self._is_quick_to_read)

    @property
    def rest(self) -> float:
        """Seconds until there may be news."""
        idle = not self.open or (not self.counting and (not self.stale or self.waits_to_be_asked))
        return math.inf if idle else _PROGRESS_EVERY

    def toggle(self, *, selected: bool) -> None:
        self.open, self.of_selection, self._asked = not self.open, selected, True
        if not self.open:
            self.forget()

    def set_scope(self, *, selection_only: bool) -> None:
        """Count only the selection, while there is one, or else everything."""
        self.of_selection = selection_only

    def count_again(self) -> None:
        self._asked = True

    def forget(self) -> None:
        self._stop()
        self.result, self.problem, self.counted, self._subject = None, "", None, None

    def tick(
        self, document: Document, selection: Rect | None, *, running: bool, busy: bool
    ) -> None:
        """It begins nothing while the editor is `busy`."""
        if not self.open:
            return
        now = time.monotonic()
        if self._subject and self._subject.document is not document:
            self.forget()
            self._asked = True
        subject = Subject(
            document, document.timeline.position, selection if self.of_selection else None
        )
        if subject != self._subject:
            self._subject, self._due = subject, now + _PAUSE
        if self._counting and self._counting[1].outcome.done():
            self._collect(now)
        elif self._counting and self._counting[0] != subject and not running:
            self._stop()
        if self.counting or not self.stale:
            self._asked = False
        elif not busy:
            due = now >= (self._rested if running else self._due)
            if self._asked or (due and self._is_quick_to_read):
                self._begin(subject)

    @property
    def _is_quick_to_read(self) -> bool:
        if not (subject := self._subject):
            return False
        area = subject.region.width * subject.region.height if subject.region else math.inf
        return area <= 8 * _READ_AT_ONCE or subject.document.engine.saves_within(_READ_AT_ONCE)

    def _begin(self, subject: Subject) -> None:
        self._asked = False
        if self._is_quick_to_read:
            finish(self._reading(subject))
        else:
            self._jobs.start(Job("Reading the cells", self._reading(subject)))

    def _reading(self, subject: Subject) -> Work[None]:
        document, _, region = subject
        engine, since = document.engine, time.monotonic()
        around = region and region.grown(_CONTEXT)
        if around and engine.topology.kind != "plane" and not engine.topology.rect.contains(around):
            around = None  # Its surroundings are across the board.
        try:
            require_countable(engine.rule)
            universe: Snapshot = yield from document.holding(engine.saving(around))
        except (GlifeError, MemoryError) as error:
            self._fail(subject, error)
            return
        errand = Errand(
            lambda on_progress: census_of(universe, fraction_callback(on_progress), region)
        )
        errand.outcome.add_done_callback(lambda _: self._wake())
        self._counting = subject, errand, since

    def _collect(self, now: float) -> None:
        assert self._counting is not None
        (subject, errand, since), self._counting = self._counting, None
        self._rested = now + max(_LEAST_GAP, _GAP_IN_COUNTS * (now - since))
        try:
            self.result, self.problem, self.counted = errand.outcome.result(), "", subject
        except (GlifeError, MemoryError) as error:
            self._fail(subject, error)

    def _fail(self, subject: Subject, error: Exception) -> None:
        self.result, self.problem, self.counted = None, explained(error), subject

    def _stop(self) -> None:
        if self._counting:
            self._counting[1].cancel()
            self._counting = None
