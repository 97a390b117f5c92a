"""`census`: from a source to its objects."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from glife.analysis.objects.results import Census, CensusObject, in_words
from glife.analysis.objects.species import Separation
from glife.analysis.objects.waiting import LONGEST_WAIT, once_settled
from glife.analysis.patience import Report, leap, put_back
from glife.api import Pattern, Source, Universe, engine_of, pattern_of, prepared
from glife.core import Rect, Rule, Snapshot, Topology
from glife.core.limits import any_room, parse_memory, whole_number
from glife.engine import Engine, EngineName, room_in
from glife.system import InputError, interrupts_held, notice, quoted, require_callable
from glife.system.threads import brief_turns

if TYPE_CHECKING:
    from glife.analysis.objects.counter import Counter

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
    `progress(stage, done, total)` hears how it goes.
    """
    require_callable(progress, "progress")
    tell = progress or (lambda stage, done, total: None)
    if generations is not None:
        generations = whole_number(generations, "the number of generations", least=0)
    budget = parse_memory(memory)
    if isinstance(source, Universe):
        generations, start = generations or 0, engine_of(source).save()
    else:
        start, _ = prepared(source, None, None, None, room_in(engine, budget), budget)
    counter = _counter(start.rule)
    if generations is None:
        start.cells.blocks()  # What is too large to count is refused before it is run.
    wanted = None if find is None else _only_object(find, start.rule)

    def count(universe: Snapshot) -> Separation:
        return counter.separate(
            universe, lambda share: tell("Counting", int(share * _STEPS), _STEPS)
        )

    def run(running: Engine, first: int) -> tuple[Snapshot, Separation]:
        if generations is not None:
            leap(
                running,
                generations,
                lambda: tell("Running", running.generation - first, generations),
            )
            return (later := running.save()), count(later)

        def tick() -> None:
            tell("Settling", running.generation - first, LONGEST_WAIT)

        outcome = once_settled(
            running, lambda now, longest: counter.separate(now, lambda _: tick(), longest), tick
        )
        if outcome.caveat:
            notice(outcome.caveat)
        return outcome.universe, outcome.separation

    if generations == 0:
        universe, separation = start, count(start)
    elif isinstance(source, Universe) and engine is None and memory is None:
        with put_back(engine_of(source), start):
            universe, separation = run(engine_of(source), source.generation)
    else:
        with Universe(pattern_of(start), engine=engine, memory=memory) as own:
            del start  # It may be a giant.
            universe, separation = run(engine_of(own), own.generation)
    if wanted:
        objects = {
            one: at for one, at in separation.objects.items() if one.apgcode == wanted.apgcode
        }
        separation = separation._replace(objects=objects)
    answer = counter.answer(universe, separation, lambda: tell("Naming", 0, 1))
    return replace(answer, _sought=wanted.name or wanted.apgcode) if wanted else answer


def census_of(universe: Snapshot, report: Report, region: Rect | None = None) -> Census:
    """As it stands. It needs no engine, so it may be called from any thread."""
    counter = _counter(universe.rule)
    separation = counter.separate(universe, report)
    if region:
        separation = separation.within(region, universe.topology)
    return counter.answer(universe, separation, lambda: report(1))


def objection_to(rule: Rule) -> str:
    """Why there is no census under this rule, or nothing if there is."""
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
    pattern, _ = prepared(source, rule, None, None, any_room, None)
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
        from glife.analysis.objects.counter import Counter
    return Counter(rule)
