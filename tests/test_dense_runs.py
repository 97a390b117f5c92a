"""The compute kernel with dense runs forced on, forced off, and changing over by itself."""

import math
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import glife
from glife import Pattern, Rect
from glife.engine.gpu.kernels import COMPUTE_SHAPES
from glife.engine.gpu.store import TILE_BYTES
from tests.states.samples import board
from tests.states.test_engines import holds_to_the_reference
from tests.support import GLIDER, Twins, evolved, noise, slow_except, start, step_until_ctrl_c
from tests.test_engine import BOARDS, FAMILIES, board_noise, random_rule
from tests.test_scheduling import (
    HORIZONTAL_SHIPS,
    MOON,
    NO_DEADLINE,
    VERTICAL_SHIPS,
    change_board,
    cut_off_and_widen_again,
)
from tests.test_sleep import is_asleep

DENSE_FRACTIONS = {"on": 0.0, "off": math.inf, "changing": 0.3}


def with_dense_fraction(fraction, shape=COMPUTE_SHAPES[0]):
    return replace(shape, dense_fraction=fraction, rate=2e10)


@pytest.fixture(params=slow_except(DENSE_FRACTIONS, "changing"))
def mode(request):
    return request.param


@pytest.fixture
def engine(new_engine, mode):
    return new_engine(with_dense_fraction(DENSE_FRACTIONS[mode]))


@pytest.fixture
def dense(new_engine):
    """An engine that makes a dense run wherever it can."""
    return new_engine(with_dense_fraction(0.0))


def ran_as_forced(engine, mode):
    """Return whether the engine made dense passes just if its mode forces them."""
    return mode == "changing" or (engine.pass_counts.dense > 0) == (mode == "on")


@pytest.mark.parametrize(
    "suffix", slow_except(["", ":P80000,1300", ":T80000,1100", ":T1100,0"], ":T1100,0")
)
def test_light_outruns_the_margin(engine, mode, suffix):
    start(engine, VERTICAL_SHIPS | HORIZONTAL_SHIPS, f"B2/S{suffix}")
    assert engine.advance(800, NO_DEADLINE) == 800
    # The reference is quick only where a board is endless, so give each pair just its own edges.
    expected, width = Pattern(), engine.topology.width % 80000
    for ships, sides in (
        (VERTICAL_SHIPS, {"width": 0}),
        (HORIZONTAL_SHIPS, {"width": width, "height": 0}),
    ):
        topology = replace(engine.topology, **sides)
        expected |= evolved(replace(ships, rule=engine.rule, topology=topology), 800)
    assert Pattern(engine.read()) == expected
    assert ran_as_forced(engine, mode)


def test_an_explosion_outruns_a_margin_of_one_tile(engine, mode, monkeypatch):
    monkeypatch.setattr("glife.engine.gpu.compute_margin.MARGIN_TILES", 1)
    Twins(engine, noise(Rect(120, 120, 6, 6), 1), "B2/S").step(400)
    assert (engine.pass_counts.dense > 0) == (mode != "off")


@pytest.mark.parametrize("top", slow_except([1, 12, 15, 16, 111, 127], 1, 16))
def test_a_run_is_as_long_as_a_margin_of_one_tile_allows_and_no_longer(dense, monkeypatch, top):
    monkeypatch.setattr("glife.engine.gpu.compute_margin.MARGIN_TILES", 1)
    Twins(dense, MOON.moved(60, top), "B2/S").step(512)
    assert dense.pass_counts.dense >= 7


@pytest.mark.parametrize("from_edge", slow_except([20, 100, 140, 600], 20))
def test_a_run_stops_short_of_a_missing_tile_across_a_join(dense, monkeypatch, from_edge):
    """The top edge cuts its tiles 10 cells deep, so light from the next row is soon across."""
    monkeypatch.setattr("glife.engine.gpu.compute_margin.MARGIN_TILES", 1)
    height = 2 * (20 * 128 + 10)
    moon = MOON.moved(60, from_edge - height // 2)
    start(dense, moon, f"B2/S:T0,{height}").step(1024)
    assert Pattern(dense.read()) == moon.moved(0, height - 1024)
    assert dense.pass_counts.dense


@pytest.mark.slow
def test_a_soup_falls_asleep_and_an_edit_wakes_it(engine, mode):
    places = 128 * np.mgrid[-4:4, -4:4].reshape(2, -1).T[:, None] + 60
    diehards = Pattern.from_cells((places + glife.load("diehard").cells()).reshape(-1, 2))
    blocks = Pattern.from_cells((places + Pattern.parse("2o$2o!").cells() + 50).reshape(-1, 2))
    twins = Twins(engine, diehards | blocks | GLIDER.moved(-10, 90), "B3/S23:T1024,1024")
    twins.step(256)
    busy = replace(engine.pass_counts)
    twins.step(144)
    assert (busy.dense > 0) == (mode != "off")
    assert (engine.pass_counts.dense > busy.dense) == (mode == "on")
    twins.flip(Pattern(engine.read()) ^ blocks)
    twins.step(160)
    assert is_asleep(engine)
    twins.flip(diehards)
    sleeping = replace(engine.pass_counts)
    twins.step(112, 160)
    assert (engine.pass_counts.dense > sleeping.dense) == (mode != "off")
    assert is_asleep(engine)


def test_a_real_soup_settles(engine, mode):
    twins = Twins(engine, noise(Rect(-32, -32, 64, 64), 2), "B3/S23:P64,64")
    twins.step(2400)
    assert is_asleep(engine)
    assert ran_as_forced(engine, mode)


@pytest.mark.parametrize("suffix", slow_except(["", ":T700,600"], ":T700,600"))
def test_edits_in_mid_run(engine, mode, suffix):
    twins = Twins(engine, noise(Rect(-300, -280, 600, 560), 1), f"B3/S23{suffix}")
    for seed, corner in enumerate([(0, 0), (320, -300), (900, 40), (-351, 250)]):
        twins.step(48 + seed)
        twins.flip(noise(Rect(*corner, 50, 50), seed))
    twins.step(160)
    assert ran_as_forced(engine, mode)


@pytest.mark.slow
@pytest.mark.parametrize("tiles", [40, 70])
@pytest.mark.parametrize("rule", ["B2/S", "B2/S:T900,20000"])
def test_growth_stops_whole_at_the_budget(new_engine, mode, rule, tiles):
    engine = new_engine(with_dense_fraction(DENSE_FRACTIONS[mode]), memory=tiles * TILE_BYTES)
    seed = noise(Rect(400, 60, 6, 6), 1)
    start(engine, seed, rule)
    with pytest.raises(glife.CapacityError, match=r"stopped at generation \d+.*memory budget"):
        engine.step(2000)
    assert engine.generation >= 32
    topology = replace(engine.topology, height=0)
    expected = evolved(replace(seed, rule=engine.rule, topology=topology), engine.generation)
    assert Pattern(engine.read()) == expected


def test_a_budget_too_tight_for_dense_runs_still_has_long_batches(new_engine, monkeypatch):
    engine, batches = new_engine(with_dense_fraction(0.0), memory=12 * TILE_BYTES), []
    blinkers = Pattern.parse("2bo4bo$2ob4ob2o$2bo4bo!").moved(60, 60)  # The pentadecathlon.
    start(engine, blinkers).step(16)
    advance = engine._stepper.advance
    monkeypatch.setattr(
        engine._stepper, "advance", lambda *how: batches.append(how) or advance(*how)
    )
    assert engine.advance(15 * 16 * 4, NO_DEADLINE) == 15 * 16 * 4
    assert Pattern(engine.read()) == evolved(blinkers, 1)
    assert len(batches) == 1


@pytest.mark.parametrize("call", [2, 9, 30])
def test_ctrl_c_in_mid_run_leaves_a_whole_generation(engine, call):
    twins = Twins(engine, noise(Rect(-90, -90, 180, 180), 3), "B3/S23:T200,200")
    step_until_ctrl_c(engine, call)
    twins.reference.step(engine.generation)
    twins.check()
    twins.step(40)


@pytest.mark.parametrize("suffix", slow_except(BOARDS.values(), BOARDS["shifted across"]))
def test_every_board_has_dense_runs(dense, suffix):
    for width, height in [(270, 130), (20, 33), (3, 5)]:
        rule = "B3/S23:" + suffix.format(w=width, h=height, s=7)
        before = dense.pass_counts.dense
        Twins(dense, board_noise(rule, 1), rule).step(160, 35)
        assert dense.pass_counts.dense > before


@pytest.mark.parametrize("family", slow_except(FAMILIES, "B0"))
def test_every_family_has_dense_runs(dense, family):
    for suffix in ("", ":K130*,34"):
        rule, before = random_rule(family, len(family)) + suffix, dense.pass_counts.dense
        Twins(dense, noise(Rect(-20, -15, 40, 30), 1), rule, generation=1).step(67, 32)
        assert dense.pass_counts.dense > before


@pytest.mark.parametrize("shape", [COMPUTE_SHAPES[0], COMPUTE_SHAPES[-1]], ids=["short", "tall"])
@pytest.mark.parametrize(
    "rule",
    slow_except(["345/2/4", "QuadLife:P70,50", "B026/S1History:T70,50", "Walked"], "345/2/4"),
)
def test_more_states_have_dense_runs_in_segments_of_both_heights(new_engine, shape, rule):
    engine = new_engine(with_dense_fraction(0.0, shape))
    holds_to_the_reference(engine, board(rule), [40, (-20, -20), 19])
    assert engine.pass_counts.dense


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["", ":T2048,2048", ":P2048,2048"])
def test_most_passes_over_fresh_soup_are_dense(new_engine, suffix):
    engine = new_engine(with_dense_fraction(0.5))
    start(engine, noise(Rect(-1024, -1024, 2048, 2048), 1), f"B3/S23{suffix}")
    assert engine.advance(1024, NO_DEADLINE) == 1024
    assert engine.pass_counts.dense >= 0.85 * engine.pass_counts.all == 0.85 * 64


def test_jobs_are_numbered_and_listed_in_the_order_of_the_pool(new_engine, device):
    engine = new_engine(with_dense_fraction(math.inf))
    start(engine, noise(Rect(0, 0, 2000, 1500), 1) | GLIDER.moved(-9000, 4000)).step(64)
    engine.flip(glife.api.snapshot_of(GLIDER.moved(0, -7000)).cells)
    engine.step(64)
    report = engine._stepper._last_report
    with device, engine._store.bound_tables() as tables:
        jobs, listed = (
            np.frombuffer(storage.read(storage.buffer.size), np.int32)
            for storage in (tables._jobs, tables._flag_list)
        )
    own = jobs.reshape(-1, 24)[1 : report.all_jobs + 1, 16:20]
    first_slots = own[np.arange(len(own)), (own != 0).argmax(axis=1)]
    assert (np.diff(first_slots) > 0).all()
    assert (np.diff(listed[: report.awake_jobs]) > 0).all()
    assert 48 < report.awake_jobs < report.all_jobs


@pytest.mark.parametrize("kind", slow_except(["plane", "torus"], "torus"))
def test_cells_that_a_smaller_board_cut_off_never_come_back(engine, kind):
    cut_off_and_widen_again(engine, kind)


@pytest.mark.slow
def test_tiles_off_the_board_do_not_make_up_for_missing_ones(dense):
    """The board is 12 tiles a side. It has 9 of them, and 135 more lie off it."""
    near = [(128 * x, 128 * y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    marks = Pattern.from_cells(near + [(128 * x, 0) for x in range(20, 155)])
    twins = Twins(dense, MOON.moved(60, 60), "B2/S")
    twins.flip(marks)
    twins.flip(marks)
    for each in (dense, twins.reference):
        each.configure(dense.rule, glife.Topology("plane", 1536, 1536))
    dense.precompile(16)
    assert (dense.tile_counts.in_use, dense._stepper._max_dense_run_passes(16)) == (
        12 * 12,
        128 // 16,
    )
    twins.step(512)


def test_a_joined_board_whose_only_tile_is_off_it_runs(engine):
    twins = Twins(engine, GLIDER.moved(140, 10))
    change_board(twins, glife.Topology.parse("T9,9+2"))
    twins.step(20)


@pytest.mark.parametrize("seed", slow_except(range(4), 0))
def test_steps_edits_and_changes_of_board_in_any_order(engine, seed):
    random = Random(seed)

    def soup():
        corner = random.randint(-400, 300), random.randint(-300, 200)
        return noise(Rect(*corner, random.randint(1, 250), random.randint(1, 200)), seed)

    twins = Twins(engine, soup())
    for action in random.choices(["step", "advance", "edit", "board", "plane"], k=20):
        if action == "step":
            twins.step(random.choice([1, 3, 16, 17, 48, 150]))
        elif action == "advance":
            twins.reference.step(engine.advance(64, random.choice([1e-5, 1e-2])))
        elif action == "edit":
            twins.flip(soup())
        elif action == "board":
            width, height = random.choices([9, 130, 256, 700], k=2)
            suffix = random.choice([*BOARDS.values()]).format(w=width, h=height, s=7)
            change_board(twins, glife.Topology.parse(suffix))
        else:
            change_board(twins, glife.Topology())
        twins.check()
