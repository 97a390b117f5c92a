"""Margolus, alternating, Investigator, Wolfram and hexagonal rules on the engines of range 1."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest

from glife import InputError, Pattern, Rect, Rule, Topology
from glife.api import pattern_of, snapshot_of
from glife.core.trees import as_tree
from glife.engine.cpu import CpuEngine
from glife.engine.gpu import fragment as fragment_kernel
from glife.engine.gpu.activity import obeys_speed_limit
from glife.engine.gpu.codegen import compile_rule
from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT, two_state_defines
from glife.engine.hashlife import HashLifeEngine
from glife.engine.reference import ReferenceEngine
from tests.states.samples import board
from tests.states.test_engines import holds_to_the_reference
from tests.support import GLIDER, Twins, blocks_of, noise, slow_except, start
from tests.test_cpu import narrow_cpu  # noqa: F401
from tests.test_shaders import validate, validate_compute
from tests.test_sleep import is_asleep

BILLIARD_BALLS = "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"
CRITTERS = "M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0"
BALL = Pattern.parse("o!")
SQUARE = Pattern.parse("2o$2o!")  # Between billiard balls it is a wall, if it straddles two blocks.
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
@pytest.mark.parametrize("seed", slow_except(range(3), 2))
def test_random_margolus_rules_agree_with_the_reference(engine, seed):
    for generation, x in [(0, -35), (1, -34), (7, 2**40 - 9)]:
        holds_to_the_reference(engine, soup(random_margolus(seed), seed, generation, x), MOVES)


# A side that is 2 modulo 4 puts the board's first cell, where blocks start, at an odd coordinate.
@on_engines(TILE_ENGINES)
@pytest.mark.parametrize(
    "shape",
    slow_except(
        [
            *("T70,52", "T262,132", "T70,0", "T18,4", "T0,50", "T2,2", "T4,6"),
            *("P70,50", "P2,2", "P0,50"),
        ],
        "T70,52",
        "T2,2",
    ),
)
def test_margolus_blocks_start_at_a_boards_corner(engine, shape):
    rule = f"{random_margolus(2)}:{shape}"
    Twins(engine, noise(Rect(-130, -66, 260, 132), 1), rule).step(1, 1, 16, 3, 19, 8)


@pytest.mark.slow
@pytest.mark.parametrize("shape", COMPUTE_SHAPES[1:3], ids=str)
def test_other_compute_shapes_run_margolus_rules(new_engine, shape):
    """One has an even number of rows in a lane, and the other would swap only their sums."""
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
@pytest.mark.parametrize("name", slow_except([*ALTERNATING], "Generations"))
def test_alternating_rules_agree_with_the_reference(engine, name):
    for generation in (0, 1):
        holds_to_the_reference(engine, soup(ALTERNATING[name], 1, generation), MOVES)


@on_engines(TILE_ENGINES)
@pytest.mark.slow
@pytest.mark.parametrize("name", ["two states", "Generations", "Investigator"])
def test_alternating_rules_run_on_every_board(engine, name):
    for shape in ["P71,50", "T70+3,50", "K70*,50", "K70,50*+1", "C70,50", "S69", "T0,50", "T5,3"]:
        holds_to_the_reference(engine, soup(f"{ALTERNATING[name]}:{shape}"), [1, 24, (-9, -9), 16])


@on_engines(ENGINES)
@pytest.mark.parametrize(
    "rule",
    slow_except(
        [
            *("LifeInvestigator", "B2-a/S12-kInvestigator", "B2/S34HInvestigator"),
            *("B13/S012VInvestigator", "B017/S0128Investigator", "W30", "B2-m3o/S2p3-o4mH"),
        ],
        "LifeInvestigator",
    ),
)
def test_investigator_wolfram_and_hexagonal_rules_agree_with_the_reference(engine, rule):
    holds_to_the_reference(engine, soup(rule), MOVES)


@on_engines(ENGINES)
def test_lone_balls_cross_empty_tiles_at_the_speed_of_light(engine):
    """There is one in each corner of a block, and they leave in the four directions."""
    balls = BALL.moved(20, 20) | BALL.moved(-21, 20) | BALL.moved(20, -21) | BALL.moved(-21, -21)
    twins = Twins(engine, balls, BILLIARD_BALLS)
    twins.step(96, *[1] * 20, 3, 3, 133, 64, 64)
    assert engine.bounds == Rect(-404, -404, 808, 808)


@on_engines(ENGINES)
@pytest.mark.parametrize("steps", [[1] * 6, [3] * 4], ids=str)
def test_cells_that_one_phase_leaves_alone_change_in_the_other(engine, steps):
    """Even generations change nothing, and odd ones move each lone cell into the next tile."""
    still = "M" + ",".join(map(str, range(16)))
    corners = BALL.moved(-1, -1) | BALL.moved(384, 384) | BALL.moved(-385, 384)
    Twins(engine, corners, f"{still}|{BILLIARD_BALLS}").step(*steps)


@on_engines(TILE_ENGINES)
@pytest.mark.parametrize("generation", slow_except([0, 1], 0))
def test_still_margolus_cells_sleep_until_an_edit_wakes_them(engine, generation, monkeypatch):
    monkeypatch.setattr(fragment_kernel, "_MIN_TILES_FOR_MIDDLE_PASSES", 0)
    walls = SQUARE.moved(-1, 0) | SQUARE.moved(127, 126) | SQUARE.moved(-200, 47)
    twins = Twins(engine, walls, BILLIARD_BALLS, generation)
    twins.step(32)
    assert engine.awake_count == 0 if isinstance(engine, CpuEngine) else is_asleep(engine)
    twins.flip(BALL.moved(-41 + generation, -40 + generation) | BALL.moved(100, 100))
    twins.step(64, 64)


def test_walls_sleep_while_a_ball_flies_on_in_a_few_tiles(new_cpu):
    walls = Pattern()
    for x in range(40):
        walls |= SQUARE.moved(100 * x + 1, -200)
    cpu = start(new_cpu(), walls | BALL, BILLIARD_BALLS)
    cpu.step(400)
    assert cpu.awake_count <= 9
    assert cpu.tile_count >= 40


@on_engines(["fragment", "compute"])
@pytest.mark.parametrize("rule", [random_margolus(2), ALTERNATING["Generations"]])
def test_a_pass_in_slices_keeps_its_phase(engine, rule, monkeypatch):
    monkeypatch.setattr(fragment_kernel, "_MIN_SLICE_TILES", 1)
    monkeypatch.setattr("glife.engine.gpu.compute_stepper._MIN_SLICE_JOBS", 1)
    cells = noise(Rect(-150, -20, 300, 40), 1)
    start(engine, cells, rule)
    reference = start(ReferenceEngine(), cells, rule)
    for generations in (1, 16, 1, 1, 16, 3):
        assert engine.advance(generations, 0) == 0
        for each in (engine, reference):
            each.flip(blocks_of(BALL.moved(0, 100 + each.generation)))  # This abandons the pass.
        goal = engine.generation + generations
        while engine.generation < goal:
            engine.advance(goal - engine.generation, 0)
        reference.step(generations)
        assert engine.read() == reference.read()


@pytest.mark.slow
@pytest.mark.parametrize("rule", [random_margolus(2), ALTERNATING["Generations"]])
def test_the_passes_of_large_grids_keep_their_phase(fragment, rule, monkeypatch):
    monkeypatch.setattr(fragment_kernel, "_MIN_TILES_FOR_MIDDLE_PASSES", 0)
    monkeypatch.setattr(fragment_kernel, "_MIN_TILES_TO_UNROLL", 0)
    holds_to_the_reference(fragment, soup(rule), [15, 6, 7])


def test_the_speed_limit_needs_both_halves_to_obey_it():
    rules = ["B3/S23|B36/S238", "B3/S23|B2/S23", "B3/S234|B3/S23", BILLIARD_BALLS]
    assert [obeys_speed_limit(Rule.parse(rule)) for rule in rules] == [True, False, False, False]


@pytest.mark.parametrize("seed", slow_except(range(3), 2))
def test_narrower_vectors_run_margolus_rules(narrow_cpu, seed):  # noqa: F811
    """Thin patterns are stepped in half a frame, at any height."""
    scene = noise(Rect(-100, -60, 60, 60), seed)
    for y in range(48):
        scene |= noise(Rect(48 * y, y, 6, 3), y, 0.7)
    Twins(narrow_cpu, scene, f"{random_margolus(seed)}:T5002,130").step(8, 3, 8)


@on_engines(ENGINES)
def test_a_change_of_rule_forgets_what_slept_or_was_cached(engine):
    twins = Twins(engine, noise(Rect(-20, -20, 40, 40), 1), BILLIARD_BALLS)
    for rule in (random_margolus(2), "B3/S23", BILLIARD_BALLS):
        twins.step(17)
        for each in (engine, twins.reference):
            each.configure(Rule.parse(rule), Topology())
        twins.step(16)


@on_engines(["hashlife"])
def test_hashlife_aligns_blocks_with_the_origin_wherever_a_tree_is_moved(engine):
    small = snapshot_of(replace(noise(Rect(0, 0, 5, 5), 3), rule=Rule.parse(CRITTERS)))
    for dx, dy in [(0, 0), (1, 0), (-3, -3), (2**45 + 1, -(2**33))]:
        moved = replace(small, cells=as_tree(small.cells).moved(dx, dy))
        holds_to_the_reference(engine, pattern_of(moved), [64, 1, 64, 64])


@on_engines(["hashlife"])
@pytest.mark.parametrize("generation", [0, 1])
def test_hashlife_sends_a_ball_a_trillion_cells(engine, generation):
    start(engine, BALL.moved(generation, generation), BILLIARD_BALLS, generation).step(10**12)
    assert engine.bounds == Rect(10**12 + generation, 10**12 + generation, 1, 1)


@on_engines(["hashlife"])
@pytest.mark.parametrize("rule", ["R5,C0,M1,S34..58,B34..45,NM", "R2,C3,S4,6-9,B7-8"])
def test_hashlife_refuses_a_long_range_rule_and_carries_on(engine, rule):
    twins = Twins(engine, GLIDER)
    with pytest.raises(InputError, match="HashLife cannot run the long-range rule"):
        start(engine, BALL, rule)
    with pytest.raises(InputError, match="HashLife cannot run the long-range rule"):
        engine.configure(Rule.parse(rule), Topology())
    twins.step(4)


@pytest.mark.slow
def test_the_margolus_shaders_are_valid_glsl(tmp_path):
    circuit = compile_rule(Rule.parse(random_margolus(2)))
    topology = Topology("torus", 6, 6)
    validate(tmp_path, ("step.vert", "step.frag"), circuit.defines(topology), 330)
    validate_compute(tmp_path, "step", two_state_defines(COMPUTE_SHAPES[0], circuit, topology))
