"""Compiling a rule's table to Boolean gates in GLSL, for circuit.glsl.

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
from glife.core.families import Table, TwoState
from glife.core.families.neighbourhoods import MOORE, totalistic_counts
from glife.engine.gpu.ternary import ternary_circuit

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
