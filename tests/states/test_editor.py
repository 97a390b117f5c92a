import shutil

import numpy as np
import pytest

from glife import InputError, Pattern, Rect, Rule, Topology
from glife.api import pattern_of
from glife.editor.commands import opening, rules
from glife.render import THEMES, palette_for
from glife.render.colours import remap_palette
from tests.editor.driver import EditorDriver
from tests.states.samples import SPARK, TRACK, board
from tests.support import ROOT, evolved

ROW = Rect(0, 0, 4, 1)
MARKED = Pattern.from_states([[1, 2, 3, 6]], "LifeHistory")


@pytest.fixture(params=["numpy", "gpu", "hashlife"])
def driver(request, tmp_path, device):
    with EditorDriver(
        tmp_path, None if request.param == "numpy" else device, engine=request.param
    ) as made:
        yield made
        assert made.errors == []


def now(driver):
    return pattern_of(driver.editor.tab.engine.save())


def row(driver):
    return now(driver).states(ROW).tolist()[0]


def change_rule(driver, name):
    rules.change_rule_or_board(driver.editor.tab, "Change Rule", Rule.parse(name), Topology())


def test_tools_draw_the_chosen_state_and_the_picker_chooses_one(driver):
    driver.open(Pattern(rule="WireWorld"))
    driver.do("previous-state", "previous-state")
    driver.drag("line", (0, 0), (3, 0))
    driver.editor.tools.choose_state(2)
    driver.drag("pencil", (1, 0), (2, 0))
    assert row(driver) == [3, 2, 2, 3]
    driver.click(2, 0)  # It starts on its own state, so it erases.
    driver.drag("picker", (0, 0))
    assert driver.editor.tools.tool == "pencil"
    driver.click(1, 0)
    assert row(driver) == [3, 3, 0, 3]
    driver.do("undo", "undo")
    assert row(driver) == [3, 2, 2, 3]


@pytest.mark.parametrize(
    ("mode", "pasted"), [("or", [1, 2, 1, 3]), ("copy", [1, 2, 0, 3]), ("xor", [0, 2, 1, 0])]
)
def test_a_paste_keeps_states(driver, mode, pasted):
    driver.open(Pattern.from_states([[2, 0, 1, 1]], "WireWorld"))
    driver.text = "x = 4, y = 1, rule = WireWorld\nAB.C!"
    driver.do(f"paste-{mode}", "paste")
    driver.click(2, 0)
    assert row(driver) == pasted
    driver.do("undo")
    assert row(driver) == [2, 0, 1, 1]


def test_selections_and_the_timeline_keep_states(driver):
    driver.open(start := board("QuadLife", width=20, height=20, x=0, y=0))
    driver.go_to(8)
    driver.do("select-all", "flip-x", "copy")
    flipped = evolved(start, 8).flipped("x")
    assert Pattern.parse(driver.text) == flipped.normalised()
    driver.go_to(16)
    driver.do("reset")
    assert now(driver) == start
    driver.go_to(12)
    assert now(driver) == evolved(flipped, 4)
    driver.do("select-all", "random-fill")
    assert set(now(driver).states().ravel()) == {0, 1, 2, 3, 4}


@pytest.mark.parametrize(
    ("start", "rule", "left"),
    [
        (Pattern.from_states([[1, 2, 3, 4]], "QuadLife"), "Immigration", [1, 2, 1, 1]),
        (Pattern.from_states([[1, 2, 3, 1]], "345/2/4"), "Life", [1, 0, 0, 1]),
        (MARKED, "2/13/21", [1, 0, 1, 0]),
    ],
)
def test_a_rule_with_fewer_states_asks_first_and_can_be_undone(driver, start, rule, left):
    driver.open(start)
    change_rule(driver, rule)
    driver.answer("Cancel")
    assert (now(driver), now(driver).rule) == (start, start.rule)
    change_rule(driver, rule)
    driver.answer("Change")
    assert (row(driver), now(driver).rule) == (left, Rule.parse(rule))
    driver.do("undo")
    assert (now(driver), now(driver).rule) == (start, start.rule)
    driver.do("redo")
    assert row(driver) == left


def test_a_history_file_opens_with_its_states_and_no_question(driver, tmp_path):
    MARKED.save(file := tmp_path / "marked.rle")
    driver.open(file)
    assert (row(driver), driver.editor.tab.document.path, driver.dialog) == (
        [1, 2, 3, 6],
        file,
        None,
    )


def test_the_rule_dialog_knows_earlier_rules_and_those_beside_the_file(driver, tmp_path):
    (tmp_path / "Other.rule").write_text(SPARK)
    (file := tmp_path / "track.rle").write_text(TRACK + SPARK)
    driver.open(file)
    spark = now(driver).rule
    change_rule(driver, "QuadLife")
    reader = rules.RuleParser(driver.editor)
    assert (reader.parse("Spark:T9,9").rule, reader.parse("Other").rule.states) == (spark, 4)
    with pytest.raises(InputError, match="not one that glife runs"):
        reader.parse("Spar")


def work_on(driver):
    """A rule that only the file carries, states painted on it, and then a built-in rule."""
    driver.open(Pattern.parse(TRACK + SPARK))
    driver.go_to(1)
    driver.editor.tools.choose_state(3)
    driver.drag("pencil", (3, 0))
    driver.go_to(2)
    change_rule(driver, "LifeHistory")


def check_recovered(home, device):
    with EditorDriver(home, device) as driver:
        opening.offer_recovery(driver.editor, driver.editor.tab.recovery.find_orphans())
        driver.answer("Recover")
        assert (row(driver), now(driver).rule) == ([3, 3, 2, 3], MARKED.rule)
        driver.go_to(1)
        assert (row(driver), str(now(driver).rule), driver.errors) == ([3, 2, 1, 3], "Spark", [])


@pytest.mark.parametrize("engine", ["gpu", "hashlife"])
def test_recovery_keeps_states_and_rule_files(tmp_path, device, engine):
    with EditorDriver(tmp_path, device, engine=engine) as driver:
        work_on(driver)
    check_recovered(tmp_path, device)


def test_what_version_3_stored_still_opens(tmp_path, device):
    (tmp_path / "recovery").mkdir()
    shutil.copy(ROOT / "tests/editor/stored/recovery-3.npz", tmp_path / "recovery")
    check_recovered(tmp_path, device)


def test_a_live_recording_survives_a_change_of_palette():
    old, new = (palette_for(THEMES["midnight"], Rule.parse(r)) for r in ("/2/3", "Life"))
    frame = np.arange(3, dtype=np.uint8)
    assert abs(new[remap_palette(frame, old, new)].astype(int) - old[frame]).max() < 8
