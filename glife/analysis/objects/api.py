"""The entry points of the census, which splits a pattern into its objects and counts them.

A *snapshot* is one generation's cells, with their rule and board. A pattern has *settled* when
every cell repeats and no spaceship is going to hit anything. A rule is *countable* if a census can
be taken under it. Memory budgets are in bytes.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from glife.analysis.live_cells import base_rule, without_marks, without_walls
from glife.analysis.objects.results import Census, CensusObject, format_tallies
from glife.analysis.objects.settling import CountedGeneration, run_until_settled
from glife.analysis.objects.trajectories import is_settled
from glife.analysis.stepping import advance_by, restore_after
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
from glife.api.universe import reusable_engine
from glife.core import Rect, Rule, Snapshot, Topology, family_of
from glife.core.limits import accept_any_footprint, as_whole_number, parse_memory
from glife.core.rules.long_range import Cyclic, LargerThanLife
from glife.core.rules.margolus import Margolus
from glife.core.rules.two_state import AlternatingTwoState, TwoState
from glife.engine import Engine, EngineName
from glife.system import InputError, defer_interrupts, log_warning, quote, require_callable
from glife.system.tasks import OnProgress, Progress, ignore_progress, short_switch_interval

if TYPE_CHECKING:
    from glife.analysis.objects.counter import ObjectCounter

# What an error calls each family that can have two states, and yet has no census.
_UNCOUNTABLE_KINDS: dict[type, str] = {
    AlternatingTwoState: "an alternating rule",
    Cyclic: "a cyclic automaton",
    LargerThanLife: "a Larger than Life rule",
    Margolus: "a Margolus rule",
}


def census(
    source: Source | Universe,
    *,
    generations: int | None = None,
    find: Source | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Census:
    """Split a universe into still lifes, oscillators and spaceships, and count and locate them.

    A Universe is counted as it stands, and is left as it was. A Pattern, or anything that
    `glife.load` takes, is run until it has settled. With `generations`, either is counted after
    exactly that many. `find` is a pattern of one object, and limits the census to that object.
    `progress(stage, done, total)` is called as the work goes on, where `stage` is a label such as
    "Settling". Under a History or Super rule the live cells are counted, and the results are
    patterns of the base rule. `engine` names the engine that steps the cells, `memory` is its
    budget, such as "4G", and `threads` is the most threads that it steps with, as for a Universe.
    """
    require_callable(progress, "progress")

    def on_progress(update: Progress) -> None:
        if progress:
            progress(update.stage, int(update.done), int(update.total or 0))

    if generations is not None:
        generations = as_whole_number(generations, "the number of generations", minimum=0)
    options = LoadOptions(engine=engine, memory=parse_memory(memory), threads=threads)
    if isinstance(source, Universe):
        generations = generations or 0
        original = engine_of(source).save()
    else:
        original = load_source(source, options).pattern
    require_countable(original.rule)
    start = without_marks(original)
    counter = _make_counter(start.rule)
    if generations is None:
        start.cells.blocks()  # What is too large to count is refused before it is run.
    wanted = None if find is None else _load_single_object(find, base_rule(start.rule))

    own_engine = reusable_engine(source, engine, memory, threads)
    if generations == 0:
        counted = _count_snapshot(start, counter, on_progress)
    elif own_engine is not None:
        with restore_after(own_engine, original):
            if start is not original:
                own_engine.restore(start)
            counted = _run_and_count(own_engine, generations, counter, on_progress)
    else:
        with Universe(pattern_of(start), engine=engine, memory=memory, threads=threads) as universe:
            del start, original  # They may be very large, and the engine now has its own copy.
            counted = _run_and_count(engine_of(universe), generations, counter, on_progress)

    separation = counted.separation
    if wanted:
        separation = separation.with_only(wanted.apgcode)
    result = counter.make_census(counted.snapshot, separation, on_progress, settled=counted.settled)
    return replace(result, _sought=wanted.name or wanted.apgcode) if wanted else result


def take_census(
    snapshot: Snapshot,
    on_progress: OnProgress,
    regions: Sequence[Rect] = (),
    target_pass_generations: int | None = None,
) -> Census:
    """Return the census of a snapshot as it stands, or of the objects in some `regions` of it.

    It needs no engine, so it may be called from any thread. To find the objects it runs the cells
    several times, each time for longer, and sees which interact and repeat. Each run is a *pass*,
    and finds periods up to its own length. The passes end once one is `target_pass_generations`
    long, or sooner if more would be needless or too costly. With None they go up to 1,200
    generations, and further only if a spaceship is going to hit something.
    """
    counter = _make_counter(snapshot.rule)
    snapshot = without_marks(snapshot)
    separation = counter.separate(snapshot, on_progress, target_pass_generations)
    if regions:
        separation = separation.within(regions, snapshot.topology)
    settled = is_settled(separation, snapshot.topology)

    def report_counting_done(progress: Progress) -> None:
        on_progress(Progress(done=1, total=1))

    return counter.make_census(snapshot, separation, report_counting_done, settled=settled)


def find_settling_generation(
    snapshot: Snapshot, memory: int | None, threads: int | None, on_progress: OnProgress
) -> int | None:
    """Return the generation at which a snapshot settles, or None if it is not seen to settle.

    It is run on an engine of its own, with the budget `memory` and up to so many `threads`.
    """
    counter = _make_counter(snapshot.rule)
    with Universe(pattern_of(without_marks(snapshot)), memory=memory, threads=threads) as universe:
        counted = run_until_settled(engine_of(universe), counter, lambda _: on_progress(Progress()))
    return counted.snapshot.generation if counted.settled else None


def why_uncountable(rule: Rule) -> str:
    """Return the reason that no census can be taken under this rule, or "" if one can."""
    rule = base_rule(rule)
    family = family_of(rule)
    name = quote(str(rule))
    if rule.states > 2:
        return f"a census needs a two-state rule, and {name} has {rule.states} states"
    if not isinstance(family, TwoState):
        kind = _UNCOUNTABLE_KINDS.get(type(family), "defined by a rule file")
        return (
            "a census needs a single rule on a cell's eight neighbours, such as B3/S23, and "
            f"{name} is {kind}"
        )
    if family.has_b0:
        return (
            f"a census needs a rule without B0: under {name} empty space comes alive, so no "
            "object is isolated"
        )
    return ""


def require_countable(rule: Rule) -> None:
    """Raise InputError if no census can be taken under this rule."""
    if reason := why_uncountable(rule):
        raise InputError(reason)


def _count_snapshot(
    snapshot: Snapshot, counter: "ObjectCounter", on_progress: OnProgress
) -> CountedGeneration:
    """Split the snapshot into objects as it stands, and record whether it has settled."""
    separation = counter.separate(snapshot, on_progress)
    return CountedGeneration(snapshot, separation, is_settled(separation, snapshot.topology))


def _run_and_count(
    engine: Engine, generations: int | None, counter: "ObjectCounter", on_progress: OnProgress
) -> CountedGeneration:
    """Run the engine for `generations`, or until it settles if that is None, and count there."""
    if generations is None:
        counted = run_until_settled(engine, counter, on_progress)
        if counted.warning:
            log_warning(counted.warning)
        return counted
    first_generation = engine.generation

    def report_running(progress: Progress) -> None:
        on_progress(Progress("Running", engine.generation - first_generation, generations))

    advance_by(engine, generations, report_running)
    return _count_snapshot(engine.save(), counter, on_progress)


def _load_single_object(source: Source, rule: Rule) -> CensusObject:
    """Return the one object that `source` holds under `rule`, or raise InputError."""
    if isinstance(source, Pattern):
        source = pattern_of(without_walls(without_marks(snapshot_of(source))))
    snapshot = load_source(source, LoadOptions(rule=rule), accept_any_footprint).pattern
    contents = take_census(replace(snapshot, topology=Topology()), ignore_progress)
    if not contents.unsettled and sum(found.count for found in contents.objects) == 1:
        return contents.objects[0]
    name = (source.name or "the pattern") if isinstance(source, Pattern) else quote(str(source))
    raise InputError(
        f"the object to find must be one still life, oscillator or spaceship, but under "
        f"{rule}, {name} is {format_tallies(contents.objects, contents.unsettled)}"
    )


def _make_counter(rule: Rule) -> "ObjectCounter":
    """Return a counter for this rule, or raise InputError if the rule has no census."""
    require_countable(rule)
    # It is imported only here, so that whoever takes no census does not wait for the compiler.
    with defer_interrupts(), short_switch_interval():
        from glife.analysis.objects.counter import ObjectCounter
    return ObjectCounter(rule)
