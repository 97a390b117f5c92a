"""Separating a generation's cells into objects.

A *pass* runs cells for some generations, and groups those that affect each other into *components*.
A component that repeats by itself is an object, and *claims* its cells. The others are *leftover*.
A pass takes one *patch* at a time: a rectangle of the universe, with a margin called its *halo*.

A short first pass claims nearly all of any ash. Longer *refinement* passes run only what is still
*uncertain*: the leftover cells, any object that may be part of something with a longer period, and
the objects near either. A small universe may get still longer *final* passes over every cell.

A *block* here is a square of 64 x 64 cells, and its *key* is its position as a complex number. A
*batch* is one `Instances` array of objects. `Walls` are the state-6 cells of History and Super. A
`cache` holds each *shape* (one phase and orientation of an object) that has been met so far.
"""

import sys
from typing import NamedTuple

import numpy as np

from glife.analysis.edges import board_to_copy, is_inside, wrap_to_board
from glife.analysis.objects import loops
from glife.analysis.objects.components import Components
from glife.analysis.objects.patches import (
    Patch,
    Walls,
    halo_cost_factor,
    make_patch,
    split_into_areas,
)
from glife.analysis.objects.shapes import ShapeCache
from glife.analysis.objects.species import (
    DEFAULT_MAX_PASS_GENERATIONS,
    MAX_PASS_GENERATIONS,
    Instances,
    Separation,
    Species,
    splitmix64,
)
from glife.analysis.objects.trajectories import generations_until_collisions, is_settled
from glife.core import Blocks, Rect, Topology, grid
from glife.core.blocks import BLOCK, Words
from glife.core.grid import Ints, Keys, Mask
from glife.core.topology import board_images
from glife.system.tasks import OnProgress, Progress, ignore_progress

# A single pass.
#
# A component is judged by its final cells, since by then it includes every spark that it makes. If
# those cells repeat when run alone, they are rewound to the start of the pass, and are an object if
# the universe had exactly those cells there.


class PassConfig(NamedTuple):
    """The length of a pass, and the width in cells of the halo round each of its patches."""

    generations: int  # This is also the longest period that it finds.
    halo: int  # An object smaller than this lies whole in some patch, even across a boundary.


class PassResult(NamedTuple):
    """The objects that one pass found, in a batch for each patch, and the cells that it left."""

    batches: list[Instances]
    leftover: Blocks
    # The leftover cells that repeat in place, but not alone, such as those held by a dead edge.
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

    The components have been run for `generations`. `unclaimed` has a bit for each cell of the
    universe, and the objects' bits are cleared.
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
        rewound[index] = cache.earlier_shape_and_corner(
            example_cells, int(periods[index]), generations
        )

    candidates = np.flatnonzero(periods[example_of_component])
    shape_ids = rewound[example_of_component[candidates], 0]
    corners = rewound[example_of_component[candidates], 1] + cells[starts[candidates]]
    shape_cells, shape_starts = cache.packed_cells()
    accepted = np.zeros(len(candidates), bool)
    loops.claim_cells(
        (patch.cells, patch.bit_indices, patch.zones),
        (components.id_of_initial_cell, np.bincount(components.id_of_initial_cell)),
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
    """Return the cells, outside the halo, of the `chosen` components that end as they began."""
    id_of_initial_cell = components.id_of_initial_cell
    is_chosen_id = np.zeros(len(id_of_initial_cell), bool)
    is_chosen_id[components.ids[chosen]] = True
    initial = np.flatnonzero(is_chosen_id[id_of_initial_cell])
    final = chosen.repeat(components.sizes)
    id_of_final_cell = components.ids.repeat(components.sizes)
    hash_change = np.zeros(len(id_of_initial_cell), np.uint64)  # By component id.
    np.add.at(hash_change, id_of_initial_cell[initial], splitmix64(patch.cells[initial]))
    np.subtract.at(hash_change, id_of_final_cell[final], splitmix64(components.final_cells[final]))
    is_unchanged = hash_change[id_of_initial_cell[initial]] == 0
    periodic = initial[is_unchanged & (patch.zones[initial] == loops.INTERIOR)]
    return Blocks.from_cells(*patch.unpack(patch.cells[periodic]), sys.maxsize)


# The sequence of passes.

ProgressRange = tuple[float, float]  # The progress, from 0 to 1, at a pass's start and end.


class _RefinementPass(NamedTuple):
    """A longer pass over the uncertain cells, which is made if it is within its budget."""

    config: PassConfig
    radius_blocks: int  # The distance from anything uncertain within which objects are run too.
    # The most that the pass may cost, in cell steps (cells times generations), for each of the
    # 64 x 64 positions of each block that has live cells.
    budget: float
    progress_range: ProgressRange


_FIRST_PASS = PassConfig(generations=4, halo=32)
_FIRST_PASS_PROGRESS_RANGE = 0, 0.4
_REFINEMENT_PASSES = (
    _RefinementPass(PassConfig(36, 64), 1, 2, (0.4, 0.9)),
    _RefinementPass(PassConfig(240, 256), 2, 1 / 2, (0.9, 0.95)),
    _RefinementPass(PassConfig(DEFAULT_MAX_PASS_GENERATIONS, 512), 3, 1 / 2, (0.95, 0.98)),
)
_FINAL_PASS_HALO = 2**14  # In cells.
_FINAL_PASS_LENGTH_FACTOR = 4  # Each final pass is this many times as long as the pass before it.
_FINAL_PASS_PROGRESS_RANGE = 0.98, 1

MIN_BUDGET_CELL_STEPS = 2**24  # A pass that costs no more than this is always within budget.
_SAMPLE_MARGIN_CELLS = 64  # The margin round a block on which a pass is tried as a sample.
# The generations allowed for a spaceship to cross the ash and return, for each cell of the ash's
# width. A glider takes 8.
_ROUND_TRIP_GENERATIONS_PER_CELL = 16
_PROGRESS_TOTAL = 1000  # The total that progress is reported out of.


def separate(
    cells: Blocks,
    walls: Walls,
    topology: Topology,
    cache: ShapeCache,
    on_progress: OnProgress,
    target_pass_generations: int | None = None,
) -> Separation:
    """Split the cells into objects and leftover cells, by longer and longer passes.

    Stop after the first pass of at least `target_pass_generations`. If that is None, make the
    refinement passes, and then final passes only if a spaceship is on a collision course.
    """
    separator = _Separator(cells, walls, topology, cache, on_progress)
    for config, radius_blocks, budget, progress_range in _REFINEMENT_PASSES:
        uncertain = separator.select_uncertain(radius_blocks)
        cell_steps = separator.population_with(uncertain) * config.generations
        cost = cell_steps * halo_cost_factor(topology, config.halo)
        is_affordable = cost <= max(budget * len(cells) * BLOCK**2, MIN_BUDGET_CELL_STEPS)
        if cost and (is_affordable or separator.would_claim_most_leftovers(cells, config)):
            separator.refine(uncertain, config, progress_range)
        if target_pass_generations and config.generations >= target_pass_generations:
            break
    separation = separator.result()

    cost_factor = halo_cost_factor(topology, _FINAL_PASS_HALO)
    affordable_generations = MIN_BUDGET_CELL_STEPS / max(cells.population, 1) / cost_factor
    if affordable_generations <= DEFAULT_MAX_PASS_GENERATIONS:
        return separation
    wanted_generations = target_pass_generations or _round_trip_generations(separation, topology)
    limit = min(wanted_generations, int(affordable_generations), MAX_PASS_GENERATIONS)
    generations = DEFAULT_MAX_PASS_GENERATIONS
    while generations < limit and not is_settled(separation, topology):
        generations = min(_FINAL_PASS_LENGTH_FACTOR * generations, limit)
        config = PassConfig(generations, _FINAL_PASS_HALO)
        separator.refine(separator.select_all(), config, _FINAL_PASS_PROGRESS_RANGE)
        separation = separator.result()
    return separation


def _round_trip_generations(separation: Separation, topology: Topology) -> int:
    """Return the generations in which ash might reflect a spaceship back, or 0 if none hits it."""
    stationary = [
        instances.corners
        for species, instances in separation.objects.items()
        if species.kind != "spaceship"
    ]
    if (
        separation.active
        or not stationary
        or not generations_until_collisions(separation, topology)
    ):
        return 0
    width = int(np.ptp(np.concatenate(stationary), axis=0).max())
    return _ROUND_TRIP_GENERATIONS_PER_CELL * width


class _Separator:
    """The objects found so far, in batches of bounded size, and the leftover cells.

    The constructor runs the first pass. A *selection* of objects has a mask for each batch.
    """

    def __init__(
        self,
        cells: Blocks,
        walls: Walls,
        topology: Topology,
        cache: ShapeCache,
        on_progress: OnProgress,
    ) -> None:
        self._walls = walls
        self._topology = topology
        self._cache = cache
        self._on_progress = on_progress
        self._last_pass_generations = _FIRST_PASS.generations
        self._needed_pass_generations = _FIRST_PASS.generations
        first = self._run_pass(cells, _FIRST_PASS, _FIRST_PASS_PROGRESS_RANGE)
        self._batches = first.batches
        self._leftover = first.leftover
        self._periodic_leftover = first.periodic_leftover

    def select_all(self) -> list[Mask]:
        """Return a selection of every object."""
        return [np.ones(len(batch.shape_ids), bool) for batch in self._batches]

    def select_uncertain(self, radius_blocks: int) -> list[Mask]:
        """Return a selection of the objects that a longer pass may show to be parts of others.

        It includes every object within `radius_blocks` of a block that has leftover cells.
        """
        shapes = self._cache.shapes
        periods = np.array([shape.species.period for shape in shapes], np.int64)
        moves = np.array([any(shape.displacement) for shape in shapes], bool)
        # Any other oscillator has been seen twice beside every phase of the ash round it. Once is
        # too few, since its cells are not yet one component when a pass begins.
        may_disturb = moves | (2 * np.lcm(periods, 2) > self._last_pass_generations)
        disturbed = [
            _block_keys(batch.corners[may_disturb[batch.shape_ids]]) for batch in self._batches
        ]
        centres = grid.distinct(np.concatenate([self._leftover.keys, *disturbed]))
        nearby = self._blocks_near(centres, radius_blocks)
        always_uncertain = moves | (periods > 2)  # Two of these may meet only seldom.
        selection = []
        for batch in self._batches:
            _, is_nearby = grid.find(nearby, _block_keys(batch.corners))
            selection.append(always_uncertain[batch.shape_ids] | is_nearby)
        return selection

    def population_with(self, selection: list[Mask]) -> int:
        """Return the number of cells that are left over or are in the selected objects."""
        sizes = np.array([len(shape.xs) for shape in self._cache.shapes], np.int64)
        batches = zip(self._batches, selection, strict=True)
        selected = sum(int(sizes[batch.shape_ids[mask]].sum()) for batch, mask in batches)
        return self._leftover.population + selected

    def would_claim_most_leftovers(self, cells: Blocks, config: PassConfig) -> bool:
        """Return whether this pass claims most of the leftover cells in one sample block.

        That tells a field of oscillators, say, from a chaotic region. `cells` is the universe.
        """
        if not self._leftover:
            return False
        middle = len(self._leftover) // 2
        (column,), (row,) = grid.split_keys(self._leftover.keys[middle : middle + 1])
        block = Rect(BLOCK * int(column), BLOCK * int(row), BLOCK, BLOCK)
        sample = cells.clipped(block.grown(_SAMPLE_MARGIN_CELLS))
        if sample.population * config.generations > MIN_BUDGET_CELL_STEPS / 4:
            return False
        before = self._leftover.clipped(block)
        result = separate_pass(sample, Walls(), Topology(), config, self._cache, ignore_progress)
        after = result.leftover & before
        return 2 * after.population < before.population

    def refine(
        self, selection: list[Mask], config: PassConfig, progress_range: ProgressRange
    ) -> None:
        """Make a pass over the leftover cells and the selected objects.

        The objects that the pass finds replace the selected ones. A selected object is kept if the
        pass claims none of its cells, so a still life counts as one until a reaction reaches it.
        """
        totals_before = self._count_objects_and_leftovers()
        selected = [
            batch.select(mask) for batch, mask in zip(self._batches, selection, strict=True)
        ]
        cells = Blocks.union([self._leftover, *map(self._cells_of, selected)], sys.maxsize)
        result = self._run_pass(cells, config, progress_range)
        standing_cells = []
        for index, (objects, mask) in enumerate(zip(selected, selection, strict=True)):
            stands = self._lie_wholly_in(objects, result.leftover)
            standing_cells.append(self._cells_of(objects.select(stands)))
            if not stands.all():
                kept = ~mask
                kept[mask] = stands
                self._batches[index] = self._batches[index].select(kept)
        self._batches += result.batches
        self._leftover = result.leftover - Blocks.union(standing_cells, sys.maxsize)
        self._periodic_leftover = self._periodic_leftover | result.periodic_leftover
        self._last_pass_generations = config.generations
        if self._count_objects_and_leftovers() != totals_before:
            self._needed_pass_generations = config.generations

    def result(self) -> Separation:
        """Regroup the batches by species, and return what has been found so far.

        Each batch is freed once it is split, so a very large census is never in memory twice.
        """
        shapes = self._cache.shapes
        parts_by_species: dict[Species, list[Instances]] = {shape.species: [] for shape in shapes}
        parts_by_species_id = list(parts_by_species.values())
        species_ids = {species: index for index, species in enumerate(parts_by_species)}
        species_of_shape = np.array([species_ids[shape.species] for shape in shapes], np.int32)
        while self._batches:
            batch = self._batches.pop()
            species_of_object = species_of_shape[batch.shape_ids]
            order = np.argsort(species_of_object, kind="stable")
            present, starts = np.unique(species_of_object[order], return_index=True)
            for species_id, indices in zip(present, np.split(order, starts[1:]), strict=False):
                parts_by_species_id[species_id].append(batch.select(indices))
        objects = {
            species: _merge_in_reading_order(parts)
            for species, parts in parts_by_species.items()
            if parts
        }
        self._batches = list(objects.values())
        return Separation(
            shapes=shapes,
            objects=objects,
            leftover=self._leftover,
            active=self._leftover - self._periodic_leftover,
            walls=self._walls.cells,
            needed_pass_generations=self._needed_pass_generations,
        )

    def _run_pass(
        self, cells: Blocks, config: PassConfig, progress_range: ProgressRange
    ) -> PassResult:
        """Make one pass over `cells`, and report its progress as a part of the whole count."""
        begins, ends = progress_range

        def report(progress: Progress) -> None:
            fraction = begins + (progress.fraction or 0) * (ends - begins)
            self._on_progress(Progress("Counting", fraction * _PROGRESS_TOTAL, _PROGRESS_TOTAL))

        return separate_pass(cells, self._walls, self._topology, config, self._cache, report)

    def _count_objects_and_leftovers(self) -> tuple[int, int, int]:
        """Return the numbers of objects, of leftover cells, and of leftovers that do not repeat."""
        objects = sum(len(batch.shape_ids) for batch in self._batches)
        active = self._leftover - self._periodic_leftover
        return objects, self._leftover.population, active.population

    def _blocks_near(self, keys: Keys, radius_blocks: int) -> Keys:
        """Return the keys of the blocks within this distance of `keys`, across joined edges too."""
        columns, rows = grid.split_keys(keys)
        near_board = self._topology.rect.grown((radius_blocks + 1) * BLOCK)
        copies = []
        for image in board_images(self._topology):
            xs, ys = board_to_copy(image, columns * BLOCK + BLOCK // 2, rows * BLOCK + BLOCK // 2)
            copies.append(grid.make_keys(xs >> 6, ys >> 6)[is_inside(near_board, xs, ys)])
        return grid.dilate(np.concatenate(copies), radius_blocks)

    def _cells_of(self, objects: Instances) -> Blocks:
        xs, ys, _ = objects.cells(self._cache.shapes, self._topology)
        return Blocks.from_cells(xs, ys, sys.maxsize)

    def _lie_wholly_in(self, objects: Instances, cells: Blocks) -> Mask:
        """Return, for each object, whether all its cells are among `cells`."""
        xs, ys, owners = objects.cells(self._cache.shapes, self._topology)
        keys, block_of_cell = grid.group(xs >> 6, ys >> 6)
        words = cells.rows_at(keys)[block_of_cell, ys & 63]
        is_missing = words >> (xs & 63).astype(np.uint64) & np.uint64(1) == 0
        return np.bincount(owners[is_missing], minlength=len(objects.shape_ids)) == 0


def _block_keys(positions: Ints) -> Keys:
    """Return the key of the block that holds each row (x, y) of `positions`."""
    return grid.make_keys(positions[:, 0] >> 6, positions[:, 1] >> 6)


def _merge_in_reading_order(parts: list[Instances]) -> Instances:
    """Return the objects as one sorted batch, and empty `parts` to free their memory."""
    merged = Instances.concatenate(parts)
    parts.clear()
    return merged.select(np.lexsort(merged.corners.T))
