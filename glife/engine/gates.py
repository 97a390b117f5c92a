"""A decision tree as Boolean gates, which step many cells at once, for shaders and for HashLife."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Protocol, Self, TypeVar

import numpy as np

from glife.core.rules.family import Decisions, Offset

_MOST_ENTRIES = 2**15  # A larger tree would take too many gates to be worth counting them.


class Bits(Protocol):
    """A bit for each of some cells. Its operators write the gates down."""

    def __and__(self, other: Self) -> Self: ...

    def __or__(self, other: Self) -> Self: ...

    def __invert__(self) -> Self: ...


_B = TypeVar("_B", bound=Bits)


class Listing:
    """Gates as lines of GLSL. Equal ones share a name."""

    def __init__(self, name: str, lines: dict[str, str]) -> None:
        self.name, self._lines = name, lines

    def __and__(self, other: "Listing") -> "Listing":
        return self._line(f"{self.name} & {other.name}")

    def __or__(self, other: "Listing") -> "Listing":
        return self._line(f"{self.name} | {other.name}")

    def __invert__(self) -> "Listing":
        return Listing(f"~{self.name}", self._lines)

    def _line(self, gate: str) -> "Listing":
        return Listing(self._lines.setdefault(gate, f"g{len(self._lines)}"), self._lines)


def gate_count(tree: Decisions) -> float:
    if len(tree.entries) > _MOST_ENTRIES:
        return float("inf")
    lines: dict[str, str] = {}
    through_gates(tree, lambda offset, plane: Listing(f"{offset}{plane}", lines))
    return len(lines)


def through_gates(tree: Decisions, bit_of: Callable[[Offset, int], _B]) -> list[_B]:
    """Each plane of the next states. A node's gates pick out the cells that pass through it."""
    planes = (tree.states - 1).bit_length()

    @functools.cache
    def among(offset: Offset, states: bytes) -> _B | bool:
        return _split(states, functools.partial(bit_of, offset), functools.partial(among, offset))

    passing: dict[int, _B | bool] = {tree.root: True}
    for offset in tree.order:
        ways: dict[int, list[_B | bool]] = {}
        for node, cells in passing.items():
            entries = tree.entries[node : node + tree.states]
            for child in np.unique(entries).tolist():
                way = _both(cells, among(offset, (entries == child).tobytes()))
                ways.setdefault(child, []).append(way)
        passing = {child: _either(ways[child]) for child in ways}
    some = bit_of(tree.order[0], 0)
    words = (_either([passing[s] for s in passing if s >> plane & 1]) for plane in range(planes))
    # Empty space stays empty, so no plane is always set.
    return [some & ~some if isinstance(word, bool) else word for word in words]


def in_states(planes: Sequence[_B], states: bytes) -> _B | bool:
    """The cells whose state has a 1 in `states`, or a bool if that is all of them or none."""
    return _split(states, planes.__getitem__, functools.partial(in_states, planes))


def _split(
    states: bytes, plane: Callable[[int], _B], among: Callable[[bytes], _B | bool]
) -> _B | bool:
    """As `in_states`. The highest plane halves `states`, and `among` answers for each half."""
    if 0 not in states or 1 not in states:
        return 1 in states
    half = 1 << (len(states) - 1).bit_length() - 1
    if states.startswith(states[half:]):
        return among(states[:half])
    bit = plane(half.bit_length() - 1)
    low, high = among(states[:half]), among(states[half:])
    return _either([_both(~bit, low), _both(bit, high)])


def _both(one: _B | bool, other: _B | bool) -> _B | bool:
    if isinstance(one, bool):
        return one and other
    return (other and one) if isinstance(other, bool) else one & other


def _either(terms: list[_B | bool]) -> _B | bool:
    gates = [term for term in terms if not isinstance(term, bool)]
    if any(term is True for term in terms):
        return True
    return functools.reduce(operator.or_, gates) if gates else False


# The steps of History and Super as Boolean gates, given the base rule's verdict for each cell.
#
# A state comes as a list of planes, the lowest bit first. Beside the verdict, a cell needs
# only a few
# *flags* from its neighbours, each of which says whether any neighbour is in some set of states.
# HashLife compiles both families from here, and the shaders take Super's gates from here.


def history_flags(planes: Sequence[_B]) -> list[_B]:
    """The one flag that a History cell shows to its neighbours: whether it is a wall."""
    return [planes[1] & planes[2]]


def next_history(planes: Sequence[_B], beside: Sequence[_B], verdict: _B) -> list[_B]:
    """The next states under History. `beside` is the union of the neighbours' flags."""
    (ones, twos, fours), (walled,) = planes, beside
    wall = twos & fours
    start = ones & fours
    marked = (ones & twos) | (fours & ~twos)
    lives = verdict & ~((ones & walled) | wall)
    envelope = ~marked & ~lives & (ones | twos)
    return [lives, wall | (marked & lives & ~start) | envelope, wall | (marked & ~lives) | start]


def super_flags(planes: Sequence[_B]) -> list[_B]:
    """The flags that a Super cell shows to its neighbours, in the order of `next_super`.

    The last eight are the upper four bits of a live state from 9 up, and their complements. The
    neighbours in those states are all equal unless some bit shows in both forms.
    """
    alive, *upper = planes
    coloured = alive & (planes[3] | planes[4])
    return [
        *(_among(planes, state) for state in (6, 14, 18, 20, 22)),
        _among(planes, 1, 3, 5),
        _among(planes, 1, 5, 7),
        _among(planes, 9, 11),
        *(coloured & bit for bit in upper),
        *(coloured & ~bit for bit in upper),
    ]


def next_super(planes: Sequence[_B], beside: Sequence[_B], verdict: _B) -> list[_B]:
    """The next states under Super. `beside` is the union of the neighbours' flags."""
    walled, by_14, by_18, by_20, by_22, by_1_3_5, by_1_5_7, by_9_11 = beside[:8]
    set_bits, clear_bits = beside[8:12], beside[12:]
    among = functools.partial(_among, planes)
    alive = planes[0]

    erased = walled & among(7, 8, *range(13, 26))
    lives = verdict & ~(among(6) | erased | (alive & walled))
    dies = alive & ~lives & ~erased
    born = lives & ~alive
    stays_dead = ~(alive | lives | erased)

    by_colour = set_bits[2] | set_bits[3]
    mixed = _union([one & other for one, other in zip(set_bits, clear_bits, strict=True)])
    spoiled = (by_9_11 & by_1_3_5) | (~by_9_11 & by_1_5_7)
    one_colour = by_colour & ~(mixed | spoiled)
    plain_birth = born & ~among(4, 8)
    inherits = plain_birth & one_colour

    by_life = by_1_3_5 | by_1_5_7 | by_colour
    to_14 = among(16) & (by_life | by_14)
    to_18 = (among(24) & (by_life | by_14 | by_18)) | (among(20) & by_18)
    to_20 = among(22) & by_20
    to_22 = among(18) & by_22
    keeps = (alive & lives) | (stays_dead & ~_union([among(14), to_14, to_18, to_20, to_22]))

    becoming = {
        2: dies & among(1),
        3: born & among(4),
        4: dies & among(3, 5),
        7: born & among(8),
        8: dies & among(7),
        10: dies & among(9),
        12: dies & among(11),
        13: plain_birth & ~(one_colour | by_1_3_5 | by_9_11),
        14: stays_dead & to_14,
        18: stays_dead & to_18,
        20: stays_dead & to_20,
        22: stays_dead & to_22,
    }
    later = [lives]
    for bit in range(1, len(planes)):
        changed = [cells for state, cells in becoming.items() if state >> bit & 1]
        later.append(_union([keeps & planes[bit], inherits & set_bits[bit - 1], *changed]))
    return later


def _among(planes: Sequence[_B], *states: int) -> _B:
    """The cells that are in any of these states of Super's."""
    cells = in_states(planes, bytes(state in states for state in range(26)))
    assert not isinstance(cells, bool)
    return cells


def _union(parts: list[_B]) -> _B:
    return functools.reduce(operator.or_, parts)
