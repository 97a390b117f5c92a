"""Any rule as the step shaders take it. Those with more than two states run in shaders/states/."""

import functools
from typing import NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.core import LIFE, Rule, Topology, family_of, two_state
from glife.core.families import Coloured, Decisions, Generations, History, ManyStates, TwoState
from glife.engine.gpu.circuit import Circuit, compile_gates
from glife.gl import Device, Surface

_ROWS, _COLUMNS = ("up", "row", "down"), ("west", "centre", "east")
_MOST_TREE_GATES, _MOST_GATED_ENTRIES = 400, 2**10
_LONG_PASS_GATES = 110  # With more, the work in the halo costs more than the fetches that it saves.
_WALK_GATES = 2000  # About what walking the tree for 32 cells costs.
_GATES_A_PLANE = 6


class Pieces(NamedTuple):
    """How a rule with more than two states is stepped. It answers as a Circuit does."""

    planes: int
    bodies: tuple[str, ...]  # Of its two-state base, for each phase.
    gates: int
    family: dict[str, int | str]  # The defines that choose it.
    walked: Decisions | None = None

    @property
    def bands(self) -> int:
        """The texels of one plane in a piece."""
        return 4 if self.planes <= 2 else 2 if self.planes <= 4 else 1

    @property
    def pass_length(self) -> int:
        return 1 if self.gates > _LONG_PASS_GATES else {4: 8, 2: 4, 1: 1}[self.bands]

    def layers_from(self, first: int) -> tuple[int, ...]:
        """Those of the piece that starts in this layer."""
        return tuple(8 * plane + first + band for plane, band in self._results)

    def defines(self, length: int, topology: Topology) -> dict[str, int | str]:
        halo = 1 if length == 1 else self.pass_length
        margin = -(-halo // 4)

        def rows(beyond: int) -> str:
            numbers = range(8 - beyond, 8 + 4 * self.bands + beyond)
            return " ".join(f"DO(column, {number})" for number in numbers)

        return self.family | {
            "PLANES": self.planes,
            "EACH_PLANE": " ".join(
                f"{{ const int plane = {n}; BODY }}" for n in range(self.planes)
            ),
            "BANDS": self.bands,
            "HALO": halo,
            "DEAD_EDGES": int(topology.bounded and topology.kind == "plane"),
            "ALTERNATING": len(self.bodies) - 1,
            "EVEN_RULE": self.bodies[0],
            "ODD_RULE": self.bodies[-1],
            "EACH_FETCHED_BAND": " ".join(f"DO({n})" for n in range(-margin, self.bands + margin)),
            "EACH_ROW": rows(0),
            "EACH_NEAR_ROW": rows(3),
            "EACH_FAR_ROW": rows(7),
            "EACH_RESULT": " ".join(f"DO({plane}, {band})" for plane, band in self._results),
        }

    @property
    def _results(self) -> list[tuple[int, int]]:
        return [(plane, band) for plane in range(self.planes) for band in range(self.bands)]


Program = Circuit | Pieces


class TreeTexture:
    """The tree that a shader walks, if any."""

    def __init__(self, device: Device) -> None:
        self._surface = Surface(device, 1, "i4")
        self._holds: Decisions | None = None

    def of(self, program: Pieces) -> moderngl.Texture | None:
        if program.walked and program.walked is not self._holds:
            self._surface.write_list(program.walked.entries)
            self._holds = program.walked
        return self._surface.texture if program.walked else None

    def release(self) -> None:
        self._surface.release()


@functools.lru_cache(maxsize=64)
def compile_rule(rule: Rule) -> Program:
    family = family_of(rule)
    if isinstance(family, TwoState):
        return compile_gates(family)
    assert isinstance(family, ManyStates)
    base = compile_gates(
        family.base if isinstance(family, Generations | History) else two_state(LIFE)
    )
    gates, walked = base.gates + _GATES_A_PLANE * family.planes, None
    chosen: dict[str, int | str]
    if isinstance(family, Generations):
        chosen = {"FAMILY": "GENERATIONS"}
    elif isinstance(family, Coloured):
        chosen = {"FAMILY": "COLOURED"}
    elif isinstance(family, History):
        chosen = {"FAMILY": "HISTORY", "NEIGHBOURS": family.neighbours}
    elif body := _as_gates(tree := family.decisions[0], family.planes):
        chosen, gates = {"FAMILY": "TREE_GATES", "TREE_RULE": body}, _gates_in(body)
    else:
        cells = " ".join(f"DO({cell})" for cell in _cells_of(tree))
        chosen = {"FAMILY": "TREE_WALK", "ROOT": tree.root, "EACH_CELL": cells}
        gates, walked = _WALK_GATES, tree
    return Pieces(family.planes, base.bodies, gates, chosen | {"STATES": family.states}, walked)


def _cells_of(tree: Decisions) -> list[str]:
    return [f"{_ROWS[dy + 1]}.{_COLUMNS[dx + 1]}" for dx, dy in tree.order]


def _gates_in(body: str) -> int:
    return sum(map(body.count, "&|"))


def _as_gates(tree: Decisions, planes: int) -> str | None:
    """Each node gets a word of the cells that pass through it. None if that takes too many."""
    if len(tree.entries) > _MOST_GATED_ENTRIES:
        return None
    lines, passing = [], {tree.root: "0xffffffffu"}
    tests: dict[str, str] = {}

    def tested(cell: str, states: NDArray[np.bool_]) -> str:
        """Nothing if it is any state. Equal tests share a name."""
        most = bool(2 * states.sum() > len(states))
        if not (test := _among(cell, np.flatnonzero(states != most).tolist(), planes)):
            return ""
        return "~" * most + tests.setdefault(test, f"t{len(tests)}")

    for depth, cell in enumerate(_cells_of(tree)):
        ways: dict[int, list[str]] = {}
        for node, cells in passing.items():
            entries = tree.entries[node : node + tree.states]
            for child in np.unique(entries).tolist():
                test = tested(cell, entries == child)
                ways.setdefault(child, []).append(f"({cells} & {test})" if test else cells)
        passing = {child: f"n{depth}_{child}" for child in ways}
        lines += [f"uint {passing[child]} = {' | '.join(ways[child])};" for child in ways]
    bits = ([name for s, name in passing.items() if s >> plane & 1] for plane in range(planes))
    word = ", ".join(" | ".join(names) or "0u" for names in bits)
    body = " ".join(
        [
            *(f"uint {name} = {test};" for test, name in tests.items()),
            *lines,
            f"return Word(uint[]({word}));",
        ]
    )
    return body if _gates_in(body) <= _MOST_TREE_GATES else None


def _among(cell: str, states: list[int], planes: int) -> str:
    terms = (
        " & ".join(f"{'' if state >> n & 1 else '~'}{cell}.bit[{n}]" for n in range(planes))
        for state in states
    )
    return " | ".join(f"({term})" for term in terms)
