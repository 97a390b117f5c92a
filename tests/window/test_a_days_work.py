"""A whole task in a real window, which spans two tabs and two starts of the editor."""

import subprocess

import numpy as np
import pytest

import glife
from tests.support import evolved, frames_of, glife_command
from tests.window.driver import TIMEOUT_SECONDS, WindowDriver, virtual_screen

WINDOW = "--window", "800x600"
EATER_CORNER = 33, 20  # On the gun's lane.


@pytest.fixture(scope="module")
def display():
    with virtual_screen() as name:
        yield name


def answer(desk, text):
    desk.type(text)
    desk.keys("Return")


def label_the_cell(desk, x, y, text):
    desk.keys("f")
    desk.send_and_wait(*desk.move_to_cell(x, y), "click", 3)
    desk.click("add-label")
    answer(desk, text)


def film(desk, name):
    desk.click("Record", "record-shot")
    desk.keys("ctrl+a")
    answer(desk, name)
    return frames_of(desk.folder / name)


@pytest.mark.slow
def test_a_shot_built_from_two_tabs_is_the_same_film_after_reopening(display, tmp_path):
    with WindowDriver(display, tmp_path, "gosper-glider-gun", *WINDOW) as desk:
        desk.keys("g")
        answer(desk, "eater")
        assert (desk["tabs"], desk["population"]) == (["Gosper glider gun", "Eater 1"], 7)
        desk.keys("ctrl+a", "ctrl+c", "ctrl+Tab", "g", "8", "Down", "ctrl+v")
        desk.send_and_wait(*desk.move_to_cell(EATER_CORNER[0] + 2, EATER_CORNER[1] + 2))
        desk.keys("Return", "ctrl+k")
        label_the_cell(desk, *EATER_CORNER, "The eater")
        label_the_cell(desk, 0, 4, "The gun")
        for generation, move in ((0, "f"), (30, "bracketright"), (90, "bracketleft")):
            desk.keys("ctrl+g")
            answer(desk, str(generation))
            desk.keys(move)
            desk.click("Record", "add-keyframe")
        desk.keys("ctrl+r")
        saved = glife.load(desk.save_as("work.rle"))
        before = film(desk, "before.gif")
        desk.send("key", "ctrl+q")
        assert desk.process.wait(TIMEOUT_SECONDS) == 0

    eater = glife.load("eater-1").moved(*EATER_CORNER)
    assert saved == glife.load("gosper-glider-gun") | eater
    assert evolved(saved, 120) == evolved(saved, 150)
    with WindowDriver(display, tmp_path, "work.rle", "--window", "1024x700") as desk:
        assert (desk["labels"], desk["keyframes"]) == (["The eater", "The gun"], [0, 30, 90])
        assert np.array_equal(film(desk, "after.gif"), before)
    command = glife_command("record", "work.rle", "-o", "command.gif")
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "command.gif").read_bytes() == (tmp_path / "before.gif").read_bytes()
