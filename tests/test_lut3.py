"""The circuits of three-input gates, worked through on every neighbourhood."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from glife.engine.gpu.circuit import find_lut3_circuit
from glife.engine.gpu.kernels import COMPUTE_SHAPES
from tests.support import Twins, slow_except
from tests.test_engine import board_noise

ROWS = np.array([*itertools.product((0, 1), repeat=9)]).reshape(-1, 3, 3)


def next_states(body):
    """Run a GLSL body on every neighbourhood. Its gates are Python expressions too."""
    ones, twos = (bits.sum(axis=1) for bits in (ROWS.sum(axis=2) & 1, ROWS.sum(axis=2) >> 1))
    total = SimpleNamespace(ones=ones & 1, twos=ones >> 1, moreTwos=twos & 1, fours=twos >> 1)
    names = {"t": total, "row": SimpleNamespace(centre=ROWS[:, 1, 1])}
    _, *gates, result, _ = body.replace("0u", "0").split(";")
    for gate in gates:
        exec(gate.strip().removeprefix("uint "), names)
    return names[result.split()[-1]] & np.ones(len(ROWS), int)


def by_definition(births, survivals):
    neighbours = ROWS.sum(axis=(1, 2)) - ROWS[:, 1, 1]
    return np.where(ROWS[:, 1, 1], np.isin(neighbours, survivals), np.isin(neighbours, births))


@pytest.mark.parametrize(
    ("rule", "gates"),
    [("36/23", 4), ("3678/34678", 3), ("2/", 2), ("1357/1357", 2), ("368/245", 4), ("/", 2)],
)
def test_well_known_rules_have_short_circuits(rule, gates):
    births, survivals = ([*map(int, digits)] for digits in rule.split("/"))
    body = find_lut3_circuit(births, survivals)
    assert np.array_equal(next_states(body), by_definition(births, survivals))
    assert body.count("uint ") == gates


@pytest.mark.slow
def test_every_circuit_that_is_found_is_right():
    random, found = np.random.default_rng(1), 0
    for _ in range(16):
        births, survivals = (np.flatnonzero(random.random(9) < 0.45).tolist() for _ in range(2))
        if body := find_lut3_circuit(births, survivals):
            assert np.array_equal(next_states(body), by_definition(births, survivals))
            found += 1
    assert found >= 10


@pytest.mark.parametrize(
    "rule", slow_except(["B36/S23:P300,270", "B026/S1:T140,150"], "B36/S23:P300,270")
)
def test_the_shader_agrees_with_the_reference(new_engine, rule):
    engine = new_engine(next(shape for shape in COMPUTE_SHAPES if shape.uses_lut3))
    Twins(engine, board_noise(rule, 1), rule).step(35)
