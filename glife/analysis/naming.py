"""What a pattern is called, whatever its phase and orientation: its apgcode and gallery name.

Only small things are run here, on a numpy engine of their own and the infinite plane.
"""

from dataclasses import replace
from functools import cache

from glife.analysis.patience import Tick
from glife.core import Cells, Snapshot, Topology, family_of
from glife.core.families import Orientation, oriented
from glife.engine import Engine, engine_for
from glife.formats import ReadOptions, read_file
from glife.formats.codecs.apgcode import apgcode_of
from glife.sources.entries import GalleryEntry
from glife.sources.gallery import shipped_entries

_LARGEST_AREA = 2**14
_LONGEST_PERIOD = 512


def canonical_apgcode(
    start: Snapshot, period: int, displacement: tuple[int, int], tick: Tick
) -> str | None:
    """The shortest code over all phases and orientations, then the first in ASCII order.

    None for something too large to be worth a code, or that does otherwise off its bounded grid.
    The codes are for two states.
    """
    if start.rule.states > 2 or period > _LONGEST_PERIOD or not _is_small(start.cells):
        return None
    engine, family = _running(start), family_of(start.rule)
    parities = family.period
    turns = []
    for elapsed in range(period):
        cells = engine.read()
        if cells.bounds is None or not _is_small(cells):
            return None
        if elapsed and elapsed % parities == 0 and cells == start.cells:
            return None
        if engine.generation % parities == 0:  # A code is loaded as generation 0.
            xs, ys = cells.blocks().cells()
            turns += [oriented(xs, ys, way) for way in family.symmetries]
        engine.step(1)
        tick()
    if engine.read() != start.cells.moved(*displacement):
        return None
    return apgcode_of(turns, period, moves=any(displacement))


def gallery_entry(
    start: Snapshot, period: int | None, cyclic: bool, tick: Tick
) -> GalleryEntry | None:
    """The shipped pattern that this is. Only those that claim a fitting period are run."""
    shapes, family = None, family_of(start.rule)
    for entry in shipped_entries():
        if cyclic and entry.period != period:
            continue
        pattern = _pattern_of(entry)
        tick()
        # A puffer that is its own mirror image half-way round grows with half its period.
        fits = period and entry.period in (period, 2 * period)
        if pattern.rule != start.rule or not (fits or pattern.population == start.population):
            continue
        engine = _running(pattern)
        for _ in range(entry.period if fits and entry.period else 1):
            in_step = (engine.generation - start.generation) % family.period == 0
            if in_step and engine.population == start.population:
                shapes = shapes or [_oriented(start.cells, way) for way in family.symmetries]
                if _cornered(engine.read()) in shapes:
                    return entry
            engine.step(1)
            tick()
    return None


@cache
def _pattern_of(entry: GalleryEntry) -> Snapshot:
    return read_file(entry.path, ReadOptions(shelves=())).pattern


def _oriented(cells: Cells, orientation: Orientation) -> Cells:
    swap, down, across = orientation
    cells = cells.transposed() if swap else cells
    cells = cells.mirrored_y() if down < 0 else cells
    return _cornered(cells.mirrored_x() if across < 0 else cells)


def _cornered(cells: Cells) -> Cells:
    return cells.moved(-cells.bounds.x, -cells.bounds.y) if cells.bounds else cells


def _is_small(cells: Cells) -> bool:
    return cells.bounds is not None and cells.bounds.width * cells.bounds.height <= _LARGEST_AREA


def _running(start: Snapshot) -> Engine:
    engine = engine_for(start, name="numpy")
    engine.restore(replace(start, topology=Topology()))
    return engine
