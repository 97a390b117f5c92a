"""Whole tasks in the editor: placing gliders, labelling, teaching, theming and saving."""

import numpy as np

import glife
from glife import Pattern
from glife.ui.backend import RIGHT
from tests.support import GLIDER, evolved


def test_a_pasted_glider_is_nudged_and_phased_until_it_annihilates_one_of_a_guns(
    open_editor, tmp_path
):
    gun, shot = evolved(glife.load("gosper-glider-gun"), 60), Pattern.parse("3o$o$bo!")
    gun.save(tmp_path / "gun.rle")

    def annihilates(start):
        later, alone = evolved(start, 150), evolved(gun, 150)
        return ((alone - later).population, (later - alone).population) == (5, 0)

    assert not annihilates(gun | shot.moved(48, 30))
    assert not annihilates(gun | shot.moved(47, 30))
    ui = open_editor("gun.rle", size=(1000, 800))
    ui.backend.set_clipboard_text(shot.to_text())
    ui.keys("8", "Ctrl+V")
    ui.move(ui.position_of_cell(49, 31))
    ui.keys("Shift+Left", "Ctrl+Space")
    ui.click_cell(49, 31)
    saved = ui.save_as("collision.rle")
    assert saved == gun | evolved(shot, 1).moved(47, 30)
    assert annihilates(saved)

    ui.keys("F4")
    ui.drag(ui.position_of_cell(44, 27), ui.position_of_cell(52, 35))
    ui.keys("Shift+Space", "Shift+Down", "Ctrl+S")
    assert ui.generation == 60
    assert glife.load(tmp_path / "collision.rle") == evolved(gun, 1) | evolved(shot, 1).moved(
        47, 31
    )


def test_a_right_click_opens_a_menu_and_a_right_drag_only_pans(open_editor, tmp_path):
    ui = open_editor("glider")
    before = ui.camera
    ui.drag((300, 200), (340, 200), RIGHT)
    assert (ui.camera != before, any("add-label" in w for w in ui.widgets)) == (
        True,
        False,
    )
    ui.click_at(ui.position_of_cell(1, 0), RIGHT)
    ui.click("add-label")
    ui.type("A glider")
    ui.keys("Enter")
    ui.click("Script...")
    ui.keys("Enter")
    assert ui.population == 5
    assert 'text = "A glider"\nat = [1, 0]' in (tmp_path / "glider.toml").read_text()


def test_a_description_is_typed_and_saved(open_editor, tmp_path):
    GLIDER.save(tmp_path / "a.rle")
    ui = open_editor("a.rle")
    ui.keys("I")
    ui.keys("Ctrl+A")
    ui.type("My ship")
    ui.click("Comments")
    ui.keys("Ctrl+A")
    ui.keys("O", "N", "E", "Enter", "T", "W", "O")
    ui.click("OK")
    ui.keys("Ctrl+S")
    saved = glife.load(tmp_path / "a.rle")
    assert (saved.name, saved.comments) == ("My ship", ("one", "two"))


def test_births_deaths_and_a_ghost_are_drawn_and_presenting_hides_the_panels(open_editor, tmp_path):
    ui = open_editor("blinker")
    ui.keys("3", "D")

    def colour_of(x, y, inset):
        left, top, *size = ui.canvas
        px, py = ui.camera.pixel_at(x + inset, y + 0.5, size)
        return ui.pixels((left + px, top + py, 1, 1))[0, 0].astype(int)

    assert np.argmax(colour_of(1, -1, 0.2)) == 1
    assert np.argmax(colour_of(0, 0, 0.2)) == 0
    ui.keys("D", "P", "Space")
    assert colour_of(0, 0, 0.06).tolist() == [255, 79, 184]
    for hidden in (True, False):
        ui.keys("Shift+F11")
        assert (ui.backend.full_screen, ui.canvas.width == 800) == (hidden, hidden)
        assert (ui.canvas[:2] == (0, 0), "File" not in ui.widgets) == (hidden, hidden)


def test_a_theme_is_mixed_in_a_dialog(open_editor, tmp_path, monkeypatch):
    monkeypatch.setenv("GLIFE_HOME", str(tmp_path / "home"))
    ui = open_editor("glider")
    ui.click("View", "Theme", "edit-theme")
    ui.type("Fire")
    ui.click("Show trails and age", "Save")
    assert "ages = " in (tmp_path / "home/themes/fire.toml").read_text()


def test_a_click_scrubs_the_timeline_but_not_through_its_log_scale_switch(open_editor, tmp_path):
    ui = open_editor("r-pentomino")
    ui.keys("Ctrl+G")
    ui.type("60")
    ui.keys("Enter")
    ui.click_at(ui.position_of_widget("scrub", 0.25))
    assert ui.generation == 15
    ui.move(None)  # Or a tooltip would cover the plot.
    plain = ui.pixels(ui.widgets["scrub"])
    ui.click_at(ui.position_of_widget("log scale"))
    assert ui.generation == 15
    ui.move(None)
    assert (ui.pixels(ui.widgets["scrub"]) != plain)[25:].any()


def test_a_selection_floats_over_a_ship_which_is_dimmed_and_stays(open_editor, tmp_path):
    gun = glife.load("gosper-glider-gun").normalised()
    (both := gun | Pattern.parse("bo2bo$o$o3bo$4o!").moved(15, 12)).save(tmp_path / "a.rle")
    ui = open_editor("a.rle", size=(1000, 800))

    def brightness_of_the_ship():
        left, top, *size = ui.canvas
        px, py = ui.camera.pixel_at(15.5, 15.5, size)
        return ui.pixels((left + px, top + py, 1, 1)).mean()

    ui.keys("8", "F4")
    ui.drag(ui.position_of_cell(0, 0), ui.position_of_cell(35, 8))
    usual = brightness_of_the_ship()
    ui.keys(">")
    assert brightness_of_the_ship() < 0.7 * usual
    ui.keys("<")
    assert brightness_of_the_ship() == usual
    ui.drag(ui.position_of_cell(1, 1), ui.position_of_cell(1, 11))
    ui.drag(ui.position_of_cell(1, 11), ui.position_of_cell(1, 21))
    ui.keys("Ctrl+S")
    assert glife.load(tmp_path / "a.rle") == both - gun | gun.moved(0, 20)


def test_a_screenshot_a_video_and_a_script_ask_before_they_replace_a_file(open_editor, tmp_path):
    clicks = {
        "glider.png": ("Record", "screenshot"),
        "glider.mp4": ("record",),
        "glider.toml": ("Script...",),
    }
    for name in clicks:
        (tmp_path / name).write_text("mine")
    ui = open_editor("glider")
    for _ in range(2):
        ui.click("Record", "add-keyframe")
    for labels in clicks.values():
        ui.click(*labels)
        ui.keys("Enter")
        ui.click("Back", "Cancel")
    assert [(tmp_path / name).read_text() for name in clicks] == ["mine"] * 3
    ui.keys("F12", "Enter")
    ui.click("Replace")
    assert (tmp_path / "glider.png").read_bytes().startswith(b"\x89PNG")


def test_the_step_previews_legend_hides_no_state_of_the_palette(open_editor):
    ui = open_editor("cyclic-spirals", engine="numpy")
    ui.keys("D")
    ui.click("state 7")
    assert ui.editor.tools.state_for(ui.tab.engine.rule) == 7
