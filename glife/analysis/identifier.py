"""`identify`, which finds out what kind of thing a pattern is, and describes it.

It first *watches* the pattern: it steps one generation at a time, looking for a cycle or a trend in
the population. If that shows nothing it *jumps*, by HashLife steps to each power of two
generations, and watches briefly after each jump. A *wall* is state 6 of a History or Super rule.
"""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import replace

from glife.analysis.classifier import Classifier, ExponentialSearch
from glife.analysis.description import add_objects_and_heat, find_apgcode, find_gallery_entry
from glife.analysis.identification import CYCLIC_KINDS, Identification
from glife.analysis.live_cells import has_walls, without_marks, without_walls
from glife.analysis.stepping import MAX_JUMP_GENERATIONS, advance_by, restore_after
from glife.api import LoadOptions, Source, Universe, engine_of, load_source, pattern_of
from glife.api.universe import reusable_engine
from glife.core import Cells, Snapshot, family_of
from glife.core.limits import as_whole_number, parse_memory
from glife.core.rule import has_history
from glife.core.rules.long_range import LargerThanLife
from glife.core.rules.margolus import Margolus
from glife.core.rules.two_state import TwoState
from glife.engine import Engine, EngineName
from glife.system import CapacityError, require_callable
from glife.system.tasks import OnProgress, Progress

# How long `identify` watches if it is given no number of generations.
DEFAULT_GENERATIONS = 50_000
_DEFAULT_WATCH_SECONDS = 45.0

_JUMP_TIME_FRACTION = 1 / 3  # The time limit for jumping, as a fraction of that for watching.
_GENERATIONS_WATCHED_PER_JUMP = 2**9


def identify(
    source: Source | Universe,
    *,
    generations: int | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Identification:
    """Say whether a pattern is a still life, oscillator or spaceship, or settles, or grows.

    `source` is a Pattern, anything that `glife.load` takes, or a Universe, which is left as it
    was. The kind is "unknown" if `generations` are not enough to tell: by default it steps
    through 50,000, for 45 seconds at most, and then jumps ahead for 15 seconds more. `on_progress`
    is called now and then with the generations stepped. Under a History or Super rule only the live
    cells count. `engine` names the engine that steps the cells, `memory` is its budget, such as
    "4G", and `threads` is the most threads that it steps with, as for a Universe.
    """
    require_callable(on_progress, "on_progress")

    def report_watched(progress: Progress) -> None:
        if on_progress:
            on_progress(int(progress.done))

    seconds = None
    if generations is None:
        generations = DEFAULT_GENERATIONS
        seconds = _DEFAULT_WATCH_SECONDS
    max_generations = as_whole_number(generations, "the number of generations", minimum=0)
    own_engine = reusable_engine(source, engine, memory, threads)
    if own_engine is not None:
        # Its own engine has the right context and budget, and a second would double the memory.
        with restore_after(own_engine) as start:
            if has_history(start.rule):
                own_engine.restore(without_marks(start))
            return _Identifier(
                own_engine, max_generations, seconds, report_watched
            ).identify_fully()
    options = LoadOptions(engine=engine, memory=parse_memory(memory), threads=threads)
    start = load_source(source, options).pattern
    with Universe(
        pattern_of(without_marks(start)), engine=engine, memory=memory, threads=threads
    ) as universe:
        del start  # It may be very large, and the engine now has its own copy.
        return _Identifier(
            engine_of(universe), max_generations, seconds, report_watched
        ).identify_fully()


def identify_quickly(
    engine: Engine, max_generations: int, seconds: float | None, on_progress: OnProgress
) -> Identification:
    """Identify an engine's cells quickly, to plan a recording, and leave the engine as it was.

    Watching stops after `max_generations` or `seconds`, and `on_progress` is given the generations
    watched. No census is taken, no heat is measured, and no trend is checked far ahead on HashLife.
    """
    with restore_after(engine):
        identifier = _Identifier(
            engine, max_generations, seconds, on_progress, checks_far_future=False
        )
        return identifier.classify_and_name()


class _OutOfTimeError(Exception):
    """A stage of the identification has reached its deadline."""


class _Identifier:
    """One identification of an engine's cells, in two stages: watching and jumping.

    Watching stops after `max_generations` or `seconds`. If `seconds` is None, `max_generations`
    limits the jumps too. With `checks_far_future`, a trend in the population is accepted only if it
    holds in a far longer run on HashLife.
    """

    def __init__(
        self,
        engine: Engine,
        max_generations: int,
        seconds: float | None,
        on_progress: OnProgress,
        *,
        checks_far_future: bool = True,
    ) -> None:
        self._engine = engine
        self._max_generations = max_generations
        self._seconds = seconds
        self._on_progress = on_progress
        self._checks_far_future = checks_far_future
        self._deadline = math.inf  # Of the current stage, by `time.monotonic`.
        self._generations_jumped = 0
        self._classifier = self._make_classifier(max_generations)

    def classify_and_name(self) -> Identification:
        """Return the pattern's kind, with its apgcode and its name in the pattern gallery."""
        classifier = self._classifier
        start = classifier.start.snapshot
        if not without_walls(start).cells:
            return Identification("empty")
        found = self._run_stage(
            1, lambda: classifier.run(min(self._max_generations, DEFAULT_GENERATIONS))
        )
        if found is None:
            found = self._run_stage(_JUMP_TIME_FRACTION, self._search_by_jumps)
        if found is None and not self._seconds:
            found = classifier.run(self._max_generations)
        if found is None:
            found = Identification("unknown")
        found = _reclassify_if_still(found, self._engine)
        if has_walls(start.rule):
            found = _reclassify_ignoring_walls(found, start, self._engine, self._report_watched)
        generations = max(classifier.generations_stepped, self._generations_jumped)
        return self._add_names(replace(found, generations=generations))

    def identify_fully(self) -> Identification:
        """Return the answer of `classify_and_name`, with the objects and the heat added."""
        found = self.classify_and_name()
        start = self._classifier.start.snapshot
        return add_objects_and_heat(found, start, self._engine, self._report_watched)

    def _make_classifier(self, max_generations: int) -> Classifier:
        """Return a classifier that starts from the engine's current generation.

        `max_generations` is the limit for watching or for jumping, and it bounds how far the
        classifier may run ahead to test a trend.
        """
        return Classifier(
            self._engine,
            max_generations,
            self._report_and_check_deadline,
            checks_far_future=self._checks_far_future,
        )

    def _run_stage(
        self, time_fraction: float, stage: Callable[[], Identification | None]
    ) -> Identification | None:
        """Return what `stage` finds, or None if it outlasts this fraction of the time limit."""
        if self._seconds:
            self._deadline = time.monotonic() + time_fraction * self._seconds
        with contextlib.suppress(_OutOfTimeError):
            return stage()
        return None

    def _search_by_jumps(self) -> Identification | None:
        """Run an `ExponentialSearch` if the engine can jump, and rewind if it finds nothing."""
        engine = self._engine
        stepped = self._classifier.generations_stepped
        limit = MAX_JUMP_GENERATIONS if self._seconds else self._max_generations
        if not engine.info.memoises or limit.bit_length() <= stepped.bit_length():
            return None
        before = engine.save()
        trend_break = self._classifier.trend_break_generation
        first_generation = self._classifier.start.snapshot.generation

        def classify_here() -> Identification | None:
            nonlocal trend_break
            is_last_jump = 2 * (engine.generation - first_generation) > limit
            if engine.generation < trend_break and not is_last_jump:
                return None  # It would only look ahead to the same collision again.
            classifier = self._make_classifier(limit)
            found = classifier.run(_GENERATIONS_WATCHED_PER_JUMP)
            trend_break = classifier.trend_break_generation
            return found

        search = ExponentialSearch(
            engine, self._classifier.start, classify_here, self._report_and_check_deadline
        )
        try:
            with contextlib.suppress(CapacityError):
                if found := search.run(stepped, limit):
                    return found
            engine.restore(before)
            return None
        finally:
            self._generations_jumped = search.reached

    def _add_names(self, found: Identification) -> Identification:
        """Return `found` with its apgcode and its gallery name, where it has them."""
        checkpoint = self._classifier.start
        start = without_walls(checkpoint.on_plane())
        is_cyclic = found.kind in CYCLIC_KINDS
        if is_cyclic and found.period:
            moved = found.displacement or (0, 0)
            apgcode = find_apgcode(start, found.period, moved, self._report_watched)
            found = replace(found, apgcode=apgcode)
        if found.kind == "settles" and has_walls(checkpoint.snapshot.rule):
            return found  # A block that a wall kills is not the gallery's block.
        period = None if found.kind == "settles" else found.period
        entry = find_gallery_entry(start, period, is_cyclic, self._report_watched)
        return replace(found, name=entry.name, title=entry.title) if entry else found

    def _report_watched(self, progress: Progress) -> None:
        """Report how many generations have been watched. The `progress` passed in is ignored."""
        self._on_progress(Progress("Watching", self._classifier.generations_stepped))

    def _report_and_check_deadline(self, progress: Progress) -> None:
        """Report progress, and raise `_OutOfTimeError` if the current stage's time is up."""
        self._report_watched(progress)
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError


def _reclassify_if_still(found: Identification, engine: Engine) -> Identification:
    """Give period 1 to cells that never change, under a rule whose own period is 2.

    Under a strobing B0 rule nothing is still, since the background flashes. The engine is on a
    generation that repeats, and is left on one.
    """
    family = family_of(engine.rule)
    is_strobing = isinstance(family, TwoState | LargerThanLife | Margolus) and family.has_b0
    repeats_in_place = found.kind in ("oscillator", "settles") and not (
        found.displacement or found.by_population
    )
    if is_strobing or not (repeats_in_place and found.period == family.period == 2):
        return found
    cells = engine.save().cells
    engine.step(1)
    if engine.save().cells != cells:
        return found
    return replace(found, kind="settles" if found.kind == "settles" else "still life", period=1)


def _reclassify_ignoring_walls(
    found: Identification, start: Snapshot, engine: Engine, on_progress: OnProgress
) -> Identification:
    """Turn `found`, which classifies live cells and walls together, into a result for live cells.

    Walls never die or move, so with them a pattern never seems to die out or to be a spaceship.
    The engine is on the generation at which `found` was reached, and is left there.
    """
    if found.kind == "settles" and not without_walls(engine.save()).cells:
        return Identification("settles", lifespan=found.lifespan, dies_out=True)
    may_fly_off = found.kind == "settles" and found.by_population and not found.lifespan
    may_go_round = found.kind == "oscillator" and start.topology.kind == "torus"
    if not (found.period and (may_fly_off or may_go_round)):
        return found
    with restore_after(engine) as end:
        unwalled_start = without_walls(start)
        engine.restore(unwalled_start)
        unwalled = Classifier(engine, 0, on_progress).run(found.period)
        if not unwalled or unwalled.kind != "spaceship":
            return found
        # Compare half way too, since whatever goes round a torus ends where it began.
        whole_run = max(end.generation - start.generation, found.period)
        for generations in (whole_run // 2, whole_run):
            among_walls = _live_cells_after(engine, start, generations, on_progress)
            if among_walls != _live_cells_after(engine, unwalled_start, generations, on_progress):
                return found
    return unwalled


def _live_cells_after(
    engine: Engine, start: Snapshot, generations: int, on_progress: OnProgress
) -> Cells:
    """Run `start` on the engine for `generations`, and return the cells that are then alive."""
    engine.restore(start)
    advance_by(engine, generations, on_progress)
    return without_walls(engine.save()).cells
