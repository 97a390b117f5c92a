"""Bit slicing: giving each board one bit of a word, so that a gate steps a cell of every board.

A *group* is as many boards as a word has bits. Its *slices* are a word for each cell and *plane*,
which is one bit of the cell's state. A cell's neighbours are then simply other words, so no shape
of board and no edge needs code of its own. The gates are the CPU engine's circuits, which
`cpu/circuit.py` explains. A rule's *phase* is the generation's parity if its period is 2, or 0.
"""

import functools
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from glife.core.rules.family import Family
from glife.core.rules.long_range import LongRangeFamily
from glife.engine.batches.job import BatchJob, Boards
from glife.engine.cpu.circuit import Circuit, Gate, circuit_for
from glife.engine.rule_gates import has_gates

# The words of some groups, as [group, y, x, plane, byte]. Bit b of byte n is board 8n + b's.
Slices = NDArray[np.uint8]

_Word = TypeVar("_Word")

# The most cells in a board that is sliced. A larger one gains nothing over an ordinary engine.
MAX_CELLS = 2**18


@functools.lru_cache(maxsize=16)
def can_slice_rule(family: Family) -> bool:
    """Return whether a rule has a circuit."""
    return not isinstance(family, LongRangeFamily) and has_gates(family)


def can_slice(job: BatchJob) -> bool:
    """Return whether a job's rule has a circuit, and its boards are small enough to slice."""
    return job.finite_cells <= MAX_CELLS and can_slice_rule(job.family)


@functools.lru_cache(maxsize=16)
def circuits_of(family: Family, *, lut3: bool) -> list[Circuit]:
    """Return a rule's circuit for each phase. With `lut3` they use gates of three inputs."""
    return [circuit_for(family, phase, lut3=lut3) for phase in range(family.period)]


def to_slices(boards: Boards, planes: int, group_size: int) -> Slices:
    """Return the slices of some boards. The last group is filled up with empty ones."""
    count, height, width = boards.shape
    groups = -(-count // group_size)
    packed = np.zeros((groups * group_size // 8, planes, height, width), np.uint8)
    for bit in range(8):
        states = boards[bit::8]
        for plane in range(planes):
            is_set = states if planes == 1 else (states & 1 << plane != 0).view(np.uint8)
            packed[: len(states), plane] |= is_set * (1 << bit)
    return packed.reshape(groups, -1, planes, height, width).transpose(0, 3, 4, 2, 1)


def from_slices(slices: Slices, count: int) -> Boards:
    """Return the first `count` boards of some slices."""
    _, height, width, planes, _ = slices.shape
    packed = np.ascontiguousarray(slices.transpose(0, 4, 3, 1, 2))
    packed = packed.reshape(-1, planes, height, width)
    boards = np.empty((count, height, width), np.uint8)
    for bit in range(8):
        states = boards[bit::8]
        is_set = (packed[: len(states)] & 1 << bit != 0).view(np.uint8)
        states[:] = is_set[:, 0]
        for plane in range(1, planes):
            states |= is_set[:, plane] * (1 << plane)
    return boards


class SlicedCircuit(Generic[_Word]):
    """An emitter of a circuit's gates for some nearby cells, which share the gates that they can.

    Positions count from a cell whose coordinates are both even, if the rule tells them apart.
    `load(plane, x, y)` emits a word of the present states, `constant(is_set)` one whose bits are
    all alike, and `combine(gate, operands)` a Boolean gate.
    """

    def __init__(
        self,
        circuit: Circuit,
        load: Callable[[int, int, int], _Word],
        constant: Callable[[bool], _Word],
        combine: Callable[[Gate, list[_Word]], _Word],
    ) -> None:
        self._circuit = circuit
        self._load = load
        self._constant = constant
        self._combine = combine
        self._words: dict[tuple[int, int, int], _Word] = {}  # By the gate's number and position.

    def emit_cell(self, x: int, y: int) -> list[_Word]:
        """Emit the next state of the cell at a position, and return a word for each plane."""
        gates = self._circuit.gates
        outputs = self._circuit.outputs_for(y)
        # A circuit can be deeper than Python's stack, so this finds the gates and then emits them.
        positions = {number: set[tuple[int, int]]() for number in gates}
        for number in outputs:
            positions[number].add((x, y))
        for number, gate in reversed(gates.items()):
            for operand in gate.operands:
                positions[operand].update(_read_at(gate, *at) for at in positions[number])
        for number, gate in gates.items():
            for at in sorted(positions[number]):
                if (number, *at) not in self._words:
                    self._words[number, *at] = self._emit_gate(gate, *at)
        return [self._words[number, x, y] for number in outputs]

    def _emit_gate(self, gate: Gate, x: int, y: int) -> _Word:
        """Emit one gate at one position. Its operands have been emitted."""
        if gate.kind == "plane":
            return self._load(gate.value, x, y)
        if gate.kind == "mask":
            return self._constant(bool(gate.value >> x % 2 & 1))
        operands = [self._words[operand, *_read_at(gate, x, y)] for operand in gate.operands]
        return operands[0] if gate.kind in ("across", "down") else self._combine(gate, operands)


def _read_at(gate: Gate, x: int, y: int) -> tuple[int, int]:
    """Return the position at which a gate at (x, y) reads its operands."""
    if gate.kind == "across":
        return x + gate.value, y
    return (x, y + gate.value) if gate.kind == "down" else (x, y)
