"""A rule that a rule file defines."""

from dataclasses import dataclass, field

from glife.core.families.decisions import Decisions
from glife.core.families.family import ORIENTATIONS, ManyStates, Orientation

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Tabled(ManyStates):
    name: str
    tree: Decisions = field(repr=False)
    # All that a file needs to define it again, or nothing if it is built in.
    source: str = field(default="", compare=False, repr=False)
    colours: tuple[tuple[int, Colour], ...] = field(default=(), compare=False, repr=False)
    names: tuple[tuple[int, str], ...] = field(default=(), compare=False, repr=False)
    isotropic: bool = field(default=False, compare=False, repr=False)  # Known to be so.

    @property
    def states(self) -> int:
        return self.tree.states

    @property
    def spelling(self) -> str:
        return self.name

    @property
    def symmetries(self) -> list[Orientation]:
        return ORIENTATIONS if self.isotropic else ORIENTATIONS[:1]

    def state_name(self, state: int) -> str:
        return dict(self.names).get(state, "")

    @property
    def decisions(self) -> tuple[Decisions, ...]:
        return (self.tree,)
