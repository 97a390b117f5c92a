"""Undo at a shared board, where the host keeps a stack of edits for each person.

The *host* is the computer that shares the board over the network. Other people may have drawn since
an edit, and the board may have run. So undoing an edit restores only those of its cells that are
still as the edit left them.
"""

from operator import and_, or_, sub
from typing import NamedTuple

from glife.core import Cells, combine, xor_states
from glife.engine import Edit, Engine
from glife.engine.edits import read_cells_near

# The limits on one person's stack. The newest entry is kept whatever its size.
_MAX_ENTRIES = 200
_MAX_BYTES = 256 * 2**20


class UndoEntry(NamedTuple):
    """The record of one edit: the cells that it changed, and their states before and after."""

    edit_id: str  # The edit's id, which all parts of one mouse drag share.
    name: str  # What the Undo command calls the edit, such as "Pencil".
    changed: Cells  # The cells whose states the edit changed.
    before: Cells  # The live cells among those changed, before the edit.
    after: Cells  # The live cells among those changed, after it.

    @staticmethod
    def from_edit(edit: Edit, name: str, flips: Cells, engine: Engine) -> "UndoEntry":
        """Make the entry for an edit, before the edit is applied to the engine.

        `flips` is the XOR of the cells before and after the edit.
        """
        before = _live_among(flips, engine)
        after = xor_states([before, flips])
        return UndoEntry(edit.id, name, flips.detached(), before.detached(), after.detached())

    @property
    def nbytes(self) -> int:
        """The memory that its cells take."""
        return self.changed.nbytes + self.before.nbytes + self.after.nbytes

    def merge(self, later: "UndoEntry") -> "UndoEntry":
        """Return one entry for this edit and for a later part of the same mouse drag."""
        return self._replace(
            changed=combine(or_, self.changed, later.changed),
            before=combine(or_, self.before, combine(sub, later.before, self.changed)),
            after=combine(or_, combine(sub, self.after, later.changed), later.after),
        )

    def inverse_edit(self, engine: Engine, author: str) -> Edit:
        """Return the edit that undoes this one, in the cells that have not changed since.

        `author` is the id of the person who is undoing it.
        """
        changed_since = xor_states([_live_among(self.changed, engine), self.after])
        intact = combine(sub, self.changed, changed_since)
        return Edit(engine.generation, combine(and_, self.before, intact), intact, author=author)


class UndoStack:
    """One person's edits that can be undone, and those that can be redone, with the newest last."""

    def __init__(self) -> None:
        self.undoable: list[UndoEntry] = []
        self.redoable: list[UndoEntry] = []

    @property
    def next_names(self) -> tuple[str, str]:
        """The names of the edits that Undo and Redo would act on. Either is empty for none."""
        undo_name = self.undoable[-1].name if self.undoable else ""
        redo_name = self.redoable[-1].name if self.redoable else ""
        return undo_name, redo_name

    def push(self, entry: UndoEntry) -> None:
        """Add an entry, or merge it into the newest if their ids match. Clear the redo stack."""
        self.redoable.clear()
        if self.undoable and self.undoable[-1].edit_id == entry.edit_id:
            entry = self.undoable.pop().merge(entry)
        self.undoable.append(entry)
        del self.undoable[:-_MAX_ENTRIES]
        while len(self.undoable) > 1 and sum(kept.nbytes for kept in self.undoable) > _MAX_BYTES:
            del self.undoable[0]


def _live_among(cells: Cells, engine: Engine) -> Cells:
    """Return those of `cells` that are alive in the engine."""
    return combine(and_, read_cells_near(engine, cells), cells)
