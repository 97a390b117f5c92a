"""Planning batches for the compute kernel.

A batch is a kernel that wakes the first pass's jobs, some passes that each list the jobs of the
next, and a survey whose report is read back. The GPU ends a batch early when a change faces a
missing tile, or when the next pass would overspend its allowance of jobs. If even the first would,
that pass runs in slices over several calls, and can be dropped at any point.
"""

import contextlib
import time
from dataclasses import dataclass

from glife.core import Rule, Topology
from glife.engine.gpu.compute import margin
from glife.engine.gpu.compute.dispatcher import Dispatcher, Passes
from glife.engine.gpu.compute.ledger import MOST_PASSES, Report
from glife.engine.gpu.compute.pace import JobPace
from glife.engine.gpu.compute.store import ComputeStore
from glife.engine.gpu.ghosts import longest_pass
from glife.engine.gpu.kernels import FULL_PASS, Kernel
from glife.engine.gpu.states import Pieces, compile_rule
from glife.engine.protocol import WrongCellsError
from glife.gl import Device
from glife.system import CapacityError

_USUAL_PASSES = 256  # In a batch, at most; but short passes may make 1024 generations.
_COSTLY = 80  # Gates. Unrolled over many rows, such a circuit takes seconds to compile.
_SHORT_REQUEST = 128  # Generations.


@dataclass
class _Slices:
    passes: Passes
    jobs: int
    done: int = 0


class ComputeStepper:
    def __init__(self, device: Device, store: ComputeStore, kernel: Kernel) -> None:
        self._device, self._store, self._kernel = device, store, kernel
        self._dispatcher = Dispatcher(device, store)
        self._slices: _Slices | None = None
        self._most_occupied = 0

    def start(self, rule: Rule, topology: Topology) -> None:
        self.drop_unfinished()
        self._topology, self._circuit = topology, compile_rule(rule)
        shapes = self._kernel, self._kernel.for_few or self._kernel
        if self._circuit.gates > _COSTLY:
            shapes = (min(shapes, key=lambda shape: shape.rows),) * 2
        lengths = FULL_PASS, FULL_PASS // 2
        if isinstance(self._circuit, Pieces):
            shapes, lengths = (Kernel("compute"),) * 2, (self._circuit.pass_length,) * 2
        self._for_many, self._for_few = shapes
        self._full_length = max(longest_pass(rule, topology, length) for length in lengths)
        self._kind: tuple[int, int] = 0, 0  # The last pass's length and phase.
        self._last: tuple[object, Report] | None = None  # With the state that it describes.
        self._pace = JobPace(self._kernel, self._circuit)

    def settle_in(self) -> None:
        """Link new cells now, or the first step would stall. A lack of room can wait for it."""
        with contextlib.suppress(CapacityError):
            margin.first_margin(self._store, self._topology)
            self._dispatcher.link(self._topology)

    def drop_unfinished(self) -> None:
        slices, self._slices = self._slices, None
        if slices and slices.done:
            self._dispatcher.abandon_slices(self._topology)
            self._last = None

    def prepare(self, generation: int, generations: int) -> None:
        if generations and not self._slices:
            self._dispatcher.link(self._topology)
            passes = Passes(self._circuit, self._topology, self._for_many, generation, 1)
            self._dispatcher.compile(passes, self._for_few)
            self._last = None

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
        count = min(most // length, max(_USUAL_PASSES, MOST_PASSES // length))
        if known and len(known.frontier):
            slots, changes = known.frontier["slot"], known.frontier["restless"]
            if not margin.widen(self._store, self._topology, slots, changes):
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
        started = time.perf_counter()
        report = self._dispatcher.run_batch(passes, count, allowance, wake_all=kind != self._kind)
        self._kind, self._last = kind, (self._state, report)
        self._pace.note(length, report.jobs, started)
        self._pace.note_passes(report.passes, blocked=bool(len(report.frontier)))
        if not report.passes and not len(report.frontier):
            if report.next_jobs <= allowance:
                raise WrongCellsError(self._device.name)
            self._slices = _Slices(passes, report.next_jobs)
        return length * report.passes

    def release(self) -> None:
        self._dispatcher.release()

    @property
    def _state(self) -> tuple[object, ...]:
        return self._store.table, self._store.table.layout, self._store.revision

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
        report = self._dispatcher.finish_slices(self._topology)
        self._last = self._state, report
        return length * report.passes
