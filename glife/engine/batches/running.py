"""Running a batch: choosing its method, and giving that method the boards a chunk at a time.

`job` explains batches, chunks and samples, and `choosing` explains the methods.
"""

import contextlib
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.engine.batches.choosing import choose_stepper
from glife.engine.batches.job import BatchJob, BatchStepper, Samples, count_live_cells
from glife.system import Work

_COUNTED_CELLS = 2**20  # About how many cells are counted at a time, if no step is wanted.


def run_batch(job: BatchJob, boards: NDArray[Any], out: NDArray[Any]) -> None:
    """Run some boards, given as valid states of any type and indexed [board, y, x].

    `out` gets their final states, or if the job has samples their populations as [board, sample].
    """
    if job.generations:
        with contextlib.closing(choose_stepper(job, boards)) as stepper:
            run_chunks(stepper, boards, out)
    elif job.every:
        chunk_size = max(_COUNTED_CELLS // boards[0].size, 1)
        for first in range(0, len(boards), chunk_size):
            part = slice(first, first + chunk_size)
            out[part, 0] = count_live_cells(boards[part].astype(np.uint8), job.rule)
    else:
        out[:] = boards


def run_chunks(stepper: BatchStepper, boards: NDArray[Any], out: NDArray[Any]) -> None:
    """Do the work of `run_batch` with this stepper, on as many threads as it allows."""
    firsts = range(0, len(boards), stepper.chunk_size)
    remaining = iter(firsts)
    lock = threading.Lock()
    must_stop = threading.Event()

    def take_chunk() -> int | None:
        with lock:
            return next(remaining, None)

    def work() -> None:
        try:
            for first in iter(take_chunk, None):
                part = slice(first, first + stepper.chunk_size)
                for _ in _iter_run_chunk(stepper, boards[part], out[part]):
                    if must_stop.is_set():
                        return
        except BaseException:
            must_stop.set()
            raise

    threads = min(stepper.threads, len(firsts))
    with ThreadPoolExecutor(threads, "glife batches") as executor:
        try:
            workers: list[Future[None]] = []
            with contextlib.suppress(RuntimeError):  # The system refuses more threads.
                workers.extend(executor.submit(work) for _ in range(threads - 1))
            work()
            for worker in workers:
                worker.result()
        finally:
            must_stop.set()


def _iter_run_chunk(stepper: BatchStepper, boards: NDArray[Any], out: NDArray[Any]) -> Work[None]:
    """Run one chunk of boards into its part of `run_batch`'s `out`."""
    states = boards.astype(np.uint8, copy=False)
    if every := stepper.job.every:
        out[:, 0] = count_live_cells(states, stepper.job.rule)
        yield from stepper.iter_run(states, Samples(every, out))
    else:
        out[:] = yield from stepper.iter_run(states, None)
