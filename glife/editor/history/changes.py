"""What edits did. Each change is linked to the one before, and can be taken back exactly."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from glife.core import Cells, Rule, Snapshot, Topology, toggled
from glife.engine import Edit, Engine
from glife.engine.edits import fresh_id


@dataclass(frozen=True, eq=False, repr=False)
class Change:
    """At `generation` an edit flipped some cells, and left this rule and board.

    It is a place in the tree of all that was done, so the same edit on another line is another.
    """

    parent: Change | None
    depth: int  # How many come before it.
    generation: int
    parts: tuple[Cells, ...]  # The flips of each part of the edit.
    rule: Rule
    topology: Topology
    id: str  # The edit's.
    author: str = ""

    @staticmethod
    def root(start: Snapshot) -> Change:
        return Change(None, 0, start.generation, (), start.rule, start.topology, fresh_id())

    @cached_property
    def flips(self) -> Cells:
        return toggled(self.parts)

    def then(self, edit: Edit, flips: Cells) -> Change:
        """The next change, or one to replace this if `edit` is a further part of the same."""
        rule, topology = edit.rule or self.rule, edit.topology or self.topology
        if (edit.id, edit.generation) == (self.id, self.generation):
            return replace(self, parts=(*self.parts, flips), rule=rule, topology=topology)
        depth = self.depth + 1
        return Change(self, depth, edit.generation, (flips,), rule, topology, edit.id, edit.author)

    def line(self) -> list[Change]:
        """Every change up to this one, oldest first."""
        changes = [self]
        while changes[-1].parent:
            changes.append(changes[-1].parent)
        return changes[::-1]

    def is_in(self, line: list[Change]) -> bool:
        return self.depth < len(line) and line[self.depth] is self

    def lacks_of(self, line: list[Change]) -> list[Change]:
        """Those changes of `line` that do not lead to this one."""
        shared = self
        while shared.parent and not shared.is_in(line):
            shared = shared.parent
        return line[shared.depth + 1 :]


class Position(NamedTuple):
    """A state of the universe: `generation`, with the changes up to `tip` that came by then."""

    tip: Change
    generation: int

    def is_on(self, line: list[Change]) -> bool:
        """Whether `line` passes through the state that has the tip last, at this generation."""
        tip, generation = self
        if not tip.is_in(line):
            return False
        return tip is line[-1] or generation <= line[tip.depth + 1].generation


def toggle(engine: Engine, flips: list[Cells], to: Change) -> None:
    """Make changes of one generation, or take them back, in one go. `to` is then the last."""
    cells, rule, topology = toggled(flips), engine.rule, engine.topology
    with contextlib.ExitStack() as on_failure:
        # The flips may lie on either board, and be of either rule's states.
        roomier = to.rule if to.rule.states > rule.states else rule
        if (roomier, to.topology) != (rule, topology):
            engine.configure(roomier, topology if to.topology == topology else Topology())
            on_failure.callback(engine.configure, rule, topology)
        engine.flip(cells)
        on_failure.callback(engine.flip, cells)
        if (to.rule, to.topology) != (engine.rule, engine.topology):
            engine.configure(to.rule, to.topology)
        on_failure.pop_all()
