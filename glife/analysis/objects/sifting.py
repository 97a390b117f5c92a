"""One look at some cells: run them a little, and claim whatever turns out to repeat by itself.

A strand is judged by how it ends, since by then it has every spark of its own making. If that end
repeats alone, it is wound back, and is an object if the universe began with just that in its place.
"""

import functools
import sys
from typing import NamedTuple

import numpy as np

from glife.analysis.edges import folded
from glife.analysis.objects import loops
from glife.analysis.objects.patches import Patch, Walls, areas, patch_of
from glife.analysis.objects.shapes import Shapes
from glife.analysis.objects.species import Finds, scrambled
from glife.analysis.objects.strands import Strands
from glife.analysis.patience import Report
from glife.core import Blocks, Topology
from glife.core.bits import Words
from glife.core.grid import Mask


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
