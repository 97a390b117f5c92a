"""Bookmarks stay with their pattern: none is lost, and a removed one stays removed."""

import json
from dataclasses import replace

import msgspec
import pytest

from glife.editor.commands.work import go_to_bookmark
from glife.editor.settings import Bookmark, SettingsFile
from glife.render import Camera
from tests.editor.driver import EditorDriver
from tests.support import GLIDER, evolved

VIEW = Camera(1.5, -2, 8)
NOSE = Bookmark("Nose", 1.5, -2, 8)
LATER = Bookmark("Later", 1.5, -2, 8, 2**70 + 1)


def bookmarks_of(home, source):
    with EditorDriver(home) as driver:
        driver.open(source)
        return driver.editor.tab.bookmarks.all


def add_both(driver):
    driver.editor.tab.bookmarks.add("Nose", VIEW)
    driver.editor.tab.bookmarks.add("Later", VIEW, LATER.generation)


@pytest.mark.parametrize(
    ("source", "again"),
    [
        ("a.rle", "a.rle"),
        ("a.cells", "a.cells"),
        ("gosper-glider-gun", "Gosper gun"),
        ("xp2_7",) * 2,
    ],
)
def test_bookmarks_stay_with_their_pattern_without_a_save(scratch, source, again):
    GLIDER.save("a.rle")
    GLIDER.save("a.cells")
    with EditorDriver(scratch) as driver:
        driver.open(source)
        add_both(driver)
        driver.do("quit")
        assert driver.editor.closing
    assert (bookmarks_of(scratch, again), bookmarks_of(scratch, "block")) == ((NOSE, LATER), ())
    with EditorDriver(scratch) as driver:
        driver.open(source)
        driver.editor.tab.bookmarks.remove(0)
    assert bookmarks_of(scratch, source) == (LATER,)


def test_bookmarks_with_no_file_are_asked_about_and_go_into_the_first_save(driver, tmp_path):
    add_both(driver)
    driver.editor.tab.document.set_metadata(driver.editor.tab.document.metadata._replace(name="A"))
    driver.do("quit")
    assert "bookmarks" in driver.dialog.text
    driver.answer("Save")
    driver.choose(path := tmp_path / "new.rle")
    assert bookmarks_of(tmp_path / "another computer", path) == (NOSE, LATER)


def test_a_files_bookmark_that_is_removed_stays_removed_and_an_added_one_stays(tmp_path):
    GLIDER.save(path := tmp_path / "a.rle")
    with EditorDriver(tmp_path) as driver:
        driver.open(path)
        add_both(driver)
        driver.do("save")
        driver.editor.tab.bookmarks.remove(0)
        driver.editor.tab.bookmarks.add("Tail", VIEW)
    expected = LATER, NOSE._replace(name="Tail")
    assert bookmarks_of(tmp_path, path) == expected
    with EditorDriver(tmp_path) as driver:
        driver.open(path)
        driver.do("save")
    with EditorDriver(tmp_path / "a colleague") as driver:
        driver.open(path)
        assert driver.editor.tab.bookmarks.all == expected
        driver.editor.tab.bookmarks.remove(1)
        driver.do("save")
    assert bookmarks_of(tmp_path, path) == (LATER,)


def test_a_bookmark_goes_to_its_generation_or_says_why_not(driver):
    driver.open(replace(GLIDER, generation=10))
    tab = driver.editor.tab
    go_to_bookmark(tab, NOSE._replace(generation=18))
    driver.wait()
    assert (driver.cells, tab.viewport.target) == (evolved(GLIDER, 8), VIEW)
    go_to_bookmark(tab, NOSE)
    go_to_bookmark(tab, NOSE._replace(generation=3))
    assert "starts at 10" in driver.editor.messages.recent[-1].text
    assert tab.engine.generation == 18
    driver.do("undo")
    assert tab.engine.generation == 10


def test_an_older_glife_finds_the_bookmarks_setting_valid(tmp_path):
    with EditorDriver(tmp_path) as driver:
        driver.open("glider")
        add_both(driver)
    stored = json.loads((tmp_path / "settings.json").read_text())
    version_1 = dict[str, list[tuple[str, float, float, float]]]
    assert msgspec.convert(stored["bookmarks"], version_1) == {"glider": [NOSE[:4]]}
    assert stored["version"] == 1


def test_two_editors_keep_each_others_changes_to_one_patterns_bookmarks(tmp_path):
    with EditorDriver(tmp_path) as driver:
        driver.open("glider")
        add_both(driver)
    with EditorDriver(tmp_path) as one, EditorDriver(tmp_path) as other:
        for driver, name in ((one, "One"), (other, "Other")):
            driver.open("glider")
            driver.editor.tab.bookmarks.add(name, VIEW)
        other.editor.tab.bookmarks.remove(0)
    assert [view[0] for view in SettingsFile(tmp_path).settings.bookmarks["glider"]] == [
        "Other",
        "One",
    ]
