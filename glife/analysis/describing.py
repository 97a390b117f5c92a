"""What `identify` adds once it knows the kind: the objects, and how much of them changes."""

import sys
from dataclasses import replace

from glife.analysis.identification import Identification
from glife.analysis.objects import Tally, census_of
from glife.analysis.objects.counting import objection_to
from glife.analysis.objects.results import tally_of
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
    if found.apgcode and start.rule == LIFE and (name := lexicon_name(found.apgcode)):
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
    if census.active:  # It is known to repeat, so the census has missed something's period.
        return found
    return replace(found, objects=tuple(map(tally_of, census.objects)), unsettled=census.unsettled)


def _with_heat(
    found: Identification, start: Snapshot, engine: Engine, tick: Tick
) -> Identification:
    period = found.period or 1
    if period > _LONGEST_PERIOD or period * start.cells.footprint.tiles > _MOST_READ:
        return found
    engine.restore(start)
    first = before = engine.read()
    changes, rotor = 0, Blocks.empty()
    for _ in range(period):
        leap(engine, 1, tick)
        now = engine.read()
        changed, before = toggled([before, now]).blocks(), now
        changes, rotor = changes + changed.population, Blocks.union([rotor, changed], sys.maxsize)
    volatility = rotor.population / (rotor | first.blocks()).population
    stands = found.kind == "oscillator"
    return replace(found, heat=changes / period, volatility=volatility if stands else None)
