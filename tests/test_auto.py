"""`auto` moves the cells between engines, and nothing shows but the speed."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import Pattern, Rect, Universe
from glife.api import engine_of
from glife.core import Snapshot, parse_rule
from glife.engine import engine_for, iter_select_engine, selection_of
from glife.engine.cpu import CpuEngine
from glife.engine.gpu import GpuEngine
from glife.engine.hashlife import HashLifeEngine
from glife.engine.reference import ReferenceEngine
from glife.system import run_to_end
from tests.support import GLIDER, Twins, blinker_field, blocks_of, evolved, hobble, noise
from tests.test_engine import FAMILIES, SEEDS, random_rule
from tests.test_hashlife import RECTS

ENGINES = st.sampled_from(["gpu", "hashlife", "cpu", "auto"])


@pytest.mark.slow
@settings(max_examples=12)
@given(
    family=st.sampled_from(FAMILIES[:-1]),
    seed=SEEDS,
    moves=st.lists(
        st.tuples(ENGINES, st.integers(0, 40), st.none() | RECTS), min_size=2, max_size=5
    ),
)
def test_a_change_of_engine_at_any_moment_changes_no_cell(device, family, seed, moves):
    with contextlib.closing(engine_for(Snapshot(), device)) as engine:
        twins = Twins(engine, noise(Rect(-9, -9, 30, 30), seed), random_rule(family, seed))
        for name, count, edited in moves:
            run_to_end(iter_select_engine(engine, name))
            assert name in ("auto", engine.info.name)
            twins.step(count)
            if edited:
                twins.flip(noise(edited, count))


def test_the_cells_move_between_engines_with_edits_between(device):
    with contextlib.closing(engine_for(Snapshot(), device)) as engine:
        twins = Twins(engine, noise(Rect(-9, -9, 30, 30), 1))
        for seed, name in enumerate(["hashlife", "gpu", "cpu", "auto", "hashlife"]):
            run_to_end(iter_select_engine(engine, name))
            assert name in ("auto", engine.info.name)
            twins.step(9)
            twins.flip(noise(Rect(0, 0, 20, 20), seed))


@pytest.mark.parametrize("step", [1, 7, 64])
def test_the_faster_engine_takes_over_in_mid_run_every_way(device, eager, step, monkeypatch):
    monkeypatch.setattr("glife.engine.registry._is_software_renderer", lambda engine: False)
    with contextlib.closing(engine_for(Snapshot(), device)) as engine:
        twins = Twins(engine, noise(Rect(0, 0, 20, 20), 3))
        for fast in (HashLifeEngine, GpuEngine, CpuEngine, HashLifeEngine, CpuEngine, GpuEngine):
            with pytest.MonkeyPatch.context() as patch:
                for slow in {GpuEngine, HashLifeEngine, CpuEngine} - {fast}:
                    hobble(patch, slow)
                for _ in range(400):
                    twins.reference.step(engine.advance(step, 0.4))
                    twins.check()
                    if isinstance(engine.active, fast):
                        break
            assert isinstance(engine.active, fast)
            twins.flip(GLIDER)


def test_a_long_job_leaves_a_software_renderer_for_good_however_large(device, eager, monkeypatch):
    monkeypatch.setattr(device, "is_software", True)
    monkeypatch.setattr("glife.engine.autotune._MAX_COPIED_BYTES", 0)
    with contextlib.closing(engine_for(Snapshot(), device)) as engine:
        twins = Twins(engine, noise(Rect(0, 0, 20, 20), 3), "B3/S23:T40,40")
        hobble(monkeypatch, GpuEngine)
        twins.step(100)
        assert engine.info.name == "cpu"
        hobble(monkeypatch, CpuEngine)
        twins.step(8)
        engine.restore(engine.save())
        assert engine.info.name == "cpu"


@pytest.mark.parametrize(
    ("source", "generations", "first"),
    [
        ("acorn", 5000, "cpu"),
        ("acorn", 10**9, "hashlife"),
        (glife.soup(1200, 1200, seed=1), 10**9, "cpu"),
    ],
)
def test_the_likeliest_engine_is_tried_first(eager, monkeypatch, source, generations, first):
    hobble(monkeypatch, GpuEngine)
    with Universe(source) as universe:
        while universe.engine == "gpu":
            engine_of(universe).advance(generations, 0.4)
        assert universe.engine == first


def test_with_no_opengl_a_board_runs_on_the_processor(eager, monkeypatch):
    def no_opengl(*arguments):
        raise glife.NoGLError("there is no OpenGL")

    monkeypatch.setattr("glife.gl.Device.open", no_opengl)
    hobble(monkeypatch, ReferenceEngine)
    with Universe(GLIDER, rule="Life:T4000,4000") as large:
        assert large.engine == "cpu"
    with Universe(GLIDER, rule="Life:T40,40") as small:
        assert small.engine == "numpy"
        small.step(160)
        assert (small.engine, small.pattern().cells().tolist()) == ("cpu", GLIDER.cells().tolist())


def test_a_pinned_engine_is_never_left(eager, monkeypatch):
    hobble(monkeypatch, GpuEngine)
    with Universe(GLIDER, engine="gpu") as universe:
        universe.step(12)
        assert universe.engine == "gpu"


@pytest.mark.parametrize("rule", ["Life", "LifeHistory"])
def test_the_first_repeat_is_found_though_the_cells_change_engine(eager, monkeypatch, rule):
    hobble(monkeypatch, GpuEngine)
    generations = []
    with Universe("pentadecathlon", rule=f"{rule}:T40,40") as universe:
        repeat = glife.find_repeat(universe, 99, lambda: generations.append(universe.generation))
        assert (repeat, generations) == (glife.Repeat(0, 15), [*range(1, 16)])
        assert (universe.engine, selection_of(engine_of(universe))) == ("cpu", "auto")


@pytest.mark.parametrize(("generations", "last"), [(12, "gpu"), (1000, "cpu")])
def test_only_a_long_job_compiles_an_engine_that_is_not_cached(
    eager, monkeypatch, generations, last
):
    monkeypatch.setattr("glife.engine.registry._CpuEntry.is_cached", lambda *_: False)
    hobble(monkeypatch, GpuEngine)
    with Universe(GLIDER, rule="Life:T40,40") as universe:
        universe.step(generations)
        assert universe.engine == last


@pytest.mark.parametrize("suffix", ["", ":T40,40"])
def test_a_rule_that_the_active_engine_refuses_moves_the_cells(device, monkeypatch, suffix):
    usual = GpuEngine._choose_kernel
    refused, topology = parse_rule(f"B36/S23{suffix}")

    def choose_kernel(engine, rule, topology):
        if rule == refused:
            raise glife.CapacityError("too many transitions")
        return usual(engine, rule, topology)

    monkeypatch.setattr(GpuEngine, "_choose_kernel", choose_kernel)
    with contextlib.closing(engine_for(Snapshot(), device, "gpu", switchable=True)) as engine:
        twins = Twins(engine, noise(Rect(0, 0, 20, 20), 3), f"B3/S23{suffix}")
        with pytest.raises(glife.CapacityError, match="too many transitions"):
            engine.configure(refused, topology)
        run_to_end(iter_select_engine(engine, "auto"))
        for each in (engine, twins.reference):
            each.configure(refused, topology)
        twins.step(9)
        assert engine.rule == refused


def test_what_outgrows_the_gpus_budget_goes_on_as_a_tree():
    with Universe("block", rule="B1/S", memory="400K") as universe:
        universe.step(2**13 - 2)
        assert (universe.engine, universe.population) == ("hashlife", 2**27)


def test_a_huge_pattern_starts_as_a_tree_and_the_gpus_refusal_suggests_hashlife():
    with Universe(giant := blinker_field(30)) as universe:
        assert universe.engine == "hashlife"
        with pytest.raises(glife.CapacityError):
            run_to_end(iter_select_engine(engine_of(universe), "gpu"))
        universe.step(2)
        assert universe.pattern() == giant
        universe.reset(GLIDER)
        universe.step(5)
        assert universe.pattern() == evolved(GLIDER, 5)
    with pytest.raises(glife.CapacityError, match="hashlife"):
        Universe(giant, engine="gpu")


def test_a_large_pattern_starts_on_hashlife_only_if_it_repeats_itself():
    field, soup = Pattern(blocks_of(blinker_field(13))), glife.soup(8192, 8192, seed=1)
    with Universe(field) as regular, Universe(soup) as busy:
        assert (regular.engine, busy.engine) == ("hashlife", "gpu")


def test_a_trial_that_reaches_the_end_of_the_coordinates_stops_the_run_there(eager):
    with Universe(GLIDER.moved(2**50 - 10**7, 0)) as universe:
        with pytest.raises(glife.CapacityError, match=r"2\^50"):
            universe.step(10**18)
        assert (universe.engine, universe.bounds.right - 1) == ("hashlife", 2**50)
