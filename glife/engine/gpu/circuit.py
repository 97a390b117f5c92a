"""Compile a two-state rule's table to Boolean gates in GLSL, for shaders/circuit.glsl.

A *gate* is a bitwise operation on words of 32 cells. A *body* is the GLSL source of a function that
takes the rows `up`, `row` and `down`, and returns the next states of `row`. A rule has one table
for each *phase*: two if it steps even and odd generations differently, and otherwise one.

Every rule gets two-input gates from a binary decision diagram. A Life-like rule's diagram decides
on the centre cell and the four bits of the neighbour count, a Margolus rule's on the cell's block,
and any other rule's on the nine cells. Most Life-like rules also get a shorter circuit of
three-input gates, which a search finds.
"""

import functools
import itertools
import random
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import LIFE, Topology
from glife.core.rules.margolus import BlockTable, Margolus
from glife.core.rules.two_state import MOORE, NextStateTable, TwoStateFamily, totalistic_counts
from glife.engine.margolus import cell_truth_table, origin_parity

# Search for a short circuit of three-input gates (LUT3s) for a Life-like rule.
#
# NVIDIA's GPUs do any such gate in one instruction. Four gates add up a cell and its neighbours,
# giving a total `t` of four weighted bits. Those bits and the centre cell are the five inputs of
# the search, which finds up to four more gates that compute the next state.
#
# A *signal* is an input or a gate's output. It is stored as its truth table: a 32-bit word with a
# bit for each *case*, which is one setting of all five inputs. The rule is given by two
# signals: `ones`, the cases in which the cell lives, and `zeros`, those in which it does not. Some
# cases are in neither, because they cannot occur.

_Signals = NDArray[np.uint32]

# Each input's name in GLSL, and its weight in the total. The centre cell has no weight of its own,
# because the four bits of `t` count it already.
_INPUT_WEIGHTS = {"t.ones": 1, "t.twos": 2, "t.moreTwos": 2, "t.fours": 4, "row.centre": 0}
_CASES = np.arange(32, dtype=np.uint32)
# The value of each input in each case, as [input, case].
_INPUT_BITS = (_CASES >> np.arange(len(_INPUT_WEIGHTS), dtype=np.uint32)[:, None]) & 1
# The search for four gates is random: each attempt tries to complete this many partial circuits.
# With these two numbers, a search that fails takes half a second.
_CIRCUITS_PER_ATTEMPT = 1024
_MAX_ATTEMPTS = 24


class _Lut3Gate(NamedTuple):
    """A gate of three inputs."""

    # Indices into the list of the five inputs and the earlier gates' outputs.
    inputs: tuple[int, ...]
    table: int  # Its truth table, of eight bits.


def find_lut3_circuit(births: Collection[int], survivals: Collection[int]) -> str | None:
    """Return the body of a GLSL function that gives the next state, or None if none is found."""
    centre = _INPUT_BITS[-1].astype(int)
    neighbours = np.array([*_INPUT_WEIGHTS.values()]) @ _INPUT_BITS - centre
    lives = np.where(centre, np.isin(neighbours, [*survivals]), np.isin(neighbours, [*births]))
    possible = (neighbours >= 0) & (neighbours <= 8)
    ones = _pack_cases(lives & possible)
    zeros = _pack_cases(~lives & possible)
    for signals in _iter_partial_circuits():
        if gates := _complete_circuit(signals, ones, zeros):
            return _to_glsl(gates)
    return None


def _pack_cases(bits: NDArray[np.generic]) -> _Signals:
    """Pack the last axis, which has a bit for each case, into signals."""
    return (bits.astype(np.uint32) << _CASES).sum(axis=-1, dtype=np.uint32)


def _minterms(signals: _Signals) -> _Signals:
    """Return the 2^n minterms of n signals, turning an [n, ...] array into a [2^n, ...] one.

    Minterm k has the cases in which each signal i equals bit i of k.
    """
    terms = ~np.zeros_like(signals[:1])
    for signal in signals:
        terms = np.concatenate([terms & ~signal, terms & signal])
    return terms


def _evaluate_gates(inputs: _Signals, truth_tables: _Signals) -> _Signals:
    """Return the outputs of gates with these truth tables, given [input, gate] signals."""
    table_bits = (truth_tables >> np.arange(8, dtype=np.uint32)[:, None]) & 1
    return np.bitwise_or.reduce(_minterms(inputs) * table_bits)


def _iter_partial_circuits() -> Iterator[_Signals]:
    """Yield sets of unfinished circuits, each set as an array of [signal, circuit].

    The first set is the bare inputs, and the second has every choice of one gate. Each later set
    has circuits of two random gates.
    """
    inputs = _pack_cases(_INPUT_BITS)[:, None]
    yield inputs
    tables = np.arange(0, 256, 2, dtype=np.uint32)  # The odd ones are only their complements.
    triples = itertools.combinations(inputs, 3)
    first_gates = np.unique([_evaluate_gates(np.array(triple), tables) for triple in triples])
    with_one_gate = np.vstack([inputs.repeat(len(first_gates), axis=1), first_gates])
    yield with_one_gate
    # The two twos count alike, so gates that treat them alike are by far the likeliest to serve.
    promising = with_one_gate[:, _is_symmetric_in_twos(first_gates)]
    random = np.random.default_rng(0)
    index_triples = np.array([*itertools.combinations(range(len(with_one_gate)), 3)])
    for _ in range(_MAX_ATTEMPTS):
        signals = random.choice(promising, _CIRCUITS_PER_ATTEMPT, axis=1)
        input_indices = random.choice(index_triples, _CIRCUITS_PER_ATTEMPT).T
        second_tables = random.choice(tables, _CIRCUITS_PER_ATTEMPT)
        second_gates = _evaluate_gates(np.take_along_axis(signals, input_indices, 0), second_tables)
        yield np.vstack([signals, second_gates])


def _is_symmetric_in_twos(signals: _Signals) -> NDArray[np.bool_]:
    """Return which signals stay the same when the two inputs of weight 2 are exchanged."""
    only_first, only_second = _minterms(_pack_cases(_INPUT_BITS[1:3]))[1:3]
    return ((signals & only_first) << 2) == (signals & only_second)


def _complete_circuit(signals: _Signals, ones: _Signals, zeros: _Signals) -> list[_Lut3Gate] | None:
    """Finish one of these partial circuits with two gates, and return all its gates, or None.

    `signals` is [signal, circuit]. The last gate reads the other new gate and two earlier signals.
    """
    indices = range(len(signals))
    triples = np.array([*itertools.combinations(indices, 3)])
    all_terms = _minterms(signals[triples.T])  # [term, triple, circuit]
    for pair in itertools.combinations(indices, 2):
        inner_terms = all_terms[:, ~np.isin(triples, pair).any(axis=1)]
        # The pair divides the cases into four parts. Where a part has both ones and zeros, the
        # inner gate must give the next state there, or else its complement.
        parts = _minterms(signals[[*pair]])
        is_mixed = ((parts & ones) != 0) & ((parts & zeros) != 0)
        mixed_parts = np.where(is_mixed, parts, np.uint32(0))
        mixed_cases = np.bitwise_or.reduce(mixed_parts) & (ones | zeros)
        for complemented in itertools.product((False, True), repeat=3):
            wanted = ones ^ np.bitwise_or.reduce(mixed_parts[[False, *complemented]])
            must_be_one = inner_terms & (mixed_cases & wanted)
            must_be_zero = inner_terms & (mixed_cases & ~wanted)
            fits = ~np.minimum(must_be_one, must_be_zero).any(axis=0)
            if fits.any():
                triple, circuit = np.argwhere(fits)[0]
                true_terms = must_be_one[:, triple, circuit] != 0
                inner = np.bitwise_or.reduce(inner_terms[true_terms, triple, circuit])
                return _recover_gates(np.append(signals[:, circuit], inner), ones, zeros)
    return None


def _recover_gates(signals: _Signals, ones: _Signals, zeros: _Signals) -> list[_Lut3Gate]:
    """Return the gates that compute one circuit's signals, and then a gate for the next state."""
    gates = [
        _find_gate(signals[:index], signals[index], ~signals[index])
        for index in range(len(_INPUT_WEIGHTS), len(signals))
    ]
    return [*gates, _find_gate(signals, ones, zeros)]


def _find_gate(signals: _Signals, ones: _Signals, zeros: _Signals) -> _Lut3Gate:
    """Return the first gate on three of these signals that is 1 in `ones` and 0 in `zeros`."""
    for inputs in itertools.combinations(range(len(signals)), 3):
        terms = _minterms(signals[[*inputs]])
        must_be_one = (terms & ones) != 0
        must_be_zero = (terms & zeros) != 0
        if not (must_be_one & must_be_zero).any():
            return _Lut3Gate(inputs, int(np.packbits(must_be_one, bitorder="little")[0]))
    raise AssertionError("the search found a gate that does not exist")


def _to_glsl(gates: list[_Lut3Gate]) -> str:
    """Return the body of a GLSL function that runs these gates and returns the last output."""
    names = [*_INPUT_WEIGHTS]
    body = "Total t = total(up, row, down); "
    for number, gate in enumerate(gates):
        operands = [names[index] for index in gate.inputs]
        expression = _expressions_by_table()[gate.table].format(*operands)
        names.append(f"g{number}")
        body += f"uint g{number} = {expression}; "
    return f"{body}return {names[-1]};"


@functools.cache
def _expressions_by_table() -> dict[int, str]:
    """Return a short expression for each truth table, as a format string of the three inputs.

    Compilers find the one instruction most often in a short expression.
    """
    found = {0b10101010: "{0}", 0b11001100: "{1}", 0b11110000: "{2}", 0: "0u"}
    found |= {255 - table: f"~{text}" for table, text in found.items()}
    while len(found) < 256:
        pairs = sorted(itertools.combinations(found.items(), 2), key=lambda pair: len(str(pair)))
        for (left, left_text), (right, right_text) in pairs:
            for table, operator in ((left & right, "&"), (left | right, "|"), (left ^ right, "^")):
                found.setdefault(table, f"({left_text} {operator} {right_text})")
    return found


# Binary decision diagrams, and the compiled circuit.

# The GLSL names of a circuit's inputs: the nine cells, or the centre and the count's bits.
GLSL_ROWS = "up", "row", "down"
GLSL_COLUMNS = "west", "centre", "east"
_CELL_INPUTS = [f"{row}.{column}" for row in GLSL_ROWS for column in GLSL_COLUMNS]
_COUNT_INPUTS = ["row.centre", "n.eights", "n.fours", "n.twos", "n.ones"]
# Those of a Margolus rule, in the order of `cell_truth_table`.
_BLOCK_INPUTS = ["p.isLower", "p.isRight", "row.centre", "p.inRow", "p.inColumn", "p.diagonal"]
_ALL_DEAD = "0u"  # The GLSL for a word of 32 dead cells.
_ALL_ALIVE = "0xffffffffu"  # The GLSL for a word of 32 live cells.

# Life's bodies call ready-made circuits in circuit.glsl.
_LIFE_BODY = "return conway(up, row, down);"
_LIFE_LUT3_BODY = "return conwayLut3(up, row, down);"
LIFE_GATES = 15  # The gates in `_LIFE_BODY`, leaving out those that add up each row of three cells.
_NEIGHBOUR_COUNT_GATES = 11  # The gates that turn the rows' sums into a neighbour count.

_DONT_CARE = 2  # In a truth table, this marks a case that cannot occur.
_RANDOM_INPUT_ORDERS = 24  # How many orders of the nine cells are tried for the smallest diagram.
# For each `pass_length` in generations, the most gates that a circuit may have. A circuit with more
# gates gets a `pass_length` of 2.
_MAX_GATES_BY_PASS_LENGTH = {8: 20, 4: 80}

# The neighbour counts for birth, and those for survival: ({3}, {2, 3}) for Life.
_BirthsAndSurvivals = tuple[frozenset[int], frozenset[int]]


class TwoStateCircuit(NamedTuple):
    """A two-state rule as GLSL gates, which step 32 cells at once."""

    bodies: tuple[str, ...]  # For each phase of the rule, the body of a GLSL function.
    gates: int  # The number of two-input gates in the largest body.
    # For each phase, its births and survivals, or None if the phase is not Life-like.
    neighbour_counts: tuple[_BirthsAndSurvivals | None, ...]
    margolus: Margolus | None = None  # The rule, if it is a Margolus rule.

    def defines(self, topology: Topology, first_phase: int = 0) -> dict[str, int | str]:
        """Return the #defines of circuit.glsl, for a shader whose even steps are in this phase."""
        x, y = origin_parity(self.margolus, topology) if self.margolus else (0, 0)
        return {
            "EVEN_RULE": self.bodies[first_phase],
            "ODD_RULE": self.bodies[first_phase - 1],
            "ORIGIN_X": x,
            "ORIGIN_Y": y,
        }

    @property
    def pass_length(self) -> int:
        """The number of generations that the fragment shader advances in one draw call.

        More generations save texture fetches, but each fragment must then also compute a wider
        border round its own cells. So only a circuit with few gates gets many generations.
        """
        for length, max_gates in _MAX_GATES_BY_PASS_LENGTH.items():
            if self.gates <= max_gates:
                return length
        return 2

    @property
    def needs_only_row_sums(self) -> bool:
        """Whether the circuit reads only the sums of the rows above and below, not their cells."""
        if self.margolus:
            return False
        outer_cells = _CELL_INPUTS[:3] + _CELL_INPUTS[6:]
        return not any(cell in body for body in self.bodies for cell in outer_cells)

    def with_lut3_gates(self) -> "TwoStateCircuit":
        """Return a copy that uses three-input gates in each phase for which the search finds some.

        Only Life-like phases are searched.
        """
        return self._replace(bodies=tuple(map(_lut3_body, self.bodies, self.neighbour_counts)))


@functools.lru_cache(maxsize=64)
def compile_circuit(family: TwoStateFamily | Margolus) -> TwoStateCircuit:
    """Compile each phase of a two-state rule to gates of two inputs."""
    if isinstance(family, Margolus):
        bodies, gate_counts = zip(*map(_compile_block_table, family.phases, (0, 1)), strict=True)
        return TwoStateCircuit(bodies, max(gate_counts), (None, None), family)
    bodies, gate_counts = zip(*map(_compile_table, family.phases), strict=True)
    neighbour_counts = tuple(map(_births_and_survivals, family.phases))
    return TwoStateCircuit(bodies, max(gate_counts), neighbour_counts)


@functools.lru_cache(maxsize=64)
def _lut3_body(body: str, neighbour_counts: _BirthsAndSurvivals | None) -> str:
    """Return a body of three-input gates that does the same as `body`, or else `body` itself.

    `neighbour_counts` are the births and survivals of `body`, or None if it is not Life-like.
    """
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


def _compile_block_table(table: BlockTable, phase: int) -> tuple[str, int]:
    """Return the GLSL body for one phase of a Margolus rule, and the gates that a row runs."""
    truth = cell_truth_table(table)
    # Which row of its blocks a word lies in is a constant in most shaders. With that input first,
    # the compiler drops the other row's half of the diagram.
    orders = [(0, *rest) for rest in itertools.permutations(range(1, truth.ndim))]
    body, gates = _smallest_diagram(truth, _BLOCK_INPUTS, orders)
    if not np.array_equal(*truth):
        gates //= 2
    return f"Partners p = partners(up, row, down, y, {phase}); {body}", gates


def _smallest_diagram(
    truth_table: NextStateTable, inputs: list[str], orders: list[tuple[int, ...]]
) -> tuple[str, int]:
    """Build a decision diagram for each order of the inputs, and keep the one with fewest gates.

    Return its body and its number of gates. `inputs` are GLSL names, which each order indexes.
    """
    cube = truth_table.reshape((2,) * len(inputs))
    bodies = [_diagram_body(cube.transpose(order), [inputs[i] for i in order]) for order in orders]
    smallest = min(bodies, key=_count_gates)
    return smallest, _count_gates(smallest)


def _count_gates(body: str) -> int:
    """Return the number of &, | and ^ operators in a body."""
    return sum(map(body.count, "&|^"))


def _diagram_body(truth_table: NDArray[np.uint8], inputs: list[str]) -> str:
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

    result = emit_node(truth_table, 0)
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
