"""Finding a pattern's apgcode, name, objects and heat, once its kind is known.

The *gallery* is glife's library of named patterns. The apgcode and the gallery name hold in any
phase and orientation. Only small patterns are run to find them, on the infinite plane and on the
*reference engine*, the plain numpy one. A *tile* is a square of 128 x 128 cells.
"""

import functools
import sys
from dataclasses import replace

from glife.analysis.identification import CYCLIC_KINDS, Identification
from glife.analysis.live_cells import base_rule, without_walls
from glife.analysis.objects import Census, Tally, take_census
from glife.analysis.objects.api import why_uncountable
from glife.analysis.objects.results import as_tally
from glife.analysis.objects.species import MAX_PASS_GENERATIONS
from glife.analysis.stepping import advance_by
from glife.core import LIFE, Blocks, Cells, Snapshot, Topology, family_of, xor_states
from glife.core.rules.family import Orientation, orient_cells
from glife.engine import REFERENCE, Engine, engine_for
from glife.formats import ReadOptions, read_file
from glife.formats.apgcode import apgcode_of
from glife.sources.gallery import GalleryEntry, lexicon_name, shipped_entries
from glife.system.tasks import OnProgress, Progress

# The largest bounding box and the longest period for which an apgcode is worked out.
_MAX_APGCODE_AREA_CELLS = 2**14
_MAX_APGCODE_PERIOD = 512
# The largest population, and the most occupied tiles, of which a census is taken.
_MAX_CENSUS_CELLS = 2**24
_MAX_CENSUS_TILES = 2**17
# Heat is measured up to this period, and up to this product of the period and the occupied tiles.
_MAX_HEAT_PERIOD = 2**13
_MAX_HEAT_TILES_READ = 2**20


def find_apgcode(
    start: Snapshot, period: int, displacement: tuple[int, int], on_progress: OnProgress
) -> str | None:
    """Return the apgcode of `start`, which moves by `displacement` in each `period`.

    That is the shortest code over all phases and orientations, and then the first in ASCII order.
    Return None for a pattern that has more than two states, is too large to be worth a code, or
    behaves differently on the infinite plane than on its bounded grid.
    """
    if start.rule.states > 2 or period > _MAX_APGCODE_PERIOD or not _fits_apgcode(start.cells):
        return None
    engine = _reference_engine_on_plane(start)
    family = family_of(start.rule)
    variants = []
    for elapsed in range(period):
        cells = engine.read()
        if not _fits_apgcode(cells):
            return None
        if elapsed and elapsed % family.period == 0 and cells == start.cells:
            return None  # Its period is shorter on the plane.
        if engine.generation % family.period == 0:  # A code is loaded as generation 0.
            xs, ys = cells.blocks().cells()
            variants += [orient_cells(xs, ys, symmetry) for symmetry in family.symmetries]
        engine.step(1)
        on_progress(Progress())
    if engine.read() != start.cells.moved(*displacement):
        return None
    return apgcode_of(variants, period, moves=any(displacement))


def find_gallery_entry(
    start: Snapshot, period: int | None, is_cyclic: bool, on_progress: OnProgress
) -> GalleryEntry | None:
    """Return the shipped gallery entry that is the same pattern as `start`, if there is one.

    `is_cyclic` says that the pattern is a still life, oscillator or spaceship with this `period`.
    Otherwise `period` is that of its growth, if it grows. Only the entries that state a matching
    period are compared in every phase.
    """
    family = family_of(start.rule)
    variants = None  # `start` in each orientation. They are made only if they are needed.
    for entry in shipped_entries():
        if is_cyclic and entry.period != period:
            continue
        candidate = _read_entry(entry)
        on_progress(Progress())
        # A puffer that is its own mirror image half-way round grows with half its period.
        period_fits = period and entry.period in (period, 2 * period)
        if candidate.rule != start.rule:
            continue
        if not period_fits and candidate.population != start.population:
            continue
        engine = _reference_engine_on_plane(candidate)
        phases = entry.period if period_fits and entry.period else 1
        for _ in range(phases):
            same_parity = (engine.generation - start.generation) % family.period == 0
            if same_parity and engine.population == start.population:
                if variants is None:
                    variants = [_orient_at_origin(start.cells, way) for way in family.symmetries]
                if _move_to_origin(engine.read()) in variants:
                    return entry
            engine.step(1)
            on_progress(Progress())
    return None


def add_objects_and_heat(
    found: Identification, start: Snapshot, engine: Engine, on_progress: OnProgress
) -> Identification:
    """Return `found` with its census, heat and volatility filled in, where they apply.

    A pattern that is one object, and has no name yet, gets the name that the census gives it. If
    the pattern settles, the engine must be on a settled generation. The engine may be left on any.
    """
    if found.kind == "settles" and not found.dies_out:
        return _add_objects(found, engine.save(), on_progress)
    if found.kind not in CYCLIC_KINDS or not found.period:
        return found
    is_life = base_rule(start.rule) == LIFE
    known_name = lexicon_name(found.apgcode) if found.apgcode and is_life else None
    if found.apgcode and known_name:
        # This is the usual case, which should not wait for the census's compiler.
        only = Tally(found.apgcode, known_name, found.kind, found.period, 1)
        found = replace(found, objects=(only,), unsettled=0)
    else:
        found = _add_objects(found, start, on_progress)
    if not (found.name or found.unsettled):
        match found.objects:
            case [Tally(name=str(name), kind=found.kind, count=1)]:
                found = replace(found, name=name, title=name[0].upper() + name[1:])
    return found if found.kind == "still life" else _add_heat(found, start, engine, on_progress)


def _add_objects(
    found: Identification, settled: Snapshot, on_progress: OnProgress
) -> Identification:
    """Return `found` with the census of `settled`, if a complete one can be taken."""
    if why_uncountable(settled.rule):
        return found
    if settled.population > _MAX_CENSUS_CELLS or settled.cells.footprint.tiles > _MAX_CENSUS_TILES:
        return found
    census = take_census(settled, on_progress)
    if _census_looks_unsettled(census, settled):
        census = take_census(settled, on_progress, target_pass_generations=MAX_PASS_GENERATIONS)
    if _census_looks_unsettled(census, settled):
        return found
    return replace(found, objects=tuple(map(as_tally, census.objects)), unsettled=census.unsettled)


def _census_looks_unsettled(census: Census, settled: Snapshot) -> bool:
    """Return whether the census took a pattern that is known to have settled for an unsettled one.

    Such a census found cells that change with no period, or a spaceship on a collision course.
    The second is ignored on a board with joined edges, where a near miss can recur for ever.
    """
    return bool(census.active) or (not census.settled and settled.topology.kind == "plane")


def _add_heat(
    found: Identification, start: Snapshot, engine: Engine, on_progress: OnProgress
) -> Identification:
    """Run one period from `start`, unless that is too costly, to add the heat and volatility."""
    period = found.period or 1
    if period > _MAX_HEAT_PERIOD or period * start.cells.footprint.tiles > _MAX_HEAT_TILES_READ:
        return found
    engine.restore(start)
    previous = engine.read()
    changes = 0
    rotor = Blocks.empty()
    for _ in range(period):
        advance_by(engine, 1, on_progress)
        current = engine.read()
        changed = xor_states([previous, current]).blocks()
        changes += changed.population
        rotor = Blocks.union([rotor, changed], sys.maxsize)
        previous = current
    volatility = None
    if found.kind == "oscillator":
        ever_alive = rotor | without_walls(start).cells.blocks()
        volatility = rotor.population / ever_alive.population
    return replace(found, heat=changes / period, volatility=volatility)


@functools.cache
def _read_entry(entry: GalleryEntry) -> Snapshot:
    """Return the pattern in a gallery entry's file."""
    return read_file(entry.path, ReadOptions(resolvers=())).pattern


def _orient_at_origin(cells: Cells, orientation: Orientation) -> Cells:
    """Return the cells turned or flipped, with their top-left corner at (0, 0)."""
    swap, y_sign, x_sign = orientation
    if swap:
        cells = cells.transposed()
    if y_sign < 0:
        cells = cells.mirrored_y()
    if x_sign < 0:
        cells = cells.mirrored_x()
    return _move_to_origin(cells)


def _move_to_origin(cells: Cells) -> Cells:
    """Return the cells with their top-left corner at (0, 0)."""
    return cells.moved(-cells.bounds.x, -cells.bounds.y) if cells.bounds else cells


def _fits_apgcode(cells: Cells) -> bool:
    """Return whether there are any cells, in bounds that are small enough for an apgcode."""
    bounds = cells.bounds
    return bounds is not None and bounds.width * bounds.height <= _MAX_APGCODE_AREA_CELLS


def _reference_engine_on_plane(start: Snapshot) -> Engine:
    """Return a new reference engine that holds `start` on the infinite plane."""
    engine = engine_for(start, name=REFERENCE)
    engine.restore(replace(start, topology=Topology()))
    return engine
