"""Generations: a two-state rule whose cells take some generations to die, and block births."""

import base64
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glife.core.families.decisions import Decisions, unfolded, weight
from glife.core.families.family import MOST_STATES, Family, ManyStates, Orientation
from glife.core.families.neighbourhoods import ALL, CENTRE
from glife.core.families.notation import plain_name
from glife.core.families.two_state import TwoState
from glife.system import InputError, quoted

NAMED_GENERATIONS = {
    "Brian's Brain": "/2/3",
    "Star Wars": "345/2/4",
    "Banners": "2367/3457/5",
    "BelZhab": "23/23/8",
    "Bloomerang": "234/34678/24",
    "Caterpillars": "124567/378/4",
    "Faders": "2/2/25",
    "Fireworks": "2/13/21",
    "Frogs": "12/34/3",
    "Lava": "12345/45678/8",
    "Spirals": "2/234/5",
    "Sticks": "3456/2/6",
    "Transers": "345/26/5",
}
_BY_NAME = {plain_name(name): spelling for name, spelling in NAMED_GENERATIONS.items()}
_COUNT = r"(?P<count>[0-9]{1,9})"
_BOTH_LISTS = r"(?!map)(?:[^/_]*[/_][^/_]*|b[^/_]*s[^/_]*|s[^/_]*b[^/_]*)"
_MAP = r"map(?!.{86}=*$|.{22}=*$|.{6}=*$).+"  # Base64 has slashes and digits of its own.
_SPELLINGS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<base>{_BOTH_LISTS}|{_MAP})(?:[/_][cg]?|g){_COUNT}(?P<rest>[vh]?)",
        rf"[cg]{_COUNT}[/_]?(?P<base>(?=[bs]){_BOTH_LISTS})(?P<rest>)",
        rf"(?P<base>r1,c)(?![01],){_COUNT}(?P<rest>,.*)",
    )
]
_HEXAGONAL_MAP_CELLS = 256, 128, 32, 16, 8, 2, 1  # Not the order of a two-state MAP.


@dataclass(frozen=True)
class Generations(ManyStates):
    base: TwoState
    count: int

    @staticmethod
    def read(name: str) -> Family | None:
        text = _BY_NAME.get(plain_name(name), name)
        found = next(filter(None, (form.fullmatch(text) for form in _SPELLINGS)), None)
        if not found:
            return None
        in_ranges, count = found["rest"].startswith(","), int(found["count"])
        if not (base := TwoState.read(found["base"] + "2" * in_ranges + found["rest"])):
            return None
        if re.fullmatch(r"(?i)map.{22}=*", found["base"]):
            base = _hexagonal_map(found["base"][3:25])
        if not 2 <= count <= MOST_STATES:
            raise InputError(
                f"rule {quoted(name)} has {count:,} states; a Generations rule has 2 to 256"
            )
        if count > 2 and base.table[0]:
            raise InputError(f"rule {quoted(name)} has B0, which no Generations rule can have")
        return Generations(base, count) if count > 2 else base

    @property
    def states(self) -> int:
        return self.count

    @property
    def living(self) -> range:
        return range(1, 2)

    @property
    def sown(self) -> int:
        return 1

    @cached_property
    def spelling(self) -> str:
        if lists := re.fullmatch(r"B(.*)/S(.*?)([VH]?)", self.base.spelling):
            return f"{lists[2]}/{lists[1]}/{self.count}{lists[3]}"
        return f"{self.base.spelling}/{self.count}"

    @property
    def symmetries(self) -> list[Orientation]:
        return self.base.symmetries

    def state_name(self, state: int) -> str:
        return self.base.state_name(state) if state < 2 else "dying"

    @cached_property
    def decisions(self) -> tuple[Decisions, ...]:
        lives = self.base.next_states

        def verdict(around: int, state: int) -> int:
            if state < 2 and lives[around + CENTRE * state]:
                return 1
            return (state + 1) % self.count if state else 0

        return (unfolded(self.count, 0, lambda n, at, s: n + weight(at) * (s == 1), verdict),)


def _hexagonal_map(data: str) -> TwoState:
    index = np.zeros(512, np.int64)
    for cell in _HEXAGONAL_MAP_CELLS:
        index = 2 * index + ((ALL & cell) > 0)
    states = np.unpackbits(np.frombuffer(base64.b64decode(data + "=="), np.uint8))
    return TwoState(states[index].tobytes())
