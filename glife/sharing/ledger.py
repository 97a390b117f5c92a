"""One person's edits, for taking back. Cells that have changed since are left as they are."""

from operator import and_, or_, sub
from typing import NamedTuple

from glife.core import Cells, combined, toggled
from glife.engine import Edit, Engine
from glife.engine.edits import live_near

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
