"""Running a batch of boards of one shape, by whichever method is fastest. It loads no compiler."""

from glife.engine.batches.job import BatchJob
from glife.engine.batches.running import run_batch

__all__ = ["BatchJob", "run_batch"]
