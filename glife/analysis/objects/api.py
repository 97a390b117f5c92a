"""`census`: from a source to its objects."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from glife.analysis.cycles import lifespan_of
from glife.analysis.live_cells import base_rule, without_marks, without_walls
from glife.analysis.motion import is_twisted
from glife.analysis.objects.courses import courses_of, is_settled, time_to_collide
from glife.analysis.objects.results import Census, CensusObject, in_words
from glife.analysis.objects.species import LONGEST_LOOK, USUAL_LOOK, Separation
from glife.analysis.stepping import FURTHEST_LEAP, Report, Tick, leap, put_back
from glife.api import (
    LoadOptions,
    Pattern,
    Source,
    Universe,
    engine_of,
    load_source,
    pattern_of,
    snapshot_of,
)
from glife.core import Rect, Rule, Snapshot, Topology
from glife.core.limits import any_room, parse_memory, whole_number
from glife.engine import Engine, EngineName
from glife.system import InputError, interrupts_held, notice, quoted, require_callable
from glife.system.tasks import brief_turns

if TYPE_CHECKING:
    from glife.analysis.objects.separate import Counter

# Running a universe until it has settled: nothing is active, and no collision is on its way.

LONGEST_WAIT = 100_000  # Generations.

PROBE = 120  # Generations: a multiple of nearly every period that ash has.
_QUIET = 256  # Cells: about what the rarer oscillators of a giant soup may gain or lose.
_SMALL = 2**17  # Cells.
_MOST_GROWTH = 4
_MOST_FAR_COLLISIONS = 8  # After each of these the wait begins again.

_GAVE_UP = "it had not settled by generation {:,}, so that is the one counted; -g chooses another"
_NO_OBJECT = "the whole board repeats by the generation counted, though some of it is no object"
_STILL_FLYING = (
    "it has not been shown to settle: a spaceship is on course for something more than {:,} "
    "generations on; -g counts a later generation"
)

# It is given the longest look that is wanted, or None for the usual ones.
Count = Callable[[Snapshot, int | None], Separation]


class Outcome(NamedTuple):
    universe: Snapshot
    separation: Separation
    settled: bool
    remark: str = ""  # Where it has not simply settled.


def once_settled(engine: Engine, count: Count, tick: Tick) -> Outcome:
    """Run until the cells have settled, or have run for long or grown large, and count them.

    The engine is left anywhere.
    """
    first, largest = engine.generation, max(_MOST_GROWTH * engine.population, _SMALL)
    beginning = engine.save() if engine.population <= _SMALL else None
    unsettled: Snapshot | None = None  # The last that was seen to be, if it was small.
    doubts_from = 0  # A population that wavers seldom means a rare period, so it is seldom checked.
    far_collisions = 0
    while True:
        here, elapsed = engine.save(), engine.generation - first
        hopeless = elapsed >= LONGEST_WAIT or here.population > largest
        leap(engine, PROBE, tick)
        steady = engine.population == here.population
        quiet = is_quiet(here.population, engine.population)
        if counted := hopeless or steady or (quiet and elapsed >= doubts_from):
            repeats = steady and engine.save().cells == here.cells
            found, doubts_from = count(here, LONGEST_LOOK if hopeless else None), 2 * elapsed
            if found.active and repeats and not hopeless:
                found = count(here, LONGEST_LOOK)
            if found.active and repeats:
                return Outcome(here, found, True, _NO_OBJECT)
            if not found.active:
                wait = 0 if repeats else time_to_collide(found, here.topology)
                watched = min(wait, FURTHEST_LEAP if engine.info.can_leap else LONGEST_WAIT)
                if not wait or _lasts(engine, here, found, watched, watched == wait, count, tick):
                    # The usual looks may have missed the same objects at any earlier count.
                    since = beginning if found.longest_look > USUAL_LOOK else unsettled
                    if since and since.generation < here.generation:
                        here = _earliest(engine, since, here, found, count, tick)
                        found = count(here, max(found.longest_look, USUAL_LOOK))
                    if watched < wait:
                        return Outcome(here, found, False, _STILL_FLYING.format(watched))
                    return Outcome(here, found, True)
                leapt_far = engine.info.can_leap and 2 * watched > LONGEST_WAIT
                if leapt_far and far_collisions < _MOST_FAR_COLLISIONS:
                    first, doubts_from, hopeless = engine.generation, 0, False
                    far_collisions += 1
            if hopeless:
                return Outcome(here, found, False, _GAVE_UP.format(here.generation))
            del found
        if counted or not quiet:
            unsettled = here if here.population <= _SMALL else None
        del here  # It may be a giant.
        leap(engine, next_stride(engine.generation - first), tick)


def is_quiet(population: int, a_probe_later: int) -> bool:
    """Whether a census is worth taking."""
    return abs(a_probe_later - population) <= _QUIET


def next_stride(elapsed: int) -> int:
    """How many generations to run before the next probe."""
    return max(min(elapsed // 4, LONGEST_WAIT - elapsed), 0)


def _lasts(
    engine: Engine,
    start: Snapshot,
    found: Separation,
    generations: int,
    whole_wait: bool,
    count: Count,
    tick: Tick,
) -> bool:
    """Whether the objects of `start` keep their courses for so many generations."""
    if whole_wait and is_twisted(start.topology):  # Each should then be back in its place.
        leap(engine, (start.generation - engine.generation) % generations, tick)
        return engine.save().cells == start.cells
    leap(engine, max(start.generation + generations - engine.generation, 0), tick)
    return _has(engine.save(), start, found, count)


def _earliest(
    engine: Engine,
    unsettled: Snapshot,
    settled: Snapshot,
    found: Separation,
    count: Count,
    tick: Tick,
) -> Snapshot:
    """The first generation that has the objects `found`, on their final courses."""
    earliest = settled

    def has_them() -> bool:
        nonlocal earliest
        if same := _has(now := engine.save(), settled, found, count):
            earliest = now
        return same

    lifespan_of(engine, unsettled, settled.generation, has_them, tick)
    return earliest


def _has(universe: Snapshot, other: Snapshot, objects: Separation, count: Count) -> bool:
    """Whether `universe` has just the `objects` of `other`, on the same courses."""
    period = max((species.period for species in objects.objects), default=1)
    there = count(universe, max(objects.longest_look, min(2 * period, USUAL_LOOK)))
    return not there.active and courses_of(there, universe) == courses_of(objects, other)


Progress = Callable[[str, int, int], None]

_STEPS = 1000  # Of the progress of counting.


def census(
    source: Source | Universe,
    *,
    generations: int | None = None,
    find: Source | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    progress: Progress | None = None,
) -> Census:
    """Split a universe into still lifes, oscillators and spaceships, and count and locate them.

    A Universe is counted as it stands, and is left as it was. A Pattern, or anything that
    `glife.load` takes, is run until it has settled. With `generations`, either is counted after
    just so many. `find` is any source that holds one object, and leaves out all others.
    `progress(stage, done, total)` hears how it goes. Under a History or Super rule the live cells
    are counted, and the results are patterns of the base rule.
    """
    require_callable(progress, "progress")
    tell = progress or (lambda stage, done, total: None)
    if generations is not None:
        generations = whole_number(generations, "the number of generations", least=0)
    budget = parse_memory(memory)
    if isinstance(source, Universe):
        generations, original = generations or 0, engine_of(source).save()
    else:
        original = load_source(source, LoadOptions(engine=engine, memory=budget)).pattern
    require_countable(original.rule)
    start = without_marks(original)
    counter = _counter(start.rule)
    if generations is None:
        start.cells.blocks()  # What is too large to count is refused before it is run.
    wanted = None if find is None else _only_object(find, base_rule(start.rule))

    def as_it_stands(universe: Snapshot) -> Outcome:
        found = counter.separate(
            universe, lambda share: tell("Counting", int(share * _STEPS), _STEPS)
        )
        return Outcome(universe, found, is_settled(found, universe.topology))

    def run(running: Engine, first: int) -> Outcome:
        if generations is not None:
            leap(
                running,
                generations,
                lambda: tell("Running", running.generation - first, generations),
            )
            return as_it_stands(running.save())

        def tick() -> None:
            tell("Settling", running.generation - first, LONGEST_WAIT)

        outcome = once_settled(
            running, lambda now, longest: counter.separate(now, lambda _: tick(), longest), tick
        )
        if outcome.remark:
            notice(outcome.remark)
        return outcome

    if generations == 0:
        outcome = as_it_stands(start)
    elif isinstance(source, Universe) and engine is None and memory is None:
        with put_back(engine_of(source), original):
            if start is not original:
                engine_of(source).restore(start)
            outcome = run(engine_of(source), source.generation)
    else:
        with Universe(pattern_of(start), engine=engine, memory=memory) as own:
            del start, original  # They may be giants.
            outcome = run(engine_of(own), own.generation)
    universe, separation, settled, _ = outcome
    if wanted:
        objects = {
            one: at for one, at in separation.objects.items() if one.apgcode == wanted.apgcode
        }
        separation = separation._replace(objects=objects)
    answer = counter.answer(universe, separation, lambda: tell("Naming", 0, 1), settled=settled)
    return replace(answer, _sought=wanted.name or wanted.apgcode) if wanted else answer


def census_of(
    universe: Snapshot, report: Report, region: Rect | None = None, longest: int | None = None
) -> Census:
    """The census of a universe as it stands, with looks of up to `longest` generations.

    It needs no engine, so it may be called from any thread.
    """
    counter = _counter(universe.rule)
    universe = without_marks(universe)
    separation = counter.separate(universe, report, longest)
    if region:
        separation = separation.within(region, universe.topology)
    settled = is_settled(separation, universe.topology)
    return counter.answer(universe, separation, lambda: report(1), settled=settled)


def settling_of(
    universe: Snapshot, memory: int | None, report: Callable[[None], None]
) -> int | None:
    """The generation at which a universe has settled, or None if the wait is given up."""
    counter = _counter(universe.rule)

    def count(now: Snapshot, longest: int | None) -> Separation:
        return counter.separate(now, lambda _: report(None), longest)

    with Universe(pattern_of(without_marks(universe)), memory=memory) as own:
        outcome = once_settled(engine_of(own), count, lambda: report(None))
    return outcome.universe.generation if outcome.settled else None


def objection_to(rule: Rule) -> str:
    """Why there is no census under this rule, or nothing if there is."""
    rule = base_rule(rule)
    if rule.states > 2:
        return f"a census needs a two-state rule, and {rule} has {rule.states} states"
    if rule.table[0]:
        return (
            f"a census needs a rule without B0: under {rule} empty space comes alive, so nothing "
            "in it stands alone"
        )
    return ""


def require_countable(rule: Rule) -> None:
    if objection := objection_to(rule):
        raise InputError(objection)


def _only_object(source: Source, rule: Rule) -> CensusObject:
    if isinstance(source, Pattern):
        source = pattern_of(without_walls(without_marks(snapshot_of(source))))
    pattern = load_source(source, LoadOptions(rule=rule), any_room).pattern
    found = census_of(replace(pattern, topology=Topology()), lambda _: None)
    if found.unsettled or sum(one.count for one in found.objects) != 1:
        name = (
            (source.name or "the pattern") if isinstance(source, Pattern) else quoted(str(source))
        )
        raise InputError(
            f"what is to be found must be one still life, oscillator or spaceship, but under "
            f"{rule}, {name} is {in_words(found.objects, found.unsettled)}"
        )
    return found.objects[0]


def _counter(rule: Rule) -> "Counter":
    """Whoever takes no census should not wait for the compiler, so it is loaded only here."""
    require_countable(rule)
    with interrupts_held(), brief_turns():
        from glife.analysis.objects.separate import Counter
    return Counter(rule)
