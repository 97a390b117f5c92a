"""Finding the fastest engine for a running universe, by timing the others on copies of its cells.

The *active* engine holds the cells. In a *trial*, one *candidate* engine runs a copy of the cells
in short *turns* between the active engine's steps, and takes over if it proves clearly faster. The
*goal* is the generation that the caller wants. *Work* is the time that the active engine spends
stepping, and `expected_seconds` is always the forecast of the work that is left before the goal. An
engine's *entry* is its description in the registry.

The *pool* makes and keeps one engine of each kind. A `deadline` is a value of `time.perf_counter`.
"""

import functools
import math
import time
from collections import Counter
from collections.abc import Callable

from glife.core import Snapshot
from glife.core.limits import DEFAULT_MEMORY
from glife.core.rule import is_long_range
from glife.engine.engine_pool import EnginePool
from glife.engine.population_log import PopulationLog
from glife.engine.protocol import STEP_SLICE_SECONDS, Engine, EngineName, advance_engine
from glife.engine.registry import EngineEntry
from glife.system import CapacityError, GlifeError, Work

_MIN_SAMPLE_SECONDS = 0.02  # The shortest time over which a speed is measured.
_MAX_FLOAT_GENERATIONS = 10**300  # Generation counts are clamped to this, to fit in a float.

_TRIAL_TIME_FRACTION = 1 / 8  # The seconds of trial time that each second of work earns.
_MAX_UNSPENT_TRIAL_SECONDS = 4.0  # The most unspent trial time that can build up.
# The *loan* is extra trial time, not yet earned: this fraction of the work left before the goal.
_LOAN_FRACTION = 1 / 16
_MAX_LOAN_SECONDS = 0.5  # The largest loan.
# The seconds of recorded work that each idle second cancels. So a caller that steps for under a
# fifth of its time builds up no work.
_IDLE_WEIGHT = 0.25
# In a batch job, a gap this short between steps is spent reading the engine, and counts as work.
_MAX_READING_SECONDS = 0.002

_WINNING_SPEED_RATIO = 1.5  # A candidate must be this many times as fast to take over.
# A faster candidate that is behind takes over only if the work that is left is at least this many
# times as long as copying the cells took.
_MIN_WORK_LEFT_TO_COPY_RATIO = 3
# The work, done or expected, before the first trial. Loading HashLife takes about as long.
_MIN_WORK_SECONDS = 0.75
_LOADED_WORK_FRACTION = 1 / 8  # An engine that is loaded already needs only this fraction of that.
# An engine whose code is not cached is compiled after this much work, whatever the forecast.
_MIN_WORK_TO_COMPILE_SECONDS = 6.0
# With more generations than this to go, HashLife is the likeliest winner for anything but a soup.
_MIN_GENERATIONS_TO_MEMOISE = 2**13
_SOUP_WORK_FACTOR = 4  # A soup must have had this many times as much work before HashLife is tried.
# The fraction of its bounding box that a pattern must fill to count as a soup.
_MIN_SOUP_DENSITY = 0.025
_MIN_SOUP_POPULATION = 10**5  # The population that a pattern must exceed to count as a soup.

_MIN_TRIAL_SECONDS = 0.5  # The shortest trial, measured in the active engine's work.
_MAX_TRIAL_SECONDS = 30.0  # The longest trial, measured likewise.
# A candidate that does not memoise will not speed up, so it has lost if it is slower for this long.
_MAX_LOSING_SECONDS = 0.1
_MIN_TURN_SECONDS = 0.02  # The shortest turn that is worth giving a candidate.

_COPIED_BYTES_PER_SECOND = 100e6  # An estimate of how fast cells move between engines.
_MAX_COPIED_BYTES = DEFAULT_MEMORY // 32  # The size of the largest pattern that gets a trial.
# The most cache that a candidate which has never been active may use before its trial ends.
_MAX_UNPROVEN_CACHE_BYTES = DEFAULT_MEMORY // 16


class SpeedMeter:
    """A moving average of an engine's generations a second."""

    def __init__(self) -> None:
        self.speed: float | None = None  # Generations a second, or None until enough is measured.
        self._sample_generations = 0.0
        self._sample_seconds = 0.0
        self._total_generations = 0.0  # Each earlier sample counts half as much as the next.
        self._total_seconds = 0.0

    def record(self, generations: int, seconds: float) -> None:
        """Add one step's timing. The time of a step that finished no generation joins the next."""
        self._sample_generations += min(generations, _MAX_FLOAT_GENERATIONS)
        self._sample_seconds += seconds
        if generations and self._sample_seconds >= _MIN_SAMPLE_SECONDS:
            self._total_generations = self._sample_generations + self._total_generations / 2
            self._total_seconds = self._sample_seconds + self._total_seconds / 2
            self.speed = self._total_generations / self._total_seconds
            self._sample_generations = 0.0
            self._sample_seconds = 0.0

    def assume_one_generation(self) -> None:
        """If no generation has finished yet, set the speed as though the first had just done so."""
        is_long_enough = self._sample_seconds >= _MIN_SAMPLE_SECONDS
        if not self._total_seconds and not self._sample_generations and is_long_enough:
            self.speed = 1 / self._sample_seconds

    def seconds_for(self, generations: int) -> float:
        """Return how long so many generations would take, or 0 if the speed is not known."""
        return min(generations, _MAX_FLOAT_GENERATIONS) / self.speed if self.speed else 0.0


class TimeBudget:
    """The time that trials may take: a fraction of the work done, and a loan on the work to do."""

    def __init__(self) -> None:
        self.worked_seconds = 0.0  # The active engine's work so far, reduced by idle time.
        self._balance_seconds = 0.0

    def record_work(self, seconds: float) -> None:
        """Earn trial time from the active engine's work."""
        self.worked_seconds += seconds
        earned = _TRIAL_TIME_FRACTION * seconds
        self._balance_seconds = min(self._balance_seconds + earned, _MAX_UNSPENT_TRIAL_SECONDS)

    def record_idle(self, seconds: float) -> None:
        """Discount the work done, since a caller that often waits has no use for more speed."""
        self.worked_seconds = max(0.0, self.worked_seconds - _IDLE_WEIGHT * seconds)

    def spend(self, seconds: float) -> None:
        """Charge the time that a trial took."""
        self._balance_seconds -= seconds

    def available_seconds(self, expected_seconds: float) -> float:
        """Return the time that a trial may take, with `expected_seconds` of work left."""
        return self._balance_seconds + min(_LOAN_FRACTION * expected_seconds, _MAX_LOAN_SECONDS)


class Trial:
    """A candidate engine running a copy of the active engine's cells. `entry` describes it.

    If it is sure to be faster, it is not timed, and takes over once it has the copy.
    """

    def __init__(self, active: Engine, candidate: Engine, entry: EngineEntry) -> None:
        self.candidate = candidate
        self.entry = entry  # The candidate's entry in the registry.
        self._active = active
        self._meter = SpeedMeter()
        self._copy: Work[None] | None = _iter_copy(active, candidate)
        self._copy_seconds = 0.0
        self._last_goal: int | None = None
        self._losing_seconds = 0.0
        self._has_won = entry.surely_beats(active)  # It takes over once it has a fresh copy.

    @property
    def has_lost(self) -> bool:
        """Whether there is no use in timing the candidate further."""
        return not self.entry.memoises and self._losing_seconds > _MAX_LOSING_SECONDS

    @property
    def is_copying(self) -> bool:
        """Whether the active engine's cells are being copied, and so must not change."""
        return self._copy is not None

    def run_turn(
        self, goal: int, seconds: float, active_meter: SpeedMeter, log: PopulationLog | None = None
    ) -> bool:
        """Step the candidate towards `goal` for `seconds`, and return whether it should take over.

        It takes over only at a generation from the active engine's up to the goal. `active_meter`
        has the speed to beat. The candidate records its populations in any `log`.
        """
        active = self._active
        candidate = self.candidate
        deadline = time.perf_counter() + seconds
        step = goal - active.generation
        is_same_goal = goal == self._last_goal
        self._last_goal = goal
        if self.is_copying:
            if not self._continue_copy(deadline):
                return False
            if self._has_won:
                return True
            candidate.precompile(step, wait=False, log=log)
        started = time.perf_counter()
        try:
            self._step_candidate(goal, None if is_same_goal else step, deadline, log)
        except CapacityError:
            if candidate.generation > active.generation:
                return True
            raise
        is_faster = (self._meter.speed or 0) > _WINNING_SPEED_RATIO * (active_meter.speed or 0)
        if self._meter.speed and not is_faster:
            self._losing_seconds += time.perf_counter() - started
        has_caught_up = active.generation <= candidate.generation <= goal
        seconds_left = active_meter.seconds_for(step)
        # Even a slower engine ends a long wait by reaching the goal. A short step proves nothing.
        ends_wait = candidate.generation == goal and seconds_left > _MIN_TURN_SECONDS
        if has_caught_up and (is_faster or ends_wait):
            return True
        ends_soon = (
            is_same_goal and seconds_left < _MIN_WORK_LEFT_TO_COPY_RATIO * self._copy_seconds
        )
        if is_faster and not ends_soon:
            self._has_won = True
            self._copy = _iter_copy(active, candidate)
        return False

    def _continue_copy(self, deadline: float) -> bool:
        """Copy until the deadline, and return whether the copy is complete."""
        assert self._copy is not None
        started = time.perf_counter()
        for _ in self._copy:
            if time.perf_counter() >= deadline:
                break
        else:
            self._copy = None
        self._copy_seconds += time.perf_counter() - started
        return self._copy is None

    def _step_candidate(
        self, goal: int, max_step: int | None, deadline: float, log: PopulationLog | None
    ) -> None:
        """Step and time the candidate until the goal or the deadline.

        `max_step` is the most generations in each of its steps, or None for no limit.
        """
        while self.candidate.generation < goal:
            started = time.perf_counter()
            if started >= deadline:
                return
            remaining = goal - self.candidate.generation
            wanted = remaining if max_step is None else min(max_step, remaining)
            done = advance_engine(self.candidate, wanted, deadline - started, log)
            self._meter.record(done, time.perf_counter() - started)


class Autotuner:
    """The scheduler of trials, which tries the pool's other engines one after another.

    The likeliest winner is first. A trial lasts at most half as long as the work before it.
    """

    def __init__(self, pool: EnginePool) -> None:
        self.meter = SpeedMeter()  # The active engine's speed.
        self._pool = pool
        self._budget = TimeBudget()
        self._trial: Trial | None = None
        self._log: PopulationLog | None = None  # Where the present run's populations go.
        self._trials_considered: Counter[EngineName] = Counter()
        self._seconds_to_next_trial = 0.0
        self._seconds_waited_for_loading = 0.0
        self._last_call_ended = math.inf
        self._ever_active: set[EngineName] = set()
        self._ever_left: set[EngineName] = set()  # The engines that a candidate has beaten.

    @property
    def is_copying(self) -> bool:
        """Whether the active engine's cells are being copied, and so must not change."""
        return self._trial is not None and self._trial.is_copying

    def record_work(self, generations: int, seconds: float) -> None:
        """Account for one step of the active engine."""
        self.meter.record(generations, seconds)
        self._budget.record_work(seconds)
        self._seconds_to_next_trial -= seconds
        self._last_call_ended = time.perf_counter()

    def set_active(self, active: Engine) -> None:
        """Start measuring afresh, because the cells have moved to this engine."""
        self._trial = None
        self.meter = SpeedMeter()
        # The first move may have been only the likeliest, so the rest need not wait long.
        is_first_move = not self._ever_active and bool(self._ever_left)
        self._seconds_to_next_trial = _MIN_TRIAL_SECONDS * (1 / 8 if is_first_move else 2)
        self._ever_active.add(active.info.name)

    def set_log(self, log: PopulationLog | None, active: Engine) -> None:
        """Say where the next steps record their populations, or with None that they do not."""
        if log is not None and log is not self._log:
            # A candidate must start where the log does.
            trial = self._trial
            if trial and not trial.is_copying and trial.candidate.generation != active.generation:
                self.cancel_trial()
            # A memoising engine that must stop at each sample has lost what made it the fastest.
            if log.is_dense and active.info.memoises and not self._trial:
                self._seconds_to_next_trial = min(self._seconds_to_next_trial, _MIN_TURN_SECONDS)
        self._log = log

    def cancel_trial(self) -> None:
        """End any trial and free its copy, because it has lost or the cells have changed."""
        trial = self._trial
        if trial is None:
            return
        self._trial = None
        if trial.entry.memoises and trial.entry.name not in self._ever_active:
            self._pool.discard(trial.entry.name)  # Only closing frees what it has memoised.
        else:
            trial.candidate.restore(Snapshot())

    def run_turn(self, active: Engine, goal: int, seconds: float) -> Engine | None:
        """Give a candidate part of `seconds`, if a turn is due, and return it if it has won."""
        gap_seconds = max(time.perf_counter() - self._last_call_ended, 0.0)
        if seconds >= STEP_SLICE_SECONDS and gap_seconds < _MAX_READING_SECONDS:
            self._budget.worked_seconds += gap_seconds
        else:
            self._budget.record_idle(gap_seconds)
        if is_long_range(active.rule):
            # One generation can take minutes, which is too long to wait for a forecast.
            self.meter.assume_one_generation()
        expected_seconds = self.meter.seconds_for(goal - active.generation)
        try:
            if self._seconds_to_next_trial <= 0 and not self.is_copying:
                self.cancel_trial()
                self._start_trial_if_due(active, goal, seconds)
            winner = self._continue_trial(goal, seconds, expected_seconds)
        except GlifeError:
            self.cancel_trial()
            self._seconds_to_next_trial = _MAX_TRIAL_SECONDS
            return None
        except BaseException:
            self._trial = None
            raise
        finally:
            self._last_call_ended = time.perf_counter()
        if winner:
            self._ever_left.add(active.info.name)
        return winner

    def _start_trial_if_due(self, active: Engine, goal: int, seconds: float) -> None:
        """Start the next candidate's trial, if there is enough work to make one worthwhile.

        `seconds` is the time limit of the caller's present step.
        """
        expected_seconds = self.meter.seconds_for(goal - active.generation)
        work_seconds = self._budget.worked_seconds
        # A memoising engine speeds up, so its forecast is too long, unless it stops at each sample.
        if not active.info.memoises or (self._log and self._log.is_dense):
            work_seconds += expected_seconds
        if not self.meter.speed or work_seconds < _LOADED_WORK_FRACTION * _MIN_WORK_SECONDS:
            return
        entry = self._next_candidate(active, goal)
        if work_seconds < _MIN_WORK_SECONDS and not entry.is_loaded():
            return
        # A soup speeds up as it settles, so its forecast is far too long.
        is_early_for_soup = self._budget.worked_seconds < _SOUP_WORK_FACTOR * _MIN_WORK_SECONDS
        if entry.memoises and is_early_for_soup and _looks_like_soup(active):
            self._schedule_next_trial(entry, _MIN_TRIAL_SECONDS)
            return
        if entry.surely_beats(active) or active.snapshot_fits(_MAX_COPIED_BYTES):
            probe = functools.partial(entry.is_cached, active)
            is_cached = self._wait_for_loading(probe, expected_seconds, seconds)
            if is_cached is None:
                return
            if not is_cached and not self._is_worth_compiling(entry, work_seconds):
                self._schedule_next_trial(entry, _MIN_TRIAL_SECONDS)
                return
            # A wait is wasted unless it can last until the code is compiled.
            is_worth_waiting = is_cached or expected_seconds / 2 > entry.compile_seconds
            warm_up = functools.partial(entry.warm_up, active)
            wait_seconds = seconds if is_worth_waiting else 0
            if not self._wait_for_loading(warm_up, expected_seconds, wait_seconds):
                return
            self._start_trial(entry, active, expected_seconds)
        half_the_work = self._budget.worked_seconds / 2
        self._schedule_next_trial(
            entry, min(max(half_the_work, _MIN_TRIAL_SECONDS), _MAX_TRIAL_SECONDS)
        )

    def _next_candidate(self, active: Engine, goal: int) -> EngineEntry:
        """Return the entry that has been considered least often, and of those the likeliest."""
        longest_step = self._log.every if self._log else goal - active.generation
        is_long_run = longest_step > _MIN_GENERATIONS_TO_MEMOISE
        favours_memoising = is_long_run and not _looks_like_soup(active)

        def rank(entry: EngineEntry) -> tuple[int, bool]:
            # An engine that has been left has lost once already.
            losses = self._trials_considered[entry.name] + (entry.name in self._ever_left)
            return losses, entry.memoises != favours_memoising

        entries = self._pool.alternatives(active.info.name, active.rule, active.topology)
        return min(entries, key=rank)

    def _schedule_next_trial(self, entry: EngineEntry, seconds: float) -> None:
        """Move on from this candidate, after so many seconds of the active engine's work."""
        self._trials_considered[entry.name] += 1
        self._seconds_to_next_trial = seconds

    def _is_worth_compiling(self, entry: EngineEntry, work_seconds: float) -> bool:
        """Return whether a job with so much work, done and expected, should compile a candidate.

        Compiling slows the active engine, so a job that would end first does better without.
        """
        has_run_long = self._budget.worked_seconds >= _MIN_WORK_TO_COMPILE_SECONDS
        return has_run_long or work_seconds >= 2 * entry.compile_seconds

    def _wait_for_loading(
        self, load: Callable[[float], bool | None], expected_seconds: float, seconds: float
    ) -> bool | None:
        """Call `load` with the time that it may wait, up to `seconds`, and return its result."""
        # Loading goes much faster alone, and holds up nobody who is waiting only for the end.
        is_batch_job = seconds >= STEP_SLICE_SECONDS
        # A caller that takes short steps has no forecast, but will probably go on as it has begun.
        max_wait = max(expected_seconds / 2, min(self._budget.worked_seconds, _MIN_WORK_SECONDS))
        can_wait = is_batch_job and self._seconds_waited_for_loading < max_wait
        started = time.perf_counter()
        result = load(seconds if can_wait else 0)
        self._seconds_waited_for_loading += time.perf_counter() - started
        return result

    def _start_trial(self, entry: EngineEntry, active: Engine, expected_seconds: float) -> None:
        """Start a trial, if there is time to copy the cells and the candidate might win."""
        started = time.perf_counter()
        available = self._budget.available_seconds(expected_seconds)
        is_sure = entry.surely_beats(active)
        if is_sure:  # Then the copy is no gamble, and need only take less than the work.
            available = max(expected_seconds, self._budget.worked_seconds)
        can_copy = active.snapshot_fits(int(available * _COPIED_BYTES_PER_SECOND))
        speed = self.meter.speed or 0
        get_engine = functools.partial(self._pool.get, entry.name)
        if can_copy and (is_sure or entry.may_be_faster(active, speed, get_engine)):
            candidate = self._pool.get(entry.name)
            entry.before_trial(candidate, active)
            self._trial = Trial(active, candidate, entry)
        self._budget.spend(time.perf_counter() - started)

    def _continue_trial(self, goal: int, seconds: float, expected_seconds: float) -> Engine | None:
        """Run one turn of the trial, if the budget allows, and return a candidate that has won."""
        trial = self._trial
        available = self._budget.available_seconds(expected_seconds)
        if trial is None or (available < _MIN_TURN_SECONDS and not trial.is_copying):
            return None
        # A window's frame keeps half of its time for the active engine.
        max_turn_seconds = seconds if seconds >= STEP_SLICE_SECONDS else seconds / 2
        turn_seconds = min(max(available, _MIN_TURN_SECONDS), max_turn_seconds)
        started = time.perf_counter()
        has_won = trial.run_turn(goal, turn_seconds, self.meter, self._log)
        self._budget.spend(time.perf_counter() - started)
        if has_won:
            return trial.candidate
        cache_bytes = trial.entry.pause_and_measure_cache(trial.candidate)
        is_unproven = trial.entry.name not in self._ever_active
        is_too_large = is_unproven and cache_bytes > _MAX_UNPROVEN_CACHE_BYTES
        if (is_too_large or trial.has_lost) and not trial.is_copying:
            self.cancel_trial()
        return None


def _iter_copy(source: Engine, target: Engine) -> Work[None]:
    """Copy one engine's state to another."""
    snapshot = yield from source.iter_save()
    yield from target.iter_restore(snapshot)


def _looks_like_soup(engine: Engine) -> bool:
    """Return whether many cells are packed closely, which makes memoising unlikely to pay."""
    bounds = engine.bounds
    if bounds is None:
        return False
    area = bounds.width * bounds.height
    return engine.population > max(_MIN_SOUP_POPULATION, _MIN_SOUP_DENSITY * area)
