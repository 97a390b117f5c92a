"""The envelope is a view: it shows where cells have lived, and changes nothing."""

from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import Pattern, Rule, Topology
from glife.api import pattern_of
from glife.core.rules.aliases import NAMED_RULES_BY_FAMILY
from glife.recording.envelope_rule import envelope_rule
from tests.editor.driver import EditorDriver
from tests.support import GLIDER, evolved

DOT = Pattern.from_cells([(20, 20)])


@pytest.fixture(params=["numpy", "gpu", "hashlife"])
def driver(request, tmp_path, device):
    with EditorDriver(
        tmp_path, None if request.param == "numpy" else device, engine=request.param
    ) as made:
        made.open(GLIDER)
        yield made
        assert made.errors == []


def drawn(driver):
    """Wait for the envelope, and return the live cells and the marked ones that are drawn."""
    tab = driver.editor.tab
    while tab.envelope.is_behind(tab.document):
        driver.editor.tick(0, 0.01)
    driver.editor.tick(0, 0.01)
    pattern = pattern_of(tab.drawn_engine.save())
    assert pattern.generation == tab.engine.generation
    states = pattern.states()
    corner = pattern.bounds[:2]
    assert states.max() <= 2
    return [{*map(tuple, np.argwhere(state == states.T) + corner)} for state in (1, 2)]


def cells_of(pattern):
    return {*map(tuple, pattern.cells())}


def expected(*generations):
    """Return the live cells of the last of these patterns, and those of the others that died."""
    live = cells_of(generations[-1])
    return [live, set().union(*map(cells_of, generations)) - live]


def run_of(pattern, generations):
    return [evolved(pattern, generation) for generation in range(generations + 1)]


def test_it_covers_the_run_so_far_and_follows_it_both_ways(driver):
    driver.go_to(9)
    driver.do("toggle-envelope")
    assert drawn(driver) == expected(*run_of(GLIDER, 9))
    for generation in (14, 3, 0):
        driver.go_to(generation)
        assert drawn(driver) == expected(*run_of(GLIDER, generation))
    driver.go_to(8)
    driver.do("toggle-envelope")
    assert drawn(driver) == expected(GLIDER.moved(2, 2))


def test_looking_is_no_edit(driver):
    driver.do("toggle-envelope", "step")
    drawn(driver)
    assert (driver.actions.label("undo"), str(driver.editor.tab.engine.rule)) == (
        "Undo Step",
        "B3/S23",
    )
    driver.do("quit")
    assert (driver.dialog, driver.editor.closing) == (None, True)


def test_looking_from_the_start_keeps_later_edits(driver):
    driver.go_to(4)
    driver.click(20, 20)
    driver.do("reset", "toggle-envelope")
    driver.go_to(4)
    assert driver.cells == GLIDER.moved(1, 1) | DOT
    driver.do("step")
    assert drawn(driver) == expected(*run_of(GLIDER, 4), DOT, evolved(GLIDER, 5))


def test_a_cell_drawn_on_the_envelope_is_alive_and_undo_restores_the_mark(driver):
    driver.go_to(12)
    driver.do("toggle-envelope")
    live, marked = drawn(driver)
    cell = min(marked)
    driver.click(*cell)
    assert drawn(driver) == [live | {cell}, marked - {cell}]
    driver.do("undo")
    assert drawn(driver) == [live, marked]


def test_it_begins_again_at_a_change_of_rule_or_board_and_at_a_new_start(driver):
    document = driver.editor.tab.document
    driver.do("toggle-envelope")
    driver.go_to(4)
    with document.undo_step("Change Rule"):
        document.reconfigure(Rule.parse("23/3/3"), Topology())
    assert not driver.actions.table["toggle-envelope"].checked()
    assert drawn(driver) == expected(GLIDER.moved(1, 1))
    with document.undo_step("Change Board"):
        document.reconfigure(Rule.parse("HighLife"), Topology("torus", 30, 30))
    driver.go_to(8)
    assert drawn(driver) == expected(*run_of(GLIDER.moved(1, 1), 4))
    driver.go_to(3)
    assert drawn(driver) == expected(*run_of(GLIDER, 3))
    driver.do("make-this-the-start", "step")
    assert drawn(driver) == expected(evolved(GLIDER, 3), evolved(GLIDER, 4))


def test_a_run_waits_for_the_envelope(driver):
    driver.do("toggle-envelope", "run")
    tab = driver.editor.tab
    while tab.engine.generation < 20:
        driver.editor.tick(0.5, 0.01)
    driver.do("run")
    assert drawn(driver) == expected(*run_of(GLIDER, tab.engine.generation))


def test_it_follows_a_jump(tmp_path, device):
    with EditorDriver(tmp_path, device, engine="hashlife") as driver:
        driver.open(glife.load("blinker"))
        driver.do("toggle-envelope")
        driver.go_to(2**50)
        assert drawn(driver) == expected(*run_of(glife.load("blinker"), 2))


@pytest.mark.parametrize(
    ("rule", "reason"), [("LifeHistory", "part of the pattern"), ("WireWorld", "under WireWorld")]
)
def test_a_rule_with_no_history_form_says_so(tmp_path, rule, reason):
    with EditorDriver(tmp_path) as driver:
        driver.open(replace(GLIDER, rule=rule))
        driver.do("toggle-envelope")
        assert reason in driver.editor.messages.recent[-1].text
        assert not driver.editor.tab.envelope.is_shown


def test_it_is_offered_for_the_two_state_families():
    offered = set()
    for family, members in NAMED_RULES_BY_FAMILY.items():
        for rule in map(Rule.parse, members):
            if with_history := envelope_rule(rule):
                offered.add(family)
                assert Rule.parse(str(with_history)) == with_history
    assert offered == {"Life-like", "Isotropic", "Hexagonal", "Alternating"}
