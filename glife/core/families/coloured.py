"""Life in colours: Don Woods's Immigration has two, and QuadLife four.

A survivor keeps its colour. A newborn takes that of most of its parents, or else the one that
none of the three has.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

from glife.core.families.decisions import Decisions, Offset, unfolded
from glife.core.families.family import ORIENTATIONS, ManyStates, Orientation
from glife.core.families.notation import plain_name

_NAMES = {2: "Immigration", 4: "QuadLife"}
_LONELY: tuple[int, ...] = ()
_CROWDED = (1, 1, 1, 1)


@dataclass(frozen=True)
class Coloured(ManyStates):
    colours: int

    @staticmethod
    def read(name: str) -> "Coloured | None":
        known = {spelling.lower(): colours for colours, spelling in _NAMES.items()}
        return Coloured(known[plain_name(name)]) if plain_name(name) in known else None

    @property
    def states(self) -> int:
        return self.colours + 1

    @property
    def spelling(self) -> str:
        return _NAMES[self.colours]

    @property
    def symmetries(self) -> list[Orientation]:
        return ORIENTATIONS

    def state_name(self, state: int) -> str:
        return ("dead", "blue", "orange", "green", "pink")[state]

    @property
    def rule_file(self) -> str:
        """The same rule as a rule file, for Golly, which does not have it built in."""
        colours = range(1, self.states)
        listed = ",".join(map(str, colours))
        lines = [f"@RULE {self.spelling}", "", "@TABLE", f"n_states:{self.states}"]
        lines += ["neighborhood:Moore", "symmetries:permute"]
        lines += [f"var live{n}={{{listed}}}" for n in range(4)]
        lines += [f"var any{n}={{0,{listed}}}" for n in range(8)]
        lines.append("# Births")
        for parents in combinations_with_replacement(colours, 3):
            lines.append(f"0,{','.join(map(str, parents))},0,0,0,0,0,{_verdict(parents, 0)}")
        lines.append("# Survivals")
        lines.append("live0,live1,live2,0,0,0,0,0,0,live0")
        lines.append("live0,live1,live2,live3,0,0,0,0,0,live0")
        lines.append("# Deaths")
        lines.append(f"live0,{','.join(f'any{n}' for n in range(8))},0")
        return "\n".join(lines) + "\n"

    @cached_property
    def decisions(self) -> tuple[Decisions, ...]:
        return (unfolded(self.states, _LONELY, _noting, _verdict),)


def _noting(around: tuple[int, ...], _: Offset, state: int) -> tuple[int, ...]:
    if not state:
        return around
    return tuple(sorted((*around, state))) if len(around) < 3 else _CROWDED


def _verdict(around: tuple[int, ...], state: int) -> int:
    if state or len(around) != 3:
        return state if len(around) in (2, 3) else 0
    return 1 + 2 + 3 + 4 - sum(around) if len(set(around)) == 3 else around[1]
