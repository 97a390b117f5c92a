"""The editor's census: counting in the background, touring the objects, and Run Until Settled.

A *count* is one taking of the census. A region is *active* if it has not yet settled into still
lifes, oscillators and spaceships. A *job* is a long operation that is done a little in each frame,
and can be cancelled.
"""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.analysis import Census, CensusObject
from glife.analysis.objects import require_countable, take_census
from glife.analysis.objects.api import find_settling_generation
from glife.analysis.objects.results import COLLISION_COURSE_TEXT, predict_boxes
from glife.analysis.objects.settling import (
    MAX_SETTLING_GENERATIONS,
    PROBE_GENERATIONS,
    generations_to_next_probe,
    is_population_steady,
)
from glife.core import Rect, Snapshot, Topology
from glife.editor.document import Document
from glife.editor.jobs import BackgroundTask, Job, Jobs, iter_in_background
from glife.editor.messages import Messages, describe_error
from glife.editor.timeline import Position
from glife.editor.viewport import Viewport
from glife.editor.wrapping import pieces_of
from glife.system import GlifeError, Work, run_to_end

# The width in cells of the margin read round a selection, so that objects on its edge are whole.
_SELECTION_MARGIN = 128
# The most cell data that is read for a count that the user has not asked for. Reading more from the
# engine would stall the window.
_MAX_AUTOMATIC_READ_BYTES = 2**26
_CELLS_PER_BYTE = 8  # In a bitmap of the cells.
_DEBOUNCE_SECONDS = 0.15  # A paused universe is recounted once it has not changed for this long.
# A running universe is recounted after this many seconds, or after this many times the duration
# of the last count if that is longer.
_MIN_RECOUNT_DELAY = 1.0
_RECOUNT_DELAY_FACTOR = 3
_POLL_SECONDS = 0.1  # The time between checks on a count that is due or in progress.

ACTIVE = "active"  # A stand-in for an apgcode, which selects the active regions for a tour.

# The bounding boxes of some objects, one in each row: centre x, centre y and the longer side.
Boxes = NDArray[np.float64]

_MIN_TOUR_MARGIN = 14  # Cells left in view on each side of the object that the tour shows.


class CensusInput(NamedTuple):
    """Everything that a census depends on. Equal inputs give the same census."""

    document: Document
    position: Position  # The document's latest edit and its generation.
    region: Rect | None  # The rectangle to count, or None for the whole universe.


class _CountInProgress(NamedTuple):
    """A census that a thread is working on."""

    census_input: CensusInput
    task: BackgroundTask[Census]
    start_time: float  # By `time.monotonic`.


class BackgroundCensus:
    """A tab's census, which is kept up to date on a thread while its panel is open.

    That thread calls `wake` when a count has finished, to ask for a `tick`. `jobs` runs the
    reading of the cells from the engine, when that is slow.
    """

    def __init__(self, jobs: Jobs, wake: Callable[[], object]) -> None:
        self._jobs = jobs
        self._wake = wake
        self.panel_open = False
        self.selection_only = False
        self.result: Census | None = None  # The latest census.
        self.error_message = ""  # Why the latest count failed, if it did.
        self.counted_input: CensusInput | None = None  # What `result` or `error_message` describes.
        self._current_input: CensusInput | None = None  # What the tab shows now.
        self._in_progress: _CountInProgress | None = None
        # The earliest times for the next count, by `time.monotonic`.
        self._recount_time_if_paused = 0.0
        self._recount_time_if_running = 0.0
        self._recount_requested = False

    @property
    def counting(self) -> bool:
        """Whether a count is in progress."""
        return self._in_progress is not None

    @property
    def fraction_done(self) -> float | None:
        """The progress of the count from 0 to 1, or None if it is unknown or there is no count."""
        return self._in_progress.task.fraction_done if self._in_progress else None

    @property
    def stale(self) -> bool:
        """Whether the cells or the region have changed since the latest count."""
        return self.counted_input != self._current_input

    @property
    def needs_manual_recount(self) -> bool:
        """Whether the census is stale, and too large to be recounted without `count_again`."""
        if not self.stale or self.counting or self._recount_requested:
            return False
        return not self._is_quick_to_read

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` may have something to do."""
        if not self.panel_open:
            return math.inf
        if self.counting or (self.stale and not self.needs_manual_recount):
            return _POLL_SECONDS
        return math.inf

    def toggle_panel(self, *, selection_only: bool) -> None:
        """Open the census panel and ask for a count, or close it and discard the census.

        With `selection_only`, only the selected cells are counted, when there are any.
        """
        self.panel_open = not self.panel_open
        self.selection_only = selection_only
        self._recount_requested = True
        if not self.panel_open:
            self.clear()

    def set_scope(self, *, selection_only: bool) -> None:
        """Choose whether to count only the selected cells, when there are any, or everything."""
        self.selection_only = selection_only

    def count_again(self) -> None:
        """Ask for a stale census to be recounted at the next tick, however large it is."""
        self._recount_requested = True

    def clear(self) -> None:
        """Cancel any count, and discard the latest census."""
        self._cancel_count()
        self.result = None
        self.error_message = ""
        self.counted_input = None
        self._current_input = None

    def tick(
        self, document: Document, selection: Rect | None, *, running: bool, busy: bool
    ) -> None:
        """Collect a finished count, and start another if one is due.

        `running` says that the universe is running. `busy` says that a job or a mouse drag is in
        progress, during which no count starts. `selection` is the selected rectangle, if any.
        """
        if not self.panel_open:
            return
        now = time.monotonic()
        if self._current_input and self._current_input.document is not document:
            self.clear()
            self._recount_requested = True
        region = selection if self.selection_only else None
        census_input = CensusInput(document, document.timeline.position, region)
        if census_input != self._current_input:
            self._current_input = census_input
            self._recount_time_if_paused = now + _DEBOUNCE_SECONDS
        count = self._in_progress
        if count and count.task.future.done():
            self._collect_result(count, now)
        elif count and count.census_input != census_input and not running:
            self._cancel_count()
        if self.counting or not self.stale:
            self._recount_requested = False
        elif not busy:
            due = self._recount_time_if_running if running else self._recount_time_if_paused
            if self._recount_requested or (now >= due and self._is_quick_to_read):
                self._start_count(census_input)

    @property
    def _is_quick_to_read(self) -> bool:
        """Whether the cells to count can be read from the engine without stalling the window."""
        if self._current_input is None:
            return False
        document, _, region = self._current_input
        if region and region.width * region.height <= _CELLS_PER_BYTE * _MAX_AUTOMATIC_READ_BYTES:
            return True
        return document.engine.snapshot_fits(_MAX_AUTOMATIC_READ_BYTES)

    def _start_count(self, census_input: CensusInput) -> None:
        """Start a count, reading the cells at once if that is quick, and otherwise as a job."""
        self._recount_requested = False
        work = self._iter_read_and_start(census_input)
        if self._is_quick_to_read:
            run_to_end(work)
        else:
            self._jobs.start(Job("Reading the cells", work))

    def _iter_read_and_start(self, census_input: CensusInput) -> Work[None]:
        """Read the cells from the engine, and start the thread that counts them."""
        document, _, region = census_input
        engine = document.engine
        start_time = time.monotonic()
        to_read = region.grown(_SELECTION_MARGIN) if region else None
        topology = engine.topology
        if to_read and topology.kind != "plane" and not topology.rect.contains(to_read):
            to_read = None  # The margin wraps round a joined edge, so read the whole board.
        try:
            require_countable(engine.rule)
            universe: Snapshot = yield from document.iter_locked(engine.iter_save(to_read))
        except (GlifeError, MemoryError) as error:
            self._record_failure(census_input, error)
            return
        # A selection across a joined edge covers several rectangles of the board.
        regions = [piece.on_board for piece in pieces_of(region, topology)] if region else []
        task = BackgroundTask(
            lambda on_progress: take_census(universe, on_progress, regions), only_computes=True
        )
        task.future.add_done_callback(lambda _: self._wake())
        self._in_progress = _CountInProgress(census_input, task, start_time)

    def _collect_result(self, count: _CountInProgress, now: float) -> None:
        """Store a finished count's outcome, and schedule the next. `now` is `time.monotonic()`."""
        self._in_progress = None
        delay = max(_MIN_RECOUNT_DELAY, _RECOUNT_DELAY_FACTOR * (now - count.start_time))
        self._recount_time_if_running = now + delay
        try:
            self.result = count.task.future.result()
        except (GlifeError, MemoryError) as error:
            self._record_failure(count.census_input, error)
        else:
            self.error_message = ""
            self.counted_input = count.census_input

    def _record_failure(self, census_input: CensusInput, error: Exception) -> None:
        """Replace the latest census with the error that stopped the count of `census_input`."""
        self.result = None
        self.error_message = describe_error(error)
        self.counted_input = census_input

    def _cancel_count(self) -> None:
        """Stop the count in progress, if there is one."""
        if self._in_progress:
            self._in_progress.task.cancel()
            self._in_progress = None


class CensusTour:
    """A tour that moves the camera to each object of one kind in a census, one after another."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self.chosen_kind: str | None = None  # The kind that is toured: an apgcode, or ACTIVE.
        self.index = 0  # Which object of that kind the camera last went to.
        self.marks_shown = False  # Whether all the objects of that kind have rings round them.
        self._census: Census | None = None
        self._topology = Topology()
        self._generations_since_census = 0
        self._cached_boxes: Boxes | None = None

    @property
    def chosen_object(self) -> CensusObject | None:
        """The census's entry for the chosen apgcode, if it has one."""
        entries = self._census.objects if self._census else ()
        return next((entry for entry in entries if entry.apgcode == self.chosen_kind), None)

    @property
    def count(self) -> int:
        """The number of objects, or of active regions, on the tour."""
        if self._census and self.chosen_kind == ACTIVE:
            return len(self._census.active)
        return self.chosen_object.count if self.chosen_object else 0

    @property
    def boxes(self) -> Boxes:
        """The bounding boxes of the toured objects, cached until the objects move."""
        if self._cached_boxes is None:
            self._cached_boxes = self._compute_boxes()
        return self._cached_boxes

    def update(self, census: Census | None, generation: int, topology: Topology) -> None:
        """Update the tour for a new census, or for the distance that spaceships have since moved.

        `generation` and `topology` are the universe's now. `census` is None if there is none.
        After a recount, the tour continues from the object nearest to the one that it was showing.
        """
        elapsed = generation - census.generation if census else 0
        if census is not self._census:
            old_centre = self.boxes[self.index, :2] if self.count else (0, 0)
            self._census = census
            self._topology = topology
            self._generations_since_census = elapsed
            self._cached_boxes = None
            distances = np.abs(self.boxes[:, :2] - old_centre).max(axis=1)
            self.index = int(distances.argmin()) if self.count else 0
        elif elapsed != self._generations_since_census:
            self._generations_since_census = elapsed
            if self.chosen_object and self.chosen_object.kind == "spaceship":
                self._cached_boxes = None

    def choose(self, kind: str, index: int | None = None) -> None:
        """Tour the objects of a `kind`, which is an apgcode or ACTIVE, starting at `index`.

        With no index, show the first object if the kind is new, and otherwise the current object.
        """
        if kind != self.chosen_kind:
            self.chosen_kind = kind
            self.index = 0
            self._cached_boxes = None
        self.move_by(0 if index is None else index - self.index)

    def end(self) -> None:
        """Stop touring, so that no kind of object is chosen."""
        self.chosen_kind = None

    def toggle_marks(self) -> None:
        """Show or hide the rings round all the objects of the chosen kind."""
        self.marks_shown = not self.marks_shown

    def move_by(self, offset: int) -> None:
        """Move the camera to the object `offset` places later in the tour, which wraps round."""
        if self.count:
            self.index = (self.index + offset) % self.count
            x, y, side = self.boxes[self.index].tolist()
            box = Rect(round(x), round(y), 0, 0).grown(math.ceil(side / 2))
            self._viewport.fit_and_stop_auto_fit(box, round(max(side / 8, _MIN_TOUR_MARGIN)))

    def _compute_boxes(self) -> Boxes:
        """Return the toured objects' boxes, with spaceships moved to where they should be now."""
        if entry := self.chosen_object:
            boxes = predict_boxes(entry, self._generations_since_census)
            self._wrap_onto_torus(boxes)
            return boxes
        active = self._census.active if self._census and self.chosen_kind == ACTIVE else ()
        rects = np.array(active, np.float64).reshape(-1, 4)
        centres = rects[:, :2] + rects[:, 2:] / 2
        return np.column_stack([centres, rects[:, 2:].max(axis=1)])

    def _wrap_onto_torus(self, boxes: Boxes) -> None:
        """Wrap, in place, the boxes of spaceships that have crossed the edge of a torus.

        A torus whose edges are joined with a shift is not handled.
        """
        topology = self._topology
        if topology.kind == "torus" and not topology.shift:
            corner = np.array(topology.rect[:2])
            sides = topology.rect[2:]
            for axis in np.flatnonzero([topology.width, topology.height]):
                boxes[:, axis] = (boxes[:, axis] - corner[axis]) % sides[axis] + corner[axis]


def iter_run_until_settled(
    document: Document, messages: Messages, memory: int | None
) -> Work[None]:
    """Run until no region is active and no spaceship will hit anything, or until a limit.

    Show the outcome in `messages`. `memory` is the most bytes that the search for the settling
    generation may use, or None for the default.
    """
    engine = document.engine
    first = engine.generation
    while (elapsed := engine.generation - first) < MAX_SETTLING_GENERATIONS:
        population = engine.population
        yield from _iter_advance(document, PROBE_GENERATIONS)
        if is_population_steady(population, engine.population):
            universe = yield from document.iter_snapshot()
            census = yield from _iter_census(universe)
            if not census.active:
                break
        yield from _iter_advance(document, generations_to_next_probe(elapsed + PROBE_GENERATIONS))
    else:
        messages.show(
            f"the pattern has not settled: it is still active after {elapsed:,} generations"
        )
        return
    if not census.settled:
        threads = engine.info.threads
        # Only running on tells a hit from a near miss, and a miss should not move the document.
        generation = yield from iter_in_background(
            lambda on_progress: find_settling_generation(universe, memory, threads, on_progress)
        )
        if generation is None:
            messages.show(
                f"the pattern has not settled: {COLLISION_COURSE_TEXT}, and no end was found"
            )
            return
        yield from _iter_advance(document, generation - engine.generation)
    messages.show(f"the pattern has settled by generation {engine.generation:,}")


def _iter_census(universe: Snapshot) -> Work[Census]:
    """Take a census on a thread."""
    return iter_in_background(lambda on_progress: take_census(universe, on_progress))


def _iter_advance(document: Document, generations: int) -> Work[None]:
    """Advance the document by some generations, yielding None for the unknown progress."""
    for _ in document.iter_go_to_generation(document.engine.generation + generations):
        yield None
