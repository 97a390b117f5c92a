"""An edit: a plain value that means the same to whoever holds it."""

import secrets
from dataclasses import dataclass, field, replace
from operator import and_, or_, sub

from glife.core import Blocks, Cells, Packed, Rect, Rule, Topology, combined, toggled
from glife.engine.protocol import Engine


def fresh_id() -> str:
    """One that no other author will draw."""
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Edit:
    """At `generation`, empty `cleared` and `erased`, and then put `drawn` there.

    It sets cells and toggles none, so it does not depend on what was there, and making it twice
    changes nothing more. A stroke comes in parts as it is drawn, which all have the same id.
    """

    generation: int
    drawn: Cells = field(default_factory=Blocks.empty)
    erased: Cells = field(default_factory=Blocks.empty)
    cleared: Rect | None = None
    rule: Rule | None = None  # From then on. None keeps the one in force.
    topology: Topology | None = None
    author: str = ""  # Nobody is named on a board that is not shared.
    id: str = field(default_factory=fresh_id)

    def flips_in(self, engine: Engine) -> Cells:
        """The cells that it would change there. Flipping them makes it, and again takes it back."""
        drawn = self.drawn.clipped((self.topology or engine.topology).rect)
        doomed = engine.save(self.cleared).cells if self.cleared else Blocks.empty()
        if self.erased:
            doomed = combined(
                or_, doomed, combined(and_, live_near(engine, self.erased), self.erased)
            )
        if not drawn.bounds:
            return doomed
        if self.cleared and self.cleared.contains(drawn.bounds):
            return toggled([doomed, drawn])  # Every live cell under it has been read already.
        changed = toggled([drawn, combined(and_, live_near(engine, drawn), drawn)])
        return toggled([combined(sub, doomed, drawn), changed])

    def followed_by(self, later: "Edit") -> "Edit":
        """One edit for both. The `later` one clears no rectangle."""
        drawn = combined(or_, combined(sub, self.drawn, later.erased), later.drawn)
        return replace(self, drawn=drawn, erased=combined(or_, self.erased, later.erased))


def live_near(engine: Engine, cells: Cells) -> Cells:
    """The engine's live cells among these, and maybe others near them."""
    if isinstance(cells, Packed):
        return engine.read(cells.keys)
    return engine.save(cells.bounds).cells if cells.bounds else Blocks.empty()
