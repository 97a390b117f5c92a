"""Every engine counts each generation as the reference does, asleep or awake."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import CapacityError, Pattern, Rect, Topology, Universe
from glife.api import engine_of, snapshot_of
from glife.engine import (
    PopulationLog,
    allocate_counts,
    engine_names,
    iter_select_engine,
    machine_code,
)
from glife.engine.cpu import loading
from glife.engine.gpu.kernels import COMPUTE_SHAPES
from glife.engine.hashlife import HashLifeEngine
from glife.engine.machine_code import host_processor
from glife.system import run_to_end
from tests.batches.support import (
    LONG_RANGE,
    LOOKED_UP,
    MARGOLUS,
    MORE_STATES,
    TWO_STATES,
    reference_run,
)
from tests.states.samples import board
from tests.support import GLIDER, blinker_field, blocks_of, hobble, noise, slow_except
from tests.test_engine import BOARDS, SEEDS, SIDES

BEACON = Pattern.parse("2o$2o$2b2o$2b2o!")
# Both grow and shrink, so in some phases they reach into a tile that is otherwise empty.
FIGURE_EIGHT = Pattern.parse("3o$3o$3o$3b3o$3b3o$3b3o!")
TOAD = Pattern.parse("b3o$3o!")


@pytest.fixture(params=["cpu", "fragment", "compute"])
def engine(request, new_cpu):
    return new_cpu() if request.param == "cpu" else request.getfixturevalue(request.param)


def check(engine, *runs, seconds=None):
    """Count each run of (generations, every) in turn, and compare it with the reference."""
    for generations, every in runs:
        reference, expected = reference_run(engine.save(), generations)
        log = PopulationLog(engine.generation, every, allocate_counts(1, generations, every)[0])
        if seconds:
            log.record(engine.generation, engine.population)
            while left := log.last_generation - engine.generation:
                engine.advance_counting(left, seconds, log)
        else:
            engine.step_counting(generations, log)
        assert log.counts.tolist() == expected[::every]
        assert (engine.generation, engine.read()) == (reference.generation, reference.read())


def load(engine, pattern):
    snapshot = snapshot_of(pattern)
    engine.restore(snapshot.clipped(snapshot.topology.rect))
    return engine


@pytest.mark.parametrize("name", [None, *engine_names()])
def test_it_steps_and_counts(name):
    with Universe("r-pentomino", engine=name) as universe:
        _, expected = reference_run(engine_of(universe).save(), 70)
        counts = universe.populations(40)
        assert (counts.dtype, counts.tolist()) == (np.int64, expected[:41])
        assert universe.populations(0).tolist() == [expected[40]]
        assert universe.populations(27, every=10).tolist() == expected[40:61:10]
        assert (universe.generation, universe.population) == (67, expected[67])
        universe.reset(Pattern())
        assert universe.populations(50).tolist() == [0] * 51


def test_distant_counts_let_hashlife_jump():
    with Universe("gosper-glider-gun") as universe:
        counts = universe.populations(3 * 10**12, every=3 * 10**11)
    assert counts.tolist() == [36 + 5 * 10**10 * sample for sample in range(11)]


def test_a_population_too_large_for_the_array_is_refused():
    with Universe(blinker_field(40)) as universe, pytest.raises(CapacityError, match="int64"):
        universe.populations(2)


@pytest.mark.parametrize("edges", slow_except([*BOARDS], "dead", "shifted klein down"))
def test_any_board(engine, edges):
    @settings(max_examples=3)
    @given(width=SIDES, height=SIDES, seed=SEEDS, every=st.sampled_from([1, 1, 5]))
    def run(width, height, seed, every):
        suffix = BOARDS[edges].format(w=width, h=height, s=seed % 5)
        soup = replace(noise(Rect(-140, -140, 280, 280), seed), topology=suffix)
        check(load(engine, soup), (43, every))

    run()


@pytest.mark.parametrize(
    "rule",
    slow_except([*TWO_STATES, *MARGOLUS, *MORE_STATES, *LOOKED_UP, *LONG_RANGE], "B026/S1"),
)
def test_any_rule(engine, rule):
    check(load(engine, board(rule)), (21, 1), (18, 3))


@pytest.mark.parametrize("rule", slow_except([*MORE_STATES, *LOOKED_UP], "345/2/4"))
def test_more_states_across_a_join(engine, rule):
    check(load(engine, board(f"{rule}:T70,50")), (24, 1))


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["345/2/4:P70,50", "LifeHistory:P70,50", "2/13/256:P70,50"])
def test_more_states_at_dead_edges_in_an_unrolled_pass(engine, monkeypatch, rule):
    monkeypatch.setattr("glife.engine.gpu.fragment._MIN_TILES_TO_UNROLL", 1)
    check(load(engine, board(rule)), (24, 1))


def oscillators_beside_tiles():
    scene = Pattern()
    for place, corner in enumerate([*range(-9, 3), *range(39, 50)]):
        for row, oscillator in enumerate([FIGURE_EIGHT, TOAD, BEACON]):
            scene |= oscillator.moved(768 * place + 20, 768 * row + corner)
    return scene


def test_oscillators_are_counted_while_they_sleep(engine, device):
    check(load(engine, oscillators_beside_tiles()), (64, 1))
    if engine.info.name == "gpu" and not device.can_compute:
        pytest.skip("below OpenGL 4.3 the GPU engine steps each generation that is counted")
    start = engine.save()
    _, cycle = reference_run(start, 7)
    log = PopulationLog(engine.generation, 3, allocate_counts(1, 10**6, 3)[0])
    engine.step_counting(10**6, log)
    assert np.array_equal(log.counts, np.resize(cycle, 10**6 + 1)[::3])


@pytest.mark.slow
def test_a_long_range_oscillator_is_counted_while_it_sleeps(new_cpu):
    life = "R1,C2,S2-3,B3,NW111101111"  # Life, spelt so that it is a long-range rule.
    check(load(new_cpu(), replace(BEACON | TOAD.moved(45, 45), rule=life)), (101, 1), (3000, 7))


def test_sleepers_still_count_while_tiles_come_and_go(engine):
    gliders = [GLIDER.moved(300 * place, 2500) for place in range(40)]
    load(engine, functools.reduce(Pattern.__or__, gliders, oscillators_beside_tiles()))
    _, cycle = reference_run(engine.save(), 7)
    log = PopulationLog(0, 1, allocate_counts(1, 2000, 1)[0])
    engine.step_counting(2000, log)
    assert np.array_equal(log.counts, np.resize(cycle, 2001))


def test_a_notebooks_universe_counts_too(own_home):
    _, expected = reference_run(snapshot_of(glife.load("r-pentomino")), 23)
    with glife.widget("r-pentomino").universe as universe:
        assert universe.populations(23, every=5).tolist() == expected[::5]
        assert universe.generation == 23
        universe.reset(np.asarray(BEACON))
        assert universe.populations(2).tolist() == [8, 6, 8]


def test_counts_survive_edits_and_plain_steps(engine):
    check(load(engine, BEACON | FIGURE_EIGHT.moved(300, 0)), (32, 1))
    engine.flip(blocks_of(TOAD.moved(-200, 0) | BEACON))
    check(engine, (32, 1))
    engine.flip(blocks_of(Pattern.parse("2o!").moved(600, 0) | FIGURE_EIGHT.moved(300, 0)))
    engine.step(32)
    check(engine, (32, 1), (5, 1), (3, 1), (32, 2))


@pytest.mark.slow
def test_counts_survive_the_growth_of_the_store(engine):
    """The sparks spread at the speed of light, each to some more tiles."""
    sparks = np.array([(400 * x + 63, 400 * y + 70) for x in range(20) for y in range(20)])
    load(engine, replace(Pattern.from_cells(sparks), rule="B1/S"))
    _, one = reference_run(snapshot_of(replace(Pattern.parse("o!"), rule="B1/S")), 96)
    log = PopulationLog(0, 1, allocate_counts(1, 96, 1)[0])
    engine.step_counting(96, log)
    assert log.counts.tolist() == [400 * count for count in one]


def test_a_pass_in_slices_is_counted_once(engine, monkeypatch):
    monkeypatch.setattr("glife.engine.gpu.fragment._MIN_SLICE_TILES", 2)
    monkeypatch.setattr("glife.engine.gpu.compute_stepper._MIN_SLICE_JOBS", 1)
    load(engine, noise(Rect(-200, -150, 400, 300), 1)).precompile(32)
    engine.advance(32, 1e-9)  # This may leave an uncounted pass unfinished.
    check(engine, (32, 1), seconds=1e-9)
    abandoned = PopulationLog(engine.generation, 1, allocate_counts(1, 32, 1)[0])
    for _ in range(2):
        engine.advance_counting(16, 1e-9, abandoned)
    check(engine, (32, 1), seconds=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("shape", COMPUTE_SHAPES[1:], ids=str)
def test_every_shape_of_the_compute_kernel(compute, new_engine, shape):
    soup = replace(noise(Rect(-200, -150, 400, 300), 1), topology=Topology("torus", 400, 300))
    check(load(new_engine(shape), soup), (37, 1))


@pytest.mark.parametrize("lacking", ["avx512", "avx"])
def test_narrower_vectors(monkeypatch, new_cpu, lacking):
    host = host_processor()
    features = [f"-{each[1:]}" if lacking in each else each for each in host.features.split(",")]
    narrow = host._replace(features=",".join(features))
    monkeypatch.setattr(machine_code, "host_processor", lambda: narrow)
    monkeypatch.setattr(loading, "_kernel_compiler", functools.cache(loading._KernelCompiler))
    gliders = [GLIDER.moved(100 * y, y) for y in range(48)]
    full = Pattern.from_array(np.ones((150, 150)), 0, 100)
    scene = replace(functools.reduce(Pattern.__or__, gliders, full), rule="B3/S238")
    check(load(new_cpu(), scene), (24, 1))


def test_counts_go_on_when_auto_leaves_hashlife(eager, monkeypatch):
    hobble(monkeypatch, HashLifeEngine)
    with Universe("r-pentomino", engine="cpu") as pinned, Universe("r-pentomino") as universe:
        for name in ("hashlife", "auto"):
            run_to_end(iter_select_engine(engine_of(universe), name))
        while universe.engine == "hashlife":
            assert universe.generation < 2000, "the cells never moved"
            assert np.array_equal(universe.populations(200), pinned.populations(200))
