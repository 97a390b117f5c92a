"""Running bit-sliced boards on the processor's cores, each thread with a chunk of its own.

`job` explains chunks, samples and borders, `slicing` explains groups, words and planes, and
`cpu_kernel` explains kernels, buffers and patches. Making a stepper loads LLVM, but not numba.
"""

import functools
import math
import sys
import weakref
from typing import TYPE_CHECKING

import numpy as np

from glife.core.rules.family import Family
from glife.engine.batches.job import BatchJob, Boards, FiniteStepper, Samples, joined_border
from glife.engine.batches.slicing import can_slice, circuits_of, from_slices, to_slices
from glife.engine.cpu.layout import aligned_zeros
from glife.system import Work

if TYPE_CHECKING:
    from glife.engine.batches.cpu_kernel import SliceKernel

_CHUNK_CELLS = 2**20  # Small boards are run several groups at a time, to make about so many cells.
_MAX_GROUP_SIZE = 512  # The boards in the widest vectors.
_MAX_PATCH_ROWS = 4
_CALL_GATES = 10**8  # The work in one call of the kernel, which takes hundredths of a second.
_MAX_CALL_COUNTS = 2**18  # The most populations that one call gives.

# Rough times, for choosing a method.
_LOADING_SECONDS = 0.05  # For importing LLVM.
_COMPILING_SECONDS = 0.03
_GATE_SECONDS = 1e-10  # For a gate of two inputs, on one cell of the largest group.
_SLICED_CELL_SECONDS = 5e-10  # For slicing one plane of a cell, and putting it back.

# The kernels that are in `_compile_kernel`'s cache, which cannot be asked without filling it.
_kernels = weakref.WeakValueDictionary[tuple[Family, int], "SliceKernel"]()


class SlicedCpuStepper(FiniteStepper):
    """The method that steps a group of boards in each of the processor's vectors."""

    def __init__(self, job: BatchJob) -> None:
        super().__init__(job)
        height, width = job.finite_shape
        self._kernel = _kernel_for(job)
        group_size = self._kernel.group_size
        self.chunk_size = group_size * max(_CHUNK_CELLS // (group_size * height * width), 1)
        self.threads = _thread_count(job, self.chunk_size)
        planes = job.family.plane_count
        pairs = np.column_stack(joined_border(job.finite_topology, 1))
        # With no joins, a cell of the border is copied to itself.
        self._border = planes * (pairs if len(pairs) else np.zeros((1, 2), np.int64))
        self._bordered_cells = (height + 2) * (width + 2)
        cells = np.arange(self._bordered_cells).reshape(height + 2, -1)[1:-1, 1:-1].ravel()
        filling = 0, -len(cells) % self._kernel.counted_at_once
        self._counted = planes * np.pad(cells, filling, constant_values=self._bordered_cells)

    @staticmethod
    def estimate_seconds(job: BatchJob) -> float:
        """Return roughly how long a job would take, or infinity if this method cannot run it."""
        if not can_slice(job) or _chunk_bytes(job, _MAX_GROUP_SIZE) > job.memory:
            return math.inf
        groups = -(-job.board_count // _MAX_GROUP_SIZE)
        groups_per_thread = -(-groups // _thread_count(job, _MAX_GROUP_SIZE))
        stepping = job.capped_generations * _gate_count(job.family) * _GATE_SECONDS
        slicing = _MAX_GROUP_SIZE * job.family.plane_count * _SLICED_CELL_SECONDS
        loading = 0 if "llvmlite.binding" in sys.modules else _LOADING_SECONDS
        loading += 0 if _kernel_key(job) in _kernels else _COMPILING_SECONDS
        return loading + groups_per_thread * job.finite_cells * (stepping + slicing)

    def iter_run_finite(
        self, boards: Boards, generations: int, samples: Samples | None
    ) -> Work[Boards | None]:
        job = self.job
        count, height, width = boards.shape
        slices = to_slices(boards, job.family.plane_count, self._kernel.group_size)
        groups, _, _, *word_shape = slices.shape
        buffers = aligned_zeros((groups, 2, self._bordered_cells + 1, *word_shape), np.uint8)
        bordered = buffers[:, :, :-1].reshape(groups, 2, height + 2, width + 2, *word_shape)
        interiors = bordered[:, :, 1:-1, 1:-1]
        interiors[:, job.start % 2] = slices
        call_generations = _CALL_GATES // (groups * height * width * _gate_count(job.family)) + 1
        done = 0
        while done < generations:
            most = min(generations - done, call_generations)
            if samples and samples.every - done % samples.every <= most:
                done += self._step_and_count(buffers, done, most, samples)
            else:
                self._step(buffers, done, 1, most)
                done += most
            yield None
        return None if samples else from_slices(interiors[:, (job.start + done) % 2], count)

    def _step_and_count(self, buffers: Boards, done: int, most: int, samples: Samples) -> int:
        """Step to one or more samples within `most` generations. Return how many that took."""
        interval = samples.every - done % samples.every
        count = 1
        if interval == samples.every:
            count = min(most // interval, _MAX_CALL_COUNTS // self.chunk_size + 1)
        found = np.empty((len(buffers), count, self._kernel.group_size), np.int32)
        self._step(buffers, done, count, interval, found.ctypes.data)
        by_board = found.transpose(0, 2, 1).reshape(-1, count)
        first = done // samples.every + 1
        samples.counts[:, first : first + count] = by_board[: len(samples.counts)]
        return count * interval

    def _step(
        self, buffers: Boards, done: int, samples: int, interval: int, counts_address: int = 0
    ) -> None:
        """Call the kernel on some groups' buffers, which have had `done` generations so far."""
        height, width = self.job.finite_shape
        self._kernel.run(
            buffers=buffers.ctypes.data,
            groups=len(buffers),
            width=width,
            height=height,
            border=self._border.ctypes.data,
            border_length=len(self._border),
            generation=(self.job.start + done) % 2,
            samples=samples,
            interval=interval,
            counts=counts_address,
            counted=self._counted.ctypes.data,
            counted_length=len(self._counted) // self._kernel.counted_at_once,
            count_bits=len(self._counted).bit_length(),
        )


def _kernel_key(job: BatchJob) -> tuple[Family, int]:
    """Return what a job's kernel depends on: its rule, and the most rows that a patch may have."""
    return job.family, math.gcd(job.finite_shape[0], _MAX_PATCH_ROWS)


def _kernel_for(job: BatchJob) -> "SliceKernel":
    """Return a job's kernel, compiling it if it has not been used lately."""
    key = _kernel_key(job)
    kernel = _kernels[key] = _compile_kernel(*key)
    return kernel


@functools.lru_cache(maxsize=32)
def _compile_kernel(family: Family, max_patch_rows: int) -> "SliceKernel":
    """Compile a rule's kernel, for boards whose height is a multiple of `max_patch_rows`."""
    from glife.engine.batches.cpu_kernel import SliceKernel
    from glife.engine.machine_code import host_processor

    return SliceKernel(family, max_patch_rows, host_processor())


def _gate_count(family: Family) -> int:
    """Return the number of gates that a cell takes in a generation, with its loads."""
    return len(circuits_of(family, lut3=False)[0].gates)


def _chunk_bytes(job: BatchJob, chunk_size: int) -> int:
    """Return roughly the memory that a chunk takes: its buffers, and bytes on their way there."""
    height, width = job.finite_shape
    return chunk_size * (height + 2) * (width + 2) * (4 + job.family.plane_count) // 2


def _thread_count(job: BatchJob, chunk_size: int) -> int:
    """Return how many threads may each run a chunk of this size, within the memory budget."""
    return min(max(job.memory // _chunk_bytes(job, chunk_size), 1), job.threads)
