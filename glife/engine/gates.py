"""A decision tree as Boolean gates, which step many cells at once, for shaders and for HashLife."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Protocol, Self, TypeVar

import numpy as np

from glife.core.families.decisions import Decisions, Offset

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
