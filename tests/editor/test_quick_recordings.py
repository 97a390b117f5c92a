"""Record a GIF, and what Export a Loop does for a pattern that has no loop."""

import pytest
from PIL import Image

from glife import InputError, Pattern
from glife.editor.commands import recording


def frame_count(path):
    with Image.open(path) as gif:
        return gif.n_frames


@pytest.fixture(autouse=True)
def short_gifs(monkeypatch):
    monkeypatch.setattr(recording, "_GIF_SECONDS", 1)


def test_a_gif_runs_the_pattern_and_stops_by_itself_but_not_in_a_drag(driver, tmp_path):
    driver.open("glider")
    driver.do("record-gif")
    assert driver.dialog.name == "glider.gif"
    driver.choose(tmp_path / "glider.gif")
    assert driver.editor.tab.session.running
    assert not driver.actions.enabled("record-gif")
    driver.point(20, 20)
    driver.editor.tab.press()
    for _ in range(8):
        driver.capture.tick(0.25)
    assert driver.editor.tab.controller.gesture
    driver.editor.tab.controller.release()
    driver.capture.tick(0.25)
    driver.wait()
    assert (driver.capture.live_recording, frame_count(tmp_path / "glider.gif")) == (None, 25)
    assert "glider.gif: 25 frames, " in driver.editor.messages.recent[-1].text


def test_a_loop_of_a_pattern_that_dies_offers_to_record_its_run(driver, tmp_path):
    driver.open(Pattern.parse("o2bo!"))
    driver.do("export-loop")
    driver.choose(tmp_path / "dies.gif")
    assert not (tmp_path / "dies.gif").exists()
    driver.answer("Record the Run")
    driver.capture.tick(0.2)
    driver.do("record")
    assert frame_count(tmp_path / "dies.gif") == 6


def test_a_loop_that_is_refused_offers_to_record_the_run(driver, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise InputError("the pattern does not repeat")

    monkeypatch.setattr(recording, "record_source", refuse)
    driver.open("acorn")
    driver.do("export-loop")
    driver.choose(tmp_path / "acorn.gif")
    assert driver.dialog.text == "The pattern does not repeat."
    assert "Record the Run" in driver.dialog.answers


def test_a_gif_ends_soon_after_its_pattern_dies(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "_GIF_SECONDS", 10)
    driver.open(Pattern.parse("o2bo!"))
    driver.do("record-gif")
    driver.choose(tmp_path / "dies.gif")
    driver.do("step")
    while driver.capture.live_recording:
        driver.capture.tick(0.25)
    driver.wait()
    assert frame_count(tmp_path / "dies.gif") == 25


@pytest.mark.parametrize("action", ["export-loop", "record-gif"])
def test_an_empty_universe_is_refused_before_a_file_is_named(driver, action):
    driver.do(action)
    assert driver.dialog is None
    assert driver.errors[0].startswith("There are no cells")
