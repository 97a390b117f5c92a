"""The Engine protocol, handed on to whichever engine holds the cells."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Generic, TypeVar

from glife.core import Cells, Footprint, Packed, Rect, RoomCheck, Rule, Snapshot, Topology
from glife.core.grid import Ints, Keys
from glife.core.trees import Tree
from glife.engine.autotune import Race, Stable
from glife.engine.densities import Densities
from glife.engine.protocol import ANSWER_WITHIN, Engine, EngineName, OutOfRangeError
from glife.system import CapacityError, GlifeError, Work, finish, interrupts_held, notice

# Densities that follow the cells when those move to another engine or kernel.

_Holder = TypeVar("_Holder")


class FollowingDensities(Generic[_Holder]):
    """The densities of whichever engine or store holds the cells now.

    `holder` gives that engine or store, and `densities_of` makes its densities.
    """

    def __init__(
        self, holder: Callable[[], _Holder], densities_of: Callable[[_Holder], Densities]
    ) -> None:
        self._holder, self._densities_of = holder, densities_of
        self._followed = holder()
        self._source = densities_of(self._followed)
        self._revision = 0
        self._source_revision: int | None = self._source.revision  # None just after a move.

    @property
    def revision(self) -> int:
        revision = self._present.revision
        if revision != self._source_revision:
            self._source_revision = revision
            self._revision += 1
        return self._revision

    def live_boxes(self) -> Ints | None:
        return self._present.live_boxes()

    def count(self, *arguments: Any, **named: Any) -> bool:
        return self._present.count(*arguments, **named)

    def tint(self, *arguments: Any, **named: Any) -> None:
        self._present.tint(*arguments, **named)

    def release(self) -> None:
        self._source.release()

    @property
    def _present(self) -> Densities:
        if (holder := self._holder()) is not self._followed:
            self._source.release()
            self._followed, self._source = holder, self._densities_of(holder)
            self._source_revision = None
        return self._source


_FIRST_LOOK = 0.05  # Seconds of stepping that tell how long a job will be.


class AutoEngine(Engine):
    """`room` is the check for any cells that it may be given."""

    def __init__(
        self, stable: Stable, choice: EngineName, pattern: Snapshot, room: RoomCheck
    ) -> None:
        self._stable, self._choice, self._room = stable, choice, room
        self._race = Race(stable)
        self._ran_out: dict[EngineName, int] = {}  # The generation at which each last had no room.
        self._working = stable.suited(pattern, choice, None)
        if self._working.name == "hashlife":
            self._race.new_leader(self._working)
        self._mirror()

    @property
    def choice(self) -> EngineName:
        return self._choice

    @property
    def working(self) -> Engine:
        return self._working

    @property
    def device_name(self) -> str:
        return self._working.device_name

    @property
    def budget(self) -> int:
        return self._stable.made.get("gpu", self._working).budget

    @property
    def population(self) -> int:
        return self._working.population

    @property
    def cell_count(self) -> int:
        return self._working.cell_count

    @property
    def bounds(self) -> Rect | None:
        return self._working.bounds

    def digest(self) -> int:
        return self._working.digest()

    def densities(self) -> Densities:
        return FollowingDensities(lambda: self._working, lambda engine: engine.densities())

    def require_room(self, footprint: Footprint) -> None:
        self._room(footprint)

    def saving(self, region: Rect | None = None) -> Work[Snapshot]:
        return self._working.saving(region)

    def saves_within(self, most_bytes: int) -> bool:
        return self._working.saves_within(most_bytes)

    def read(self, rect: Rect | None = None) -> Packed:
        return self._working.read(rect)

    def read_blocks(self, keys: Keys) -> Packed:
        return self._working.read_blocks(keys)

    def prepare(self, generations: int, *, wait: bool = True) -> None:
        self._working.prepare(generations, wait=wait)

    def choosing(self, name: EngineName) -> Work[None]:
        self._race.call_off()
        if name not in ("auto", self.name) and not (name == "hashlife" and self.topology.bounded):
            yield from self._moving((yield from self.saving()), self._stable.get(name))
        self._choice = name
        self._tell_of_a_board()

    def restoring(self, snapshot: Snapshot) -> Work[None]:
        self._race.call_off()
        was_bounded = self.topology.bounded
        suited = self._stable.suited(snapshot, self._choice, self.name)
        try:
            yield from self._moving(snapshot, suited)
        except CapacityError as refusal:
            if self._choice != "auto" or snapshot.topology.bounded or suited.name == "hashlife":
                raise
            yield from self._rescuing(snapshot, self._stable.get("hashlife"), refusal)
        if not was_bounded:
            self._tell_of_a_board()

    def configure(self, rule: Rule, topology: Topology) -> None:
        self._race.call_off()
        must_leave = topology.bounded and self.name == "hashlife"
        must_return = not topology.bounded and self._choice == "hashlife" != self.name
        if must_leave or must_return:
            self.restore(replace(self.save(), rule=rule, topology=topology))
        else:
            self._working.configure(rule, topology)
            self._mirror()

    def flip(self, cells: Cells) -> None:
        self._race.call_off()
        if isinstance(cells, Tree) and self._is_free and self.name != "hashlife":
            with contextlib.suppress(CapacityError):
                finish(self._moving(self.save(), self._stable.get("hashlife")))
        try:
            self._working.flip(cells)
        except CapacityError as refusal:
            self._find_room(refusal)
            self._working.flip(cells)

    def advance(self, generations: int, seconds: float) -> int:
        start, goal = self.generation, self.generation + generations
        try:
            if self._is_free and generations:
                seconds = self._after_the_rival(goal, seconds)
            if seconds >= 0 and self.generation < goal:
                self._lead(goal, seconds)
        except CapacityError as refusal:
            self._mirror()
            self._find_room(refusal)
        finally:
            self._mirror()
        return self.generation - start

    def close(self) -> None:
        self._stable.close()

    @property
    def _is_free(self) -> bool:
        return self._choice == "auto" and not self.topology.bounded

    def _after_the_rival(self, goal: int, seconds: float) -> float:
        """The seconds that are left for the leader: negative if it is not to run."""
        started = time.perf_counter()
        if winner := self._race.rivals_turn(self._working, goal, seconds):
            self._hand_over(winner)
        left = seconds - (time.perf_counter() - started)
        if self._race.holds_the_leader or (seconds >= ANSWER_WITHIN and left < seconds / 2):
            return -1.0
        return max(left, seconds / 2)

    def _lead(self, goal: int, seconds: float) -> None:
        working, generations = self._working, goal - self.generation
        if self._is_free and self._race.meter.speed is None and working.name == "gpu":
            working.prepare(generations)
            seconds = min(seconds, _FIRST_LOOK)
        started = time.perf_counter()
        self._race.note_work(working.advance(generations, seconds), time.perf_counter() - started)

    def _find_room(self, refusal: CapacityError) -> None:
        """On the other engine, unless that has run out at this generation too."""
        other: EngineName = "gpu" if self.name == "hashlife" else "hashlife"
        self._ran_out[self.name] = self.generation
        hopeless = (
            isinstance(refusal, OutOfRangeError) or self._ran_out.get(other) == self.generation
        )
        if hopeless or not self._is_free:
            raise refusal
        self._race.call_off()
        try:
            engine = self._stable.get(other)
            engine.require_room(Footprint(0, self.cell_count))
            now = self.save()
        except GlifeError:
            raise refusal from None
        finish(self._rescuing(now, engine, refusal))

    def _rescuing(self, snapshot: Snapshot, engine: Engine, refusal: CapacityError) -> Work[None]:
        try:
            engine.require_room(Footprint(0, snapshot.cells.population))
            yield from self._moving(snapshot, engine)
        except GlifeError:
            raise refusal from None

    def _moving(self, snapshot: Snapshot, engine: Engine) -> Work[None]:
        for share in engine.restoring(snapshot):
            self._mirror()
            yield share
        if engine is not self._working:
            self._hand_over(engine)
        self._mirror()

    def _hand_over(self, engine: Engine) -> None:
        with interrupts_held():
            retired, self._working = self._working, engine
            self._race.new_leader(engine)
            self._mirror()
            retired.restore(Snapshot())

    def _mirror(self) -> None:
        working = self._working
        self.name, self.saves_at_once = working.name, working.saves_at_once
        self.rule, self.topology, self.generation = (
            working.rule,
            working.topology,
            working.generation,
        )

    def _tell_of_a_board(self) -> None:
        if self._choice == "hashlife" and self.topology.bounded:
            notice(
                f"HashLife runs only the infinite plane, so the {self.name} engine runs this board"
            )
