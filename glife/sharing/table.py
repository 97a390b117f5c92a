"""Where a peer keeps its copy of the board: a bare universe, or an editor with its history."""

from typing import Protocol

from glife.api import Universe, engine_of, pattern_of, snapshot_of
from glife.core import Cells, Snapshot
from glife.core.fingerprint import fingerprint
from glife.engine import Edit, Engine
from glife.engine.protocol import WrongCellsError
from glife.sharing.messages import Check

_MOST_CHECKED = 256 * 2**20  # Bytes of cells. Reading back more would stall the board.


class Table(Protocol):
    edition: int  # As in a Board.
    by_eye: bool  # Whether edits are aimed at what is seen, so make no sense on another pattern.

    @property
    def engine(self) -> Engine: ...

    @property
    def mark(self) -> object:
        """Another object whenever the cells have been changed other than by running."""

    def make(self, edit: Edit, flips: Cells) -> None: ...

    def advance(self, generations: int, seconds: float) -> int: ...

    def snapshot(self) -> Snapshot:
        """With its label, and with cells that are detached."""

    def take_up(self, snapshot: Snapshot, edition: int) -> None: ...


class BareTable:
    def __init__(self, universe: Universe) -> None:
        self.universe, self.engine, self.mark = universe, engine_of(universe), object()
        self.first_mark = self.mark  # While this is the mark, there has been no edit.
        self.edition, self.by_eye = 1, False
        self._wrong_cells: WrongCellsError | None = None

    def make(self, edit: Edit, flips: Cells) -> None:
        self.engine.flip(flips)
        self.mark = object()

    def advance(self, generations: int, seconds: float) -> int:
        try:
            return self.engine.advance(generations, seconds)
        except WrongCellsError as error:
            self._wrong_cells = error
            raise

    def snapshot(self) -> Snapshot:
        if self._wrong_cells:  # They must reach no guest and no file.
            raise self._wrong_cells
        return snapshot_of(self.universe.pattern())

    def take_up(self, snapshot: Snapshot, edition: int) -> None:
        self.universe.reset(pattern_of(snapshot))
        self.mark, self.edition = object(), edition
        self._wrong_cells = None


def check_of(engine: Engine) -> Check:
    affordable = engine.saves_within(_MOST_CHECKED)
    return Check(str(engine.cell_count), fingerprint(engine.save().cells) if affordable else None)


def agrees(engine: Engine, check: Check) -> bool:
    own = check_of(engine)
    prints = own.fingerprint, check.fingerprint
    return own.population == check.population and (None in prints or prints[0] == prints[1])
