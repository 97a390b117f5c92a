"""The family of Life: two states, and any rule on a cell and its eight neighbours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glife.core.families.family import ORIENTATIONS, Family, Orientation
from glife.core.families.neighbourhoods import ALL, Table
from glife.core.families.notation import read_table, table_spelling


@dataclass(frozen=True)
class TwoState(Family):
    next_states: bytes  # One for each of the 512 neighbourhoods.

    @staticmethod
    def read(name: str) -> "TwoState | None":
        table = read_table(name)
        return None if table is None else TwoState(table.tobytes())

    @staticmethod
    def born_beside(neighbours: int) -> "TwoState":
        """The rule under which a cell lives if any of these neighbours does."""
        return TwoState((ALL & neighbours > 0).astype(np.uint8).tobytes())

    @property
    def table(self) -> Table:
        return np.frombuffer(self.next_states, np.uint8)

    @cached_property
    def phases(self) -> tuple[Table, ...]:
        """The tables that step the stored cells: one, or one each for even and odd generations.

        Under B0 the empty background comes alive, so, as in Golly, a stored cell is one that
        differs from the background. No table returned here has B0.
        """
        table = self.table
        if not table[0]:
            return (table,)
        return (1 - table[::-1],) if table[-1] else (1 - table, table[::-1])

    @property
    def states(self) -> int:
        return 2

    @property
    def period(self) -> int:
        return len(self.phases)

    @cached_property
    def spelling(self) -> str:
        return table_spelling(self.table)

    @cached_property
    def symmetries(self) -> list[Orientation]:
        # With an axis for each of the nine cells, turning a neighbourhood reorders the axes.
        table, cells = self.table.reshape((2,) * 9), np.arange(9).reshape(3, 3)

        def turned(swap: bool, down: int, across: int) -> Table:
            return table.transpose((cells.T if swap else cells)[::down, ::across].ravel())

        return [way for way in ORIENTATIONS if (turned(*way) == table).all()]

    def state_name(self, state: int) -> str:
        return ("dead", "alive")[state]
