"""One pass runs some cells for a while, and claims whatever turns out to repeat by itself.

A component is judged by how it ends, since by then it has every spark of its own making. If that
end repeats alone, it is rewound, and is an object if the universe began with just that in its
place.
"""

import sys
from typing import NamedTuple

import numpy as np

from glife.analysis.edges import wrap_to_board
from glife.analysis.objects import loops
from glife.analysis.objects.components import Components
from glife.analysis.objects.patches import Patch, Walls, make_patch, split_into_areas
from glife.analysis.objects.shapes import ShapeCache
from glife.analysis.objects.species import Instances, splitmix64
from glife.core import Blocks, Topology
from glife.core.blocks import Words
from glife.core.grid import Mask
from glife.system.tasks import OnProgress, Progress


class PassConfig(NamedTuple):
    """The length of a pass, and the width in cells of the halo round each of its patches."""

    generations: int  # This is also the longest period that it finds.
    halo: int  # An object across the seam of two patches is whole in one if it is smaller.


class PassResult(NamedTuple):
    """The objects that one pass found, in a batch for each patch, and the cells that it left."""

    batches: list[Instances]
    leftover: Blocks
    # The leftover cells that came back all the same, as those that lean on a dead edge do.
    periodic_leftover: Blocks


def separate_pass(
    cells: Blocks,
    walls: Walls,
    topology: Topology,
    config: PassConfig,
    cache: ShapeCache,
    on_progress: OnProgress,
) -> PassResult:
    """Make one pass over the cells, a patch at a time, and report how many patches are done."""
    unclaimed = cells.rows.copy()
    batches = []
    periodic = []
    areas = split_into_areas(cells)
    done = 0

    def report_patches_done(progress: Progress) -> None:
        on_progress(Progress(done=done, total=len(areas)))

    for area in areas:
        report_patches_done(Progress())
        patch = make_patch(cells, walls, topology, area, config.halo)
        components = cache.stepper.trace_components(patch, config.generations, report_patches_done)
        if components and len(components.ids):
            objects, is_object = _claim_objects(
                patch, components, config.generations, cache, unclaimed.reshape(-1)
            )
            if topology.kind == "torus":  # Any copy of an object there looks the same.
                objects.corners[:] = np.column_stack(wrap_to_board(topology, *objects.corners.T))
            batches.append(objects)
            periodic.append(_periodic_cells(patch, components, ~is_object))
        done += 1
    leftover = Blocks.from_unsorted(cells.keys, unclaimed)
    return PassResult(batches, leftover, Blocks.union(periodic, sys.maxsize) & leftover)


def _claim_objects(
    patch: Patch, components: Components, generations: int, cache: ShapeCache, unclaimed: Words
) -> tuple[Instances, Mask]:
    """Return the objects among the components, and whether each component is one.

    The components have been run for `generations`. The objects' bits are cleared in `unclaimed`.
    """
    cells = components.final_cells
    starts = components.starts
    sizes = components.sizes

    # Run and rewind only one example of each distinct final shape. A clash of hashes could only
    # lose an object, since a claim compares the cells.
    hashes = np.add.reduceat(splitmix64(cells - cells[starts].repeat(sizes)), starts)
    _, examples, example_of_component = np.unique(hashes, return_index=True, return_inverse=True)
    periods = cache.stepper.find_periods(cells, starts[examples], sizes[examples], generations)
    rewound = np.zeros((len(examples), 2), np.int64)  # [example, shape id or corner]
    for index in np.flatnonzero(periods):
        start = starts[examples[index]]
        example_cells = cells[start : start + sizes[examples[index]]]
        rewound[index] = cache.rewind(example_cells, int(periods[index]), generations)

    candidates = np.flatnonzero(periods[example_of_component])
    shape_ids = rewound[example_of_component[candidates], 0]
    corners = rewound[example_of_component[candidates], 1] + cells[starts[candidates]]
    shape_cells, shape_starts = cache.packed_cells()
    accepted = np.zeros(len(candidates), bool)
    loops.claim_cells(
        (patch.cells, patch.addresses, patch.zones),
        (components.of_initial_cell, np.bincount(components.of_initial_cell)),
        (shape_cells, shape_starts),
        (components.ids[candidates], shape_ids, corners),
        unclaimed,
        np.empty(len(shape_cells), np.int64),
        accepted,
    )
    is_object = np.zeros(len(starts), bool)
    is_object[candidates[accepted]] = True
    board_corners = np.column_stack(patch.unpack(corners[accepted]))
    return Instances(board_corners, shape_ids[accepted].astype(np.int32)), is_object


def _periodic_cells(patch: Patch, components: Components, chosen: Mask) -> Blocks:
    """Return the interior cells of those `chosen` components that end just as they began."""
    of_initial_cell = components.of_initial_cell
    is_chosen_id = np.zeros(len(of_initial_cell), bool)
    is_chosen_id[components.ids[chosen]] = True
    initial = np.flatnonzero(is_chosen_id[of_initial_cell])
    final = chosen.repeat(components.sizes)
    of_final_cell = components.ids.repeat(components.sizes)
    hash_change = np.zeros(len(of_initial_cell), np.uint64)  # By component id.
    np.add.at(hash_change, of_initial_cell[initial], splitmix64(patch.cells[initial]))
    np.subtract.at(hash_change, of_final_cell[final], splitmix64(components.final_cells[final]))
    is_unchanged = hash_change[of_initial_cell[initial]] == 0
    periodic = initial[is_unchanged & (patch.zones[initial] == loops.INTERIOR)]
    return Blocks.from_cells(*patch.unpack(patch.cells[periodic]), sys.maxsize)
