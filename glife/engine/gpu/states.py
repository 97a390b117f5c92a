"""Any rule as the step shaders take it. Those with more than two states run in shaders/states/."""

import functools
from typing import NamedTuple

from glife.core import LIFE, Rule, Topology, family_of, two_state
from glife.core.families import (
    Coloured,
    Decisions,
    Generations,
    History,
    HistoryLike,
    ManyStates,
    Super,
    TwoState,
)
from glife.core.families.decisions import Offset
from glife.engine.gates import Listing, gate_count, through_gates
from glife.engine.gpu.circuit import Circuit, compile_gates
from glife.engine.gpu.walks import Walk, walk_of
from glife.engine.history_gates import next_super, super_flags

_ROWS, _COLUMNS = ("up", "row", "down"), ("west", "centre", "east")
_SHORT_PIECE_GATES = 400  # With more, a tall piece takes too long to compile.
_LONG_PASS_GATES = 110  # With more, the work in the halo costs more than the fetches that it saves.
_WALK_GATES = 2500  # With more, compiling takes too long, so the tree is walked.
_UNROLLED_GATES = 50
_GATES_A_PLANE = 6
_SUPER_GATES = 350


class Pieces(NamedTuple):
    """How a rule with more than two states is stepped. It answers as a Circuit does."""

    planes: int
    bodies: tuple[str, ...]  # Of its two-state base, for each phase.
    gates: int
    family: dict[str, int | str]  # The defines that choose it.
    walked: Walk | None = None
    halved: bool = False  # Its pieces are half as tall, for a card with few registers.
    thin_halo: bool = False  # Only one plane changes in a halo, so a deeper one is cheap.

    @property
    def bands(self) -> int:
        """The texels of one plane in a piece."""
        if self.planes > 4 or self.gates > _SHORT_PIECE_GATES:
            return 1
        bands = 4 if self.planes <= 2 else 2
        return bands // 2 if self.halved else bands

    @property
    def pass_length(self) -> int:
        if self.gates > _LONG_PASS_GATES:
            return 1
        return ({4: 8, 2: 8, 1: 4} if self.thin_halo else {4: 8, 2: 4, 1: 1})[self.bands]

    def layers_from(self, first: int) -> tuple[int, ...]:
        """Those of the piece that starts in this layer."""
        return tuple(8 * plane + first + band for plane, band in self._results)

    def defines(
        self, length: int, topology: Topology, *, large: bool = False
    ) -> dict[str, int | str]:
        """A `large` job is worth a longer compile."""
        halo = 1 if length == 1 else self.pass_length
        margin = -(-halo // 4)

        def rows(beyond: int, macro: str = "DO") -> str:
            numbers = range(8 - beyond, 8 + 4 * self.bands + beyond)
            return " ".join(f"{macro}(column, {number})" for number in numbers)

        sweeps = (
            f"START(column, x, {8 - n}) {rows(n, 'STEP')} odd = !odd;" for n in range(7, -1, -1)
        )

        return self.family | {
            "PLANES": self.planes,
            "EACH_PLANE": " ".join(
                f"{{ const int plane = {n}; BODY }}" for n in range(self.planes)
            ),
            "BANDS": self.bands,
            "HALO": halo,
            "UNROLLED": int(large and length == 8 and self.gates <= _UNROLLED_GATES),
            "WHOLE_PASS": " ".join(sweeps),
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


@functools.lru_cache(maxsize=16)
def compile_rule(rule: Rule) -> Program:
    family = family_of(rule)
    if isinstance(family, TwoState):
        return compile_gates(family)
    assert isinstance(family, ManyStates | HistoryLike)
    base = compile_gates(
        family.base if isinstance(family, Generations | HistoryLike) else two_state(LIFE)
    )
    gates, walked = base.gates + _GATES_A_PLANE * family.planes, None
    chosen: dict[str, int | str]
    if isinstance(family, Generations):
        chosen = {"FAMILY": "GENERATIONS"}
    elif isinstance(family, Coloured):
        chosen = {"FAMILY": "COLOURED"}
    elif isinstance(family, Super):
        chosen = _super_defines(family)
        gates += _SUPER_GATES
    elif isinstance(family, HistoryLike):
        chosen = {"FAMILY": "HISTORY", "NEIGHBOURS": family.neighbours}
    elif (count := gate_count(tree := family.decisions[0])) <= _WALK_GATES:
        chosen, gates = {"FAMILY": "TREE_GATES", "TREE_RULE": _as_gates(tree)}, int(count)
    else:
        gates, walked = _WALK_GATES, walk_of(tree)
        stages = (
            "".join(f"DO({_cell_at(at)}, {weight}) " for at, weight in stage) + "FETCH"
            for stage in walked.stages
        )
        chosen = {"FAMILY": "TREE_WALK", "EACH_CELL": " ".join(stages)}
    thin_halo = isinstance(family, History)
    defines = chosen | {"STATES": family.states}
    return Pieces(family.planes, base.bodies, gates, defines, walked, thin_halo=thin_halo)


def _cell_at(offset: Offset) -> str:
    return f"{_ROWS[offset[1] + 1]}.{_COLUMNS[offset[0] + 1]}"


def _as_gates(tree: Decisions) -> str:
    lines: dict[str, str] = {}
    planes = through_gates(tree, lambda at, n: Listing(f"{_cell_at(at)}.bit[{n}]", lines))
    return _body(lines, "Word", planes)


def _super_defines(family: Super) -> dict[str, int | str]:
    """For super.glsl."""

    def inputs(name: str, count: int, lines: dict[str, str]) -> list[Listing]:
        return [Listing(f"{name}.bit[{n}]", lines) for n in range(count)]

    flag_lines: dict[str, str] = {}
    flags = super_flags(inputs("word", family.planes, flag_lines))
    lines: dict[str, str] = {}
    word, beside = inputs("word", family.planes, lines), inputs("beside", len(flags), lines)
    later = next_super(word, beside, Listing("verdict", lines))
    return {
        "FAMILY": "SUPER",
        "NEIGHBOURS": family.neighbours,
        "FLAGS": len(flags),
        "EACH_FLAG": " ".join(f"{{ const int flag = {n}; BODY }}" for n in range(len(flags))),
        "SUPER_FLAGS": _body(flag_lines, "CellFlags", flags),
        "SUPER_RULE": _body(lines, "Word", later),
    }


def _body(lines: dict[str, str], struct: str, results: list[Listing]) -> str:
    """The body of a GLSL function that runs these gates, and returns a struct of one array."""
    gates = "".join(f"uint {name} = {gate}; " for gate, name in lines.items())
    return f"{gates}return {struct}(uint[]({', '.join(word.name for word in results)}));"
