"""`identify`: watch every generation, then leap, then put a name to what was found."""

import contextlib
import math
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from glife.analysis.classifier import Inquiry, Leaps
from glife.analysis.identification import Identification
from glife.analysis.live_cells import base_rule, has_walls, without_marks, without_walls
from glife.analysis.objects import Census, Tally, census_of
from glife.analysis.objects.api import objection_to
from glife.analysis.objects.results import tally_of
from glife.analysis.objects.species import LONGEST_LOOK
from glife.analysis.stepping import FURTHEST_LEAP, Tick, leap, put_back
from glife.api import (
    LoadOptions,
    Source,
    Universe,
    engine_of,
    load_source,
    pattern_of,
)
from glife.core import LIFE, Blocks, Cells, Snapshot, Topology, family_of, toggled
from glife.core.limits import parse_memory, whole_number
from glife.core.rule import has_history
from glife.core.rules.family import Orientation, oriented
from glife.engine import REFERENCE, Engine, EngineName, engine_for
from glife.formats import ReadOptions, read_file
from glife.formats.apgcode import apgcode_of
from glife.sources.gallery import GalleryEntry, lexicon_name, shipped_entries
from glife.system import CapacityError, require_callable

# What `identify` adds once it knows the kind: the objects, and how much of them changes.

_MOST_CELLS, _MOST_TILES = 2**24, 2**17  # That are counted.
_LONGEST_PERIOD = 2**13
_MOST_READ = 2**20  # Tiles, over a period.


def described(found: Identification, start: Snapshot, engine: Engine, tick: Tick) -> Identification:
    """If it settles, the engine stands where it has. It is left anywhere."""
    if found.kind == "settles" and not found.dies_out:
        return _with_objects(found, engine.save(), tick)
    if found.kind not in ("still life", "oscillator", "spaceship") or not found.period:
        return found
    if found.apgcode and base_rule(start.rule) == LIFE and (name := lexicon_name(found.apgcode)):
        # The usual case, which should not wait for the census's compiler.
        only = Tally(found.apgcode, name, found.kind, found.period, 1)
        found = replace(found, objects=(only,), unsettled=0)
    else:
        found = _with_objects(found, start, tick)
    match found.objects:
        case [Tally(name=str(name), kind=found.kind, count=1)] if not (
            found.name or found.unsettled
        ):
            found = replace(found, name=name, title=name[0].upper() + name[1:])
    return found if found.kind == "still life" else _with_heat(found, start, engine, tick)


def _with_objects(found: Identification, universe: Snapshot, tick: Tick) -> Identification:
    if objection_to(universe.rule):
        return found
    if universe.population > _MOST_CELLS or universe.cells.footprint.tiles > _MOST_TILES:
        return found
    census = census_of(universe, lambda _: tick())
    if _misses_a_period(census, universe):
        census = census_of(universe, lambda _: tick(), longest=LONGEST_LOOK)
    if _misses_a_period(census, universe):
        return found
    return replace(found, objects=tuple(map(tally_of, census.objects)), unsettled=census.unsettled)


def _misses_a_period(census: Census, universe: Snapshot) -> bool:
    """For cells that are known to have settled. Across joined edges a near miss can recur."""
    return bool(census.active) or (not census.settled and universe.topology.kind == "plane")


def _with_heat(
    found: Identification, start: Snapshot, engine: Engine, tick: Tick
) -> Identification:
    period = found.period or 1
    if period > _LONGEST_PERIOD or period * start.cells.footprint.tiles > _MOST_READ:
        return found
    engine.restore(start)
    before = engine.read()
    changes, rotor = 0, Blocks.empty()
    for _ in range(period):
        leap(engine, 1, tick)
        now = engine.read()
        changed, before = toggled([before, now]).blocks(), now
        changes, rotor = changes + changed.population, Blocks.union([rotor, changed], sys.maxsize)
    volatility = rotor.population / (rotor | without_walls(start).cells.blocks()).population
    stands = found.kind == "oscillator"
    return replace(found, heat=changes / period, volatility=volatility if stands else None)


# What a pattern is called, whatever its phase and orientation: its apgcode and gallery name.
#
# Only small things are run here, on a numpy engine of their own and the infinite plane.

_LARGEST_AREA = 2**14
_LONGEST_NAMED_PERIOD = 512


def canonical_apgcode(
    start: Snapshot, period: int, displacement: tuple[int, int], tick: Tick
) -> str | None:
    """The shortest code over all phases and orientations, then the first in ASCII order.

    None for something too large to be worth a code, or that does otherwise off its bounded grid.
    The codes are for two states.
    """
    if start.rule.states > 2 or period > _LONGEST_NAMED_PERIOD or not _is_small(start.cells):
        return None
    engine, family = _running(start), family_of(start.rule)
    parities = family.period
    turns = []
    for elapsed in range(period):
        cells = engine.read()
        if cells.bounds is None or not _is_small(cells):
            return None
        if elapsed and elapsed % parities == 0 and cells == start.cells:
            return None
        if engine.generation % parities == 0:  # A code is loaded as generation 0.
            xs, ys = cells.blocks().cells()
            turns += [oriented(xs, ys, way) for way in family.symmetries]
        engine.step(1)
        tick()
    if engine.read() != start.cells.moved(*displacement):
        return None
    return apgcode_of(turns, period, moves=any(displacement))


def gallery_entry(
    start: Snapshot, period: int | None, cyclic: bool, tick: Tick
) -> GalleryEntry | None:
    """The shipped pattern that this is. Only those that claim a fitting period are run."""
    shapes, family = None, family_of(start.rule)
    for entry in shipped_entries():
        if cyclic and entry.period != period:
            continue
        pattern = _pattern_of(entry)
        tick()
        # A puffer that is its own mirror image half-way round grows with half its period.
        fits = period and entry.period in (period, 2 * period)
        if pattern.rule != start.rule or not (fits or pattern.population == start.population):
            continue
        engine = _running(pattern)
        for _ in range(entry.period if fits and entry.period else 1):
            in_step = (engine.generation - start.generation) % family.period == 0
            if in_step and engine.population == start.population:
                shapes = shapes or [_oriented(start.cells, way) for way in family.symmetries]
                if _cornered(engine.read()) in shapes:
                    return entry
            engine.step(1)
            tick()
    return None


@cache
def _pattern_of(entry: GalleryEntry) -> Snapshot:
    return read_file(entry.path, ReadOptions(shelves=())).pattern


def _oriented(cells: Cells, orientation: Orientation) -> Cells:
    swap, down, across = orientation
    cells = cells.transposed() if swap else cells
    cells = cells.mirrored_y() if down < 0 else cells
    return _cornered(cells.mirrored_x() if across < 0 else cells)


def _cornered(cells: Cells) -> Cells:
    return cells.moved(-cells.bounds.x, -cells.bounds.y) if cells.bounds else cells


def _is_small(cells: Cells) -> bool:
    return cells.bounds is not None and cells.bounds.width * cells.bounds.height <= _LARGEST_AREA


def _running(start: Snapshot) -> Engine:
    engine = engine_for(start, name=REFERENCE)
    engine.restore(replace(start, topology=Topology()))
    return engine


# Turning a verdict on live cells and walls together into one on the live cells.


def of_live_cells(
    found: Identification, start: Snapshot, engine: Engine, tick: Tick
) -> Identification:
    """Walls never die or move, so they hide a pattern's death, and a spaceship that misses them.

    The engine stands where the verdict was reached, and is left there.
    """
    if found.kind == "settles" and not without_walls(engine.save()).cells:
        return Identification("settles", lifespan=found.lifespan, dies_out=True)
    flies_off = found.kind == "settles" and found.by_population and not found.lifespan
    goes_round = found.kind == "oscillator" and start.topology.kind == "torus"
    if not (found.period and (flies_off or goes_round)):
        return found
    with put_back(engine) as end:
        engine.restore(without_walls(start))
        alone = Inquiry(engine, 0, tick).watch(found.period)
        if not alone or alone.kind != "spaceship":
            return found
        # Half way too, since whatever goes round a torus ends where it began.
        whole = max(end.generation - start.generation, found.period)
        for generations in (whole // 2, whole):
            with_walls = _live_after(engine, start, generations, tick)
            if with_walls != _live_after(engine, without_walls(start), generations, tick):
                return found
    return alone


def _live_after(engine: Engine, start: Snapshot, generations: int, tick: Tick) -> Cells:
    engine.restore(start)
    leap(engine, generations, tick)
    return without_walls(engine.save()).cells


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
    start = load_source(source, LoadOptions(engine=engine, memory=budget)).pattern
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
        if not engine.info.can_leap or furthest.bit_length() <= watched.bit_length():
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
