"""What is asked of a batch of boards, and what each method of running one must provide.

A *batch* is many boards of one shape, which evolve apart under one rule. It is run in *chunks* of
some boards each, which bounds the memory in use. A *sample* is a generation whose population is
wanted. A *border* is the cells just outside a board, which show what lies across its edges.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rule, Topology, family_of
from glife.core.grid import Ints
from glife.core.rule import has_history
from glife.core.rules.family import Family
from glife.core.topology import board_images
from glife.engine.protocol import EngineName
from glife.system import Work

Boards = NDArray[np.uint8]  # The states of some boards, indexed [board, y, x].

_MAX_ESTIMATED_GENERATIONS = 10**30


class Samples(NamedTuple):
    """Where the populations of a chunk go."""

    every: int  # The generations from one sample to the next.
    counts: Ints  # As [board, sample]. The first sample, of the boards as they start, is filled in.


class BatchJob(NamedTuple):
    """A request to run some boards, for either their final states or their populations."""

    rule: Rule
    # A finite side is that of the boards. Along an infinite one, a board is a window that starts at
    # the coordinate 0.
    topology: Topology
    shape: tuple[int, int]  # A board's height and width.
    board_count: int
    start: int  # The boards' present generation.
    generations: int
    every: int | None  # The generations between samples, or None if the final states are wanted.
    engine: EngineName  # The user's choice, which may be "auto".
    memory: int  # The budget in bytes.
    threads: int  # The most threads to step with.

    @property
    def family(self) -> Family:
        """The rule's family."""
        return family_of(self.rule)

    @property
    def capped_generations(self) -> int:
        """The generations, or fewer if they are too many for an estimate in floating point."""
        return min(self.generations, _MAX_ESTIMATED_GENERATIONS)

    @property
    def margins(self) -> tuple[int, int]:
        """The empty rows, and the columns, that must lie on each side of a board to make it finite.

        No cell can cross such a margin in the job's generations. If only the final states are
        wanted, it is enough that no error can cross it and come back.
        """
        generations = self.generations if self.every else self.generations // 2
        margin = (generations + 1) * self.family.reach
        margin += margin % self.family.alignment
        return 0 if self.topology.height else margin, 0 if self.topology.width else margin

    @property
    def finite_shape(self) -> tuple[int, int]:
        """The height and width of a board with its margins, which a Margolus rule needs even."""
        height, width = (
            side + 2 * margin + (side % self.family.alignment if margin else 0)
            for side, margin in zip(self.shape, self.margins, strict=True)
        )
        return height, width

    @property
    def finite_cells(self) -> int:
        """The number of cells in a board with its margins."""
        height, width = self.finite_shape
        return height * width

    @property
    def finite_topology(self) -> Topology:
        """The topology of a board with its margins."""
        height, width = self.finite_shape
        return replace(self.topology, width=width, height=height)


class BatchStepper(ABC):
    """One method of running the boards of a `job`. Close it to free its memory."""

    chunk_size: int  # The most boards to give it at a time.
    threads = 1  # How many threads may each run a chunk at once.

    def __init__(self, job: BatchJob) -> None:
        self.job = job

    @abstractmethod
    def iter_run(self, boards: Boards, samples: Samples | None) -> Work[Boards | None]:
        """Run a chunk of boards, which must not be changed, and yield every so often.

        Fill in the `samples`, or if there are none, return the final states.
        """

    def close(self) -> None:
        """Free any memory that Python would not."""
        return


class FiniteStepper(BatchStepper):
    """A method that needs finite boards, and so adds the job's margins to them."""

    def __init__(self, job: BatchJob) -> None:
        super().__init__(job)
        top, left = job.margins
        height, width = job.shape
        self._window = np.s_[:, top : top + height, left : left + width]

    def iter_run(self, boards: Boards, samples: Samples | None) -> Work[Boards | None]:
        finite_boards = self.with_margins(boards)
        result = yield from self.iter_run_finite(finite_boards, self.job.generations, samples)
        return None if result is None else result[self._window]

    def with_margins(self, boards: NDArray[Any]) -> Boards:
        """Return some of the job's boards with their margins."""
        if self.job.finite_shape == self.job.shape:
            return boards.astype(np.uint8, copy=False)
        finite_boards = np.zeros((len(boards), *self.job.finite_shape), np.uint8)
        finite_boards[self._window] = boards
        return finite_boards

    @abstractmethod
    def iter_run_finite(
        self, boards: Boards, generations: int, samples: Samples | None
    ) -> Work[Boards | None]:
        """Do as `iter_run` does for so many generations, with boards that have their margins."""


def count_live_cells(boards: Boards, rule: Rule) -> Ints:
    """Return the population of each board."""
    is_alive = boards & 1 if has_history(rule) else boards != 0
    packed = np.packbits(is_alive.reshape(len(boards), -1), axis=1)
    return np.asarray(np.bitwise_count(packed).sum(axis=1, dtype=np.int64))


def joined_border(topology: Topology, depth: int) -> tuple[Ints, Ints]:
    """Return the cells of a finite board's border that lie across a join, and those they show.

    The border is `depth` cells wide. Both arrays are of indices into the board with its border,
    counted in reading order.
    """
    board = topology.rect
    is_border = np.ones((board.height + 2 * depth, board.width + 2 * depth), bool)
    is_border[depth:-depth, depth:-depth] = False
    border = np.flatnonzero(is_border)
    rows, columns = np.divmod(border, is_border.shape[1])
    xs = columns - depth + board.x
    ys = rows - depth + board.y
    sources = np.full(len(border), -1)
    for image in board_images(topology)[1:]:
        u, v = (ys, xs) if image.swap else (xs, ys)
        x = image.sign_x * u + image.dx - board.x
        y = image.sign_y * v + image.dy - board.y
        is_shown = (x >= 0) & (x < board.width) & (y >= 0) & (y < board.height)
        sources[is_shown] = ((y + depth) * is_border.shape[1] + x + depth)[is_shown]
    return border[sources >= 0], sources[sources >= 0]
