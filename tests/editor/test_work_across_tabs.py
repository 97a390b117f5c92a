"""Each tab keeps its own shot and the style of its film, whatever the other tabs open."""

from dataclasses import replace

import pytest

from glife.editor.shot_plan import ShotPlan
from glife.recording.labels import CellLabel
from glife.recording.script import Keyframe
from glife.recording.script_file import read_script
from glife.render import DEFAULT_THEME
from tests.editor.driver import EditorDriver
from tests.editor.test_saved_work import crash_and_recover, notices, save_work
from tests.support import GLIDER

SHOT = ShotPlan(
    (Keyframe(0, (1, 1), 6, generation=4), Keyframe(0.2, (3, 2), 2, generation=8)),
    (CellLabel("A", (1, 1)),),
    size=(64, 48),
    fps=10,
)


def style_shown(driver):
    appearance = driver.editor.appearance
    return appearance.theme.name, appearance.exposure


@pytest.fixture
def files(tmp_path):
    """Two files with shots: one in ember, brighter and with squares, and one in paper."""
    hexagonal = replace(GLIDER, rule="B2/S34H")
    with EditorDriver(tmp_path / "author") as author:
        author.open(hexagonal)
        author.do("theme-ember", "brighter", "hexagons")
        save_work(author, tmp_path / "a.rle", SHOT, hexagonal)
        author.do("new-tab", "theme-paper", "auto-exposure")
        save_work(author, tmp_path / "b.rle", SHOT)
        author.do("previous-tab")
        assert style_shown(author) == ("ember", 2**0.5)
    return tmp_path / "a.rle", tmp_path / "b.rle"


def test_saving_one_tab_after_opening_another_keeps_its_film(driver, files):
    before = files[0].read_text()
    for file in files:
        driver.open(file)
    assert style_shown(driver) == ("paper", None)
    driver.do("previous-tab", "save")
    driver.editor.tick(0, 0.05)
    assert (style_shown(driver), files[0].read_text()) == (("ember", 2**0.5), before)
    assert not driver.editor.tab.viewport.hexagonal


def test_opening_a_shot_leaves_the_users_settings_alone(driver, files):
    driver.open(files[0])
    assert "has the theme ember and exposure 1.41 and square cells" in notices(driver)
    driver.do("new-tab")
    settings = driver.editor.settings
    assert (settings.theme, settings.hexagons) == (DEFAULT_THEME, True)
    assert style_shown(driver) == (DEFAULT_THEME, None)


def test_a_theme_that_the_user_chooses_goes_to_the_current_shot_only(driver, files):
    for file in files:
        driver.open(file)
    driver.do("theme-midnight")
    assert driver.editor.tab.document.undo_name is None
    driver.do("save", "previous-tab", "save")
    assert [read_script(file).theme for file in files] == ["ember", "midnight"]


def test_undoing_a_script_brings_back_the_theme_too(driver, files, tmp_path):
    (script := tmp_path / "s.toml").write_text('theme = "paper"\n[[keyframe]]\nhold = 1')
    driver.open(files[0])
    driver.open(script)
    assert style_shown(driver) == ("paper", None)
    driver.do("undo")
    assert (style_shown(driver), driver.editor.tab.document.shot) == (("ember", 2**0.5), SHOT)


def test_a_recovered_shot_has_its_theme(files, tmp_path):
    def edit(driver):
        driver.open(files[0])
        driver.click(9, 9)

    with crash_and_recover(tmp_path, edit) as driver:
        assert style_shown(driver) == ("ember", 2**0.5)


def test_the_keyframes_panel_opens_with_a_shot_and_stays_shut_once_hidden(driver, files):
    for file in files:
        driver.open(file)
    assert driver.storyboard.panel_open
    driver.do("keyframes", "previous-tab")
    assert not driver.storyboard.panel_open


@pytest.mark.parametrize(("generation", "keyframes"), [(4, SHOT.keyframes), (5, ())])
def test_a_duplicate_has_the_work_that_suits_its_generation(driver, files, generation, keyframes):
    driver.open(files[0])
    bookmarks = driver.editor.tab.bookmarks.all
    driver.go_to(generation)
    driver.do("duplicate-tab")
    tab = driver.editor.tab
    assert (tab.document.shot, tab.bookmarks.all) == (replace(SHOT, keyframes=keyframes), bookmarks)
    assert (style_shown(driver), tab.title) == (("ember", 2**0.5), "a (copy)")
    assert ("were not copied" in notices(driver)) == (not keyframes)


def test_an_edited_duplicate_credits_the_original(driver):
    driver.open("gosper-glider-gun")
    driver.do("duplicate-tab")
    driver.click(50, 50)
    credit = driver.editor.tab.document.metadata.comments[0]
    assert credit.startswith("Based on Gosper glider gun, by Bill Gosper")


def test_make_this_the_start_warns_of_a_shot_that_begins_earlier(driver, files):
    driver.open(files[1])
    driver.go_to(5)
    driver.do("make-this-the-start")
    assert "begins at generation 4, but this pattern starts at 5" in notices(driver)
