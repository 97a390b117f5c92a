"""Running a pattern until it has settled: every cell repeats, and nothing will collide.

*Separating* cells into objects is costly, so the run stops now and then for a *probe*, which
compares the population with that of a little later. Only a steady population is separated. The
separation runs the cells in longer and longer *passes*, to see which interact. To *count* a
generation is to take its census.
"""

from typing import TYPE_CHECKING, NamedTuple

from glife.analysis.cycles import bisect_lifespan
from glife.analysis.motion import is_twisted
from glife.analysis.objects.species import (
    DEFAULT_MAX_PASS_GENERATIONS,
    MAX_PASS_GENERATIONS,
    Separation,
)
from glife.analysis.objects.trajectories import generations_until_collisions, hash_trajectories
from glife.analysis.stepping import MAX_JUMP_GENERATIONS, advance_by
from glife.core import Snapshot
from glife.engine import Engine
from glife.system.tasks import OnProgress, Progress

if TYPE_CHECKING:
    from glife.analysis.objects.counter import ObjectCounter

# The generations after which a pattern that has not settled is given up.
MAX_SETTLING_GENERATIONS = 100_000
# The length of a probe. It is a multiple of nearly every period that ash has.
PROBE_GENERATIONS = 120

# The largest change over a probe that leaves a population steady. It is about what the rarer
# oscillators of a very large soup may gain or lose.
_POPULATION_TOLERANCE_CELLS = 256
# The population up to which a pattern is never given up for its growth, and up to which snapshots
# are kept for a binary search for the first settled generation.
SMALL_PATTERN_CELLS = 2**17
_MAX_GROWTH_FACTOR = 4  # A larger pattern is given up at this multiple of its first population.
# The most times that a run is granted another MAX_SETTLING_GENERATIONS, as it is after a collision
# that lay far in the future.
_MAX_RESTARTS = 8

# Warnings for the user. "-g" is the command line's option for the generation to count.
_GAVE_UP_WARNING = (
    "it had not settled by generation {:,}, so that is the one counted; -g chooses another"
)
_REPEATS_WARNING = (
    "the whole board repeats by the generation counted, but some of its cells belong to no object"
)
_COLLISION_WARNING = (
    "it has not been shown to settle: a spaceship is on course for something more than {:,} "
    "generations on; -g counts a later generation"
)


class CountedGeneration(NamedTuple):
    """The generation that a census describes, with its cells separated into objects."""

    snapshot: Snapshot
    separation: Separation
    settled: bool
    warning: str = ""  # What to tell the user, if the pattern has not simply settled.


def run_until_settled(
    engine: Engine, counter: "ObjectCounter", on_progress: OnProgress
) -> CountedGeneration:
    """Run until the cells have settled, or have run too long or grown too large, and count them.

    The engine is left on any generation.
    """
    return _SettlingRun(engine, counter, on_progress).run()


def is_population_steady(population: int, population_after_probe: int) -> bool:
    """Return whether a probe changed the population so little that a census is worth taking."""
    return abs(population_after_probe - population) <= _POPULATION_TOLERANCE_CELLS


def generations_to_next_probe(elapsed: int) -> int:
    """Return how many generations to run before the next probe, when `elapsed` have been run."""
    return max(min(elapsed // 4, MAX_SETTLING_GENERATIONS - elapsed), 0)


class _SettlingRun:
    """The state of one call of `run_until_settled`."""

    def __init__(self, engine: Engine, counter: "ObjectCounter", on_progress: OnProgress) -> None:
        self._engine = engine
        self._counter = counter
        self._on_progress = on_progress
        self._first_generation = engine.generation
        self._limit_counts_from = engine.generation
        self._restarts = 0
        self._max_population = max(_MAX_GROWTH_FACTOR * engine.population, SMALL_PATTERN_CELLS)
        # The search for the first settled generation begins at one of these, if it is small.
        self._start = engine.save() if engine.population <= SMALL_PATTERN_CELLS else None
        self._last_unsettled: Snapshot | None = None
        # A population that wavers seldom means a rare period, so it is counted at long intervals.
        self._next_wavering_count = 0  # Generations after `_limit_counts_from`.

    def run(self) -> CountedGeneration:
        """Probe at growing intervals until there is a generation to count."""
        while True:
            if result := self._probe():
                return result
            self._advance(
                generations_to_next_probe(self._engine.generation - self._limit_counts_from)
            )

    def _probe(self) -> CountedGeneration | None:
        """Make one probe, and return the counted generation if the run can stop, or else None."""
        engine = self._engine
        snapshot = engine.save()
        elapsed = engine.generation - self._limit_counts_from
        must_give_up = (
            elapsed >= MAX_SETTLING_GENERATIONS or snapshot.population > self._max_population
        )
        self._advance(PROBE_GENERATIONS)
        is_same = engine.population == snapshot.population
        is_close = is_population_steady(snapshot.population, engine.population)
        if must_give_up or is_same or (is_close and elapsed >= self._next_wavering_count):
            self._next_wavering_count = 2 * elapsed
            repeats = is_same and engine.save().cells == snapshot.cells
            if result := self._count_if_finished(snapshot, repeats, must_give_up):
                return result
        elif is_close:
            return None  # It may have settled, for all that is known.
        self._last_unsettled = snapshot if snapshot.population <= SMALL_PATTERN_CELLS else None
        return None

    def _count_if_finished(
        self, snapshot: Snapshot, repeats: bool, must_give_up: bool
    ) -> CountedGeneration | None:
        """Separate `snapshot`, and return the generation to count, or None if the run must go on.

        `repeats` says that the cells after the probe were exactly those of `snapshot`.
        `must_give_up` says that the run has reached its limit of generations or of population.
        """
        separation = self._separate(snapshot, MAX_PASS_GENERATIONS if must_give_up else None)
        if separation.active and repeats and not must_give_up:
            separation = self._separate(snapshot, MAX_PASS_GENERATIONS)
        if separation.active and repeats:
            return CountedGeneration(snapshot, separation, True, _REPEATS_WARNING)
        if not separation.active:
            memoises = self._engine.info.memoises
            horizon = 0 if repeats else generations_until_collisions(separation, snapshot.topology)
            followed = min(horizon, MAX_JUMP_GENERATIONS if memoises else MAX_SETTLING_GENERATIONS)
            if not horizon or self._avoids_collisions(snapshot, separation, followed, horizon):
                snapshot, separation = self._rewind_to_first_settled(snapshot, separation)
                if followed < horizon:
                    warning = _COLLISION_WARNING.format(followed)
                    return CountedGeneration(snapshot, separation, False, warning)
                return CountedGeneration(snapshot, separation, True)
            was_distant = memoises and 2 * followed > MAX_SETTLING_GENERATIONS
            if was_distant and self._restarts < _MAX_RESTARTS:
                self._restarts += 1
                self._limit_counts_from = self._engine.generation
                self._next_wavering_count = 0
                return None
        if must_give_up:
            warning = _GAVE_UP_WARNING.format(snapshot.generation)
            return CountedGeneration(snapshot, separation, False, warning)
        return None

    def _avoids_collisions(
        self, start: Snapshot, separation: Separation, generations: int, horizon: int
    ) -> bool:
        """Run to `generations` after `start`, and return whether its objects kept their paths.

        `horizon` is the generations by which every possible collision would have begun.
        `generations` is less than `horizon` if that is too long to run.
        """
        engine = self._engine
        if generations == horizon and is_twisted(start.topology):
            # Each object should then be back in its place.
            self._advance((start.generation - engine.generation) % generations)
            return engine.save().cells == start.cells
        self._advance(max(start.generation + generations - engine.generation, 0))
        return self._has_same_trajectories(engine.save(), start, separation)

    def _rewind_to_first_settled(
        self, settled: Snapshot, separation: Separation
    ) -> tuple[Snapshot, Separation]:
        """Return the first generation that has the objects of `settled` on their final paths.

        The result is that generation's snapshot and its objects. If no earlier snapshot was kept to
        search from, return `settled` and `separation` unchanged.
        """
        # The default passes may have missed the same objects at any earlier count.
        needed_long_pass = separation.needed_pass_generations > DEFAULT_MAX_PASS_GENERATIONS
        unsettled = self._start if needed_long_pass else self._last_unsettled
        if not unsettled or unsettled.generation >= settled.generation:
            return settled, separation
        earliest = settled

        def is_settled_here() -> bool:
            nonlocal earliest
            current = self._engine.save()
            if not self._has_same_trajectories(current, settled, separation):
                return False
            earliest = current
            return True

        bisect_lifespan(self._engine, unsettled, settled.generation, is_settled_here, self._report)
        target_generations = max(separation.needed_pass_generations, DEFAULT_MAX_PASS_GENERATIONS)
        return earliest, self._separate(earliest, target_generations)

    def _has_same_trajectories(
        self, snapshot: Snapshot, reference: Snapshot, reference_objects: Separation
    ) -> bool:
        """Return whether `snapshot` has just the objects of `reference`, on the same paths."""
        longest_period = max((species.period for species in reference_objects.objects), default=1)
        two_periods = min(2 * longest_period, DEFAULT_MAX_PASS_GENERATIONS)
        objects = self._separate(
            snapshot, max(reference_objects.needed_pass_generations, two_periods)
        )
        if objects.active:
            return False
        expected = hash_trajectories(reference_objects, reference)
        return hash_trajectories(objects, snapshot) == expected

    def _separate(self, snapshot: Snapshot, target_pass_generations: int | None) -> Separation:
        """Split `snapshot` into objects, with passes that lengthen to `target_pass_generations`.

        With None, the counter chooses how long the passes get.
        """
        return self._counter.separate(snapshot, self._report, target_pass_generations)

    def _advance(self, generations: int) -> None:
        advance_by(self._engine, generations, self._report)

    def _report(self, progress: Progress) -> None:
        """Report how many generations have been run. The `progress` passed in is ignored."""
        elapsed = self._engine.generation - self._first_generation
        self._on_progress(Progress("Settling", elapsed, MAX_SETTLING_GENERATIONS))
