"""Each family on each engine, held to the reference; and the reference to its definitions."""

import contextlib
import subprocess
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glife
from glife import Pattern, Rect, Rule, Topology
from glife.api import pattern_of, snapshot_of
from glife.core import family_of
from glife.core.rules.family import ORIENTATIONS, MultistateFamily
from glife.engine import engine_for, iter_select_engine
from glife.engine.gates import gate_count
from glife.engine.gpu import fragment as fragment_kernel
from glife.engine.gpu.codegen import compile_rule
from glife.engine.hashlife import HashLifeEngine
from glife.engine.reference import ReferenceEngine
from tests.states.samples import FAMILIES, board, named, random_table, rule_of
from tests.support import GLIDER, evolved, slow_except

BOARDS = ["P70,50", "T70+3,50", "K70*,50", "C70,50", "S70", "T0,50", "T5,3"]
MOVES = st.lists(
    st.integers(1, 45) | st.tuples(*[st.integers(-150, 150)] * 2), min_size=2, max_size=4
)


def holds_to_the_reference(engine, pattern, moves):
    """Assert that the engine matches the reference after each move.

    A move is a count of generations, or the place of an edit.
    """
    reference = ReferenceEngine()
    start = snapshot_of(pattern).clipped(pattern.topology.rect)
    engine.restore(start), reference.restore(start)
    for move in moves:
        if isinstance(move, int):
            engine.step(move), reference.step(move)
        else:
            flips = reference.read().clipped(Rect(*move, 90, 90))
            engine.flip(flips), reference.flip(flips)
            flips = start.cells.clipped(Rect(0, 0, 9, 9)).moved(*move).clipped(start.topology.rect)
            engine.flip(flips), reference.flip(flips)
        assert engine.read() == reference.read()
        assert (engine.population, engine.bounds) == (reference.population, reference.bounds)
        assert engine.nonempty_cell_count == reference.nonempty_cell_count


def test_one_sample_table_becomes_gates_and_the_other_is_walked():
    counts = [gate_count(family_of(named(name)[0]).rule_trees[0]) for name in ("Gated", "Walked")]
    assert counts[0] < 2000 < 3000 < counts[1]
    assert compile_rule(named("Walked")[0]).tree_entries is not None


@pytest.mark.parametrize(
    "rule", slow_except(FAMILIES, "345/2/4", "Immigration", "WireWorld", "Walked")
)
def test_both_kernels_agree_with_the_reference(gpu, rule):
    @settings(max_examples=3)
    @given(seed=st.integers(0, 99), x=st.sampled_from([-35, 90, 2**45]), moves=MOVES)
    def check(seed, x, moves):
        holds_to_the_reference(gpu, board(rule, seed, x=x, y=-60), [*moves, 19])

    check()


@pytest.mark.parametrize("rule", slow_except(FAMILIES, "345/2/4", "Walked"))
def test_hashlife_agrees_with_the_reference(rule):
    @settings(max_examples=4)
    @given(seed=st.integers(0, 99), x=st.sampled_from([-35, 2**50 - 400]), moves=MOVES)
    def check(seed, x, moves):
        holds_to_the_reference(engine, board(rule, seed, x=x), [*moves, 19])

    with contextlib.closing(HashLifeEngine(2**22)) as engine:  # It must collect.
        check()


@pytest.mark.parametrize("rule", slow_except(["QuadLife", "Walked", "LifeSuper"], "Walked"))
def test_every_topology_has_every_plane(gpu, rule):
    for shape in BOARDS:
        holds_to_the_reference(gpu, board(f"{rule}:{shape}"), [1, 24, (-20, -20), 6])


@pytest.mark.slow
def test_the_unrolled_pass_agrees_too(fragment, monkeypatch):
    monkeypatch.setattr(fragment_kernel, "_MIN_TILES_TO_UNROLL", 0)
    holds_to_the_reference(fragment, board("Immigration:P70,50"), [32])


@dataclass(frozen=True)
class Alternation(MultistateFamily):
    """A family that steps by one rule file in even generations, and by another in odd ones."""

    rules: tuple[Rule, Rule]
    period = 2
    canonical_name = "Alternation"
    symmetries = ORIENTATIONS[:1]

    @property
    def states(self):
        return self.rules[0].states

    @property
    def rule_trees(self):
        return tuple(family_of(rule).rule_trees[0] for rule in self.rules)

    def state_name(self, state):
        return ""


def alternation(form):
    """Return a rule of two phases, whose trees look at different cells and compile to this form."""
    if form == "TREE_GATES":  # So few that a pass has several generations.
        even = rule_of(random_table(2, 3, "oneDimensional", "reflect", lines=2))
        odd = rule_of(random_table(3, 3, "vonNeumann", "none", lines=2))
    else:
        even, _ = named("Walked")
        odd = rule_of(random_table(3, even.states, "hexagonal", "rotate2"))
    return Rule(Alternation((even, odd)))


@pytest.mark.parametrize("suffix", slow_except(["", "T70,50"], ""))
@pytest.mark.parametrize("form", ["TREE_GATES", "TREE_WALK"])
def test_a_family_with_two_phases_steps_by_the_tree_of_each(gpu, form, suffix):
    rule = alternation(form)
    program = compile_rule(rule)
    assert program.family_defines["FAMILY"] == form
    assert (program.pass_length > 1) == (form == "TREE_GATES")
    phases = family_of(rule).rules
    states = np.random.default_rng(1).integers(0, rule.states, (50, 70))
    soup = snapshot_of(replace(Pattern.from_states(states, phases[0], -35, -25), topology=suffix))
    reference = ReferenceEngine()
    reference.restore(soup)
    gpu.restore(replace(soup, rule=rule))
    for generations in (1, 1, 1, 16, 5, 16):
        gpu.step(generations)
        for _ in range(generations):
            reference.configure(phases[reference.generation % 2], soup.topology)
            reference.step(1)
        assert gpu.read() == reference.read()
    assert gpu.population


def test_a_change_in_a_higher_plane_alone_keeps_a_tile_awake(gpu):
    still = Pattern.from_states([[2, 0, 3, 0, 6]], "2/13/256", 126, 127)
    holds_to_the_reference(gpu, still, [64, 128, 64])
    assert gpu.population == 0


def test_a_settled_board_sleeps(gpu):
    gpu.restore(
        snapshot_of(
            marked := Pattern.from_states([[1, 1, 0, 0, 6], [1, 1, 2, 0, 4]], "LifeHistory")
        )
    )
    gpu.step(10**12)
    assert pattern_of(gpu.save()) == marked


def test_a_rule_with_other_planes_keeps_the_cells_and_a_refusal_changes_nothing(gpu):
    for engine in (gpu, HashLifeEngine(), ReferenceEngine()):
        engine.restore(snapshot_of(GLIDER))
        for rule in ("QuadLife", "Life", "Immigration"):
            engine.configure(Rule.parse(rule), Topology())
            engine.step(4)
        with pytest.raises(glife.InputError, match="state 4, but Immigration has only 0 to 2"):
            engine.restore(replace(snapshot_of(board("QuadLife")), rule=engine.rule))
        assert pattern_of(engine.save()) == GLIDER.moved(3, 3)


def test_the_budget_counts_the_planes(new_engine, kernel):
    engine, soup = new_engine(kernel, 2**20), glife.soup(1500, 1500, seed=1)
    engine.restore(snapshot_of(soup))
    with pytest.raises(glife.CapacityError, match="memory budget"):
        engine.configure(Rule.parse("QuadLife"), Topology())
    assert (pattern_of(engine.save()), engine.rule) == (soup, soup.rule)


def test_auto_hands_states_over_both_ways(device):
    start = board("Immigration")
    with contextlib.closing(engine_for(snapshot_of(start), device, switchable=True)) as engine:
        engine.restore(snapshot_of(start))
        for name in ("hashlife", "gpu", "hashlife"):
            list(iter_select_engine(engine, name))
            engine.step(16)
        assert pattern_of(engine.save()) == evolved(start, 48)


def test_hashlife_carries_a_colour_far_and_stops_at_the_edge_of_the_plane():
    glider = Pattern.from_states(4 * GLIDER.to_array(), "QuadLife")
    with glife.Universe(glider, engine="hashlife") as universe:
        universe.step(2**50)
        assert universe.pattern() == glider.moved(2**48, 2**48)
        with pytest.raises(glife.CapacityError, match="limit of 2"):
            universe.step(2**53)


@pytest.mark.parametrize(
    ("rule", "parents", "newborn"),
    [
        ("Immigration", [1, 2, 1], 1),
        ("Immigration", [2, 2, 1], 2),
        ("QuadLife", [4, 1, 4], 4),
        ("QuadLife", [1, 2, 3], 4),
        ("QuadLife", [4, 3, 1], 2),
    ],
)
def test_a_newborns_colour(rule, parents, newborn):
    later = evolved(Pattern.from_states([parents], rule), 1)
    assert later.states().ravel().tolist() == [newborn, parents[1], newborn]


@pytest.mark.parametrize("rule", ["Immigration", "QuadLife", "B36/S23History"])
def test_colours_and_marks_change_no_life(rule):
    start = glife.soup(40, 40, seed=2, rule=named(rule)[0])
    plain = glife.soup(40, 40, seed=2, rule="HighLife" if "36" in rule else "Life")
    area = Rect(-80, -80, 160, 160)
    states = evolved(start, 50).states(area)
    assert states.max() > 1
    assert np.array_equal(
        states % 2 if "36" in rule else states > 0, evolved(plain, 50).to_array(area)
    )


@pytest.mark.parametrize(("base", "lives"), [("B3/S012", 2), ("B3/S012H", 1), ("B3/S012V", 1)])
def test_a_wall_kills_only_in_the_bases_neighbourhood(base, lives):
    assert (
        evolved(Pattern.from_states([[0, 6], [1, 0]], f"{base}History"), 1).states()[1, 0] == lives
    )


@pytest.mark.parametrize(
    "rule", ["345/2/4", "12/2-a/40", "12/2/5H:T70,50", "12/2/3V", "LifeHistory", "WireWorld"]
)
def test_the_reference_agrees_with_golly(rule, tmp_path):
    (start := board(rule)).save(tmp_path / "in.rle")
    algorithm = "Generations" if "/" in rule else "RuleLoader"
    options = ["-a", algorithm, "-s", "/usr/share/golly/Rules/", "-m", "20", "-o", "out.mc"]
    subprocess.run(["bgolly", *options, "in.rle"], cwd=tmp_path, check=True, capture_output=True)
    assert glife.load(tmp_path / "out.mc") == evolved(start, 20)


@pytest.mark.slow
def test_a_pass_in_slices_gives_the_same_cells(gpu):
    soup = snapshot_of(glife.soup(2300, 2300, seed=1, rule="QuadLife"))
    gpu.restore(soup)
    calls = [gpu.advance(4 - gpu.generation, 1e-4) for _ in range(200) if gpu.generation < 4]
    assert (0 in calls, sum(calls)) == (True, 4)
    sliced = gpu.read()
    gpu.restore(soup)
    gpu.step(4)
    assert gpu.read() == sliced != soup.cells
