"""Running boards in numpy, one under another in a single array, by the reference engine's steps.

It takes any rule, and needs nothing compiled. `job` explains chunks, samples and borders.
"""

import numpy as np

from glife.core.rule import is_long_range
from glife.core.rules.family import MultistateFamily
from glife.core.rules.two_state import TwoStateFamily
from glife.engine.batches.job import (
    BatchJob,
    Boards,
    FiniteStepper,
    Samples,
    count_live_cells,
    joined_border,
)
from glife.engine.reference_steps import next_generation
from glife.system import Work

_CHUNK_CELLS = 2**17  # So many cells, with numpy's temporaries, stay in the processor's cache.
_BYTES_PER_CELL = 64  # The most that a cell and its temporaries take.

# Rough times, for choosing a method.
_STEP_SECONDS = 3e-5  # For a generation of a chunk, apart from its cells.
_TWO_STATE_CELL_SECONDS = 1.5e-9
_MULTISTATE_CELL_SECONDS = 1e-8
_LONG_RANGE_CELL_SECONDS = 3e-8
_MASK_TABLE_CELL_SECONDS = 4e-7


class StackedStepper(FiniteStepper):
    """The method that steps a stack of boards with their borders, a byte for each cell."""

    def __init__(self, job: BatchJob) -> None:
        super().__init__(job)
        chunk_cells = min(_CHUNK_CELLS, job.memory // _BYTES_PER_CELL)
        self.chunk_size = max(chunk_cells // _bordered_cells(job), 1)
        self._border, self._sources = joined_border(job.finite_topology, job.family.reach)

    @staticmethod
    def estimate_seconds(job: BatchJob) -> float:
        """Return roughly how long a job would take, or infinity if it would not fit in memory."""
        if _bordered_cells(job) * _BYTES_PER_CELL > job.memory:
            return float("inf")
        cell_seconds = _MULTISTATE_CELL_SECONDS
        if isinstance(job.family, TwoStateFamily):
            cell_seconds = _TWO_STATE_CELL_SECONDS
        elif is_long_range(job.rule):
            cell_seconds = _LONG_RANGE_CELL_SECONDS
        elif isinstance(job.family, MultistateFamily) and job.family.mask_table:
            cell_seconds = _MASK_TABLE_CELL_SECONDS
        cells = job.board_count * _bordered_cells(job)
        return job.capped_generations * (_STEP_SECONDS + cells * cell_seconds)

    def iter_run_finite(
        self, boards: Boards, generations: int, samples: Samples | None
    ) -> Work[Boards | None]:
        job = self.job
        reach = job.family.reach
        count, height, width = boards.shape
        # An even number of rows gives every board the same parity.
        stack = np.zeros((count, height + 2 * reach + height % 2, width + 2 * reach), np.uint8)
        interior = stack[:, reach : reach + height, reach:-reach]
        interior[:] = boards
        by_board = stack.reshape(count, -1)
        by_row = stack.reshape(-1, stack.shape[2])
        for done in range(generations):
            by_board[:, self._border] = by_board[:, self._sources]
            stepped = next_generation(by_row, job.family, job.start + done)
            by_row[reach:-reach, reach:-reach] = stepped
            stack[:, :reach] = 0
            stack[:, reach + height :] = 0
            if samples and (done + 1) % samples.every == 0:
                samples.counts[:, (done + 1) // samples.every] = count_live_cells(
                    interior, job.rule
                )
            yield None
        return None if samples else interior


def _bordered_cells(job: BatchJob) -> int:
    """Return the number of cells in one board with its margins and its border."""
    height, width = job.finite_shape
    return (height + 2 * job.family.reach) * (width + 2 * job.family.reach)
