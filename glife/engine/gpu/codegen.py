"""Compiling a rule's table to Boolean gates in GLSL, for circuit.glsl.

The gates are a binary decision diagram. A Life-like rule decides on the four bits of the
neighbour count, and any other rule on the nine cells themselves.
"""

import functools
import itertools
import random
from typing import NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.core import LIFE, Rule, Topology, family_of, two_state
from glife.core.rules.family import Decisions, ManyStates, Offset
from glife.core.rules.multistate import Coloured, Generations, History, HistoryLike, Super
from glife.core.rules.two_state import MOORE, Table, TwoState, totalistic_counts
from glife.engine.gates import Listing, gate_count, next_super, super_flags, through_gates
from glife.engine.gpu.ternary import ternary_circuit
from glife.gl import Device, Surface

_CELLS = [f"{row}.{cell}" for row in ("up", "row", "down") for cell in ("west", "centre", "east")]
_COUNT = ["row.centre", "n.eights", "n.fours", "n.twos", "n.ones"]
_CONWAY = "return conway(up, row, down);"
_CONWAY_BY_THREES = "return conwayByThrees(up, row, down);"
LIFE_GATES = 15
_COUNTING_GATES = 11
_EITHER = 2  # In a truth table: a case that cannot occur.
_DEAD, _ALIVE = "0u", "0xffffffffu"

Counts = tuple[frozenset[int], frozenset[int]]  # Of neighbours, for birth and for survival.


class Circuit(NamedTuple):
    bodies: tuple[str, ...]  # One for each phase of the rule.
    gates: int  # In the larger of them.
    counts: tuple[Counts | None, ...]  # For each phase, if it is Life-like.

    @property
    def pass_length(self) -> int:
        """For the fragment kernel. A long pass saves fetches, but repeats work in the halo."""
        return 8 if self.gates <= 20 else 4 if self.gates <= 80 else 2

    @property
    def by_counts(self) -> bool:
        """Whether it needs only the sums of the rows above and below."""
        return not any(cell in body for body in self.bodies for cell in _CELLS[:3] + _CELLS[6:])

    def by_threes(self) -> "Circuit":
        """For a card that has gates of three inputs. Only Life-like rules have circuits of them."""
        pairs = zip(self.bodies, self.counts, strict=True)
        return self._replace(bodies=tuple(_by_threes(body, counts) for body, counts in pairs))


@functools.lru_cache(maxsize=64)
def compile_gates(family: TwoState) -> Circuit:
    bodies, gates = zip(*map(_compile_table, family.phases), strict=True)
    return Circuit(bodies, max(gates), tuple(map(_counts_of, family.phases)))


@functools.lru_cache(maxsize=64)
def _by_threes(body: str, counts: Counts | None) -> str:
    if body == _CONWAY:
        return _CONWAY_BY_THREES
    return (counts and ternary_circuit(*counts)) or body


def _counts_of(table: Table) -> Counts | None:
    if counts := totalistic_counts(table, MOORE):
        return frozenset(counts[0]), frozenset(counts[1])
    return None


def _compile_table(table: Table) -> tuple[str, int]:
    if np.array_equal(table, LIFE.table):
        return _CONWAY, LIFE_GATES
    if counts := totalistic_counts(table, MOORE):
        truth = np.zeros((2, 16), np.uint8)
        truth[0, counts[0]] = truth[1, counts[1]] = 1
        truth[:, 9:] = _EITHER
        body, gates = _smallest(truth, _COUNT, list(itertools.permutations(range(5))))
        return f"Count n = neighbours(up, row, down); {body}", gates + _COUNTING_GATES
    shuffler = random.Random(0)
    return _smallest(table, _CELLS, [tuple(shuffler.sample(range(9), 9)) for _ in range(24)])


def _smallest(truth: Table, inputs: list[str], orders: list[tuple[int, ...]]) -> tuple[str, int]:
    cube = truth.reshape((2,) * len(inputs))
    bodies = [_diagram(cube.transpose(order), [inputs[i] for i in order]) for order in orders]
    return min(((body, sum(map(body.count, "&|^"))) for body in bodies), key=lambda pair: pair[1])


def _diagram(cube: NDArray[np.uint8], inputs: list[str]) -> str:
    names: dict[str, str] = {}  # Equal expressions share a name, which is what keeps it small.

    def decide(truth: NDArray[np.uint8], depth: int) -> str:
        if not (truth == 1).any():
            return _DEAD
        if not (truth == 0).any():
            return _ALIVE
        low, high, bit = truth[0], truth[1], inputs[depth]
        if not (low + high == 1).any():  # This input makes no difference.
            return decide(np.minimum(low, high), depth + 1)
        if (low + high == 1).all() and truth.ndim > 1 and low.min() != low.max():
            gate = f"{bit} ^ {decide(low, depth + 1)}"
        else:
            gate = _choice(bit, decide(low, depth + 1), decide(high, depth + 1))
        return names.setdefault(gate, f"g{len(names)}")

    result = decide(cube, 0)
    return "".join(f"uint {name} = {gate}; " for gate, name in names.items()) + f"return {result};"


def _choice(bit: str, low: str, high: str) -> str:
    if low == _DEAD:
        return bit if high == _ALIVE else f"{bit} & {high}"
    if high == _DEAD:
        return f"~{bit}" if low == _ALIVE else f"~{bit} & {low}"
    if low == _ALIVE:
        return f"~{bit} | {high}"
    if high == _ALIVE:
        return f"{bit} | {low}"
    return f"(~{bit} & {low}) | ({bit} & {high})"


# A decision tree as a shader walks it. Fetches are what costs, so each takes several levels.

_MOST_IN_A_STAGE = 2**20  # Entries, unless one level alone has more.


class Walk(NamedTuple):
    entries: NDArray[np.int32]
    stages: list[list[tuple[Offset, int]]]  # The cells of each fetch, and the weight of each.


def walk_of(tree: Decisions) -> Walk:
    tables: list[NDArray[np.int32]] = []
    stages, waiting = [], list(tree.order)
    nodes, places = np.array([tree.root]), np.zeros(0, np.intp)
    while waiting:
        table, cells = nodes.astype(np.int32)[:, None], list[Offset]()
        while waiting and (not cells or table.size * tree.states <= _MOST_IN_A_STAGE):
            table = tree.entries.take(np.add.outer(table, range(tree.states)))
            table = table.reshape(len(nodes), -1)
            cells.append(waiting.pop(0))
        if tables:  # Only now is it known where the last stage's children are.
            tables[-1] = (sum(map(len, tables)) + places * table.shape[1]).astype(np.int32)
        tables.append(table.ravel())
        stages.append([(cell, tree.states**n) for n, cell in enumerate(cells[::-1])])
        nodes, places = np.unique(tables[-1], return_inverse=True)
    return Walk(np.concatenate(tables), stages)


class WalkTexture:
    """That of the last walk that was asked for."""

    def __init__(self, device: Device) -> None:
        self._surface = Surface(device, 1, "i4")
        self._holds: Walk | None = None

    def of(self, walk: Walk | None) -> moderngl.Texture | None:
        if walk and walk is not self._holds:
            self._surface.write_list(walk.entries)
            self._holds = walk
        return self._surface.texture if walk else None

    def release(self) -> None:
        self._surface.release()


# Any rule as the step shaders take it. Those with more than two states run in shaders/states/.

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
