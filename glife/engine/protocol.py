"""The Engine protocol: what glife asks of anything that steps cells.

Cells go in and out in whole regions, never one at a time. The *board* is the topology: the infinite
plane, or a bounded grid. A *snapshot* is the cells with their rule, board and generation. Each
`iter_` method is a generator that works in short pieces, and yields its progress between them.
"""

import time
from abc import abstractmethod
from dataclasses import replace
from typing import NamedTuple, Protocol, TypeAlias, final

from glife.core import CapacityCheck, Cells, ExpandedCells, Rect, Rule, Snapshot, Topology
from glife.core.grid import Keys
from glife.engine.densities import Densities
from glife.engine.population_log import PopulationLog
from glife.system import CapacityError, ResourceError, Work, run_to_end

EngineName: TypeAlias = str  # A value of --engine: "auto", "gpu", "hashlife", "cpu" or "numpy".

STEP_SLICE_SECONDS = 0.4  # The seconds that a long run steps for, between checks for Ctrl+C.


class WrongCellsError(ResourceError):
    """A GPU's cells differ from the numpy reference engine's. The argument is the GPU's name."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]} gave wrong cells, so its results cannot be trusted; update the "
            "graphics driver or use --engine cpu, and please report it"
        )


class OutOfRangeError(CapacityError):
    """The pattern has reached the largest coordinate, so no other engine or budget would help."""


def out_of_range_error() -> CapacityError:
    """Return the error for a pattern that has reached the largest coordinate."""
    return OutOfRangeError("the pattern has reached the limit of 2^50 cells from the origin")


class EngineInfo(NamedTuple):
    """A description of the engine that holds the cells now."""

    name: EngineName  # The engine that is really in use, so never "auto".
    device_name: str  # The name of the graphics card or the algorithm, for people to read.
    budget: int  # The memory that the cells may take, in bytes.
    # A function that raises CapacityError for a pattern size that could never fit in the budget.
    # Any thread may call it.
    check_capacity: CapacityCheck
    saves_instantly: bool = False  # Whether a snapshot costs almost no time and no memory.
    # Whether the engine memoises, as HashLife does, and so can skip many generations at once. Under
    # `auto`, it is also true if the cells can move to an engine that does.
    memoises: bool = False
    # The user's limit on threads, if there is one. An engine made for the same job should keep it.
    threads: int | None = None


class Drawable(Protocol):
    """The part of an engine that the renderer needs."""

    generation: int
    rule: Rule
    topology: Topology

    @property
    @abstractmethod
    def bounds(self) -> Rect | None:
        """The smallest rectangle round the cells of any state but 0, or None if there are none."""

    @abstractmethod
    def densities(self) -> Densities:
        """Return a new source of cell counts for one renderer, which must release it."""


class Engine(Drawable):
    """Cells that evolve under a rule, on a board.

    An engine inherits from this class and implements the abstract members. The other methods are
    either final, or correct for any engine and worth overriding only for speed.
    """

    @property
    @abstractmethod
    def info(self) -> EngineInfo:
        """The engine's name, device and limits."""

    @property
    @abstractmethod
    def population(self) -> int:
        """The number of live cells: those not in state 0, or in odd states in History and Super."""

    @property
    @abstractmethod
    def nonempty_cell_count(self) -> int:
        """The number of cells whose state is not 0, which is what takes memory and time."""

    @abstractmethod
    def advance(self, generations: int, seconds: float) -> int:
        """Work towards `generations` more for about `seconds`, and return how many were done."""

    @abstractmethod
    def read(self, where: Rect | Keys | None = None) -> ExpandedCells:
        """Return the cells in `where` as bitmaps, or all the cells if `where` is None.

        `where` is a rectangle, or a sorted array of *keys*: the positions of 64 x 64 blocks of
        cells, each as the complex number row + column * 1j.
        """

    @abstractmethod
    def flip(self, cells: Cells) -> None:
        """XOR the states of `cells`, which must lie on the board, into the engine's cells.

        Every edit is applied this way.
        """

    @abstractmethod
    def iter_save(self, region: Rect | None = None) -> Work[Snapshot]:
        """Take a snapshot as `save` does, in short pieces. The cells must not change meanwhile."""

    @abstractmethod
    def iter_restore(self, snapshot: Snapshot) -> Work[None]:
        """Load a snapshot as `restore` does, in short pieces.

        A caller that stops before the last piece must close the engine.
        """

    @abstractmethod
    def close(self) -> None:
        """Free the engine's memory."""

    @property
    def nbytes(self) -> int:
        """Roughly how much of the budget is in use now."""
        return self.save().cells.nbytes

    @property
    def is_suspended(self) -> bool:
        """Whether `suspend` has left the cells only in a snapshot."""
        return False

    @property
    def memory_limit(self) -> int | None:
        """The bytes to which `limit_memory` has lowered the budget, if it has."""
        return None

    def suspend(self, now: Snapshot) -> None:
        """Free all but `now`, the present state, if the engine can. Any use resumes it."""
        return

    def limit_memory(self, limit: int | None) -> None:
        """Lower the budget to `limit` bytes if the engine can, or with None restore it."""
        return

    def resume(self) -> None:
        """Load the cells again, if the engine is suspended."""
        return

    def snapshot_fits(self, max_bytes: int) -> bool:
        """Return whether a snapshot would fit in `max_bytes`."""
        return self.save().cells.nbytes <= max_bytes

    def digest(self) -> int:
        """Return a hash of the cells and their positions. Each kind of engine has its own hash."""
        return hash(self.read().planes())

    def configure(self, rule: Rule, topology: Topology) -> None:
        """Change the rule and the board, keeping the cells.

        The new rule must have every state that is in use, and the new board must contain every
        cell.
        """
        self.restore(replace(self.save(), rule=rule, topology=topology))

    def precompile(
        self, generations: int, *, wait: bool = True, log: PopulationLog | None = None
    ) -> None:
        """Compile whatever `step(generations)` will need, so that timing the step is fair.

        Without `wait`, a compilation that takes seconds is only started. With a `log`, the step is
        one that will count its populations into it.
        """
        return

    def advance_counting(self, generations: int, seconds: float, log: PopulationLog) -> int:
        """Advance as `advance` does, and record in `log` each of its samples that is reached.

        This stops at each sample to count it. An engine may instead count as it steps.
        """
        start = self.generation
        goal = start + generations
        deadline = time.perf_counter() + seconds
        while self.generation < goal:
            sample = log.next_sample(self.generation)
            try:
                self.advance(min(sample, goal) - self.generation, seconds)
            finally:  # After a CapacityError, another engine may go on from here.
                if self.generation == sample:
                    log.record(sample, self.population)
            if time.perf_counter() >= deadline:
                break
        return self.generation - start

    @final
    def step(self, generations: int) -> None:
        """Advance by `generations`. An error or Ctrl+C stops it sooner, on a whole generation."""
        while generations:
            generations -= self.advance(generations, STEP_SLICE_SECONDS)

    @final
    def step_counting(self, generations: int, log: PopulationLog) -> None:
        """Advance as `step` does, and fill in all of `log`, which starts at this generation."""
        log.record(log.start, self.population)
        counted = log.last_generation - log.start
        while counted:
            counted -= self.advance_counting(counted, STEP_SLICE_SECONDS, log)
        self.step(generations % log.every)

    @final
    def save(self, region: Rect | None = None) -> Snapshot:
        """Return a snapshot of all the cells or of `region`, in the form cheapest to restore."""
        return run_to_end(self.iter_save(region))

    @final
    def restore(self, snapshot: Snapshot) -> None:
        """Load any engine's snapshot, whose cells must lie on the snapshot's board.

        If the engine refuses the snapshot with an error, nothing changes.
        """
        run_to_end(self.iter_restore(snapshot))


def advance_engine(
    engine: Engine, generations: int, seconds: float, log: PopulationLog | None
) -> int:
    """Call an engine's `advance_counting`, or if there is no log its `advance`."""
    if log is None:
        return engine.advance(generations, seconds)
    return engine.advance_counting(generations, seconds, log)
