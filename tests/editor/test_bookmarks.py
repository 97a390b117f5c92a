"""Bookmarks stay with their pattern."""

from glife.editor.settings import Bookmark, SettingsFile
from glife.render import Camera
from tests.editor.driver import EditorDriver
from tests.support import GLIDER


def test_bookmarks_stay_with_their_file(tmp_path):
    GLIDER.save(path := tmp_path / "glider.rle")
    with EditorDriver(tmp_path) as driver:
        driver.open(path)
        driver.editor.tab.bookmarks.add("Nose", Camera(1.5, -2, 8))
    with EditorDriver(tmp_path) as driver:
        assert driver.editor.tab.bookmarks.all == ()
        driver.open(path)
        assert driver.editor.tab.bookmarks.all == (Bookmark("Nose", 1.5, -2, 8),)
        driver.editor.tab.bookmarks.remove(0)
    assert SettingsFile(tmp_path).settings.bookmarks == {str(path): []}


def test_bookmarks_made_before_there_is_a_file_go_with_the_first_save(driver, tmp_path):
    driver.editor.tab.bookmarks.add("Nose", Camera(1.5, -2, 8))
    driver.do("save")
    driver.choose(path := tmp_path / "new.rle")
    assert driver.editor.settings.bookmarks == {str(path): [Bookmark("Nose", 1.5, -2, 8)]}
