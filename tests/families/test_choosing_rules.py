"""The well-known rules of each family, by name, in `glife rules list` and in the dialogs."""

import json

import numpy as np
import pytest

import glife
from glife import InputError, Rule, Topology
from glife.api import pattern_of
from glife.core import family_of
from glife.core.rules.aliases import NAMED_RULES, NAMED_RULES_BY_FAMILY
from glife.editor.commands import rules
from glife.ui import widgets
from tests.editor.driver import EditorDriver
from tests.support import evolved
from tests.ui.conftest import new_driver, open_editor  # noqa: F401 - fixtures

# The first rule of each family, and more where a family has rules that engines treat differently.
ONE_OF_EACH = [
    *(next(iter(members)) for members in NAMED_RULES_BY_FAMILY.values()),
    *("Critters", "ModernArt", "B2o/S2m34H"),
]
LONG_RULE = f"R40,C2,S3-9,B4-7,NW{'1' * 81**2}"


@pytest.mark.parametrize("name", ["Rule 110", "rule110", "RULE_110"])
def test_wolframs_names(name):
    assert str(Rule.parse(name)) == "W110"


def test_any_of_wolframs_numbers_is_a_name_or_is_refused_as_one():
    assert str(Rule.parse("Rule 18")) == "W18"
    with pytest.raises(InputError, match="even"):
        Rule.parse("Rule 45")


@pytest.mark.parametrize("name", NAMED_RULES_BY_FAMILY["Margolus"])
def test_a_named_margolus_rule_has_its_known_properties(name):
    family = family_of(Rule.parse(name))
    is_reversible = all(len(set(table)) == 16 for table in family.phases)
    conserves_cells = all(
        before.bit_count() == after.bit_count()
        for table in family.phases
        for before, after in enumerate(table)
    )
    assert is_reversible == (name != "Sand")
    assert conserves_cells == (name != "Tron")
    assert len(family.symmetries) == {"Sand": 2, "Single Rotation": 4}.get(name, 8)


def test_the_command_lists_every_rule_under_its_family(command):
    lines = command("rules list").out.splitlines()
    assert [line for line in lines if not line.startswith(" ")] == list(NAMED_RULES_BY_FAMILY)
    assert len(lines) == len(NAMED_RULES_BY_FAMILY) + len(NAMED_RULES)
    assert command("rules list wolfram 110").out == "Wolfram\n  Rule 110  W110\n"
    listed = json.loads(command("rules list factorio --json").out)
    assert listed == [{"name": "Factorio", "family": "HROT", "rule": "R3,C2,S2,B3,N+"}]
    assert "no rule matches" in command("rules list zzz").err


@pytest.fixture
def driver(tmp_path):
    with EditorDriver(tmp_path) as made:
        yield made


def now(driver):
    return pattern_of(driver.editor.tab.engine.save())


def change(driver, rule, board=""):
    topology = Topology.parse(board) if board else Topology()
    rules.change_rule_or_board(driver.editor.tab, "Change", Rule.parse(rule), topology)
    if driver.dialog:
        driver.answer("Change")


@pytest.mark.parametrize("engine", [None, pytest.param("auto", marks=pytest.mark.slow)])
def test_an_editor_goes_through_every_family_and_back(engine, device, tmp_path):
    with EditorDriver(tmp_path, device if engine else None) as driver:
        driver.open(glife.load("soup:24x24", seed=1, rule="HighLife"))
        earlier = []
        for name in ONE_OF_EACH:
            earlier.append(now(driver))
            change(driver, name)
            changed = now(driver)
            assert changed.rule == Rule.parse(name)
            driver.do("step")
            assert now(driver) == evolved(changed, 1)
        for expected in reversed(earlier):
            driver.do("undo", "undo")
            assert now(driver) == expected
        assert driver.errors == []


def test_a_board_that_the_rule_cannot_take_changes_nothing(driver):
    driver.open(glife.load("glider", rule="Life:K21*,20"))
    before = now(driver)
    with pytest.raises(InputError, match="cannot run on the board"):
        change(driver, "Critters", "K21*,20")
    assert now(driver) == before


@pytest.mark.parametrize("board", ["T120,120", "T122,120", "P122,122", "P54,38"])
def test_a_margolus_pattern_behaves_the_same_on_another_board(driver, board):
    driver.open("billiard-balls")
    before = now(driver)
    change(driver, "BBM", board)
    later = evolved(now(driver), 20)
    expected = evolved(before, 20)
    assert np.array_equal(later.states(later.bounds), expected.states(expected.bounds))
    driver.do("undo")
    assert now(driver) == before


@pytest.fixture
def paragraphs(monkeypatch):
    """The texts of the paragraphs that have been drawn, the latest last."""
    texts = []
    draw = widgets.paragraph

    def record_and_draw(ui, text, *colour):
        texts.append(text)
        draw(ui, text, *colour)

    monkeypatch.setattr(widgets, "paragraph", record_and_draw)
    return texts


def paste_rule(ui, text):
    ui.backend.set_clipboard_text(text)
    ui.keys("Ctrl+A")
    ui.keys("Ctrl+V")


def test_a_rule_of_any_family_is_two_clicks_away(open_editor):  # noqa: F811
    ui = open_editor("glider", engine="numpy")
    ui.click("Universe", "rule")
    for family, members in NAMED_RULES_BY_FAMILY.items():
        ui.click(family)
        assert set(members) <= set(ui.widgets)
    ui.click("Margolus", "Critters", "Apply")
    assert ui.tab.engine.rule == Rule.parse("Critters")


def test_the_rule_dialog_explains_what_it_refuses(open_editor, paragraphs):  # noqa: F811
    ui = open_editor(glife.load("glider", rule="Life:T21,8"), engine="numpy")
    ui.click("Universe", "rule")
    for text, explanation in [
        ("R5,C0,M1,S34..580,B34..45,NM", "S34..580 is out of range"),
        ("Critters", "sides must be even"),
        ("Bosco", "at least 10, twice the range. End the rule with a board"),
    ]:
        paste_rule(ui, text)
        ui.keys("Enter")
        assert explanation in paragraphs[-1]
        assert (ui.dialog_title, str(ui.tab.engine.rule)) == ("Rule", "B3/S23")
        ui.click("##Rule")
    paste_rule(ui, "Bosco:T21,8")
    assert ":T21,10. Each side of the board has been made at least twice" in paragraphs[-1]
    paste_rule(ui, f"{LONG_RULE}:")
    _, top, _, height = ui.widgets["Apply"]
    assert top + height < ui.size[1]
    ui.keys("Enter")
    assert (ui.tab.engine.rule, ui.tab.engine.topology) == (Rule.parse(LONG_RULE), Topology())
    assert ui.population == 5


def test_the_board_dialog_explains_what_it_refuses(open_editor, paragraphs):  # noqa: F811
    ui = open_editor("critters-soup", engine="numpy")
    board = ui.tab.engine.topology
    ui.click("Universe", "board")
    ui.type("161")
    ui.keys("Enter")
    assert "sides must be even" in paragraphs[-1]
    assert ui.tab.engine.topology == board
    ui.click("##Width")
    ui.keys("Ctrl+A")
    ui.type("162")
    assert "moved by one" in paragraphs[-1]
