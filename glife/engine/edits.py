"""An edit is a change to the cells, as a plain value that can be stored, sent and replayed."""

import secrets
from dataclasses import dataclass, field, replace
from operator import and_, or_, sub

from glife.core import Blocks, Cells, ExpandedCells, Rect, Rule, Topology, combine, xor_states
from glife.engine.protocol import Engine

_ID_BYTES = 8  # The number of random bytes in an edit's id.


def new_edit_id() -> str:
    """Return a random id for an edit, which no other author's edit will have."""
    return secrets.token_hex(_ID_BYTES)


@dataclass(frozen=True)
class Edit:
    """A change made at one generation: empty a rectangle, empty some cells, and then set others.

    An edit sets cells and toggles none, so it does not depend on what was there, and applying it
    twice changes nothing more. A pencil stroke is a series of edits that all have the same id.
    """

    generation: int  # The generation at which the edit is made.
    drawn: Cells = field(default_factory=Blocks.empty)  # The cells to set, with their states.
    erased_cells: Cells = field(default_factory=Blocks.empty)  # The individual cells to empty.
    erased_rect: Rect | None = None  # The rectangle to empty, if any.
    rule: Rule | None = None  # The rule from then on, or None to keep the present one.
    topology: Topology | None = None  # The board from then on, or None to keep the present one.
    author: str = ""  # Who made the edit on a board that is shared over a network, or else "".
    id: str = field(default_factory=new_edit_id)

    def cells_to_flip(self, engine: Engine) -> Cells:
        """Return the cells whose states, XORed in by `engine.flip`, apply this edit.

        Flipping the same cells again undoes the edit.
        """
        drawn = self.drawn.clipped((self.topology or engine.topology).rect)
        removed = engine.save(self.erased_rect).cells if self.erased_rect else Blocks.empty()
        if self.erased_cells:
            live_erased = combine(
                and_, read_cells_near(engine, self.erased_cells), self.erased_cells
            )
            removed = combine(or_, removed, live_erased)
        if not drawn.bounds:
            return removed
        if self.erased_rect and self.erased_rect.contains(drawn.bounds):
            return xor_states([removed, drawn])  # Every live cell under `drawn` is in `removed`.
        overwritten = combine(and_, read_cells_near(engine, drawn), drawn)
        changed = xor_states([drawn, overwritten])
        return xor_states([combine(sub, removed, drawn), changed])

    def merged_with(self, later: "Edit") -> "Edit":
        """Return one edit that does this and then `later`, which must have no `erased_rect`."""
        drawn = combine(or_, combine(sub, self.drawn, later.erased_cells), later.drawn)
        return replace(
            self, drawn=drawn, erased_cells=combine(or_, self.erased_cells, later.erased_cells)
        )


def read_cells_near(engine: Engine, cells: Cells) -> Cells:
    """Read the engine's cells at the positions of `cells`, and perhaps some others near them."""
    if isinstance(cells, ExpandedCells):
        return engine.read(cells.keys)
    return engine.save(cells.bounds).cells if cells.bounds else Blocks.empty()
