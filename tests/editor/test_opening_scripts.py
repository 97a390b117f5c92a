"""A camera script opens in the editor, with the pattern that it names or on the current one."""

import functools
import os
from pathlib import Path

import pytest

import glife
from glife.editor.shot_plan import ShotPlan
from glife.recording.script import Keyframe
from glife.recording.script_file import read_script
from glife.sources import LoadOptions
from glife.system import InputError
from glife.ui import launch
from tests.support import GLIDER

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))
KEYFRAMES = "[[keyframe]]\nregion = [0, 0, 8, 8]\n[[keyframe]]\ntime = 1\n"


def test_a_script_with_no_pattern_goes_on_the_current_one_as_an_undo_step(driver, scratch):
    Path("shot.toml").write_text(f'theme = "ember"\nexposure = 2\nframe = "64x48"\n{KEYFRAMES}')
    driver.open(GLIDER)
    driver.open("shot.toml")
    document = driver.editor.tab.document
    assert document.shot == ShotPlan(read_script("shot.toml").keyframes, size=(64, 48))
    assert (driver.cells, driver.storyboard.panel_open, document.unsaved) == (GLIDER, True, False)
    assert (driver.editor.appearance.theme.name, driver.editor.appearance.exposure) == ("ember", 2)
    driver.do("undo")
    assert (document.shot, document.unsaved) == (ShotPlan(), False)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_open_and_save_unchanged(driver, tmp_path, example):
    driver.open(example)
    driver.do("save")
    driver.choose(tmp_path / "a.rle")
    assert read_script(tmp_path / "a.rle").keyframes == read_script(example).keyframes
    assert (driver.errors, driver.storyboard.generations[0] > 0) == ([], True)


@pytest.mark.parametrize(
    ("source", "named"), [("Gosper gun", "gosper-glider-gun"), ("a.rle", "../a.rle")]
)
def test_a_saved_script_names_its_pattern_and_opens_it(driver, scratch, source, named):
    GLIDER.save("a.rle")
    Path("films").mkdir()
    driver.open(source)
    driver.do("add-keyframe", "step", "add-keyframe", "save-script")
    driver.choose(script := scratch / "films" / "shot.toml")
    shot = driver.editor.tab.document.shot
    assert f'pattern = "{named}"' in script.read_text()
    driver.do("close-tab")
    driver.open(script)
    assert (driver.cells, driver.editor.tab.document.shot) == (glife.load(source), shot)


def test_a_script_does_not_name_a_gallery_pattern_that_has_been_edited(driver, tmp_path):
    driver.open("glider")
    driver.click(9, 9)
    driver.do("add-keyframe", "step", "add-keyframe", "save-script")
    driver.choose(tmp_path / "shot.toml")
    assert read_script(tmp_path / "shot.toml").pattern is None


def test_a_script_goes_to_the_tab_that_has_its_file(driver, scratch):
    GLIDER.save("a.rle")
    Path("shot.toml").write_text(f'pattern = "a.rle"\n{KEYFRAMES}')
    driver.open("a.rle")
    tab = driver.editor.tab
    driver.open("block")
    driver.open("shot.toml")
    assert (driver.editor.tab, len(driver.editor.tabs), len(tab.document.shot.keyframes)) == (
        tab,
        2,
        2,
    )


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('background = "#102030"', "is a colour theme, not a camera script"),
        ("[[keyframe]]\nzom = 3", "did you mean zoom"),
        ("[[keyframe", "not valid TOML"),
        (f'pattern = "gone.rle"\n{KEYFRAMES}', "the pattern that shot.toml names"),
        (f'pattern = "-"\n{KEYFRAMES}', "neither a file"),
    ],
)
def test_a_bad_script_is_a_message_and_changes_nothing(driver, scratch, text, error):
    Path("shot.toml").write_text(text)
    driver.open(GLIDER)
    driver.open("shot.toml")
    assert error in driver.errors[0]
    assert (driver.cells, driver.editor.tab.document.shot) == (GLIDER, ShotPlan())


def test_view_takes_a_script_as_its_source_or_beside_it(scratch, monkeypatch):
    Path("shot.toml").write_text(f'pattern = "block"\n{KEYFRAMES}')
    opened = []
    monkeypatch.setattr(launch, "open_editor", lambda read, **options: opened.append(options))
    view = functools.partial(
        launch.view_source, options=LoadOptions(), run=False, window=None, theme=None, exposure=None
    )
    view("shot.toml")
    view("glider", script="shot.toml")
    assert [(options["source"], options["run"]) for options in opened] == [
        ("block", False),
        ("glider", False),
    ]
    assert (
        opened[0]["script"] == opened[1]["script"] == (read_script("shot.toml"), Path("shot.toml"))
    )
    with pytest.raises(InputError, match="is a script too"):
        view("shot.toml", script="shot.toml")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize(("key", "name"), [("font", "pipe.ttf"), ("theme", "pipe.toml")])
def test_a_script_that_names_a_pipe_is_refused_and_not_waited_for(driver, scratch, key, name):
    os.mkfifo(name)
    Path("shot.toml").write_text(f'{key} = "{name}"\n{KEYFRAMES}')
    driver.open("shot.toml")
    assert "is a device or a pipe" in driver.errors[0]


@pytest.mark.parametrize(
    ("change", "error"), [({"generation": 2**70}, "up to 2^62"), ({"caption": "\ud800"}, "Unicode")]
)
def test_a_script_that_would_not_open_again_is_not_written(driver, change, error):
    driver.editor.tab.document.set_shot(ShotPlan((Keyframe(0), Keyframe(1, **change))))
    driver.do("save-script")
    assert driver.dialog is None
    assert error in driver.errors[0]
