"""Choosing the method that runs a batch of boards fastest.

There are four. Boards are *stacked* in numpy, *sliced* on the processor or on the GPU, or run *one
by one* on an ordinary engine. Those on the processor are compared by estimates. A GPU's speed
cannot be guessed, so a long job that would be sliced on the processor first times both.
"""

import contextlib
import functools
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.engine.batches.cpu import SlicedCpuStepper
from glife.engine.batches.job import BatchJob, BatchStepper, Boards, FiniteStepper, Samples
from glife.engine.batches.one_by_one import OneByOneStepper
from glife.engine.batches.slicing import can_slice
from glife.engine.batches.stacked import StackedStepper
from glife.engine.population_log import allocate_counts
from glife.engine.protocol import WrongCellsError
from glife.engine.registry import AUTO, CPU, GPU, REFERENCE
from glife.system import ResourceError, run_to_end

# The shortest job for which the GPU is tried. Opening it and compiling take up to a second.
_MIN_SECONDS_FOR_TRIAL = 2.0
# Of methods that would all take longer, the first is used, since only an engine can sleep or jump.
_MAX_SECONDS = 1e6
_TRIAL_GENERATIONS = 32  # A trial times so many, and then twice as many.
_CHECKED_GENERATIONS = 2  # Enough for each phase of a rule.
_CHECKED_CELLS = 2**20  # About how many cells of a batch are stepped by numpy too, as a check.
# With fewer boards, the GPU engine's tiles hold the cells more densely than slices do.
_MIN_SLICED_GPU_BOARDS = 8


def choose_stepper(job: BatchJob, boards: NDArray[Any]) -> BatchStepper:
    """Return a new stepper for a job, on the engine that it names or else the fastest."""
    if job.engine == REFERENCE and math.isfinite(StackedStepper.estimate_seconds(job)):
        return StackedStepper(job)
    if job.engine == GPU and can_slice(job) and job.board_count >= _MIN_SLICED_GPU_BOARDS:
        return _open_gpu_stepper(job, boards, allows_software=True) or OneByOneStepper(job, GPU)
    if job.engine not in (AUTO, CPU):
        return OneByOneStepper(job, job.engine)

    engine_name = CPU if OneByOneStepper.has_short_runs(job) else job.engine
    methods: list[tuple[float, Callable[[BatchJob], BatchStepper]]] = [
        (
            OneByOneStepper.estimate_seconds(job),
            functools.partial(OneByOneStepper, engine_name=engine_name),
        ),
        (SlicedCpuStepper.estimate_seconds(job), SlicedCpuStepper),
    ]
    if job.engine == AUTO:
        methods.append((StackedStepper.estimate_seconds(job), StackedStepper))
    seconds, make_stepper = min(methods, key=lambda method: min(method[0], _MAX_SECONDS))
    if job.engine == AUTO and make_stepper is SlicedCpuStepper and seconds > _MIN_SECONDS_FOR_TRIAL:
        with contextlib.suppress(ResourceError):  # Then the processor does the work.
            if gpu_stepper := _gpu_stepper_if_faster(job, boards):
                return gpu_stepper
    return make_stepper(job)


def _gpu_stepper_if_faster(job: BatchJob, boards: NDArray[Any]) -> BatchStepper | None:
    """Time the slicing of a job on the GPU and on the processor. Return the first if it wins."""
    # A software renderer has only the same cores, and uses them far less well.
    gpu_stepper = _open_gpu_stepper(job, boards, allows_software=False)
    if not gpu_stepper:
        return None
    with contextlib.ExitStack() as stack:
        stack.callback(gpu_stepper.close)
        gpu_seconds = forecast_seconds(gpu_stepper, boards)
        if gpu_seconds > forecast_seconds(SlicedCpuStepper(job), boards):
            return None
        stack.pop_all()
    return gpu_stepper


def forecast_seconds(stepper: FiniteStepper, boards: NDArray[Any]) -> float:
    """Return how long a stepper's job would take, from two short runs of its first chunk."""
    job = stepper.job
    chunk = stepper.with_margins(boards[: stepper.chunk_size])
    times = []
    for generations in (_TRIAL_GENERATIONS, 2 * _TRIAL_GENERATIONS):
        started = time.perf_counter()
        _run_briefly(stepper, chunk, generations, job.every)
        times.append(time.perf_counter() - started)
    generation_seconds = max(times[1] - times[0], 0) / _TRIAL_GENERATIONS
    chunk_seconds = times[0] + generation_seconds * (job.capped_generations - _TRIAL_GENERATIONS)
    return chunk_seconds * math.ceil(job.board_count / stepper.chunk_size / stepper.threads)


def _open_gpu_stepper(
    job: BatchJob, boards: NDArray[Any], *, allows_software: bool
) -> FiniteStepper | None:
    """Return a stepper that slices a job on the GPU, or None if the device does not suit it.

    Raise WrongCellsError if the first boards do not come out as they do in numpy.
    """
    from glife.engine.batches.gpu import SlicedGpuStepper
    from glife.gl import Device

    device = Device.open()
    if (device.is_software and not allows_software) or not SlicedGpuStepper.fits(job, device):
        device.close()
        return None
    with contextlib.ExitStack() as stack:
        stepper = stack.enter_context(contextlib.closing(SlicedGpuStepper(job, device)))
        count = min(max(_CHECKED_CELLS // job.finite_cells, 1), stepper.chunk_size)
        chunk = stepper.with_margins(boards[:count])
        every = 1 if job.every else None
        found = _run_briefly(stepper, chunk, _CHECKED_GENERATIONS, every)
        expected = _run_briefly(StackedStepper(job), chunk, _CHECKED_GENERATIONS, every)
        if not np.array_equal(found, expected):
            raise WrongCellsError(device.name)
        stack.pop_all()
    return stepper


def _run_briefly(
    stepper: FiniteStepper, boards: Boards, generations: int, every: int | None
) -> NDArray[Any]:
    """Run boards that have their margins. Return their states, or with `every` their samples."""
    if not every:
        return np.asarray(run_to_end(stepper.iter_run_finite(boards, generations, None)))
    samples = Samples(every, allocate_counts(len(boards), generations, every))
    run_to_end(stepper.iter_run_finite(boards, generations, samples))
    return samples.counts
