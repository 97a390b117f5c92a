"""What every engine does. Cells cross in blocks, never one at a time."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Literal, Protocol

from glife.core import Cells, Footprint, Packed, Rect, Rule, Snapshot, Topology
from glife.core.grid import Keys
from glife.engine.densities import Densities
from glife.system import CapacityError, InputError, ResourceError, Work, finish

EngineName = Literal["auto", "gpu", "hashlife", "numpy"]
Stride = Callable[[float], int]  # An engine's `stride`.

USUAL_STRIDE = 8  # A whole pass of the fragment kernel, and half of the compute kernel's.
CARD_SPEEDS = 2e13, 1e6  # Generous: cell updates a second, and generations however few the cells.
_LEAPING_FROM = 2**13  # Generations a step. From here, few binary digits make few leaps.
ANSWER_WITHIN = 0.4  # Seconds of stepping between chances for Ctrl+C and progress.


class WrongCellsError(ResourceError):
    """The device that it names disagrees with the reference, or reports what cannot be."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]} gave wrong cells, so its results cannot be trusted; update the "
            "graphics driver or use --engine numpy, and please report it"
        )


class OutOfRangeError(CapacityError):
    """No other engine or budget would help."""


def out_of_range() -> CapacityError:
    return OutOfRangeError("the pattern has reached the limit of 2^50 cells from the origin")


class Drawable(Protocol):
    """All that the renderer asks of what it draws."""

    generation: int  # Trails grow as it goes up.
    rule: Rule
    topology: Topology

    @property
    @abstractmethod
    def bounds(self) -> Rect | None: ...

    @abstractmethod
    def densities(self) -> Densities:
        """A new one for each renderer, which releases it."""


class Engine(Drawable, Protocol):
    """An engine inherits from this, for the few methods that have a body here."""

    name: EngineName  # Of the one that is working, so never "auto".
    saves_at_once: bool = False  # A snapshot costs next to no time and no memory.

    @property
    def choice(self) -> EngineName:
        """What it was asked to be."""
        return self.name

    @property
    def can_leap(self) -> bool:
        """Whether a long step may cost far less than its generations."""
        return self.choice in ("auto", "hashlife") and not self.topology.bounded

    def choosing(self, name: EngineName) -> Work[None]:
        """Move the cells to that engine and keep them there, or with "auto" let them move again."""
        yield from ()
        if name != self.name:
            raise InputError(f"these cells can run only on the {self.name} engine")

    @property
    @abstractmethod
    def device_name(self) -> str:
        """What does the work, for people to read."""

    @property
    @abstractmethod
    def budget(self) -> int:
        """Bytes for cells."""

    @property
    @abstractmethod
    def population(self) -> int:
        """The number of live cells: under History and Super the odd states, and else all but 0."""

    @property
    @abstractmethod
    def cell_count(self) -> int:
        """The number of cells whose state is not 0, which is what takes memory and time."""

    @abstractmethod
    def digest(self) -> int:
        """A hash of the cells and their places. Only those under one `name` compare."""

    @abstractmethod
    def require_room(self, footprint: Footprint) -> None:
        """Refuse cells that could never fit. It may be called from any thread."""

    def save(self, region: Rect | None = None) -> Snapshot:
        """The present state, or its part in `region`, in whatever form is cheapest to restore."""
        return finish(self.saving(region))

    def restore(self, snapshot: Snapshot) -> None:
        """Take up any engine's state. Its cells all lie on its board. A refusal changes nothing."""
        finish(self.restoring(snapshot))

    @abstractmethod
    def saving(self, region: Rect | None = None) -> Work[Snapshot]:
        """`save`, in short pieces. The cells must not change meanwhile."""

    @abstractmethod
    def restoring(self, snapshot: Snapshot) -> Work[None]:
        """`restore`, in short pieces. Once begun, it must be finished or the engine closed."""

    @abstractmethod
    def saves_within(self, most_bytes: int) -> bool:
        """Whether a snapshot would take no more memory than this, told without making one."""

    @abstractmethod
    def configure(self, rule: Rule, topology: Topology) -> None:
        """Keep the cells under another rule or board, which has their states and their places."""

    def stride(self, generations: float) -> int:
        """Steps of about this size go fastest in multiples of the answer.

        It is the usual one, or no more than `generations`. Films depend on it, so engines agree.
        """
        return (
            USUAL_STRIDE
            if generations < _LEAPING_FROM
            else 2 ** (int(generations).bit_length() - 4)
        )

    def top_speed(self, tiles: int) -> float:
        """About the most generations a second for so many tiles, or 0 if it is not worth a try."""
        return 0.0

    @abstractmethod
    def prepare(self, generations: int, *, wait: bool = True) -> None:
        """Compile whatever `step(generations)` will need, so that timing it is fair.

        Unless it is to `wait`, it only begins any that takes seconds.
        """

    def step(self, generations: int) -> None:
        """Advance. An error or Ctrl+C leaves a whole generation, short of the goal."""
        while generations:
            generations -= self.advance(generations, ANSWER_WITHIN)

    @abstractmethod
    def advance(self, generations: int, seconds: float) -> int:
        """Work towards `generations` more for about `seconds`, and say how many were finished."""

    @abstractmethod
    def read(self, rect: Rect | None = None) -> Packed:
        """The cells in `rect`, or all of them, spelled out."""

    @abstractmethod
    def read_blocks(self, keys: Keys) -> Packed:
        """The cells in the blocks that have these sorted keys."""

    @abstractmethod
    def flip(self, cells: Cells) -> None:
        """Toggle the bits that these states have, all on the board. Every edit comes to this."""

    @abstractmethod
    def close(self) -> None: ...
