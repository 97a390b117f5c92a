"""What every engine does. Cells cross in blocks, never one at a time."""

from collections.abc import Iterator
from typing import Protocol

from glife.core.blocks import Blocks
from glife.core.grid import Keys
from glife.core.limits import Footprint
from glife.core.rect import Rect
from glife.core.rule import Rule
from glife.core.topology import Topology
from glife.system import ResourceError

ANSWER_WITHIN = 0.4  # Seconds of stepping between chances for Ctrl+C and progress.


class WrongCellsError(ResourceError):
    """The device that it names disagrees with the reference, or reports what cannot be."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]} gave wrong cells, so its results cannot be trusted; update the "
            "graphics driver or use --engine numpy, and please report it"
        )


class Engine(Protocol):
    generation: int
    rule: Rule
    topology: Topology

    @property
    def device(self) -> str:
        """What does the work, for people to read."""

    @property
    def population(self) -> int: ...

    @property
    def bounds(self) -> Rect | None: ...

    def digest(self) -> int:
        """A hash of the cells and their places. Only this engine's digests compare with it."""

    def require_room(self, footprint: Footprint) -> None:
        """Refuse cells that could never fit. It may be called from any thread."""

    def reset(self, cells: Blocks, rule: Rule, topology: Topology, generation: int) -> None:
        """Start again from these cells, which all lie on the board. A refusal changes nothing."""

    def reset_steps(
        self, cells: Blocks, rule: Rule, topology: Topology, generation: int
    ) -> Iterator[float]:
        """`reset`, in short pieces. Each yields the share of the cells that are in."""

    def configure(self, rule: Rule, topology: Topology) -> None:
        """Keep the cells, which all lie on the new board, under another rule or topology."""

    def prepare(self, generations: int) -> None:
        """Compile whatever `step(generations)` will need, so that timing it is fair."""

    def step(self, generations: int) -> None:
        """Advance. An error or Ctrl+C leaves a whole generation, short of the goal."""

    def advance(self, generations: int, seconds: float) -> int:
        """Work towards `generations` more for about `seconds`, and say how many were finished."""

    def read(self, rect: Rect | None = None) -> Blocks:
        """The cells in `rect`, or all of them."""

    def read_blocks(self, keys: Keys) -> Blocks:
        """The cells in the blocks that have these sorted keys."""

    def flip(self, cells: Blocks) -> None:
        """Toggle these cells, which all lie on the board. Every edit comes down to this."""

    def close(self) -> None: ...
