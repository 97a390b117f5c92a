"""What `identify` adds once it knows the kind: the objects, and how much of them changes."""

import sys
from dataclasses import replace

from glife.analysis.identification import Identification
from glife.analysis.live_cells import base_rule, without_walls
from glife.analysis.objects import Census, Tally, census_of
from glife.analysis.objects.counting import objection_to
from glife.analysis.objects.results import tally_of
from glife.analysis.objects.species import LONGEST_LOOK
from glife.analysis.patience import Tick, leap
from glife.core import LIFE, Blocks, Snapshot, toggled
from glife.engine import Engine
from glife.sources.names import lexicon_name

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
