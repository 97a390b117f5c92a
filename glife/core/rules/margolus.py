"""Margolus rules, which replace each block of 2 x 2 cells by another.

A block's *value* is the sum of these numbers for its live cells:

    1  2
    4  8

The step from an even generation has blocks whose top-left cells are at even coordinates, and the
step from an odd one at odd coordinates. The coordinates count from `Topology.parity_origin`.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glife.core.rules.family import ORIENTATIONS, Family, Orientation
from glife.core.topology import Topology
from glife.system import InputError, quote

BlockTable = tuple[int, ...]  # The next value of a block, for each of the 16 that it can have.

CELL_VALUES = np.array([[1, 2], [4, 8]], np.uint8)  # What each cell of a block is worth, as [y, x].
_FULL_BLOCK = 15
_BLOCK_VALUES = range(_FULL_BLOCK + 1)

# LifeViewer's "M0,8,4,..." and MCell's "MS,D0;8;4;...". The group is the list of numbers.
_NAME = re.compile(r"(?i)m(?:s,d)?([0-9]+[,;].*)")


@dataclass(frozen=True)
class Margolus(Family):
    """A rule of two states on the Margolus neighbourhood, or two such rules that alternate."""

    tables: tuple[BlockTable, ...]  # One table, or one each for even and odd generations.

    @staticmethod
    def parse(name: str) -> "Margolus | None":
        """Return the rule that a name such as M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15 names."""
        found = _NAME.fullmatch(name)
        if not found:
            return None
        items = re.split("[,;]", found[1].rstrip(",;"))
        for item in items:
            if not re.fullmatch("0?[0-9]|1[0-5]", item):
                raise InputError(
                    f"in rule {quote(name)}: {quote(item)} is not a block, which is 0 to 15"
                )
        if len(items) != len(_BLOCK_VALUES):
            raise InputError(
                f"in rule {quote(name)}: a Margolus rule has 16 numbers, not {len(items)}"
            )
        table = tuple(map(int, items))
        if table[0] and (table[0], table[-1]) != (_FULL_BLOCK, 0):
            raise InputError(
                f"in rule {quote(name)}: the first number must be 0, or else 15 with the last one 0"
            )
        return Margolus((table,))

    @property
    def has_b0(self) -> bool:
        """Whether empty space comes alive."""
        return any(table[0] for table in self.tables)

    @cached_property
    def phases(self) -> tuple[BlockTable, BlockTable]:
        """The tables that engines run in even and odd generations. An empty block stays empty.

        If the rule makes the background flash, engines store which cells differ from it.
        """
        even = self.tables[0]
        if self.has_b0:
            return tuple(_FULL_BLOCK - value for value in even), even[::-1]
        return even, self.tables[-1]

    @property
    def states(self) -> int:
        """The number of states, which is 2."""
        return 2

    @property
    def period(self) -> int:
        """2, since the blocks shift in every generation."""
        return 2

    @property
    def alignment(self) -> int:
        return 2

    def is_invariant_under(self, dx: int, dy: int, generations: int = 0) -> bool:
        if not dx % 2 == dy % 2 == generations % 2:
            return False
        return generations % 2 == 0 or self.phases[0] == self.phases[1]

    def require_board(self, topology: Topology) -> None:
        if not topology.is_plane_or_plain_torus or topology.width % 2 or topology.height % 2:
            raise InputError(
                f"a Margolus rule cannot run on the board :{topology}; its sides must be even, and "
                "it must have dead edges (:P) or be a torus with no shift (:T)"
            )

    def state_name(self, state: int) -> str:
        return ("dead", "alive")[state]

    @property
    def canonical_name(self) -> str:
        return "|".join("M" + ",".join(map(str, table)) for table in self.tables)

    @cached_property
    def symmetries(self) -> list[Orientation]:
        """The rotations and reflections about a block's centre that leave the rule the same."""
        blocks = (np.array(_BLOCK_VALUES)[:, None, None] & CELL_VALUES) > 0
        tables = np.array(self.tables)

        def is_symmetry(swap: bool, down: int, across: int) -> bool:
            turned = (blocks.transpose(0, 2, 1) if swap else blocks)[:, ::down, ::across]
            turned_values = (turned * CELL_VALUES).sum(axis=(1, 2))
            return bool((tables[:, turned_values] == turned_values[tables]).all())

        return [each for each in ORIENTATIONS if is_symmetry(*each)]
