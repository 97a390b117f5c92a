"""HashLife against the reference, cell for cell and in place, and against bgolly."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import Rect, Rule, Universe
from glife.api import snapshot_of
from glife.engine.hashlife import HashLifeEngine
from glife.engine.hashlife.jump import Jump
from tests.support import (
    GLIDER,
    GOLLYS_FOLDER,
    ROOT,
    Twins,
    blinker_field,
    evolved,
    noise,
    slow_except,
    start,
)
from tests.test_engine import FAMILIES, SEEDS, random_rule

PLACES = st.integers(-90, 90)
RECTS = st.builds(Rect, PLACES, PLACES, st.integers(1, 70), st.integers(1, 70))
TIGHT_BUDGET = 250_000  # A budget in bytes that forces garbage collection.


@pytest.mark.parametrize("family", slow_except(FAMILIES, "life-like", "B0", "hexagonal"))
@settings(max_examples=8)
@given(seed=SEEDS, moves=st.lists(st.integers(0, 70) | RECTS, min_size=2, max_size=5))
def test_any_rule_and_any_count_with_edits_between(family, seed, moves):
    first = noise(Rect(-20, -13, 37, 30), seed)
    twins = Twins(HashLifeEngine(), first, random_rule(family, seed), generation=seed % 3)
    for move in moves:
        if isinstance(move, Rect):
            twins.flip(noise(move, seed))
        else:
            twins.step(move)


def test_an_isotropic_rule_is_compiled_from_its_table():
    Twins(HashLifeEngine(), noise(Rect(-20, -13, 37, 30), 1), "B2-a/S12").step(1, 20)


@pytest.mark.parametrize("rule", slow_except(["B3/S23", "B36/S23", "B0123478/S01234678"], "B3/S23"))
@settings(max_examples=3)
@given(seed=SEEDS, counts=st.lists(st.integers(40, 130), min_size=3, max_size=3))
def test_a_budget_that_forces_collection_changes_nothing_and_keeps_what_was_saved(
    rule, seed, counts
):
    twins = Twins(
        engine := HashLifeEngine(TIGHT_BUDGET),
        noise(Rect(-90, -90, 180, 180), seed),
        rule,
    )
    saved = []
    for count in counts:
        twins.step(count, 1, 2, 3)
        saved.append((engine.save(), twins.reference.save()))
        twins.flip(noise(Rect(0, 0, 99, 99), count))
    assert engine._store.collections
    assert engine.nbytes <= 1.1 * engine.info.budget
    for ours, theirs in saved:
        assert ours == theirs
    engine.restore(saved[0][0])
    twins.reference.restore(saved[0][1])
    twins.step(33)


def test_a_change_of_rule_uses_no_result_cached_under_the_last():
    twins = Twins(HashLifeEngine(), noise(Rect(0, 0, 60, 60), 1))
    first = twins.engine.save()
    for name in ("Life", "HighLife", "B026/S1", "Life"):
        for engine in (twins.engine, twins.reference):
            engine.restore(first)
            engine.configure(Rule.parse(name), first.topology)
        twins.step(64)


@given(st.integers(0, 2**51), st.integers(0, 10**40))
@settings(max_examples=20)
def test_jumps_of_any_length(far, longer):
    with Universe(GLIDER, engine="hashlife") as universe:
        universe.step(far)
        assert universe.pattern() == evolved(GLIDER, far % 4).moved(far // 4, far // 4)
        universe.reset(gun := glife.load("pentadecathlon"))
        universe.step(longer)
        assert (universe.generation, universe.pattern()) == (longer, evolved(gun, longer % 15))


def test_advanced_leaves_the_pattern_as_it_was_and_keeps_its_name():
    later = (acorn := glife.load("acorn")).advanced(10**9)
    assert (later.population, later.generation, later.name) == (633, 10**9, acorn.name)
    assert (acorn.population, acorn.advanced(9)) == (7, evolved(acorn, 9))
    with pytest.raises(glife.InputError, match="generations"):
        acorn.advanced(-1)


def test_populations_past_64_bits_are_exact_through_edits_and_steps():
    with Universe(blinker_field(48)) as universe:
        universe.step(10**30 + 1)
        universe.write([[1, 1], [1, 1]], 2**49, 0)
        universe.step(7)
        assert (universe.engine, universe.population) == ("hashlife", 3 * 4**45 + 4)


def test_the_end_of_the_coordinates_stops_it_on_a_whole_generation():
    with Universe(GLIDER, engine="hashlife") as universe:
        with pytest.raises(glife.CapacityError, match=r"stopped at generation .*2\^50"):
            universe.step(2**60)
        far = universe.generation
        assert max(universe.bounds.right, universe.bounds.bottom) - 1 == 2**50
        assert universe.pattern() == evolved(GLIDER, far % 4).moved(far // 4, far // 4)


def test_growth_past_the_budget_stops_on_a_whole_generation():
    engine = start(HashLifeEngine(TIGHT_BUDGET), seed := noise(Rect(0, 0, 300, 300), 1), "B2/S")
    with pytest.raises(glife.CapacityError, match="raise --memory"):
        engine.step(10**6)
    with Universe(seed, rule="B2/S", engine="gpu") as oracle:
        oracle.step(engine.generation)
        assert engine.save().cells == snapshot_of(oracle.pattern()).cells


@pytest.mark.parametrize("how", ["left", "interrupted"])
def test_a_jump_that_is_abandoned_leaves_a_whole_generation(monkeypatch, how):
    engine = start(HashLifeEngine(), soup := noise(Rect(0, 0, 700, 700), 1))
    engine.step(64)
    monkeypatch.setattr("glife.engine.hashlife.team._NODES_PER_SLICE", 10)
    monkeypatch.setattr("glife.engine.hashlife.team._NODES_PER_LONE_SLICE", 10)
    monkeypatch.setattr("glife.engine.hashlife.engine._BACKGROUND_SECONDS", 0)
    assert engine.advance(10**6, 0) == 0
    if how == "interrupted":

        def interrupt(*arguments):
            usual(arguments[0], 0, 0)
            raise KeyboardInterrupt

        usual = Jump.run
        monkeypatch.setattr(Jump, "run", interrupt)
        with pytest.raises(KeyboardInterrupt):
            engine.step(10**6)
    monkeypatch.undo()
    engine.step(5)
    with Universe(soup, engine="gpu") as oracle:
        oracle.step(69)
        assert (engine.generation, engine.save().cells) == (69, snapshot_of(oracle.pattern()).cells)


def test_a_bounded_board_stays_on_the_gpu(command):
    said = command("run glider --size 20x20 -g 80 --engine hashlife --json")
    assert (json.loads(said.out)["engine"], "infinite plane" in said.err) == ("gpu", True)


@pytest.mark.slow
def test_it_works_where_no_cache_can_be_written_and_answers_while_it_compiles(scratch):
    shutil.copytree(ROOT / "glife", "glife", ignore=shutil.ignore_patterns("__pycache__"))
    (scratch / "glife/engine/hashlife/__pycache__").touch()  # No folder can be made here.
    (scratch / "home").touch()
    program = """if True:
        import glife
        from glife.api import engine_of
        universe = glife.Universe(glife.Pattern.parse("bo$2bo$3o!"), engine="hashlife")
        answers = 0
        while not engine_of(universe).advance(4, 0.01):
            answers += universe.population == 5
        print(glife.__file__, answers > 1, *universe.bounds)
    """
    unwritable_folders = {
        name: str(scratch / "home/x") for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    }
    said = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | unwritable_folders, text=True
    )
    assert said == f"{scratch}/glife/__init__.py True 1 1 3 3\n"


def test_a_short_job_does_not_load_the_compiler():
    program = "import glife, sys; glife.load('acorn').advanced(9); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


@pytest.mark.slow
@pytest.mark.skipif(not GOLLYS_FOLDER.is_dir(), reason="Golly's patterns are not installed")
def test_gollys_hashlife_folder_agrees_with_bgolly(scratch):
    paths = [path for path in sorted(GOLLYS_FOLDER.glob("*.mc*")) if "wolfram" not in path.name]
    assert len(paths) > 20
    for path in paths:
        pattern = glife.load(path)
        goal = str(pattern.generation + 777)
        golly = ["bgolly", "-a", "HashLife", "-m", goal, "-i", "777", "-o", "golly.mc", path]
        subprocess.run(golly, check=True, capture_output=True)
        with Universe(pattern, engine="hashlife") as universe:
            universe.step(777)
            assert universe.pattern() == glife.load("golly.mc"), path.name


def test_collecting_before_each_growth_changes_nothing(monkeypatch):
    monkeypatch.setattr("glife.engine.hashlife.store._INITIAL_SLOTS", 2**13)
    monkeypatch.setattr("glife.engine.hashlife.store._LARGE_INDEX_SLOTS", 2**13)
    twins = Twins(engine := HashLifeEngine(), noise(Rect(0, 0, 300, 300), 1))
    saved = engine.save(), twins.reference.save()
    twins.step(1, 255, 256)
    assert (saved[0] == saved[1], len(engine._store.table.slots) > 2**14) == (True, True)
