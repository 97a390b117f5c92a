"""Step cells with compute shaders, choosing how much work to give the GPU at a time.

- A *job* is 2 x 2 *tiles* of 128 x 128 cells. A job is *awake* if a change could reach it.
- A *pass* is one dispatch, which advances the awake jobs by its *length*: up to 16 generations.
- A *dense run* is a series of *dense* passes, which step every job to save finding the awake ones.
- A *batch* is several passes that the GPU schedules itself, and then one read-back, its *report*.
- The *margin* is the empty tiles that are stored round the pattern for it to grow into.

A batch ends early if it runs out of margin, or if the next pass would exceed the batch's limit on
jobs. If even the first pass would exceed that limit, the pass runs in *slices*, some jobs in each
call, and can be abandoned between slices.

Given a *log*, the kernel also counts the population of each generation, as `counting` explains.
"""

import contextlib
import time
from dataclasses import dataclass, replace

from glife.core import Rule, Topology
from glife.core.rule import has_history
from glife.engine.gpu import compute_margin
from glife.engine.gpu.circuit import LIFE_GATES
from glife.engine.gpu.codegen import MultiStateProgram, RuleProgram
from glife.engine.gpu.compute_dispatch import (
    MAX_GLSL_INT,
    BatchLimits,
    ComputeDispatcher,
    ComputePassConfig,
)
from glife.engine.gpu.compute_store import BatchReport, ComputeStore
from glife.engine.gpu.counting import MAX_COMPUTE_BATCH_GENERATIONS, ComputeCounter
from glife.engine.gpu.edges import max_dense_run_length
from glife.engine.gpu.kernels import MAX_COMPUTE_PASS_LENGTH, KernelConfig, fit_to_shape
from glife.engine.gpu.mask_search import compile_rule_for
from glife.engine.gpu.table import TILE
from glife.engine.joins import safe_pass_length
from glife.engine.population_log import PopulationLog
from glife.engine.protocol import WrongCellsError
from glife.gl import Device
from glife.system import CapacityError

# A batch is limited to this many passes or this many generations, whichever allows more.
_MAX_BATCH_PASSES = MAX_COMPUTE_BATCH_GENERATIONS // MAX_COMPUTE_PASS_LENGTH
_MAX_BATCH_GENERATIONS = 1024
# The longest dense run on a board whose every tile is stored, so that it needs no margin.
_MAX_WHOLE_BOARD_DENSE_RUN_GENERATIONS = 512
_HALF_PASS_LENGTH = MAX_COMPUTE_PASS_LENGTH // 2  # The generations in a *half pass*.
# The most generations that a call of `advance` may ask for and still be run in half passes.
_MAX_GENERATIONS_IN_HALF_PASSES = 128

_TILES_PER_JOB = 4
# The cells in a job, times the generations in a full pass.
_CELL_UPDATES_PER_JOB = _TILES_PER_JOB * TILE**2 * MAX_COMPUTE_PASS_LENGTH
_JOB_LATENCY_SECONDS = 15e-6  # Roughly what one job takes alone, on any GPU.
_MIN_QUEUED_PASSES = 32  # The least that `passes_worth_queueing` returns.
# The lowest limit on the jobs in a slice or a batch, and the fewest jobs whose time is recorded.
# With fewer, the dispatch's overhead would dominate.
_MIN_SLICE_JOBS = 64


@dataclass
class PassCounts:
    """How many passes a stepper has made in all, and how many of those were dense."""

    all: int = 0
    dense: int = 0


@dataclass
class _SlicedComputePass:
    """A pass that is being run in slices."""

    config: ComputePassConfig
    limits: BatchLimits
    total_jobs: int
    finished_jobs: int = 0


class _BatchSizer:
    """Sizes batches so that they meet a deadline, and waste few passes if the margin runs out.

    The time for a job is at first estimated from `kernel.rate`, the shader's cell updates a second
    under Life, and from the size of `program`, the compiled rule. After that it is measured,
    separately for each length of pass.
    """

    def __init__(self, kernel: KernelConfig, program: RuleProgram) -> None:
        cost_relative_to_life = max(1, program.gates / LIFE_GATES)
        self._expected_job_seconds = _CELL_UPDATES_PER_JOB / kernel.rate * cost_relative_to_life
        self._measured_job_seconds: dict[int, float] = {}  # By the length of the pass.
        self._passes_since_out_of_margin = 0
        self._passes_that_margin_lasted = MAX_GLSL_INT  # As it was the last time.

    def affordable_jobs(self, seconds: float, pass_length: int) -> int:
        """Return how many jobs can be stepped in `seconds`, but at least `_MIN_SLICE_JOBS`."""
        job_seconds = self._measured_job_seconds.get(pass_length, self._expected_job_seconds)
        return max(_MIN_SLICE_JOBS, int(min(seconds / job_seconds, MAX_GLSL_INT)))

    def is_latency_bound(self, jobs: int) -> bool:
        """Return whether these jobs are too few to fill the GPU, so take no longer than one job."""
        return jobs * self._expected_job_seconds < _JOB_LATENCY_SECONDS

    def passes_worth_queueing(self, awake_jobs: int) -> int:
        """Return the most passes to queue, judging by how long the margin lasted before.

        Once the margin runs out, the remaining passes are dispatched but do nothing. That waste
        matters only with few `awake_jobs`, when an empty pass takes nearly as long as a real one.
        """
        if not self.is_latency_bound(awake_jobs // 8):
            return MAX_GLSL_INT
        interval = self._passes_that_margin_lasted
        passes_left = interval + interval // 8 - self._passes_since_out_of_margin
        return max(_MIN_QUEUED_PASSES, passes_left, self._passes_since_out_of_margin // 2)

    def record_passes(self, passes: int, *, out_of_margin: bool) -> None:
        """Note how many passes a batch made, and whether it then ran out of margin."""
        self._passes_since_out_of_margin += passes
        if out_of_margin and self._passes_since_out_of_margin:
            self._passes_that_margin_lasted = self._passes_since_out_of_margin
            self._passes_since_out_of_margin = 0

    def record_time(self, pass_length: int, jobs: int, started: float) -> None:
        """Note that this many jobs have been stepped since `perf_counter` gave `started`."""
        if jobs >= _MIN_SLICE_JOBS:
            seconds = max(time.perf_counter() - started, 1e-6)
            self._measured_job_seconds[pass_length] = seconds / jobs


class ComputeStepper:
    """Steps the tiles in `store` with a compute shader. FragmentStepper has the same methods."""

    def __init__(self, device: Device, store: ComputeStore) -> None:
        self._device = device
        self._store = store
        self._dispatcher = ComputeDispatcher(device, store)
        self._sliced_pass: _SlicedComputePass | None = None
        self._peak_occupied_tiles = 0  # Since garbage was last collected.
        self._counter = ComputeCounter(device, store)
        self.pass_counts = PassCounts()

    def set_log(self, log: PopulationLog | None) -> None:
        """Say where the next passes record their populations, or with None that they do not."""
        if log is not self._counter.log:
            self.drop_unfinished_pass()
            self._counter.log = log
            self._is_compiled = False

    def configure(self, rule: Rule, topology: Topology, kernel: KernelConfig) -> None:
        """Set the rule, the board, and the variant of the compute shader that steps the cells."""
        self.drop_unfinished_pass()
        self._program = compile_rule_for(self._device, kernel, rule)
        self._topology = topology
        self._kernel = kernel
        self._counter.counts_odd_states = has_history(rule)
        if isinstance(self._program, MultiStateProgram):
            self._shape = replace(kernel, jobs_per_group=1)
            self._shape_for_few_jobs = self._shape
            lengths = [fit_to_shape(kernel, self._program).pass_length]
        else:
            self._shape = kernel
            self._shape_for_few_jobs = kernel.shape_for_few_jobs or kernel
            lengths = [MAX_COMPUTE_PASS_LENGTH, _HALF_PASS_LENGTH]
        self._max_pass_length = max(safe_pass_length(rule, topology, length) for length in lengths)
        self._last_length_and_phase = 0, 0
        self._last_report: BatchReport | None = None
        self._last_report_version: tuple[object, ...] = ()  # The store's, when it was read.
        self._sizer = _BatchSizer(kernel, self._program)
        self._is_compiled = False

    def after_load(self) -> None:
        """Add a margin to newly loaded cells and group them into jobs, to speed the first step.

        If memory runs out, that first step reports the error.
        """
        with contextlib.suppress(CapacityError):
            compute_margin.add_first_margin(self._store, self._topology)
            self._dispatcher.link_jobs(self._topology)

    def drop_unfinished_pass(self) -> None:
        """Abandon any pass that is being run in slices."""
        sliced_pass = self._sliced_pass
        self._sliced_pass = None
        if sliced_pass and sliced_pass.finished_jobs:
            self._dispatcher.abandon_sliced_pass(self._topology)
            self._last_report = None
            self._counter.invalidate()

    def precompile(self, generation: int, generations: int) -> None:
        """Compile the shaders that stepping by `generations` from `generation` will need."""
        if generations and not self._is_compiled and not self._sliced_pass:
            self._dispatcher.link_jobs(self._topology)
            config = self._pass_config(self._shape, generation, 1)
            if config.counter:
                config.counter.restart(1)  # This allocates its buffer.
                config.counter.invalidate()
            self._dispatcher.compile(config, self._shape_for_few_jobs)
            self._is_compiled = True

    def advance(self, generation: int, max_generations: int, seconds: float) -> int:
        """Run one batch or slice, of about `seconds` at most. Return the generations finished.

        The cells are now at `generation`, and advance by no more than `max_generations`.
        """
        if self._sliced_pass and self._sliced_pass.config.length <= max_generations:
            return self._run_next_slice(self._sliced_pass, seconds)
        self.drop_unfinished_pass()
        length = self._choose_pass_length(max_generations)
        # An odd pass under a rule with two phases lets nothing sleep, so its phase is no matter.
        phase = 0 if length % 2 else generation % len(self._program.bodies)
        max_jobs = self._sizer.affordable_jobs(seconds, length)
        longest_batch = max(_MAX_BATCH_PASSES, _MAX_BATCH_GENERATIONS // length)
        passes = min(max_generations // length, longest_batch)

        report = self._current_report()
        margin_is_new = False
        if report:
            if len(report.frontier):
                margin_is_new = True
                outcome = compute_margin.widen_margin(self._store, self._topology, report)
                if outcome is compute_margin.MarginOutcome.IDLE_TILES_FREED:
                    passes = 1
            else:
                self._collect_garbage_if_shrunk(report)
            if self._may_sleep(length, phase):
                if not report.dirty_tiles:
                    idle = max_generations - max_generations % length  # All sleeps, for ever.
                    self._counter.record_sleep(generation, idle)
                    return idle
                passes = min(passes, max(1, max_jobs // max(report.awake_jobs, 1)))

        self._dispatcher.link_jobs(self._topology)
        jobs = report.awake_jobs if report else self._estimate_total_jobs()
        shape = self._shape_for_few_jobs if self._sizer.is_latency_bound(jobs) else self._shape
        config = self._pass_config(shape, generation, length)
        limits = BatchLimits(
            max_passes=min(passes, self._sizer.passes_worth_queueing(jobs)),
            max_jobs=max_jobs,
            dense_fraction=self._dense_run_threshold(),
            max_dense_run_passes=self._max_dense_run_passes(length),
            margin_is_new=margin_is_new,
        )
        return self._run_batch(config, limits, phase)

    def release(self) -> None:
        """Free the stepper's GL objects, but not the store's."""
        self._dispatcher.release()
        self._counter.release()

    def _pass_config(self, shape: KernelConfig, generation: int, length: int) -> ComputePassConfig:
        """Return the config of passes in this shape and of this length, from `generation` on."""
        counter = self._counter if self._counter.log else None
        return ComputePassConfig(self._program, self._topology, shape, generation, length, counter)

    def _may_sleep(self, length: int, phase: int) -> bool:
        """Return whether the jobs that the last pass left unchanged may sleep through this one."""
        has_counts = not self._counter.log or self._counter.is_current
        return has_counts and (length, phase) == self._last_length_and_phase

    def _store_version(self) -> tuple[object, ...]:
        """Return a value that changes whenever the store's tiles or cells do."""
        return self._store.table, self._store.table.layout_revision, self._store.revision

    def _current_report(self) -> BatchReport | None:
        """Return the last batch's report, or None if the store has changed since."""
        return self._last_report if self._last_report_version == self._store_version() else None

    def _record_report(self, report: BatchReport) -> None:
        """Keep a batch's report for `_current_report`, and add its passes to `pass_counts`."""
        self._last_report = report
        self._last_report_version = self._store_version()
        self.pass_counts.all += report.passes
        self.pass_counts.dense += report.dense_passes

    def _run_batch(self, config: ComputePassConfig, limits: BatchLimits, phase: int) -> int:
        """Run a batch and return the generations advanced.

        `phase` is the generation's parity if the rule alternates and the length is even, or else 0.
        If even the first pass has too many jobs, set that pass up to run in slices, and return 0.
        """
        started = time.perf_counter()
        wake_all = not self._may_sleep(config.length, phase)
        if wake_all and config.counter:
            config.counter.restart(config.length)
        report = self._dispatcher.run_batch(config, limits, wake_all=wake_all)
        self._last_length_and_phase = config.length, phase
        self._record_report(report)
        self._counter.record_batch(config.first_generation, report.passes)
        self._sizer.record_time(config.length, report.stepped_jobs, started)
        wants_margin = len(report.frontier) > 0
        ended_for_margin = report.blocked or (wants_margin and report.passes < limits.max_passes)
        self._sizer.record_passes(report.passes, out_of_margin=ended_for_margin)
        if report.passes:
            return config.length * report.passes
        if not report.blocked and report.awake_jobs > limits.max_jobs:
            self._sliced_pass = _SlicedComputePass(config, limits, report.awake_jobs)
            return 0
        if wants_margin and (report.blocked or not limits.margin_is_new):
            return 0
        raise WrongCellsError(self._device.name)  # The GPU had no reason to make no pass.

    def _run_next_slice(self, sliced_pass: _SlicedComputePass, seconds: float) -> int:
        """Run a slice, and return the pass's length if that finished it, or else 0."""
        started = time.perf_counter()
        config = sliced_pass.config
        first_job = sliced_pass.finished_jobs
        jobs_left = sliced_pass.total_jobs - first_job
        jobs = min(self._sizer.affordable_jobs(seconds, config.length), jobs_left)
        self._dispatcher.run_slice(config, (first_job, first_job + jobs))
        self._sizer.record_time(config.length, jobs, started)
        sliced_pass.finished_jobs += jobs
        if jobs < jobs_left:
            return 0
        self._sliced_pass = None
        report = self._dispatcher.finish_sliced_pass(config, sliced_pass.limits)
        self._record_report(report)
        self._counter.record_batch(config.first_generation, report.passes)
        return config.length * report.passes

    def _estimate_total_jobs(self) -> int:
        """Return roughly how many jobs the stored tiles make, awake or not."""
        return len(self._store.table.slots) // _TILES_PER_JOB

    def _dense_run_threshold(self) -> float:
        """Return the fraction of the jobs that must be awake for a dense run in the next batch.

        It is 0 if all the jobs together cannot fill the GPU, since extra jobs are then free.
        """
        has_dense_runs = self._kernel.dense_fraction <= 1
        if has_dense_runs and self._sizer.is_latency_bound(self._estimate_total_jobs()):
            return 0.0
        return self._kernel.dense_fraction

    def _max_dense_run_passes(self, pass_length: int) -> int:
        """Return the most passes of `pass_length` generations that one dense run may have."""
        if self._dispatcher.has_every_tile:
            return _MAX_WHOLE_BOARD_DENSE_RUN_GENERATIONS // pass_length
        return max_dense_run_length(self._topology) // pass_length

    def _choose_pass_length(self, max_generations: int) -> int:
        """Return the next batch's pass length, given that it may advance by `max_generations`.

        An oscillator that one length leaves unchanged may change under another, so a new length
        wakes every job. To avoid that, once half passes are in use, small steps keep to them.
        """
        last_length, _ = self._last_length_and_phase
        remainder = max_generations % MAX_COMPUTE_PASS_LENGTH
        needs_half = remainder == _HALF_PASS_LENGTH
        can_keep_half = remainder == 0 and last_length == _HALF_PASS_LENGTH
        if max_generations <= _MAX_GENERATIONS_IN_HALF_PASSES and (needs_half or can_keep_half):
            return min(_HALF_PASS_LENGTH, self._max_pass_length)
        return min(max_generations, self._max_pass_length)

    def _collect_garbage_if_shrunk(self, report: BatchReport) -> None:
        """Free empty tiles if the occupied ones have fallen below an eighth of their peak."""
        self._peak_occupied_tiles = max(self._peak_occupied_tiles, report.occupied_tiles)
        if 8 * report.occupied_tiles < self._peak_occupied_tiles:
            self._peak_occupied_tiles = report.occupied_tiles
            self._store.collect_garbage()
