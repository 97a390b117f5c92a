"""The soup counter runs soups until they settle, and counts their objects.

The compiled loop in `settling` does nearly all the work, without the GIL. Python identifies each
*part* of the ash when it is first met, and takes a census of any soup that is left in doubt.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.analysis.live_cells import base_rule
from glife.analysis.objects import require_countable
from glife.analysis.objects.counter import ObjectCounter
from glife.analysis.objects.settling import CountedGeneration, run_until_settled
from glife.analysis.objects.species import DEFAULT_MAX_PASS_GENERATIONS
from glife.analysis.search.ash import settling
from glife.analysis.search.ash.board import live_cells, new_board
from glife.analysis.search.ash.cell_lists import new_stepper
from glife.analysis.search.ash.clusters import forget_clusters, new_clusters
from glife.analysis.search.ash.parts import PartTable, ash_object
from glife.analysis.search.ash.results import AshObject, SoupCounts
from glife.analysis.search.ash.ships import new_flight
from glife.api import Universe, engine_of, pattern_of
from glife.core import Blocks, Rule, Snapshot, as_two_state
from glife.core.grid import Ints
from glife.engine import EngineName
from glife.engine.tile_kernel import compile_tile_kernel
from glife.system import InputError
from glife.system.tasks import OnProgress, Progress, ignore_progress

MAX_SOUP_SIDE = 32


class _Finds(NamedTuple):
    """Some objects that soups have left, one by one."""

    objects: list[AshObject]  # Their kinds, each of which occurs at least once.
    soup_indices: Ints
    object_indices: Ints  # Indices into `objects`.


class SoupCounter:
    """A counter of the objects that soups leave under one rule. It is for one thread at a time.

    A soup that settles has the counts of its own census, whatever has been counted before it.
    """

    def __init__(self, rule: Rule) -> None:
        require_countable(rule)
        self._rule = base_rule(rule)
        self._kernel = compile_tile_kernel(as_two_state(self._rule))
        self._board = new_board(self._kernel)
        self._flight = new_flight()
        self._clusters = new_clusters()
        self._parts = PartTable(as_two_state(self._rule))
        self._stepper = new_stepper(self._parts.shapes.stepper)
        self.census_count = 0  # How many soups have needed a census of their own, which is slow.

    def count(
        self, soups: NDArray[np.uint8], on_progress: OnProgress = ignore_progress
    ) -> SoupCounts:
        """Run each of `soups`, an array [soup, y, x] of 0 and 1, and count what it leaves.

        `on_progress` is called often, even within a slow soup's census, and may raise to cancel.
        """
        rows = _pack_rows(soups)
        outcomes = np.empty(len(soups), np.int64)
        finds = []
        done = 0
        try:
            while done < len(soups):
                on_progress(Progress(done=done, total=len(soups)))
                run_count, run_finds = self._run_some(rows[done:], outcomes[done:], on_progress)
                finds.append(run_finds._replace(soup_indices=run_finds.soup_indices + done))
                done += run_count
        except BaseException:
            self._empty_caches()  # Ctrl+C may have left them half updated.
            raise
        for index in np.flatnonzero(outcomes == settling.NEEDS_CENSUS):
            counted = self._take_census(soups[index], on_progress)
            if counted.settled:
                outcomes[index] = settling.SETTLED
                finds.append(_finds_of_census(counted, int(index)))
        return SoupCounts(*_add_up(finds), unsettled=outcomes != settling.SETTLED)

    def _empty_caches(self) -> None:
        forget_clusters(self._clusters)
        self._parts = PartTable(as_two_state(self._rule))

    def _run_some(self, rows: Ints, outcomes: Ints, on_progress: OnProgress) -> tuple[int, _Finds]:
        """Run the first few soups and write their outcomes. Return how many, and what they left."""
        clusters = self._clusters
        part_counts = np.empty(len(rows), np.int64)
        run_count = settling.run_soups(
            rows, self._board, self._flight, self._stepper, clusters, outcomes, part_counts
        )
        if not run_count:  # The cache is full.
            self._empty_caches()
        elif outcomes[run_count - 1] == settling.STEADY and self._is_board_all_objects(on_progress):
            outcomes[run_count - 1] = settling.NEEDS_CENSUS

        part_numbers = self._take_found_parts()
        soup_of_part = np.repeat(np.arange(run_count), part_counts[:run_count])
        outcomes[soup_of_part[self._parts.are_in_doubt(part_numbers)]] = settling.NEEDS_CENSUS
        is_counted = outcomes[soup_of_part] == settling.SETTLED
        owners, object_indices = self._parts.objects_of(part_numbers[is_counted])
        is_present = np.bincount(object_indices) > 0
        objects = [self._parts.objects[index] for index in np.flatnonzero(is_present)]
        new_indices = np.cumsum(is_present) - 1
        return run_count, _Finds(
            objects, soup_of_part[is_counted][owners], new_indices[object_indices]
        )

    def _take_found_parts(self) -> Ints:
        """Return the numbers of the parts that the last run found, and identify the new ones."""
        clusters = self._clusters
        state = clusters.state[0]
        new_parts = clusters.parts[len(self._parts) : state["part_count"]]
        if len(new_parts):
            cells = [clusters.new_cells[start:end] for start, end, _ in new_parts.tolist()]
            self._parts.add(cells, new_parts["is_ambiguous"] != 0)
        part_numbers = clusters.found[: state["found_count"]].copy()
        state["new_cell_count"] = state["found_count"] = 0
        return part_numbers

    def _is_board_all_objects(self, on_progress: OnProgress) -> bool:
        """Return whether the soup that was left on the board may have settled after all."""
        if self._board.state[0]["is_full"]:  # Its cells are not known.
            return True
        snapshot = Snapshot(Blocks.from_cells(*live_cells(self._board)), self._rule)
        counter = ObjectCounter(self._rule)
        return not counter.separate(snapshot, on_progress, DEFAULT_MAX_PASS_GENERATIONS).active

    def _take_census(self, soup: NDArray[np.uint8], on_progress: OnProgress) -> CountedGeneration:
        """Run one soup as `glife.census` does, but on engines that do not vary with the machine."""
        self.census_count += 1
        ys, xs = np.nonzero(soup)
        start = pattern_of(Snapshot(Blocks.from_cells(xs, ys), self._rule))
        counter = ObjectCounter(self._rule)

        def run_on(engine: EngineName) -> CountedGeneration:
            with Universe(start, engine=engine, threads=1) as universe:
                return run_until_settled(engine_of(universe), counter, on_progress)

        counted = run_on("cpu")
        if counted.settled or counted.separation.active:
            return counted
        return run_on("hashlife")  # Only it can jump to a collision in the distant future.


def _pack_rows(soups: NDArray[np.uint8]) -> Ints:
    """Return a word for each row of each soup, whose bit 0 is the leftmost cell."""
    if soups.ndim != 3 or max(soups.shape[1:]) > MAX_SOUP_SIDE:
        raise InputError(
            f"soups must be an array of boards of up to {MAX_SOUP_SIDE} x {MAX_SOUP_SIDE} cells, "
            f"and not one of shape {soups.shape}"
        )
    packed = np.packbits(soups, axis=2, bitorder="little")
    words = np.zeros(soups.shape[:2], "<i8")
    words[..., None].view(np.uint8)[..., : packed.shape[2]] = packed
    return words


def _finds_of_census(counted: CountedGeneration, soup_index: int) -> _Finds:
    """Return the objects in the census of one soup."""
    by_species = counted.separation.objects
    counts = [len(instances.shape_ids) for instances in by_species.values()]
    object_indices = np.repeat(np.arange(len(counts)), np.array(counts, np.int64))
    soup_indices = np.full(len(object_indices), soup_index)
    return _Finds(list(map(ash_object, by_species)), soup_indices, object_indices)


def _add_up(finds: list[_Finds]) -> tuple[list[AshObject], Ints, Ints, Ints]:
    """Return the sorted kinds of object, and the columns of the table of a `SoupCounts`."""
    objects = sorted({found for each in finds for found in each.objects})
    index_of_object = {found: index for index, found in enumerate(objects)}
    keys = [np.empty(0, np.int64)]
    for each in finds:
        new_indices = np.array([index_of_object[found] for found in each.objects], np.int64)
        keys.append(each.soup_indices * len(objects) + new_indices[each.object_indices])
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    soup_indices, object_indices = np.divmod(distinct, max(len(objects), 1))
    return objects, soup_indices, object_indices, counts
