"""When the other engine gets a trial, and for how long."""

import contextlib
import math
import time
from collections.abc import Callable

from glife.core import Blocks, Footprint, Packed, RoomCheck, Snapshot
from glife.core.limits import DEFAULT_MEMORY
from glife.core.trees import Tree
from glife.core.trees.nodes import distinct
from glife.engine.hashlife import HashLifeEngine, loading
from glife.engine.protocol import ANSWER_WITHIN, CARD_SPEEDS, Engine, EngineName
from glife.system import CapacityError, GlifeError, NoGLError, Work, notice

# Measuring speed, and rationing the time that goes to finding out which engine is faster.

_SHORTEST_MEASURE = 0.02  # Seconds.
_MOST_GENERATIONS = 10**300  # That a float holds.
_SHARE = 1 / 8
_LOAN_SHARE, _MOST_LOAN, _MOST_SAVED = 1 / 16, 0.5, 4.0
_IDLE_WEIGHT = 0.25  # So a caller that steps for under a fifth of its time builds up no work.


class Meter:
    """Generations a second, lately. An unfinished leap leaves it as it was."""

    def __init__(self) -> None:
        self.speed: float | None = None
        self._done = self._seconds = self._older_done = self._older_seconds = 0.0

    def note(self, done: int, seconds: float) -> None:
        self._done += min(done, _MOST_GENERATIONS)
        self._seconds += seconds
        if done and self._seconds >= _SHORTEST_MEASURE:
            self._older_done = self._done + self._older_done / 2
            self._older_seconds = self._seconds + self._older_seconds / 2
            self.speed = self._older_done / self._older_seconds
            self._done = self._seconds = 0.0

    def seconds_for(self, generations: int) -> float:
        return min(generations, _MOST_GENERATIONS) / self.speed if self.speed else 0.0


class Allowance:
    """The rival earns a share of the leader's time, and may borrow against what is still to do."""

    def __init__(self) -> None:
        self.worked = 0.0  # Seconds, less some for those in between.
        self._balance = 0.0

    def note_work(self, seconds: float) -> None:
        self.worked += seconds
        self._balance = min(self._balance + _SHARE * seconds, _MOST_SAVED)

    def note_rest(self, seconds: float) -> None:
        self.worked = max(0.0, self.worked - _IDLE_WEIGHT * seconds)

    def spend(self, seconds: float) -> None:
        self._balance -= seconds

    def available(self, foreseen: float) -> float:
        return self._balance + min(_LOAN_SHARE * foreseen, _MOST_LOAN)


# One trial: a rival runs a copy of the leader's cells, in the same steps, beside the leader.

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


# The engines that one `auto` has, each made when it is first wanted, and which to start on.

_SMALL_JOB_CELLS = 2**22
_FEW_BLOCKS, _MANY_BLOCKS = 2**12, 2**16
_SPARSE = 64  # Cells in a block. Ash has twice as many.
_REGULAR = 0.6  # The share of a sample of blocks that are distinct.
_CELLS_A_TILE = 2**14


class Stable:
    def __init__(self, make: Callable[[EngineName], Engine]) -> None:
        self._make = make
        self.made: dict[EngineName, Engine] = {}
        self._no_gl: NoGLError | None = None

    def get(self, name: EngineName) -> Engine:
        if name == "gpu" and self._no_gl:
            raise self._no_gl
        if name not in self.made:
            try:
                self.made[name] = self._make(name)
            except NoGLError as error:
                self._no_gl = error
                raise
        return self.made[name]

    def suited(self, pattern: Snapshot, choice: EngineName, working: EngineName | None) -> Engine:
        """Before anything has been measured."""
        if choice in ("gpu", "numpy"):
            return self.get(choice)
        on_plane = not pattern.topology.bounded
        if on_plane and (choice == "hashlife" or _suits_hashlife(pattern, working)):
            return self.get("hashlife")
        try:
            return self.get("gpu")
        except NoGLError:
            board = pattern.topology.width * pattern.topology.height
            if max(board, pattern.cells.nbytes * 8) > _SMALL_JOB_CELLS:
                if on_plane:
                    return self.get("hashlife")
                raise
        if "numpy" not in self.made:
            runs = "starts" if on_plane else "runs"
            notice(
                f"no OpenGL here, so the slow numpy engine {runs} this; `glife doctor` has the cure"
            )
        return self.get("numpy")

    def gpu_may_beat(self, working: Engine, speed: float) -> bool:
        """Told as cheaply as it can be: a device is opened only if the best card might."""
        rate, most = CARD_SPEEDS
        if self._no_gl or speed > min(most, rate / max(working.cell_count, 1)):
            return False
        tiles = working.save().cells.footprint.tiles
        with contextlib.suppress(NoGLError):
            return speed * tiles * _CELLS_A_TILE < rate and speed < self.get("gpu").top_speed(tiles)
        return False

    def close(self) -> None:
        while self.made:
            self.made.popitem()[1].close()


def has_room(first: RoomCheck, second: RoomCheck) -> RoomCheck:
    """A check that passes if either does, and otherwise gives the first one's refusal."""

    def check(footprint: Footprint) -> None:
        try:
            first(footprint)
        except NoGLError:
            second(footprint)
        except CapacityError as refusal:
            try:
                second(footprint)
            except CapacityError:
                raise refusal from None

    return check


def _suits_hashlife(pattern: Snapshot, working: EngineName | None) -> bool:
    """A tree does, and so do many blocks that repeat or are nearly empty."""
    if not isinstance(pattern.cells, Packed):
        return isinstance(pattern.cells, Tree)
    cells = max(pattern.cells.planes(), key=len)
    if len(cells) <= _FEW_BLOCKS:
        return working == "hashlife"
    sample = Blocks(
        cells.keys[:: len(cells) // _FEW_BLOCKS], cells.rows[:: len(cells) // _FEW_BLOCKS]
    )
    is_regular = len(distinct(sample.rows)[0]) < _REGULAR * len(sample)
    return is_regular or (len(cells) > _MANY_BLOCKS and sample.population < _SPARSE * len(sample))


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
