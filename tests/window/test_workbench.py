"""An engineer, a film-maker and a teacher at the real window."""

import subprocess

import numpy as np
import pytest

import glife
from glife import Pattern
from glife.render import Camera
from tests.support import GLIDER, evolved
from tests.window.desk import Desk, virtual_screen


@pytest.fixture(scope="module")
def screen():
    with virtual_screen() as name:
        yield name


def test_a_pasted_glider_is_nudged_and_phased_until_it_annihilates_one_of_a_guns(screen, tmp_path):
    gun, shot = evolved(glife.load("gosper-glider-gun"), 60), Pattern.parse("3o$o$bo!")
    gun.save(tmp_path / "gun.rle")

    def annihilates(start):
        later, alone = evolved(start, 150), evolved(gun, 150)
        return ((alone - later).population, (later - alone).population) == (5, 0)

    assert not annihilates(gun | shot.moved(48, 30))
    assert not annihilates(gun | shot.moved(47, 30))
    with Desk(screen, tmp_path, "gun.rle", "--window", "1000x800") as desk:
        xclip = ["xclip", "-selection", "clipboard"]
        subprocess.run(xclip, input=shot.to_text().encode(), env=desk.environment, check=True)
        desk.keys("8", "ctrl+v")
        desk.do(*desk.on_cell(49, 31))
        desk.keys("shift+Left", "ctrl+space")
        desk.do("click", 1)
        saved = glife.load(desk.save_as("collision.rle"))
        assert saved == gun | evolved(shot, 1).moved(47, 30)
        assert annihilates(saved)

        desk.keys("F4")
        desk.drag(desk.on_cell(44, 27), desk.on_cell(52, 35))
        desk.keys("shift+space", "shift+Down", "ctrl+s")
        assert desk["generation"] == 60
    assert glife.load(tmp_path / "collision.rle") == evolved(gun, 1) | evolved(shot, 1).moved(
        47, 31
    )


def test_a_right_click_opens_a_menu_and_a_right_drag_only_pans(screen, tmp_path):
    with Desk(screen, tmp_path, "glider", "--window", "800x600") as desk:
        before = desk["camera"]
        desk.drag(desk.at(300, 200), desk.at(340, 200), button=3)
        assert (desk["camera"] != before, any("add-label" in w for w in desk["widgets"])) == (
            True,
            False,
        )
        desk.do(*desk.on_cell(1, 0), "click", 3)
        desk.click("add-label")
        desk.type("A glider")
        desk.keys("Return")
        desk.click("Script...")
        desk.keys("Return")
        assert desk["population"] == 5
    assert 'text = "A glider"\nat = [1, 0]' in (tmp_path / "glider.toml").read_text()


def test_a_description_is_typed_and_saved(screen, tmp_path):
    GLIDER.save(tmp_path / "a.rle")
    with Desk(screen, tmp_path, "a.rle", "--window", "800x600") as desk:
        desk.keys("i")
        desk.keys("ctrl+a")
        desk.type("My ship")
        desk.click("Comments")
        desk.keys("ctrl+a")
        desk.keys("o", "n", "e", "Return", "t", "w", "o")
        desk.click("OK")
        desk.keys("ctrl+s")
    saved = glife.load(tmp_path / "a.rle")
    assert (saved.name, saved.comments) == ("My ship", ("one", "two"))


def test_a_class_sees_births_deaths_and_a_ghost_without_panels(screen, tmp_path):
    with Desk(screen, tmp_path, "blinker", "--window", "800x600") as desk:
        desk.keys("3", "d")

        def colour_of(x, y, inset):
            left, top, *size = desk["canvas"]
            px, py = Camera(*desk["camera"]).pixel_at(x + inset, y + 0.5, size)
            return desk.pixels((left + px, top + py, 1, 1))[0, 0].astype(int)

        assert np.argmax(colour_of(1, -1, 0.2)) == 1
        assert np.argmax(colour_of(0, 0, 0.2)) == 0
        desk.keys("d", "p", "space")
        assert colour_of(0, 0, 0.06).tolist() == [255, 79, 184]
        for hidden in (True, False):
            desk.send("key", "shift+F11")
            desk.until(lambda state, hidden=hidden: (state["canvas"][2] > 800) == hidden)
            desk.focus()
            assert (desk["canvas"][:2] == [0, 0], "File" not in desk["widgets"]) == (hidden, hidden)


def test_a_theme_is_mixed_in_a_dialog(screen, tmp_path):
    with Desk(screen, tmp_path, "glider", "--window", "800x600") as desk:
        desk.click("View", "Theme", "mix-theme")
        desk.type("Fire")
        desk.click("Show trails and age", "Save")
    assert "ages = " in (tmp_path / "home/themes/fire.toml").read_text()


def test_a_tap_scrubs_the_timeline_but_not_through_its_switch_of_scale(screen, tmp_path):
    with Desk(screen, tmp_path, "r-pentomino", "--window", "800x600") as desk:
        desk.keys("ctrl+g")
        desk.type("60")
        desk.keys("Return")
        desk.at_once(*desk.on_widget("scrub", 0.25), "click", 1)
        assert desk["generation"] == 15
        plain = desk.pixels(desk["widgets"]["scrub"])
        desk.at_once(*desk.on_widget("log scale"), "click", 1)
        assert desk["generation"] == 15
        assert (desk.pixels(desk["widgets"]["scrub"]) != plain)[25:].any()


def test_a_selection_floats_over_a_ship_which_is_dimmed_and_stays(screen, tmp_path):
    gun = glife.load("gosper-glider-gun").normalised()
    (both := gun | Pattern.parse("bo2bo$o$o3bo$4o!").moved(15, 12)).save(tmp_path / "a.rle")
    with Desk(screen, tmp_path, "a.rle", "--window", "1000x800") as desk:

        def brightness_of_the_ship():
            left, top, *size = desk["canvas"]
            px, py = Camera(*desk["camera"]).pixel_at(15.5, 15.5, size)
            return desk.pixels((left + px, top + py, 1, 1)).mean()

        desk.keys("8", "F4")
        desk.drag(desk.on_cell(0, 0), desk.on_cell(35, 8))
        usual = brightness_of_the_ship()
        desk.keys("greater")
        assert brightness_of_the_ship() < 0.7 * usual
        desk.keys("less")
        assert brightness_of_the_ship() == usual
        desk.drag(desk.on_cell(1, 1), desk.on_cell(1, 11))
        desk.drag(desk.on_cell(1, 11), desk.on_cell(1, 21))
        desk.keys("ctrl+s")
    assert glife.load(tmp_path / "a.rle") == both - gun | gun.moved(0, 20)


def test_a_picture_a_film_and_a_script_ask_before_they_replace_a_file(screen, tmp_path):
    clicks = {
        "glider.png": ("Record", "screenshot"),
        "glider.mp4": ("record",),
        "glider.toml": ("Script...",),
    }
    for name in clicks:
        (tmp_path / name).write_text("mine")
    with Desk(screen, tmp_path, "glider", "--window", "800x600") as desk:
        for _ in range(2):
            desk.click("Record", "add-keyframe")
        for labels in clicks.values():
            desk.click(*labels)
            desk.keys("Return")
            desk.click("Back", "Cancel")
        assert [(tmp_path / name).read_text() for name in clicks] == ["mine"] * 3
        desk.keys("F12", "Return")
        desk.click("Replace")
    assert (tmp_path / "glider.png").read_bytes().startswith(b"\x89PNG")
