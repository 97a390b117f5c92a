"""Running a universe until it has settled: nothing burns, and no collision is on its way."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glife.analysis.encounters import periods_until_apart
from glife.analysis.objects.species import Separation
from glife.analysis.patience import FURTHEST_LEAP, Tick, leap
from glife.analysis.settling import lifespan_of
from glife.core import Snapshot, Topology, grid
from glife.core.grid import Keys
from glife.engine import Engine

LONGEST_WAIT = 100_000  # Generations.

PROBE = 120  # Generations: a multiple of nearly every period that ash has.
_QUIET = 256  # Cells: about what the rarer oscillators of a giant soup may gain or lose.
_SMALL = 2**17  # Cells.
_MOST_GROWTH = 4

_GAVE_UP = "it had not settled by generation {:,}, so that is the one counted; -g chooses another"
_NO_OBJECT = "the whole board repeats by the generation counted, though some of it is no object"
_STILL_FLYING = "its spaceships hit nothing in {:,} more generations, but may do later"

Count = Callable[[Snapshot, float], Separation]  # Given the longest period that matters.


class Outcome(NamedTuple):
    universe: Snapshot
    separation: Separation
    caveat: str = ""  # Where it has not simply settled.


def once_settled(engine: Engine, count: Count, tick: Tick) -> Outcome:
    """It gives up on one that has run for long or grown large. The engine is left anywhere."""
    first, largest = engine.generation, max(_MOST_GROWTH * engine.population, _SMALL)
    unsettled: Snapshot | None = None  # The last that was seen to be, if it was small.
    doubts_from = 0  # A population that wavers seldom means a rare period, so it is seldom checked.
    while True:
        here, elapsed = engine.save(), engine.generation - first
        hopeless = elapsed >= LONGEST_WAIT or here.population > largest
        leap(engine, PROBE, tick)
        steady = engine.population == here.population
        quiet = is_quiet(here.population, engine.population)
        if counted := hopeless or steady or (quiet and elapsed >= doubts_from):
            repeats = steady and engine.save().cells == here.cells
            found, doubts_from = count(here, math.inf), 2 * elapsed
            if found.active and repeats:
                return Outcome(here, found, _NO_OBJECT)
            if not found.active:
                wait = 0 if repeats else _time_to_collide(found, here.topology)
                watched = min(wait, FURTHEST_LEAP if engine.can_leap else LONGEST_WAIT)
                if not wait or _lasts(engine, here.generation + watched, found, count, tick):
                    if unsettled:
                        here = _earliest(engine, unsettled, here, found, count, tick)
                        found = count(here, math.inf)
                    return Outcome(here, found, _STILL_FLYING.format(watched) * (watched < wait))
            if hopeless:
                return Outcome(here, found, _GAVE_UP.format(here.generation))
            del found
        if counted or not quiet:
            unsettled = here if here.population <= _SMALL else None
        del here  # It may be a giant.
        leap(engine, next_stride(engine.generation - first), tick)


def is_quiet(population: int, a_probe_later: int) -> bool:
    """Whether a census is worth taking."""
    return abs(a_probe_later - population) <= _QUIET


def next_stride(elapsed: int) -> int:
    return max(min(elapsed // 4, LONGEST_WAIT - elapsed), 0)


def _lasts(engine: Engine, until: int, found: Separation, count: Count, tick: Tick) -> bool:
    leap(engine, max(until - engine.generation, 0), tick)
    return _has(engine.save(), found, count)


def _time_to_collide(found: Separation, topology: Topology) -> int:
    """Generations by which every spaceship has had its chance to hit something."""
    if all(species.kind != "spaceship" for species in found.objects):
        return 0
    # As in a key, a velocity's real part is down and its imaginary part across.
    velocities = np.array(
        [complex(*shape.displacement[::-1]) / shape.species.period for shape in found.shapes]
    )
    fleets: dict[complex, list[Keys]] = {}
    if found.rest:
        fleets[0j] = [grid.make_keys(*found.rest.cells())]
    for finds in found.objects.values():
        corners = grid.make_keys(*finds.places.T)
        for number in np.unique(finds.shapes):
            shape = found.shapes[number]
            # One cell of each square of 8 stands for the rest.
            cells = 8 * grid.group(shape.xs >> 3, shape.ys >> 3)[0] + (4 + 4j)
            ours = corners[finds.shapes == number]
            fleets.setdefault(complex(velocities[number]), []).append(
                np.add.outer(ours, cells).ravel()
            )
    wait = periods_until_apart({way: np.concatenate(parts) for way, parts in fleets.items()})
    in_formation = len(fleets) == 1 and topology.kind == "torus"
    if topology.bounded and not in_formation:  # They meet a wall, or come round again.
        sides = topology.width or 1, topology.height or 1
        lap = max(sides) if topology.kind == "plane" else math.lcm(*sides)
        wait = max(wait, lap / min(max(abs(way.real), abs(way.imag)) for way in fleets if way) * 2)
    return math.ceil(wait)


def _earliest(
    engine: Engine,
    unsettled: Snapshot,
    settled: Snapshot,
    found: Separation,
    count: Count,
    tick: Tick,
) -> Snapshot:
    """The first generation that has the objects `found`."""
    earliest = settled

    def has_them() -> bool:
        nonlocal earliest
        if same := _has(now := engine.save(), found, count):
            earliest = now
        return same

    lifespan_of(engine, unsettled, settled.generation, has_them, tick)
    return earliest


def _has(universe: Snapshot, objects: Separation, count: Count) -> bool:
    def counts(found: Separation) -> dict[str, int]:
        return {species.apgcode: len(finds.shapes) for species, finds in found.objects.items()}

    there = count(universe, max((species.period for species in objects.objects), default=1))
    return not there.active and counts(there) == counts(objects)
