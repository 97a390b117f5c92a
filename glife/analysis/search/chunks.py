"""Counting one *chunk* of a search: the range of seeds that a worker is given at a time.

A worker may be a thread, a process or another machine, so a chunk and its result can be pickled.
"""

import functools
import itertools
import time
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glife import __version__
from glife.analysis.objects.species import Species
from glife.analysis.search.haul import MAX_SAMPLE_SEEDS
from glife.analysis.search.seeds import SeedRange
from glife.core import Rule
from glife.core.catagolue_soups import catagolue_soups
from glife.system import InputError
from glife.system.tasks import OnProgress, ignore_progress

if TYPE_CHECKING:
    from glife.analysis.search.ash import SoupCounter, SoupCounts

_BATCH_SOUPS = 2048  # The most soups that are in memory at a time, however large the chunk is.


class Chunk(NamedTuple):
    """The soups that one worker is to count."""

    rule: Rule
    symmetry: str
    seeds: SeedRange
    # How many times it has been given out before. Dask would answer an equal task from its cache.
    failures: int = 0


class ChunkTally(NamedTuple):
    """The number of objects of one species in a chunk."""

    species: Species
    total: int
    first_soups: list[int]  # The indices in the chunk of the first ten soups that leave it.


class ChunkResult(NamedTuple):
    """What the soups of a chunk left."""

    seeds: SeedRange
    tallies: list[ChunkTally]
    unsettled: list[int]  # Indices in the chunk.
    seconds: float  # How long the worker took.


def count_chunk(
    version: str, chunk: Chunk, on_progress: OnProgress = ignore_progress
) -> ChunkResult:
    """Run a chunk's soups, and add up their objects.

    `version` is that of the glife that asks. `on_progress` may raise to cancel.
    """
    require_same_version("a worker", __version__, version)
    from glife.analysis.search.ash import SoupCounter  # This loads numba.

    idle = _idle_counters(chunk.rule)
    try:
        counter = idle.pop()
    except IndexError:
        counter = SoupCounter(chunk.rule)
    start_time = time.perf_counter()
    tallies: dict[str, ChunkTally] = {}
    unsettled = []
    all_seeds = chunk.seeds.seeds()
    for offset in range(0, chunk.seeds.size, _BATCH_SOUPS):
        seeds = list(itertools.islice(all_seeds, _BATCH_SOUPS))
        counts = counter.count(catagolue_soups(seeds, chunk.symmetry), on_progress)
        _add_batch(tallies, counts, offset)
        unsettled += (np.flatnonzero(counts.unsettled) + offset).tolist()
    idle.append(counter)
    seconds = time.perf_counter() - start_time
    return ChunkResult(chunk.seeds, list(tallies.values()), unsettled, seconds)


def require_same_version(who: str, theirs: str, ours: str) -> None:
    """Raise InputError if `who` has another version of glife, which might count differently."""
    if theirs != ours:
        raise InputError(
            f"{who} has glife {theirs}, and the search was started with glife {ours}; install the "
            "same version on every machine"
        )


@functools.lru_cache(maxsize=1)
def _idle_counters(rule: Rule) -> list["SoupCounter"]:
    """Return this process's counters that no thread is using, whose caches are worth keeping."""
    return []


def _add_batch(tallies: dict[str, ChunkTally], counts: "SoupCounts", offset: int) -> None:
    """Add the counts of the soups from index `offset` on to the chunk's tallies, by apgcode."""
    order = np.argsort(counts.object_indices, kind="stable")
    object_indices, starts = np.unique(counts.object_indices[order], return_index=True)
    totals = np.add.reduceat(counts.counts[order], starts)
    soups_by_object = np.split(counts.soup_indices[order] + offset, starts)[1:]
    for index, total, soups in zip(object_indices, totals, soups_by_object, strict=True):
        found = counts.objects[index]
        species = Species(found.apgcode, found.kind, found.period, found.shape_hashes)
        earlier = tallies.get(found.apgcode, ChunkTally(species, 0, []))
        new_soups = soups[: MAX_SAMPLE_SEEDS - len(earlier.first_soups)].tolist()
        tallies[found.apgcode] = ChunkTally(
            species, earlier.total + int(total), earlier.first_soups + new_soups
        )
