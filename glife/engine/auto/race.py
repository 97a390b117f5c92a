"""When the other engine gets a trial, and for how long."""

import math
import time

from glife.core import Snapshot
from glife.core.limits import DEFAULT_MEMORY
from glife.engine.auto.heat import Heat
from glife.engine.auto.stable import Stable
from glife.engine.auto.timing import Allowance, Meter
from glife.engine.hashlife import HashLifeEngine, loading
from glife.engine.protocol import ANSWER_WITHIN, Engine
from glife.system import GlifeError

_WORTH_A_TRIAL = 0.75  # Seconds of work, done or foreseen: about what loading HashLife takes.
_BUSY_DENSITY, _BUSY_CELLS, _BUSY_PATIENCE = 0.025, 10**5, 4  # A soup gets so many times as long.
_SHORTEST_HEAT, _LONGEST_HEAT = 0.5, 30.0  # Seconds of the leader's.
_SHORTEST_TURN = 0.02
_COPIED_A_SECOND = 100e6  # Bytes of blocks, about.
_MOST_COPIED = DEFAULT_MEMORY // 32
_MOST_ON_TRIAL = DEFAULT_MEMORY // 16  # Bytes that HashLife may take before it has ever led.


class Race:
    """Heats follow one another, each half as long as the work so far, from the leader's cells."""

    def __init__(self, stable: Stable) -> None:
        self._stable, self._allowance = stable, Allowance()
        self.meter = Meter()
        self._heat: Heat | None = None
        self._heat_left = 0.0
        self._waited, self._last_seen = 0.0, math.inf
        self._hashlife_has_led = False

    @property
    def holds_the_leader(self) -> bool:
        return bool(self._heat and self._heat.holds_the_leader)

    def note_work(self, done: int, seconds: float) -> None:
        self.meter.note(done, seconds)
        self._allowance.note_work(seconds)
        self._heat_left -= seconds
        self._last_seen = time.perf_counter()

    def new_leader(self, leader: Engine) -> None:
        self._heat, self.meter, self._heat_left = None, Meter(), 2 * _SHORTEST_HEAT
        self._hashlife_has_led |= leader.name == "hashlife"

    def call_off(self) -> None:
        """The leader's cells have changed, or the rival has lost."""
        heat, self._heat = self._heat, None
        if heat and heat.rival.name == "hashlife" and not self._hashlife_has_led:
            self._stable.made.pop("hashlife").close()
        elif heat:
            heat.rival.restore(Snapshot())

    def rivals_turn(self, leader: Engine, goal: int, seconds: float) -> Engine | None:
        """It takes no time unless a turn is due. Gives the rival if it has won."""
        started, allowance = time.perf_counter(), self._allowance
        allowance.note_rest(max(started - self._last_seen, 0.0))
        foreseen = self.meter.seconds_for(goal - leader.generation)
        try:
            if self._heat_left <= 0 and not self.holds_the_leader:
                self.call_off()
                if self._is_time_for_a_heat(leader, foreseen, seconds):
                    started = time.perf_counter()
                    self._begin_heat(leader, allowance.available(foreseen))
                    allowance.spend(time.perf_counter() - started)
            return self._run_heat(goal, seconds, allowance.available(foreseen))
        except GlifeError:
            self.call_off()
            self._heat_left = _LONGEST_HEAT
            return None
        except BaseException:
            self._heat = None
            raise
        finally:
            self._last_seen = time.perf_counter()

    def _is_time_for_a_heat(self, leader: Engine, foreseen: float, seconds: float) -> bool:
        work = self._allowance.worked + foreseen
        if not self.meter.speed or work < _WORTH_A_TRIAL:
            return False
        if leader.name == "hashlife":
            return self._allowance.worked >= _WORTH_A_TRIAL
        if work < _BUSY_PATIENCE * _WORTH_A_TRIAL and _is_busy(leader):
            self._heat_left = _SHORTEST_HEAT
            return False
        if not leader.saves_within(_MOST_COPIED):
            self._heat_left = self._heat_seconds
            return False
        # Loading goes much faster alone, and holds up nobody who is waiting only for the end.
        patient = seconds >= ANSWER_WITHIN and self._waited < foreseen / 2
        started = time.perf_counter()
        loaded = loading.load(seconds if patient else 0)
        self._waited += time.perf_counter() - started
        return loaded

    @property
    def _heat_seconds(self) -> float:
        return min(max(self._allowance.worked / 2, _SHORTEST_HEAT), _LONGEST_HEAT)

    def _begin_heat(self, leader: Engine, available: float) -> None:
        if leader.name == "hashlife":
            if self._stable.gpu_may_beat(leader, self.meter.speed or 0):
                self._heat = Heat(leader, self._stable.get("gpu"))
        elif leader.saves_within(int(available * _COPIED_A_SECOND)):
            rival = self._stable.get("hashlife")
            rival.configure(leader.rule, leader.topology)
            rival.prepare(1)
            self._heat = Heat(leader, rival)
        self._heat_left = self._heat_seconds

    def _run_heat(self, goal: int, seconds: float, available: float) -> Engine | None:
        heat, started = self._heat, time.perf_counter()
        if not heat or not (heat.holds_the_leader or available >= _SHORTEST_TURN):
            return None
        turn = min(
            max(available, _SHORTEST_TURN), seconds if seconds >= ANSWER_WITHIN else seconds / 2
        )
        won = heat.run(goal, turn, self.meter)
        self._allowance.spend(time.perf_counter() - started)
        if won:
            return heat.rival
        if isinstance(heat.rival, HashLifeEngine):
            heat.rival.pause()
            greedy = heat.rival.nbytes > _MOST_ON_TRIAL and not self._hashlife_has_led
            if greedy and not heat.holds_the_leader:
                self.call_off()
        return None


def _is_busy(engine: Engine) -> bool:
    box = engine.bounds
    return bool(
        box and engine.population > max(_BUSY_CELLS, _BUSY_DENSITY * box.width * box.height)
    )
