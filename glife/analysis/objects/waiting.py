"""Running a universe until it has settled: nothing is active, and no collision is on its way."""

from collections.abc import Callable
from typing import NamedTuple

from glife.analysis.encounters import is_twisted
from glife.analysis.objects.courses import courses_of, time_to_collide
from glife.analysis.objects.species import LONGEST_LOOK, USUAL_LOOK, Separation
from glife.analysis.patience import FURTHEST_LEAP, Tick, leap
from glife.analysis.settling import lifespan_of
from glife.core import Snapshot
from glife.engine import Engine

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
                watched = min(wait, FURTHEST_LEAP if engine.can_leap else LONGEST_WAIT)
                if not wait or _lasts(engine, here, found, watched, watched == wait, count, tick):
                    # The usual looks may have missed the same objects at any earlier count.
                    since = beginning if found.longest_look > USUAL_LOOK else unsettled
                    if since and since.generation < here.generation:
                        here = _earliest(engine, since, here, found, count, tick)
                        found = count(here, max(found.longest_look, USUAL_LOOK))
                    if watched < wait:
                        return Outcome(here, found, False, _STILL_FLYING.format(watched))
                    return Outcome(here, found, True)
                leapt_far = engine.can_leap and 2 * watched > LONGEST_WAIT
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
