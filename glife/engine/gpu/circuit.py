"""Compile a two-state rule's table to Boolean gates in GLSL, for shaders/circuit.glsl.

The gates are a binary decision diagram. A Life-like rule decides on the four bits of the
neighbour count, and any other rule on the nine cells themselves.
"""

import functools
import itertools
import random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import LIFE
from glife.core.rules.two_state import MOORE, NextStateTable, TwoState, totalistic_counts
from glife.engine.gpu.lut3 import find_lut3_circuit

# The GLSL names of a circuit's inputs: the nine cells, or the centre and the count's bits.
GLSL_ROWS = "up", "row", "down"
GLSL_COLUMNS = "west", "centre", "east"
_CELL_INPUTS = [f"{row}.{column}" for row in GLSL_ROWS for column in GLSL_COLUMNS]
_COUNT_INPUTS = ["row.centre", "n.eights", "n.fours", "n.twos", "n.ones"]
_ALL_DEAD = "0u"
_ALL_ALIVE = "0xffffffffu"

_LIFE_BODY = "return conway(up, row, down);"
_LIFE_LUT3_BODY = "return conwayLut3(up, row, down);"
LIFE_GATES = 15  # The gates in `conway`, leaving out those that add up each row.
_NEIGHBOUR_COUNT_GATES = 11

_DONT_CARE = 2  # In a truth table, this marks a case that cannot occur.
_RANDOM_INPUT_ORDERS = 24  # How many orders of the nine cells are tried for the smallest diagram.
_MAX_GATES_BY_PASS_LENGTH = {8: 20, 4: 80}  # Costlier circuits take passes of 2.

_BirthsAndSurvivals = tuple[frozenset[int], frozenset[int]]  # The neighbour counts of each.


class TwoStateCircuit(NamedTuple):
    """A two-state rule as GLSL gates, which step 32 cells at once."""

    bodies: tuple[str, ...]  # For each phase of the rule, the body of a GLSL function.
    gates: int  # How many the larger body has.
    neighbour_counts: tuple[_BirthsAndSurvivals | None, ...]  # For each phase that is Life-like.

    @property
    def pass_length(self) -> int:
        """The generations in a pass of the fragment kernel.

        A long pass saves fetches but repeats work in the halo, so it suits a cheap circuit.
        """
        for length, max_gates in _MAX_GATES_BY_PASS_LENGTH.items():
            if self.gates <= max_gates:
                return length
        return 2

    @property
    def needs_only_row_sums(self) -> bool:
        """Whether the circuit reads only the sums of the rows above and below, not their cells."""
        outer_cells = _CELL_INPUTS[:3] + _CELL_INPUTS[6:]
        return not any(cell in body for body in self.bodies for cell in outer_cells)

    def with_lut3_gates(self) -> "TwoStateCircuit":
        """Return the circuit in gates of three inputs, for each phase that has such a circuit.

        Only Life-like rules have one.
        """
        return self._replace(bodies=tuple(map(_lut3_body, self.bodies, self.neighbour_counts)))


@functools.lru_cache(maxsize=64)
def compile_circuit(family: TwoState) -> TwoStateCircuit:
    """Compile each phase of a two-state rule to gates of two inputs."""
    bodies, gate_counts = zip(*map(_compile_table, family.phases), strict=True)
    neighbour_counts = tuple(map(_births_and_survivals, family.phases))
    return TwoStateCircuit(bodies, max(gate_counts), neighbour_counts)


@functools.lru_cache(maxsize=64)
def _lut3_body(body: str, neighbour_counts: _BirthsAndSurvivals | None) -> str:
    """Return a body of three-input gates that does the same as `body`, or else `body` itself."""
    if body == _LIFE_BODY:
        return _LIFE_LUT3_BODY
    if neighbour_counts is None:
        return body
    return find_lut3_circuit(*neighbour_counts) or body


def _births_and_survivals(table: NextStateTable) -> _BirthsAndSurvivals | None:
    """Return the neighbour counts of a Life-like table, or None for any other table."""
    counts = totalistic_counts(table, MOORE)
    if counts is None:
        return None
    births, survivals = counts
    return frozenset(births), frozenset(survivals)


def _compile_table(table: NextStateTable) -> tuple[str, int]:
    """Return the GLSL body for one phase's table, and its number of gates."""
    if np.array_equal(table, LIFE.table):
        return _LIFE_BODY, LIFE_GATES
    if counts := totalistic_counts(table, MOORE):
        births, survivals = counts
        truth = np.zeros((2, 16), np.uint8)  # By the centre cell and the neighbour count.
        truth[0, births] = 1
        truth[1, survivals] = 1
        truth[:, 9:] = _DONT_CARE
        every_order = list(itertools.permutations(range(len(_COUNT_INPUTS))))
        body, gates = _smallest_diagram(truth, _COUNT_INPUTS, every_order)
        return f"Count n = neighbours(up, row, down); {body}", gates + _NEIGHBOUR_COUNT_GATES
    shuffler = random.Random(0)
    orders = [tuple(shuffler.sample(range(9), 9)) for _ in range(_RANDOM_INPUT_ORDERS)]
    return _smallest_diagram(table, _CELL_INPUTS, orders)


def _smallest_diagram(
    truth: NextStateTable, inputs: list[str], orders: list[tuple[int, ...]]
) -> tuple[str, int]:
    """Return the body with the fewest gates among these orders of the inputs, and that number."""
    cube = truth.reshape((2,) * len(inputs))
    bodies = [_diagram_body(cube.transpose(order), [inputs[i] for i in order]) for order in orders]
    smallest = min(bodies, key=_count_gates)
    return smallest, _count_gates(smallest)


def _count_gates(body: str) -> int:
    return sum(map(body.count, "&|^"))


def _diagram_body(cube: NDArray[np.uint8], inputs: list[str]) -> str:
    """Return the GLSL for the decision diagram of a truth table that has an axis for each input."""
    names: dict[str, str] = {}  # Equal expressions share a name, which is what keeps it small.

    def emit_node(truth: NDArray[np.uint8], depth: int) -> str:
        if not (truth == 1).any():
            return _ALL_DEAD
        if not (truth == 0).any():
            return _ALL_ALIVE
        low, high = truth
        bit = inputs[depth]
        differs = low + high == 1
        if not differs.any():
            return emit_node(np.minimum(low, high), depth + 1)
        if differs.all() and truth.ndim > 1 and low.min() != low.max():
            gate = f"{bit} ^ {emit_node(low, depth + 1)}"
        else:
            gate = _multiplexer(bit, emit_node(low, depth + 1), emit_node(high, depth + 1))
        return names.setdefault(gate, f"g{len(names)}")

    result = emit_node(cube, 0)
    return "".join(f"uint {name} = {gate}; " for gate, name in names.items()) + f"return {result};"


def _multiplexer(bit: str, low: str, high: str) -> str:
    """Return the shortest expression that is `high` where `bit` is set, and `low` elsewhere."""
    if low == _ALL_DEAD:
        return bit if high == _ALL_ALIVE else f"{bit} & {high}"
    if high == _ALL_DEAD:
        return f"~{bit}" if low == _ALL_ALIVE else f"~{bit} & {low}"
    if low == _ALL_ALIVE:
        return f"~{bit} | {high}"
    if high == _ALL_ALIVE:
        return f"{bit} | {low}"
    return f"(~{bit} & {low}) | ({bit} & {high})"
