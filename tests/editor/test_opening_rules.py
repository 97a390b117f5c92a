"""The editor opens zips and rule files, and helps to find a missing rule."""

import pytest

from glife.core.rules.added_rules import added_paths
from glife.editor.commands import pasting
from tests.editor.driver import EditorDriver
from tests.states.samples import SPARK, TRACK
from tests.support import GLIDER, write_files, zipped


@pytest.fixture
def driver(own_home, scratch):
    files = {
        "far/track.rle": TRACK,
        "lib/Spark.rule": SPARK,
        "lib.zip": zipped({"Spark.rule": SPARK}),
        "pack.zip": zipped({"a/ship": GLIDER.to_text(), "a/track.rle": TRACK, "S.rule": SPARK}),
    }
    write_files(scratch, files)
    with EditorDriver(own_home) as opened:
        yield opened


def choose_item(driver, item):
    dialog = driver.dialog
    assert item in dialog.items
    driver.editor.dialogs.answer(lambda: dialog.on_chosen(item))
    driver.wait()


def rule_of(driver):
    return str(driver.editor.tab.engine.rule)


def test_a_zips_pattern_is_chosen_and_never_saved_over_the_zip(driver, scratch):
    driver.open("pack.zip")
    choose_item(driver, "a/track.rle")
    document = driver.editor.tab.document
    assert (rule_of(driver), document.title, document.path) == ("Spark", "track", None)
    assert driver.editor.settings.recent == [str(scratch / "pack.zip/a/track.rle")]
    driver.open("glider")
    driver.open(driver.editor.settings.recent[0])
    assert (rule_of(driver), driver.errors) == ("Spark", [])


def test_a_cancelled_choice_adds_no_tab_and_leaves_the_edits(driver):
    driver.click(3, 3)
    driver.open("pack.zip")
    driver.editor.dialogs.answer()
    assert (driver.cells.population, len(driver.editor.tabs)) == (1, 1)
    assert driver.editor.tab.document.unsaved
    driver.open("pack.zip")
    choose_item(driver, "a/ship")
    assert (driver.cells.population, driver.dialog, len(driver.editor.tabs)) == (5, None, 2)


@pytest.mark.parametrize("source", ["lib/Spark.rule", "lib.zip/Spark.rule"])
def test_a_rule_file_opens_as_an_empty_board_that_is_not_saved_over_it(driver, source):
    driver.open("glider")
    driver.open(source)
    assert (rule_of(driver), driver.cells.population) == ("Spark", 0)
    assert driver.editor.tab.document.path is None


@pytest.mark.parametrize(("action", "population"), [("paste", 5), ("open-clipboard", 0)])
def test_a_rule_on_the_clipboard_is_taken_up(driver, action, population):
    driver.open("glider")
    driver.text = SPARK
    driver.do(action)
    assert (rule_of(driver), driver.cells.population) == ("Spark", population)


@pytest.mark.parametrize("added", ["lib", "lib.zip", "lib/Spark.rule"])
@pytest.mark.parametrize("from_clipboard", [False, True])
def test_a_missing_rule_is_found_and_the_pattern_then_opens(driver, scratch, added, from_clipboard):
    driver.text = TRACK
    if from_clipboard:
        driver.do("open-clipboard")
    else:
        driver.open("far/track.rle")
    driver.answer("Add Rules...")
    driver.choose(scratch / added)
    assert (rule_of(driver), driver.errors) == ("Spark", [])
    driver.do("remove-rules")
    choose_item(driver, str(scratch / added))
    assert added_paths() == []


@pytest.mark.parametrize("dropped", ["lib", "lib.zip"])
def test_a_dropped_folder_or_zip_of_rules_is_added_if_the_user_agrees(driver, scratch, dropped):
    driver.open(dropped)
    assert added_paths() == []
    driver.answer("Add")
    assert added_paths() == [scratch / dropped]


def test_a_stamp_asks_for_its_missing_rule_and_about_a_loss(driver, scratch):
    write_files(scratch, {"far/late.rle": TRACK + "[[ PASTET 9 PASTE A! 9 9 ]]"})
    pasting.stamp(driver.editor, scratch / "far/late.rle")
    driver.wait()
    driver.answer("Add Rules...")
    driver.choose(scratch / "lib")
    driver.answer("Stamp Anyway")
    assert driver.editor.tab.selection.floating.pattern.cells.population == 4
