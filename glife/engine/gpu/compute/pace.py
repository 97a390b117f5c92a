"""How long a batch should be: to keep to a deadline, and to waste few passes when it is blocked."""

import time

from glife.engine.gpu.circuit import LIFE_GATES
from glife.engine.gpu.kernels import FULL_PASS, Kernel
from glife.engine.gpu.states import Program
from glife.engine.gpu.table import TILE

NO_LIMIT = 2**31 - 1

_JOB_UPDATES = (2 * TILE) ** 2 * FULL_PASS
_LATENCY = 15e-6  # Seconds. Roughly what one job takes alone, on any card.
_SHORTEST_QUEUE = 32  # Passes.
_FEWEST = 64  # Fewer would measure the dispatch, not the jobs.


class JobPace:
    """It starts from the trial's rate, and then goes by the last batch of each length of pass."""

    def __init__(self, kernel: Kernel, circuit: Program) -> None:
        self._expected = _JOB_UPDATES / kernel.rate * max(1, circuit.gates / LIFE_GATES)
        self._measured: dict[int, float] = {}
        self._unblocked, self._usual_unblocked = 0, NO_LIMIT  # Passes: now, and the last time.

    def jobs_in(self, seconds: float, length: int) -> int:
        each = self._measured.get(length, self._expected)
        return max(_FEWEST, int(min(seconds / each, NO_LIMIT)))

    def are_few(self, jobs: int) -> bool:
        """Whether a pass over them would be spent waiting for one job, with the card half idle."""
        return jobs * self._expected < _LATENCY

    def passes_worth_queueing(self, jobs: int) -> int:
        """Passes behind a blocked one are empty, but a pass over few jobs costs little more."""
        if not self.are_few(jobs // 8):
            return NO_LIMIT
        expected = self._usual_unblocked + self._usual_unblocked // 8 - self._unblocked
        return max(_SHORTEST_QUEUE, expected, self._unblocked // 2)

    def note_passes(self, passes: int, *, blocked: bool) -> None:
        self._unblocked += passes
        if blocked:
            self._unblocked, self._usual_unblocked = 0, self._unblocked or self._usual_unblocked

    def note(self, length: int, jobs: int, started: float) -> None:
        if jobs >= _FEWEST:
            self._measured[length] = max(time.perf_counter() - started, 1e-6) / jobs
