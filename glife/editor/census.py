"""The editor's census: counting in the background, touring the objects, and Run Until Settled."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.analysis import Census, CensusObject
from glife.analysis.objects import census_of, require_countable
from glife.analysis.objects.api import settling_of
from glife.analysis.objects.results import ON_COURSE, boxes_of
from glife.analysis.objects.settling import LONGEST_WAIT, PROBE, is_quiet, next_stride
from glife.core import Rect, Snapshot, Topology
from glife.editor.document import Document
from glife.editor.jobs import BackgroundTask, Job, Jobs, in_background
from glife.editor.messages import Messages, explained
from glife.editor.timeline import Position
from glife.editor.viewport import Viewport
from glife.system import GlifeError, Work, finish

_CONTEXT = 128  # Cells round a selection, so that what lies across its edge is seen whole.
_READ_AT_ONCE = 2**26  # Bytes. More would stall the window, so it is read only when asked for.
_PAUSE = 0.15  # Seconds without a change, before a recount.
_LEAST_GAP = 1.0  # Seconds between counts while it runs,
_GAP_IN_COUNTS = 3  # and times the length of the last.
_PROGRESS_EVERY = 0.1  # Seconds.

ACTIVE = "active"  # In place of an apgcode.

Boxes = NDArray[np.float64]  # Rows of centre x, centre y and longer side.

_LEAST_MARGIN = 14  # Cells in view round what is flown to.


class Subject(NamedTuple):
    """All that a census depends on."""

    document: Document
    position: Position
    region: Rect | None


class BackgroundCensus:
    """`result` is the last census, of `counted`. `error_message` says why there is none."""

    def __init__(self, jobs: Jobs, wake: Callable[[], object]) -> None:
        self._jobs, self._wake = jobs, wake
        self.panel_open = self.selection_only = False
        self.result: Census | None = None
        self.error_message = ""
        self.counted: Subject | None = None
        self._subject: Subject | None = None  # What is shown now.
        self._counting: tuple[Subject, BackgroundTask[Census], float] | None = (
            None  # And since when.
        )
        self._due = self._rested = 0.0  # Times for the next count: if paused, and if running.
        self._asked = False

    @property
    def counting(self) -> bool:
        return self._counting is not None

    @property
    def fraction_done(self) -> float | None:
        return self._counting[1].fraction_done if self._counting else None

    @property
    def stale(self) -> bool:
        return self.counted != self._subject

    @property
    def needs_manual_recount(self) -> bool:
        """Whether it is out of date, and will stay so until `count_again`."""
        return self.stale and not (self.counting or self._asked or self._is_quick_to_read)

    @property
    def next_tick_in(self) -> float:
        """Seconds until there may be news."""
        idle = not self.panel_open or (
            not self.counting and (not self.stale or self.needs_manual_recount)
        )
        return math.inf if idle else _PROGRESS_EVERY

    def toggle(self, *, selected: bool) -> None:
        self.panel_open, self.selection_only, self._asked = not self.panel_open, selected, True
        if not self.panel_open:
            self.forget()

    def set_scope(self, *, selection_only: bool) -> None:
        """Count only the selection, while there is one, or else everything."""
        self.selection_only = selection_only

    def count_again(self) -> None:
        self._asked = True

    def forget(self) -> None:
        self._stop()
        self.result, self.error_message, self.counted, self._subject = None, "", None, None

    def tick(
        self, document: Document, selection: Rect | None, *, running: bool, busy: bool
    ) -> None:
        """It begins nothing while the editor is `busy`."""
        if not self.panel_open:
            return
        now = time.monotonic()
        if self._subject and self._subject.document is not document:
            self.forget()
            self._asked = True
        subject = Subject(
            document, document.timeline.position, selection if self.selection_only else None
        )
        if subject != self._subject:
            self._subject, self._due = subject, now + _PAUSE
        if self._counting and self._counting[1].future.done():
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
            universe: Snapshot = yield from document.iter_locked(engine.saving(around))
        except (GlifeError, MemoryError) as error:
            self._fail(subject, error)
            return
        task = BackgroundTask(lambda on_progress: census_of(universe, on_progress, region))
        task.future.add_done_callback(lambda _: self._wake())
        self._counting = subject, task, since

    def _collect(self, now: float) -> None:
        assert self._counting is not None
        (subject, task, since), self._counting = self._counting, None
        self._rested = now + max(_LEAST_GAP, _GAP_IN_COUNTS * (now - since))
        try:
            self.result, self.error_message, self.counted = task.future.result(), "", subject
        except (GlifeError, MemoryError) as error:
            self._fail(subject, error)

    def _fail(self, subject: Subject, error: Exception) -> None:
        self.result, self.error_message, self.counted = None, explained(error), subject

    def _stop(self) -> None:
        if self._counting:
            self._counting[1].cancel()
            self._counting = None


class CensusTour:
    """`chosen` is an apgcode or ACTIVE, and `index` says which of those was last flown to."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self.chosen: str | None = None
        self.index = 0
        self.marks_shown = False
        self._census: Census | None = None
        self._board, self._elapsed = Topology(), 0
        self._boxes: Boxes | None = None

    @property
    def chosen_object(self) -> CensusObject | None:
        objects = self._census.objects if self._census else ()
        return next((one for one in objects if one.apgcode == self.chosen), None)

    @property
    def count(self) -> int:
        if self._census and self.chosen == ACTIVE:
            return len(self._census.active)
        return self.chosen_object.count if self.chosen_object else 0

    @property
    def boxes(self) -> Boxes:
        """Of all that are chosen. It is the same array for as long as they stay where they are."""
        if self._boxes is None:
            if found := self.chosen_object:
                self._boxes = boxes_of(found, self._elapsed)
                self._wrap(self._boxes)
            else:
                active = self._census.active if self._census and self.chosen == ACTIVE else ()
                rects = np.array(active, np.float64).reshape(-1, 4)
                centres = rects[:, :2] + rects[:, 2:] / 2
                self._boxes = np.column_stack([centres, rects[:, 2:].max(axis=1)])
        return self._boxes

    def follow(self, census: Census | None, generation: int, board: Topology) -> None:
        """Keep up with a new census, and with spaceships that have flown on since the last."""
        elapsed = generation - census.generation if census else 0
        if census is not self._census:
            before = self.boxes[self.index, :2] if self.count else (0, 0)
            self._census, self._board, self._elapsed, self._boxes = census, board, elapsed, None
            distances = np.abs(self.boxes[:, :2] - before).max(axis=1)
            self.index = int(distances.argmin()) if self.count else 0
        elif elapsed != self._elapsed:
            self._elapsed = elapsed
            if self.chosen_object and self.chosen_object.kind == "spaceship":
                self._boxes = None

    def choose(self, chosen: str, index: int | None = None) -> None:
        """Without an index it flies to the first, or back to the one last seen."""
        if chosen != self.chosen:
            self.chosen, self.index, self._boxes = chosen, 0, None
        self.move_by(0 if index is None else index - self.index)

    def end(self) -> None:
        """Stop touring, so that no kind of object is chosen."""
        self.chosen = None

    def toggle_marking(self) -> None:
        """Show or hide the rings round all the objects of the chosen kind."""
        self.marks_shown = not self.marks_shown

    def move_by(self, places_on: int) -> None:
        if self.count:
            self.index = (self.index + places_on) % self.count
            x, y, side = self.boxes[self.index].tolist()
            half = round(side / 2 + max(side / 8, _LEAST_MARGIN))
            self._viewport.fit_once(Rect(round(x), round(y), 0, 0).grown(half))

    def _wrap(self, boxes: Boxes) -> None:
        if self._board.kind == "torus" and not self._board.shift:
            corner, sides = np.array(self._board.rect[:2]), self._board.rect[2:]
            for axis in np.flatnonzero([self._board.width, self._board.height]):
                boxes[:, axis] = (boxes[:, axis] - corner[axis]) % sides[axis] + corner[axis]


def run_until_settled(document: Document, messages: Messages, memory: int | None) -> Work[None]:
    """Run until nothing is active and no spaceship will hit anything, or say that it gave up."""
    engine, first = document.engine, document.engine.generation
    while (elapsed := engine.generation - first) < LONGEST_WAIT:
        population = engine.population
        yield from _running(document, PROBE)
        if is_quiet(population, engine.population):
            now = yield from document.snapshot()
            census = yield from _iter_census(now)
            if not census.active:
                break
        yield from _running(document, next_stride(elapsed + PROBE))
    else:
        messages.show(f"it has not settled: it is still active after {elapsed:,} generations")
        return
    if not census.settled:
        # Only running on tells a hit from a near miss, and a miss should not move the document.
        generation = yield from in_background(
            lambda on_progress: settling_of(now, memory, on_progress)
        )
        if generation is None:
            messages.show(f"it has not settled: {ON_COURSE}, and no end was found")
            return
        yield from _running(document, generation - engine.generation)
    messages.show(f"it has settled by generation {engine.generation:,}")


def _iter_census(universe: Snapshot) -> Work[Census]:
    return in_background(lambda on_progress: census_of(universe, on_progress))


def _running(document: Document, generations: int) -> Work[None]:
    for _ in document.iter_go_to(document.engine.generation + generations):
        yield None
