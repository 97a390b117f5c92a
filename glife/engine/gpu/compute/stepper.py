"""Queueing batches for the compute kernel.

A batch is a kernel that wakes the first pass's jobs, some passes that each list the jobs of the
next, and a survey whose report is read back. The GPU ends a batch early when a change faces a
missing tile, or when the next pass would overspend its allowance of jobs. If even the first would,
that pass runs in slices over several calls, and can be dropped at any point.
"""

import contextlib
import time
from dataclasses import dataclass

from glife.core.rule import Rule
from glife.core.topology import Topology
from glife.engine.gpu.circuit import compile_rule
from glife.engine.gpu.compute import margin
from glife.engine.gpu.compute.ledger import FIRST_PASS, MOST_PASSES, PASS_BYTES, Ledger, Report
from glife.engine.gpu.compute.links import Links, board_uniforms
from glife.engine.gpu.compute.pace import NO_LIMIT, Pace
from glife.engine.gpu.compute.store import ComputeStore
from glife.engine.gpu.ghosts import longest_pass
from glife.engine.gpu.kernels import FULL_PASS, Kernel, step_defines
from glife.engine.protocol import WrongCellsError
from glife.gl import compute
from glife.gl.compute import ComputeShader
from glife.gl.device import Device
from glife.system import CapacityError

_USUAL_PASSES = 256  # In a batch, at most; but short passes may make 1024 generations.
_COSTLY = 80  # Gates. Unrolled over many rows, such a circuit takes seconds to compile.
_SHORT_REQUEST = 128  # Generations.


@dataclass
class _Slices:
    length: int
    jobs: int
    done: int = 0


class ComputeStepper:
    def __init__(self, device: Device, store: ComputeStore, kernel: Kernel) -> None:
        self._device, self._store, self._kernel = device, store, kernel
        self._links = Links(device, store)
        self._slices: _Slices | None = None
        self._most_occupied = 0

    def start(self, rule: Rule, topology: Topology) -> None:
        self.drop_unfinished()
        self._topology, self._circuit = topology, compile_rule(rule)
        shapes = self._kernel, self._kernel.for_few or self._kernel
        if self._circuit.gates > _COSTLY:
            shapes = (min(shapes, key=lambda shape: shape.rows),) * 2
        self._for_many, self._for_few = shapes
        self._shape = self._for_many  # That of the batch in hand.
        lengths = FULL_PASS, FULL_PASS // 2
        self._full_length = max(longest_pass(rule, topology, length) for length in lengths)
        self._kind: tuple[int, int] = 0, 0  # The last pass's length and phase.
        self._last: tuple[object, Report] | None = None  # With the state that it describes.
        self._pace = Pace(self._kernel, self._circuit)

    def settle_in(self) -> None:
        """Link new cells now, or the first step would stall. A lack of room can wait for it."""
        with contextlib.suppress(CapacityError):
            margin.first_margin(self._store, self._topology)
            self._links.update(self._topology)

    def drop_unfinished(self) -> None:
        slices, self._slices = self._slices, None
        if slices and slices.done:
            with self._store.ledger() as ledger:
                ledger.batch.clear(FIRST_PASS)
                self._survey(ledger, abandoned=True)

    def prepare(self, generation: int, generations: int) -> None:
        """Drivers finish compiling at the first dispatch, so run no passes and an empty slice."""
        if generations and not self._slices:
            self._links.update(self._topology)
            with self._store.ledger() as ledger:
                self._run_batch(ledger, generation, 1, 0, 0, everything=False)
                self._links.joins.before_pass(0, self._store.pool.front, self._shape)
                for shape in (self._for_few, self._for_many):
                    self._shape = shape
                    self._run_slice(generation, 1, (1, 1))
            self._last = None

    def work(self, generation: int, most: int, seconds: float) -> int:
        """Run a batch or a slice, of about `seconds` at most. Returns the generations finished."""
        if self._slices and self._slices.length <= most:
            return self._continue(self._slices, generation, seconds)
        self.drop_unfinished()
        length = self._length(most)
        # An odd pass under a rule with two phases lets nothing sleep, so its phase is no matter.
        kind = length, 0 if length % 2 else generation % len(self._circuit.bodies)
        known = self._last[1] if self._last and self._last[0] == self._state else None
        allowance = self._pace.jobs_in(seconds, length)
        passes = min(most // length, max(_USUAL_PASSES, MOST_PASSES // length))
        if known and len(known.frontier):
            slots, changes = known.frontier["slot"], known.frontier["restless"]
            if not margin.widen(self._store, self._topology, slots, changes):
                passes = 1
        elif known:
            self._tidy(known)
        if known and kind == self._kind:
            if not known.restless:
                return most - most % length  # Everything sleeps, and will for ever.
            passes = min(passes, max(1, allowance // max(known.next_jobs, 1)))

        self._links.update(self._topology)
        jobs = known.next_jobs if known else len(self._store.table.slots) // 4
        self._shape = self._for_few if self._pace.are_few(jobs) else self._for_many
        passes = min(passes, self._pace.passes_worth_queueing(jobs))
        started = time.perf_counter()
        with self._store.ledger() as ledger:
            report = self._run_batch(
                ledger, generation, length, passes, allowance, everything=kind != self._kind
            )
        self._kind = kind
        self._pace.note(length, report.jobs, started)
        self._pace.note_passes(report.passes, blocked=bool(len(report.frontier)))
        if not report.passes and not len(report.frontier):
            if report.next_jobs <= allowance:
                raise WrongCellsError(self._device.name)
            self._slices = _Slices(length, report.next_jobs)
        return length * report.passes

    def release(self) -> None:
        self._links.joins.release()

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

    def _run_batch(
        self,
        ledger: Ledger,
        generation: int,
        length: int,
        passes: int,
        allowance: int,
        *,
        everything: bool,
    ) -> Report:
        device, pool, tiles = self._device, self._store.pool, len(self._store.table.slots)
        ledger.begin_batch()
        device.compute_shader("wake").run_for_each(
            tiles, tileCount=tiles, everything=everything, jobsInGroup=self._shape.jobs
        )
        step = self._step_shader(generation, length, allowance, (0, NO_LIMIT)).program
        pass_number = step["passNumber"]
        front, back = pool.front, pool.back
        for number in range(passes):
            self._links.joins.before_pass(number, front, self._shape)
            front.texture.use(0)
            back.texture.bind_to_image(0, read=False)
            pass_number.value = number
            step.run_indirect(ledger.batch.buffer, FIRST_PASS + PASS_BYTES * number)
            device.context.memory_barrier(compute.BETWEEN_PASSES)
            front, back = back, front
        return self._survey(ledger)

    def _continue(self, slices: _Slices, generation: int, seconds: float) -> int:
        started = time.perf_counter()
        jobs = min(self._pace.jobs_in(seconds, slices.length), slices.jobs - slices.done)
        with self._store.ledger() as ledger:
            self._run_slice(generation, slices.length, (slices.done, slices.done + jobs))
            self._pace.note(slices.length, jobs, started)
            slices.done += jobs
            if slices.done < slices.jobs:
                return 0
            self._slices = None
            ledger.clear_totals()
            return slices.length * self._survey(ledger).passes

    def _run_slice(self, generation: int, length: int, part: tuple[int, int]) -> None:
        pool, step = self._store.pool, self._step_shader(generation, length, NO_LIMIT, part)
        pool.back.texture.bind_to_image(0, read=False)
        groups = -(-(part[1] - part[0]) // self._shape.jobs)
        step.run(groups, front=pool.front.texture, passNumber=0)
        self._device.context.finish()

    def _survey(self, ledger: Ledger, *, abandoned: bool = False) -> Report:
        device, store, tiles = self._device, self._store, len(self._store.table.slots)
        device.compute_shader("survey").run_for_each(
            tiles,
            tileCount=tiles,
            afterEven=store.pool.front.texture,
            afterOdd=store.pool.back.texture,
            revision=(store.revision + 1) % 2**32,
            abandoned=abandoned,
        )
        device.compute_shader("report", MARGIN=margin.MARGIN).run_for_each(
            tiles,
            tileCount=tiles,
            joined=self._topology.kind != "plane",
            **board_uniforms(self._topology),
        )
        report = ledger.report()
        if report.passes % 2:
            store.pool.swap()
        store.note_survey(report)
        self._last = None if abandoned else (self._state, report)
        return report

    def _step_shader(
        self, generation: int, length: int, allowance: int, part: tuple[int, int]
    ) -> ComputeShader:
        defines = step_defines(self._shape, self._circuit, self._topology)
        shader = self._device.compute_shader("step", **defines)
        shader.bind(
            groupsInRow=compute.GROUPS_IN_ROW,
            jobsInGroup=self._shape.jobs,
            generations=length,
            firstPhase=generation % 2,
            allowance=allowance,
            slice=part,
        )
        return shader
