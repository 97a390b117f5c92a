"""Finding a pattern's apgcode, name, objects and heat, once its kind is known.

The *gallery* is glife's library of named patterns. The apgcode and the gallery name hold in any
phase and orientation. Only small patterns are run to find them, on the infinite plane and on the
*reference engine*, the plain numpy one. A *tile* is a square of 128 x 128 cells.
"""

import functools
import math
import sys
from collections.abc import Iterator
from dataclasses import replace

from glife.analysis.identification import CYCLIC_KINDS, Identification
from glife.analysis.live_cells import base_rule, without_walls
from glife.analysis.objects import Census, Tally, take_census
from glife.analysis.objects.api import why_uncountable
from glife.analysis.objects.results import as_tally
from glife.analysis.objects.species import MAX_PASS_GENERATIONS
from glife.analysis.stepping import advance_by
from glife.analysis.symmetries import lattice_symmetries
from glife.core import LIFE, Blocks, Cells, Snapshot, Topology, expand, family_of, xor_states
from glife.core.planes import from_coordinates, to_coordinates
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
    `start` is on the infinite plane. Return None for a pattern that has more than two states, is
    too large to be worth a code, or does not behave there as it did on its bounded grid. A code
    loads with its top-left corner at (0, 0) in generation 0, so there is also none for a pattern
    that would be unaligned there in every phase and orientation.
    """
    if start.rule.states > 2 or period > _MAX_APGCODE_PERIOD or not _fits_apgcode(start.cells):
        return None
    engine = _reference_engine_with(start)
    family = family_of(start.rule)
    # A still life's cells are back a generation before a rule of period 2 is.
    is_in_phase = family.is_invariant_under(*displacement, period)
    generations = period if is_in_phase else family.period
    variants = []
    for elapsed in range(generations):
        cells = engine.read()
        if not _fits_apgcode(cells):
            return None
        may_be_back = 0 < elapsed < period and family.is_invariant_under(0, 0, elapsed)
        if may_be_back and cells == start.cells:
            return None  # Its period is shorter on the plane.
        if elapsed == period and cells != start.cells:
            return None  # It is not still on the plane.
        coordinates = cells.blocks().cells()
        for symmetry in lattice_symmetries(family):
            xs, ys = symmetry(*coordinates)
            if family.is_invariant_under(int(xs.min()), int(ys.min()), engine.generation):
                variants.append((xs, ys))
        engine.step(1)
        on_progress(Progress())
    if not variants or engine.read() != start.cells.moved(*displacement):
        return None
    return apgcode_of(variants, period, moves=any(displacement))


def find_gallery_entry(
    start: Snapshot, period: int | None, is_cyclic: bool, on_progress: OnProgress
) -> GalleryEntry | None:
    """Return the shipped gallery entry that is the same pattern as `start`, if there is one.

    `is_cyclic` says that the pattern is a still life, oscillator or spaceship with this `period`.
    Otherwise `period` is that of its growth, if it grows. Only the entries that state a matching
    period are compared in every phase. `start` is on the infinite plane.
    """
    family = family_of(start.rule)
    orientations = functools.cache(lambda: list(_iter_orientations(start)))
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
        engine = _reference_engine_with(candidate.transferred(Topology()))
        phases = math.lcm(entry.period, family.period) if period_fits and entry.period else 1
        for _ in range(phases):
            if engine.population == start.population and any(
                _is_same_pattern(engine, cells, start.generation) for cells in orientations()
            ):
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


def _iter_orientations(pattern: Snapshot) -> Iterator[Cells]:
    """Yield the cells under each rotation and reflection that their rule allows."""
    xs, ys, states = to_coordinates(expand(pattern.cells))
    for symmetry in lattice_symmetries(family_of(pattern.rule)):
        yield from_coordinates(*symmetry(xs, ys), states)


def _is_same_pattern(engine: Engine, cells: Cells, generation: int) -> bool:
    """Return whether the engine holds `cells`, moved so as to evolve as they do at `generation`."""
    own_bounds = engine.bounds
    bounds = cells.bounds
    if not (own_bounds and bounds):
        return False
    dx = own_bounds.x - bounds.x
    dy = own_bounds.y - bounds.y
    is_aligned = family_of(engine.rule).is_invariant_under(dx, dy, engine.generation - generation)
    return (
        is_aligned and own_bounds == bounds.moved(dx, dy) and engine.read() == cells.moved(dx, dy)
    )


def _fits_apgcode(cells: Cells) -> bool:
    """Return whether there are any cells, in bounds that are small enough for an apgcode."""
    bounds = cells.bounds
    return bounds is not None and bounds.width * bounds.height <= _MAX_APGCODE_AREA_CELLS


def _reference_engine_with(start: Snapshot) -> Engine:
    """Return a new reference engine that holds `start`."""
    engine = engine_for(start, name=REFERENCE)
    engine.restore(start)
    return engine
