"""Splitting cells into objects: a glance at everything, then longer looks at what is in doubt.

The glance explains nearly all of any ash. In doubt are the cells that it leaves, and whatever may
yet prove to be part of something with a longer period, with the objects that lie near those.
A small universe may get still longer looks, at everything, for parts that interact from afar.
"""

import functools
import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glife.analysis.live_cells import Walled, base_rule, walls_of, without_walls
from glife.analysis.objects import loops
from glife.analysis.objects.courses import is_settled, time_to_collide
from glife.analysis.objects.names import names_of
from glife.analysis.objects.patches import Patch, Strands, Walls, areas, copies_seen, patch_of
from glife.analysis.objects.results import Census, CensusObject
from glife.analysis.objects.shapes import Shapes
from glife.analysis.objects.species import (
    LONGEST_LOOK,
    USUAL_LOOK,
    Finds,
    Separation,
    Species,
    scrambled,
)
from glife.analysis.stepping import Report, Tick, folded, inside, showing
from glife.api import pattern_of
from glife.core import LIFE, Blocks, Rect, Rule, Snapshot, Topology, family_of, grid, two_state
from glife.core.blocks import BLOCK, Words
from glife.core.grid import Ints, Keys, Mask
from glife.core.topology import images

# One look at some cells: run them a little, and claim whatever turns out to repeat by itself.
#
# A strand is judged by how it ends, since by then it has every spark of its own making. If that end
# repeats alone, it is wound back, and is an object if the universe began with just that in its
# place.


class Look(NamedTuple):
    generations: int  # Also the longest period that it finds.
    halo: int  # An object across the seam of two patches is whole in one if it is smaller.


class Sifted(NamedTuple):
    finds: list[Finds]
    rest: Blocks
    idle: Blocks  # Cells of the rest that came back all the same, as those that lean on a wall do.


def sift(
    cells: Blocks, walls: Walls, topology: Topology, look: Look, shapes: Shapes, report: Report
) -> Sifted:
    unclaimed, finds, idle = cells.rows.copy(), [], []
    for done, area in enumerate(parts := areas(cells)):
        report(share := done / len(parts))
        patch = patch_of(cells, walls, topology, area, look.halo)
        strands = shapes.physics.strands(patch, look.generations, functools.partial(report, share))
        if strands and len(strands.numbers):
            found, granted = _claimed(patch, strands, look, shapes, unclaimed.reshape(-1))
            if topology.kind == "torus":  # Any copy of an object there looks the same.
                found.places[:] = np.column_stack(folded(topology, *found.places.T))
            finds.append(found)
            idle.append(_idle(patch, strands, ~granted))
    rest = Blocks.of(cells.keys, unclaimed)
    return Sifted(finds, rest, Blocks.union(idle, sys.maxsize) & rest)


def _claimed(
    patch: Patch, strands: Strands, look: Look, shapes: Shapes, unclaimed: Words
) -> tuple[Finds, Mask]:
    """The objects, and which strands became one."""
    cells, starts, sizes = strands.cells, strands.starts, strands.sizes
    hashes = np.add.reduceat(scrambled(cells - cells[starts].repeat(sizes)), starts)
    # A clash of hashes could only lose an object, since a claim compares the cells.
    _, examples, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    periods = shapes.physics.periods(cells, starts[examples], sizes[examples], look.generations)
    pasts = np.zeros((len(examples), 2), np.int64)
    for kind in np.flatnonzero(periods):
        example = cells[starts[examples[kind]] :][: sizes[examples[kind]]]
        pasts[kind] = shapes.earlier(example, int(periods[kind]), look.generations)

    hopeful = np.flatnonzero(periods[kinds])
    numbers, corners = pasts[kinds[hopeful], 0], pasts[kinds[hopeful], 1] + cells[starts[hopeful]]
    table, granted = shapes.table(), np.zeros(len(hopeful), bool)
    loops.claim(
        (patch.cells, patch.addresses, patch.zones),
        (strands.at_start, np.bincount(strands.at_start)),
        table,
        (strands.numbers[hopeful], numbers, corners),
        unclaimed,
        np.empty(len(table[0]), np.int64),
        granted,
    )
    became = np.zeros(len(starts), bool)
    became[hopeful[granted]] = True
    places = np.column_stack(patch.places(corners[granted]))
    return Finds(places, numbers[granted].astype(np.int32)), became


def _idle(patch: Patch, strands: Strands, doubtful: Mask) -> Blocks:
    """The patch's own cells in those strands that end as they began."""
    open_question = np.zeros(len(strands.at_start), bool)
    open_question[strands.numbers[doubtful]] = True
    first = np.flatnonzero(open_question[strands.at_start])
    last = doubtful.repeat(strands.sizes)
    change = np.zeros(len(strands.at_start), np.uint64)
    np.add.at(change, strands.at_start[first], scrambled(patch.cells[first]))
    np.subtract.at(
        change, strands.numbers.repeat(strands.sizes)[last], scrambled(strands.cells[last])
    )
    idle = first[(change[strands.at_start[first]] == 0) & (patch.zones[first] == loops.OWN)]
    return Blocks.from_cells(*patch.places(patch.cells[idle]), sys.maxsize)


class _LongerLook(NamedTuple):
    look: Look
    reach: int  # Blocks round what is in doubt.
    allowance: float  # Cells stepped, for each cell of the universe's area.
    progress: tuple[float, float]


_GLANCE, _GLANCES_PROGRESS = Look(4, 32), (0, 0.4)
_LONGER = (
    _LongerLook(Look(36, 64), 1, 2, (0.4, 0.9)),
    _LongerLook(Look(240, 256), 2, 1 / 2, (0.9, 0.95)),
    _LongerLook(Look(USUAL_LOOK, 512), 3, 1 / 2, (0.95, 0.98)),
)
_LEAST_ALLOWANCE = 2**24
_SAMPLES_MARGIN = 64
_LAST_HALO, _LAST_PROGRESS = 2**14, (0.98, 1)
# Generations for each cell of the ash's width. A glider that goes across and back takes 8.
_ROUND_TRIP = 16


def separate(
    cells: Blocks,
    walls: Walls,
    topology: Topology,
    shapes: Shapes,
    report: Report,
    longest: int | None = None,
) -> Separation:
    """Split the cells into objects and the rest, with looks of up to `longest` generations.

    By default it makes the usual looks, and a longer one if a spaceship is heading for something.
    """

    def stage(begins: float, ends: float) -> Report:
        return lambda share: report(begins + share * (ends - begins))

    ledger = _Ledger(cells, walls, topology, shapes, stage(*_GLANCES_PROGRESS))
    for look, reach, allowance, progress in _LONGER:
        doubts = ledger.doubts(reach)
        work = ledger.population(doubts) * look.generations * copies_seen(topology, look.halo)
        affordable = work <= max(allowance * len(cells) * BLOCK**2, _LEAST_ALLOWANCE)
        if work and (affordable or ledger.would_explain_most(cells, look)):
            ledger.look_again(doubts, look, stage(*progress))
        if longest and look.generations >= longest:
            break
    found = ledger.closed()
    affordable_length = (
        _LEAST_ALLOWANCE / max(cells.population, 1) / copies_seen(topology, _LAST_HALO)
    )
    if affordable_length <= USUAL_LOOK:
        return found
    most = min(longest or _round_trip(found, topology), int(affordable_length), LONGEST_LOOK)
    length = USUAL_LOOK
    while length < most and not is_settled(found, topology):
        length = min(4 * length, most)
        ledger.look_again(ledger.everything(), Look(length, _LAST_HALO), stage(*_LAST_PROGRESS))
        found = ledger.closed()
    return found


def _round_trip(found: Separation, topology: Topology) -> int:
    """Generations in which a spaceship that is heading for something might be sent back, or 0."""
    standing = [at.places for one, at in found.objects.items() if one.kind != "spaceship"]
    if found.active or not standing or not time_to_collide(found, topology):
        return 0
    return _ROUND_TRIP * int(np.ptp(np.concatenate(standing), axis=0).max())


class _Ledger:
    """The objects so far, in batches of bounded size, and the rest. Doubts are a mask a batch."""

    def __init__(
        self, cells: Blocks, walls: Walls, topology: Topology, shapes: Shapes, report: Report
    ) -> None:
        self._walls, self._topology, self._shapes = walls, topology, shapes
        self._looked = self._longest_needed = _GLANCE.generations
        self._finds, self._rest, self._idle = sift(cells, walls, topology, _GLANCE, shapes, report)

    def everything(self) -> list[Mask]:
        return [np.ones(len(found.shapes), bool) for found in self._finds]

    def doubts(self, reach: int) -> list[Mask]:
        periods = np.array([shape.species.period for shape in self._shapes.all], np.int64)
        moving = np.array([any(shape.displacement) for shape in self._shapes.all], bool)
        # Any other oscillator has been seen beside every phase of the ash round it.
        restless = moving | (np.lcm(periods, 2) > self._looked)
        sources = [_keys(found.places[restless[found.shapes]]) for found in self._finds]
        near = self._surroundings(grid.distinct(np.concatenate([self._rest.keys, *sources])), reach)
        slow = moving | (periods > 2)  # Two of these may meet only seldom.
        return [slow[one.shapes] | grid.find(near, _keys(one.places))[1] for one in self._finds]

    def population(self, doubts: list[Mask]) -> int:
        sizes = np.array([len(shape.xs) for shape in self._shapes.all], np.int64)
        doubted = (found.shapes[doubt] for found, doubt in zip(self._finds, doubts, strict=True))
        return self._rest.population + sum(int(sizes[shapes].sum()) for shapes in doubted)

    def would_explain_most(self, cells: Blocks, look: Look) -> bool:
        """Whether a sample of the rest is a field of oscillators, say, and no fire."""
        if not self._rest:
            return False
        (column,), (row,) = grid.split_keys(self._rest.keys[len(self._rest) // 2 :][:1])
        square = Rect(BLOCK * int(column), BLOCK * int(row), BLOCK, BLOCK)
        sample = cells.clipped(square.grown(_SAMPLES_MARGIN))
        if sample.population * look.generations > _LEAST_ALLOWANCE / 4:
            return False
        before = self._rest.clipped(square)
        after = sift(sample, Walls(), Topology(), look, self._shapes, lambda _: None).rest & before
        return 2 * after.population < before.population

    def look_again(self, doubts: list[Mask], look: Look, report: Report) -> None:
        """What it claims replaces what was found before.

        What it leaves stands, so a block is a block until the fire has reached it.
        """
        before = self._totals()
        doubted = [found.where(doubt) for found, doubt in zip(self._finds, doubts, strict=True)]
        cells = Blocks.union([self._rest, *map(self._blocks, doubted)], sys.maxsize)
        new, left, idle = sift(cells, self._walls, self._topology, look, self._shapes, report)
        standing = []
        for number, (found, doubt) in enumerate(zip(doubted, doubts, strict=True)):
            whole = self._lie_in(left, found)
            standing.append(self._blocks(found.where(whole)))
            if not whole.all():
                kept = ~doubt
                kept[doubt] = whole
                self._finds[number] = self._finds[number].where(kept)
        self._finds += new
        self._rest = left - Blocks.union(standing, sys.maxsize)
        self._idle, self._looked = self._idle | idle, look.generations
        if self._totals() != before:
            self._longest_needed = look.generations

    def closed(self) -> Separation:
        """It regroups the batches by species, and never holds a giant's objects twice."""
        shapes = self._shapes.all
        kinds: dict[Species, list[Finds]] = {shape.species: [] for shape in shapes}
        numbers, pieces = {species: n for n, species in enumerate(kinds)}, list(kinds.values())
        of_shape = np.array([numbers[shape.species] for shape in shapes], np.int32)
        while self._finds:
            found = self._finds.pop()
            order = np.argsort(of_shape[found.shapes], kind="stable")
            present, starts = np.unique(of_shape[found.shapes[order]], return_index=True)
            for number, part in zip(present, np.split(order, starts[1:]), strict=False):
                pieces[number].append(found.where(part))
        objects = {species: _in_order(parts) for species, parts in kinds.items() if parts}
        self._finds = list(objects.values())
        active = self._rest - self._idle
        return Separation(
            shapes, objects, self._rest, active, self._walls.cells, self._longest_needed
        )

    def _totals(self) -> tuple[int, int, int]:
        """The numbers of objects, of other cells, and of active cells."""
        objects = sum(len(found.shapes) for found in self._finds)
        return objects, self._rest.population, (self._rest - self._idle).population

    def _surroundings(self, keys: Keys, reach: int) -> Keys:
        columns, rows = grid.split_keys(keys)
        copies, beside = [], self._topology.rect.grown((reach + 1) * BLOCK)
        for image in images(self._topology):
            xs, ys = showing(image, columns * BLOCK + BLOCK // 2, rows * BLOCK + BLOCK // 2)
            copies.append(grid.make_keys(xs >> 6, ys >> 6)[inside(beside, xs, ys)])
        return grid.dilated(np.concatenate(copies), reach)

    def _blocks(self, finds: Finds) -> Blocks:
        xs, ys, _ = finds.cells(self._shapes.all, self._topology)
        return Blocks.from_cells(xs, ys, sys.maxsize)

    def _lie_in(self, cells: Blocks, finds: Finds) -> Mask:
        """Which objects are wholly among `cells`."""
        xs, ys, owners = finds.cells(self._shapes.all, self._topology)
        keys, blocks = grid.group(xs >> 6, ys >> 6)
        there = cells.rows_at(keys)[blocks, ys & 63] >> (xs & 63).astype(np.uint64) & np.uint64(1)
        return np.bincount(owners[there == 0], minlength=len(finds.shapes)) == 0


def _keys(places: Ints) -> Keys:
    return grid.make_keys(places[:, 0] >> 6, places[:, 1] >> 6)


def _in_order(parts: list[Finds]) -> Finds:
    whole = Finds(*map(np.concatenate, zip(*parts, strict=True)))
    parts.clear()
    return whole.where(np.lexsort(whole.places.T))


# Gathering the cells that are still active into places.

_SQUARE = 16  # Cells. Those in squares that touch are one place.
_MOST_LISTED = 2**20  # Cells. More are gathered by whole blocks.


def places_of(cells: Blocks) -> tuple[Rect, ...]:
    """A rectangle round each, the most populous first."""
    side = 1 if cells.population <= _MOST_LISTED else BLOCK
    xs, ys, counts = cells.counts(side)
    squares, of_cell = grid.group(xs // max(side, _SQUARE), ys // max(side, _SQUARE))
    joined = np.arange(len(squares))
    for beside in (1j, 1 - 1j, 1, 1 + 1j):
        others, there = grid.find(squares, squares + beside)
        loops.join_pairs(joined, np.flatnonzero(there), others[there])
    order = np.argsort(joined[of_cell], kind="stable")
    starts = np.flatnonzero(np.diff(joined[of_cell][order], prepend=-1))
    corners = np.column_stack([xs, ys])[order]
    first, last = np.minimum.reduceat(corners, starts), np.maximum.reduceat(corners, starts)
    ranking = np.argsort(-np.add.reduceat(counts[order], starts), kind="stable")
    return tuple(map(Rect._make, np.hstack([first, last - first + side])[ranking].tolist()))


# From cells to a census. Importing this loads numba, and compiles the loops.


class Counter:
    """Counts universes that have no History marks, and remembers the shapes that it has met."""

    def __init__(self, rule: Rule) -> None:
        self._rule = base_rule(rule)
        self._shapes = Shapes(two_state(self._rule))

    def separate(
        self, universe: Snapshot, report: Report, longest: int | None = None
    ) -> Separation:
        family, walls = family_of(universe.rule), Walls()
        if isinstance(family, Walled):
            walls = Walls(walls_of(universe).blocks(), family.neighbours)
        live = without_walls(universe).cells.blocks()
        return separate(live, walls, universe.topology, self._shapes, report, longest)

    def answer(
        self, universe: Snapshot, separation: Separation, tick: Tick, *, settled: bool
    ) -> Census:
        empty = Snapshot(Blocks.empty(), self._rule, universe.topology, universe.generation)
        names, objects = names_of(separation.objects, self._rule, tick), []
        for species, (places, shapes) in separation.objects.items():
            places.flags.writeable = False
            facts = species.apgcode, names[species], species.kind, species.period, len(places)
            objects.append(CensusObject(*facts, places, shapes, separation.shapes, empty))
        # Of those that are as common here, the nameless and the large are rarer elsewhere.
        objects.sort(key=lambda one: (-one.count, not one.name, len(one.apgcode), one.apgcode))
        rest = pattern_of(replace(empty, cells=separation.rest))
        active = places_of(separation.active)
        return Census(universe.generation, rest.population, tuple(objects), active, rest, settled)


# Counting one block compiles every loop.
Counter(LIFE).separate(Snapshot(Blocks.filled(Rect(0, 0, 2, 2))), lambda _: None)
