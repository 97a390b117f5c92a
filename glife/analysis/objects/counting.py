"""`census`: from a source to its objects."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from glife.analysis.live_cells import base_rule, without_marks, without_walls
from glife.analysis.objects.courses import is_settled
from glife.analysis.objects.results import Census, CensusObject, in_words
from glife.analysis.objects.species import Separation
from glife.analysis.objects.waiting import LONGEST_WAIT, Outcome, once_settled
from glife.analysis.patience import Report, leap, put_back
from glife.api import Pattern, Source, Universe, engine_of, pattern_of, prepared, snapshot_of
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
        original, _ = prepared(source, None, None, None, room_in(engine, budget), budget)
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
