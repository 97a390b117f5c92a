"""A rule table that is too wide for a tree becomes a mask table, and runs like any other rule."""

import contextlib
import pickle
from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import CapacityError, InputError, Pattern
from glife.api import pattern_of, snapshot_of
from glife.core import Topology, family_of
from glife.core.rules import table_compiler
from glife.core.rules.rule_table import NEIGHBOURHOODS
from glife.engine import engine_for
from glife.engine.gpu import GpuEngine, kernel_checks, mask_search
from glife.engine.gpu.codegen import compile_rule
from glife.engine.gpu.kernels import FRAGMENT
from glife.engine.hashlife import HashLifeEngine
from glife.engine.preview import preview_step
from glife.engine.reference import ReferenceEngine
from glife.sharing.serialization import decode_snapshot, encode_snapshot
from tests.states.samples import board, named, random_table, rule_of
from tests.states.test_engines import holds_to_the_reference
from tests.states.test_rules import run_in_golly
from tests.support import evolved

KINDS = [(name, s) for name, (_, own) in NEIGHBOURHOODS.items() for s in ("none", "permute", *own)]


def as_mask_table(text):
    """Return a table's rule with a mask table, however small its tree would be."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table_compiler, "_MAX_BITMASK_BITS", 0)
        rule = rule_of(text, "Masked")
    assert family_of(rule).mask_table
    return rule


def soup(rule, side=24):
    return Pattern.from_states(
        np.random.default_rng(1).integers(rule.states, size=(side, side)), rule
    )


def head(states, neighbourhood, symmetry):
    """Return the start of a table, with the variables a to h for any state but 0."""
    live = ",".join(map(str, range(1, states)))
    settings = f"n_states:{states}\nneighborhood:{neighbourhood}\nsymmetries:{symmetry}\n"
    return f"@RULE Made\n@TABLE\n{settings}" + "".join(f"var {v}={{{live}}}\n" for v in "abcdefgh")


@pytest.mark.parametrize(("neighbourhood", "symmetry"), KINDS)
def test_a_mask_table_steps_as_the_tree_does(neighbourhood, symmetry):
    for seed, states in enumerate([2, 5]):
        text = random_table(seed, states, neighbourhood, symmetry, lines=6)
        tree = rule_of(text)
        assert family_of(tree).rule_trees
        assert evolved(soup(as_mask_table(text)), 2) == evolved(soup(tree), 2)


@pytest.mark.parametrize(
    ("states", "neighbourhood", "symmetry", "lines"),
    [(256, "Moore", "rotate8reflect", 200), (30, "Moore", "permute", 60)],
)
def test_a_wide_table_runs_as_in_golly(tmp_path, states, neighbourhood, symmetry, lines):
    text = "@RULE Made\n" + random_table(5, states, neighbourhood, symmetry, lines)
    (tmp_path / "Made.rule").write_text(text)
    start = soup(rule_of(text), 40)
    assert family_of(start.rule).mask_table
    assert run_in_golly(tmp_path, start, 2) == evolved(start, 2) != start


def test_bound_variables_may_make_a_quarter_of_a_million_transitions():
    rule = rule_of(head(256, "Moore", "rotate4") + "0,a,a,b,b,0,0,0,0,b")
    start = Pattern.from_states([[0, 255, 255], [0, 0, 77], [0, 0, 77]], rule)
    assert evolved(start, 1).states(start.extent).tolist() == [
        [0, 255, 255],
        [0, 77, 77],
        [0, 0, 77],
    ]


def test_permute_may_make_half_a_million_transitions():
    lines = (",".join(map(str, [0, *range(first, first + 8), first])) for first in range(1, 14))
    rule = rule_of(head(21, "Moore", "permute") + "\n".join(lines))
    for last, born in [(20, 13), (19, 0)]:
        start = Pattern.from_states([[17, 13, last], [15, 0, 14], [19, 18, 16]], rule)
        assert evolved(start, 1).states()[1, 1] == born


def test_a_table_past_a_limit_is_refused(monkeypatch):
    with pytest.raises(InputError, match=r"line 2: .* too large: .* over 8,388,608 transitions"):
        rule_of(head(256, "Moore", "permute") + "0,a,a,b,b,0,0,0,0,b")
    monkeypatch.setattr(table_compiler, "_MAX_MASK_TABLE_ENTRIES", 100)
    with pytest.raises(InputError, match=r"line 1: the table is too large: .* over 100 masks"):
        as_mask_table(random_table(77, 6))


def test_a_wide_rule_is_compared_pickled_and_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(table_compiler, "_MAX_BITMASK_BITS", 0)  # Trying for a tree takes time.
    start = board("Wide", width=9, height=9)
    family = family_of(start.rule)
    assert family.mask_table
    commented = rule_of(family.source + "# A remark.\n", "Wide")
    changed = rule_of(family.source.replace("rotate8reflect", "rotate8"), "Wide")
    pickled = pickle.dumps(start.rule)
    assert len(pickled) < 2 * len(family.source)
    assert {commented, pickle.loads(pickled)} == {start.rule} != {changed}
    for name in ("saved.rle", "saved.mc"):
        start.save(tmp_path / name)
        assert glife.load(tmp_path / name).rule == start.rule


def test_a_wide_rule_is_shared_and_its_step_previewed():
    start = board("Wide")
    shared = decode_snapshot(encode_snapshot(snapshot_of(start), epoch=1), None)
    assert shared.rule == start.rule
    engine = ReferenceEngine()
    engine.restore(shared)
    preview = preview_step(engine, start.extent)
    dying = evolved(start, 1).to_array(start.extent) < start.to_array(start.extent)
    assert dying.any()
    assert np.array_equal(preview.dying, dying)


def test_auto_leaves_a_software_renderer_that_refuses_a_table(device, monkeypatch):
    monkeypatch.setattr(device, "is_software", True)
    monkeypatch.setattr(mask_search, "_MAX_VISITS_PER_TURN", 0)
    start = board("Wide", width=9, height=9)
    with contextlib.closing(engine_for(snapshot_of(start), device, switchable=True)) as engine:
        engine.restore(snapshot_of(start))
        engine.step(2)
        assert pattern_of(engine.save()) == evolved(start, 2)


def test_a_ship_is_identified_under_a_mask_table():
    rule = as_mask_table(head(9, "vonNeumann", "none") + "0,0,0,0,a,a\na,0,0,0,0,0")
    assert glife.identify(Pattern.from_states([[7]], rule), engine="numpy").speed == "c orthogonal"


@pytest.mark.parametrize("neighbourhood", NEIGHBOURHOODS)
def test_hashlife_searches_a_mask_table(neighbourhood):
    start = soup(as_mask_table(random_table(1, 7, neighbourhood, "permute")))
    with contextlib.closing(HashLifeEngine()) as engine:
        holds_to_the_reference(engine, start, [1, 2, 8])


def test_both_kernels_search_a_mask_table(gpu):
    start = soup(as_mask_table(random_table(1, 7, "hexagonal", "permute", lines=12)))
    holds_to_the_reference(gpu, replace(start, topology="T60,50"), [1, 4])


def slow_to_search(lines):
    """Return a rule under which a cell in state 1 visits every leaf, and then takes state 2.

    Its lines alternate between two that no cell matches, but whose sets together allow anything.
    """
    unmatched = "1,0,a,b,0,0\n1,a,0,0,b,0\n"
    return as_mask_table(head(3, "vonNeumann", "none") + unmatched * (lines // 2) + "1,a,b,c,d,2")


def test_a_long_search_is_not_cut_short_by_a_software_renderer(gpu):
    lines = 10_000 if gpu.kernel.name == "fragment" else 2_500
    gpu.restore(
        snapshot_of(Pattern.from_states(np.ones((18, 34), int), slow_to_search(lines), -1, -1))
    )
    reference = ReferenceEngine()
    reference.restore(gpu.save())
    gpu.step(1), reference.step(1)
    assert gpu.read() == reference.read()
    assert gpu.read().max_state == 2


def test_a_search_too_long_for_a_software_renderer_is_refused(fragment, monkeypatch):
    monkeypatch.setattr(fragment.device, "is_software", True)
    monkeypatch.setattr(mask_search, "_MAX_VISITS_PER_TURN", 1)
    fragment.restore(before := snapshot_of(board("WireWorld")))
    with pytest.raises(CapacityError, match="too many transitions for the software renderer"):
        fragment.configure(slow_to_search(10_000), Topology())
    assert (fragment.rule, fragment.read()) == (before.rule, before.cells)


def test_a_self_check_runs_the_same_shader_on_a_small_table():
    rule, _ = named("Wide")
    stand_in = mask_search.rule_for_self_check(rule)
    assert compile_rule(stand_in).family_defines == compile_rule(rule).family_defines
    assert family_of(stand_in).mask_table.node_count < family_of(rule).mask_table.node_count
    assert family_of(stand_in).mask_table.next_state_of_empty_space == 0
    later = evolved(soup(stand_in), 20)
    assert evolved(later, 1) != later


@pytest.mark.slow
def test_the_self_check_passes(device, monkeypatch):
    monkeypatch.setattr(kernel_checks, "SOUP_SIDES", (384,))
    rule = as_mask_table(random_table(1, 5, "oneDimensional", "none"))
    result = kernel_checks.check_kernel_for_rule(
        device,
        lambda kernel: GpuEngine(device, shared=True, kernel=kernel),
        FRAGMENT,
        rule,
        Topology(),
    )
    assert not result.fault
