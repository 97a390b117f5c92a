"""JvN29, Nobili32 and Hutton32: their names, their definitions, every engine, and bgolly."""

import hashlib
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import glife
from glife import InputError, Pattern, Rect, Rule
from glife.api import pattern_of
from glife.core import family_of
from glife.editor.commands import opening
from glife.engine.hashlife import HashLifeEngine
from glife.render.colours import colouring_for
from glife.render.contrast import contrast
from glife.render.themes import THEMES
from tests.editor.driver import EditorDriver
from tests.states.test_engines import holds_to_the_reference
from tests.states.test_rules import run_in_golly
from tests.support import evolved, slow_except

RULES = ["JvN29", "Nobili32", "Hutton32"]
GOLLYS_MACHINES = Path("/usr/share/golly/Patterns/Self-Rep/JvN")
EAST, NORTH, WEST, SOUTH = range(9, 13)  # The quiescent ordinary arrows.
EXCITED = 4  # What a pulse adds to an arrow's state.
CONFLUENT = 25


def soup(rule, seed=1, side=60):
    """Every state, with enough ground and ordinary arrows for construction and crossings."""
    random = np.random.default_rng(seed)
    shape = side, side
    anything = random.integers(0, Rule.parse(rule).states, shape)
    arrows = random.integers(EAST, SOUTH + EXCITED + 1, shape)
    states = np.choose(random.choice(3, shape, p=[0.15, 0.35, 0.5]), [0, arrows, anything])
    return Pattern.from_states(states, rule, -side // 2, -side // 2)


def tape(bits, rule):
    """A wire that ends just left of (0, 0), and sends these bits there in order."""
    states = [EAST + EXCITED * int(bit) for bit in reversed(bits)]
    return Pattern.from_states([states], rule, -len(bits), 0)


@pytest.mark.parametrize(
    ("name", "older_name", "states"),
    [("JvN29", "JvN-29", 29), ("Nobili32", "JvN-32", 32), ("Hutton32", "modJvN-32", 32)],
)
def test_each_name_is_read_in_any_case(name, older_name, states):
    for spelling in (name, name.upper(), older_name, older_name.lower()):
        rule = Rule.parse(spelling)
        assert (str(rule), rule.states, rule) == (name, states, Rule.parse(name))
    assert len({family_of(rule).state_name(state) for state in range(states)}) == states


def test_the_states_are_named_for_what_they_do():
    name = family_of(Rule.parse("Nobili32")).state_name
    assert name(8) == "sensitised 000"
    assert name(NORTH + EXCITED) == "ordinary transmission, north, excited"
    assert name(20) == "special transmission, south"
    assert name(29) == "crossing, excited across"


def test_jvn29_has_no_crossing_states():
    with pytest.raises(InputError, match="state 29"):
        Pattern.parse("x = 1, y = 1, rule = JvN29\npE!")


@pytest.mark.parametrize(
    ("code", "state"),
    [
        *(("10000", EAST), ("10001", NORTH), ("1001", WEST), ("1010", SOUTH)),
        *(("1011", 17), ("1100", 18), ("1101", 19), ("1110", 20), ("1111", CONFLUENT)),
    ],
)
def test_von_neumanns_codes_construct_the_nine_quiescent_states(code, state):
    assert evolved(tape(code, "JvN29"), 9).states(Rect(0, 0, 1, 1)).item() == state


@pytest.mark.parametrize(
    ("rule", "crosses"), [("JvN29", False), ("Nobili32", True), ("Hutton32", True)]
)
def test_a_pulse_crosses_a_wire_only_with_32_states(rule, crosses):
    states = [[0, NORTH, 0], [EAST + EXCITED, CONFLUENT, EAST], [0, NORTH, 0]]
    after = evolved(Pattern.from_states(states, rule), 2).states(Rect(0, 0, 3, 3))
    assert (after[1, 2], after[0, 1]) == (EAST + EXCITED * crosses, NORTH)


def test_huttons_wire_extends_turns_writes_and_retracts():
    forward, left, write_confluent, retract = "100000", "100010", "1111", "101111"
    bits = forward + left + forward + write_confluent + retract + retract
    after = evolved(tape(bits, "Hutton32"), 40)
    assert after.states(Rect(-1, -2, 3, 3)).tolist() == [[0, 0, CONFLUENT], [0, 0, 0], [EAST, 0, 0]]


@pytest.mark.parametrize(
    ("rule", "digest"),
    [
        ("JvN29", "040e8d8622d9fea6"),
        ("Nobili32", "59e8f7da1183f254"),
        ("Hutton32", "101796fbc2e26fa1"),
    ],
)
def test_every_neighbourhood_steps_as_in_bgolly(rule, digest):
    """Each digest is of bgolly 3.3's answers, which scripts/check_von_neumann.py can keep."""
    (tree,) = family_of(Rule.parse(rule)).rule_trees
    states_by_axis = np.indices((tree.states,) * 4, np.int32, sparse=True)
    answers = hashlib.sha256()
    for centre in range(tree.states):
        states = dict(zip([(0, -1), (1, 0), (0, 1), (-1, 0)], states_by_axis, strict=True))
        states[0, 0] = centre
        nodes = tree.root
        for offset in tree.order:
            nodes = tree.entries[nodes + states[offset]]
        answers.update(nodes.astype(np.uint8).tobytes())
    assert answers.hexdigest()[:16] == digest


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("seed", "generations"), [(1, 1), (2, 30)])
def test_a_soup_runs_as_in_bgolly(tmp_path, rule, seed, generations):
    start = soup(rule, seed)
    expected = run_in_golly(tmp_path, start, generations, "JvN")
    assert evolved(start, generations).normalised() == expected.normalised()


@pytest.mark.parametrize(
    "file", ["read-arm-demo.rle", "NP-replicator.rle.gz", "golly-constructor.rle"]
)
def test_gollys_machines_run_on_hashlife_as_in_bgolly(tmp_path, file):
    start = glife.load(GOLLYS_MACHINES / file)
    with glife.Universe(start, engine="hashlife") as universe:
        universe.step(300)
        result = universe.pattern().normalised()
    assert result == run_in_golly(tmp_path, start, 300, "JvN").normalised() != start.normalised()


@pytest.mark.parametrize("rule", slow_except(RULES, "Hutton32"))
def test_hashlife_agrees_with_the_reference(rule):
    holds_to_the_reference(HashLifeEngine(), soup(rule), [1, (5, -9), 19])


@pytest.mark.parametrize("rule", slow_except(RULES, "JvN29"))
@pytest.mark.parametrize("board", ["", "K60*,60"])
def test_the_cpu_engine_agrees_with_the_reference(rule, board):
    start = replace(soup(rule), topology=board)
    with glife.Universe(start, engine="cpu") as universe:
        universe.step(19)
        assert universe.pattern() == evolved(start, 19)


@pytest.mark.parametrize("rule", slow_except(RULES, "JvN29"))
def test_the_gpu_agrees_with_the_reference(fragment, rule):
    holds_to_the_reference(fragment, soup(rule), [1, (5, -9), 19])


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", ["a.rle", "a.mc"])
def test_a_file_names_the_rule_and_embeds_none(tmp_path, rule, name):
    start = soup(rule, side=12)
    start.save(tmp_path / name)
    text = (tmp_path / name).read_text()
    assert (rule in text, "@RULE" in text) == (True, False)
    reopened = glife.load(tmp_path / name)
    assert (reopened, reopened.rule) == (start, start.rule)


def test_a_pickle_keeps_the_rule():
    start = soup("Hutton32", side=12)
    assert pickle.loads(pickle.dumps(start)).rule == start.rule != Rule.parse("Nobili32")


def test_a_rule_file_of_colours_and_icons_changes_nothing(tmp_path, monkeypatch):
    built_in = Rule.parse("JvN29")
    (tmp_path / "JvN29.rule").write_text("@RULE JvN29\n\n@COLORS\n1 255 0 0\n\n@ICONS\ncircles\n")
    monkeypatch.setenv("GLIFE_RULES", str(tmp_path))
    soup("JvN29", side=12).save(tmp_path / "a.rle")
    assert "@RULE" not in (tmp_path / "a.rle").read_text()
    assert glife.load(tmp_path / "a.rle").rule == built_in


def test_a_guest_gets_the_rule():
    start = soup("Nobili32", side=12)
    with (
        glife.host(start, engine="numpy") as host,
        glife.join(host.invitation, engine="numpy") as guest,
    ):
        guest.step(5)
        assert (guest.rule, guest.pattern()) == (start.rule, evolved(start, 5))


def test_an_edited_machine_is_recovered(tmp_path):
    with EditorDriver(tmp_path) as driver:
        driver.open(tape("10000", "Hutton32"))
        driver.editor.tools.choose_state(31)
        driver.click(3, 3)
        before = pattern_of(driver.editor.tab.engine.save())
    with EditorDriver(tmp_path) as driver:
        opening.offer_recovery(driver.editor, driver.editor.tab.recovery.find_orphans())
        driver.answer("Recover")
        after = pattern_of(driver.editor.tab.engine.save())
    assert (after, str(after.rule), after.states().max()) == (before, "Hutton32", 31)


@pytest.mark.parametrize("theme", ["midnight", "paper"])
def test_the_colours_follow_the_convention_and_all_differ(theme):
    colours = colouring_for(THEMES[theme], Rule.parse("Nobili32")).state_colours
    red, green, blue = range(3)
    assert colours[9:21].argmax(axis=1).tolist() == [blue] * 4 + [green] * 4 + [red] * 4
    assert colours[CONFLUENT, :blue].min() > 2 * int(colours[CONFLUENT, blue])  # Yellow.
    assert len(np.unique(colours, axis=0)) == 32
    assert contrast(colours[1:].astype(float), colours[0].astype(float)).min() > 1.8
