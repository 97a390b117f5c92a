"""`identify`: watch every generation, then leap, then put a name to what was found."""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import replace

from glife.analysis.describing import described
from glife.analysis.identification import Identification
from glife.analysis.inquiry import Inquiry
from glife.analysis.leaps import Leaps
from glife.analysis.live_cells import has_walls, without_marks, without_walls
from glife.analysis.naming import canonical_apgcode, gallery_entry
from glife.analysis.patience import FURTHEST_LEAP, put_back
from glife.analysis.walls import of_live_cells
from glife.api import Source, Universe, engine_of, pattern_of, prepared
from glife.core.limits import parse_memory, whole_number
from glife.core.rule import has_history
from glife.engine import Engine, EngineName, room_in
from glife.system import CapacityError, require_callable

DEFAULT_GENERATIONS = 50_000
PATIENCE_SECONDS = 45.0

_LEAPING_SHARE = 1 / 3  # Of the time for watching, and on top of it.
_GLANCE = 2**9  # Generations watched after each leap.


def identify(
    source: Source | Universe,
    *,
    generations: int | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Identification:
    """Say whether a pattern is a still life, oscillator or spaceship, or settles, or grows.

    `source` is a Pattern, anything that `glife.load` takes, or a Universe, which is left as it
    was. The kind is "unknown" if `generations` are not enough to tell: by default it watches
    50,000, for 45 seconds at most, and then leaps ahead for 15 more. `on_progress` is told now and
    then how many have been watched. Under a History or Super rule it goes by the live cells.
    """
    require_callable(on_progress, "on_progress")
    seconds = PATIENCE_SECONDS if generations is None else None
    wanted = DEFAULT_GENERATIONS if generations is None else generations
    cap = whole_number(wanted, "the number of generations", least=0)
    if isinstance(source, Universe) and engine is None and memory is None:
        # Its own engine has the right context and budget, and a second would double the memory.
        with put_back(own := engine_of(source)) as start:
            if has_history(start.rule):
                own.restore(without_marks(start))
            return _Identifier(own, cap, seconds, on_progress).full_answer()
    budget = parse_memory(memory)
    start, _ = prepared(source, None, None, None, room_in(engine, budget), budget)
    with Universe(pattern_of(without_marks(start)), engine=engine, memory=memory) as universe:
        del start  # It may be a giant.
        return _Identifier(engine_of(universe), cap, seconds, on_progress).full_answer()


def identify_in(
    engine: Engine, cap: int, seconds: float | None, on_progress: Callable[[int], None] | None
) -> Identification:
    """A quick `identify` for planning a film, in an engine that is put back afterwards.

    It has no census, no heat and no test of the far future.
    """
    with put_back(engine):
        return _Identifier(engine, cap, seconds, on_progress, looks_far=False).answer()


class _OutOfTimeError(Exception):
    pass


class _Identifier:
    """With no limit of `seconds`, `cap` limits the leaps too."""

    def __init__(
        self,
        engine: Engine,
        cap: int,
        seconds: float | None,
        on_progress: Callable[[int], None] | None,
        *,
        looks_far: bool = True,
    ) -> None:
        self._engine, self._cap, self._seconds, self._on_progress = (
            engine,
            cap,
            seconds,
            on_progress,
        )
        self._deadline, self._reached = math.inf, 0
        self._looks_far = looks_far
        self._inquiry = self._inquiry_from_here(cap)

    def answer(self) -> Identification:
        start = self._inquiry.start.snapshot
        if not without_walls(start).cells:
            return Identification("empty")
        found = (
            self._within(1, lambda: self._inquiry.watch(min(self._cap, DEFAULT_GENERATIONS)))
            or self._within(_LEAPING_SHARE, self._leap)
            or (None if self._seconds else self._inquiry.watch(self._cap))
            or Identification("unknown")
        )
        if has_walls(start.rule):
            found = of_live_cells(found, start, self._engine, self._report)
        return self._named(replace(found, generations=max(self._inquiry.watched, self._reached)))

    def full_answer(self) -> Identification:
        start = self._inquiry.start
        return described(self.answer(), start.snapshot, self._engine, self._report)

    def _inquiry_from_here(self, cap: int) -> Inquiry:
        return Inquiry(self._engine, cap, self._tick, looks_far=self._looks_far)

    def _within(
        self, share: float, look: Callable[[], Identification | None]
    ) -> Identification | None:
        if self._seconds:
            self._deadline = time.monotonic() + share * self._seconds
        with contextlib.suppress(_OutOfTimeError):
            return look()
        return None

    def _leap(self) -> Identification | None:
        engine, watched = self._engine, self._inquiry.watched
        furthest = FURTHEST_LEAP if self._seconds else self._cap
        if not engine.can_leap or furthest.bit_length() <= watched.bit_length():
            return None
        here = engine.save()
        trusted_from = self._inquiry.trusted_from
        first = self._inquiry.start.snapshot.generation

        def glance() -> Identification | None:
            nonlocal trusted_from
            is_last = 2 * (engine.generation - first) > furthest
            if engine.generation < trusted_from and not is_last:
                return None  # It would only look ahead to the same collision again.
            inquiry = self._inquiry_from_here(furthest)
            found = inquiry.watch(_GLANCE)
            trusted_from = inquiry.trusted_from
            return found

        leaps = Leaps(engine, self._inquiry.start, glance, self._tick)
        try:
            with contextlib.suppress(CapacityError):
                if found := leaps.answer(watched, furthest):
                    return found
            engine.restore(here)
            return None
        finally:
            self._reached = leaps.reached

    def _report(self) -> None:
        if self._on_progress:
            self._on_progress(self._inquiry.watched)

    def _tick(self) -> None:
        self._report()
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError

    def _named(self, found: Identification) -> Identification:
        landmark = self._inquiry.start
        start = without_walls(replace(landmark.snapshot, cells=landmark.shape))
        cyclic = found.kind in ("still life", "oscillator", "spaceship")
        if cyclic and found.period:
            moved = found.displacement or (0, 0)
            code = canonical_apgcode(start, found.period, moved, self._report)
            found = replace(found, apgcode=code)
        if found.kind == "settles" and has_walls(landmark.snapshot.rule):
            return found  # A block that a wall kills is not the gallery's block.
        period = None if found.kind == "settles" else found.period
        entry = gallery_entry(start, period, cyclic, self._report)
        return replace(found, name=entry.name, title=entry.title) if entry else found
