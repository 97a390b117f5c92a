"""How many jobs fit in a given time, for keeping to a deadline."""

import time

from glife.engine.gpu.circuit import LIFE_GATES, Circuit
from glife.engine.gpu.kernels import FULL_PASS, Kernel
from glife.engine.gpu.table import TILE

NO_LIMIT = 2**31 - 1

_JOB_UPDATES = (2 * TILE) ** 2 * FULL_PASS
_LATENCY = 15e-6  # Seconds. Roughly what one job takes alone, on any card.
_FEWEST = 64  # Fewer would measure the dispatch, not the jobs.


class Pace:
    """It starts from the trial's rate, and then goes by the last batch of each length of pass."""

    def __init__(self, kernel: Kernel, circuit: Circuit) -> None:
        self._expected = _JOB_UPDATES / kernel.rate * max(1, circuit.gates / LIFE_GATES)
        self._measured: dict[int, float] = {}

    def jobs_in(self, seconds: float, length: int) -> int:
        each = self._measured.get(length, self._expected)
        return max(_FEWEST, int(min(seconds / each, NO_LIMIT)))

    def are_few(self, jobs: int) -> bool:
        """Whether a pass over them would be spent waiting for one job, with the card half idle."""
        return jobs * self._expected < _LATENCY

    def note(self, length: int, jobs: int, started: float) -> None:
        if jobs >= _FEWEST:
            self._measured[length] = max(time.perf_counter() - started, 1e-6) / jobs
