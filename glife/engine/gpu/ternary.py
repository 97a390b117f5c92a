"""Finding a short circuit of three-input gates for a Life-like rule.

NVIDIA's cards do any such gate in one instruction. Four of them add up a cell and its neighbours
(`Total` in circuit.glsl), and this search finds up to four more that make the next state of that.

A signal is its truth table: a 32-bit word with one bit for each value of the five inputs.
"""

import functools
import itertools
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Signals = NDArray[np.uint32]

# Each input's name in GLSL, and what it adds to the total. The centre is in the total already.
_INPUTS = {"t.ones": 1, "t.twos": 2, "t.moreTwos": 2, "t.fours": 4, "row.centre": 0}
_CASES = np.arange(32, dtype=np.uint32)
_INPUT_BITS = (_CASES >> np.arange(len(_INPUTS), dtype=np.uint32)[:, None]) & 1
_CIRCUITS_AT_ONCE = 1024
_MOST_ATTEMPTS = 24  # At four gates, of so many circuits each. A failure takes half a second.


class Gate(NamedTuple):
    """A gate's inputs, as places among the signals before it, and its table of eight bits."""

    inputs: tuple[int, ...]
    table: int


def ternary_circuit(births: Collection[int], survivals: Collection[int]) -> str | None:
    """The body of a GLSL function that gives the next state, or None if the search finds none."""
    centre = _INPUT_BITS[-1].astype(int)
    neighbours = np.array([*_INPUTS.values()]) @ _INPUT_BITS - centre
    lives = np.where(centre, np.isin(neighbours, [*survivals]), np.isin(neighbours, [*births]))
    possible = (neighbours >= 0) & (neighbours <= 8)
    ones, zeros = _packed(lives & possible), _packed(~lives & possible)
    for signals in _beginnings():
        if found := _completed(signals, ones, zeros):
            return _as_glsl(found)
    return None


def _packed(bits: NDArray[np.generic]) -> Signals:
    return (bits.astype(np.uint32) << _CASES).sum(axis=-1, dtype=np.uint32)


def _minterms(signals: Signals) -> Signals:
    """For [input, ...] signals: [case, ...], where bit n of a case is the value of input n."""
    terms = ~np.zeros_like(signals[:1])
    for signal in signals:
        terms = np.concatenate([terms & ~signal, terms & signal])
    return terms


def _outputs(inputs: Signals, tables: Signals) -> Signals:
    chosen = (tables >> np.arange(8, dtype=np.uint32)[:, None]) & 1
    return np.bitwise_or.reduce(_minterms(inputs) * chosen)


def _beginnings() -> Iterator[Signals]:
    """Arrays of [signal, circuit]: the inputs alone, with one gate, and with two random ones."""
    inputs = _packed(_INPUT_BITS)[:, None]
    yield inputs
    tables = np.arange(0, 256, 2, dtype=np.uint32)  # The odd ones are only their complements.
    triples = itertools.combinations(inputs, 3)
    first = np.unique([_outputs(np.array(triple), tables) for triple in triples])
    one_gate = np.vstack([inputs.repeat(len(first), axis=1), first])
    yield one_gate
    # The two twos count alike, so gates that treat them alike are by far the likeliest to serve.
    alike = one_gate[:, _treat_twos_alike(first)]
    random = np.random.default_rng(0)
    triples_of_six = np.array([*itertools.combinations(range(len(one_gate)), 3)])
    for _ in range(_MOST_ATTEMPTS):
        signals = random.choice(alike, _CIRCUITS_AT_ONCE, axis=1)
        places = random.choice(triples_of_six, _CIRCUITS_AT_ONCE).T
        second = _outputs(
            np.take_along_axis(signals, places, 0), random.choice(tables, len(places.T))
        )
        yield np.vstack([signals, second])


def _treat_twos_alike(signals: Signals) -> NDArray[np.bool_]:
    only_first, only_second = _minterms(_packed(_INPUT_BITS[1:3]))[1:3]
    return (signals & only_first) << 2 == signals & only_second


def _completed(signals: Signals, ones: Signals, zeros: Signals) -> list[Gate] | None:
    """The gates of a circuit that ends with two more: an inner one, which feeds the last."""
    places = range(len(signals))
    triples = np.array([*itertools.combinations(places, 3)])
    all_terms = _minterms(signals[triples.T])  # [case, triple, circuit]
    for pair in itertools.combinations(places, 2):
        inner_terms = all_terms[:, ~np.isin(triples, pair).any(axis=1)]
        # The pair divides the cases into four parts. Where a part has both ones and zeros, the
        # inner gate must give the next state there, or else its complement.
        parts = _minterms(signals[[*pair]])
        parts = parts * ((parts & ones != 0) & (parts & zeros != 0))
        mixed = np.bitwise_or.reduce(parts) & (ones | zeros)
        for flips in itertools.product((False, True), repeat=3):
            wanted = ones ^ np.bitwise_or.reduce(parts[[False, *flips]])
            high, low = inner_terms & (mixed & wanted), inner_terms & (mixed & ~wanted)
            fits = ~np.minimum(high, low).any(axis=0)
            if fits.any():
                triple, circuit = np.argwhere(fits)[0]
                inner = np.bitwise_or.reduce(
                    inner_terms[:, triple, circuit] * (high[:, triple, circuit] != 0)
                )
                return _gates_of(np.append(signals[:, circuit], inner), ones, zeros)
    return None


def _gates_of(signals: Signals, ones: Signals, zeros: Signals) -> list[Gate]:
    gates = [
        _gate_for(signals[:place], signals[place], ~signals[place])
        for place in range(len(_INPUTS), len(signals))
    ]
    return [*gates, _gate_for(signals, ones, zeros)]


def _gate_for(signals: Signals, ones: Signals, zeros: Signals) -> Gate:
    """The first gate on three of these signals that is 1 and 0 where it should be."""
    for inputs in itertools.combinations(range(len(signals)), 3):
        terms = _minterms(signals[[*inputs]])
        high, low = terms & ones != 0, terms & zeros != 0
        if not (high & low).any():
            return Gate(inputs, int(np.packbits(high, bitorder="little")[0]))
    raise AssertionError("the search found a gate that does not exist")


def _as_glsl(gates: list[Gate]) -> str:
    names, body = [*_INPUTS], "Total t = total(up, row, down); "
    for gate in gates:
        expression = _spellings()[gate.table].format(*(names[place] for place in gate.inputs))
        names.append(f"g{len(names) - len(_INPUTS)}")
        body += f"uint {names[-1]} = {expression}; "
    return f"{body}return {names[-1]};"


@functools.cache
def _spellings() -> dict[int, str]:
    """A short expression for each table. Compilers find the one instruction in those most often."""
    found = {0b10101010: "{0}", 0b11001100: "{1}", 0b11110000: "{2}", 0: "0u"}
    found |= {255 - table: f"~{text}" for table, text in found.items()}
    while len(found) < 256:
        pairs = sorted(itertools.combinations(found.items(), 2), key=lambda pair: len(str(pair)))
        for (left, left_text), (right, right_text) in pairs:
            for table, sign in ((left & right, "&"), (left | right, "|"), (left ^ right, "^")):
                found.setdefault(table, f"({left_text} {sign} {right_text})")
    return found
