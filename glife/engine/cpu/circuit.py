"""One generation of a rule as a list of gates, made as short as the processor allows.

A *signal* is one bit for each cell of a frame of 64 x 64 cells. A *gate* makes a signal from
earlier ones, and both are known by the gate's number in the list. A *plane* is one bit of the
cells' states. A *LUT3* is any Boolean function of three signals, which AVX-512 does in one
instruction. A *cut* of a gate is a set of signals from which it can be worked out.
"""

import collections
import itertools
import math
import operator
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from glife.core.rules.family import Family
from glife.core.rules.margolus import BlockTable, Margolus
from glife.engine.margolus import Parity, right_columns
from glife.engine.rule_gates import emit_generation, emit_margolus_row, emit_row_partners

GateKind = Literal["plane", "mask", "across", "down", "&", "|", "^", "~", "lut3"]
_Cut = frozenset[int]

_OPERATORS: dict[GateKind, Callable[..., int]] = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "~": operator.invert,
}
_LUT3_INPUT_TABLES = 0xF0, 0xCC, 0xAA  # The truth tables of a LUT3's three inputs themselves.
_MAPPING_ROUNDS = 3  # Each round chooses cuts by how often the last round used each signal.
_MAX_CUTS = 8  # How many of a gate's cheapest cuts are offered to the gates that read it.


class Gate(NamedTuple):
    """One step of a circuit.

    `value` is the number of a "plane", the word that a "mask" has in every row, the distance to the
    neighbour that "across" or "down" reads, or the truth table of a "lut3".
    """

    kind: GateKind
    operands: tuple[int, ...] = ()
    value: int = 0


class Circuit(NamedTuple):
    """The gates of one generation."""

    gates: dict[int, Gate]  # By their numbers. Each comes after its operands.
    # The planes of the next states. If even and odd rows have gates of their own, as under a
    # Margolus rule, the even rows' planes come first and then the odd rows'.
    outputs: list[int]
    row_period: int = 1  # 2 in that case.

    @property
    def plane_count(self) -> int:
        """The number of planes in a state."""
        return len(self.outputs) // self.row_period

    def outputs_for(self, row: int) -> list[int]:
        """Return the planes of the next states in one row of a frame."""
        return self.outputs[row % self.row_period * self.plane_count :][: self.plane_count]

    @property
    def instruction_count(self) -> int:
        """The number of gates that cost an instruction for each vector of cells, on average."""
        count = sum(gate.kind not in ("plane", "mask", "down") for gate in self.gates.values())
        return count // self.row_period


class _Signal:
    """A `CellBits` that records gates. `numbers` has every gate so far, so none is made twice."""

    def __init__(self, numbers: dict[Gate, int], gate: Gate) -> None:
        self._numbers = numbers
        self.number = numbers.setdefault(gate, len(numbers))

    def __and__(self, other: "_Signal") -> "_Signal":
        return self._combine("&", other)

    def __or__(self, other: "_Signal") -> "_Signal":
        return self._combine("|", other)

    def __xor__(self, other: "_Signal") -> "_Signal":
        return self._combine("^", other)

    def __invert__(self) -> "_Signal":
        return _Signal(self._numbers, Gate("~", (self.number,)))

    def across(self, dx: int) -> "_Signal":
        """Return the bit of each cell's neighbour `dx` to the right."""
        return _Signal(self._numbers, Gate("across", (self.number,), dx)) if dx else self

    def down(self, dy: int) -> "_Signal":
        """Return the bit of each cell's neighbour `dy` below."""
        return _Signal(self._numbers, Gate("down", (self.number,), dy)) if dy else self

    def _combine(self, kind: GateKind, other: "_Signal") -> "_Signal":
        """Return the result of a gate whose two operands may be exchanged."""
        return _Signal(self._numbers, Gate(kind, tuple(sorted((self.number, other.number)))))


def circuit_for(family: Family, phase: int, *, lut3: bool, origin: Parity = (0, 0)) -> Circuit:
    """Return the circuit of one phase of a rule. With `lut3`, all its logic is in LUT3s.

    `origin` is the rule's `origin_parity` on the board.
    """
    numbers: dict[Gate, int] = {}
    planes = [_Signal(numbers, Gate("plane", (), plane)) for plane in range(family.plane_count)]
    if isinstance(family, Margolus):
        is_right = _Signal(numbers, Gate("mask", (), right_columns(origin[0] + phase)))
        results = _margolus_rows(family.phases[phase], planes[0], is_right, origin[1] + phase)
    else:
        results = emit_generation(family, phase, planes, lut3=lut3)
    outputs = [plane.number for plane in results]
    circuit = _without_unused_gates(Circuit(dict(enumerate(numbers)), outputs, family.alignment))
    if not lut3:
        return circuit
    mapped = circuit
    for _ in range(_MAPPING_ROUNDS):
        mapped = _map_to_lut3(circuit, _count_uses(mapped))
    # The signals that are in use cost nothing more, so this round only moves gates to later inputs.
    return _map_to_lut3(circuit, dict.fromkeys(mapped.gates, math.inf))


def _margolus_rows(
    table: BlockTable, cells: _Signal, is_right: _Signal, first_y: int
) -> list[_Signal]:
    """Return the next states of the even rows and of the odd, given a y at which blocks start."""
    in_row = emit_row_partners(cells.across(-1), cells.across(1), is_right)
    rows = []
    for y in (0, 1):
        is_lower = (y - first_y) % 2 == 1
        dy = -1 if is_lower else 1
        block = cells, in_row, cells.down(dy), in_row.down(dy)
        rows.append(emit_margolus_row(table, is_right, block, is_lower=is_lower))
    return rows


def _without_unused_gates(circuit: Circuit) -> Circuit:
    """Return the circuit with only the gates that its outputs depend on."""
    used = set(circuit.outputs)
    for number, gate in reversed(circuit.gates.items()):
        if number in used:
            used.update(gate.operands)
    gates = {number: gate for number, gate in circuit.gates.items() if number in used}
    return circuit._replace(gates=gates)


def _count_uses(circuit: Circuit) -> collections.Counter[int]:
    """Return how many gates and outputs read each signal."""
    operands = (set(gate.operands) for gate in circuit.gates.values())
    return collections.Counter(itertools.chain(circuit.outputs, *operands))


def _map_to_lut3(circuit: Circuit, uses: Mapping[int, float]) -> Circuit:
    """Replace each Boolean gate with a LUT3 of its cheapest cut, by the method of area flow.

    A signal costs one more than its cut, and that is shared between its expected `uses`.
    """
    gates = dict(circuit.gates)
    shares: dict[int, float] = collections.defaultdict(float)
    cuts: dict[int, list[_Cut]] = {}

    def cost(cut: _Cut) -> tuple[float, int, int]:
        # A LUT3 overwrites an input, so reading the latest signals saves copying the earlier ones.
        return sum(shares[signal] for signal in cut), len(cut), -sum(cut)

    for number, gate in circuit.gates.items():
        cuts[number] = [frozenset([number])]
        if gate.kind not in _OPERATORS:
            continue
        choices = itertools.product(*(cuts[operand] for operand in gate.operands))
        merged = {frozenset().union(*choice) for choice in choices}
        small = (cut for cut in merged if len(cut) <= len(_LUT3_INPUT_TABLES))
        cheapest = sorted(small, key=cost)[:_MAX_CUTS]
        gates[number] = _lut3_gate(circuit, number, cheapest[0])
        shares[number] = (1 + cost(cheapest[0])[0]) / uses.get(number, 1)
        # A LUT3 inverts its inputs for nothing, so no cut need hold a NOT.
        cuts[number] = cheapest if gate.kind == "~" else cuts[number] + cheapest
    return _without_unused_gates(circuit._replace(gates=gates))


def _lut3_gate(circuit: Circuit, number: int, cut: _Cut) -> Gate:
    """Return the LUT3 that works out a gate from a cut of it. A short cut repeats a signal."""
    inputs = tuple(itertools.islice(itertools.cycle(sorted(cut)), len(_LUT3_INPUT_TABLES)))
    tables = dict(zip(inputs, _LUT3_INPUT_TABLES, strict=True))

    def table_of(signal: int) -> int:
        if signal not in tables:
            gate = circuit.gates[signal]
            tables[signal] = _OPERATORS[gate.kind](*map(table_of, gate.operands)) & 0xFF
        return tables[signal]

    return Gate("lut3", inputs, table_of(number))
