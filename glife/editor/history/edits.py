"""Edits are plain values, each linked to the one before, and each can be taken back exactly."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from glife.core.blocks import Blocks
from glife.core.rule import Rule
from glife.core.topology import Topology
from glife.engine.protocol import Engine


@dataclass(frozen=True, eq=False, repr=False)
class Edit:
    """At `generation`, these cells were toggled, and the rule and board became these."""

    parent: Edit | None
    depth: int  # How many come before it.
    generation: int
    flips: Blocks
    rule: Rule
    topology: Topology

    def line(self) -> list[Edit]:
        """Every edit up to this one, oldest first."""
        edits = [self]
        while edits[-1].parent:
            edits.append(edits[-1].parent)
        return edits[::-1]


class Position(NamedTuple):
    """A state of the universe: `generation`, with the edits up to `tip` that came by then."""

    tip: Edit
    generation: int


def toggle(engine: Engine, edits: list[Edit], to: Edit) -> None:
    """Make these edits of one generation, or take them back, in one go. `to` is then the last."""
    flips = Blocks.toggled([edit.flips for edit in edits])
    rule, topology = engine.rule, engine.topology
    if to.topology != topology:
        engine.configure(rule, Topology())  # The flips may lie on either board.
    try:
        engine.flip(flips)
        rule, topology = to.rule, to.topology
    finally:
        if (rule, topology) != (engine.rule, engine.topology):
            engine.configure(rule, topology)
