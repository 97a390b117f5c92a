"""Where a peer keeps its copy of the board: a bare universe, or an editor with its history."""

from operator import and_, or_, sub
from typing import NamedTuple, Protocol

from glife.api import Universe, engine_of, pattern_of, snapshot_of
from glife.core import Cells, Snapshot, combined, toggled
from glife.core.combining import fingerprint
from glife.engine import Edit, Engine
from glife.engine.edits import live_near
from glife.engine.protocol import WrongCellsError
from glife.sharing.protocol import Check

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


# One person's edits, for taking back. Cells that have changed since are left as they are.

_MOST_DEEDS, _MOST_BYTES = 200, 256 * 2**20


class Deed(NamedTuple):
    id: str
    name: str
    touched: Cells
    before: Cells  # Among those touched.
    after: Cells

    @staticmethod
    def about_to_be(edit: Edit, name: str, flips: Cells, engine: Engine) -> "Deed":
        before = _among(flips, engine)
        parts = flips, before, toggled([before, flips])
        return Deed(edit.id, name, *(part.detached() for part in parts))

    @property
    def nbytes(self) -> int:
        return self.touched.nbytes + self.before.nbytes + self.after.nbytes

    def continued(self, later: "Deed") -> "Deed":
        return self._replace(
            touched=combined(or_, self.touched, later.touched),
            before=combined(or_, self.before, combined(sub, later.before, self.touched)),
            after=combined(or_, combined(sub, self.after, later.touched), later.after),
        )

    def opposite(self, engine: Engine, author: str) -> Edit:
        as_left = combined(sub, self.touched, toggled([_among(self.touched, engine), self.after]))
        return Edit(engine.generation, combined(and_, self.before, as_left), as_left, author=author)


class Ledger:
    def __init__(self) -> None:
        self.done: list[Deed] = []
        self.undone: list[Deed] = []

    @property
    def names(self) -> tuple[str, str]:
        """Of what Undo and Redo would do."""
        undo, redo = (deeds[-1].name if deeds else "" for deeds in (self.done, self.undone))
        return undo, redo

    def enter(self, deed: Deed) -> None:
        self.undone.clear()
        if self.done and self.done[-1].id == deed.id:
            deed = self.done.pop().continued(deed)
        self.done = [*self.done[1 - _MOST_DEEDS :], deed]
        while len(self.done) > 1 and sum(kept.nbytes for kept in self.done) > _MOST_BYTES:
            del self.done[0]


def _among(cells: Cells, engine: Engine) -> Cells:
    return combined(and_, live_near(engine, cells), cells)
