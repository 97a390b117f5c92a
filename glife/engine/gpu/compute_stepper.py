"""Planning batches for the compute kernel.

A batch is a kernel that wakes the first pass's jobs, some passes that each wake the jobs of the
next, and a survey whose report is read back. The GPU plans the passes: where most jobs are awake it
makes a dense run of several. It ends a batch early when it needs more tiles, or when the next pass
would overspend its allowance of jobs. If even the first would, that pass runs in slices over
several calls, and can be dropped at any point.
"""

import contextlib
import time
from dataclasses import dataclass, replace

from glife.core import Rule, Topology
from glife.engine.gpu import compute_margin
from glife.engine.gpu.codegen import Pieces, compile_rule
from glife.engine.gpu.compute_dispatch import Dispatcher, JobPace, Limits, Passes
from glife.engine.gpu.compute_margin import dense_reach
from glife.engine.gpu.compute_store import ComputeStore, Report
from glife.engine.gpu.edges import longest_pass
from glife.engine.gpu.kernels import FULL_PASS, Kernel, fitted_pieces
from glife.engine.protocol import WrongCellsError
from glife.gl import Device
from glife.system import CapacityError

_USUAL_PASSES = 256  # In a batch, at most; but short passes may make _USUAL_GENERATIONS.
_USUAL_GENERATIONS = 1024
_LONGEST_RUN = 512  # Generations in a dense run on a board that has all its tiles.
_SHORT_REQUEST = 128  # Generations.


@dataclass
class _Slices:
    passes: Passes
    limits: Limits
    jobs: int
    done: int = 0


@dataclass
class PassCounts:
    """How many passes a stepper has made in all, and how many of those were dense."""

    all: int = 0
    dense: int = 0


class ComputeStepper:
    def __init__(self, device: Device, store: ComputeStore) -> None:
        self._device, self._store = device, store
        self._dispatcher = Dispatcher(device, store)
        self._slices: _Slices | None = None
        self._most_occupied = 0
        self.pass_counts = PassCounts()

    def start(self, rule: Rule, topology: Topology, kernel: Kernel) -> None:
        self.drop_unfinished()
        self._topology, self._circuit, self._kernel = topology, compile_rule(rule), kernel
        shapes = kernel, kernel.for_few or kernel
        lengths = FULL_PASS, FULL_PASS // 2
        if isinstance(self._circuit, Pieces):
            shapes = (replace(kernel, jobs=1),) * 2
            lengths = (fitted_pieces(kernel, self._circuit).pass_length,) * 2
        self._for_many, self._for_few = shapes
        self._full_length = max(longest_pass(rule, topology, length) for length in lengths)
        self._kind: tuple[int, int] = 0, 0  # The last pass's length and phase.
        self._last: tuple[object, Report] | None = None  # With the state that it describes.
        self._pace = JobPace(self._kernel, self._circuit)
        self._compiled = False

    def settle_in(self) -> None:
        """Link new cells now, or the first step would stall. A lack of room can wait for it."""
        with contextlib.suppress(CapacityError):
            compute_margin.first_margin(self._store, self._topology)
            self._dispatcher.link(self._topology)

    def drop_unfinished(self) -> None:
        slices, self._slices = self._slices, None
        if slices and slices.done:
            self._dispatcher.abandon_slices(self._topology)
            self._last = None

    def prepare(self, generation: int, generations: int) -> None:
        if generations and not self._compiled and not self._slices:
            self._dispatcher.link(self._topology)
            passes = Passes(self._circuit, self._topology, self._for_many, generation, 1)
            self._dispatcher.compile(passes, self._for_few)
            self._compiled = True

    def work(self, generation: int, most: int, seconds: float) -> int:
        """Run a batch or a slice, of about `seconds` at most. Returns the generations finished."""
        if self._slices and self._slices.passes.length <= most:
            return self._continue(self._slices, seconds)
        self.drop_unfinished()
        length = self._length(most)
        # An odd pass under a rule with two phases lets nothing sleep, so its phase is no matter.
        kind = length, 0 if length % 2 else generation % len(self._circuit.bodies)
        known = self._last[1] if self._last and self._last[0] == self._state else None
        allowance = self._pace.jobs_in(seconds, length)
        count = min(most // length, max(_USUAL_PASSES, _USUAL_GENERATIONS // length))
        widening = bool(known and len(known.frontier))
        if known and widening:
            if not compute_margin.widen(self._store, self._topology, known):
                count = 1
        elif known:
            self._tidy(known)
        if known and kind == self._kind:
            if not known.restless:
                return most - most % length  # Everything sleeps, and will for ever.
            count = min(count, max(1, allowance // max(known.next_jobs, 1)))

        self._dispatcher.link(self._topology)
        jobs = known.next_jobs if known else len(self._store.table.slots) // 4
        shape = self._for_few if self._pace.are_few(jobs) else self._for_many
        count = min(count, self._pace.passes_worth_queueing(jobs))
        passes = Passes(self._circuit, self._topology, shape, generation, length)
        limits = Limits(count, allowance, self._dense_share(), self._longest_run(length), widening)
        return self._run_batch(passes, limits, kind)

    def release(self) -> None:
        self._dispatcher.release()

    @property
    def _state(self) -> tuple[object, ...]:
        return self._store.table, self._store.table.layout, self._store.revision

    def _run_batch(self, passes: Passes, limits: Limits, kind: tuple[int, int]) -> int:
        started = time.perf_counter()
        report = self._dispatcher.run_batch(passes, limits, wake_all=kind != self._kind)
        self._kind = kind
        self._note(report)
        wants_margin = bool(len(report.frontier))
        self._pace.note(passes.length, report.jobs, started)
        ended_for_margin = report.blocked or (wants_margin and report.passes < limits.passes)
        self._pace.note_passes(report.passes, blocked=ended_for_margin)
        if report.passes:
            return passes.length * report.passes
        if not report.blocked and report.next_jobs > limits.jobs:
            self._slices = _Slices(passes, limits, report.next_jobs)
        elif not (wants_margin and (report.blocked or not limits.margin_is_new)):
            raise WrongCellsError(self._device.name)  # It had no reason to make no pass.
        return 0

    def _note(self, report: Report) -> None:
        self._last = self._state, report
        self.pass_counts.all += report.passes
        self.pass_counts.dense += report.dense_passes

    def _dense_share(self) -> float:
        """The share of the jobs that must be awake for a dense run in the next batch.

        Jobs that sleep cost nothing in a dense pass while the card has lanes to spare.
        """
        has_dense_runs = self._kernel.dense_share <= 1
        if has_dense_runs and self._pace.are_few(len(self._store.table.slots) // 4):
            return 0.0
        return self._kernel.dense_share

    def _longest_run(self, length: int) -> int:
        if self._dispatcher.has_every_tile:
            return _LONGEST_RUN // length
        return dense_reach(self._topology) // length

    def _length(self, most: int) -> int:
        """A change of length wakes everything, so short requests stay with half passes."""
        half = FULL_PASS // 2
        suits_half = most % FULL_PASS == half or (most % FULL_PASS == 0 and self._kind[0] == half)
        if most <= _SHORT_REQUEST and suits_half:
            return min(half, self._full_length)
        return min(most, self._full_length)

    def _tidy(self, report: Report) -> None:
        """Margins are freed when room is short, and here once most of the pattern has died."""
        self._most_occupied = max(self._most_occupied, report.occupied)
        if 8 * report.occupied < self._most_occupied:
            self._most_occupied = report.occupied
            self._store.tidy()

    def _continue(self, slices: _Slices, seconds: float) -> int:
        started, length = time.perf_counter(), slices.passes.length
        jobs = min(self._pace.jobs_in(seconds, length), slices.jobs - slices.done)
        self._dispatcher.run_slice(slices.passes, (slices.done, slices.done + jobs))
        self._pace.note(length, jobs, started)
        slices.done += jobs
        if slices.done < slices.jobs:
            return 0
        self._slices = None
        report = self._dispatcher.finish_slices(slices.passes, slices.limits)
        self._note(report)
        return length * report.passes
