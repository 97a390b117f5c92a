"""The engine of a *linked* `Universe`, whose cells belong to something else, such as an editor.

The *owner* keeps the cells on a thread of its own, and may change them between a universe's calls.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import TypeVar

from glife.core import Metadata, Snapshot
from glife.engine import Engine, EngineName, PopulationLog

_T = TypeVar("_T")


class LinkedEngine(Engine):
    """An engine that passes each call to the owner of the cells. Any thread may use it.

    The owner shows and records every change, so this is no engine to experiment on.
    """

    # The cells that the owner left when it ended, which the universe then takes over.
    final_snapshot: Snapshot | None = None

    @property
    @abstractmethod
    def selection(self) -> EngineName:
        """The user's choice of engine: "auto", or the name of the one that holds the cells."""

    @property
    @abstractmethod
    def metadata(self) -> Metadata:
        """The name, author and comments of the cells."""

    @abstractmethod
    def call(self, task: Callable[[], _T]) -> _T:
        """Run a task on the owner's thread, so that nothing else changes the cells meanwhile."""

    @abstractmethod
    def pause(self) -> None:
        """Stop the owner from running the cells, because the caller is about to step them."""

    def advance_counting(self, generations: int, seconds: float, log: PopulationLog) -> int:
        """Step from each sample of `log` to the next, whatever else the owner does in between."""
        start = log.last_generation - generations
        for sample in range(start + log.every, log.last_generation + 1, log.every):
            self.step(log.every)
            log.record(sample, self.population)
        return generations
