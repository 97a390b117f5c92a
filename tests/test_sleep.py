"""Sleeping tiles must behave exactly as if they had been stepped."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import Pattern, Rect
from glife.core import parse_rule
from glife.engine.gpu.activity import earliest_arrival
from glife.engine.gpu.table import NEIGHBOUR_OFFSETS, TileTable, tiles_of_blocks
from glife.engine.reference import ReferenceEngine
from tests.support import GLIDER, Twins, noise, slow_except, start

MOLD = Pattern.parse("3b2o$2bo2bo$o2bobo$4bo$ob2o$bo!")
BLOCK = Pattern.parse("2o$2o!")
STEPS = st.lists(st.sampled_from([1, 2, 3, 4, 5, 8, 15, 16, 24, 64, 130]), min_size=3, max_size=7)


def is_asleep(gpu):
    """Return whether every tile sleeps, which is when a step of any length costs nothing."""
    generation = gpu.generation
    done = gpu.advance(2**40, 0)
    gpu.generation = generation
    return done == 2**40


@pytest.mark.parametrize(
    "name", slow_except(["blinker", "pulsar", "mold", "pentadecathlon"], "mold")
)
@settings(max_examples=15)
@given(
    dx=st.integers(-16, 2),
    dy=st.integers(-16, 2),
    steps=STEPS,
    board=st.sampled_from(["P0,0", "T256,256"]),
)
def test_oscillators_over_seams(gpu, name, dx, dy, steps, board):
    oscillator = (MOLD if name == "mold" else glife.load(name)).moved(dx, dy)
    Twins(gpu, oscillator | oscillator.moved(128, 40), f"B3/S23:{board}").step(*steps)


@pytest.mark.parametrize(
    "rule", slow_except(["B3/S23", "B3/S23:T200,150", "B3/S23:P200,150", "B026/S1"], "B3/S23")
)
def test_passes_of_two_and_four_as_big_grids_use(gpu, monkeypatch, rule):
    monkeypatch.setattr("glife.engine.gpu.fragment._MIN_TILES_FOR_MIDDLE_PASSES", 0)
    scene = (
        noise(Rect(70, 50, 30, 25), 1) | MOLD.moved(-3, -3) | glife.load("pulsar").moved(-70, -6)
    )
    twins = Twins(gpu, scene, rule)
    gpu.precompile(15)
    twins.step(2, 2, 2, 4, 4, 4, 15, 2, 3, 4, 6, 7)


def test_sleepers_cost_nothing_and_keep_their_phase(gpu):
    ash = glife.load("blinker").moved(-1, 0) | MOLD.moved(125, 125) | BLOCK.moved(-129, -1)
    twins = Twins(gpu, ash)
    twins.step(16)
    assert is_asleep(gpu)
    gpu.step(10**15 + 3)
    twins.reference.step(3)
    assert gpu.read() == twins.reference.read()


@settings(max_examples=12)
@given(seed=st.integers(0, 999), offset=st.integers(-12, 12), steps=STEPS)
def test_a_glider_wakes_old_ash(gpu, seed, offset, steps):
    ash = Pattern()
    for index, (x, y) in enumerate([(-1, -1), (5, 6), (-8, 4), (4, -9), (12, 12)]):
        ash |= (glife.load("blinker") if seed >> index & 1 else BLOCK).moved(x, y)
    twins = Twins(gpu, ash | GLIDER.moved(-200 + offset, -200))
    twins.step(704, *steps, 128)


@pytest.mark.parametrize("x", [0, 64, 126, 127])
def test_an_edit_wakes_a_sleeping_tile_and_its_neighbours(gpu, x):
    twins = Twins(gpu, BLOCK.moved(x, 126) | BLOCK.moved(x + 3, 129))
    twins.step(64)
    assert is_asleep(gpu)
    twins.flip(noise(Rect(x - 3, 124, 4, 4), x, 0.6))
    twins.step(8, 64)


def test_an_edit_that_undoes_the_last_pass(gpu):
    twins = Twins(gpu, GLIDER.moved(125, 125))
    twins.step(8)
    twins.flip(GLIDER.moved(125, 125) ^ GLIDER.moved(127, 127))
    twins.step(8, 8)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("B3/S23", "B2/S"),
        pytest.param("B36/S23", "B36/S24", marks=pytest.mark.slow),
        ("B3/S23:P256,256", "B3/S23:T256,256"),
    ],
)
def test_a_change_of_rule_or_board_wakes_everything(gpu, before, after):
    """The last two keep the length of a pass, whose change would wake everything anyway."""
    twins = Twins(gpu, BLOCK.moved(126, 60) | BLOCK.moved(-128, 61), before)
    twins.step(64)
    assert is_asleep(gpu)
    for engine in (gpu, twins.reference):
        engine.configure(*parse_rule(after)[:2])
    twins.step(16)
    assert Pattern(gpu.read()) != BLOCK.moved(126, 60) | BLOCK.moved(-128, 61)


@pytest.mark.slow
@settings(max_examples=60)
@given(
    seed=st.integers(0, 999),
    corner=st.tuples(st.integers(-70, 130), st.integers(-70, 130)),
    size=st.tuples(st.sampled_from([1, 3, 8, 70]), st.sampled_from([1, 3, 8, 70])),
    density=st.sampled_from([0.5, 1]),
    rule=st.sampled_from(["B3/S23", "B345678/S0123678", "B3/S012345678", "B2/S"]),
)
def test_the_fastest_growth_finds_its_tiles_awake(gpu, seed, corner, size, density, rule):
    """A line's sides grow at the speed of light, and the second rule keeps to the very limit."""
    Twins(gpu, noise(Rect(*corner, *size), seed, density), rule).step(64, 128)


@pytest.mark.parametrize("turns", range(4))
def test_the_speed_limit_is_never_late_and_spares_tiles_round_a_glider(fragment, turns):
    gpu, rule = fragment, "B345678/S0123678"
    for x, y in [(100, 60), (118, 118), (110, 124), (64, 90)]:
        seed = noise(Rect(x, y, 4, 4), x, 0.8)
        seed = Pattern.from_array(np.rot90(seed.to_array(Rect(0, 0, 128, 128)), turns))
        table = TileTable(2, tracks_neighbours=True)
        table.add(np.zeros(1, complex))
        box = seed.bounds
        table.live_box[table.slots] = box.x, box.y, box.right - 1, box.bottom - 1
        reference = start(ReferenceEngine(), seed, rule)
        keys = np.delete(NEIGHBOUR_OFFSETS, 4)
        earliest = earliest_arrival(table, keys, table.find(keys), 64)
        for generation in range(1, 65):
            reference.step(1)
            reached = tiles_of_blocks(reference.read().keys)[0]
            assert (earliest[np.isin(keys, reached)] <= generation).all()
    start(gpu, GLIDER.rotated(90 * turns).moved(62, 45)).step(64)
    assert gpu.tile_counts.in_use == 1
