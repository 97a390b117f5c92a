"""One trial: a rival runs a copy of the leader's cells, in the same steps, beside the leader."""

import time

from glife.engine.auto.timing import Meter
from glife.engine.protocol import Engine
from glife.system import CapacityError, Work

_CLEARLY = 1.5  # Times as fast.


def copying(source: Engine, target: Engine) -> Work[None]:
    yield from target.restoring((yield from source.saving()))


class Heat:
    def __init__(self, leader: Engine, rival: Engine) -> None:
        self.rival, self._leader = rival, leader
        self._meter, self._copy_seconds = Meter(), 0.0
        self._copying: Work[None] | None = copying(leader, rival)
        self._goal: int | None = None
        self._won = False

    @property
    def holds_the_leader(self) -> bool:
        """Its cells must not change while they are being copied."""
        return self._copying is not None

    def run(self, goal: int, seconds: float, leaders: Meter) -> bool:
        """True once the rival should lead. It then stands between the leader and the goal."""
        rival, leader, started = self.rival, self._leader, time.perf_counter()
        step, same_goal = goal - leader.generation, goal == self._goal
        deadline, self._goal = started + seconds, goal
        if self._copying:
            for _ in self._copying:
                if time.perf_counter() >= deadline:
                    break
            else:
                self._copying = None
            self._copy_seconds += time.perf_counter() - started
            if self._copying or self._won:
                return not self._copying
            rival.prepare(step)
        while (left := deadline - (started := time.perf_counter())) > 0 and rival.generation < goal:
            wanted = goal - rival.generation if same_goal else min(step, goal - rival.generation)
            try:
                self._meter.note(rival.advance(wanted, left), time.perf_counter() - started)
            except CapacityError:
                if rival.generation > leader.generation:
                    return True
                raise
        faster = (self._meter.speed or 0) > _CLEARLY * (leaders.speed or 0)
        if leader.generation <= rival.generation <= goal and (faster or rival.generation == goal):
            return True
        if faster and not (same_goal and leaders.seconds_for(step) < 3 * self._copy_seconds):
            self._won, self._copying = True, copying(leader, rival)
        return False
