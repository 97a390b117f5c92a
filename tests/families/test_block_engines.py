"""Margolus, alternating, Investigator, Wolfram and hexagonal rules on the engines of range 1."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest

from glife import Rect
from glife.engine.cpu import CpuEngine
from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT
from glife.engine.hashlife import HashLifeEngine
from tests.states.samples import board
from tests.states.test_engines import holds_to_the_reference
from tests.support import Twins, noise, slow_except

BILLIARD_BALLS = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"
CRITTERS = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0"
TILE_ENGINES = ["fragment", "compute", "cpu"]
ENGINES = [*TILE_ENGINES, "hashlife"]
# Odd and even steps from odd and even generations, with edits in both.
MOVES = [1, 1, 16, 3, (-7, 4), 19, 8, (6, -3), 2, 33]


@pytest.fixture
def engine(request, new_engine):
    """The engine that the test's parameter names."""
    if request.param in ("fragment", "compute"):
        yield new_engine(FRAGMENT if request.param == "fragment" else COMPUTE_SHAPES[0])
        return
    made = CpuEngine() if request.param == "cpu" else HashLifeEngine()
    with contextlib.closing(made):
        yield made


def on_engines(names):
    return pytest.mark.parametrize("engine", names, indirect=True)


def random_margolus(seed):
    """One table, a table that flashes, or two tables that alternate, by the seed modulo 3."""
    random = np.random.default_rng(seed)
    even, odd = ([0, *random.integers(16, size=15)] for _ in range(2))
    tables = [[even], [[15, *even[1:-1], 0]], [even, odd]][seed % 3]
    return "|".join("M" + ",".join(map(str, table)) for table in tables)


def random_counts(random, counts):
    return "".join(str(count) for count in counts if random.random() < 0.4)


def random_alternating(seed, form="B{}/S{}", most=8):
    """Two rules of this form that differ, since only one of them has B2."""
    random = np.random.default_rng(seed)
    births = [first + random_counts(random, range(4, most + 1)) for first in "23"]
    return "|".join(form.format(each, random_counts(random, range(most + 1))) for each in births)


def soup(rule, seed=1, generation=0, x=-35, y=-25):
    """Cells of every state, on the corner of four tiles."""
    return replace(board(rule, seed, x=x, y=y), generation=generation)


@on_engines(ENGINES)
@pytest.mark.parametrize("seed", slow_except(range(6), 2))
def test_random_margolus_rules_agree_with_the_reference(engine, seed):
    for generation, x in [(0, -35), (1, -34), (7, 2**40 - 9)]:
        holds_to_the_reference(engine, soup(random_margolus(seed), seed, generation, x), MOVES)


# A side that is 2 modulo 4 puts the board's first cell, where blocks start, at an odd coordinate.
@on_engines(TILE_ENGINES)
@pytest.mark.parametrize(
    "shape",
    slow_except(
        [
            *("T70,52", "T68,50", "T70,50", "T260,132", "T0,50", "T70,0", "T2,2", "T4,6", "T18,2"),
            *("P70,52", "P68,50", "P0,50", "P2,2", "P6,4"),
        ],
        *("T70,52", "T2,2", "P68,50"),
    ),
)
def test_margolus_blocks_start_at_a_boards_corner(engine, shape):
    rule = f"{random_margolus(2)}:{shape}"
    Twins(engine, noise(Rect(-130, -66, 260, 132), 1), rule).step(1, 1, 16, 3, 19, 8)


@pytest.mark.slow
@pytest.mark.parametrize("shape", COMPUTE_SHAPES[1:], ids=str)
def test_every_compute_shape_runs_margolus_rules(new_engine, shape):
    holds_to_the_reference(new_engine(shape), soup(f"{CRITTERS}:T70,50"), MOVES)


ALTERNATING = {
    "two states": random_alternating(1),
    "isotropic": "B2-a/S12|B3-j4w/S23-k",
    "hexagonal": random_alternating(2, "B{}/S{}H", 6),
    "Generations": random_alternating(3, "B{}/S{}/3"),
    "long Generations": random_alternating(4, "B{}/S{}/19"),
    "History": random_alternating(5, "B{}/S{}History"),
    "Super": random_alternating(6, "B{}/S{}Super"),
    "Investigator": random_alternating(7, "B{}/S{}Investigator"),
}


@on_engines(ENGINES)
@pytest.mark.parametrize("name", slow_except([*ALTERNATING], "two states", "Generations"))
def test_alternating_rules_agree_with_the_reference(engine, name):
    for generation in (0, 1):
        holds_to_the_reference(engine, soup(ALTERNATING[name], 1, generation), MOVES)


@on_engines(TILE_ENGINES)
@pytest.mark.parametrize(
    "name", slow_except(["two states", "hexagonal", "Generations", "Investigator"], "two states")
)
def test_alternating_rules_run_on_every_board(engine, name):
    for shape in ["P71,50", "T70+3,50", "K70*,50", "K70,50*+1", "C70,50", "S69", "T0,50", "T5,3"]:
        holds_to_the_reference(engine, soup(f"{ALTERNATING[name]}:{shape}"), [1, 24, (-9, -9), 16])
